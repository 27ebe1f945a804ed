sources = files('backlog.c', 'binaries.c', 'build_ids.c', 'local.c', 'main.c', 'pages.c',
                'ranges.c')
executable('pdinject', sources, dependencies: [common, libelf], install: true)
