"""NumPy's RandomState, whose methods are also the module's functions."""

from __future__ import annotations

from typing import Any

from stridewise._core import Array
from stridewise._names._common import ArrayLike
from stridewise.random._sampling import Sampling
from stridewise.random._source import Size
from stridewise.random._stream import new_state


class RandomState(Sampling):
    """The same stream and distributions as Generator's, under the older names."""

    def seed(self, seed: Any = None) -> None:
        """Starts again, as one made with this seed would."""
        self.state = new_state(seed, self.device)

    def get_state(self) -> Array:
        """The key and the counter."""
        return self.state

    def set_state(self, state: ArrayLike) -> None:
        """Goes back to what get_state gave."""
        self.state = state

    def rand(self, *shape: int) -> Array:
        """Uniform floats in [0, 1)."""
        return self.random(shape or None)

    def randn(self, *shape: int) -> Array:
        """Normal floats of mean 0 and deviation 1."""
        return self.standard_normal(shape or None)

    def random_sample(self, size: Size = None) -> Array:
        """Uniform floats in [0, 1)."""
        return self.random(size)

    def randint(
        self, low: ArrayLike, high: ArrayLike = None, size: Size = None, dtype: Any = None
    ) -> Array:
        """Uniform integers from low up to but without high, or from 0 up to low."""
        return self._integers(low, high, size, dtype, endpoint=False)

    def choice(
        self, a: ArrayLike, size: Size = None, replace: bool = True, p: ArrayLike = None
    ) -> Array:
        """A sample along the first axis, or of range(a)."""
        return self._choice(a, size, replace, p, 0)

    def permutation(self, x: ArrayLike) -> Array:
        """A copy with its rows in random order, or range(x) in one."""
        return self._permutation(x, 0)

    def shuffle(self, x: Any) -> None:
        """Puts an array's rows, or a list's items, in random order."""
        self._shuffle(x, 0)
