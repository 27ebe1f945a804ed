"""Print the sampling prerequisites that hold.  It asks the kernel, so that a broken pdrecord
fails its tests rather than skips them."""
import ctypes
import os
import struct
import sys

PERF_EVENT_OPEN = {"x86_64": 298, "i686": 336, "aarch64": 241, "riscv64": 241, "armv7l": 364,
                   "s390x": 331, "ppc64le": 319}


def may_open(pid: int, cpu: int, user_only: bool) -> bool:
    number = PERF_EVENT_OPEN.get(os.uname().machine)
    exclude_kernel = 0x20 if sys.byteorder == "little" else 0x04
    attr = struct.pack("=IIQQ16xB23x", 1, 64, 0, 10**9, exclude_kernel * user_only)  # cpu-clock
    arguments = map(ctypes.c_long, (pid, cpu, -1, 0))
    return number is not None and ctypes.CDLL(None).syscall(number, attr, *arguments) >= 0


if may_open(0, -1, True):
    print("SAMPLING")
if may_open(-1, min(os.sched_getaffinity(0)), False):
    print("SAMPLING_ALL")
