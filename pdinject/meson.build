sources = files(
  'main.c', 'sleeps.c',
  'build_id/backlog.c', 'build_id/binaries.c', 'build_id/build_ids.c', 'build_id/cache.c',
  'build_id/local.c', 'build_id/pages.c', 'build_id/ranges.c',
  'jit/dump.c', 'jit/jit.c', 'jit/lines.c', 'jit/object.c',
)
pdinject = executable('pdinject', sources, dependencies: [common, libelf], install: true)
