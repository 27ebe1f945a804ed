#!/bin/sh
test_description='pdprint: source and instructions in the page'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/browsers.sh
. "$TESTS/lib/browsers.sh"

if ! built_with libdw; then
	skip_all='lines need libdw'
	test_done
fi

# profile: app, and hist, in which line 2 has 75% and line 3, a long one, has 25%.
profile() {
	{
		echo 'static volatile int sink; /* secret */' &&
			printf '%s\n' 'int hot(void) { return sink; } /* </script><img src=x> a\b */' &&
			printf 'int main(void) {\treturn hot(); } /* \033\377 %0900d */\n' 0 &&
			echo 'int cold(void) { return sink; } /* secret */'
	} >app.c && gcc -g -O0 -Wl,--build-id -o app app.c && synthesize <<-\EOF &&
		s = Stream("callchain")
		s.execve(100, "app")
		app = s.load(100, "app", build_id=True)
		s.sample(100, 75, app["hot"], app["main"] + 5)
		s.sample(100, 25, app["main"])
		s.save()
	EOF
	pdhist --detail <in.pipe >hist
}

# embedded PAGE EXPRESSION: print its value, where data is what the page holds.
embedded() {
	synthesize "$@" <<-\EOF
		import json, sys
		data = json.loads(re.search('id="source"[^>]*>(.*?)</script>', Path(sys.argv[1]).read_text())[1])
		print(eval(sys.argv[2]))
	EOF
}

test_expect_success 'the page has source only under --source, and then only lines with samples' '
	given profile &&
	pdprint -o plain.html <hist && ! grep -c "return sink" plain.html &&
	pdprint --instructions -o code.html <hist && ! grep -c "return sink" code.html &&
	pdprint --source --instructions -o both.html <hist 2>err && test_must_be_empty err &&
	grep -c "return sink" both.html && ! grep -c -e secret -e "<img" both.html &&
	pdprint --source -o source.html <hist &&
	embedded source.html "[(n, len(text)) for n, text in data[\"files\"][0][1]], data[\"listings\"]" >out &&
	lines_are out "([(2, 61), (3, 200)], [])"
'
test_expect_success 'the instructions are those of --annotate' '
	given profile &&
	pdprint --annotate hot --asm-raw <hist >annotated &&
	sed -n "s/^ *[0-9.]* : *\([0-9a-f]*\):   /\1 /p" annotated | sed "s,  //.*,," >expect &&
	test -s expect && pdprint --instructions --asm-raw -o page.html <hist &&
	embedded page.html "chr(10).join(at + chr(32) + text for one in data[\"listings\"]
		if one[\"name\"] == \"hot\" for at, _, text in one[\"code\"])" >actual &&
	test_cmp expect actual
'
test_expect_success 'a file that cannot be read causes a warning, and the page is still made' '
	profile && sed -i "3,\$d" app.c &&
	pdprint --source -o page.html <hist 2>err && grep "app.c has no line 3" err &&
	! grep -c "return sink" page.html &&
	rm app.c app && mkfifo app.c &&
	pdprint --source --instructions -o page.html <hist 2>err &&
	grep "1 file is left out: .*not a regular file" err && grep "2 functions are left out" err &&
	embedded page.html "data[\"files\"] + data[\"listings\"]" >out && lines_are out "[]"
'
test_expect_success 'without detail, it says which flag gives more' '
	given profile && pdhist <in.pipe >coarse &&
	pdprint --source --instructions -o page.html <coarse 2>err &&
	grep -e "--source: .*pdhist --detail" err && grep -e "--instructions: .*pdhist --detail" err
'
test_expect_success 'a flag that could have no effect is refused' '
	test_expect_code 2 pdprint --instructions </dev/null 2>err && grep "needs --format html" err &&
	test_expect_code 2 pdprint --format html -M intel </dev/null 2>err && grep "needs --instructions" err &&
	test_expect_code 2 pdprint --format flamegraph --source </dev/null
'

browse() {
	synthesize <<-\EOF
		from browser import Browser

		with Browser() as b:
		    def rows(grid):
		        return b.each(f"#{grid} .body .row", "[...e.children].map(cell => cell.textContent)")

		    b.open("page.html")
		    assert rows("lines") == [["75.00%", "75.00%", "app.c:2", Path("app.c").read_bytes().split(b"\n")[1].decode()]]
		    assert not b.each("img")
		    annotated = re.findall(r"([\d.]+) : +(\w+):", Path("annotated").read_text())
		    assert [(share[:-1], at) for share, at, _ in rows("code")][:4] == annotated[:4] != []
		    b.click("#callers .body .row div", "main")
		    assert r"\x1b\xff 000" in rows("lines")[0][3]
		    b.open("plain.html")
		    assert rows("lines") == [["75.00%", "75.00%", "app.c:2"]] and not rows("code")
	EOF
}
test_in_browsers 'a chosen function shows its source and instructions, as text' '
	given profile && pdprint --annotate hot <hist >annotated && pdprint -o plain.html <hist &&
	pdprint --source --instructions -o page.html <hist && browse
'

test_done
