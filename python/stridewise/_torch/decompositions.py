"""Reduces PyTorch's ops to those of the table, mostly by PyTorch's own decompositions."""

from typing import Any

import torch
from torch import _decomp

from stridewise._torch import attention
from stridewise._torch.rules.table import RULES, name_of

aten = torch.ops.aten

# PyTorch has decompositions for these, but leaves them out of those to Core ATen.
_FURTHER = """_batch_norm_no_update _batch_norm_with_update_functional _native_batch_norm_legit
    _native_batch_norm_legit_functional _upsample_nearest_exact1d _upsample_nearest_exact2d
    _upsample_nearest_exact3d fmax fmin grid_sampler_2d linalg_vector_norm native_batch_norm
    native_group_norm upsample_bicubic2d upsample_bilinear2d upsample_nearest1d upsample_nearest2d
    upsample_nearest3d upsample_trilinear3d"""


def decompositions() -> dict[Any, Any]:
    further = _decomp.get_decompositions([getattr(aten, name) for name in _FURTHER.split()])
    known = {**further, **_decomp.core_aten_decompositions()}
    lacking = {op: function for op, function in known.items() if name_of(op) not in RULES}
    return lacking | attention.DECOMPOSITIONS
