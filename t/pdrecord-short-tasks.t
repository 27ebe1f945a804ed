#!/bin/sh
test_description='pdrecord: short tasks, and the account of CPU time'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

# ./tasks COUNT FIRST SECOND STEADY: threads in turn, each so many milliseconds in two functions,
# beside a long one.  It prints the CPU time that each of the three has had.
tasks() {
	build tasks <<-\END
		double spent[2];
		char **words;
		KEPT void first(void) { BURN(atof(words[2])); }
		KEPT void second(void) { BURN(atof(words[3])); }
		KEPT void *steady(void *none) { BURN(atof(words[4])); return none; }
		void *job(void *none)
		{
			double begun = milliseconds(CLOCK_THREAD_CPUTIME_ID);
			double middle = (first(), milliseconds(CLOCK_THREAD_CPUTIME_ID));
			second(), spent[0] += middle - begun, spent[1] += milliseconds(CLOCK_THREAD_CPUTIME_ID) - middle;
			return none;
		}
		int main(int count, char **given)
		{
			words = given;
			pthread_t other = spawn(steady, 0);
			for (int i = atoi(words[1]); i; i--)
				pthread_join(spawn(job, 0), 0);
			pthread_join(other, 0), printf("%.0f %.0f %s\n", spent[0], spent[1], words[4]);
		}
	END
}

# Where a sample falls is chance: one standard deviation of the first two is 2% and 3%.
test_expect_success SAMPLING_ALL 'on whole CPUs, each part of a thread of 0.3 ms gets its own time' '
	given tasks && pdrecord -e cpu-clock --call-graph dwarf -o in.data -- ./tasks 48000 0.2 0.1 2000 >spent &&
	read -r first second steady <spent && folded -i in.data >stacks &&
	is_about ";first" "$first" 12 && is_about ";second" "$second" 17 && is_about ";steady" "$steady" 15
'

test_expect_success SAMPLING_ALL 'no two recordings have the same period, so none can keep in step with another' '
	given tasks && for _ in 1 2 3 4; do
		pdrecord -e cpu-clock --call-graph dwarf -- ./tasks 0 0 0 30 | listed period | sort -u || return
	done >periods &&
	test "$(wc -l <periods)" = 4 && test "$(sort -u periods | wc -l)" -ge 3
'

# A thread loses what it runs after its last sample, which is a quarter of a millisecond at most.
test_expect_success USER_ONLY "without privileges, the tasks' own samples are thinned evenly" '
	given tasks && unprivileged pdrecord --call-graph dwarf -e cpu-clock -o in.data -- ./tasks 400 5 0 2500 >spent &&
	read -r first second steady <spent && folded -i in.data >stacks &&
	is_about ";first" "$first" 15 && is_about ";steady" "$steady" 15 &&
	listed period <in.data >periods && sort -u periods >actual && lines_are actual 4750000
'

test_expect_success 'a rate that is given is kept, on the tasks themselves' '
	given tasks && pdrecord -e cpu-clock -F 100 --call-graph dwarf -- ./tasks 0 0 0 100 >in.pipe &&
	listed period <in.pipe >periods && sort -u periods >actual && lines_are actual 10000000 &&
	pdprint --header -I <in.pipe >header && grep -w inherit header
'

test_expect_success 'pdrecord says how much a low rate misses' '
	given tasks && pdrecord -e cpu-clock -F 20 -- ./tasks 100 2 0 0 >in.pipe 2>err &&
	grep "[0-9]% of the CPU time .* raise -F" err &&
	pdhist <in.pipe >hist 2>err && grep "of the CPU time" err
'

# with_steal COMMAND: record it, on a machine that has had a minute stolen by the time that it ends.
with_steal() {
	mkdir -p root/proc && echo "cpu0 0 0 0 0 0 0 0 100 0 0" >root/proc/stat &&
		PD_SYSROOT=root pdrecord -e cpu-clock -F 20 -- \
			sh -c "$1 && echo cpu0 0 0 0 0 0 0 0 6100 0 0 >root/proc/stat" >in.pipe 2>err
}

# The time of children that are not waited for is in no account but the event's, as steal time is.
test_expect_success 'steal time is not missing, and hides nothing that the kernel accounts' '
	given tasks && build unaccounted <<-\END &&
		int main(void)
		{
			signal(SIGCHLD, SIG_IGN);
			for (int i = 0; i < 20; i++, wait(0))
				if (!fork()) { BURN(10); _exit(0); }
		}
	END
	pdrecord -e cpu-clock -F 20 -- ./unaccounted >in.pipe 2>err && grep "of the CPU time" err &&
	with_steal ./unaccounted && ! grep "of the CPU time" err &&
	with_steal "./tasks 100 2 0 0" && grep "of the CPU time" err
'

for stacks in '' '--call-graph dwarf'; do
	test_expect_success "and how much :u misses, with options '$stacks'" '
		pdrecord -e cpu-clock:u $stacks -- dd if=/dev/urandom of=/dev/null bs=1M count=100 >in.pipe 2>err &&
		grep -E "(9.|100)% of the CPU time .* as the kernel is under :u" err
	'
done

test_done
