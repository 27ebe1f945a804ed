executable('pdsort', files('main.c', 'sort.c'), dependencies: [common], install: true)
