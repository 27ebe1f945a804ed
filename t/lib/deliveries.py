"""Seeded choices of sample fields, and ways to deliver a recording.

PD_SEED=N tries other cases."""
from forms import *
from collections.abc import Iterator
import fcntl, os, termios, time

first = int(os.environ.get("PD_SEED", 0))


def cases(count: int) -> Iterator[tuple[int, random.Random, int]]:
    """A seed, a generator, and a choice of sample fields."""
    for seed in range(first, first + count):
        print("seed", seed)
        chance = random.Random(seed)
        yield seed, chance, BASIC | chance.getrandbits(24)


def report(data: bytes) -> bytes:
    return run("pdprint --format tsv", run("pdhist -s comm,pid,cpu,dso", data))


def dribble(command: str, data: bytes, chance: random.Random) -> bytes:
    """Let the command read data in pieces: each is taken before the next is written."""
    with open("dribbled", "w+b") as output:
        child = subprocess.Popen(command.split(), stdin=subprocess.PIPE, stdout=output, bufsize=0)
        while data:
            size = chance.choice((1, 3, 7, 8, 9, 50, 400))
            child.stdin.write(data[:size])
            data = data[size:]
            while any(fcntl.ioctl(child.stdin, termios.FIONREAD, bytes(4))):
                assert child.poll() is None
                time.sleep(0.0001)
        child.stdin.close()
        assert child.wait() == 0
    return Path("dribbled").read_bytes()
