"""Objects that make arrays and indices of what is written in their brackets."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._names._common import (
    ArrayLike,
    as_array,
    as_arrays,
    as_shape,
    device_of,
    flat,
    in_common_dtype,
)
from stridewise._names._indices import as_indices
from stridewise._names.dimensions import with_rank
from stridewise._names.ranges import dense_grid, open_grid

__all__ = [
    "broadcast",
    "c_",
    "index_exp",
    "iterable",
    "ix_",
    "mgrid",
    "ndenumerate",
    "ndindex",
    "ogrid",
    "r_",
    "s_",
]


def _numbers_in(span: slice, device: Device | None) -> Array:
    """An imaginary step is a count of points, the last of which is `stop`."""
    start = 0 if span.start is None else span.start
    if isinstance(span.step, complex):
        return _core.linspace(start, span.stop, int(abs(span.step)), device=device)  # type: ignore[no-any-return]
    return _core.arange(start, span.stop, 1 if span.step is None else span.step, device=device)


class _Grid:
    """`mgrid[0:3, 0:1:5j]` is a dense grid of the slices' numbers, and `ogrid` an open one."""

    def __init__(self, *, is_open: bool) -> None:
        self._is_open = is_open

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _numbers_in(key, None)
        vectors = in_common_dtype((_numbers_in(span, None) for span in key), None)
        return open_grid(vectors) if self._is_open else dense_grid(vectors)


class _Joiner:
    """`r_[x, 0, 1:4]` joins arrays, numbers and slices along the first axis, and `c_` as columns.

    A first item such as "0,2,-1" gives the axis, the least rank, and where among its new axes a
    piece of a lower rank begins.
    """

    def __init__(self, *settings: int) -> None:
        self._settings = settings

    def __getitem__(self, key: Any) -> Array:
        items, given = list(key) if isinstance(key, tuple) else [key], []
        if items and isinstance(items[0], str):
            given = [int(part) for part in items.pop(0).split(",")]
        axis, rank, place = *given, *self._settings[len(given) :]
        device = device_of(items)
        items = [_numbers_in(item, device) if isinstance(item, slice) else item for item in items]
        return _core.concat(
            [self._placed(x, rank, place) for x in in_common_dtype(items, device)], axis
        )

    @staticmethod
    def _placed(x: Array, rank: int, place: int) -> Array:
        x = with_rank(x, 1)
        missing = max(rank - x.ndim, 0)
        before = min(place + missing + 1 if place < 0 else place, missing) if missing else 0
        return x[*[None] * before, ..., *[None] * (missing - before)]


class _Index:
    """`s_[1:, ::2]` is the index that is written there; `index_exp` always gives a tuple."""

    def __init__(self, *, as_tuple: bool) -> None:
        self._as_tuple = as_tuple

    def __getitem__(self, key: Any) -> Any:
        return (key,) if self._as_tuple and not isinstance(key, tuple) else key


mgrid, ogrid = _Grid(is_open=False), _Grid(is_open=True)
r_, c_ = _Joiner(0, 1, -1), _Joiner(-1, 2, 0)
s_, index_exp = _Index(as_tuple=False), _Index(as_tuple=True)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Indices that choose every combination of some vectors of indices, or of masks."""
    vectors = []
    for given, x in zip(args, as_arrays(*args), strict=True):
        if x.ndim != 1:
            raise ValueError(f"ix_: takes vectors, not the shape {x.shape}")
        if x.dtype == _core.bool:
            (x,) = _core.nonzero(x)
        elif isinstance(given, list | tuple) and not given:
            x = as_indices("ix_", given, x.device)
        vectors.append(x)
    return open_grid(vectors)


def ndindex(*shape: Any) -> Iterator[tuple[int, ...]]:
    """Every index of a shape, in row-major order."""
    extents = as_shape(shape[0]) if len(shape) == 1 else shape
    if any(extent < 0 for extent in extents):
        raise ValueError(f"ndindex: the shape {extents} has a negative extent")
    return itertools.product(*map(range, extents))


def ndenumerate(arr: ArrayLike) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Every index of an array with its element, in row-major order."""
    x = as_array(arr)
    return ((index, x[index]) for index in ndindex(x.shape))


def iterable(y: Any) -> bool:
    """Whether it can be iterated over, which an array of rank 0 cannot."""
    try:
        iter(y)
    except TypeError:
        return False
    return True


class broadcast:
    """The shape that some arrays broadcast to. It iterates over tuples of their elements."""

    def __init__(self, *arrays: ArrayLike) -> None:
        self._arrays = _core.broadcast_arrays(*as_arrays(*arrays))
        model = self._arrays[0] if arrays else as_array(0)
        self.shape, self.size, self.numiter = model.shape, model.size, len(arrays)
        self.ndim = self.nd = model.ndim

    def __iter__(self) -> Iterator[tuple[Array, ...]]:
        return zip(*map(flat, self._arrays), strict=True)
