"""Differences between neighbouring elements."""

from __future__ import annotations

import math

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, flat, index_along, normalize_axis
from stridewise._names._forms import numpy_form
from stridewise._names._operands import as_operands, check_cast, is_inexact

__all__ = ["ediff1d", "unwrap"]


@numpy_form("diff")
def _diff(
    a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None
) -> Array:
    a = as_array(a)
    before, after = (None if x is None else as_operands(a, x)[1] for x in (prepend, append))
    return _core.diff(a, n, axis, before, after)


def ediff1d(ary: ArrayLike, to_end: ArrayLike = None, to_begin: ArrayLike = None) -> Array:
    """Each element of the flattened array less the one before, between to_begin and to_end."""
    x = flat(as_array(ary))
    steps = x[1:] - x[:-1]

    def edge(values: ArrayLike) -> list[Array]:
        if values is None:
            return []
        array = as_array(values, x.device)
        check_cast("ediff1d", array.dtype, x.dtype, "same_kind")
        return [_core.astype(flat(array), x.dtype)]

    parts = [*edge(to_begin), steps, *edge(to_end)]
    return steps if len(parts) == 1 else _core.concat(parts)


def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> Array:
    """p with whole periods added, so that no step along the axis is over half a period."""
    p = as_array(p)
    axis = normalize_axis("unwrap", axis, p.ndim)
    result = _core.astype(p, _core.result_type(p, period))
    steps = _core.diff(p, axis=axis)
    half = period / 2 if is_inexact(result.dtype) else period // 2
    wrapped = (steps + half) % period - half
    if is_inexact(result.dtype) or period % 2 == 0:  # Half a period up stays a step up.
        wrapped = _core.where((wrapped == -half) & (steps > 0), half, wrapped)
    is_small = _core.abs(steps) < (period / 2 if discont is None else discont)
    corrections = _core.where(is_small, 0, wrapped - steps)
    result[index_along(result, axis, slice(1, None))] += _core.cumulative_sum(
        corrections, axis, result.dtype
    )
    return result
