sources = files('annotate/annotation.c', 'annotate/binary.c', 'annotate/functions.c',
                'annotate/print.c', 'arguments.c', 'attr.c', 'callgraph.c', 'counters.c',
                'diff/baseline.c', 'dump/dump.c',
                'dump/fields.c', 'dump/sample.c', 'facts.c', 'format/fields.c', 'format/folded.c',
                'format/formats.c', 'format/json.c', 'format/separated.c', 'header.c', 'keys.c',
                'main.c', 'names.c', 'namesakes.c', 'options.c', 'printer.c', 'radix.c', 'samples.c', 'stacks.c',
                'stats.c', 'table/columns.c', 'table/format.c', 'table/graph.c', 'table/script.c',
                'table/table.c', 'table/threads.c', 'terminal.c', 'text.c', 'threads.c', 'tree.c',
                'view.c')
sources += files('diff/comparison.c', 'diff/gate.c', 'diff/print.c', 'format/pprof.c', 'tui/code.c', 'tui/list.c',
                 'tui/outline.c', 'tui/tui.c',
                 zlib.found() ? 'format/gzip_zlib.c' : 'format/gzip_none.c',
                 ncursesw.found() ? 'tui/screen_curses.c' : 'tui/screen_none.c')
subdir('picture')
sources += picture_sources
executable('pdprint', sources, dependencies: [common, libelf, zlib, ncursesw], install: true)
