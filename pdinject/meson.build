jitdump = files('jit/dump.c', 'jit/lines.c', 'jit/object.c')
sources = files(
  'main.c',
  'call/call_time.c', 'call/calls.c', 'call/during.c', 'call/open_calls.c', 'call/pairing.c',
  'call/probe_events.c', 'call/syscall_symbols.c',
  'duration/lookahead.c', 'duration/lost_time.c', 'duration/new_event.c', 'duration/ordered.c',
  'jit/jit.c', 'jit/perf_maps.c',
  libseccomp.found() ? 'call/syscall_names_seccomp.c' : 'call/syscall_names_none.c',
  'wait/off_cpu.c', 'wait/sched_stat.c', 'wait/switches.c', 'wait/add_ids.c',
  'build_id/backlog.c', 'build_id/binaries.c', 'build_id/build_ids.c', 'build_id/cache.c',
  'build_id/finder.c', 'build_id/pages.c', 'build_id/ranges.c',
)
pdinject = executable('pdinject', sources, jitdump,
                      dependencies: [common, libelf, libmd, libseccomp], install: true)
