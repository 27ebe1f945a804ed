"""Headless Chromium, through its DevTools pipe.  browser.py says what each method is for."""
from __future__ import annotations

import json
import select
import subprocess
from typing import Any

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --remote-debugging-pipe""".split()
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowLeft": 37,
             "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Backspace": 8}


class Chromium:
    def __init__(self, profile: str) -> None:
        flags = FLAGS + [f"--user-data-dir={profile}"]
        flags += ["--no-sandbox"]  # which root, a chroot and most containers cannot have
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null', "-", *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.pending, self.calls = b"", 0
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []

    def start(self) -> None:
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(domain + ".enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def stop(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()  # at which it ends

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

    def load(self, url: str, scripts: bool) -> list[str]:
        self.events = []
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.call("Page.navigate", url=url)
        while not any(event["method"] == "Page.loadEventFired" for event in self.events):
            self._read()
        return [event["params"]["request"]["url"] for event in self.events
                if event["method"] == "Network.requestWillBeSent"]

    def value(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True,
                          awaitPromise=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def mouse(self, action: str, x: float, y: float, held: bool) -> None:
        kind = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased"}[action]
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, buttons=int(held),
                  button="left" if held or action == "up" else "none",
                  clickCount=int(action != "move"))

    def key(self, key: str) -> None:
        text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                      windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def picture(self) -> str:
        return str(self.call("Page.captureScreenshot")["data"])
