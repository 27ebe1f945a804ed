sources = files('block.c', 'decoder.c', 'dump.c', 'logs.c', 'main.c', 'queues.c', 'samples.c',
                'tids.c')
executable('pdauxdecode', sources, dependencies: common, install: true)
