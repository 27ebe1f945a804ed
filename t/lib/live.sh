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

other_kernel() {
	gcc -D_GNU_SOURCE -shared -fPIC -o other_kernel.so "$TESTS/lib/other_kernel.c" -ldl
}

# build NAME [FLAG...]: compile the C on standard input, after lib/workload.h.
build() (
	name=$1 && shift
	gcc -O2 -g -pthread -include "$TESTS/lib/workload.h" -o "$name" -x c - -x none "$@"
)

# is_about REGEX MILLISECONDS PERCENT: the time of the folded stacks in "stacks" that match.
is_about() {
	PART=$1 awk -v want="$2" -v slack="$3" '$0 ~ ENVIRON["PART"] { sum += $NF / 1e6 }
		END {
			print sum " of " want " ms"
			exit sum < want * (1 - slack / 100) || sum > want * (1 + slack / 100)
		}' stacks
}

# has_share PART WHOLE PERCENT: of the stacks in "stacks" that match WHOLE, that much matches PART.
has_share() {
	PART=$1 WHOLE=$2 awk -v least="$3" '
		$0 ~ ENVIRON["WHOLE"] { all += $NF; if ($0 ~ ENVIRON["PART"]) part += $NF }
		END { print part " of " all; exit !all || 100 * part < least * all }' stacks
}

# part_read MILLISECONDS <MESSAGES: that, less the share of samples that pdrecord -v says it could not
# read.  With no real-time priority, that share follows the machine's load.
part_read() {
	awk -v all="$1" '/^pdrecord: [0-9]+ of [0-9]+ samples of a runtime/ { print all * (1 - $2 / $4) }'
}

# spins_for REGEX MILLISECONDS: the stacks in "stacks" that match have that long for each line of
# "expected".  It leaves the stacks of out.data, with their lines, in "samples".
spins_for() {
	PART=$1 awk -v calls="$(wc -l <expected)" -v each="$2" '$0 ~ ENVIRON["PART"] { sum += $NF / 1e6 }
		END { print sum " ms in " calls " calls"; exit sum < each * calls }' stacks &&
		pdhist -q -i out.data -s sym,srcline --max-stack 1000 >out.hist &&
		pdprint --format pprof <out.hist >out.pprof &&
		"$PYTHON" "$TESTS/lib/pprof.py" <out.pprof >samples
}

# deep_app: ./app KILOBYTES works below a frame of that size, and then prints how many threads its
# parent has.  It starts no program for that: posix_spawn() runs on a stack whose end no dump shows.
deep_app() {
	build app <<-\END
		KEPT void work(void) { BURN(400); }
		KEPT void below(int size) { volatile char room[size]; for (int i = 0; i < size; i++) room[i] = 1; work(); }
		int main(int count, char **words)
		{
			char path[64];
			struct stat tasks;
			below(1024 * atoi(words[1]));
			sprintf(path, "/proc/%d/task", getppid());
			return stat(path, &tasks) || printf("%d\n", (int)tasks.st_nlink - 2) < 0;
		}
	END
}
