"""Streams whose samples carry more than stream.py's: raw data, branches, or any machine's registers."""
from __future__ import annotations

from collections.abc import Sequence

from stream import (ATTR_BRANCH_TYPE_AT, ATTR_CLOCKID_AT, ATTR_READ_FORMAT_AT, ATTR_SAMPLE_TYPE_AT,
                    ATTR_SIZE_AT, BASIC, CPU, KERNEL, KSYMBOL, SAMPLE, TYPE_HARDWARE, Stream,
                    mode_of, pack, padded, record)


class RichStream(Stream):
    """Its samples have the fixed fields, then whatever `more` selects, as the caller packs it."""

    def __init__(self, more: int = 0, branch_type: int = 0, registers: int = 0, cpu: bool = True,
                 events: Sequence[str] = ("cycles",)) -> None:
        super().__init__(events=events)
        self.more, self.branch_type, self.registers, self.has_cpu = more, branch_type, registers, cpu
        self.kind = TYPE_HARDWARE

    def _attr(self, event: int) -> bytes:
        attr = super()._attr(event)
        fields = (BASIC if self.has_cpu else BASIC & ~CPU) | self.more
        return (pack("I", self.kind) + attr[ATTR_SIZE_AT:ATTR_SAMPLE_TYPE_AT] + pack("Q", fields)
                + attr[ATTR_READ_FORMAT_AT:ATTR_BRANCH_TYPE_AT]
                + pack("QQI", self.branch_type, self.registers, 1024) + attr[ATTR_CLOCKID_AT:])

    def _add(self, kind: int, misc: int, body: bytes, pid: int, tid: int) -> None:
        self.time += 1000
        cpu = pack("I4x", self.cpu) if self.has_cpu else b""
        self.records.append(record(kind, misc, body + pack("iiQ", pid, tid, self.time) + cpu
                                   + pack("Q", self._id(0))))

    def rich_sample(self, pid: int, period: int, ip: int, rest: bytes = b"") -> None:
        self.time += 1000
        body = pack("QQiiQ", self._id(0), ip, pid, pid, self.time)
        body += (pack("I4x", self.cpu) if self.has_cpu else b"") + pack("Q", period)
        self.records.append(record(SAMPLE, mode_of(ip), body + rest))

    def ksymbol(self, address: int, size: int, name: str, gone: bool = False) -> None:
        self._add(KSYMBOL, KERNEL, pack("QIHH", address, size, 1, gone) + padded(name), 0, 0)


def words(*values: int) -> bytes:
    """A count, then the values: a call chain."""
    return pack(f"{len(values) + 1}Q", len(values), *values)


def branches(*entries: tuple[int, int, int]) -> bytes:
    """Each is from, to and flags: 1 mispredicted, 2 predicted."""
    return pack("Q", len(entries)) + b"".join(pack("QQQ", *entry) for entry in entries)
