#!/bin/sh
test_description='pdrecord under load: slow readers, new threads and closed pipes'
. "$(dirname "$0")/lib.sh"
. "$TESTS/lib/live.sh"

# faulters: flood and breed, which fault a known number of times, and their common.h.
faulters() {
	cat >common.h <<-\END &&
		#include <pthread.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <sys/mman.h>
		#include <unistd.h>
		void touch(int times)
		{
			char *p = mmap(0, 1, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			while (times--) *p = 1, madvise(p, 1, MADV_DONTNEED);
		}
	END
	cat >flood.c <<-\END &&
		#include "common.h"
		int main(void) { for (int i = 0; i < 20; i++) touch(100), usleep(15000); }
	END
	cat >breed.c <<-\END &&
		#include "common.h"
		enum { LINES = 4 };
		pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
		_Atomic int born, done, lines = LINES;
		/* Each starts the next, until the stream has begun; then all fault five times. */
		void *live(void *unused)
		{
			pthread_t next;
			pthread_attr_t small;
			usleep(400);
			pthread_attr_init(&small), pthread_attr_setstacksize(&small, 1 << 17);
			if (born < 1500 && access("go", F_OK)) born++, pthread_create(&next, &small, live, 0);
			else lines--;
			pthread_rwlock_rdlock(&gate), touch(5), done++;
			return 0;
		}
		int main(void)
		{
			pthread_t first;
			pthread_rwlock_wrlock(&gate);
			for (int i = 0; i < LINES; i++) born++, pthread_create(&first, 0, live, 0);
			while (lines || access("go", F_OK)) usleep(1000);
			pthread_rwlock_unlock(&gate);
			while (done < born) usleep(1000);
			printf("%d\n", born);
		}
	END
	gcc -O0 -o flood flood.c && gcc -O0 -pthread -o breed breed.c
}

# slowly ARG...: record two floods for a reader that sleeps until they are over.
slowly() {
	pdrecord -s -e faults:u -c 1 --call-graph dwarf,2K "$@" -- \
		sh -c './flood; cp flood last; ./last; touch over' 2>err |
		{ await test -e over && cat >stream; } &&
		total=$(pdhist <stream | pdprint -T --format tsv | columns count |
			awk '{ n += $1 } END { print n }') &&
		kept=$(count_of SAMPLE <stream) && pdprint -D <stream >dump &&
		lost=$(sed -n 's/.*RECORD_LOST .*lost=\([0-9]*\).*/\1/p' dump |
			awk '{ n += $1 } END { print n + 0 }')
}
if [ "$(uname -m | sed 's/x86_64\|i.86\|aarch64\|s390x/yes/')" = yes ]; then
	test_set_prereq DWARF
fi
test_expect_success DWARF,SAMPLING_ALL 'a stalled reader loses nothing that fits in --buffer' '
	given faulters &&
	slowly && test "$total" -gt 4000 && test "$kept" = "$total" && test "$lost" = 0
'
test_expect_success DWARF,SAMPLING_ALL 'past it, samples alone are dropped, and all are counted' '
	given faulters &&
	slowly --buffer 256K && test "$lost" -gt 1000 && test $((kept + lost)) = "$total" &&
	grep "dropped $lost samples and kept $kept.*--buffer" err &&
	grep "RECORD_COMM.*last" dump && grep "RECORD_MMAP2.*/last" dump
'
test_expect_success 'far past it, other records are dropped and counted too' '
	given faulters &&
	cat >maps.c <<-\END &&
	#include "common.h"
	int main(void)
	{
		for (int i = 0; i < 100000; i++) {
			munmap(mmap(0, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
			if (i % 1000 == 0) usleep(2000);
		}
	}
	END
	gcc -o maps maps.c &&
	pdrecord -e dummy:u --buffer 64K -- sh -c "./maps; touch over" 2>err |
	{ await test -e over && cat >stream; } && test "$(wc -c <stream)" -lt 6500000 &&
	grep "dropped [0-9]* records of mappings.*--buffer" err && pdprint -D <stream >dump &&
	lost=$(awk -F lost= "/RECORD_LOST / { n += \$2 } END { print n }" dump) &&
	all=$((lost + $(count_of MMAP2 <stream))) && test $all -ge 100000 && test $all -lt 100100
'
test_expect_success SAMPLING_ALL 'attaching to a process that is creating threads has each exactly once' '
	given faulters &&
	{ ./breed >born & } && pid=$! &&
	{ pdrecord -p $pid -e "{faults,minor-faults}:u" -c 1 -m 4M >attached & } && recorder=$! &&
	await test -s attached && touch go && wait $pid && wait $recorder &&
	rows event,samples -s pid -S touch <attached | sort | uniq -c | sed "s/^ *//" >actual &&
	lines_are actual "$(cat born) faults:u | 5" "$(cat born) minor-faults:u | 5"
'
test_expect_success 'rounds go on while nothing is sampled' '
	pdrecord -e faults:u -- sleep 0.7 >stream && test "$(count_of FINISHED_ROUND <stream)" -ge 4
'
test_expect_success 'a closed pipe ends the command and its children before pdrecord' '
	{
		pdrecord -e faults:u -- sh -c "sleep 30 & echo \$\$ \$! >pids; wait" 2>err
		echo $? >status
	} | await test -s pids &&
	read -r shell child <pids && has_ended $shell && has_ended $child &&
	lines_are status 141 && test ! -s err
'
test_done
