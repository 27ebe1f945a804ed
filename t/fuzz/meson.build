# A target is NAME.c here and a line below, with what it needs besides common/.  t/fuzz/run
# builds and runs them; a function NAME in seeds.py gives one seeds of its own.
decoder = {'objects': pdauxdecode.extract_objects(decoding), 'dependencies': decoding_libraries}
recorder = {'objects': pdrecord.extract_objects(recording), 'dependencies': pdrecord_libraries}
counter = {'objects': pdhist.extract_objects(counting), 'dependencies': pdhist_libraries}
targets = {
  'counting': counter,
  'cpumsf': decoder,
  'debug': counter,
  'events': recorder,
  'filter': recorder,
  'formats': counter,
  'go': counter,
  'histogram': {},
  'java': recorder,
  'jitdump': {'objects': pdinject.extract_objects(jitdump), 'dependencies': [libelf, libmd]},
  'node': recorder,
  'python': recorder,
  'simpleperf': counter,
  'spe': decoder,
  'stream': {},
  'symbols': counter,
}
if libipt.found()
  targets += {'pt': decoder}
endif

foreach name, needs : targets
  executable(name, name + '.c', 'fuzz.c', needs.get('sources', []),
             objects: needs.get('objects', []),
             dependencies: [common, needs.get('dependencies', [])],
             link_args: '-fsanitize=fuzzer')
endforeach
