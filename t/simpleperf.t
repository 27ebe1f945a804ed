#!/bin/sh
test_description="the recordings of Android's simpleperf"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# symbols FEATURE: in.data, with a sample in a file of each kind, by falling period.
symbols() {
	synthesize "$1" <<-\EOF
		import sys
		from simpleperf import *
		feature, text, s = eval(sys.argv[1]), 0xFFFFFF8000000000, Simpleperf()
		s.kernel(text, 0x10000, "[kernel.kallsyms]")
		s.kernel(text + 0x20000, 0x1000, "/vendor/wlan.ko")
		entries = [entry(feature, "[kernel.kallsyms]", OF_KERNEL, {"schedule": (text + 0x100, 32)}),
		           entry(feature, "/vendor/wlan.ko", OF_MODULE, {"wlan_poll": (text + 0x20100, 32)})]
		s.sample(1, 99, text + 0x110)
		s.sample(1, 98, text + 0x20110)
		for n, (name, kind, prot, address, *rest) in enumerate((
		        ("_Z6offseti", OF_ELF, 5, 0x9100, 0x8000, 0x2000),
		        ("unknown_offset", OF_ELF, 5, 0x8100, 0x8000, NO_OFFSET),
		        ("no_offset", OF_ELF, 5, 0x8100, 0x8000),
		        ("com.example.Dex.run", OF_DEX, 1, 0x3100),
		        ("com.example.Jit.run", OF_ELF, PROT_JIT, 0x500100, 0x8000, 0x2000),
		        ("mapped", OF_SYMBOL_MAP, 5, 0x600100)), 1):
		    s.mmap(1, n << 20, 0x1000, 0x3000, f"/example/{n}", prot)
		    s.sample(1, 90 - n, (n << 20) + 0x110)
		    entries.append(entry(feature, f"/example/{n}", kind, {name: (address, 32)}, *rest))
		s.sample(1, 1, (1 << 20) + 0x120)
		s.own[feature] = b"".join(entries)
		Path("in.data").write_bytes(s.as_file())
	EOF
}

all_are_named() {
	rows symbol --sort symbol "$@" >actual 2>err && test_must_be_empty err &&
		lines_are actual schedule wlan_poll offset unknown_offset no_offset com.example.Dex.run \
			com.example.Jit.run mapped "[unknown]"
}

if [ "$(echo 'import forms; print(forms.NATIVE)' | synthesize)" = big ]; then
	test_expect_success 'a big-endian host counts the samples, and says what it leaves out' '
		given symbols FILES && rows samples --sort tgid -i in.data >actual 2>err &&
		grep "feature 128 .* other byte order" err && lines_are actual 9
	'
	test_done
fi

for feature in FILES FILES_2; do
	test_expect_success "each kind of file is named from feature $feature" '
		given symbols $feature && all_are_named -i in.data
	'
done

test_expect_success 'the symbols survive the other stages, in a pipe and in a file' '
	given symbols FILES_2 && pdauxdecode <in.data >first && pdinject <first >second &&
	all_are_named <second && pdsort -z -o out.data <second && all_are_named -i out.data
'

test_expect_success '--kallsyms overrides the symbols in the recording' '
	given symbols FILES && printf "ffffff8000000100 T other\n" >kallsyms &&
	rows symbol --sort symbol --kallsyms kallsyms -i in.data >actual && grep -x other actual
'

test_expect_success 'a binary that is at hand adds its own names' '
	program app "first second" && synthesize <<-\EOF &&
	from simpleperf import *
	s = Simpleperf()
	app = s.load(1, "app", build_id=True)
	s.sample(1, 2, app["first"])
	s.sample(1, 1, app["second"])
	s.own[FILES] = entry(FILES, os.path.abspath("app"), OF_ELF, {"first": (app["first"] - app.bias, 8)}, 0, 0)
	Path("in.data").write_bytes(s.as_file())
	EOF
	rows symbol --sort symbol -i in.data >actual && lines_are actual first second &&
	rm app && rows symbol --sort symbol -i in.data >actual && lines_are actual first "[unknown]"
'

test_expect_success 'a damaged entry costs one warning, and only its own names' '
	given symbols FILES && synthesize <<-\EOF &&
	data = Path("in.data").read_bytes()
	Path("in.data").write_bytes(data.replace(b"no_offset\0", b"no_offset!"))
	EOF
	rows symbol --sort symbol -i in.data >actual 2>err && grep -x mapped actual && ! grep no_offset actual &&
	test "$(grep -c "damaged at byte [0-9]* of feature 128" err)" = 1
'

test_expect_success 'events have the names that simpleperf gave them' '
	synthesize <<-\EOF &&
	from simpleperf import *
	s = Simpleperf(("cpu-cycles:u", "raw-inst-retired"))
	s.sample(1, 2, 64)
	s.sample(1, 1, 64, event=1)
	Path("in.data").write_bytes(s.as_file())
	EOF
	rows event,period --sort tgid -i in.data >actual && lines_are actual "cpu-cycles:u | 2" "raw-inst-retired | 1"
'

# listing RECORDS: in.data, with those made of `whole`, a kallsyms whose size has 0 in its lower half.
listing() {
	synthesize "$1" <<-\EOF
		import sys
		from simpleperf import *
		text, s = 0xFFFFFF8000000000, Simpleperf()
		lines = "".join(f"{text + 16 * n:x} T f{n}\n" for n in range(4000)).encode()
		whole = own_record(KALLSYMS, with_length(lines).ljust((2 << 16) - HEADER_SIZE, b"\0"))
		s.records += [own_record(UNWINDING_RESULT, b"some other record"), *eval(sys.argv[1])]
		s.kernel(0, 2**64 - 1, "[kernel.kallsyms]")
		s.sample(1, 1, text + 16 * 3999)
		Path("in.data").write_bytes(s.as_file())
	EOF
}

for records in '[whole]' 'split(whole)'; do
	test_expect_success "kallsyms is read from $records, and passed on with other records" '
		given listing "$records" && pdsort -o out.data <in.data && grep "some other record" out.data &&
		for input in in.data out.data; do
			rows symbol --sort symbol -i $input >actual 2>err && test_must_be_empty err &&
			lines_are actual f3999 || return 1
		done
	'
done

for records in 'split(whole)[:-1]' 'split(whole)[1:]' 'split(whole[:-8])' 'split(whole)[-1:]'; do
	test_expect_success "$records is damage, which costs no samples" '
		listing "$records" && test_expect_code 1 pdhist --sort tgid -i in.data >hist 2>err &&
		grep "byte [0-9]*: .*simpleperf" err && { pdprint --format tsv <hist >tsv || :; } &&
		columns samples <tsv >actual && lines_are actual 1
	'
done

# tracepoint RECORDS: in.data, with a sample of a tracepoint that only those can name.
tracepoint() {
	synthesize "$1" <<-\EOF
		import sys
		from simpleperf import *
		s = Simpleperf(("sched:listed",), tracepoint=True)
		small, large = (with_length(tracing_data("sched", "traced", n)) for n in (1, 70000))
		s.records += eval(sys.argv[1])
		if s.records:
		    s.own.clear()
		s.sample(1, 1, 64)
		Path("in.data").write_bytes(s.as_file())
	EOF
}

perf_counts() {
	pdsort -o out.data <in.data && pdsort <in.data >out.pipe &&
		perf report --stdio --sort pid -i out.data >from-file && grep "Samples: 1 .*$1" from-file &&
		perf report --stdio --sort pid -i - <out.pipe >from-pipe && grep "Samples: 1 " from-pipe
}

for records in '[own_record(TRACING_DATA, small)]' 'split(own_record(OWN_TRACING_DATA, large))'; do
	test_expect_success "tracing data is read from $records" '
		given tracepoint "$records" && rows event --sort tgid -i in.data >actual &&
		lines_are actual sched:traced
	'
	test_expect_success PERF,NATIVE 'and perf reads what is written from it' '
		given tracepoint "$records" && perf_counts sched:traced
	'
done

test_expect_success PERF,NATIVE 'perf reads a pipe that has a tracepoint with no tracing data' '
	tracepoint "[]" && pdsort <in.data >out.pipe && perf report --stdio --sort pid -i - <out.pipe >report &&
	grep "Samples: 1 " report
'

test_expect_success PERF,NATIVE "perf reads what is written from simpleperf's own records" '
	given listing "split(whole)" && perf_counts cycles
'

test_done
