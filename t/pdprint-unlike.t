#!/bin/sh
test_description='pdprint: comparing what was recorded differently, and formats by extension'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# side NAME PROGRAM EVENT FUNCTION:MILLISECONDS...: NAME.hist, with a sample for each millisecond.
side() {
	name=$1 program=$2 event=$3 && shift 3 &&
		for part; do
			seq "${part#*:}" | sed "s|.*|$program 1 1.&: 1000000 $event: 1000 ${part%:*} (/bin/$program)|"
		done | pdhist >"$name.hist"
}

test_expect_success 'precision makes no other event, and :u does' '
	side a app cpu-clock:pppH f:50 && side b app cpu-clock f:50 && side u app cpu-clock:u f:50 &&
	pdprint -i a.hist --diff b.hist --fail-slower 5 >out &&
	rows event,samples -i a.hist -i b.hist >actual && lines_are actual "cpu-clock:pppH | 100" &&
	test_expect_code 1 pdprint -i a.hist --diff u.hist >out 2>err && grep ":u leaves out the kernel" err &&
	pdhist -i b.hist -i u.hist >out 2>err && grep "not added up: :u leaves out the kernel" err
'

test_expect_success 'a program of another name is not blamed, and the cure works' '
	side a v1 cpu-clock f:200 g:100 && side b v2 cpu-clock f:200 g:100 &&
	test_expect_code 1 pdprint -i b.hist --diff a.hist --fail-above 5 >out 2>err &&
	grep "count both with: pdhist -s symbol" err && ! grep grew err &&
	pdprint -i b.hist --diff a.hist -o out.svg 2>err && grep "different names" err &&
	pdhist -s symbol -i a.hist >base.hist &&
	pdhist -s symbol -i b.hist | pdprint --diff base.hist --fail-above 5 >out
'

test_expect_success 'a table of time leads with what gained the most time' '
	side a app cpu-clock steady:377 slower:100 && side b app cpu-clock steady:393 slower:190 added:60 &&
	pdprint -i b.hist --diff a.hist | grep -v "^#" | awk "{ \$1 = \$1; print }" >actual &&
	lines_are actual "+90.0 ms * 100 ms 190 ms 20.96% 29.55% +8.58 app app slower" \
		"+60.0 ms * 0 ns 60.0 ms 0.00% 9.33% +9.33 app app added" \
		"+16.0 ms 377 ms 393 ms 79.04% 61.12% -17.92 app app steady"
'

test_expect_success 'an extension chooses its format, unless --format is given' '
	side a app cpu-clock f:5 &&
	for pair in tsv:tsv CSV:csv json:json folded:folded svg:flamegraph txt:table; do
		pdprint -i a.hist -o "out.${pair%:*}" && pdprint -i a.hist --format "${pair#*:}" >expected &&
		test_cmp expected "out.${pair%:*}" || return 1
	done &&
	pdprint -i a.hist --format table -o out.csv && test_cmp expected out.csv
'

built_with libz && test_set_prereq ZLIB

test_expect_success ZLIB 'our pprof has a period, and reads back' '
	side a app cpu-clock f:5 && pdprint -i a.hist -o out.pb.gz &&
	synthesize <<-\EOF &&
		import gzip
		from make_pprof import field
		assert field(12, 1000000) in gzip.decompress(Path("out.pb.gz").read_bytes())
	EOF
	rows event,period,comm,dso,symbol -i out.pb.gz >actual && lines_are actual "cpu-clock | 5000000 | app | app | f"
'

test_done
