"""NumPy's parameters of the sorts and searches, and sorts by several keys."""

from __future__ import annotations

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, along, as_array, as_arrays, device_of
from stridewise._names._forms import numpy_form
from stridewise._names._operands import as_operands, default_float

__all__ = ["lexsort", "sort_complex"]

# Ours is stable, and so serves for all.
_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


def _define_sort(name: str) -> None:
    op = getattr(_core, name)

    @numpy_form(name, refusals=True)
    def sort(
        a: ArrayLike,
        axis: int | None = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
    ) -> Array:
        if kind not in _KINDS:
            raise ValueError(f"{name}: kind must be one of {_KINDS}, not {kind!r}")
        if order is not None:
            raise ValueError(f"{name}: order names fields, which no dtype has")
        return op(*along(name, as_array(a), axis), stable=stable, descending=descending)  # type: ignore[no-any-return]


_define_sort("sort")
_define_sort("argsort")


@numpy_form("searchsorted")
def _searchsorted(
    a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike = None
) -> Array:
    a = as_array(a, device_of(v))
    order = None if sorter is None else as_array(sorter, a.device)
    return _core.searchsorted(a, as_operands(a, v)[1], side, order)


def lexsort(keys: ArrayLike, axis: int = -1) -> Array:
    """The positions that sort by the last key, with ties broken by the one before, and so on."""
    arrays = as_arrays(*(keys if isinstance(keys, list | tuple) else as_array(keys)))
    if not arrays:
        raise TypeError("lexsort needs at least one key")
    first, *others = arrays
    if any(key.shape != first.shape for key in others):
        raise ValueError(f"lexsort: the keys have shapes {[key.shape for key in arrays]}")
    if first.ndim == 0:
        return _core.argmax(first)
    order = _core.argsort(first, axis)
    for key in others:  # Each sort is stable, so it keeps the order so far among its ties.
        within = _core.argsort(_core.take_along_axis(key, order, axis), axis)
        order = _core.take_along_axis(order, within, axis)
    return order


def sort_complex(a: ArrayLike) -> Array:
    """A sorted complex copy, by the real parts first."""
    x = _core.sort(as_array(a))
    if x.dtype.kind == "c":
        return x
    is_short = x.dtype.kind in "iu" and x.itemsize <= 2
    part = _core.float32 if is_short else default_float(x.device)
    return _core.astype(x, _core.result_type(part, _core.complex64))
