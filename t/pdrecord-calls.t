#!/bin/sh
test_description='pdrecord --calls, --syscalls and probes'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

. "$TESTS/lib/probes.sh"

for tool in g++ go; do
	command -v $tool >/dev/null && test_set_prereq "HAS_$(echo $tool | tr a-z+ A-ZX)"
done

# rustup keeps its compilers in the user's own home.
rust() {
	HOME=$(getent passwd "$(id -u)" | cut -d: -f6) rustc "$@"
}
rust --version >/dev/null 2>&1 && test_set_prereq HAS_RUSTC
for library in libdw libiberty libseccomp; do
	built_with $library && test_set_prereq "WITH_$(echo $library | tr '[:lower:]' '[:upper:]')"
done

# app [wait]: calls in a thread, a child and a library; or else calls that go on until it is ended.
app() {
	echo 'int lent(int n) { return n + 1; }' | gcc -shared -fPIC -o liblent.so -x c - &&
		cat >app.c <<-\END &&
			#include <pthread.h>
			#include <setjmp.h>
			#include <string.h>
			#include <sys/wait.h>
			#include <unistd.h>
			jmp_buf back;
			volatile long sink;
			static inline __attribute__((always_inline)) void melted(void) { sink++; }
			void spin(void) { for (int i = 0; i < 20000000; i++) melted(); }
			void inner(void) { spin(); usleep(15000); }
			void outer(void) { inner(); }
			int handle(int n) { return lent(n) - 1; }
			void leap(int far) { if (far) longjmp(back, 1); }
			void *serve(void *none) { for (int i = 0; i < 10; i++) handle(7), getppid(); return none; }
			int main(int argc, char **argv)
			{
				pthread_t t;
				int status = 1;
				for (int i = 0; argc > 1 && i < 6000; i++)
					handle(1), usleep(10000);
				for (volatile int i = 0; i < 200; i++)
					if (!setjmp(back))
						leap(i % 2);
				outer(), pthread_create(&t, 0, serve, 0), pthread_join(t, 0);
				if (!fork())
					return serve(0) != 0;
				return wait(&status) < 0 || status;
			}
		END
		gcc -O0 -g -w -pthread -Wl,--build-id -o app app.c -L. -llent -Wl,-rpath,\$ORIGIN
}

has_probes() {
	with_tracefs grep -q ":pdrecord_$1/" /sys/kernel/tracing/uprobe_events
}

has_no_probes() {
	! has_probes "$1"
}

test_expect_success PROBES 'every call counts, in threads, children and libraries' '
	given app && timed --calls "hand*,lent" --calls app:handle -- ./app &&
	lines_are actual "handle | 20" "lent | 20" &&
	rows trace:arg1,trace:retval -S lent -s trace:arg1,trace:retval <out.pipe >actual &&
	lines_are actual "7 | 8"
'

test_expect_success PROBES 'a running process is probed, though its file is gone, and no other is' '
	given app && cp app copy && { ./app wait & } && pid=$! && test_when_finished "kill $pid" &&
	await grep -q liblent /proc/$pid/maps && rm app &&
	pdrecord --calls liblent:lent -p $pid -e uprobe:app:handle -- sh -c "./copy; sleep 0.1" >in.pipe &&
	pdinject --calls <in.pipe >out.pipe &&
	rows trace:arg1 -e call-time -s trace:arg1 <out.pipe >actual && lines_are actual 1
'

test_expect_success PROBES 'a replaced file means the running one, also by a relative path or a link' '
	given app && ln -s app link && { ./app wait & } && pid=$! && test_when_finished "kill $pid" &&
	await grep -q liblent /proc/$pid/maps && cp app new && mv new app &&
	for name in ./app ./link; do
		timed --calls $name:handle -p $pid --duration 0.3 && grep "^handle | " actual || return 1
	done
'

test_expect_success PROBES 'a process whose main thread has exited is probed' '
	build app <<-\END &&
		KEPT void tick(void) { usleep(5000); }
		void *run(void *none) { for (;;) tick(); }
		int main(void) { spawn(run, 0), pthread_exit(0); }
	END
	{ ./app & } && pid=$! && test_when_finished "kill $pid" && await has_ended $pid &&
	timed --calls tick -p $pid --duration 0.3 && grep "^tick | " actual
'

prolific() {
	other_kernel && build app <<-\END
		KEPT int step(int n) { return n + 1; }
		void *nothing(void *none) { return none; }
		int main(int count, char **words)
		{
			for (int i = 0; i < 200; i = step(i))
				if (i % 2)
					pthread_join(spawn(nothing, 0), 0);
				else if (fork() ? wait(0) < 0 : (_exit(0), 0))
					return 1;
		}
	END
}

test_expect_success PROBES 'a descendant that starts threads and processes keeps its probes' '
	given prolific && for turn in 1 2 3; do
		timed --calls ./app:step -- sh -c "./app; true" && lines_are actual "step | 200" || return 1
	done
'

test_expect_success PROBES 'so it does before Linux 6.12, and the calls of others stay out' '
	given prolific && { sh -c "until [ -e over ]; do ./app; done" & } && test_when_finished ": >over; wait $!" &&
	REFUSE=inherited_read LD_PRELOAD=./other_kernel.so ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" \
		pdrecord --calls ./app:step -- sh -c "./app; true" >in.pipe 2>err && test_must_be_empty err &&
	pdinject --calls <in.pipe >out.pipe && rows symbol,samples -s symbol <out.pipe >actual &&
	lines_are actual "step | 200"
'

test_expect_success PROBES,WITH_LIBDW 'narrow arguments and results have their types' '
	build app <<-\END &&
		KEPT short mixed(int a, double skipped, unsigned char b, long c) { return a; }
		int main(void) { return mixed(-1, 0.5, 200, -5000000000) != -1; }
	END
	keys=trace:arg1,trace:arg2,trace:arg3 && timed --calls mixed -- ./app &&
	rows $keys -s $keys <out.pipe >actual && lines_are actual "-1 | 200 | -5000000000" &&
	rows trace:retval -s trace:retval <out.pipe >actual && lines_are actual -1 &&
	pdrecord -e uprobe:./app:mixed --filter "arg1 == -1" -- ./app >in.pipe &&
	rows trace:arg1 -s trace:arg1 <in.pipe >actual && lines_are actual -1
'

test_expect_success PROBES 'a stripped program has its functions from its debug file' '
	given app && objcopy --only-keep-debug app app.debug && strip app &&
	refused "stripped" --calls outer_most -- ./app &&
	objcopy --add-gnu-debuglink=app.debug app &&
	timed --calls handle -- ./app && lines_are actual "handle | 20"
'

test_expect_success PROBES 'what cannot be probed is refused with the reason' '
	given app && refused "did you mean handle" --calls hanlde -- ./app &&
	refused "indirect function" --calls memcpy -- ./app &&
	refused "runs in the vDSO" --calls gettimeofday -- ./app &&
	refused "never returns" --calls _start -- ./app &&
	refused "write BINARY:handle" --calls handle -a &&
	refused "not an ELF file" -e uprobe:./app.c:handle -- ./app &&
	refused "expected usdt:BINARY:PROVIDER:NAME" -e usdt:./app:x -- ./app &&
	refused "expected .BINARY:.FUNCTION" --calls handle, -- ./app
'

test_expect_success PROBES,WITH_LIBDW 'a function that is inlined everywhere is said to be' '
	given app && refused "melted is inlined everywhere" --calls melted -- ./app
'

# Where tracefs is mounted, root may write it even with no capabilities.
[ -w /sys/kernel/tracing/uprobe_events ] || test_set_prereq NO_TRACEFS

test_expect_success PROBES,USER_ONLY,NO_TRACEFS 'without the privilege, it says which is needed' '
	given app && ! unprivileged pdrecord --calls handle -- ./app >out 2>err && grep "root\|CAP_" err
'

test_expect_success PROBES 'longjmp does no harm, and the calls that it leaves are not timed' '
	given app && timed --calls leap,_setjmp -- ./app && grep -x "leap | 100" actual
'

for method in fp dwarf; do
	test_expect_success PROBES,WITH_LIBDW "stacks under a timed function stay whole, by $method" '
		given app && pdrecord --calls outer,inner -e cpu-clock:u -F 1000 --call-graph $method \
			-- ./app >in.pipe && pdinject --calls <in.pipe >out.pipe &&
		folded -e call-time <out.pipe >actual && grep ";main;outer;inner " actual &&
		grep ";main;outer " actual &&
		folded -e cpu-clock:u -S spin <out.pipe >actual && grep ";main;outer;inner;spin" actual &&
		! grep -v ";main;outer;inner;spin" actual
	'
done

test_expect_success PROBES,WITH_LIBDW 'so do those of waits' '
	given app && pdrecord --calls outer,inner --off-cpu --call-graph dwarf -- ./app >in.pipe &&
	pdinject -s <in.pipe >out.pipe && folded -e offcpu-time <out.pipe >actual &&
	grep ";main;outer;inner;.*sleep" actual
'

test_expect_success PROBES 'a function with no frame of its own has its caller' '
	echo "__attribute__((noipa)) int leaf(int n) { return n * 3; }
		__attribute__((noipa)) int above(int n) { return leaf(n) + 1; }
		int main(void) { return above(1) != 4; }" >leaf.c &&
	gcc -O2 -fno-omit-frame-pointer -o leaf leaf.c &&
	pdrecord -g -e uprobe:./leaf:leaf -- ./leaf >in.pipe && folded <in.pipe >actual &&
	grep ";main;above;leaf 1" actual
'

test_expect_success PROBES,HAS_GXX,WITH_LIBIBERTY 'C++ goes by its names, and may throw' '
	cat >app.cc <<-\END &&
		namespace shop {
		template <class A, class B> __attribute__((noipa)) int sell(A n, B) { if (n % 4 == 0) throw 1; return n; }
		__attribute__((noipa)) int price(int n) { return n; }
		__attribute__((noipa)) int price(long n) { return n + 1; }
		}
		int main() {
			int caught = 0;
			for (int i = 0; i < 20; i++)
				try { shop::price(1L), shop::price(shop::sell(i, 1L)); } catch (int) { caught++; }
			return caught != 5;
		}
	END
	g++ -O2 -o app app.cc && timed --calls "sell,shop::price(int)" -- ./app &&
	sed "s/(int)//" actual >plain && lines_are plain "shop::price | 15" "shop::sell<int, long> | 15" &&
	timed --calls "./app:shop::sell<int, long>" -- ./app && lines_are actual "shop::sell<int, long> | 15"
'

test_expect_success PROBES,HAS_RUSTC,WITH_LIBIBERTY 'Rust goes by its names, and may panic' '
	cat >app.rs <<-\END &&
		struct Shop;
		trait Sell { fn sell(&self, n: u32); }
		impl Sell for Shop { fn sell(&self, n: u32) { assert!(n != 2) } }
		fn main() { for n in 0..5 { let _ = std::panic::catch_unwind(|| Shop.sell(n)); } }
	END
	rust app.rs &&
	timed --calls Shop::sell -- ./app && grep "sell | 4$" actual
'

test_expect_success PROBES,HAS_GO 'calls in Go can be counted, but not timed' '
	printf "package main\n//go:noinline\nfunc work() {}\nfunc main() { work(); work() }\n" >app.go &&
	go build -o app app.go && refused "Go moves its stacks" --calls main.work -- ./app &&
	pdrecord -e uprobe:./app:main.work -- ./app >in.pipe &&
	rows symbol,samples -s symbol <in.pipe >actual && lines_are actual "main.work | 2"
'

test_expect_success PROBES 'a static probe has its semaphore raised, and its arguments' '
	cat >app.c <<-\END &&
		unsigned short wanted __attribute__((section(".probes")));
		int global = 44;
		int main(void)
		{
			int local = -22;
			if (wanted)
				asm volatile("1: nop\n.pushsection .note.stapsdt,\"\",\"note\"\n.balign 4\n"
					".4byte 8, 3f-2f, 3\n.asciz \"stapsdt\"\n2: .8byte 1b, 0, wanted\n"
					".asciz \"shop\", \"sale\", \"8@%0 -4@%1 -4@%2 -4@%3\"\n3: .balign 4\n.popsection"
					:: "r"(11L), "m"(local), "n"(-33), "m"(global));
		}
	END
	gcc -o app app.c && pdrecord --list ./app >list && grep "^usdt:./app:shop:sale " list &&
	grep -x uprobe:./app:main list && refused "did you mean shop:sale" -e usdt:./app:shop:sael ./app &&
	pdrecord -e usdt:./app:shop:sale -- ./app >in.pipe && keys=trace:arg1,trace:arg2,trace:arg3 &&
	rows event,$keys -s $keys <in.pipe >actual && lines_are actual "usdt:./app:shop:sale | 11 | -22 | -33" &&
	rows trace:arg4 -s trace:arg4 <in.pipe >actual && lines_are actual 44
'

test_expect_success PROBES 'a probe takes a filter, and can be counted' '
	given app && pdrecord -e uprobe:./app:leap --filter "arg1 == 1" -- ./app >in.pipe &&
	rows samples -s symbol <in.pipe >actual && lines_are actual 100 &&
	pdrecord --stat -e uprobe:./app:leap -- ./app >in.pipe && pdprint <in.pipe >actual &&
	grep "200 .*uprobe:./app:leap" actual
'

test_expect_success PROBES 'no probe outlives a recorder that is killed with its group' '
	given app && { setsid pdrecord --calls handle -o out.data -- ./app wait & } && pid=$! &&
	await test -e out.data.partial && has_probes $pid &&
	pdrecord --calls handle -- ./app >in.pipe && has_probes $pid &&
	kill -9 -$pid && await has_no_probes $pid
'

test_expect_success PROBES 'the next recorder removes what a dead one left' '
	given app &&
	with_tracefs sh -c "echo p:pdrecord_99999999/calls ./app:0x1000 >>/sys/kernel/tracing/uprobe_events" &&
	pdrecord --calls handle -- ./app >in.pipe && has_no_probes 99999999
'

test_expect_success PROBES,WITH_LIBSECCOMP 'system calls are chosen by name' '
	given app && timed --syscalls=getppid,wait4 -- ./app && lines_are actual "getppid | 20" "wait4 | 1" &&
	timed --syscalls -- ./app && grep -x "getppid | 20" actual && grep "^mmap" actual &&
	refused "did you mean getppid" --syscalls=getppidd -- ./app
'

test_expect_success PROBES,WITH_LIBSECCOMP 'a 32-bit program has other numbers for those names' '
	gcc -m32 -O1 -static -nostdlib -fno-pie -o narrow -x c - <<-\END &&
		static void call(int n) { __asm__ volatile("int $0x80" : "+a"(n) : "b"(n == 1 ? 0 : -1) : "memory"); }
		void _start(void) { call(3), call(3), call(3), call(6), call(1); }
	END
	timed --syscalls=close -- ./narrow && lines_are actual "close | 1" &&
	timed --syscalls=read -- ./narrow && lines_are actual "read | 3" &&
	timed --syscalls=execve -- env ./narrow && lines_are actual "execve | 1"
'

test_expect_success PROBES 'on whole CPUs, its own system calls are left out' '
	pdrecord --syscalls -a -- sh -c "echo \$\$ \$PPID >pids; sleep 0.2" >in.pipe && read -r shell recorder <pids &&
	listed tgid <in.pipe >actual && grep -qx "$shell" actual && ! grep -qx "$recorder" actual
'

test_expect_success PROBES,PERF 'perf reads the recording, and the calls' '
	given app && pdrecord -g --calls handle --syscalls -o in.data -- ./app &&
	perf script -G -i in.data >actual && test "$(grep -c "calls: .*arg1=7" actual)" = 20 &&
	pdinject --calls -i in.data -o out.data && perf script -G -i out.data >actual &&
	test "$(grep -c " call-time.* handle" actual)" = 20 && perf report --stdio -i out.data >report &&
	grep syscall-time report
'

test_done
