"""Samples and random orders, as indices on the generator's device."""

from __future__ import annotations

import math
from collections.abc import MutableSequence
from typing import Any

from stridewise import _core
from stridewise._control import cond
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, index_along, normalize_axis
from stridewise.random._distributions import Distributions, slack_of
from stridewise.random._source import Shape, Size, as_extent, required, result, shape_of


def beside(indices: Array, x: Array) -> Array:
    return _core._asarray(indices, None, x.device, None)


class Sampling(Distributions):
    def _population(self, a: ArrayLike, axis: int) -> tuple[Array | None, Any]:
        """The array, unless an integer stands for a range, and how many there are to take from."""
        x = a if isinstance(a, Array) else self._operand(a)
        if x.__class__ is Array and x.ndim > 0:
            return x, x.shape[normalize_axis("random", axis, x.ndim)]
        return None, as_extent(x)

    def _order(self, shape: Shape, axis: int = -1) -> Array:
        return _core.argsort(self._bits(shape), axis=axis)

    def _permutation(self, a: ArrayLike, axis: int) -> Array:
        x, count = self._population(a, axis)
        order = self._order(shape_of(count))
        return order if x is None else _core.take(x, beside(order, x), axis=axis)

    def _shuffle(self, x: Any, axis: int) -> None:
        if isinstance(x, Array) or hasattr(x, "__array_interface__"):
            if x.ndim == 0:
                raise TypeError("shuffle needs an array with an axis")
            if isinstance(x, Array):
                x[...] = self._permutation(x, axis)
            else:
                x[...] = x.take(self._order((x.shape[axis],)).tolist(), axis)
        elif not isinstance(x, MutableSequence):
            raise TypeError(f"shuffle needs an array or a mutable sequence, not {type(x).__name__}")
        elif axis != 0:
            raise NotImplementedError("only an array can be shuffled along another axis than 0")
        else:
            for i, item in enumerate([x[j] for j in self._order((len(x),)).tolist()]):
                x[i] = item

    def _choice(self, a: ArrayLike, size: Size, replace: bool, p: ArrayLike, axis: int) -> Array:
        x, count = self._population(a, axis)
        shape = shape_of(size)
        wanted = math.prod(shape)
        if p is not None:
            indices = self._weighted(self._weights(p, count), wanted, replace=replace)
        elif replace:
            count = _size_if(count, (count > 0) | (wanted == 0), "there is nothing to choose from")
            indices = self._draw(_core.random_integers, (wanted,), low=0, high=count + (count == 0))
        else:
            count = _size_if(
                count, wanted <= count, "cannot take more than there are without replacement"
            )
            indices = cond(
                count > 16 * wanted + 1024,
                lambda: self._few_distinct(count, wanted),
                lambda: self._order((count,))[:wanted],
            )
        indices = _core.reshape(indices, shape)
        if x is None:
            return result(indices, size)
        return result(x[index_along(x, axis, beside(indices, x))], size)

    def _weights(self, p: ArrayLike, count: Any) -> Array:
        given = as_array(self._operand(p), self.device)
        weights = self._floats(self._not_negative("p", given))
        if weights.ndim != 1:
            raise ValueError(f"p must have one axis, not {weights.ndim}")
        weights = required(weights, weights.shape[0] == count, "a and p must be equally long")
        is_whole = abs(_core.sum(weights) - 1) <= slack_of(given)
        return required(weights, is_whole, "p must add up to 1")  # type: ignore[no-any-return]

    def _weighted(self, weights: Array, wanted: Any, *, replace: bool) -> Array:
        if replace:
            # Rounding may make a parallel sum rise at a weight of 0, which must not be chosen.
            is_possible = weights > 0
            possible = _core.argsort(~is_possible)
            ends = _core.cumulative_sum(_core.take(weights, possible))
            u = self._draw(_core.random_uniform, (wanted,)) * ends[-1]
            found = _core.searchsorted(ends, u, side="right")
            return _core.take(possible, _core.minimum(found, _core.count_nonzero(is_possible) - 1))
        has_enough = _core.count_nonzero(weights) >= wanted
        weights = required(weights, has_enough, "p has fewer entries above 0 than are to be taken")
        # The order in which exponential clocks of these rates ring.
        times = _core.log(-_core.log(self._open_fraction(weights.shape))) - _core.log(weights)
        return _core.argsort(times)[:wanted]

    def _few_distinct(self, count: Any, wanted: Any) -> Array:
        """The first distinct ones among more than twice as many, so the cost is not in `count`.

        Fewer than one draw in 16 is a repeat, so the chance of too few is below 2^-128.
        """
        total = 2 * wanted + 64
        drawn = self._draw(_core.random_integers, (total,), low=0, high=count)
        order = _core.argsort(drawn)
        ranked = _core.take(drawn, order)
        is_repeat = ranked[1:] == ranked[:-1]
        firsts = _core.concat([order[:1], _core.where(is_repeat, total, order[1:])])
        return _core.take(drawn, _core.sort(firsts)[:wanted])


def _size_if(size: Any, condition: Any, message: str) -> Any:
    """With named sizes, the ops that follow refuse what the condition would."""
    return size if isinstance(condition, Array) else required(size, condition, message)
