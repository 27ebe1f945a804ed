#!/bin/sh
test_description='pdrecord --off-cpu'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

# app: a program that sleeps in nap(), as often as its argument says.
app() {
	cat >app.c <<-\END &&
		#include <stdlib.h>
		#include <sys/prctl.h>
		#include <unistd.h>
		void nap(int count) { for (int i = 0; i < count; i++) usleep(count > 1 ? 20 : 100000); }
		int main(int argc, char **argv) { prctl(PR_SET_TIMERSLACK, 1); nap(atoi(argv[1])); return 0; }
	END
		gcc -O0 -o app app.c
}

for stacks in '' -g; do
	test_expect_success SAMPLING_ALL "a wait goes by the user's function, with options '$stacks'" '
		given app && pdrecord --off-cpu $stacks -- ./app 1 >in.pipe && pdinject -s <in.pipe >out.pipe &&
		rows state,symbol --wall --no-children --sort state,symbol <out.pipe >actual &&
		grep "^waiting | .*nanosleep" actual
	'
done

test_expect_success SAMPLING_ALL 'a wait has its callers with --call-graph dwarf' '
	given app && pdrecord --off-cpu --call-graph dwarf -- ./app 1 >in.pipe &&
	pdinject -s <in.pipe >out.pipe && folded -e offcpu-time <out.pipe >actual &&
	grep ";main;nap;.*nanosleep[^;]*$" actual
'

test_expect_success SAMPLING_ALL 'however many switches are sampled, each is a wait' '
	given app && pdrecord --off-cpu -m 8M -- ./app 20000 >in.pipe 2>err &&
	switches=$(count_of SWITCH <in.pipe) && test "$switches" -gt 20000 &&
	pdinject -s <in.pipe >out.pipe && rows samples -e offcpu-time --sort comm <out.pipe >actual &&
	lines_are actual $((switches / 2)) && ! grep lost err
'

test_expect_success SAMPLING_ALL 'a wait that is open at the end counts, in a process that was running' '
	mkfifo go && { sh -c "read -r _ <go; exec sleep 60" & } && pid=$! &&
	test_when_finished "kill $pid" &&
	pdrecord --off-cpu -p $pid -- sh -c "echo >go; until grep -q \"(sleep) S\" /proc/$pid/stat; do sleep 0.05; done" >in.pipe &&
	pdinject -s <in.pipe >out.pipe && rows symbol -e offcpu-time <out.pipe >actual &&
	grep nanosleep actual
'

test_expect_success USER_ONLY 'without privileges, waits have no stacks, and one warning says why' '
	given app && unprivileged pdrecord --off-cpu --call-graph dwarf -- ./app 1 >in.pipe 2>err &&
	grep "without their stacks.*set it to 1" err && test "$(wc -l <err)" = 1 &&
	pdinject -s <in.pipe >out.pipe && rows comm,symbol -e offcpu-time <out.pipe >actual &&
	lines_are actual "app | [unknown]"
'

test_expect_success 'it refuses to watch only a part of where threads run' '
	test_expect_code 2 pdrecord --off-cpu -C 0 -- true 2>err && grep "leave out -C" err &&
	test_expect_code 2 pdrecord --off-cpu --stat -- true
'

test_done
