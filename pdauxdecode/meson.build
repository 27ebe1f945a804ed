decoding = files(
  'dispatch.c',
  'auxtrace/context.c', 'auxtrace/itrace.c', 'auxtrace/queues.c', 'auxtrace/synth.c',
  'auxtrace/threads.c',
  'cpumsf/block.c', 'cpumsf/cpumsf.c', 'cpumsf/dump.c',
  'spe/cores.c', 'spe/data_source.c', 'spe/dump.c', 'spe/snapshot.c', 'spe/spe.c',
  libipt.found() ? ['pt/address_spaces.c', 'pt/blocks.c', 'pt/dump.c', 'pt/files.c', 'pt/flow.c',
                    'pt/flow_state.c', 'pt/pt.c', 'pt/range_sets.c', 'pt/reassembly.c',
                    'pt/samples.c', 'pt/snapshot.c']
                 : 'pt/pt_none.c',
)
decoding_libraries = [libelf, libipt]
pdauxdecode = executable('pdauxdecode', decoding, 'cpumsf/dump_dir.c', 'main.c',
                         dependencies: [common, decoding_libraries], install: true)
