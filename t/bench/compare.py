"""What report and real share: check pd's answer to each case, then time it beside its peers."""
import argparse
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

TOOLS = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("PD_BUILD", TOOLS / "../../build")).resolve()
PERF = os.environ.get("PERF", "perf")


class Case(NamedTuple):
    ours: str
    peer: str
    goal: float
    megabytes: int
    right: Callable[[str], bool]


def shell(command: str) -> str:
    return subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True,
                          stdout=subprocess.PIPE).stdout.decode("latin-1")


def timed(command: str, scratch: str) -> tuple[float, float]:
    """Wall seconds, and the peak resident megabytes of the largest process."""
    start = time.perf_counter()
    subprocess.run(["/usr/bin/time", "-f%M", "-o", f"{scratch}/peak", "bash", "-o", "pipefail", "-c", command],
                   check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, int(Path(scratch, "peak").read_text()) / 1024


def measure(name: str, case: Case, runs: int, scratch: str) -> tuple[bool, str]:
    try:
        if not case.right(shell(case.ours)):
            return False, f"{name} WRONG ANSWER"
        pairs = [(timed(case.ours, scratch), timed(case.peer, scratch), timed(case.ours, scratch))
                 for _ in range(runs)]
    except (subprocess.CalledProcessError, ValueError, IndexError, struct.error) as error:
        print(f"{name}: {error}", file=sys.stderr)
        return False, f"{name} FAILED"
    ours, peer = min(min(pair[0], pair[2]) for pair in pairs), min(pair[1] for pair in pairs)
    ratio, wanted = peer[0] / ours[0], case.goal
    print(f"{name:9} pd {ours[0]:6.3f} s {ours[1]:4.0f} MB (at most {case.megabytes:3})   "
          f"peer {peer[0]:6.3f} s {peer[1]:4.0f} MB   {ratio:5.1f}x (goal {case.goal})")
    if shutil.which("samply") and Path(f"{name}.data").exists():
        other = min(timed(f"samply import --save-only -o {scratch}/out.json {name}.data", scratch) for _ in range(runs))
        print(f"{'':9} samply import {other[0]:6.3f} s {other[1]:4.0f} MB")
    heavy = ours[1] > case.megabytes
    return ratio >= wanted and not heavy, f"{name} {ratio:.1f}x/{wanted}" + f" {ours[1]:.0f} MB" * heavy


def arguments(usage: str, cases: dict[str, Case], **defaults: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=usage, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", default=default)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=" ".join(cases))
    args = parser.parse_args()
    if unknown := set(args.cases) - set(cases):
        parser.error(f"no such case: {' '.join(unknown)}")
    args.cases = args.cases or list(cases)
    return args


def compare(cases: dict[str, Case], args: argparse.Namespace) -> int:
    """Measure in the working folder, where samply is given CASE.data. Returns the exit status."""
    os.environ["PATH"] = ":".join([*map(str, BUILD.glob("pd*")), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=scratch, DEBUGINFOD_URLS="")
        results = [measure(name, cases[name], args.runs, scratch) for name in args.cases]
    print(", ".join(text for _, text in results))
    return not all(held for held, _ in results)
