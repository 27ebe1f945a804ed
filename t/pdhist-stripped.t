#!/bin/sh
test_description='the functions of stripped code'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# stripped [FLAG...]: app with no symbols, in.pipe with 3 in its alpha and 4 in its beta, and in the
# files alpha and beta the names that those should get.
stripped() {
	functions alpha beta main | gcc -O0 -fPIC -Wl,--build-id "$@" -o full -x c - &&
	strip -o app full && synthesize <<-\EOF
		s = Stream("callchain")
		s.execve(1, "app")
		app = s.load(1, "full", name=os.path.abspath("app"), build_id=True)
		for name, offset, period in ("alpha", 0, 1), ("alpha", 15, 2), ("beta", 9, 4):
		    s.sample(1, period, app[name] + offset, app["main"] + 8)
		s.save()
		for name in "alpha", "beta", "main":
		    Path(name).write_text(f"app+{app[name] - app.bias:#x}")
	EOF
}

named() {
	pdprint --format tsv --name-unknown "$@" >named.tsv && columns symbol,period <named.tsv
}

for kind in -pie -no-pie -static; do
	test_expect_success "stripped functions are told apart by their unwind entries, $kind" '
		stripped $kind && pdhist <in.pipe >hist && named <hist >actual &&
		lines_are actual "$(cat beta) | 4" "$(cat alpha) | 3"
	'
done

test_expect_success 'views for people name them by default, and formats for scripts only with --name-unknown' '
	given stripped && pdhist <in.pipe >hist &&
	for format in table flamegraph html; do
		pdprint --format $format <hist >out && grep -qF "$(cat alpha)" out || return 1
	done &&
	pdprint -t , <hist >out && ! grep +0x out &&
	folded <in.pipe >actual && lines_are actual "app;[unknown];[unknown] 7" &&
	pdprint --format folded --name-unknown <hist >actual &&
	lines_are actual "app;$(cat main);$(cat beta) 4" "app;$(cat main);$(cat alpha) 3"
'

test_expect_success 'folded and pprof suggest --name-unknown once, and only for a large share' '
	stripped && pdhist <in.pipe >hist && formats=folded &&
	if built_with libz; then formats="folded pprof"; fi &&
	program other named && hit other named && pdhist -i hist -i in.pipe >mixed &&
	for format in $formats; do
		pdprint --format $format <hist >out 2>err && grep "100.0% .* --name-unknown" err &&
		pdprint --format $format -q <hist >quiet 2>err && cmp out quiet &&
		pdprint --format $format --name-unknown <hist >out 2>>err &&
		pdprint --format $format <mixed >out 2>>err && test_must_be_empty err || return 1
	done &&
	cat hist hist | pdprint --format folded >out 2>err && test "$(wc -l <err)" = 1
'

test_expect_success 'filters match a stripped function by its label, or as [unknown]' '
	given stripped && pdhist <in.pipe >hist &&
	for input in in.pipe hist; do
		pdhist -S "$(cat alpha)" <$input >kept && named <kept >actual &&
		lines_are actual "$(cat alpha) | 3" &&
		rows period --symbol-filter "$(cut -c 3- beta)" <$input >actual && lines_are actual 4 &&
		rows period -S "[unknown]" <$input >actual && lines_are actual 7 &&
		rows period --symbol-filter app <$input >actual && test_must_be_empty actual || return 1
	done
'

test_expect_success NATIVE 'a stripped function is annotated from its first instruction to its last' '
	given stripped && pdhist -s sym,addr <in.pipe >hist &&
	pdprint --annotate "$(cat alpha)" <hist >out && grep "^# app+0x.* 2 samples" out &&
	objdump -d --disassemble=alpha --no-show-raw-insn full | grep -cE "^ +[0-9a-f]+:" >expect &&
	grep -cE "^ +[0-9.]+ : +[0-9a-f]+:" out >actual && test_cmp expect actual
'

test_expect_success 'one build adds up across hosts, and another stays apart' '
	stripped && pdhist <in.pipe >one && cat one one | pdhist >both && named <both >actual &&
	lines_are actual "$(cat beta) | 8" "$(cat alpha) | 6" &&
	stripped -Wl,--build-id=0x0123456789abcdef && pdhist <in.pipe >other &&
	cat one other | pdhist >both && named <both >actual && test "$(wc -l <actual)" = 4 &&
	pdprint <both >out && grep -F "$(cat alpha) [build 01234567]" out &&
	pdprint --diff one <one >out && grep -F "$(cat alpha)" out &&
	pdprint --diff one <other >out && ! grep +0x out
'

test_expect_success 'a damaged entry costs a warning and that function' '
	stripped && synthesize <<-\EOF &&
	import re
	offset = int(re.search(r"\.eh_frame +\w+ +\w+ (\w+)", output_of("readelf", "-SW", "app"))[1], 16)
	start = Path("alpha").read_text().split("0x")[1]
	entry = re.search(rf"^(\w+) .* FDE .*pc=0*{start}\.\.", output_of("readelf", "-wf", "app"), re.M)
	with open("app", "r+b") as file:
	    file.seek(offset + int(entry[1], 16))
	    file.write(pack("I", 2))
	EOF
	pdhist <in.pipe >hist 2>err && grep "app: byte [0-9]*: an unwind entry is damaged" err &&
	named <hist >actual && lines_are actual "$(cat beta) | 4" "[unknown] | 3"
'

test_done
