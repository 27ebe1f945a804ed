#!/bin/sh
test_description="pdprint: the page's threads together, wakers, focus, hiding and bars"
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/browsers.sh
. "$TESTS/lib/browsers.sh"

# pages: in.html, where three workers of two processes run the same code, and a lock's waits have a
# waker; and calls.html, where serve() is slow only when batch() calls it.
pages() {
	program app "handle book seller lock serve web batch" && synthesize <<-\EOF &&
		import random
		from nested import Timed
		random.seed(1)
		s = Stream("callchain")
		s.execve(1, "app")
		app = s.load(1, "app")
		s.fork(1, 5)
		workers = (1, 2), (1, 3), (5, 5)
		for pid, tid in workers:
		    s.comm(pid, f"worker{tid}", tid)
		for n in range(900):
		    pid, tid = random.choice(workers)
		    stack = random.choice(("lock book handle", "book handle", "handle", "lock seller")) if n < 600 else "seller"
		    s.time += 10**6
		    s.sample(pid, random.randint(1, 999), *(app[f] + 8 for f in (stack + " main").split()), tid=tid)
		s.save()

		s = Timed("callchain")
		app = s.load(1, "app")
		for n in range(100):
		    caller, length = ("batch", 40000) if n in (90, 95) else ("web", 100 + n)
		    s.call(length, *(app[f] + 8 for f in ("serve", caller, "main")))
		s.save("calls")
	EOF
	pdhist -q --detail <in.pipe >in.hist && pdprint -o in.html <in.hist &&
	pdhist -q --detail --latency <calls.pipe | pdprint -o calls.html &&
	printf '%s\n' "main;handle;book;lock;[woken by b];seller;handle;do_exit 400" "main;handle;book 700" "main;seller 50" |
	pdhist >wakers.hist && pdprint -o wakers.html <wakers.hist && pdprint -o wakers.svg <wakers.hist
}

test_expect_success "under --children, a waker's frames get none of the wait" '
	given pages && rows symbol,children_period --children -i wakers.hist >actual &&
	grep -x "seller | 50" actual && grep -x "handle | 1100" actual && grep -xF "[woken by b] | 400" actual
'

browse() {
	synthesize <<-\EOF
		from browser import Browser
		from pictures import *

		def agrees(flags, *keys):
		    want = tsv(f"pdhist -q --children -s {','.join(keys + ('symbol',))} {flags} <in.pipe")
		    columns = [{"comm": "Command", "tgid": "Process"}[key] for key in keys]
		    assert want and sorted((r["Symbol"], r["Self"], r["Total"], *(r[c].split()[-1] for c in columns))
		                           for r in b.rows("rows")) == \
		        sorted((r["symbol"], r["overhead"] + "%", r["children_overhead"] + "%", *(r[k] for k in keys))
		               for r in want), (flags, b.rows("rows"), want)

		def choose(name):
		    b.click("#rows .body .row div", name)

		def bright(lane):
		    """The slices of a lane that have anything in full colour, as fractions of its width."""
		    return b.each("#lanes canvas", """[...Array(e.width).keys()].filter(x =>
		        e.getContext("2d").getImageData(x, e.height - 1, 1, 1).data[3] > 200).map(x => x / e.width)""")[lane]

		with Browser(1280, 1200) as b:
		    b.open("in.html")
		    agrees("")
		    assert b.each("#boxes text").count("handle") == 1
		    assert b.each("#lanes .process .name") == ["process"]
		    b.open("in.html#split=command")
		    agrees("", "comm")
		    assert b.each("#boxes text").count("handle") == 3
		    b.open("in.html#split=process")
		    agrees("", "tgid")

		    # Focus and hiding combine, and the link keeps them and the chosen row.
		    b.open("in.html")
		    choose("book")
		    b.click("#focus")
		    agrees("--focus book")
		    choose("lock")
		    b.click("#hide")
		    choose("handle")
		    b.open("in.html" + b.value("location.hash"))
		    agrees("--focus book --hide lock")
		    assert b.text("#function") == "handle" and "lock" not in b.each("#boxes text")
		    b.click("#shaping button")
		    agrees("--hide lock")

		    # The chosen function, or a search, stands out in the lanes, and the pane follows the search.
		    b.open("in.html")
		    assert max(bright(0)) > 0.9
		    choose("book")
		    assert 0.6 < max(bright(0)) < 0.7 and "book" in b.text("#marked")
		    b.press("/", *"seller ")
		    assert max(bright(0)) > 0.9 and b.text("#function") == "seller"
		    b.hover("#lanes canvas")
		    assert b.each(".tip div")[0] == "process 1, 2 threads" and b.each(".tip div")[3].startswith("most in ")

		    # A box that the chosen threads lack does not vanish in silence.
		    b.open("in.html#split=command")
		    b.click("#boxes text", "worker2")
		    b.click("#lanes label .faint", "3")
		    assert "worker2is not there" in b.text("#box")

		    b.open("calls.html")
		    choose("serve")
		    assert [r["Callers"] for r in b.rows("callers")] == ["batch", "web"]
		    b.click("#distribution button:last-child")
		    assert [(r["Callers"], r["Share time"]) for r in b.rows("callers")] == [("batch", "80.0 ms")]
		    assert b.text("#summary").startswith("2 samples") and len(bright(0)) == 2
		    b.press("Escape")
		    assert b.text("#summary").startswith("100 samples")

		    # No number stands under the heading of another without a label of its own.
		    for width in 1280, 900:
		        b.resize(width, 1200)
		        b.open("calls.html")
		        assert not b.each("#rows .body .amount:not([data-label]):not(:empty)", "e.offsetTop > 9 || null").count(True)

		    b.open("wakers.html")
		    choose("handle")
		    assert [(r["Callees"], r["Share"]) for r in b.rows("callees")] == [("book", "95.65%")]
		    assert "recursive" not in b.text("#cost")
		    b.press("/", *"seller")
		    assert b.text("#matched") == "Matched: 4.35%; as a waker, 34.78%"
		    b.press("Escape")
		    b.click("#invert")
		    assert b.each("#boxes text")[:3] == ["all", "[woken by b]", "book"] and "do_exit" not in b.each("#boxes text")

		    # A bar is given up when its row goes, since it would keep nothing.
		    b.open("calls.html")
		    b.click("#distribution button:last-child")
		    b.click("#hide")
		    assert b.text("#summary").startswith("100 samples") and len(b.each("#shaping button")) == 1
		    for control in "event", "runtime":
		        b.open("calls.html")
		        b.click("#distribution button:last-child")
		        b.value(f"document.getElementById('{control}').dispatchEvent(new Event('change'))")
		        assert not b.each("#shaping button")

		    # Focus is not offered where it would keep nothing.
		    b.open("wakers.html")
		    b.click("#boxes text", "do_exit")
		    assert b.text("#function") == "do_exit" and b.each("#focus", "e.hidden") == [True]
		    choose("seller")
		    assert b.each("#focus", "e.hidden") == [False]

		    b.open("wakers.svg#search=do_exit")
		    assert b.text("#status") == "Matched: 0.00%; as a waker, 34.78%"

		    # What a damaged link says of a row or a bar is ignored.
		    for link in "row=0", "row=-4", "calls=5", "calls=-3,1,1,1", "calls=99999,1,1,1":
		        b.open("calls.html#" + link)
		        assert b.text("#function") == "serve" and not b.each("#shaping button"), link

		    # A timed call may have been waiting, so its lane does not say that it ran.
		    b.open("calls.html")
		    point = b.hover("#lanes canvas")
		    left, width = b.each("#lanes canvas", "(r => [r.left, r.width])(e.getBoundingClientRect())")[0]
		    b.driver.mouse("move", left + width * max(bright(0)) + 1, point["y"], False)
		    b.settle()
		    assert b.each(".tip div")[1].endswith(("us", "ms")) and not any(b.each(".times > span", "e.title"))

		    # A long title leaves the controls on its line, and a long file's name leaves its line's number.
		    b.resize(1280, 1200)
		    b.open("in.html")
		    b.value("document.getElementById('title').textContent = 'long '.repeat(60)")
		    assert b.each("#search", "e.offsetTop")[0] < 20
		    b.resize(900, 1200)
		    b.open("calls.html")
		    b.value("document.querySelector('#lines .body .row > :last-child').innerHTML = "
		            "'<span class=dot></span>futex-internal.h:146'")
		    assert b.each("#lines .body .row > :last-child", "e.scrollWidth <= e.clientWidth")[0]
		    assert "Total time" in b.each("#lines .head button")  # a bare Time would stand under Self
	EOF
}
test_in_browsers 'the figures are those of pdhist, however the page is shaped' '
	given pages && browse
'

test_done
