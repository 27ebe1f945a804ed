"""Measure pdauxdecode beside cat; t/bench/auxdecode runs this."""
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cpumsf import STEP, Sampling, block, entry

SAMPLES, CPUS, BLOCKS_PER_RECORD, ENTRIES, THREADS = 1_000_000, 8, 64, 21, 200
MEMORY_MAX_MB, SPEED_MIN, RUNS = 40, 1 / 3, 9


def generate(path: Path) -> None:
    chance, s = random.Random(1), Sampling(cpus=CPUS)
    for tid in range(1, THREADS + 1):
        s.comm(1 + tid // 4, "worker", tid=tid)
    entries = [entry(chance.getrandbits(40), 1 + chance.randrange(THREADS)) for _ in range(9999)]
    for _ in range(-(-SAMPLES // (CPUS * BLOCKS_PER_RECORD * ENTRIES))):
        times = [s.time + (n + 1) * ENTRIES * STEP for n in range(BLOCKS_PER_RECORD)]
        for cpu in range(CPUS):
            s.blocks(cpu, b"".join(block(t, chance.choices(entries, k=ENTRIES)) for t in times))
            s.finish_round()
        s.time = times[-1]
    path.write_bytes(s.as_pipe())


def measure(path: Path, command: str, folder: str) -> tuple[float, float]:
    """Seconds and peak megabytes, between a pipe and a pipe."""
    script = f'cat "$1" | /usr/bin/time -f %M -o "$2/peak" {command} | cat >/dev/null'
    began = time.perf_counter()
    subprocess.run(["sh", "-c", script, "-", path, folder], check=True)
    return time.perf_counter() - began, int(Path(folder, "peak").read_text()) / 1024


def main(folder: str) -> bool:
    path = Path(sys.argv[1] if len(sys.argv) > 1 else f"{folder}/in.pipe")
    if len(sys.argv) == 1:
        generate(path)
    stats = subprocess.check_output(
        ["sh", "-c", 'pdauxdecode -i "$1" | pdprint --stats --format tsv', "-", path], text=True)
    samples = int(dict(line.split("\t") for line in stats.splitlines())["SAMPLE"])
    print(f"{samples} samples in {path.stat().st_size >> 20} MB; median of {RUNS} runs")

    commands = ("cat", "pdauxdecode", "pdauxdecode --strip")
    runs = [[measure(path, command, folder) for command in commands] for _ in range(RUNS)]
    seconds = [statistics.median(run[n][0] for run in runs) for n in range(len(commands))]
    good = samples >= SAMPLES or len(sys.argv) > 1
    for n, command in enumerate(commands):
        peak, speed = max(run[n][1] for run in runs), seconds[0] / seconds[n]
        print(f"{command:20} {seconds[n]:6.3f} s {peak:5.1f} MB {speed:5.2f} of cat's speed")
        good &= peak < MEMORY_MAX_MB and speed >= SPEED_MIN
    return good


with tempfile.TemporaryDirectory() as scratch:
    if not main(scratch):
        sys.exit(f"missed: a million samples in under {MEMORY_MAX_MB} MB at a third of cat's speed")
