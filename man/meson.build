install_man(
  'pd-stream.5',
)
