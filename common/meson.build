sources = files(
  'base/child.c', 'base/index.c', 'base/io.c', 'base/map.c', 'base/memory.c', 'base/message.c',
  'base/utf8.c',
  'binary/javascript.c',
  'binary/debug_paths.c', 'binary/elf_id.c', 'binary/jit_code.c', 'binary/kernel.c',
  'binary/recorded.c', 'binary/vdso32.c',
  'cli/arguments.c', 'cli/options.c', 'cli/suggest.c',
  'hist/distribution.c', 'hist/hist.c', 'hist/intern.c', 'hist/load.c', 'hist/save.c',
  'record/counter_totals.c', 'record/date.c', 'record/encode.c', 'record/event_name.c',
  'record/feature.c', 'record/field.c', 'record/loss_counters.c', 'record/meta.c',
  'record/open_wait.c', 'record/private.c', 'record/record.c', 'record/runtime_frames.c',
  'record/sample.c', 'record/sideband.c', 'record/timing.c', 'record/walk.c',
  'stream/chunk.c', 'stream/damage.c', 'stream/order.c', 'stream/perf_file_read.c',
  'stream/perf_file_write.c', 'stream/reader.c', 'stream/reader_open.c', 'stream/resync.c',
  'stream/source.c', 'stream/swap.c', 'stream/writer.c',
)
archive = static_library('pd', sources, include_directories: root,
                         dependencies: [libbsd, libelf, libzstd])
common = declare_dependency(link_with: archive, include_directories: root,
                            dependencies: libbsd)
