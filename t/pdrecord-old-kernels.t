#!/bin/sh
test_description='pdrecord on kernels that lack a feature: one message at most, and the same result'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

# on_linux VERSION ARG...: run pdrecord under lib/other_kernel.c, with its messages in "err".
on_linux() (
	version=$1
	shift
	given other_kernel && ${RUN:-} env LINUX="$version" LD_PRELOAD=./other_kernel.so \
		ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" pdrecord -o out.data "$@" 2>err
)

app() {
	build app -fno-omit-frame-pointer <<-\END
		KEPT void work(void) { BURN(10); }
		KEPT void nap(void) { usleep(20000); }
		int main(void) { for (int n = 0; n < 30; n++) work(); for (int n = 0; n < 5; n++) nap(); }
	END
}

test_expect_success 'each kernel says once what it cannot give' '
	for version in 4.18 5.4 5.10 5.15; do
		on_linux $version -e faults:u -- true && sed "s/.*too old to give/$version/; s/;.*//" err || return
	done >actual &&
	lines_are actual "4.18 names for new BPF programs, nor build-ids with new mappings" \
		"5.4 build-ids with new mappings" "5.10 build-ids with new mappings" &&
	on_linux 5.4 -e faults:u -c 1000000 -j any,u,hw_index -- true && grep "give hw_index with branches, nor" err
'
test_expect_success 'with no build-ids, a binary is still named, and one that was replaced is not' '
	given app && cp app own && on_linux 4.18 -e cpu-clock:u -g -- ./own && folded -q -i out.data >stacks &&
	is_about ";main;work" 300 20 &&
	program next "other work" && mv next own && folded -i out.data >stacks 2>err &&
	! grep -e work -e other stacks && grep own err
'
test_expect_success SAMPLING_ALL 'whole stacks and waits are right on 4.18' '
	given app && on_linux 4.18 -e cpu-clock -F 999 --off-cpu --call-graph dwarf -- ./app &&
	test "$(wc -l <err)" = 1 && pdinject -s -i out.data >out.pipe &&
	folded -q -e cpu-clock <out.pipe >stacks && is_about ";_start;.*;main;work" 300 20 &&
	rows samples,state,symbol -q -e offcpu-time -s state,symbol --no-stacks <out.pipe >actual &&
	grep "^5 | waiting | .*nanosleep" actual
'
test_expect_success 'a loss that the kernel never reports is still in the stream' '
	build flood <<-\END &&
		int main(void)
		{
			kill(getppid(), SIGSTOP);
			for (int n = 0; n < 5000; n++) *(char *)mmap(0, 1, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
			if (!fork()) usleep(50000), kill(atoi(getenv("RECORDER")), SIGCONT);
		}
	END
	on_linux 5.15 -e faults:u -c 1 -m 2 -i -- sh -c "RECORDER=\$PPID exec ./flood" &&
	grep "lost at least [1-9]" err && test "$(count_of LOST <out.data)" -gt 0 &&
	pdhist -i out.data >out.hist 2>err && grep "unknown number of samples" err &&
	test_expect_code 1 pdprint -i out.hist --diff out.hist --fail-slower 20 2>err &&
	grep "cannot judge.*unknown number" err &&
	on_linux 5.15 -e faults:u -c 1 -- true && test_must_be_empty err && test "$(count_of LOST <out.data)" = 0
'
test_expect_success 'an event that came later is refused by its version' '
	test_expect_code 1 on_linux 5.10 -e cgroup-switches -- true && grep "takes Linux 5.13" err
'
test_expect_success 'with no BPF, the recorder filters' '
	export REFUSE=bpf && on_linux 5.15 -v -e faults:u -c 1 --filter "ip == 0" -- true &&
	grep "filtering in pdrecord" err && test "$(count_of SAMPLE <out.data)" = 0
'

[ -r /sys/kernel/tracing/events ] || grep -q tracefs /proc/mounts || test_set_prereq NO_TRACEFS

test_expect_success NO_TRACEFS 'where tracefs cannot be mounted privately, the message says how to mount it' '
	test_expect_code 1 on_linux 4.18 -e sched:sched_switch -- true && grep "mount -t tracefs" err
'
test_expect_success TRACEFS 'calls are timed on 4.18, and a semaphore is refused by its version' '
	export RUN=with_tracefs && given app && on_linux 4.18 --calls nap -- ./app &&
	pdinject -q --calls -i out.data | rows samples,symbol --latency -s symbol >actual &&
	lines_are actual "5 | nap" &&
	build marked <<-\END &&
		__attribute__((section(".probes"))) unsigned short raised;
		int main(void)
		{
			asm("1: nop\n .pushsection .note.stapsdt, \"\", \"note\"\n .4byte 8, 3f - 2f, 3\n .asciz \"stapsdt\"\n"
			    "2: .8byte 1b, 0, raised\n .asciz \"app\", \"mark\", \"\"\n 3: .balign 4\n .popsection");
		}
	END
	test_expect_code 1 on_linux 4.18 -e usdt:./marked:app:mark -- ./marked && grep "takes Linux 4.20" err &&
	on_linux 5.4 -e usdt:./marked:app:mark -- ./marked && test "$(count_of SAMPLE <out.data)" = 1
'
test_expect_success TRACEFS "a recorder does not take another's probes for the function's own code" '
	export RUN=with_tracefs && given app &&
	on_linux 5.15 --calls ./app:nap -- sh -c "pdrecord --calls nap -o inner.data -- ./app" &&
	pdinject -q --calls -i inner.data | rows samples,symbol --latency -s symbol >actual && lines_are actual "5 | nap"
'
test_expect_success USER_ONLY 'with no short slices, a reading is right or counted' '
	RUN=unprivileged on_linux 4.18 -v --python -F 499 -- "$PYTHON" -c "
import time, zlib
def packs(): zlib.compress(data, 1)
def sums(): sum(range(3000))
data = bytes(20000)
while time.process_time() < 0.5: packs(), sums()" &&
	grep "of [1-9][0-9]* samples of a runtime lack its frames" err && folded -q -i out.data >stacks &&
	grep -q deflate stacks && ! grep "py::sums.*deflate" stacks
'

test_done
