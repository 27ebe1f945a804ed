"""Run pdauxdecode on a recording from cpumsf.py, and read the samples that it makes."""
from cpumsf import *
from forms import *
from stream import *
from typing import NamedTuple

SECOND = 10**9


class Sample(NamedTuple):
    time: int
    cpu: int
    pid: int
    tid: int
    mode: int
    ip: int


def samples_in(stream: bytes) -> list[Sample]:
    """Read without pd's help."""
    found = []
    for rec in records_of(stream):
        if kind_of(rec) == SAMPLE and len(rec) == SAMPLE_SIZE:
            mode, ip, pid, tid, time, cpu, period = unpack("4xH10xQiiQI4xQ", rec)
            assert period == 1
            found.append(Sample(time, cpu, pid, tid, mode, ip))
    return found


def decode(s: Stream, status: int = 0, flags: str = "") -> tuple[list[Sample], str]:
    """The samples, and what was said."""
    done = subprocess.run(["pdauxdecode", *flags.split()], input=s.as_pipe(), capture_output=True)
    assert done.returncode == status, done.stderr
    Path("out").write_bytes(done.stdout)
    return samples_in(done.stdout), done.stderr.decode()
