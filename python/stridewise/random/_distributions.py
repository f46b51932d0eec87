"""The distributions, with NumPy's parameters. Those with an algorithm are ops."""

from __future__ import annotations

import math
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike
from stridewise.random._source import Shape, Size, Source, required, result, shape_of


def _like_out(size: Size, dtype: Any, out: Array | None, *parameters: Any) -> tuple[Shape, Any]:
    """The shape and the dtype of a result that may have a destination."""
    if out is None:
        return shape_of(size, *parameters), dtype
    if size is not None and shape_of(size) != out.shape:
        raise ValueError(f"the size {size} is not the shape of out, {out.shape}")
    return out.shape, out.dtype if dtype is None else dtype


class Distributions(Source):
    def random(self, size: Size = None, dtype: Any = None, out: Array | None = None) -> Array:
        """Uniform floats in [0, 1)."""
        shape, dtype = _like_out(size, dtype, out)
        return result(self._draw(_core.random_uniform, shape, dtype=dtype), size, out)

    def standard_normal(
        self, size: Size = None, dtype: Any = None, out: Array | None = None
    ) -> Array:
        """Normal floats of mean 0 and deviation 1."""
        shape, dtype = _like_out(size, dtype, out)
        return result(self._draw(_core.random_normal, shape, dtype=dtype), size, out)

    def standard_exponential(
        self, size: Size = None, dtype: Any = None, method: str = "zig", out: Array | None = None
    ) -> Array:
        """Exponential floats of mean 1. Either method inverts the distribution."""
        if method not in ("zig", "inv"):
            raise ValueError(f"method must be 'zig' or 'inv', not {method!r}")
        return result(self._exponential(*_like_out(size, dtype, out)), size, out)

    def standard_gamma(
        self, shape: ArrayLike, size: Size = None, dtype: Any = None, out: Array | None = None
    ) -> Array:
        """Gamma variates of scale 1."""
        alpha = self._not_negative("shape", shape)
        extents, dtype = _like_out(size, dtype, out, alpha)
        return result(self._draw(_core.random_gamma, extents, alpha=alpha, dtype=dtype), size, out)

    def standard_cauchy(self, size: Size = None) -> Array:
        """Cauchy variates of centre 0 and scale 1."""
        return result(_core.tan((self._open_fraction(shape_of(size)) - 0.5) * math.pi), size)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> Array:
        """Uniform floats from low up to but without high."""
        low, high = self._operand(low), self._operand(high)
        shape = shape_of(size, low, high)
        return result(self._draw(_core.random_uniform, shape, low=low, high=high), size)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Normal floats of mean loc and deviation scale."""
        loc, scale = self._operand(loc), self._not_negative("scale", scale)
        shape = shape_of(size, loc, scale)
        return result(self._draw(_core.random_normal, shape, mean=loc, std=scale), size)

    def lognormal(self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Size = None) -> Array:
        """The exponentials of normal floats."""
        return result(_core.exp(self.normal(mean, self._not_negative("sigma", sigma), size)), size)

    def exponential(self, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Exponential floats of mean scale."""
        scale = self._not_negative("scale", scale)
        return result(self._exponential(_fitting(size, scale)) * scale, size)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Gamma variates."""
        alpha, scale = self._not_negative("shape", shape), self._not_negative("scale", scale)
        return result(self._gamma(alpha, _fitting(size, alpha, scale)) * scale, size)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None) -> Array:
        """Beta variates."""
        a, b = self._positive("a", a), self._positive("b", b)
        shape = _fitting(size, a, b)
        log_odds = self._gamma(a, shape, log=True) - self._gamma(b, shape, log=True)
        odds = _core.exp(-abs(log_odds))
        smaller = odds / (1 + odds)
        return result(_core.where(log_odds < 0, smaller, 1 - smaller), size)

    def chisquare(self, df: ArrayLike, size: Size = None) -> Array:
        """Chi-square variates with df degrees of freedom."""
        return self.gamma(self._floats(self._positive("df", df)) / 2, 2.0, size)

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Size = None) -> Array:
        """Ratios of two chi-square variates, each over its degrees of freedom."""
        a = self._floats(self._positive("dfnum", dfnum)) / 2
        b = self._floats(self._positive("dfden", dfden)) / 2
        shape = _fitting(size, a, b)
        log_ratio = self._gamma(a, shape, log=True) - self._gamma(b, shape, log=True)
        return result(_core.exp(log_ratio) * (b / a), size)

    def standard_t(self, df: ArrayLike, size: Size = None) -> Array:
        """Student's t with df degrees of freedom."""
        half = self._floats(self._positive("df", df)) / 2
        shape = _fitting(size, half)
        z = self._draw(_core.random_normal, shape)
        return result(
            z * _core.sqrt(half) * _core.exp(self._gamma(half, shape, log=True) / -2), size
        )

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Double exponential variates."""
        u, loc, scale = self._located(loc, scale, size)
        tail = _core.log(2 * _core.minimum(u, 1 - u))
        return result(loc + scale * _core.where(u < 0.5, tail, -tail), size)

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Logistic variates."""
        u, loc, scale = self._located(loc, scale, size)
        return result(loc + scale * _core.log(u / (1 - u)), size)

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Gumbel's variates for maxima."""
        u, loc, scale = self._located(loc, scale, size)
        return result(loc - scale * _core.log(-_core.log(u)), size)

    def weibull(self, a: ArrayLike, size: Size = None) -> Array:
        """Weibull variates of shape a and scale 1."""
        a = self._floats(self._not_negative("a", a))
        return result(_core.where(a == 0, 0, self._exponential(_fitting(size, a)) ** (1 / a)), size)

    def pareto(self, a: ArrayLike, size: Size = None) -> Array:
        """Lomax variates of shape a: Pareto's, less 1."""
        a = self._positive("a", a)
        return result(_core.expm1(self._exponential(_fitting(size, a)) / a), size)

    def power(self, a: ArrayLike, size: Size = None) -> Array:
        """Floats in [0, 1] whose density is in proportion to x ** (a - 1)."""
        a = self._positive("a", a)
        return result(_core.exp(-self._exponential(_fitting(size, a)) / a), size)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Size = None) -> Array:
        """Rayleigh variates whose mode is scale."""
        scale = self._not_negative("scale", scale)
        return result(_core.sqrt(2 * self._exponential(_fitting(size, scale))) * scale, size)

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Size = None
    ) -> Array:
        """Floats whose density rises from left to mode, and falls to right."""
        left, mode, right = map(self._operand, (left, mode, right))
        is_ordered = (left <= mode) & (mode <= right) & (left < right)
        left = self._floats(required(left, is_ordered, "needs left <= mode <= right, left < right"))
        u = self._draw(_core.random_uniform, _fitting(size, left, mode, right))
        width = right - left
        peak = (mode - left) / width
        rising = left + width * _core.sqrt(u * peak)
        falling = right - width * _core.sqrt((1 - u) * (1 - peak))
        return result(_core.where(u < peak, rising, falling), size)

    def geometric(self, p: ArrayLike, size: Size = None) -> Array:
        """The numbers of trials up to and with the first success."""
        p = self._floats(self._positive("p", self._probability("p", p)))
        trials = _core.ceil(self._exponential(_fitting(size, p)) / -_core.log1p(-p))
        return result(_core.astype(_core.maximum(trials, 1), _core.int64), size)

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None) -> Array:
        """Poisson counts of mean lam."""
        lam = self._not_negative("lam", lam)
        return result(self._draw(_core.random_poisson, shape_of(size, lam), rate=lam), size)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Array:
        """The numbers of successes in n trials."""
        n, p = self._not_negative("n", n), self._probability("p", p)
        if type(n) is float and n.is_integer():
            n = int(n)
        return result(self._draw(_core.random_binomial, shape_of(size, n, p), n=n, p=p), size)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> Array:
        """The numbers of failures before n successes."""
        p = self._floats(self._positive("p", self._probability("p", p)))
        return self.poisson(self.gamma(self._positive("n", n), (1 - p) / p, size), size)

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> Array:
        """Vectors of shares that add up to 1, along a new last axis."""
        alpha = self._floats(self._not_negative("alpha", alpha))
        if alpha.ndim != 1:
            raise ValueError(f"alpha must have one axis, not {alpha.ndim}")
        alpha = required(alpha, _core.any(alpha > 0), "some alpha must be positive")
        logs = self._gamma(alpha, (*shape_of(size), *alpha.shape), log=True)
        shares = _core.exp(logs - _core.max(logs, axis=-1, keepdims=True))
        return shares / _core.sum(shares, axis=-1, keepdims=True)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Size = None) -> Array:
        """How n trials fall among the outcomes. The last has the probability that is left."""
        n, given = self._not_negative("n", n), self._operand(pvals)
        p = self._floats(self._probability("pvals", given))
        if p.ndim == 0 or p.shape[-1] == 0:
            raise ValueError("pvals must have an axis with at least one outcome")
        outcomes = p.shape[-1]
        rest = 1 - _core.sum(p[..., :-1], axis=-1, keepdims=True)
        rest = required(rest, rest >= -slack_of(given), "pvals add up to more than 1")
        padding = (1 << (outcomes - 1).bit_length()) - outcomes
        zeros = _core.zeros((*p.shape[:-1], padding), p.dtype, device=p.device)
        # Each level of a binary tree over the outcomes splits all of its counts in one draw.
        levels = [_core.concat([p[..., :-1], _core.maximum(rest, 0), zeros], axis=-1)]
        while levels[-1].shape[-1] > 1:
            levels.append(levels[-1][..., 0::2] + levels[-1][..., 1::2])
        shape = _fitting(size, n, p[..., 0])
        counts = _core.zeros((*shape, 1), _core.int64, device=p.device)
        counts[...] = n[..., None] if isinstance(n, Array) else n
        for level, parents in zip(levels[-2::-1], levels[:0:-1], strict=True):
            share = _core.where(parents > 0, level[..., 0::2] / parents, 0)
            first = self._draw(_core.random_binomial, counts.shape, n=counts, p=share)
            counts = _core.stack([first, counts - first], axis=-1)
            counts = _core.reshape(counts, (*shape, level.shape[-1]))
        return _core.copy(counts[..., :outcomes])

    def _gamma(self, alpha: Any, shape: Shape, *, log: bool = False) -> Array:
        return self._draw(_core.random_gamma, shape, alpha=alpha, log=log)

    def _located(self, loc: ArrayLike, scale: ArrayLike, size: Size) -> tuple[Array, Any, Any]:
        loc, scale = self._operand(loc), self._not_negative("scale", scale)
        return self._open_fraction(_fitting(size, loc, scale)), loc, scale


def slack_of(p: Array) -> float:
    """How far from 1 rounding may take a sum of probabilities."""
    is_float = _core.isdtype(p.dtype, "real floating")
    return math.sqrt(_core.finfo(p.dtype).eps) if is_float else 0.0


def _fitting(size: Size, *parameters: Any) -> Shape:
    """As shape_of, for parameters that no op will check against it."""
    shape = shape_of(size, *parameters)
    for x in parameters:
        if size is not None and isinstance(x, Array):
            _core.broadcast_to(x, shape)
    return shape
