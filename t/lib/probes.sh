# shellcheck shell=sh
# For the tests that make probes; source it after live.sh.
#   PROBES    they can be made, and calls can be timed

if test_have_prereq TRACEFS && [ "$(uname -m)" = x86_64 ] && built_with libcapstone &&
	with_tracefs test -w /sys/kernel/tracing/uprobe_events; then
	test_set_prereq PROBES
fi

# timed ARG...: write in.pipe and out.pipe, and in "actual" how often each function was called.
timed() {
	pdrecord "$@" >in.pipe && pdinject --calls <in.pipe >out.pipe &&
		rows symbol,samples -s symbol <out.pipe >unsorted && LC_ALL=C sort unsorted >actual
}

# refused TEXT ARG...: pdrecord fails, and says that.
refused() {
	text=$1 && shift && test_must_fail pdrecord "$@" >out 2>err && cat err && grep -q -e "$text" err
}
