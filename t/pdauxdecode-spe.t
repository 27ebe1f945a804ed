#!/bin/sh
test_description='pdauxdecode: Arm SPE; pdhist: memory accesses'
. "$(dirname "$0")/lib.sh"

# accesses [CPUID]: 6 loads of near that hit, 2 of far that miss, a store, and a missed branch.
accesses() {
	{ functions reads writes main && echo 'long near[8] = { 1 }; static volatile long far[9999];' &&
		echo 'long use(void) { return far[1]; }'; } >app.c && gcc -fPIC -pie -Wl,--build-id -o app app.c &&
	synthesize "$@" <<-\EOF
		import sys
		from traces import *
		s = Traced(KIND_SPE)
		if sys.argv[1:]:
		    s.features[FEAT_CPUID] = counted(sys.argv[1])
		s.execve(1, "app")
		app = s.load(1, "app")
		s.fork(1, 1, tid=2)
		s.switch(1, "in")
		t, reads, misses = s.time + 5, app["reads"], L1_ACCESS | L1_MISS | LLC_ACCESS | LLC_MISS | TLB_MISS
		s.trace(6 * operation(reads, t, L1_ACCESS | TLB_ACCESS, app["near"] + 8, 4, source=0)
		        + 2 * operation(reads, t + 1, misses, app["far"] + 70000, 300, tid=2, source=14) + bytes(9)
		        + operation(app["writes"], t + 2, L1_ACCESS | REMOTE, 0x5A << 56 | 0x1000, 10, store=True)
		        + operation(app["main"], t + 3, MISPREDICTED), 0)
		s.time += 10**6
		s.exit(1)
		s.save()
	EOF
}

test_expect_success 'each letter gives its events' '
	given accesses && pdauxdecode --itrace=ifmtabM -i in.pipe >decoded &&
	rows event,pid,samples -s pid <decoded >actual &&
	lines_are actual "l1d-miss | 2 | 2" "l1d-access | 1 | 7" "l1d-access | 2 | 2" "llc-miss | 2 | 2" \
		"llc-access | 2 | 2" "tlb-miss | 2 | 2" "tlb-access | 1 | 6" "branch-miss | 1 | 1" \
		"remote-access | 1 | 1" "memory | 1 | 7" "memory | 2 | 2" "instructions | 1 | 8" "instructions | 2 | 2" &&
	pdauxdecode --itrace=i5i -i in.pipe >decoded && rows samples,period -s comm <decoded >actual &&
	lines_are actual "2 | 10" && test_expect_code 2 pdauxdecode --itrace=i1us -i in.pipe >out
'

test_expect_success '--mem-mode weighs by latency, and names the level and the variable' '
	given accesses && pdauxdecode --itrace=M -i in.pipe >decoded &&
	rows period,mem,symbol,symbol_daddr --mem-mode <decoded >actual &&
	lines_are actual "600 | L3 miss | reads | far" "24 | L1 hit | reads | near" "10 | Remote L1 hit | writes | 0x1000" &&
	test_expect_code 1 pdhist --mem-mode <rows.hist >out &&
	given accesses 0x00000000410fd0c1 && pdauxdecode --itrace=m -i in.pipe >decoded &&
	rows mem -s mem -e llc-miss <decoded >actual && lines_are actual "RAM hit" &&
	test_expect_code 1 pdhist -s mem <in.pipe >out 2>err && grep "no data source" err
'

test_expect_success PERF 'perf finds the same in the trace and in our samples' '
	given accesses && fields=hw:ip,weight,data_src &&
	perf inject --itrace=M -i in.data -o perf.data &&
	perf script -F $fields -i perf.data >expect && pdauxdecode --itrace=M -i in.data -o out.data &&
	perf script -F $fields -i out.data >actual && test "$(wc -l <actual)" = 9 && test_cmp expect actual
'

test_expect_success 'a bad record is skipped, with its offset, and -D shows the packets' '
	synthesize <<-\EOF &&
		from traces import *
		s = Traced(KIND_SPE)
		good = operation(0x1000, s.time, tid=1)
		s.trace(good + b"\xff" + good + good + good[:16], 0)
		s.save()
	EOF
	test_expect_code 1 pdauxdecode --itrace=i -i in.pipe >decoded 2>err &&
	grep "byte [0-9]*: .*unknown packet 0xff" err && grep "byte [0-9]*: .*cut short" err &&
	rows samples -s pid <decoded >actual && lines_are actual 2 &&
	test_expect_code 1 pdauxdecode -D -i in.pipe >out && grep "+000000 pc 0x1000 el0" out && grep "bad packet" out
'

for timed in True False; do
	test_expect_success "what snapshots share counts once, with timestamps: $timed" '
		synthesize <<-EOF &&
			from traces import *
			s = Traced(KIND_SPE)
			records = [operation(0x1000 + 4 * n, $timed * (s.time + n), tid=1) for n in range(900)]
			size, ring = len(records[0]), 300 * len(records[0]) - 7
			trace = b"".join(records)
			# Two before the ring wraps; then one that repeats both, itself, little and nothing.
			for begin, end in (0, 100), (100, 110), (None, 350), (None, 350), (None, 645), (800, 900):
			    for cpu in 0, 1:
			        at = end * size - ring if begin is None else begin * size
			        s.positions[cpu] = at % ring
			        s.trace(trace[at:end * size], cpu)
			s.save()
		EOF
		pdauxdecode --itrace=i -i in.pipe >decoded 2>err && test_must_be_empty err &&
		rows samples -s addr,cpu <decoded | uniq -c | body >actual && lines_are actual "1490 1"
	'
done

test_expect_success 'buffers that follow each other all count, however alike they are' '
	synthesize <<-\EOF &&
		from traces import *
		s = Traced(KIND_SPE)
		for _ in range(3):
		    s.trace(5 * operation(0x1000, 0, tid=1), 0)
		s.save()
	EOF
	pdauxdecode --itrace=i -i in.pipe >decoded && rows samples -s pid <decoded >actual && lines_are actual 15
'

test_expect_success 'the switches of a CPU that gives no trace are forgotten, and its thread is then unknown' '
	program app work && synthesize <<-\EOF &&
		from traces import *
		s = Traced(KIND_SPE)
		app = s.load(1, "app")
		s.switch(1, "in")
		early = operation(app["work"], s.time + 1)
		for _ in range(1 << 17):
		    s.switch(1, "in")
		s.trace(early + operation(app["work"], s.time + 1), 0)
		s.save()
	EOF
	pdauxdecode --itrace=i -i in.pipe >decoded 2>err && grep "thread of 1 of 2 SPE records is unknown" err
'

test_expect_success 'a variable is named as a function is: demangled, and with no version' '
	cat >app.cc <<-\EOF && g++ -fno-pie -no-pie -Wl,--build-id -o app app.cc &&
		#include <stdio.h>
		namespace cache { long lines[4096] = { 1 }; }
		int main() { return !stdout; }
	EOF
	synthesize <<-\EOF && pdauxdecode --itrace=M -i in.pipe >decoded &&
		from traces import *
		s = Traced(KIND_SPE)
		app = s.load(1, "app")
		at = {name: int(address, 16) for address, _, name in
		      map(str.split, subprocess.check_output(["nm", "--defined-only", "app"], text=True).splitlines())}
		s.trace(b"".join(operation(app["main"], s.time, L1_ACCESS, address, tid=1) for name, address in at.items()
		                 if name.startswith(("stdout", "_ZN5cache"))), 0)
		s.save()
	EOF
	rows symbol_daddr -s symbol_daddr <decoded >actual &&
	lines_are actual "$(built_with libiberty && echo cache::lines || echo _ZN5cache5linesE)" stdout
'

# from_ram WORDS CPU...: each CPU has a load that Neoverse's numbers say came from RAM, and its events from L1.
from_ram() {
	synthesize "$@" <<-\EOF
		import sys
		from traces import *
		N1, V3, X4, A720, OTHER = 0x410FD0C1, 0x410FD840, 0x410FD821, 0x410FD811, 0x480FD010
		s = Traced(KIND_SPE)
		s.features[FEAT_CPUID] = counted(hex(N1))
		s.describe(KIND_SPE, *eval(sys.argv[1]))
		for cpu in sys.argv[2:]:
		    s.trace(operation(0x1000, s.time, L1_ACCESS, 0x2000, tid=1, source=14), int(cpu))
		s.save()
	EOF
}

# sources_are LINE...: the decoded loads have those CPUs and sources.
sources_are() {
	pdauxdecode --itrace=M -i in.pipe >decoded && rows cpu,mem -s cpu,mem <decoded >actual && lines_are actual "$@"
}

test_expect_success 'a header of version 2 says how each CPU numbers its data sources' '
	from_ram "cores(V3, OTHER, X4, A720)" 0 1 2 3 &&
	sources_are "0 | RAM hit" "1 | L1 hit" "2 | RAM hit" "3 | RAM hit" &&
	from_ram "[2, 5, PMU_TYPE, 1, 77, 0x1010101010101010, 4, 4, X4, PMU_TYPE, 256, 77]" 4 && sources_are "4 | RAM hit"
'

test_expect_success 'the trace of a thread has those sources only if all CPUs with SPE do' '
	from_ram "cores(0, X4, A720)" -1 && sources_are "-1 | RAM hit" &&
	from_ram "cores(X4, OTHER)" -1 && sources_are "-1 | L1 hit"
'

test_expect_success 'a header that is unknown or malformed is refused, with its offset' '
	from_ram "[3] + cores(V3)[1:]" 0 && test_expect_code 1 pdauxdecode --itrace=M -i in.pipe >out 2>err &&
	grep "byte [0-9]*: .*version 3" err &&
	for words in "cores(V3, V3)[:-1]" "[2, 3] + cores(V3)[2:]" "[2, 4, PMU_TYPE]" "cores(V3)[:4] + [0] * 6"; do
		from_ram "$words" 0 && test_expect_code 1 pdauxdecode --itrace=M -i in.pipe >out 2>err &&
		grep "byte [0-9]*: .*list of CPUs is malformed" err || return 1
	done
'

test_expect_success 'a record with no timestamp has the time of its round, whatever the reference' '
	program first one && program second two && synthesize <<-\EOF &&
		from traces import *
		s = Traced(KIND_SPE, per_cpu=False)
		for name, function, reference in ("first", "one", 0x2F3A11C7), ("second", "two", 12345):
		    s.execve(1, name)
		    s.trace(operation(s.load(1, name)[function], 0), tid=1, reference=reference)
		    s.finish_round()
		s.execve(1, "third")
		s.save()
	EOF
	pdauxdecode --itrace=i -i in.pipe >decoded && rows comm,symbol -s comm,symbol <decoded >actual &&
	lines_are actual "first | one" "second | two"
'

test_done
