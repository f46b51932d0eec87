"""Reductions, running totals and updates by any binary function, made of whole-array calls.

The parallel ones need a function that is associative and commutative. All work along axis 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import as_array, flat
from stridewise._order import is_row_major

type Combine = Callable[[Array, Array], Array]

_MOST_ROWS_IN_TURN = 10_000


def reduce_in_parallel(combine: Combine, x: Array) -> Array:
    """Of at least one row, by halving."""
    while (count := len(x)) > 1:
        half = count // 2
        pairs = combine(x[:half], x[half : 2 * half])
        if count % 2:
            pairs[:1] = combine(pairs[:1], x[-1:])
        x = pairs
    return x[0, ...]


def scan_in_parallel(combine: Combine, x: Array) -> Array:
    """Brent and Kung's scan: the totals of pairs give the odd rows, and those give the rest."""
    totals = _core.copy(x)
    if (count := len(x)) > 1:
        odd = scan_in_parallel(combine, combine(x[:-1:2], x[1::2]))
        totals[1::2] = odd
        totals[2::2] = combine(odd[: (count - 1) // 2], x[2::2])
    return totals


def rows_in_turn(name: str, x: Array) -> tuple[Array, ...]:
    """For a function whose order matters, so that each row costs a call."""
    if len(x) > _MOST_ROWS_IN_TURN:
        raise NotImplementedError(
            f"{name} cannot run in parallel, and takes at most {_MOST_ROWS_IN_TURN} steps along "
            f"its axis, not {len(x)}"
        )
    return _core.unstack(x)


def _may_hold(flags: Array) -> bool:
    """Whether any is true, so that a loop must go on. A trace cannot know, and takes every step."""
    return flags._is_placeholder or bool(_core.any(flags))


def reduce_segments(combine: Combine, x: Array, start: Array) -> Array:
    """The total of the rows from each start up to the next, or of that row alone if there are none.

    It climbs a segment tree. On each level a range gives up the rows at its ends that have no
    partner within it, and what is left is a range of the level above.
    """
    end = _core.full(1, len(x), device=x.device)
    totals = _core.take(x, start, 0)
    start, stop = start + 1, _core.concat([start, end])[1:]
    per_range = (slice(None), *(None,) * (x.ndim - 1))
    while (count := len(x)) > 0 and _may_hold(start < stop):
        for row, is_unpaired in ((start, start % 2 == 1), (stop - 1, stop % 2 == 1)):
            joined = combine(totals, _core.take(x, _core.clip(row, 0, count - 1), 0))
            totals = _core.where((is_unpaired & (start < stop))[per_range], joined, totals)
        start, stop = (start + 1) // 2, stop // 2
        x = combine(x[: count - 1 : 2], x[1::2])
    return totals


def as_integer_index(index: Any, x: Array) -> Array | None:
    """The index as an array, if it is nothing but integers for the first axis."""
    if index is None or index is ... or isinstance(index, slice | tuple) or x.ndim == 0:
        return None
    array = as_array(index, x.device)
    if array.dtype.kind == "f" and array.size == 0:  # An empty list.
        return _core.astype(array, _core.int32)
    return array if array.dtype.kind in "iu" else None


class Selection:
    """The elements that an index chooses, with their repeats, as a list of coordinates."""

    def __init__(self, x: Array, index: Any) -> None:
        self._x = x
        if x.ndim == 1 and (rows := as_integer_index(index, x)) is not None:
            coordinates = [rows]
        else:
            axes = [_core.arange(extent, device=x.device) for extent in x.shape]
            coordinates = [
                _core.broadcast_to(along[..., *(None,) * (x.ndim - 1 - axis)], x.shape)[index]
                for axis, along in enumerate(axes)
            ]
        self._shape = coordinates[0].shape
        self._coordinates = [flat(each) for each in coordinates]

    def spread(self, values: Array) -> Array:
        """One value for each chosen element."""
        return flat(_core.broadcast_to(values, self._shape))

    def positions(self) -> Array:
        """In the flattened array."""
        position = _core.full((), 0, device=self._x.device)  # Widens the coordinates.
        for coordinate, extent in zip(self._coordinates, self._x.shape, strict=True):
            position = position * extent + _core.astype(coordinate, position.dtype, copy=False)
        return position

    def combine(self, combine: Combine, values: Array) -> None:
        """A segmented scan leaves each element's total in its last place, whose write stays."""
        positions, order = self._sorted()
        totals = self.spread(values)[order]
        for distance in _powers_of_two_below(len(positions)):
            is_same = positions[distance:] == positions[:-distance]
            if not _may_hold(is_same):
                break
            later = totals[distance:]
            _core.where(is_same, combine(totals[:-distance], later), later, out=later)
        self._update(order, combine, totals)

    def apply_in_turn(self, function: Callable[..., Array], *values: Array) -> None:
        """Takes a round for each repeat of the most repeated element, so it reads their count."""
        positions, order = self._sorted()
        spread = [self.spread(each) for each in values]
        counts = _core.unique_counts(positions).counts
        places = _core.cumulative_sum(counts) - counts
        while len(places):
            chosen = order[places]
            self._update(chosen, function, *(each[chosen] for each in spread))
            has_more = counts > 1
            places, counts = places[has_more] + 1, counts[has_more] - 1

    def _sorted(self) -> tuple[Array, Array]:
        positions = self.positions()
        if self._x.ndim == 1:  # Only these coordinates can count from the end.
            positions = _core.where(positions < 0, positions + len(self._x), positions)
        order = _core.argsort(positions)
        return positions[order], order

    def _update(self, chosen: Array, function: Callable[..., Array], *values: Array) -> None:
        index = tuple(coordinate[chosen] for coordinate in self._coordinates)
        result = function(self._x[index], *values)
        self._x[index] = _core.astype(result, self._x.dtype, copy=False)


def add_at(x: Array, index: Any, values: Array) -> None:
    """Sums need no sort where the elements lie along one axis."""
    if (rows := as_integer_index(index, x)) is not None:
        _core.index_add(x, rows, values)
        return
    selection = Selection(x, index)
    if not _core._Tracer.is_exporting() and is_row_major(x):
        _core.index_add(flat(x), selection.positions(), selection.spread(values))
    else:
        selection.combine(_core.add, values)


def _powers_of_two_below(count: int) -> Iterator[int]:
    return (1 << exponent for exponent in range(max(count - 1, 0).bit_length()))
