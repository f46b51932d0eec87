"""Weighted means, covariances and correlation coefficients."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, align_weights, as_array, device_of
from stridewise._names._operands import default_float, is_inexact

if TYPE_CHECKING:
    from stridewise._core import _DTypeLike

__all__ = ["average", "corrcoef", "cov"]


def average(
    a: ArrayLike,
    axis: int | tuple[int, ...] | None = None,
    weights: ArrayLike = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Array | tuple[Array, Array]:
    """The weighted mean along the axes, and if `returned` also the sum of the weights."""
    a = as_array(a, device_of(weights))
    if weights is None:
        mean = _core.mean(a, axis, keepdims=keepdims)
        if not returned:
            return mean
        count = _core.count_nonzero(_core.ones_like(a, _core.bool), axis, keepdims=keepdims)
        return mean, _core.astype(count, mean.dtype)
    weights = as_array(weights, a.device)
    if axis is None and weights.shape != a.shape:
        raise TypeError(f"average: weights of shape {weights.shape} for {a.shape} need an axis")
    weights = align_weights("average", weights, a, axis)
    dtype = _core.result_type(a, weights)
    if not is_inexact(a.dtype):
        dtype = _core.result_type(dtype, default_float(a.device))
    weights = _core.astype(weights, dtype, copy=False)
    total = _core.sum(weights, axis, keepdims=keepdims)
    mean = _core.sum(a * weights, axis, keepdims=keepdims) / total
    return (mean, _core.copy(_core.broadcast_to(total, mean.shape))[()]) if returned else mean


def _variables(values: Array, rowvar: bool) -> Array:
    """A matrix with a row for each variable."""
    if values.ndim > 2:
        raise ValueError(f"cov takes vectors and matrices, not shape {values.shape}")
    if values.ndim < 2:
        return _core.reshape(values, (1, -1))
    return values if rowvar else values.T


def _observation_weights(name: str, weights: ArrayLike, x: Array) -> Array:
    array = _core.astype(as_array(weights, x.device), _core.finfo(x.dtype).dtype)
    if array.shape != x.shape[1:]:
        raise ValueError(f"cov: {name} must have shape {x.shape[1:]}, not {array.shape}")
    return array


def cov(
    m: ArrayLike,
    y: ArrayLike = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike = None,
    aweights: ArrayLike = None,
    *,
    dtype: _DTypeLike | None = None,
) -> Array:
    """The covariance of each pair of variables, which are the rows of m and then those of y."""
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"cov: ddof must be an integer, not {ddof}")
    ddof = (0 if bias else 1) if ddof is None else ddof
    device = device_of(m, y, fweights, aweights)
    parts = [_variables(as_array(part, device), rowvar) for part in (m, y) if part is not None]
    dtype = dtype or _core.result_type(*parts, default_float(parts[0].device))
    x = _core.astype(parts[0] if y is None else _core.concat(parts), dtype, copy=False)
    if fweights is None and aweights is None:
        centred = weighted = x - _core.mean(x, 1, keepdims=True)
        freedom = _core.full((), x.shape[1] - ddof, _core.finfo(x.dtype).dtype, device=x.device)
    else:
        counts = 1 if fweights is None else _observation_weights("fweights", fweights, x)
        reliabilities = 1 if aweights is None else _observation_weights("aweights", aweights, x)
        weights = _core.multiply(counts, reliabilities)
        total = _core.sum(weights)
        centred = x - _core.sum(x * weights, 1, keepdims=True) / total
        weighted = centred * weights
        freedom = total - ddof * _core.sum(weights * reliabilities) / total
    products = centred @ (_core.conj(weighted) if x.dtype.kind == "c" else weighted).T
    return _core.squeeze(products / _core.maximum(freedom, 0))


def corrcoef(
    x: ArrayLike, y: ArrayLike = None, rowvar: bool = True, *, dtype: _DTypeLike | None = None
) -> Array:
    """Pearson's correlation coefficient of each pair of the variables that cov takes."""
    covariance = cov(x, y, rowvar, dtype=dtype)
    if covariance.ndim == 0:
        return covariance / covariance
    each = _core.arange(len(covariance), device=covariance.device)
    deviations = _core.sqrt(_core.real(covariance[each, each]))
    result = covariance / deviations[:, None] / deviations
    # Rounding may leave the range.
    for part in (result.real, result.imag) if result.dtype.kind == "c" else (result,):
        _core.clip(part, -1, 1, out=part)
    return result
