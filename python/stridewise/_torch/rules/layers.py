"""Products, convolution and normalisation."""

from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._torch.rules.table import (
    Size,
    Sizes,
    cast,
    check_same_dtype,
    cropped,
    is_fixed_at,
    per_axis,
    plain,
    promoted,
    scaled,
    widened,
)


@plain("mm bmm")
def _matmul(a: Array, b: Array) -> Array:
    check_same_dtype(a, b)
    return _core.matmul(a, b)


@plain("addmm")
def _addmm(bias: Array, a: Array, b: Array, *, beta: Any = 1, alpha: Any = 1) -> Any:
    check_same_dtype(bias, a, b)
    product = scaled(_core.matmul(a, b, dtype=widened(a.dtype)), alpha)
    # A factor of zero hides the bias's NaNs too.
    return product if is_fixed_at(beta, 0) else product + scaled(cast(bias, product.dtype), beta)


def _per_channel(vector: Array, x: Array) -> Array:
    return vector[:, *[None] * (x.ndim - 2)]


@plain("convolution")
def _convolution(
    x: Array,
    w: Array,
    bias: Array | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: Size,
) -> Array:
    check_same_dtype(x, w, bias)
    stride, padding, dilation, output_padding = (
        per_axis(each, w.ndim - 2) for each in (stride, padding, dilation, output_padding)
    )
    extra = output_padding if transposed else 0
    y = _core.conv(
        x, w, stride, padding, dilation, groups, transposed=transposed, output_padding=extra
    )
    return y if bias is None else y + _per_channel(bias, y)


def _filter_gradient(
    x: Array, gradient: Array, stride: Sizes, padding: Sizes, dilation: Sizes, groups: Size
) -> Array:
    """A convolution of x with the gradient, in which the batch and the channels swap roles."""
    batch, channels, *extents = x.shape
    grouped = _core.reshape(x, (batch, groups, channels // groups, *extents)).swapaxes(0, 2)
    images = _core.reshape(grouped, (channels // groups, groups * batch, *extents))
    sums = _core.conv(images, gradient.swapaxes(0, 1), dilation, padding, stride, groups)
    return sums.swapaxes(0, 1)


@plain("convolution_backward")
def _convolution_backward(
    gradient: Array,
    x: Array,
    w: Array,
    bias_shape: Sizes | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: Size,
    is_wanted: Sequence[bool],
) -> list[Array | None]:
    steps = [per_axis(each, w.ndim - 2) for each in (stride, padding, dilation)]
    # The last elements of x that no window has reached.
    unreached = [
        (n + 2 * p - d * (k - 1) - 1) % s
        for n, k, s, p, d in zip(x.shape[2:], w.shape[2:], *steps, strict=True)
    ]
    of_x = _convolution(gradient, w, None, *steps, not transposed, unreached, groups)
    large, small = (gradient, x) if transposed else (x, gradient)
    of_w = _filter_gradient(large, small, steps[0], steps[1], steps[2], groups)
    of_bias = _core.sum(gradient, [0, *range(2, x.ndim)], widened(gradient.dtype))
    results = (cropped(of_x, x.shape), cropped(of_w, w.shape), of_bias)
    return [result if wanted else None for result, wanted in zip(results, is_wanted, strict=True)]


@promoted("native_layer_norm")
def _layer_norm(
    x: Array, shape: Sizes, weight: Array | None, bias: Array | None, eps: float
) -> tuple[Array, Array, Array]:
    axes = list(range(-len(shape), 0))
    mean = _core.mean(x, axes, keepdims=True)
    centred = x - mean
    factor = 1 / _core.sqrt(_core.mean(centred * centred, axes, keepdims=True) + eps)
    y = centred * factor if weight is None else centred * factor * weight
    return y if bias is None else y + bias, mean, factor


@promoted("_native_batch_norm_legit_no_training")
def _batch_norm(
    x: Array,
    weight: Array | None,
    bias: Array | None,
    mean: Array,
    variance: Array,
    momentum: float,
    eps: float,
) -> tuple[Array, Array, Array]:
    factor = (1 if weight is None else weight) / _core.sqrt(variance + eps)
    shift = (0 if bias is None else bias) - mean * factor
    return x * _per_channel(factor, x) + _per_channel(shift, x), mean[:0], mean[:0]
