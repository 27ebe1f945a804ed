# A target is NAME.c here and a line below, with what it needs besides common/.  t/fuzz/run
# builds and runs them; a function NAME in seeds.py gives one seeds of its own.
targets = {
  'cpumsf': {'objects': pdauxdecode.extract_objects(decoding)},
  'histogram': {},
  'stream': {},
}

foreach name, needs : targets
  executable(name, name + '.c', 'fuzz.c', needs.get('sources', []),
             objects: needs.get('objects', []),
             dependencies: [common, needs.get('dependencies', [])],
             link_args: '-fsanitize=fuzzer')
endforeach
