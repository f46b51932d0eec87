"""NumPy's spellings of einsum, and its contraction paths."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import as_arrays
from stridewise._names._forms import numpy_form
from stridewise._names._operands import check_cast, check_out, deliver
from stridewise._order import in_order

if TYPE_CHECKING:
    from stridewise._core import _DTypeLike

    type _Path = Sequence[Sequence[int]]

__all__ = ["einsum_path"]

_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_STRATEGIES = (None, False, True, "greedy", "optimal")


def _word(labels: Iterable[Any]) -> str:
    def letter(label: Any) -> str:
        if not 0 <= operator.index(label) < len(_LETTERS):
            raise ValueError(f"einsum: a label must be from 0 to {len(_LETTERS) - 1}, not {label}")
        return _LETTERS[operator.index(label)]

    return "".join("..." if label is ... else letter(label) for label in labels)


def _parsed(arguments: Sequence[Any]) -> tuple[str, list[Any]]:
    """The subscripts and the operands, also where each operand is followed by its labels."""
    if len(arguments) < 2:
        raise ValueError("einsum: needs subscripts and at least one operand")
    if isinstance(arguments[0], str):
        return arguments[0], list(arguments[1:])
    subscripts = ",".join(map(_word, arguments[1::2]))
    if len(arguments) % 2:
        subscripts += "->" + _word(arguments[-1])
    return subscripts, list(arguments[:-1:2])


def _given_path(optimize: Any) -> _Path | None:
    """A strategy, with or without a limit on memory, leaves the path to the op."""
    strategy, *rest = optimize if optimize and isinstance(optimize, list | tuple) else [optimize]
    if strategy == "einsum_path":
        return rest
    if strategy not in _STRATEGIES:
        raise TypeError(f"einsum: optimize must be a path or in {_STRATEGIES}, not {optimize!r}")
    return None


@numpy_form("einsum", refusals=True)
def _einsum(
    *arguments: Any,
    out: Array | None = None,
    dtype: _DTypeLike | None = None,
    order: str | None = "K",
    casting: str = "safe",
    optimize: Any = False,
    path: _Path | None = None,
) -> Array:
    subscripts, given = _parsed(arguments)
    operands = as_arrays(*given)
    if dtype is None:
        widest = operands if out is None else [*operands, check_out("einsum", out)]
        dtype = _core.result_type(*widest)
    for x in operands:
        check_cast("einsum", x.dtype, _core.result_type(dtype), casting)
    path = _given_path(optimize) if path is None else path
    result = _core.einsum(subscripts, *operands, dtype=dtype, path=path)
    return in_order(result, order) if out is None else deliver("einsum", result, out, casting)


def einsum_path(*operands: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """The path that einsum takes, which can be its `optimize`, and a description of it."""
    subscripts, given = _parsed(operands)
    shapes = [x.shape if hasattr(x, "shape") else as_arrays(x)[0].shape for x in given]
    positions = _core._contraction_path(subscripts, *shapes)
    path = _given_path(optimize)
    if optimize is None or optimize is False:
        path = [tuple(range(len(shapes)))]
    elif path is None:
        path = [positions[i : i + 2] for i in range(0, len(positions), 2)]
    lines = [f"Contraction {subscripts} of the shapes {', '.join(map(str, shapes))}"]
    lines += [f"Step {i}: the operands at {tuple(step)}" for i, step in enumerate(path, 1)]
    return ["einsum_path", *path], "\n".join(lines)
