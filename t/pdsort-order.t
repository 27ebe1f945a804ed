#!/bin/sh
test_description='pdsort: time order, rounds and damage'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# A sample's period is its place in the input.
synthesize <<'PY'
import random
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
save("rounds", *([n * 50 + random.randrange(100) for _ in range(200)] for n in range(20)))
save("large", [*range(1, 50000), *range(1, 50000)])
save("late", [10], [20], [30], [1])
save("small", [2, 1, 3])
PY

periods() {
	pdprint --format tsv <"$1" >listing && columns period <listing
}

test_expect_success 'overlapping rounds are merged, and ties keep their order' '
	pdsort <rounds.pipe >out 2>err && test_must_be_empty err &&
	periods out >actual && test_cmp rounds.expect actual
'
test_expect_success 'the rounds that it writes are valid' '
	pdsort <out >again 2>err && test_must_be_empty err && cmp out again
'
test_expect_success PERF 'perf reads the result' '
	perf script -i - -F period <out >script 2>err && ! grep -i order err &&
	tr -d " " <script >actual && test_cmp rounds.expect actual
'
test_expect_success 'a file comes out as a compressed file' '
	pdsort -z -i rounds.data -o out.data && periods out.data >actual && test_cmp rounds.expect actual
'
test_expect_success 'a stream with no rounds is sorted beyond -m, and gains rounds' '
	cat large.pipe | pdsort -m 4M >out && periods out >actual && test_cmp large.expect actual &&
	pdprint --stats --format tsv <out >stats &&
	test "$(sed -n "s/^FINISHED_ROUND.//p" stats)" -gt 10
'
test_expect_success 'a late record is kept, with a warning' '
	pdsort <late.pipe >out 2>err && grep "too late.*: 1" err &&
	periods out >actual && test "$(wc -l <actual)" = 4
'
test_expect_success 'records before a cut are still sorted' '
	head -c -4 small.pipe >cut && test_expect_code 1 pdsort <cut >out 2>err &&
	grep "byte [0-9]" err && periods out >actual && printf "2\n1\n" >expect && test_cmp expect actual
'
test_done
