install_man(
  'pd.7',
  'pd-stream.5',
  'pdhist.1',
)
