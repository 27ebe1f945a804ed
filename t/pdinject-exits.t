#!/bin/sh
test_description="pdinject --calls on probes at a function's own exits, and --during"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# calls [OPTION...]: pair what the Python on standard input adds to s, and list arg1 and the period.
calls() {
	{
		cat <<-\EOF
			from calls import *
			s = Calls()
			def enter(after, sp, value, kind=0, **more): s.probe(after, ENTRY | TIMED | kind, sp, value, **more)
			def leave(after, sp, **more): s.probe(after, RETURN | TIMED, sp, **more)
			def work(after, value, tid=0): s.hit(after, NAMED, tid=tid, raw=pack("12xh", value))
		EOF
		cat && echo 's.save()'
	} | synthesize && pdinject --calls "$@" -i in.data >out.pipe 2>err &&
		rows trace:arg1,period -q --samples -e call-time -s trace:arg1 <out.pipe >actual
}

test_expect_success 'calls that overlap on several stacks, or on copies of one, find their own entries' '
	calls <<-\EOF &&
		enter(1, 900, 1); enter(1, 5000, 2); enter(1, 900, 3, saved=7); enter(1, 300, 4)
		leave(10, 900); leave(10, 300, tid=2); leave(10, 5000); leave(10, 900, saved=7)
	EOF
	test_must_be_empty err && lines_are actual "1 | 13000" "4 | 20000" "2 | 32000" "3 | 41000"
'

test_expect_success 'a call that an exception has left is never ended by a later one' '
	calls <<-\EOF &&
		enter(1, 900, 1); enter(500, 900, 2, function=2); leave(3, 900)
		enter(1, 800, 3); s.probe(1, JUMP, 800, to=5); s.probe(1, ENTRY, 800, function=5)
		s.probe(500, ENTRY, 800, function=5); s.probe(1, RETURN, 800)
	EOF
	lines_are actual "2 | 3000" && grep "2 of 3 calls are left out" err
'

test_expect_success 'nor is one whose jump was not taken' '
	calls <<-\EOF &&
		enter(1, 900, 1); s.probe(1, JUMP, 900, to=5); s.probe(1, NOT_TAKEN, 900)
		s.probe(500, ENTRY, 900, function=5); s.probe(1, RETURN, 900)
		enter(1, 900, 2); leave(3, 900)
	EOF
	lines_are actual "2 | 3000"
'

test_expect_success 'calls that nothing tells apart lose their durations once two have returned' '
	calls <<-\EOF &&
		enter(1, 800, 1); enter(1, 800, 2); leave(4, 800); enter(1, 800, 3); leave(5, 800)
		for _ in range(3): enter(1, 900, 4, tid=2)
		leave(1, 900, tid=2); leave(1, 900, tid=2); enter(1, 900, 5, tid=2); leave(1, 900, tid=2)
	EOF
	grep -v "^4 " actual >others && lines_are others "2 | 4000" "3 | 5000" "5 | 0"
'

test_expect_success "calls stay nested across a handler that runs on a stack above the thread's" '
	calls <<-\EOF &&
		enter(1, 900, 1); enter(1, 800, 2, function=2); enter(1, 5000, 3, function=3); leave(1, 5000)
		leave(10, 800); enter(1, 5000, 3, function=3); leave(1, 5000)
		enter(1, 800, 2, function=2); leave(20, 800); leave(1, 900)
	EOF
	rows period -q -e call-time -s pid <out.pipe >actual && lines_are actual 39000
'

test_expect_success 'a jump ends where the function that it leads to returns' '
	calls <<-\EOF &&
		s.probe(1, ENTRY, 700, function=5); s.probe(1, RETURN, 700)
		enter(1, 900, 1); s.probe(1, JUMP, 900, to=5); s.probe(1, ENTRY | JUMP, 900, function=5, to=2)
		enter(1, 900, 2, function=2); leave(10, 900)
	EOF
	test_must_be_empty err && lines_are actual "2 | 10000" "1 | 13000"
'

test_expect_success 'a jump that leads elsewhere leaves no duration, and a switch is no jump' '
	calls <<-\EOF &&
		enter(1, 900, 1); s.probe(1, JUMP, 900)
		enter(50, 900, 2); s.probe(1, JUMP, 900); leave(4, 900)
		enter(1, 900, 3); s.probe(1, JUMP, 900, to=5)
	EOF
	lines_are actual "1 | 0" "2 | 5000" "3 | 0" && grep "2 of 3 calls have no duration" err &&
	pdhist <out.pipe 2>/dev/null | pdprint >out 2>&1 && grep "2 of 3 calls have no duration" out
'

test_expect_success 'a part counts as its function, once, whether that jumps to it or calls it' '
	calls <<-\EOF &&
		enter(1, 900, 1); s.probe(1, JUMP, 900, to=1); enter(1, 900, 0, PART, start=64); leave(1, 900)
		enter(1, 900, 2); enter(1, 800, 0, PART, start=64); leave(1, 800); leave(2, 900)
		enter(1, 900, 3, PART, start=64); enter(1, 800, 4, PART, start=64); leave(1, 800); leave(3, 900)
	EOF
	test_must_be_empty err && lines_are actual "1 | 3000" "2 | 4000" "4 | 1000" "3 | 5000" &&
	rows samples -q -e call-time -s addr <out.pipe >actual && lines_are actual 4
'

# kept: the values of the samples of work() that are left.
kept() {
	rows trace:small -q --samples -e sched:named -s trace:small <out.pipe | xargs >kept && lines_are kept "$1"
}

built_with libseccomp && test_set_prereq SECCOMP
test_expect_success SECCOMP '--during keeps what its own thread did within a slow call' '
	calls --during 100us <<-\EOF &&
		work(1, 1); enter(1, 900, 1); work(1, 2); leave(1, 900); s.finish_round()
		enter(1, 900, 2); work(1, 3); work(1, 4, tid=2); enter(1, 800, 3); work(1, 5); leave(1, 800)
		s.finish_round(); s.finish_round(); work(100, 6); leave(1, 900); work(1, 7)
		s.hit(1, ENTER, 0, tid=2); work(200, 8, tid=2); s.hit(1, LEAVE, 0, tid=2)
	EOF
	test_must_be_empty err && lines_are actual "3 | 2000" "2 | 106000" && kept "3 5 6 8" &&
	pdsort <out.pipe 2>err >sorted.pipe && test_must_be_empty err
'

test_expect_success 'a system call that never returns is slow, but a function may have been left' '
	calls --during 100us <<-\EOF &&
		enter(1, 900, 1, tid=2); work(1, 1, tid=2); s.hit(1, ENTER, 0); work(1, 2); work(20_000_000, 3)
	EOF
	kept "2 3" && grep "1 samples are left out" err
'

test_expect_success '--during says when it has nothing to go by' '
	echo "enter(1, 900, 1); work(1, 1); leave(1, 900)" | calls --during 1s &&
	grep "no call was seen to take 1000 ms" err && pdinject --calls <in.pipe >out.pipe &&
	test_expect_code 1 pdinject --calls --during 1s <out.pipe >again 2>err && grep "paired already" err &&
	test_expect_code 1 pdinject --calls --during 1s <"$FIXTURES/example.pipe" >again 2>err && grep "no calls" err &&
	test_expect_code 2 pdinject --during 1s <in.pipe >again 2>err && grep "add --calls" err
'

test_done
