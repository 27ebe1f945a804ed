executable('pdsort', files('main.c', 'sort.c', 'spill.c'), dependencies: [common], install: true)
