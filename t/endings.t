#!/bin/sh
test_description='a stream says whether it is whole, and a failure spares an older file'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

mark_size=$(value_of MARK_SIZE)

# inputs: in.pipe has ten samples, cut.pipe ends within the last, and killed.data has no size.
inputs() {
	synthesize <<-\EOF
		s = Stream()
		s.execve(100, "app")
		for _ in range(10):
		    s.sample(100, 1, 0x1000)
		s.save()
		Path("cut.pipe").write_bytes(s.as_pipe()[:-9])
		Path("killed.data").write_bytes(s.as_file(killed=True))
	EOF
}

test_expect_success 'every stage knows when the one before it ended between two records' '
	given inputs && for writer in pdauxdecode pdinject pdsort "pdsort -z" pdhist; do
		$writer <in.pipe >whole && head -c "-$mark_size" whole >short &&
		for reader in pdauxdecode pdinject pdsort pdhist "pdprint --format tsv"; do
			$reader <whole >out 2>err && test ! -s err &&
			test_expect_code 1 $reader <short >out 2>err &&
			grep "byte $(wc -c <short): .*incomplete.*no end mark" err || return 1
		done
	done
'

test_expect_success 'that reaches the last stage, through files and merges, in every format' '
	given inputs && test_expect_code 1 pdinject <cut.pipe >a && test_expect_code 1 pdsort -z -i a -o b &&
	test_expect_code 1 pdhist -i b -o c && test_expect_code 1 pdhist -i c -i in.pipe >d &&
	for format in tsv csv json folded flamegraph html table; do
		test_expect_code 1 pdprint --format $format <d >out 2>err && grep incomplete err || return 1
	done &&
	grep "^# Incomplete" out && grep "Samples: 19 " out
'

test_expect_success 'a killed recorder costs a warning all the way, and no failure' '
	given inputs && pdsort -i killed.data -o a && pdhist -i a -o b && pdprint -i b >out 2>err &&
	grep "incomplete, since its recorder was killed" err && grep "^# Incomplete" out
'

test_expect_success 'streams end to end are each checked' '
	given inputs && pdinject <in.pipe >whole && head -c "-$mark_size" whole >short &&
	cat whole in.pipe whole | pdhist >out &&
	cat short whole | test_expect_code 1 pdhist >out 2>err && grep "byte $(wc -c <short): " err
'

test_expect_success PERF,NATIVE 'perf passes the marks on' '
	given inputs && pdsort <in.pipe >a && perf inject -i - -o - <a >b && rows samples <b >actual && lines_are actual 10
'

test_expect_success 'a merge that fails replaces no file' '
	given inputs && pdhist -s comm -i in.pipe -o total && cp total before &&
	test_expect_code 1 pdhist -s cpu -i total -o total 2>err && grep "left as it was" err &&
	test_expect_code 1 pdhist -i cut.pipe -i in.pipe -o total && cmp before total &&
	cp cut.pipe mine && test_expect_code 1 pdhist -i mine -i in.pipe -o mine && cmp cut.pipe mine &&
	test_expect_code 1 pdhist -i cut.pipe -i in.pipe -o fresh && test -s fresh
'

test_expect_success 'nor does a report that fails before its first line' '
	given inputs && pdhist -s dso,symbol,addr <in.pipe >hist && echo older >text &&
	test_expect_code 1 pdprint --annotate nothing -i hist -o text && lines_are text older
'

test_expect_success 'lost samples and throttling show in every format' '
	synthesize <<-\EOF &&
	s = Stream()
	s.sample(100, 1, 0x1000)
	s.lost(321)
	for _ in range(7):
	    s._add(THROTTLE, 0, pack("3Q", s.time, 100, 100), 100, 100)
	s.save()
	EOF
	pdhist <in.pipe >hist 2>err && grep "throttled sampling 7 times" err &&
	for flags in "--format tsv" "--format csv" "--format json" "--format folded" "--diff hist"; do
		pdprint $flags <hist >out 2>err && grep "321 .*lost" err && grep "throttled .* 7 times" err || return 1
	done &&
	pdprint <hist >out && grep "Lost Samples: 321" out && grep "throttled .* 7 times" out &&
	pdprint <in.pipe >out 2>err && grep "321 .*lost" err &&
	pdhist --samples <in.pipe >hist && pdprint <hist >out 2>err && grep "321 .*lost" err
'

test_done
