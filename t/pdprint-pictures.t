#!/bin/sh
test_description='pdprint: what a flame graph draws with no scripts'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# histograms: NAME.hist, with its NAME.pipe and NAME.syms; flat.hist is in.hist without stacks.
histograms() {
	synthesize <<-\EOF &&
		from pictures import *
		save_stacks("in", {b"main;parse;copy": 30, b"main;parse": 10, b"main;draw;copy": 60}, {b"main": 1})
		save_stacks("old", {b"main;parse;copy": 140, b"main;parse": 20, b"main;gone": 40})
		save_stacks("odd", dict.fromkeys(ODD_NAMES, 1), comm=b"<&>")
		save_stacks("many", many_stacks(20000, 12, 500))
		save_stacks("none", {})
	EOF
	for name in in old odd many none; do
		pdhist -q --kallsyms $name.syms <$name.pipe >$name.hist || return 1
	done && pdhist --no-stacks <in.hist >flat.hist
}

# draw [ARG...]: write out.svg, and list its boxes as "row left-right class title", in percent.
draw() {
	pdprint --format flamegraph "$@" >out.svg && synthesize >actual <<-\EOF
		from pictures import *
		drawn = boxes("out.svg")
		top = min((box[3] for box in drawn), default=0)
		for title, tone, x, y, width in drawn:
		    left, right = round((x - 12) / 11.76), round((x - 12 + width) / 11.76)
		    print((y - top) // 17, f"{left}-{right}", tone if tone[0] in "rb" else tone[0], title)
	EOF
}

test_expect_success 'boxes stand on their callers in name order, as wide as their period' '
	given histograms &&
	draw <in.hist 2>err && grep "leaves out instructions" err &&
	lines_are actual "4 0-100 c all (3 samples, 100.00%)" "3 0-100 c app (3 samples, 100.00%)" \
		"2 0-100 k main (3 samples, 100.00%)" \
		"1 0-60 k draw (1 sample, 60.00%)" "0 0-60 k copy (1 sample, 60.00%)" \
		"1 60-100 k parse (2 samples, 40.00%)" "0 60-90 k copy (1 sample, 30.00%)"
'

test_expect_success '-G merges the leaves, and hangs their callers from them' '
	given histograms &&
	draw -G <in.hist && grep -v -e app -e main actual >leaves &&
	lines_are leaves "0 0-100 c all (3 samples, 100.00%)" "1 0-90 k copy (2 samples, 90.00%)" \
		"2 0-60 k draw (1 sample, 60.00%)" "2 60-90 k parse (1 sample, 30.00%)" \
		"1 90-100 k parse (1 sample, 10.00%)"
'

test_expect_success '--percent-limit leaves out narrow boxes' '
	given histograms &&
	draw --percent-limit 35 <in.hist && grep -q "parse (2 samples" actual &&
	test "$(grep -c copy actual)" = 1
'

test_expect_success '--percentage chooses what a filtered graph is a share of' '
	given histograms &&
	pdhist -q --kallsyms in.syms -S copy <in.pipe >copy.hist &&
	draw <copy.hist && grep -q "draw (1 sample, 60.00%)" actual &&
	draw --percentage relative <copy.hist && grep -q "draw (1 sample, 66.67%)" actual
'

test_expect_success '--diff is red where a share grew and blue where it fell' '
	given histograms &&
	draw --diff old.hist <in.hist && sed 1,2d actual >changes &&
	lines_are changes "2 0-100 r0 main (3 samples, 100.00%, +0.00 points)" \
		"1 0-60 r5 draw (1 sample, 60.00%, +60.00 points)" \
		"0 0-60 r5 copy (1 sample, 60.00%, +60.00 points)" \
		"1 60-100 b4 parse (2 samples, 40.00%, -40.00 points)" \
		"0 60-90 b4 copy (1 sample, 30.00%, -40.00 points)" &&
	grep "20.00% of the baseline is in stacks that are gone" out.svg &&
	draw -G --diff old.hist <in.hist && grep "^1 0-90 r. copy .* +20.00 points" actual
'

test_expect_success '--diff refuses a baseline that cannot be compared' '
	given histograms &&
	test_expect_code 1 pdprint --format flamegraph --diff old.hist <flat.hist 2>err &&
	grep "only the baseline has stacks" err &&
	pdhist -e instructions <in.hist >other.hist &&
	test_expect_code 1 pdprint --format flamegraph --diff old.hist <other.hist 2>err &&
	grep instructions err
'

test_expect_success 'user, kernel, JIT and unknown code each have a colour' '
	program prog work && synthesize <<-\EOF &&
		s = Stream("callchain")
		image, kernel = s.load(1, "prog"), 0xFFFFFFFF81000000
		s.kernel(kernel, 0x1000)
		write_kallsyms("syms", {"T _text": kernel, "T fault": kernel + 64, "T _etext": kernel + 99})
		s.mmap(1, 0x10000, 0x1000, 0, "//anon")
		s.mmap(1, 0x20000, 0x1000, 0, "/no/such/lib.so")
		s.sample(1, 1, kernel + 70, 0x10010, 0x20010, 0x30, image["work"] + 4)
		s.save("kinds")
	EOF
	pdhist -q --kallsyms syms -s dso,symbol <kinds.pipe >kinds.hist && draw <kinds.hist &&
	cut -d " " -f 3,4 actual | sed "s/^j .*/j/" >kinds &&
	lines_are kinds "c all" "u work" "x [unknown]" "u [lib.so]" j "k fault"
'

test_expect_success 'a histogram with no stacks gives commands and functions' '
	given histograms &&
	draw <flat.hist &&
	lines_are actual "2 0-100 c all (3 samples, 100.00%)" "1 0-100 c app (3 samples, 100.00%)" \
		"0 0-90 k copy (2 samples, 90.00%)" "0 90-100 k parse (1 sample, 10.00%)"
'

test_expect_success 'an empty histogram gives a picture that says so' '
	given histograms &&
	draw <none.hist && test_must_be_empty actual && grep ">0 samples" out.svg
'

test_expect_success 'any name stays text, in good XML' '
	given histograms &&
	draw <odd.hist && synthesize <<-\EOF
		from pictures import *
		names = [box[0].rsplit(" (", 1)[0] for box in boxes("out.svg")]
		assert sorted(names) == sorted(["all", "<&>", *ODD_SHOWN]), names
	EOF
'

test_expect_success 'many stacks make a file of moderate size, with every sample counted' '
	given histograms &&
	draw <many.hist && grep "all (20,000 samples, 100.00%)" actual &&
	test "$(wc -l <actual)" -gt 500 && test "$(wc -l <actual)" -le 4001 &&
	test "$(wc -c <out.svg)" -lt 1500000
'

test_done
