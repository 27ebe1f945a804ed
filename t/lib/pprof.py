"""Print a gzipped pprof profile from standard input: its types, mappings and samples."""
import gzip
import sys
from collections import defaultdict
from collections.abc import Iterator


def numbers(data: Iterator[int]) -> Iterator[int]:
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def message(data: bytes) -> dict[int, list]:
    fields: dict[int, list] = defaultdict(list)
    source = iter(data)
    for tag in (stream := numbers(source)):
        value = next(stream)
        fields[tag >> 3].append(bytes(next(source) for _ in range(value)) if tag & 7 == 2 else value)
    return fields


def one(fields: dict[int, list], number: int) -> int:
    return fields[number][0] if fields[number] else 0


profile = message(gzip.decompress(sys.stdin.buffer.read()))
text = [string.decode() for string in profile[6]]
locations, functions = ({one(m, 1): m for m in map(message, profile[n])} for n in (4, 5))
for kind in map(message, profile[1]):
    print("type", text[one(kind, 1)], text[one(kind, 2)])
for mapping in map(message, profile[3]):
    print("mapping", text[one(mapping, 5)], text[one(mapping, 6)])
for sample in map(message, profile[2]):
    lines = [message(locations[n][4][0]) for n in numbers(iter(sample[1][0]))]
    print("sample", *numbers(iter(sample[2][0])),
          *(f"{text[one(functions[one(line, 1)], 2)]}:{one(line, 2)}" for line in lines),
          *(f"{text[one(m, 1)]}={text[one(m, 2)] or one(m, 3)}" for m in map(message, sample[3])))
