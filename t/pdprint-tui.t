#!/bin/sh
test_description='pdprint in a terminal: the browser and the live view'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/terminal.sh
. "$TESTS/lib/terminal.sh"

if ! command -v tmux >/dev/null; then
	skip_all='tmux, which provides the terminal, is not installed'
	test_done
fi
built_with libncursesw && test_set_prereq CURSES

# profile: in.* and in.hist, with more rows than fit the screen and a second event a second later.
profile() {
	program app "outer inner $(seq -f f%g 40)" && program lib.so plugin -shared &&
	synthesize <<-\EOF &&
		s = Stream("callchain", events=["cycles", "instructions"])
		s.execve(1, "app")
		app, lib = s.load(1, "app"), s.load(1, "lib.so", LIB_BASE)
		s.fork(1, 1, tid=2)
		s.comm(1, "\x1b[2J宽字", tid=2)
		s.sample(1, 5000, app["inner"], app["outer"] + 8, app["main"] + 8)
		s.sample(1, 3000, lib["plugin"], app["main"] + 8, tid=2)
		for n in range(1, 41):
		    s.sample(1, 50 - n, app[f"f{n}"])
		s.time += 10**9
		s.sample(1, 1, app["outer"], event=1)
		s.save()
	EOF
	pdhist --sort comm,dso,symbol,addr <in.pipe >in.hist
}

test_expect_success CURSES 'the browser scrolls, opens chains, searches, zooms and switches event' '
	given profile &&
	begin "cat in.hist | pdprint --tui" && sees "^+ .*inner" outer && sees "x1b\[2J宽字 .*plugin" &&
	term send-keys Enter && sees "outer" && term send-keys Left && sees inner outer &&
	term send-keys End && sees "f40" inner && term send-keys Home &&
	term send-keys / p l u g Enter && sees "Search: plug" inner && term send-keys Escape && sees inner &&
	term send-keys Down d && sees "dso: lib.so" inner && term send-keys d && sees inner &&
	term send-keys t && sees "thread: app" plugin && term send-keys t && sees plugin &&
	term send-keys Tab && sees "event .instructions" inner &&
	term send-keys q && sees "status 0" Overhead && sees restored
'

# workers: three threads with different names, which run the same code.
workers() {
	program pool work && synthesize <<-\EOF &&
		s = Stream("callchain")
		s.execve(1, "pool")
		app = s.load(1, "pool")
		for tid in 2, 3, 4:
		    s.fork(1, 1, tid=tid)
		    s.comm(1, f"worker{tid}", tid=tid)
		    s.sample(1, 100, app["work"], app["main"] + 8, tid=tid)
		s.save("pool")
	EOF
	pdhist <pool.pipe >pool.hist
}

test_expect_success '--merge-threads gives a function one row and one tower' '
	given workers &&
	pdprint -g none <pool.hist >table && test "$(grep -c "33.33%.* work$" table)" = 3 &&
	pdprint --merge-threads -g none <pool.hist >table && grep "100.00%.* work$" table && ! grep worker table &&
	pdprint --merge-threads -o pool.svg <pool.hist &&
	grep "<title>work (3 samples, 100.00%)" pool.svg && ! grep worker2 pool.svg &&
	pdprint --merge-threads --diff pool.hist -o pool.svg <pool.hist && ! grep worker2 pool.svg &&
	pdprint --merge-threads -o pool.html <pool.hist &&
	pdhist -s comm <pool.hist | pdprint --merge-threads -g none | grep 100.00% &&
	for other in --format=tsv --format=folded --format=pprof --annotate=work --diff=pool.hist; do
		test_expect_code 2 pdprint --merge-threads $other <pool.hist 2>err && grep "no effect" err || return
	done &&
	pdhist --samples <pool.pipe >samples && test_expect_code 1 pdprint --merge-threads <samples
'

test_expect_success CURSES 'the browser merges threads, and splits them again' '
	given workers &&
	begin "pdprint --tui --merge-threads -i pool.hist" && sees "100.00%.*work" worker2 &&
	term send-keys t && sees "split them with m" &&
	term send-keys m && sees "33.33%.*worker2" merged &&
	term send-keys m && sees "threads merged" worker2 &&
	term send-keys q && sees "status 0"
'

test_expect_success CURSES 'the browser annotates, shows its help, and follows the terminal'\''s size' '
	given profile &&
	begin "pdprint --tui -i in.hist" && sees inner f20 &&
	term send-keys a && sees "100.00 .*push" && term send-keys q && sees plugin &&
	term send-keys "?" && sees "zoom into" && term send-keys q && sees plugin &&
	term resize-window -x 100 -y 40 && sees f20
'

test_expect_success CURSES 'Ctrl-C and SIGTERM leave the terminal as it was' '
	given profile &&
	begin "cat in.hist | pdprint --tui; sh -c \"echo \\\$\\\$ >pid; exec pdprint --tui -i in.hist -n\"" &&
	sees inner "Samples  *Command" && term send-keys C-c && sees "Samples  *Command" &&
	kill "$(cat pid)" && sees "status 143" Overhead && sees restored
'

test_expect_success 'on a terminal, each interval replaces the last and fits the screen' '
	given profile &&
	mkfifo live && pdhist --interval 1s --time ,1.5 <in.pipe >first.hist &&
	pdhist --interval 1s --time 1.5, <in.pipe >second.hist &&
	begin "pdprint <live" && exec 8>live &&
	cat first.hist >&8 && sees "^# Total" f30 && sees inner &&
	cat second.hist >&8 && sees instructions inner && exec 8>&- && sees "status 0"
'

test_expect_success 'off a terminal, intervals are successive tables' '
	given profile &&
	pdhist --interval 1s <in.pipe | pdprint >out && test "$(grep -c "^# time: " out)" = 2 && grep f40 out
'

test_expect_success 'an interval keeps its heading when no row reaches --percent-limit' '
	synthesize <<-\EOF &&
	s = Stream(events=("cycles", "instructions"))
	for tid, event in (1, 0), (2, 0), (1, 1):
	    s.sample(1, 5, 64, tid=tid, event=event)
	s.time += 10**9
	for tid in 1, 2, 3:
	    s.sample(1, 5, 64, tid=tid)
	s.save()
	EOF
	pdhist -s pid --interval 1s <in.pipe >series && pdprint --percent-limit 60 <series >out &&
	grep -e time: -e "^# Samples" -e "No row" -e % out | tr -s " " >actual &&
	lines_are actual "# time: 1.000001000" "# Samples: 2 of event '\''cycles'\''" "# No row reaches --percent-limit" \
		"# time: 1.000001000" "# Samples: 1 of event '\''instructions'\''" " 100.00% 1" \
		"# time: 2.000001000" "# Samples: 3 of event '\''cycles'\''" "# No row reaches --percent-limit" &&
	pdhist -q -s pid --tid 3 --interval 1s <in.pipe | pdprint >out &&
	grep -A 1 "time: 1.000001000" out | grep "No samples" &&
	begin "cat series | pdprint --percent-limit 60" && sees "status 0" instructions &&
	grep "time: 2.0" screen && grep "Samples: 3" screen && grep "No row" screen
'

test_expect_success CURSES,NATIVE 'with --detail, a row or a call chain is annotated, with source and help' '
	functions inner outer main >app.c && gcc -g -O0 -fPIC -pie -Wl,--build-id -o app app.c &&
	synthesize <<-\EOF &&
	s = Stream("callchain")
	s.execve(1, "app")
	app = s.load(1, "app")
	s.sample(1, 9, app["inner"] + 4, app["outer"] + 8)
	s.sample(1, 1, app["outer"] + 4)
	s.save()
	EOF
	begin "pdhist --detail -i in.pipe | pdprint --tui" && sees inner && term send-keys a &&
	sees "inner: 1 samples" && term send-keys s && sees "int inner(void)" &&
	term send-keys "?" && sees "hide the source" && term send-keys q q && sees Overhead &&
	term send-keys Enter Down Down a && sees "outer: 1 samples" && term send-keys q q && sees "status 0"
'

test_expect_success CURSES 'the browser shows a live view, f freezes it, and q ends the stages before it' '
	given profile && cat >feed <<-\EOF &&
	from stream import *
	import sys, time
	data = Path("in.pipe").read_bytes()
	sys.stdout.buffer.write(data)
	while True:
	    sys.stdout.buffer.write(record(FINISHED_ROUND, 0, b""))
	    sys.stdout.flush()
	    time.sleep(0.02)
	EOF
	begin "PYTHONPATH=$TESTS/lib $PYTHON feed 2>/dev/null | pdhist --interval 0.5s | pdprint --tui" &&
	sees ", live" && sees inner && term send-keys f && sees ", frozen" &&
	term send-keys q && sees "status 0" && sees restored
'

test_done
