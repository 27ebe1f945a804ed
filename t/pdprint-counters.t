#!/bin/sh
test_description='pdprint shows counts, and pd reads what an arm64 PMU gave'
. "$(dirname "$0")/lib.sh"

# intervals: in.* has two, on two CPUs, and bad.pipe two damaged records.
intervals() {
	synthesize <<-\EOF
		s = Stream(events=["cycles", "instructions"])
		s.records.append(record(EVENT_UPDATE, 0, pack("QQ", UPDATE_NAME, 100 + CPUS) + padded("a,\"b\x1b")))
		def stat(event, cpu, *numbers):
		    s.records.append(record(STAT, 0, pack("QIIQQQ", 100 + event * CPUS + cpu, cpu, 0, *numbers)))
		def end(time):
		    s.records.append(record(STAT_ROUND, 0, pack("QQ", 0, time)))
		stat(0, 0, 1000, 10, 10), stat(0, 1, 234, 10, 10), stat(1, 0, 0, 10, 0), end(10**9)
		stat(0, 0, 1100, 20, 15), stat(0, 1, 234, 20, 10), stat(1, 0, 7, 20, 10), end(2 * 10**9)
		s.save()
		s.records.append(record(STAT, 0, pack("Q", 100)))
		s.records.append(record(STAT, 0, pack("5Q", 9999, 0, 1, 1, 1)))
		open("bad.pipe", "wb").write(b"".join(s.records[-2:]))
	EOF
}

test_expect_success 'each interval has its own count, scaled by its own share' '
	given intervals &&
	pdprint --format tsv <in.pipe | columns time,count,raw,enabled,running >actual &&
	lines_are actual "1.000000000 | 1234 | 1234 | 20 | 20" "1.000000000 |  | 0 | 10 | 0" \
		"2.000000000 | 400 | 100 | 20 | 5" "2.000000000 | 7 | 7 | 10 | 10"
'
test_expect_success 'the table says what was scaled or not counted' '
	given intervals &&
	pdprint <in.pipe >table && grep " 1,234  *cycles$" table &&
	grep "<not counted>  *a,\"b.x1b" table && grep " 400  *cycles .*25.00%" table
'
test_expect_success 'the table gives the ratios of scaled counts, in each interval' '
	synthesize <<-\EOF &&
		s = Stream(events=list(EVENTS))
		for round, counts in enumerate([(1000, 2500, 80, 20, 400, 2), (1500, 3500, 80, 20, 800, 8)], 1):
		    for event, count in enumerate(counts):
		        running = 5 * round if event == EVENTS["branches"] else 10 * round
		        s.records.append(record(STAT, 0, pack("QIIQQQ", 100 + event * CPUS, 0, 0, count, 10 * round, running)))
		    s.records.append(record(STAT_ROUND, 0, pack("QQ", 0, round * 10**9)))
		s.save()
	EOF
	pdprint <in.pipe | sed -n "s/.* \([a-z-]\{1,\}\)  *# /\1: /p" >actual &&
	lines_are actual "instructions: 2.50 instructions per cycle" "cache-misses: 25.00% of cache references" \
		"branch-misses: 0.25% of branches" "instructions: 2.00 instructions per cycle" \
		"branch-misses: 0.75% of branches"
'
test_expect_success SAMPLING 'CPUs used is the clock over the elapsed time' '
	pdrecord -q --stat -e task-clock,cs -- sh -c "seq 999999 | cksum; sleep 0.05" | pdprint >table &&
	awk "/task-clock/ { clock = \$1; used = \$5 } /elapsed/ { off = used - clock / 1000 / \$1 }
		END { exit !(used > 0 && off > -0.006 && off < 0.006) }" table && test "$(grep -c " # " table)" = 1
'
test_expect_success 'csv and json keep names as text' '
	given intervals &&
	pdprint --format csv <in.pipe >csv && grep -F "\"a,\"\"b\\x1b\",2.000000000,7," csv &&
	pdprint --format json <in.pipe >json && "$PYTHON" -c "if 1:
		import json
		rows = [json.loads(line) for line in open(\"json\")]
		assert [row.get(\"count\") for row in rows] == [1234, None, 400, 7]" &&
	test_expect_code 1 pdprint --format folded <in.pipe 2>err && grep "these are counts" err
'
test_expect_success 'damage is named, and the rest is printed' '
	given intervals &&
	cat in.pipe bad.pipe >damaged && test_expect_code 1 pdprint <damaged >out 2>err &&
	pdprint <in.pipe >table && test_cmp table out && grep "byte [0-9]*: .*STAT" err && grep "id 9999" err
'
test_expect_success '18 events that shared 7 counters all scale to about the same' '
	pdprint --format tsv <"$FIXTURES/arm64-counts.pipe" | columns count,raw >actual &&
	awk "\$1 > 379e6 && \$1 < 389e6 && \$3 < 170e6" actual >near && test "$(wc -l <near)" = 18
'
test_expect_success 'a group with :S gives periods to the members that took no samples' '
	rows event,period -s comm -i "$FIXTURES/arm64-group.pipe" >actual &&
	grep "^cycles:u | [0-9]\{9\}$" actual && grep "^cpu-clock:u | [0-9]\{9\}$" actual
'
test_done
