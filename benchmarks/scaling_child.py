"""The new process of scaling.py, which times local-task with a chosen instruction set.

usage: scaling_child.py best|AVX2|SSE2 SIDE ROUNDS WORKLOAD...
"""

import ctypes
import json
import os
import platform
import sys

import stridewise as sw
from growth import time_alone
from workloads import WORKLOADS

TARGETS = {"AVX-512": 1 << 8, "AVX2": 1 << 9, "SSE2": 1 << 14}  # Highway's; lower is better
UNKNOWN = "an unknown instruction set"


class Highway:
    """The shared library through which the core chooses its vector loops."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL("libhwy.so.1", os.RTLD_NOLOAD)

    def limit_to(self, name: str) -> None:
        """This also makes it forget its choice.

        DisableTargets would not do: Highway undoes it whenever the compiler of machine code asks
        what is supported.
        """
        supported = self.library["_ZN3hwy16SupportedTargetsEv"]
        supported.restype = ctypes.c_int64
        better = 0 if name == "best" else TARGETS[name] - 1
        allowed = ctypes.c_int64(supported() & ~better)
        self.library["_ZN3hwy26SetSupportedTargetsForTestEl"](allowed)

    def used(self) -> str:
        choice = self.library["_ZN3hwy15GetChosenTargetEv"]
        choice.restype = ctypes.POINTER(ctypes.c_int64)
        if choice()[0] == 1:  # No kernel has made it choose, so the core has a copy of its own.
            return UNKNOWN
        target = self.library["_ZN3hwy16DispatchedTargetEv"]
        target.restype = ctypes.c_int64
        return next((name for name, bit in TARGETS.items() if target() <= bit), UNKNOWN)


def find_highway() -> Highway | None:
    try:
        return Highway() if platform.machine() == "x86_64" else None
    except OSError:
        return None


def main(wanted: str, side: int, rounds: int, names: list[str]) -> None:
    if highway := find_highway():
        highway.limit_to(wanted)
    device = sw.Device("local-task")
    seconds = {name: time_alone(device, WORKLOADS[name], side, rounds) for name in names}
    used = highway.used() if highway else UNKNOWN
    if wanted not in ("best", used):
        sys.exit(f"{wanted} was asked for, but the kernels ran with {used}")
    print(json.dumps({"instructions": used, "seconds": seconds}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
