#!/bin/sh
test_description="pdprint: the page leads to the user's own line, in C and in Python"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/browsers.sh
. "$TESTS/lib/browsers.sh"

if ! built_with libdw || ! test_have_prereq X86_64; then
	skip_all='needs libdw, and a compiler for x86-64'
	test_done
fi

# inlined: in.pipe, where work() has 40% in code from lib.h, 30% in a callee and 10% on other lines;
# and old.pipe, where the code from lib.h has less.
inlined() {
	cat >lib.h <<-\EOF &&
		static inline __attribute__((always_inline)) void append(void) {
			__asm__ volatile(".Lappend: nop; nop");
		}
	EOF
	{
		cat <<-\EOF &&
			#include "lib.h"
			int bare(void);
			int work(void) {
				append(); /* the statement that holds the cost, which is as long as this */
				bare(); __asm__ volatile(".Lback: nop");
		EOF
		for n in 0 1 2 3 4 5 6 7 8 9; do
			echo "__asm__ volatile(\".Lown$n: nop\");"
		done && echo 'return 0; }' && echo 'int main(void) { return work(); }' &&
		echo '__asm__(".section .places; .quad .Lappend, .Lback, .Lown0; .text");'
	} >app.c && functions bare | gcc -c -o bare.o -x c - &&
	gcc -g -O0 -no-pie -Wl,--build-id -o app app.c bare.o &&
	objcopy --dump-section .places=places app /dev/null && synthesize <<-\EOF &&
		append, back, own = struct.unpack("3Q", Path("places").read_bytes())
		for name, cost in ("in", 40), ("old", 10):
		    s = Stream("callchain")
		    s.execve(1, "app")
		    app = s.load(1, "app", base=0)
		    s.sample(1, cost, append, app["main"] + 8)
		    s.sample(1, 30, app["bare"], back, app["main"] + 8)
		    for n in range(10):
		        s.sample(1, 1, own + n, app["main"] + 8)
		    s.sample(1, 60 - cost, app["main"])
		    s.save(name)
	EOF
	pdhist -q --detail <in.pipe | pdhist --detail | pdprint --source -o in.html &&
	pdhist -q --detail --no-stacks <in.pipe | pdprint -o flat.html &&
	pdhist -q --detail --inline <in.pipe >in.hist && pdprint -o inline.html <in.hist &&
	pdhist -q --inline <old.pipe >old.hist
}

test_expect_success "the SVG's self share is that of the table, where code is inlined" '
	given inlined && pdprint --diff old.hist -o diff.svg <in.hist &&
	grep "self share: work +30.00.</text>" diff.svg &&
	pdprint --diff old.hist --format tsv <in.hist >rows && grep "30.00.*work" rows
'

browse_c() {
	synthesize <<-\EOF
		from browser import Browser

		with Browser(1280, 800) as b:
		    def lines():
		        return [(r["Total"], r["Self"], r["Hot lines"]) for r in b.rows("lines")]

		    hot = [("40.00%", "0.00%", "app.c:4"), ("40.00%", "40.00%", "lib.h:2"), ("30.00%", "0.00%", "app.c:5")]
		    b.open("in.html")
		    assert lines()[:4] == hot + [("1.00%", "1.00%", "app.c:6")], lines()
		    assert b.rows("lines")[0]["Source"].endswith("as long as this */")
		    bottom = min(b.each("#lines, #right", "e.getBoundingClientRect().bottom"))
		    sources = b.each("#lines .body .row > :last-child", "e.getBoundingClientRect().toJSON()")
		    assert sum(cell["bottom"] <= bottom and cell["width"] > 440 for cell in sources) >= 6, sources
		    b.click("#rows .body .row div", "bare")
		    assert b.text("#about-lines").startswith("No lines: app")

		    b.open("flat.html")
		    assert lines()[:2] == hot[:2]
		    b.open("inline.html")
		    assert lines()[:3] == hot
		    b.click("#boxes text", "append")
		    assert lines() == [hot[1]]
		    assert b.text("#cost").startswith("inlined, with 40.00% in its own code")
	EOF
}
test_in_browsers 'inlined code and callees count for the line that calls them' '
	given inlined && browse_c
'

# python_stacks: pictures of an interpreter whose Python frames are merged into its native stacks.
python_stacks() {
	program app "loop builtin" -fno-omit-frame-pointer && mkdir -p deep/pkg &&
	printf '%s\n' 'inner()' 'spin' 'sorted(x)' >deep/pkg/job.py && synthesize <<-\EOF &&
		from rich import *
		BP, STACK_POINTER, PC, SP, FRAME = 6, 7, 8, 0x7F00_0000_1000, 48
		s = RichStream(REGS_AND_STACK, registers=1 << BP | 1 << STACK_POINTER | 1 << PC)
		app = s.load(1, "app")
		for period, native, frames in ((50, "builtin loop main", (("inner", 3), ("outer", 1))),
		                               (30, "loop main", (("inner", 2), ("outer", 1))), (20, "main", ())):
		    pcs = [app[name] + 12 for name in native.split()]
		    stack = b"".join(pack("32xQQ", SP + FRAME * n + 32, pc) for n, pc in enumerate(pcs[1:], 1))
		    text, data, last = b"[python]\0" + os.path.abspath("deep/pkg/job.py").encode() + b"\0", [], 0
		    for name, line in frames:
		        anchor = SP + FRAME * native.split().index("loop") + 8
		        data += [len(text), 9, line, anchor - last]
		        text, last = text + f"py::{name}\0".encode(), anchor
		    if frames:
		        s.time += 999
		        s.private(PRIVATE_NAMED_FRAMES, 0, app["loop"], 16, len(text), text, len(frames), *data, pid=1)
		        s.time -= 999
		    s.rich_sample(1, period, pcs[0], pack("4Q", 2, SP + 32, SP, pcs[0])
		                  + pack("Q1024sQ", 1024, stack, len(stack) or 8))
		s.save("py")
	EOF
	pdhist -q --detail -s sym <py.pipe >py.hist && pdprint --source -o py.html <py.hist &&
	pdprint -o py.svg <py.hist
}

browse_python() {
	synthesize <<-\EOF
		from browser import Browser

		with Browser() as b:
		    def lines():
		        return [tuple(r.values()) for r in b.rows("lines")]

		    for name, key in ("py.svg", ".key"), ("py.html", "#kinds > :not([hidden])"):
		        b.open(name)
		        assert "Python" in b.each(key) and len(b.each("#boxes [class^=y]")) == 2
		        assert {"inner (job.py)", "builtin", "main"} < set(b.each("#boxes text"))
		        b.click("#runtime")
		        assert b.each("#boxes text") == ["all", "[native code]", "outer (job.py)", "inner (job.py)"]

		    assert [(r["Self"], r["Total"], r["Symbol"]) for r in b.rows("rows")] == [
		        ("80.00%", "80.00%", "inner (job.py)"), ("20.00%", "20.00%", "[native code]"),
		        ("0.00%", "80.00%", "outer (job.py)")]
		    assert lines() == [("50.00%", "50.00%", "job.py:3", "sorted(x)"), ("30.00%", "30.00%", "job.py:2", "spin")]
		    assert b.value("location.hash") == "#runtime=true"
		    b.click("#rows .body .row div", "inner (job.py)")
		    b.click("#runtime")
		    assert lines()[0] == ("50.00%", "0.00%", "job.py:3", "sorted(x)")
		    b.click("#callers .body .row div", "outer (job.py)")
		    assert lines() == [("80.00%", "0.00%", "job.py:1", "inner()")]
		    b.press("/", *"pkg")
		    assert b.text("#matched") == "Matched: 0.00%"
		    b.press(*"/job")
		    assert b.text("#matched") == "Matched: 80.00%"
	EOF
}
test_in_browsers 'Python has a colour, short paths and lines, and a switch hides the rest' '
	given python_stacks && browse_python
'

test_done
