#!/bin/sh
test_description='pdhist --latency and --min-period, and how pdprint shows durations'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# calls [FACTOR]: calls.pipe, in which handle takes 1 ms 95 times and 40 ms 5 times, and tiny 2 us.
calls() {
	program app "handle tiny usual unlucky" && synthesize "${1:-1}" <<-\EOF &&
		import sys
		from calls import *
		s = Calls()
		image = s.load(1, "app")
		app = {name: image[name] for name in ("handle", "tiny", "usual", "unlucky")}
		for n in range(100):
		    caller = app["usual" if n % 20 else "unlucky"] + 9
		    s.hit(1, F, 900, n, stack=(app["handle"], caller))
		    s.hit((1000 if n % 20 else 40000) * int(sys.argv[1]), F_RETURN, 908, 0, stack=(caller,))
		s.hit(1, F, 900, 0, stack=(app["tiny"], caller))
		s.hit(2, F_RETURN, 908, 0, stack=(caller,))
		s.save()
	EOF
	pdinject --calls -i in.data >calls.pipe && pdhist --latency -s symbol <calls.pipe >calls.hist
}

# waits: waits.pipe, with waits of 1, 2 and 900 ms in nap, and a sample of the clock in work.
waits() {
	program app "nap work" && synthesize <<-\EOF && pdinject -s -i in.data >waits.pipe
		from waits import *
		s = Waits()
		s.sample(100, 250000, s.app["work"] + 8, s.app["main"] + 8)
		for length in 1, 2, 900:
		    s.wait("nap", length * 1000000)
		s.save()
	EOF
}

test_expect_success 'the columns follow period, in nanoseconds' '
	given calls && pdprint --format tsv <calls.hist >out && head -n 1 out | tr "\t" " " >actual &&
	lines_are actual "event overhead samples period mean p50 p90 p99 max symbol" &&
	columns symbol,samples,mean,max <out >actual &&
	lines_are actual "handle | 100 | 2950000 | 40000000" "tiny | 1 | 2000 | 2000" &&
	pdprint --format csv <calls.hist | grep -x "call-time,0.00,1,2000,2000,2000,2000,2000,2000,tiny" &&
	pdprint --format json <calls.hist | grep "\"period\":2000,\"mean\":2000,\"p50\":2000," &&
	pdhist --children <calls.hist | pdprint --format tsv >out &&
	columns symbol,p50,children_period <out | grep -x "unlucky |  | 200000000"
'

test_expect_success 'the table has readable units, and draws the distribution' '
	given calls && pdprint -g none <calls.hist | body >actual &&
	lines_are actual "100.00% 100 2.95 ms 1.01 ms 1.01 ms 40.0 ms 40.0 ms [.] handle" \
		"0.00% 1 2.00 us 2.00 us 2.00 us 2.00 us 2.00 us [.] tiny" &&
	pdprint -t , <calls.hist | grep -x "0.00%,2000,2000,2000,2000,2000,\[.\] tiny" &&
	pdprint -g none --distribution --percent-limit 1 <calls.hist | body | sed -n "2,3p;\$p" >actual &&
	lines_are actual "524 us .. 1.05 ms 95 |####################################" \
		"1.05 ms .. 2.10 ms 0 |" "33.6 ms .. 67.1 ms 5 |##" &&
	pdhist <calls.pipe >plain.hist && test_expect_code 1 pdprint --distribution <plain.hist 2>err &&
	grep "pdhist --latency" err && test_expect_code 2 pdprint --distribution --format tsv <calls.hist
'

test_expect_success 'random durations give exact counts and close percentiles, in any grouping' '
	program app "f0 f1 f2 f3" && synthesize <<-\EOF
		import json, random
		from subprocess import check_output

		EVENTS["call-time"] = EVENTS["cycles"]  # only its name marks it

		def pdhist(data, *flags):
		    return check_output(["pdhist", "-q", *flags], input=data)

		def figures(hist):
		    lines = check_output(["pdprint", "--format", "json"], input=hist).splitlines()
		    return {row["symbol"]: row for row in map(json.loads, lines)}

		image = Stream().load(1, "app")
		app = {name: image[name] for name in ("f0", "f1", "f2", "f3", "main")}
		for seed in range(6):
		    r = random.Random(seed)
		    shapes = [lambda: r.randrange(70), lambda: int(r.lognormvariate(12, 3)),
		              lambda: 2 ** r.randrange(1, 52) + r.randrange(-1, 2),
		              lambda: r.choice([1000] * 50 + [40000000]) + r.randrange(9)]
		    truth, parts = {}, []
		    for _ in range(5):
		        s = Stream("callchain", events=["call-time"])
		        s.load(1, "app")
		        for _ in range(r.choice([1, 3, 100, 900])):
		            n = r.randrange(4)
		            truth.setdefault(f"f{n}", []).append(shapes[n]())
		            s.time += r.randrange(10 ** 7)
		            s.sample(1, truth[f"f{n}"][-1], app[f"f{n}"] + r.randrange(9), app["main"] + r.randrange(1, 9),
		                     tid=r.randrange(1, 4))
		        parts.append(s.as_pipe())
		    whole = figures(pdhist(b"".join(parts), "--latency", "-s", "symbol"))
		    assert whole.keys() == truth.keys()
		    for name, all in truth.items():
		        row, samples = whole[name], len(all)
		        all = sorted(filter(None, all))  # a call of 0 ns has no duration
		        count = len(all)
		        assert (row["samples"], row["max"]) == (samples, all[-1]), (seed, row)
		        assert row["mean"] == (2 * sum(all) + count) // (2 * count), (seed, row)
		        for percent in 50, 90, 99:
		            true = all[-(-count * percent // 100) - 1]
		            assert abs(row[f"p{percent}"] - true) <= true / 64, (seed, row, percent, true)
		    ways = [["-s", "pid,symbol,addr"], ["--detail"], ["--no-stacks"], ["--interval", "300ms"],
		            ["--detail", "--interval", "1s"]]
		    r.shuffle(ways)
		    hists = [pdhist(part, "--latency", *way) for part, way in zip(parts, ways)]
		    while len(hists) > 1:
		        r.shuffle(hists)
		        cut = r.randrange(2, 4)
		        hists[:cut] = [pdhist(b"".join(hists[:cut]), "-s", "symbol")]
		    assert figures(hists[0]) == whole, seed
		    assert figures(pdhist(hists[0], "-S", "f1"))["f1"]["p90"] == whole["f1"]["p90"]
	EOF
'

test_expect_success 'a wait counts once and whole, in slices, in a range and in wall time' '
	given waits && for flags in "" --detail "--time +0,+0.5"; do
		rows samples,mean,p50,p90,p99,max --latency -s symbol -e offcpu-time $flags <waits.pipe >actual &&
		lines_are actual "3 | 301000000 | 2015232 | 900000000 | 900000000 | 900000000" || return
	done &&
	rows symbol,mean --latency --wall --detail -s symbol <waits.pipe >actual 2>err &&
	lines_are actual "nap | 301000000" "work | " && test_must_be_empty err &&
	rows samples,mean --latency --wall -s comm <waits.pipe >actual && lines_are actual "4 | 301000000" &&
	rows event,max --latency -s symbol <waits.pipe >actual 2>err && grep "cpu-clock is no duration" err &&
	lines_are actual "cpu-clock | " "offcpu-time | 900000000"
'

test_expect_success 'a wait with an imputed stack keeps its own length' '
	program app nap && synthesize <<-\EOF &&
		class Borrowing(Stream):
		    def _ids(self, event):
		        return pack("Q", 0x7064726563000001) if event else super()._ids(event)

		EVENTS.update(dict.fromkeys(["offcpu-time", "blocked"], EVENTS["cycles"]))
		s = Borrowing("callchain", events=["offcpu-time", "blocked"])
		nap = s.load(1, "app")["nap"] + 8
		for length, address in (1500000, 0), (1100000, nap), (1900000, 0):
		    s.time += length
		    s.sample(1, length, address)
		    if not address:
		        s.records[-1] = record(SAMPLE, USER | 1 << 15, s.records[-1][HEADER_SIZE:])
		Path("in.pipe").write_bytes(s.as_pipe())
	EOF
	rows symbol,samples,mean,max --latency -s symbol <in.pipe >actual &&
	lines_are actual "nap | 3 | 1500000 | 1900000"
'

test_expect_success '--min-period keeps the slow ones, with their stacks and times' '
	given calls && folded --min-period 40ms -s symbol <calls.pipe >actual &&
	lines_are actual "unlucky;handle 200000000" &&
	rows period,stack --min-period 10ms --samples <calls.pipe >each && sort each | uniq -c | body >actual &&
	lines_are actual "5 40000000 | unlucky;handle" &&
	rows samples --min-period 10ms --no-stacks -s symbol <calls.pipe >actual && lines_are actual 5 &&
	rows samples --min-period 10ms --weight arg1 -s symbol <calls.pipe >actual && lines_are actual 5 &&
	test_expect_code 1 pdhist --min-period 1ms <calls.hist >out 2>err && grep "needs the recording" err &&
	given waits && rows event,samples,mean --min-period 2ms --latency <waits.pipe >actual &&
	lines_are actual "offcpu-time | 2 | 451000000"
'

test_expect_success 'histograms with and without distributions are merged only with --no-latency' '
	given calls && pdhist -s symbol <calls.pipe >plain.hist &&
	test_expect_code 1 pdhist -i calls.hist -i plain.hist >out 2>err && grep "plain.hist: .*without --latency" err &&
	test_expect_code 1 pdhist -i plain.hist -i calls.hist >out 2>err && grep "calls.hist: .*--no-latency" err &&
	test_expect_code 1 pdhist --latency -i plain.hist >out 2>err && grep "made without --latency" err &&
	rows samples --no-latency -i calls.hist -i plain.hist >actual && lines_are actual 200 2 && ! grep p99 rows.tsv &&
	rows samples,max --latency -i calls.hist -i calls.pipe >actual && lines_are actual "200 | 40000000" "2 | 2000"
'

test_expect_success 'a recording with no durations is told what it lacks' '
	given calls && test_expect_code 1 pdhist --latency -i in.data >out 2>err && grep "put pdinject --calls" err &&
	given waits && test_expect_code 1 pdhist --min-period 1ms -i in.data >out 2>err && grep "put pdinject -s" err &&
	hit app nap && test_expect_code 1 pdhist --latency <in.pipe >out 2>err && grep "period is a duration" err &&
	for flags in --samples "--weight arg1" --mem-mode -b --tasks "--min-period soon"; do
		test_expect_code 2 pdhist --latency $flags <calls.pipe >out || return
	done
'

test_expect_success 'a damaged distribution is reported, and the rows before it stay' '
	given calls && synthesize <<-\EOF &&
		data = Path("calls.hist").read_bytes()
		tiny = b"\x01" + b"\xd0\x0f" * 3  # one bucket; its sum, minimum and maximum are 2000
		assert data.count(tiny) == 1
		Path("bad.hist").write_bytes(data.replace(tiny, tiny[:-1] + b"\x7f"))
	EOF
	test_expect_code 1 pdprint --format tsv <bad.hist >out 2>err && grep "histogram is damaged" err &&
	columns symbol,max <out >actual && lines_are actual "handle | 40000000"
'

test_expect_success '--diff compares the percentiles, of all runs together' '
	given calls && cat calls.hist calls.hist >before.hist && pdhist -s symbol <calls.pipe >plain.hist &&
	given calls 2 && pdprint --diff before.hist --format tsv <calls.hist >out &&
	columns symbol,mean_before,mean_after,p99_before,p99_after <out | sort >actual &&
	lines_are actual "handle | 2950000 | 5900000 | 40000000 | 80000000" "tiny | 2000 | 2000 | 2000 | 2000" &&
	pdprint --diff before.hist --percent-limit 1 <calls.hist | body | sed 1d >actual &&
	lines_are actual "before 2.95 ms 1.01 ms 1.01 ms 40.0 ms 40.0 ms" \
		"after 5.90 ms 2.02 ms 2.02 ms 80.0 ms 80.0 ms" "change +100% +100% +100% +100% +100%" &&
	test_expect_code 3 pdprint --diff before.hist --fail-slower 10 <calls.hist >out 2>err &&
	grep "call-time grew by 100.0%, from 295.00 ms to 590.00 ms" err &&
	pdprint --diff plain.hist <calls.hist >out 2>err && grep "baseline was made without" err && ! grep p99 out
'

built_with libseccomp && test_set_prereq SECCOMP
test_expect_success SECCOMP 'a slow system call is listed with its name, in [syscalls]' '
	synthesize <<-\EOF &&
		from calls import *
		s = Calls()
		for number, length in (0, 20000), (1, 5):
		    s.hit(1, ENTER, number)
		    s.hit(length, LEAVE, number, 0)
		s.save()
	EOF
	pdinject --calls -i in.data | pdhist --min-period 10ms --samples | pdprint >out &&
	grep " 20000000 syscall-time" out && grep -F "read+0x0 ([syscalls])" out && ! grep write out
'

test_expect_success 'the Python module has the columns' '
	given calls && PYTHONPATH=$TESTS/../pdprint/python "$PYTHON" -B - <<-\EOF
		import pd
		handle, tiny = pd.read("in.data").inject("--calls").rows("symbol", latency=True)
		assert (handle.mean, handle.p99, handle.max, tiny.p50) == (2950000, 40000000, 40000000, 2000)
		assert handle.keys == {"symbol": "handle"} and len(handle) == 6
		assert [row.p90 for row in pd.read("calls.hist").rows()] == [handle.p90, 2000]
		assert [row.p90 for row in pd.read("calls.pipe").rows()] == [None, None]
	EOF
'

test_done
