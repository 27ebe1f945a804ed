#!/bin/sh
test_description='pdhist: advice on missing names and callers, and the mark on cut stacks'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# profile GOOD: in.pipe, with so many whole stacks and what the Python on standard input adds.
profile() {
	program app "leaf _PyEval_EvalFrameDefault" && {
		cat <<-EOF
			s = Stream("callchain")
			PID, CODE = 5_999_999, 0x7000_0000
			s.execve(PID, "app")
			app = s.load(PID, "app")
			def add(count, *frames):
			    for _ in range(count):
			        s.sample(PID, 1, *frames)
			def generate(*mapped):
			    for n, path in enumerate(mapped):
			        s.mmap(PID, 0x6000_0000 + 0x10000 * n, 0x10000, 0, path)
			    s.mmap(PID, CODE, 0x10000, CODE, "//anon", prot=7)
			    add(100, CODE + 4, app["main"] + 8)
			add($1, app["leaf"] + 4, app["main"] + 8)
		EOF
		cat
		echo "s.save()"
	} | synthesize
}

# warns PATTERN [ARG...]: pdhist has exactly one thing to say.
warns() (
	pattern=$1
	shift
	pdhist "$@" <in.pipe >hist 2>err && test "$(wc -l <err)" = 1 && grep -e "$pattern" err
)

test_expect_success 'a good profile gets no warning, nor does a small share or a few samples' '
	for counts in "500 0" "500 50" "10 29"; do
		echo "add(${counts#* }, app[\"leaf\"] + 4)" | profile ${counts% *} &&
		pdhist <in.pipe >hist 2>err && test_must_be_empty err || return 1
	done
'

test_expect_success 'a missing or unmapped caller gets the advice about frame pointers' '
	echo "add(50, app[\"leaf\"] + 4); add(50, app[\"leaf\"] + 4, 0x1234)" | profile 300 &&
	warns "25.0% of the samples (100 of 400) have no callers.*--call-graph dwarf" &&
	warns "25.0%" --interval 1us &&
	pdhist --max-stack 1 <in.pipe >hist 2>err && pdhist --no-stacks <in.pipe >hist 2>>err &&
	test_must_be_empty err
'

test_expect_success 'a binary that is gone is named, if names were asked for' '
	profile 100 <<-\EOF &&
	s.mmap(PID, CODE, 0x10000, 0, "/gone/lib.so")
	add(100, CODE + 4, app["main"] + 8)
	EOF
	warns "50.0% .* /gone/lib.so is not there.*--symfs" &&
	pdhist -s dso --no-stacks <in.pipe >hist 2>err && test_must_be_empty err
'

while read -r cure mapped; do
	test_expect_success "the advice for generated code beside $mapped is $cure" '
		echo "generate($mapped)" | profile 100 && warns "50.0% .*$cure"
	'
done <<\EOF
pdrecord.--java "/x/libjvm.so"
pdrecord.--node "/x/node"
pdinject.-j.before "/x/node", "/x/jit-5999999.dump"
/tmp/perf-PID.map "/x/other"
EOF

test_expect_success 'the advice for a Python interpreter is --python' '
	echo "add(100, app[\"leaf\"] + 4, app[\"_PyEval_EvalFrameDefault\"] + 8)" | profile 100 &&
	warns "50.0% .*--python"
'

test_expect_success 'a chain at the depth limit is shown under [cut], also after a merge' '
	profile 10 <<-\EOF &&
	for depth in 126, 127:
	    add(10, *[app["leaf"] + 8] * depth)
	EOF
	warns "33.3% .* cut short at 127 frames" && cat hist hist | pdhist >both &&
	pdprint --format flamegraph <both >out && grep -F "[cut] (20 samples, 33.33%)" out &&
	pdprint -G <both >out && grep -F "[cut]" out &&
	pdprint --format folded <both >out && ! grep -F "[cut]" out &&
	for input in in.pipe hist; do
		pdhist --max-stack 5 <$input | pdprint -G >out && ! grep -F "[cut]" out || return 1
	done
'

test_expect_success 'an event that asks for one frame is not told to raise the limit' '
	profile 0 <<-\EOF &&
	add(100, app["leaf"] + 8)
	usual = s._attr
	s._attr = lambda event: usual(event)[:ATTR_MAX_STACK_AT] + pack("H", 1) + usual(event)[ATTR_MAX_STACK_AT + 2:]
	EOF
	pdhist <in.pipe >hist 2>err && test_must_be_empty err
'

test_expect_success 'with no samples, only a report of running time suggests a higher rate' '
	profile 0 </dev/null && pdhist <in.pipe >hist 2>err && grep "no samples.*-F" err &&
	test_expect_code 1 pdhist --wall <in.pipe >hist 2>err && grep "no samples; a thread that sleeps" err
'

test_done
