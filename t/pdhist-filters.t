#!/bin/sh
test_description='pdhist: filters and the key parent'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# server: in.* and in.hist, where a total of periods tells which samples are in it.
server() {
	program app "parse emit sys_read" && program lib.so "pack unpack" -shared &&
	synthesize <<-\EOF &&
		s = Stream("callchain", events=["cycles", "instructions"])
		s.execve(1, "server")
		app, lib = s.load(1, "app"), s.load(1, "lib.so", LIB_BASE)
		s.fork(1, 1, tid=2)
		s.comm(1, "worker", tid=2)
		s.fork(1, 3)
		main = app["main"] + 8
		for second, s.cpu, pid, tid, period, frames in (
		        (2, 0, 1, 1, 1, [app["parse"], main]),
		        (3, 1, 1, 2, 20, [lib["pack"], app["sys_read"] + 8, main]),
		        (4, 1, 3, 3, 300, [lib["unpack"], app["emit"] + 8, main]),
		        (5, 0, 3, 3, 4000, [0x1000, main])):
		    s.time = second * 10**9
		    s.sample(pid, period, *frames, tid=tid)
		s.sample(1, 50000, app["emit"], event=1)
		s.features[FEAT_NRCPUS] = pack("II", 2, 2)
		s.features[FEAT_SAMPLE_TIME] = pack("QQ", 2 * 10**9, s.time)
		s.save()
	EOF
	pdhist --sort comm,pid,tgid,cpu,dso,symbol -i in.data >in.hist &&
	printf "\357\273\277pack\r\n\r\nparse" >list
}

# total ARG...: the period of cycles that is left.
total() {
	rows event,period "$@" >periods && awk '$1 == "cycles" { n += $3 } END { print n + 0 }' periods
}

perf_total() {
	perf report -i in.data --stdio --no-children -g none -F period,comm -s comm "$@" >theirs 2>/dev/null &&
		awk '/^# Samples/ { on = /cycles/ } on && /^ *[0-9]/ { n += $1 } END { print n + 0 }' theirs
}

while read -r period flags; do
	test_expect_success "$flags leaves $period" '
		given server &&
		total -i in.data --sort comm $flags >actual && lines_are actual $period &&
		case $flags in
		--time*) test_expect_code 1 pdhist -i in.hist $flags >out 2>err && grep "needs the recording" err ;;
		*) total -i in.hist --sort comm $flags >actual && lines_are actual $period ;;
		esac
	'
	case $flags in *file:* | --symbol-filter*) continue ;; esac
	test_expect_success PERF "perf report $flags also leaves $period" '
		given server &&
		perf_total $flags -s comm,dso,sym >actual && lines_are actual $period
	'
done <<'EOF'
20 -c worker
320 -d lib.so
321 --dsos lib.so,app
301 -S parse,unpack
21 -S file://list
320 --symbol-filter pack
320 -C 1
4321 -C 0-1
21 --pid 1
4320 --tid 2,3
320 --time 2.5,4.5
4300 --time 3.5,
21 --time 50%/1
321 -U
300 -d lib.so --pid 3
20 -p ^sys_ -x
EOF

test_expect_success '-e keeps one event' '
	given server &&
	rows event,period -e instructions <in.pipe >actual && lines_are actual "instructions | 50000"
'

test_expect_success 'parent is the innermost function that matches' '
	given server &&
	rows parent,period -e cycles --sort parent -p "^(emit|main)$" <in.pipe >actual &&
	lines_are actual "main | 4021" "emit | 300" &&
	rows parent,period -e cycles --sort parent --no-stacks <in.pipe >actual &&
	lines_are actual "[other] | 4301" "sys_read | 20"
'

test_expect_success 'with --children, a filter picks rows and keeps what they call' '
	given server &&
	rows symbol,period,children_period -e cycles --children --sort sym -S emit,pack <in.pipe >rows &&
	sort rows >actual && lines_are actual "emit | 0 | 300" "pack | 20 | 20"
'

test_expect_success 'a filter that matches nothing says so, with near matches' '
	given server &&
	pdhist -S prase,pack <in.pipe >out 2>err && grep "prase: matches nothing; did you mean parse" err &&
	test "$(wc -l <err)" = 1 &&
	pdhist -d lib <in.pipe >out 2>err && grep "did you mean lib.so" err &&
	pdhist --time 100,200 <in.pipe >out 2>err && grep "samples run from 2.000001000" err
'

test_expect_success 'malformed lists are misuse' '
	given server &&
	for flags in "-C 3-1" "--pid x" "--time 5,1" "--time 200%" "-p (" "-c ,"; do
		test_expect_code 2 pdhist $flags <in.pipe >out || return 1
	done
'

test_expect_success 'a flag of pdprint says so' '
	given server &&
	for flags in -n "--format tsv" --percent-limit=1 "-g graph,0.5" -gflat; do
		test_expect_code 2 pdhist $flags <in.pipe >out 2>err && grep pdprint err || return 1
	done
'

test_expect_success 'what a recording lacks is named, with what to record' '
	synthesize <<-\EOF &&
	from rich import *
	s = RichStream(cpu=False)
	s.save("empty")
	s.rich_sample(1, 1, 0x1000)
	s.save("bare")
	EOF
	for flags in "--sort cpu" "-C 1" -b "--sort dso_to" "--sort parent" --children "--sort trace"; do
		test_expect_code 1 pdhist $flags <bare.pipe >out 2>err && grep "; record" err || return 1
	done &&
	pdhist <empty.pipe >out 2>err && grep "no samples; record" err
'

test_done
