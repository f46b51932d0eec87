"""The rules that estimate how many bins a histogram should have. They read the sample's values."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from stridewise import _core
from stridewise._core import Array


class _Sample(NamedTuple):
    values: Array  # A vector, within the range.
    spread: float  # From the least of them to the greatest, which differ.
    low: Any
    high: Any


def _square_root(sample: _Sample) -> float:
    return sample.spread / math.sqrt(sample.values.size)


def _sturges(sample: _Sample) -> float:
    return sample.spread / (math.log2(sample.values.size) + 1)


def _rice(sample: _Sample) -> float:
    return sample.spread / (2 * math.pow(sample.values.size, 1 / 3))


def _scott(sample: _Sample) -> float:
    x = sample.values
    return math.cbrt(24 * math.sqrt(math.pi) / x.size) * float(_core.std(x))


def _freedman_diaconis(sample: _Sample) -> float:
    x = sample.values
    quartiles = _core.quantile(x, _core.linspace(0.25, 0.75, 2, device=x.device))
    return 2 * float(quartiles[1] - quartiles[0]) * math.pow(x.size, -1 / 3)


def _doane(sample: _Sample) -> float:
    x, n = sample.values, sample.values.size
    if n <= 2:
        return 0
    skewness = float(_core.mean(((x - _core.mean(x)) / _core.std(x)) ** 3))
    error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return sample.spread / (1 + math.log2(n) + math.log2(1 + abs(skewness) / error))


def _stone(sample: _Sample) -> float:
    """The width with the least cross-validated squared error."""
    x, n = sample.values, sample.values.size

    def risk(bins: int) -> float:
        shares = _core.histogram(x, bins, low=sample.low, high=sample.high).counts / n
        return (2 - (n + 1) * float(_core.sum(shares * shares))) / (sample.spread / bins)

    return sample.spread / min(range(1, max(100, math.isqrt(n)) + 1), key=risk)


def _automatic(sample: _Sample) -> float:
    return min(max(_freedman_diaconis(sample), _square_root(sample) / 2), _sturges(sample))


_RULES: dict[str, Callable[[_Sample], float]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": _rice,
    "scott": _scott,
    "sqrt": _square_root,
    "stone": _stone,
    "sturges": _sturges,
}


def _spread(x: Array) -> float:
    least, greatest = _core.min(x), _core.max(x)
    if _core.isdtype(x.dtype, "real floating"):
        return float(greatest - least)
    return int(greatest) - int(least)


def estimate_bins(rule: str, x: Array, low: Any, high: Any) -> int:
    """The number of equal bins from low to high, which are None for the extremes of x."""
    if rule not in _RULES:
        raise ValueError(f"histogram: bins must be one of {', '.join(_RULES)}, not {rule!r}")
    first, last = _core.histogram_bin_edges(x, 1, low=low, high=high).tolist()
    is_whole = low is None and high is None
    values = _core.reshape(x, -1) if is_whole else x[(x >= first) & (x <= last)]
    spread = _spread(values) if values.size else 0
    if spread == math.inf:
        raise ValueError(f"histogram: the rule {rule!r} overflows on so wide a range of {x.dtype}")
    width = _RULES[rule](_Sample(values, spread, low, high)) if spread else 0
    if not width > 0:
        return 1
    if not _core.isdtype(x.dtype, "real floating"):
        width = max(width, 1)
    extent = (
        spread if is_whole else (last if high is None else high) - (first if low is None else low)
    )
    return max(math.ceil(float(extent) / width), 1)
