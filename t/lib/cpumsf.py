"""Write s390 CPU-MSF recordings, block by block.  Importing it selects big-endian order."""
from __future__ import annotations

from collections.abc import Sequence

from stream import (AUXTRACE, AUXTRACE_INFO, AUX_RECORD, BASIC, FEAT_ARCH, FEAT_CPUID, FORMAT_ID,
                    FREQ, IDENTIFIER, ID_INDEX, KERNEL, RAW, S390_CPUMSF, SAMPLE, SAMPLE_ID_ALL,
                    WANT_COMM, WANT_MMAP, Stream, bit_fields, byte_order, counted, pack, record)

byte_order("big")
BLOCK_SIZE, TRAILER_AT, ENTRY_SIZE = 4096, 4032, 32
CLOCK_BASE = 2**64 - 12345  # so that the clock has wrapped since
STEP = 250_000  # nanoseconds between entries, at the default frequency


def entry(address: int, tid: int = 1, flags: int = 0x28, level: int = 0x40, asn: int = 0xFFFF,
          guest: int = 0, code: int = 1) -> bytes:
    """A basic entry, by default a valid one from the host's user mode."""
    return pack("HBBBxHQQII", code, 2, flags, level, asn, address, guest, 1 << 31, tid)


def block(time: int, entries: Sequence[bytes], diagnostic: int = 159, flags: int = 0xA0,
          sizes: tuple[int, int] | None = None, overflow: int = 0, clock: bool = True) -> bytes:
    pairs = b"".join(e + pack("H", 0x8005).ljust(diagnostic, b"\0") for e in entries)
    stamp = bytes(1 if flags & 0x20 else 0) + pack("Q", (CLOCK_BASE - -time * 512 // 125) % 2**64)
    assert len(pairs) <= TRAILER_AT
    return pack(f"{TRAILER_AT}sB3xHHQ32sB7xQ", pairs, flags, *(sizes or (ENTRY_SIZE, diagnostic)),
                overflow, stamp, clock << 7, CLOCK_BASE)


class Sampling(Stream):
    """A recording of rbd000, and of counter sets as a second event if asked."""

    def __init__(self, cpus: int = 2, machine: int = 3906, frequency: bool = True,
                 exclude: int = 0, counters: bool = False, identifier: bool = True) -> None:
        super().__init__(events=("rbd000", "cpum_cf_diag/CF_DIAG/")[:1 + counters])
        self.flags = frequency * FREQ | exclude | SAMPLE_ID_ALL | WANT_MMAP | WANT_COMM
        self.fields_sampled = BASIC if identifier else BASIC & ~IDENTIFIER
        self.features[FEAT_ARCH] = counted("s390x")
        self.features[FEAT_CPUID] = counted(f"IBM,{machine},704,M03")
        index = b"".join(pack("QQQq", 100 + cpu, cpu, cpu, -1) for cpu in range(cpus))
        self.records += [record(ID_INDEX, 0, pack("Q", cpus) + index),
                         record(AUXTRACE_INFO, 0, pack("I4x", S390_CPUMSF))]

    def _attr(self, event: int) -> bytes:
        return pack("IIQQQQQ80x", 4 + 5 * event, 128, (0xBD000, 0xBC000)[event], 10**9 // STEP,
                    self.fields_sampled | event * RAW, FORMAT_ID, bit_fields(self.flags))

    def blocks(self, cpu: int, data: bytes, queue: int | None = None) -> None:
        head = pack("3QIiI4x", len(data), 0, 0, cpu if queue is None else queue, -1, cpu)
        self.records.append(record(AUXTRACE, 0, head) + data)

    def truncated(self) -> None:
        self._add(AUX_RECORD, 0, pack("3Q", 0, 4096, 1), 1, 1)

    def counter_sets(self, *sets: Sequence[int]) -> bytes:
        """Add a sample, and return its raw data without the padding."""
        raw = b"".join(pack(f"4H{len(s)}Q", 0xFEEF, n, len(s), 0, *s) for n, s in enumerate(sets))
        raw += pack("QHHIQ24xQH6x", 3 << 62, 3, 5, 5000, 77, CLOCK_BASE, 0x3906)
        body = pack("QQiiQI4xQI", self._id(1), 0, 1, 1, self.time, self.cpu, 1, len(raw) + 4)
        self.records.append(record(SAMPLE, KERNEL, body + raw + bytes(4)))
        return raw
