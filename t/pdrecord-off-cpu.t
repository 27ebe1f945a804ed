#!/bin/sh
test_description='pdrecord --off-cpu'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

# app: a program that sleeps in nap(), as often and for as many microseconds as it is told.
app() {
	cat >app.c <<-\END &&
		#include <stdlib.h>
		#include <sys/prctl.h>
		#include <unistd.h>
		void nap(int count, int length) { while (count--) usleep(length); }
		int main(int argc, char **argv)
		{
			prctl(PR_SET_TIMERSLACK, 1);
			nap(atoi(argv[1]), argc > 2 ? atoi(argv[2]) : 100000);
		}
	END
		gcc -O0 -fomit-frame-pointer -o app app.c
}

for stacks in '' -g; do
	test_expect_success SAMPLING_ALL "a wait goes by the user's function, with options '$stacks'" '
		given app && pdrecord --off-cpu $stacks -- ./app 1 >in.pipe && pdinject -s <in.pipe >out.pipe &&
		rows state,symbol --wall --no-children --sort state,symbol <out.pipe >actual &&
		grep "^waiting | .*nanosleep" actual
	'
done

test_expect_success SAMPLING_ALL 'a wait has its callers with --call-graph dwarf' '
	given app && pdrecord --off-cpu --call-graph dwarf -- ./app 1 >in.pipe &&
	pdinject -s <in.pipe >out.pipe && folded -e offcpu-time <out.pipe >actual &&
	grep ";main;nap;.*nanosleep[^;]*$" actual
'

test_expect_success SAMPLING_ALL 'however many switches are sampled, each is a wait' '
	given app && pdrecord --off-cpu -m 8M -- ./app 20000 20 >in.pipe 2>err &&
	pdsort <in.pipe | pdprint -D >records &&
	waits=$(sed /RECORD_EXIT/q records | grep -c "RECORD_SWITCH.* in$") && test "$waits" -gt 5000 &&
	pdinject -s <in.pipe >out.pipe && rows samples -e offcpu-time --sort comm <out.pipe >actual &&
	lines_are actual "$waits" && ! grep lost err
'

# ./turns COUNT: so many times, it sleeps twice in often() and once, as briefly, in seldom().
turns() {
	build turns <<-\END
		#include <sys/prctl.h>
		KEPT int often(void) { return usleep(20) + 1; }
		KEPT int seldom(void) { return usleep(20) + 2; }
		int main(int count, char **words)
		{
			prctl(PR_SET_TIMERSLACK, 1);
			for (int i = atoi(words[1]); i; i--)
				often(), often(), seldom();
		}
	END
}

# The first takes a period on whole CPUs, and the second windows.  The waits are counted, since on
# a busy machine a few long ones would decide their time.
for flags in '' '-F 999'; do
	test_expect_success SAMPLING_ALL "where few waits have stacks, each kind has its share, with options '$flags'" '
		given turns && pdrecord -q --off-cpu --call-graph dwarf $flags -o in.data -- ./turns 15000 &&
		pdinject -s -i in.data -o out.data &&
		rows parent,samples -q -e offcpu-time -i out.data -s parent -p "^(often|seldom)\$" >stacks &&
		has_share often . 60 && has_share seldom . 27
	'
done

# Without the reading of short waits, about 20 of the 300 would have a stack.
test_expect_success SAMPLING_ALL 'a quiet program keeps stacks beside another that switches all the time' '
	given app && given turns && { taskset -c 0 ./turns 1000000 & } && test_when_finished "kill $!" &&
	pdrecord -q --off-cpu -g -- taskset -c 0 ./app 300 2000 >in.pipe && ! grep -aq turns in.pipe &&
	listed event <in.pipe >events && test "$(grep -c -e blocked -e context-switches events)" -gt 50
'

test_expect_success SAMPLING_ALL 'a wait that is open at the end counts, in a process that was running' '
	mkfifo go && { sh -c "read -r _ <go; exec sleep 60" & } && pid=$! &&
	test_when_finished "kill $pid" &&
	pdrecord --off-cpu -p $pid -- sh -c "echo >go; until grep -q \"(sleep) S\" /proc/$pid/stat; do sleep 0.05; done" >in.pipe &&
	pdinject -s <in.pipe >out.pipe && rows symbol -e offcpu-time <out.pipe >actual &&
	grep nanosleep actual
'

# stuck: start a process that never wakes, as $pid.  Words before it go before its command.
stuck() {
	given stuck_program && { "$@" ./stuck & } && pid=$! && test_when_finished "kill $pid" &&
		await test -e ready && await grep -q '(stuck) S' "/proc/$pid/stat"
}

stuck_program() {
	cat >stuck.c <<-\END &&
		#include <fcntl.h>
		#include <stdlib.h>
		#include <sys/prctl.h>
		#include <unistd.h>
		void stuck(void) { pause(); }
		int main(void) { prctl(PR_SET_DUMPABLE, !getenv("SECRET")); creat("ready", 0666); stuck(); }
	END
		gcc -O1 -fno-inline -fomit-frame-pointer -o stuck stuck.c
}

for stacks in -g '--call-graph dwarf'; do
	test_expect_success "a thread that sleeps throughout counts, with its stack under $stacks" '
		stuck && pdrecord --off-cpu $stacks -p $pid --duration 0.2 >in.pipe &&
		pdinject -s <in.pipe >out.pipe && folded -e offcpu-time <out.pipe >actual &&
		grep "main;stuck;.*pause" actual && test "$(sed "s/.* //" actual)" -ge 190000000
	'
done

test_expect_success 'with no stacks it has its function, also after a delay' '
	stuck && pdrecord --off-cpu -D 20 -t $pid --duration 0.2 >in.pipe &&
	pdinject -s <in.pipe >out.pipe && rows symbol -e offcpu-time <out.pipe >actual && grep pause actual
'

if test_have_prereq SAMPLING_ALL && unshare -fp --mount-proc true 2>/dev/null; then
	test_set_prereq PID_NAMESPACE
fi

# The namespace keeps it from reading the machine's other processes.
test_expect_success PID_NAMESPACE '-a has the threads that were asleep, and those that come later' '
	given app && given stuck_program && cat >script <<-\END &&
		./stuck &
		until grep -q "(stuck) S" /proc/$!/stat && test -e ready; do sleep 0.02; done
		pdrecord --off-cpu -a -- ./app 1 >in.pipe
	END
	unshare -fp --mount-proc sh -e script && pdinject -s <in.pipe >out.pipe &&
	rows comm,symbol -e offcpu-time <out.pipe >actual &&
	grep "^stuck | .*pause" actual && grep "^app | .*nanosleep" actual
'

# in_cgroup: make one for the test, as $cgroup.
in_cgroup() {
	cgroup=$hierarchy/pd-test-$$ && mkdir "$cgroup" && test_when_finished "await rmdir $cgroup"
}
hierarchy=$(awk '$3 == "cgroup2" { print $2; exit }' /proc/mounts)
if test_have_prereq SAMPLING_ALL && test -w "$hierarchy" && ! grep -q perf_event /proc/self/cgroup; then
	test_set_prereq OWN_CGROUP
fi

test_expect_success OWN_CGROUP '-G has the waits of a cgroup, old and new, and no others' '
	given app && in_cgroup && join="echo \$\$ >$cgroup/cgroup.procs && exec \"\$@\"" &&
	stuck sh -c "$join" - &&
	pdrecord --off-cpu --call-graph dwarf -G "${cgroup##*/}" -- \
		sh -c "sleep 0.05 && sh -c \"\$0\" - ./app 1" "$join" >in.pipe &&
	pdinject -s <in.pipe >out.pipe && folded -e offcpu-time <out.pipe >actual &&
	grep "^app;.*;main;nap;" actual && grep "^stuck;.*;main;stuck;" actual &&
	! grep -e "^sleep" -e "^pdrecord" actual
'

test_expect_success USER_ONLY 'without privileges, a blocked thread is read for its stack' '
	given app && unprivileged pdrecord --off-cpu --call-graph dwarf -- ./app 3 300000 >in.pipe &&
	pdinject -s <in.pipe >out.pipe && folded -e offcpu-time <out.pipe >actual &&
	grep ";main;nap;.*nanosleep" actual
'

test_expect_success USER_ONLY 'a wait in which the thread is found woken, and behind others, is marked' '
	build crowd <<-\END &&
		void *run(void *none) { for (int i = 0; i < 20; i++) { BURN(3); usleep(20); } return none; }
		int main(void) { for (int i = 0; i < 12; i++) spawn(run, 0); pthread_exit(0); }
	END
	unprivileged pdrecord -q --off-cpu -- taskset -c 0 ./crowd >in.pipe && pdprint -D <in.pipe >before &&
	marked=$(grep -c "RECORD_SWITCH misc=0x1000 in" before) && pdinject -s <in.pipe | pdprint -D >after &&
	test "$(grep -c "RECORD_SAMPLE user misc=0x9002" after)" = "$marked"
'

test_expect_success USER_ONLY 'a process that may not be read costs its stacks and one warning' '
	given stuck_program &&
	unprivileged pdrecord --off-cpu -g -e cpu-clock:u --duration 1 -- env SECRET=1 ./stuck >in.pipe 2>err &&
	test "$(grep -c "no permission to read the memory" err)" = 1 &&
	pdinject -s <in.pipe >out.pipe && rows comm -e offcpu-time -s comm <out.pipe >actual &&
	grep -x stuck actual
'

test_expect_success USER_ONLY 'processes that exec and exit all the time leave a whole recording' '
	unprivileged pdrecord --off-cpu -g -- \
		sh -c "for n in \$(seq 60); do sh -c \"sleep 0.003; exec sleep 0.003\"; done" >in.pipe 2>err &&
	test "$(grep -c "stacks of waits" err)" -le 1 &&
	pdinject -s <in.pipe >out.pipe && rows comm -e offcpu-time -s comm <out.pipe >actual &&
	grep -x sleep actual
'

test_expect_success 'a thread that calls exec keeps its stacks under the number of its leader' '
	given app && cat >second.c <<-\END &&
		#include <pthread.h>
		#include <unistd.h>
		void *run(void *none) { execl("./app", "app", "3", "300000", none); return none; }
		int main(void) { pthread_t t; pthread_create(&t, 0, run, 0); pause(); }
	END
	gcc -pthread -o second second.c && pdrecord --off-cpu --call-graph dwarf -- ./second >in.pipe &&
	pdinject -s <in.pipe >out.pipe && folded -e offcpu-time <out.pipe >actual &&
	grep ";main;nap;.*nanosleep" actual
'

for stacks in '' -g '--call-graph dwarf'; do
	test_expect_success PERF "perf reads what was read from a thread, with options '$stacks'" '
		stuck && pdrecord --off-cpu $stacks -p $pid --duration 0.2 -o in.data &&
		pdinject -s -i in.data -o out.data && pdinject -s -i in.data >out.pipe &&
		perf script -i in.data >text && grep " blocked" text &&
		perf report --stdio -i in.data >text && grep pause text &&
		perf report --stdio -i out.data >text && grep pause text &&
		perf script -i - <out.pipe >text && grep offcpu-time text
	'
done

test_expect_success 'it refuses to watch only a part of where threads run' '
	test_expect_code 2 pdrecord --off-cpu -C 0 -- true 2>err && grep "leave out -C" err &&
	test_expect_code 2 pdrecord --off-cpu -G one,two -- true 2>err && grep "one cgroup" err &&
	test_expect_code 2 pdrecord --off-cpu --stat -- true
'

test_done
