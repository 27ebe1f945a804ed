sources = files(
  'keys.c', 'main.c', 'merge.c', 'options.c', 'recording.c', 'report.c',
  'count/counter.c', 'count/flat.c', 'count/namer.c',
  'model/dsos.c', 'model/machine.c', 'model/space.c', 'model/threads.c',
  'symbol/binary.c', 'symbol/elf_symbols.c', 'symbol/kallsyms.c', 'symbol/kernel.c',
  'symbol/resolver.c', 'symbol/symtab.c',
  libiberty.found() ? 'symbol/demangle_iberty.c' : 'symbol/demangle_none.c',
)
executable('pdhist', sources, dependencies: [common, libelf, libiberty], install: true)
