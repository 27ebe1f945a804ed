#!/bin/sh
test_description='every stage takes every form of recording, and writes what perf reads'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

FILTERS='pdauxdecode pdinject pdsort'

# report [ARG...]: the rows that pdhist ARG... counts, by every key that needs no binary.
report() {
	rows event,comm,pid,cpu,dso,samples,period -q -s comm,pid,cpu,dso "$@"
}

perf_samples() {
	perf script -F comm,tid,time,period,event,ip "$@"
}

# every_form: one recording as in.* and forms/*, with the rows and the samples to expect.
every_form() {
	mkdir forms && synthesize <<-\EOF &&
		from forms import *
		for order in "little", "big":
		    for name, data in forms(order).items():
		        Path(f"forms/{order}-{name}").write_bytes(data)
		    Varied(order).save_folder(f"forms/{order}-threads")
		    Varied(order).save_folder(f"forms/{order}-threads-z", COMPRESSED)
		Varied().save()
	EOF
	report -i in.pipe >expect &&
	test "$(awk -F " [|] " "{ n += \$6 } END { print n }" expect)" = 48 &&
	pdprint --format tsv -i in.pipe | sort >expect.lines &&
	test "$(wc -l <expect.lines)" = 49
}

test_expect_success 'pdhist counts the same in every form' '
	given every_form &&
	for form in forms/*; do
		echo "$form" && report -i "$form" >actual && test_cmp expect actual || return 1
	done
'

test_expect_success 'pdprint lists the same samples in every form' '
	given every_form &&
	for form in forms/*; do
		echo "$form" && pdprint --format tsv -i "$form" >lines &&
		sort lines >actual && test_cmp expect.lines actual || return 1
	done
'

test_expect_success 'each filter passes every record of every form, from a file or a pipe' '
	given every_form && synthesize $FILTERS <<-\EOF
	from forms import *
	expected = sorted(kernel_records(Varied(NATIVE).records))
	for stage in sys.argv[1:]:
	    for n, path in enumerate(sorted(Path("forms").iterdir())):
	        piped = path.is_file() and (stage == "pdinject" or n % 2)
	        output = run(stage, path.read_bytes()) if piped else run(f"{stage} -i {path}")
	        assert sorted(kernel_records(records_of(output))) == expected, (stage, path)
	EOF
'

test_expect_success 'every sample field, flag and feature is converted from either byte order' '
	synthesize <<-\EOF
	from forms import *

	def content(stream):
	    """Without the mark of byte order, or the padding that a pipe gives to features."""
	    return [rec[HEADER_SIZE:].rstrip(bytes(1)) if kind_of(rec) == FEATURE else rec
	            for rec in records_of(stream) if kind_of(rec) != EVENT_UPDATE]

	native = content(Varied(NATIVE, 1, EVERY_FIELD).as_pipe())
	for order in "little", "big":
	    for name in "pipe", "file", "32-bit", f"packed{COMPRESSED2}.file":
	        output = content(run("pdinject", forms(order, 1, EVERY_FIELD)[name]))
	        assert output == native, (order, name, set(output) ^ set(native))
	EOF
'

test_expect_success 'a recording made by an s390 reads the same on any host' '
	pdprint --header-only -i "$FIXTURES/s390.pipe" >header &&
	grep "arch *: s390x" header && grep "IBM,3906,704" header &&
	pdprint --stats --format tsv -i "$FIXTURES/s390.pipe" >stats &&
	grep "^AUXTRACE_INFO	1$" stats
'

test_expect_success 'AUX payloads and tracing data pass through unchanged, in any form' '
	synthesize $FILTERS <<-\EOF
	from forms import *
	payload = bytes(range(256)) * 1200
	for stage in sys.argv[1:]:
	    for order in "little", "big":
	        s = Varied(order)
	        s.add_aux(payload)
	        s.features[FEAT_TRACING_DATA] = s.tracing_data()
	        run(f"{stage} -z -o aux.data", s.as_file())
	        output = {kind_of(rec): rec for rec in records_of(run(f"{stage} -i aux.data"))}
	        assert output[AUXTRACE][AUXTRACE_SIZE:] == payload
	        assert output[TRACING_DATA].endswith(s.tracing_data())
	EOF
'

test_expect_success 'file to pipe to file loses nothing, however large a feature or list of ids' '
	synthesize <<-\EOF
	from forms import *
	import stream
	stream.CPUS = 9000
	s = Varied(NATIVE, 2, EVERY_FIELD)
	s.list_build_id("/example/first", bytes(range(20)))
	s.features[FEAT_CMDLINE] = pack("I", 2000) + counted("word") * 2000
	s.features[FEAT_UNKNOWN] = b"from a later perf......."
	run("pdinject -o copy.data", run("pdinject", s.as_file()))
	assert Path("copy.data").read_bytes() == s.as_file()
	EOF
'

# rewritten: what each stage makes of that recording with -o and -z.
rewritten() {
	given every_form && for stage in $FILTERS; do
		$stage -i forms/big-file -o "$stage.data" && $stage -i forms/big-file >"$stage.pipe" &&
			$stage -i forms/big-file -z -o "$stage-z.data" &&
			$stage -i forms/big-file -z19 >"$stage-z.pipe" || return 1
	done && pdhist -q -s comm,pid,cpu,dso -i in.pipe -z -o histogram.data
}

test_expect_success '-o and -z keep the report' '
	given rewritten &&
	for stage in $FILTERS; do
		test "$(wc -c <$stage-z.pipe)" -lt "$(wc -c <$stage.pipe)" &&
		for file in "$stage"*.data "$stage"*.pipe; do
			report -i "$file" >actual && test_cmp expect actual || return 1
		done || return 1
	done &&
	pdprint --format tsv -i histogram.data >tsv &&
	columns event,comm,pid,cpu,dso,samples,period <tsv >actual && test_cmp expect actual
'

test_expect_success PERF,NATIVE 'perf reads what -o and -z write' '
	given rewritten &&
	perf_samples -i in.data >expect.perf && test "$(wc -l <expect.perf)" = 48 &&
	for file in pdsort.data pdinject-z.data pdauxdecode-z.data; do
		perf_samples -i $file >actual && test_cmp expect.perf actual || return 1
	done &&
	for file in pdinject.pipe pdsort-z.pipe; do
		perf_samples -i - <$file >actual && test_cmp expect.perf actual || return 1
	done &&
	perf report --stats -i histogram.data
'

test_expect_success 'a live stream flows: records leave while the input is still open' '
	synthesize <<-\EOF
	from forms import *
	import select
	for command in "pdinject", "pdauxdecode", "pdsort", "pdinject -z":
	    for order in "little", "big":
	        stage = subprocess.Popen(command.split(), stdin=subprocess.PIPE,
	                                 stdout=subprocess.PIPE, bufsize=0)
	        stage.stdin.write(Varied(order).as_pipe() + bytes([SAMPLE]))  # and a part of a record
	        seen = b""
	        while b"task2" not in (run("pdinject", seen, 1) if "-z" in command and seen else seen):
	            assert select.select([stage.stdout], [], [], 30)[0], command
	            more = stage.stdout.read(1 << 20)
	            assert more
	            seen += more
	        stage.kill()
	        stage.wait()
	EOF
'

test_expect_success 'what -z writes is never taken for a bomb, however well it compresses' '
	synthesize <<-\EOF
	from forms import *
	stage = subprocess.Popen("pdinject -z9 -o packed.data".split(), stdin=subprocess.PIPE)
	stage.stdin.write(Varied(NATIVE, sample_type=IP, rounds=0).as_pipe())
	stage.stdin.writelines([record(SAMPLE, USER, bytes(65520))] * 4000)
	stage.stdin.close()
	assert stage.wait() == 0
	assert b"SAMPLE\t4000" in run("pdprint --stats --format tsv -i packed.data")
	EOF
'

test_expect_success 'a filter on a pipe sits out one SIGINT, and not two' '
	synthesize <<-\EOF
	from forms import *
	import signal
	signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have it ignored
	for signals, status in (1, 0), (2, -2):
	    stage = subprocess.Popen("pdinject", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
	    stage.stdin.write(Varied(NATIVE).as_pipe())
	    stage.stdout.read(1 << 20)
	    stage.send_signal(signal.SIGINT)
	    stage.stdin.write(record(UNKNOWN_TYPE, 0, b"still on"))
	    while b"still on" not in (more := stage.stdout.read(1 << 20)):
	        assert more
	    if signals == 2:
	        stage.send_signal(signal.SIGINT)
	    stage.stdin.close()
	    assert stage.wait() == status
	EOF
'

test_expect_success 'no stage writes binary to a terminal, and one on stdin means ./perf.data' '
	given every_form &&
	cp in.data perf.data && synthesize $FILTERS pdhist <<-\EOF
	import select, sys
	master, terminal = os.openpty()
	for stage in sys.argv[1:]:
	    done = subprocess.run([stage, "-i", "in.pipe"], stdout=terminal, stderr=subprocess.PIPE)
	    assert done.returncode == 2 and b"pdprint" in done.stderr, done
	    assert not select.select([master], [], [], 0)[0]
	    assert b"task3" in subprocess.check_output([stage], stdin=terminal)
	EOF
'

touch probe && chown 12345 probe 2>/dev/null && test_set_prereq CHOWN

test_expect_success CHOWN 'a file that another user owns takes -f' '
	given every_form && cp in.data others.data && chown 12345 others.data &&
	for stage in $FILTERS pdhist pdprint; do
		test_expect_code 1 $stage -i others.data >out 2>err && grep "use -f" err &&
		$stage -f -i others.data >out && test -s out || return 1
	done
'

test_done
