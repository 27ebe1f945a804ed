#!/bin/sh
test_description='pdrecord on a service: --control, --last and --descendants'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# A program that does what its arguments say: spin or sleep in a function, send a command, or
# print the time in milliseconds.
actor() {
	cc -O0 -pthread -o actor -x c - <<-\EOF
		#include <fcntl.h>
		#include <pthread.h>
		#include <signal.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		#include <sys/wait.h>
		#include <time.h>
		#include <unistd.h>
		#define SPIN for (clock_t end = clock() + 1000 * ms; clock() < end;) for (volatile int i = 0; i < 99999; i++);
		void early(int ms) { SPIN }
		void chosen(int ms) { SPIN }
		void late(int ms) { SPIN }
		void *dozing(void *none) { pause(); return none; }
		void tell(const char *command) {
			char answer[8] = "";
			dprintf(open("control", O_WRONLY), "%s\n", command);
			if (read(open("ack", O_RDONLY), answer, 8) != 5 || strcmp(answer, "ack\n")) exit(9);
		}
		int main(int count, char **words) {
			pthread_t other;
			struct timespec now;
			while (*++words) {
				int ms = atoi(*words + 1);
				switch (**words) {
				case 'e': early(ms); break;
				case 'c': chosen(ms); break;
				case 'l': late(ms); break;
				case 's': usleep(1000 * ms); break;
				case 't': pthread_create(&other, 0, dozing, 0); break;
				case 'f': if (fork()) return wait(0) < 0; break;
				case 'x': if (!fork()) chosen(ms), _exit(0); wait(0); break;
				case 'u': kill(getppid(), SIGUSR2); break;
				case 'n': clock_gettime(CLOCK_MONOTONIC, &now), printf("%.0f ", now.tv_sec * 1e3 + now.tv_nsec / 1e6); break;
				case '!': if (system(*words + 1)) return 8; break;
				case ':': tell(*words + 1);
				}
			}
		}
	EOF
}

stage() {
	given actor && mkfifo control ack
}

steer() {
	pdrecord -e cpu-clock -F 999 --control fifo:control,ack "$@"
}

# functions_in FILE: which of the three have samples.
functions_in() {
	rows symbol -q -s symbol --no-stacks -i "$1" | grep -x -e early -e chosen -e late | sort | xargs
}

# waited FILE PATTERN: the milliseconds of waiting in the stacks that match.
waited() {
	pdinject -q -s -i "$1" | folded -q -e offcpu-time | awk "/$2/ { sum += \$NF } END { print int(sum / 1e6) }"
}

test_expect_success SAMPLING 'only the regions are sampled, and what began between them has names' '
	stage && steer -D -1 -o out.data -- ./actor e50 :ping :enable c50 :disable l50 f :enable c50 :disable l50 &&
	test "$(functions_in out.data)" = chosen &&
	rows tgid -q -S chosen -s tgid -i out.data >actual && test "$(wc -l <actual)" = 2
'

test_expect_success SAMPLING 'plain dwarf stays off too' '
	stage && pdrecord -e cpu-clock --call-graph dwarf --control fifo:control,ack -o out.data -- \
		./actor e100 :disable c400 x20 :enable l100 &&
	test "$(functions_in out.data)" = "early late"
'

test_expect_success SAMPLING 'a pause is no missing time' '
	stage && steer -o out.data -- ./actor e200 :disable c400 :enable l200 2>err && ! grep "CPU time" err
'

test_expect_success SAMPLING 'stop ends the recording and the command; any command is acknowledged' '
	stage && steer -o out.data -- ./actor e50 :nonsense :evlist ":enable nope" :stop s30000 2>err &&
	test "$(functions_in out.data)" = early &&
	grep "nonsense. is no command" err && grep "cpu-clock.* is enabled" err && grep "named nope" err
'

test_expect_success SAMPLING 'a command may come in pieces, or with no newline' '
	stage && steer -D -1 -o out.data -- sh -c "
		for piece in ena \"ble cpu-\" \"clock\\n\"; do printf \"\$piece\"; sleep 0.2; done >control
		head -c 5 ack && ./actor c50 && printf disable >control && head -c 5 ack && ./actor l50" 2>err &&
	test "$(functions_in out.data)" = chosen && ! grep -a -e "no command" -e "no event" err
'

test_expect_success SAMPLING 'an event is switched by its name, and descriptors work too' '
	stage && pdrecord -e cpu-clock,task-clock -F 999 -D -1 --control fd:5,6 -o out.data -- \
		./actor ":enable task-clock" c50 5<>control 6<>ack &&
	rows event -q -s comm -i out.data >actual && test "$(wc -l <actual)" = 1 && grep task-clock actual
'

test_expect_success SAMPLING '--stat counts only the region' '
	stage && pdrecord --stat -e task-clock -D -1 --control fifo:control,ack \
		-o out.data -- ./actor e200 n :enable c50 :disable n l200 >clock &&
	pdprint -i out.data | awk "/task-clock/ { print \$1 }" >>clock && cat clock &&
	awk "{ exit \$3 < 45 || \$3 > \$2 - \$1 + 1 || \$3 >= 200 }" clock
'

test_expect_success SAMPLING 'time while disabled is not a wait' '
	stage && pdrecord --off-cpu --call-graph dwarf -D -1 --control fifo:control,ack -o out.data -- \
		./actor t s20 n :enable n s200 n :disable n s500 n :enable n s200 n :disable n >clock &&
	waited out.data dozing >>clock && cat clock &&
	awk "{ exit \$9 < \$3 - \$2 + \$7 - \$6 - 5 || \$9 > \$4 - \$1 + \$8 - \$5 + 5 }" clock
'

test_expect_success SAMPLING 'a snapshot has the last moments, with the names of old and of ended processes' '
	stage && steer --last 1s -o "kept/%Y/at.data" -- \
		./actor e100 f s1500 x30 l30 :snapshot "!ls kept/*/at.data" s1500 e30 >listed &&
	{ functions_in kept/*/at.data && functions_in kept/*/at.2.data; } >actual &&
	lines_are actual "chosen late" early &&
	rows comm -q -S early -s comm -i kept/*/at.2.data >actual && lines_are actual actor &&
	if test_have_prereq PERF; then
		perf report --stdio -i kept/*/at.data >out && grep "actor .* late" out
	fi
'

test_expect_success SAMPLING 'SIGUSR2 saves, and a wait that began long before has its stack' '
	stage && pdrecord --off-cpu --call-graph dwarf --last 300ms -o at.data -- ./actor t s1500 u s300 &&
	test -s at.2.data && waited at.data dozing >ms && cat ms &&
	test "$(cat ms)" -ge 295 && test "$(cat ms)" -lt 480
'

test_expect_success SAMPLING 'a window that the bound has shortened says so' '
	stage && steer --call-graph dwarf,4096 --last 1m --buffer 300K -o at.data -- ./actor e500 l500 2>err &&
	grep "at.data: it has only the last 0.* of 60.0 s" err && test "$(functions_in at.data)" = late
'

test_expect_success SAMPLING 'mappings that are never unmapped keep to --buffer, and code keeps its names' '
	cc -o mapper -x c - <<-\EOF &&
		#include <sys/mman.h>
		#include <time.h>
		#include <unistd.h>
		void late(void) { for (clock_t end = clock() + 100000; clock() < end;) for (volatile int i = 0; i < 99999; i++); }
		int main(void) {
			for (char *at = (char *)0x100000000; at < (char *)0x100000000 + 60000 * 8192L; at += 8192) {
				munmap(mmap(at, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), 4096);
				if ((long)at % (500 * 8192) == 0) usleep(5000);
			}
			usleep(500000), late();
		}
	EOF
	pdrecord -e cpu-clock:u -F 99 --call-graph dwarf,4096 --last 200ms --buffer 2M -o at.data -- ./mapper &&
	test "$(wc -c <at.data)" -lt 2000000 && test "$(functions_in at.data)" = late
'

test_expect_success SAMPLING "a Python thread's frames are kept for a wait that began long before" '
	pdrecord --python --off-cpu --last 200ms -o at.data -- "$PYTHON" -c "
import os, threading, time
def dozing(): time.sleep(60)
time.sleep(0.1), threading.Thread(target=dozing, daemon=True).start(), time.sleep(1), os._exit(0)" &&
	waited at.data py::dozing >ms && cat ms && test "$(cat ms)" -ge 175 && test "$(cat ms)" -lt 380
'

test_expect_success SAMPLING '--descendants follows the children and grandchildren that already run' '
	stage && { ./actor f f "!echo >ack" c1500 & } && read -r nothing <ack &&
	pdrecord -e cpu-clock -F 999 -p $! --descendants --duration 0.3 -o out.data &&
	test "$(functions_in out.data)" = chosen && wait
'

test_expect_success SAMPLING 'the Python module has a block for a region' '
	mkfifo control ack && cat >app.py <<-\EOF &&
	import pd, time
	def spin():
	    end = time.process_time() + 0.1
	    while time.process_time() < end: sum(range(9999))
	def inside(): spin()
	def outside(): spin()
	outside()
	with pd.region("control", "ack"): inside()
	outside()
	EOF
	export PYTHONPATH=$TESTS/../pdprint/python &&
	steer --python -D -1 -o out.data -- "$PYTHON" app.py && folded -q -i out.data >stacks &&
	grep py::inside stacks && ! grep py::outside stacks &&
	test_expect_code 1 "$PYTHON" app.py 2>err && grep "no recorder reads it" err
'

# ./jit NAME [FLAG]: run generated code, which it names so in its perf map unless NAME is empty.
jit() {
	cc -o jit -x c - <<-\EOF
		#include <fcntl.h>
		#include <stdio.h>
		#include <string.h>
		#include <sys/mman.h>
		#include <time.h>
		#include <unistd.h>
		int main(int count, char **words) {
			void *code = mmap((void *)0x10000000, 4096, 7, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			char path[40];
			memcpy(code, "\xff\xcf\x75\xfc\xc3", 5);
			sprintf(path, "/tmp/perf-%d.map", getpid());
			while (clock() < 400000) ((void (*)(int))code)(3000000);
			if (*words[1]) dprintf(creat(path, 0644), "%lx 5 %s\n", (size_t)code, words[1]);
		}
	EOF
}

unshare -mpf --mount-proc true 2>/dev/null && test_set_prereq NAMESPACES

test_expect_success SAMPLING,X86_64,NAMESPACES '--cache keeps a map that a container writes as it ends' '
	given jit && pdrecord -e cpu-clock -F 999 -- \
		unshare -mpf --mount-proc sh -c "mount -t tmpfs private /tmp && exec ./jit contained" |
		pdinject -q --cache -o out.data &&
	rows symbol -q -s symbol -i out.data >actual && test "$(head -1 actual)" = contained
'

test_expect_success SAMPLING,X86_64 'a map that a later process with that pid writes gives no names' '
	given jit && for name in first ""; do
		pdrecord -e cpu-clock -F 999 -- ./jit "$name" | pdinject -q --cache -o out.data &&
		map=/tmp/perf-$(rows tgid -q -s tgid -i out.data).map && echo "10000000 5 later" >$map &&
		rows symbol -q -s symbol -i out.data >actual && rm $map &&
		test "$(head -1 actual)" = "${name:-[unknown]}" || return 1
	done
'

test_expect_success SAMPLING,X86_64 'the advice names no flag that the program had' '
	given jit && mv jit node &&
	pdrecord -e cpu-clock -F 999 -- ./node "" | pdhist 2>err >out && grep -e --perf-basic-prof err &&
	NODE_OPTIONS=--perf-basic-prof pdrecord -e cpu-clock -F 999 -- ./node "" | pdhist 2>err >out &&
	grep "pdinject --cache" err && ! grep -e --perf-basic-prof err
'

test_expect_success 'misuse is refused before anything runs' '
	for flags in "-D -1" "--last 1s" "--descendants" "--control pipe:a" "--stat --last 1s -o x"; do
		test_expect_code 2 pdrecord $flags -- touch ran >out || return 1
	done &&
	: >plain && test_expect_code 1 pdrecord --control fifo:plain -- touch ran >out 2>err && grep mkfifo err &&
	test_expect_code 1 pdrecord --last 1s -o plain/%F -- touch ran && test ! -e ran
'

test_done
