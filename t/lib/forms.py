"""One seeded recording with every kind of field, in each form that a stage must take; and a
reader for what the stages write."""
from __future__ import annotations

import random
import shutil
import struct
import subprocess
import sys
from pathlib import Path

from stream import (ADDR, ATTR, ATTR_SIZE, AUX, AUXTRACE, AUXTRACE_INFO, BASIC, BRANCH_STACK,
                    CALLCHAIN, CGROUP, CODE_PAGE_SIZE, COMPRESSED, COMPRESSED2, CONTEXT, CPU,
                    DATA_PAGE_SIZE, DATA_SRC, EXCLUDE_KERNEL, FEAT_CMDLINE, FEAT_COMPRESSED,
                    FEAT_DIR_FORMAT, FEAT_HOSTNAME, FEAT_NRCPUS, FEAT_TOTAL_MEM, FEAT_TRACING_DATA,
                    FILE_ATTR_SIZE_AT, FILE_FEATURES_AT, FILE_HEADER_SIZE, FORMAT_ENABLED,
                    FORMAT_ID, FORMAT_RUNNING, FREQ, HEADER_SIZE, ID, IDENTIFIER, IP, MAGIC, PERIOD,
                    PHYS_ADDR, PIE_BASE, PIPE_HEADER_SIZE, PRECISE_IP, RAW, READ, REGS_INTR,
                    REGS_USER, SAMPLE, SAMPLE_ID_ALL, SAMPLE_TIME_AT, STACK_USER, STREAM_ID, TID,
                    TIME, TRACING_DATA, TRAILER_TIME_AT, TRANSACTION, UNKNOWN_TRACE, USER,
                    WANT_COMM, WANT_MMAP, WEIGHT, Stream, bit_fields, byte_order, counted, pack,
                    record)

EVERY_FIELD = (1 << 24) - 1
BRANCH_FLAGS = (1, 1, 1, 1, 16, 4, 2, 4, 3)


class Varied(Stream):
    """Two processes and two events on two CPUs, in valid rounds.  What it means follows from the
    seed alone; with the default fields, its report does not depend on attr_size either."""

    def __init__(self, order: str = "little", seed: int = 0, sample_type: int = BASIC,
                 attr_size: int = ATTR_SIZE, rounds: int = 4, samples: int = 6) -> None:
        byte_order(order)
        super().__init__(events=("cycles:uhpp", "instructions:uhpp"))  # as the attrs imply
        self.order, self.sample_type, self.attr_size = order, sample_type, attr_size
        self.random, self.counts = random.Random(seed), {}
        self.features[FEAT_HOSTNAME] = counted("elsewhere")
        self.features[FEAT_CMDLINE] = pack("I", 2) + counted("perf") + counted("record")
        self.features[FEAT_NRCPUS] = pack("II", 2, 2)
        self.features[FEAT_TOTAL_MEM] = pack("Q", 0x123456)
        self.execve(1, "first")
        self.mmap(1, PIE_BASE, 0x1000, 0, "/example/first")
        self.fork(1, 2)
        for turn in range(rounds):
            start = self.time
            for self.cpu in 0, 1:
                self.time = start
                self.comm(1 + self.cpu, f"task{turn}")
                self.mmap(1 + self.cpu, PIE_BASE + 0x1000, 0x1000, 0, f"/example/lib{turn}.so")
                for _ in range(samples):
                    self.time += self.random.choice((0, 1000, 1500))
                    self.records.append(record(SAMPLE, USER, self._sample()))
            self.time = start + 2000 * samples + 5000
            self.finish_round()

    def _attr(self, event: int) -> bytes:
        flags = EXCLUDE_KERNEL | FREQ | 2 * PRECISE_IP | SAMPLE_ID_ALL
        flags |= 0 if event else WANT_MMAP | WANT_COMM
        extra = self.sample_type != BASIC
        attr = pack("IIQQQQQ24xQQIiQ", 0, self.attr_size, event, 1000, self.sample_type,
                    FORMAT_ENABLED | FORMAT_RUNNING | FORMAT_ID,
                    bit_fields(flags), 8 * extra, 5 * extra, 16 * extra, 0, 3 * extra)
        return attr.ljust(self.attr_size, b"\0")[:self.attr_size]

    def _present(self, *fields: tuple[int, bytes]) -> bytes:
        return b"".join(value for bit, value in fields if self.sample_type & bit)

    def _add(self, kind: int, misc: int, body: bytes, pid: int, tid: int) -> None:
        self.time += 1000
        ident, time = pack("Q", self._id(0)), self.time - 1  # so that no sample ties with it
        self.records.append(record(kind, misc, body + self._present(
            (TID, pack("ii", pid, tid)), (TIME, pack("Q", time)), (ID, ident),
            (STREAM_ID, ident), (CPU, pack("I4x", self.cpu)), (IDENTIFIER, ident))))

    def _sample(self) -> bytes:
        below = self.random.randrange
        ident, pid, period = self._id(below(2)), 1 + below(2), 1 + below(10**6)
        ip, caller = PIE_BASE + below(0x2000), PIE_BASE + below(0x2000)
        self.counts[ident] = self.counts.get(ident, 0) + period
        flags = bit_fields(below(1 << 33), BRANCH_FLAGS)

        def words(count: int = 1) -> bytes:
            return b"".join(pack("Q", below(1 << 40)) for _ in range(count))

        return self._present(
            (IDENTIFIER, pack("Q", ident)), (IP, pack("Q", ip)), (TID, pack("ii", pid, pid)),
            (TIME, pack("Q", self.time)), (ADDR, words()), (ID, pack("Q", ident)),
            (STREAM_ID, pack("Q", ident)), (CPU, pack("I4x", self.cpu)),
            (PERIOD, pack("Q", period)),
            (READ, pack("Q", self.counts[ident]) + words(2) + pack("Q", ident)),
            (CALLCHAIN, pack("4Q", 3, CONTEXT[USER], ip, caller)),
            (RAW, pack("I", 12) + b"opaque bytes"),
            (BRANCH_STACK, pack("4Q", 1, caller, ip, flags)),
            (REGS_USER, pack("Q", 2) + words(2)),
            (STACK_USER, pack("Q16sQ", 16, b"a stack dump", 8)),
            (WEIGHT, words()), (DATA_SRC, words()), (TRANSACTION, words()),
            (REGS_INTR, pack("Q", 2) + words(2)), (PHYS_ADDR, words()), (CGROUP, words()),
            (DATA_PAGE_SIZE, words()), (CODE_PAGE_SIZE, words()),
            (AUX, pack("Q8s", 8, b"some aux")))

    def add_aux(self, payload: bytes, kind: int = UNKNOWN_TRACE) -> None:
        self.records.append(record(AUXTRACE_INFO, 0, pack("I4x", kind)))
        self.records.append(record(AUXTRACE, 0, pack("3Q4I", len(payload), 0, 0, 0, 1, 0, 0))
                            + payload)

    def tracing_data(self) -> bytes:
        text = b"name: tick\nID: 1\nformat:\n\nprint fmt: \"\"\n"
        data = (b"\x17\x08\x44tracing0.6\0" + pack("BBI", self.order == "big", 8, 4096)
                + b"header_page\0" + pack("Q", 0) + b"header_event\0" + pack("QII", 0, 0, 1)
                + b"example\0" + pack("IQ", 1, len(text)) + text + pack("IIQ", 0, 0, 0))
        return data + bytes(-len(data) % 8)

    def pack_with_zstd(self, step: int, kind: int) -> None:
        """As compress(), but with a real encoder, and the wrappers cut its blocks anywhere."""
        data, self.records = zstd(b"".join(self.records)), []
        for at in range(0, len(data), step):
            body = data[at:at + step]
            if kind == COMPRESSED2:
                body = pack("Q", len(body)) + body + bytes(-len(body) % 8)
            self.records.append(record(kind, 0, body))
        self.features[FEAT_COMPRESSED] = pack("5I", 0, 1, 1, 1, 528384)

    def as_early_file(self) -> bytes:
        """The first mark, and a header that ends before the features' bitmap."""
        data = self.as_file()
        return (b"PERFFILE" + pack("Q", FILE_FEATURES_AT) + data[FILE_ATTR_SIZE_AT:FILE_FEATURES_AT]
                + bytes(FILE_HEADER_SIZE - FILE_FEATURES_AT) + data[FILE_HEADER_SIZE:])

    def as_32_bit_file(self) -> bytes:
        """Only the bitmap, an array of unsigned long, gives the word size away."""
        data = self.as_file()
        bitmap = pack("II", sum(1 << n for n in self._features()), 0)
        return data[:FILE_FEATURES_AT] + bitmap + data[FILE_FEATURES_AT + len(bitmap):]

    def save_folder(self, name: str, kind: int = 0) -> None:
        """As --threads: the first records beside the header, and the others shared out."""
        records = [r for r in self.records if len(r) > HEADER_SIZE]
        Path(name).mkdir()
        for part in range(2):
            self.records = records[3 + part::2]
            if kind:
                self.compress(100, kind)
            Path(name, f"data.{part}").write_bytes(b"".join(self.records))
        self.records, self.features[FEAT_DIR_FORMAT] = records[:3], pack("Q", 1)
        Path(name, "data").write_bytes(self.as_file())


def zstd(data: bytes) -> bytes:
    return subprocess.run(["zstd", "-c"], input=data, check=True, capture_output=True).stdout


def forms(order: str, seed: int = 0, sample_type: int = BASIC) -> dict[str, bytes]:
    """The same recording in each form that is one file."""
    def new(attr_size: int = ATTR_SIZE) -> Varied:
        return Varied(order, seed, sample_type, attr_size)

    s = new()
    made = {"pipe": s.as_pipe(), "file": s.as_file(), "32-bit": s.as_32_bit_file(),
            "pipe.zst": zstd(s.as_pipe()), "file.zst": zstd(s.as_file())}
    for kind in COMPRESSED, COMPRESSED2:
        stored, packed = new(), new()
        stored.compress(1 + seed * 37 % 300 + 52, kind)
        packed.pack_with_zstd(1 + seed * 53 % 300 + 90, kind)
        made[f"stored{kind}.pipe"], made[f"packed{kind}.file"] = stored.as_pipe(), packed.as_file()
    if sample_type == BASIC:
        made["early"] = new(64).as_early_file()
        for n, size in enumerate((64, 72, 80, 96, 104, 112, 120, 136, 256)):
            made[f"attr{size}"] = new(size).as_pipe() if n % 2 else new(size).as_file()
    s.records.insert(0, record(TRACING_DATA, 0, pack("I4x", len(s.tracing_data())))
                     + s.tracing_data())
    made["tracing.pipe"] = s.as_pipe()
    s = new()
    s.features[FEAT_TRACING_DATA] = s.tracing_data()
    made["tracing.file"] = s.as_file()
    return made


def unpack(layout: str, data: bytes, at: int = 0) -> tuple:
    """Of what a stage wrote."""
    return struct.unpack_from((">" if NATIVE == "big" else "<") + layout, data, at)


def kind_of(rec: bytes) -> int:
    return unpack("I", rec)[0]


def records_of(stream: bytes) -> list[bytes]:
    """Split a plain pipe-mode stream that a stage wrote, which must be whole."""
    assert unpack("QQ", stream) == (MAGIC, PIPE_HEADER_SIZE)
    found, at = [], PIPE_HEADER_SIZE
    while at < len(stream):
        kind, _, size = unpack("IHH", stream, at)
        assert size >= HEADER_SIZE
        if kind in (AUXTRACE, TRACING_DATA):
            size += unpack("Q" if kind == AUXTRACE else "I", stream, at + HEADER_SIZE)[0]
        found.append(stream[at:at + size])
        at += size
    assert at == len(stream)
    return found


def kernel_records(records: list[bytes]) -> list[bytes]:
    return [rec for rec in records if kind_of(rec) < ATTR]


def time_of(rec: bytes) -> int:
    """Of a kernel record with the BASIC fields."""
    at = SAMPLE_TIME_AT if kind_of(rec) == SAMPLE else len(rec) + TRAILER_TIME_AT
    return unpack("Q", rec, at)[0]


def run(command: str, data: bytes = b"", status: int = 0) -> bytes:
    """What a command prints for that input, on a pipe."""
    done = subprocess.run(command.split(), input=data, capture_output=True, check=False)
    assert done.returncode == status, (command, done.returncode, done.stderr)
    return done.stdout


# The stages' byte order, which is not Python's if they run under an emulator.
NATIVE = sys.byteorder
if shutil.which("pdinject"):
    _empty = run("pdinject", struct.pack("<QQ", MAGIC, PIPE_HEADER_SIZE))
    NATIVE = "little" if _empty[:1] == b"P" else "big"
