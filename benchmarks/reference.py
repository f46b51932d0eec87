"""The workloads' inputs and their results in float64. Both are made in blocks, on all cores."""

import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workloads import Shape, Workload

TOLERANCE = 1e-5  # of the error, as a share of the largest expected value
BLOCK = 1 << 18  # elements


def in_blocks[T](function: Callable[[slice], T], array: NDArray[Any]) -> list[T]:
    """The function's results for ranges that cover the array's rows."""
    step = max(BLOCK * len(array) // array.size, 1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(function, (slice(i, i + step) for i in range(0, len(array), step))))


@functools.lru_cache(maxsize=4)
def random_vector(size: int, seed: int = 0) -> NDArray[np.float32]:
    """Values from 0.5 to 1.5, aligned to a cache line so that every library can share them."""
    memory = np.empty(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    vector = memory[start : start + size]

    def fill(part: slice) -> None:
        np.random.default_rng([seed, part.start]).random(out=vector[part], dtype=np.float32)
        vector[part] += 0.5

    in_blocks(fill, vector)
    return vector


def random_inputs(shapes: list[Shape]) -> list[NDArray[np.float32]]:
    return [random_vector(math.prod(shape), i).reshape(shape) for i, shape in enumerate(shapes)]


def expected_values(workload: Workload, inputs: list[NDArray[np.float32]]) -> NDArray[np.float64]:
    function = workload.costs or workload.compute
    whole = [x.astype(np.float64) for x in inputs[workload.by_rows :]]
    if not workload.by_rows:
        return np.asarray(function(np, *whole))

    def compute(rows: slice) -> Any:
        return function(np, *(x[rows].astype(float) for x in inputs[: workload.by_rows]), *whole)

    values = np.empty((len(inputs[0]), *compute(slice(1)).shape[1:]))
    in_blocks(lambda rows: np.copyto(values[rows], compute(rows)), inputs[0])
    return values


class Reference:
    def __init__(self, workload: Workload, inputs: list[NDArray[np.float32]]) -> None:
        values = expected_values(workload, inputs)
        self.costs = values if workload.costs else None
        self.expected = values.min(axis=1) if workload.costs else values
        self.scale = max(self.expected.max(), -self.expected.min())

    def error(self, result: NDArray[Any]) -> float:
        """The largest error, as a share of the largest expected value."""
        if result.shape != self.expected.shape:
            raise ValueError(f"the result has shape {result.shape}, not {self.expected.shape}")
        if self.costs is not None:
            # Rounding may decide a near tie either way, so a choice is judged by what it costs.
            result = self.costs[np.arange(len(result)), result]
        elif result.dtype != np.float32:
            raise TypeError(f"the result is {result.dtype}, not float32")
        actual, expected = np.atleast_1d(result, self.expected)
        errors = in_blocks(lambda rows: np.abs(actual[rows] - expected[rows]).max(), expected)
        return float(np.max(errors) / self.scale)
