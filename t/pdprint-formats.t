#!/bin/sh
test_description='pdprint: tables, tsv, samples, counts and headers'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# recordings: in.*, group.*, odd.*, kinds.*, short.* and many.*, and hist and odd from two of them.
recordings() {
	synthesize <<-\EOF &&
		import random
		s = Stream(events=("cycles", "instructions"))
		s.features[FEAT_HOSTNAME] = counted("far\033away")
		for pid, name, path, period in (1, "b", "/x/lib.so", 25), (2, "a", "/y/lib.so", 25), (3, "t\tab", "", 50):
		    s.comm(pid, name)
		    if path:
		        s.mmap(pid, 0x1000, 0x1000, 0, path)
		    s.sample(pid, period, 0x1010)
		s.sample(1, 7, 0x1010, event=1)
		s.save()

		s = Stream("group", events=("cycles", "instructions"))
		s.sample(1, 1, 0x10, counts=(5, 9))
		s.sample(1, 1, 0x10, counts=(8, 9))
		s.save("group")

		s = Stream()
		odd = b"=1+1", b'a,"b"', b"x;@y", b" -2", b"cut\xc3", b"\x1b\\\xc2\x9b", "é".encode()
		for pid, name in enumerate(odd, 1):
		    s.comm(pid, name)
		    s.sample(pid, 100 - pid, 0x10)
		s.save("odd")

		s = Stream("callchain")
		s.features[FEAT_NRCPUS] = pack("II", 1, 1)
		s.features[FEAT_CPU_TOPOLOGY] = pack("I", 1) + counted("0") + pack("I", 1) + counted("0") + pack("II", 4, 5)
		s.features[FEAT_NUMA_TOPOLOGY] = pack("IIQQ", 1, 0, 2048, 1024) + counted("0-1")
		s.features[FEAT_CACHE] = pack("II", 1, 2**32 - 1)
		s.list_build_id("/bin/x", bytes(range(20)))
		s.execve(7, "a\nb")
		s.mmap(7, 0x1000, 0x2000, 0, "/bin/x")
		s.sample(7, 5, 0x1010, 0x1020)
		s.lost(3)
		s.records.append(record(UNKNOWN_TYPE, 0, b"unknown!"))
		s.save("kinds")
		s.records += [record(SAMPLE, USER, s.records[2][HEADER_SIZE:SAMPLE_PID_AT]), record(FINISHED_ROUND, 0, b"")]
		s.save("short")

		random.seed(1)
		s, sums = Stream(), {}
		for pid in range(1, 2000):
		    name = "sameprefix"[:random.randrange(11)] + "".join(random.choices("ab", k=random.randint(1, 5)))
		    period = random.choice((1, 1, 1, 300, 2**40))
		    sums[name] = sums.get(name, 0) + period
		    s.comm(pid, name)
		    s.sample(pid, period, 0x10)
		s.save("many")
		order = sorted(sums, key=lambda name: (-sums[name], name))
		Path("many.expect").write_text("".join(f"{sums[name]} | {name}\n" for name in order))
	EOF
	pdhist -q --sort comm,dso,pid <in.pipe >hist && pdhist -q -i odd.data -s comm >odd
}

test_expect_success 'tsv has plain rows by period, ties by key, with names escaped' '
	given recordings &&
	pdprint --format tsv <hist >actual &&
	tr " " "\t" >expect <<-\EOF &&
	event overhead samples period comm dso pid
	cycles 50.00 1 50 t\tab [unknown] 3
	cycles 25.00 1 25 a lib.so 2
	cycles 25.00 1 25 b lib.so 1
	instructions 100.00 1 7 b lib.so 1
	EOF
	test_cmp expect actual
'
test_expect_success 'two objects with one name are one row' '
	given recordings &&
	rows event,period,dso -q --sort dso <in.pipe >actual &&
	grep -x "cycles | 50 | lib.so" actual
'
test_expect_success 'many rows with long ties are in order' '
	given recordings &&
	rows period,comm -q --sort comm <many.pipe >actual && test_cmp many.expect actual
'
test_expect_success 'there is an aligned table for each event' '
	given recordings &&
	pdprint <hist >actual &&
	grep -x "# Samples: 3 of event .cycles." actual &&
	grep -x "# Overhead  Command  Shared Object  Pid" actual &&
	grep -x "    25.00%  a        lib.so           2" actual &&
	grep -x "   100.00%  b        lib.so           1" actual
'
test_expect_success 'several histograms share one tsv header' '
	given recordings &&
	cat hist hist | pdprint --format tsv >actual &&
	test "$(grep -c ^event actual)" = 1 && test "$(wc -l <actual)" = 9
'
test_expect_success 'a recording gives a line per sample' '
	given recordings &&
	pdprint --format tsv -i in.data >tsv && columns event,time,period,pid,addr <tsv >actual &&
	test "$(wc -l <actual)" = 4 && grep -x "cycles | 1.000003000 | 25 | 1 | 0x1010" actual &&
	pdprint <in.pipe >actual && grep "1/1 .* 7  instructions: \[.\] 0x1010" actual
'
test_expect_success 'a group sample gives a line per counter that rose' '
	given recordings &&
	pdprint --format tsv <group.pipe >tsv && columns event,period <tsv >actual &&
	printf "%s\n" "cycles | 5" "instructions | 9" "cycles | 3" >expect && test_cmp expect actual
'
test_expect_success '--stats counts the records that a file has' '
	given recordings &&
	pdprint --stats --format tsv -i in.data >actual &&
	printf "%s\t%s\n" type count COMM 3 SAMPLE 4 MMAP2 2 >expect && test_cmp expect actual &&
	pdprint --stats -i in.data >actual && grep "TOTAL events: *9 " actual
'
test_expect_success '--header stands above the table, and --header-only alone' '
	given recordings &&
	pdprint --header <hist >actual && grep -Fx "# hostname : far\\x1baway" actual &&
	grep "^# event : name = instructions" actual && grep Overhead actual &&
	pdprint --header-only <hist >actual && grep x86_64 actual && ! grep Overhead actual
'
test_expect_success 'csv is quoted, and no cell is a formula' '
	given recordings &&
	pdprint --format csv <odd >csv && synthesize <<-\EOF
	import csv
	names = [row["comm"].replace(chr(39), "^") for row in csv.DictReader(open("csv", encoding="utf-8"))]
	assert names == ["^=1+1", "a,\"b\"", "x;^@y", "^ -2", r"cut\xc3", r"\x1b\\\xc2\x9b", "é"], names
	EOF
'
test_expect_success 'json is valid UTF-8 with no control characters, in every listing' '
	given recordings &&
	pdprint --format json <odd >json && pdprint --format json -i odd.data >>json &&
	pdprint --format json --stats <odd >>json && pdprint --format json -I <hist >>json &&
	synthesize <<-\EOF
	import json
	lines = Path("json").read_text("utf-8").split("\n")[:-1]
	assert all(line.isprintable() for line in lines)
	rows = [json.loads(line) for line in lines]
	assert rows[0] == dict(event="cycles", overhead=14.73, samples=1, period=99, comm="=1+1")
	assert [row["comm"] for row in rows[4:7]] == ["cut\ufffd", "\x1b\\\x9b", "é"]
	assert rows[7]["addr"] == "0x10" and dict(name="hostname", value="far\x1baway") in rows
	EOF
'
test_expect_success '-D shows each record with its offset and fields, then the counts' '
	given recordings &&
	pdprint -D <kinds.pipe >dump && grep "^0x10 .0x98.: PERF_RECORD_.*ATTR" dump &&
	grep "COMM .*pid=7 tid=7 comm=\"a\\\\nb\" exec" dump &&
	grep "MMAP2 .*addr=0x1000 len=0x2000 .*prot=r-x .*filename=\"/bin/x\"" dump &&
	grep "SAMPLE user .*time=1.000003000 .*ip=0x1010 period=5" dump &&
	grep "callchain: user 0x1010 0x1020" dump && grep "LOST id=100 lost=3" dump &&
	grep "75 6e 6b .* unknown!" dump && grep "SAMPLE events: *1 " dump
'
test_expect_success PERF '-D gives the offsets of perf report -D' '
	given recordings &&
	perf report -D -i in.data >report && pdprint -D -i in.data >dump &&
	grep -o "0x[0-9a-f]* .0x[0-9a-f]*.: PERF_RECORD_[A-Z0-9]*" report >expect && test -s expect &&
	grep -o "^0x[0-9a-f]* .0x[0-9a-f]*.: PERF_RECORD_[A-Z0-9]*" dump >actual && test_cmp expect actual
'
test_expect_success '-D shows a malformed record as bytes, and goes on' '
	given recordings &&
	test_expect_code 1 pdprint -D <short.pipe >dump 2>err && grep "byte [0-9].*SAMPLE" err &&
	grep "SAMPLE .*malformed" dump && grep PERF_RECORD_FINISHED_ROUND dump
'
test_expect_success '-I adds the long features, the flags of attrs and the build-ids' '
	given recordings &&
	pdprint --header -i kinds.data >brief && ! grep -e numa -e flags -e build-id brief &&
	pdprint --header -I -i kinds.data >actual 2>err && grep "CACHE is malformed" err &&
	grep -x "# cpu : 0: core 4, socket 5" actual && grep "numa node : 0: 2048 kB" actual &&
	grep "type = 0 (HARDWARE), config = 0 (cycles).*flags = exclude_kernel|mmap|comm|freq" actual &&
	grep "build-id : 000102.* /bin/x" actual
'
test_expect_success '-o writes to a file, but never over the input' '
	given recordings &&
	pdprint <hist >expect && pdprint -i hist -o actual && test_cmp expect actual &&
	cp hist kept && test_expect_code 2 pdprint -i hist -o hist && cmp kept hist
'
test_expect_success 'samples before a cut are printed' '
	given recordings &&
	head -c -4 in.pipe >cut && test_expect_code 1 pdprint --format tsv <cut >actual 2>err &&
	grep "byte [0-9]" err && test "$(wc -l <actual)" = 4
'
test_expect_success 'an unknown format lists the known ones' '
	given recordings &&
	test_expect_code 2 pdprint --format xml <hist 2>err && grep "table, tsv" err
'
test_done
