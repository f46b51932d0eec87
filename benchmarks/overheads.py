"""The small measures: what a call, an import, a compilation and a transfer cost."""

import operator
import random
import statistics
from functools import partial

import numpy as np

from contestants import OURS, Contestant, Function, no_wait
from timing import Job, median_times, time_once
from workloads import WORKLOADS, Array, Namespace, random_array

CALLS_IN_ROW = 1000

type Times = dict[str, float]  # seconds for each contestant


def eager_add(contestants: dict[str, Contestant], rounds: int) -> Times:
    array = random_array(np.random.default_rng(0), (16,))
    jobs = {}
    for name, contestant in contestants.items():
        if name == OURS or not contestant.compile:
            # The sum is the contestant's own array, whatever `upload` shares with NumPy.
            x = contestant.upload(array) + 0.0
            jobs[name] = Job(partial(operator.add, x, x), contestant.wait)
    return median_times(jobs, rounds, CALLS_IN_ROW)


def dlpack_import(contestants: dict[str, Contestant], rounds: int) -> Times:
    importers: dict[str, Function] = {OURS: contestants[OURS].xp.from_dlpack}
    importers["NumPy"] = np.from_dlpack
    if "PyTorch" in contestants:
        import torch

        importers["PyTorch"] = torch.from_dlpack
    array = random_array(np.random.default_rng(0), (1024, 1024))
    jobs = {name: Job(partial(function, array), no_wait) for name, function in importers.items()}
    return median_times(jobs, rounds, CALLS_IN_ROW)


def unseen_chain() -> Function:
    """Twelve random steps, so that no cache in memory or on disk holds their kernel."""
    steps = random.choices(["tanh", "sqrt", "scale", "square", "shift"], k=12)

    def chain(xp: Namespace, x: Array) -> Array:
        y = x
        for step in steps:
            if step == "scale":
                y = y * x
            elif step == "square":
                y = y * y
            elif step == "shift":
                y = y + x
            else:
                y = getattr(xp, step)(y)
        return y

    return chain


def first_call(contestants: dict[str, Contestant]) -> Times:
    array = random_array(np.random.default_rng(0), (1024,))
    chains = [unseen_chain() for _ in range(3)]
    return {
        name: statistics.median(
            time_once(contestant.job(chain, [contestant.upload(array)])) for chain in chains
        )
        for name, contestant in contestants.items()
        if contestant.compile
    }


def transfers(contestants: dict[str, Contestant], side: int, rounds: int) -> dict[str, Times]:
    """From and to ordinary NumPy arrays; and, as the limit, PyTorch with pinned memory."""
    (array,) = WORKLOADS["total"].inputs(side)
    uploads, downloads = {}, {}
    for name in [name for name in (OURS, "CuPy", "PyTorch") if name in contestants]:
        contestant = contestants[name]
        on_device = contestant.upload(array)
        if getattr(on_device, "is_cpu", False):
            continue  # PyTorch on the CPU transfers nothing.
        uploads[name] = Job(partial(contestant.upload, array), contestant.wait)
        downloads[name] = Job(partial(contestant.download, on_device), no_wait)
        if name == "PyTorch":
            pinned = on_device.cpu().pin_memory()
            uploads["PyTorch, pinned"] = Job(partial(on_device.copy_, pinned), contestant.wait)
            downloads["PyTorch, pinned"] = Job(partial(pinned.copy_, on_device), contestant.wait)
    size = f"{array.nbytes / 1e6:.0f} MB"
    return {
        f"{size} to the device": median_times(uploads, rounds),
        f"{size} to the host": median_times(downloads, rounds),
    }


def measure_all(
    contestants: dict[str, Contestant], side: int, rounds: int, host_memory: bool
) -> dict[str, Times]:
    measures = {
        "eager add of 16 elements": eager_add(contestants, rounds),
        "first call of a fused function": first_call(contestants),
    }
    if host_memory:
        return measures | {"DLPack import": dlpack_import(contestants, rounds)}
    return measures | transfers(contestants, side, rounds)
