"""Kernels with serial, divergent and short loops. Stridewise and Numba compile the same text.

Each function is what one work-item does: it takes the work-item's place, and writes its last array.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import stridewise as sw

type Array = Any  # The kernel language has no use for annotations.


def recurrence(i: int, x: Array, out: Array) -> None:
    """A second-order filter, whose every step needs the last."""
    last, before = 0.0, 0.0
    for t in range(len(x)):
        last, before = x[t] + 0.5 * last - 0.25 * before, last
        out[t] = last


def edit_distance(i: int, a: Array, b: Array, out: Array) -> None:
    for j in range(len(out)):
        out[j] = j
    for k in range(len(a)):
        diagonal = out[0]
        out[0] = k + 1
        for j in range(len(b)):
            above = out[j + 1]
            if a[k] == b[j]:
                out[j + 1] = diagonal
            else:
                out[j + 1] = min(diagonal, min(above, out[j])) + 1
            diagonal = above


def merge(i: int, a: Array, b: Array, out: Array) -> None:
    j, k = 0, 0
    for t in range(len(out)):
        if k == len(b) or (j < len(a) and a[j] <= b[k]):
            out[t] = a[j]
            j += 1
        else:
            out[t] = b[k]
            k += 1


def sparse_rows(i: int, starts: Array, columns: Array, values: Array, x: Array, out: Array) -> None:
    total = 0.0
    for k in range(starts[i], starts[i + 1]):
        total += values[k] * x[columns[k]]
    out[i] = total


def collatz(i: int, out: Array) -> None:
    n, steps = i + 1, 0
    while n != 1:
        n = 3 * n + 1 if n & 1 else n >> 1
        steps += 1
    out[i] = steps


def bisection(i: int, ordered: Array, keys: Array, out: Array) -> None:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) >> 1
        if ordered[middle] < keys[i]:
            low = middle + 1
        else:
            high = middle
    out[i] = low


def insertion_sort(i: int, x: Array, out: Array) -> None:
    for j in range(x.shape[1]):
        k = j
        while k > 0 and out[i, k - 1] > x[i, j]:
            out[i, k] = out[i, k - 1]
            k -= 1
        out[i, k] = x[i, j]


def short_filter(i: int, x: Array, taps: Array, out: Array) -> None:
    total = 0.0
    for k in range(len(taps)):
        total += taps[k] * x[i + k]
    out[i] = total


def potential(i: int, bodies: Array, out: Array) -> None:
    total = 0.0
    for j in range(len(bodies)):
        x, y = bodies[j, 0] - bodies[i, 0], bodies[j, 1] - bodies[i, 1]
        total += bodies[j, 2] / math.sqrt(x * x + y * y + 0.01)
    out[i] = total


def life(i: int, j: int, cells: Array, out: Array) -> None:
    alive = 0
    for di in range(3):
        for dj in range(3):
            alive += cells[i + di, j + dj]
    out[i, j] = alive == 3 or (alive == 4 and cells[i + 1, j + 1] == 1)


@dataclass(frozen=True)
class Loop:
    body: Callable[..., None]
    grid: tuple[int, ...]
    arrays: list[np.ndarray]  # the last is written

    @property
    def parameters(self) -> tuple[list[str], list[str]]:
        """The names of the work-item's coordinates, and of the arrays."""
        names = list(inspect.signature(self.body).parameters)
        return names[: len(self.grid)], names[len(self.grid) :]

    def as_kernel(self) -> Callable[..., object]:
        place, arrays = self.parameters
        ids = [f"sw.global_id({axis})" for axis in range(len(place))]
        call = f"{self.body.__name__}({', '.join(ids + arrays)})"
        text = f"{inspect.getsource(self.body)}\ndef main({', '.join(arrays)}):\n    {call}\n"
        kernel = sw.kernel(text, entry="main")
        return lambda *given: kernel(*given, grid=self.grid)

    def for_numba(self, numba: Any) -> Callable[..., object]:
        """The outer loop is parallel, unless there is only one work-item."""
        place, arrays = self.parameters
        lines = [f"def main({', '.join(arrays)}):"]
        for axis, (name, size) in enumerate(zip(place, self.grid, strict=True)):
            lines.append(
                f"{' ' * (axis + 1)}for {name} in {'range' if axis else 'prange'}({size}):"
            )
        # A parallel loop's counter is unsigned, and would make floats of its sums with integers.
        coordinates = [f"int64({name})" for name in place]
        lines.append(f"{' ' * len(lines)}body({', '.join(coordinates + arrays)})")
        body = numba.njit(self.body, inline="always")
        scope = {"body": body, "prange": numba.prange, "int64": np.int64}
        exec("\n".join(lines), scope)
        main: Callable[..., object] = numba.njit(
            scope["main"], parallel=self.grid != (1,), error_model="numpy"
        )
        return main


@dataclass(frozen=True)
class Draw:
    rng: np.random.Generator
    scale: float  # of the work; at 1, each kernel takes Numba some milliseconds

    def count(self, usual: int, degree: int = 1) -> int:
        """An odd number near the usual one, where the work grows as this power of it."""
        return int(usual * self.scale ** (1 / degree) * self.rng.uniform(0.8, 1.25)) | 1


def draw_recurrence(d: Draw) -> Loop:
    return Loop(recurrence, (1,), [d.rng.random(n := d.count(2_000_000)), np.empty(n)])


def draw_edit_distance(d: Draw) -> Loop:
    a, b = (d.rng.integers(4, size=d.count(1500, 2), dtype=np.uint8) for _ in range(2))
    return Loop(edit_distance, (1,), [a, b, np.empty(len(b) + 1, np.int64)])


def draw_merge(d: Draw) -> Loop:
    a, b = (np.sort(d.rng.random(d.count(500_000))) for _ in range(2))
    return Loop(merge, (1,), [a, b, np.empty(len(a) + len(b))])


def draw_sparse_rows(d: Draw) -> Loop:
    rows = d.count(100_000)
    starts = np.cumsum([0, *d.rng.geometric(1 / 20, rows)])
    columns = d.rng.integers(rows, size=starts[-1], dtype=np.int32)
    arrays = [starts, columns, d.rng.random(starts[-1]), d.rng.random(rows), np.empty(rows)]
    return Loop(sparse_rows, (rows,), arrays)


def draw_collatz(d: Draw) -> Loop:
    return Loop(collatz, (n := d.count(50_000),), [np.empty(n, np.int64)])


def draw_bisection(d: Draw) -> Loop:
    ordered, keys = np.sort(d.rng.random(d.count(10_000))), d.rng.random(d.count(200_000))
    return Loop(bisection, keys.shape, [ordered, keys, np.empty(len(keys), np.int64)])


def draw_insertion_sort(d: Draw) -> Loop:
    x = d.rng.random((d.count(30_000), 15), np.float32)
    return Loop(insertion_sort, (len(x),), [x, np.empty_like(x)])


def draw_short_filter(d: Draw) -> Loop:
    n = d.count(2_000_000)
    return Loop(short_filter, (n,), [d.rng.random(n + 4), d.rng.random(5), np.empty(n)])


def draw_potential(d: Draw) -> Loop:
    return Loop(potential, (n := d.count(2000, 2),), [d.rng.random((n, 3)), np.empty(n)])


def draw_life(d: Draw) -> Loop:
    grid = d.count(1500, 2), d.count(1500, 2)
    cells = d.rng.integers(2, size=(grid[0] + 2, grid[1] + 2), dtype=np.uint8)
    return Loop(life, grid, [cells, np.empty(grid, bool)])


LOOPS = {
    "recurrence": draw_recurrence,
    "edit-distance": draw_edit_distance,
    "merge": draw_merge,
    "sparse-rows": draw_sparse_rows,
    "collatz": draw_collatz,
    "bisection": draw_bisection,
    "insertion-sort": draw_insertion_sort,
    "short-filter": draw_short_filter,
    "potential": draw_potential,
    "life": draw_life,
}
