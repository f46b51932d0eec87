"""Reduces PyTorch's ops to those of the table, mostly by PyTorch's own decompositions."""

import math
from typing import Any

import torch
from torch import _decomp

from stridewise._torch.rules.table import RULES, name_of

aten = torch.ops.aten

# PyTorch has decompositions for these, but leaves them out of those to Core ATen.
_FURTHER = """_batch_norm_no_update _batch_norm_with_update_functional _native_batch_norm_legit
    _native_batch_norm_legit_functional _upsample_nearest_exact1d _upsample_nearest_exact2d
    _upsample_nearest_exact3d fmax fmin grid_sampler_2d linalg_vector_norm native_batch_norm
    native_group_norm upsample_bicubic2d upsample_bilinear2d upsample_nearest1d upsample_nearest2d
    upsample_nearest3d upsample_trilinear3d"""


def _attention(*args: Any, **kwargs: Any) -> Any:
    """Attention stays whole unless it has dropout."""
    dropout = args[4] if len(args) > 4 else kwargs.get("dropout_p")
    if not dropout:
        return NotImplemented
    return aten.scaled_dot_product_attention.default.decompose(*args, **kwargs)


def _attention_backward(
    gradient: Any,
    q: Any,
    k: Any,
    v: Any,
    mixed: Any,
    log_sum_exp: Any,
    dropout: float,
    is_causal: bool,
    *,
    attn_mask: Any = None,
    scale: float | None = None,
) -> tuple[Any, ...]:
    """Computes the weights again, so the forward pass keeps neither them nor `log_sum_exp`."""
    dtype, heads = q.dtype, k.shape[1]
    scale = q.shape[-1] ** -0.5 if scale is None else scale
    wide = torch.promote_types(dtype, torch.float32)
    # Each head of k and v serves a group of those of q.
    gradient, q, k, v, mixed = (
        x.to(wide).unflatten(1, (heads, -1)) for x in (gradient, q, k, v, mixed)
    )
    scores = (q @ k.mT * scale).flatten(1, 2)
    if attn_mask is not None:
        scores = scores + attn_mask
    if is_causal:
        is_seen = scores.new_ones(scores.shape[-2:], dtype=torch.bool).tril()
        scores = torch.where(is_seen, scores, -math.inf)
    weights = aten._safe_softmax(scores, -1).unflatten(1, (heads, -1))
    of_scores = weights * (gradient @ v.mT - (gradient * mixed).sum(-1, keepdim=True)) * scale
    of_q = (of_scores @ k).flatten(1, 2)
    results = of_q, (of_scores.mT @ q).sum(2), (weights.mT @ gradient).sum(2)
    # The ops that follow were traced for the strides of PyTorch's own kernel.
    return tuple(x.to(dtype).transpose(1, 2).contiguous().transpose(1, 2) for x in results)


def decompositions() -> dict[Any, Any]:
    further = _decomp.get_decompositions([getattr(aten, name) for name in _FURTHER.split()])
    known = {**further, **_decomp.core_aten_decompositions()}
    return {op: function for op, function in known.items() if name_of(op) not in RULES} | {
        aten.scaled_dot_product_attention.default: _attention,
        aten._scaled_dot_product_flash_attention_for_cpu_backward.default: _attention_backward,
    }
