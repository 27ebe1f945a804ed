#!/bin/sh
test_description='seeded properties: how a recording is stored or delivered never changes it'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

test_expect_success 'byte order, compression and framing never change a report' '
	synthesize <<-\EOF
	from deliveries import *
	for seed, chance, fields in cases(8):
	    expected = report(Varied("little", seed, fields).as_pipe())
	    assert expected.count(b"\n") > 10
	    for order in "little", "big":
	        for name, data in chance.sample(list(forms(order, seed, fields).items()), 3):
	            assert report(data) == expected, (order, name)
	EOF
'

test_expect_success 'nor does any route through the filters' '
	synthesize <<-\EOF
	from deliveries import *
	for seed, chance, fields in cases(12):
	    data = Varied(chance.choice(("little", "big")), seed, fields).as_file()
	    expected = report(data)
	    for stage in chance.choices(("pdauxdecode", "pdinject", "pdsort"), k=3):
	        flags = chance.choice(("", "-z", "-o step", "-z -o step"))
	        data = run(f"{stage} {flags}", data) or Path("step").read_bytes()
	    assert report(data) == expected
	EOF
'

test_expect_success 'nor does the way that the bytes are split across reads' '
	synthesize <<-\EOF
	from deliveries import *
	for seed, chance, fields in cases(2):
	    expected = report(Varied("little", seed, fields).as_pipe())
	    for name, data in forms(("little", "big")[seed % 2], seed, fields).items():
	        stage = chance.choice(("pdinject", "pdsort", "pdhist -s comm,pid,cpu,dso"))
	        output = dribble(stage, data, chance)
	        actual = run("pdprint --format tsv", output) if "pdhist" in stage else report(output)
	        assert actual == expected, (name, stage)
	EOF
'

test_expect_success 'pdsort gives an ordered permutation, with ties in input order' '
	synthesize <<-\EOF
	from deliveries import *
	for seed, chance, _ in cases(20):
	    s = Varied(NATIVE, seed, rounds=chance.randint(1, 12), samples=chance.choice((0, 5, 150)))
	    if seed % 2:  # no rounds, and no order at all
	        s.records = kernel_records(s.records)
	        chance.shuffle(s.records)
	    output = run("pdsort " + chance.choice(("", "-m 4M")), s.as_pipe())
	    assert kernel_records(records_of(output)) == sorted(kernel_records(s.records), key=time_of)
	EOF
'

test_expect_success 'a file of several windows reads as a pipe does, with one CPU or all' '
	synthesize <<-\EOF &&
	import random
	chance, s = random.Random(1), Stream("callchain")
	for n in range(5000):
	    s.sample(n % 7 + 1, n + 1, *[0x1000 + n] * chance.choice((1, 3, 50, 50, 50, 50, 50, 50, 50, 4000)))
	    if n % 500 == 0:
	        s.finish_round()
	s.save("long")
	EOF
	test "$(wc -c <long.data)" -gt 13000000 && cat long.pipe | pdsort >expect &&
	rows pid,period -s pid <expect >expect.rows &&
	for cpus in $(sed -n "s/^Cpus_allowed_list:\s*\(\([0-9]*\).*\)/\1 \2/p" /proc/self/status); do
		taskset -c "$cpus" pdsort -i long.pipe >actual && cmp expect actual &&
		taskset -c "$cpus" pdhist -s pid -i long.data >hist && pdprint --format tsv <hist >tsv &&
		columns pid,period <tsv >actual && test_cmp expect.rows actual || return 1
	done
'

test_done
