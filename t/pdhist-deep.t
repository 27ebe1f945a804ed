#!/bin/sh
test_description='pdhist: stacks that go on beyond the dump, in private records'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! test_have_prereq X86_64; then
	skip_all='needs a compiler for x86-64'
	test_done
fi

# stream CALLS: in.pipe.  The dump has leaf's frame record; NEAR and FAR have the two above it.
stream() {
	program app 'leaf middle one two outer' -fno-omit-frame-pointer && synthesize "$1" <<-\EOF
		import sys
		from rich import *
		SP = 0x7F00_0000_1000
		NEAR, FAR = SP + 0x1000, SP + 0x2000
		s = RichStream(REGS_AND_STACK, registers=1 << 6 | 1 << 7 | 1 << 8)
		symbols = s.load(1, "app")
		at = lambda name: symbols[name] + 12
		near = lambda name: (32, NEAR, pack("QQ", FAR, at(name)))
		far = (64, FAR, pack("4Q", FAR + 16, at("outer"), 0, 0))
		kept_far = (65, FAR)

		def read(*runs, base=0, part=0, more=0, sp=SP):
		    s.time += 999
		    s.private(0x70640103, sp, base, part, *runs, more, pid=1)
		    s.time -= 999
		    return s.time + 999

		def sample():
		    s.rich_sample(1, 1, at("leaf"), pack("4Q", 2, SP, SP, at("leaf"))
		                  + pack("4Q", 16, NEAR, at("middle"), 16))

		exec(sys.argv[1])
		s.save()
	EOF
}

stacks_are() {
	folded --sort sym "$1" <in.pipe >actual && shift && lines_are actual "$@"
}

changes='
first = read(*near("one"), *far); sample()
read(*near("two"), *kept_far, base=first); sample()'

test_expect_success 'a deep stack builds on the previous one, also after pdsort and outside --time' '
	stream "$changes" && stacks_are -g "outer;one;middle;leaf 1" "outer;two;middle;leaf 1" &&
	pdsort <in.pipe >sorted && mv sorted in.pipe &&
	stacks_are -g "outer;one;middle;leaf 1" "outer;two;middle;leaf 1" &&
	stacks_are --time=50%-100% "outer;two;middle;leaf 1"
'
test_expect_success 'a deep stack may come in parts, and all are needed' '
	stream "
read(*near(\"one\"), more=1); read(*far, part=1); sample()
read(*near(\"two\"), more=1); sample()
read(*far, part=1); sample()
read(*near(\"two\"), more=1); read(*far, part=2); sample()" &&
	stacks_are -g "middle;leaf 3" "outer;one;middle;leaf 1"
'
test_expect_success 'a deep stack is used only for its own sample' '
	stream "read(*near(\"one\"), *far); sample(); sample(); read(*near(\"one\"), *far, sp=SP + 8); sample()" &&
	stacks_are -g "middle;leaf 2" "outer;one;middle;leaf 1" 2>err && grep "2 of 3.* cut short" err
'
test_expect_success 'after a lost record, stacks are cut until a complete deep stack comes' '
	stream "
first = read(*near(\"one\"), *far); sample()
third = read(33, NEAR, *kept_far, base=first + 500); sample()
read(33, NEAR, *kept_far, base=third); sample()
read(*near(\"two\"), *far); sample()" &&
	stacks_are -g "middle;leaf 2" "outer;one;middle;leaf 1" "outer;two;middle;leaf 1"
'
test_expect_success 'runs that are out of order, too long or past the end of memory are damage' '
	for runs in "*far, *near(\"one\")" "4000, NEAR" "(16 << 20) + 3, NEAR" "32, 2 ** 64 - 8, bytes(16)"; do
		stream "read($runs); sample()" && test_expect_code 1 pdhist <in.pipe >out 2>err &&
			grep "byte [0-9]*: .*EVENT_UPDATE" err || return 1
	done
'
test_done
