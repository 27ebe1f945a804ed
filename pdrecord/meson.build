parsing = files('event/event.c', 'event/generic.c', 'event/modifiers.c', 'event/pmu.c',
                'event/stacks.c', 'event/syntax.c', 'event/terms.c', 'event/tracefs.c',
                'filter.c', 'id_set.c', 'machine.c', 'scan.c')
pdrecord = executable('pdrecord', parsing,
                      files('attach.c', 'bpf.c', 'buffers.c', 'cgroup.c', 'command.c', 'counters.c',
                            'event/attrs.c', 'event/choice.c', 'event/list.c', 'execs.c',
                            'fallback.c', 'header.c',
                            'kernel.c', 'main.c', 'options.c', 'probe.c', 'queue.c', 'refusal.c',
                            'ring.c', 'sampler.c', 'session.c', 'signals.c', 'stat.c', 'target.c',
                            'tasks.c', 'totals.c', 'twins.c', 'witness.c'),
                      dependencies: [common, libelf, dependency('threads')], install: true)
executable('check-ring', '../t/lib/ring.c', objects: pdrecord.extract_objects('ring.c'),
           dependencies: common)
