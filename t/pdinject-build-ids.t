#!/bin/sh
test_description='pdinject -b: which build-ids are added, and where'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# recordings: one for each way that the binaries hot, cold and gone are mapped and hit.
recordings() {
	program hot in_hot && program cold in_cold && program gone in_gone && synthesize <<-\EOF &&
		import time
		from forms import NATIVE
		byte_order(NATIVE)
		def local(*fields):
		    s = Stream(*fields)
		    del s.features[FEAT_ARCH]
		    return s
		A, B = 0x100000, 0x200000
		def mapped(*fields, **options):
		    s = local(*fields)
		    s.mmap(1, A, 0x3000, 0, os.path.abspath("hot"), **options)
		    s.mmap(1, B, 0x3000, 0, os.path.abspath("cold"))
		    return s
		def save(name, s, *callers, **options):
		    s.sample(1, 1, A + 0x2fff, *callers, **options)
		    s.save(name)

		save("plain", mapped())
		save("chain", mapped("callchain"), B + 5)
		save("dump", mapped("stack"), user=pack("QQ8xQ", 0, 8, 8))
		save("carried", mapped(build_id=build_id_of("hot")))
		s = mapped()
		s.list_build_id(os.path.abspath("hot"), build_id_of("hot"))
		save("listed", s)
		for name, feature in ("host", FEAT_HOSTNAME), ("release", FEAT_OSRELEASE), ("arch", FEAT_ARCH):
		    s = mapped()
		    s.features[feature] = counted("elsewhere")
		    save(name, s)
		for name, age in ("rewritten", 3600), ("untouched", 0):
		    s = mapped()
		    s.features[FEAT_CLOCK_DATA] = pack("IIQQ", 1, 1, time.time_ns() - age * 10**9, 10**9)
		    save(name, s)
		for name, rounds in ("early", 1), ("late", 3):
		    s = local()
		    s.sample(1, 1, A)
		    for _ in range(rounds):
		        s.finish_round()
		    s.mmap(1, A, 0x1000, 0, os.path.abspath("hot"))
		    s.save(name)
		for name, path in ("replaced", "gone"), ("deleted", "hot (deleted)"):
		    s = local()
		    s.mmap(1, A, 0x3000, 0, os.path.abspath(path))
		    save(name, s)
		s = local()
		s.sample(1, 1, A)
		s.save("unexplained")
	EOF
	mv gone gone.old && cp cold gone
}

# outline <STREAM: print the samples and the names of the right build-ids, on one line.
outline() {
	PYTHONPATH=$TESTS/lib "$PYTHON" -c '
from stream import *
from forms import unpack
data, at, seen = open(0, "rb").read(), PIPE_HEADER_SIZE, []
while at < len(data):
    kind, _, size = unpack("IHH", data, at)
    if kind == BUILD_ID:
        path = data[at + BUILD_ID_NAME_AT:at + size].rstrip(b"\0").decode()
        assert data[at + BUILD_ID_AT:][:20] == build_id_of(path)
        seen.append(os.path.basename(path))
    elif kind == SAMPLE:
        seen.append("sample")
    at += size
print(*seen)'
}

# gives NAME OUTLINE
gives() {
	pdinject -b <"$1.pipe" >out 2>err && outline <out >actual &&
		echo "$2" >expect && test_cmp expect actual
}

test_expect_success 'only a binary that is hit is listed, before its sample' '
	given recordings &&
	gives plain "hot sample" && test_must_be_empty err
'
test_expect_success PERF 'perf finds the id in a file' '
	given recordings &&
	pdinject -b -i plain.data -o out.data && perf buildid-list -i out.data >actual &&
	grep "$(build_id hot) .*/hot" actual
'
test_expect_success 'without -b nothing is added' '
	given recordings &&
	pdinject <plain.pipe >out && unmarked out | cmp plain.pipe -
'
test_expect_success 'call chains hit binaries' '
	given recordings && gives chain "hot cold sample"
'
test_expect_success 'a stack dump may need any binary' '
	given recordings && gives dump "hot cold sample"
'
test_expect_success 'an id that the stream has is not repeated' '
	given recordings &&
	gives carried sample && gives listed "hot sample" && unmarked out | cmp listed.pipe -
'
test_expect_success 'a sample waits for a mapping in the next round' '
	given recordings && gives early "hot sample"
'
test_expect_success 'a mapping that comes later still gets its id' '
	given recordings && gives late "sample hot"
'
test_expect_success 'a recording from another machine gets no ids' '
	given recordings &&
	gives host sample && grep "host name" err &&
	gives release sample && grep release err &&
	gives arch sample && grep architecture err
'
test_expect_success 'a file that has changed gets no id' '
	given recordings &&
	gives replaced sample && grep "gone: .*changed" err &&
	gives deleted sample && grep "has been deleted" err &&
	gives rewritten sample && grep "hot: .*changed" err &&
	gives untouched "hot sample"
'

# replace HOW: record ./app as on a kernel whose mappings have no ids, before and after "HOW next app".
replace() {
	. "$TESTS/lib/live.sh" && other_kernel &&
		echo "KEPT void one(void) { BURN(100); } int main(void) { one(); }" | build app &&
		echo "KEPT void two(void) { BURN(101); } int main(void) { two(); }" | build next &&
		LINUX=5.10 LD_PRELOAD=./other_kernel.so ASAN_OPTIONS="$ASAN_OPTIONS:verify_asan_link_order=0" \
			pdrecord -q -e cpu-clock:u -- sh -c './app
				for _ in $(seq 500); do [ ! -d cache ] || [ -e "cache/$PWD/app/"*/elf ] || sleep 0.02; done
				$0 next app && ./app' "$1"
}

for how in mv cp; do
	test_expect_success SAMPLING "a binary that $how replaces has the names of each file" '
		mkdir cache && replace $how | pdinject --cache --buildid-dir cache >in.pipe && rm app &&
		rows symbol --buildid-dir cache -d app <in.pipe >actual && grep -x one actual && grep -x two actual
	'
done
test_expect_success SAMPLING 'in a saved recording, the file that is still there has them' '
	replace mv >saved.pipe && pdinject --cache --buildid-dir cache <saved.pipe >in.pipe && rm app &&
	rows symbol --buildid-dir cache -d app <in.pipe >actual && ! grep -x one actual &&
	grep -x two actual && grep unknown actual
'

test_expect_success 'a waiting sample is released while the input is silent' '
	given recordings &&
	mkfifo back && size=$(($(wc -c <unexplained.pipe) + $(value_of MARK_SIZE))) &&
	{ cat unexplained.pipe && timeout 20 head -c "$size" >out; exec >&- && cat >rest; } <back | pdinject -b >back &&
	unmarked out | cmp unexplained.pipe -
'
test_expect_success 'a cut stream keeps what was waiting' '
	given recordings &&
	head -c -4 early.pipe >cut && test_expect_code 1 pdinject -b <cut >out 2>err &&
	grep "byte [0-9]" err && outline <out >actual && grep -x sample actual
'
test_done
