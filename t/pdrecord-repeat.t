#!/bin/sh
test_description='pdrecord --stat: times, and -r'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# counts WORD...: in.pipe has one count, and those words after perf's in its final round.
counts() {
	synthesize "$@" <<-\EOF
		import sys
		s = Stream(events=["cycles"])
		words = [1, 2 * 10**9, *map(int, sys.argv[1:])]
		s.records.append(record(STAT, 0, pack("QIIQQQ", 100, 0, 0, 1234, 10, 10)))
		s.records.append(record(STAT_ROUND, 0, pack(f"{len(words)}Q", *words)))
		s.save()
	EOF
}

test_expect_success 'times and spreads are shown, and a cut list of them is damage' '
	counts 1500000000 250000000 4 10000000 20000000 30000000 125000000 && pdprint <in.pipe >table &&
	grep "mean of 4 runs" table && grep "1,234 *cycles *( +- 12.50% )" table &&
	grep "2.000000000 +- 0.020000 seconds elapsed *( +-  1.00% )" table &&
	pdprint --format tsv <in.pipe | columns event,count,runs,spread >actual &&
	lines_are actual "cycles | 1234 | 4 | 12.50" "duration_time | 2000000000 | 4 | 1.00" \
		"user_time | 1500000000 | 4 | 2.00" "system_time | 250000000 | 4 | 3.00" &&
	counts 1 2 4 5 && test_expect_code 1 pdprint <in.pipe 2>err && grep "byte [0-9]*: .*STAT_ROUND" err
'

test_expect_success SAMPLING 'without -r, only the table has the times' '
	pdrecord --stat -e faults:u -- true >stream && pdprint <stream >table &&
	grep "seconds elapsed$" table && grep "seconds user$" table && grep "seconds sys$" table &&
	pdprint --format csv <stream >csv && test "$(wc -l <csv)" = 2 &&
	grep "^event,time,count,unit,raw,enabled,running.\?$" csv
'

# growing: the runs of ./grow touch 0, 2000 and 4000 pages.
growing() {
	cc -o grow -x c - <<-\EOF
		#include <stdio.h>
		#include <sys/mman.h>
		#include <unistd.h>
		int main(void) {
			FILE *runs = fopen("runs", "a");
			long size = ftell(runs) % 3 * 2000 * getpagesize();
			char *pages = mmap(0, size + 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
			madvise(pages, size, MADV_NOHUGEPAGE);
			for (long at = 0; at < size; at += getpagesize())
				pages[at] = 1;
			return fputc('x', runs) < 0;
		}
	EOF
}

test_expect_success SAMPLING '-r gives the mean and its standard error' '
	given growing && rm -f runs && pdrecord --stat -r 3 -e faults:u -- ./grow >stream &&
	test "$(cat runs)" = xxx && pdprint --format tsv <stream | columns count,runs,spread >actual &&
	head -1 actual | grep "^2[01][0-9][0-9] | 3 | 5[2-7]\."
'

test_expect_success SAMPLING,PERF 'perf stat report reads the mean' '
	given growing && pdrecord --stat -r 3 -e faults:u -- ./grow >stream &&
	perf stat report -i - <stream 2>report && grep " 2[01][0-9][0-9]  *faults:u" report
'

test_expect_success SAMPLING 'a run that fails is the last, and gives the status' '
	test_expect_code 7 pdrecord --stat -r 5 -e faults:u -- \
		sh -c "echo >>lines; test \$(wc -l <lines) -lt 3 || exit 7" >stream 2>err &&
	test "$(wc -l <lines)" = 3 && grep "2 of the 5 runs" err && pdprint <stream >table &&
	grep "mean of 2 runs" table
'

test_expect_success SAMPLING 'every run gets the same signal mask, limits and descriptors' '
	pdrecord --stat -r 2 -o file -- grep -h "SigBlk\|open files" /proc/self/status /proc/self/limits >out &&
	test "$(wc -l <out)" = 4 && test "$(sort -u out | wc -l)" = 2 &&
	pdrecord --stat -r 2 -o file -- ls /proc/self/fd >out && sort out | uniq -u >odd && test_must_be_empty odd
'

test_expect_success SAMPLING 'every run ignores the signals that were ignored' '
	(trap "" INT PIPE && grep SigIgn /proc/self/status >expected &&
	 pdrecord --stat -r 2 -o file -- grep SigIgn /proc/self/status >out) &&
	cat expected expected | test_cmp - out
'

test_expect_success SAMPLING 'a command that is gone by a later run leaves the counts of the others' '
	printf "#!/bin/sh\nrm once\n" >once && chmod +x once &&
	test_expect_code 127 pdrecord --stat -r 3 -e faults:u -- ./once >stream 2>err &&
	grep "cannot run ./once" err && grep "1 of the 3 runs" err &&
	pdprint --format tsv <stream | columns event,runs >actual && grep -x "faults:u | 1" actual
'

test_expect_success SAMPLING 'what is said of the events is said once' '
	pdrecord --stat -r 3 -e cs:u -- true >stream 2>err && test "$(grep -c "only in the kernel" err)" = 1
'

test_expect_success '-r needs --stat and whole runs of a command' '
	test_expect_code 2 pdrecord -r 2 -- true && test_expect_code 2 pdrecord --stat -r 2 &&
	test_expect_code 2 pdrecord --stat -r 0 -- true && test_expect_code 2 pdrecord --stat -r 2 -I 10 -- true
'

test_done
