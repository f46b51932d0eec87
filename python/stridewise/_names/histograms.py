"""NumPy's spellings of histograms, in one dimension and in several."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._names._bin_widths import estimate_bins
from stridewise._names._common import ArrayLike, as_array, as_arrays, device_of
from stridewise._names._forms import numpy_form

__all__ = ["histogram2d", "histogramdd"]

type _Range = Sequence[Any] | Array | None


def _ends(bounds: _Range) -> dict[str, Any]:
    """A range as the ops take it."""
    low, high = (None, None) if bounds is None else bounds
    return {"low": low, "high": high}


def _is_number(value: object) -> bool:
    return not isinstance(value, Sequence) and getattr(value, "ndim", 0) == 0


def _count_or_edges(bins: Any, device: Device) -> int | Array:
    return operator.index(bins) if _is_number(bins) else as_array(bins, device)


def _binning(a: ArrayLike, bins: Any, ends: dict[str, Any], weights: Any) -> tuple[Array, Any]:
    x = as_array(a, device_of(bins, weights))
    if not isinstance(bins, str):
        return x, _count_or_edges(bins, x.device)
    if weights is not None:
        raise TypeError("histogram: the number of bins cannot be estimated with weights")
    return x, estimate_bins(bins, x, **ends)


@numpy_form("histogram_bin_edges", refusals=True)
def _histogram_bin_edges(
    a: ArrayLike,
    bins: ArrayLike | str = 10,
    range: _Range = None,
    weights: ArrayLike | None = None,
    *,
    low: Array | float | None = None,
    high: Array | float | None = None,
) -> Array:
    ends = _ends((low, high) if range is None else range)
    return _core.histogram_bin_edges(*_binning(a, bins, ends, weights), **ends)


@numpy_form("histogram", refusals=True)
def _histogram(
    a: ArrayLike,
    bins: ArrayLike | str = 10,
    range: _Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
    *,
    low: Array | float | None = None,
    high: Array | float | None = None,
) -> tuple[Array, Array]:
    ends = _ends((low, high) if range is None else range)
    x, bins = _binning(a, bins, ends, weights)
    weights = None if weights is None else as_array(weights, x.device)
    return _core.histogram(x, bins, density=bool(density), weights=weights, **ends)  # type: ignore[no-any-return]


@numpy_form("bincount", refusals=True)
def _bincount(
    x: ArrayLike, weights: ArrayLike | None = None, minlength: int = 0, *, length: int | None = None
) -> Array:
    x, weights = (as_array(x), None) if weights is None else as_arrays(x, weights)
    return _core.bincount(x, weights, minlength, length=length)


@numpy_form("digitize", refusals=True)
def _digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    x, bins = as_arrays(x, bins)
    return _core.digitize(x, bins, right=right)


def _columns(sample: ArrayLike, device: Device | None) -> list[Array]:
    """An array has a point in each row, but a sequence has a coordinate in each item."""
    if isinstance(sample, Sequence) and sample and not _is_number(sample[0]):
        columns = [as_array(each, device) for each in sample]
        return list(_core.unstack(_core.stack(columns)))
    points = as_array(sample, device)
    if points.ndim > 2:
        raise ValueError(f"histogramdd: the sample must be a matrix, not of shape {points.shape}")
    return list(_core.unstack(points, axis=1)) if points.ndim == 2 else [_core.reshape(points, -1)]


def _for_each(name: str, given: Any, count: int) -> list[Any]:
    if _is_number(given):
        return [given] * count
    if len(given) != count:
        raise ValueError(f"histogramdd: {name} has {len(given)} items for {count} dimensions")
    return list(given)


def _edges(column: Array, bins: Any, bounds: _Range) -> Array:
    """The edges over a given range have the default dtype, whatever that of the sample."""
    x = column if bounds is None else _core.zeros(0, device=column.device)
    return _core.histogram_bin_edges(x, _count_or_edges(bins, x.device), **_ends(bounds))


def histogramdd(
    sample: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[_Range] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, list[Array]]:
    """The histogram of points in several dimensions, as floats, and the edges along each."""
    columns = _columns(sample, device_of(sample, bins, weights))
    if not columns:
        raise ValueError("histogramdd: the points have no coordinates")
    rank = len(columns)
    edges = list(
        map(_edges, columns, _for_each("bins", bins, rank), _for_each("range", range, rank))
    )
    # Along each axis, the first and the last bin take what lies outside the edges.
    shape = [each.shape[0] + 1 for each in edges]
    cells: Any = 0
    for column, along, extent in zip(columns, edges, shape, strict=True):
        places = _core.searchsorted(along, column, side="right")
        cells = cells * extent + _core.where(column == along[-1], places - 1, places)
    weights = None if weights is None else as_array(weights, cells.device)
    padded = _core.reshape(_core.bincount(cells, weights, length=math.prod(shape)), shape)
    totals = padded[(slice(1, -1),) * rank] * 1.0
    if not density:
        return totals, edges
    whole = _core.sum(totals)
    for axis, along in enumerate(edges):
        totals = totals / _core.diff(along)[(...,) + (None,) * (rank - 1 - axis)]
    return totals / whole, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: ArrayLike = 10,
    range: Sequence[_Range] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """The histogram of the points (x, y), and the edges along each of its two axes."""
    if not _is_number(bins) and len(bins) > 2:
        bins = [bins, bins]
    totals, (x_edges, y_edges) = histogramdd([x, y], bins, range, density, weights)
    return totals, x_edges, y_edges
