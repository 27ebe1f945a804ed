"""Streams of timed calls, as pdinject --calls writes them."""
from __future__ import annotations

import stream as base
from stream import pack


class Timed(base.Stream):
    """call() adds the sample of a call that has returned.  Times are microseconds."""

    def __init__(self, *fields: str) -> None:
        super().__init__(*fields, events=["call-time"])

    def _attr(self, event: int) -> bytes:
        chains = base.CALLCHAIN if "callchain" in self.fields else 0
        return pack("IIQQQQQ80x", base.TYPE_SOFTWARE, base.ATTR_SIZE, 10, 1, base.BASIC | chains | base.RAW,
                    base.FORMAT_ID, base.bit_fields(base.SAMPLE_ID_ALL))

    def call(self, length: int, *frames: int, nested: int = 0, recursive: int = 0, arg1: int = 0,
             tid: int = 0) -> None:
        self.time += 1000 * length
        self.sample(1, 1000 * length, *frames, tid=tid)
        raw = pack("Q48xI", arg1, 1)
        if nested or recursive:
            raw += pack("QQ", 1000 * nested, 1000 * recursive)
        self.extend(pack("I", len(raw)) + raw)
