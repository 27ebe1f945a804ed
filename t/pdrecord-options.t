#!/bin/sh
test_description='pdrecord: groups, filters, targets and times, on the running kernel'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

# worker: the program work, whose two threads touch 300 and 100 pages.
worker() {
	cat >work.c <<-\END &&
		#include <pthread.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <sys/mman.h>
		#include <unistd.h>
		volatile long watched;
		void *touch(void *pages)
		{
			long size = (long)pages * getpagesize();
			char *p = mmap(0, size, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			madvise(p, size, MADV_NOHUGEPAGE);
			for (long i = 0; i < size; i += getpagesize()) p[i] = 1, watched = i;
			return 0;
		}
		void *helper(void *wait) { if (wait) printf("%d\n", gettid()), fflush(stdout), getchar(); return touch((void *)300); }
		int main(int argc, char **argv)
		{
			pthread_t thread;
			pthread_create(&thread, 0, helper, argv[1]);
			pthread_join(thread, 0);
			touch((void *)100);
		}
	END
	gcc -D_GNU_SOURCE -O0 -no-pie -pthread -o work work.c
}

test_expect_success 'a group leads on each CPU, and :S reads its members' '
	given worker &&
	pdrecord -e "{minor-faults,faults}:uS" -c 10 -- ./work >stream &&
	rows event,period -s comm <stream >actual && test "$(wc -l <actual)" = 2 &&
	test "$(cut -d"|" -f2 actual | uniq | wc -l)" = 1 &&
	test "$(sed "s/.*| //;q" actual)" -ge 100 &&
	pdprint --header <stream >header && grep "groups : .* of 2 events" header
'
test_expect_success PERF 'perf sees the group' '
	given worker &&
	pdrecord -e faults:u -e minor-faults:u --group -c 10 -o file -- ./work &&
	perf evlist -g -i file >groups && grep -F "{faults:u,minor-faults:u}" groups
'
test_expect_success '-s gives each thread its total, and they add up' '
	given worker &&
	pdrecord -s -e faults:u -c 1 -- sh -c "./work; ./work; true" >stream &&
	pdhist <stream | pdprint -T --format tsv | columns count >counts &&
	test "$(wc -l <counts)" = 5 && test "$(grep -c "^3[0-2].$" counts)" = 2 &&
	test "$(awk "{ n += \$1 } END { print n }" counts)" = "$(count_of SAMPLE <stream)"
'
test_expect_success '--no-inherit leaves out new threads' '
	given worker &&
	pdrecord --no-inherit -e faults:u -c 1 -- ./work >stream &&
	listed pid <stream >tids && test "$(sort -u tids | wc -l)" = 1 && test "$(wc -l <tids)" -lt 300
'
test_expect_success '-t samples one thread, and ends with it' '
	given worker &&
	mkfifo go && { ./work wait <go >tid & } && exec 8>go && await test -s tid &&
	{ pdrecord -t "$(cat tid)" -e faults:u -c 1 >stream 8>&- & } && recorder=$! &&
	await test -s stream && exec 8>&- && wait $recorder &&
	listed pid <stream >tids && sort -u tids >distinct && test_cmp tid distinct &&
	test "$(wc -l <tids)" -ge 300
'
test_expect_success '--filter keeps exactly the samples for which it holds' '
	given worker &&
	low=0x$(nm work | sed -n "s/ T touch//p") && high=0x$(nm work | sed -n "s/ T helper//p") &&
	pdrecord -e faults:u -c 1 --filter "ip >= $low && !(ip >= $high || period > 1)" \
		--filter "addr > 0x10000000 || cpu == 99999 && pid == 0" -- ./work >stream &&
	rows symbol,samples -s symbol <stream >actual && lines_are actual "touch | 400" &&
	pdrecord -e minor-faults:u --filter "period == 2" -e faults:u -c 1 -- ./work >stream &&
	listed event <stream | sort -u >actual && lines_are actual faults:u
'
test_expect_success PERF '-d records addresses, and --switch-events switches' '
	given worker &&
	pdrecord -d --switch-events -e faults:u -c 1 -o file -- ./work &&
	perf script -i file -F addr >addresses && test "$(sort -u addresses | wc -l)" -ge 400 &&
	test "$(count_of SWITCH <file)" -ge 2
'
watch() {
	pdrecord -e "mem:0x$(nm work | sed -n "s/ B watched//p")/8:w:u" -- ./work >stream
}
if given worker && watch 2>/dev/null; then
	test_set_prereq BREAKPOINTS
fi
test_expect_success BREAKPOINTS 'a breakpoint samples each write' '
	given worker &&
	watch && rows symbol,samples -s symbol <stream >actual && lines_are actual "touch | 400"
'
test_expect_success '-D leaves out the start, but not its mappings' '
	given worker &&
	cp work early && pdrecord -D 300 -e faults:u -c 1 -- \
		sh -c "./early; sleep 0.6 | ./work wait" >stream &&
	rows comm,symbol -s comm,symbol <stream >actual &&
	grep -x "work | touch" actual && ! grep early actual
'
test_expect_success '--duration ends the command and its children, and is no failure' '
	pdrecord --duration 200ms -- sh -c "sleep 30 & echo \$! >pid; wait" >stream &&
	has_ended "$(cat pid)"
'
test_expect_success TRACEFS 'a filter after a tracepoint goes to the kernel' '
	given worker &&
	with_tracefs pdrecord -e sched:sched_process_exit --filter "comm == \"work\"" -- \
		sh -c "./work; sleep 0; true" >stream &&
	rows comm,samples -s comm <stream >actual && lines_are actual "work | 2" &&
	test_expect_code 2 with_tracefs pdrecord -e sched:sched_switch --filter "nid == 1" -- true \
		>stream 2>err && grep "the fields of sched:sched_switch are .*prev_pid" err
'
test_expect_success PERF,TRACEFS 'perf reads the tracing data' '
	given worker &&
	with_tracefs pdrecord -e "sched:sched_process_ex*" -o file -- ./work &&
	perf script -i file >out && grep "sched_process_exit: comm=work" out
'
if [ "$(id -u)" = 0 ] && setpriv --reuid=54321 true 2>/dev/null; then
	test_set_prereq OTHER_USER
fi
test_expect_success SAMPLING_ALL,OTHER_USER '-u samples the processes of one user' '
	{ setpriv --reuid=54321 sh -c "echo \$\$; while :; do :; done" >pid & } && spinner=$! &&
	test_when_finished "kill $spinner" && await test -s pid &&
	pdrecord -u 54321 -e cpu-clock -F 500 --duration 0.2 >stream &&
	listed pid <stream | sort -u >actual && test_cmp pid actual
'
cgroup=$(sed -n "s/^[0-9]*:[^:]*perf_event[^:]*://p;s/^0:://p" /proc/self/cgroup | sed q)
if pdrecord -G "$cgroup" -e faults -- true >/dev/null 2>&1; then
	test_set_prereq CGROUPS
fi
test_expect_success CGROUPS '-G samples what runs in a cgroup' '
	given worker &&
	pdrecord -G "$cgroup" -e faults -c 1 -- ./work >stream &&
	rows comm,symbol -s comm,symbol <stream >actual && grep -x "work | touch" actual &&
	test_expect_code 1 pdrecord -G no/such -- true >stream 2>err && grep "no such cgroup" err
'
test_expect_success '--stat counts what sampling sees' '
	given worker &&
	pdrecord --stat -e faults:u,task-clock -- ./work >counts &&
	listed event,count <counts >actual && n=$(sed -n "s/^faults:u | //p" actual) &&
	test "$n" -ge 400 && test "$n" -lt 700 && pdprint <counts >table && grep "msec *task-clock" table
'
test_expect_success PERF 'perf stat report reads the same counts' '
	given worker &&
	pdrecord --stat -e faults:u,task-clock -- ./work >counts &&
	listed event,count <counts >actual && n=$(sed -n "s/^faults:u | //p" actual) && test -n "$n" &&
	perf stat report -i - <counts 2>report && grep " $n  *faults:u" report
'
has_interval() {
	pdprint --stats --format tsv <counts 2>/dev/null | grep -q STAT_ROUND
}

test_expect_success '--stat -I gives each interval its own, and -p ends with the process' '
	given worker &&
	{ await has_interval | ./work wait >tid & } && pid=$! && await test -s tid &&
	pdrecord --stat -I 50 -e faults:u -p $pid >counts && listed count <counts >actual &&
	test "$(wc -l <actual)" -ge 2 && n=$(awk "{ n += \$1 } END { print n }" actual) &&
	test "$n" -ge 400 && test "$n" -lt 500
'
test_done
