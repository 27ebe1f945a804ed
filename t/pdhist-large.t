#!/bin/sh
test_description='pdhist: large debug sections, which are read only where they are hit'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

if ! built_with libdw; then
	skip_all='pd was built without libdw'
	test_done
fi
packings='none zlib-gabi zlib-gnu'
objcopy --help | grep -q zstd && packings="$packings zstd"

# Forty megabytes of units, lines and strings that describe nothing, and do not pack past belief.
padding() {
	"$PYTHON" -c 'import random; random.seed(1); print(hex(random.getrandbits(2000000)))' >noise &&
		cat >pad.s <<-\EOF && gcc -c pad.s
		.section .debug_abbrev, "", %progbits
		abbreviations: .byte 1, 0x11, 1, 0, 0, 0
		.section .debug_info, "", %progbits
		.4byte 2f - 1f
		1: .2byte 4
		.4byte abbreviations
		.byte 8, 1
		.incbin "noise"
		.fill 14000000, 1, 0
		2:
		.section .debug_line, "", %progbits
		.incbin "noise"
		.fill 13000000, 1, 0
		.section .debug_str, "MS", %progbits, 1
		.incbin "noise"
		.fill 13000000, 1, 120
		.byte 0
		.section .note.GNU-stack, "", %progbits
	EOF
}

# The second unit spans many pages, has a name longer than one, and a function within a function.
sources() {
	long=inner$(printf %05000d 0) && cat >inner.h <<-EOF &&
		extern volatile int sink;
		static inline __attribute__((always_inline)) int $long(int n) { return sink * n + sink; }
		static inline __attribute__((always_inline)) int middle(int n) { return $long(n) / sink; }
	EOF
	echo '#include "inner.h"
		volatile int sink; int second(int);
		__attribute__((noipa)) int first(int n) { return middle(n) + 1; }
		int main(int n, char **v) { return first(n) + second(n); }' >a.c && {
		seq 3000 | sed 's/.*/struct type& { int member&; } variable&;/' &&
			echo '#include "inner.h"
			int second(int n) {
				__attribute__((noipa)) int nested(int m) { return middle(m) + 2; }
				return middle(n * 2) + nested(n); }'
	} >b.c
}

# build FLAG...: small and large, which differ by the padding, and a sample at each byte of code.
build() {
	padding && sources && gcc -O2 -g -w "$@" -c a.c b.c && set -- "$@" -O2 -g -w -Wl,--build-id=0x0123456789abcdef &&
		gcc "$@" -o small a.o b.o && gcc "$@" -o large a.o pad.o b.o && cp small app &&
		synthesize <<-\EOF
			s = Stream("callchain")
			s.execve(1, "app")
			image = s.load(1, "app", build_id=True)
			for line in subprocess.check_output(["nm", "-nS", "app"], text=True).splitlines():
			    if re.search(r" (first|second|nested)", line):
			        s.time += 10**9
			        start = image[line.split()[3]]
			        for offset in range(int(line.split()[1], 16)):
			            s.sample(1, 1, start + offset, image["main"] + 5)
			s.save()
		EOF
}

pack() {
	objcopy --compress-debug-sections="$1" large app
}

# The first two read all units at the end, and the others each when it is hit.
histograms() {
	for options in --inline --detail '-s srcline,comm' '--inline --interval 1s'; do
		# shellcheck disable=SC2086 # they are words
		pdhist $options <in.pipe || return 1
	done
}

all_agree() {
	histograms >expect && folded --inline <in.pipe >stacks &&
		grep -q "first;middle;$long " stacks && grep -q "nested.*;middle;$long " stacks &&
		for how in $packings; do
			pack "$how" && histograms >actual 2>err && cmp expect actual &&
				test_must_be_empty err || return 1
		done
}

for flags in -gdwarf-4 -gsplit-dwarf -flto -gdwarf-5; do
	test_expect_success "with $flags, the size and compression of the sections do not change the histogram" '
		build $flags && all_agree
	'
done
test_expect_success 'a lack of .debug_aranges does not change the histogram' '
	build && histograms >expect && pack zlib-gabi && objcopy -R .debug_aranges app &&
	histograms >actual && cmp expect actual
'

peak() {
	/usr/bin/time -f %M -o peak pdhist --detail <in.pipe >/dev/null && cat peak
}

# Each padded section has 13 MB, and decompression takes 7 to 10, so reading any one whole fails.
test_expect_success 'what is not hit costs little memory' '
	build && base=$(peak) &&
	for how in $packings; do
		pack $how && used=$(peak) && echo "$how: $((used - base)) KB" &&
		test $((used - base)) -lt "$(test $how = none && echo 6000 || echo 20000)" || return 1
	done
'

# spoil BYTES: overwrite from that many bytes before the end of the packed units.
spoil() {
	readelf -SW app | sed -n 's/.* \.debug_info *[A-Z]* *[0-9a-f]* //p' >place &&
		read -r offset size _ <place &&
		printf bad! | dd of=app bs=1 conv=notrunc seek=$((0x$offset + 0x$size - $1)) 2>/dev/null
}

test_expect_success 'damage costs one warning, even in what was not hit' '
	build && for back in 4 6 50000; do
		pack zlib-gabi && spoil $back && folded --inline <in.pipe >actual 2>err &&
		test "$(wc -l <err)" = 1 && grep "debug_info is damaged" err && grep second actual || return 1
	done
'

one_by_one() {
	build && synthesize <<-\EOF
		s = Stream("callchain")
		s.execve(1, "app")
		image = s.load(1, "app", build_id=True)
		for name in "first", "first", "second":
		    s.finish_round()
		    s.finish_round()
		    s.time += 2 * 10**9
		    s.sample(1, 1, image[name] + 1)
		s.save()
	EOF
}

# meanwhile COMMAND...: run that when the first unit has been read, and then finish the last sample.
# shellcheck disable=SC2094 # it waits for the output
meanwhile() {
	rm -f actual && {
		head -c -20 in.pipe && timeout 60 sh -c 'until grep -qsa first actual; do sleep 0.02; done' &&
			"$@" && tail -c 20 in.pipe
	} | pdhist --inline --interval 1s >actual 2>err
}

test_expect_success 'a live stream gets later units from a file that has been removed' '
	one_by_one && pdhist --inline --interval 1s <in.pipe >expect &&
	for how in $packings; do
		pack $how && meanwhile rm app && cmp expect actual && test_must_be_empty err || return 1
	done
'
test_expect_success 'a live stream gets one warning for a file that was overwritten' '
	one_by_one && pack none && meanwhile truncate -s 100 app &&
	test "$(wc -l <err)" = 1 && grep overwritten err
'
test_done
