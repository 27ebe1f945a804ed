#!/bin/sh
test_description='pdrecord on the running kernel, with stock perf as the reader'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

# hottest <STREAM: the dso and symbol of perf's first row for our program.
hottest() {
	perf report -i - --stdio --no-children -g none --sort dso,sym |
		awk '/^ +[0-9]/ && $2 == "spin" && !seen++ { print $2, $4 }'
}

# In a chroot, perf loses its root when it meets a process of another mount namespace.
named_by_pd() {
	rows dso,symbol -c spin --sort dso,sym >all.rows && head -1 all.rows | grep -x "spin | hot"
}

# spinner: spin.c and spin, which spins for so many milliseconds, and the hottest row to expect.
spinner() {
	cat >spin.c <<-\END &&
		#include <stdio.h>
		#include <stdlib.h>
		#include <time.h>
		void hot(void) { for (volatile int i = 0; i < 1000000; i++); }
		int main(int argc, char **argv)
		{
			puts("spinning");
			fflush(stdout);
			while (clock() < atol(argv[1]) * 1000) hot();
		}
	END
	gcc -O0 -Wl,--build-id -o spin spin.c && echo "spin hot" >expect
}

test_expect_success PERF 'a stream names the hot function, through a child process' '
	given spinner &&
	pdrecord -g -- sh -c "./spin 100; true" >stream 2>err && grep -x spinning err &&
	hottest <stream >actual && test_cmp expect actual &&
	perf script -i - -F ip,sym <stream >stacks && grep -w main stacks
'
test_expect_success PERF 'a file has the header, and the command keeps its output' '
	given spinner &&
	pdrecord -z -e task-clock:u,faults -F 500 -o file -- ./spin 50 >out && grep -x spinning out &&
	perf report --header-only -i file >header &&
	grep "hostname : $(uname -n)" header && grep "os release : $(uname -r)" header &&
	grep "arch : $(uname -m)" header && grep "cmdline : .* ./spin 50" header &&
	grep "name = task-clock:u,.* = 500,.*exclude_kernel = 1" header &&
	perf script -i file -F event >events && grep task-clock:u events && grep faults events
'
test_expect_success PERF '--call-graph dwarf gives stacks without frame pointers' '
	given spinner &&
	mkdir bare && gcc -O0 -fomit-frame-pointer -o bare/spin spin.c &&
	pdrecord --call-graph dwarf,4K -F 500 -o file -- bare/spin 50 &&
	perf script -i file --no-inline -F ip,sym >stacks && grep -A1 -w hot stacks | grep -w main
'
test_expect_success PERF '-k gives times on that clock, and says what time of day they are' '
	given spinner &&
	before=$(date +%s) && pdrecord -e cpu-clock -k real -o file -- ./spin 10 &&
	perf script -i file -F time >seconds && test "$(sed "s/\..*//;q" seconds)" -ge "$before" &&
	perf report --header-only -i file >header && grep "reference time: $(date +%Y)" header
'
test_expect_success PERF '-c sets the period' '
	given spinner &&
	pdrecord -e cpu-clock -c 2000000 -- ./spin 50 >stream &&
	perf script -i - -F period <stream >periods &&
	test "$(sort -u periods | tr -d " ")" = 2000000
'
test_expect_success PERF 'cycles is what the stream has, unless one notice says otherwise' '
	pdrecord -e cycles:u -o file -- true 2>err && perf evlist -i file >events &&
	if test -s err; then
		test "$(grep -c "using cpu-clock" err)" = 1 && grep -x cpu-clock:u events
	else
		grep -x cycles:u events
	fi
'
test_expect_success 'the status is that of the command' '
	given spinner &&
	test_expect_code 7 pdrecord -- sh -c "exit 7" >stream &&
	test_expect_code 137 pdrecord -- sh -c "kill -9 \$\$" >stream &&
	test_expect_code 126 pdrecord -- ./spin.c >stream &&
	echo old >file && test_expect_code 127 pdrecord -o file -- ./missing 2>err &&
	grep "cannot run ./missing" err && test "$(cat file)" = old
'
test_expect_success PERF '-p describes a running process, and ends with it' '
	given spinner &&
	{ ./spin 600 >started & } && pid=$! && await test -s started &&
	pdrecord -p $pid >stream && hottest <stream >actual && test_cmp expect actual &&
	perf script -i - --show-mmap-events <stream >records &&
	grep "MMAP2.*<$(build_id spin)>.*/spin" records
'
test_expect_success PERF 'samples flow while the command runs, and SIGTERM ends both' '
	given spinner &&
	flowing() { hottest <live >actual 2>/dev/null && cmp -s expect actual; } &&
	{ pdrecord -- sh -c "./spin 50; exec sleep 30" >live & } && pid=$! &&
	await flowing && kill $pid && test_expect_code 143 wait $pid
'
test_expect_success PERF,SAMPLING_ALL 'with no target it samples all CPUs until SIGINT' '
	given spinner &&
	{ pdrecord -F 999 >all & } && pid=$! && await test -s all &&
	./spin 100 && kill -INT $pid && wait $pid &&
	named_by_pd <all &&
	perf script -i - --show-task-events <all >records && grep "COMM: .*:$$/$$" records
'
test_expect_success PERF,SAMPLING_ALL '-C samples one CPU, and follows a task that moves to it' '
	given spinner &&
	cpu=$(sed -n "s/^Cpus_allowed_list:.*[^0-9]//p" /proc/self/status) &&
	pdrecord -C $cpu -F 999 -- taskset -c $cpu ./spin 100 >stream &&
	named_by_pd <stream &&
	perf script -i - -F cpu <stream >cpus && sort -u cpus >distinct &&
	test "$(wc -l <distinct)" = 1 && grep "\[0*$cpu\]" distinct
'
test_expect_success 'a kill leaves what was recorded under another name, and replaces nothing' '
	given spinner &&
	has_hot() { pdhist -i "$1" -s sym 2>err | pdprint --format tsv 2>/dev/null | grep -qw hot; } &&
	echo old >kept &&
	for run in "kept.partial -f" "kept.partial.2 -z"; do
		{ pdrecord ${run#* } -o kept -- sh -c "./spin 50; exec sleep 30" & } && pid=$! &&
		await has_hot ${run% *} && kill -9 $pid && test_expect_code 137 wait $pid &&
		has_hot ${run% *} && grep killed err && lines_are kept old || return 1
	done &&
	pdrecord -o kept -- ./spin 50 && has_hot kept && has_hot kept.partial &&
	test_expect_code 127 pdrecord -o kept -- ./missing &&
	ls kept kept.partial* >left && lines_are left kept kept.partial kept.partial.2
'
test_expect_success 'a reader that quits leaves no command behind' '
	given spinner &&
	pdrecord -- sh -c "echo \$\$ >pid; exec ./spin 30000" | await test -s pid &&
	await has_ended "$(cat pid)"
'
test_expect_success PERF 'what a full buffer loses is counted' '
	given spinner &&
	pdrecord -m 1 -- sh -c "kill -STOP \$PPID; ./spin 200; kill -CONT \$PPID" >stream 2>err &&
	said=$(sed -n "s/.*lost \([0-9]*\) records.*/\1/p" err) && test "$said" -gt 0 &&
	perf script -i - --show-lost-events <stream >records &&
	test "$(awk "/RECORD_LOST/ { n += \$NF } END { print n }" records)" = "$said"
'
test_expect_success PERF 'records stay whole as a small buffer wraps around' '
	given spinner &&
	pdrecord -m 1 -g -- ./spin 200 >stream && hottest <stream >actual && test_cmp expect actual
'
test_expect_success PERF,SAMPLING_ALL 'the kernel and its modules are described' '
	given spinner &&
	mkdir -p root/proc root/sys/module/one/notes &&
	printf "%s\n" "ffff000000001000 T _text" "ffff000000002000 T _stext" \
		"ffff000000009000 T _etext" >root/proc/kallsyms &&
	printf "%s\n" "two 4096 0 - Live 0xffff100000002000 (OE)" \
		"one 65536 1 two, Live 0xffff100000000000" >root/proc/modules &&
	objcopy -O binary -j .note.gnu.build-id spin root/sys/module/one/notes/.note.gnu.build-id &&
	PD_SYSROOT=root pdrecord -o file -- true &&
	perf script -i file --show-mmap-events >records &&
	grep -F "[0xffff000000001000(0x8000) @ 0xffff000000001000]: x [kernel.kallsyms]_text" records &&
	grep -F "[0xffff100000000000(0x2000) @ 0]: x [one]" records &&
	grep -F "[0xffff100000002000(0x1000) @ 0]: x [two]" records &&
	perf buildid-list -i file >ids && grep -F "$(build_id spin) [one]" ids
'
test_expect_success PERF,USER_ONLY 'without permission for the kernel it samples user code' '
	given spinner &&
	unprivileged pdrecord -e cpu-clock,faults -o file -- ./spin 20 2>err &&
	test "$(grep -c "user code only" err)" = 1 &&
	perf evlist -i file >events && grep -x cpu-clock:u events && grep -x faults:u events
'
test_expect_success USER_ONLY 'and its call chains' '
	given spinner &&
	for event in cpu-clock cpu-clock:u; do
		unprivileged pdrecord -g -e $event -- ./spin 50 >stream &&
		folded <stream >stacks && grep ";main;hot " stacks || return 1
	done
'
test_expect_success USER_ONLY 'other refusals name the cause and the cure' '
	test_expect_code 1 unprivileged pdrecord -e cpu-clock:k -- touch ran >stream 2>err &&
	grep "sample the kernel.*perf_event_paranoid=1" err && test ! -e ran &&
	test_expect_code 1 unprivileged pdrecord >stream 2>err &&
	grep "whole CPUs.*name a command.*perf_event_paranoid=0" err &&
	test_expect_code 1 unprivileged prlimit --memlock=0 pdrecord -m 1G -- true >stream 2>err &&
	grep "perf_event_mlock_kb.*ulimit -l" err
'
test_expect_success 'running out of descriptors is called that' '
	test_expect_code 1 prlimit --nofile=20 \
		pdrecord -e "$(seq 30 | sed "s/.*/faults/" | paste -sd,)" -- true >stream 2>err &&
	grep "out of file descriptors.*ulimit -n" err
'
test_done
