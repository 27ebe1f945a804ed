#!/bin/sh
test_description='pdinject --cache, --kallsyms and --buildid-all'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# recordings: of app and idle.so, with no build-ids, with them in the mappings, and in a list.
recordings() {
	program app hot && program idle.so idle -shared && synthesize <<-\EOF
		from forms import NATIVE
		byte_order(NATIVE)
		for name in "bare", "mapped", "listed":
		    s = Stream()
		    del s.features[FEAT_ARCH]
		    app = s.load(1, "app", build_id=name == "mapped")
		    s.load(1, "idle.so", LIB_BASE, build_id=name == "mapped")
		    if name == "listed":
		        s.list_build_id(os.path.abspath("app"), build_id_of("app"))
		    s.sample(1, 1, app["hot"])
		    s.save(name)
	EOF
}

test_expect_success '--buildid-all lists what was not hit too' '
	given recordings &&
	pdinject -v -b <bare.pipe >out 2>err && ! grep idle.so err &&
	pdinject -v --buildid-all <bare.pipe >out 2>err && grep "$(build_id idle.so) .*idle.so" err
'

for name in bare mapped listed; do
	test_expect_success "a recording with $name ids outlives its binary" '
		recordings && pdinject --cache -i $name.data -o cached.data &&
		rm app && rows symbol -i cached.data >actual && lines_are actual hot &&
		test "$(find .debug -name elf | wc -l)" = 1
	'
done

test_expect_success PERF 'perf finds it there too' '
	recordings && pdinject --cache -i listed.data -o cached.data && rm app &&
	perf report -i cached.data --stdio -q -s sym >report && grep hot report
'

test_expect_success '--kallsyms keeps the listing under the recorded kernel'\''s id' '
	synthesize <<-\EOF &&
	text = 0xFFFFFFFF81000000
	write_kallsyms("kallsyms", {"T _text": text, "T schedule": text + 64, "T _etext": text + 128})
	s = Stream()
	s.kernel(text, 128)
	s.list_build_id("[kernel.kallsyms]", bytes(range(20)), KERNEL)
	s.sample(1, 1, text + 64)
	s.save("kernel")
	EOF
	pdinject --kallsyms kallsyms --buildid-dir cache <kernel.pipe >out.pipe &&
	rows symbol --buildid-dir cache <out.pipe >actual && lines_are actual schedule
'

test_expect_success 'a path from the recording stays within the cache' '
	given recordings &&
	mkdir -p a/b && synthesize <<-\EOF &&
	s = Stream()
	s.sample(1, 1, s.load(1, "app", name="/../.." + os.path.abspath("app"), build_id=True)["hot"])
	s.save("climb")
	EOF
	pdinject --cache --buildid-dir a/b/cache <climb.pipe >out.pipe &&
	find a -name elf >actual && lines_are actual "a/b/cache/[elsewhere]/$(build_id app)/elf"
'

test_done
