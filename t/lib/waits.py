"""Streams with switch records, and samples at the switches."""
from stream import *

WANT_SWITCHES, SW_CPU_CLOCK, SW_CONTEXT_SWITCHES = 1 << 26, 0, 3
ID_SIZE = 8
BLOCKED, WAKER, SW_BPF_OUTPUT = 1, 2, 10


class Timed(Stream):
    """Its events are the kernel's software ones, and it has switch records."""

    def _attr(self, event):
        config = SW_CPU_CLOCK if self.events[event] == "cpu-clock" else SW_CONTEXT_SWITCHES
        flags = SAMPLE_ID_ALL | WANT_SWITCHES * (event == 0)
        return pack("IIQQQQQ80x", TYPE_SOFTWARE, ATTR_SIZE, config, 1, BASIC | CALLCHAIN,
                    FORMAT_ID, flags)


class Waits(Timed):
    """Process 100 runs "app"; the last event is sampled at switches."""

    def __init__(self, events=("cpu-clock", "context-switches")):
        super().__init__("callchain", events=events)
        self.execve(100, "app")
        self.app = self.load(100, "app")

    def leave(self, name, tid=100, how="out", other=None):
        if name:
            self.sample(100, 1, self.app[name] + 8, self.app["main"] + 8, tid=tid,
                        event=len(self.events) - 1)
        self.switch(100, how, tid, other)

    def wait(self, name, nanoseconds, tid=100, how="out", other=None):
        self.leave(name, tid, how, other)
        self.time += nanoseconds - 1000
        self.cpu ^= 1
        self.switch(100, "in", tid, other)


class MadeUp(Waits):
    """With the events that pdrecord writes itself."""

    def __init__(self):
        super().__init__(("cpu-clock", "blocked", "waker", "context-switches"))

    def _id(self, event):
        return 0x7064726563000000 + event if event in (BLOCKED, WAKER) else super()._id(event)

    def _ids(self, event):
        return pack("Q", self._id(event)) * CPUS if event in (BLOCKED, WAKER) else super()._ids(event)

    def _attr(self, event):
        attr = super()._attr(event)
        return attr[:8] + pack("Q", SW_BPF_OUTPUT) + attr[16:] if event in (BLOCKED, WAKER) else attr

    def seen(self, event, name, tid=100):
        self.sample(100, 1, self.app[name] + 8, self.app["main"] + 8, tid=tid, event=event)


class WaitsWithoutIds(Waits):
    """As perf records a sole event."""

    def __init__(self):
        super().__init__(("context-switches",))

    def _attr(self, event):
        attr = super()._attr(event)
        fields = pack("Q", BASIC & ~IDENTIFIER | CALLCHAIN)
        return attr[:ATTR_SAMPLE_TYPE_AT] + fields + attr[ATTR_READ_FORMAT_AT:]

    def save(self, name="in"):
        for n, old in enumerate(self.records):
            kind, misc = struct.unpack_from("<IH", old)
            body = old[HEADER_SIZE:]
            self.records[n] = record(kind, misc, body[ID_SIZE:] if kind == SAMPLE else body[:-ID_SIZE])
        super().save(name)
