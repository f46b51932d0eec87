"""The workloads. Each is one text against the Array API, which every contestant runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Namespaces and arrays differ from one library to the next.
type Namespace = Any
type Array = Any
type Shape = tuple[int, ...]

TOLERANCE = 1e-5  # of the error, as a share of the largest expected value


def add(xp: Namespace, a: Array, b: Array) -> Array:
    return a + b


def option_price(xp: Namespace, spot: Array, strike: Array, years: Array) -> Array:
    """Black-Scholes price of a call, with the normal distribution approximated by tanh."""
    rate, volatility = 0.02, 0.3

    def cdf(x: Array) -> Array:
        return 0.5 * (1.0 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))

    spread = volatility * xp.sqrt(years)
    d1 = (xp.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
    return spot * cdf(d1) - strike * xp.exp(-rate * years) * cdf(d1 - spread)


def softmax(xp: Namespace, x: Array) -> Array:
    e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


def layer_norm(xp: Namespace, x: Array) -> Array:
    centred = x - xp.mean(x, axis=1, keepdims=True)
    return centred / xp.sqrt(xp.mean(centred * centred, axis=1, keepdims=True) + 1e-5)


def stencil(xp: Namespace, x: Array) -> Array:
    return (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]) * 0.25


def total(xp: Namespace, x: Array) -> Array:
    return xp.sum(x)


def column_sum(xp: Namespace, x: Array) -> Array:
    return xp.sum(x, axis=0)


def mixed_order(xp: Namespace, x: Array) -> Array:
    return x + x.T


def squared_distances(xp: Namespace, points: Array, centres: Array) -> Array:
    difference = points[:, None, :] - centres[None, :, :]
    return xp.sum(difference * difference, axis=2)


def nearest(xp: Namespace, points: Array, centres: Array) -> Array:
    return xp.argmin(squared_distances(xp, points, centres), axis=1)


def matmul(xp: Namespace, a: Array, b: Array) -> Array:
    return a @ b


def random_array(rng: np.random.Generator, shape: Shape) -> NDArray[np.float32]:
    """Values from 0.5 to 1.5, aligned to a cache line so that every library can share them."""
    size = int(np.prod(shape))
    memory = np.empty(size + 16, np.float32)
    start = -memory.ctypes.data % 64 // memory.itemsize
    array = memory[start : start + size].reshape(shape)
    rng.random(out=array, dtype=np.float32)
    array += 0.5
    return array


@dataclass(frozen=True)
class Workload:
    compute: Callable[..., Array]
    shapes: Callable[[int], list[Shape]]
    # For a result that is an argmin over rows: the values among which it chooses.
    costs: Callable[..., Array] | None = None

    def inputs(self, side: int) -> list[NDArray[np.float32]]:
        rng = np.random.default_rng(0)
        return [random_array(rng, shape) for shape in self.shapes(side)]

    def reference(self, inputs: list[NDArray[np.float32]]) -> NDArray[np.float64]:
        wide = [array.astype(np.float64) for array in inputs]
        return np.asarray((self.costs or self.compute)(np, *wide))

    def error(self, result: NDArray[Any], reference: NDArray[np.float64]) -> float:
        """The largest error, as a share of the largest expected value."""
        if self.costs:
            # Rounding may decide a near tie either way, so a choice is judged by what it costs.
            result = reference[np.arange(len(reference)), result]
            reference = reference.min(axis=1)
        elif result.dtype != np.float32:
            raise TypeError(f"the result is {result.dtype}, not float32")
        if result.shape != reference.shape:
            raise ValueError(f"the result has shape {result.shape}, not {reference.shape}")
        return float(np.abs(result - reference).max() / np.abs(reference).max())


def vectors(count: int) -> Callable[[int], list[Shape]]:
    return lambda side: [(side * side,)] * count


def square(side: int) -> list[Shape]:
    return [(side, side)]


WORKLOADS = {
    "add": Workload(add, vectors(2)),
    "option-price": Workload(option_price, vectors(3)),
    "softmax": Workload(softmax, square),
    "layer-norm": Workload(layer_norm, square),
    "stencil": Workload(stencil, square),
    "total": Workload(total, vectors(1)),
    "column-sum": Workload(column_sum, square),
    "mixed-order": Workload(mixed_order, square),
    "nearest": Workload(nearest, lambda side: [(15 * side, 24), (40, 24)], squared_distances),
    "matmul": Workload(matmul, lambda side: [(side // 3, side // 3)] * 2),
}
