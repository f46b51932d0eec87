"""Ops that make arrays from nothing: constants, ranges and random draws."""

import math

import numpy as np

from families.form import ALL, WIDE_FLOATS, Draw, Host, Inputs, forms


def count(d: Draw) -> Inputs:
    return {"n": d.size, "side": math.isqrt(d.size)}


def rates(d: Draw) -> Inputs:
    return {"x": d.array(d.size, 0, 100)}


def same_distribution(actual: Host, expected: Host, _: Inputs) -> bool:
    """A Kolmogorov-Smirnov test, which two samples of one distribution fail once in 10^7."""
    a, b = (np.sort(sample[:: max(sample.size // 20_000, 1)]) for sample in (actual, expected))
    both = np.concatenate([a, b])
    gap = abs(np.searchsorted(a, both, "right") - np.searchsorted(b, both, "right")).max()
    return bool(gap <= 3 * math.sqrt(2 * len(a)))


def same_elements(actual: Host, expected: Host, _: Inputs) -> bool:
    return np.array_equal(np.sort(actual), np.sort(expected))


FAMILIES = {
    "create": [
        *forms(count, ALL, {
            "zeros": "xp.zeros({n}, dtype=xp.{dtype}, **on)",
            "full": "xp.full(({n},), 1, dtype=xp.{dtype}, **on)",
            "eye": "xp.eye({side}, dtype=xp.{dtype}, **on)",
        }),
        *forms(count, ("int32", "int64", *WIDE_FLOATS), {
            "arange": "xp.arange({n}, dtype=xp.{dtype}, **on)",
        }),
        *forms(count, WIDE_FLOATS, {"linspace": "xp.linspace(0, 1, {n}, dtype=xp.{dtype}, **on)"}),
    ],
    "draw": [
        *forms(count, WIDE_FLOATS, {
            "uniform": ("rng.random({n}, xp.{dtype})", "xp.rand({n}, dtype=xp.{dtype}, **on)"),
            "normal": (
                "rng.standard_normal({n}, xp.{dtype})",
                "xp.randn({n}, dtype=xp.{dtype}, **on)",
            ),
            "exponential": (
                "rng.standard_exponential({n}, xp.{dtype})",
                "xp.empty({n}, dtype=xp.{dtype}, **on).exponential_()",
            ),
            "gamma": ("rng.standard_gamma(2.5, {n}, xp.{dtype})", None),
        }, costly=True, agrees=same_distribution),
        *forms(count, ("uint8", "int16", "int32", "int64"), {
            "integers": (
                "rng.integers(3, 120, {n}, xp.{dtype})",
                "xp.randint(3, 120, ({n},), dtype=xp.{dtype}, **on)",
            ),
        }, agrees=same_distribution),
        *forms(count, ("float64",), {
            "beta": ("rng.beta(2.0, 5.0, {n})", None),
            "binomial": ("rng.binomial(100, 0.3, {n})", None),
        }, costly=True, agrees=same_distribution),
        *forms(rates, ("float64",), {
            "poisson": ("rng.poisson(x)", "xp.poisson(x).long()"),
        }, costly=True, agrees=same_distribution),
        *forms(count, ("int64",), {
            "permutation": ("rng.permutation({n})", "xp.randperm({n}, **on)"),
        }, costly=True, agrees=same_elements),
    ],
}  # fmt: skip
