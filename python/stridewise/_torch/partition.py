"""Divides a graph into our segments and the ops that stay with PyTorch.

    a = exp(x); v = a.T; b = lgamma(v); return a + 1, b * v

becomes

    a, c = segment(x); b = lgamma(a.T); d, = segment(a, b); return c, d

Each node has a stage: odd ones are ours, and even ones PyTorch's. Views and arithmetic on sizes
cost nothing, so each stage that needs one repeats it. Thus only whole tensors leave a segment, and
PyTorch itself makes the views of them that the graph returns, with the aliasing that it expects.
"""

import collections
import operator
from collections.abc import Container, Iterable
from typing import Any

import torch

from stridewise._core import Device
from stridewise._torch.examples import SYMBOLIC, example_of
from stridewise._torch.segment import Segment
from stridewise._torch.translation import is_subgraph


class _Stages:
    def __init__(self, graph: Any, gaps: Container[Any]) -> None:
        self.stage: dict[Any, int] = {}
        self.repeated: set[Any] = set()
        latest = 0  # PyTorch's ops keep their order, since they may draw random numbers.
        for node in graph.nodes:
            stage = max((self.stage[each] for each in node.all_input_nodes), default=0)
            if node not in gaps and self._costs_nothing(node):
                self.repeated.add(node)
            elif node.op == "output":
                stage = 2 * len(graph.nodes)
            elif node.op == "call_function" and node.target is not operator.getitem:
                if node in gaps:
                    stage = latest = max(stage + stage % 2, latest)
                else:
                    stage |= 1
            self.stage[node] = stage

    def _costs_nothing(self, node: Any) -> bool:
        if node.op != "call_function":
            return is_subgraph(node)
        if node.target is operator.getitem:
            return node.args[0] in self.repeated
        is_number = isinstance(example_of(node), (*SYMBOLIC, int, float))
        return is_number or getattr(node.target, "is_view", False)

    def members(self) -> list[tuple[int, list[Any]]]:
        members = collections.defaultdict(list)
        for node, stage in self.stage.items():
            if node not in self.repeated:
                members[stage].append(node)
        return sorted(members.items())

    def closure(self, members: Iterable[Any]) -> tuple[list[Any], list[Any]]:
        """The inputs of a stage, and its nodes with those that it repeats, in the graph's order."""
        inside, inputs, pending = set(members), set(), list(members)
        while pending:
            for each in pending.pop().all_input_nodes:
                if each not in inside and each in self.repeated:
                    inside.add(each)
                    pending.append(each)
                elif each not in inside:
                    inputs.add(each)
        return sorted(inputs), sorted(inside)


def partition(module: Any, gaps: Container[Any], device: Device) -> Any:
    """A module that computes the same, and leaves only the gaps, views and sizes to PyTorch."""
    stages = _Stages(module.graph, gaps)
    parts = [(stage, members, *stages.closure(members)) for stage, members in stages.members()]
    crossing = {node for _, _, inputs, _ in parts for node in inputs}
    graph, copies = torch.fx.Graph(), dict[Any, Any]()
    for stage, members, inputs, nodes in parts:
        if stage % 2 == 0:
            for node in nodes:
                if node not in copies:
                    copies[node] = graph.node_copy(node, copies.__getitem__)
            continue
        outputs = [node for node in members if node in crossing]
        segment = Segment(inputs, nodes, outputs, device)
        results = graph.call_function(segment, tuple(copies[node] for node in inputs))
        for position, node in enumerate(outputs):
            copies[node] = graph.call_function(operator.getitem, (results, position))
    return torch.fx.GraphModule(module, graph)
