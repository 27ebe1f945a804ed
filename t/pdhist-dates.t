#!/bin/sh
test_description='pdhist: dates, --rotate, and being stopped'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

export TZ='CET-1CEST,M3.5.0,M10.5.0/3'

# dated NAME: write NAME.pipe.  On standard input, at(DATE, COMM) takes a sample with a period of 1,
# as the clock goes on; step(SECONDS) moves the date alone.
dated() {
	{
		cat <<-\EOF
			import sys
			from datetime import datetime
			s, epoch = Stream(), None
			def step(seconds):
			    global epoch
			    epoch += seconds * 10**9
			def at(text, comm):
			    global epoch
			    date = int(datetime.fromisoformat(text).timestamp()) * 10**9
			    epoch = epoch or date - s.time
			    s.time = date - epoch
			    s.private(PRIVATE_CLOCK, date)
			    s.comm(1, comm); s.sample(1, 1, 0x1000); s.finish_round()
		EOF
		cat && echo 's.save(sys.argv[1])'
	} | synthesize "$1"
}

day() {
	dated in <<-\EOF
		at("2026-03-01 13:59:40", "a"); at("2026-03-01 14:00:10", "b"); at("2026-03-01 14:00:50", "c")
		at("2026-03-01 14:05:00", "d"); at("2026-03-01 23:55:00", "e"); at("2026-03-02 00:05:00", "f")
	EOF
}

# within RANGE [ARG...]: the commands that --time keeps.
within() {
	range=$1
	shift
	rows comm -q -s comm --time "$range" "$@" >names && sort names | xargs
}

rotate() {
	pdhist -q -s comm --interval 1m --rotate 'kept/%F/%H%M.hist' "$@"
}

test_expect_success '--time takes times of day and dates, on a recording and on its intervals' '
	given day && rotate -i in.pipe && cat kept/*/*.hist >all.hist &&
	while IFS="|" read -r range names; do
		echo "$range" && test "$(within "$range" -i in.pipe)" = "$names" &&
		test "$(within "$range" -i all.hist)" = "$names" || return 1
	done <<-\EOF
	14:00,14:05|b c
	14:01,|d e f
	,14:00|a
	23:50,0:10|e f
	00:00:00.5,00:06|f
	2026-03-01T14:05,|d e f
	2026-03-01 14:00, 14:06|b c d
	23:00,2026-03-02|e
	2026-03-02|f
	13:00Z,13:01 UTC|b c
	2026-03-01T08:05-05:00,2026-03-01T08:06-05:00|d
	+0,+15|a
	EOF
'

test_expect_success 'a date that drifts against the clock adds no interval to a range' '
	for drift in -40 40; do
		dated in <<-EOF &&
			at("2026-03-01 14:00:00", "a"); epoch += $drift
			at("2026-03-01 14:00:15", "b"); at("2026-03-01 14:00:25", "c")
		EOF
		pdhist -q -i in.pipe --interval 10s >in.hist && test "$(within +0,+10 -i in.hist)" = a &&
		test "$(within +10,+20 -i in.hist)" = b || return 1
	done
'

test_expect_success '--time takes yesterday and today' '
	TZ=NOON$(($(date -u +%-H) - 12)) && # so that midnight cannot pass during the test
	dated in <<-EOF &&
		at("$(date -d "yesterday" +%F) 14:00:10", "old"); at("$(date +%F) 14:00:10", "new")
	EOF
	test "$(within "yesterday 14:00,14:01" -i in.pipe)" = old && test "$(within today -i in.pipe)" = new
'

test_expect_success 'an ambiguous or empty range says what the input covers' '
	dated in <<-\EOF &&
		at("2026-03-01 14:00:10", "a"); at("2026-03-02 14:00:10", "b")
	EOF
	rotate -i in.pipe && cat kept/*/*.hist >all.hist && for input in in.pipe all.hist; do
		test_expect_code 1 pdhist -i $input --time 14:00,14:05 >out 2>err &&
		grep "add the day, as the input covers 2026-03-01 14:00.* to 2026-03-02 14:0" err &&
		pdhist -i $input --time 2025-01-01,2025-01-02 >out 2>err &&
		grep "matches nothing; the input covers 2026-03-01 14:00" err &&
		pdprint <out >text 2>&1 && grep "No samples" text || return 1
	done &&
	test_expect_code 2 pdhist -i in.pipe --time "2026-10-25 02:30," >out 2>err && grep "comes twice" err &&
	for range in 25:00, 2026-02-30 14:00,x 2026-03-02,2026-03-01; do
		test_expect_code 2 pdhist -i in.pipe --time $range >out || return 1
	done &&
	test_expect_code 1 pdhist -i "$FIXTURES/example.pipe" --time 14:00, >out 2>err && grep "no date" err
'

test_expect_success 'each interval has a file, named by the clock, and none is overwritten' '
	given day && rotate -i in.pipe -z && (cd kept && find . -type f | sort | xargs) >actual &&
	lines_are actual "./2026-03-01/1359.hist ./2026-03-01/1400.hist ./2026-03-01/1405.hist ./2026-03-01/2355.hist ./2026-03-02/0005.hist" &&
	rotate -i in.pipe && rows comm -i kept/2026-03-01/1400.2.hist >actual && lines_are actual b c &&
	pdprint -i kept/2026-03-01/1400.hist >out &&
	grep "From 2026-03-01 14:00:00.000 +0100 until 2026-03-01 14:01:00.000" out &&
	pdprint --header -i in.pipe >out && grep "from : 2026-03-01 13:59:40" out && grep "until : 2026-03-02 00:05" out
'

test_expect_success 'the date follows a suspend, and the hour that comes twice keeps both files' '
	dated in <<-\EOF &&
		at("2026-10-25T02:30:10+02:00", "a"); step(3599); at("2026-10-25T02:30:10+01:00", "b")
	EOF
	rotate -i in.pipe && rows comm -i kept/2026-10-25/0230.hist >actual && lines_are actual a &&
	rows comm -i kept/2026-10-25/0230.2.hist >actual && lines_are actual b &&
	test "$(within 2026-10-25T02:30+01:00, -i in.pipe)" = b
'

test_expect_success 'hosts merge by date, in either order, and --detail is cut by its slices' '
	echo "at(\"2026-03-01 14:00:10\", \"a\"); at(\"2026-03-01 14:00:40\", \"b\")" | dated one &&
	echo "s.time = 10**15; at(\"2026-02-28 14:00:20\", \"c\"); at(\"2026-03-01 14:00:20\", \"d\")" | dated two &&
	for host in one two; do pdhist -q -i $host.pipe --detail --interval 1m >$host.hist || return 1; done &&
	for order in "one.hist two.hist" "two.hist one.hist"; do
		cat $order | pdhist -q --detail | pdprint --header >out &&
		grep "from : 2026-02-28 14:00:20" out && grep "until : 2026-03-01 14:0[01]" out &&
		cat $order >all.hist && test "$(within "2026-03-01 14:00:15,14:00:30" -i all.hist)" = d || return 1
	done
'

test_expect_success 'if a file cannot be written, only it is lost, and an error says what it held' '
	given day && mkdir kept && : >kept/2026-03-01 &&
	test_expect_code 1 rotate -i in.pipe 2>err && test -s kept/2026-03-02/0005.hist &&
	grep "1400.hist: .*lost the 2 samples from 2026-03-01 14:00:00" err &&
	test_expect_code 2 pdhist --rotate x -i in.pipe &&
	test_expect_code 1 rotate -i "$FIXTURES/example.pipe" 2>err && grep "no date" err
'

# ends_by SIGNAL PID
ends_by() {
	wait "$2"
	test "$(kill -l $?)" = "$1"
}

# interrupt SIGNAL ARG...: give pdhist in.pipe, with no end, and send it that once it has read it.
interrupt() {
	signal=$1
	shift
	rm -f fifo && mkfifo fifo && { pdhist "$@" <fifo & } && exec 5>fifo &&
		synthesize <<-\EOF >&5 && kill -"$signal" $! && ends_by "$signal" $! && exec 5>&-
			import sys
			sys.stdout.buffer.write(Path("in.pipe").read_bytes() + record(FINISHED_ROUND, 0, b"") * 400000 + b"\x09\0")
		EOF
}

test_expect_success 'SIGTERM and SIGHUP write what has been counted' '
	given day && interrupt TERM -s comm -o out.hist 2>err && grep "stopped by SIGTERM" err &&
	rows comm -i out.hist >actual && lines_are actual a b c d e f &&
	interrupt HUP -s comm --interval 1m --rotate "kept/%H%M.hist" &&
	rows comm -i kept/0005.hist >actual && lines_are actual f
'

test_done
