"""Turns a Python function, and all that it names, into one text in the kernel language.

Each function keeps its lines and columns, so that errors point into the user's file. To that end a
name such as `np.float32` becomes one of the same length, `np_float32`, that the text defines.
"""

import ast
import builtins
import collections
import functools
import itertools
import math
import re
import sys
import types
from collections.abc import Callable
from typing import Any

from stridewise import _core, _kernel_names, _names
from stridewise._kernel import Kernel
from stridewise._kernel_definition import Definition, find_definition

RESERVED = {"sw", "math", *dir(builtins)}
MISSING = object()
# The compositions that an op stands for in a kernel.
AS_OPS = {"fabs": "abs", "rint": "round"}


@functools.cache
def own_names() -> dict[int, str]:
    """How the language spells the objects of Stridewise, math and Python, by their ids."""
    modules = {_core: "sw.", _kernel_names: "sw.", math: "math.", builtins: ""}
    names = {id(math): "math", id(sys.modules["stridewise"]): "sw", id(None): "None"}
    for module, prefix in modules.items():
        for name, value in vars(module).items():
            if callable(value) and not name.startswith("_"):
                names[id(value)] = prefix + name
    for value in vars(_names).values():
        if callable(value) and not isinstance(value, type | _core.DType):
            name = getattr(value, "__name__", "")
            names.setdefault(id(value), "sw." + AS_OPS.get(name, name))
    return names


def spell_number(value: object) -> str | None:
    if isinstance(value, bool):
        return repr(value)
    if isinstance(value, int):
        return repr(int(value))
    if isinstance(value, float):
        return re.sub("inf|nan", r"math.\g<0>", repr(float(value)))
    if isinstance(value, complex):
        return f"complex({spell_number(value.real)}, {spell_number(value.imag)})"
    return None


def spell_numpy(value: Any) -> str | None:
    numpy = sys.modules.get("numpy")
    if numpy is None:
        return None
    if isinstance(value, numpy.number | numpy.bool_):
        return f"sw.{value.dtype.name}({spell_number(value.item())})"
    if isinstance(value, numpy.dtype) or (
        isinstance(value, type) and issubclass(value, numpy.generic)
    ):
        return f"sw.{numpy.dtype(value).name}"
    name = getattr(value, "__name__", None)
    if callable(value) and isinstance(name, str) and vars(numpy).get(name) is value:
        return own_names().get(id(getattr(_names, name, MISSING)), f"sw.{name}")
    return None


def spell_constant(value: Any) -> str | None:
    if isinstance(value, _core.DType):
        return f"sw.{value.name}"
    return own_names().get(id(value)) or spell_numpy(value) or spell_number(value)


def looks_within(value: Any, attribute: str) -> bool:
    """Whether we must resolve the attribute. The language knows `sw.pow`, but not `sw.power`."""
    if value is sys.modules["stridewise"]:
        member = getattr(value, attribute, None)
        return callable(member) and spell_constant(member) not in (None, f"sw.{attribute}")
    return not isinstance(value, tuple) and not spell_constant(value)


class Source:
    """The text of one function, and the changes to make in it."""

    def __init__(self, function: types.FunctionType, definition: Definition) -> None:
        self.function = function
        lines, self.line_shift, self.tree = definition
        self.lines = [line.encode() for line in lines]
        code = function.__code__
        self.locals = {*code.co_varnames, *code.co_cellvars}
        self.edits: list[tuple[int, int, str]] = []

    def place(self, node: ast.expr | ast.stmt) -> str:
        file, line = self.function.__code__.co_filename, node.lineno + self.line_shift
        return f"{file}, line {line}, column {node.col_offset + 1}"

    def offset(self, line: int, column: int) -> int:
        return sum(map(len, self.lines[: line - 1])) + column

    def replace(self, node: Any, name: str) -> None:
        start = self.offset(node.lineno, node.col_offset)
        stop = self.offset(node.end_lineno, node.end_col_offset)
        self.edits.append((start, stop, name + "\\\n" * (node.end_lineno - node.lineno)))

    def check_parameters(self, default_count: int) -> None:
        parameters, name = self.tree.args, self.tree.name
        if parameters.vararg or parameters.kwarg:
            wrapped = hasattr(self.function, "__wrapped__")
            raise TypeError(
                f"{self.place(self.tree)}: a kernel cannot use '{name}', which takes *args or"
                " **kwargs" + (f". It decorates '{self.function.__name__}'" if wrapped else "")
            )
        if len(parameters.defaults) != default_count:
            raise ValueError(f"{self.place(self.tree)}: '{name}' has other defaults in its source")

    def text(self, name: str) -> str:
        data = b"".join(self.lines)
        for start, stop, new in sorted(self.edits, reverse=True):
            data = data[:start] + new.encode() + data[stop:]
        text = data[self.offset(self.tree.lineno, 0) :].decode()
        text = re.sub(r"\bdef\s+\w+", lambda _: f"def {name}", text, count=1)
        file = self.function.__code__.co_filename
        return f'#line {self.tree.lineno + self.line_shift} "{file}"\n{text}\n'


def unwrap(value: Any) -> Any:
    """Looks through only those wrappers that are known to leave a function's results alone."""
    while isinstance(value, Kernel | _core._Fused | functools._lru_cache_wrapper):
        if (inner := getattr(value, "__wrapped__", None)) is None:
            break
        value = inner
    return value


class Bundle:
    """The functions and constants that have been gathered."""

    def __init__(self) -> None:
        self.meanings: dict[str, object] = {}  # A function, or the text of a constant.
        self.functions: dict[types.FunctionType, str] = {}
        self.texts: list[str] = []

    def resolve(self, source: Source, node: ast.Name) -> object:
        function = source.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        try:
            if node.id in cells:
                return cells[node.id].cell_contents
            return collections.ChainMap(function.__globals__, vars(builtins))[node.id]
        except (KeyError, ValueError):  # A closure's variable may have no value.
            raise NameError(f"{source.place(node)}: '{node.id}' is not defined") from None

    def define(self, wish: str, meaning: object, avoid: set[str]) -> str:
        for name in itertools.chain([wish], (f"{wish}{i}" for i in itertools.count(2))):
            if name not in RESERVED | avoid and self.meanings.setdefault(name, meaning) == meaning:
                break
        return name

    def add_function(self, function: types.FunctionType) -> str:
        if function not in self.functions:
            defaults = function.__defaults__ or ()
            source = Source(function, find_definition(function))
            source.check_parameters(len(defaults))
            name = self.functions[function] = self.define(source.tree.name, function, set())
            for node, value in zip(source.tree.args.defaults, defaults, strict=True):
                self.bind(source, node, "default", value)
            for statement in source.tree.body:
                self.visit(source, statement)
            self.texts.append(source.text(name))
        return self.functions[function]

    def spell(self, value: Any) -> str | None:
        if isinstance(value, tuple):
            items = [self.spell(item) for item in value]
            return None if None in items else f"({''.join(f'{item}, ' for item in items)})"
        text = spell_constant(value)
        if text is None and isinstance(function := unwrap(value), types.FunctionType):
            return self.add_function(function)
        return text

    def visit(self, source: Source, node: ast.AST) -> None:
        """Finds the names from outside the function, with the attributes that lead to a value."""
        chain: list[Any] = [node]
        while isinstance(chain[0], ast.Attribute):
            chain.insert(0, chain[0].value)
        if not isinstance(chain[0], ast.Name):
            for child in ast.iter_child_nodes(node):
                self.visit(source, child)
        elif chain[0].id not in source.locals:
            value = self.resolve(source, chain[0])
            while len(chain) > 1 and looks_within(value, chain[1].attr):
                if (member := getattr(value, chain[1].attr, MISSING)) is MISSING:
                    break
                value = member
                del chain[0]
            self.bind(source, chain[0], ast.unparse(chain[0]).replace(".", "_"), value)

    def bind(self, source: Source, node: ast.expr, wish: str, value: object) -> None:
        text, written = self.spell(value), ast.unparse(node)
        if text is None and hasattr(value, "__wrapped__"):
            raise TypeError(
                f"{source.place(node)}: a kernel cannot use '{written}', which is decorated with a"
                f" {type(value).__name__}; '{written}.__wrapped__' is the function without that"
            )
        if text is None:
            raise TypeError(
                f"{source.place(node)}: a kernel cannot use '{written}', a {type(value).__name__}."
                " It takes numbers, tuples, dtypes and functions from outside; pass arrays as"
                " arguments"
            )
        if text != written:
            source.replace(node, self.define(wish, text, source.locals))


def gather_source(function: Callable[..., object]) -> tuple[str, str]:
    """The text, and the name of the function in it."""
    plain = unwrap(function)
    if not isinstance(plain, types.FunctionType):
        raise TypeError(f"kernel takes a function, not {type(plain).__name__}")
    bundle = Bundle()
    entry = bundle.add_function(plain)
    constants = [f"{k} = {v}\n" for k, v in bundle.meanings.items() if isinstance(v, str)]
    text = "".join(['#line 1 "constants"\n', *constants, *bundle.texts])
    return text, entry
