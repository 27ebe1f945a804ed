#!/bin/sh
test_description='pdrecord refuses misuse before it runs or writes anything'
. "$(dirname "$0")/lib.sh"

# refuses PATTERN ARG...
refuses() {
	pattern=$1
	shift
	test_expect_code 2 pdrecord "$@" -- touch ran >out 2>err &&
		grep -e "$pattern" err && test ! -s out && test ! -e ran
}

test_expect_success '--help and --version' '
	pdrecord --help >out && grep "^usage: pdrecord" out &&
	pdrecord --version >out && grep "[0-9]\.[0-9]" out
'
test_expect_success 'an unknown event or modifier is named' '
	refuses "unknown event \"cylces\"" -e cpu-clock,cylces &&
	refuses "unknown event \"\"" -e cycles, &&
	refuses "unknown modifier \":x\"" -e cycles:x
'
test_expect_success 'options that contradict each other' '
	refuses "-F and -c" -F 99 -c 1000 && refuses "-a .* -p" -a -p 1
'
test_expect_success 'options that would do nothing' '
	refuses "-F is about samples" --stat -F 99 && refuses "-I needs --stat" -I 100 &&
	refuses "--group needs -e" --group && refuses "-p and -t" -p 1 -t 1 && refuses -s -s -a &&
	refuses "takes no samples to filter" --stat --filter "cpu == 1" &&
	refuses "give one of them" -b --call-graph lbr
'
test_expect_success 'a malformed filter gets its column' '
	refuses "column 13: unknown field \"perod\"; did you mean period" --filter "cpu == 1 && perod > 1" &&
	refuses "column 5: expected one of" --filter "cpu = 1" &&
	refuses "column 8: expected a number" --filter "cpu == -1" &&
	refuses "column 10: expected &&" --filter "(cpu == 1" &&
	refuses "more than 30 levels" --filter "$(printf "%9999s" | tr " " "(")"
'
test_expect_success 'unknown stacks, branches and clocks' '
	refuses "expected fp" --call-graph dwraf && refuses "at most 64K" --call-graph dwarf,1M &&
	refuses "did you mean any_call" -j any_cal && refuses "expected mono" -k sundial
'
test_expect_success 'malformed numbers' '
	refuses -F -F 0 && refuses -c -c many && refuses -p -p 1,x &&
	refuses -m -m 0 && refuses "at most 1G" -m 2G
'
test_expect_success 'CPU lists are checked against the online CPUs' '
	mkdir -p root/sys/devices/system/cpu && echo 0-1,4 >root/sys/devices/system/cpu/online &&
	(
		export PD_SYSROOT="$PWD/root" &&
		refuses "CPU 2 is not online; choose from 0-1,4" -C 1-4 &&
		refuses "such as" -C 1-0 && refuses "such as" -C 0,
	)
'
test_expect_success 'a process that does not exist' '
	test_expect_code 1 pdrecord -p 99999999 >out 2>err && grep "no such process" err
'
test_done
