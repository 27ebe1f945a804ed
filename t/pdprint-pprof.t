#!/bin/sh
test_description='pdprint --format pprof'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

built_with libz && built_with libdw && test_set_prereq LIBRARIES

two_events() {
	program app "hot" -g && synthesize <<-\EOF
		s = Stream("callchain", events=["cycles", "instructions"])
		s.execve(1, b"a\xffb")
		app = s.load(1, "app", build_id=True)
		s.sample(1, 70, app["hot"], app["main"] + 8)
		s.sample(1, 5, 0x1000, event=1)
		s.save()
	EOF
}

test_expect_success LIBRARIES 'the profile has a type for each event, mappings with build-ids, lines and labels' '
	two_events &&
	pdhist --sort comm,cpu,symbol,srcline <in.pipe >in.hist && pdprint --format pprof <in.hist >out.gz &&
	"$PYTHON" "$TESTS/lib/pprof.py" <out.gz >actual &&
	lines_are actual "type cycles count" "type instructions count" "mapping $PWD/app $(build_id app)" \
		"sample 70 0 hot:2 main:3 comm=a\\xffb cpu=0" "sample 0 5 [unknown]:0 comm=a\\xffb cpu=0"
'

test_expect_success LIBRARIES 'a series must be added up first' '
	two_events &&
	pdhist --interval 1s <in.pipe >series.hist &&
	test_expect_code 1 pdprint --format pprof <series.hist >out 2>err && grep "another pdhist" err
'

test_done
