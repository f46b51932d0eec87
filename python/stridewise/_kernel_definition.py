"""Finds the text that a Python function was compiled from.

Python keeps only a file name and a line, and the file may have been edited since. So the text is
compiled again, and counts only if it gives the function's own bytecode.
"""

import __future__

import ast
import contextlib
import inspect
import itertools
import tokenize
import types
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

MOST_ATTEMPTS = 256


class Definition(NamedTuple):
    """The lines begin with one that is added, so that they parse however they are indented."""

    lines: list[str]
    line_shift: int
    tree: ast.FunctionDef


def nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from nested_code(constant)


def without_surroundings(code: types.CodeType) -> types.CodeType:
    flags = code.co_flags & ~(inspect.CO_NESTED | __future__.annotations.compiler_flag)
    flags &= ~getattr(inspect, "CO_METHOD", 0)
    return code.replace(co_firstlineno=1, co_linetable=b"", co_flags=flags)


def possible_imports(function: types.FunctionType, tree: ast.FunctionDef) -> Iterator[str]:
    """The bytecode of `a.b()` depends on whether its module imports `a`. The likeliest is first."""
    callees = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    owners = [callee.value for callee in callees if isinstance(callee, ast.Attribute)]
    choices = []
    for name in sorted({owner.id for owner in owners if isinstance(owner, ast.Name)}):
        line = f"import {name}\n"
        is_module = inspect.ismodule(function.__globals__.get(name))
        choices.append((line, "") if is_module else ("", line))
    return map("".join, itertools.islice(itertools.product(*choices), MOST_ATTEMPTS))


def compiles_to(function: types.FunctionType, tree: ast.FunctionDef) -> bool:
    code = function.__code__
    # A local function's own name must be a variable of its closure only if it was before.
    own_name = "pass" if code.co_name in code.co_freevars else f"global {code.co_name}"
    for imports in possible_imports(function, tree):
        module: Any = ast.parse(f"{imports}def outer({', '.join(code.co_freevars)}): {own_name}")
        module.body[-1].body.append(tree)
        compiled = nested_code(compile(module, code.co_filename, "exec", dont_inherit=True))
        if without_surroundings(code) in map(without_surroundings, compiled):
            return True
    return False


def read_definition(function: types.FunctionType, file: list[str]) -> Definition | None:
    first_line = function.__code__.co_firstlineno
    block = inspect.getblock(file[first_line - 1 :])
    is_indented = block[0][0].isspace()
    lines = ["if 1:\n" if is_indented else "\n", *block]
    outer: Any = ast.parse("".join(lines)).body[0]
    tree = outer.body[0] if is_indented else outer
    if isinstance(tree, ast.FunctionDef) and compiles_to(function, tree):
        return Definition(lines, first_line - 2, tree)
    return None


def find_definition(function: types.FunctionType) -> Definition:
    code = function.__code__
    if code.co_name == "<lambda>" or inspect.iscoroutinefunction(function):
        raise TypeError("a kernel and its helpers are written with def, not lambda or async def")
    try:
        file, _ = inspect.findsource(function)
    except OSError:
        message = f"the source of {code.co_name} is not available; give sw.kernel its text"
        raise ValueError(message) from None
    # Any text may stand at that line by now, and the import has shown the warnings of the true one.
    with (
        contextlib.suppress(SyntaxError, tokenize.TokenError, IndexError),
        warnings.catch_warnings(action="ignore"),
    ):
        if definition := read_definition(function, file):
            return definition
    raise ValueError(
        f"the source of {code.co_name} in {code.co_filename} is not the code that Python runs: the"
        " file has changed since it was imported, or an import hook has rewritten it. Reload the"
        " module, or give sw.kernel the text"
    )
