"""usage: machines.py plain|hybrid|s390 FOLDER

Make the files of /sys and /proc by which pdrecord knows a machine, for PD_SYSROOT."""
import sys
from pathlib import Path

DEVICES = "sys/bus/event_source/devices"


def pmu(name: str, number: int, files: dict[str, str]) -> dict[str, str]:
    return {f"{DEVICES}/{name}/{path}": text
            for path, text in {"type": str(number), **files}.items()}


def tracepoint(system: str, name: str, number: int) -> dict[str, str]:
    folder = f"sys/kernel/tracing/events/{system}/{name}"
    return {f"{folder}/id": str(number),
            f"{folder}/format": f"name: {name}\nID: {number}\nformat:\n"
                                "\tfield:int pid;\toffset:8;\tsize:4;\tsigned:1;\n\n"
                                'print fmt: "pid=%d", REC->pid'}


def plain() -> dict[str, str]:
    return {"sys/devices/system/cpu/online": "0-3", **pmu("cpu", 4, {"format/edge": "config:18"})}


def hybrid() -> dict[str, str]:
    core = {"format/event": "config:0-7,32-35", "format/umask": "config:8-15",
            "format/edge": "config:18", "format/ldlat": "config1:0-15",
            "format/far": "config3:0-7", "events/mem-loads": "event=0xcd,umask=0x1,ldlat=3"}
    memory = {"cpumask": "0", "format/event": "config:0-7", "format/rank": "config:8-11",
              "events/reads": "event=0x4", "events/reads.unit": "MiB",
              "events/reads.scale": "6.103515625e-5", "events/ranked": "event=0x5,rank=?"}
    return {"sys/devices/system/cpu/online": "0-7",
            **pmu("cpu_core", 4, {**core, "cpus": "0-3", "events/slots": "event=0,umask=0x4"}),
            **pmu("cpu_atom", 10, {**core, "cpus": "4-7"}),
            **pmu("uncore_imc_0", 20, memory), **pmu("uncore_imc_1", 21, memory),
            **pmu("intel_pt", 11, {}), **pmu("software", 1, {}), **pmu("breakpoint", 5, {}),
            **tracepoint("sched", "sched_stat_sleep", 301),
            **tracepoint("sched", "sched_stat_wait", 302),
            **tracepoint("sched", "sched_switch", 303), **tracepoint("irq", "softirq_entry", 90)}


def s390() -> dict[str, str]:
    return {"sys/devices/system/cpu/online": "0-3",
            "proc/sysinfo": "Manufacturer:         IBM\nType:                 3906",
            **pmu("cpum_sf", 4, {"format/event": "config:0-63",
                                 "events/SF_CYCLES_BASIC": "event=0xb0000",
                                 "events/SF_CYCLES_BASIC_DIAG": "event=0xbd000"})}


def make(files: dict[str, str], root: Path) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")


if __name__ == "__main__":
    make({"plain": plain, "hybrid": hybrid, "s390": s390}[sys.argv[1]](), Path(sys.argv[2]))
