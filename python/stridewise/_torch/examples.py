"""Reads a node's example: the fake tensor, symbolic number or tuple that PyTorch has traced.

Nothing here compares a symbolic size or converts it to `int`, since PyTorch would then specialise
the graph to that size.
"""

import functools
from typing import Any

import torch
from torch.utils import _pytree

from stridewise import _core
from stridewise._core import DType

SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)


def example_of(node: Any) -> Any:
    return node.meta.get("val")


def tensors_in(example: Any) -> list[Any]:
    return [leaf for leaf in _pytree.tree_leaves(example) if isinstance(leaf, torch.Tensor)]


@functools.cache
def our_dtype(dtype: Any) -> DType:
    ours = getattr(_core, str(dtype).removeprefix("torch."), None)
    if not isinstance(ours, DType):
        raise NotImplementedError(f"there is no dtype for {dtype}")
    return ours


def traced_value(number: Any) -> Any:
    """The value that a number had while PyTorch traced the graph."""
    return number.node.hint if isinstance(number, SYMBOLIC) else number


def formula_of(extent: Any) -> Any:
    """An integer if the extent is fixed, and otherwise an expression of SymPy."""
    if not isinstance(extent, torch.SymInt):
        return extent
    formula = extent.node.expr
    return int(formula) if formula.is_Integer else formula


def memory_order(tensor: Any) -> list[int]:
    """The axes from the largest stride to the smallest."""
    steps = [
        (traced_value(stride), traced_value(extent))
        for stride, extent in zip(tensor.stride(), tensor.shape, strict=True)
    ]
    return sorted(range(tensor.ndim), key=steps.__getitem__, reverse=True)


def is_dense(tensor: Any) -> bool:
    """Whether its elements fill their memory without gaps or overlap."""
    step = 1
    for axis in reversed(memory_order(tensor)):
        extent = traced_value(tensor.shape[axis])
        if extent > 1 and traced_value(tensor.stride(axis)) != step:
            return False
        step *= extent
    return True
