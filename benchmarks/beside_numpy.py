"""Times functions that NumPy has too beside it, or on a GPU beside CuPy, and checks the results."""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import stridewise as sw
from timing import Job, median_times

type Data = Any  # A dataclass of arrays: one library's copy of the inputs.


@dataclass(frozen=True)
class Case:
    compute: Callable[[Any, Data], Any]  # of a namespace and its data
    # What all right results have in common, from a result and the data on the host.
    essence: Callable[[np.ndarray, Data], np.ndarray] = lambda result, _: result
    tolerance: float = 1e-6  # relative to each element
    absolute_tolerance: float = 1e-8


def converted(data: Data, convert: Callable[[np.ndarray], Any]) -> Data:
    return type(data)(*map(convert, vars(data).values()))


def peer_of(device: sw.Device) -> tuple[Any, Callable[[object], object]]:
    """Its namespace, and what waits for it."""
    if device.properties["type"] != "gpu":
        return np, lambda _: None
    import cupy

    return cupy, lambda _: cupy.cuda.get_current_stream().synchronize()


def compare(
    cases: dict[str, Case], host: Data, size: int, device: sw.Device, repeats: int, deadline: float
) -> bool:
    peer, wait = peer_of(device)
    ours, theirs = (
        converted(host, partial(sw.asarray, device=device)),
        converted(host, peer.asarray),
    )
    all_right = True
    for name, case in cases.items():
        if time.monotonic() > deadline:
            print(f"{device.name:13}{name:22}{size:10}  out of time")
            continue
        pool = None if peer is np else "gpu"
        jobs = {
            "ours": Job(partial(case.compute, sw, ours), lambda _: sw.synchronize(device), pool),
            "peer": Job(partial(case.compute, peer, theirs), wait, pool),
        }
        actual, expected = np.asarray(case.compute(sw, ours)), case.compute(peer, theirs)
        expected = expected if peer is np else expected.get()
        is_right = np.allclose(
            case.essence(actual, host),
            case.essence(expected, host),
            case.tolerance,
            case.absolute_tolerance,
        )
        times = median_times(jobs, repeats)
        print(
            f"{device.name:13}{name:22}{size:10}{1e3 * times['ours']:10.3f}",
            f"{1e3 * times['peer']:9.3f}{times['peer'] / times['ours']:7.2f}",
            "" if is_right else "WRONG",
            flush=True,
        )
        all_right &= is_right
    return all_right


def run(description: str, cases: dict[str, Case], make_data: Callable[[int, str], Data]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--device", nargs="+", default=["local-task"])
    parser.add_argument("--dtype", default="float32", choices=["float32", "float64"])
    parser.add_argument("--cases", nargs="+", default=list(cases), choices=list(cases))
    parser.add_argument(
        "--powers", nargs="+", type=int, default=[10, 20, 24], help="of two, from 8"
    )
    parser.add_argument("--repeats", type=int, default=3, help="turns of each contestant")
    parser.add_argument("--seconds", type=float, default=math.inf, help="no case starts later")
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds
    devices = [sw.Device(name) for name in arguments.device]
    for device in devices:
        print(f"{device.name}: {device.properties['description']}, {arguments.dtype}")
    print(f"{'device':13}{'case':22}{'elements':>10}{'ms':>10}{'peer, ms':>10}{'speed':>7}")
    chosen = {name: cases[name] for name in arguments.cases}
    results = [
        compare(chosen, make_data(2**n, arguments.dtype), 2**n, device, arguments.repeats, deadline)
        for device in devices
        for n in arguments.powers
    ]
    if not all(results):
        raise SystemExit("some results are wrong")
