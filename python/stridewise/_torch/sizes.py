"""Turns the symbolic sizes of an exported graph's inputs into a program's named sizes."""

import functools
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from stridewise import _core
from stridewise._core import Device
from stridewise._program import Spec
from stridewise._torch.examples import formula_of, our_dtype
from stridewise._torch.rules.scalars import maximum, minimum, require

# By the names of SymPy's and PyTorch's classes of expressions.
_FUNCTIONS: dict[str, Callable[[Any, Any], Any]] = {
    "Add": operator.add,
    "And": operator.and_,
    "CleanDiv": operator.floordiv,
    "Equality": operator.eq,
    "FloorDiv": operator.floordiv,
    "GreaterThan": operator.ge,
    "LessThan": operator.le,
    "Max": maximum,
    "Min": minimum,
    "Mod": operator.mod,
    "Mul": operator.mul,
    "Or": operator.or_,
    "Pow": operator.pow,
    "PythonMod": operator.mod,
    "StrictGreaterThan": operator.gt,
    "StrictLessThan": operator.lt,
    "Unequality": operator.ne,
}


def _evaluate(formula: Any, values: dict[Any, Any]) -> Any:
    if formula.is_Symbol:
        return values[formula]
    if formula.is_Integer:
        return int(formula)
    if (function := _FUNCTIONS.get(type(formula).__name__)) is None:
        raise NotImplementedError(f"a program's sizes cannot compute {formula}")
    return functools.reduce(function, (_evaluate(each, values) for each in formula.args))


def _extents(example: Any) -> Sequence[Any]:
    if isinstance(example, torch.Tensor):
        return tuple(example.shape)
    return [example] if isinstance(example, torch.SymInt) else []


class InputSizes:
    """`examples` has that of each of the user's inputs, by name."""

    def __init__(self, examples: dict[str, Any]) -> None:
        self._examples = list(examples.values())
        self._environment: Any = None
        self._names: dict[str, str] = {}
        for name, example in examples.items():
            for axis, extent in enumerate(_extents(example)):
                if isinstance(extent, torch.SymInt):
                    self._environment = extent.node.shape_env
                    for symbol in extent.node.expr.free_symbols:
                        given = self._given_name(symbol)
                        self._names.setdefault(str(symbol), given or f"{name}_{axis}")

    def _given_name(self, symbol: Any) -> str | None:
        """The name of the user's `torch.export.Dim`, if it has one."""
        given = self._environment.source_name_to_debug_name
        sources = self._environment.var_to_sources.get(symbol, ())
        return next(filter(str.isidentifier, (given.get(each.name, "") for each in sources)), None)

    def specs(self) -> list[Any]:
        return [
            Spec([self._name(formula_of(n)) for n in x.shape], our_dtype(x.dtype))
            if isinstance(x, torch.Tensor)
            else (int if isinstance(x, torch.SymInt) else x)
            for x in self._examples
        ]

    def _spelled(self, formula: Any) -> str:
        return re.sub(r"\w+", lambda word: self._names.get(word[0], word[0]), str(formula))

    def _name(self, formula: Any) -> int | str:
        if isinstance(formula, int):
            return formula
        words = self._spelled(formula).replace("+", "plus").replace("-", "minus")
        name = re.sub(r"\W+", "_", words)
        return name if name.isidentifier() else f"size_{name}"

    def _varying(self, arguments: Sequence[Any]) -> Iterator[tuple[int, int, Any, Any]]:
        """Each extent that varies, as its argument's position, its axis, formula and size."""
        for position, (example, x) in enumerate(zip(self._examples, arguments, strict=True)):
            for axis, formula in enumerate(map(formula_of, _extents(example))):
                if not isinstance(formula, int):
                    is_tensor = isinstance(example, torch.Tensor)
                    yield position, axis, formula, x.shape[axis] if is_tensor else x

    def _solve(self, arguments: Sequence[Any]) -> dict[Any, Any]:
        """The size that each symbol stands for. PyTorch allows only extents such as `2*n + 1`."""
        values: dict[Any, Any] = {}
        for *_, formula, size in sorted(self._varying(arguments), key=lambda x: not x[2].is_Symbol):
            symbol, *others = formula.free_symbols
            offset, slope = formula.subs(symbol, 0), formula.diff(symbol)
            if not others and slope.is_Integer:
                solved = size if formula.is_Symbol else (size - int(offset)) // int(slope)
                values.setdefault(symbol, solved)
        return values

    def _assumptions(self, values: dict[Any, Any]) -> Iterator[Any]:
        """What PyTorch has taken for granted, and so may have chosen a branch by."""
        for symbol in values:
            bounds = self._environment.var_to_range[symbol]
            # PyTorch traces as if each size were at least 2, and means 0 and 1 to be allowed.
            if bounds.lower > 2:
                yield symbol >= bounds.lower
            if bounds.upper.is_Integer:
                yield symbol <= bounds.upper
        for guard in self._environment.guards if values else ():
            formula = self._environment.replace(guard.expr)
            if formula.free_symbols and formula.free_symbols <= values.keys():
                yield formula

    def bind(self, arguments: Sequence[Any], device: Device) -> list[Any]:
        """The arguments with the extents that PyTorch expects. The program will refuse others."""
        bound, values = list(arguments), self._solve(arguments)
        for formula in dict.fromkeys(self._assumptions(values)):
            message = f"the module was exported for {self._spelled(formula)}"
            require(_evaluate(formula, values), message, device)
        for position, axis, formula, size in self._varying(arguments):
            is_tensor = isinstance(self._examples[position], torch.Tensor)
            if formula.is_Symbol and is_tensor:
                continue
            expected = _evaluate(formula, values)
            require(size == expected, f"a size must be {self._spelled(formula)}", device)
            if is_tensor:  # Export's sample sizes are independent, and would not fit each other.
                bound[position] = _core.take_window(bound[position], 0, expected, axis, wrap=True)
        return bound
