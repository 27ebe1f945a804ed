#!/bin/sh
test_description='pdprint: the SVG in a browser'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/browsers.sh
. "$TESTS/lib/browsers.sh"

pictures() {
	synthesize <<-\EOF &&
		from pictures import *
		save_stacks("in", {b"main;parse;copy": 30, b"main;parse;walk;parse;walk": 10, b"main;draw;copy": 60})
		save_stacks("old", {b"main;parse;copy": 50, b"main;draw;copy": 20, b"main;gone": 25, b"main;gone;walk": 5})
		save_stacks("calls", {b"main;operator()": 69, b"main;operator new": 14, b"main": 17})
		save_stacks("odd", dict.fromkeys(ODD_NAMES, 1))
	EOF
	(for name in in old calls odd; do
		pdhist -q --kallsyms $name.syms <$name.pipe >$name.hist &&
		pdprint -q -o $name.svg <$name.hist || exit
	done) &&
	pdprint -q --diff old.hist -o diff.svg <in.hist
}

test_expect_success 'a comparison names what grew most, with no scripts too' '
	given pictures &&
	grep "self share: copy +20.00, walk +5.00.</text>" diff.svg &&
	pdprint -q -G --diff old.hist -o inverted.svg <in.hist &&
	grep "self share: copy +20.00, walk +5.00.</text>" inverted.svg &&
	pdprint -q --diff in.hist -o same.svg <in.hist &&
	grep "self share grew.</text>" same.svg &&
	pdprint -q --diff in.hist -o odd.svg <odd.hist &&
	grep "Grew most.*&lt;/script&gt;" odd.svg
'

# A browser is slow to start, so the test asks much of one.
browse() {
	synthesize <<-\EOF
		from itertools import combinations
		from browser import Browser

		def luminance(colour):
		    linear = [v / 12.92 if v <= 0.04045 else ((v + 0.055) / 1.055) ** 2.4 for v in colour]
		    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05

		with Browser() as b:
		    def search(text):
		        if not b.each("input:focus"):
		            b.press("/")
		        b.press(*text)
		        return b.each("#status")[0]

		    def fills(selector):
		        styles = b.each(selector, "[getComputedStyle(e).fill, getComputedStyle(e).fillOpacity]")
		        return [([int(v) / 255 for v in re.findall(r"\d+", fill)], float(opacity))
		                for fill, opacity in styles]

		    b.open("calls.svg")
		    assert search("operator()") == "Matched: 69.00%"

		    # The baseline's share includes the stacks that are gone.
		    b.open("diff.svg")
		    assert "Grew most, in points of self share: copy +20.00, walk +5.00." in b.each(".top div")
		    for text, found in (("walk", "10.00%, +5.00 points, from 5.00%"), ("zz", "0.00%"),
		                        ("gone", "0.00%, -30.00 points, from 30.00%"),
		                        ("draw", "60.00%, +40.00 points, from 20.00%")):
		        assert search(text) == "Matched: " + found, b.each("#status")
		        b.press("Escape")

		    # Escape undoes one thing at a time.
		    b.click("#boxes text", "draw")
		    assert b.each("#zoomed") == ["60.00%, 1 sample, +40.00 points, from 20.00%: draw"]
		    search("copy")
		    b.press("Escape")
		    assert not b.each(".match") and "parse" not in b.each("#boxes text")
		    search("copy")
		    b.click("#boxes text", "draw")
		    b.press("Escape")
		    assert b.each(".match") and "parse" in b.each("#boxes text")
		    b.press("Escape")
		    assert not b.each(".match")

		    b.click("#boxes text", "draw")
		    b.click("button")
		    assert b.value("document.activeElement.id") == "boxes"

		    for name in "in.svg", "diff.svg":
		        b.open(name)
		        b.click("#boxes text", "draw")
		        search("copy")
		        for width in 390, 600, 760, 900:
		            b.resize(width, 700)
		            b.until(f"innerWidth == {width}")
		            b.settle()
		            b.settle()
		            parts = b.each(".title, button, input, .notes, #status, #zoomed, #boxes",
		                           "e.getBoundingClientRect().toJSON()")
		            assert len(parts) == 7 and all(0 <= p["left"] < p["right"] <= width for p in parts)
		            for p, q in combinations(parts, 2):
		                assert min(p["right"], q["right"]) <= max(p["left"], q["left"]) or \
		                    min(p["bottom"], q["bottom"]) <= max(p["top"], q["top"]), (width, p, q)
		            assert b.each("#status, .notes", "e.scrollWidth <= e.clientWidth") == [True] * 2

		        # Labels can be read, on dimmed boxes too: WCAG's ratio.
		        for scheme in "dark", "light":
		            b.scheme(scheme)
		            paper = fills(".paper")[0][0]
		            assert b.each(".outer")
		            for (fill, opacity), (ink, _) in zip(fills("#boxes rect"), fills("#boxes text"), strict=True):
		                seen = [v * opacity + under * (1 - opacity) for v, under in zip(fill, paper)]
		                assert not 1 / 4.5 < luminance(seen) / luminance(ink) < 4.5, (name, scheme, fill, opacity)
	EOF
}
test_in_browsers 'a search gives the change, Escape undoes one thing, and the SVG is legible at any width' '
	given pictures && browse
'

# runtimes: java.svg, js.svg and mixed.svg, and a tower that is taller than the window, both ways up.
runtimes() {
	printf 'app 1 1.0: 10 cycles:\n\t1 memcpy (/lib/libc.so)\n\t2 %s\n\t3 main (/bin/app)\n\n' \
		"java.util.TreeMap.put ([java])" "js::f:/a/b.js ([js])" >mixed.txt &&
	head -n 5 mixed.txt >java.txt && tail -n 5 mixed.txt >js.txt &&
	printf '%s 1\n' "$(seq -s ";" -f f%g 100)" "f1;other" >tall.txt &&
	(for name in java js mixed tall; do
		pdhist -q -i $name.txt -s sym >$name.hist && pdprint -o $name.svg <$name.hist || exit
	done) && pdprint -G -o hanging.svg <tall.hist
}

follow_links() {
	synthesize <<-\EOF
		from browser import Browser

		with Browser() as b:
		    def state():
		        return b.each("#zoomed")[0].split(": ")[-1], b.each("input[type=search]", "e.value")[0]

		    def back():
		        b.value("window.left = location.href, history.back()")
		        b.until("location.href != left")
		        b.settle()

		    def reload():
		        link = b.value("location.href")
		        b.driver.load("about:blank", True)
		        b.driver.load(link, True)
		        b.settle()

		    b.open("in.svg")
		    b.click("#boxes text", "draw")
		    b.press("/", *"copy")
		    back()
		    assert state() == ("draw", "")
		    back()
		    assert state() == ("Click a frame to zoom", "")
		    b.click("#boxes text", "parse")
		    b.press("/", *"walk")
		    reload()
		    assert state() == ("parse", "walk") and b.each("#status") == ["Matched: 10.00%"]
		    b.value("location.hash = 'zoom=9999&runtime=true'")
		    b.until("document.querySelector('button').disabled")

		    for name, label, shown in (("java", "Java", ["TreeMap.put"]), ("js", "JavaScript", ["f (b.js)"]),
		                               ("mixed", "Runtime", ["TreeMap.put", "f (b.js)"])):
		        b.open(name + ".svg")
		        assert b.each("label") == [label + " only"] and label in b.each(".key")
		        b.click("label input")
		        reload()
		        assert b.each("#boxes text") == ["all", *shown]

		    # A box at the edge of the window is zoomed, and the next 20 rows come into sight.
		    for name, step in ("tall.svg", 1), ("hanging.svg", -1):
		        b.open(name)
		        def in_sight():
		            return b.value("""[...document.querySelectorAll("#boxes text")].filter(e =>
		                e.getBoundingClientRect().top >= document.querySelector(".top").offsetHeight &&
		                e.getBoundingClientRect().bottom <= innerHeight).map(e => e.textContent)""")
		        edge = in_sight()[-1]
		        b.click("#boxes text", edge)
		        assert {f"f{int(edge[1:]) + step * n}" for n in range(21)} <= set(in_sight()), (edge, in_sight())
	EOF
}
test_in_browsers 'the link keeps the view, each runtime has its switch, and a zoom shows the callees' '
	given pictures && given runtimes && follow_links
'

test_done
