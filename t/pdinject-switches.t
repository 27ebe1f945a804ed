#!/bin/sh
test_description='pdinject -s: waits from switch records'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# recording [CLASS]: write in.pipe and in.data from the Python on standard input, which has s.
recording() {
	program app 'nap poll' &&
		{ echo "from waits import *; s = ${1:-Waits}()" && cat && echo 's.save()'; } | synthesize
}

# waits_are LINE...: what in.pipe is charged with.
waits_are() {
	pdinject -s <in.pipe >out.pipe 2>err && folded -e offcpu-time <out.pipe >actual &&
		lines_are actual "$@"
}

two_waits() {
	recording "$@" <<-\EOF
		s.wait("nap", 500000)
		s.wait("poll", 7000, how="preempted")
	EOF
}

test_expect_success 'a wait has its length, its stack and its state' '
	two_waits && waits_are "app;main;nap 500000" "app;main;poll 7000" && test_must_be_empty err &&
	rows state,symbol --wall --no-children --sort state,symbol <out.pipe >actual &&
	lines_are actual "waiting | nap" "preempted | poll"
'

test_expect_success 'a wait that was not sampled does not borrow an earlier stack' '
	recording <<-\EOF &&
		s.wait("poll", 7000)
		s.wait("", 900000)
	EOF
	waits_are "app;[unknown] 900000" "app;main;poll 7000"
'

test_expect_success 'an open wait counts to the end, but idle and exited threads never wait' '
	recording <<-\EOF &&
		s.fork(100, 100, tid=101)
		s.exit(100, 101)
		s.leave("poll", tid=101, other=0)
		s.switch(0, "preempted", other=100)
		s.wait("poll", 4000, other=0)
		s.leave("nap", other=0)
		s.time += 80000 - 1000
		s.switch(0, "in", other=100)
	EOF
	waits_are "app;main;nap 80000" "app;main;poll 4000"
'

test_expect_success 'a thread is followed while thousands come and go, and their numbers are reused' '
	recording <<-\EOF &&
		s.leave("nap")
		start = s.time
		for n in range(6000):
		    tid = 200 + n % 3000
		    s.fork(100, 100, tid=tid)
		    s.wait("", 2000, tid)
		    s.exit(100, tid)
		    s.leave("", tid)
		    s.time += 10**7
		s.time = start + 10**11 - 1000
		s.switch(100, "in")
	EOF
	waits_are "app;[unknown] 12000000" "app;main;nap 100000000000"
'

test_expect_success 'lost records void the waits that are open' '
	recording <<-\EOF &&
		s.leave("nap")
		s.lost(3)
		s.time += 10**9
		s.switch(100, "in")
		s.wait("poll", 7000)
	EOF
	waits_are "app;main;poll 7000" && grep "left out 1 wait " err
'

test_expect_success 'a second run counts nothing twice, in a pipe or a file' '
	two_waits && pdinject -s -b -i in.data -o once.data && pdinject -s -i once.data >in.pipe &&
	waits_are "app;main;nap 500000" "app;main;poll 7000" && test_must_be_empty err
'

test_expect_success 'a sole event without ids gains them, unless another step would misread it' '
	two_waits WaitsWithoutIds && waits_are "app;main;nap 500000" "app;main;poll 7000" &&
	pdinject -s -b <in.pipe >out.pipe 2>err && grep "on its own" err
'

for class in Waits WaitsWithoutIds; do
	test_expect_success PERF,NATIVE "perf reads the event of $class, from a pipe and a file" '
		two_waits $class && pdinject -s <in.pipe >out.pipe && pdinject -s -i in.data -o out.data &&
		perf script -i - -F event,period <out.pipe >text &&
		perf script -i out.data -F event,period >>text && grep offcpu text | body >actual &&
		lines_are actual "500000 offcpu-time:" "7000 offcpu-time:" \
			"500000 offcpu-time:" "7000 offcpu-time:"
	'
done

test_done
