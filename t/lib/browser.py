"""Drive headless Chromium with a real mouse and keyboard, through its DevTools pipe."""
from __future__ import annotations

import base64
import json
import select
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-pipe""".split()
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37,
             "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    """Use it in a with statement.  Any error in a page, or any dialog, is an exception."""

    def __init__(self, width: int = 1280, height: int = 800) -> None:
        self.profile = tempfile.mkdtemp()
        flags = FLAGS + [f"--user-data-dir={self.profile}"]
        flags += ["--no-sandbox"]  # which root, a chroot and most containers cannot have
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "-", *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.pending, self.calls = b"", 0
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(domain + ".enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(width, height)

    def __enter__(self) -> Browser:
        return self

    def __exit__(self, *_: object) -> None:
        assert self.process.stdin
        self.process.stdin.close()  # at which it ends
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()
        shutil.rmtree(self.profile, ignore_errors=True)

    def _read(self) -> dict[str, Any]:
        assert self.process.stdout
        while b"\0" not in self.pending:
            assert select.select([self.process.stdout], [], [], 60)[0], "Chromium is silent"
            more = self.process.stdout.read(1 << 16)
            assert more, "Chromium has ended"
            self.pending += more
        text, self.pending = self.pending.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        method = message.get("method")
        assert method not in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"), message
        assert method != "Log.entryAdded" or message["params"]["entry"]["level"] != "error", message
        if method:
            self.events.append(message)
        return message

    def call(self, method: str, **params: object) -> Any:
        assert self.process.stdin
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self._read()).get("id") != self.calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def scheme(self, name: str) -> None:
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": name}])

    def open(self, path: str, scripts: bool = True) -> None:
        """Load a file, which must need no other."""
        url, self.events = Path(path).absolute().as_uri(), []
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.call("Page.navigate", url=url)
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self._read()
        fetched = [event["params"]["request"]["url"] for event in self.events
                   if event["method"] == "Network.requestWillBeSent"]
        assert fetched == [url], fetched
        if scripts:
            self.settle()

    def value(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def settle(self) -> None:
        """Wait until what has happened is on the screen."""
        self.value("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def each(self, selector: str, expression: str = "e.textContent") -> list[Any]:
        """The expression's value for each element e that matches."""
        return list(self.value(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})"))

    def hover(self, selector: str, text: str = "") -> dict[str, float]:
        """Move to the first element that matches, and has that text if one is given."""
        found = self.each(selector, "[e.textContent, e.getBoundingClientRect().toJSON()]")
        box = next(box for content, box in found if text in ("", content))
        point = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)
        return point

    def click(self, selector: str, text: str = "") -> None:
        point = self.hover(selector, text)
        for kind in "mousePressed", "mouseReleased":
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **point)
        self.settle()

    def press(self, *keys: str) -> None:
        """Each is a character, or a name in KEY_CODES."""
        for key in keys:
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
        self.settle()

    def screenshot(self, path: str) -> None:
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
