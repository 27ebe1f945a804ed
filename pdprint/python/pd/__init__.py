"""Linux profiles as Python objects.  It runs pd's programs, from PATH; see pd(3)."""
from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any, Generator, Mapping, NamedTuple, Sequence

from ._control import region, tell
from ._pipeline import Error, StageWarning, run

__all__ = ["Count", "Error", "Frame", "Row", "Sample", "Source", "StageWarning", "read", "record",
           "region", "tell"]


class Frame(NamedTuple):
    symbol: str
    dso: str
    addr: int | None
    file: str | None
    line: int | None
    inlined: bool


class Sample(NamedTuple):
    event: str
    time: float
    period: int
    comm: str
    pid: int
    tid: int
    cpu: int
    addr: int
    symbol: str
    dso: str
    stack: tuple[Frame, ...]


class _Row(NamedTuple):
    event: str
    overhead: float
    samples: int
    period: int
    children_period: int | None
    keys: Mapping[str, str | int | float]


class Row(_Row):
    """A tuple of six.  The durations are attributes outside the tuple, in nanoseconds."""

    mean: int | None = None
    p50: int | None = None
    p90: int | None = None
    p99: int | None = None
    max: int | None = None


class Count(NamedTuple):
    event: str
    time: float
    value: float | None
    unit: str
    enabled: int
    running: int


def _frame(o: dict[str, Any]) -> Frame:
    return Frame(o["symbol"], o["dso"], int(o["addr"], 16) if "addr" in o else None,
                 o.get("file"), o.get("line"), o.get("inlined", False))


def _row(o: dict[str, Any]) -> Row:
    o.pop("children_overhead", None)
    row = Row(o.pop("event"), o.pop("overhead"), o.pop("samples"), o.pop("period"),
              o.pop("children_period", None), o)
    if "mean" in o:
        for name in "mean", "p50", "p90", "p99", "max":
            setattr(row, name, o.pop(name))
    return row


def _words(words: Sequence[str]) -> list[str]:
    if isinstance(words, str):
        raise TypeError(f"expected a list of words, not the string {words!r}")
    return list(words)


def _option(flag: str, value: object) -> list[str]:
    return [] if value is None else [flag, str(value)]


def _milliseconds(seconds: float | None) -> str | None:
    return None if seconds is None else f"{round(seconds * 1000)}ms"


@dataclass(frozen=True)
class Source:
    """A recording, saved or still to be made.  Each loop over it runs the stages anew."""

    _path: str | None = None
    _recorder: tuple[str, ...] = ()
    _injections: tuple[str, ...] = ()

    def inject(self, *flags: str) -> Source:
        """The same through pdinject, as with "-j" for JIT code or "-s" for waits."""
        return Source(self._path, self._recorder, self._injections + flags)

    def samples(self, *, stacks: bool = False,
                flags: Sequence[str] = ()) -> Generator[Sample, None, None]:
        """Each sample, with its names, in time order.  The flags are pdhist's."""
        pdhist = ["pdhist", *_words(flags), "--samples", *([] if stacks else ["--no-stacks"])]
        with run(self._stages([], pdhist)) as objects:
            try:
                for o in objects:
                    yield Sample(o["event"], o["time"], o["period"], o["comm"], o["tgid"], o["pid"],
                                 o["cpu"], int(o["addr"], 16), o["symbol"], o["dso"],
                                 tuple(map(_frame, o["stack"])) if "stack" in o else ())
            except KeyError as key:
                raise ValueError(f"the samples lack {key}; to choose keys, use rows()") from None

    def rows(self, *keys: str, interval: float | None = None, latency: bool = False,
             flags: Sequence[str] = ()) -> Generator[Row, None, None]:
        """The samples added up by pdhist's keys, largest first; or anew every interval seconds."""
        pdhist = ["pdhist", *_words(flags), *_option("--sort", ",".join(keys) or None),
                  *_option("--interval", _milliseconds(interval)),
                  *(["--latency"] if latency else [])]
        with run(self._stages([], pdhist)) as objects:
            yield from map(_row, objects)

    def counts(self, *, interval: float | None = None) -> Generator[Count, None, None]:
        """Each event's count, as by pdrecord --stat; or its growth every interval seconds."""
        if interval is not None and self._path is not None:
            raise ValueError("a saved recording keeps the interval that it was made with")
        every = _option("-I", None if interval is None else round(interval * 1000))
        no_counts = ValueError(f"{self._path} holds no counts; use samples() or rows()")
        o = None
        with run(self._stages(["--stat", *every], None)) as objects:
            for o in objects:
                if "count" not in o:
                    raise no_counts
                yield Count(o["event"], o["time"], o["count"], o["unit"], o["enabled"],
                            o["running"])
        if o is None and self._path is not None:
            raise no_counts

    def _stages(self, mode: list[str], pdhist: list[str] | None) -> list[list[str]]:
        stages = [["pdinject", *self._injections]] if self._injections else []
        stages += [pdhist] if pdhist else []
        stages += [["pdprint", "--format", "json"]]
        if self._path is None:
            return [["pdrecord", *mode, *self._recorder], *stages]
        stages[0] += ["-i", self._path]
        return stages


def read(path: str | os.PathLike[str]) -> Source:
    """A saved recording or histogram, of pd's or of perf's."""
    return Source(os.fspath(path))


def record(command: Sequence[str] = (), *, pid: int | None = None, events: Sequence[str] = (),
           frequency: int | None = None, period: int | None = None, call_graph: str | None = None,
           duration: float | None = None, flags: Sequence[str] = ()) -> Source:
    """A command, a running process, or else the whole machine.  The flags are pdrecord's."""
    words = [word for event in _words(events) for word in ("-e", event)]
    words += _option("-p", pid) + _option("-F", frequency) + _option("-c", period)
    words += _option("--call-graph", call_graph) + _option("--duration", _milliseconds(duration))
    words += _words(flags) + (["--", *_words(command)] if command else [])
    return Source(None, tuple(words))
