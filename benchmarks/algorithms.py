"""Times sort, argsort and cumulative_sum beside NumPy on the CPU, or PyTorch on an NVIDIA GPU.

Every result is checked against the peer's first.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import stridewise as sw
from timing import Job, time_once

OPS = ["sort", "argsort", "cumulative_sum"]


@dataclass(frozen=True)
class Peer:
    name: str
    xp: Any
    upload: Callable[[np.ndarray], Any]
    wait: Callable[[object], object]
    ops: dict[str, Callable[[Any, int], Any]]  # of an array and an axis


def numpy_peer() -> Peer:
    """Its default sort is its fastest, and differs from a stable one only in zeros and NaNs."""
    ops: dict[str, Callable[[Any, int], Any]] = {
        "sort": np.sort,
        "argsort": partial(np.argsort, stable=True),
        "cumulative_sum": np.cumsum,
    }
    return Peer("NumPy", np, np.asarray, lambda _: None, ops)


def cuda_peer() -> Peer:
    import torch

    return Peer(
        "PyTorch",
        torch,
        lambda values: torch.from_numpy(values).cuda(),
        lambda _: torch.cuda.synchronize(),
        {
            "sort": lambda x, axis: torch.sort(x, dim=axis, stable=True).values,
            "argsort": lambda x, axis: torch.argsort(x, dim=axis, stable=True),
            "cumulative_sum": torch.cumsum,
        },
    )


def agrees(peer: Peer, op: str, ours: sw.Array, x: Any, axis: int) -> bool:
    result = peer.upload(np.array(ours))
    if op != "cumulative_sum":
        return bool((result == peer.ops[op](x, axis)).all())
    exact = peer.ops[op](peer.xp.asarray(x, dtype=peer.xp.float64), axis)
    return bool(abs(result - exact).max() <= 1e-5 * abs(exact).max())


def best_milliseconds(job: Job) -> float:
    """Of a call and a wait, once warm."""
    times = [time_once(job), time_once(job)]
    while sum(times[1:]) < 0.05:
        times.append(time_once(job))
    return 1e3 * min(times)


def compare(op: str, values: np.ndarray, axis: int, device: sw.Device, peer: Peer) -> bool:
    x, peer_x = sw.asarray(values, device=device), peer.upload(values)
    call = partial(getattr(sw, op), x, axis=axis)
    is_right = agrees(peer, op, call(), peer_x, axis)
    ours = best_milliseconds(Job(call, lambda _: sw.synchronize(device)))
    theirs = best_milliseconds(Job(partial(peer.ops[op], peer_x, axis), peer.wait))
    print(
        f"{op:15}{values.shape!s:>18}{axis:5}{ours:11.3f}{theirs:11.3f}{theirs / ours:7.2f}",
        "" if is_right else "WRONG",
        flush=True,
    )
    return is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="local-task")
    parser.add_argument("--dtype", default="float32", choices=["float32", "float64"])
    parser.add_argument("--ops", nargs="+", default=OPS, choices=OPS)
    parser.add_argument("--powers", nargs="+", type=int, default=[20, 23, 26], help="of two")
    parser.add_argument("--row", type=int, default=256, help="the length of short rows")
    arguments = parser.parse_args()
    device = sw.asarray(0, device=arguments.device).device
    peer = cuda_peer() if device.properties["type"] == "gpu" else numpy_peer()

    print(f"{device.name}: {device.properties['description']}; {arguments.dtype}; milliseconds")
    print(f"{'op':15}{'shape':>18}{'axis':>5}{'ours':>11}{peer.name:>11}{'speed':>7}")
    all_right = True
    for power in arguments.powers:
        values = np.random.default_rng(0).standard_normal(2**power, arguments.dtype)
        short = arguments.row
        whole_rows = values[: values.size // short * short]
        cases = [
            (values, 0),
            (whole_rows.reshape(-1, short), 1),
            (whole_rows.reshape(short, -1), 0),
        ]
        for op in arguments.ops:
            for array, axis in cases:
                all_right &= compare(op, array, axis, device, peer)
    if not all_right:
        raise SystemExit("some results are wrong")


if __name__ == "__main__":
    main()
