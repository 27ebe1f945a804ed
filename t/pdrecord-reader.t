#!/bin/sh
test_description='the remote reader: when it runs, what it costs, and why it may fail'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

chrt -f 5 true 2>/dev/null && test_set_prereq REAL_TIME
if test_have_prereq TRACEFS && [ "$(readlink /proc/self/ns/pid)" = 'pid:[4026531836]' ]; then
	test_set_prereq WAKERS
fi

for flags in '--call-graph dwarf' --python; do
	test_expect_success "$flags: it does not start for a program whose dumps say enough" '
		given deep_app && pdrecord -q -o plain.data -- ./app 1 >plain &&
		pdrecord -q $flags -o in.data -- ./app 1 >shallow && pdrecord -q $flags -o in.data -- ./app 200 >deep &&
		test_cmp plain shallow && test "$(cat deep)" -gt "$(cat plain)"
	'
done

# On an idle CPU each reading is one preemption, and 90 of them would show.
test_expect_success SAMPLING_ALL,REAL_TIME 'its preemptions are not waits of the program' '
	given deep_app && pdrecord -q --off-cpu --call-graph dwarf -o in.data -- ./app 200 >threads &&
	pdinject -q -s -i in.data -o waits.data && rows samples,state -q -e offcpu-time -s state -i waits.data >states &&
	waits=$(awk "{ sum += \$1 } END { print sum }" states) &&
	test "$waits" -le $(($(count_of SWITCH <in.data) / 2 - 20))
'

test_expect_success 'an interpreter that is not found is not met with advice to use --python' '
	echo "KEPT void _PyEval_EvalFrameDefault(void) { BURN(300); }" | build libother.so -shared -fPIC &&
	echo "int main(void) { _PyEval_EvalFrameDefault(); }" | build host -w -Wl,--no-as-needed ./libother.so &&
	pdrecord -q --python -- ./host | pdhist >out.hist 2>err &&
	grep "pdrecord found no interpreter" err && ! grep "record with" err &&
	pdrecord -q --call-graph dwarf -- ./host | pdhist >out.hist 2>err && grep "record with pdrecord --python" err
'

test_expect_success TRACEFS,REAL_TIME "a timed call has Python's frames" '
	cat >app.py <<-\END &&
		import os, time
		def ask(): os.getppid()
		time.sleep(0.1)
		for _ in range(200): ask(), time.sleep(0.002)
	END
	pdrecord -q --python --syscalls=getppid -- "$PYTHON" app.py | pdinject -q --calls >in.pipe &&
	folded -q -e syscall-time <in.pipe >stacks && has_share "py::<module>:[^;]*;py::ask:.*;getppid " . 90
'

test_expect_success WAKERS,REAL_TIME 'a waker has them too, and so names the holder of a lock' '
	cat >app.py <<-\END &&
		import threading, time
		lock, turn = threading.Lock(), threading.Barrier(2)
		def hold():
		    with lock: turn.wait(), time.sleep(0.03)
		def need():
		    with lock: pass
		def holder():
		    for _ in range(20): hold(), turn.wait()
		threading.Thread(target=holder).start()
		for _ in range(20): turn.wait(), need(), turn.wait()
	END
	pdrecord -q --python --off-cpu --wakers -- "$PYTHON" app.py | pdinject -q -s >in.pipe &&
	folded -q -e offcpu-time --wakers <in.pipe >stacks &&
	has_share "woken by [^;]*;.*py::hold:[^;]*;py::holder:" py::need: 75
'

test_expect_success 'hundreds of sleeping Python threads give each kind of wait its own time' '
	cat >app.py <<-\END &&
		import threading, time
		spent = {}
		def long_nap(): time.sleep(0.05)
		def short_nap(): time.sleep(0.015)
		def serve():
		    for _ in range(25):
		        for nap in long_nap, short_nap:
		            begun = time.monotonic()
		            nap()
		            spent.setdefault(nap, []).append(time.monotonic() - begun)
		threads = [threading.Thread(target=serve) for _ in range(150)]
		for thread in threads: thread.start()
		for thread in threads: thread.join()
		print(round(1000 * sum(spent[long_nap])), round(1000 * sum(spent[short_nap])))
	END
	pdrecord -q --python --off-cpu -o in.data -- "$PYTHON" app.py >spent && read -r long short <spent &&
	pdinject -q -s -i in.data | folded -q --wall >stacks &&
	is_about py::long_nap "$long" 10 && is_about py::short_nap "$short" 20
'

test_expect_success "a function's name is written once" '
	pdrecord -q --python -- "$PYTHON" -c "
import time
def only_once():
    while time.process_time() < 0.4: sum(range(9999))
only_once()" >in.pipe &&
	test "$(grep -ao py::only_once in.pipe | wc -l)" = 1 &&
	folded -q <in.pipe >stacks && has_share py::only_once . 70
'

test_done
