#!/bin/sh
test_description='pdrecord --filter: in the kernel and in pdrecord, with one result'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

pdrecord -v -e faults:u --filter "cpu == 0" -- true 2>&1 >/dev/null |
	grep -q "filtering in the kernel" && test_set_prereq BPF

# toucher: the program touch, which writes to each of 64 pages from 0x10000000.
toucher() {
	cat >touch.c <<-\END &&
		#include <sys/mman.h>
		int main(void)
		{
			char *p = mmap((void *)0x10000000, 64 << 16, 3, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
			madvise(p, 64 << 16, MADV_NOHUGEPAGE);
			for (int i = 0; i < 64; i++) p[i << 16] = 1;
		}
	END
	gcc -O0 -no-pie -o touch touch.c
}

# questions: seeded expressions, each with the number of those writes for which it holds.
questions() {
	synthesize >questions <<-\END
		import random
		random.seed(7)
		def expression(depth):
		    if depth == 0:
		        if random.random() < 0.25:
		            return random.choice(("time > 0", "time == 0", "pid != 0", "tid == 0", "cpu < 99999",
		                                  "period == 1", "ip < 0x100000000", "ip >= 0x100000000"))
		        if random.random() < 0.4:
		            return f"addr & {1 << random.randrange(16, 22)}"
		        operator = random.choice(("==", "!=", "<", "<=", ">", ">="))
		        return f"addr {operator} {0x10000000 + (random.randrange(64) << 16)}"
		    parts = (random.choice(("", "!")) + f"({expression(random.randrange(depth))})" for _ in "ab")
		    return random.choice((" && ", " || ")).join(parts)
		for _ in range(20):
		    text = expression(4)
		    code = text.replace("&&", "and").replace("||", "or").replace("!(", "not (")
		    fields = dict(time=1, pid=1, tid=1, cpu=0, period=1, ip=0x401000)
		    print(sum(bool(eval(code, dict(fields, addr=0x10000000 + (n << 16)))) for n in range(64)), text)
	END
}

# answers [WRAPPER]: pdrecord keeps that many for each.
answers() {
	given toucher && given questions && while read -r count text; do
		"$@" pdrecord -v -e faults:u -c 1 --filter "addr >= 0x10000000 && addr < 0x10400000" \
			--filter "$text" -- ./touch >stream 2>err </dev/null &&
			test "$(count_of SAMPLE <stream)" = "$count" || return 1
	done <questions
}

test_expect_success BPF 'the kernel keeps what an expression holds for' '
	answers && grep "filtering in the kernel" err
'

test_expect_success USER_ONLY 'so does pdrecord, where BPF is refused' '
	answers unprivileged && if test "$(cat /proc/sys/kernel/unprivileged_bpf_disabled)" != 0; then
		grep "filtering in pdrecord, as the kernel refuses BPF" err
	fi
'

test_expect_success BPF 'what is rejected takes no room, in a child too, and is counted' '
	given toucher &&
	pdrecord -v -m 1 -e faults:u -c 1 --filter "addr == 0x10000000" -- sh -c "
		kill -STOP \$PPID; ./touch; ./touch; ./touch; kill -CONT \$PPID" >stream 2>err &&
	grep -E "3 samples, and [0-9]{3,} filtered out" err && test "$(count_of LOST <stream)" = 0
'

test_expect_success BPF '-v names what BPF cannot see' '
	pdrecord -v -e faults:u --filter "cpu == 0 && time > 5" -- true >stream 2>err &&
	grep "in the kernel, and by time in pdrecord" err &&
	pdrecord -v -e cpu-clock:u --filter "cpu == 0 || addr > 5" -- true >stream 2>err &&
	grep "in pdrecord, as BPF cannot see addr" err
'

unshare -fp --mount-proc true 2>/dev/null && test_set_prereq PID_NAMESPACE
test_expect_success BPF,PID_NAMESPACE 'in a container, a pid is the one that the samples have' '
	given toucher && unshare -fp --mount-proc pdrecord -v -e faults:u -c 1 \
		--filter "pid < 9 && addr == 0x10000000" -- ./touch >stream 2>err &&
	grep "and by pid in pdrecord" err && test "$(count_of SAMPLE <stream)" = 1
'
test_done
