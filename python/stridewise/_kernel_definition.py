"""Finds the text that a Python function was compiled from.

Python keeps only a file name and a line, and the file may have been edited since. So the file is
compiled again, and a definition counts only if it gives the function's own bytecode.
"""

import __future__

import ast
import functools
import inspect
import types
import warnings
from collections.abc import Iterator
from typing import NamedTuple


class Definition(NamedTuple):
    lines: list[str]
    first_line: int


def nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield constant
            yield from nested_code(constant)


@functools.lru_cache(maxsize=8)
def functions_in(text: str, by_statement: bool) -> list[types.CodeType]:
    """A notebook compiles each statement by itself, which gives other bytecode than a module."""
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        with warnings.catch_warnings(action="ignore"):  # The import has shown them already.
            parts = [ast.Module([s], []) for s in ast.parse(text).body] if by_statement else [text]
            modules = [compile(part, "", "exec", flags, dont_inherit=True) for part in parts]
    except SyntaxError:
        return []
    return [code for module in modules for code in nested_code(module)]


def without_place(code: types.CodeType) -> types.CodeType:
    flags = code.co_flags & ~__future__.annotations.compiler_flag
    return code.replace(co_firstlineno=1, co_linetable=b"", co_flags=flags)


def find_definition(function: types.FunctionType) -> Definition:
    code = function.__code__
    if code.co_name == "<lambda>":
        raise TypeError("a kernel and its helpers are written with def, not lambda")
    try:
        lines, _ = inspect.findsource(function)
    except OSError:
        message = f"the source of {code.co_name} is not available; give sw.kernel its text"
        raise ValueError(message) from None
    wanted = without_place(code)
    for by_statement in (False, True):
        found = functions_in("".join(lines), by_statement)
        starts = [other.co_firstlineno for other in found if without_place(other) == wanted]
        if starts:
            start = min(starts, key=lambda line: abs(line - code.co_firstlineno))
            return Definition(list(inspect.getblock(lines[start - 1 :])), start)
    raise ValueError(
        f"the source of {code.co_name} in {code.co_filename} is not the code that Python runs: the"
        " file has changed since it was imported, or an import hook has rewritten it. Reload the"
        " module, or give sw.kernel the text"
    )
