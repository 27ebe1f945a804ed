#!/bin/sh
test_description="pdhist: other tools' profiles"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

FORMATS=$FIXTURES/formats
export FORMATS
built_with libjson-c && test_set_prereq JSON

# pprof FILE: run the Python on standard input, and save its profile p.
pprof() {
	{ echo "from make_pprof import *" && cat && echo "Path('$1').write_bytes(p.bytes())"; } | synthesize
}

cpu_profile() {
	pprof cpu.pb <<-\EOF
		p = Profile("samples/count", "cpu/nanoseconds")
		p.sample("leaf:3<work:9 main:20", 30, 300000000, route="/a")
		p.sample("work:10 main:20", 20, 200000000, route="/b", thread="pool")
		p.sample("leaf:3<work:9 main:20", 10, 100000000, route="/a")
	EOF
}

test_expect_success 'folded stacks add up, and have no keys but their functions' '
	folded -i "$FORMATS/stacks.folded" >actual &&
	lines_are actual "main;operator new(unsigned long) 2" "main;parse;read file 7" \
		"main;parse;read file;vfs_read 10" &&
	test_expect_code 1 pdhist -s comm -i "$FORMATS/stacks.folded" >out 2>err && grep "no key comm" err
'

test_expect_success 'folded stacks with two counts cost a warning, and a name that ends in a number none' '
	printf "main;parse 10 20\nmain;emit 5 5\n" | pdhist >out 2>err && grep "two numbers.*--diff" err &&
	printf "main;worker 1 20\nmain;emit 5\n" | pdhist >out 2>err && test_must_be_empty err
'

test_expect_success 'a text may be compressed, in UTF-16, or have a BOM, CRLF or CR' '
	folded -i "$FORMATS/stacks.folded" >expected &&
	for change in gzip zstd "iconv -t UTF-16" "sed s/$/\\r/" "tr \\n \\r" "sed 1s/^/\\xef\\xbb\\xbf/" \
		"head -c -1"; do
		$change <"$FORMATS/stacks.folded" | folded >actual && test_cmp expected actual || return 1
	done
'

test_expect_success 'our own folded stacks come back the same' '
	folded -i "$FIXTURES/histogram-3.pipe" 2>/dev/null >expected && test -s expected &&
	folded <expected >actual && test_cmp expected actual
'

test_expect_success 'a bad line is named, and the rest is kept' '
	printf "a title\na;b 3\n{main};c 1\nx 99999999999999999999\na\0 5\na;b 1\n" >bad &&
	test_expect_code 1 pdhist -i bad >out 2>err &&
	grep "line 1: expected a stack" err && grep "line 4: .*too large" err && grep "line 5: .*NUL" err &&
	test_expect_code 1 pdprint --format folded <out >actual && lines_are actual "a;b 4" "{main};c 1"
'

test_expect_success 'other text, and a cut gzip file, are errors' '
	echo "Dear reader," | test_expect_code 1 pdhist >out 2>err && grep "nor is it folded stacks" err &&
	seq 90000 | sed "s/.*/f& &/" | gzip | head -c 200000 >cut.gz &&
	test_expect_code 1 pdhist -i cut.gz >out 2>err && grep "gzip data is cut off" err &&
	pdprint --format folded <out 2>err | grep -x "f1000 1000"
'

test_expect_success 'names stay text' '
	printf "a\033[2J;<script>x</script> 3\n" | pdhist >in.hist &&
	pdprint --format flamegraph <in.hist >out && pdprint --format html <in.hist >>out &&
	pdprint <in.hist | grep -F "a\\x1b[2J" >>out &&
	! grep -a -e "$(printf "\033")" -e "<script>x" out
'

test_expect_success "perf script's text keeps threads, times, lines and inlined frames" '
	rows event,period,comm,tgid,pid,cpu,dso,symbol -s comm,tgid,pid,cpu,dso,symbol -i "$FORMATS/script.txt" \
		>actual 2>err &&
	lines_are actual \
		"cpu-clock:pppH | 750000 | sshd: root | 12 | 12 | 0 | app (deleted) | Shop::sell(int) const" \
		"cpu-clock:pppH | 250000 | Web Content 2 | 10 | 11 | 1 | [kernel.kallsyms] | handle_mm_fault" \
		"sched:sched_switch | 1 | sshd: root | 12 | 12 | 0 | [kernel.kallsyms] | __schedule" &&
	grep "12 samples or other records were lost" err &&
	folded -q -e cpu-clock --time +0,+1 -i "$FORMATS/script.txt" >actual &&
	lines_are actual "Web Content 2;main;Shop::sell(int) const;leaf;handle_mm_fault 250000" &&
	rows trace -q -s trace -e sched:sched_switch -i "$FORMATS/script.txt" >actual &&
	lines_are actual "prev_comm=sshd next_pid=7" &&
	rows time,period -q --interval 1s -e cpu-clock -s comm -i "$FORMATS/script.txt" >actual &&
	lines_are actual "5.000100000 | 250000" "6.000100000 | 750000"
'

test_expect_success "perf script's text may lack stacks, periods and times" '
	printf "%16s %5d %17s %s\n" gzip 7 401130 add gzip 7 4011d4 add "Web Co 12" 8 4011e0 "[unknown]" >text &&
	rows event,period,comm,symbol <text >actual &&
	lines_are actual "samples | 2 | gzip | add" "samples | 1 | Web Co 12 | [unknown]" &&
	printf "\n\t  10 leaf\n\t  20 main\n\n" | folded >actual && lines_are actual "main;leaf 1" &&
	test_expect_code 1 pdhist <rows.tsv >out 2>err && grep "this is text" err
'

test_expect_success 'a profile with no times refuses --time, and pdprint sends a profile to pdhist' '
	test_expect_code 1 pdhist --time +5,+6 -i "$FORMATS/heap.pb.gz" >out 2>err && grep "no key time" err &&
	test_expect_code 1 pdprint -i "$FORMATS/heap.pb.gz" >out 2>err && grep "give it to pdhist" err
'

test_expect_success 'the text of --samples comes back the same' '
	pdhist -q --samples -i "$FORMATS/script.txt" -e cpu-clock | pdprint -q >text && grep main text &&
	folded -q -e cpu-clock -i "$FORMATS/script.txt" >expected && folded -i text >actual &&
	test_cmp expected actual
'

test_expect_success 'pprof keeps samples, lines, inlined frames and labels' '
	given cpu_profile && folded -i cpu.pb >actual &&
	lines_are actual "[unknown];main;work;leaf 400000000" "pool;main;work 200000000" &&
	gzip <cpu.pb | rows event,samples,symbol,srcline,trace:route -s symbol,srcline,trace:route >actual &&
	lines_are actual "cpu-clock | 40 | leaf | app.go:3 | /a" "cpu-clock | 20 | work | app.go:10 | /b"
'

test_expect_success 'each sample type is an event with its unit, and the default comes first' '
	pdhist -i "$FORMATS/heap.pb.gz" >in.hist && pdprint -g none <in.hist >out &&
	grep "^# [SE]" out | head -4 >actual &&
	lines_are actual "# Samples: an unknown number, of event '\''alloc_space'\''" \
		"# Event count (approx.): 3072 bytes" \
		"# Samples: an unknown number, of event '\''alloc_objects'\''" "# Event count (approx.): 5" &&
	pdprint -q --format flamegraph <in.hist | grep "3,072 bytes"
'

test_expect_success 'samples with a period of time are CPU time' '
	pprof in.pb <<-\EOF &&
		p = Profile("samples/count", period=10, period_type="cpu/milliseconds")
		p.sample("main:1", 3)
	EOF
	rows event,samples,period -i in.pb >actual && lines_are actual "cpu-clock | 3 | 30000000"
'

test_expect_success 'a negative value, and a cut profile, are errors that keep the rest' '
	pprof in.pb <<-\EOF &&
		p = Profile("cpu/nanoseconds")
		p.sample("a:1", -3), p.sample("b:1", 5), p.sample("last:1", 1)
	EOF
	head -c -2 in.pb | test_expect_code 1 pdhist >out 2>err &&
	grep "1 samples with negative" err && grep "cut off" err &&
	test_expect_code 1 pdprint --format folded <out >actual && lines_are actual "b 5" "[unknown] 1"
'

test_expect_success JSON 'in a .cpuprofile a sample lasts until the next, and idle time is a wait' '
	folded -e cpu-clock -i "$FORMATS/app.cpuprofile" >actual &&
	lines_are actual "(garbage collector) 1000000" "js::(anonymous):/my app/a.js 1000000" \
		"js::(anonymous):/my app/a.js;js::größe:/my app/a.js 3000000" &&
	rows period,srcline -s srcline --symbol-filter größe -i "$FORMATS/app.cpuprofile" >actual &&
	lines_are actual "2000000 | a.js:8" "1000000 | a.js:9" &&
	folded --wall -i "$FORMATS/app.cpuprofile" | grep -x "(idle) 1000000"
'

test_expect_success JSON 'a regular expression is no function of JavaScript' '
	sed "s/(garbage collector)/RegExp: a+b/" "$FORMATS/app.cpuprofile" | folded -e cpu-clock >actual &&
	grep -Fx "RegExp: a+b 1000000" actual
'

test_expect_success JSON 'bad JSON is named by its line' '
	sed "3s/}},/}}:/" "$FORMATS/app.cpuprofile" | test_expect_code 1 pdhist >out 2>err && grep "line 3: bad JSON" err
'

clock_recording() {
	program app "work" && synthesize <<-\EOF
		from waits import Timed
		EVENTS["cpu-clock"] = 0
		s = Timed("callchain", events=["cpu-clock"])
		s.execve(1, "app")
		app = s.load(1, "app")
		s.sample(1, 7, app["work"], app["main"] + 8)
		s.save()
	EOF
}

test_expect_success 'CPU time merges with a recording, in either order' '
	given cpu_profile && given clock_recording &&
	for inputs in "-i cpu.pb -i in.data" "-i in.data -i cpu.pb"; do
		rows period,symbol --no-inline -s symbol $inputs >actual && lines_are actual "600000007 | work" ||
			return 1
	done
'

test_expect_success 'a recording keeps its keys and its number of samples beside folded stacks' '
	given clock_recording && pdhist -i "$FORMATS/stacks.folded" -i in.data | pdprint -g none >out &&
	grep "Samples: 1 of event .cpu-clock" out && grep "Command  *Shared Object" out &&
	pdhist -i "$FORMATS/stacks.folded" >saved && folded -i "$FORMATS/stacks.folded" -i saved | grep -x "main;parse;read file 14"
'

test_expect_success "a pprof's inlined rows are not compared with a recording's, until --no-inline" '
	given cpu_profile && given clock_recording && pdhist -s symbol -i cpu.pb >old.hist &&
	pdhist -s symbol -i in.data >new.hist &&
	test_expect_code 1 pdprint -i new.hist --diff old.hist --fail-above 3 >out 2>err && grep -e --no-inline err &&
	rows period,symbol --no-inline -s symbol -i cpu.pb >actual && lines_are actual "600000000 | work"
'

test_expect_success 'with an unknown number of samples, nothing is significant and no gate judges' '
	echo "a 1000000
b 1000000" | pdhist >old.hist && echo "a 9000000
b 1000000" | pdhist >new.hist &&
	pdprint -i new.hist --diff old.hist --format tsv | columns change,significant >actual &&
	lines_are actual "40.00 | 0" "-40.00 | 0" &&
	test_expect_code 1 pdprint -i new.hist --diff old.hist --fail-slower 5 >out 2>err &&
	grep "does not give its number of samples" err
'

test_expect_success PERF 'perf reads the histogram of a profile' '
	pdhist -i "$FORMATS/stacks.folded" | perf report -i - --stats >out && grep ATTR out
'

test_done
