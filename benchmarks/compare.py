"""Times Stridewise beside NumPy or CuPy, PyTorch, torch.compile and jax.jit.

All run in one process, get the same float32 data and are checked against float64. A figure is the
median of warm runs, taken in turns. A run allocates its result, waits for the device and releases
the result. A ratio is a peer's time over ours: above 1, Stridewise is faster.
"""

import argparse
import json
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import cold
import encoder
import growth
import guards
import libraries
import memory
import network_layers
import overheads
import replay
import results
import scaling
import stridewise as sw
import throughput
from arena import PEERS, Arena, invite, is_gpu
from contestants import describe, hardware
from launch import at_least, output_file, restart_with_best_setup
from report import Table
from workloads import HEADLINE, WORKLOADS

# Each function's docstring is its line in the help.
MEASURES: dict[str, Callable[[Arena], list[Table]]] = {
    "workloads": throughput.measure,
    "overheads": overheads.measure,
    "guards": guards.measure,
    "replay": replay.measure,
    "memory": memory.measure,
    "encoder": encoder.measure,
    "layers": network_layers.measure,
    "cold": cold.measure,
    "others": throughput.measure_others,
    "growth": growth.measure,
    "scaling": scaling.measure,
    "libraries": libraries.measure,
}
WITHOUT_PEERS = {"guards", "replay", "memory", "growth", "scaling", "libraries"}


def parse_options() -> argparse.Namespace:
    lines = [f"  {name:10} {measure.__doc__}" for name, measure in MEASURES.items()]
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(["measures:", *lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--device", nargs="+", help="default: local-task and every GPU")
    add("--measures", nargs="+", choices=[*MEASURES, "all"], default=["workloads", "overheads"],
        metavar="NAME", help="of those below, or all; default: workloads overheads")  # fmt: skip
    add("--workloads", nargs="+", choices=WORKLOADS, default=list(HEADLINE), metavar="NAME",
        help="for workloads, growth, scaling; default: the first ten of %(choices)s")  # fmt: skip
    add("--peers", nargs="*", choices=PEERS, default=PEERS, metavar="NAME",
        help="none or some of %(choices)s; default: all")  # fmt: skip
    add("--size", type=at_least(3), metavar="N",
        help="arrays are N x N; default: 4096 on a CPU, 8192 on a GPU")  # fmt: skip
    add("--seed", type=at_least(0), metavar="N",
        help="give each workload an odd side of its own, within a fifth of the size")  # fmt: skip
    add("--repeats", type=at_least(1), default=7, metavar="N",
        help="turns for each contestant; default: 7")  # fmt: skip
    add("--json", type=output_file, metavar="FILE", help="also write every figure there")
    results.add_options(parser)
    options = parser.parse_args()
    if "all" in options.measures:
        options.measures = list(MEASURES)
    try:
        options.device = [sw.Device(name) for name in options.device or []]
    except (ValueError, RuntimeError) as error:
        parser.error(str(error))
    return options


def arenas(options: argparse.Namespace) -> Iterator[Arena]:
    """One for the devices that meet the CPU's peers, and one for those that meet CUDA."""
    devices = options.device or [sw.Device("local-task"), *filter(is_gpu, sw.devices())]
    workloads = {name: WORKLOADS[name] for name in options.workloads}
    for gpu, usual_side in ((False, 4096), (True, 8192)):
        if group := [device for device in devices if is_gpu(device) == gpu]:
            arena = Arena(
                group, options.size or usual_side, options.repeats, workloads, options.seed
            )
            if not WITHOUT_PEERS.issuperset(options.measures):
                arena.peers, arena.missing = invite(options.peers, gpu)
            yield arena


def introduce(arena: Arena) -> dict[str, Any]:
    """Prints who takes part, and returns the same as the start of a record."""
    setups = {name: contestant.setup for name, contestant in arena.everyone.items()}
    print(f"\nOn {'a GPU' if arena.gpu else 'the CPU, not a GPU'}, n = {arena.side}")
    for name, text in (setups | {n: f"MISSING: {why}" for n, why in arena.missing.items()}).items():
        print(f"  {name:14} {text}")
    return {
        "devices": {device.name: device.properties["description"] for device in arena.devices},
        "gpu": arena.gpu,
        "cores": sw.Device("local-task").properties["compute_units"],
        "size": arena.side,
        "contestants": setups,
        "missing": arena.missing,
        "tables": {},
    }


def run_measure(name: str, arena: Arena) -> list[Table]:
    start = time.perf_counter()
    try:
        tables = MEASURES[name](arena)
    except Exception as error:  # It must not lose the figures of the other measures.
        traceback.print_exc()
        tables = [Table(name, faults=[describe(error)])]
    print(f"Measured {name} in {time.perf_counter() - start:.1f} s", file=sys.stderr)
    return tables


def main() -> int:
    restart_with_best_setup()
    options = parse_options()
    records = []
    failed = False
    for arena in arenas(options):
        records.append(introduce(arena))
        for name in options.measures:
            tables = run_measure(name, arena)
            for table in tables:
                table.show()
                records[-1]["tables"][table.title] = asdict(table)
                failed |= bool(table.faults)
            sys.stdout.flush()
            setups = {device: hardware(device, arena.peers) for device in arena.ours}
            results.record(options, name, setups, tables)
            if options.json:
                options.json.write_text(json.dumps(records, indent=2) + "\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
