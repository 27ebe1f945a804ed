#!/bin/sh
test_description='pdrecord on whole CPUs keeps the chosen tasks, and nothing of any other'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

if ! test_have_prereq SAMPLING_ALL; then
	skip_all='it may not sample whole CPUs'
	test_done
fi

# ./family: once there is a file "go", it works in each of several relatives, and then ends.
family() {
	build family <<-\END
		KEPT void in_parent(void) { BURN(60); }
		KEPT void *old_thread(void *none) { announce("ready"), await_file("go"); BURN(60); return none; }
		KEPT void *new_thread(void *none) { BURN(60); return none; }
		KEPT void old_child(void) { await_file("go"); BURN(60); }
		KEPT void orphan(void) { while (getppid() == atoi(getenv("PARENT"))) usleep(1000); BURN(60); }
		int main(void)
		{
			char pid[16];
			sprintf(pid, "%d", getpid()), setenv("PARENT", pid, 1);
			if (!fork()) return old_child(), 0;
			pthread_t old = spawn(old_thread, 0);
			await_file("go"), in_parent();
			pthread_join(spawn(new_thread, 0), 0), pthread_join(old, 0), wait(0);
			if (!fork()) orphan();
		}
	END
}

# relatives OPTION...: record a running family, as $pid, until it ends, and print who has samples.
relatives() {
	given family && { ./family & } && pid=$! && await test -e ready && mkfifo control ack &&
		{ pdrecord -q --call-graph dwarf --control fifo:control,ack -o in.data "$@" "$pid" & } &&
		recorder=$! && echo ping >control && read -r _ <ack && : >go && wait "$recorder" &&
		rows symbol -q -s symbol --no-stacks -i in.data |
		grep -x -e in_parent -e '..._thread' -e old_child -e orphan | sort | xargs
}

test_expect_success '-p has the threads and the later children, until the last has ended' '
	relatives -p >actual && lines_are actual "in_parent new_thread old_thread orphan"
'
test_expect_success '--descendants adds the children that ran already' '
	relatives --descendants -p >actual && lines_are actual "in_parent new_thread old_child old_thread orphan"
'
test_expect_success '-i leaves out what is started later' '
	relatives -i -p >actual && lines_are actual "in_parent old_thread"
'
test_expect_success '-t has that thread alone' '
	relatives -t >actual && lines_are actual in_parent
'

neighbours() {
	cp /bin/true aside && build app <<-\END &&
		int main(void) { for (int i = 0; i < 150; i++) { BURN(1); usleep(300); } }
	END
		build stranger <<-\END
			int main(int count, char **words)
			{
				volatile char text[4096];
				for (size_t i = 0; i < sizeof text; i++) text[i] = words[1][i % 8] ^ 32;
				for (announce("ready");; system("exec ./aside")) { BURN(1); usleep(300); }
			}
		END
}

for flags in '--call-graph dwarf' '--off-cpu -g' '--off-cpu --python --cmdlines'; do
	test_expect_success "$flags: no name, stack or number of another process is in the stream" '
		given neighbours && { taskset -c 0 ./stranger QZXJKVWY & } && pid=$! &&
		test_when_finished "kill $pid" && await test -e ready &&
		pdrecord -q $flags -- taskset -c 0 ./app >in.pipe &&
		! grep -ac -e qzxjkvwy -e stranger -e aside in.pipe &&
		test "$(count_of SWITCH_CPU_WIDE <in.pipe)" = 0 && test "$(count_of FORK <in.pipe)" = 0 &&
		rows tgid -q -s tgid <in.pipe | sort -u >actual && test "$(wc -l <actual)" = 1
	'
done

test_expect_success 'a child whose first records were lost is found, and named' '
	build app <<-\END &&
		KEPT void after_the_loss(void) { await_file("resumed"); BURN(1300); }
		int main(void)
		{
			pid_t recorder = getppid();
			kill(recorder, SIGSTOP);
			for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
				cpu_set_t one = { 0 };
				CPU_SET(cpu, &one), sched_setaffinity(0, sizeof one, &one);
				for (int i = 0; i < 4000; i++) prctl(PR_SET_NAME, "app");
			}
			if (!fork()) return after_the_loss(), 0;
			kill(recorder, SIGCONT), usleep(100000), announce("resumed"), prctl(PR_SET_NAME, "app"), wait(0);
		}
	END
	pdrecord -m 128K --call-graph dwarf -- ./app >in.pipe 2>err && grep "lost [0-9]* records" err &&
	folded -q <in.pipe >stacks && grep "^app;.*;main;after_the_loss" stacks
'

test_expect_success '-t follows its thread through an exec' '
	build app <<-\END &&
		KEPT void after_exec(void) { BURN(1000); }
		void *leave(void *none)
		{
			fprintf(fopen("tid", "w"), "%d\n", gettid()), fflush(0), announce("ready"), await_file("go");
			return execl("./app", "app", "again", NULL), none;
		}
		int main(int count, char **words) { count > 1 ? after_exec() : (spawn(leave, 0), pause()); }
	END
	{ ./app & } && await test -e ready && mkfifo control ack &&
	{ pdrecord -q --call-graph dwarf --control fifo:control,ack -o in.data -t "$(cat tid)" & } &&
	echo ping >control && read -r _ <ack && : >go && wait $! &&
	folded -q -i in.data >stacks && is_about ";after_exec" 1000 30
'

unshare -pf --mount-proc test -w /proc/sys/kernel/ns_last_pid 2>/dev/null && test_set_prereq OWN_PIDS

test_expect_success OWN_PIDS 'a stranger that takes the number of a child whose end was lost is left out' '
	given neighbours && build parent <<-\END &&
		int main(void)
		{
			pid_t child = fork();
			if (!child) {
				announce("forked"), await_file("stopped");
				for (int i = 0; i < 9000; i++) prctl(PR_SET_NAME, "child");
				return usleep(30000); /* /proc gives the start of a task in hundredths of a second */
			}
			wait(0), fprintf(fopen("last", "w"), "%d\n", child - 1), fflush(0), await_file("over");
		}
	END
	cat >scene <<-\END &&
		mkfifo control ack
		pdrecord -q -m 128K --call-graph dwarf --control fifo:control,ack -o in.data -- ./parent &
		recorder=$!
		until [ -e forked ]; do :; done
		echo ping >control && read -r _ <ack && kill -STOP $recorder && : >stopped
		until [ -s last ]; do :; done
		read -r last <last && echo $last >/proc/sys/kernel/ns_last_pid
		./stranger QZXJKVWY &
		[ $! = $((last + 1)) ] || exit
		until [ -e ready ]; do :; done
		kill -CONT $recorder && echo ping >control && read -r _ <ack &&
			echo ping >control && read -r _ <ack && : >over && wait $recorder
	END
	taskset -c 0 unshare -pf --mount-proc sh scene && test "$(count_of LOST <in.data)" -gt 0 &&
	! grep -ac qzxjkvwy in.data
'

test_done
