decoding = files(
  'decoder.c', 'queues.c',
  'cpumsf/block.c', 'cpumsf/dump.c', 'cpumsf/samples.c', 'cpumsf/tids.c',
)
pdauxdecode = executable('pdauxdecode', decoding, 'cpumsf/logs.c', 'main.c', dependencies: common,
                         install: true)
