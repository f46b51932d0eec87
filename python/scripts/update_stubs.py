"""Rewrites the ops in stridewise/_core.pyi from what the built library says of them.

tools/dev exec python python/scripts/update_stubs.py
"""

import inspect
from pathlib import Path

from stridewise import _core

STUB = Path(__file__).parents[1] / "stridewise" / "_core.pyi"
MARKER = "# The ops. All that follows is written by python/scripts/update_stubs.py.\n"

# By sw_parameter_type.
ANNOTATIONS = {
    1: "Array",
    2: "_Operand",
    3: "builtins.bool",
    4: "_Integers",
    5: "_DTypeLike",
    6: "_DeviceLike",
}


def declare_parameter(parameter: inspect.Parameter, annotation: str) -> str:
    if parameter.default is parameter.empty:
        return f"{parameter.name}: {annotation}"
    optional = " | None" if parameter.default is None else ""
    return f"{parameter.name}: {annotation}{optional} = {parameter.default!r}"


def declare_op(name: str, types: list[int]) -> str:
    function = getattr(_core, name)
    *parameters, out = inspect.signature(function).parameters.values()
    declared = [
        declare_parameter(parameter, ANNOTATIONS[kind])
        for parameter, kind in zip(parameters, types, strict=True)
    ]
    signature = ", ".join([*declared, "*", declare_parameter(out, "Array")])
    return f'def {name}({signature}) -> Array:\n    """{function.__doc__}"""\n'


def current_stub() -> str:
    by_hand = STUB.read_text(encoding="utf-8").partition(MARKER)[0]
    ops = [declare_op(name, types) for name, types in sorted(_core._parameter_types.items())]
    return "\n".join([by_hand + MARKER + "# fmt: off\n", *ops])


if __name__ == "__main__":
    STUB.write_text(current_stub(), encoding="utf-8")
