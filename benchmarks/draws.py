"""Times a generator's draws beside NumPy's, or on a GPU CuPy's, and compares their quartiles.

The speed is the peer's time over ours.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import stridewise as sw
from beside_numpy import Case, run


@dataclass(frozen=True)
class Data:
    """One library's copy of the inputs."""

    x: Any  # uniform in [0, 1); the draws take its size
    rates: Any


@functools.cache
def generator(xp: Any, device: str) -> Any:
    return sw.random.default_rng(1, device=device) if xp is sw else xp.random.default_rng(1)


def quartiles(sample: np.ndarray, _: Data) -> np.ndarray:
    return np.asarray(np.quantile(sample, [0.25, 0.5, 0.75]))


def case(draw: Callable[[Any, Data], Any]) -> Case:
    def compute(xp: Any, data: Data) -> Any:
        return draw(generator(xp, data.x.device.name if xp is sw else ""), data)

    return Case(compute, quartiles, tolerance=0.2, absolute_tolerance=0.2)


def permutation(xp: Any, data: Data) -> Any:
    """CuPy has it only as a function of its module."""
    return (generator(sw, data.x.device.name) if xp is sw else xp.random).permutation(data.x)


CASES = {
    "random": case(lambda rng, d: rng.random(d.x.size, d.x.dtype)),
    "standard_normal": case(lambda rng, d: rng.standard_normal(d.x.size, d.x.dtype)),
    "integers": case(lambda rng, d: rng.integers(1000, 2000, d.x.size)),
    "exponential": case(lambda rng, d: rng.exponential(2.0, d.x.size)),
    "standard_gamma": case(lambda rng, d: rng.standard_gamma(2.5, d.x.size, d.x.dtype)),
    "beta": case(lambda rng, d: rng.beta(2.0, 5.0, d.x.size)),
    "poisson": case(lambda rng, d: rng.poisson(d.rates, d.x.size)),
    "binomial": case(lambda rng, d: rng.binomial(100, 0.3, d.x.size)),
    "permutation": Case(permutation, lambda x, _: np.sort(x)),
}


def make_data(size: int, dtype: str) -> Data:
    x = np.random.default_rng(0).random(size, np.dtype(dtype))
    return Data(x, 100 * x.astype(np.float64))


def main() -> None:
    run(__doc__, CASES, make_data)


if __name__ == "__main__":
    main()
