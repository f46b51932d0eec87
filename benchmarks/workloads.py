"""The workloads. Each is one text against the Array API, which every contestant runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Namespaces and arrays differ from one library to the next.
type Namespace = Any
type Array = Any
type Shape = tuple[int, ...]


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


def row_sum(xp: Namespace, x: Array) -> Array:
    return xp.sum(x, axis=1)


def mixed_order(xp: Namespace, x: Array) -> Array:
    return x + x.T


def squared_distances(xp: Namespace, points: Array, centres: Array) -> Array:
    difference = points[:, None, :] - centres[None, :, :]
    return xp.sum(difference * difference, axis=2)


def nearest(xp: Namespace, points: Array, centres: Array) -> Array:
    return xp.argmin(squared_distances(xp, points, centres), axis=1)


def matmul(xp: Namespace, a: Array, b: Array) -> Array:
    return a @ b


def log_softmax(xp: Namespace, x: Array) -> Array:
    shifted = x - xp.max(x, axis=1, keepdims=True)
    return shifted - xp.log(xp.sum(xp.exp(shifted), axis=1, keepdims=True))


def rms_norm(xp: Namespace, x: Array, weights: Array) -> Array:
    return x / xp.sqrt(xp.mean(x * x, axis=1, keepdims=True) + 1e-6) * weights


def column_variance(xp: Namespace, x: Array) -> Array:
    centred = x - xp.mean(x, axis=0, keepdims=True)
    return xp.mean(centred * centred, axis=0)


def transposed_copy(xp: Namespace, x: Array) -> Array:
    return xp.reshape(x.T, (-1,))


@dataclass(frozen=True)
class Workload:
    compute: Callable[..., Array]
    shapes: Callable[[int], list[Shape]]  # of the inputs, for a side
    # Each row of the result depends only on the same row of this many leading inputs, and on the
    # whole of the others.
    by_rows: int = 0
    # For a result that is an argmin over rows: the values among which it chooses.
    costs: Callable[..., Array] | None = None
    degree: int = 2  # the work grows as this power of the side


def vectors(count: int) -> Callable[[int], list[Shape]]:
    return lambda side: [(side * side,)] * count


def square(side: int) -> list[Shape]:
    return [(side, side)]


def rows_of(length: int) -> Callable[[int], list[Shape]]:
    return lambda side: [(max(side * side // length, 2), length)]


def nearest_among(centres: int, dimensions: int, points_per_side: int) -> Workload:
    def shapes(side: int) -> list[Shape]:
        return [(points_per_side * side, dimensions), (centres, dimensions)]

    return Workload(nearest, shapes, by_rows=1, costs=squared_distances, degree=1)


HEADLINE = {
    "add": Workload(add, vectors(2), by_rows=2),
    "option-price": Workload(option_price, vectors(3), by_rows=3),
    "softmax": Workload(softmax, square, by_rows=1),
    "layer-norm": Workload(layer_norm, square, by_rows=1),
    "stencil": Workload(stencil, square),
    "total": Workload(total, vectors(1)),
    "column-sum": Workload(column_sum, square),
    "mixed-order": Workload(mixed_order, square),
    "nearest": nearest_among(40, 24, points_per_side=15),
    "matmul": Workload(matmul, lambda side: [(side // 3, side // 3)] * 2, degree=3),
}
# The same kinds in other forms and sizes, which show whether a gain is general.
OTHERS = {
    "log-softmax": Workload(log_softmax, lambda side: [(side + 1, side - 1)], by_rows=1),
    "rms-norm": Workload(rms_norm, lambda side: [(side * 4, side // 3), (side // 3,)], by_rows=1),
    "softmax-100": Workload(softmax, rows_of(100), by_rows=1),
    "softmax-1000": Workload(softmax, rows_of(1000), by_rows=1),
    "softmax-50000": Workload(softmax, rows_of(50_000), by_rows=1),
    "row-sum-200": Workload(row_sum, rows_of(200), by_rows=1),
    "column-variance": Workload(column_variance, rows_of(1000)),
    "nearest-7x3": nearest_among(7, 3, points_per_side=300),
    "nearest-100x64": nearest_among(100, 64, points_per_side=2),
    "nearest-40x128": nearest_among(40, 128, points_per_side=2),
    "transposed-copy": Workload(transposed_copy, lambda side: [(side + 1, side - 1)]),
}
WORKLOADS = HEADLINE | OTHERS
