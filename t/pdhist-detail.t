#!/bin/sh
test_description='pdhist --detail, and times from the start'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libdw && test_set_prereq LIBDW

# spread SECONDS: app, and in.pipe with 2,000 samples of three threads over that long.
spread() {
	functions one two main >app.c && gcc -g -O0 -fPIC -pie -Wl,--build-id -o app app.c &&
	synthesize "$1" <<-\EOF
		import random, sys
		random.seed(1)
		s = Stream("callchain")
		s.execve(1, "app")
		app = s.load(1, "app")
		s.fork(1, 1, tid=2)
		s.fork(1, 3)
		leaves, caller = (app["one"], app["two"]), app["main"] + 8
		for n in range(2000):
		    pid, tid = random.choice(((1, 1), (1, 2), (3, 3)))
		    s.sample(pid, 1 + n % 3, random.choice(leaves) + random.choice((0, 4)), caller, tid=tid)
		    s.time += int(sys.argv[1]) * 10**9 // 2000 - 1000
		s.save()
	EOF
}

test_expect_success '--detail does not change the rows of tables and scripts' '
	given spread 2 &&
	for keys in "" "-s dso --no-stacks" "-s pid --children" "-s srcline" "-s sym -S one" \
		"-s srcline --children" "--inline --children"; do
		pdhist $keys <in.pipe >plain && pdhist --detail $keys <in.pipe >detailed &&
		for format in table tsv json folded flamegraph; do
			pdprint --format $format <plain >expect && pdprint --format $format <detailed >actual &&
			test_cmp expect actual || return 1
		done
	done
'

test_expect_success '--detail takes the fast path, which agrees with the general one' '
	given spread 2 &&
	for flags in "" --no-stacks; do
		pdhist -v --detail $flags <in.pipe >fast 2>err && grep " 2000 samples took the fast path" err &&
		PD_NO_SHORTCUTS=1 pdhist --detail $flags <in.pipe >general &&
		pdprint -o expect.html <general && pdprint -o actual.html <fast && cmp expect.html actual.html || return
	done
'

test_expect_success 'a detailed histogram can be regrouped and filtered by thread' '
	given spread 2 && pdhist --detail -s dso <in.pipe >detailed &&
	for flags in "-s pid,tgid,sym" "--tid 2 -s comm,sym"; do
		rows samples,period $flags <in.pipe >expect && rows samples,period $flags <detailed >actual &&
		test_cmp expect actual || return 1
	done &&
	pdhist <in.pipe >plain && test_expect_code 1 pdhist --detail <plain >out 2>err &&
	grep "made without --detail" err
'

test_expect_success LIBDW 'it can be regrouped by line, file and address, except with --children' '
	given spread 2 && pdhist --detail -s dso <in.pipe >detailed &&
	for key in srcline srcfile addr; do
		rows $key,samples,period -s $key <in.pipe >expect && ! grep unknown expect &&
		rows $key,samples,period -s $key <detailed >actual && test_cmp expect actual &&
		folded -s $key <in.pipe >expect && folded -s $key <detailed >actual && test_cmp expect actual &&
		test_expect_code 1 pdhist -s $key --children <detailed >out 2>err &&
		grep "without the key $key" err || return 1
	done
'

test_expect_success 'slices widen, so a longer recording makes no larger a histogram' '
	spread 2 && pdhist --detail <in.pipe >short && spread 2048 && pdhist --detail <in.pipe >long &&
	test "$(wc -c <long)" -lt "$(($(wc -c <short) * 5 / 4))" &&
	cat short long | pdhist --detail >both && rows samples -s dso <both >actual && lines_are actual 4000
'

test_expect_success LIBDW,NATIVE 'any function is annotated, with its lines' '
	given spread 2 && pdhist --detail <in.pipe >detailed && pdprint --annotate two <detailed >out &&
	test "$(grep -c "// app.c:3$" out)" = 2
'

test_expect_success '--time counts from the first sample with a plus, and leaves the stop out' '
	given spread 2 && rows samples -s dso --time +0.5,+1 <in.pipe >actual && lines_are actual 500 &&
	rows samples -s dso --time ",+0.25 +1.75," <in.pipe >actual && lines_are actual 500 &&
	test_expect_code 2 pdhist --time +1,5 <in.pipe && test_expect_code 2 pdhist --time +2,+1 <in.pipe
'

test_expect_success '-o chooses a picture by its name, unless a format is given' '
	given spread 2 && pdhist <in.pipe >hist && pdprint -o a.svg <hist && grep -q "<svg" a.svg &&
	pdprint -o a.HTML <hist && grep -q "<!DOCTYPE html>" a.HTML &&
	pdprint --stdio -o b.svg <hist && grep -q "^# Samples" b.svg
'

test_expect_success NATIVE '--annotate finds a binary in --buildid-dir' '
	spread 2 && pdinject --cache --buildid-dir cache <in.pipe | pdhist --detail >hist && rm app &&
	test_expect_code 1 pdprint --annotate one <hist >out &&
	pdprint --annotate one --buildid-dir cache <hist >out && grep "^# one in app" out
'

test_done
