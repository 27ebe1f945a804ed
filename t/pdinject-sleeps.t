#!/bin/sh
test_description='pdinject -s: sleep times'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# Recorded on Debian's 6.1 kernel in a virtual machine, with
#   pdrecord -a -g -e sched:sched_switch,sched:sched_stat_sleep,sched:sched_process_exit -- nap
# where nap sleeps for 100 ms in one function, 400 ms in another, and 100 ms in the first again.
sleeps=$FIXTURES/sleeps.pipe.zst

test_expect_success 'each stack gets the time that it slept, on a pipe' '
	cat "$sleeps" | pdinject -s >out.pipe &&
	rows event,period --samples -c nap <out.pipe >rows &&
	awk "\$3 > 5e7 { print \$1, int(\$3 / 1e7) * 10 }" rows >actual &&
	lines_are actual "sched:sched_switch 100" "sched:sched_switch 400" "sched:sched_switch 100"
'

test_expect_success 'the output is in time order, and combines with the other options' '
	pdinject -s <"$sleeps" >out.pipe && pdsort <out.pipe >sorted 2>err && test_must_be_empty err &&
	pdinject -s -j -b -i "$sleeps" -o both.data && rows comm,samples,period -i both.data >actual &&
	rows comm,samples,period <out.pipe >expect && test_cmp expect actual
'

test_expect_success PERF,NATIVE 'perf inject -s gives the same from a file' '
	pdinject -s <"$sleeps" >out.pipe && rows comm,samples,period <out.pipe >expect &&
	pdinject -i "$sleeps" -o in.data && perf inject -s -i in.data -o perf.data &&
	rows comm,samples,period -i perf.data >actual && test_cmp expect actual
'

test_expect_success 'a recording without the tracepoints is told what to record' '
	pdinject -s <"$FIXTURES/example.pipe" >out.pipe 2>err && grep "sched_schedstats" err
'

test_done
