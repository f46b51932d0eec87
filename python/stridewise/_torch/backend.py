"""The backend of `torch.compile`, which PyTorch finds by an entry point.

AOTAutograd gives it graphs of ATen's ops without mutation, one for each of the forward and backward
passes. It is AOTAutograd that then writes to the inputs and buffers that a model has changed.
"""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from functorch.compile import make_boxed_func, min_cut_rematerialization_partition
from torch._dynamo.backends.common import aot_autograd

from stridewise._core import Device
from stridewise._exchange import from_dlpack
from stridewise._torch import FALLBACKS, transfer
from stridewise._torch.decompositions import decompositions
from stridewise._torch.examples import tensors_in
from stridewise._torch.partition import partition
from stridewise._torch.translation import describe_gaps, find_gaps

cached_decompositions = functools.cache(decompositions)


def _device_of(inputs: Sequence[Any]) -> Device:
    """The GPU that the tensors lie on, or else the default device."""
    place = next((x.device for x in tensors_in(inputs) if x.is_cuda), None)
    return Device() if place is None else from_dlpack(torch.empty(1, device=place)).device


def compile_graph(device: Device, module: Any, inputs: Sequence[Any]) -> Any:
    gaps = find_gaps(module.graph, device)
    FALLBACKS.update(describe_gaps(gaps))
    return make_boxed_func(partition(module, gaps, device).forward)


class _Backend:
    __name__ = "stridewise"

    def __call__(
        self,
        module: Any,
        inputs: Sequence[Any],
        *,
        options: dict[str, Any] | None = None,
        mode: str | None = None,
    ) -> Any:
        """The modes are Inductor's, and change nothing here."""
        options = options or {}
        if unknown := options.keys() - {"device"}:
            raise ValueError(f"the only option is 'device', not {min(unknown)!r}")
        named = options.get("device")
        named = str(named) if isinstance(named, torch.device) else named
        device = _device_of(inputs) if named is None else Device(named)
        transfer.adopt_mapped(tensors_in(inputs), device)

        def compiler(module: Any, inputs: Sequence[Any]) -> Any:
            return compile_graph(device, module, inputs)

        return aot_autograd(
            fw_compiler=compiler,
            decompositions=cached_decompositions(),
            partition_fn=min_cut_rematerialization_partition,
        )(module, inputs)

    def reset(self) -> None:
        """Called by `torch.compiler.reset`."""
        FALLBACKS.clear()


backend = _Backend()
