#!/bin/sh
test_description='pdhist --interval: each interval has its own part of each wait'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# recording: write in.pipe, and waits.pipe with its waits, from the Python on standard input.  It
# has s; at(MS), before a record; and tick(MS), for what an idle recorder writes until then.
recording() {
	program app 'nap poll burn' && {
		cat <<-\EOF
			from waits import *
			s, MS, ZERO = MadeUp(), 10**6, 2 * 10**9
			nap, poll, burn, main = (s.app[name] + 8 for name in ("nap", "poll", "burn", "main"))
			for tid in range(101, 140):
			    s.fork(100, 100, tid=tid)
			def at(ms):
			    s.time = ZERO + int(ms * MS) - 1000
			def tick(ms):
			    for s.time in range(s.time + 100 * MS, ZERO + int(ms * MS), 100 * MS):
			        s.private(PRIVATE_CLOCK, 1800000000 * 10**9 + s.time)
			        s.finish_round()
			    at(ms)
		EOF
		cat && echo 's.save()'
	} | synthesize && pdinject -q -s <in.pipe >waits.pipe
}

# parts_are INTERVAL LINE...: the time, state, symbol, samples and period of the rows of waits.
parts_are() {
	interval=$1
	shift
	rows time,state,symbol,samples,period -q -e offcpu-time -s state,sym --interval "$interval" \
		<waits.pipe >all && sed 's/\(\.[0-9]\)0* /\1 /' all >actual && lines_are actual "$@"
}

# adds_up INTERVAL [ARG...]: the sum of the intervals is what there is without them.
adds_up() {
	interval=$1
	shift
	pdhist -q "$@" <waits.pipe >whole.hist && pdhist -q --interval "$interval" "$@" <waits.pipe >series.hist &&
		pdhist -q <series.hist >sum.hist || return
	for format in tsv folded; do
		pdprint -q --format $format <whole.hist >expect && test "$(wc -l <expect)" -gt 1 &&
			pdprint -q --format $format <sum.hist >actual && test_cmp expect actual || return
	done
}

stall() {
	recording <<-\EOF
		at(0); s.switch(100, "out")
		at(15); s.seen(BLOCKED, "nap")
		tick(997); s.switch(100, "preempted", 101)
		at(1001); s.sample(100, 1, poll, main, tid=101, event=3)
		at(1002); s.switch(100, "in", 101)
		tick(3500); s.switch(100, "in")
	EOF
}

test_expect_success 'a long or short wait is in each interval that it spans' '
	given stall && parts_are 1s "2.0 | waiting | nap | 0 | 1000000000" "2.0 | preempted | poll | 0 | 3000000" \
		"3.0 | waiting | nap | 0 | 1000000000" "3.0 | preempted | poll | 1 | 2000000" \
		"4.0 | waiting | nap | 0 | 1000000000" "5.0 | waiting | nap | 1 | 500000000"
'

test_expect_success 'an interval that has only parts of waits shows in tables, stacks, pictures and diffs' '
	given stall && TZ=UTC pdhist -q --interval 1s --rotate %S.hist <waits.pipe &&
	pdhist -i 03.hist >before.hist && pdhist -i 04.hist >one.hist &&
	pdprint --format folded -i one.hist >actual && lines_are actual "app;main;nap 1000000000" &&
	for format in table flamegraph html; do
		pdprint --format $format -i one.hist >out && grep -q nap out || return 1
	done &&
	pdprint -g graph -i one.hist >out && grep main out &&
	pdprint --diff before.hist -i one.hist >out && grep nap out
'

test_expect_success 'a thread that is still asleep shows while the stream goes on' '
	recording <<-\EOF &&
		at(0); s.switch(100, "out")
		at(15); s.seen(BLOCKED, "nap")
		tick(3000)
	EOF
	mkfifo source result && { pdinject -s <source | pdhist -s sym --interval 1s | pdprint --format tsv >result & } &&
	exec 5>source 6<result && cat in.pipe >&5 && timeout 60 head -n 3 <&6 >live && exec 5>&- &&
	cat <&6 >rest && wait && columns symbol,period <live >actual &&
	lines_are actual "nap | 1000000000" "nap | 1000000000"
'

test_expect_success 'a stack that comes late serves the intervals that are not written yet' '
	recording <<-\EOF &&
		at(0); s.switch(100, "out")
		tick(1800); s.seen(BLOCKED, "nap")
		tick(2900); s.switch(100, "in")
	EOF
	parts_are 1s "2.0 | waiting | [unknown] | 0 | 1000000000" "3.0 | waiting | nap | 0 | 1000000000" \
		"4.0 | waiting | nap | 1 | 900000000"
'

test_expect_success 'lost records are left out of the intervals too, and end the stack' '
	recording <<-\EOF &&
		at(0); s.switch(100, "out")
		at(15); s.seen(BLOCKED, "nap")
		tick(1500); s.comm(100, "other", tid=101)
		at(1700); s.lost(5)
		tick(3900); s.switch(100, "in")
	EOF
	adds_up 100ms --latency && adds_up 1s &&
	rows time,symbol,period -q -s sym --interval 1s <waits.pipe >actual &&
	sed "s/\\.0* / /" actual >parts && lines_are parts "2 | nap | 1000000000" "3 | nap | 500000000" \
		"3 | [unknown] | 300000000" "4 | [unknown] | 1000000000" "5 | [unknown] | 900000000" "5 | nap | 0"
'

# crowd: threads wait for 10 us to 3 s, in the kernel, which is named last.  Half of the short waits
# borrow.  The file "expect-parts" gets each thread's waiting in each tenth of a second.
crowd() {
	recording <<-\EOF
		import collections, random
		random.seed(1)
		s.kernel(0xFFFFFFFF81000000, 0x1000)
		write_kallsyms("kallsyms", {"T _text": 0xFFFFFFFF81000000, "T schedule": 0xFFFFFFFF81000100})
		events, parts = [(0, 100, "out", None), (1, 100, "in", None)], collections.Counter({(0, 100): 1})
		for tid in range(101, 140):
		    now, seen = random.randrange(2, 200 * MS), set()
		    while now < 6000 * MS:
		        length = int(10 ** random.uniform(4, 9.5))
		        kind = length.bit_length()
		        events.append((now, tid, ("out", "preempted")[kind % 3 == 0], None))
		        if kind not in seen or length > 100 * MS or random.random() < 0.5:
		            events.append((now + min(length - 1, 15 * MS), tid, 3, (nap, poll)[kind % 2]))
		        seen.add(kind)
		        events += [(now + length, tid, "in", None), (now + length + 500, tid, 0, burn)]
		        for n in range(now // (100 * MS), (now + length) // (100 * MS) + 1):
		            parts[n, tid] += min(now + length, (n + 1) * 100 * MS) - max(now, n * 100 * MS)
		        now += length + 1000
		for n, (time, tid, what, place) in enumerate(sorted(events, key=lambda event: event[0])):
		    s.time = ZERO + time - 1000
		    if place:
		        s.sample(100, 500, *[0xFFFFFFFF81000108] * (what > 0), place, main, tid=tid, event=what)
		    else:
		        s.switch(100, what, tid)
		    if n % 50 == 0:
		        s.finish_round()
		Path("expect-parts").write_text("".join(sorted(
		    f"{(n + 20) // 10}.{n % 10}00000000 | {tid} | {length}\n" for (n, tid), length in parts.items())))
	EOF
}

test_expect_success 'each thread has just its own waiting in each interval' '
	given crowd &&
	rows time,pid,period -q -e offcpu-time -s pid --kallsyms kallsyms --interval 100ms <waits.pipe >all &&
	LC_ALL=C sort all >actual && test_cmp expect-parts actual
'

test_expect_success 'the intervals add up to the whole, in periods, samples, stacks and durations' '
	given crowd && for flags in "" --detail "--min-period 700ms" "--time +0.55,+4.2" "-s state,sym,pid"; do
		adds_up 70ms --kallsyms kallsyms -e offcpu-time --latency $flags &&
		adds_up 2s --kallsyms kallsyms --wall $flags || return 1
	done && grep "main;nap;schedule" actual
'

test_expect_success 'a waker is known only to the intervals that are open when it comes' '
	recording <<-\EOF &&
		s._attr = lambda event, attr=s._attr: attr(event)[:ATTR_SAMPLE_TYPE_AT] + pack(
		    "Q", BASIC | ADDR | CALLCHAIN) + attr(event)[ATTR_READ_FORMAT_AT:] if event == WAKER else attr(event)
		s.comm(100, "holder", 101)
		at(0); s.switch(100, "out")
		tick(2200)
		s.records.append(record(SAMPLE, KERNEL, pack("QQiiQQ24x", s._id(WAKER), 0, 100, 101, s.time + 999, 100)))
		s.switch(100, "in")
	EOF
	rows waker,period -q -s waker --interval 1s <waits.pipe >actual &&
	lines_are actual "[still waiting] | 1000000000" "holder | 1000000000" "holder | 200000000"
'

test_expect_success 'a wait of centuries gives a bounded number of intervals' '
	recording <<-\EOF &&
		at(0); s.switch(100, "out")
		s.time += 2**62; s.switch(100, "in")
	EOF
	pdhist -q -s comm --interval 1s <waits.pipe >series.hist && rows period -q <series.hist >actual &&
	lines_are actual "$(value_of "2**62 + 1000")"
'

test_expect_success PERF,NATIVE 'perf counts each wait once' '
	given stall && perf script -i - -G -F event,period <waits.pipe >text && body text >actual &&
	lines_are actual "5000000 offcpu-time:" "3500000000 offcpu-time:"
'

test_done
