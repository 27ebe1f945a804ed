#!/usr/bin/env python3
"""usage: t/bench/pictures.py [STACKS]

Time the flame graph and the page, in pdprint and in Chromium, with 100,000 distinct stacks.
It uses the pdhist and pdprint on PATH.  A browser's time runs until the frame is drawn.
"""
from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "lib"))
from browser import Browser
from pictures import many_stacks, save_stacks


def timed(what: str, action: Callable[[], object]) -> None:
    """Print the median of three."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    print(f"{what:32}{1000 * sorted(times)[1]:6.0f} ms")


def shell(command: str) -> None:
    subprocess.run(command, shell=True, check=True)


def explore(b: Browser, name: str) -> None:
    timed(f"{name}: load", lambda: b.open(name))
    b.value("document.getElementById('boxes').focus()")
    b.press("ArrowUp", "ArrowUp", "ArrowUp")
    timed(f"{name}: zoom", lambda: b.press("Enter"))
    timed(f"{name}: reset zoom", lambda: b.press("Escape"))
    b.press("/")
    timed(f"{name}: a letter of search", lambda: b.press("1"))


with tempfile.TemporaryDirectory() as folder, Browser(1400, 900) as browser:
    os.chdir(folder)
    save_stacks("in", many_stacks(int(sys.argv[1]) if sys.argv[1:] else 100000, 24, 20000))
    shell("pdhist --kallsyms in.syms <in.pipe >in.hist")
    for form, file in ("flamegraph", "in.svg"), ("html", "in.html"):
        timed(f"pdprint --format {form}", lambda: shell(f"pdprint --format {form} <in.hist >{file}"))
        print(f"{file:32}{os.path.getsize(file) / 1e6:6.1f} MB")
        explore(browser, file)
    browser.open("in.html")
    timed("in.html: sort", lambda: browser.click("#rows button", "Symbol"))
    browser.press("/", "Enter")
    timed("in.html: select a row", lambda: browser.press("ArrowDown"))
    timed("in.html: invert", lambda: browser.click("#invert"))
