#!/bin/sh
test_description='pdhist: several inputs, and histograms as input'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# two_jobs: recordings and histograms of two programs with the same pid, and the sum to expect.
two_jobs() {
	program one "hot cold" && program two "hot other" &&
	synthesize <<-\EOF &&
		for name, second, period in ("one", "cold", 100), ("two", "other", 7):
		    s = Stream()
		    s.execve(1, "job")
		    app = s.load(1, name)
		    s.sample(1, 2 * period, app["hot"])
		    s.sample(1, period, app[second])
		    s.save(name)
	EOF
	pdhist -i one.data >one.hist && pdhist -i two.data -o two.hist &&
	printf "%s\n" "hot | 2 | 214" "cold | 1 | 100" "other | 1 | 7" >expect
}

for pair in 'one.pipe two.pipe' 'one.data two.data' 'one.pipe two.data' 'one.hist two.hist' \
	'two.hist one.pipe'; do
	test_expect_success "$pair merge by name, with -i twice or end to end" '
		given two_jobs &&
		set -- $pair &&
		rows symbol,samples,period --sort sym -i $1 -i $2 >actual && test_cmp expect actual &&
		cat $1 $2 | rows symbol,samples,period --sort sym >actual && test_cmp expect actual
	'
done

test_expect_success 'a function with no build-id is one row, whichever input comes first' '
	functions hot main | sed "s/^int hot/static &/" >app.c && gcc -Wl,--build-id=none -o app app.c &&
	hit app hot && pdhist <in.pipe >in.hist &&
	for inputs in "in.data in.data in.data" "in.data in.hist in.data" "in.hist in.data in.hist"; do
		cat $inputs | rows symbol,period -s symbol >actual && lines_are actual "hot | 300" || return 1
	done
'

test_expect_success 'a histogram keeps its keys, and needs no binaries' '
	two_jobs &&
	pdhist --sort pid,symbol <one.pipe >kept.hist && rm one &&
	rows pid,symbol <kept.hist >actual &&
	printf "%s\n" "1 | hot" "1 | cold" >expect && test_cmp expect actual
'

test_expect_success 'a key that the histogram lacks is named' '
	given two_jobs &&
	test_expect_code 1 pdhist --sort cpu <one.hist >out 2>err && grep "without the key cpu" err
'

test_expect_success 'the rows before a cut in a histogram are kept' '
	synthesize <<-\EOF &&
	s = Stream()
	for tid in range(1, 20000):
	    s.sample(1, 1, 0x1000, tid=tid)
	s.save("many")
	EOF
	pdhist --sort pid <many.pipe >cut.hist && truncate -s -100 cut.hist &&
	test_expect_code 1 pdhist <cut.hist >saved.hist 2>err && grep "byte .*cut off" err &&
	test_expect_code 1 pdprint --format tsv <saved.hist >actual &&
	# The cut loses the last record, which holds fewer than 2,000 of the rows.
	test "$(wc -l <actual)" -gt 18000
'

test_done
