#!/bin/sh
test_description='pdrecord finds events on machines that the test describes'
. "$(dirname "$0")/lib.sh"

sysroot() {
	"$PYTHON" "$TESTS/lib/machines.py" "$1" "$1"
}

# machine plain|hybrid|s390: from here on, pdrecord sees that one.
machine() {
	given sysroot "$1" && export PD_SYSROOT="$PWD/$1" LIBPFM_FORCE_PMU=none
}

# events ARG...: write attrs, with a line for each event, and actual, with its name and code.
events() {
	"$PYTHON" -S "$TESTS/lib/attrs.py" show "$@" >attrs &&
		sed 's/ \(period\|sample_type\)=.*//' attrs >actual
}

# refuses STATUS PATTERN ARG...
refuses() {
	status=$1 pattern=$2
	shift 2
	test_expect_code "$status" pdrecord --dry-run "$@" -- true >out 2>err &&
		grep -e "$pattern" err && test ! -s out
}

test_expect_success 'the default is cycles:P on each core type, and a tracker' '
	machine hybrid &&
	events && lines_are actual "cpu_atom/cycles/P config=0xa00000000" \
		"cpu_core/cycles/P config=0x400000000" "dummy:u type=0x1 config=0x9" &&
	test "$(grep -c precise_ip=0x3 attrs)" = 2 && test "$(grep -c mmap2= attrs)" = 1 &&
	pdrecord --dry-run -- touch ran >stream && test ! -e ran && pdprint --header -I <stream >header &&
	grep "cpu_atom.*4-7" header && grep "cpu_core = 4" header
'
test_expect_success 'raw and cache events and aliases open on each type that has them' '
	machine hybrid &&
	events -e cs,r1a8:u,LLC-load-misses,slots,cpu_atom/instructions/ &&
	lines_are actual "cs type=0x1 config=0x3" "cpu_atom/r1a8/u type=0xa config=0x1a8" \
		"cpu_core/r1a8/u type=0x4 config=0x1a8" \
		"cpu_atom/LLC-load-misses/ type=0x3 config=0xa00010002" \
		"cpu_core/LLC-load-misses/ type=0x3 config=0x400010002" \
		"cpu_core/slots/ type=0x4 config=0x400" "cpu_atom/instructions/ config=0xa00000001"
'
test_expect_success 'a group is made for each core type that has all its events' '
	machine hybrid &&
	events -e "{cs,cycles},{slots,instructions}" && cut -d" " -f1 actual >names &&
	lines_are names cs cpu_atom/cycles/ cs cpu_core/cycles/ cpu_core/slots/ \
		cpu_core/instructions/ dummy:u &&
	grep -n "disabled=.*enable_on_exec=" attrs | cut -d: -f1 >leaders && lines_are leaders 1 3 5 7 &&
	pdrecord --dry-run --group -e cs -e cycles -- true | pdprint --header >header &&
	grep "2 events from number 0.*2 events from number 2" header &&
	refuses 2 "no CPU has all" -e "{cpu_core/cycles/,cpu_atom/cycles/}"
'
grep -q processor_pfm "$PD_BUILD/build.ninja" && test_have_prereq X86_64 && test_set_prereq LIBPFM

# The codes are those of Intel's manual for Skylake.
test_expect_success NATIVE,LIBPFM "a processor's own names take groups, modifiers and terms" '
	machine plain && export LIBPFM_FORCE_PMU=skl &&
	events -e "mem_load_retired.l3_miss:upp,{BR_MISP_RETIRED.ALL_BRANCHES,inst_retired.any}" \
		-e l2_rqsts.miss/edge,period=7/,cpu/frontend_retired.dsb_miss/k &&
	lines_are actual "mem_load_retired.l3_miss:upp type=0x4 config=0x20d1" \
		"BR_MISP_RETIRED.ALL_BRANCHES type=0x4 config=0xc5" "inst_retired.any config=0x1" \
		"l2_rqsts.miss/edge,period=7/ type=0x4 config=0x43f24" \
		"cpu/frontend_retired.dsb_miss/k type=0x4 config=0x1c6" &&
	grep "l3_miss.*exclude_kernel.*precise_ip=0x2" attrs && grep "dsb_miss.*=0x11" attrs &&
	events --stat -e mem_load_retired.l3_miss && grep config=0x20d1 actual &&
	refuses 2 "did you mean.*mem_load_retired.l3_miss" -e mem_load_retired.l3_mis &&
	refuses 2 "unknown event" -e mem_load_retired.l3_miss.u &&
	refuses 2 "did you mean mem_load_retired.l3_miss" -e mem_load_retired:l3_miss &&
	refuses 2 "second event" -e cpu/l2_rqsts.miss,l2_rqsts.references/ &&
	test_expect_code 1 pdrecord --list mem_load_retierd.l3_miss 2>err && grep "mean mem_load_retired.l3_miss" err &&
	LIBPFM_FORCE_PMU=spr && events -e topdown.bad_spec_slots && grep config=0x4a4 actual
'
test_expect_success NATIVE,LIBPFM 'they are listed with what they mean, and open on the core type that has them' '
	machine hybrid && export LIBPFM_FORCE_PMU=skl &&
	pdrecord --list mem_load_retired.l3 >list && ! grep cpu_atom list &&
	grep "^cpu_core/mem_load_retired.l3_miss/  *processor  Retired load.* L3" list &&
	events -e "{cycles,mem_load_retired.l3_miss}" &&
	lines_are actual "cpu_core/cycles/ config=0x400000000" \
		"cpu_core/mem_load_retired.l3_miss/ type=0x4 config=0x20d1" "dummy:u type=0x1 config=0x9" &&
	refuses 2 "cpu_atom has no event" -e cpu_atom/mem_load_retired.l3_miss/
'
test_expect_success '-C leaves out the core types that it has no CPU of' '
	machine hybrid &&
	events -C 4-5 -e "{cycles,cs}" && cut -d" " -f1 actual >names &&
	lines_are names cpu_atom/cycles/ cs dummy:u &&
	refuses 2 "none of the chosen CPUs" -C 4 -e cpu_core/cycles/
'
test_expect_success 'terms go where the format says, and override an alias' '
	machine hybrid &&
	events -e "cpu_core/event=0xf3c,umask=1,edge,name=mine/,cpu_core/mem-loads,ldlat=30/pp" &&
	grep "^mine type=0x4 config=0xf0004013c " attrs &&
	grep "^cpu_core/mem-loads,ldlat=30/pp .* config=0x1cd .* config1=0x1e .*precise_ip=0x2" attrs
'
test_expect_success 'a name means each instance of a PMU, and those wait for no exec' '
	machine hybrid &&
	events --stat -e imc/ranked,rank=2/,reads && ! grep enable_on_exec attrs &&
	lines_are actual "uncore_imc_0/ranked,rank=2/ type=0x14 config=0x205" \
		"uncore_imc_1/ranked,rank=2/ type=0x15 config=0x205" \
		"uncore_imc_0/reads/ type=0x14 config=0x4" "uncore_imc_1/reads/ type=0x15 config=0x4"
'
test_expect_success 'globs find tracepoints, and the stream has their formats' '
	machine hybrid &&
	events -c 5 -e "sched:sched_stat_*:k,*:*entry" &&
	lines_are actual "sched:sched_stat_sleep:k type=0x2 config=0x12d" \
		"sched:sched_stat_wait:k type=0x2 config=0x12e" "irq:softirq_entry type=0x2 config=0x5a" &&
	test "$(grep -c sample_type=0x10587 attrs)" = 2 && grep "^irq.*sample_type=0x10487" attrs &&
	pdrecord --dry-run -e "sched:*stat*,irq:*" -- true >stream &&
	grep -a "^ID:" stream >ids && lines_are ids "ID: 90" "ID: 301" "ID: 302"
'
test_expect_success 'a mistake gets its column and near matches' '
	machine hybrid &&
	refuses 2 "column 4: unknown event \"cylces\"; did you mean cycles" -e cs,cylces &&
	refuses 2 "did you mean sched:sched_switch" -e sched:sched_swich &&
	refuses 2 "did you mean sched:sched_switch" -e sched_switch &&
	refuses 2 "column 1: .*did you mean cpu_core" -e cpu_cor/event=1/ &&
	refuses 2 "column 18: unknown term \"umsk\"; did you mean umask" -e cpu_core/event=1,umsk=1/ &&
	refuses 2 "umask takes a number from 0 to 0xff" -e cpu_core/umask=256/ &&
	refuses 2 "beyond config2" -e cpu_core/far=1/ && refuses 2 "needs the term rank=" -e ranked &&
	refuses 2 "expected / to end" -e cpu_core/event=1 && refuses 2 "cannot hold" -e "{cs,{cs}}" &&
	refuses 2 "unknown event" -e iTLB-stores && refuses 2 "not both" -e mem:8:wx &&
	refuses 2 "only a group.s first" -e "{cs,faults:D}" && refuses 2 ppp -e "{cs:pp}:pp" &&
	refuses 1 "record this with perf" -e intel_pt//u
'
test_expect_success '--list shows events by name, glob or kind' '
	machine hybrid &&
	pdrecord --list >all && grep "^cpu_core/slots/ .*umask=0x4" all && grep "^task-clock " all &&
	! grep reads.unit all && pdrecord --list tracepoint >out && test "$(wc -l <out)" = 4 &&
	pdrecord --list "*:*stat_w*" switch >out && cut -d" " -f1 out >names &&
	lines_are names context-switches cgroup-switches sched:sched_stat_wait sched:sched_switch &&
	test_expect_code 1 pdrecord --list no-such-thing
'
test_expect_success 'rbd000 has what its AUX data needs, on s390 alone' '
	machine hybrid &&
	refuses 2 "no event here has an AUX buffer" -e rbd000 -m 8,64 &&
	machine s390 && events -e rbd000 -m 8,64 &&
	lines_are actual "rbd000 type=0x4 config=0xbd000" "dummy:u type=0x1 config=0x9" &&
	grep "^rbd000 .*sample_type=0x10187" attrs &&
	events -e sf_cycles_basic_diag -m ,1M && grep "config=0xbd000 .*sample_type=0x10187" attrs &&
	refuses 2 "only one event" -e rbd000,rbd000 && refuses 2 "no event here" -e rb0000 -m ,8 &&
	pdrecord --dry-run -e rbd000 -- true | pdprint --header >header && grep IBM,3906 header
'
test_expect_success 'without tracefs, the cure is named' '
	machine s390 &&
	refuses 1 "not mounted; run: sudo mount -t tracefs nodev" -e sched:sched_switch
'
test_expect_success 'records and AUX data stay whole as rings wrap around' '
	check-ring
'
test_expect_success '-g asks for the link register on arm64, and for no register elsewhere' '
	machine s390 &&
	events -e cs -g && if readelf -h "$PD_BUILD/pdrecord/pdrecord" | grep -q AArch64; then
		grep "sample_type=0x1127 .*sample_regs_user=0x40000000 " attrs
	else
		grep "sample_type=0x127 " attrs && ! grep sample_regs_user attrs
	fi
'
test_done
