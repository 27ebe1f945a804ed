#!/bin/sh
test_description='pdsort: time order, rounds and damage'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# recording SHAPE: SHAPE.*, and the order to expect.  A sample's period is its place in the input.
recording() {
	synthesize "$1" <<-\EOF
		import random, sys
		def save(name, *rounds):
		    s, times = Stream(), []
		    for one in rounds:
		        for time in one:
		            s.time = time * 1000
		            times.append(time)
		            s.sample(1, len(times), 0x1000)
		        if len(rounds) > 1:
		            s.finish_round()
		    s.save(name)
		    order = sorted(range(len(times)), key=times.__getitem__)
		    Path(name + ".expect").write_text("".join(f"{n + 1}\n" for n in order))

		random.seed(1)
		SHAPES = {
		    "rounds": lambda: ([n * 50 + random.randrange(100) for _ in range(200)] for n in range(20)),
		    "large": lambda: [[*range(1, 50000), *range(1, 50000)]],
		    "mixed": lambda: ([n * 40000 + 1 + random.randrange(70000) for _ in range(size)]
		                      for n, size in enumerate((100, 90000, 10, 70000, 100, 100))),
		    "mixed-late": lambda: ([10], [20], [30], [1, *range(90000, 30, -1)]),
		    "within": lambda: ([500, *[1] * 90000], [10, 400, 600], [300]),
		    "late": lambda: ([10], [20], [30], [1]),
		    "small": lambda: [[2, 1, 3]],
		}
		save(sys.argv[1], *SHAPES[sys.argv[1]]())
	EOF
}

periods() {
	pdprint --format tsv <"$1" >listing && columns period <listing
}

test_expect_success 'overlapping rounds are merged, and ties keep their order' '
	given recording rounds &&
	pdsort <rounds.pipe >out 2>err && test_must_be_empty err &&
	periods out >actual && test_cmp rounds.expect actual
'
test_expect_success 'the rounds that it writes are valid' '
	given recording rounds && pdsort <rounds.pipe >out &&
	pdsort <out >again 2>err && test_must_be_empty err && cmp out again
'
test_expect_success PERF 'perf reads the result' '
	given recording rounds && pdsort <rounds.pipe >out &&
	perf script -i - -F period <out >script 2>err && ! grep -i order err &&
	tr -d " " <script >actual && test_cmp rounds.expect actual
'
test_expect_success '-z writes a sorted file of under half the size' '
	given recording rounds &&
	pdsort -z -i rounds.data -o out.data && periods out.data >actual && test_cmp rounds.expect actual &&
	test "$(wc -c <out.data)" -lt $(($(wc -c <rounds.data) / 2))
'
test_expect_success 'a stream with no rounds is sorted beyond -m, and gains rounds' '
	given recording large &&
	cat large.pipe | pdsort -m 4M >out && periods out >actual && test_cmp large.expect actual &&
	pdprint --stats --format tsv <out >stats &&
	test "$(sed -n "s/^FINISHED_ROUND.//p" stats)" -gt 10
'
test_expect_success 'rounds that exceed -m are merged with those that do not' '
	given recording mixed &&
	mkdir tmp && TMPDIR=tmp pdsort -m 4M <mixed.pipe >out 2>err && test_must_be_empty err &&
	periods out >actual && test_cmp mixed.expect actual && rmdir tmp
'
test_expect_success 'a late record is kept and counted when it is spilled' '
	given recording mixed-late &&
	pdsort -m 4M <mixed-late.pipe >out 2>err && grep "too late.*: 1$" err &&
	periods out >actual && test "$(sort -u actual | wc -l)" = 89974
'
test_expect_success 'a late record is kept and counted when it falls within a run that was partly released' '
	given recording within &&
	pdsort -m 4M <within.pipe >out 2>err && grep "too late.*: 1$" err &&
	periods out >actual && sort -n actual >all && seq 90005 >expect && test_cmp expect all
'
test_expect_success 'more runs than are merged at once stay in order, on few descriptors' '
	synthesize <<-\EOF | (ulimit -n 12 && pdsort -m 4M) | pdprint --format tsv >listing &&
	import sys
	s = Stream()
	s.sample(1, 0, 0x1000)
	head = s.records.pop()[HEADER_SIZE:SAMPLE_TIME_AT]
	sys.stdout.buffer.write(s.as_pipe())
	for n in range(2400):
	    sys.stdout.buffer.write(record(SAMPLE, USER, head + pack("QQQ64000x", 1 + n % 7, 0, n)))
	EOF
	columns period <listing >actual &&
	for n in 0 1 2 3 4 5 6; do seq $n 7 2399; done >expect && test_cmp expect actual
'
test_expect_success 'a TMPDIR that cannot be written is named' '
	given recording large &&
	test_expect_code 1 env TMPDIR=missing pdsort -m 4M <large.pipe >out 2>err && grep TMPDIR err
'
test_expect_success 'a late record is kept, with a warning' '
	given recording late &&
	pdsort <late.pipe >out 2>err && grep "too late.*: 1$" err &&
	periods out >actual && lines_are actual 1 2 4 3
'
test_expect_success 'records before a cut are still sorted' '
	given recording small &&
	head -c -4 small.pipe >cut && test_expect_code 1 pdsort <cut >out 2>err &&
	grep "byte [0-9]" err && test_expect_code 1 pdprint --format tsv <out >listing &&
	columns period <listing >actual && lines_are actual 2 1
'
test_done
