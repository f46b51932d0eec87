"""What a call, an import and a transfer cost."""

import operator
from functools import partial
from typing import Any

import numpy as np

import stridewise as sw
from arena import Arena
from contestants import Function, no_wait
from reference import random_vector
from report import Table
from timing import Job, Times, median_times

CALLS_IN_ROW = 1000
DLPACK_CUDA = 2
PINNED = "PyTorch, pinned"


def eager_add(arena: Arena) -> Times:
    jobs = {}
    for name, contestant in arena.everyone.items():
        if name not in arena.peers or not contestant.compile:
            # The sum is the contestant's own array, whatever `upload` shares with NumPy.
            x = contestant.upload(random_vector(16)) + 0.0
            jobs[name] = contestant.timed(partial(operator.add, x, x))
    return median_times(jobs, arena.rounds, CALLS_IN_ROW)


def relax(x: Any) -> None:
    for i in range(1, 3):
        for j in range(1, 3):
            x[i, j] = 0.25 * (x[i - 1, j] + x[i + 1, j] + x[i, j - 1] + x[i, j + 1])


SMALL_CALLS: dict[str, Function] = {
    "x + x, of 16 elements": lambda x: x + x,
    "x[1:3]": lambda x: x[1:3],
    "x[i, j]": lambda x: x[1, 2],
    "x[i, j] = 0.5": lambda x: operator.setitem(x, (1, 2), 0.5),
    "a loop over 4 elements": relax,
}


def small_calls(arena: Arena) -> Table:
    """On the CPU devices, where a NumPy program's small steps run."""
    arrays: dict[str, Any] = {
        device.name: sw.ones((4, 4), device=device)
        for device in arena.devices
        if device.properties["host_memory"]
    }
    ours = list(arrays)
    arrays["NumPy"] = np.ones((4, 4))
    table = Table("small calls, against NumPy")
    for row, call in SMALL_CALLS.items():
        jobs = {name: Job(partial(call, x), no_wait) for name, x in arrays.items()}
        table.put_race(row, median_times(jobs, arena.rounds, CALLS_IN_ROW), ours, ["NumPy"])
    return table


def dlpack_import(arena: Arena) -> Times:
    """Of a NumPy array, which arrives on the default device."""
    importers: dict[str, Function] = {sw.Device().name: sw.from_dlpack, "NumPy": np.from_dlpack}
    if "PyTorch" in arena.peers:
        import torch

        importers["PyTorch"] = torch.from_dlpack
    array = random_vector(1 << 20).reshape(1024, 1024)
    jobs = {name: Job(partial(function, array), no_wait) for name, function in importers.items()}
    return median_times(jobs, arena.rounds, CALLS_IN_ROW)


def round_trip(arena: Arena, devices: list[str]) -> Times:
    """A CUDA tensor of PyTorch goes through one op of another library, and back."""
    import cupy
    import torch

    tensor = torch.from_numpy(random_vector(1 << 20)).cuda()

    def through(importer: Function) -> Job:
        def call() -> Any:
            return torch.from_dlpack(importer(tensor) * 2)

        if not torch.equal(call(), tensor * 2):
            raise RuntimeError("a round trip returned wrong values")
        return Job(call, lambda _: torch.cuda.synchronize())

    jobs = {name: through(partial(sw.from_dlpack, device=name)) for name in devices}
    return median_times(
        jobs | {"CuPy": through(cupy.from_dlpack)}, arena.rounds, CALLS_IN_ROW // 10
    )


def transfers(arena: Arena) -> dict[str, Times]:
    """From and to ordinary NumPy arrays; and, as the limit, PyTorch with pinned memory."""
    array = random_vector(arena.side**2, 0)
    names = [device.name for device in arena.devices if not device.properties["host_memory"]]
    names += [name for name in ("CuPy", "PyTorch") if arena.gpu and name in arena.peers]
    uploads, downloads = {}, {}
    for name in names:
        contestant = arena.everyone[name]
        on_device = contestant.upload(array)
        if not np.array_equal(contestant.download(on_device), array):
            raise RuntimeError(f"{name} returned other values than it was sent")
        uploads[name] = contestant.timed(partial(contestant.upload, array))
        downloads[name] = Job(partial(contestant.download, on_device), no_wait, contestant.pool)
        if name == "PyTorch":
            pinned = on_device.cpu().pin_memory()
            uploads[PINNED] = contestant.timed(partial(on_device.copy_, pinned))
            downloads[PINNED] = contestant.timed(partial(pinned.copy_, on_device))
    size = f"{array.nbytes / 2**20:.3g} MiB"
    return {
        f"{size} to the device": median_times(uploads, arena.rounds),
        f"{size} to the host": median_times(downloads, arena.rounds),
    }


def measure(arena: Arena) -> list[Table]:
    """small calls, a DLPack import and transfers, against PyTorch and NumPy"""
    rows = {"eager add of 16 elements": eager_add(arena)} | transfers(arena)
    if sw.Device() in arena.devices and not arena.gpu:
        rows["DLPack import"] = dlpack_import(arena)
    table = Table("overheads, against PyTorch")
    for row, times in rows.items():
        table.put_race(row, times, arena.ours, ["PyTorch"])
    sharing = [x for x in arena.ours if sw.empty(1, device=x).__dlpack_device__()[0] == DLPACK_CUDA]
    if sharing and {"PyTorch", "CuPy"} <= arena.peers.keys():
        row = "4 MiB from PyTorch and back, against CuPy"
        table.put_race(row, round_trip(arena, sharing), sharing, ["CuPy"])
    has_cpu = any(device.properties["host_memory"] for device in arena.devices)
    return [table, small_calls(arena)] if has_cpu else [table]
