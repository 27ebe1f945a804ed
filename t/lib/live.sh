# shellcheck shell=sh
# For the tests that run pdrecord on this kernel; source it after lib.sh.
#   TRACEFS   with_tracefs works
#   USER_ONLY unprivileged works, and may then sample only user code

if ! test_have_prereq SAMPLING; then
	# shellcheck disable=SC2034
	skip_all='the kernel refuses to sample'
	test_done
fi

# await COMMAND...: retry it for up to ten seconds.
await() {
	for _ in $(seq 500); do
		"$@" && return
		sleep 0.02
	done
	return 1
}

has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# with_tracefs COMMAND...: if it is not mounted, mount it where only the command sees it.
with_tracefs() {
	if [ -r /sys/kernel/tracing/events ]; then
		"$@"
	else
		unshare -m sh -c 'mount -t tracefs nodev /sys/kernel/tracing && exec "$@"' - "$@"
	fi
}
if test_have_prereq SAMPLING_ALL &&
	with_tracefs test -r /sys/kernel/tracing/events/sched/sched_switch/id 2>/dev/null; then
	test_set_prereq TRACEFS
fi

# Without privileges, even if we are root.
unprivileged() {
	if [ "$(id -u)" = 0 ]; then
		setpriv --bounding-set=-all --inh-caps=-all "$@"
	else
		"$@"
	fi
}
if [ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] && unprivileged true; then
	test_set_prereq USER_ONLY
fi

# listed NAME,... <STREAM: print those columns of each sample.
listed() {
	pdprint --format tsv >listed.tsv && columns "$1" <listed.tsv
}

# count_of TYPE <STREAM: print the number of such records.
count_of() {
	pdprint --stats --format tsv >stats.tsv &&
		awk -v type="$1" '$1 == type { n = $2 } END { print n + 0 }' stats.tsv
}
