#!/bin/sh
test_description='fleets: merging histograms from many hosts, and old ones'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

parallel --version 2>/dev/null | grep -q '^GNU parallel' && test_set_prereq PARALLEL

# report: all that can be seen of the histogram on standard input.
report() {
	cat >report.hist && pdprint --format tsv <report.hist | sort &&
		pdhist -e cycles <report.hist | pdprint --format folded | sort &&
		pdprint <report.hist | grep '^# Total Lost'
}

# hosts: six recordings of two builds, their histograms, and the report to expect of them all.
hosts() {
	program one "a b c d" && program two "d c b e" && synthesize <<-\EOF &&
		import random
		rng = random.Random(7)
		for host in range(6):
		    s = Stream("callchain", events=rng.sample(["cycles", "instructions"], 2))
		    s.features[FEAT_HOSTNAME] = counted(f"host{host}")
		    s.execve(1, rng.choice(["web", "db"]))
		    app = s.load(1, ("one", "two")[host % 2], build_id=True)
		    spots = [app[name] + 8 for name in "bcd"] + [0x1000]
		    for _ in range(200):
		        s.sample(1, rng.randrange(1, 999), *rng.choices(spots, k=rng.randint(1, 4)), event=rng.randrange(2))
		    s.lost(host)
		    s.save(f"host{host}")
	EOF
	for n in 0 1 2 3 4 5; do pdhist -q --children --sort host,comm,symbol -i host$n.pipe >$n.hist || return 1; done &&
	cat host?.pipe | pdhist -q --children --sort host,comm,symbol | report >expect && grep host5 expect
}

test_expect_success 'neither the order nor the grouping of a merge matters' '
	given hosts &&
	"$PYTHON" -c "
import random
def merged(parts):
    if len(parts) == 1:
        return f\"cat {parts[0]}.hist\"
    cut = rng.randrange(1, len(parts))
    return f\"{{ {merged(parts[:cut])}; {merged(parts[cut:])}; }} | pdhist\"
rng = random.Random(1)
for _ in range(12):
    print(merged(rng.sample(range(6), 6)))" >plans &&
	while read -r plan; do
		sh -c "$plan" | report >actual && test_cmp expect actual || return 1
	done <plans
'

test_expect_success 'a histogram'\''s host comes from its header, until it is merged with others' '
	given hosts &&
	for n in 0 1; do pdhist -q -i host$n.pipe || return 1; done >plain.hist &&
	rows host -e cycles --sort host <plain.hist >rows && sort rows >actual && lines_are actual host0 host1 &&
	pdhist <plain.hist >merged.hist &&
	test_expect_code 1 pdhist --sort host <merged.hist >out 2>err && grep "without the key host" err
'

test_expect_success PARALLEL 'the recipe works with GNU parallel' '
	given hosts &&
	parallel --will-cite -j 3 "pdhist -q --children --sort host,comm,symbol -i {}" ::: host?.pipe >all.hist &&
	pdhist <all.hist | report >actual && test_cmp expect actual
'

test_expect_success PARALLEL,SAMPLING 'and with live jobs' '
	parallel --will-cite -N0 "pdrecord -q -F 500 -- $PYTHON -c \"sum(range(5000000))\" | pdhist -q" ::: 1 2 >live.hist &&
	rows host,samples --sort host <live.hist >actual && grep "^$(uname -n) | [1-9]" actual
'

for version in 1 2 3 4; do
	test_expect_success "a histogram of format version $version opens whole" '
		pdprint --format tsv -i "$FIXTURES/histogram-$version.pipe" >actual &&
		pdprint --format folded -i "$FIXTURES/histogram-$version.pipe" >>actual &&
		test_cmp "$FIXTURES/histogram-$version.txt" actual
	'
done

test_expect_success 'version 2 keeps its detail' '
	rows pid,samples -s pid <"$FIXTURES/histogram-2.pipe" >actual && lines_are actual "1 | 8" "2 | 2"
'

test_expect_success 'version 3 keeps its date and what it lacks' '
	TZ=UTC pdprint --header -i "$FIXTURES/histogram-3.pipe" >out &&
	grep "from : 2026-03-01 13:00:00" out && grep "1 of 6 calls are left out" out
'

test_expect_success 'saved streams with named frames, deep stacks and calls open whole' '
	folded -q -s sym <"$FIXTURES/frames-1.pipe" >actual &&
	lines_are actual "[unknown];[unknown];[unknown] 1" "[unknown];py::outer:a.py;py::inner:a.py 1" &&
	rows event,period,trace:arg1,trace:retval -q -s trace:arg1,trace:retval <"$FIXTURES/calls-1.pipe" >actual &&
	lines_are actual "call-time | 80000 | 5 | -2" "syscall-time | 9000 | 3 | 4096"
'

test_done
