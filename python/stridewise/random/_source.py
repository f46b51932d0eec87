"""What Generator and RandomState share: their state, and the handling of parameters."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, Self

from stridewise import _core
from stridewise._core import Array, Device, DType
from stridewise._names._common import ArrayLike, as_operand, as_shape, is_known
from stridewise._names._fusing import call_fused_if_large
from stridewise.random._stream import Stream, new_state

type Size = Any  # None, an extent or a sequence of them.
type Shape = tuple[Any, ...]


def _to_exponential(uniform: Array) -> Array:
    return -_core.log1p(-uniform)


def required(value: Any, condition: Any, message: str) -> Any:
    """The value, or a ValueError unless the condition holds. The device tests an array's."""
    if isinstance(condition, Array):
        return _core.checked(
            _core._asarray(value, None, condition.device, None), condition, message
        )
    if not condition:
        raise ValueError(message)
    return value


def shape_of(size: Size, *parameters: Any) -> Shape:
    """That of a result: the size, or else what the parameters broadcast to."""
    if size is None:
        arrays = [x for x in parameters if isinstance(x, Array)]
        return _core.broadcast_arrays(*arrays)[0].shape if arrays else ()
    shape = tuple(map(as_extent, as_shape(size)))
    if any(is_known(n < 0) for n in shape):
        raise ValueError(f"the size {shape} has a negative extent")
    return shape


def as_extent(n: Any) -> Any:
    """An integer, or a program's named size as it is."""
    is_named = issubclass(type(n), Array) and n.__class__ is int
    return n if is_named else operator.index(n)


def result(x: Array, size: Size, out: Array | None = None) -> Array:
    """A scalar if there is neither a size nor an array among the parameters."""
    if out is None:
        return x[()] if size is None and x.ndim == 0 else x
    out[...] = x
    return out


class Source:
    """A position in a stream of random numbers, on one device."""

    _traced_attribute = "_stream"

    def __init__(self, seed: Any = None, *, device: Device | str | None = None) -> None:
        self._stream = Stream(new_state(seed, device))

    @classmethod
    def _of(cls, stream: Stream) -> Self:
        source = cls.__new__(cls)
        source._stream = stream
        return source

    @property
    def device(self) -> Device:
        """Where the state lies, and the numbers are made."""
        return self._stream.state.device

    @property
    def state(self) -> Array:
        """A copy of the key and the counter. Assign one to go back to it."""
        return _core.copy(self._stream.state)

    @state.setter
    def state(self, state: ArrayLike) -> None:
        words = _core._asarray(state, _core.uint64, self.device, None)
        if words.shape != (2,):
            raise ValueError(f"a state is a key and a counter, not of shape {words.shape}")
        self._stream.state[...] = words

    def reserve(self, count: int) -> tuple[Array, Array]:
        """Skips so many positions, and gives the key and the first of them, for a kernel."""
        return self._stream.reserve(math.prod(shape_of(count)))

    def __getstate__(self) -> Array:
        return self.state

    def __setstate__(self, state: Array) -> None:
        self._stream = Stream(_core.copy(state))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} on {self.device.name}>"

    def _draw(self, op: Callable[..., Array], shape: Shape, **parameters: Any) -> Array:
        key, first = self._stream.reserve(math.prod(shape))
        return op(shape, seed=key, offset=first, **parameters)

    def _operand(self, x: ArrayLike) -> Any:
        """A number as it is, and all else as an array on this device."""
        device = self.device
        operand = as_operand(x, device)
        if issubclass(operand.__class__, Array) and operand.device != device:
            raise ValueError(
                f"the generator is on {device.name}, and a parameter on {operand.device.name}: move"
                f" that, or use default_rng(seed, device={operand.device.name!r})"
            )
        return operand

    def _floats(self, x: ArrayLike) -> Array:
        """In the device's default float dtype."""
        return _core.multiply(_core.full((), 1.0, device=self.device), self._operand(x))

    def _not_negative(self, name: str, x: ArrayLike) -> Any:
        operand = self._operand(x)
        return required(operand, operand >= 0, f"{name} must not be negative or NaN")

    def _positive(self, name: str, x: ArrayLike) -> Any:
        operand = self._operand(x)
        return required(operand, operand > 0, f"{name} must be positive")

    def _probability(self, name: str, x: ArrayLike) -> Any:
        operand = self._operand(x)
        return required(operand, (operand >= 0) & (operand <= 1), f"{name} must be from 0 to 1")

    def _open_fraction(self, shape: Shape) -> Array:
        """Uniform, and neither 0 nor 1."""
        u = self._draw(_core.random_uniform, shape)
        return _core.maximum(u, _core.finfo(u.dtype).eps / 4)

    def _exponential(self, shape: Shape, dtype: DType | None = None) -> Array:
        uniform = self._draw(_core.random_uniform, shape, dtype=dtype)
        return call_fused_if_large(_to_exponential, uniform.size, uniform)

    def _bits(self, shape: Shape) -> Array:
        return self._draw(
            _core.random_integers, shape, low=0, high=2**64 - 1, dtype=_core.uint64, endpoint=True
        )

    def _integers(self, low: Any, high: Any, size: Size, dtype: Any, *, endpoint: bool) -> Array:
        low, high = map(self._operand, (0, low) if high is None else (low, high))
        if size is not None and is_known(math.prod(shape_of(size)) == 0):
            low, high = 0, 1  # As in NumPy, an empty range will do where nothing is drawn.
        is_bool = dtype is not None and _core.result_type(dtype) == _core.bool
        if is_bool:
            high = required(high, (low >= 0) & (high <= 2 - endpoint), "the bounds do not fit bool")
        x = self._draw(
            _core.random_integers,
            shape_of(size, low, high),
            low=low,
            high=high,
            dtype=_core.int32 if is_bool else dtype,
            endpoint=endpoint,
        )
        return result(x != 0 if is_bool else x, size)
