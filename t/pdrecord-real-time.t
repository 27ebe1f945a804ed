#!/bin/sh
# These tests take a CPU away from every other program, so t/run runs this script alone.
test_description='pdrecord beside real-time tasks'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

chrt -f 5 true 2>/dev/null && test_set_prereq REAL_TIME
taskset -c 1 true 2>/dev/null && test_set_prereq TWO_CPUS

test_expect_success REAL_TIME,TWO_CPUS 'a real-time task on another CPU holds up neither the start nor the end' '
	given deep_app && build hog <<-\END &&
		int main(void) { alarm(20), announce("ready"); for (;;); }
	END
	{ taskset -c 1 chrt -f 5 ./hog & } && hog=$! && test_when_finished "kill $hog" && await test -e ready &&
	taskset -c 0 pdrecord -q --call-graph dwarf -o in.data -- ./app 200 && ! has_ended $hog &&
	folded -q -i in.data >stacks && has_share ";main;below;work" ";work" 80
'

# The recorder is kept to another CPU, as not every kernel would move it out of the program's way.
test_expect_success REAL_TIME,TWO_CPUS 'a real-time thread is not preempted, and the advice says so' '
	given deep_app && taskset -c 0 pdrecord -q --call-graph dwarf -o in.data -- taskset -c 1 chrt -f 5 ./app 200 &&
	folded -i in.data >stacks 2>err && ! grep ";main;below;work" stacks &&
	grep "cut short, as their threads have a real-time priority" err && ! grep "as root" err
'

test_expect_success REAL_TIME,TWO_CPUS "so does that of a runtime's frames, also from a histogram" '
	taskset -c 0 pdrecord -q --python -o in.data -- taskset -c 1 chrt -f 5 "$PYTHON" -c "
import time
while time.process_time() < 1: sum(range(9999))" &&
	pdhist -i in.data >out.hist && pdprint <out.hist >table 2>&1 &&
	grep "lack its frames, as their threads have a real-time priority" table
'

test_done
