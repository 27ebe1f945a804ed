#!/bin/sh
test_description='a pipeline that lacks a stage or a flag is told which'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

waits() {
	pdrecord -q --off-cpu -o in.data -- sh -c "sleep 0.05"
}

test_expect_success 'waits with no pdinject: one warning, or an error under --wall' '
	given waits && pdhist -i in.data -i in.data >out 2>err &&
	test "$(grep -c "use: pdinject -s | pdhist --wall$" err)" = 1 &&
	test_expect_code 1 pdhist --wall -i in.data >out 2>err && grep "use: pdinject -s | pdhist --wall$" err &&
	pdinject -s -i in.data | pdhist --wall >out 2>err && ! grep use: err
'

test_expect_success 'a recording with no pdhist: a warning for people, and none for scripts' '
	given waits && pdprint -i in.data >out 2>err && test "$(grep -c "use: pdhist | pdprint$" err)" = 1 &&
	pdprint --format tsv -i in.data >out 2>err && ! grep use: err
'

test_expect_success TRACEFS 'calls with no pdinject, or with no --latency' '
	with_tracefs pdrecord -q --syscalls -o in.data -- true &&
	pdhist -i in.data >out 2>err && grep "use: pdinject --calls | pdhist --latency$" err &&
	pdinject -q --calls -i in.data -o timed.data &&
	pdhist -q -i timed.data | pdprint >out 2>err && grep "use: pdhist --latency$" err &&
	pdhist -q --latency -i timed.data | pdprint >out 2>err && ! grep use: err
'

test_done
