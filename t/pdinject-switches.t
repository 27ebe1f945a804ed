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

test_expect_success 'a thread that the remote reader preempts waits only from when that has finished' '
	recording <<-\EOF &&
		for name, how, after in ("poll", "preempted", 50000), ("poll", "preempted", 51000), ("nap", "out", 2000):
		    s.leave(name, how=how)
		    s.time += 300000
		    s.private(PRIVATE_READER, 300000, pid=100)
		    s.time += after - 1000
		    s.switch(100, "in")
		    s.wait("", 4000, how="preempted")
	EOF
	waits_are "app;[unknown] 12000" "app;main;nap 302000" "app;main;poll 51000"
'

# across RECORDS: a wait of 10 s, of which the 2 after the first 3 may hide so many records.
across() {
	recording <<-EOF
		s.leave("nap")
		s.time += 3 * 10**9 - 1000
		s.comm(100, "other", tid=101)
		s.time += 2 * 10**9 - 1000
		s.lost($1)
		s.time += 5 * 10**9 - 1000
		$2
	EOF
}

test_expect_success 'one lost record cannot hide a turn on the CPU' '
	across 1 "s.switch(100, \"in\")" && waits_are "app;main;nap 10000000000" && test_must_be_empty err
'

test_expect_success 'more do: the wait keeps what is certain, and every report tells of the rest' '
	across 3 "s.switch(100, \"in\")" && waits_are "app;[unknown] 5000000000" "app;main;nap 3000000000" &&
	grep "up to 2.000000 s of waiting is left out" err &&
	pdhist --wall <out.pipe >one.hist 2>err && grep "up to 2.000000 s" err &&
	test_expect_code 1 pdprint -i one.hist --diff one.hist --fail-slower 10 2>err &&
	grep "cannot judge" err &&
	pdhist -i one.hist -i one.hist | pdprint >table && grep "^# Up to 4.000000 s of waiting" table
'

test_expect_success 'a thread that turns up running has waited only until the loss' '
	across 3 "s.sample(100, 1, s.app[\"poll\"]); s.time += 10**9; s.exit(100)" &&
	waits_are "app;main;nap 3000000000" && grep "up to 2.000000 s" err
'

# reported_after ROUNDS: the thread runs unseen on CPU 1, and is back on CPU 0 before that is told.
reported_after() {
	recording <<-EOF
		s.finish_round()
		s.leave("nap")
		s.cpu, s.time = 1, s.time + 3 * 10**9 - 1000
		s.comm(100, "other", tid=101)
		s.cpu, s.time = 0, s.time + 2 * 10**9 - 1000
		s.switch(100, "in")
		for _ in range($1):
		    s.finish_round()
		s.cpu = 1
		s.lost(2)
		s.cpu = 0
		s.leave("poll")
		s.time += 6000
		s.switch(100, "in")
	EOF
}

test_expect_success 'a loss that is reported after the end of a wait still divides it' '
	for rounds in 0 1; do
		reported_after $rounds && waits_are "app;main;nap 3000000000" "app;main;poll 7000" &&
		grep "up to 2.000000 s of waiting" err && ! grep "too long" err || return 1
	done
'

test_expect_success 'one that is reported when the wait has been written costs a warning' '
	reported_after 2 && pdinject -s <in.pipe >out.pipe 2>err && grep "first 2.000000 s may be too long" err
'

test_expect_success 'a thread that is stuck through thousands of losses keeps the time between them' '
	recording <<-\EOF &&
		s.leave("nap")
		for _ in range(5000):
		    s.time += 8000
		    s.comm(100, "other", tid=101)
		    s.lost(9)
		    s.finish_round()
		s.switch(100, "in")
	EOF
	waits_are "app;[unknown] 44992000" "app;main;nap 9000" && grep "up to 0.005000 s" err
'

test_expect_success 'the loss of nothing but samples costs no wait' '
	recording <<-\EOF &&
		s.leave("nap")
		s.records.append(record(LOST, 1 << 14, pack("QQ32x", s._id(0), 50)))
		s.time += 9000
		s.switch(100, "in")
	EOF
	waits_are "app;main;nap 10000" && test_must_be_empty err
'

# made_up: as recording, with the events that pdrecord writes itself.
made_up() {
	recording MadeUp
}

test_expect_success 'a stack that was read serves the wait in which it was read, and no other' '
	made_up <<-\EOF &&
		s.leave("")
		s.seen(BLOCKED, "nap")
		s.time += 2 * 10**7 - 2000
		s.switch(100, "in")
		s.seen(BLOCKED, "poll")
		s.wait("", 4 * 10**7)
	EOF
	pdinject -s <in.pipe >out.pipe && folded -e offcpu-time <out.pipe >actual &&
	grep -x "app;main;nap 20000000" actual && grep "\] 40000000$" actual && ! grep poll actual
'

test_expect_success 'the sample of a switch may come within its wait, but not after a loss' '
	made_up <<-\EOF &&
		s.leave("")
		s.time += 7000
		s.seen(3, "nap")
		s.switch(100, "in")
		s.leave("poll")
		s.comm(100, "other", tid=101)
		s.lost(3)
		s.seen(3, "nap")
		s.time += 48000
		s.switch(100, "in")
	EOF
	waits_are "app;[unknown] 50000" "app;main;nap 9000" "app;main;poll 1000"
'

test_expect_success 'where a return is missing, a sample just before the next switch is still for that' '
	made_up <<-\EOF &&
		s.leave("poll")
		s.wait("nap", 9000)
		s.leave("poll")
		s.comm(100, "other", tid=101)
		s.lost(3)
		s.wait("nap", 20000)
	EOF
	waits_are "app;main;nap 29000" "app;main;poll 1000"
'

test_expect_success 'a fifth of the stacks of 300 threads stand for the rest, though they come late' '
	made_up <<-\EOF &&
		nap, poll, main = (s.app[name] + 8 for name in ("nap", "poll", "main"))
		threads = range(200, 500)
		for tid in threads:
		    s.fork(100, 100, tid=tid)
		for turn in range(100):
		    place, length = (nap, 30 * 10**6) if turn % 2 else (poll, 12 * 10**6)
		    start = s.time
		    for tid in threads:
		        s.time = start + tid
		        s.switch(100, "out", tid)
		    for tid in threads:
		        if turn // 2 >= 10 + tid % 20 and (turn // 2 + tid) % 3 == 0:
		            s.time = start + tid + length - 1
		            s.sample(100, 1, place, main, tid=tid, event=3)
		        s.time = start + tid + length
		        s.switch(100, "in", tid)
		    s.finish_round()
	EOF
	waits_are "app;main;nap 450000000000" "app;main;poll 180000000000"
'

test_expect_success NATIVE 'a whole wait with no stack may borrow, whatever its length' '
	made_up <<-\EOF &&
		s.wait("nap", 5000)
		s.wait("", 5000)
		s.wait("", 10**7)
		s.wait("", 10**7, how="preempted")
		s.leave("")
		s.comm(100, "other", tid=101)
		s.lost(3)
		s.switch(100, "in")
	EOF
	pdinject -s <in.pipe >out.pipe && synthesize >actual <<-\EOF &&
		data, at = Path("out.pipe").read_bytes(), 16
		while at < len(data):
		    kind, misc, size = struct.unpack_from("=IHH", data, at)
		    if kind == SAMPLE:
		        print(misc >> 15)
		    at += size
	EOF
	lines_are actual 0 1 1 1 0 0
'

test_expect_success 'a waker during a loss neither shortens the loss nor ends the wait' '
	made_up <<-\EOF &&
		s.leave("nap")
		s.time += 3 * 10**9 - 1000
		s.comm(100, "other", tid=101)
		s.time += 10**9 - 1000
		s.seen(WAKER, "poll", tid=101)
		s.time += 10**9 - 1000
		s.lost(3)
		s.seen(WAKER, "poll", tid=101)
		s.time += 5 * 10**9 - 2000
		s.switch(100, "in")
	EOF
	pdinject -s <in.pipe >out.pipe 2>err && grep "up to 2.000000 s" err &&
	rows period -e offcpu-time -s comm <out.pipe >actual && lines_are actual 8000000000
'

test_expect_success 'a wait whose chain is as long as was allowed is marked as cut' '
	recording <<-\EOF &&
		attr = s._attr
		s._attr = lambda event: attr(event)[:ATTR_MAX_STACK_AT] + pack("H18x", 2)
		s.wait("nap", 9000)
	EOF
	pdinject -s <in.pipe >out.pipe && pdhist <out.pipe >hist 2>err && grep "cut short at 2 frames" err
'

test_expect_success '--time counts from where the first wait began' '
	recording <<-\EOF &&
		s.wait("nap", 10**9)
		s.sample(100, 1000, s.app["poll"])
	EOF
	pdinject -s <in.pipe >out.pipe &&
	for range in "+0, 1000000000" "0%-100% 1000000000" "+0.25,+0.5 250000000"; do
		rows period -e offcpu-time --time ${range% *} <out.pipe >actual &&
		lines_are actual ${range#* } || return 1
	done
'

test_expect_success '--wall knows a clock by what it is, not by its name' '
	recording <<-\EOF &&
		s.records.append(record(EVENT_UPDATE, 0, pack("QQ", UPDATE_NAME, s._id(0)) + padded("mine")))
		s.wait("nap", 9000)
		s.sample(100, 1000, s.app["poll"])
	EOF
	pdinject -s <in.pipe >out.pipe && pdhist <out.pipe >hist &&
	for input in out.pipe hist; do
		rows period --wall -s comm <$input >actual && lines_are actual 10000 || return 1
	done
'

test_expect_success 'a second run counts nothing twice, in a pipe or a file' '
	two_waits && pdinject -s -b -i in.data -o once.data && pdinject -s -i once.data >in.pipe &&
	waits_are "app;main;nap 500000" "app;main;poll 7000" && test_must_be_empty err
'

test_expect_success NATIVE 'a sole event without ids gains them, also before other steps' '
	two_waits WaitsWithoutIds && waits_are "app;main;nap 500000" "app;main;poll 7000" &&
	pdinject -s -b -j <in.pipe >out.pipe && folded -e offcpu-time <out.pipe >both &&
	test_cmp actual both && pdprint -I <out.pipe >header && grep "$(build_id app)" header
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
