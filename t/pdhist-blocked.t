#!/bin/sh
test_description='pdhist: the stacks of blocked threads, whose samples have only sp and pc'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! test_have_prereq X86_64; then
	skip_all='needs an assembler for x86-64'
	test_done
fi

prologues() {
	gcc -nostdlib -static -o app "$FIXTURES/unwind/prologues.S"
}

# unwinds EXPECTED PC RECORDS [SIZE]: RECORDS maps the offset of each frame record to that of the
# next and its return address.  That of outer is at 400.
unwinds() {
	given prologues && synthesize "$2" "$3" "${4:-512}" <<-\EOF &&
		import sys
		from rich import *
		SP = 0x7F00_0000_1000
		class Blocked(RichStream):
		    def _id(self, event):
		        return 0x7064726563000001
		    def _ids(self, event):
		        return pack("Q", self._id(0)) * CPUS
		EVENTS["blocked"] = 10
		s = Blocked(REGS_AND_STACK, registers=0xFF0FFF, events=["blocked"])
		s.kind = TYPE_SOFTWARE
		app = s.load(1, "app")
		Path("data").write_text("no code")
		s.mmap(1, 0x1000_0000, 4096, 0, os.path.abspath("data"), prot=1)
		pc, stack = app[sys.argv[1]], [0] * 128
		for at, (caller, label) in {400: (0, "in_start_outer"), **eval(sys.argv[2])}.items():
		    stack[at // 8 : at // 8 + 2] = SP + caller, 0x1000_0040 if label == "in_data" else app[label]
		s.rich_sample(1, 1, pc, pack("21Q", 2, *[0] * 7, SP, pc, *[0] * 11)
		              + pack("130Q", 1024, *stack, int(sys.argv[3])))
		s.save()
	EOF
		folded --sort sym <in.pipe >actual 2>err && lines_are actual "$1 1" &&
		(export PD_NO_SHORTCUTS=1 && folded --sort sym <in.pipe >general) &&
		test_cmp actual general
}

is_whole() {
	unwinds "$@" && test_must_be_empty err
}

is_cut() {
	unwinds "$@" && grep '100.0% .* for want of a register' err
}

test_expect_success 'the prologue gives the frame pointer, despite stale frames among the locals' '
	is_whole "_start;outer;fixed" in_fixed "{16: (80, \"in_earlier_fixed\"), 80: (400, \"in_outer_pointer\")}"
'
test_expect_success 'a frame that has grown is found by the call that made it' '
	is_whole "_start;outer;grown" in_grown "{208: (400, \"in_outer_grown\")}" &&
	is_whole "_start;outer;grown" in_grown "{208: (400, \"in_outer_pointer\")}"
'
test_expect_success 'a grown frame is found through a tail call' '
	is_whole "_start;outer;grown" in_grown "{208: (400, \"in_outer_wrapper\")}"
'
test_expect_success 'stale frames are skipped, even one where the prologue points' '
	is_whole "_start;outer;grown" in_grown "{16: (208, \"in_earlier_grown\"),
		48: (400, \"in_outer_fixed\"), 80: (400, \"after_no_call\"),
		112: (144, \"in_outer_grown\"), 208: (400, \"in_outer_grown\")}"
'
test_expect_success 'a pointer into a file of data is not taken for a return address' '
	is_whole "_start;outer;grown" in_grown "{16: (400, \"in_data\"), 48: (80, \"in_grown_grown\"),
		80: (400, \"in_data\"), 208: (400, \"in_outer_grown\")}"
'
test_expect_success 'a stack that can be read in two ways is marked as cut' '
	is_cut grown in_grown "{48: (208, \"in_grown_grown\"), 208: (400, \"in_outer_grown\")}" &&
	is_cut grown in_grown "{48: (208, \"in_earlier_pointer\"), 208: (400, \"in_outer_pointer\")}"
'
test_expect_success 'a frame that no call explains is marked as cut' '
	is_cut fixed in_fixed "{80: (400, \"after_no_call\")}" &&
	is_cut grown in_grown "{208: (400, \"in_outer_fixed\")}"
'
test_expect_success 'a frame that outgrows the dump gets the warning about the dump size' '
	unwinds fixed in_fixed "{80: (400, \"in_outer_fixed\")}" 64 &&
	grep "cut short by the dump.s size" err
'

# shellcheck source=t/lib/live.sh
if test_have_prereq SAMPLING; then
	. "$TESTS/lib/live.sh"
fi

is_paused() {
	grep -q '^34 ' "/proc/$1/syscall"
}

# waits_in HOW PATTERN: the one stack of ./app HOW, which is asleep before the recording begins.
waits_in() {
	rm -f actual
	./app "$1" &
	await is_paused $! &&
		pdrecord -q --off-cpu --call-graph dwarf -p $! --duration 0.05 >raw.pipe
	status=$?
	kill $! && [ $status = 0 ] && pdinject -s <raw.pipe >in.pipe &&
		folded --wall --sort sym <in.pipe >actual 2>err && cat actual &&
		test "$(grep -c "pause " actual)" = 1 &&
		grep -E "^_start;.*;main;outer;$2;[a-z_]*pause [0-9]+\$" actual && ! grep "have stacks" err
}

for flags in -O0 -O2 '-O2 -fno-omit-frame-pointer' \
	'-O2 -fno-omit-frame-pointer -fno-plt -fstack-clash-protection'; do
	test_expect_success SAMPLING "a sleeping program's stack is whole: $flags" '
		gcc $flags -o app "$FIXTURES/unwind/blocked.c" &&
		waits_in fixed fixed && waits_in grown grown && waits_in pointer fixed &&
		waits_in large large && waits_in signal ".*;handler"
	'
	# The padding of a realigned frame depends on the stack's random address, and may hold a stale
	# frame that is as likely as the true one.
	test_expect_success SAMPLING "a realigned frame is unwound, or else reported as cut: $flags" '
		gcc $flags -o app "$FIXTURES/unwind/blocked.c" && {
			waits_in aligned aligned ||
				{ grep -E "^aligned;[a-z_]*pause [0-9]+\$" actual && grep "for want of a register" err; }
		}
	'
done

test_done
