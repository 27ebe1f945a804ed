#!/bin/sh
test_description='what a recording lacks reaches every report'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# accounted CPU SAMPLED EXCLUDED [ORDER]: in.*, whose recorder gave those milliseconds.
accounted() {
	synthesize "$@" <<-\EOF
		import sys
		byte_order((sys.argv[4:] or ["little"])[0])
		s = Stream()
		s.sample(1, 1, 0x1000)
		s.private(PRIVATE_LOSSES, 0, 0, *(int(amount) * 10**6 for amount in sys.argv[1:4]))
		s.save()
	EOF
}

test_expect_success 'CPU time with no samples is told by each stage and format, and adds up' '
	accounted 1000 250 0 && said="75% of the CPU time (0.750 of 1.000 s) .* raise -F" &&
	pdhist <in.pipe >hist 2>err && grep "$said" err &&
	pdprint <in.pipe >out 2>err && grep "$said" err &&
	pdprint <hist >out 2>err && grep "^# $said" out && test_must_be_empty err &&
	for format in tsv folded flamegraph html; do
		pdprint --format $format <hist >out 2>err && grep "$said" err || return 1
	done &&
	grep -q "\"missing\",\"75% of" out && pdprint -q --format flamegraph <hist >out &&
	grep -q "lacking 75% of the CPU time" out &&
	test_expect_code 1 pdprint -i hist --diff hist --fail-slower 10 2>err &&
	grep "cannot judge: .* no samples for 75% of its CPU time" err &&
	pdhist -i hist -i hist | pdprint >out && grep "(1.500 of 2.000 s)" out
'

test_expect_success 'it survives sorting, compression, a file and the other byte order' '
	accounted 1000 250 700 big && pdsort -z -i in.data -o sorted.data &&
	pdhist -i sorted.data >hist 2>err && grep "75% .* mode that was not sampled" err
'

test_expect_success 'samples that stand for more than the CPU time are reported too' '
	accounted 1000 2000 0 && pdhist <in.pipe >hist 2>err &&
	grep "stand for 2.000 s, but the kernel counts only 1.000 s" err
'

test_expect_success 'a small share, or a moment, is not worth a word' '
	accounted 1000 900 0 && pdhist <in.pipe >hist 2>err && test_must_be_empty err &&
	accounted 10 0 0 && pdhist <in.pipe >hist 2>err && test_must_be_empty err
'

# losses VERSION: 300 in a LOST record, 20 in the kernel's LOST_SAMPLES, and 310 with no time.
losses() {
	synthesize "$1" <<-\EOF
		import sys
		s = Stream()
		attr = s._attr
		s._attr = lambda n: attr(n)[:ATTR_READ_FORMAT_AT] + pack("Q", FORMAT_ID | 16) + attr(n)[ATTR_FLAGS_AT:]
		s.features[5] = counted(sys.argv[1])
		s.sample(1, 1, 0x1000)
		s.lost(300)
		s.lost_samples(20)
		s.records.append(record(LOST_SAMPLES, 0, pack("Q32x", 310)))
		s.save()
	EOF
}

test_expect_success "only perf's summary repeats what LOST records have said" '
	losses 6.1 && pdhist <in.pipe >hist 2>err && grep " 330 .*lost" err &&
	pdprint <in.pipe >out 2>err && grep " 330 .*lost" err &&
	losses "pd 1.0.0" && pdhist <in.pipe >hist 2>err && grep " 630 .*lost" err
'

test_expect_success 'an interval ends when the recorder says that its time is up' '
	synthesize <<-\EOF &&
		s = Stream()
		s.sample(1, 7, 0x1000)
		s.time += 2 * 10**9
		s.private(PRIVATE_CLOCK, 0)
		s.finish_round()
		s.finish_round()
		s.save()
	EOF
	mkfifo shown && {
		cat in.pipe && read -r _ <shown
	} | timeout 20 pdhist --interval 1s | pdprint --format tsv | {
		read -r _ && read -r row && echo "$row" >row
		echo >shown && cat
	} && test "$(cut -f 4 row)" = 7
'

test_done
