#!/bin/sh
test_description='pdinject -j: generated code'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libdw && test_set_prereq LIBDW
command -v node >/dev/null && test_set_prereq NODE
command -v lli >/dev/null && command -v clang >/dev/null && test_set_prereq LLI

# moving_code: in.* and jit-1.dump, in which one function takes the place of another.
moving_code() {
	synthesize <<-\EOF
		s = Stream()
		s.mmap(1, 0x7000, 0x9000, 0, "//anon", prot=7)
		dump = JitDump(s, 1)
		dump.add(JIT_DEBUG_INFO, pack("QQ", 0x7100, 2) + pack("QII", 0x7100, 11, 0) + b"app.js\0"
		         + pack("QII", 0x7120, 300, 0) + b"\xff\0")
		first = dump.load(0x7100, 64, "first")
		s.sample(1, 500, 0x7130)
		for _ in range(3):
		    s.finish_round()
		    s.sample(1, 100, 0x7100)
		dump.move(first, 0x7100, 0x8000, 64)
		dump.load(0x7100, 64, "second")
		s.mmap(1, 0x7000, 0x9000, 0, "//anon")
		s.sample(1, 20, 0x7100)
		s.finish_round()
		s.sample(1, 1, 0x8000)
		s.save()
	EOF
}

test_expect_success 'code is named as of its time, across loads, moves and rounds' '
	moving_code &&
	pdinject -j <in.pipe >out.pipe && rows symbol,period --sort sym <out.pipe >actual &&
	lines_are actual "first | 801" "second | 20" &&
	pdsort <out.pipe >sorted 2>err && test_must_be_empty err &&
	pdprint --stats --format tsv <out.pipe | grep "FINISHED_ROUND.4"
'

test_expect_success LIBDW 'it has its lines' '
	moving_code && pdinject -j <in.pipe >out.pipe &&
	rows srcline --sort srcline -S first <out.pipe >actual && lines_are actual app.js:300 app.js:11
'

test_expect_success PERF,NATIVE 'perf names it too' '
	moving_code && pdinject -j <in.pipe >out.pipe &&
	perf report -i - --stdio -q -s sym <out.pipe >report && grep first report && grep second report
'

test_expect_success LIBDW 'a big-endian dump makes big-endian code, with its id and lines' '
	synthesize <<-\EOF &&
	byte_order("big")
	s = Stream()
	dump = JitDump(s, 3)
	dump.add(JIT_DEBUG_INFO, pack("QQ", 0x7100, 1) + pack("QII", 0x7100, 300, 0) + b"big.js\0")
	dump.load(0x7100, 64, "big")
	s.sample(3, 1, 0x7130)
	s.save("big")
	EOF
	pdinject -j <big.pipe >big.out && rows symbol,srcline --sort sym,srcline <big.out >actual &&
	lines_are actual "big | big.js:300" &&
	readelf -hn jitted-3-*.so >elf && grep "big endian" elf && grep "Build ID" elf
'

test_expect_success 'a dump that a buffering runtime fills late is waited for' '
	moving_code &&
	mv jit-1.dump whole && part=$(value_of "JIT_HEADER_SIZE + 10") &&
	head -c $part whole >jit-1.dump && mkfifo live &&
	{ pdinject -j <live >late.pipe & } && exec 8>live && head -c -100 in.pipe >&8 &&
	until test "$(pdprint -q --stats --format tsv <late.pipe 2>&1 | grep -c "SAMPLE.4")" = 1; do sleep 0.05; done &&
	tail -c +$((part + 1)) whole >>jit-1.dump && tail -c 100 in.pipe >&8 && exec 8>&- && wait $! &&
	rows symbol,period --sort sym <late.pipe >actual && lines_are actual "first | 801" "second | 20"
'

test_expect_success 'a damaged dump is reported with its offset, and the stream goes on' '
	moving_code && mv jit-1.dump whole &&
	{ cat whole && head -c 16 /dev/zero; } >jit-1.dump &&
	test_expect_code 1 pdinject -j <in.pipe >out.pipe 2>err && grep "jit-1.dump: byte $(wc -c <whole): " err &&
	test_expect_code 1 pdhist --sort sym <out.pipe >hist && test_expect_code 1 pdprint --format tsv <hist >tsv &&
	columns symbol,period <tsv >actual && lines_are actual "first | 801" "second | 20"
'

test_expect_success 'another clock is refused, with the cure' '
	moving_code && synthesize <<-\EOF &&
	data = bytearray(Path("in.pipe").read_bytes())
	data[PIPE_ATTR_AT + ATTR_CLOCKID_AT] = CLOCK_MONOTONIC_RAW
	Path("raw.pipe").write_bytes(data)
	EOF
	test_expect_code 1 pdinject -j <raw.pipe >out.pipe 2>err && grep -e "-k mono" err
'

test_expect_success 'its unwinding data is used' '
	program app caller && synthesize <<-\EOF &&
	from rich import *
	s = RichStream(REGS_AND_STACK, registers=0x180)
	app = s.load(2, "app")
	dump = JitDump(s, 2)
	# The return address is 24 bytes above the stack pointer, in all 64 bytes of the code.
	cie = pack("IIB", 20, 0, 1) + b"zR\0\x01\x78\x10\x01\x1b\x0c\x07\x20\x90\x01\0\0"
	frames = cie + pack("IIiI4x", 16, 28, -(64 + 32), 64) + bytes(4)
	dump.add(JIT_UNWINDING_INFO, pack("QQQ", len(frames), 0, len(frames)) + frames)
	dump.load(0x7100, 64, "compiled")
	s.rich_sample(2, 1, 0x7108, pack("QQQQ", 2, 0x5000, 0x7108, 1024) + pack("24xQ992xQ", app["caller"] + 8, 32))
	s.save("unwind")
	EOF
	pdinject -j <unwind.pipe >out.pipe && folded --sort sym <out.pipe >actual && lines_are actual "caller;compiled 1"
'

test_expect_success SAMPLING,NODE 'node shows its functions by name' '
	echo "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } fib(35);" >app.js &&
	pdrecord -F 500 -k mono -- node --perf-prof app.js >node.pipe && pdinject -j <node.pipe >out.pipe &&
	rows symbol --sort sym <out.pipe >actual && grep "fib .*app.js" actual
'

test_expect_success LIBDW 'line addresses lose the 0x40 that LLVM adds, and only there' '
	synthesize <<-\EOF &&
	s = Stream()
	for pid, shift in (4, 0x40), (5, 0):
	    dump = JitDump(s, pid)
	    for address, offsets in (0x7000, (0, 0x50)), (0x8000, (0x40, 0xf0)):
	        dump.add(JIT_DEBUG_INFO, pack("QQ", address, 2) + b"".join(
	            pack("QII", address + at + shift, at + 1, 0) + b"%d.c\0" % pid for at in offsets))
	        dump.load(address, 256, "f")
	    for period, address in enumerate((0x80f8, 0x8048, 0x7058, 0x7008)):
	        s.sample(pid, 100 - 10 * pid + period, address)
	s.save("lines")
	EOF
	pdinject -j <lines.pipe >out.pipe && rows srcline --sort srcline <out.pipe >actual &&
	lines_are actual 4.c:1 4.c:81 4.c:65 4.c:241 5.c:1 5.c:81 5.c:65 5.c:241
'

test_expect_success LIBDW,SAMPLING,LLI 'lli shows the line that it runs' '
	cat >loop.c <<-\EOF &&
	volatile int sink;
	void hot(void) {
	for (int i = 0; i < 50000000; i++) sink += i;
	}
	int main(void) { hot(); }
	EOF
	clang -g -S -emit-llvm loop.c &&
	JITDUMPDIR=$PWD pdrecord -F 500 -k mono -- lli --jit-kind=mcjit loop.ll >lli.pipe &&
	pdinject -j <lli.pipe >out.pipe && rows srcline --sort srcline -S hot <out.pipe >actual &&
	lines_are actual loop.c:3
'

# two_lives [unlink]: feed pdinject a process that execs, and writes its dump anew.
two_lives() {
	synthesize "$@" <<-\EOF
		import sys, time
		s = Stream()
		Path("jitted-6-1.so").unlink(missing_ok=True)
		JitDump(s, 6).load(0x7100, 64, "before")
		s.sample(6, 2, 0x7100)
		s.finish_round()
		stage = subprocess.Popen("pdinject -j >out.pipe 2>err", shell=True, stdin=subprocess.PIPE)
		early = s.as_pipe()
		stage.stdin.write(early)
		stage.stdin.flush()
		while not Path("jitted-6-1.so").exists() and stage.poll() is None:
		    time.sleep(0.01)
		s.execve(6, "again")
		if sys.argv[1:]:
		    os.unlink("jit-6.dump")
		JitDump(s, 6).load(0x7100, 512, "after")
		s.sample(6, 1, 0x7100)
		s.save("lives")
		stage.communicate(s.as_pipe()[len(early):])
		sys.exit(stage.returncode)
	EOF
}

test_expect_success 'a dump that is written anew after an exec names the code of both programs' '
	for how in "" unlink; do
		two_lives $how && test_must_be_empty err && rows symbol,period --sort sym <out.pipe >actual &&
		lines_are actual "before | 2" "after | 1" || return 1
	done
'

test_expect_success 'if that happened before it was read, the loss is told' '
	two_lives && pdinject -j <lives.pipe >out.pipe 2>err && grep "rewritten after an exec" err &&
	rows symbol,period --sort sym <out.pipe >actual && lines_are actual "[unknown] | 2" "after | 1"
'

test_expect_success 'times in cycles are converted by TIME_CONV, and refused without one' '
	synthesize <<-\EOF &&
	s = Stream()
	dump = JitDump(s, 7)
	dump.path.write_bytes(dump.path.read_bytes()[:JIT_FLAGS_AT] + pack("Q", JIT_ARCH_TIMESTAMP))
	for name, period in ("one", 2), ("two", 1):
	    now, s.time = s.time, (s.time - 500) * 4 - 1000
	    dump.load(0x7100, 64, name)
	    s.time = now
	    s.sample(7, period, 0x7100)
	    s.time += 1000
	for name in "bare", "cycles":
	    data = bytearray(s.as_pipe())
	    (flags,) = struct.unpack_from("<Q", data, PIPE_ATTR_AT + ATTR_FLAGS_AT)
	    struct.pack_into("<Q", data, PIPE_ATTR_AT + ATTR_FLAGS_AT, flags & ~USE_CLOCKID)
	    Path(name + ".pipe").write_bytes(data)
	    s.records.insert(0, record(TIME_CONV, 0, pack("5Q8x", 10, 256, 500, 0, 0)))
	EOF
	pdinject -j <cycles.pipe >out.pipe && rows symbol,period --sort sym <out.pipe >actual &&
	lines_are actual "one | 2" "two | 1" &&
	test_expect_code 1 pdinject -j <bare.pipe >out.pipe 2>err && grep "no TIME_CONV" err
'

test_done
