"""For each element, a choice among several arrays."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, as_values_for, device_of, in_common_dtype
from stridewise._names._indices import as_indices, check_range, wrap_or_clip
from stridewise._names.dimensions import ndim

__all__ = ["choose", "piecewise", "select"]


def choose(
    a: ArrayLike, choices: ArrayLike, out: Array | None = None, mode: str = "raise"
) -> Array:
    """Each element from the choice that `a` numbers there, with all of them broadcast."""
    device = device_of(a, choices)
    if len(choices) == 0:
        raise ValueError("choose: needs at least one choice")
    numbers = wrap_or_clip("choose", as_indices("choose", a, device), len(choices), mode)
    if mode == "raise":
        check_range("choose", numbers, len(choices))
    chosen = _chosen(numbers, choices)
    return chosen if out is None else _core.copy(chosen, out=out)


def _chosen(numbers: Array, choices: ArrayLike) -> Array:
    if isinstance(choices, Sequence):
        arrays = in_common_dtype(choices, numbers.device)
        if any(x.ndim > 0 for x in arrays):  # A table of them would take the memory of all.
            result = arrays[0]
            for number, x in enumerate(arrays):
                result = _core.where(numbers == number, x, result)
            return result
        choices = _core.stack(arrays)
    table = _core.moveaxis(as_array(choices, numbers.device), 0, -1)
    numbers = _core.broadcast_arrays(numbers, table[..., 0])[0]
    table = _core.broadcast_to(table, (*numbers.shape, table.shape[-1]))
    return _core.take_along_axis(table, numbers[..., None])[..., 0]


def select(condlist: ArrayLike, choicelist: ArrayLike, default: ArrayLike = 0) -> Array:
    """Each element from the first choice whose condition is true there, or else the default."""
    if not len(condlist) == len(choicelist) > 0:
        raise ValueError("select: needs at least one condition, and a choice for each")
    device = device_of(condlist, choicelist, default)
    *choices, result = in_common_dtype((*choicelist, default), device)
    for condition, choice in list(zip(condlist, choices, strict=True))[::-1]:
        mask = as_array(condition, device)
        if mask.dtype != _core.bool:
            raise TypeError(f"select: the conditions must be bools, not {mask.dtype}")
        result = _core.where(mask, choice, result)
    return result


def piecewise(
    x: ArrayLike, condlist: ArrayLike, funclist: Sequence[Any], *args: Any, **kw: Any
) -> Array:
    """At each element, the value of the last function or number whose condition is true there.

    One further function is for the other elements, which are otherwise 0. Each function is called
    with the whole of x.
    """
    points = as_array(x, device_of(condlist))
    is_one = ndim(condlist[0]) == 0 and points.ndim > 0 if _has_items(condlist) else True
    conditions = [condlist] if is_one else list(condlist)
    if len(funclist) - len(conditions) not in (0, 1):
        count = len(conditions)
        raise ValueError(f"piecewise: {count} conditions need {count} or {count + 1} functions")
    result = _core.zeros_like(points)
    otherwise = [(True, function) for function in funclist[len(conditions) :]]
    for condition, function in (*otherwise, *zip(conditions, funclist, strict=False)):
        values = function(points, *args, **kw) if callable(function) else function
        mask = as_array(condition, points.device)
        _core.where(mask, as_values_for(points, values), result, out=result)
    return result


def _has_items(value: object) -> bool:
    return isinstance(value, Sequence) or ndim(value) > 0
