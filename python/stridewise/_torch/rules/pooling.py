"""Pooling and its gradients."""

import math
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._torch.rules.indexing import scatter_add
from stridewise._torch.rules.table import Rule, Size, Sizes, per_axis, plain, promoted


def _geometry(count: int, kernel: Sizes, stride: Sizes, *others: Sizes | int) -> list[list[Size]]:
    """Each parameter with a value for each spatial axis. The stride defaults to the kernel."""
    return [per_axis(each, count) for each in (kernel, stride or kernel, *others)]


def _windows(x: Array, counts: Sizes, geometry: list[list[Size]], fill: Any) -> Array:
    """The window at each position, whose own axes come last."""
    kernel, stride, padding, dilation = geometry
    lead = x.ndim - len(kernel)
    # In ceil mode a window may begin up to a stride later than the padding allows.
    widths = [(0, 0)] * lead + [(p, p + s) for p, s in zip(padding, stride, strict=True)]
    moves = [*enumerate([1] * lead + stride), *enumerate(dilation, lead)]
    steps = [[step if each == axis else 0 for each in range(x.ndim)] for axis, step in moves]
    padded = _core.pad(x, widths, "constant", fill)
    return _core.affine_view(padded, (*x.shape[:lead], *counts, *kernel), steps, read_only=True)


def _max_pool(count: int) -> Rule:
    def rule(
        x: Array,
        kernel: Sizes,
        stride: Sizes = (),
        padding: Sizes | int = 0,
        dilation: Sizes | int = 1,
        ceil_mode: bool = False,
    ) -> tuple[Array, Array]:
        geometry = _geometry(count, kernel, stride, padding, dilation)
        peaks = _core.max_pool(x, *geometry, ceil_mode=ceil_mode)
        counts, size = peaks.shape[-count:], math.prod(x.shape[-count:])
        numbered = _core.reshape(_core.arange(size, device=x.device), x.shape[-count:])
        values, positions = (
            _windows(x, counts, geometry, 0),
            _windows(numbered, counts, geometry, size),
        )
        # PyTorch takes the first peak but the last NaN, whose position is complemented to sort so.
        keys = _core.where(values == peaks[..., *[None] * count], positions, size)
        least = _core.min(_core.where(_core.isnan(values), ~positions, keys), [*range(-count, 0)])
        return peaks, _core.where(least < 0, ~least, least)

    return rule


def _max_pool_backward(count: int) -> Rule:
    def rule(gradient: Array, x: Array, *arguments: Any) -> Array:
        def flat(array: Array) -> Array:
            return _core.reshape(array, (*array.shape[:-count], math.prod(array.shape[-count:])))

        sums = scatter_add(_core.zeros_like(flat(x)), -1, flat(arguments[-1]), flat(gradient))
        return _core.reshape(sums, x.shape)

    return rule


def _range_sums(x: Array, axis: int, starts: Array, stops: Array, longest: Size) -> Array:
    """The sum of x over each range along an axis, which counts from the end."""
    index = starts[:, None] + _core.arange(longest, device=x.device)
    is_inside = (index >= 0) & (index < _core.minimum(stops, x.shape[axis])[:, None])
    taken = _core.take(x, _core.where(is_inside, index, 0), axis)
    return _core.sum(_core.where(_facing(is_inside, axis), taken, 0), axis)


def _facing(values: Array, axis: int) -> Array:
    """The values, with their last axis at a place that counts from the end."""
    return values[..., *[None] * (-1 - axis)]


def _divided(x: Array, axis: int, counts: Array) -> Array:
    return x / _facing(_core.astype(counts, x.dtype), axis)


def _window_sizes(starts: Array, extent: Size, kernel: Size, padding: Size, padded: bool) -> Array:
    margin = padding if padded else 0
    return _core.minimum(starts + kernel, extent + margin) - _core.maximum(starts, -margin)


def _avg_pool(count: int) -> Rule:
    def rule(
        x: Array,
        kernel: Sizes,
        stride: Sizes = (),
        padding: Sizes | int = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor: int | None = None,
    ) -> Array:
        geometry = _geometry(count, kernel, stride, padding)
        means = _core.avg_pool(
            x, *geometry, ceil_mode=ceil_mode, count_include_pad=count_include_pad
        )
        if divisor is None and x.dtype.kind != "i":
            return means
        if divisor is None:
            raise NotImplementedError("it averages integers")
        windows = _windows(x, means.shape[-count:], [*geometry, [1] * count], 0)
        return _core.sum(windows, list(range(-count, 0))) / divisor

    return rule


def _avg_pool_backward(count: int) -> Rule:
    def rule(
        gradient: Array,
        x: Array,
        kernel: Sizes,
        stride: Sizes,
        padding: Sizes,
        ceil_mode: bool,
        count_include_pad: bool,
        divisor: int | None,
    ) -> Array:
        geometry = _geometry(count, kernel, stride, padding)
        for axis, k, s, p in zip(range(-count, 0), *geometry, strict=True):
            if divisor is None:
                starts = _core.arange(gradient.shape[axis], device=x.device) * s - p
                sizes = _window_sizes(starts, x.shape[axis], k, p, count_include_pad)
                gradient = _divided(gradient, axis, sizes)
            # The windows that hold an element are a range too.
            places = _core.arange(x.shape[axis], device=x.device) + p
            first, last = (places - k) // s + 1, places // s
            gradient = _range_sums(gradient, axis, first, last + 1, -(-k // s))
        return gradient if divisor is None else gradient / divisor

    return rule


def _adaptive_ranges(x: Array, extent: Size, count: Size) -> tuple[Array, Array, Size]:
    """The starts and stops of so many ranges that cover an extent, and a bound on their length."""
    steps = _core.arange(count, device=x.device) * extent
    return steps // count, -(-(steps + extent) // count), -(-extent // count) + 1


@promoted("_adaptive_avg_pool2d _adaptive_avg_pool3d")
def _adaptive_avg_pool(x: Array, counts: Sizes) -> Array:
    for axis, count in enumerate(counts, -len(counts)):
        starts, stops, longest = _adaptive_ranges(x, x.shape[axis], count)
        x = _divided(_range_sums(x, axis, starts, stops, longest), axis, stops - starts)
    return x


def _adaptive_avg_pool_backward(count: int) -> Rule:
    def rule(gradient: Array, x: Array) -> Array:
        for axis in range(-count, 0):
            extent, windows = x.shape[axis], gradient.shape[axis]
            starts, stops, _ = _adaptive_ranges(x, extent, windows)
            shares = _divided(gradient, axis, stops - starts)
            # The windows that hold each element follow from the same formula, reversed.
            gradient = _range_sums(shares, axis, *_adaptive_ranges(x, windows, extent))
        return gradient

    return rule


for _count in (2, 3):
    plain(f"max_pool{_count}d_with_indices")(_max_pool(_count))
    plain(f"max_pool{_count}d_with_indices_backward")(_max_pool_backward(_count))
    promoted(f"avg_pool{_count}d")(_avg_pool(_count))
    promoted(f"avg_pool{_count}d_backward")(_avg_pool_backward(_count))
    promoted(f"_adaptive_avg_pool{_count}d_backward")(_adaptive_avg_pool_backward(_count))
