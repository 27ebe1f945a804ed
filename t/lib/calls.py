"""Streams of the entries and returns of calls, as tracepoints give them."""
from __future__ import annotations

import stream as base
from stream import pack

WORD = "unsigned long %s;\toffset:%d;\tsize:8;\tsigned:0;"
ARGS = "unsigned long args[6];\toffset:16;\tsize:48;\tsigned:0;"
SIGNED = "long %s;\toffset:%d;\tsize:8;\tsigned:1;"
PROBE_FIELDS = ["kind", "function", "to", "sp", "caller", *(f"saved{n}" for n in range(1, 7))]
ENTRY, PART, RETURN, JUMP, TIMED, NOT_TAKEN = (1 << n for n in range(6))
# The fields of each event, whose raw data is words from the second on.
FORMATS = {
    "raw_syscalls:sys_enter": [SIGNED % ("id", 8), ARGS],
    "raw_syscalls:sys_exit": [SIGNED % ("id", 8), SIGNED % ("ret", 16)],
    "pd:f": [WORD % ("sp", 8), WORD % ("arg1", 16)],
    "pd:f__return": [WORD % ("sp", 8), SIGNED % ("retval", 16)],
    "probe_x:g": [],
    "probe_x:g__return": [WORD % ("arg1", 8)],
    "pd:calls": [WORD % (name, 8 + 8 * n) for n, name in enumerate(PROBE_FIELDS + ["arg1", "start", "types"])],
    "pd:calls__return": [WORD % (name, 8 + 8 * n) for n, name in enumerate(PROBE_FIELDS + ["retval"])],
    "sched:named": ["char comm[8];\toffset:8;\tsize:8;\tsigned:0;",
                    "__data_loc char[] path;\toffset:16;\tsize:4;\tsigned:0;",
                    "short small;\toffset:20;\tsize:2;\tsigned:1;"],
}
ENTER, LEAVE, F, F_RETURN, G, G_RETURN, CALLS, CALLS_RETURN, NAMED = range(len(FORMATS))
KERNEL_IP = 0xFFFFFFFF81000000


def sized(text: str) -> bytes:
    return pack("Q", len(text)) + text.encode()


class Calls(base.Stream):
    """hit() adds a sample so many microseconds after the last record."""

    def __init__(self, machine: str = "x86_64") -> None:
        super().__init__("callchain", events=list(FORMATS))
        data = b"\x17\x08Dtracing0.6\0" + pack("BBI", pack("H", 1)[1], 8, base.PAGE)
        data += b"header_page\0" + sized("") + b"header_event\0" + sized("") + pack("II", 0, len(FORMATS))
        for n, (name, fields) in enumerate(FORMATS.items()):
            system, event = name.split(":")
            lines = "".join(f"\tfield:{field}\n" for field in fields)
            data += system.encode() + b"\0" + pack("I", 1) + sized(f"name: {event}\nID: {n + 1}\nformat:\n{lines}")
        self.features[base.FEAT_TRACING_DATA] = data + bytes(16)
        self.features[base.FEAT_ARCH] = base.counted(machine)

    def _attr(self, event: int) -> bytes:
        return pack("IIQQQQQ80x", base.TYPE_TRACEPOINT, base.ATTR_SIZE, event + 1, 1,
                    base.BASIC | base.CALLCHAIN | base.RAW, base.FORMAT_ID, base.bit_fields(base.SAMPLE_ID_ALL))

    def hit(self, after: int, event: int, *words: int, pid: int = 1, tid: int = 0,
            stack: tuple[int, ...] = (0x1000,), raw: bytes = b"") -> None:
        self.time += 1000 * after - 1000
        self.sample(pid, 1, *(KERNEL_IP,) * (event <= LEAVE), *stack, tid=tid, event=event)
        raw = bytes(8) + (raw or b"".join(pack("q", word) for word in words))
        raw = raw.ljust(max(68, len(raw) + -(len(raw) + 4) % 8), b"\0")
        self.extend(pack("I", len(raw)) + raw)

    def probe(self, after: int, kind: int, sp: int, value: int = 0, function: int = 1, to: int = 0,
              saved: int = 0, tid: int = 0, start: int = 0) -> None:
        """One of pdrecord's own.  Function N begins at 0x1000 * N, and `value` is arg1 or retval."""
        is_entry = kind & (ENTRY | TIMED) == ENTRY | TIMED
        self.hit(after, CALLS if is_entry else CALLS_RETURN, kind, function, to, sp, 0x9000, saved, 0, 0, 0, 0, 0,
                 value, start, tid=tid, stack=(0x1000 * function - start,))
