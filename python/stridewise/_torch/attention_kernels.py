"""The kernels that PyTorch turns attention into for each device and dtype.

They and their backward passes have the same options, in orders of their own and under a few names.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from stridewise._torch.examples import formula_of

_FLASH = "_scaled_dot_product_flash_attention"
KERNELS = (
    _FLASH,
    "_scaled_dot_product_flash_attention_for_cpu",
    "_scaled_dot_product_efficient_attention",
    "_scaled_dot_product_cudnn_attention",
)


class Options(NamedTuple):
    mask: Any
    dropout: float
    is_causal: bool
    scale: float | None


def options_of(op: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Options:
    names = (argument.name for argument in op._schema.arguments)
    given = dict(zip(names, args, strict=False)) | kwargs
    mask = given.get("attn_mask", given.get("attn_bias"))
    return Options(
        mask, given.get("dropout_p", 0.0), given.get("is_causal", False), given.get("scale")
    )


def shifts_causal_mask(op: Any, q: Any, k: Any) -> bool:
    """Flash attention's ends at the last key, unlike ours, which matters if the lengths differ."""
    is_flash = op.overloadpacket.__name__.removesuffix("_backward") == _FLASH
    return is_flash and bool(formula_of(q.shape[-2]) != formula_of(k.shape[-2]))
