#!/bin/sh
test_description='pdhist: the histogram is the same whether or not jobs run on other threads'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if [ "$(nproc)" -lt 2 ]; then
	skip_all='needs two CPUs'
	test_done
fi
built_with libdw && test_set_prereq LIBDW
grep -qs '^0*[1-9a-f][0-9a-f]* T _text$' /proc/kallsyms && test_set_prereq KALLSYMS
grep -qs '^rchar:' /proc/self/io && test_set_prereq IO_COUNTS

on_one_cpu() {
	taskset -c "$(taskset -cp $$ | sed 's/.*[ ,-]//')" "$@"
}

# alike COLUMNS ARG...: pdhist ARG... writes the same bytes on one CPU, where it has no workers, as
# on all.  Those columns of its rows are then the lines of the file "expected".
alike() {
	names=$1 && shift && on_one_cpu pdhist "$@" >one.hist 2>one.err || return
	for turn in 1 2 3; do
		pdhist "$@" >all.hist 2>all.err && cmp one.hist all.hist && test_cmp one.err all.err || return
	done
	pdprint --format tsv <all.hist >all.tsv && columns "$names" <all.tsv | sort >actual &&
		sort expected >sorted && test_cmp sorted actual
}

test_expect_success 'a large file gives the same bytes on one CPU and on all' '
	program app "first second" && synthesize <<-\EOF &&
	s = Stream("callchain")
	app = s.load(1, "app")
	leaves, callers = (app["first"], app["second"]), [app["main"] + 8] * 100
	for n in range(30000):
	    s.sample(1, n + 1, leaves[n % 2], *callers)
	    if n % 1000 == 0:
	        s.finish_round()
	Path("in.data").write_bytes(s.as_file())
	Path("expected").write_text(f"first | {sum(range(1, 30001, 2))}\nsecond | {sum(range(2, 30001, 2))}\n")
	EOF
	test "$(wc -c <in.data)" -gt $((24 << 20)) && alike symbol,period --sort sym -i in.data
'

# wordy: two libraries, in whose debug information .debug_info and .debug_str compress badly.
wordy() {
	synthesize <<-\EOF &&
		import random
		random.seed(1)
		Path("lib.c").write_text("int f(void) { return 1; }\nenum {" + "".join(
		    f"e{random.getrandbits(96):x} = {random.getrandbits(63)}," for _ in range(9000)) + "} e;\n")
	EOF
	gcc -g -shared -fPIC -o first lib.c && gcc -g -shared -fPIC -Df=g -o second lib.c
}

# large_sections FILE: print how many are compressed, and still over 64 KB.
large_sections() {
	readelf -SW "$1" | grep -cE '(\.debug_.* 0*[1-9a-f][0-9a-f]{4} .. +[A-Z]*C |\.zdebug_.* 0*[1-9a-f][0-9a-f]{4} .. )'
}

for method in zlib zlib-gnu zstd; do
	test_expect_success LIBDW "debug sections that $method compressed give the same bytes on one CPU and on all" '
		given wordy &&
		for file in first second; do
			objcopy --compress-debug-sections=$method $file && test "$(large_sections $file)" -ge 2 || return 1
		done &&
		synthesize <<-\EOF &&
		s = Stream()
		s.sample(1, 1, s.load(1, "first")["f"] + 4)
		s.sample(1, 1, s.load(1, "second", LIB_BASE)["g"] + 4)
		s.save()
		EOF
		printf "%s | lib.c:1\n" f g >expected &&
		alike symbol,srcline --inline --sort sym,srcline -i in.data
	'
done

# live COUNT [MOVE [PERCENT]]: in.data has samples in that many functions of the running kernel, among
# the first PERCENT of them, and one in app.  The kernel was then lower by MOVE.
live() {
	program app "" && synthesize "$1" "${2:-0}" "${3:-100}" <<-\EOF
		import collections, random, sys
		random.seed(1)
		names = collections.defaultdict(list)
		for address, kind, name, *_ in map(str.split, Path("/proc/kallsyms").read_text().splitlines()):
		    names[int(address, 16)].append(f"{kind} {name}")
		text, end = (next(at for at in names if f"T {name}" in names[at]) for name in ("_text", "_etext"))
		s = Stream()
		s.features.update({FEAT_ARCH: counted(os.uname().machine), FEAT_OSRELEASE: counted(os.uname().release),
		                   FEAT_HOSTNAME: counted(os.uname().nodename)})
		move = int(sys.argv[2])
		s.kernel(text - move, end - text)
		s.sample(1, 1, s.load(1, "app")["main"])
		plain = [at for at in names if text < at < end and len(names[at]) == 1
		         and re.fullmatch("T [a-z]\\w+", names[at][0])]
		chosen = random.sample(plain[:len(plain) * int(sys.argv[3]) // 100], int(sys.argv[1]))
		for at in chosen:
		    s.sample(1, 1, at - move)
		s.save()
		Path("expected").write_text("main\n" + "".join(names[at][0][2:] + "\n" for at in chosen))
	EOF
}

test_expect_success KALLSYMS '/proc/kallsyms gives the same bytes on one CPU and on all' '
	live 200 && alike symbol --sort sym -i in.data
'

test_expect_success KALLSYMS 'a read of /proc/kallsyms that no sample needs changes nothing' '
	live 0 && alike symbol --sort sym -i in.data
'

# bytes_read ARG...: print how many pdhist ARG... reads, which the kernel adds to its parent's count.
# On one CPU nothing is read ahead, so the number does not depend on which thread is faster.
bytes_read() {
	on_one_cpu sh -c 'pdhist "$@" >read.hist && sed -n "s/^rchar: //p" /proc/$$/io' sh "$@"
}

# listed_before SYMBOL: print how many bytes of /proc/kallsyms come before it.
listed_before() {
	grep -b -m 1 " $1\$" /proc/kallsyms | cut -d : -f 1
}

test_expect_success KALLSYMS,IO_COUNTS '/proc/kallsyms is read only as far as the last hit' '
	live 20 0 5 && alike symbol --sort sym -i in.data &&
	test "$(bytes_read --sort sym -i in.data)" -lt $(($(listed_before _etext) / 2))
'

test_expect_success KALLSYMS,IO_COUNTS '/proc/kallsyms is read past the last hit if the kernel has moved' '
	live 200 $((4 << 20)) 5 && alike symbol --sort sym -i in.data &&
	test "$(bytes_read --sort sym -i in.data)" -gt "$(listed_before _etext)"
'

test_done
