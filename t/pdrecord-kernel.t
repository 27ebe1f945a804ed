#!/bin/sh
test_description='pdrecord tells what the kernel does not, and what it does otherwise than asked'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"


bpf_loader() {
	gcc -o load_bpf "$TESTS/lib/load_bpf.c"
}

setuid_program() {
	cp /bin/true setuid && chown 65534 setuid && chmod u+s setuid
}

given bpf_loader || exit 1
if ./load_bpf grep -q '^[0f]*[1-9a-e].*pd_test_callee' /proc/kallsyms; then
	test_set_prereq BPF
fi
if setuid_program 2>/dev/null &&
	! findmnt -no OPTIONS -T . | grep -qw nosuid && grep -q '^NoNewPrivs:.0' /proc/self/status &&
	! grep -qx 1 /proc/sys/fs/suid_dumpable; then
	test_set_prereq SETUID
fi

# on_other_kernel NAME=VALUE ARG...: run pdrecord under lib/other_kernel.c.
on_other_kernel() (
	setting=$1
	shift
	env "$setting" LD_PRELOAD=./other_kernel.so \
		ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" pdrecord "$@"
)

# features WORDS: print the optional features that are left if the kernel refuses those.
features() {
	on_other_kernel REFUSE="$1" -e faults:uG,cs:u -- true >stream &&
		pdprint -D <stream | grep -m1 'attr: ' | grep -o 'LOST\|ksymbol\|build_id' | xargs
}

test_expect_success 'only the features that the kernel refuses are given up' '
	given other_kernel &&
	{ features once && features build_id && features ksymbol && features "lost build_id"; } >actual &&
	lines_are actual "LOST ksymbol build_id" "LOST ksymbol" "LOST build_id" ksymbol &&
	on_other_kernel REFUSE=exclude_guest -e faults:u -- true >stream && pdprint -D <stream >dump &&
	grep "attr: .*LOST.*ksymbol|build_id" dump && ! grep exclude_guest dump
'
test_expect_success 'a loss with no full buffer is counted, and not blamed on -m' '
	given other_kernel &&
	on_other_kernel LOST=7 -e faults:u -- true >stream 2>err && ! grep -e -m err &&
	lost=$((7 * $(getconf _NPROCESSORS_ONLN))) && grep "lost $lost samples.*no buffer was full" err &&
	pdhist <stream | pdprint >report && grep "Lost Samples: $lost" report
'
test_expect_success 'a clock period that the kernel would raise is raised, and samples say so' '
	pdrecord -e cpu-clock:u -c 1000 -- ls >stream 2>err && grep "every 10000 ns" err &&
	listed period <stream | sort -u >actual && lines_are actual 10000 &&
	pdrecord -e faults:u -c 1000 -- true >stream 2>err && test_must_be_empty err
'
test_expect_success 'throttling is told whenever the stream has it' '
	pdrecord -e cpu-clock -c 10000 -- awk "BEGIN { while (i++ < 2e6); }" >stream 2>err &&
	said=$(sed -n "s/.*throttled sampling \([0-9]*\) time.*/\1/p" err) &&
	test "${said:-0}" = "$(count_of THROTTLE <stream)"
'
test_expect_success SETUID 'a program that the kernel stops sampling is named, and no other' '
	setuid_program &&
	pdrecord -e faults -- sh -c "/bin/true; ./setuid; ./setuid; /bin/true" >stream 2>err &&
	grep "stopped sampling process [0-9]* when it ran setuid," err && grep " 2 processes" err &&
	pdrecord -e faults -- ./setuid >stream 2>err && grep "when it ran setuid," err &&
	pdrecord -e faults -- sh -c "seq 200 | xargs -P4 -n1 true" >stream 2>err && test_must_be_empty err
'
test_expect_success SETUID 'so is one that it stops counting, in each run' '
	setuid_program && pdrecord --stat -r 2 -e faults -- sh -c "/bin/true; ./setuid" >stream 2>err &&
	test "$(grep -c "stopped counting process [0-9]* when it ran setuid," err)" = 2 &&
	pdrecord --stat -e faults -- sh -c "seq 200 | xargs -P4 -n1 true" >stream 2>err && test_must_be_empty err
'
test_expect_success SETUID,SAMPLING_ALL 'on whole CPUs it is sampled, and needs no warning' '
	echo "int main(void) { BURN(100); }" | build setuid && chown 65534 setuid && chmod u+s setuid &&
	pdrecord -e cpu-clock --call-graph dwarf -- ./setuid >stream 2>err && test_must_be_empty err &&
	rows comm,symbol <stream | grep -x "setuid | main"
'
test_expect_success 'a CPU that comes online later is named' '
	online=root/sys/devices/system/cpu/online && mkdir -p "${online%/*}" && echo 0 >$online &&
	PD_SYSROOT=root pdrecord -e faults:u -- sh -c "echo 0,5 >$online" >stream 2>err &&
	test "$(grep -c "CPU 5 came online" err)" = 1
'
test_expect_success SAMPLING_ALL 'so is one that has been offline for a moment, if that ended its events' '
	folder=root/sys/devices/system/cpu/cpu0/topology && mkdir -p $folder old new && echo 0 >${folder%/cpu0/*}/online &&
	PD_SYSROOT=root pdrecord -e faults:u -- mv -T old $folder >stream 2>err && test_must_be_empty err &&
	PD_SYSROOT=root pdrecord -e cpu-clock --call-graph dwarf -- mv -T new $folder >stream 2>err &&
	test "$(grep -c "CPU 0 came online" err)" = 1
'
test_expect_success BPF,SAMPLING_ALL 'BPF programs that are loaded already are named as in kallsyms' '
	given bpf_loader &&
	./load_bpf sh -c "pdrecord -e cpu-clock -- true >stream && grep _pd_test /proc/kallsyms >listed" &&
	awk "{ print \$1, \$3 }" listed | sort >expect && grep _pd_test_with_a_long_name expect &&
	pdprint -D <stream | sed -n "s/.*KSYMBOL addr=0x\([^ ]*\) len=[1-9].*name=.\(.*_pd_test[a-z_]*\).*/\1 \2/p" |
	sort >actual && test_cmp expect actual
'
test_expect_success PERF 'cycles are converted to time if they are for perf' '
	pdrecord -e faults:u -- true >stream && perf record -q -BN -e faults:u -o file -- true &&
	pdprint -D -i file | grep -o "TIME_CONV shift=[1-9][0-9]* mult=[0-9]*" | cat >expect &&
	pdprint -D <stream | grep -o "TIME_CONV shift=[0-9]* mult=[0-9]*" | cat >actual &&
	test_cmp expect actual
'
test_done
