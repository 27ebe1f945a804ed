#!/bin/sh
test_description='pdprint: times, wakers, distributions and dates in the pictures, against tsv'
# shellcheck source=t/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=t/lib/browsers.sh
. "$TESTS/lib/browsers.sh"

# waits: in.pipe, where thread 1 runs, and waits for thread 2 and for timers; and pictures of it.
waits() {
	program app "burn nap lock unlock" && synthesize <<-\EOF &&
		import random
		random.seed(1)
		class Woken(Stream):
		    def _id(self, event):
		        return 0x7064726563000002 if event == 2 else super()._id(event)
		    def _ids(self, event):
		        return pack("QQ", self._id(event), self._id(event) + 9) if event == 2 else super()._ids(event)
		    def _attr(self, event):
		        attr = bytearray(super()._attr(event))
		        attr[:4] = pack("I", TYPE_SOFTWARE)
		        if event == 2:
		            attr[ATTR_SAMPLE_TYPE_AT:ATTR_SAMPLE_TYPE_AT + 8] = pack("Q", BASIC | ADDR | CALLCHAIN | RAW)
		        return bytes(attr)
		EVENTS.update({"cpu-clock": 0, "offcpu-time": 10, "waker": 9})
		s = Woken("callchain", events=["cpu-clock", "offcpu-time", "waker"])
		s.execve(1, "app")
		s.fork(1, 1, 2)
		s.comm(1, "holder", 2)
		s.private(PRIVATE_CLOCK, 1772373630 * 10**9)  # 2026-03-01 14:00:30 UTC
		app = s.load(1, "app")
		burn, nap, lock, unlock, main = (app[name] + 8 for name in "burn nap lock unlock main".split())
		def wait(length, where, waker, *frames):
		    s.time += length
		    chain = [CONTEXT[USER], *frames] if frames else []
		    s.records.append(record(SAMPLE, KERNEL, pack(f"QQiiQQI4xQ{len(chain) + 1}QI12s",
		        s._id(2), 0, 1, 2, s.time, 1, 0, 1, len(chain), *chain, 12, waker)))
		    s.sample(1, length, where, main, event=1)
		for n in range(60):
		    s.time += 10**6
		    s.sample(1, 10**6, burn, main)
		    s.sample(1, 10**6, burn, main, tid=2)
		    wait(int(random.lognormvariate(16, 1)), lock, b"", unlock, main)
		    wait(random.randrange(10**7, 4 * 10**7), nap, b"[timer]")
		s.finish_round()
		s.save()
	EOF
	pdhist --wall --wakers --latency --detail <in.pipe >hist &&
	pdprint -o in.html <hist && pdprint -o in.svg <hist &&
	pdhist -e offcpu-time --latency --no-stacks -s waker <in.pipe | pdprint -o wakers.html &&
	pdhist --wall --interval 1s --detail <in.pipe | pdhist --detail | pdprint -o series.html
}

test_expect_success 'with no scripts, the SVG gives times and has the colours in its key' '
	given waits && synthesize <<-\EOF
		from pictures import *
		lock, = (r for r in tsv("cat hist") if r["symbol"] == "lock")
		titles = [box[0] for box in boxes("in.svg")]
		assert "lock (%s, 60 samples, %s%%)" % (duration(lock["period"]), lock["overhead"]) in titles
		for text in "lock · " + duration(lock["period"]), "mostly waiting", "woken by":
		    assert f">{text}</text>" in Path("in.svg").read_text()
	EOF
'

browse() {
	TZ=Asia/Kolkata synthesize <<-\EOF
		from browser import Browser
		from pictures import *

		FIGURES = "Mean", "p50", "p90", "p99", "Max"

		def agrees(flags):
		    want = {(r["comm"], r["symbol"]): r for r in tsv(f"pdhist --children --latency {flags} <hist")}
		    shown = [row for row in b.rows("rows") if row["Symbol"] != "[waiting]"]
		    assert len(shown) == len(want) > 0, (shown, want)
		    for row in shown:
		        r = want[row["Command"], row["Symbol"]]
		        assert (row["Self time"], row["Total time"]) == (duration(r["period"]), duration(r["children_period"]))
		        assert [row[f] for f in FIGURES] == [r[f.lower()] and duration(r[f.lower()]) for f in FIGURES], (row, r)

		def shown(selector):
		    return [text for text, width in b.each(selector, "[e.textContent, e.offsetWidth]") if width]

		def type_in(selector, text):
		    b.click(selector)
		    b.press("End", *["Backspace"] * 8, *text)

		lock, nap = (next(r for r in tsv("cat hist") if r["symbol"] == name) for name in ("lock", "nap"))
		locked, napped = duration(lock["period"]), duration(nap["period"])
		cost = f"{locked}, {lock['overhead']}%"

		with Browser(1280, 1100) as b:
		    for name, status in ("in.svg", "#status"), ("in.html#split=command", "#matched"):
		        b.open(name)
		        b.hover("#boxes text", f"lock · {locked}")
		        assert b.each(".tip div")[:3] == ["lock", cost + ", 60 samples", f"Woken by holder ({locked})"]
		        b.press("Escape")
		        assert b.each(".tip", "e.hidden") == [True]
		        b.press("/", *"^lock")
		        assert b.text(status) == "Matched: " + cost
		        b.press("Escape")

		    assert shown("#kinds > span") == ["user", "mostly waiting", "woken by"]
		    agrees("")
		    states = {(r["pid"], r["state"]): duration(r["period"]) for r in tsv("pdhist -s pid,state <hist")}
		    lanes = b.each(".stack .times", "[...e.children].map(time => [time.title, time.textContent])")
		    assert lanes[1:] == [[[state, states.get((tid, state), "")] for state in ("running", "waiting")]
		                         for tid in "12"], (lanes, states)

		    b.click("#rows .body .row div", "main")
		    assert b.text("#wakers") == f"Woken by timer ({napped}), holder ({locked})"
		    assert [r["Share time"] for r in b.rows("callees")][:2] == [napped, locked]

		    b.click("#rows .body .row div", "lock")
		    bars = b.each("#distribution button", "[e.children[0].textContent, e.children[1].textContent]")
		    lengths = [int(r["period"]) for r in tsv("pdhist --samples -e offcpu-time -S lock <in.pipe")]
		    assert bars == [[f"{duration(2 ** (n - 1))} to {duration(2 ** n)}",
		                     str(sum(length.bit_length() == n for length in lengths))]
		                    for n in range(min(lengths).bit_length(), max(lengths).bit_length() + 1)], bars

		    # Leaving From leaves To empty, and a range that runs backwards is refused.
		    type_in("#from", "0.2")
		    b.click("#to")
		    assert b.each("#to", "e.value") == [""]
		    b.press(*"0.9", "Enter")
		    start, stop = map(float, b.each("#from, #to", "e.value"))
		    assert abs(start - 0.2) < 0.01 and abs(stop - 0.9) < 0.01, (start, stop)
		    chosen = b.text("#chosen")
		    flags = b.each("#chosen", "e.title")[0].removeprefix("pdhist ")
		    waits = tsv("pdhist --samples -e offcpu-time -S lock <in.pipe")
		    first = min(float(r["time"]) for r in tsv("pdhist --samples <in.pipe"))
		    low, high = (first + float(edge) for edge in flags.split()[1].split(","))
		    inside = [int(r["period"]) for r in waits if low <= float(r["time"]) < high]
		    row, = (r for r in b.rows("rows") if r["Symbol"] == "lock")
		    assert (row["Samples"], row["Max"]) == (str(len(inside)), duration(max(inside))), (row, inside)
		    # A wait counts for the part of it that is within the range.
		    spans = [(float(r["time"]), int(r["period"]) / 1e9) for r in tsv("pdhist --samples -e offcpu-time <in.pipe")]
		    waited = sum(max(0, min(end, high) - max(end - length, low)) for end, length in spans)
		    assert b.each(".stack .times [title=waiting]")[1] == duration(round(1e9 * waited))
		    type_in("#to", "0.1")
		    b.press("Enter")
		    assert "later than From" in b.text("#problem") and b.text("#chosen") == chosen
		    b.click("#everything")
		    assert not b.text("#problem")
		    b.click("#lanes label .faint", "1")
		    agrees("--tid 1")

		    b.open("wakers.html")
		    assert [(r["Waker"], r["Self time"], r["p90"]) for r in b.rows("rows")] == [
		        (r["waker"], duration(r["period"]), duration(r["p90"]))
		        for r in tsv("pdhist -e offcpu-time --latency -s waker <in.pipe")]
		    assert b.text("#function") == "[timer]" and shown("#distribution button")

		    b.open("series.html")
		    assert b.text("#clock .caption") == "2026-03-01 +0530"
		    assert b.each("#clock .track span")[-2:] == ["19:30:31", "19:30:32"], b.each("#clock .track span")
		    # The clock was read a moment before the first sample, so whole seconds nearly line up.
		    lefts = dict(b.each(".axis .track span", "[e.textContent, e.getBoundingClientRect().left]"))
		    assert abs(lefts["19:30:32"] - lefts["2\u00a0s"]) < 2, lefts
	EOF
}
test_in_browsers 'boxes, rows, searches and lanes give times, and waits their wakers' '
	given waits && browse
'

test_done
