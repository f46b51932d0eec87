"""Times Stridewise beside NumPy or CuPy, PyTorch, torch.compile and jax.jit, in one process.

All get the same float32 data and are checked against float64. A figure is the median of warm runs,
taken in turns. A run allocates its result, waits for the device and releases the result. On GPUs,
"call in a stream" is the time per call of 20 calls with one wait at the end.
"""

import argparse
import json
import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import contestants
import overheads
import report
import stridewise as sw
from contestants import OURS
from throughput import Comparison, compare_copy, compare_workload
from workloads import TOLERANCE, WORKLOADS

# Defaults that the caller's environment may override.
BEST_SETUP = {
    # Freed memory stays with malloc: page faults on fresh results slow the peers up to five times.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": "8000000000",
    # JAX would otherwise take three quarters of the GPU's memory from the others.
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}
# Work-arounds for old OpenBLAS builds, which slow a current one.
HANDICAPS = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"}


def restart_with_best_setup() -> None:
    """malloc reads its settings only when the process starts."""
    wanted = BEST_SETUP | {k: v for k, v in os.environ.items() if k not in HANDICAPS}
    if wanted != dict(os.environ):
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], wanted)


def at_least(minimum: int, text: str) -> int:
    if not text.isdecimal() or int(text) < minimum:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of {minimum} or more")
    return int(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", nargs="+", help="default: local-task and every GPU")
    add("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS), metavar="NAME",
        help="default: all of %(choices)s")  # fmt: skip
    add("--size", type=lambda text: at_least(3, text), metavar="N",
        help="arrays are N x N; default: 4096 on a CPU, 8192 on a GPU")  # fmt: skip
    add("--repeats", type=lambda text: at_least(1, text), default=7, metavar="N",
        help="turns for each contestant, of three or more runs; default: 7")  # fmt: skip
    add("--no-small", action="store_true", help="leave out the small measures")
    add("--json", type=Path, metavar="FILE", help="also write every figure to this file")
    options = parser.parse_args()
    try:
        options.device = [sw.Device(name) for name in options.device or []]
    except (ValueError, RuntimeError) as error:
        parser.error(str(error))
    return options


def is_gpu(device: sw.Device) -> bool:
    return bool(device.properties["type"] == "gpu")


def is_right(comparison: Comparison) -> bool:
    return OURS in comparison.errors and comparison.errors[OURS] <= TOLERANCE


def run_device(device: sw.Device, options: argparse.Namespace) -> dict[str, Any]:
    gpu = is_gpu(device)
    host_memory = bool(device.properties["host_memory"])
    side = options.size or (8192 if gpu else 4096)
    kind = "a GPU" if gpu else "the CPU" if host_memory else "a software device, not a GPU"
    print(f"\n{device} ({kind}), n = {side}", flush=True)

    peers, missing = contestants.peers(cuda=gpu)
    field = {OURS: contestants.ours(device)} | peers
    for name, contestant in field.items():
        print(f"  {name:14} {contestant.setup}")
    for name, reason in missing.items():
        print(f"  {name:14} MISSING: {reason}")

    comparisons = {}
    for name in options.workloads:
        print(f"Timing {name}", flush=True)
        comparisons[name] = compare_workload(WORKLOADS[name], field, side, options.repeats, gpu)
    right = all(map(is_right, comparisons.values()))
    comparisons[report.COPY] = compare_copy(field, side, options.repeats, gpu)
    report.print_comparisons(comparisons)
    sys.stdout.flush()

    small = {}
    if not options.no_small:
        failed = {name for c in comparisons.values() for name in c.failures} - {OURS}
        working = {name: c for name, c in field.items() if name not in failed}
        small = overheads.measure_all(working, side, options.repeats, host_memory)
        report.print_overheads(small)

    return {
        "device": str(device),
        "gpu": gpu,
        "size": side,
        "contestants": {name: contestant.setup for name, contestant in field.items()},
        "missing": missing,
        "right": right,
        "workloads": {
            name: asdict(c) | {"ratio": report.ratio(c.seconds)} for name, c in comparisons.items()
        },
        "geometric_mean": report.mean_ratio({n: c.seconds for n, c in comparisons.items()}),
        "small_seconds": small,
    }


def main() -> int:
    restart_with_best_setup()
    options = parse_options()
    devices = options.device or [sw.Device("local-task"), *filter(is_gpu, sw.devices())]
    results = []
    for device in devices:
        results.append(run_device(device, options))
        if options.json:
            options.json.write_text(json.dumps(results, indent=2) + "\n")
    return 0 if all(result["right"] for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
