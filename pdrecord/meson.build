executable('pdrecord',
           files('command.c', 'counters.c', 'event.c', 'header.c', 'kernel.c', 'machine.c',
                 'main.c', 'options.c', 'output.c', 'refusal.c', 'ring.c', 'signals.c',
                 'stacks.c', 'target.c', 'tasks.c', 'tracefs.c'),
           dependencies: [common, libelf], install: true)
