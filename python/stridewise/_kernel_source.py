"""Turns a Python function, and all that it names, into one text in the kernel language.

Each function keeps its lines and columns, so that errors point into the user's file. To that end a
name such as `np.float32` becomes one of the same length, `np_float32`, that the text defines.
"""

import ast
import builtins
import functools
import inspect
import itertools
import math
import re
import sys
import types
from collections.abc import Callable
from typing import Any

from stridewise import _core, _kernel_names

RESERVED = {"sw", "math", *dir(builtins)}
NUMPY_NAMES = {
    "absolute": "abs",
    "fabs": "abs",
    "conjugate": "conj",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "right_shift": "bitwise_right_shift",
    "power": "pow",
    "rint": "round",
}


@functools.cache
def own_names() -> dict[int, str]:
    """How the language spells the objects of Stridewise, math and Python, by their ids."""
    modules = {_core: "sw.", _kernel_names: "sw.", math: "math.", builtins: ""}
    names = {id(math): "math", id(sys.modules["stridewise"]): "sw", id(None): "None"}
    for module, prefix in modules.items():
        for name, value in vars(module).items():
            if callable(value) and not name.startswith("_"):
                names[id(value)] = prefix + name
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
        return "sw." + NUMPY_NAMES.get(name, re.sub("^arc", "a", name))
    return None


class Source:
    """The text of one function, and the changes to make in it."""

    def __init__(self, function: types.FunctionType) -> None:
        self.function = function
        try:
            lines, first_line = inspect.getsourcelines(function)
        except OSError:
            message = f"the source of {function.__name__} is not available; give sw.kernel its text"
            raise ValueError(message) from None
        if function.__code__.co_name == "<lambda>":
            raise TypeError("a kernel and its helpers are written with def, not lambda")
        is_indented = lines[0][0].isspace()
        self.lines = [line.encode() for line in ["if 1:\n" if is_indented else "\n", *lines]]
        self.line_shift = first_line - 2
        outer: Any = ast.parse(b"".join(self.lines)).body[0]
        self.tree: ast.FunctionDef = outer.body[0] if is_indented else outer
        code = function.__code__
        self.locals = {*code.co_varnames, *code.co_cellvars}
        self.edits: list[tuple[int, int, str]] = []

    def place(self, node: ast.expr) -> str:
        file, line = self.function.__code__.co_filename, node.lineno + self.line_shift
        return f"{file}, line {line}, column {node.col_offset + 1}"

    def offset(self, line: int, column: int) -> int:
        return sum(map(len, self.lines[: line - 1])) + column

    def replace(self, node: Any, name: str) -> None:
        start = self.offset(node.lineno, node.col_offset)
        stop = self.offset(node.end_lineno, node.end_col_offset)
        self.edits.append((start, stop, name + "\\\n" * (node.end_lineno - node.lineno)))

    def look_up(self, node: ast.Name) -> object:
        function = self.function
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        try:
            if node.id in cells:
                return cells[node.id].cell_contents
            return (vars(builtins) | function.__globals__)[node.id]
        except (KeyError, ValueError):
            raise NameError(f"{self.place(node)}: '{node.id}' is not defined") from None

    def text(self, name: str) -> str:
        data = b"".join(self.lines)
        for start, stop, new in sorted(self.edits, reverse=True):
            data = data[:start] + new.encode() + data[stop:]
        text = data[self.offset(self.tree.lineno, 0) :].decode()
        text = re.sub(r"\bdef\s+\w+", lambda _: f"def {name}", text, count=1)
        file = self.function.__code__.co_filename
        return f'#line {self.tree.lineno + self.line_shift} "{file}"\n{text}\n'


class Bundle:
    """The functions and constants that have been gathered."""

    def __init__(self) -> None:
        self.meanings: dict[str, object] = {}  # A function, or the text of a constant.
        self.functions: dict[types.FunctionType, str] = {}
        self.texts: list[str] = []

    def define(self, wish: str, meaning: object, avoid: set[str]) -> str:
        for name in itertools.chain([wish], (f"{wish}{i}" for i in itertools.count(2))):
            if name not in RESERVED | avoid and self.meanings.setdefault(name, meaning) == meaning:
                break
        return name

    def add_function(self, function: types.FunctionType) -> str:
        if function not in self.functions:
            source = Source(function)
            name = self.functions[function] = self.define(source.tree.name, function, set())
            defaults = zip(source.tree.args.defaults, function.__defaults__ or (), strict=False)
            for node, value in defaults:
                self.bind(source, node, "default", value)
            for statement in source.tree.body:
                self.visit(source, statement)
            self.texts.append(source.text(name))
        return self.functions[function]

    def spell(self, value: Any) -> str | None:
        if isinstance(value, tuple):
            items = [self.spell(item) for item in value]
            return None if None in items else f"({''.join(f'{item}, ' for item in items)})"
        if isinstance(value, _core.DType):
            return f"sw.{value.name}"
        text = own_names().get(id(value)) or spell_numpy(value) or spell_number(value)
        if text is None and callable(value) and inspect.isfunction(inspect.unwrap(value)):
            return self.add_function(inspect.unwrap(value))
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
            value = source.look_up(chain[0])
            while len(chain) > 1 and self.spell(value) is None and hasattr(value, chain[1].attr):
                value = getattr(value, chain[1].attr)
                del chain[0]
            self.bind(source, chain[0], ast.unparse(chain[0]).replace(".", "_"), value)

    def bind(self, source: Source, node: ast.expr, wish: str, value: object) -> None:
        text, written = self.spell(value), ast.unparse(node)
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
    plain = inspect.unwrap(function)
    if not inspect.isfunction(plain):
        raise TypeError(f"kernel takes a function, not {type(function).__name__}")
    bundle = Bundle()
    entry = bundle.add_function(plain)
    constants = [f"{k} = {v}\n" for k, v in bundle.meanings.items() if isinstance(v, str)]
    return "".join(['#line 1 "constants"\n', *constants, *bundle.texts]), entry
