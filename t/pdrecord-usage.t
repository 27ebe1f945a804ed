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
