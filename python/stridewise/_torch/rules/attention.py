"""Attention, and the kernels that PyTorch turns it into for each device and dtype.

A kernel's further results are for its own backward pass, which the decompositions replace.
"""

from stridewise import _core
from stridewise._core import Array
from stridewise._torch.examples import example_of, has_same_length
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


def _first_result(site: Site, mixed: Array) -> list[Array | None]:
    if any(item.users and item.args[1] != 0 for item in site.node.users):
        raise NotImplementedError("more than its first result is used")
    return [mixed, *[None] * (len(example_of(site.node)) - 1)]


@sited("_scaled_dot_product_flash_attention_for_cpu")
def _cpu_kernel(
    site: Site,
    q: Array,
    k: Array,
    v: Array,
    dropout: float = 0.0,
    is_causal: bool = False,
    *,
    attn_mask: Array | None = None,
    scale: float | None = None,
) -> list[Array | None]:
    return _first_result(site, _attention(q, k, v, attn_mask, dropout, is_causal, scale=scale))


@sited("_scaled_dot_product_efficient_attention _scaled_dot_product_cudnn_attention")
def _biased_kernel(
    site: Site,
    q: Array,
    k: Array,
    v: Array,
    bias: Array | None,
    wants_log_sum_exp: bool,
    dropout: float = 0.0,
    is_causal: bool = False,
    wants_debug_mask: bool = False,
    *,
    scale: float | None = None,
) -> list[Array | None]:
    return _first_result(site, _attention(q, k, v, bias, dropout, is_causal, scale=scale))


@sited("_scaled_dot_product_flash_attention")
def _flash_kernel(
    site: Site,
    q: Array,
    k: Array,
    v: Array,
    dropout: float = 0.0,
    is_causal: bool = False,
    wants_debug_mask: bool = False,
    *,
    scale: float | None = None,
) -> list[Array | None]:
    if is_causal and not has_same_length(*site.examples[:2]):
        raise NotImplementedError("its causal mask ends at the last key")
    return _first_result(site, _attention(q, k, v, None, dropout, is_causal, scale=scale))
