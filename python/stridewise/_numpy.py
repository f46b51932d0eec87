"""NumPy's functions on Arrays.

Each runs as our function of the same name, on the array's device. Where we have none, or ours
cannot take the arguments, arrays in host memory are lent to NumPy, which computes on that memory.
Nothing is ever copied from a GPU unasked.

NumPy is imported already whenever it calls any of this.
"""

import functools
import sys
from collections.abc import Callable, Collection
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._tracing.current import current_monitor
from stridewise._tracing.numbers import TracedNumber

# Our function of this name does something else.
_NAMESAKES = ("numpy.save",)
_CONVERSION = "to compute in NumPy, copy the array to the host with numpy.asarray"


def _full_name(function: Any) -> str:
    name: str = function.__name__
    if getattr(sys.modules["numpy"], name, None) is function:
        return f"numpy.{name}"
    module = getattr(function, "__module__", None)
    return name if module in (None, "numpy") else f"{module}.{name}"


@functools.lru_cache(maxsize=1024)
def _counterpart(function: Any) -> Any:
    """What has the same place in our package, or None."""
    name = _full_name(function)
    if function is getattr(sys.modules.get("scipy.special"), "erf", None):
        name = "numpy.erf"
    if not name.startswith("numpy.") or name in _NAMESAKES:
        return None
    found: object = sys.modules["stridewise"]
    for part in name.split(".")[1:]:
        found = getattr(found, part, None)
    return found


class _Loan:
    """The Arrays of one call, as NumPy's arrays on the same memory."""

    def __init__(self, name: str, device: _core.Device) -> None:
        self._name, self._device = name, device
        self._ndarray = sys.modules["numpy"].ndarray
        self._given: dict[int, tuple[object, object]] = {}  # NumPy's arrays, and what they were.

    def lend(self, value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(self.lend, value))
        lent = self._shared(value) if isinstance(value, Array) else value
        if isinstance(lent, self._ndarray):
            self._given[id(lent)] = lent, value
        return lent

    def _shared(self, array: Array) -> Any:
        if current_monitor() is not None:
            raise RuntimeError(
                f"{self._name} would run in NumPy, which cannot be traced; call it outside the "
                "fused function"
            )
        if not array.device.properties["host_memory"]:
            raise TypeError(f"{self._name} does not run on {array.device.name}; {_CONVERSION}")
        return sys.modules["numpy"].asarray(array, copy=False)

    def take_back(self, result: Any) -> Any:
        """New arrays become ours, as they would be if we had the function."""
        if isinstance(result, list | tuple):
            items = map(self.take_back, result)
            return getattr(type(result), "_make", type(result))(items)
        if id(result) in self._given:
            return self._given[id(result)][1]
        if type(result) is self._ndarray and hasattr(_core, result.dtype.name):
            return _core._asarray(result, None, self._device, None)
        return result


def _run(
    name: str,
    ours: Callable[..., Any] | None,
    theirs: Callable[..., Any],
    self: Array,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if ours is not None:
        absent = sys.modules["numpy"]._NoValue
        try:
            return ours(*args, **{key: x for key, x in kwargs.items() if x is not absent})
        except (TypeError, NotImplementedError) as refusal:
            # What is made like our array must be ours. Dask relies on this refusal.
            if name.endswith("_like") or current_monitor() is not None:
                raise
            if not self.device.properties["host_memory"]:
                refusal.add_note(f"If NumPy takes these arguments: {_CONVERSION}")
                raise
    loan = _Loan(name, self.device)
    lent = {key: loan.lend(value) for key, value in kwargs.items()}
    return loan.take_back(theirs(*loan.lend(args), **lent))


def _is_foreign(kind: type, protocol: str) -> bool:
    """Whether it is a third library's array, which may know what to do with ours."""
    known = issubclass(kind, (Array, TracedNumber, sys.modules["numpy"].ndarray))
    return not known and hasattr(kind, protocol)


def _means_more(kind: type) -> bool:
    """Whether it is a type of NumPy's such as the masked array, of which we would lose a part."""
    numpy = sys.modules["numpy"]
    return issubclass(kind, numpy.ndarray) and kind not in (numpy.ndarray, numpy.memmap)


def _operand(value: Any) -> Any:
    """NumPy turns its scalars into arrays of rank 0 before it compares them."""
    is_scalar = type(value) is sys.modules["numpy"].ndarray and value.ndim == 0
    return value[()] if is_scalar else value


def array_function(
    self: Array,
    function: Any,
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if any(_is_foreign(kind, "__array_function__") for kind in types):
        return NotImplemented
    ours = None if any(map(_means_more, types)) else _counterpart(function)
    # Only the functions that make arrays have no implementation apart. They come here by `like`.
    theirs = getattr(function, "_implementation", function)
    if theirs is function and ours is not None:
        ours = functools.partial(ours, like=self)
    return _run(_full_name(function), ours, theirs, self, args, kwargs)


def array_ufunc(self: Array, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
    # NumPy's scalars come this way with their operators, and loops are full of those.
    is_operator = method == "__call__" and not kwargs and len(inputs) == 2
    if is_operator and isinstance(inputs[0], sys.modules["numpy"].generic):
        try:
            return _counterpart(ufunc)(*inputs)
        except (TypeError, NotImplementedError):
            pass  # We lack it or refuse it, which the rest deals with.
    types = {type(item) for item in (*inputs, *kwargs.get("out", ()))}
    if any(_is_foreign(kind, "__array_ufunc__") for kind in types):
        return NotImplemented
    found = None if any(map(_means_more, types)) else _counterpart(ufunc)
    ours = None if found is None else getattr(found, method)
    if method == "__call__":
        inputs = tuple(map(_operand, inputs))
    return _run(_full_name(ufunc), ours, getattr(ufunc, method), self, inputs, kwargs)


def install() -> None:
    Array.__array_function__ = array_function  # type: ignore[method-assign]
    Array.__array_ufunc__ = array_ufunc  # type: ignore[method-assign]
    # What Dask and SciPy read off any array. The priority is that of CuPy's arrays.
    Array.__array_priority__ = 100.0
