"""Polynomials as vectors of coefficients, from the highest power down."""

from __future__ import annotations

import sys
import warnings
from typing import Any

from stridewise import _core, linalg
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, as_arrays, device_of, flat, is_eager
from stridewise._names._operands import default_float
from stridewise._names.diagonals import vander
from stridewise._names.dimensions import with_rank
from stridewise._names.editing import trim_zeros

__all__ = [
    "poly",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
]

# A remainder's leading coefficients count as zero up to this size, as they do in NumPy.
_NEGLIGIBLE = 1e-8


def _coefficients(name: str, *polynomials: ArrayLike) -> list[Array]:
    vectors = [with_rank(p, 1) for p in as_arrays(*polynomials)]
    for p in vectors:
        if p.ndim != 1:
            raise ValueError(f"{name}: takes vectors of coefficients, not the shape {p.shape}")
    return vectors


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial's value at each of x."""
    coefficients, points = as_arrays(p, x)
    value = _core.zeros_like(points)
    for coefficient in coefficients:
        value = value * points + coefficient
    return value


def _aligned(name: str, a1: ArrayLike, a2: ArrayLike) -> list[Array]:
    both = _coefficients(name, a1, a2)
    return [_core.pad(p, (max(map(len, both)) - len(p), 0)) for p in both]


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The sum of two polynomials."""
    return _core.add(*_aligned("polyadd", a1, a2))


def polysub(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The difference of two polynomials."""
    return _core.subtract(*_aligned("polysub", a1, a2))


def polymul(a1: ArrayLike, a2: ArrayLike) -> Array:
    """The product of two polynomials, each taken without its leading zeros."""
    trimmed = (trim_zeros(p, "f") for p in _coefficients("polymul", a1, a2))
    first, second = (p if len(p) else _core.pad(p, (0, 1)) for p in trimmed)
    return _core.convolve(first, second)


def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Array, Array]:
    """The quotient of two polynomials, and the remainder without its leading zeros."""
    dividend, divisor = (p + 0.0 for p in _coefficients("polydiv", u, v))
    rest = _core.astype(dividend, _core.result_type(dividend, divisor))
    steps, scale = len(dividend) - len(divisor) + 1, 1 / divisor[0]
    quotient = _core.zeros(max(steps, 1), rest.dtype, device=rest.device)
    for i in range(steps):
        quotient[i] = scale * rest[i]
        rest[i : i + len(divisor)] -= quotient[i] * divisor
    (kept,) = _core.nonzero(~(_core.abs(rest) <= _NEGLIGIBLE))
    return quotient, rest[int(kept[0]) if kept.size else -1 :]


def _times(name: str, m: int) -> range:
    if m < 0:
        raise ValueError(f"{name}: the order cannot be negative, but is {m}")
    return range(int(m))


def polyder(p: ArrayLike, m: int = 1) -> Array:
    """The derivative of order m."""
    (result,) = _coefficients("polyder", p)
    for _ in _times("polyder", m):
        result = result[:-1] * _core.arange(result.shape[0] - 1, 0, -1, device=result.device)
    return result


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike = None) -> Array:
    """The integral of order m. `k` is one constant of integration, or one for each order."""
    (result,) = _coefficients("polyint", as_array(p, device_of(k)))
    constants = flat(as_array(0.0 if k is None else k, result.device))
    if 1 != len(constants) < m:
        raise ValueError(f"polyint: needs 1 or {m} constants, not {len(constants)}")
    for i in _times("polyint", m):
        powers = _core.arange(result.shape[0], 0, -1, device=result.device)
        result = _core.concat([result / powers, constants[i % len(constants)]], None)
    return result


def poly(seq_of_zeros: ArrayLike) -> Array | float:
    """The polynomial with a leading 1 and these roots, or the eigenvalues of this matrix.

    It is real if they are conjugate pairs.
    """
    given = as_array(seq_of_zeros)
    is_square = given.ndim == 2 and given.shape[0] == given.shape[1] != 0
    if given.ndim > 1 and not is_square:
        raise ValueError(f"poly: takes a vector or a square matrix, not the shape {given.shape}")
    zeros = (linalg.eigvals(given) if is_square else with_rank(given, 1)) * 1.0
    if len(zeros) == 0:
        return 1.0
    result = _core.ones(1, zeros.dtype, device=zeros.device)
    for zero in zeros:
        result = _core.pad(result, (0, 1)) - _core.pad(result * zero, (1, 0))
    if zeros.dtype.kind != "c":
        return result
    is_real = given.dtype.kind != "c" or _core.all(
        _core.sort(zeros) == _core.sort(_core.conj(zeros))
    )
    return _core.copy(_core.real(result)) if is_real else result


def roots(p: ArrayLike) -> Array:
    """The roots of a polynomial, as the eigenvalues of its companion matrix.

    They have a real dtype if they and the coefficients are all real.
    """
    (given,) = _coefficients("roots", p)
    whole = trim_zeros(given, "f") * 1.0
    inner = trim_zeros(whole, "b")
    if len(inner) < 2:
        return _core.zeros(
            len(whole) - len(inner), default_float(given.device), device=given.device
        )
    companion = _core.eye(len(inner) - 1, k=-1, dtype=inner.dtype, device=inner.device)
    companion[0] = -inner[1:] / inner[0]
    found = linalg.eigvals(companion)
    is_real = inner.dtype.kind != "c" and _core.all(_core.imag(found) == 0)
    return _core.pad(_core.real(found) if is_real else found, (0, len(whole) - len(inner)))


def _weighted_equations(x: ArrayLike, y: ArrayLike, deg: int, w: ArrayLike) -> tuple[Array, Array]:
    x, y, weights = as_arrays(x, y, 1.0 if w is None else w)
    if deg < 0:
        raise ValueError(f"polyfit: the degree cannot be negative, but is {deg}")
    if x.ndim != 1 or y.ndim not in (1, 2) or x.shape[0] != y.shape[0] or x.shape[0] == 0:
        raise TypeError(f"polyfit: cannot fit values of shape {y.shape} at points of {x.shape}")
    if w is not None and weights.shape != x.shape:
        raise TypeError(f"polyfit: needs a weight for each point, not the shape {weights.shape}")
    # As in NumPy, the powers are those of the widest float.
    powers = vander(_core.astype(x, _core.result_type(x, default_float(x.device))), int(deg) + 1)
    return powers * weights[..., None], (y.T * weights).T


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike = None,
    cov: bool | str = False,
) -> Any:
    """The polynomial of least squares through the points, with one for each column of y."""
    powers, sides = _weighted_equations(x, y, deg, w)
    count, terms = powers.shape
    if rcond is None:
        rcond = count * _core.finfo((as_array(x, powers.device) + 0.0).dtype).eps
    lengths = linalg.norm(powers, axis=0)
    scaled = powers / lengths
    solution, residuals, rank, values = linalg.lstsq(scaled, sides, rcond)
    coefficients = (solution.T / lengths).T
    if full:
        return coefficients, residuals, rank, values, rcond
    if is_eager() and rank != terms:
        category = getattr(sys.modules.get("numpy.exceptions"), "RankWarning", RuntimeWarning)
        warnings.warn("polyfit: the fit may be poorly conditioned", category, stacklevel=2)
    if not cov:
        return coefficients
    if cov != "unscaled" and count <= terms:
        raise ValueError("polyfit: a scaled covariance needs more points than coefficients")
    covariance = linalg.inv(scaled.T @ scaled) / (lengths[:, None] * lengths)
    variance = 1 if cov == "unscaled" else residuals / (count - terms)
    return coefficients, (covariance if sides.ndim == 1 else covariance[..., None]) * variance
