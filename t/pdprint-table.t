#!/bin/sh
test_description='pdprint: the flags of the table, beside perf report'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# recordings: in.* has three events; threads.*, branches.* and wide.* are named for what they add.
recordings() {
	program app 'hot warm cold' && synthesize <<-\EOF
		text = 0xFFFF_FFFF_8100_0000
		s = Stream(events=("cycles", "instructions", "cache-misses"))
		s.features[FEAT_GROUP_DESC] = pack("I", 1) + counted("{anon_group}") + pack("II", 0, 2)
		s.kernel(text, 0x3000)
		s.execve(100, "a,pp")
		s.fork(100, 100, tid=101)
		app = s.load(100, "app")
		for event, name, period in (0, "hot", 300), (0, "hot", 400), (0, "warm", 200), (1, "hot", 10), (1, "cold", 30), (2, "warm", 5):
		    s.sample(100, period, app[name] + 8, event=event)
		s.sample(100, 100, text + 16)
		s.save()
		for tid, event, value in (101, 0, 7), (101, 1, 20), (100, 0, 1000), (101, 0, 4):
		    s._add(READ_RECORD, 0, pack("iiQQ", 100, tid, value, s._id(event)), 100, tid)
		    s.records[-1] = s.records[-1][:TRAILER_ID_AT] + pack("Q", s._id(event))
		s.save("threads")

		class Branches(Stream):
		    def _attr(self, event):
		        attr = bytearray(super()._attr(event))
		        struct.pack_into("<Q", attr, ATTR_SAMPLE_TYPE_AT, BASIC | BRANCH_STACK)
		        struct.pack_into("<Q", attr, ATTR_BRANCH_TYPE_AT, BRANCH_ANY)
		        return bytes(attr)

		s = Branches()
		s.execve(100, "app")
		app = s.load(100, "app")
		s.sample(100, 1, app["hot"] + 8)
		jumps = [("hot", "warm", 2)] * 3 + [("warm", "cold", 1)]
		body = b"".join(pack("QQQ", app[a] + 8, app[b], flags) for a, b, flags in jumps)
		s.records.append(record(SAMPLE, USER, s.records.pop()[HEADER_SIZE:] + pack("Q", len(jumps)) + body))
		s.save("branches")

		s = Stream()
		for pid, name, period in (1, "日本語", 900), (2, "abcdef", 96), (3, "e\u0301", 3), (4, "z", 1):
		    s.comm(pid, name)
		    s.mmap(pid, 0x1000, 0x1000, 0, "/" + ("long" * 30 if pid == 2 else "short"))
		    s.sample(pid, period, 0x1010)
		s.save("wide")
	EOF
}

# shows FILE 'PDHIST-FLAGS' FLAG... <EXPECTED
shows() {
	input=$1 counting=$2
	shift 2
	cat >expect
	# shellcheck disable=SC2086
	pdhist -q -i "$input" $counting >hist && pdprint "$@" <hist >table && body table >actual &&
		test_cmp expect actual
}

# like_perf FILE 'PDHIST-FLAGS' FLAG...
like_perf() {
	input=$1 counting=$2
	shift 2
	# shellcheck disable=SC2086
	perf report --stdio -i "$input" $counting "$@" >perf.out && body perf.out >rows &&
		test -s rows && shows "$input" "$counting" "$@" <rows
}

# on_terminal COLUMNS COMMAND: print what the shell command writes to a terminal that wide.
on_terminal() {
	TERM=xterm "$PYTHON" - "$@" <<-'EOF'
		import fcntl, os, struct, subprocess, sys, termios, tty
		ours, theirs = os.openpty()
		tty.setraw(theirs)
		fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, int(sys.argv[1]), 0, 0))
		status = subprocess.call(sys.argv[2], shell=True, stdout=theirs)
		os.write(theirs, b"\0")
		text = b""
		while not text.endswith(b"\0"):
		    text += os.read(ours, 4096)
		sys.stdout.buffer.write(text[:-1])
		sys.exit(status)
	EOF
}
unset NO_COLOR PAGER PD_PAGER

test_expect_success '-n, --show-total-period and --showcpuutilization add columns' '
	given recordings &&
	shows in.data "-e cycles -s comm" -n --show-total-period --showcpuutilization <<-\EOF &&
	100.00% 10.00% 90.00% 4 1000 a,pp
	EOF
	grep -x "# Overhead  *sys  *usr  *Samples  *Period  Command" table
'
test_expect_success '-t separates the fields, and no name holds the separator' '
	given recordings &&
	shows in.data "-e instructions -s comm,sym" -t , -n <<-\EOF &&
	75.00%,1,a.pp,[.] cold
	25.00%,1,a.pp,[.] hot
	EOF
	grep -x "# Overhead,Samples,Command,Symbol" table
'
test_expect_success '-w sets widths and cuts names, but never numbers' '
	given recordings &&
	pdhist -q -i in.data -s comm,dso,sym >hist && pdprint -w 3,2,0,6 <hist >table &&
	grep -Fx "  70.00%  a,  app                [.] ho" table
'
test_expect_success '--percent-limit leaves small rows out, of tsv too' '
	given recordings &&
	shows in.data "-e cycles -s dso" --percent-limit 10.5 <<-\EOF &&
	90.00% app
	EOF
	pdprint --percent-limit 10.5 --format tsv <hist >tsv && test "$(columns dso <tsv)" = app &&
	pdprint --percent-limit 99 <hist >table && grep "No row reaches" table
'
test_expect_success '--percentage chooses what 100% is, and a single value moves to the heading' '
	given recordings &&
	shows in.data "-e cycles -s dso,sym -d app" <<-\EOF &&
	70.00% [.] hot
	20.00% [.] warm
	EOF
	shows in.data "-e cycles -s dso,sym -d app" --percentage relative <<-\EOF &&
	77.78% [.] hot
	22.22% [.] warm
	EOF
	grep -x "# dso: app" table && pdprint --format tsv <hist >tsv &&
	columns dso <tsv >actual && lines_are actual app app
'
test_expect_success '--group puts members side by side, and other events apart' '
	given recordings &&
	shows in.data "-s dso,sym -d app" --group <<-\EOF &&
	70.00% 25.00% [.] hot
	20.00% 0.00% [.] warm
	0.00% 75.00% [.] cold
	100.00% [.] warm
	EOF
	grep "^#  *cycles  *instructions$" table
'
test_expect_success '--group refuses a table of over 20 million empty cells, and says what to do' '
	synthesize <<-\EOF &&
	EVENTS.update({f"e{n}": n for n in range(500)})
	s = Stream(events=[f"e{n}" for n in range(500)])
	for n in range(45000):
	    s.sample(1, 1 if n else 10**6, 0x1000, tid=n + 1, event=n % 500)
	Path("square.data").write_bytes(s.as_file())
	EOF
	pdhist -s pid -i square.data >square.hist && test_expect_code 1 pdprint --group <square.hist >table 2>err &&
	test_must_be_empty table && grep "22500000 cells.*--percent-limit" err &&
	pdprint --group --percent-limit 1 <square.hist >table && test "$(body table | wc -w)" = 501
'
test_expect_success '-T adds up the counts of each thread' '
	given recordings &&
	shows threads.data "-s comm" -T --percent-limit 100 <<-\EOF &&
	100.00% a,pp
	100.00% a,pp
	100.00% a,pp
	100 100 1000 0 0
	100 101 11 20 0
	EOF
	pdprint -T --pretty raw <hist >table && body table | grep -x "100 101 instructions 20" &&
	pdprint -T --format csv <hist >csv && grep -x "cycles,11,101,100" csv
'
test_expect_success '-T with no counts says how to record them' '
	given recordings &&
	pdhist -q -i in.data >hist && test_expect_code 1 pdprint -T <hist 2>err && grep "record -s" err
'
test_expect_success 'branches have both ends, and say whether they were mispredicted' '
	given recordings &&
	shows branches.data "-s symbol_from,symbol_to,mispredict" <<-\EOF
	75.00% [.] hot [.] warm N
	25.00% [.] warm [.] cold Y
	EOF
'
for flags in '-n --show-total-period --showcpuutilization' '--percent-limit 25' '-w 9,2' \
	'--percentage relative' '--percentage absolute' ''; do
	test_expect_success PERF "the rows are those of perf report --group $flags" '
		given recordings &&
		like_perf in.data "-s comm,dso,sym -d app" --group $flags
	'
done
test_expect_success PERF '-t and branches give the fields of perf report' '
	given recordings &&
	keys=symbol_from,symbol_to,mispredict &&
	perf report --stdio -i branches.data -b -s $keys -n >report &&
	body report | cut -d " " -f 1-7 | shows branches.data "-s $keys" -n &&
	perf report --stdio -i branches.data -b -s symbol_from -t , -n >report &&
	pdhist -i branches.data -s symbol_from | pdprint -t , -n >table &&
	body report | tr -d " " | cut -d , -f 1-3 >expect && body table | tr -d " " >actual && test_cmp expect actual
'
test_expect_success PERF '-T gives the counts of perf report' '
	given recordings &&
	perf report --stdio -i threads.data -T >report && pdhist -q -i threads.data | pdprint -T >table &&
	body report | grep "^100 " | sort >expect && body table | grep "^100 " | cut -d " " -f 1-4 >actual &&
	test -s actual && test_cmp expect actual
'
test_expect_success NATIVE 'wide and combining characters are measured as they are shown' '
	given recordings &&
	pdhist -q -i wide.data -s comm,pid >hist && pdprint <hist >table &&
	grep -x "    90.00%  日本語     1" table && grep -x "     9.60%  abcdef     2" table &&
	grep -x "     0.30%  e[^ ]*          3" table &&
	pdprint -w 0,3 <hist >table && grep -x "    90.00%  日     1" table
'
test_expect_success 'a terminal gets colour by share, unless NO_COLOR or --color says not' '
	given recordings &&
	pdhist -q -i wide.data -s comm,pid >hist &&
	on_terminal 80 "pdprint --no-pager -i hist" >table &&
	grep "\[31m *90.00%.\[m" table && grep "^ *0.10%  z" table &&
	on_terminal 80 "NO_COLOR=1 pdprint --no-pager -i hist" >table && pdprint <hist >plain &&
	test_cmp plain table &&
	on_terminal 80 "pdprint --no-pager --color never -i hist" >table && test_cmp plain table &&
	pdprint --stdio-color always <hist >table && grep "\[31m" table
'
test_expect_success 'lines fit a terminal, and are whole elsewhere' '
	given recordings &&
	pdhist -q -i wide.data -s dso,pid >hist &&
	on_terminal 40 "pdprint --no-pager --color never -i hist" >table &&
	grep "long.*\.\.\.    2$" table && test "$(wc -L <table)" = 40 &&
	pdprint <hist >table && grep "\(long\)\{30\}" table
'
test_expect_success 'a terminal gets the pager, which is waited for' '
	given recordings &&
	pdhist -q -i wide.data -s dso,pid >hist &&
	on_terminal 80 "PAGER=\"sleep 0.1; sed s/^/paged/\" pdprint -i hist" >table &&
	grep "^paged# Overhead" table &&
	on_terminal 80 "PAGER=false PD_PAGER= pdprint -i hist" >table && grep "^# Overhead" table &&
	on_terminal 80 "cat wide.pipe | PAGER=false pdprint" >table && grep cycles table
'
test_expect_success "a flag of pdhist's is refused with the advice to give it to pdhist" '
	given recordings &&
	pdhist -q -i wide.data -s dso,pid >hist &&
	for flag in -s --sort=dso --children --no-children -d -b --time --max-stack -U --samples; do
		test_expect_code 2 pdprint $flag <hist 2>err && grep -e "${flag%=*} is for pdhist" err ||
		return 1
	done
'
test_expect_success 'a flag that would do nothing, or a bad value, is refused' '
	given recordings &&
	pdhist -q -i wide.data -s dso,pid >hist &&
	for flags in "--group --format tsv" "-n --format folded" --source "--pretty raw" "-n --stats" \
		"-t , -w 3" "-w x" "--percent-limit 101" "--percentage some" "-g tall" "-D --format json"; do
		test_expect_code 2 pdprint $flags <hist 2>err && test -s err || return 1
	done &&
	test_expect_code 1 pdprint -n <in.pipe 2>err && grep "put pdhist before" err
'
test_done
