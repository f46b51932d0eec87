"""Rewrites all that is generated from the built library's op table and from the C headers.

That is the ops in stridewise/_core.pyi, docs/ops.md, and parts of the C++ and Rust wrappers.

tools/dev exec python python/scripts/update_ops.py
"""

import inspect
import re
import textwrap
from pathlib import Path

import cpp_wrapper
import rust_wrapper
from op_table import Gives, Op, Parameter, Takes, read_ops

import stridewise
from stridewise._names._forms import FORMS

ROOT = Path(__file__).parents[2]
STUB = ROOT / "python" / "stridewise" / "_core.pyi"
REFERENCE = ROOT / "docs" / "ops.md"
MARKER = "# The ops. All that follows is written by python/scripts/update_ops.py.\n"

INTRODUCTION = """\
<!-- Written by python/scripts/update_ops.py from the op table. -->
# Ops

Every op, as Python spells it. [C](c-api.md), [C++](cpp.md) and [Rust](rust.md) call the same
names with the same parameters, and give a `*name` one as a list. Python takes those after a `*`
only by name. There an op that returns one array also takes `out=`, but for `empty`, `empty_like`,
`index_add`, `index_put` and `put_window`. Names and meanings are those of the Array API
standard 2025.12 wherever it has the op. Python has the `linalg_` ops and the transforms only as
[`linalg`](linalg.md) and [`fft`](fft.md) spell them, and `contraction_path` as `einsum_path`.

| Op | Result |
| --- | --- |
"""

ANNOTATIONS = {
    Takes.ARRAY: "Array",
    Takes.OPERAND: "_Operand",
    Takes.BOOL: "builtins.bool",
    Takes.INTEGERS: "_Integers",
    Takes.DTYPE: "_DTypeLike",
    Takes.DEVICE: "_DeviceLike",
    Takes.INTEGER: "SupportsIndex",
    Takes.NUMBER: "_Real",
    Takes.STRING: "str",
    Takes.ARRAYS: "Sequence[Array]",
    Takes.INDICES: "Sequence[Array | None]",
    Takes.INTEGER_LISTS: "SupportsIndex | Sequence[_Integers]",
    Takes.ANY: "_Anything",
}
# Of one item of a variadic parameter.
ITEM_ANNOTATIONS = {
    Takes.INTEGERS: "SupportsIndex",
    Takes.ARRAYS: "Array",
    Takes.INTEGER_LISTS: "_Integers",
    Takes.ANY: "_Anything",
}
RESULTS = {
    Gives.BOOL: "builtins.bool",
    Gives.INT64: "int",
    Gives.UINT64: "int",
    Gives.FLOAT64: "float",
    Gives.DTYPE: "DType",
    Gives.ARRAY: "Array",
}

# How the stub spells the names in the annotations of NumPy's forms. Any other becomes `Any`.
KEPT_NAMES = ("Array", "DType", "None", "Sequence", "_Axes", "float", "int", "str", "tuple")
FORM_NAMES = {name: name for name in KEPT_NAMES} | {
    "bool": "builtins.bool",
    "_DTypeLike": "_DTypeLike",
    "_Out": "Array | None",
    "_Type": "_DTypeLike | None",
}
UFUNC_KEYWORDS = [
    "dtype: _DTypeLike | None = None",
    "casting: str = 'same_kind'",
    "order: str | None = 'K'",
    "subok: builtins.bool = True",
]


def declare_parameter(parameter: Parameter) -> str:
    name, takes, default = parameter.name, parameter.takes, parameter.python.default
    if parameter.python.kind is inspect.Parameter.VAR_POSITIONAL:
        return f"*{name}: {ITEM_ANNOTATIONS[takes]}"
    if parameter.is_required:
        return f"{name}: {ANNOTATIONS[takes]}"
    optional = " | None" if default is None or takes is Takes.INTEGERS else ""
    return f"{name}: {ANNOTATIONS[takes]}{optional} = {default!r}"


def declare_result_type(op: Op) -> str:
    fields = [f"    {field}: {RESULTS[kind]}\n" for field, kind in op.fields.items()]
    return f"class {op.prefix}{op.result_type}(NamedTuple):\n{''.join(fields)}\n"


def declare_form(name: str) -> str:
    """The overload with NumPy's parameters."""

    class Text(str):
        __repr__ = str.__str__

    def spelled(annotation: object) -> Text:
        text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
        known = re.sub(r"\w[\w.]*", lambda word: FORM_NAMES.get(word[0], "Any"), text)
        return Text(known)

    form = inspect.signature(FORMS[name])
    parameters = [p.replace(annotation=spelled(p.annotation)) for p in form.parameters.values()]
    signature = inspect.Signature(parameters, return_annotation=spelled(form.return_annotation))
    return f"def {name}{signature}: ...\n"


def declare_ufunc(name: str, declared: list[str], summary: str) -> str:
    """A ufunc is an object, whose class gives its call the op's own operands."""
    function = getattr(stridewise, name)
    operands, rest = declared[: function.nin], declared[function.nin :]
    options = [text for text in rest if text != "*" and not text.startswith("out:")]
    where = ["where: _Operand = True"] if function.signature is None else []
    out = "out: Array | tuple[Array | None] | None = None"
    own_names = {text.partition(":")[0] for text in options}
    common = [text for text in UFUNC_KEYWORDS if text.partition(":")[0] not in own_names]
    parameters = ", ".join(["self", *operands, out, "*", *options, *where, *common])
    return (
        f"class _{name}(ufunc):\n    def __call__({parameters}) -> Array:\n"
        f"{textwrap.indent(summary, '    ')}\n{name}: _{name}\n"
    )


def declare_op(op: Op) -> str:
    name = op.prefix + op.name
    declared = [declare_parameter(parameter) for parameter in op.parameters]
    if op.takes_out:
        declared.append("out: Array | None = None")
    if not any(text.startswith("*") for text in declared):
        positional = sum(p.python.kind is not inspect.Parameter.KEYWORD_ONLY for p in op.parameters)
        if positional < len(declared):
            declared.insert(positional, "*")
    if op.gives is None:
        before, result = declare_result_type(op), f"{op.prefix}{op.result_type}"
    else:
        value = RESULTS[op.gives]
        before, result = "", f"tuple[{value}, ...]" if op.gives_any_number else value
    summary = textwrap.indent(textwrap.fill(f'"""{op.summary}"""', 96), "    ")
    if isinstance(getattr(stridewise, name, None), stridewise.ufunc):
        return declare_ufunc(name, declared, summary)
    own = f"def {name}({', '.join(declared)}) -> {result}:\n{summary}\n"
    return before + (f"@overload\n{own}@overload\n{declare_form(name)}" if name in FORMS else own)


def describe_op(op: Op) -> str:
    signature = inspect.Signature([parameter.python for parameter in op.parameters])
    summary = op.summary.replace("|", r"\|").replace("*", r"\*").replace("<", r"\<")
    if op.fields:
        summary += f" Gives `({', '.join(op.fields)})`."
    return f"| `{op.name}{signature}` | {summary} |\n"


def current_files() -> dict[Path, str]:
    ops = read_ops()
    by_hand = STUB.read_text(encoding="utf-8").partition(MARKER)[0]
    return {
        STUB: "\n".join([by_hand + MARKER + "# fmt: off\n", *map(declare_op, ops)]),
        REFERENCE: INTRODUCTION + "".join(map(describe_op, ops)),
        ROOT / "include/stridewise/cpp/ops.hpp": cpp_wrapper.ops_header(ops),
        ROOT / "rust/src/ops.rs": rust_wrapper.ops_module(ops),
        ROOT / "rust/src/sys.rs": rust_wrapper.sys_module(),
    }


if __name__ == "__main__":
    for path, text in current_files().items():
        path.write_text(text, encoding="utf-8")
