decoding = files('block.c', 'decoder.c', 'dump.c', 'queues.c', 'samples.c', 'tids.c')
pdauxdecode = executable('pdauxdecode', decoding, 'logs.c', 'main.c', dependencies: common,
                         install: true)
