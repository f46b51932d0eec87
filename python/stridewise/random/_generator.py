"""NumPy's Generator."""

from __future__ import annotations

from typing import Any, Self

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._names._common import ArrayLike, as_array, flat, normalize_axis
from stridewise.random._sampling import Sampling, beside
from stridewise.random._source import Size, Source, result, shape_of


class Generator(Sampling):
    """Draws from a seed's stream, and advances, within fused functions and programs too."""

    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike = None,
        size: Size = None,
        dtype: Any = None,
        endpoint: bool = False,
    ) -> Array:
        """Uniform integers from low up to high, or from 0 up to low."""
        return self._integers(low, high, size, dtype, endpoint=bool(endpoint))

    def choice(
        self,
        a: ArrayLike,
        size: Size = None,
        replace: bool = True,
        p: ArrayLike = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """A sample along an axis, or of range(a), in random order whatever `shuffle` says."""
        return self._choice(a, size, replace, p, axis)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """A copy with its slices along the axis in random order, or range(x) in one."""
        return self._permutation(x, axis)

    def permuted(self, x: ArrayLike, *, axis: int | None = None, out: Array | None = None) -> Array:
        """A copy in which each line along the axis, or all of it, has an order of its own."""
        x = as_array(x, self.device)
        if axis is None:
            return result(_core.reshape(self._permutation(flat(x), 0), x.shape), x.shape, out)
        order = self._order(x.shape, normalize_axis("permuted", axis, x.ndim))
        return result(_core.take_along_axis(x, beside(order, x), axis=axis), x.shape, out)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Puts an array's slices, or a list's items, in random order."""
        self._shuffle(x, axis)

    def spawn(self, n_children: int) -> list[Self]:
        """Independent generators, whose keys are drawn from this one."""
        return [type(self)(key, device=self.device) for key in self._bits(shape_of(n_children))]


def default_rng(seed: Any = None, *, device: Device | str | None = None) -> Generator:
    """A generator on the device. One that is given as the seed goes on from where it is."""
    if not isinstance(seed, Source):
        return Generator(seed, device=device)
    if device is not None and Device(device) != seed.device:
        raise ValueError(f"the generator is on {seed.device.name}: seed another for that device")
    return seed if isinstance(seed, Generator) else Generator._of(seed._stream)
