"""Applies the table to the nodes of a graph, within an export."""

import inspect
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import free_symbols
from torch.utils import _pytree
from torch.utils._sympy.symbol import SymT, symbol_is_type

from stridewise import _core
from stridewise._core import Array, Device, DType
from stridewise._export import export
from stridewise._info import computes_on
from stridewise._program import Program
from stridewise._torch.examples import SYMBOLIC, example_of, our_dtype, traced_value
from stridewise._torch.rules.creation import RANDOM
from stridewise._torch.rules.table import RULES, Site, cast, name_of

# These options say only what the node's example says too, or where PyTorch would put the result.
_IGNORED = frozenset({"device", "dtype", "layout", "memory_format", "non_blocking", "pin_memory"})


class Translator:
    """Each random op takes the next of the seeds that begin at `seed`."""

    def __init__(self, device: Device, seed: Array | None) -> None:
        self.device, self._seed = device, seed
        self.seeds_used = 0

    def next_seed(self) -> Array:
        if self._seed is None:
            raise NotImplementedError("it draws random numbers within a loop or a branch")
        _check_dtype(self._seed.dtype, self.device)
        self.seeds_used += 1
        return self._seed + (self.seeds_used - 1)

    def run(self, nodes: Iterable[Any], values: dict[Any, Any]) -> None:
        """Adds the values of the nodes to those of their inputs."""
        for node in nodes:
            if node.op == "call_function":
                values[node] = self._apply(node, values)
            elif node.op == "get_attr":
                values[node] = attribute_of(node)

    def call(self, module: Any, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """The results of a loop's or a branch's graph."""
        graph = module.graph
        values = dict(zip(graph.find_nodes(op="placeholder"), arguments, strict=True))
        Translator(self.device, None).run(graph.nodes, values)
        return results_of(graph, values)

    def _apply(self, node: Any, values: dict[Any, Any]) -> Any:
        name = name_of(node.target)
        if name not in RULES:
            raise NotImplementedError(f"there is no rule for {name}")
        options = {key: x for key, x in node.kwargs.items() if key not in _IGNORED}
        args, kwargs = torch.fx.map_arg((node.args, options), values.__getitem__)
        if kwargs.get("generator") is not None:
            raise NotImplementedError("it draws from a generator of its own")
        kwargs = {key: x for key, x in kwargs.items() if key != "generator"}
        return _conformed(RULES[name](Site(node, self), *args, **kwargs), example_of(node))


def _conformed(value: Any, example: Any) -> Any:
    if isinstance(example, tuple | list):
        return [_conformed(*pair) for pair in zip(value, example, strict=True)]
    if value is None or not isinstance(example, torch.Tensor):
        return value
    # A rule may have given a tensor of rank 0 an axis.
    value = _core.reshape(value, ()) if value.ndim and not example.ndim else value
    return cast(value, our_dtype(example.dtype))


def attribute_of(node: Any) -> Any:
    return operator.attrgetter(node.target)(node.graph.owning_module)


def results_of(graph: Any, values: dict[Any, Any]) -> tuple[Any, ...]:
    returned = torch.fx.map_arg(graph.output_node().args, values.__getitem__)
    return tuple(_pytree.tree_leaves(returned))


def draws_numbers(nodes: Iterable[Any]) -> bool:
    return any(node.op == "call_function" and name_of(node.target) in RANDOM for node in nodes)


def draw_seed(device: Device) -> Array:
    """It comes from PyTorch's generator, so that `torch.manual_seed` has its effect."""
    return _core.full(
        (), torch.randint(1 << 62, (), device="cpu").item(), _core.int64, device=device
    )


def export_named(
    body: Callable[..., object], name: str, parameters: dict[str, Any], device: Device
) -> Program:
    """Exports a body that takes `*args` under the given names."""

    def named(*arguments: Any) -> object:
        return body(*arguments)

    listed = [inspect.Parameter(key, inspect.Parameter.POSITIONAL_ONLY) for key in parameters]
    named.__dict__["__signature__"], named.__name__ = inspect.Signature(listed), name
    return export(named, *parameters.values(), device=device)


def _check_dtype(dtype: DType, device: Device) -> None:
    # Kernels store a bool as a byte.
    if not computes_on(device, _core.uint8 if dtype == _core.bool else dtype):
        raise NotImplementedError(f"{device.name} cannot compute with {dtype}")


def _check(example: Any, device: Device) -> None:
    """Raises NotImplementedError unless the value can be one of a program's."""
    if isinstance(example, tuple | list):
        for item in example:
            _check(item, device)
    if isinstance(example, torch.Tensor):
        if example.layout != torch.strided or example.is_meta:
            raise NotImplementedError("it has a sparse tensor, or one without data")
        if example.is_conj() or example.is_neg():
            raise NotImplementedError("it has a lazily conjugated or negated tensor")
        _check_dtype(our_dtype(example.dtype), device)
    if isinstance(example, (torch.Tensor, *SYMBOLIC)) and not all(
        symbol_is_type(symbol, SymT.SIZE) for symbol in free_symbols(example)
    ):
        raise NotImplementedError("a shape or a number depends on the values of a tensor")


def _stand_in(example: Any, device: Device) -> Any:
    if isinstance(example, tuple | list):
        return [_stand_in(item, device) for item in example]
    if not isinstance(example, torch.Tensor):
        return traced_value(example)
    shape = [traced_value(extent) for extent in example.shape]
    return _core.zeros(shape, our_dtype(example.dtype), device=device)


def _check_node(node: Any, device: Device) -> None:
    if name_of(node.target) not in RULES:
        raise NotImplementedError("there is no rule for it")
    if not all("val" in each.meta or is_subgraph(each) for each in node.all_input_nodes):
        raise NotImplementedError("PyTorch has not described its inputs")
    _check([example_of(each) for each in (node, *node.all_input_nodes)], device)


def _try(node: Any, device: Device) -> None:
    values = {
        each: attribute_of(each) if is_subgraph(each) else _stand_in(example_of(each), device)
        for each in node.all_input_nodes
    }
    Translator(device, _core.zeros((), _core.int64, device=device)).run([node], values)


def is_subgraph(node: Any) -> bool:
    return bool(node.op == "get_attr" and isinstance(attribute_of(node), torch.fx.GraphModule))


def find_gaps(graph: Any, device: Device) -> dict[Any, str]:
    """The nodes that we cannot run on the device, each with the reason.

    Each is tried at the sizes that PyTorch has traced, in a program that never runs.
    """
    gaps: dict[Any, str] = {}
    # An item of an op's results goes with that op.
    calls = [x for x in graph.nodes if x.op == "call_function" and x.target is not operator.getitem]

    def apply(test: Callable[[Any, Device], None]) -> None:
        for node in (node for node in calls if node not in gaps):
            try:
                test(node, device)
            except (NotImplementedError, OverflowError) as error:
                gaps[node] = str(error)

    apply(_check_node)  # An export would watch PyTorch's code in these, which is slow.
    export(lambda: apply(_try), device=device)
    return gaps


def describe_gaps(gaps: dict[Any, str]) -> dict[str, str]:
    return {name_of(node.target): reason for node, reason in gaps.items()}
