"""What `x.flat` gives: the elements in row-major order, to iterate over, read and write."""

from __future__ import annotations

import functools
import operator
from typing import Any, Self

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, flat, is_eager
from stridewise._names._indices import as_indices
from stridewise._names.indexing import flatnonzero, put


class FlatIterator:
    """It reaches the array itself whatever its strides, where a flattened view may not exist."""

    def __init__(self, base: Array) -> None:
        self.base, self.index = base, 0

    @functools.cached_property
    def _size(self) -> int:
        return len(self)

    @functools.cached_property
    def _vector(self) -> Array | None:
        """The flattened view, if there is one."""
        return flat(self.base) if is_eager() and self.base.flags.c_contiguous else None

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Array:
        if (index := self.index) >= self._size:
            raise StopIteration
        self.index = index + 1
        if self._vector is not None:
            return self._vector[index]
        return self[index]

    def __getitem__(self, key: Any) -> Array:
        if isinstance(key, int):
            return self.base[self._element(key)]
        return _core.take(self.base, self._positions(key))

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        """As in NumPy, the values repeat until there are enough."""
        if isinstance(key, int):
            self.base[self._element(key)] = values
        else:
            put(self.base, self._positions(key), values)

    def copy(self) -> Array:
        """The elements as a new vector."""
        return _core.reshape(self.base, -1, copy=True)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.copy().__array__(dtype)

    def _element(self, key: int) -> tuple[int, ...]:
        position = operator.index(key)
        if not -len(self) <= position < len(self):
            raise IndexError(f"flat: index {position} is out of range for size {len(self)}")
        index = []
        for extent in self.base.shape[::-1]:
            position, digit = divmod(position, extent)
            index.append(digit)
        return tuple(index[::-1])

    def _positions(self, key: Any) -> Array:
        device = self.base.device
        if key is ... or isinstance(key, slice):
            whole = slice(None) if key is ... else key
            return _core.arange(*whole.indices(len(self)), device=device)
        if isinstance(key, tuple):
            raise IndexError(f"flat takes one index, not {len(key)}")
        chosen = as_array(key, device)
        if chosen.dtype != _core.bool:
            return as_indices("flat", key, device)
        if chosen.shape != (len(self),):
            raise IndexError(f"flat: a mask needs shape {(len(self),)}, not {chosen.shape}")
        return flatnonzero(chosen)
