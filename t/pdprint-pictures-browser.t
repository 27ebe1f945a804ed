#!/bin/sh
test_description='pdprint: the flame graph and the page in a browser'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/browsers.sh
. "$TESTS/lib/browsers.sh"

# pictures: NAME.svg and NAME.html, of recordings with stacks, with none and with no samples.
pictures() {
	synthesize <<-\EOF &&
		from pictures import *
		save_stacks("in", {b"main;parse;copy": 30, b"main;parse;walk;parse;walk": 10, b"main;draw;copy": 60},
		            {b"main;count": 7})
		save_stacks("old", {b"main;parse;copy": 80, b"main;draw;copy": 20})
		save_stacks("odd", dict.fromkeys(ODD_NAMES, 1))
		save_stacks("many", many_stacks(5000, 12, 3000))
		save_stacks("none", {})
	EOF
	(for name in in old odd many none; do
		pdhist -q --kallsyms $name.syms <$name.pipe >$name.hist || exit
	done) &&
	pdhist --no-stacks <in.hist >flat.hist &&
	(for name in in odd many none flat; do
		pdprint -q --format flamegraph <$name.hist >$name.svg &&
		pdprint -q --format html <$name.hist >$name.html || exit
	done) &&
	pdprint -q --format flamegraph --diff old.hist <in.hist >diff.svg &&
	pdprint -q --format flamegraph -G <in.hist >inverted.svg &&
	pdprint -q --format html -G <in.hist >inverted.html
}

test_expect_success 'both formats take stacks, no stacks and no samples' '
	given pictures && for pair in in:3 flat:3 none:0; do
		grep ">${pair#*:} samples" ${pair%:*}.svg && test "$(tail -n 1 ${pair%:*}.html)" = "</html>" || return 1
	done && grep -q "\"stacks\":true" in.html && grep -q "\"stacks\":false" flat.html &&
	grep -qF "\"events\":[]" none.html
'

# A browser is slow to start, so each test asks much of one.
browse_svg() {
	synthesize <<-\EOF
		from browser import Browser
		from pictures import *

		with Browser() as b:
		    def labels():
		        return b.each("#boxes text")

		    def layout():
		        boxes = b.each("#boxes rect", "[e.classList[0], e.getBoundingClientRect().toJSON()]")
		        root = boxes[0][1]
		        return sorted((round(box["y"] - root["y"]), round(100 * (box["x"] - root["x"]) / root["width"]),
		                       round(100 * box["width"] / root["width"]), colour) for colour, box in boxes)

		    # The script places and colours the boxes as pdprint did.
		    for name in "in.svg", "diff.svg", "inverted.svg":
		        b.open(name, scripts=False)
		        static = layout()
		        b.open(name)
		        assert layout() == static, (name, layout(), static)

		    b.open("in.svg", scripts=False)
		    drawn = sorted(labels())
		    assert len(drawn) == 10 and not b.each("input")
		    b.open("in.svg")
		    assert sorted(labels()) == drawn

		    b.hover("#boxes text", "draw")
		    assert b.each(".tip div")[:2] == ["draw", "60.00%, 1 sample"]
		    b.click("#boxes text", "draw")
		    assert labels() == ["all", "app", "main", "draw", "copy"]
		    assert min(b.each("#boxes rect", "e.getBoundingClientRect().width")) > 1200
		    b.click("button")
		    assert sorted(labels()) == drawn

		    b.press("Tab")
		    b.value("document.getElementById('boxes').focus()")
		    b.press("ArrowUp", "ArrowUp", "ArrowUp", "ArrowRight", "Enter")
		    assert "parse" in labels() and "draw" not in labels()
		    b.press("Escape", "/", *"^pa|wal")
		    assert b.each("#status") == ["Matched: 40.00%"] and len(b.each(".match")) == 4

		    b.open("diff.svg")
		    b.hover("#boxes text", "draw")
		    assert "+40.00 points, from 20.00%" in b.each(".tip div")
		    assert len(b.each("#boxes .r4")) == 2 and len(b.each("#boxes .b4, #boxes .b5")) == 2

		    b.open("inverted.svg")
		    assert labels()[:3] == ["all", "copy", "walk"]
		    b.open("flat.svg")
		    assert labels() == ["all", "app", "copy", "walk"]
		    b.open("none.svg")
		    assert not labels()

		    # A tall graph opens at its root, and a search leaves it there.
		    b.resize(1000, 250)
		    b.open("many.svg")
		    start = b.value("scrollY")
		    b.press("/", *"main")
		    assert b.value("scrollY") == start > 0
		    assert 0 < b.each("input", "e.getBoundingClientRect().top")[0] < 30

		    b.open("odd.svg")
		    shown = []
		    for n in range(len(ODD_NAMES)):
		        b.hover(f"#boxes rect:nth-of-type({n + 3})")
		        shown += b.each(".tip .name")
		    assert sorted(shown) == sorted(ODD_SHOWN) and len(b.each("script")) == 2, shown
	EOF
}
test_in_browsers 'the SVG has tooltips, zoom and search, and shows any name as text' '
	given pictures && browse_svg
'

browse_page() {
	synthesize <<-\EOF
		from browser import Browser
		from pictures import *

		with Browser() as b:
		    def rows(grid, *columns):
		        cells = b.each(f"#{grid} .body .row", "[...e.children].map(cell => cell.textContent)")
		        return [" ".join(row[n] for n in columns) for row in cells]

		    def colours():
		        return b.each("body", "getComputedStyle(e).color + getComputedStyle(e).backgroundColor")

		    b.scheme("light")
		    b.open("in.html")
		    assert b.each("h1") == ["<b>job</b>"] and "far</script>away" in b.each("#facts dd")
		    assert rows("rows", 0, 1, 4) == ["90.00% 90.00% copy", "10.00% 10.00% walk",
		        "0.00% 100.00% main", "0.00% 60.00% draw", "0.00% 40.00% parse"]
		    assert rows("callers", 0, 1) == ["60.00% draw", "30.00% parse"] and not rows("callees", 0)
		    light = colours()
		    b.scheme("dark")
		    assert colours() != light

		    b.click("#rows button", "Symbol")
		    assert rows("rows", 4) == ["copy", "draw", "main", "parse", "walk"]
		    b.click("#rows button", "Symbol")
		    assert rows("rows", 4)[0] == "walk"

		    # A stack counts once, however often it passes through a function or a call.
		    b.click("#rows .body .row div", "parse")
		    assert b.each("#cost")[0].startswith("self 0.00% · total 40.00%")
		    assert rows("callers", 0, 1) == ["40.00% main"]
		    assert rows("callees", 0, 1) == ["30.00% copy", "10.00% walk"]
		    b.click("#callers .body .row div", "main")
		    assert b.each("#function") == ["main"]

		    b.click("#boxes text", "draw")
		    assert b.each("#function") == ["draw"] and "parse" not in b.each("#boxes text")
		    b.click("#invert")
		    inverted = b.each("#boxes text")
		    b.open("inverted.svg")
		    assert inverted == [name for name in b.each("#boxes text") if name != "app"]
		    b.open("inverted.html")
		    assert inverted == b.each("#boxes text")

		    # With the keyboard alone.
		    b.open("in.html")
		    b.press("/", *"pa|dr")
		    assert rows("rows", 4) == ["draw", "parse"] and b.each("#matched") == ["Matched: 100.00%"]
		    b.press("Enter", "ArrowDown")
		    assert b.each("#function") == ["parse"]
		    for _ in range(9):
		        b.press("Tab")
		        if b.value("document.activeElement.id") == "callers":
		            break
		    b.press("ArrowDown", "Enter")
		    assert b.each("#function") == ["main"]
		    b.open("in.html")
		    for _ in range(30):  # where the first Tab lands varies with the browser's version
		        b.press("Tab")
		        if b.value("document.activeElement.tagName") == "SELECT":
		            break
		    b.press("ArrowDown")
		    assert rows("rows", 0, 4) == ["100.00% count", "0.00% main"]
		    assert b.each("#boxes text") == ["all", "main", "count"]

		    b.open("many.html")
		    assert b.each("#count")[0].startswith("3,00") and len(rows("rows", 0)) < 40
		    b.press("/", "Enter", "End")
		    assert b.each("#rows [aria-selected=true]", "e.getAttribute('aria-rowindex')") == \
		        b.each("#rows", "e.getAttribute('aria-rowcount')")

		    b.open("flat.html")
		    assert rows("rows", 0, 3) == ["90.00% copy", "10.00% walk"]
		    assert b.each("#right", "e.offsetWidth") == [0]
		    b.open("none.html")
		    assert b.each("#nothing", "e.offsetWidth") != [0]

		    b.open("odd.html")
		    assert sorted(rows("rows", 4)) == sorted(ODD_SHOWN)
		    assert len(b.each("script")) == 2 and not b.each("img, b")
	EOF
}
test_in_browsers 'the page sorts, searches and follows calls, by mouse or keyboard' '
	given pictures && browse_page
'

test_done
