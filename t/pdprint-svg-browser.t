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
		            b.settle()
		            b.settle()
		            parts = b.each(".title, button, input, .remarks, #status, #zoomed, #boxes",
		                           "e.getBoundingClientRect().toJSON()")
		            assert len(parts) == 7 and all(0 <= p["left"] < p["right"] <= width for p in parts)
		            for p, q in combinations(parts, 2):
		                assert min(p["right"], q["right"]) <= max(p["left"], q["left"]) or \
		                    min(p["bottom"], q["bottom"]) <= max(p["top"], q["top"]), (width, p, q)
		            assert b.each("#status, .remarks", "e.scrollWidth <= e.clientWidth") == [True] * 2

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
test_in_browsers 'search gives the change, keys undo one thing, and it reads at any width' '
	given pictures && browse
'

test_done
