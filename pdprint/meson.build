sources = files('format/formats.c', 'format/table.c', 'format/tsv.c', 'header.c', 'keys.c',
                'main.c', 'names.c', 'options.c', 'radix.c', 'samples.c', 'stats.c', 'text.c',
                'view.c')
executable('pdprint', sources, dependencies: [common], install: true)
