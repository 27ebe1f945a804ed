#!/bin/sh
test_description='pdrecord --wakers'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

if test_have_prereq TRACEFS && [ "$(readlink /proc/self/ns/pid)" = 'pid:[4026531836]' ]; then
	test_set_prereq WAKERS
fi

# app: its main thread naps, and then waits in listen_to() until the thread "teller" calls tell().
app() {
	cat >app.c <<-\END &&
		#include <pthread.h>
		#include <stdio.h>
		#include <string.h>
		#include <sys/prctl.h>
		#include <unistd.h>
		int ends[2];
		void nap(void) { for (int i = 0; i < 3; i++) usleep(20000); }
		void tell(void) { write(ends[1], "", 1); }
		void listen_to(void) { char c; read(ends[0], &c, 1); }
		int is_listening(void)
		{
			char text[99] = "";
			FILE *file = fopen("/proc/self/stat", "r");
			fgets(text, sizeof(text), file), fclose(file);
			return strstr(text, ") S") != 0;
		}
		void *teller(void *none)
		{
			prctl(PR_SET_NAME, "teller");
			for (int i = 0; i < 3; i++, tell())
				do usleep(30000); while (!is_listening());
			return none;
		}
		int main(void)
		{
			pthread_t t;
			nap(), pipe(ends), pthread_create(&t, 0, teller, 0);
			for (int i = 0; i < 3; i++)
				listen_to();
		}
	END
		gcc -O0 -w -pthread -o app app.c
}

test_expect_success WAKERS 'a wait has the thread that ended it, with its stack, or else the timer' '
	given app && pdrecord --off-cpu --wakers --call-graph dwarf -- ./app >in.pipe &&
	pdinject -s <in.pipe >out.pipe && folded -e offcpu-time --wakers <out.pipe >actual &&
	grep ";listen_to;.*;\[woken by teller\];.*;tell;teller" actual &&
	grep ";nap;.*;\[woken by timer\]" actual
'

test_expect_success WAKERS 'a waker that is not recorded has its name, though it has ended' '
	mkfifo go && cp /bin/sh outsider &&
	{ sh -c "echo >ready; read -r _ <go; exec sleep 60" & } && pid=$! && test_when_finished "kill $pid" &&
	await test -e ready && await grep -q ") S" /proc/$pid/stat &&
	pdrecord --off-cpu --wakers -p $pid -- \
		sh -c "sleep 0.05; ./outsider -c \"echo >go\"; sleep 0.1" >in.pipe &&
	pdinject -s <in.pipe >out.pipe && rows waker -e offcpu-time -s waker <out.pipe >actual &&
	grep -x outsider actual
'

for stacks in '' -g '--call-graph dwarf'; do
	test_expect_success WAKERS,PERF "perf reads the wakers, with options '$stacks'" '
		given app && pdrecord --off-cpu --wakers $stacks -o in.data -- ./app &&
		pdinject -s -i in.data -o out.data && pdinject -s -i in.data >out.pipe &&
		perf script -i in.data >text && grep "teller .* waker" text &&
		perf report --stdio -i in.data >text && grep "event .waker" text &&
		perf report --stdio -i out.data >text && grep "event .offcpu-time" text &&
		perf script -i - <out.pipe >text && grep offcpu-time text
	'
done

test_expect_success TRACEFS 'where tracefs is not mounted, tracepoints work and no mount shows' '
	cat >unmounted <<-\END &&
		! grep -q " tracefs " /proc/mounts || umount -a -l -t tracefs,debugfs || exit
		pdrecord -e sched:sched_process_exec -- cp /proc/mounts during >stream && cp /proc/mounts after
	END
	unshare -m sh unmounted && ! grep " tracefs " during after &&
	listed event <stream >actual && lines_are actual sched:sched_process_exec
'

test_expect_success WAKERS 'it is refused inside a pid namespace' '
	test_expect_code 1 unshare -fp --mount-proc pdrecord --off-cpu --wakers -- true >stream 2>err &&
	grep "record from the host" err
'

test_expect_success 'it needs --off-cpu' '
	test_expect_code 2 pdrecord --wakers -- true 2>err && grep "add --off-cpu" err
'

test_done
