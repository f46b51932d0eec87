"""Distinct elements, and arrays as sets."""

from __future__ import annotations

import math
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, as_arrays, flat, normalize_axis
from stridewise._names._forms import numpy_form

__all__ = ["intersect1d", "setdiff1d", "setxor1d", "union1d", "unique"]


def _count_before_nans(values: Array) -> int:
    """NaNs sort last."""
    has_nans = values.dtype.kind in "fc"
    return values.size - int(_core.count_nonzero(_core.isnan(values))) if has_nans else values.size


def _unique_elements(x: Array, wanted: list[str], *, equal_nan: bool) -> dict[str, Array]:
    if not wanted:
        found = {"values": _core.unique_values(x)}
    else:
        found = (_core.unique_counts if wanted == ["counts"] else _core.unique_all)(x)._asdict()
    first_nan = _count_before_nans(found["values"]) if equal_nan else found["values"].size
    if first_nan + 1 >= found["values"].size:
        return found
    if "counts" in found:
        found["counts"][first_nan] = found["values"].size - first_nan
    return {
        name: _core.minimum(part, first_nan) if name == "inverse_indices" else part[: first_nan + 1]
        for name, part in found.items()
    }


def _row_ranks(rows: Array) -> Array:
    """An integer for each row, which compare as the rows do from left to right.

    Each pass ranks the pairs of neighbouring columns, and so halves their number.
    """
    found = _unique_elements(rows, ["inverse_indices"], equal_nan=True)
    ranks, count = found["inverse_indices"], found["values"].size
    if _count_before_nans(found["values"]) < count:  # A row with a NaN equals no other.
        numbers = _core.arange(len(rows), device=rows.device)[:, None]
        own = _core.where(_core.any(_core.isnan(rows), 1, keepdims=True), numbers, 0)
        ranks, count = _core.concat([ranks, own], 1), max(count, len(rows))
    while ranks.shape[1] > 1:
        if count**2 > _core.iinfo(ranks).max:
            raise NotImplementedError(f"unique: {count} distinct elements need 64-bit integers")
        ranks = _core.pad(ranks, [(0, 0), (0, ranks.shape[1] % 2)])
        distinct, ranks = _core.unique_inverse(ranks[:, ::2] * count + ranks[:, 1::2])
        count = distinct.size
    return _core.sum(ranks, 1)  # Of one column, or of none.


def _unique_along(x: Array, axis: int) -> dict[str, Array]:
    layers = _core.moveaxis(x, normalize_axis("unique", axis, x.ndim), 0)
    rows = _core.reshape(layers, (len(layers), math.prod(layers.shape[1:])))
    found = _core.unique_all(_row_ranks(rows))._asdict()
    return found | {"values": _core.take(x, found["indices"], axis)}


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or the distinct layers along an axis, in ascending order.

    With them may come where each first is, the indices that give the array again, and the counts.
    """
    x = as_array(ar)
    asked = {"indices": return_index, "inverse_indices": return_inverse, "counts": return_counts}
    wanted = [name for name, is_asked in asked.items() if is_asked]
    if axis is None or (x.ndim == 1 and axis in (0, -1)):
        found = _unique_elements(x, wanted, equal_nan=equal_nan)
    else:
        found = _unique_along(x, axis)
    return tuple(found[name] for name in ("values", *wanted)) if wanted else found["values"]


def _as_set(x: Array, assume_unique: bool) -> Any:
    return flat(x) if assume_unique else unique(x)


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Any:
    """The distinct elements that are in either array, in ascending order."""
    return unique(_core.concat(as_arrays(ar1, ar2), None))


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The distinct elements that are in both arrays, and perhaps where each first is in them."""
    first, second = as_arrays(ar1, ar2)
    if not return_indices:
        both = _core.sort(_core.concat([_as_set(x, assume_unique) for x in (first, second)]))
        return both[:-1][both[1:] == both[:-1]]
    left, right = _core.unique_all(first), _core.unique_all(second)
    both = _core.concat([left.values, right.values])
    order = _core.argsort(both)
    both, places = both[order], _core.concat([left.indices, right.indices])[order]
    (twice,) = _core.nonzero(both[1:] == both[:-1])
    return both[twice], places[twice], places[twice + 1]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Any:
    """The distinct elements of the first array that are not in the second."""
    first, second = as_arrays(ar1, ar2)
    values = _as_set(first, assume_unique)
    return values[_core.isin(values, second, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The distinct elements that are in just one of the arrays, in ascending order."""
    both = _core.concat([_as_set(x, assume_unique) for x in as_arrays(ar1, ar2)])
    values, counts = _core.unique_counts(both)
    return values[counts == 1]


@numpy_form("isin")
def _isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be None, 'sort' or 'table', not {kind!r}")
    return _core.isin(*as_arrays(element, test_elements), invert=bool(invert))
