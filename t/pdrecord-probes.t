#!/bin/sh
test_description='probes on a busy allocator, and what a killed recorder leaves of them'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/live.sh
. "$TESTS/lib/live.sh"

if test_have_prereq TRACEFS && with_tracefs test -w /sys/kernel/tracing/uprobe_events; then
	test_set_prereq PROBES
fi

has_ticks() {
	{ pdinject -q --calls -i out.data.partial >calls.pipe || :; } &&
		rows symbol -q -s symbol <calls.pipe >actual && grep -x tick actual
}

test_expect_success PROBES 'the calls of a killed recorder can be paired' '
	build app <<-\EOF &&
		__attribute__((noipa)) int tick(void) { return usleep(1000) + 1; }
		int main(void) { for (int n = 0; n < 30000; n++) tick(); }
	EOF
	{ ./app & } && app=$! && test_when_finished "kill $app" &&
	for level in -f -z; do
		{ pdrecord -q $level --calls tick -p $app -o out.data & } && recorder=$! &&
		{ await has_ticks 2>/dev/null; kill -KILL $recorder; } && ! wait $recorder && has_ticks &&
		{ pdprint --header -i out.data.partial >out || :; } && grep "hostname : $(uname -n)" out &&
		rm out.data.partial || return
	done
'

test_expect_success 'a whole file has each feature once' '
	pdrecord -q -o out.data -- true && pdrecord -q -- true >out.pipe && pdinject -i out.pipe -o copy.data &&
	count_of FEATURE <copy.data >expect && count_of FEATURE <out.data >actual && test_cmp expect actual
'

test_done
