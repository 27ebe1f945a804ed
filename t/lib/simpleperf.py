"""Write what Android's simpleperf adds to perf.data."""
from __future__ import annotations

from collections.abc import Mapping, Sequence

from stream import ATTR_SIZE, HEADER_SIZE, TYPE_TRACEPOINT, Stream, pack

FILES, INFO, FILES_2 = 128, 129, 132
KALLSYMS, SPLIT, SPLIT_END, UNWINDING_RESULT, OWN_TRACING_DATA = 32769, 32772, 32773, 32776, 32777
OF_KERNEL, OF_MODULE, OF_ELF, OF_DEX, OF_SYMBOL_MAP = range(5)
PROT_JIT, NO_OFFSET, TRACEPOINT_ID = 0x4000, 2**64 - 1, 91
Symbols = Mapping[str, tuple[int, int]]  # address and size


def own_record(kind: int, body: bytes) -> bytes:
    size = HEADER_SIZE + len(body)
    return pack("IHH", kind, size >> 16, size & 0xFFFF) + body


def with_length(data: bytes) -> bytes:
    return pack("I", len(data)) + data + bytes(-len(data) % 64)


def split(whole: bytes, step: int = 65000) -> list[bytes]:
    return [*(own_record(SPLIT, whole[at:at + step]) for at in range(0, len(whole), step)),
            own_record(SPLIT_END, b"")]


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value) if value else b""
    return varint(number << 3 | 2) + varint(len(value)) + value


def entry(feature: int, path: str, kind: int, symbols: Symbols, lowest: int = 0,
          offset: int | None = None) -> bytes:
    if feature == FILES:
        body = path.encode() + pack("xIQI", kind, lowest, len(symbols))
        body += b"".join(pack("QI", *at) + name.encode() + b"\0" for name, at in symbols.items())
        body += b"" if offset is None else pack("Q", offset)
    else:
        body = field(1, path.encode()) + field(2, kind) + field(3, lowest)
        body += b"".join(field(4, field(1, at) + field(2, size) + field(3, name.encode()))
                         for name, (at, size) in symbols.items())
        body += b"" if offset is None else field(6, field(1, offset))
    return pack("I", len(body)) + body


def tracing_data(system: str, name: str, padding: int) -> bytes:
    page = b"".join(b"\tfield: u64 %s;\toffset:%d;\tsize:8;\tsigned:0;\n" % (part, 8 * n)
                    for n, part in enumerate((b"timestamp", b"commit", b"overwrite", b"data")))
    fields = "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
    text = f'name: {name}\nID: {TRACEPOINT_ID}\nformat:\n{2 * fields}print fmt: ""\n'.encode()
    return (b"\x17\x08Dtracing0.5\0" + pack("BBI", 0, 8, 4096)
            + b"header_page\0" + pack("Q", len(page)) + page
            + b"header_event\0" + pack("Q", padding) + bytes(padding) + pack("II", 0, 1)
            + system.encode() + pack("xIQ", 1, len(text)) + text + bytes(8))


class Simpleperf(Stream):
    """It has only file mode, and no EVENT_DESC."""

    def __init__(self, names: Sequence[str] = ("cpu-cycles",), tracepoint: bool = False) -> None:
        super().__init__(events=("cycles", "instructions")[:len(names)])
        self.tracepoint = tracepoint
        self.own = {INFO: b"clockid\0perf\0event_type_info\0"
                    + "\n".join(f"{name},0,0" for name in names).encode() + b"\0"}

    def _attr(self, event: int) -> bytes:
        attr = super()._attr(event)
        head = pack("IIQ", TYPE_TRACEPOINT, ATTR_SIZE, TRACEPOINT_ID)
        return head + attr[len(head):] if self.tracepoint else attr

    def _features(self) -> dict[int, bytes]:
        return {**self.features, **self.own}
