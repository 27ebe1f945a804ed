#!/bin/sh
test_description='a recorder that fails keeps what it had, and lets the command run'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

# ./app: it works until there is a file "enough".
app() {
	build app <<-\END
		int main(void) { for (announce("ready"); access("enough", F_OK);) BURN(5); announce("finished"); }
	END
}

# cramped ARG...: become a recorder whose files can have 100 KB.
cramped() {
	exec prlimit --fsize=100000 pdrecord -e cpu-clock:u -F 999 --call-graph dwarf,4096 "$@"
}

test_expect_success 'with no room, it says so at once, waits for the command, and exits 1' '
	given app && { cramped -o full.data -- ./app 2>err & } &&
	await grep "cannot write to full.data: File too large; .* is in full.data.partial" err &&
	! has_ended $! && : >enough && test_expect_code 1 wait $! && test -e finished && test ! -e full.data &&
	{ pdhist -q -s comm -i full.data.partial >out.hist || :; } &&
	{ pdprint -q --format tsv <out.hist >out.tsv || :; } && test "$(columns samples <out.tsv)" -ge 10
'

test_expect_success 'with no command it ends, and so it does on standard output' '
	given app && { ./app & } && test_when_finished ": >enough" &&
	test_expect_code 1 pdrecord -e cpu-clock:u -p $! >/dev/full 2>err &&
	grep "cannot write to stdout: No space" err && test ! -e finished
'

test_expect_success 'after a snapshot has failed, the next is saved' '
	given app && mkfifo control ack && mkdir kept &&
	{ pdrecord -e cpu-clock:u --last 1s --control fifo:control,ack -o kept/at.data -- ./app 2>err & } &&
	await test -e ready && rmdir kept && : >kept && echo snapshot >control && read -r _ <ack &&
	grep "cannot save kept/at.data: Not a directory" err &&
	rm kept && : >enough && test_expect_code 1 wait $! && test -e finished &&
	rows comm -q -s comm -i kept/at.data | grep -x app
'

test_expect_success 'a killed recorder leaves its command running' '
	given app && { pdrecord -e cpu-clock:u -o out.data -- ./app & } && await test -e ready &&
	kill -KILL $! && await has_ended $! && : >enough && await test -e finished
'

test_expect_success 'SIGUSR2 without --last costs a warning' '
	given app && { pdrecord -e cpu-clock:u -o out.data -- ./app 2>err & } && await test -e ready &&
	kill -USR2 $! && await grep "SIGUSR2 saves what --last keeps" err &&
	: >enough && wait $! && test -e finished
'

test_expect_success 'a command that cannot start leaves no file' '
	test_expect_code 127 pdrecord -e cpu-clock:u -o out.data -- ./absent && ls -A >actual && lines_are actual actual
'

test_expect_success 'dated files need neither hard links nor RENAME_NOREPLACE' '
	gcc -shared -fPIC -w -o plain_fs.so -x c - <<-\END &&
		#include <errno.h>
		int link() { errno = EPERM; return -1; }
		int linkat() { errno = EPERM; return -1; }
		int renameat2() { errno = EINVAL; return -1; }
	END
	export LD_PRELOAD="$PWD/plain_fs.so" ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" &&
	for _ in 1 2; do
		pdrecord -q -e faults:u -c 1 --last 1s -o kept/a.data -- true &&
		pdhist -q --interval 1h --rotate kept/b.hist -i kept/a.data || return 1
	done &&
	ls -A kept >actual && grep -x a.2.data actual && grep -x b.2.hist actual && ! grep -e "^[.]" -e partial actual
'

test_done
