#!/bin/sh
test_description='pdauxdecode: s390 CPU-MSF blocks to samples'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# fixtures/s390.pipe is a simulated recording; s390.samples lists what the simulation put in it.
decoded() {
	pdauxdecode -i "$FIXTURES/s390.pipe" >decoded.pipe
}

count() {
	pdprint --stats --format tsv -i "$2" >stats && awk -v type="$1" '
		$1 == type { n = $2 } END { print n + 0 }' stats
}

test_expect_success 'the samples are those that the simulation put in' '
	pdauxdecode -i "$FIXTURES/s390.pipe" >decoded.pipe 2>err && ! test -s err &&
	synthesize <<-\EOF
	from decoded import *
	lines = Path(os.environ["FIXTURES"], "s390.samples").read_text().splitlines()[1:]
	expected = [tuple(int(word, 0) for word in line.split()) for line in lines]
	assert len(expected) > 100
	assert sorted(samples_in(Path("decoded.pipe").read_bytes())) == expected
	EOF
'

test_expect_success 'pdhist names the decoded samples' '
	given decoded &&
	rows event,comm,dso -s comm,dso -i decoded.pipe >actual 2>err &&
	grep "^rbd000 | sh | libc.so.6$" actual && ! grep pdauxdecode err
'

test_expect_success 'pdhist asks for pdauxdecode if it was left out' '
	pdhist -i "$FIXTURES/s390.pipe" >out 2>err && grep pdauxdecode err
'

test_expect_success 'entries are spaced by the frequency, never before the last block, or else have the time of their block' '
	synthesize <<-\EOF
	from decoded import *
	for frequency, times in (True, [-2, -1, 0, 0, 0, 1]), (False, [0, 0, 0, 1, 1, 1]):
	    s = Sampling(frequency=frequency)
	    s.blocks(1, block(SECOND, [entry(2)] * 3) + block(SECOND + STEP, [entry(2)] * 3, flags=0x80))
	    assert [x.time for x in decode(s)[0]] == [SECOND + n * STEP for n in times]
	s = Sampling()
	s.blocks(0, block(10**8 * SECOND, [entry(2)]))  # three years of uptime
	assert decode(s)[0][0].time == 10**8 * SECOND
	EOF
'

test_expect_success 'each entry has its mode, and invalid, limited or excluded ones give no sample' '
	synthesize <<-\EOF
	from decoded import *
	entries = [entry(1), entry(2, flags=0x26), entry(3, flags=0x36), entry(4, level=0x80),
	           entry(5, flags=0x26, level=0x80), entry(6, level=0), entry(7, level=0, guest=9),
	           entry(8, level=0, asn=1), entry(9, asn=1), entry(10, flags=0x29), entry(11, level=0x50)]
	modes = {1: 2, 2: 1, 3: 1, 4: 5, 5: 4, 6: 2, 7: 5, 8: 5, 9: 2}
	for exclude, kept in (0, (1, 2, 4, 5)), (EXCLUDE_USER, (1, 4)), (EXCLUDE_KERNEL, (2, 5)):
	    s = Sampling(exclude=exclude)
	    s.blocks(0, block(SECOND, entries))
	    assert {x.ip: x.mode for x in decode(s)[0]} == {i: m for i, m in modes.items() if m in kept}
	EOF
'

test_expect_success 'old machines imply the size of their entries' '
	synthesize <<-\EOF
	from decoded import *
	for machine, size in (2097, 64), (2818, 74), (2827, 85), (2965, 112):
	    s, addresses = Sampling(machine=machine), range(TRAILER_AT // (ENTRY_SIZE + size))
	    s.blocks(0, block(SECOND, [entry(n) for n in addresses], size, sizes=(0, 0)))
	    assert [x.ip for x in decode(s)[0]] == list(addresses)
	EOF
'

test_expect_success 'a thread gets its process, even from a record later in the round' '
	synthesize <<-\EOF
	from decoded import *
	s = Sampling()
	s.blocks(0, block(2 * SECOND, [entry(1, 11), entry(1, 99)]) + block(4 * SECOND, [entry(1, 11)]))
	s.fork(10, 10, tid=11)
	s.time = 3 * SECOND
	s.fork(20, 20, tid=11)
	s.finish_round()
	assert [(x.pid, x.tid) for x in decode(s)[0]] == [(10, 11), (99, 99), (20, 11)]
	EOF
'

test_expect_success 'a skipped block fails pdauxdecode, and later stages tell of it as a loss' '
	synthesize <<-\EOF &&
	from decoded import *
	s = Sampling()
	s.blocks(0, block(SECOND, [entry(1)]) + block(SECOND, [entry(2)], sizes=(32, 5000)))
	s.save()
	EOF
	test_expect_code 1 pdauxdecode <in.pipe >decoded && pdsort <decoded >sorted &&
	pdhist <sorted >hist 2>err && grep "a part of its trace was damaged" err &&
	pdprint <hist >out && grep "^# Incomplete" out
'

test_expect_success 'a damaged block is skipped with its offset, and an unwritten one silently' '
	synthesize <<-\EOF
	from decoded import *
	good, bad = block(SECOND, [entry(1)]), [entry(2)]
	for spoiled, message in ((bytes(BLOCK_SIZE), ""), (block(SECOND, bad, flags=0x20), ""),
	                         (block(SECOND, bad, sizes=(32, 5000)), "32 and 5000 bytes"),
	                         (block(SECOND, bad, sizes=(0, 0)), "machine of type 3906"),
	                         (block(SECOND, bad, clock=False), "no clock base"),
	                         (block(SECOND, [entry(2, code=7)]), "format code 0x7")):
	    s = Sampling()
	    s.blocks(1, good + spoiled + good)
	    samples, said = decode(s, 1 if message else 0)
	    assert [x.ip for x in samples] == [1, 1]
	    place = f"byte {len(s.as_pipe()) - 2 * BLOCK_SIZE}: CPU 1"
	    assert message in said and place in said and said.count("\n") == 1 if message else not said
	s = Sampling()
	s.blocks(0, good + good[:100])
	s.blocks(0, good, queue=8192)
	samples, said = decode(s, 1)
	assert len(samples) == 1 and "block of 100 bytes" in said and "past the limit" in said
	EOF
'

test_expect_success 'a truncation gives a record with its CPU and time, and one warning totals the losses' '
	synthesize <<-\EOF
	from decoded import *
	s = Sampling()
	s.cpu = 1
	s.truncated()
	s.blocks(1, block(SECOND, [entry(1)], overflow=40) + block(SECOND, [entry(1)], overflow=2))
	said = decode(s)[1]
	assert re.search(r"\b1 AUX buffer.* 42 samples", said) and said.count("\n") == 1, said
	(error,) = [r for r in records_of(Path("out").read_bytes()) if kind_of(r) == AUXTRACE_ERROR]
	assert unpack("i", error, ERROR_CPU_AT) + unpack("Q", error, ERROR_TIME_AT) == (1, s.time)
	assert decode(s, flags="-q")[1] == ""
	EOF
'

test_expect_success 'the rounds stay valid for the decoded samples, however late a CPU reports' '
	synthesize <<-\EOF
	from decoded import *
	for seed in range(6):
	    chance, s, waiting = random.Random(seed), Sampling(cpus=3), [b""] * 3
	    for turn in range(80):
	        s.time += 20 * STEP
	        s.comm(1, "busy")
	        for cpu in range(3):
	            waiting[cpu] += block(s.time, [entry(cpu)] * 20)
	            if turn == 79 or chance.randrange(2 + 4 * cpu) == 0:
	                s.blocks(cpu, waiting[cpu])
	                waiting[cpu] = b""
	        s.finish_round()
	    assert len(decode(s, flags="--strip")[0]) == 4800
	    assert sum(kind_of(r) == FINISHED_ROUND for r in records_of(Path("out").read_bytes())) > 3
	    done = subprocess.run(["pdsort", "-i", "out"], capture_output=True, check=True)
	    times = [time_of(rec) for rec in kernel_records(records_of(done.stdout))]
	    assert not done.stderr and len(times) == 4880 and times == sorted(times)
	EOF
'

test_expect_success 'a silent CPU holds the rounds back only for a while' '
	synthesize <<-\EOF &&
	from decoded import *
	s, pairs = Sampling(), block(0, [entry(1)] * 112, 4)[:TRAILER_AT]
	for turn in range(100):
	    s.blocks(0, b"".join(pairs + block((turn * 32 + n + 1) * SECOND, [], 4)[TRAILER_AT:]
	                         for n in range(32)))
	    s.finish_round()
	Path("silent").write_bytes(s.as_pipe())
	EOF
	pdauxdecode --strip -i silent >out && test "$(count SAMPLE out)" = 358400 &&
	test "$(count FINISHED_ROUND out)" -gt 10 && test "$(count FINISHED_ROUND out)" -lt 30
'

test_expect_success 'with no rounds, a few blocks do not keep all the input around them in memory' '
	synthesize <<-\EOF
	from decoded import *
	s = Sampling()
	for n in range(60):
	    s.blocks(0, block(SECOND + n, [entry(1)]))
	    s.records += [record(UNKNOWN_TYPE, 0, bytes(60000))] * 9
	assert len(decode(s)[0]) == 60
	kinds = [kind_of(rec) for rec in records_of(Path("out").read_bytes())]
	assert kinds[:kinds.index(SAMPLE)].count(AUXTRACE) < 40
	EOF
'

test_expect_success 'running it twice adds nothing, through a pipe or a file' '
	synthesize <<-\EOF &&
	from decoded import *
	s = Sampling(identifier=False)
	s.blocks(0, block(SECOND, [entry(1)] * 5))
	s.save("plain")
	EOF
	for input in "$FIXTURES/s390.pipe" plain.pipe; do
		pdauxdecode -i "$input" >once && pdauxdecode -i once >twice && cmp once twice &&
		pdauxdecode -i "$input" -o once.data && pdauxdecode -i once.data -o twice.data &&
		test "$(count SAMPLE once)" -ge 5 &&
		test "$(count SAMPLE twice.data)" = "$(count SAMPLE once)" || return 1
	done
'

test_expect_success '--strip drops the AUX data and nothing else, in the same run or a later one' '
	given decoded &&
	pdprint --stats --format tsv -i decoded.pipe >before && grep "^AUXTRACE	" before &&
	grep -v -e ^AUXTRACE -e ^TOTAL before >expect &&
	for input in "$FIXTURES/s390.pipe" decoded.pipe; do
		pdauxdecode --strip -i "$input" >out && pdprint --stats --format tsv -i out >after &&
		grep -v ^TOTAL after >actual && test_cmp expect actual || return 1
	done
'

test_expect_success PERF 'perf reads the samples' '
	given decoded &&
	pdauxdecode --strip -i "$FIXTURES/s390.pipe" -o stripped.data &&
	perf report --stats -i stripped.data >stats.perf &&
	grep "SAMPLE events: *$(count SAMPLE decoded.pipe) " stats.perf
'

test_expect_success 'other AUX data passes with one notice, even under --strip' '
	synthesize <<-\EOF
	from decoded import *
	s = Varied()
	s.add_aux(b"trace..." * 512, kind=INTEL_PT)
	s.add_aux(b"trace..." * 512, kind=INTEL_PT)
	done = subprocess.run(["pdauxdecode", "--strip"], input=s.as_pipe(), capture_output=True, check=True)
	assert b"undecoded" in done.stderr and done.stderr.count(b"\n") == 1
	assert done.stdout.count(b"trace...") == 1024
	EOF
'

# blocks_and_counters: in.*, and the raw data in it as expect.smp and expect.ctr.
blocks_and_counters() {
	synthesize <<-\EOF
		from decoded import *
		s = Sampling(counters=True)
		blocks = block(SECOND, [entry(0x1234, 7), entry(0, 8, 0x37, 0x90, 5, 6)], overflow=3)
		s.blocks(26, blocks, queue=1)
		s.blocks(26, bytes(BLOCK_SIZE), queue=1)
		Path("expect.smp").write_bytes(blocks + bytes(BLOCK_SIZE))
		Path("expect.ctr").write_bytes(s.counter_sets([11, 22], [33]))
		s.save()
	EOF
}

test_expect_success '-D prints every entry and counter set' '
	given blocks_and_counters &&
	pdauxdecode -D -i in.pipe >dump && sed "s/byte [0-9]*/byte N/" dump >actual &&
	cat >expect <<-\EOF &&
	block at byte N, CPU 26
	  +0000 basic format=0001 U=2 T=1 W=0 P=1 AS=0 I=0 CL=1 LS=0 ASN=ffff address=0000000000001234 GPP=0000000000000000 HPP=8000000000000007
	  +0020 diagnostic format=8005 I=0
	  +00bf basic format=0001 U=2 T=1 W=1 P=0 AS=3 I=1 CL=2 LS=1 ASN=0005 address=0000000000000000 GPP=0000000000000006 HPP=8000000000000008
	  +00df diagnostic format=8005 I=0
	  +0fc0 trailer F=1 A=0 T=1 basic=32 diagnostic=159 overflow=3 stamp=00000000f423cfc7 C=1 base=ffffffffffffcfc7 time=1000000000
	block at byte N, CPU 26: not yet written
	  +0fc0 trailer F=0 A=0 T=0 basic=0 diagnostic=0 overflow=0 stamp=0000000000000000 C=0 base=0000000000000000 time=0
	counter sets at byte N, CPU 0, time 1000000000
	  set 0 (basic), 2 counters
	      0 11
	      1 22
	  set 1 (problem-state), 1 counters
	      0 33
	  trailer flags=c000000000000000 versions=3,5 speed=5000 stamp=000000000000004d base=ffffffffffffcfc7 machine=3906
	EOF
	test_cmp expect actual
'

test_expect_success '-D follows a live stream, is silent on a closed pipe, and spares its input' '
	given blocks_and_counters && synthesize <<-\EOF &&
	import select
	from subprocess import PIPE
	data = Path("in.pipe").read_bytes()
	stage = subprocess.Popen(["pdauxdecode", "-D"], stdin=PIPE, stdout=PIPE, stderr=PIPE,
	                         bufsize=0, restore_signals=False)
	stage.stdin.write(data)
	assert select.select([stage.stdout], [], [], 30)[0]
	assert stage.stdout.read(1 << 20).startswith(b"block at")
	stage.stdout.close()
	stage.stdin.write(data[data.index(struct.pack(">IHH", AUXTRACE, 0, AUXTRACE_SIZE)):])
	stage.stdin.close()
	assert stage.wait() == 1 and not stage.stderr.read()
	EOF
	cp in.data x && test_expect_code 2 pdauxdecode -D -i x -o x && cmp in.data x
'

test_expect_success '--dump-dir writes each CPU'\''s raw data, anew for each run' '
	given blocks_and_counters &&
	mkdir logs && pdauxdecode -q --dump-dir logs -i in.pipe >out &&
	pdauxdecode -q --dump-dir logs -i in.data >out &&
	cmp expect.smp logs/aux.smp.1a && cmp expect.ctr logs/aux.ctr.00 &&
	test "$(find logs -type f | wc -l)" = 2 &&
	pdauxdecode -q --itrace=d -i in.pipe >out && cmp expect.smp aux.smp.1a
'

test_expect_success 'a --dump-dir that cannot be written causes one warning' '
	given decoded &&
	pdauxdecode --dump-dir absent -i "$FIXTURES/s390.pipe" >out 2>err &&
	test "$(wc -l <err)" = 1 && grep absent/aux.smp err && cmp decoded.pipe out
'

test_expect_success 'flags that mean nothing are refused' '
	given blocks_and_counters &&
	test_expect_code 2 pdauxdecode --itrace=di100 -i in.pipe >out 2>err && grep "i. means nothing" err &&
	test_expect_code 2 pdauxdecode -D --strip -i in.pipe >out &&
	test_expect_code 2 pdauxdecode -D -z -i in.pipe >out
'

test_done
