"""Times histograms and order statistics beside NumPy, or on a GPU CuPy, and checks the results.

The speed is the peer's time over ours. Neither peer has top_k, so theirs is an argpartition and a
sort of what it chose.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

import stridewise as sw
from beside_numpy import Case, run

ROW = 256
TOP = 16
OF_SUMS = 1e-3  # The peers round their sums of weights at each step.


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
    "histogram, weights": Case(
        lambda xp, d: xp.histogram(d.x, 128, (-4, 4), weights=d.weights)[0], tolerance=OF_SUMS
    ),
    "histogram2d": Case(lambda xp, d: xp.histogram2d(d.x, d.weights, 32, [(-4, 4), (0, 1)])[0]),
    "digitize": Case(lambda xp, d: xp.digitize(d.x, d.edges)),
    "bincount": Case(lambda xp, d: xp.bincount(d.labels)),
    "bincount, many bins": Case(lambda xp, d: xp.bincount(d.sparse_labels)),
    "bincount, weights": Case(lambda xp, d: xp.bincount(d.labels, d.weights), tolerance=OF_SUMS),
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


def main() -> None:
    run(__doc__, CASES, make_data)


if __name__ == "__main__":
    main()
