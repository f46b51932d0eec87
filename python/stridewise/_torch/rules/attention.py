"""Attention, and the kernels that PyTorch turns it into for each device and dtype.

A kernel's further results are for its own backward pass, which the decompositions replace.
"""

from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._torch.attention_kernels import KERNELS, options_of, shifts_causal_mask
from stridewise._torch.examples import example_of
from stridewise._torch.rules.table import Site, plain, sited


@plain("scaled_dot_product_attention")
def _attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None = None,
    dropout: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Array:
    if dropout:
        raise NotImplementedError("it has dropout")
    return _core.attention(q, k, v, mask, causal=is_causal, scale=scale)


@sited(" ".join(KERNELS))
def _kernel(site: Site, *args: Any, **kwargs: Any) -> list[Array | None]:
    q, k, v = args[:3]
    mask, dropout, is_causal, scale = options_of(site.node.target, args, kwargs)
    if is_causal and shifts_causal_mask(site.node.target, *site.examples[:2]):
        raise NotImplementedError("its causal mask ends at the last key")
    mixed = _attention(q, k, v, mask, dropout, is_causal, scale=scale)
    if any(item.users and item.args[1] != 0 for item in site.node.users):
        raise NotImplementedError("more than its first result is used")
    return [mixed, *[None] * (len(example_of(site.node)) - 1)]
