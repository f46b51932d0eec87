"""How much memory a fused function needs beyond its inputs and its result."""

import gc

import stridewise as sw
from arena import Arena
from reference import random_inputs
from report import Table
from workloads import WORKLOADS, Workload

MEASURED = ["softmax", "layer-norm", "nearest"]


def excess(device: sw.Device, workload: Workload, side: int) -> float:
    """The peak of the device's allocations above inputs plus result, as a share of those."""
    gc.collect()
    sw.synchronize(device)
    device.trim()
    before = device.properties["bytes_in_use"]
    # Copies, because the device does not count memory that it shares with NumPy.
    arrays = random_inputs(workload.shapes(side))
    inputs = [sw.asarray(x, device=device, copy=True) for x in arrays]
    sw.synchronize(device)
    device.trim()  # starts the peak afresh
    result = sw.fuse(lambda *arguments: workload.compute(sw, *arguments))(*inputs)
    sw.synchronize(device)
    needed = sum(x.nbytes for x in (*inputs, result))
    peak = device.properties["peak_bytes_in_use"] - before
    if peak < needed:
        raise RuntimeError(f"{device.name} counted {peak} bytes for arrays of {needed}")
    return float(peak / needed - 1)


def measure(arena: Arena) -> list[Table]:
    """the peak memory of softmax, layer norm and nearest, above inputs plus output"""
    table = Table("peak memory above inputs plus output")
    for name in MEASURED:
        for device in arena.devices:
            table.put(name, device.name, excess(device, WORKLOADS[name], arena.side), "share")
    return [table]
