#!/bin/sh
test_description='pdrecord asks the kernel for what perf record does'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

if ! test_have_prereq SAMPLING_ALL || ! perf version 2>/dev/null | grep -q ' 6\.1\b'; then
	skip_all='the comparison is with perf 6.1, allowed to see the kernel'
	test_done
fi

# same_as_perf [WRAPPER] <LINES: each line holds the arguments of one comparison.
same_as_perf() {
	"$@" "$PYTHON" -S "$TESTS/lib/attrs.py" compare
}

test_expect_success 'hardware, cache, raw and software names' '
	same_as_perf <<-\END
	-e cycles
	-e instructions:u
	-e idle-cycles-backend
	-e branch-misses:k
	-e branch-load-misses
	-e L1-dcache-store-misses
	-e LLC-prefetches
	-e d-tlb-miss
	-e r1a8
	-e cpu-clock,task-clock
	-e faults,cs -c 10
	-e dummy
	END
'
test_expect_success 'modifiers' '
	same_as_perf <<-\END
	-e cs:u,cs:k,cs:h,cs:uk,cs:G,cs:H,cs:GH
	-e cs:p,cs:upp,cs:ppp,cs:P,cs:D,cs:I,cs:e
	-e cs:S
	END
'
test_expect_success 'groups' '
	same_as_perf <<-\END
	-e {cs,faults}
	-e {cs,faults}:S
	-e {cs:u,faults}:k,cpu-clock
	-e named{cs,faults:p}:Dp
	-e cs,faults --group
	END
'
test_expect_success 'terms and breakpoints' '
	same_as_perf <<-\END
	-e cs/period=7/,faults/freq=99/u
	-e software/config=3,period=9,name=x/u
	-e cs/call-graph=fp,max-stack=9/
	-e mem:0x1000
	-e mem:0x1000:x
	-e mem:0x1000/8:w:u
	END
'
test_expect_success 'the options that shape samples' '
	same_as_perf <<-\END
	-e cs -d -s --sample-cpu --switch-events -k mono --no-inherit -F 99
	-e cs -g
	-e cs --call-graph dwarf,1000
	-e cs --call-graph lbr
	-e cs -b
	-e cs -j any_call,u
	-e cs -D 1
	END
'
test_expect_success TRACEFS 'tracepoints' '
	same_as_perf with_tracefs <<-\END
	-e sched:sched_switch
	-e sched:sched_stat_r*:k,cs
	-e sched:sched_switch -F 5
	END
'
test_done
