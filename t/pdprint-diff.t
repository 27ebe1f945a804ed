#!/bin/sh
test_description='pdprint --diff and its gates'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# profile NAME FUNCTION=SAMPLES...: build app anew with those functions, and write NAME.hist.
profile() {
	program app "$(shift && echo "$@" | sed 's/=[0-9]*//g')" && synthesize "$@" <<-\EOF && pdhist <in.pipe >"$1.hist"
		import sys
		s = Stream()
		s.execve(1, "app")
		app = s.load(1, "app", build_id=True)
		for name, count in (word.split("=") for word in sys.argv[2:]):
		    address = app[name]
		    for _ in range(int(count)):
		        s.sample(1, 10, address)
		s.save()
	EOF
}

old_and_new() {
	profile old parse=500 emit=400 gone=100 && profile new fresh=20 emit=820 parse=1160
}

test_expect_success 'rows are matched by name across builds, largest change first' '
	given old_and_new &&
	pdprint --diff old.hist --format tsv <new.hist >out &&
	columns symbol,before,after,change,significant <out >actual &&
	lines_are actual "gone | 10.00 | 0.00 | -10.00 | 1" "parse | 50.00 | 58.00 | 8.00 | 1" \
		"emit | 40.00 | 41.00 | 1.00 | 0" "fresh | 0.00 | 1.00 | 1.00 | 1"
'

test_expect_success 'the table and json say the same, and --percent-limit applies' '
	given old_and_new &&
	pdprint --diff old.hist --percent-limit 5 <new.hist >out &&
	grep "50.00% *58.00% *+8.00 \* *app *app *parse" out && ! grep fresh out &&
	pdprint --diff old.hist --format json <new.hist >out && grep "\"change\":8.00,.*\"symbol\":\"parse\"" out
'

test_expect_success '--fail-above exits 3 for growth past it, and names the row' '
	given old_and_new &&
	test_expect_code 3 pdprint --diff old.hist --fail-above 5 <new.hist >out 2>err &&
	grep "parse: grew from 50.00% to 58.00%" err && test "$(wc -l <err)" = 1 && grep parse out &&
	pdprint --diff old.hist --fail-above 9 <new.hist >out
'

test_expect_success '--fail-above passes growth that sampling noise explains' '
	given old_and_new &&
	profile few parse=28 emit=12 && pdprint --diff old.hist --fail-above 5 <few.hist >out 2>err &&
	grep "+20.00  " out && grep "parse: grew from 50.00% to 70.00% .* noise explains that" err
'

test_expect_success 'a baseline may have more keys, but not fewer' '
	given old_and_new &&
	pdhist --sort symbol <new.hist >symbols.hist &&
	pdprint --diff old.hist <symbols.hist >out && grep "+8.00 \* *parse" out &&
	test_expect_code 1 pdprint --diff symbols.hist <new.hist 2>err && grep "lacks the key comm" err
'

test_expect_success '--diff refuses a cut baseline, a recording, and sides with no event in common' '
	given old_and_new &&
	head -c -20 old.hist >cut.hist && test_expect_code 1 pdprint --diff cut.hist --fail-above 1 <new.hist 2>err &&
	grep "cut.hist: byte [0-9]" err &&
	test_expect_code 1 pdprint --diff in.pipe <new.hist 2>err && grep "no histogram" err &&
	test_expect_code 1 pdprint --diff old.hist <in.pipe 2>err && grep "put pdhist" err &&
	pdhist --no-stacks --sort symbol -i "$FIXTURES/histogram-1.pipe" >other.hist &&
	test_expect_code 1 pdprint --diff old.hist <other.hist 2>err && grep "no event" err &&
	test_expect_code 2 pdprint --fail-above 1 <new.hist
'

test_expect_success '--fail-above cannot judge a few samples, or a run that lost many' '
	profile many parse=4000 && profile tiny parse=2 emit=1 &&
	test_expect_code 1 pdprint --diff many.hist --fail-above 5 <tiny.hist >out 2>err &&
	grep "cannot judge: the input has too few samples of cycles (3," err && ! grep grew err &&
	profile some parse=38 emit=3 &&
	test_expect_code 1 pdprint --diff many.hist --fail-above 5 <some.hist >out 2>err &&
	grep "cannot judge: app app emit has too few" err &&
	profile half parse=500 emit=500 && synthesize <<-\EOF &&
	s = Stream()
	s.lost(3000)
	s.save("lost")
	EOF
	pdhist -i half.hist -i lost.pipe >lossy.hist &&
	test_expect_code 1 pdprint --diff many.hist --fail-above 5 <lossy.hist >out 2>err &&
	grep "cannot judge: the input lost 3000 of 4000" err && ! grep grew err
'

# runs NAME PARSE...: NAME has a run for each count of samples in parse, beside 1000 in emit.
runs() {
	side=$1 && shift && : >"$side" && for count; do
		test -f "run$count.hist" || profile "run$count" "parse=$count" emit=1000 || return 1
		cat "run$count.hist" >>"$side"
	done
}

test_expect_success '--fail-slower fails a larger total, names the cause, and passes a smaller one' '
	runs before 1000 && runs after 1600 &&
	test_expect_code 3 pdprint --diff before --fail-slower 10 <after >out 2>err &&
	grep "cycles grew by 30.0%, from 20,000 to 26,000, .*only sampling noise" err &&
	grep "parse: 100% of the growth, from 10,000 to 16,000" err && ! grep emit err &&
	grep "Total before: 20,000$" out && grep "Total after:  26,000, +30.0%" out &&
	pdprint --diff before --fail-slower 31 <after >out 2>err &&
	pdprint --diff after --fail-slower 0 <before >out 2>>err && test_must_be_empty err &&
	test_expect_code 2 pdprint --fail-slower 10 <after
'

test_expect_success 'slow outliers neither fail a change nor hide one' '
	runs steady 1000 1000 1000 1000 1000 && runs jolted 1000 9000 1000 9000 1000 &&
	runs slower 1600 1600 1600 && pdprint --diff steady --fail-slower 10 <jolted >out &&
	test_expect_code 3 pdprint --diff jolted --fail-slower 10 <slower >out &&
	grep "Total before: 20,000 (mean of the fastest 3 of 5 runs" out
'

test_expect_success 'growth within the spread of the runs passes, with a warning' '
	runs noisy 200 1100 1700 && runs slower 1600 &&
	pdprint --diff noisy --fail-slower 10 <slower >out 2>err && grep "30.0%, but noise explains" err
'

test_expect_success 'growth that only noise may have taken past the limit passes, with a warning' '
	runs before 900 1000 1100 && runs after 1500 1600 1700 &&
	pdprint --diff before --fail-slower 29 <after >out 2>err && grep "30.0%, .* noise of the limit" err &&
	test_expect_code 3 pdprint --diff before --fail-slower 27 <after >out
'

test_expect_success '--fail-slower cannot judge a short run, and never passes a lossy one' '
	runs before 1000 && profile tiny parse=3 && cat before tiny.hist tiny.hist >short &&
	test_expect_code 1 pdprint --diff short --fail-slower 10 <before >out 2>err &&
	grep "fail-slower cannot judge: the baseline has too few samples of cycles (3," err &&
	echo "s = Stream(); s.lost(500); s.save(\"lost\")" | synthesize &&
	pdhist -i before -i lost.pipe >lossy && cat before lossy before >after &&
	test_expect_code 1 pdprint --diff before --fail-slower 10 <after >out 2>err &&
	grep "cannot judge: the input lost 500 of 2500" err
'

# unjudged BASELINE INPUT REASON [GATE]: that gate, or else each, gives the reason and exits 1.
unjudged() {
	for gate in ${4:-above slower}; do
		test_expect_code 1 pdprint --diff "$1" "--fail-$gate" 10 <"$2" >out 2>err &&
			grep "fail-$gate cannot judge: $3" err || return 1
	done
}

# altered NAME PYTHON: NAME is a run of 100 samples, with what the statement does to them.
altered() {
	synthesize "$2" <<-\EOF && pdhist -q -s tgid <in.pipe >"$1"
		import sys
		s, count, period = Stream(), 100, 10
		exec(sys.argv[1])
		for _ in range(count):
		    s.sample(1, period, 64)
		s.save()
	EOF
}

test_expect_success 'a short, lossy, weightless or throttled run passes neither gate, even where nothing seems to have grown' '
	altered good pass && pdprint --diff good --fail-above 10 --fail-slower 10 <good >out &&
	altered poor "count = 29" && unjudged good poor "the input has too few samples" &&
	unjudged poor good "the baseline has too few samples" &&
	altered poor "s.lost(2)" && unjudged good poor "the input lost 2 of 102" &&
	altered poor "period = 0" && unjudged poor good "in the baseline, the samples of cycles weigh nothing" &&
	altered poor "for _ in 1, 2: s._add(THROTTLE, 0, bytes(24), 1, 1)" &&
	unjudged good poor "the input was throttled 2 times"
'

test_expect_success '--fail-slower cannot judge an empty run, and --diff leaves it out' '
	runs before 1000 1000 && runs after 1600 1600 && echo "Stream().save()" | synthesize &&
	pdhist -q <in.pipe >empty && cat empty after >first && cat after empty >last &&
	for input in first last; do
		unjudged before $input "the input has a run with no samples" slower &&
		unjudged $input after "the baseline has a run with no samples" slower &&
		pdprint --diff before <$input >out 2>err && grep "left out (1 of 3)" err &&
		grep "Total after:  26,000 (mean of 2 runs" out || return 1
	done
'

# lengths NAME SAMPLES...: NAME has a run of each length.
lengths() {
	side=$1 && shift && : >"$side" && for count; do
		test -f "$count" || altered "$count" "count = $count" || return 1
		cat "$count" >>"$side"
	done
}

test_expect_success 'runs that ended early decide no verdict' '
	lengths steady 1000 1000 1000 1000 1000 && lengths most 40 40 40 3000 3000 &&
	unjudged steady most "cycles changed by -96.0%, but by +200.0% .* the input (3 of 5)" slower &&
	unjudged most steady ".* the baseline (3 of 5)" slower &&
	lengths some 1300 1300 1300 600 600 && unjudged steady some ".* by +30.0% .* (2 of 5)" slower &&
	lengths both 40 40 40 1000 1000 && unjudged both most ".* by +200.0%" slower &&
	lengths harmless 1000 1000 1000 1000 40 && pdprint --diff steady --fail-slower 10 <harmless >out &&
	lengths faster 400 400 400 400 400 && pdprint --diff steady --fail-slower 10 <faster >out
'

test_expect_success 'noise does not excuse a doubling' '
	lengths before 1000 1990 && lengths after 3100 &&
	unjudged before after "cycles grew by 107.4%, and noise explains" slower
'

test_expect_success 'doubt about one event does not undo the proof from another' '
	synthesize <<-\EOF &&
	for name, count in ("old", 100), ("new", 200):
	    s = Stream(events=("cycles", "instructions"))
	    for n in range(count):
	        s.sample(1, 10, 64, event=n < 3)
	    s.save(name)
	EOF
	pdhist -s tgid <old.pipe >old && pdhist -s tgid <new.pipe >new &&
	unjudged old old "the baseline has too few samples of instructions .* pdhist -e" &&
	test_expect_code 3 pdprint --diff old --fail-above 5 --fail-slower 10 <new >out
'

test_expect_success 'a core type that was hardly used does not stop a gate' '
	synthesize <<-\EOF &&
	EVENTS.update({"cpu_atom/cycles/": 0, "cpu_core/cycles/": 0})
	for name, on_atom in ("old", 0), ("new", 3):
	    s = Stream(events=("cpu_atom/cycles/", "cpu_core/cycles/"))
	    for n in range(100):
	        s.sample(1, 10, 64, event=n >= on_atom)
	    s.save(name)
	EOF
	pdhist -s tgid <old.pipe >old && pdhist -s tgid <new.pipe >new &&
	for gate in above slower; do
		pdprint --diff old --fail-$gate 10 <new >out 2>err && test_must_be_empty err || return 1
	done
'

test_expect_success 'runs are added up by name; -n and --show-total-period give their means' '
	given old_and_new && cat old.hist new.hist >both &&
	pdprint --diff both -n --show-total-period --format tsv <new.hist >out &&
	columns symbol,samples_before,samples_after,period_before,period_after <out | sort >actual &&
	lines_are actual "emit | 610 | 820 | 6100 | 8200" "fresh | 10 | 20 | 100 | 200" \
		"gone | 50 | 0 | 500 | 0" "parse | 830 | 1160 | 8300 | 11600" &&
	pdprint --diff old.hist -n <both >out && grep " 500  *830  *app" out &&
	pdhist <both >sum && pdprint --diff sum --format tsv <old.hist >expect &&
	pdprint --diff both --format tsv <old.hist >actual && test_cmp expect actual &&
	head -1 actual | grep "significant.comm"
'

test_expect_success 'runs must be alike, and --fail-above takes only one' '
	given old_and_new && cat old.hist new.hist >both &&
	test_expect_code 1 pdprint --diff both --fail-above 5 <new.hist 2>err && grep series err &&
	test_expect_code 1 pdprint --diff old.hist --fail-above 5 <both 2>err && grep series err &&
	pdhist -s symbol <new.hist >>both &&
	test_expect_code 1 pdprint --diff old.hist <both 2>err && grep "histogram 3 has other keys" err
'

test_expect_success '-o does not overwrite the baseline' '
	given old_and_new && cp old.hist kept &&
	test_expect_code 2 pdprint --diff kept -o ./kept <new.hist 2>err && grep "that is the baseline" err &&
	cmp old.hist kept
'

test_expect_success 'an event that only one side has is named once, and passes no gate' '
	synthesize <<-\EOF &&
	for name, other in ("old", "instructions"), ("new", "cache-misses"):
	    s = Stream(events=("cycles", other))
	    for n in range(100):
	        s.sample(1, 10, 64, event=n % 2)
	    s.save(name)
	EOF
	pdhist -s tgid <old.pipe >old.hist && pdhist -s tgid <new.pipe >new.hist &&
	pdprint --diff old.hist <new.hist >out 2>actual &&
	lines_are actual "pdprint: --diff: the input has no samples of instructions, which is left out" \
		"pdprint: --diff: the baseline has no samples of cache-misses, which is left out" &&
	unjudged old.hist new.hist "the baseline has no samples of cache-misses" &&
	pdhist -e cycles <old.hist >old && pdhist -e cycles <new.hist >new &&
	pdprint --diff old --fail-slower 10 --fail-above 5 <new >out
'

test_done
