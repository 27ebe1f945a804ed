#!/bin/sh
test_description='timed calls are harmless and right, whatever the shape of the code'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"
. "$TESTS/lib/probes.sh"

if ! test_have_prereq PROBES; then
	skip_all='it cannot make probes'
	test_done
fi

# lasts FUNCTION MILLISECONDS: its median in out.pipe is no shorter, as far as the buckets tell.
lasts() {
	rows p50 -q --latency -s symbol -S "$1" <out.pipe >median && test "$(cat median)" -ge $(($2 * 970000))
}

test_expect_success 'a call that ends in a jump lasts until the return, also in a library or a stripped file' '
	build app -rdynamic <<-\END &&
		volatile int sink;
		__attribute__((noipa)) static int hidden(void) { usleep(5000); return 7; }
		__attribute__((noipa)) int forward(void) { sink++; return hidden(); }
		__attribute__((noipa)) int nap(void) { sink++; return usleep(4000); }
		int main(void) { for (int i = 0; i < 5; i++) forward(), nap(), sink += hidden(), usleep(1); }
	END
	strip app && timed --calls forward,nap -- ./app 2>err && test_must_be_empty err &&
	lines_are actual "forward | 5" "nap | 5" && lasts forward 5 && lasts nap 4 &&
	rows trace:retval -S forward -s trace:retval <out.pipe >actual && lines_are actual 7
'

test_expect_success 'it is followed to whichever library has taken the name' '
	echo "int usleep(unsigned); int puts(const char *s) { return usleep(3000) + 1; }" |
		gcc -shared -fPIC -o libown.so -x c - &&
	build app -L. -lown -Wl,-rpath,\$ORIGIN <<-\END &&
		__attribute__((noipa)) int say(void) { return puts("text"); }
		int main(void) { for (announce("ready");;) say(); }
	END
	{ ./app & } && pid=$! && test_when_finished "kill $pid" && await test -e ready &&
	timed --calls say -p $pid --duration 0.2 2>err && ! grep "no duration" err && lasts say 3
'

test_expect_success 'one that ends in a jump through a pointer is counted, and has no duration' '
	build app <<-\END &&
		KEPT int slow(void) { return usleep(1000); }
		__attribute__((noipa)) int maybe(int (*next)(void)) { return next ? next() : 0; }
		int main(void) { for (int i = 0; i < 10; i++) maybe(i < 7 ? slow : 0); }
	END
	timed --calls maybe -- ./app 2>err && lines_are actual "maybe | 10" &&
	grep "jump from maybe .* no duration: it goes through a pointer" err && grep "7 of 10 calls have no duration" err &&
	rows period -q --samples <out.pipe >periods && test "$(grep -cx 0 periods)" = 7
'

test_expect_success 'outlined and cold parts, and a loop through the entry, count once for each call' '
	build app <<-\END &&
		#define FUNCTION(name, code) \
			__asm__(".type " name ", @function;" name ": .cfi_startproc;" code "; .cfi_endproc; .size " name ", .-" name)
		FUNCTION("store", "test %edi, %edi; js store.cold; jz 1f; jmp store.part.0; 1: push %rax; call store.part.0; pop %rcx; ret");
		FUNCTION("store.cold", "ret");
		FUNCTION("store.part.0", "nop; ret");
		FUNCTION("count_down", "dec %edi; jnz count_down; ret");
		void store(int), part(void) __asm__("store.part.0"), count_down(int);
		int main(void) { store(-1), store(0), store(1), part(), part(), count_down(9), count_down(9); return 0; }
	END
	timed --calls store,count_down --call-graph dwarf -- ./app 2>err && test_must_be_empty err &&
	lines_are actual "count_down | 2" "store | 5" && folded <out.pipe >stacks && ! grep part stacks
'

test_expect_success 'coroutines compute as ever, and their overlapping calls are timed' '
	build app <<-\END &&
		#include <ucontext.h>
		ucontext_t home, places[2];
		char stacks[2][65536];
		int turn;
		KEPT int handle(int own) { swapcontext(&places[own], &home); return own; }
		void run(int own) { for (;;) if (handle(own) != own) abort(); }
		int main(void)
		{
			for (int i = 0; i < 2; i++) {
				getcontext(&places[i]), places[i].uc_stack = (stack_t){ stacks[i], 0, 65536 };
				makecontext(&places[i], (void (*)(void))run, 1, i);
			}
			for (int i = 0; i < 22; i++) swapcontext(&home, &places[i & 1]), usleep(2000);
		}
	END
	timed --calls handle -- ./app && lines_are actual "handle | 20" && lasts handle 4 &&
	rows trace:arg1,trace:retval -q -s trace:arg1,trace:retval <out.pipe | sort >actual &&
	lines_are actual "0 | 0" "1 | 1"
'

test_expect_success 'a function that clobbers registers is timed, and a child adds no call' '
	build app <<-\END &&
		__asm__(".type rude, @function; rude: inc %rbx; ret; .size rude, . - rude");
		KEPT int split(void) { return fork(); }
		int main(void) { __asm__ volatile("call rude" ::: "rbx"); if (split()) wait(0); }
	END
	timed --calls rude,split -- ./app 2>err && test_must_be_empty err && lines_are actual "rude | 1" "split | 1"
'

test_expect_success 'a call that never returns is slow, unless longjmp has left it' '
	build app <<-\END &&
		#include <setjmp.h>
		jmp_buf back;
		KEPT void handle(int how) { if (how == 1) longjmp(back, 1); if (how) { BURN(100); _exit(0); } }
		KEPT void unrelated(void) { BURN(100); }
		int main(void) { if (!setjmp(back)) handle(1); unrelated(), handle(2); }
	END
	pdrecord --calls handle -e cpu-clock:u -F 999 --call-graph dwarf -- ./app >in.pipe &&
	pdinject -q --calls --during 50ms <in.pipe >out.pipe && folded -q -e cpu-clock <out.pipe >stacks &&
	! grep unrelated stacks && is_about ";handle" 100 25
'

test_expect_success 'a cancelled thread lets go of its lock' '
	build app <<-\END &&
		void *reader(void *file) { char line[99]; announce("ready"); return fgets(line, sizeof line, file); }
		int main(void)
		{
			int ends[2];
			FILE *file = pipe(ends) ? NULL : fdopen(ends[0], "r");
			pthread_t thread = spawn(reader, file);
			for (await_file("ready"); !ftrylockfile(file); usleep(1000)) funlockfile(file);
			pthread_cancel(thread), pthread_join(thread, 0);
			return ftrylockfile(file) != 0;
		}
	END
	pdrecord -q --calls read,fgets -- ./app >in.pipe
'

command -v g++ >/dev/null && test_set_prereq HAS_GXX

test_expect_success HAS_GXX 'an exception passes through a library, and a handler returns' '
	g++ -O2 -o app -x c++ - <<-\END &&
		#include <cstdlib>
		extern "C" __attribute__((noipa)) int catcher() {
			int numbers[] = { 3, 1, 2 };
			try { qsort_r(numbers, 3, sizeof(int), [](const void *, const void *, void *) -> int { throw 1; }, nullptr); }
			catch (int) { return 0; }
			return 1;
		}
		int main() { return catcher() + catcher(); }
	END
	timed --calls qsort_r,./app:catcher -- env ./app && lines_are actual "catcher | 2"
'

[ "$(nproc)" -gt 1 ] && test_set_prereq TWO_CPUS

test_expect_success TWO_CPUS 'a ring that stays full and silent makes no slow call' '
	build app <<-\END &&
		static void pin(int cpu) { cpu_set_t one = { 0 }; CPU_SET(cpu, &one), sched_setaffinity(0, sizeof one, &one); }
		volatile int turn;
		KEPT void step(void) { if (turn == 5000) pin(1); }
		int main(void)
		{
			pin(0), kill(getppid(), SIGSTOP);
			for (; turn <= 5000; turn++) step(), turn == 4999 && usleep(300000);
			kill(getppid(), SIGCONT), usleep(400000);
		}
	END
	for size in 32K 64K 128K; do
		pdrecord -q -m $size --calls step -- ./app >in.pipe && pdinject --calls <in.pipe >out.pipe 2>err &&
		! grep "rounds after" err && rows max -q --latency -s symbol <out.pipe >longest &&
		test "$(cat longest)" -lt 300000000 || return 1
	done
'

test_expect_success 'the work and the waits of the slow calls alone' '
	build app <<-\END &&
		KEPT void usual(void) { BURN(1); }
		KEPT void rebuild(void) { BURN(100); }
		KEPT void fetch(void) { usleep(300000); }
		KEPT void handle(int i) { i % 20 ? usual() : (rebuild(), fetch()); }
		KEPT void between(void) { BURN(1); usleep(1000); }
		int main(void) { for (int i = 0; i < 40; i++) handle(i), between(); }
	END
	pdrecord --calls handle -e cpu-clock -F 999 --off-cpu --call-graph dwarf -- ./app >in.pipe &&
	pdinject -s --calls --during 350ms <in.pipe >out.pipe && folded --wall <out.pipe >stacks &&
	! grep -e usual -e between stacks && is_about ";handle;fetch" 600 10 &&
	folded -e cpu-clock <out.pipe >stacks && is_about ";handle;rebuild" 200 10
'

test_done
