"""A part of a graph that runs as one program, called with tensors."""

import contextlib
import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._program import Program, Spec
from stridewise._torch import transfer
from stridewise._torch.examples import example_of, formula_of, is_dense, memory_order, our_dtype
from stridewise._torch.translation import Translator, draw_seed, draws_numbers, export_named

_MOST_SPECIALISATIONS = 64
_SEED = Spec((), _core.int64)


class _Layout:
    """Gives a result the strides that PyTorch expects, on which the views after it rely."""

    def __init__(self, example: Any) -> None:
        self._place, self._order = example.device, memory_order(example)
        self._inverse = [self._order.index(axis) for axis in range(example.ndim)]
        self._shape = [formula_of(extent) for extent in example.shape]
        self._strides = [formula_of(stride) for stride in example.stride()]
        self._offset = formula_of(example.storage_offset())
        self._is_fixed = all(
            isinstance(n, int) for n in (*self._shape, *self._strides, self._offset)
        )
        self._is_dense = is_dense(example)

    def store(self, x: Array) -> Array:
        """A new row-major array, with its axes in the order in which they must lie in memory."""
        ordered = _core.permute_dims(x, self._order)
        return _core.reshape(ordered, ordered.shape, copy=True)

    def to_tensor(self, stored: Array) -> Any:
        """The tensor is changed in place, since autograd refuses writes to a view that it got."""
        tensor = transfer.to_tensor(stored, self._place)
        if self._is_fixed and self._is_dense and self._offset == 0:
            return tensor.as_strided_(self._shape, self._strides)
        view = tensor.permute(self._inverse)
        if self._is_fixed:
            reach = sum(
                max(n - 1, 0) * step for n, step in zip(self._shape, self._strides, strict=True)
            )
            memory = tensor.new_empty(self._offset + reach + 1)
            return memory.as_strided_(self._shape, self._strides, self._offset).copy_(view)
        return tensor.as_strided_(view.shape, view.stride())


def _named_size(extent: Any) -> int | str:
    formula = formula_of(extent)
    if not isinstance(formula, int) and not formula.is_Symbol:
        raise ValueError(f"the size {formula} depends on others")
    return formula if isinstance(formula, int) else str(formula)


def _general_parameter(node: Any) -> tuple[str, Any]:
    """The name and the spec of a parameter that takes all the values which PyTorch allows."""
    example = example_of(node)
    if isinstance(example, torch.Tensor):
        return node.name, Spec([*map(_named_size, example.shape)], our_dtype(example.dtype))
    if not isinstance(example, torch.SymInt | int):
        raise ValueError(f"{node.name} is no size")
    size = _named_size(example)
    return (size, int) if isinstance(size, str) else (node.name, size)


class Segment:
    """Computes `outputs` from `inputs` by `nodes`.

    One program serves all sizes where it can. Where the inputs' sizes depend on each other, or a
    rule needs the value of one, each set of sizes gets a program of its own.
    """

    def __init__(
        self, inputs: Sequence[Any], nodes: Sequence[Any], outputs: Sequence[Any], device: Device
    ) -> None:
        self.__name__ = "segment"  # For the code that FX generates.
        self._inputs, self._nodes, self._outputs, self._device = inputs, nodes, outputs, device
        self._layouts = [_Layout(example_of(node)) for node in outputs]
        self._draws_numbers = draws_numbers(nodes)
        self._importers = self._choose_importers()
        self._specialised = functools.lru_cache(_MOST_SPECIALISATIONS)(self._specialise)
        self._general: Program | None = None
        with contextlib.suppress(RuntimeError, TypeError, ValueError):
            parameters = dict(map(_general_parameter, inputs))
            if len(parameters) == len(inputs):
                self._general = self._export(parameters)

    def _choose_importers(self) -> list[Callable[[Any], Any]]:
        """For each input, what makes the program's argument of it."""
        importers: list[Callable[[Any], Any]] = []
        is_ordered = False
        for example in map(example_of, self._inputs):
            if not isinstance(example, torch.Tensor):
                importers.append(lambda number: number)
            elif example.is_cpu and not transfer.reaches_host(self._device):
                importers.append(transfer.MirroredInput(self._device))
            elif is_ordered and str(example.device) == self._device.name:
                importers.append(transfer.RepeatedInput(self._device))
            else:
                importers.append(functools.partial(transfer.share, device=self._device))
                # One real import makes our work follow that on PyTorch's current stream.
                is_ordered = is_ordered or str(example.device) == self._device.name
        return importers

    def __call__(self, *inputs: Any) -> list[Any]:
        arguments = list(map(operator.call, self._importers, inputs))
        if self._draws_numbers:
            arguments.append(draw_seed(self._device))
        return list(map(_Layout.to_tensor, self._layouts, self._run(arguments)))

    def _run(self, arguments: list[Any]) -> Any:
        if self._general is not None:
            # It refuses sizes unlike its samples. Any other error comes again below.
            with contextlib.suppress(ValueError):
                return self._general(*arguments)
        specs = (Spec(x.shape, x.dtype) if isinstance(x, Array) else x for x in arguments)
        return self._specialised(*specs)(*arguments)

    def _specialise(self, *specs: Any) -> Program:
        return self._export({node.name: x for node, x in zip(self._inputs, specs, strict=False)})

    def _export(self, parameters: dict[str, Any]) -> Program:
        seed = {"_seed": _SEED} if self._draws_numbers else {}
        return export_named(self._body, "torch.compile", parameters | seed, self._device)

    def _body(self, *arguments: Any) -> list[Array]:
        values = dict(zip(self._inputs, arguments, strict=False))
        seed = arguments[-1] if self._draws_numbers else None
        Translator(self._device, seed).run(self._nodes, values)
        return list(map(_Layout.store, self._layouts, map(values.__getitem__, self._outputs)))
