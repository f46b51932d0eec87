"""Runs PyTorch's graphs. Only the modules within this package import PyTorch.

torch.export ──▶ exported ──────────────────────────┐
                                                    ├──▶ translation ──▶ rules/
torch.compile ─▶ backend ─▶ partition ─▶ segment ───┘

rules/          the table from ATen's ops to ours
decompositions  reduces PyTorch's other ops to those of the table
attention       decomposes the backward passes of the kernels that attention_kernels describes
translation     applies the table to a graph's nodes, and finds those that it cannot take
examples        reads the fake tensors and symbolic sizes that describe a node's value
exported        makes one program of an exported module, with its weights
sizes           names the sizes of its inputs, and checks what PyTorch has assumed of them
backend         the entry point of torch.compile
partition       divides a graph between us and PyTorch
segment         runs one of our parts on tensors
transfer        brings tensors to a device, and results back
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from stridewise._core import Device
from stridewise._program import Program

if TYPE_CHECKING:
    from stridewise._core import _DeviceLike

FALLBACKS: dict[str, str] = {}


def from_torch(exported: Any, /, *, device: _DeviceLike | None = None) -> Program:
    """The program of what `torch.export.export` has returned, with its weights on `device`.

    Dynamic shapes become named sizes. NotImplementedError names any ops that have no translation.
    """
    from stridewise._torch.exported import to_program

    return to_program(exported, Device(device))


def torch_fallbacks() -> dict[str, str]:
    """The ops that `torch.compile` has left to PyTorch, each with the reason.

    `torch.compiler.reset` empties the list.
    """
    return dict(FALLBACKS)
