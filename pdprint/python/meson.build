# Python's own folder for this prefix: Debian's is not the one that meson would choose.
python = find_program('python3', required: false)
if python.found()
  packages = run_command(python, files('site_packages.py'), get_option('prefix'), check: true)
  install_data('pd/__init__.py', 'pd/_control.py', 'pd/_pipeline.py', 'pd/py.typed',
               install_dir: packages.stdout().strip() / 'pd')
endif
