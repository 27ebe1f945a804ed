#!/bin/sh
test_description='pdprint: searches, comparisons, narrow windows and many threads in the pictures'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/browsers.sh
. "$TESTS/lib/browsers.sh"

pictures() {
	program app "one two" && synthesize <<-\EOF &&
		from pictures import *
		save_stacks("names", {b"main;std::vector<int,std::allocator<int>>::push": 75, b"main;other": 22,
		                      b"main;" + b"".join(b"f%d;" % n for n in range(80)) + b"malloc": 3})
		# Only the command "cook" changes: it has more of the whole, and spends it otherwise.
		for name, cook in ("in", (60, 20)), ("old", (10, 10)):
		    s = Stream("callchain", events=("cycles", "instructions"))
		    s.execve(1, "app")
		    app = s.load(1, "app")
		    for tid, comm, periods in (2, "steady", (5, 15)), (3, "cook", cook), (4, "cook", cook):
		        s.comm(1, comm, tid)
		        for function, period in zip(("one", "two"), periods):
		            s.sample(1, period, app[function] + 8, app["main"] + 8, tid=tid)
		    s.sample(1, 9, app["main"] + 8, tid=2, event=1)
		    s.save(name)
		s = Stream("callchain")
		for pid in range(1, 40):
		    s.comm(pid, f"job{pid}")
		    s.sample(pid, pid, 0x1000)
		s.save("unknown")
		many_threads(4000).save("short")
		s = Stream()
		for tid in [*range(1, 3001)] * 2:
		    s.sample(1, tid, 0x1000, tid=tid)
		s.save("lasting")
	EOF
	pdhist -q --kallsyms names.syms <names.pipe >names.hist &&
	pdprint -o names.html <names.hist && pdprint -o names.svg <names.hist &&
	pdhist <old.pipe >old.hist && pdhist --detail <in.pipe | pdprint --diff old.hist -o diff.html &&
	(for name in in unknown short lasting; do
		pdhist -q --detail <$name.pipe | pdprint -o $name.html || exit
	done)
}

browse_choices() {
	synthesize <<-\EOF
		from browser import Browser
		from pictures import *

		with Browser(1280, 800) as b:
		    for name, status, above, below in (("names.svg", "#status", ".top", "svg"),
		                                       ("names.html", "#matched", "#top .bar", "#graph")):
		        b.open(name)
		        b.press("/", *"alloc")
		        assert b.text(status) == "Matched: 3.00%"
		        match, = b.each(".match", "e.getBoundingClientRect().toJSON()")
		        top, bottom = (b.each(part, "e.getBoundingClientRect().bottom")[0] for part in (above, below))
		        assert top - 1 <= match["top"] < match["bottom"] <= min(bottom, 800), (name, match, top, bottom)
		        b.press(*"ator<int")
		        assert b.text(status) == "Matched: 75.00%"

		    # A command is compared with itself, and nothing else is compared at all.
		    for threads, comm in ("2", "steady"), ("3,4", "cook"):
		        b.open("diff.html#threads=" + threads)
		        subprocess.run(f"pdhist -e cycles -c {comm} <old.pipe >part.hist", shell=True, check=True)
		        want = tsv(f"pdhist -e cycles -c {comm} <in.pipe", "--diff part.hist --percentage relative")
		        assert len(want) == 2 and {r["symbol"]: float(r["change"]) for r in want} == \
		            {r["Symbol"]: float(r["Change"]) for r in b.rows("rows") if r["Symbol"] != "main"}
		        assert b.each("#unmatched", "e.hidden") == [True]
		    b.click("#lanes label .faint", "4")
		    assert "Change" not in b.rows("rows")[0] and not b.each("#boxes [class^=r], #boxes [class^=b]")
		    assert b.each("#unmatched", "e.hidden") == [False]

		    # The pane follows the first row, until a function is chosen and while that has a cost.
		    b.open("in.html")
		    assert b.text("#function") == "one"
		    b.click("#lanes label .faint", "2")
		    assert b.text("#function") == "two"
		    b.click("#rows .body .row div", "one")
		    b.click("#everything")
		    b.click("#lanes label .faint", "2")
		    assert b.text("#function") == "one"
		    b.value("document.getElementById('event').focus()")
		    b.press("ArrowDown")
		    assert b.text("#function") == "main"
		    b.open("in.html#event=instructions&threads=3")
		    assert b.text("#function") == "No samples in what is chosen"
		    assert b.each("#breakdown", "e.offsetWidth") == [0]

		    b.open("short.html#split=command")
		    assert b.each("#lanes label") == ["server1000, 4,002 threads", "server1000", "acceptor1001",
		                                      *(f"worker{n}1,000 short-lived" for n in range(4))]
		    b.click("#lanes label .name", "worker1")
		    want, = tsv("pdhist -q -c worker1 <short.pipe")
		    assert [(r["Command"], r["Samples"]) for r in b.rows("rows")] == [("worker1", f"{int(want['samples']):,}")]
		    assert b.value("location.hash") == "#groups=1&split=command" and f"{want['overhead']}% of the" in b.text("#chosen")

		    b.open("lasting.html")
		    b.value("document.getElementById('lanes').scrollTop = 1e6")
		    b.until("document.querySelector('.stack > :last-child .faint').textContent == '3000'")
		    assert len(b.each("#lanes canvas")) < 20
		    b.click("#lanes label .faint", "3000")
		    assert "thread 3000" in b.text("#chosen") and b.rows("rows")[0]["Samples"] == "2"
	EOF
}
test_in_browsers 'a match scrolls into view, commands compare with themselves, and lanes choose threads' '
	given pictures && browse_choices
'

browse_narrow() {
	synthesize <<-\EOF
		from browser import Browser

		with Browser(390, 700) as b:
		    for name in "unknown.html", "diff.html", "names.html":
		        b.open(name)
		        b.settle()
		        assert b.value("document.documentElement.clientWidth") < 390, "scroll bars take no room"
		        assert b.value("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
		        right = b.each("#rows", "e.getBoundingClientRect().left + e.clientWidth")[0]
		        cells = b.each("#rows .head > div, #rows .body > :first-child > div",
		                       "e.getBoundingClientRect().toJSON()")
		        assert len(cells) >= 10 and all(c["width"] > 60 and c["right"] <= right + 1 for c in cells), cells
		        assert "Total" in b.rows("rows")[0]
		        assert any(b.each("#top .legend", "e.offsetWidth")) or name == "unknown.html"
		    b.open("unknown.html#split=command")
		    assert [(r["Command"], r["Symbol"]) for r in b.rows("rows")][:2] == \
		        [("job39", "[unknown]"), ("job38", "[unknown]")]

		    # Only Chromium can act as a phone, which shrinks what does not ask for its true width.
		    if b.name == "chromium":
		        b.driver.call("Emulation.setDeviceMetricsOverride", width=390, height=700,
		                      deviceScaleFactor=3, mobile=True)
		    b.open("names.svg")
		    assert b.each("#boxes text", "e.getBoundingClientRect().height * visualViewport.scale")[0] >= 11
	EOF
}
test_in_browsers 'at 390 pixels every column and the legend are in sight, and the SVG can be read' '
	given pictures && browse_narrow
'

test_done
