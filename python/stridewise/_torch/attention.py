"""Decompositions of attention with dropout, and of the backward pass of each attention kernel.

They compute the weights again, so the forward pass keeps neither those nor its further results.
"""

import functools
import math
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import disable_proxy_modes_tracing

from stridewise._torch.attention_kernels import KERNELS, options_of, shifts_causal_mask
from stridewise._torch.examples import memory_order

aten = torch.ops.aten


def _attention(*args: Any, **kwargs: Any) -> Any:
    """Attention stays whole unless it has dropout."""
    dropout = args[4] if len(args) > 4 else kwargs.get("dropout_p")
    if not dropout:
        return NotImplemented
    return aten.scaled_dot_product_attention.default.decompose(*args, **kwargs)


def _gradients(
    tensors: list[Any], mask: Any, is_causal: bool, scale: float | None
) -> tuple[Any, ...]:
    """Those of q, k, v and the scores, from the result's gradient, q, k, v and the result."""
    _, q, k, _, _ = tensors
    dtype, heads = q.dtype, k.shape[1]
    scale = q.shape[-1] ** -0.5 if scale is None else scale
    wide = torch.promote_types(dtype, torch.float32)
    # Each head of k and v serves a group of those of q.
    gradient, q, k, v, mixed = (x.to(wide).unflatten(1, (heads, -1)) for x in tensors)
    scores = (q @ k.mT * scale).flatten(1, 2)
    if mask is not None:
        scores = scores + mask
    if is_causal:
        is_seen = scores.new_ones(scores.shape[-2:], dtype=torch.bool).tril()
        scores = torch.where(is_seen, scores, -math.inf)
    weights = aten._safe_softmax(scores, -1).unflatten(1, (heads, -1))
    of_scores = weights * (gradient @ v.mT - (gradient * mixed).sum(-1, keepdim=True))
    of_q = (of_scores @ k * scale).flatten(1, 2)
    of_k, of_v = (of_scores.mT @ q * scale).sum(2), (weights.mT @ gradient).sum(2)
    return tuple(x.to(dtype) for x in (of_q, of_k, of_v, of_scores.flatten(1, 2)))


def _backward(op: Any, *args: Any, **kwargs: Any) -> Any:
    options = options_of(op, args, kwargs)
    gradient, q, k, v = args[:4]
    if options.dropout or (options.is_causal and shifts_causal_mask(op, q, k)):
        return NotImplemented
    mixed = args[[argument.name for argument in op._schema.arguments].index("out")]
    results = _gradients([gradient, q, k, v, mixed], options.mask, options.is_causal, options.scale)
    # The ops that follow rely on the strides that the kernel itself gives.
    return tuple(map(_laid_out_like, _described(op, args, kwargs), results))


def _described(op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The op's results, as fake tensors that the graph knows nothing of."""
    with disable_proxy_modes_tracing():
        return op(*args, **kwargs)


def _laid_out_like(example: Any, x: Any) -> Any:
    if example is None:
        return None
    order = memory_order(example)
    return x.permute(order).contiguous().permute([*map(order.index, range(x.ndim))])


_BACKWARD = [getattr(aten, f"{name}_backward").default for name in KERNELS]

DECOMPOSITIONS = {aten.scaled_dot_product_attention.default: _attention} | {
    op: functools.partial(_backward, op) for op in _BACKWARD
}
