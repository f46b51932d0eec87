"""Times einsum, the nan reductions, interp, convolve and gradient beside NumPy, or on a GPU CuPy.

The speed is the peer's time over ours. The peers' einsum is optimised where that makes it faster.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from beside_numpy import Case, run

ROW = 256
KNOTS = 1000


@dataclass(frozen=True)
class Data:
    """One library's copy of the inputs."""

    x: Any
    ascending: Any
    knots: Any  # uneven, over the range of x
    square: Any
    stack: Any  # of 16 by 16 matrices
    with_nans: Any
    rows_with_nans: Any
    factors: Any  # 1, -1 and NaN


def make_data(size: int, dtype: str) -> Data:
    rng = np.random.default_rng(0)
    x, side = rng.random(size).astype(dtype), math.isqrt(size)
    with_nans = np.where(rng.random(size) < 0.1, np.nan, x)
    return Data(
        x=x,
        ascending=np.cumsum(x + 1.0, dtype="float64") / (1.5 * size),
        knots=np.sort(rng.random(KNOTS)),
        square=x[: side * side].reshape(side, side),
        stack=x.reshape(-1, 16, 16),
        with_nans=with_nans,
        rows_with_nans=with_nans.reshape(-1, min(ROW, side)),
        factors=np.copysign(with_nans * 0 + 1, x - 0.5),
    )


def rounded(compute: Callable[[Any, Data], Any]) -> Case:
    """Sums differ by their order, and the peers' running ones are rounded at each step."""
    return Case(compute, tolerance=1e-3, absolute_tolerance=1e-3)


def einsum(subscripts: str, *names: str, optimize: bool = False) -> Case:
    options = {"optimize": True} if optimize else {}
    return rounded(
        lambda xp, d: xp.einsum(subscripts, *(getattr(d, name) for name in names), **options)
    )


def chain(xp: Any, d: Data) -> Any:
    return xp.einsum("ij,jk,k->i", d.square, d.square, d.square[0], optimize=True)


def autocorrelation(xp: Any, d: Data) -> Any:
    start = d.x[: 4 * len(d.square)]
    return xp.correlate(start, start, "full")


CASES = {
    "einsum, product": einsum("ij,jk->ik", "square", "square", optimize=True),
    "einsum, batches": einsum("bij,bkj->bik", "stack", "stack", optimize=True),
    "einsum, tensors": einsum("bij,bik->jk", "stack", "stack", optimize=True),
    "einsum, chain": rounded(chain),
    "einsum, row dots": einsum("ij,ij->i", "square", "square"),
    "einsum, trace of two": einsum("ij,ji", "square", "square"),
    "einsum, sum": einsum("ij->j", "square"),
    "nansum": rounded(lambda xp, d: xp.nansum(d.with_nans)),
    "nanprod": rounded(lambda xp, d: xp.nanprod(d.factors)),
    "nanmax": Case(lambda xp, d: xp.nanmax(d.with_nans)),
    "nanmin of columns": Case(lambda xp, d: xp.nanmin(d.rows_with_nans, axis=0)),
    "nanargmax": Case(lambda xp, d: xp.nanargmax(d.with_nans)),
    "nanargmin of rows": Case(lambda xp, d: xp.nanargmin(d.rows_with_nans, axis=1)),
    "nanmean": rounded(lambda xp, d: xp.nanmean(d.with_nans)),
    "nanmean of columns": rounded(lambda xp, d: xp.nanmean(d.rows_with_nans, axis=0)),
    "nanvar": rounded(lambda xp, d: xp.nanvar(d.with_nans)),
    "nanstd of rows": rounded(lambda xp, d: xp.nanstd(d.rows_with_nans, axis=1)),
    "nancumsum": rounded(lambda xp, d: xp.nancumsum(d.with_nans)),
    "nancumprod": rounded(lambda xp, d: xp.nancumprod(d.factors)),
    "interp": Case(lambda xp, d: xp.interp(d.x, d.knots, d.x[:KNOTS])),
    "interp, ascending": Case(lambda xp, d: xp.interp(d.ascending, d.knots, d.x[:KNOTS])),
    "interp, many knots": Case(lambda xp, d: xp.interp(d.x, d.ascending, d.x)),
    "convolve, 5 taps": rounded(lambda xp, d: xp.convolve(d.x, d.x[:5], "same")),
    "convolve, 64 taps": rounded(lambda xp, d: xp.convolve(d.x, d.x[:64])),
    "convolve, 1000 taps": rounded(lambda xp, d: xp.convolve(d.x, d.x[:1000], "valid")),
    "autocorrelation": rounded(autocorrelation),
    "correlate, 9 lags": rounded(lambda xp, d: xp.correlate(d.x, d.x[8:])),
    "gradient": Case(lambda xp, d: xp.gradient(d.x)),
    "gradient, axis 0": rounded(lambda xp, d: xp.gradient(d.square, 0.5, axis=0, edge_order=2)),
    "gradient, both axes": Case(lambda xp, d: xp.gradient(d.square)[1]),
    "gradient, coordinates": rounded(lambda xp, d: xp.gradient(d.x, d.ascending)),
    "trapezoid": rounded(lambda xp, d: xp.trapezoid(d.x, d.ascending)),
}


def main() -> None:
    run(__doc__, CASES, make_data)


if __name__ == "__main__":
    main()
