#!/bin/sh
test_description='pdhist: the same unwind entries, in .eh_frame and in .debug_frame'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! test_have_prereq X86_64; then
	skip_all='needs an assembler for x86-64'
	test_done
fi

# frames TABLE [CIE-VERSION]: app, whose only entries are in that section.
frames() {
	gcc -nostdlib -static -Wa,--gdwarf-cie-version="${2:-1}" -DTABLE="$1" -DVAST=70000 -o app "$FIXTURES/unwind/frames.S" &&
		readelf -SW app | grep -oE '\.(eh|debug)_frame ' >tables && lines_are tables "$1 "
}

# unwinds TABLE EXPECTED CALLS [CIE-VERSION]: the calls are to dump(), whose stack maps offsets to
# words.  No frame pointer leads anywhere, so only the entries can give the answer.
unwinds() {
	given frames "$1" "${4:-1}" && synthesize "$3" <<-\EOF && folded --sort sym <in.pipe >actual && lines_are actual "$2"
		import functools, sys
		from rich import *
		BX, BP, STACK_POINTER, PC, SP = 1, 6, 7, 8, 0x7F00_0000_1000
		s = RichStream(REGS_AND_STACK, registers=1 << BX | 1 << BP | 1 << STACK_POINTER | 1 << PC)
		at = functools.cache(s.load(1, "app").__getitem__)
		root = at("_start") + 4

		def dump(pc, stack, bx=0, bp=0):
		    data = b"".join(pack("Q", stack.get(offset, 0)) for offset in range(0, 512, 8))
		    s.rich_sample(1, 1, pc, pack("5Q", 2, bx, bp, SP, pc) + pack("Q1024sQ", 1024, data, 512))

		exec(sys.argv[1])
		s.save()
	EOF
}

epilogues='
for start, size, saved in (0, 8, 0), (8, 32, 1), (16, 16, 1), (24, 8, 0), (32, 16, 1), (40, 32, 1):
    for offset in start, start + 7:
        dump(at("epilogues") + offset, {size - 16: SP + 64, size - 8: at("by_rbx") + 4, 72: root},
             bx=0 if saved else SP + 64)'
realigned='
dump(at("by_rbx"), {8: at("realigned") + 4, 32: SP + 128, 120: root}, bx=SP)'
signal='
dump(at("realigned"), {32: SP + 128, 40: root, 120: at("trampoline") + 4,
                       136: at("interrupted"), 144: SP + 256}, bp=SP + 40)'
elsewhere='
for other in SP - (1 << 20), SP + (1 << 20), SP + (1 << 40):
    dump(at("realigned"), {32: SP + 128, 120: at("trampoline") + 4, 136: at("interrupted"), 144: other},
         bp=SP + 40)'
vast='
for offset, size in (99, 8), (100, 16), (399, 16), (400, 32), (65936, 32), (70399, 32), (70400, 48):
    dump(at("vast") + offset, {size - 8: root})'

for table in .eh_frame .debug_frame; do
	test_expect_success "$table: remembered states come back, in order" '
		unwinds $table "_start;by_rbx;epilogues 12" "$epilogues"
	'
	test_expect_success "$table: a realigned stack is left by an expression" '
		unwinds $table "_start;realigned;by_rbx 1" "$realigned"
	'
	test_expect_success "$table: a signal may come at the first byte of a function" '
		unwinds $table "_start;interrupted;trampoline;realigned 1" "$signal"
	'
	test_expect_success "$table: rows change at the right byte, also beyond 64 KB" '
		unwinds $table "_start;vast 7" "$vast"
	'
	test_expect_success "$table: a stack is cut where a handler interrupted code on another stack" '
		unwinds $table "interrupted;trampoline;realigned 3" "$elsewhere" 2>err &&
		grep "100.0% .* signal handler.s own stack" err
	'
done

test_expect_success '.debug_frame: a CIE may be of version 3 or 4' '
	for version in 3 4; do
		unwinds .debug_frame "_start;interrupted;trampoline;realigned 1" "$signal" $version || return 1
	done
'

test_expect_success NATIVE 'the quick and the general unwinder agree on random stacks' '
	given frames .eh_frame && : >kallsyms && synthesize <<-\EOF
		from questions import *
		from rich import *
		SP, chance = 0x7F00_0000_1000, random.Random(int(os.environ.get("PD_SEED", 0)))
		s = RichStream(REGS_AND_STACK, registers=1 << 1 | 1 << 6 | 1 << 7 | 1 << 8)
		app = s.load(1, "app")
		code = [app[name] + offset for name, size in (("_start", 8), ("epilogues", 48), ("by_rbx", 8),
		        ("realigned", 8), ("trampoline", 8), ("interrupted", 8), ("vast", 500))
		        for offset in range(size) if name != "vast" or offset % 10 == 0]

		def word():
		    return chance.choice([chance.choice(code)] * 36 + [SP + 8 * chance.randrange(-8, 140)] * 3 + [0, 2**64 - 9])

		for _ in range(4000):
		    stack = b"".join(pack("Q", word()) for _ in range(128))
		    s.rich_sample(1, 1, pc := chance.choice(code), pack("5Q", 2, word(), word(), SP, pc)
		                  + pack("Q1024sQ", 1024, stack, chance.choice((1024, 8 * chance.randrange(128)))))
		for flags in "", "--max-stack 3":
		    (quick, (_, walks)), (general, none) = both_ways(flags, s.as_pipe())
		    assert walks > 500 and none == (0, 0), walks
		    for view in "--format folded", "--format flamegraph":  # which shows what is cut
		        assert run("pdprint " + view, quick) == run("pdprint " + view, general), (flags, view)
	EOF
'

test_done
