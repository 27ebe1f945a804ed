#!/bin/sh
test_description='pdhist: wall time, states and the tree of processes'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# timed: app, and from the Python on standard input a stream whose events are 0, a clock; 1, waits,
# with raw data if RAW_WAITS is set; and 2, page faults.
timed() {
	program app "burn nap" && {
		cat <<-\EOF
			class Timed(Stream):
			    def _attr(self, event):
			        attr = bytearray(super()._attr(event))
			        attr[:4] = pack("I", TYPE_SOFTWARE)
			        if event == 1 and os.environ.get("RAW_WAITS"):
			            attr[ATTR_SAMPLE_TYPE_AT:ATTR_SAMPLE_TYPE_AT + 8] = pack("Q", BASIC | CALLCHAIN | RAW)
			        return bytes(attr)
			EVENTS.update({"cpu-clock": 0, "offcpu-time": 10, "page-faults": 2})
			s = Timed("callchain", events=["cpu-clock", "offcpu-time", "page-faults"])
			s.records.append(record(EVENT_UPDATE, 0, pack("QQ", UPDATE_NAME, s._id(1)) + padded("offcpu-time")))
			s.execve(1, "app")
			app = s.load(1, "app")
			burn, nap, main = app["burn"] + 8, app["nap"] + 8, app["main"] + 8
		EOF
		cat
		echo "s.save()"
	} | synthesize
}

mixed() {
	timed <<-\EOF
		s.sample(1, 30, burn, main)
		s.sample(1, 1, burn, main, event=2)
		s.sample(1, 60, nap, main, event=1)
		s.sample(1, 10, burn, main, event=1)
		s.extend(b"", MISC_PREEMPT)
	EOF
}

test_expect_success '--wall adds the clock and the waits, of a recording or its histogram' '
	given mixed && pdhist <in.pipe >hist && pdhist --wall <hist >wall &&
	for input in in.pipe hist wall; do
		rows event,state,symbol,period --wall -s state,sym <$input >actual 2>err &&
		lines_are actual "wall-time | waiting | nap | 60" "wall-time | running | burn | 30" \
			"wall-time | preempted | burn | 10" && test_must_be_empty err &&
		folded --wall <$input >actual && lines_are actual "app;main;burn 40" "app;main;nap 60" ||
			return 1
	done
'

test_expect_success 'short waits that lack a name cost a warning only if their time adds up' '
	for length in 50_000 50_000_000; do
		timed <<-EOF &&
		s.mmap(1, 0x7000_0000, 4096, 0, "//anon", prot=7)
		for _ in range(100):
		    s.sample(1, 1_000_000, burn, main)
		    s.sample(1, $length, 0x7000_0004, main, event=1)
		EOF
		pdhist --wall <in.pipe >hist 2>"err$length" || return 1
	done &&
	test_must_be_empty err50_000 && grep "50.0% of the samples (100 of 200) are in generated code" err50_000_000
'

test_expect_success '--time keeps the part of a wait that is in its ranges' '
	timed <<-\EOF &&
	s.sample(1, 1, burn, main)
	s.time += 10**9 - 1000
	s.sample(1, 10**9, nap, main, event=1)
	EOF
	for flags in --wall "--wall --detail"; do
		rows symbol,period $flags -s sym --time "+0.25,+0.5 +0.4,+0.6 +0.9," <in.pipe >actual &&
		lines_are actual "nap | 450000000" || return 1
	done
'

test_expect_success '--wall says what is missing' '
	given mixed && pdhist -e cpu-clock <in.pipe | test_expect_code 1 pdhist --wall >hist 2>err && grep "pdinject -s" err &&
	pdhist -e offcpu-time <in.pipe | pdhist --wall >hist 2>err && grep "no clock" err
'

test_expect_success 'pictures colour what mostly waited, either way up' '
	given mixed && pdhist --wall <in.pipe >hist &&
	for way in --percent-limit=0 -G; do
		pdprint --format flamegraph $way <hist >svg &&
		grep "<title>nap (.*class=.w" svg && grep "<title>.waiting. (60 ns, 1 sample, 60.00%" svg &&
		grep "<title>burn (.*class=.u" svg && grep "<title>.preempted.*class=.p" svg || return 1
	done
'

test_expect_success 'waits that perf has added up have no time of their own' '
	timed <<-\EOF &&
	s.sample(1, 30, burn, main)
	s.time = 0xFFFFFFFF << 32
	s.sample(1, 60, nap, main, event=1)
	EOF
	rows symbol,period --wall --interval 1s -s sym <in.pipe >actual &&
	lines_are actual "nap | 60" "burn | 30"
'

for order in little big; do
	test_expect_success "waits in raw data are unpacked, $order-endian, and checked" '
		export RAW_WAITS=1 && timed <<-EOF &&
		byte_order("$order")
		s = Timed("callchain", events=s.events)
		s.records.append(record(EVENT_UPDATE, 0, pack("QQ", UPDATE_NAME, s._id(1)) + padded("offcpu-time")))
		s.execve(1, "app")
		s.load(1, "app")
		for frames in 3, 99:
		    s.sample(0, 1, 0, event=1)
		    s.extend(pack("Iii6Q4x", 60, 1, 1, 500, frames, CONTEXT[USER], nap, main, 0))
		EOF
		test_expect_code 1 pdhist <in.pipe >hist 2>err && grep "byte .*SAMPLE record" err &&
		test_expect_code 1 pdprint --format folded <hist >actual && lines_are actual "app;main;nap 500"
	'
done

test_expect_success '--samples lists the switches if asked' '
	timed <<-\EOF &&
	s.switch(1, "out")
	s.switch(1, "in", other=0)
	s.sample(1, 30, burn, main)
	s.switch(1, "preempted")
	EOF
	rows event,state,comm --samples --show-switch-events <in.pipe >actual &&
	sed "s/:[A-Z]* / /" actual >bare &&
	lines_are bare "switch | waiting | app" "switch | running | app" "cpu-clock | running | app" \
		"switch | preempted | app" &&
	rows period --samples <in.pipe >actual && lines_are actual 30 &&
	test_expect_code 2 pdhist --show-switch-events <in.pipe
'

build() {
	timed <<-\EOF
		def after(milliseconds):
		    s.time += milliseconds * 10**6
		def run(parent, pid, name, *words):
		    s.fork(parent, pid)
		    s.execve(pid, name)
		    data = b"".join(word.encode() + b"\0" for word in (str(s.time), *words))
		    if words:
		        s.records.append(record(EVENT_UPDATE, 0, pack("QQIHH", UPDATE_CMDLINE, 0, pid, 3, len(data))
		                                + data + bytes(-len(data) % 8)))
		run(1, 2, "sleep", "sleep", "2", "a b\x1b")
		after(2000)
		s.exit(2)
		run(1, 2, "cc")
		run(2, 3, "ld")
		s.fork(3, 3, tid=4)
		s.sample(3, 300 * 10**6, burn, tid=4)
		s.sample(2, 100 * 10**6, burn)
		s.exit(3)
		after(500)
		s.exit(3, tid=4)
		s.exit(2)
	EOF
}

test_expect_success '--tasks keeps reused pids apart, and a process lives as long as a thread' '
	given build && pdhist --tasks <in.pipe >out && sed 1d out >actual && cat >expect <<-\EOF &&
	    0.000     2.500+    0.000     0.400        1  app
	    0.000     2.000     0.000     0.000        2    sleep 2 QUOTEa b\x1bQUOTE
	    2.000     0.500     0.100     0.400        2    cc
	    2.000     0.500     0.300     0.300        3      ld
	EOF
	sed -i "s/QUOTE/\x27/g" expect && test_cmp expect actual &&
	pdhist --tasks -c cc <in.pipe | body >actual &&
	lines_are actual "2.000 0.500 0.100 0.400 2 cc" "2.000 0.500 0.300 0.300 3 ld"
'

# with_cmdlines: "with" records a cat that lives until its command line is in the stream, and then
# for 0.31 s more.  "elapsed" has the milliseconds that this took.
with_cmdlines() {
	mkfifo gate31 && start=$(date +%s%3N) || return
	# shellcheck disable=SC2016 # so that the recorder's own command line lacks the name
	pdrecord -q --cmdlines -- sh -c 'cat gate$((30 + 1)); true' >with &
	timeout 60 sh -c 'exec 5>gate31 && until grep -qa gate31 with; do sleep 0.02; done && sleep 0.31' &&
		wait $! && echo $(($(date +%s%3N) - start + 1)) >elapsed
}

test_expect_success SAMPLING '--tasks shows a command line, which is recorded only when asked for' '
	given with_cmdlines && pdhist --tasks <with >out && grep "  cat gate31\$" out >line &&
	awk -v most="$(cat elapsed)" "{ exit \$2 < 0.31 || \$2 > most / 1000 }" line &&
	pdrecord -q -- sh -c "sleep 0.\$((30 + 1)); true" >without && ! grep -aF 0.31 without
'

# About one in thirty is first seen in the middle of its exec.
test_expect_success SAMPLING 'every process that lives long enough has its command line' '
	pdrecord -q --cmdlines -- sh -c "for _ in \$(seq 150); do sleep 1.01 & sleep 0.003; done; wait" >in.pipe &&
	pdhist --tasks <in.pipe >out && test "$(grep -c " sleep 1.01\$" out)" = 150
'

test_expect_success SAMPLING,PERF 'perf reads a stream with command lines' '
	given with_cmdlines && perf script --show-task-events -i - <with >out && grep "COMM exec: cat" out
'

# chosen: as timed, with the events that pdrecord makes up: 3, blocked; and 4, waker.
chosen() {
	program app "burn nap poll unlock" && {
		cat <<-\EOF
			class Chosen(Stream):
			    def _id(self, event):
			        return 0x7064726563000000 + event - 1 if event > 1 else super()._id(event)
			    def _ids(self, event):
			        return pack("QQ", self._id(event), self._id(event) + 9) if event > 1 else super()._ids(event)
			    def _attr(self, event):
			        attr = bytearray(super()._attr(event))
			        attr[:4] = pack("I", TYPE_SOFTWARE)
			        if event == 3:
			            attr[ATTR_SAMPLE_TYPE_AT:ATTR_SAMPLE_TYPE_AT + 8] = pack("Q", BASIC | ADDR | CALLCHAIN | RAW)
			        return bytes(attr)
			EVENTS.update({"cpu-clock": 0, "offcpu-time": 10, "blocked": 9, "waker": 9})
			s = Chosen("callchain", events=["cpu-clock", "offcpu-time", "blocked", "waker"])
			s.execve(1, "app")
			s.fork(1, 1, 2)
			s.comm(1, "holder", 2)
			app = s.load(1, "app")
			burn, nap, poll, unlock, main = (app[name] + 8 for name in "burn nap poll unlock main".split())
			def wait(length, *frames, tid=1, misc=0):
			    s.time += length
			    s.sample(1, length, *(frames or [0]), tid=tid, event=1)
			    s.extend(b"", misc)
			def borrow(length, tid=1):
			    wait(length, tid=tid, misc=1 << 15)
			def wake(name, *frames):
			    s.time += 1000
			    chain = [CONTEXT[USER], *frames] if frames else []
			    s.records.append(record(SAMPLE, KERNEL, pack(
			        f"QQiiQQI4xQ{len(chain) + 1}QI12s", s._id(3), 0, 1, 2, s.time, 1, 0, 1, len(chain), *chain, 12, name)))
		EOF
		cat
		echo "s.save()"
	} | synthesize
}

test_expect_success 'a wait with no stack is imputed that of a wait of the same thread and about its length' '
	chosen <<-\EOF &&
	borrow(5000), wait(6000, nap, main), wait(900000, poll, main), wait(6000, burn, main, tid=2)
	for n in range(10):
	    borrow(7000), borrow(600000), borrow(5000, tid=2)
	EOF
	for flags in "" --detail "--interval 1s"; do
		folded -s sym $flags <in.pipe >actual 2>err && test_must_be_empty err &&
		lines_are actual "main;burn 56000" "main;nap 81000" "main;poll 6900000" || return 1
	done &&
	rows symbol --samples <in.pipe >actual && test "$(grep -c unknown actual)" = 31
'

test_expect_success 'a new thread that has no such wait gets that of a new sibling, and an old one does not' '
	chosen <<-\EOF &&
	for tid, name in enumerate(["job-9", "job-10", "job-11", "other", "job-12"], 3):
	    s.fork(1, 1, tid), s.comm(1, name, tid)
	wait(10000, nap, main, tid=3), borrow(11000, tid=4), borrow(12000, tid=5), borrow(13000, tid=6)
	wait(14000, poll, main, tid=5)
	s.time += 10**9
	borrow(15000, tid=7)
	EOF
	folded -q -s sym <in.pipe >actual && lines_are actual "[unknown] 28000" "main;nap 21000" "main;poll 26000"
'

test_expect_success 'a sibling that waits often lends nothing, nor does a program with another number' '
	chosen <<-\EOF &&
	for tid in 3, 4, 5:
	    s.fork(1, 1, tid)
	wait(10000, nap, main, tid=3), wait(11000, poll, main, tid=4), wait(12000, poll, main, tid=4)
	borrow(13000, tid=5)
	for pid, name in (6, "sha1sum"), (7, "sha512sum"):
	    s.fork(1, pid), s.comm(pid, name)
	s.time += 30000
	s.sample(6, 14000, burn, main, event=1), s.sample(7, 15000, 0, event=1), s.extend(b"", 1 << 15)
	EOF
	folded -q -s sym <in.pipe >actual &&
	lines_are actual "[unknown] 15000" "main;burn 14000" "main;nap 23000" "main;poll 23000"
'

test_expect_success 'a wait that was seen runnable gets the stack of another such, if there is any' '
	chosen <<-\EOF &&
	RUNNABLE = 1 << 12
	wait(10000, poll, main, misc=RUNNABLE), wait(11000, nap, main)
	wait(12000, misc=RUNNABLE | 1 << 15), wait(13000, misc=RUNNABLE | 1 << 15)
	wait(900000, burn, main), wait(800000, misc=RUNNABLE | 1 << 15)
	EOF
	folded -s sym <in.pipe >actual && lines_are actual "main;burn 1700000" "main;nap 11000" "main;poll 35000"
'

test_expect_success 'the stacks of a burst are imputed in turn' '
	chosen <<-\EOF &&
	wait(5000, nap, main), wait(5000, nap, main), wait(5000, nap, main), wait(5000, poll, main)
	for n in range(400):
	    borrow(5000)
	EOF
	folded -s sym <in.pipe >actual && lines_are actual "main;nap 1515000" "main;poll 505000"
'

test_expect_success 'a wait with no stack to impute is marked for people, with a warning' '
	chosen <<-\EOF &&
	wait(30000000, nap, main), wait(19000000), borrow(1000000)
	EOF
	pdhist -s sym <in.pipe >hist 2>err && grep "40.0% of the time off the CPU (0.020 s) has no stack" err &&
	pdprint -g none <hist >table && grep "40.00%.*\[stack not sampled\]" table &&
	pdprint --format flamegraph <hist >svg && grep -F "[stack not sampled]" svg &&
	rows symbol,period <hist >actual && lines_are actual "nap | 30000000" "[unknown] | 20000000"
'

test_expect_success 'idle threads do not hide that a busy one lacks the stacks of its preemptions' '
	chosen <<-\EOF &&
	wait(10**11, nap, main, tid=2), s.sample(1, 700000000, burn, main)
	wait(300000000, misc=MISC_PREEMPT), wait(400000000)
	EOF
	pdhist -s sym <in.pipe >hist 2>err &&
	grep "30.0% of the time that threads could run (0.300 s) has no stack.*preempted threads give one" err
'

test_expect_success 'a wait is joined to the wakeup that ended it, and to no other' '
	chosen <<-\EOF &&
	s.time += 10**8
	wake(b"", unlock, main), s.sample(1, 50000000, nap, main, event=1)
	s.time += 10**8
	wake(b"[timer]"), s.sample(1, 40000000, poll, main, event=1)
	s.time += 10**8
	wake(b"sshd"), s.sample(1, 30000000, poll, main, event=1)
	wake(b"late"), wait(10**8, burn, main, misc=MISC_PREEMPT), wait(20000000, nap, main)
	EOF
	rows event,waker,period -s waker <in.pipe >actual &&
	lines_are actual "offcpu-time | [none] | 100000000" "offcpu-time | holder | 50000000" \
		"offcpu-time | [timer] | 40000000" "offcpu-time | sshd | 30000000" \
		"offcpu-time | [unknown] | 20000000" &&
	folded -s sym --wakers <in.pipe >actual &&
	lines_are actual "main;burn 100000000" "main;nap 20000000" \
		"main;nap;[woken by holder];unlock;main 50000000" "main;poll;[woken by sshd] 30000000" \
		"main;poll;[woken by timer] 40000000" &&
	rows symbol,period -s sym --wakers <in.pipe >actual &&
	lines_are actual "burn | 100000000" "nap | 70000000" "poll | 70000000"
'

test_expect_success 'nothing beyond the name of a waker counts for the sleeper' '
	chosen <<-\EOF &&
	s.time += 10**8
	wake(b"", unlock, burn, main), s.sample(1, 50000000, nap, poll, main, event=1)
	EOF
	pdhist -s sym --wakers <in.pipe >hist &&
	whole="main;poll;nap;[woken by holder];unlock;burn;main" &&
	pdprint -g folded,callee <hist >table && grep -Fx "100.00% [woken by holder];nap;poll;main" table &&
	pdprint -G -g folded <hist >table && grep -Fx "100.00% $whole" table &&
	pdhist --children <hist | pdprint -g folded,callee | grep "^100.00% [^ ]" | LC_ALL=C sort >actual &&
	lines_are actual "100.00% [woken by holder];nap;poll;main" "100.00% [woken by holder];nap;poll;main" \
		"100.00% main" "100.00% poll;main" &&
	pdprint -G --format flamegraph <hist | sed -n "s/^<g><title>\([^(]*\) (.*class=.\(.\).*/\1 \2/p" >actual &&
	lines_are actual "all c" "[woken by holder] w" "nap w" "poll w" "main w" &&
	rows parent -s parent -p "unlock|poll" <hist >actual && lines_are actual poll &&
	for filter in "-x -p unlock" "-S unlock --children" "--focus unlock" "--hide nap|poll|main"; do
		# shellcheck disable=SC2086
		folded $filter <hist >actual && test_must_be_empty actual || return
	done &&
	folded --ignore unlock <hist >actual && lines_are actual "$whole 50000000" &&
	rows symbol --hide nap <hist >actual && lines_are actual poll &&
	folded --hide woken <hist >actual && lines_are actual "main;poll;nap 50000000" &&
	folded --max-stack 2 <hist >actual && lines_are actual "poll;nap;[woken by holder];unlock;burn 50000000" &&
	for format in folded pprof; do
		pdprint --format $format <hist | rows symbol,period -s symbol >actual &&
		lines_are actual "nap | 50000000" || return
	done
'

test_expect_success 'wakers need a recording that has them' '
	given mixed && test_expect_code 1 pdhist --wakers <in.pipe >hist 2>err &&
	grep "record again with --off-cpu --wakers" err &&
	test_expect_code 1 pdhist -s waker <in.pipe >hist 2>err && grep "the key waker" err &&
	test_expect_code 2 pdhist --wakers --no-stacks <in.pipe >hist
'

test_done
