sources = files(
  'build_id.c', 'chunk.c', 'event_name.c', 'gaps.c', 'hist.c', 'hist_wire.c', 'index.c', 'io.c', 'memory.c',
  'message.c', 'meta.c', 'options.c', 'order.c', 'pager.c', 'perf_file_read.c',
  'perf_file_write.c', 'reader.c', 'reader_open.c', 'record.c', 'recorded.c',
  'sample.c', 'sideband.c',
  'source.c', 'suggest.c', 'swap.c', 'swap_feature.c', 'values.c', 'writer.c',
)
archive = static_library('pd', sources, include_directories: root,
                         dependencies: [libbsd, libelf, libzstd])
common = declare_dependency(link_with: archive, include_directories: root,
                            dependencies: [libbsd, dependency('threads')])
