"""Estimates pi on a dask.distributed cluster on this machine, with one device for each worker.

usage: dask_cluster.py [DEVICE...]      for example: dask_cluster.py local-task vulkan

Dask schedules; each worker's chunks are Stridewise arrays on its device.
"""

import sys
from typing import Any

import dask.array as da
import distributed

import stridewise as sw

CHUNK = 100_000
CHUNKS_PER_WORKER = 4


@sw.fuse
def circle_height(x: sw.Array) -> sw.Array:
    return sw.sqrt(1 - x * x)


def draw(seed: int, device: str) -> sw.Array:
    return sw.random_uniform(CHUNK, seed=seed, dtype=sw.float32, device=device)


def partial_sum(x: sw.Array) -> sw.Array:
    """Arrays keep their device when they travel, so the sums move to one that all workers have."""
    return sw.sum(x, keepdims=True).to_device("local-sync")


def device_of(x: sw.Array) -> str:
    return x.device.name


def estimate(client: Any, devices: list[str]) -> float:
    futures: list[Any] = []
    for worker, device in zip(client.nthreads(), devices, strict=True):
        seeds = range(len(futures), len(futures) + CHUNKS_PER_WORKER)
        futures += client.map(draw, seeds, device=device, workers=[worker])

    meta = sw.empty(0, sw.float32)
    points = da.concatenate([da.from_delayed(future, (CHUNK,), meta=meta) for future in futures])
    heights = points.map_blocks(circle_height, meta=meta).persist()
    total = heights.map_blocks(partial_sum, chunks=(1,), meta=meta).sum().compute()

    names = client.gather(client.map(device_of, distributed.futures_of(heights)))
    for name in sorted(set(names)):
        print(f"{name}: {names.count(name)} chunks")
    return float(4 * total / points.size)


def main(devices: list[str]) -> None:
    devices = [sw.Device(name).name for name in devices]
    cluster = distributed.LocalCluster(
        n_workers=len(devices), threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        print(f"pi is about {estimate(client, devices):.5f}")


if __name__ == "__main__":
    main(sys.argv[1:] or [device.name for device in sw.devices()])
