"""Write pprof profiles, for tests and benchmarks."""


def varint(value: int) -> bytes:
    value &= (1 << 64) - 1
    out = bytearray()
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    return bytes(out + bytes([value]))


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


class Profile:
    """A location is "name:line", or several of those joined by "<", the innermost first."""

    def __init__(self, *types: str, period: int = 0, period_type: str = "") -> None:
        self.strings = {"": 0}
        self.locations: dict[str, int] = {}
        self.functions: dict[str, int] = {}
        self.head = b"".join(field(1, self.type(name)) for name in types)
        self.tail = bytearray(field(3, field(1, 1) + field(5, self.string("/srv/app"))))
        if period:
            self.tail += field(11, self.type(period_type)) + field(12, period)
        self.samples: list[bytes] = []

    def string(self, text: str) -> int:
        return self.strings.setdefault(text, len(self.strings))

    def type(self, text: str) -> bytes:
        name, unit = text.split("/")
        return field(1, self.string(name)) + field(2, self.string(unit))

    def function(self, name: str) -> int:
        if name not in self.functions:
            self.functions[name] = number = len(self.functions) + 1
            self.tail += field(5, field(1, number) + field(2, self.string(name)) + field(4, self.string("app.go")))
        return self.functions[name]

    def location(self, text: str) -> int:
        if text not in self.locations:
            self.locations[text] = number = len(self.locations) + 1
            lines = b"".join(field(4, field(1, self.function(name)) + field(2, int(line)))
                             for name, line in (part.split(":") for part in text.split("<")))
            self.tail += field(4, field(1, number) + field(2, 1) + field(3, 4096 + number) + lines)
        return self.locations[text]

    def sample(self, stack: str, *values: int, **labels: str) -> bytes:
        body = field(1, b"".join(varint(self.location(text)) for text in stack.split()))
        body += b"".join(field(2, value) for value in values)
        for key, text in labels.items():
            body += field(3, field(1, self.string(key)) + field(2, self.string(text)))
        self.samples.append(field(2, body))
        return self.samples[-1]

    def bytes(self) -> bytes:
        return b"".join([self.head, *self.samples, self.tail, *(field(6, text.encode()) for text in self.strings)])
