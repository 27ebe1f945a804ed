#!/bin/sh
test_description='several streams end to end, of which one is cut'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

export TZ=UTC

# three [FLAG...]: a, b and c, as recordings (.pipe, .data) and histograms (.hist, and .file).
three() {
	synthesize <<-\EOF || return
		for n, name in enumerate("abc"):
		    s = Stream()
		    s.private(PRIVATE_CLOCK, (1800000000 + 60 * n) * 10**9)
		    s.comm(1, name)
		    for _ in range(3):
		        s.sample(1, 10**n, 0x1000)
		    s.save(name)
	EOF
	for name in a b c; do
		pdhist -q -s comm --interval 1s "$@" <$name.pipe >$name.hist &&
			pdhist -q -s comm "$@" -o $name.file <$name.pipe && pdsort "$@" <$name.pipe >$name.sorted || return
	done
}

# cuts STEP KIND [NEXT]: cut b.KIND at every STEP bytes.  First, or between a and c, it gives what
# it gives alone, and costs the others nothing.
cuts() {
	synthesize "$@" <<-\EOF
		import sys
		step, kind, following = int(sys.argv[1]), sys.argv[2], sys.argv[-1]
		a, b, c = (Path(name).read_bytes() for name in ("a." + kind, "b." + kind, "c." + following))
		def run(data):
		    done = subprocess.run("pdhist -q -s comm".split(), input=data, capture_output=True)
		    assert done.returncode in (0, 1), done
		    text = subprocess.run("pdprint --format tsv".split(), input=done.stdout, capture_output=True).stdout
		    return done, {tuple(line.split(b"\t")[2:]) for line in text.splitlines()[1:]}
		for size in [*range(1, 26), *range(32, len(b), step), *range(len(b) - 9, len(b))]:
		    alone, own = run(b[:size])
		    first = b"" if size % 3 == 0 else a
		    done, rows = run(first + b[:size] + c)
		    assert rows == own | {(b"3", b"300", b"c")} | ({(b"3", b"3", b"a")} if first else set()), (size, rows, done.stderr)
		    assert done.returncode == alone.returncode, (size, done.stderr, alone.stderr)
		    named = b"stream %d, which begins at byte %d" % (1 + bool(first), len(first))
		    assert not done.returncode or named in done.stderr and done.stderr.count(b"which begins") == 1, (size, done.stderr)
	EOF
}

for kinds in hist sorted file "hist file" "file hist"; do
	test_expect_success "a cut anywhere costs only the rest of its own stream: $kinds" '
		given three && cuts ${CUT_STEP:-24} $kinds
	'
done

test_expect_success 'the same with -z' '
	given three -z && cuts ${CUT_STEP:-11} hist
'

test_expect_success 'so does a cut among the first bytes of a big-endian stream' '
	synthesize <<-\EOF
		byte_order("big")
		s = Stream()
		s.comm(1, "whole"); s.sample(1, 7, 0x1000)
		whole = s.as_pipe()
		for size in range(1, 26):
		    for before in b"", whole:
		        done = subprocess.run("pdhist -q -s comm | pdprint --format tsv", shell=True,
		                              input=before + whole[:size] + whole, capture_output=True)
		        assert done.stdout.endswith(b"\t%d\twhole\n" % (14 if before else 7)), (size, done)
		        assert b"text" not in done.stderr, (size, done)
	EOF
'

test_expect_success 'a dump that is cut does not pass for whole by ending where a record of the next stream does' '
	given three && synthesize <<-\EOF &&
		s = Stream("stack")
		s.comm(1, "b")
		for _ in range(3):
		    s.sample(1, 10, 0x1000, user=pack("QQ8192xQ", 0, 8192, 8192))
		following = Path("c.sorted").read_bytes()
		Path("all").write_bytes(s.as_pipe()[:-(len(following) - MARK_SIZE - 2 * SAMPLE_SIZE)] + following)
	EOF
	test_expect_code 1 pdhist -s comm --no-stacks -i all >sum && test_expect_code 1 pdprint --format tsv -i sum >out &&
	columns comm,period <out >actual && lines_are actual "c | 300" "b | 20"
'

test_expect_success 'the error has the date, or that of the stream before; pdprint goes on too' '
	given three && { cat a.hist && head -c -8 b.hist && cat c.hist; } >all &&
	test_expect_code 1 pdprint --format tsv -i all >out 2>err && columns comm <out >actual &&
	lines_are actual a b c && grep "stream 2, .* and is dated 2027-01-15 08:01:00" err &&
	{ cat a.hist && head -c 300 b.hist && head -c 200 b.hist && cat c.hist; } >all &&
	test_expect_code 1 pdhist -i all >sum 2>err && grep "stream 2, .* follows one dated 2027-01-15 08:00:00" err &&
	test_expect_code 1 pdprint --format tsv -i sum >out && columns comm <out >actual && lines_are actual c a
'

test_expect_success 'a stream that is cut before its contents does not settle the keys' '
	given three && head -c -64 a.hist | cat - b.hist >all &&
	test_expect_code 1 pdhist -i all >sum 2>err && ! grep "left out" err &&
	test_expect_code 1 pdprint --format tsv -i sum >out && columns comm <out >actual && lines_are actual b
'

test_expect_success 'after garbage, the next stream is sought' '
	given three && { cat a.hist && head -c 200000 /dev/zero && cat c.hist; } >all &&
	cat all | test_expect_code 1 pdhist >sum && test_expect_code 1 pdprint --format tsv -i sum >out &&
	columns comm <out >actual && lines_are actual c a
'

test_expect_success 'a stream within a whole record is no new one' '
	given three && synthesize <<-\EOF &&
		s = Stream()
		s.comm(1, "outer")
		for name in "b.pipe", "b.hist", "b.file":
		    inner = Path(name).read_bytes()
		    for size in 8, 16, 104, 208, 400, len(inner):
		        payload = inner[:size] + bytes(-size % 8)
		        s.records.append(record(EVENT_UPDATE, 0, pack("QQ", 0x7777, 0) + payload))
		        s.sample(1, 1, 0x1000)
		        s.extend(payload)
		        s.finish_round()
		s.save()
	EOF
	pdsort <in.pipe >in.sorted && for input in in.pipe in.sorted in.data; do
		cat $input c.hist | rows comm,samples -q -s comm >actual 2>err && test_must_be_empty err &&
		lines_are actual "c | 3" "outer | 18" || return 1
	done
'

test_done
