install_man(
  'pdrecord.1',
  'pd.7',
  'pd-stream.5',
  'pdhist.1',
)
