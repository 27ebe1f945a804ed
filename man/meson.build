install_man(
  'pdrecord.1',
  'pdauxdecode.1',
  'pd.3',
  'pd.7',
  'pd-stream.5',
  'pdhist.1',
  'pdinject.1',
  'pdprint.1',
  'pdsort.1',
)

# bash-completion loads a file by the name of the command that is being completed.
foreach program : ['pdrecord', 'pdauxdecode', 'pdinject', 'pdsort', 'pdhist', 'pdprint']
  install_data('completion.bash', rename: program,
               install_dir: get_option('datadir') / 'bash-completion' / 'completions')
endforeach
