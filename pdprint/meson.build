sources = files('attr.c', 'dump/dump.c', 'dump/fields.c', 'dump/sample.c', 'facts.c',
                'format/fields.c', 'format/folded.c', 'format/formats.c', 'format/json.c',
                'format/separated.c', 'format/table.c', 'header.c', 'keys.c', 'main.c', 'names.c',
                'options.c', 'printer.c', 'radix.c', 'samples.c', 'stacks.c', 'stats.c', 'text.c',
                'threads.c', 'tree.c', 'view.c')
executable('pdprint', sources, dependencies: [common], install: true)
