#!/bin/sh
test_description='pdprint: threads, time, lines and changes in the page, against tsv'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/browsers.sh
. "$TESTS/lib/browsers.sh"

# pages: of in.pipe, where three threads of two commands run for two seconds, and of old.pipe.
pages() {
	functions one two three gone main >app.c && gcc -g -O0 -fPIC -pie -Wl,--build-id -o app app.c &&
	synthesize <<-\EOF &&
		import random
		from pictures import save_stacks
		random.seed(1)
		for name, leaves in ("in", ["one", "two", "three"]), ("old", ["one", "one", "two", "gone"]):
		    s = Stream("callchain", events=("cycles", "instructions"))
		    s.execve(71, "app")
		    loaded = s.load(71, "app")
		    app = {f: loaded[f] for f in leaves + ["main"]}
		    s.fork(71, 71, tid=72)
		    s.fork(71, 73)
		    s.comm(73, "child")
		    for n in range(1500):
		        pid, tid = random.choice(((71, 71), (71, 72), (73, 73)))
		        stack = random.choices(leaves[:2 + n // 500], k=random.randint(1, 3)) + ["main"]
		        s.sample(pid, random.randint(1, 5000), *(app[f] + random.choice((4, 8)) for f in stack),
		                 tid=tid, event=int(n % 4 == 0))
		        s.time += 1333333
		    s.save(name)
		save_stacks("names", {b"main;operator()": 69, b"main;operator new": 14, b"main;other": 17})
	EOF
	pdhist <old.pipe >old.hist && pdhist --detail <in.pipe >in.hist &&
	pdprint -o in.html <in.hist && pdprint --diff old.hist -o diff.html <in.hist &&
	pdhist --detail -s pid,sym <in.pipe | pdprint -o threads.html &&
	pdhist --detail --children -S main,one <in.pipe | pdprint -o callers.html &&
	pdhist --tid 72 <in.pipe | pdprint -o plain.html &&
	pdhist -q --kallsyms names.syms <names.pipe | pdprint -o names.html
}

browse() {
	synthesize "$(built_with libdw && echo lines)" <<-\EOF
		import csv, subprocess, sys
		from browser import Browser

		def tsv(flags, printing="--percentage relative"):
		    command = f"pdhist {flags} <in.pipe | pdprint --format tsv {printing}"
		    text = subprocess.check_output(command, shell=True, text=True)
		    return list(csv.DictReader(text.splitlines(), delimiter="\t"))

		LINES = bool(sys.argv[1])
		assert LINES == ("app.c" in str(tsv("-s srcline")))

		def share(text):
		    return float(text.rstrip("%"))

		with Browser(1400, 1300) as b:
		    def rows(grid):
		        return b.each(f"#{grid} .body .row", "[...e.children].map(cell => cell.textContent)")

		    def text(selector):
		        return b.each(selector)[0]

		    def agrees(flags, event="cycles"):
		        flags += f" -e {event}"
		        want = tsv(flags + " --children")
		        whole = sum(int(r["period"]) for r in want)
		        assert want and sorted(rows("rows")) == sorted(
		            [f"{100 * int(r['period']) / whole:.2f}%", f"{share(r['children_overhead']):.2f}%",
		             f"{int(r['samples']):,}", r["comm"], r["dso"], r["symbol"]] for r in want), flags
		        assert text("#summary").startswith(f"{sum(int(r['samples']) for r in want):,} samples")

		        # The pane is for one row, and its parts add up although the function recurses.
		        b.click("#rows .body .row div", "two")
		        own, total, _, comm, _, _ = b.each("#rows [aria-selected=true] > div")
		        assert text("#cost").startswith(f"self {own} · total {total} · command {comm}")
		        assert abs(sum(share(r[0]) for r in rows("callers")) - share(total)) < 0.03
		        assert abs(sum(share(r[0]) for r in rows("callees")) + share(own) - share(total)) < 0.03
		        assert abs(sum(share(r[0]) for r in rows("lines")) - share(total)) < 0.03 or not LINES
		        hot = {}
		        for r in tsv(flags + " -s comm,sym,srcline,addr"):
		            if (r["comm"], r["symbol"]) == (comm, "two"):
		                place = r["srcline"] if r["srcline"].startswith("app.c") else r["addr"]
		                hot[place] = hot.get(place, 0) + 100 * int(r["period"]) / whole
		        assert hot and {r[2]: r[1] for r in rows("lines")} == \
		            {place: f"{part:.2f}%" for place, part in hot.items()}, rows("lines")

		    def go(step):
		        b.value(f"""new Promise(done => {{
		            addEventListener("popstate", () => done(1), {{ once: true }}); history.go({step}); }})""")
		        b.settle()

		    def screen():
		        return (rows("rows"), b.each("#boxes text"), text("#chosen"), text("#matched"),
		                b.each("input, select", "[e.value, e.checked]"))

		    b.open("in.html#split=command")
		    assert b.each("#lanes label") == ["app71, 2 threads", "app71", "app72", "child73"]
		    assert b.each("#plain, #filters", "e.offsetWidth") == [0, 0]
		    agrees("")
		    steps = [screen()]

		    lane = b.each("#lanes canvas", "e.getBoundingClientRect().toJSON()")[1]
		    b.drag(*((lane["x"] + part * lane["width"], lane["y"] + 9) for part in (0.25, 0.5)))
		    start, stop = map(float, b.each("#from, #to", "e.value"))
		    assert abs(start - 0.5) < 0.03 and abs(stop - 1) < 0.03, (start, stop)
		    flags = b.each("#chosen", "e.title")[0].removeprefix("pdhist ")
		    agrees(flags)
		    steps.append(screen())

		    b.click("#lanes label .faint", "72")
		    assert "thread 72" in text("#chosen")
		    agrees(flags + " --tid 72")
		    steps.append(screen())

		    b.click("#boxes text", "main")
		    assert text("#box").startswith("main100.00%")
		    steps.append(screen())
		    b.value("document.getElementById('event').focus()")
		    b.press("ArrowDown")
		    assert text("#box").startswith("main100.00%")
		    agrees(flags + " --tid 72", "instructions")
		    steps.append(screen())
		    b.press("/", *"two")
		    steps.append(screen())
		    b.click("#invert")
		    steps.append(screen())
		    link = b.value("location.hash")

		    for step in reversed(steps[:-1]):
		        go(-1)
		        assert screen() == step, (screen(), step)
		    for step in steps[1:]:
		        go(1)
		        assert screen() == step

		    b.open("plain.html")
		    assert "--tid 72" in text("#filters") and "--detail" in text("#plain")
		    assert 0 not in b.each("#plain, #filters", "e.offsetWidth")
		    assert b.each("#timeline", "e.offsetWidth") == [0]
		    b.open("in.html" + link)
		    assert screen() == steps[-1]
		    b.click("#everything")
		    b.click("#lanes .process input")
		    b.press("Escape")
		    agrees("--pid 71", "instructions")

		    # Escape does one thing, and the focus outlives the button that had it.
		    b.click("#boxes text", "one")
		    b.click("summary")
		    b.press("Escape")
		    assert b.each("#header", "e.open") == [False] and text("#box").startswith("one")
		    b.click("#reset")
		    assert b.value("document.activeElement.id") == "boxes" and not text("#box")

		    for width in 390, 600, 900:
		        b.resize(width, 900)
		        b.until(f"innerWidth == {width}")
		        b.settle()
		        b.settle()
		        left, right = b.each("#rows .body .row > :last-child",
		                             "(r => [r.left, r.right])(e.getBoundingClientRect())")[0]
		        assert right - left >= 150 and right <= b.each("#rows", "e.getBoundingClientRect().right")[0], \
		            (width, left, right)
		    b.resize(1400, 1300)

		    # Samples that a filter leaves only to their callers are part of the whole.
		    b.open("callers.html#threads=73&split=command")
		    assert [r[1] for r in rows("rows") if r[5] == "main"] == ["100.00%"]

		    b.open("threads.html#search=73")
		    want = [r for r in tsv("-e cycles -s pid") if r["pid"] == "73"]
		    assert text("#matched") == f"Matched: {share(want[0]['overhead']):.2f}%"
		    b.open("names.html")
		    b.press("/", *"operator()")
		    assert text("#matched") == "Matched: 69.00%" and len(rows("rows")) == 1

		    b.open("diff.html#split=command")
		    want = [(r["comm"], r["symbol"], share(r["change"]))
		            for r in tsv("-e cycles", "--diff old.hist")]
		    shown = [(r[5], r[7], float(r[0])) for r in rows("rows") if r[7] != "main"]
		    assert len(shown) == len(want) == 8 and "gone" in [r[1] for r in shown]
		    for ours, theirs in zip(shown, want):
		        assert ours[:2] == theirs[:2] and abs(ours[2] - theirs[2]) < 0.011, (ours, theirs)
		    b.click("#invert")
		    b.click("#boxes text", "three")
		    assert text("#box").endswith("points, new")

		    b.open("in.html#event=none&zoom=x,99999&range=900,999&threads=5")
		    assert not rows("rows") and not b.each("#boxes rect") and "0.00%" in text("#chosen")
	EOF
}

test_in_browsers 'the page filters as pdhist does, and its URL holds the state' '
	given pages && browse
'

test_expect_success 'the page refuses a baseline that lacks its keys or its stacks' '
	given pages && pdhist -s sym <old.pipe >few && pdhist --no-stacks <old.pipe >flat &&
	test_expect_code 1 pdprint --diff few --format html <in.hist >out 2>err &&
	grep "lacks the key comm" err &&
	test_expect_code 1 pdprint --diff flat --format html <in.hist >out 2>err &&
	grep "stacks on both sides" err
'

test_done
