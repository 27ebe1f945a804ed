#!/bin/sh
test_description='pdhist: call chains, LBR stacks, unwinding and inlining'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libdw && test_set_prereq LIBDW

# chains: app, kallsyms, and in.* with a chain through both and a recursive one.
chains() {
	program app "outer inner next" && synthesize <<-\EOF
		text = 0xFFFFFFFF81000000
		write_kallsyms("kallsyms", {"T _text": text, "T fault": text + 64, "T _etext": text + 128})
		s = Stream("callchain")
		s.kernel(text, 128)
		s.execve(1, "app")
		app = s.load(1, "app")
		s.sample(1, 5, text + 64, app["inner"], app["inner"], app["main"] + 8)
		s.sample(1, 3, app["outer"] + 4, app["outer"] + 8, app["main"] + 8)
		s.save()
	EOF
}

test_expect_success 'a chain crosses from user to kernel, and a return address is looked up before it' '
	given chains &&
	folded --kallsyms kallsyms <in.pipe >actual &&
	lines_are actual "app;main;outer;inner;fault 5" "app;main;outer;outer 3"
'

test_expect_success '--children counts a sample once for each function on its stack' '
	given chains &&
	rows symbol,period,children_period --children --sort sym --kallsyms kallsyms <in.pipe >rows &&
	sort rows >actual && lines_are actual "fault | 5 | 5" "inner | 0 | 5" "main | 0 | 8" "outer | 3 | 8"
'

test_expect_success '--max-stack and --no-stacks act alike on a recording and on its histogram' '
	given chains &&
	pdhist --kallsyms kallsyms <in.pipe >in.hist &&
	for input in in.pipe in.hist; do
		folded --kallsyms kallsyms --max-stack 2 <$input >actual &&
		lines_are actual "app;inner;fault 5" "app;outer;outer 3" &&
		folded --kallsyms kallsyms --no-stacks <$input >actual &&
		lines_are actual "app;fault 5" "app;outer 3" || return 1
	done
'

test_expect_success 'the same addresses mean other functions once the maps have changed' '
	given chains &&
	program other "first second third" && synthesize <<-\EOF &&
	s = Stream("callchain")
	app = s.load(1, "app")
	s.sample(1, 5, app["inner"] + 4, app["outer"] + 8)
	s.load(1, "other")
	s.sample(1, 3, app["inner"] + 4, app["outer"] + 8)
	s.save()
	EOF
	folded --sort sym <in.pipe >actual && lines_are actual "first;second 3" "outer;inner 5"
'

test_expect_success '-g says what to record when there are no chains' '
	given chains &&
	hit app inner && test_expect_code 1 pdhist -g <in.pipe >out 2>err && grep "record again with -g" err
'

test_expect_success 'an LBR call stack is a stack' '
	given chains && synthesize <<-\EOF &&
	from rich import *
	s = RichStream(CALLCHAIN | BRANCH_STACK, BRANCH_CALL_STACK)
	app = s.load(1, "app")
	s.rich_sample(1, 7, app["inner"] + 4, words(CONTEXT[USER], app["inner"] + 4)
	              + branches((app["outer"], app["inner"], 0), (app["main"] + 8, app["outer"], 0)))
	s.save()
	EOF
	folded --sort sym <in.pipe >actual && lines_are actual "main;outer;inner 7"
'

test_expect_success 'a deferred chain joins its samples, and one that never comes loses none' '
	given chains && synthesize <<-\EOF &&
	from rich import *
	text = 0xFFFFFFFF81000000
	s = RichStream(CALLCHAIN)
	s.kernel(text, 128)
	app = s.load(1, "app")
	for period, cookie in (1, 42), (2, 42), (9, 43):
	    s.rich_sample(1, period, text + 64, words(CONTEXT[KERNEL], text + 64, CONTEXT_DEFERRED, cookie))
	s._add(CALLCHAIN_DEFERRED, USER, pack("Q", 42) + words(app["inner"], app["main"] + 8), 1, 1)
	s.save()
	EOF
	folded --sort sym --kallsyms kallsyms <in.pipe >actual && lines_are actual "fault 9" "main;inner;fault 3"
'

# replay ARCH BYTES: write in.pipe from that machine's snapshot, with so much of its stack.
replay() {
	synthesize "$FIXTURES/unwind/$1" "$@" <<-\EOF
		import sys
		from rich import *
		path, arch, size = sys.argv[1], sys.argv[2], int(sys.argv[3])
		order, width, numbers = {"i386": ("little", 4, (7, 8, 6)), "aarch64": ("little", 8, (31, 32, 29, 30)),
		                         "s390x": ("big", 8, (15, 33, 14))}[arch]
		byte_order(order)
		data = Path(path + ".snapshot").read_bytes()
		values = {n: int.from_bytes(data[width * i:][:width], order) for i, n in enumerate(numbers)}
		s = RichStream(REGS_AND_STACK, registers=sum(1 << n for n in numbers))
		s.features[FEAT_ARCH] = counted(arch)
		s.load(1, path + ".elf")
		s.rich_sample(1, 1, values[numbers[1]], pack("Q", width // 4)
		              + b"".join(pack("Q", values[n]) for n in sorted(values))
		              + pack("Q1024sQ", 1024, data[4 * width:], size))
		s.save()
	EOF
}

for arch in i386 aarch64 s390x; do
	test_expect_success "$arch unwinds by .eh_frame, .debug_frame and frame pointers" '
		replay $arch 1024 && folded --sort sym <in.pipe >actual &&
		lines_are actual "begin;by_frame_pointer;by_debug_frame;by_eh_frame;leaf 1"
	'
done

test_expect_success 'a stack that is cut short keeps what it has, with one warning' '
	replay i386 200 && folded --sort sym <in.pipe >actual 2>err &&
	lines_are actual "by_debug_frame;by_eh_frame;leaf 1" && grep "100.0% .*dwarf,4096" err &&
	pdprint -G <folded.hist >out && grep -F -e "---[cut]" out
'

# signalled: in.* has the stack of a program in its signal handler.
signalled() {
	gcc -O2 -g -fomit-frame-pointer -o signalled "$FIXTURES/unwind/signalled.c" && ./signalled &&
	synthesize <<-\EOF
		s = Stream("stack")
		s.replay(1, 1, "signalled")
		s.save()
	EOF
}

test_expect_success X86_64 'x86-64 unwinds through a signal frame and a realigned stack' '
	given signalled &&
	folded --sort sym <in.pipe >actual && grep "main;aligned;trap;[^;]*;handler 1" actual
'

test_expect_success LIBDW,X86_64 '--inline adds what was inlined, and srcline gives the innermost line' '
	given signalled &&
	folded --sort sym --inline <in.pipe >actual && grep "main;aligned;inlined;trap;" actual &&
	line=$(grep -n "lea 0(%%rip)" "$FIXTURES/unwind/signalled.c" | cut -d: -f1) &&
	rows symbol,srcline,srcfile --sort sym,srcline,srcfile <in.pipe >actual &&
	grep "^handler | .*signalled.c:$line | .*signalled.c$" actual
'

test_done
