"""Python functions applied to each element or line of an array. These are loops in Python."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._names._common import ArrayLike, as_array, as_arrays, as_shape, flat, normalize_axis
from stridewise._names.index_tricks import ndindex

__all__ = ["apply_along_axis", "apply_over_axes", "frompyfunc", "vectorize"]


def _assemble(results: Sequence[Any], shape: Sequence[int], dtype: Any, device: Device) -> Array:
    stacked = _core._asarray(list(results), dtype, device, None)
    return _core.reshape(stacked, (*shape, *stacked.shape[1:]))


def _kept(result: Any, device: Device) -> Any:
    """An array is copied, since a function may give the same memory every time."""
    return _core._asarray(result, None, device, True) if getattr(result, "ndim", 0) else result


def apply_along_axis(
    func1d: Callable[..., ArrayLike], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    """What a function gives for each line along an axis, in the place of that axis."""
    x = as_array(arr)
    axis = normalize_axis("apply_along_axis", axis, x.ndim)
    lines, outer = _core.moveaxis(x, axis, -1), x.shape[:axis] + x.shape[axis + 1 :]
    if 0 in outer:
        raise ValueError(f"apply_along_axis: the shape {x.shape} has no line along axis {axis}")
    results = [_kept(func1d(lines[index], *args, **kwargs), x.device) for index in ndindex(outer)]
    first = as_array(results[0], x.device)
    result = _assemble(results, outer, first.dtype, x.device)
    inner = range(first.ndim)
    return _core.moveaxis(result, [len(outer) + i for i in inner], [axis + i for i in inner])


def apply_over_axes(func: Callable[[Array, int], Array], a: ArrayLike, axes: Any) -> Array:
    """Calls `func(a, axis)` for each axis in turn, and keeps an axis that it removes."""
    x = as_array(a)
    for each in as_shape(axes):
        axis = normalize_axis("apply_over_axes", each, x.ndim)
        result = as_array(func(x, axis), x.device)
        if x.ndim - result.ndim not in (0, 1):
            raise ValueError(f"apply_over_axes: the function made {result.shape} of {x.shape}")
        x = result if result.ndim == x.ndim else _core.expand_dims(result, axis)
    return x


def _core_axes(signature: str) -> list[list[list[str]]]:
    """For "(n,k),(k)->(n)", the names of the axes of each argument, and of each result."""
    group = r"\((\w+(,\w+)*)?\)"
    text = "".join(signature.split())
    if not re.fullmatch(f"{group}(,{group})*->{group}(,{group})*", text):
        raise ValueError(f"vectorize: {signature!r} is no signature such as '(n),(n)->()'")
    sides = [re.findall(r"\((.*?)\)", side) for side in text.split("->")]
    return [[re.findall(r"\w+", names) for names in side] for side in sides]


def _split_cores(arrays: list[Array], cores: list[list[str]]) -> tuple[Any, list[list[Array]]]:
    """The shape that the other axes broadcast to, and each array's part at each index of that."""
    if len(arrays) != len(cores):
        raise TypeError(f"vectorize: the signature has {len(cores)} arguments, not {len(arrays)}")
    extents: dict[str, int] = {}
    outer, inner = [], []
    for x, names in zip(arrays, cores, strict=True):
        cut = x.ndim - len(names)
        pairs = zip(names, x.shape[cut:], strict=False)
        if cut < 0 or any(extents.setdefault(name, extent) != extent for name, extent in pairs):
            raise ValueError(f"vectorize: the shape {x.shape} does not fit ({','.join(names)})")
        outer.append(x.shape[:cut])
        inner.append(x.shape[cut:])
    shape = _core.broadcast_shapes(*outer)
    whole = [_core.broadcast_to(x, shape + core) for x, core in zip(arrays, inner, strict=True)]
    return shape, [[x[index] for index in ndindex(shape)] for x in whole]


class vectorize:
    """A function of numbers, or of the arrays that `signature` describes, made to broadcast.

    Without `otypes`, the first result sets the dtype. Arguments that are `excluded`, by position
    or by name, are passed as they are. Without a function, this is a decorator.
    """

    def __init__(
        self,
        pyfunc: Callable[..., Any] | None = None,
        otypes: Iterable[Any] | None = None,
        doc: str | None = None,
        excluded: Iterable[int | str] | None = None,
        cache: bool = False,
        signature: str | None = None,
    ) -> None:
        if pyfunc is not None:
            functools.update_wrapper(self, pyfunc, updated=())
        self.pyfunc, self.signature, self.excluded = pyfunc, signature, set(excluded or ())
        self.otypes = None if otypes is None else list(otypes)
        self._doc, self.__doc__ = doc, doc or self.__doc__
        self._cores = None if signature is None else _core_axes(signature)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        function = self.pyfunc
        if function is None:
            return vectorize(args[0], self.otypes, self._doc, self.excluded, False, self.signature)
        given: dict[Any, Any] = dict(enumerate(args)) | kwargs
        keys = [key for key in given if key not in self.excluded]
        if not keys:
            return function(*args, **kwargs)

        def call(*values: Any) -> Any:
            each = given | dict(zip(keys, values, strict=True))
            return function(*map(each.get, range(len(args))), **{key: each[key] for key in kwargs})

        arrays = as_arrays(*(given[key] for key in keys))
        if self._cores is None:
            shape = _core.broadcast_shapes(*(x.shape for x in arrays))
            columns = [flat(_core.broadcast_to(x, shape)).tolist() for x in arrays]
        else:
            shape, columns = _split_cores(arrays, self._cores[0])
        is_plain = not kwargs and len(keys) == len(args)
        return self._results(
            list(map(function if is_plain else call, *columns)), shape, arrays[0].device
        )

    def _results(self, results: list[Any], shape: tuple[int, ...], device: Device) -> Any:
        if math.prod(shape) > 0:
            outputs = (
                list(zip(*results, strict=True)) if isinstance(results[0], tuple) else [results]
            )
        elif self.otypes is None:
            raise ValueError("vectorize: needs otypes for arguments without elements")
        else:
            outputs = [[] for _ in self.otypes]
        dtypes = self.otypes or [as_array(each[0], device).dtype for each in outputs]
        arrays = [
            _assemble(each, shape, t, device) for each, t in zip(outputs, dtypes, strict=True)
        ]
        return arrays[0] if len(arrays) == 1 else tuple(arrays)


def frompyfunc(func: Callable[..., Any], /, nin: int, nout: int) -> Callable[..., Any]:
    """As vectorize, but each result has the dtype that suits all of its elements."""
    mapped = vectorize(func, [None] * nout)

    def call(*args: ArrayLike) -> Any:
        if len(args) != nin:
            raise TypeError(f"the function takes {nin} arguments, not {len(args)}")
        return mapped(*args)

    return call
