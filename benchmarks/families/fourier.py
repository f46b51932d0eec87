"""Fourier transforms, at lengths with only small factors and at prime ones."""

import math
from collections.abc import Callable

from families.form import COMPLEX, WIDE_FLOATS, Draw, Inputs, Shape, calls, forms, suffixed


def smooth(limit: int) -> int:
    """The largest even length up to the limit that has no prime factor above 7."""
    return next(n for n in range(max(limit // 2 * 2, 2), 0, -2) if pow(210, 64, n) == 0)


def prime(limit: int) -> int:
    """The largest prime up to the limit."""
    candidates = range(max(limit, 2), 1, -1)
    return next(n for n in candidates if all(n % k for k in range(2, math.isqrt(n) + 1)))


def signals(shape_of: Callable[[Draw], Shape]) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        shape = shape_of(d)
        return {"x": d.array(shape, -1, 1), "h": d.array(shape[-1] // 2 + 1, -1, 1)}

    return inputs


def lines(length_below: Callable[[int], int]) -> Callable[[Draw], Inputs]:
    """From many short lines to a single long one."""

    def shape_of(d: Draw) -> Shape:
        length = length_below(d.between(min(16, d.size), d.size))
        return (d.size // length, length)

    return signals(shape_of)


GRIDS = signals(lambda d: tuple(map(smooth, d.shape(d.choice([2, 3])))))
FILTER = {"filter": "xp.fft.irfft(xp.fft.rfft(x) * h)"}

FAMILIES = {
    "fft": [
        *forms(lines(smooth), COMPLEX, calls("x", "fft.fft fft.ifft fft.irfft")),
        *forms(lines(smooth), WIDE_FLOATS, calls("x", "fft.rfft")),
        *forms(lines(prime), COMPLEX, suffixed(calls("x", "fft.fft"), "prime"), costly=True),
        *forms(lines(prime), WIDE_FLOATS, suffixed(calls("x", "fft.rfft"), "prime"), costly=True),
        *forms(GRIDS, COMPLEX, calls("x", "fft.fftn")),
        *forms(GRIDS, WIDE_FLOATS, calls("x", "fft.rfftn")),
    ],
    "fused-fft": forms(lines(smooth), WIDE_FLOATS, FILTER, fused=True),
}
