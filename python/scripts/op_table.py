"""The op table of the built library, as plain data for the scripts that write code from it."""

import inspect
from dataclasses import dataclass
from enum import IntEnum

from stridewise import _core


class Takes(IntEnum):
    """sw_parameter_type."""

    ARRAY = 1
    OPERAND = 2
    BOOL = 3
    INTEGERS = 4
    DTYPE = 5
    DEVICE = 6
    INTEGER = 7
    NUMBER = 8
    STRING = 9
    ARRAYS = 10
    INDICES = 11
    INTEGER_LISTS = 12
    ANY = 13


class Gives(IntEnum):
    """The values of sw_kind that a result may have."""

    BOOL = 1
    INT64 = 2
    UINT64 = 3
    FLOAT64 = 4
    DTYPE = 7
    ARRAY = 37


@dataclass(frozen=True)
class Parameter:
    python: inspect.Parameter
    takes: Takes

    @property
    def name(self) -> str:
        return self.python.name

    @property
    def is_required(self) -> bool:
        return self.python.default is self.python.empty

    @property
    def default_text(self) -> str | None:
        """The default as C++ and Rust spell it, if it is a value."""
        default = self.python.default
        if self.is_required or default is None:
            return None
        return f'"{default}"' if isinstance(default, str) else str(default).lower()


@dataclass(frozen=True)
class Op:
    name: str
    prefix: str  # "_" if Python keeps the op and its result type private
    summary: str
    parameters: list[Parameter]
    takes_out: bool
    # An op gives one value, or any number of one kind, or the named fields of a result type.
    gives: Gives | None
    gives_any_number: bool
    result_type: str | None
    fields: dict[str, Gives]


# Where results differ in kind the table does not name the kinds, so an example must.
EXAMPLES = {"finfo": _core.float32, "iinfo": _core.uint64}


def kind_of(value: object) -> Gives:
    if isinstance(value, int):
        return Gives.INT64 if value < 2**63 else Gives.UINT64
    return {float: Gives.FLOAT64, _core.DType: Gives.DTYPE}[type(value)]


def read_op(name: str) -> Op:
    prefix = "" if hasattr(_core, name) else "_"
    function = getattr(_core, prefix + name)
    types, count, kind, result_type = _core._ops[name]
    signature = inspect.signature(function).parameters.values()
    fields = {}
    if result_type is not None:
        names = result_type._fields
        kinds = [Gives(kind)] * count if kind else map(kind_of, function(EXAMPLES[name]))
        fields = dict(zip(names, kinds, strict=True))
    return Op(
        name=name,
        prefix=prefix,
        summary=function.__doc__,
        parameters=[Parameter(p, Takes(t)) for p, t in zip(signature, types, strict=False)],
        takes_out=len(signature) > len(types),
        gives=None if fields else Gives(kind),
        gives_any_number=count < 0,
        result_type=result_type.__name__ if fields else None,
        fields=fields,
    )


def read_ops() -> list[Op]:
    return [read_op(name) for name in sorted(_core._ops)]


def wrap_list(opening: str, items: list[str], closing: str, indent: str) -> str:
    """The items on one line if they fit, and otherwise on a line each."""
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= 100:
        return line
    return opening + ",".join(f"\n{indent}{item}" for item in items) + closing
