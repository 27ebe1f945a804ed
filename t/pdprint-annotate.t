#!/bin/sh
test_description='pdprint: --annotate, and source files'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"

# profile: a program, in.* and hist with samples in its hot(), and the shares to expect there.
profile() {
	mkdir src && functions hot next main >src/app.c &&
		gcc -g -O0 -Wl,--build-id -o 'my $app' src/app.c &&
		objdump -d --no-show-raw-insn --disassemble=hot 'my $app' |
		sed -n 's/^ *\([0-9a-f]*\):	.*/\1/p' >addresses && synthesize <<-\EOF &&
		s = Stream()
		s.execve(100, "app")
		app = s.load(100, "my $app", build_id=True)
		at = [app.bias + int(word, 16) for word in Path("addresses").read_text().split()]
		for period, address in (50, at[2]), (25, at[2]), (25, at[4]), (100, app["next"]):
		    s.sample(100, period, address)
		s.save()
	EOF
	pdhist -i in.data --sort dso,symbol,addr >hist &&
		sed -e "3s/^/75.00 /;t" -e "5s/^/25.00 /;t" -e "s/^/0.00 /" addresses >expect
}

built_with libdw && test_set_prereq LIBDW

# Each instruction's share and address.
shares() {
	sed -n 's/^ *\([0-9]*\.[0-9]*\) *: *\([0-9a-f]*\):.*/\1 \2/p' "$1"
}

test_expect_success 'every instruction of the function has its share' '
	given profile &&
	pdprint --annotate hot <hist >plain && grep "3 samples, 50.00% of" plain &&
	shares plain >actual && test_cmp expect actual && ! grep sink.+= plain
'
test_expect_success PERF 'the shares are those of perf annotate' '
	given profile &&
	pdprint --annotate hot <hist >plain && shares plain >actual &&
	perf annotate --stdio -i in.data -s hot >report && shares report >expect && test_cmp expect actual
'
test_expect_success '-n and --show-total-period add the counts' '
	given profile &&
	pdprint --annotate hot -n --show-total-period <hist >out && grep "75.00  *2  *75 :" out
'
test_expect_success '--source adds the lines, and none of the next function' '
	given profile &&
	pdprint --annotate hot --source <hist >out && grep "^ *: int hot(void)" out &&
	! grep "int next" out && shares out >actual && test_cmp expect actual
'
test_expect_success X86_64 '--asm-raw shows the bytes, and -M the style' '
	given profile &&
	pdprint --annotate hot --asm-raw <hist >out && grep ": *55  *push  *%rbp" out &&
	pdprint --annotate hot -M intel <hist >out && grep ": *push  *rbp" out
'
test_expect_success '--objdump names a program, not a command line, and its text is escaped' '
	given profile &&
	cat >"my objdump" <<-\EOF && chmod +x "my objdump" &&
	#!/bin/sh
	objdump "$@" | sed "s/$/$(printf "\033")mine/"
	EOF
	pdprint --annotate hot --objdump "./my objdump" <hist >out && grep -F "\\x1bmine" out &&
	test_expect_code 1 pdprint --annotate hot --objdump "objdump -w" <hist 2>err &&
	{ ! test_have_prereq NATIVE || grep "cannot run" err; } &&
	test_expect_code 1 pdprint --annotate hot --objdump false <hist 2>err && grep "false failed" err
'
test_expect_success 'an unknown symbol gets suggestions, and a histogram with no addresses gets advice' '
	given profile &&
	test_expect_code 1 pdprint --annotate HO <hist 2>err && grep "try hot$" err &&
	pdhist -i in.data >names && test_expect_code 1 pdprint --annotate hot <names 2>err &&
	grep -e "--sort dso,symbol,addr" err
'
test_expect_success LIBDW 'source files have their base names, unless --full-source-path' '
	given profile &&
	rows srcline,srcfile -i in.data -s srcline,srcfile >actual && grep -x "app.c:2 | app.c" actual &&
	pdprint --full-source-path <rows.hist >out && grep "src/app.c:2  .*src/app.c$" out
'

# rebuild: move the program to old, and set its $id and its path in the cache, $cached.
rebuild() {
	id=$(build_id 'my $app') && cached=.debug/.build-id/$(echo "$id" | sed "s,..,&/,")/elf &&
		mv 'my $app' old && program 'my $app' "pad hot"
}

test_expect_success 'a rebuilt binary is refused, unless the cache has the recorded one' '
	profile && pdprint --annotate hot <hist >plain && rebuild &&
	test_expect_code 1 pdprint --annotate hot <hist >out 2>err && test_must_be_empty out &&
	grep "not the recorded $id" err &&
	install -D old $cached &&
	pdprint --annotate hot <hist >out && test_cmp plain out
'
test_expect_success 'in a stripped copy, the listing ends at the last sample and says so' '
	profile && rebuild && install -D old $cached && strip $cached &&
	pdprint --annotate hot <hist >out && grep "size is unknown" out &&
	shares out >actual && head -n 5 expect >first && test_cmp first actual
'
test_done
