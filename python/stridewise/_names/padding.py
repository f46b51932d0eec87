"""The modes of NumPy's pad that its op lacks. They extend one axis after another."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import (
    ArrayLike,
    as_array,
    as_shape,
    as_values_for,
    is_known,
    normalize_axis,
)
from stridewise._names._forms import numpy_form
from stridewise._names.dimensions import ndim
from stridewise._names.index_tricks import ndindex

__all__: list[str] = []

# Gives what goes before the first axis of an array, for a width and the value of the mode's option.
# The other side is the same, done to the reversed array.
type _Border = Callable[[Array, int, Any], Array]


def _pairs(name: str, value: Any, rank: int) -> list[tuple[Any, ...]]:
    """A value before and after for each axis, from one value, one pair, or those for each axis."""
    rows = as_shape(value)
    is_nested = bool(rows) and ndim(rows[0]) > 0
    table = [as_shape(row) for row in rows] if is_nested else [rows]
    if rank and (len(table) not in (1, rank) or any(len(row) not in (1, 2) for row in table)):
        raise ValueError(
            f"pad: {name} must be one number, a pair, or a pair for each of {rank} axes"
        )
    return [(table[axis % len(table)] * 2)[:2] for axis in range(rank)]


def _constant(x: Array, width: int, value: Any) -> Array:
    return as_values_for(x, value)


def _ramp(x: Array, width: int, end: Any) -> Array:
    edge = x[0, ...] if x.dtype.kind in "fc" else x[0, ...] * 1.0
    return _core.linspace(end, edge, width, x.dtype, endpoint=False)


def _statistic(name: str) -> _Border:
    def border(x: Array, width: int, length: int | None) -> Array:
        if length is not None and length < 0:
            raise ValueError(f"pad: stat_length cannot be negative, but is {length}")
        value = getattr(sys.modules["stridewise"], name)(x[:length], 0)
        return _core.astype(value if x.dtype.kind in "fc" else _core.round(value), x.dtype)

    return border


def _odd_reflection(skip: int) -> _Border:
    """A reflection through the edge's value. `skip` is 1 if the edge itself is not repeated."""

    def border(x: Array, width: int, _: object) -> Array:
        if len(x) == 1:
            return x
        extended, wanted = x, len(x) + width
        while len(extended) < wanted:
            mirrored = 2 * extended[:1] - extended[skip : skip + wanted - len(extended)][::-1]
            extended = _core.concat([_core.astype(mirrored, x.dtype), extended])
        return extended[:width]

    return border


# For each mode: the name of its option, the default of that, and its border.
_MODES: dict[str, tuple[str, Any, _Border]] = {
    "constant": ("constant_values", 0, _constant),
    "linear_ramp": ("end_values", 0, _ramp),
    "maximum": ("stat_length", None, _statistic("max")),
    "mean": ("stat_length", None, _statistic("mean")),
    "median": ("stat_length", None, _statistic("median")),
    "minimum": ("stat_length", None, _statistic("min")),
    "reflect": ("reflect_type", None, _odd_reflection(1)),
    "symmetric": ("reflect_type", None, _odd_reflection(0)),
}


def _fill_borders(lines: Array, border: _Border, widths: Any, options: Any, is_even: bool) -> None:
    """At both ends of the first axis. `is_even` says that they get the same values."""
    values = None
    for step in (1, -1):
        side, (width, far), option = lines[::step], widths[::step], options[::step][0]
        if not width:
            continue
        if values is None or not is_even:
            values = border(side[width : side.shape[0] - far], width, option)
        side[:width] = values


def _pad_by_border(x: Array, widths: Any, border: _Border, options: Any, is_even: bool) -> Array:
    spans: Any = [slice(before, before + n) for n, (before, _) in zip(x.shape, widths, strict=True)]
    padded = _core.pad(x, widths)
    for axis in range(x.ndim):
        lines = _core.moveaxis(padded[..., *spans[axis + 1 :]], axis, 0)
        _fill_borders(lines, border, widths[axis], options[axis], is_even)
    return padded


def _pad_by_function(x: Array, widths: Any, function: Callable[..., object], options: Any) -> Array:
    padded = _core.pad(x, widths)
    for axis in range(x.ndim):
        lines = _core.moveaxis(padded, axis, -1)
        for index in ndindex(lines.shape[:-1]):
            function(lines[index], widths[axis], axis, options)
    return padded


def _widths(pad_width: Any, rank: int) -> list[tuple[Any, ...]]:
    if isinstance(pad_width, dict):
        named = {normalize_axis("pad", axis, rank): pair for axis, pair in pad_width.items()}
        pad_width = [as_shape(named.get(axis, 0)) for axis in range(rank)]
    widths = _pairs("pad_width", pad_width, rank)
    if any(is_known(width < 0) for pair in widths for width in pair):
        raise ValueError(f"pad: the widths cannot be negative, but are {pad_width}")
    return widths


@numpy_form("pad", refusals=True)
def _pad(
    array: ArrayLike, pad_width: Any, mode: Any = "constant", *value: Any, **options: Any
) -> Array:
    x = as_array(array)
    widths = _widths(pad_width, x.ndim)
    if callable(mode):
        return _pad_by_function(x, widths, mode, options)
    out = options.pop("out", None)
    if mode not in (*_MODES, "edge", "wrap", "empty"):
        raise ValueError(
            f"pad: the mode {mode!r} is none of {', '.join(_MODES)}, edge, wrap, empty"
        )
    name, default, border = _MODES.get(mode, ("", None, _constant))
    option = options.pop(name, value[0] if value else default)
    if options or len(value) > 1:
        raise ValueError(
            f"pad: the mode {mode!r} takes no {', '.join(options) or 'more arguments'}"
        )
    if name == "reflect_type" and option not in (None, "even", "odd"):
        raise ValueError(f"pad: reflect_type must be 'even' or 'odd', not {option!r}")
    if not name or (name == "reflect_type" and option != "odd"):
        return _core.pad(x, widths, "constant" if mode == "empty" else mode, out=out)
    pairs = _pairs(name, None if name == "reflect_type" else option, x.ndim)
    for axis in range(x.ndim):
        if mode != "constant" and is_known(x.shape[axis] == 0) and any(widths[axis]):
            raise ValueError(f"pad: the mode {mode!r} cannot extend the empty axis {axis}")
    padded = _pad_by_border(x, widths, border, pairs, name == "stat_length" and option is None)
    return padded if out is None else _core.copy(padded, out=out)
