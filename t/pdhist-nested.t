#!/bin/sh
test_description='timed calls within timed calls count once, and some calls have no duration'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/terminal.sh
. "$TESTS/lib/terminal.sh"
# shellcheck source=t/lib/browsers.sh
. "$TESTS/lib/browsers.sh"

built_with libz && test_set_prereq ZLIB
built_with libncursesw && command -v tmux >/dev/null && test_set_prereq BROWSER

# nested [ORDER [FIELD]]: in.pipe, of 10 ms.  Outer takes all that, and calls itself for 4 ms.
# Each of the two calls inner, for 3 and for 2 ms.  Two calls of jumps have no duration.
nested() {
	program app "outer inner jumps" && synthesize "${1:-little}" "${2:-callchain}" <<-\EOF
		import sys
		from nested import Timed
		byte_order(sys.argv[1])
		s = Timed(sys.argv[2])
		app = s.load(1, "app")
		outer, inner, jumps, main = (app[name] + 8 for name in ("outer", "inner", "jumps", "main"))
		s.call(3000, inner, outer, main, arg1=1)
		s.call(2000, inner, outer, outer, main, arg1=2)
		s.call(4000, outer, outer, main, nested=2000, arg1=4)
		s.call(10000, outer, main, nested=7000, recursive=4000, arg1=8)
		s.call(0, jumps, main)
		s.call(0, jumps, main)
		s.save()
	EOF
}

has_whole_lines() {
	lines_are "$1" "outer | 100.00 | 2 | 10000000" "inner | 50.00 | 2 | 5000000" "jumps | 0.00 | 2 | 0"
}

has_self_stacks() {
	lines_are "$1" "main;jumps 0" "main;outer 3000000" "main;outer;inner 3000000" \
		"main;outer;outer 2000000" "main;outer;outer;inner 2000000"
}

test_expect_success 'a line by function has whole durations, and recursion counts once' '
	for form in "little callchain" "little flat" "big callchain"; do
		given nested $form && for flags in "" --latency "--time 0,"; do
			rows symbol,overhead,samples,period -s symbol $flags <in.pipe >actual &&
			has_whole_lines actual || return
		done
	done &&
	rows period -s addr <in.pipe >actual && lines_are actual 10000000 5000000 0 &&
	pdprint -g none --showcpuutilization <rows.hist >out && grep "count (approx.): 10000000$" out &&
	body out | head -1 | grep "^100.00% 0.00% 100.00% "
'

test_expect_success 'stacks and totals have each nanosecond once' '
	given nested && folded -s symbol <in.pipe >actual && has_self_stacks actual &&
	pdprint --format flamegraph <folded.hist >out && grep "outer (10.0 ms, 4 samples, 100.00%)" out &&
	rows overhead,period -s pid <in.pipe >actual && lines_are actual "100.00 | 10000000" &&
	rows symbol,period,children_period --children -s symbol <in.pipe >actual &&
	lines_are actual "outer | 5000000 | 10000000" "main | 0 | 10000000" "inner | 5000000 | 5000000" "jumps | 0 | 0"
'

test_expect_success ZLIB 'pprof has each nanosecond once' '
	given nested && pdhist -s symbol <in.pipe | pdprint --format pprof >out.gz &&
	"$PYTHON" "$TESTS/lib/pprof.py" <out.gz >out &&
	awk "/^sample/ { period += \$2 } END { print period }" out >actual &&
	lines_are actual 10000000
'

test_expect_success BROWSER 'the browser shows self times' '
	given nested && pdhist -s symbol <in.pipe >in.hist && begin "pdprint --tui -i in.hist" &&
	sees "50.00% .*outer" && sees " 0.00% .*jumps"
'

page_has_self_times() {
	synthesize <<-\EOF
		from browser import Browser
		with Browser(1280, 900) as b:
		    b.open("in.html")
		    rows = {row["Symbol"]: [row[c] for c in ("Self", "Total", "Samples", "Mean")] for row in b.rows("rows")}
		    assert rows["outer"][:3] == ["50.00%", "100.00%", "2"], rows
		    assert rows["jumps"] == ["0.00%", "0.00%", "2", ""], rows
	EOF
}
test_in_browsers 'the page shows self times and totals' '
	given nested && pdhist --latency --detail -s symbol <in.pipe | pdprint -o in.html && page_has_self_times
'

test_expect_success 'distributions, --min-period and --samples have whole durations' '
	given nested && rows symbol,samples,mean,max --latency -s symbol <in.pipe >actual &&
	lines_are actual "outer | 2 | 7000000 | 10000000" "inner | 2 | 2500000 | 3000000" "jumps | 2 |  | " &&
	rows period --samples <in.pipe >actual && lines_are actual 3000000 2000000 4000000 10000000 0 0 &&
	pdprint <rows.hist | grep " 10000000 call-time" &&
	rows period --samples --min-period 4ms <in.pipe >actual && lines_are actual 4000000 10000000 &&
	folded --samples -s symbol <in.pipe >each && uniq each >actual && has_self_stacks actual
'

test_expect_success 'self times and whole durations survive regrouping and merging' '
	given nested && for flags in "-s pid,symbol" --detail "--interval 3ms" "--detail --interval 3ms" --samples; do
		pdhist $flags <in.pipe >first.hist &&
		rows symbol,overhead,samples,period -s symbol <first.hist >actual && has_whole_lines actual &&
		folded -s symbol <first.hist >actual && has_self_stacks actual || return
	done &&
	rows overhead,period -s symbol -i first.hist -i in.pipe >actual &&
	lines_are actual "100.00 | 20000000" "50.00 | 10000000" "0.00 | 0"
'

test_expect_success '--diff compares whole durations, also of several runs' '
	given nested && pdhist -s symbol <in.pipe >one.hist && cat one.hist one.hist >two.hist &&
	pdprint --diff two.hist --show-total-period --format tsv <one.hist >out &&
	columns symbol,period_before,period_after <out | grep -x "outer | 10000000 | 10000000"
'

test_expect_success 'no share passes 100% when a filter leaves out the inner calls' '
	given nested && rows overhead,period -s symbol -S outer <in.pipe >actual && lines_are actual "100.00 | 10000000"
'

test_expect_success 'a weight has no nesting' '
	given nested && rows symbol,period -s symbol --weight arg1 <in.pipe >actual &&
	lines_are actual "outer | 12" "inner | 3" "jumps | 0"
'

test_expect_success 'nesting that is longer than its call is clamped' '
	synthesize <<-\EOF &&
		from nested import Timed
		s = Timed()
		s.call(5, 0x1000, nested=9)
		s.call(5, 0x2000, nested=2, recursive=9)
		s.save()
	EOF
	for flags in "" "--time 0,"; do
		rows period -q -s addr $flags <in.pipe >actual && lines_are actual 5000 3000 &&
		rows period -q -s pid $flags <in.pipe >actual && lines_are actual 3000 || return
	done
'

test_expect_success 'every format shows a function whose calls have no duration' '
	given nested && pdhist --latency --detail -s symbol -S jumps <in.pipe >in.hist &&
	pdprint --distribution -g none <in.hist | body >actual && lines_are actual "0.00% 2 - - - - - [.] jumps" &&
	pdprint --format csv <in.hist | grep -x "call-time,0.00,2,0,,,,,,jumps" &&
	pdprint --format json <in.hist | grep "\"samples\":2,\"period\":0,\"symbol\":\"jumps\"" &&
	for format in table folded flamegraph html; do
		pdprint --format $format <in.hist >out && ! grep -w -e nan -e inf out || return
	done &&
	pdprint --diff in.hist <in.hist >out && grep jumps out && ! grep -w -e nan -e inf out
'

test_expect_success 'calls take the fast path, which agrees with the general one' '
	program app "f0 f1 f2 f3" && synthesize <<-\EOF &&
		import random
		from nested import Timed
		r, s = random.Random(1), Timed("callchain")
		image = s.load(1, "app")
		places = [image[f"f{n}"] + 8 for n in range(4)]
		for n in range(5000):
		    length, tid = int(r.lognormvariate(3, 2)), r.randrange(1, 600)
		    nested = r.choice([0, r.randint(0, length)])
		    s.cpu = r.randrange(2)
		    s.call(length, *r.sample(places, 2), nested=nested, recursive=r.randint(0, nested), tid=tid)
		    if n % 500 == 0:
		        s.comm(1, f"name{n}", tid)
		s.save()
	EOF
	for flags in "-s symbol" "-s comm,pid,cpu,symbol" "--no-stacks -s symbol" "--children -s symbol"; do
		pdhist -v --latency $flags <in.pipe >fast.hist 2>err && grep " 5000 samples took the fast path" err &&
		PD_NO_SHORTCUTS=1 pdhist --latency $flags <in.pipe >general.hist &&
		pdprint --format tsv <general.hist >expect && pdprint --format tsv <fast.hist >actual &&
		test_cmp expect actual || return
	done
'

test_done
