"""The window functions of signal processing."""

from __future__ import annotations

import math

from stridewise import _core
from stridewise._core import Array

__all__ = ["bartlett", "blackman", "hamming", "hanning", "kaiser"]


def _positions(count: float) -> Array:
    """Evenly spaced from -1 to 1, and exactly symmetric. A single point is the middle."""
    if isinstance(count, Array) and count._is_size:  # A float cannot give a program a shape.
        return _core.arange(1 - count, count, 2) / _core.maximum(count - 1, 1)
    return _core.arange(1.0 - count, count, 2) / max(count - 1, 1)


def bartlett(M: int) -> Array:
    """A triangle of M points."""
    return 1 - _core.abs(_positions(M))


def blackman(M: int) -> Array:
    """The Blackman window of M points."""
    angles = math.pi * _positions(M)
    return 0.42 + 0.5 * _core.cos(angles) + 0.08 * _core.cos(2 * angles)


def hamming(M: int) -> Array:
    """The Hamming window of M points."""
    return 0.54 + 0.46 * _core.cos(math.pi * _positions(M))


def hanning(M: int) -> Array:
    """The Hann window of M points."""
    return 0.5 + 0.5 * _core.cos(math.pi * _positions(M))


def kaiser(M: int, beta: float) -> Array:
    """The Kaiser window of M points, which narrows as beta grows."""
    return _core.i0(beta * _core.sqrt(1 - _positions(M) ** 2)) / _core.i0(beta * 1.0)
