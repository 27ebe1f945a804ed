#!/bin/sh
test_description='pdrecord: large stack dumps, cut to what is used'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

# deep: a program that spins under so many frames of 1K, in a thread if it has a second argument.
deep() {
	cat >deep.c <<-\END &&
		#include <pthread.h>
		#include <stdlib.h>
		#include <time.h>
		void hot(void) { for (volatile int i = 0; i < 1000000; i++); }
		void *descend(void *depth)
		{
			volatile char frame[1000] = { 1 };
			if (depth) return descend((char *)depth - 1);
			while (clock() < 150000) hot();
			return NULL;
		}
		void *in_thread(void *depth) { return descend(depth); }
		int main(int argc, char **argv)
		{
			pthread_t thread;
			if (argc < 3) return !!descend((void *)atol(argv[1]));
			pthread_create(&thread, NULL, in_thread, (void *)atol(argv[1]));
			return pthread_join(thread, NULL);
		}
	END
	gcc -O0 -fomit-frame-pointer -pthread -o deep deep.c
}

# asks RATE SIZE ARG...: those options give the event that rate and size of dump.
asks() {
	rate=$1 size=$2 && shift 2 && pdrecord --dry-run -o header "$@" -- true &&
		perf evlist -v -i header >attr && grep "sample_freq }: $rate," attr &&
		grep -E "sample_stack_user: $size(,|\$)" attr
}

# perf_reaches FUNCTION: every stack that perf finds hot in has that function too.
perf_reaches() {
	perf script -i file --no-inline -F ip,sym >stacks &&
		awk -v RS= -v root=" $1\n" '/ hot\n/ { all++; whole += !!index($0 "\n", root) }
			END { exit !all || whole < all }' stacks
}

# bytes_per_sample <STREAM
bytes_per_sample() {
	cat >sized && echo $(($(wc -c <sized) / $(count_of SAMPLE <sized)))
}

# That is 211 Hz, or the period of a clock at 207 to 211 Hz.
test_expect_success PERF 'plain dwarf takes large dumps less often, and what is given is obeyed' '
	low="\(211\|4[78].....\)" &&
	asks "$low" 65528 --call-graph dwarf && asks "$low" 65528 -e cpu-clock/call-graph=dwarf/ &&
	asks 1000 65528 --call-graph dwarf -F 1000 && asks 50000 65528 --call-graph dwarf -c 50000 &&
	asks 4000 16384 --call-graph dwarf,16K && asks 1 8192 --call-graph dwarf -e cs -c 1
'
# An ordinary user's buffers are too small for dumps of 40K.
test_expect_success PERF,SAMPLING_ALL 'perf unwinds a cut dump to the first frame, in any thread' '
	given deep &&
	pdrecord --call-graph dwarf -o file -- ./deep 40 && perf_reaches _start &&
	pdrecord --call-graph dwarf -o file -- ./deep 40 thread && perf_reaches in_thread
'
test_expect_success SAMPLING_ALL 'so does pdhist' '
	given deep && pdrecord --call-graph dwarf -- sh -c "./deep 40; ./deep 40 thread" >stream &&
	folded <stream >stacks && grep ";hot" stacks >hot &&
	grep "^deep;_start;.*;main;" hot && grep ";in_thread;" hot &&
	! grep -v -e "^deep;_start;" -e "^deep;[^;]*;[^;]*;in_thread;" hot
'
test_expect_success 'a shallow stack takes little room, and the environment is left out' '
	given deep && SECRET=swordfish pdrecord -e cpu-clock:u -D 30 --call-graph dwarf -- ./deep 0 >stream &&
	! grep -c swordfish stream && test "$(bytes_per_sample <stream)" -lt 6000
'
test_expect_success 'so is an environment in which the dump ends' '
	given deep && SECRET=$(yes swordfish | head -c 90000) &&
	export SECRET && pdrecord -e cpu-clock:u -F 999 --call-graph dwarf,16K -- ./deep 0 >stream &&
	! grep -c swordfish stream && folded <stream >stacks && has_share "^deep;_start;.*;hot" ";hot" 100
'
test_expect_success SAMPLING_ALL 'so is that of the next program, where an exec leaves stacks in place' '
	SECRET=$(yes swordfish | head -c 3000) pdrecord -q -F 4000 --call-graph dwarf -- \
		setarch -R sh -c "for turn in \$(seq 500); do /bin/true; done" >stream &&
	! grep -c swordfish stream
'
test_expect_success 'a small buffer gets small dumps, and the stacks are whole all the same' '
	given deep && pdrecord -e cpu-clock:u -F 211 -m 32K --call-graph dwarf -- ./deep 40 >stream &&
	folded -q <stream >stacks && has_share "^deep;_start;.*;hot" ";hot" 50 &&
	test_expect_code 2 pdrecord -m 32K --call-graph dwarf,32K -- true >stream 2>err &&
	grep "32 KB cannot hold a dump of 32768 bytes" err
'
test_expect_success X86_64 'the descriptor above the stack of a thread is left out' '
	given deep && pdrecord -e cpu-clock:u -F 2000 --call-graph dwarf -- ./deep 0 thread >stream &&
	test "$(bytes_per_sample <stream)" -lt 4500
'
test_expect_success PERF 'the fields after a dump survive, also where a ring wraps' '
	given deep && pdrecord -e cpu-clock:u -F 211 -d -m 512K --call-graph dwarf -o file -- ./deep 10 &&
	perf_reaches _start && perf report -D -i file >dump && grep data_src: dump | sort -u >sources &&
	test "$(wc -l <sources)" = 1 && ! grep "0x0$" sources
'

# The kernel clears that field of an exiting thread, where no test could be sure of a sample.
test_expect_success X86_64 "a dump ends at the thread's descriptor also once that has lost its tid" '
	build app <<-\END &&
		char memory[1 << 18] __attribute__((aligned(4096)));
		void *run(void *none)
		{
			volatile int *tid = (int *)(pthread_self() + 720), own = *tid;
			*tid = 0;
			BURN(100);
			return *tid = own, announce("done"), none;
		}
		int main(void)
		{
			pthread_attr_t attr;
			pthread_t thread;
			for (size_t n = 0; n < sizeof memory / 2; n++) memory[sizeof memory / 2 + n] = "NEIGHBOR"[n % 8];
			pthread_attr_init(&attr), pthread_attr_setstack(&attr, memory, sizeof memory / 2);
			pthread_create(&thread, &attr, run, 0), await_file("done");
		}
	END
	pdrecord -e cpu-clock:u -F 499 --call-graph dwarf,16K -- ./app >stream &&
	test "$(count_of SAMPLE <stream)" -gt 20 && ! grep -ac NEIGHBORNEIGHBORNEIGHBORNEIGHBORNEIGHBOR stream
'

test_done
