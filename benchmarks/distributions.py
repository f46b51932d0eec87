"""Times histograms and order statistics beside NumPy, or on a GPU CuPy, and checks the results.

The speed is the peer's time over ours. Neither peer has top_k, so theirs is an argpartition and a
sort of what it chose.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import stridewise as sw
from algorithms import pool_of
from timing import Job, median_times

ROW = 256
TOP = 16


@dataclass(frozen=True)
class Data:
    """One library's copy of the inputs."""

    x: Any
    rows: Any
    with_nans: Any
    weights: Any
    labels: Any  # of 256 kinds
    sparse_labels: Any  # of a quarter as many kinds as there are of them
    edges: Any  # of unequal bins
    percents: Any


@dataclass(frozen=True)
class Case:
    compute: Callable[[Any, Data], Any]  # of a namespace and its data
    # What all right results have in common, from a result and the data on the host.
    essence: Callable[[np.ndarray, Data], np.ndarray] = lambda result, _: result


def top(xp: Any, x: Any) -> Any:
    if xp is sw:
        return sw.top_k(x, TOP).indices
    chosen = xp.argpartition(x, x.shape[-1] - TOP)[..., -TOP:]
    return xp.take_along_axis(chosen, xp.argsort(-xp.take_along_axis(x, chosen, -1)), -1)


def first_third(x: np.ndarray) -> np.ndarray:
    return np.sort(x[..., : x.shape[-1] // 3 + 1])


CASES = {
    "median": Case(lambda xp, d: xp.median(d.x)),
    "median of rows": Case(lambda xp, d: xp.median(d.rows, axis=1)),
    "median of columns": Case(lambda xp, d: xp.median(d.rows, axis=0)),
    "nanmedian": Case(lambda xp, d: xp.nanmedian(d.with_nans)),
    "quantile": Case(lambda xp, d: xp.quantile(d.x, 0.9)),
    "19 percentiles": Case(lambda xp, d: xp.percentile(d.x, d.percents)),
    "partition": Case(lambda xp, d: xp.partition(d.x, d.x.size // 3), lambda r, _: first_third(r)),
    "partition of rows": Case(
        lambda xp, d: xp.partition(d.rows, ROW // 3), lambda r, _: first_third(r)
    ),
    "argpartition": Case(
        lambda xp, d: xp.argpartition(d.x, d.x.size // 3), lambda r, d: first_third(d.x[r])
    ),
    "top_k": Case(lambda xp, d: top(xp, d.x), lambda r, d: d.x[r]),
    "top_k of rows": Case(
        lambda xp, d: top(xp, d.rows), lambda r, d: np.take_along_axis(d.rows, r, 1)
    ),
    "histogram": Case(lambda xp, d: xp.histogram(d.x, 128, (-4, 4))[0]),
    "histogram, own range": Case(lambda xp, d: xp.histogram(d.weights, 2)[0], lambda r, _: r.sum()),
    "histogram, edges": Case(lambda xp, d: xp.histogram(d.x, d.edges)[0]),
    "histogram, weights": Case(lambda xp, d: xp.histogram(d.x, 128, (-4, 4), weights=d.weights)[0]),
    "histogram2d": Case(lambda xp, d: xp.histogram2d(d.x, d.weights, 32, [(-4, 4), (0, 1)])[0]),
    "digitize": Case(lambda xp, d: xp.digitize(d.x, d.edges)),
    "bincount": Case(lambda xp, d: xp.bincount(d.labels)),
    "bincount, many bins": Case(lambda xp, d: xp.bincount(d.sparse_labels)),
    "bincount, weights": Case(lambda xp, d: xp.bincount(d.labels, d.weights)),
}


def make_data(size: int, dtype: str) -> Data:
    rng = np.random.default_rng(0)
    x, weights = rng.standard_normal(size).astype(dtype), rng.random(size).astype(dtype)
    return Data(
        x=x,
        rows=x.reshape(-1, ROW),
        with_nans=np.where(weights < 0.1, np.nan, x),
        weights=weights,
        labels=rng.integers(256, size=size),
        sparse_labels=rng.integers(size // 4, size=size),
        edges=np.sort(rng.standard_normal(101)).astype(dtype),
        percents=np.arange(5.0, 100, 5),
    )


def converted(data: Data, convert: Callable[[np.ndarray], Any]) -> Data:
    return Data(*map(convert, vars(data).values()))


def peer_of(device: sw.Device) -> tuple[Any, Callable[[object], object]]:
    """Its namespace, and what waits for it."""
    if device.properties["type"] != "gpu":
        return np, lambda _: None
    import cupy

    return cupy, lambda _: cupy.cuda.get_current_stream().synchronize()


def compare(size: int, device: sw.Device, arguments: argparse.Namespace) -> bool:
    peer, wait = peer_of(device)
    host = make_data(size, arguments.dtype)
    ours, theirs = (
        converted(host, partial(sw.asarray, device=device)),
        converted(host, peer.asarray),
    )
    all_right = True
    for name in arguments.cases:
        case, pool = CASES[name], pool_of(device)
        jobs = {
            "ours": Job(partial(case.compute, sw, ours), lambda _: sw.synchronize(device), pool),
            "peer": Job(partial(case.compute, peer, theirs), wait, pool),
        }
        actual, expected = np.asarray(case.compute(sw, ours)), case.compute(peer, theirs)
        expected = expected if peer is np else expected.get()
        # The peers round their sums of weights at each step.
        tolerance = 1e-3 if "weights" in name else 1e-6
        is_right = np.allclose(case.essence(actual, host), case.essence(expected, host), tolerance)
        times = median_times(jobs, arguments.repeats)
        print(
            f"{device.name:13}{name:22}{size:10}{1e3 * times['ours']:10.3f}",
            f"{1e3 * times['peer']:9.3f}{times['peer'] / times['ours']:7.2f}",
            "" if is_right else "WRONG",
            flush=True,
        )
        all_right &= is_right
    return all_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", nargs="+", default=["local-task"])
    parser.add_argument("--dtype", default="float32", choices=["float32", "float64"])
    parser.add_argument("--cases", nargs="+", default=list(CASES), choices=list(CASES))
    parser.add_argument(
        "--powers", nargs="+", type=int, default=[10, 20, 24], help="of two, from 8"
    )
    parser.add_argument("--repeats", type=int, default=3, help="turns of each contestant")
    arguments = parser.parse_args()
    devices = [sw.Device(name) for name in arguments.device]
    for device in devices:
        print(f"{device.name}: {device.properties['description']}, {arguments.dtype}")
    print(f"{'device':13}{'case':22}{'elements':>10}{'ms':>10}{'peer, ms':>10}{'speed':>7}")
    results = [compare(2**n, device, arguments) for device in devices for n in arguments.powers]
    if not all(results):
        raise SystemExit("some results are wrong")


if __name__ == "__main__":
    main()
