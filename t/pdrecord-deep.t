#!/bin/sh
test_description='pdrecord: plain dwarf reads the stacks that a dump lacks'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

go version >/dev/null 2>&1 && test_set_prereq GO

deep() {
	gcc -O0 -fomit-frame-pointer -pthread -DROOM="${1:-4000}" -o deep "$FIXTURES/deep/deep.c"
}

# record ARG...: stream, and in stacks its folded stacks, with a run of one frame as NAME*COUNT.
record() {
	pdrecord -e cpu-clock:u "$@" >stream && folded -i stream >long 2>err &&
		synthesize >stacks <<-\EOF
			from itertools import groupby
			for line in open("long"):
			    stack, period = line.rsplit(" ", 1)
			    runs = ((name, len(list(run))) for name, run in groupby(stack.split(";")))
			    print(";".join(name + f"*{n}" * (n > 1) for name, n in runs), int(period))
		EOF
}

# Without a real-time priority, a busy machine keeps the reader from some samples.
least=$(chrt -f 1 true 2>/dev/null && echo 90 || echo 75)
mostly() {
	has_share "$1" "$2" "$least"
}

# whole FRAMES [BETWEEN]: each leaf is below its own caller, and never below the other.
whole() {
	mostly "turns;left;down[*]$1;$2left_leaf" left_leaf &&
		mostly "turns;right;down[*]$1;$2right_leaf" right_leaf &&
		! grep -e "left;.*right_leaf" -e "right;.*left_leaf" stacks
}

for way in main thread coroutine; do
	test_expect_success "$way: a stack of 1 MB is whole, and is not written with every sample" '
		given deep && record --call-graph dwarf -- ./deep $way 250 && whole 250 &&
		test "$(wc -c <stream)" -lt $((100000 * $(count_of SAMPLE <stream) + 2000000))
	'
done
test_expect_success 'so is one of 20000 frames' '
	given deep 1 && record --call-graph dwarf -- ./deep main 20000 && whole 20000
'
test_expect_success X86_64 "a signal's own stack leads on to the one that it interrupted" '
	given deep && record --call-graph dwarf -- ./deep signal 100 && whole 100 ".*;handler;"
'
test_expect_success 'a stack of over 8 MB is marked as cut' '
	given deep && record -F 20 --call-graph dwarf -- ./deep thread 2500 &&
	! grep "turns.*_leaf" stacks && grep "stacks that are cut short" err
'
test_expect_success 'with a size, nothing more is read' '
	given deep && record -F 211 --call-graph dwarf,64K -- ./deep main 250 &&
	grep _leaf stacks && ! grep "turns.*_leaf" stacks && grep "cut short .* with no size" err
'
test_expect_success 'the environment is left out of a deep stack too' '
	given deep && export SECRET=swordfish && record -D 30 --call-graph dwarf -- ./deep main 250 &&
	whole 250 && ! grep -c swordfish stream
'
test_expect_success PERF 'perf reads the stream' '
	given deep && record --call-graph dwarf -- ./deep main 250 &&
	perf script -i - -G -F ip <stream >lines && test "$(wc -l <lines)" = "$(count_of SAMPLE <stream)"
'
test_expect_success GO,X86_64 'a deep goroutine is whole, also from the C that it calls' '
	GOCACHE=$PWD/cache GO111MODULE=off CGO_ENABLED=1 CC=gcc \
		go build -buildvcs=false -ldflags "-s -w" -o app "$FIXTURES/deep/deep.go" &&
	record --call-graph dwarf -- ./app &&
	mostly "main.main;main.down[*]200;main.pure" main.pure &&
	mostly "main.main;main.down[*]200;main.(shallow|deep);.*asmcgocall" asmcgocall &&
	grep "main.main;.*;main.shallow;.*asmcgocall" stacks && grep "main.main;.*;main.deep;.*asmcgocall" stacks
'
test_done
