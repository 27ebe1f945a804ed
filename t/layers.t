#!/bin/sh
test_description='the source keeps to its layers'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# Each part's layers, from the bottom.  A layer is a folder, or a source and its header.
layers='
common: base record stream hist binary cli
pdrecord: system syntax elf remote python java node runtimes filter options target probe event describe counter
pdrecord: stat stack flight output step remote_reader wait capture control session main
pdauxdecode: auxtrace cpumsf pt spe dispatch main
pdinject: sink build_id jit duration wait call main
pdsort: spill sort main
pdhist: base model demangle elf cfi go locate dwarf kernel symbol unwind query options merge
pdhist: formats frame count input listing main
pdprint: base model web output annotate header format listing dump diff table tui picture
pdprint: options main
'

# check: run the Python on standard input, with each C file's text by its path, less its comments.
check() {
	{
		cat <<-\EOF
			import collections, sys
			top = Path(sys.argv[1])
			layers = collections.defaultdict(list)
			for part, names in re.findall(r"(\w+): (.*)", sys.argv[2]):
			    layers[part] += names.split()
			files = {path.relative_to(top): re.sub(r"/\*.*?\*/", "", path.read_text(), flags=re.S)
			         for part in layers for path in (top / part).rglob("*.[ch]")}
			assert len(files) > 300
		EOF
		cat
	} | synthesize "$TESTS/.." "$layers"
}

test_expect_success 'a layer includes only itself, those below it, and common/' '
	check <<-\EOF
		def place(path):
		    return layers[path.parts[0]].index(Path(path.parts[1]).stem)

		for path, text in files.items():
		    for header in map(Path, re.findall(r"^#include \"(.*)\"", text, re.M)):
		        if header.parts[0] == path.parts[0]:
		            assert place(header) <= place(path), f"{path} includes {header}"
		        else:
		            assert header.parts[0] == "common", f"{path} includes {header}"
		for part, names in layers.items():
		    assert set(names) <= {path.stem for path in (top / part).iterdir()}, part
	EOF
'

test_expect_success 'no folder holds more than 16 sources' '
	check <<-\EOF
		sizes = collections.Counter(path.parent for part in layers for pattern in ("*.c", "*.js")
		                            for path in (top / part).rglob(pattern))
		assert max(sizes.values()) <= 16, sizes.most_common(3)
	EOF
'

# What pd_put_*() writes, another stage reads, so it serves that one too.
test_expect_success 'each public function of common/ serves two stages, or common/ itself' '
	check <<-\EOF
		common = {path: text for path, text in files.items() if path.parts[0] == "common"}
		names = {name for path, text in common.items() if path.suffix == ".h"
		         for name in re.findall(r"^\w[^\n;{=]*?[ *](pd_\w+)\(", text, re.M)}
		within = "\n".join(re.findall(r"^(?:\t|#define).*", "\n".join(common.values()), re.M))
		words = {path: set(re.findall(r"pd_\w+", text)) for path, text in files.items()}
		assert len(names) > 100
		for name in sorted(names - set(re.findall(r"pd_\w+", within))):
		    stages = {path.parts[0] for path in files if name in words[path]} - {"common"}
		    # A record is written in one stage and read in another, by code that stays together.
		    is_one_side = name.startswith(("pd_put_", "pd_parse_"))
		    assert len(stages) >= (1 if is_one_side else 2), (name, stages)
	EOF
'

test_done
