#!/bin/sh
test_description='the Python module'
. "$(dirname "$0")/lib.sh"

# with_pd: run the Python on standard input, in which a stage's warning is an error.
with_pd() {
	{ echo 'import os, pd, warnings; warnings.simplefilter("error")' && cat; } |
		PYTHONPATH=$TESTS/../pdprint/python "$PYTHON" -B -
}

# recording: in.data, with 3,000 samples in one and 1,000 in two, and an awkward command name.
recording() {
	program app "one two" && synthesize <<-\EOF
		s = Stream("callchain")
		del s.features[FEAT_ARCH]
		s.execve(7, "a\t\"b\n$(x)")
		app = s.load(7, "app")
		s.fork(7, 7, tid=8)
		one, two, main = app["one"], app["two"], app["main"]
		for n in range(4000):
		    s.sample(7, 10, one + 4 if n % 4 else two + 4, main + 8, tid=8)
		s.save()
	EOF
}

test_expect_success 'samples have names, types and stacks' '
	given recording && mv in.data "./-a b;c" && with_pd <<-\EOF
		samples = list(pd.read("-a b;c").samples())
		first = samples[0]
		assert len(samples) == 4000 and first.time < samples[1].time and first.addr > 0
		assert (first.event, first.period, first.pid, first.tid) == ("cycles", 10, 7, 8), first
		assert (first.comm, first.symbol, first.dso, first.stack) == ("a\t\"b\n$(x)", "two", "app", ())
		stacks = [s.stack for s in pd.read("-a b;c").samples(stacks=True, flags=["-S", "two"])]
		assert len(stacks) == 1000 and [frame.symbol for frame in stacks[0]] == ["two", "main"]
		assert stacks[0][0].addr == first.addr
	EOF
'

test_expect_success NATIVE 'rows have their keys, through pdinject too' '
	given recording && with_pd <<-\EOF
		assert list(pd.read("in.pipe").inject("-b").rows("symbol", "pid")) == [
		    pd.Row("cycles", 75.0, 3000, 30000, None, {"symbol": "one", "pid": 8}),
		    pd.Row("cycles", 25.0, 1000, 10000, None, {"symbol": "two", "pid": 8})]
		top = next(pd.read("in.data").rows("symbol", flags=["--children"]))
		assert (top.keys, top.period, top.children_period) == ({"symbol": "main"}, 0, 40000), top
		assert len({row.keys["time"] for row in pd.read("in.data").rows("dso", interval=0.001)}) == 4
	EOF
'

test_expect_success 'a failure has the message of the stage that caused it, after all that was read' '
	given recording && head -c 100000 in.pipe >cut && with_pd <<-\EOF
		def failure(loop):
		    read = []
		    try:
		        read.extend(loop)
		    except pd.Error as error:
		        return error.stage, error.status, str(error), len(read)
		stage, status, message, count = failure(pd.read("cut").samples())
		assert (stage, status) == ("pdhist", 1) and "byte" in message and count > 1000, message
		stage, status, message, _ = failure(pd.read("in.pipe").inject("-b").rows("simbol"))
		assert (stage, status) == ("pdhist", 2) and "simbol" in message, message
		assert "absent" in failure(pd.read("absent").rows())[2]
		os.environ["PATH"] = "/nonexistent"
		assert failure(pd.read("in.pipe").rows())[:2] == ("pdhist", 127)
	EOF
'

test_expect_success 'lost samples are a warning' '
	synthesize <<-\EOF && with_pd <<-\EOF
		s = Stream()
		s.sample(1, 1, 0x1000)
		s.lost(500)
		s.save()
	EOF
		with warnings.catch_warnings(record=True) as seen:
		    warnings.simplefilter("always")
		    assert len(list(pd.read("in.pipe").rows())) == 1
		assert any(w.category is pd.StageWarning and "500" in str(w.message) for w in seen)
		assert seen[0].filename == "<stdin>", seen[0]
	EOF
'

test_expect_success 'every message of a stage becomes a warning, however many there are' '
	synthesize <<-\EOF && with_pd <<-\EOF
		s = Stream()
		for n in range(1, 51):
		    Path(f"text{n}").write_text("no code")
		    s.mmap(1, n * PAGE, PAGE, 0, os.path.abspath(f"text{n}"))
		    s.sample(1, 1, n * PAGE)
		s.save()
	EOF
		with warnings.catch_warnings(record=True) as seen:
		    warnings.simplefilter("always")
		    list(pd.read("in.pipe").rows())
		assert sum("not an ELF file" in str(w.message) for w in seen) == 50, seen
	EOF
'

test_expect_success SAMPLING 'a command is counted, its output is passed on, and its status is reported' '
	with_pd 2>err <<-\EOF && grep -x hello err
		[count] = pd.record(["echo", "hello"], events=["faults:u"]).counts()
		assert count.event == "faults:u" and count.value > 10 and count.running > 0, count
		waiter, times = ["sh", "-c", "until test -e enough; do sleep 0.01; done"], []
		for count in pd.record(waiter, events=["faults:u"], duration=60).counts(interval=0.02):
		    times.append(count.time)
		    if len(times) == 2:
		        open("enough", "w").close()
		assert len(times) > 1 and times[0] < times[1], times
		try:
		    list(pd.record(["sh", "-c", "exit 5"], events=["faults:u"]).counts())
		    assert False
		except pd.Error as error:
		    assert (error.stage, error.status) == ("pdrecord", 5)
	EOF
'

test_expect_success 'a loop that does not fit its flags or its recording says why' '
	given recording && cp "$FIXTURES/s390.pipe" trace.pipe && with_pd <<-\EOF
		warnings.filterwarnings("ignore", "pdprint: trace.pipe: no samples")
		for loop, reason in [(pd.read("in.data").samples(flags=["-s", "comm"]), "use rows()"),
		                     (pd.read("in.data").counts(), "in.data holds no counts"),
		                     (pd.read("trace.pipe").counts(), "trace.pipe holds no counts")]:
		    try:
		        list(loop)
		        assert False, reason
		    except ValueError as error:
		        assert reason in str(error), error
	EOF
'

test_expect_success SAMPLING 'samples flow while it runs, and leaving the loop ends it all' '
	with_pd <<-\EOF
		import subprocess
		busy = ["sh", "-c", "while :; do :; done"]
		for sample in pd.record(busy, events=["cpu-clock:u"], frequency=200, duration=30).samples():
		    assert os.path.exists(f"/proc/{sample.pid}")
		    break
		assert not os.path.exists(f"/proc/{sample.pid}")
		assert not open(f"/proc/self/task/{os.getpid()}/children").read()
		with subprocess.Popen(busy) as process:
		    try:
		        source = pd.record(pid=process.pid, events=["cpu-clock:u"], period=5000000, duration=30)
		        assert next(source.samples())[2:5] == (5000000, "sh", process.pid)
		        assert process.poll() is None
		    finally:
		        process.kill()
	EOF
'

test_expect_success SAMPLING 'leaving the loop ends a command that ignores SIGTERM' '
	with_pd <<-\EOF
		stubborn = ["sh", "-c", "trap \"\" TERM; : >ready; while :; do :; done"]
		for sample in pd.record(stubborn, events=["cpu-clock:u"], frequency=50).samples():
		    if os.path.exists("ready"):
		        break
		if os.path.exists(f"/proc/{sample.pid}"):
		    os.kill(sample.pid, 9)
		    assert False
	EOF
'

test_expect_success SAMPLING 'a notice does not hide that the command failed' '
	with_pd <<-\EOF
		try:
		    list(pd.record(["sh", "-c", "exit 5"], events=["cs:u"]).counts())
		    assert False
		except pd.Error as error:
		    assert "only in the kernel" in str(error), error
		    assert str(error).endswith("\npdrecord: exit status 5"), error
	EOF
'

# The example runs until it prints the busy program's name, which no other process has.
test_expect_success SAMPLING_ALL 'the top-like example of pd(3) shows a busy program' '
	sed -n "/^import itertools/,/^\.Ed/{/^\.Ed/d;s/\\\\e/\\\\/g;p;}" "$TESTS/../man/pd.3" >top.py &&
	cp /bin/sh busy$$ && with_pd <<-EOF
		import signal, subprocess
		shown = []
		def watch(line, **_):
		    if "%  busy$$ " in line:
		        shown.append(line)
		        raise KeyboardInterrupt
		signal.signal(signal.SIGALRM, signal.default_int_handler)
		signal.alarm(60)
		with subprocess.Popen(["sh", "-c", "while :; do :; done"], executable="./busy$$") as busy:
		    try:
		        exec(open("top.py").read(), {"print": watch})
		    finally:
		        busy.kill()
		assert shown
	EOF
'
test_done
