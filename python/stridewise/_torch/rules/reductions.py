"""Reductions, scans and sorts."""

from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._torch.rules.table import (
    Rule,
    Size,
    cast,
    plain,
    promoted,
    sited,
    widened,
    with_axis,
)

type _Axes = int | Sequence[int] | None


def _reducing(reduce: Rule) -> Rule:
    """To PyTorch an empty list of axes means all of them."""

    def rule(x: Array, axes: _Axes = None, keepdim: bool = False) -> Any:
        return reduce(with_axis(x), axes if axes == 0 else axes or None, keepdims=keepdim)

    return rule


def _accumulating(rule: Rule) -> Rule:
    """The elements are rounded to the result's dtype, and then summed in a wide one."""
    return lambda site, x, *rest: rule(cast(cast(x, site.dtype), widened(site.dtype)), *rest)


def _with_position(reduce: Rule, find: Rule) -> Rule:
    return lambda *arguments: (_reducing(reduce)(*arguments), _reducing(find)(*arguments))


plain("amax max")(_reducing(_core.max))
plain("amin min")(_reducing(_core.min))
plain("argmax")(_reducing(_core.argmax))
plain("argmin")(_reducing(_core.argmin))
plain("max.dim")(_with_position(_core.max, _core.argmax))
plain("min.dim")(_with_position(_core.min, _core.argmin))
sited("sum sum.dim_IntList")(_accumulating(_reducing(_core.sum)))
sited("mean mean.dim")(_accumulating(_reducing(_core.mean)))
sited("prod prod.dim_int")(_accumulating(_reducing(_core.prod)))
sited("cumsum")(_accumulating(lambda x, axis: _core.cumulative_sum(with_axis(x), axis)))
sited("cumprod")(_accumulating(lambda x, axis: _core.cumulative_prod(with_axis(x), axis)))


@plain("any any.dim any.dims")
def _any(x: Array, axes: _Axes = None, keepdim: bool = False) -> Array:
    return _core.any(with_axis(x), axes, keepdims=keepdim)


@plain("var_mean.correction")
def _var_mean(
    x: Array, axes: _Axes = None, *, correction: float | None = None, keepdim: bool = False
) -> tuple[Array, Array]:
    x = with_axis(cast(x, widened(x.dtype)))
    mean = _reducing(_core.mean)(x, axes, True)
    squares = _reducing(_core.sum)(_core.square(abs(x - mean)), axes, keepdim)
    count = _reducing(_core.sum)(_core.ones_like(x, squares.dtype), axes, keepdim)
    freedom = _core.maximum(count - (1 if correction is None else correction), 0)
    return squares / freedom, _core.reshape(mean, squares.shape)


plain("var.correction")(lambda *args, **kwargs: _var_mean(*args, **kwargs)[0])


def _less_maximum(x: Array, axis: int) -> Array:
    x = with_axis(x)
    is_empty = isinstance(x.shape[axis], int) and x.shape[axis] == 0
    return x if is_empty else x - _core.max(x, axis, keepdims=True)


@promoted("_softmax")
def _softmax(x: Array, axis: int, half_to_float: bool) -> Array:
    powers = _core.exp(_less_maximum(x, axis))
    return powers / _core.sum(powers, axis, keepdims=True)


@promoted("_log_softmax")
def _log_softmax(x: Array, axis: int, half_to_float: bool) -> Array:
    shifted = _less_maximum(x, axis)
    return shifted - _core.log(_core.sum(_core.exp(shifted), axis, keepdims=True))


@plain("sort sort.stable")
def _sort(x: Array, dim: int = -1, descending: bool = False, stable: bool = True) -> Any:
    x = with_axis(x)
    return _core.sort(x, dim, descending=descending), _core.argsort(x, dim, descending=descending)


@plain("topk")
def _topk(x: Array, k: Size, axis: int = -1, largest: bool = True, is_sorted: bool = True) -> Any:
    return _core.top_k(with_axis(x), k, axis, mode="largest" if largest else "smallest")
