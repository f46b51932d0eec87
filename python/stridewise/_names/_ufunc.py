"""The class of the elementwise functions, with NumPy's keywords and methods."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._names import _folds
from stridewise._names._common import (
    ArrayLike,
    as_array,
    as_arrays,
    check_target,
    device_of,
    normalize_axis,
)
from stridewise._names._forms import numpy_form
from stridewise._names._indices import as_indices, check_range
from stridewise._names._operands import (
    adapts_to,
    as_mask,
    as_operands,
    check_cast,
    check_out,
    converted,
    deliver,
    is_empty,
    is_number,
)
from stridewise._order import in_order

if TYPE_CHECKING:
    from stridewise._core import _Axes, _DTypeLike

    type _Out = Array | tuple[Array | None, ...] | None

# The functions that may take their operands in any order, and so reduce in parallel.
_REORDERABLE = frozenset(
    """add multiply maximum minimum fmax fmin logical_and logical_or logical_xor bitwise_and
    bitwise_or bitwise_xor gcd lcm hypot logaddexp logaddexp2""".split()  # noqa: SIM905
)
# The ops that are the `reduce` and the `accumulate` of a ufunc.
_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "add": _core.sum,
    "multiply": _core.prod,
    "maximum": _core.max,
    "minimum": _core.min,
    "logical_and": _core.all,
    "logical_or": _core.any,
}
_SCANS = {"add": _core.cumulative_sum, "multiply": _core.cumulative_prod}


class ufunc(_core._OpObject):
    """A function that works on each element, with `out`, `where`, `dtype` and `casting`."""

    __module__ = "stridewise"

    def __init__(
        self,
        name: str,
        nin: int,
        *,
        nout: int = 1,
        identity: float | None = None,
        signature: str | None = None,
        typed: int | None = None,
    ) -> None:
        """`typed` is how many operands a `dtype` converts, if not all: none of a comparison's."""
        self.__name__ = self.__qualname__ = name
        self.nin, self.nout, self.nargs = nin, nout, nin + nout
        self.identity, self.signature = identity, signature
        self._typed = nin if typed is None else typed
        self.__wrapped__ = self._connect()
        self.__doc__ = self.__wrapped__.__doc__

    def _connect(self) -> Callable[..., Any]:
        """Returns the plain function."""
        super().__init__(self.__name__)
        numpy_form(self.__name__)(functools.partial(ufunc._call, self))
        return getattr(_core, self.__name__)  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def _call(
        self,
        /,
        *arguments: Any,
        out: _Out = None,
        where: ArrayLike = True,
        dtype: _DTypeLike | None = None,
        casting: str = "same_kind",
        order: str | None = "K",
        subok: bool = True,
        **options: Any,
    ) -> Any:
        name = self.__name__
        if unknown := options.keys() - ({"axis"} if name == "vecdot" else set()):
            raise TypeError(f"{name} cannot take {min(unknown)!r} in this call")
        if len(arguments) < self.nin:
            missing = "x" if self.nin == 1 else f"x{len(arguments) + 1}"
            raise TypeError(f"{name} needs the argument {missing!r}")
        if len(arguments) > self.nargs:
            raise TypeError(
                f"{name} takes at most {self.nargs} positional arguments, not {len(arguments)}"
            )
        if where is not True and self.signature is not None:
            raise TypeError(f"{name} has no parameter 'where'")
        outputs = self._outputs(arguments[self.nin :], out)
        device = device_of(*arguments[: self.nin], where, *outputs)
        operands = [x if is_number(x) else as_array(x, device) for x in arguments[: self.nin]]
        results = self._compute(operands, dtype, casting, options, device)
        delivered = [
            self._store(in_order(result, order), output, where, casting)
            for result, output in zip(results, outputs, strict=True)
        ]
        return delivered[0] if self.nout == 1 else tuple(delivered)

    def _outputs(self, positional: tuple[Any, ...], out: _Out) -> tuple[Array | None, ...]:
        name = self.__name__
        if out is None:
            outputs = positional + (None,) * (self.nout - len(positional))
        elif positional:
            raise TypeError(f"{name} got 'out' twice")
        else:
            outputs = out if isinstance(out, tuple) else (out,)
        if len(outputs) != self.nout:
            raise ValueError(f"{name}: out must have {self.nout} items, not {len(outputs)}")
        return tuple(None if each is None else check_out(name, each) for each in outputs)

    def _compute(
        self,
        operands: list[Any],
        dtype: _DTypeLike | None,
        casting: str,
        options: dict[str, Any],
        device: _core.Device | None,
    ) -> tuple[Array, ...]:
        name, typed = self.__name__, operands[: self._typed]
        wanted = None if dtype is None else DType(dtype)
        is_modulus = name == "abs" and _core.result_type(*typed).kind == "c"
        if typed and not is_modulus and (wanted is not None or casting != "same_kind"):
            common = wanted or _core.result_type(*typed)
            operands[: self._typed] = [_cast(name, x, common, casting, device) for x in typed]
        results = self.__wrapped__(*operands, **options)
        first, *rest = results if self.nout > 1 else (results,)
        if wanted is not None and first.dtype != wanted:
            raise TypeError(f"{name} cannot give dtype {wanted.name}")
        return first, *rest

    def _store(self, result: Array, out: Array | None, where: Any, casting: str) -> Array:
        name = self.__name__
        if self.signature is not None:
            return deliver(name, result, out, casting)
        if out is None:
            if where is True:
                return result
            return _core.where(as_mask(name, where, result.device), result, result)
        check_cast(name, result.dtype, out.dtype, casting)
        device = out.device if isinstance(out, Array) else result.device
        result = converted(result, DType(out.dtype), device)
        if where is True:
            return _core.copy(result, out=out)
        return _core.where(as_mask(name, where, device), result, out, out=out)

    def reduce(
        self,
        array: ArrayLike,
        axis: _Axes = 0,
        dtype: _DTypeLike | None = None,
        out: _Out = None,
        keepdims: bool = False,
        initial: ArrayLike = None,
        where: ArrayLike = True,
    ) -> Array:
        """Combines the elements along the axes."""
        name = self._method("reduce")
        x, (output,) = as_array(array), self._outputs((), out)
        if x.ndim == 0 and axis in (0, -1):
            axis = None
        dtype = _accumulator(x, dtype, output)
        if where is not True:
            x = self._masked(x if dtype is None else x.astype(dtype, copy=False), where, initial)
        if self.__name__ in _SCANS and dtype != _core.bool:
            total = _REDUCTIONS[self.__name__](x, axis, dtype, keepdims=keepdims)
        elif self.__name__ in _REDUCTIONS.keys() - _SCANS.keys() and not is_empty(x):
            total = _REDUCTIONS[self.__name__](self._closed(x, dtype), axis, keepdims=keepdims)
        else:
            total = self._fold(self._closed(x, dtype), axis, keepdims, initial)
            initial = None
        if initial is not None:
            total = self(converted(initial, total.dtype, x.device), total)
        return deliver(name, total, output, "unsafe")

    def _masked(self, x: Array, where: ArrayLike, initial: ArrayLike) -> Array:
        """x with a value that changes nothing where the mask is false."""
        name = self._method("reduce")
        if self.identity is None and initial is None:
            raise ValueError(f"{name} has no identity, so `where` needs `initial`")
        if self.__name__ not in _REORDERABLE:
            raise NotImplementedError(f"{name} cannot take `where`, since its order matters")
        # Those without an identity are idempotent, so the initial value may come often.
        neutral = self._start(x, initial if self.identity is None else None)
        return _core.where(_core.broadcast_to(as_mask(name, where, x.device), x.shape), x, neutral)

    def _start(self, x: Array, initial: ArrayLike) -> Array:
        if initial is not None:
            return converted(initial, x.dtype, x.device)
        if self.identity is None:
            raise ValueError(f"{self.__name__}.reduce: not defined along an empty axis")
        return _core.astype(_core.full((), self.identity, device=x.device), x.dtype)

    def _fold(self, x: Array, axis: _Axes, keepdims: bool, initial: ArrayLike) -> Array:
        name = self._method("reduce")
        named = range(x.ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
        axes = [normalize_axis(name, each, x.ndim) for each in named]
        if len(axes) > 1 and self.__name__ not in _REORDERABLE:
            raise ValueError(f"{name} takes one axis, since its order matters")
        moved = _core.moveaxis(x, axes, range(len(axes)))
        kept = moved.shape[len(axes) :]
        rows = _core.reshape(moved, (math.prod(moved.shape[: len(axes)]), *kept))
        if initial is not None or self.identity is not None or len(rows) == 0:
            rows = _core.concat([_core.broadcast_to(self._start(x, initial), (1, *kept)), rows])
        if self.__name__ in _REORDERABLE:
            total = _folds.reduce_in_parallel(self, rows)
        else:
            total = functools.reduce(self, _folds.rows_in_turn(name, rows))
        total = _core.expand_dims(total, axes) if keepdims and axes else total
        return _core.copy(total)[()]

    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: _DTypeLike | None = None, out: _Out = None
    ) -> Array:
        """The running totals along an axis."""
        name = self._method("accumulate")
        x, (output,) = as_array(array), self._outputs((), out)
        axis = normalize_axis(name, axis, x.ndim)
        dtype = _accumulator(x, dtype, output)
        if self.__name__ in _SCANS and dtype != _core.bool:
            return deliver(name, _SCANS[self.__name__](x, axis, dtype), output, "unsafe")
        rows = _core.moveaxis(self._closed(x, dtype), axis, 0)
        if self.__name__ in _REORDERABLE or len(rows) == 0:
            totals = _folds.scan_in_parallel(self, rows)
        else:
            totals = _core.stack(list(itertools.accumulate(_folds.rows_in_turn(name, rows), self)))
        return deliver(name, _core.moveaxis(totals, 0, axis), output, "unsafe")

    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: _DTypeLike | None = None,
        out: _Out = None,
    ) -> Array:
        """The total from each index up to the next, or the element itself if that is no higher."""
        name = self._method("reduceat")
        if self.__name__ not in _REORDERABLE:
            raise NotImplementedError(f"{name} is not available, since its order matters")
        x, (output,) = as_array(array, device_of(indices)), self._outputs((), out)
        axis = normalize_axis(name, axis, x.ndim)
        start = as_indices(name, indices, x.device)
        if start.ndim != 1:
            raise ValueError(f"{name}: indices must be a vector, not of shape {start.shape}")
        check_range(name, start, x.shape[axis], IndexError)
        dtype = _accumulator(x, dtype, output)
        if dtype is None and self.__name__ in _SCANS:
            dtype = _core.sum(x[..., :0]).dtype
        rows = _core.moveaxis(self._closed(x, dtype), axis, 0)
        totals = _folds.reduce_segments(self, rows, start)
        return deliver(name, _core.moveaxis(totals, 0, axis), output, "unsafe")

    def outer(self, a: ArrayLike, b: ArrayLike, /, **keywords: Any) -> Any:
        """The function of each element of a with each element of b."""
        if self.nin != 2 or self.signature is not None:
            raise ValueError(f"{self.__name__}.outer needs an elementwise function of two operands")
        a, b = as_arrays(a, b)
        return self(a[..., *(None,) * b.ndim], b, **keywords)

    def at(self, a: Array, indices: Any, b: ArrayLike = None, /) -> None:
        """Applies the function in place to a[indices], as often as each is chosen."""
        name = f"{self.__name__}.at"
        check_target(name, a)
        if self.nout != 1 or self.signature is not None or (b is None) != (self.nin == 1):
            raise ValueError(f"{name} needs an elementwise function, and each of its operands")
        if a.ndim == 0:
            a, indices = a[None], (0, *(indices if isinstance(indices, tuple) else [indices]))
        if b is None:
            _folds.Selection(a, indices).apply_in_turn(self)
            return
        b = as_operands(a, b)[1]
        common = _core.result_type(a, b)
        values = converted(b, common, a.device)
        # NumPy converts each step's result, which a total of the values cannot stand for.
        kinds = {self._result_dtype(common, a.device).kind, a.dtype.kind}
        if self.__name__ in ("add", "subtract") and (len(kinds) == 1 or kinds == set("iu")):
            values = _core.astype(values, a.dtype, copy=False)
            _folds.add_at(a, indices, values if self.__name__ == "add" else -values)
        elif self.__name__ in _REORDERABLE and len(kinds) == 1:
            _folds.Selection(a, indices).combine(self, values)
        else:
            _folds.Selection(a, indices).apply_in_turn(self, values)

    def _method(self, method: str) -> str:
        """The method's name for errors, if this function has it."""
        if self.nin != 2 or self.nout != 1 or self.signature is not None:
            raise ValueError(
                f"{self.__name__}.{method} needs an elementwise function of two operands"
            )
        return f"{self.__name__}.{method}"

    def _result_dtype(self, operands: DType, device: _core.Device) -> DType:
        nothing = _core.empty(0, operands, device=device)
        return DType(self(nothing, nothing).dtype)

    def _closed(self, x: Array, dtype: DType | None) -> Array:
        """x in a dtype that the function both takes and gives."""
        given = dtype or x.dtype
        if self.__name__.startswith("logical_"):
            given = _core.bool
        closed = self._result_dtype(given, x.device)
        if closed != given and (dtype is not None or closed == _core.bool):
            raise TypeError(f"{self.__name__} gives {closed.name}, so it cannot total {given.name}")
        return _core.astype(x, closed, copy=False)


class Composition(ufunc):
    """A ufunc that is a Python function of ops."""

    def __init__(self, function: Callable[..., Any], name: str = "", **properties: Any) -> None:
        self.__wrapped__ = function
        super().__init__(name or function.__name__, function.__code__.co_argcount, **properties)
        self.__module__ = ufunc.__module__

    def _connect(self) -> Callable[..., Any]:
        return self.__wrapped__

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if keywords or len(arguments) != self.nin:
            return self._call(*arguments, **keywords)
        return self.__wrapped__(*arguments)


def composed(**properties: Any) -> Callable[[Callable[..., Any]], ufunc]:
    """Makes a ufunc of a function that takes the operands alone."""
    return lambda function: Composition(function, **properties)


def _accumulator(x: Array, dtype: _DTypeLike | None, out: Array | None) -> DType | None:
    """As in NumPy, a total is not rounded to a narrower dtype than that of its destination."""
    if dtype is not None:
        return DType(dtype)
    return out.dtype if out is not None and _core.can_cast(x.dtype, out.dtype) else None


def _cast(name: str, x: Any, dtype: DType, casting: str, device: _core.Device | None) -> Array:
    is_weak = is_number(x) and not hasattr(x, "dtype")
    if not (is_weak and adapts_to(x, dtype)):
        check_cast(name, _core.result_type(x), dtype, casting)
    return converted(x, dtype, device)
