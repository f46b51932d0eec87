"""Arrays joined from pieces, and split into them."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._names._common import (
    ArrayLike,
    as_array,
    as_arrays,
    as_operand,
    as_shape,
    device_of,
    index_along,
    is_known,
    normalize_axis,
)
from stridewise._names._forms import numpy_form
from stridewise._names._operands import check_cast
from stridewise._names.dimensions import with_depth, with_rank

__all__ = [
    "append",
    "array_split",
    "block",
    "column_stack",
    "concatenate",
    "dsplit",
    "dstack",
    "hsplit",
    "hstack",
    "split",
    "vsplit",
    "vstack",
]


def _pieces(name: str, arrays: ArrayLike) -> list[Array]:
    """Those of an array are its rows."""
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"{name}: takes a sequence of arrays, not {type(arrays).__name__}")
    pieces = as_arrays(*(as_array(arrays) if hasattr(arrays, "shape") else arrays))
    if not pieces:
        raise ValueError(f"{name}: needs at least one array")
    return pieces


def _cast(name: str, pieces: list[Array], out: Any, dtype: Any, casting: str) -> list[Array]:
    if out is not None and dtype is not None:
        raise TypeError(f"{name}: takes out or dtype, but not both")
    if out is None and dtype is None and casting == "same_kind":
        return pieces
    if dtype is None:
        dtype = _core.result_type(*pieces) if out is None else out.dtype
    for piece in pieces:
        check_cast(name, piece.dtype, DType(dtype), casting)
    return [_core.astype(piece, dtype, copy=False) for piece in pieces]


def concatenate(
    arrays: ArrayLike,
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Array:
    """The arrays joined along an axis, or flattened and joined if that is None."""
    pieces = _cast("concatenate", _pieces("concatenate", arrays), out, dtype, casting)
    return _core.concat(pieces, axis, out=out)


@numpy_form("concat")
def _concat(arrays: ArrayLike, *args: Any, **kwargs: Any) -> Array:
    return concatenate(arrays, *args, **kwargs)


@numpy_form("stack")
def _stack(
    arrays: ArrayLike,
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: Any = None,
    casting: str = "same_kind",
) -> Array:
    return _core.stack(_cast("stack", _pieces("stack", arrays), out, dtype, casting), axis, out=out)


def vstack(tup: ArrayLike, *, dtype: Any = None, casting: str = "same_kind") -> Array:
    """The arrays one below another; a vector is a row."""
    rows = [with_rank(x, 2) for x in _pieces("vstack", tup)]
    return _core.concat(_cast("vstack", rows, None, dtype, casting))


def hstack(tup: ArrayLike, *, dtype: Any = None, casting: str = "same_kind") -> Array:
    """The arrays side by side; vectors give a longer vector."""
    pieces = [with_rank(x, 1) for x in _pieces("hstack", tup)]
    return _core.concat(_cast("hstack", pieces, None, dtype, casting), int(pieces[0].ndim > 1))


def dstack(tup: ArrayLike) -> Array:
    """The arrays joined along the third axis, which a matrix gains."""
    return _core.concat([with_depth(x) for x in _pieces("dstack", tup)], 2)


def column_stack(tup: ArrayLike) -> Array:
    """The arrays side by side; a vector is a column."""
    pieces = _pieces("column_stack", tup)
    return _core.concat([x if x.ndim > 1 else with_rank(x, 2).T for x in pieces], 1)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with the values at the end of an axis, or both flattened and joined."""
    return _core.concat(as_arrays(arr, values), axis)


def _blocks_in(blocks: Any) -> tuple[list[Any], int]:
    """What nested lists hold, and how deep all of that lies."""
    if isinstance(blocks, tuple):
        raise TypeError("block: only lists may arrange the blocks, not tuples")
    if not isinstance(blocks, list):
        return [blocks], 0
    inner = [_blocks_in(each) for each in blocks]
    if len({depth for _, depth in inner}) != 1:
        raise ValueError("block: the lists must not be empty, and must all nest equally deep")
    return [leaf for leaves, _ in inner for leaf in leaves], inner[0][1] + 1


def block(arrays: ArrayLike) -> Array:
    """An array of nested lists of blocks. The innermost lists run along the last axis."""
    leaves, depth = _blocks_in(arrays)
    blocks = as_arrays(*leaves)
    rank, remaining = max(depth, *(x.ndim for x in blocks)), iter(blocks)

    def join(nest: Any, axis: int) -> Array:
        if axis == 0:
            return with_rank(next(remaining), rank)
        return _core.concat([join(each, axis + 1) for each in nest], axis)

    return join(arrays, -depth) if depth else _core.copy(blocks[0])


def _split(name: str, ary: ArrayLike, cuts: Any, axis: int, *, evenly: bool) -> list[Array]:
    x = as_array(ary)
    axis = normalize_axis(name, axis, x.ndim)
    extent = x.shape[axis]
    if isinstance(cuts, Sequence) or getattr(cuts, "ndim", 0) > 0:
        bounds = [0, *as_shape(cuts), None]
    else:
        count = int(cuts) if isinstance(cuts, float) else operator.index(cuts)
        if count <= 0:
            raise ValueError(f"{name}: cannot make {count} sections")
        each, extra = extent // count, extent % count
        if evenly and is_known(extra != 0):
            raise ValueError(f"{name}: {extent} elements make no {count} equal sections")
        if evenly and isinstance(extent, Array):  # The program then checks it as it runs.
            _core.reshape(_core.arange(extent, device=x.device), (count, each))
        # The last term is min(i, extra), which named sizes do not allow.
        bounds = [i * each + (i + extra - abs(i - extra)) // 2 for i in range(count + 1)]
    return [x[index_along(x, axis, slice(*pair))] for pair in itertools.pairwise(bounds)]


def split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """Views of so many equal sections along an axis, or of those between some indices."""
    return _split("split", ary, indices_or_sections, axis, evenly=True)


def array_split(ary: ArrayLike, indices_or_sections: Any, axis: int = 0) -> list[Array]:
    """As split, but the first sections are longer by one where they cannot be equal."""
    return _split("array_split", ary, indices_or_sections, axis, evenly=False)


def _of_rank(name: str, ary: ArrayLike, rank: int) -> Array:
    x = as_array(ary)
    if x.ndim < rank:
        raise ValueError(f"{name}: needs at least rank {rank}, but the shape is {x.shape}")
    return x


def hsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """As split, between the columns, or along a vector."""
    x = _of_rank("hsplit", ary, 1)
    return _split("hsplit", x, indices_or_sections, int(x.ndim > 1), evenly=True)


def vsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """As split, between the rows."""
    return _split("vsplit", _of_rank("vsplit", ary, 2), indices_or_sections, 0, evenly=True)


def dsplit(ary: ArrayLike, indices_or_sections: Any) -> list[Array]:
    """As split, along the third axis."""
    return _split("dsplit", _of_rank("dsplit", ary, 3), indices_or_sections, 2, evenly=True)


@numpy_form("tile")
def _tile(A: ArrayLike, reps: Any) -> Array:
    return _core.tile(as_array(A), as_shape(reps))


@numpy_form("repeat")
def _repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    device = device_of(a, repeats)
    return _core.repeat(as_array(a, device), as_operand(repeats, device), axis)
