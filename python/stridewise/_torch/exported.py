"""Makes one program of an exported module, which holds its weights and buffers."""

import collections
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind
from torch.utils import _pytree

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._program import Program
from stridewise._torch import transfer, translation
from stridewise._torch.decompositions import decompositions
from stridewise._torch.examples import example_of
from stridewise._torch.rules.scalars import require
from stridewise._torch.sizes import InputSizes


def _nest(spec: Any, leaves: Iterator[Any]) -> Any:
    """Like PyTorch's unflatten, but with a dict or a tuple for a class that a file cannot name."""
    if spec.is_leaf():
        return next(leaves)
    items = [_nest(child, leaves) for child in spec.children()]
    if spec.type is collections.namedtuple:
        return spec.context(*items)
    keys = spec.context
    has_keys = isinstance(keys, list) and all(isinstance(key, str | int) for key in keys)
    if has_keys and len(keys) == len(items):
        return dict(zip(keys, items, strict=True))
    return items if spec.type is list else tuple(items)


def _parameters(exported: Any, specs: Sequence[Any]) -> dict[str, Any]:
    args, kwargs = _nest(exported.call_spec.in_spec, iter(specs))
    names = exported.module_call_graph[0].signature.forward_arg_names or []
    names = [*names, *(f"arg{index}" for index in range(len(names), len(args)))]
    return dict(zip(names, args, strict=False)) | dict(kwargs)


class _Module:
    def __init__(self, exported: Any, device: Device) -> None:
        self._exported, self._device, self._graph = exported, device, exported.graph
        nodes = self._graph.find_nodes(op="placeholder")
        inputs = list(zip(nodes, exported.graph_signature.input_specs, strict=True))
        self._by_target = {spec.target or node.name: node for node, spec in inputs}
        self._inputs = [node for node, spec in inputs if spec.kind == InputKind.USER_INPUT]
        self._constants = {
            node: spec.arg.value for node, spec in inputs if isinstance(spec.arg, ConstantArgument)
        }
        examples = {node.name: self._constants.get(node, example_of(node)) for node in self._inputs}
        self.sizes = InputSizes(examples)
        self._state = self._load([(node, spec.target) for node, spec in inputs if spec.target])
        is_random = translation.draws_numbers(self._graph.nodes)
        self._seed = translation.draw_seed(device) if is_random else None

    def _load(self, targets: list[tuple[Any, str]]) -> dict[Any, Array]:
        """Tied weights become one array."""
        tensors = self._exported.state_dict | self._exported.constants
        arrays: dict[tuple[Any, ...], Array] = {}
        state = {}
        written = {spec.target for spec in self._exported.graph_signature.output_specs}
        for node, target in targets:
            x = tensors[target]
            key = (x.data_ptr(), x.dtype, x.shape, x.stride())
            if key not in arrays:
                take = transfer.lend if target in written else transfer.share
                arrays[key] = take(x, self._device)
            state[node] = arrays[key]
        return state

    def body(self, *nests: Any) -> Any:
        arguments = _pytree.tree_leaves(nests)
        given = self._state | dict(zip(self._inputs, arguments, strict=True))
        for node, value in self._constants.items():
            if isinstance(value, float):  # To us a float is a parameter, but PyTorch has fixed it.
                require(given[node] == value, f"{node.name} was fixed at {value}", self._device)
        bound = self.sizes.bind(arguments, self._device)
        values = given | dict(zip(self._inputs, bound, strict=True))
        translator = translation.Translator(self._device, self._seed)
        translator.run(self._graph.nodes, values)
        if self._seed is not None:
            self._seed[...] += translator.seeds_used
        return self._finish(translation.results_of(self._graph, values), given)

    def _finish(self, results: Sequence[Any], given: dict[Any, Any]) -> Any:
        """Writes what the module has changed, and gives its own results."""
        # The rules copy nothing, so a result may so far be a view of what is about to change.
        copies = [_core.copy(x) if isinstance(x, Array) and not x._is_size else x for x in results]
        returned = []
        for x, spec in zip(copies, self._exported.graph_signature.output_specs, strict=True):
            if spec.kind == OutputKind.USER_OUTPUT:
                returned.append(x)
            else:
                given[self._by_target[spec.target]][...] = x
        return _nest(self._exported.call_spec.out_spec, iter(returned))


def to_program(exported: Any, device: Device) -> Program:
    if not isinstance(exported, torch.export.ExportedProgram):
        kind = type(exported).__name__
        raise TypeError(f"from_torch takes the result of torch.export.export, not a {kind}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # PyTorch warns of its own use of TreeSpec.
        exported = exported.run_decompositions(decompositions())
    if gaps := translation.describe_gaps(translation.find_gaps(exported.graph, device)):
        listed = "".join(f"\n  {name}: {reason}" for name, reason in gaps.items())
        raise NotImplementedError(f"from_torch cannot translate these ops:{listed}")
    module = _Module(exported, device)
    parameters = _parameters(exported, module.sizes.specs())
    return translation.export_named(module.body, "forward", parameters, device)
