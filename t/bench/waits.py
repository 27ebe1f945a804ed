"""See t/bench/waits."""
from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

EXCHANGES = 100_000  # of two switches each


def shell(command: str) -> str:
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def run(recorder: str, arguments: str = "") -> dict[str, int]:
    """What the program says of itself."""
    shell(f"{recorder} sh -c 'exec ./waits {arguments} >own' >in.pipe")
    return {line.split()[0]: int(line.split()[1]) for line in Path("own").read_text().splitlines()}


def wall_time(function: str = "", options: str = "") -> int:
    text = shell(f"pdinject -s <in.pipe | pdhist --wall {options} | pdprint --format folded")
    stacks = (line.rsplit(" ", 1) for line in text.splitlines())
    return sum(int(time) for stack, time in stacks if not function or function in stack.split(";"))


def accuracy() -> bool:
    good = True
    for function, own in run("pdrecord --off-cpu --call-graph dwarf --").items():
        error = wall_time(function) / own - 1
        print(f"{function:10} {own / 1e6:7.1f} ms by its own clock; pd is {error:+.2%} off")
        good &= abs(error) < 0.05
    return good


def overhead() -> bool:
    def fastest(recorder: str) -> tuple[dict[str, int], int]:
        runs = [run(recorder, str(EXCHANGES)) for _ in range(2)]
        return runs[-1], min(own["rally"] for own in runs)

    one_cpu = f"taskset -c {min(os.sched_getaffinity(0))}"
    _, alone = fastest(one_cpu)
    print(f"alone: {2 * EXCHANGES / alone * 1e9:.0f} switches a second")
    good = True
    for options in "", "--off-cpu", "--off-cpu -g", "--off-cpu --call-graph dwarf":
        own, time = fastest(f"pdrecord -e cpu-clock {options} -- {one_cpu}")
        rate = os.path.getsize("in.pipe") / own["rally"] * 1e3
        print(f"{options or 'no --off-cpu':30} {time / alone - 1:+.0%} time, {rate:.1f} MB/s", end="")
        if options:
            error = wall_time(options=f"--pid {own['pid']}") / (own["rally"] + own["nap"]) - 1
            print(f", total {error:+.2%} off", end="")
            good &= abs(error) < 0.1 and time < 1.5 * alone and rate < 30
        print(flush=True)
    return good


def main() -> int:
    source = Path(__file__).resolve().parent / "programs/waits.c"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        subprocess.run(["gcc", "-O1", "-pthread", "-o", "waits", source], check=True)
        return 0 if all([accuracy(), overhead()]) else 1


if __name__ == "__main__":
    sys.exit(main())
