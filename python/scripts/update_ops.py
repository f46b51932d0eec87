"""Rewrites the ops in stridewise/_core.pyi, and docs/ops.md, from what the built library says.

tools/dev exec python python/scripts/update_ops.py
"""

import inspect
import re
import textwrap
from pathlib import Path

import stridewise
from stridewise import _core
from stridewise._names._forms import FORMS

ROOT = Path(__file__).parents[2]
STUB = ROOT / "python" / "stridewise" / "_core.pyi"
REFERENCE = ROOT / "docs" / "ops.md"
MARKER = "# The ops. All that follows is written by python/scripts/update_ops.py.\n"

INTRODUCTION = """\
<!-- Written by python/scripts/update_ops.py from the op table. -->
# Ops

Every op, as Python spells it. C calls the same names with the same parameters in order
([C interface](c-api.md)), and gives a `*name` parameter as one list. Python takes those after a `*`
only by name. There an op that returns one array also takes `out=`, but for `empty`, `empty_like`,
`index_add`, `index_put` and `put_window`. Names and meanings are those of the Array API
standard 2025.12 wherever it has the op.

| Op | Result |
| --- | --- |
"""

# By sw_parameter_type.
ANNOTATIONS = {
    1: "Array",
    2: "_Operand",
    3: "builtins.bool",
    4: "_Integers",
    5: "_DTypeLike",
    6: "_DeviceLike",
    7: "SupportsIndex",
    8: "_Real",
    9: "str",
    10: "Sequence[Array]",
    11: "Sequence[Array | None]",
    12: "SupportsIndex | Sequence[_Integers]",
    13: "_Anything",
}
INTEGERS = 4
# Of one item of a variadic parameter.
ITEM_ANNOTATIONS = {4: "SupportsIndex", 10: "Array", 12: "_Integers", 13: "_Anything"}

# By sw_kind.
RESULTS = {1: "builtins.bool", 2: "int", 3: "int", 4: "float", 7: "DType", 37: "Array"}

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


def declare_parameter(parameter: inspect.Parameter, kind: int) -> str:
    if parameter.kind is parameter.VAR_POSITIONAL:
        return f"*{parameter.name}: {ITEM_ANNOTATIONS[kind]}"
    if parameter.default is parameter.empty:
        return f"{parameter.name}: {ANNOTATIONS[kind]}"
    optional = " | None" if parameter.default is None or kind == INTEGERS else ""
    return f"{parameter.name}: {ANNOTATIONS[kind]}{optional} = {parameter.default!r}"


def declare_result_type(name: str) -> str:
    _, _, kind, result_type = _core._ops[name]
    if kind in RESULTS:
        types = [RESULTS[kind]] * len(result_type._fields)
    else:  # The table does not say, so an example must.
        example = getattr(_core, name)({"finfo": _core.float32, "iinfo": _core.int32}[name])
        types = [type(value).__name__ for value in example]
    fields = [f"    {field}: {t}\n" for field, t in zip(result_type._fields, types, strict=True)]
    return f"class {result_type.__name__}(NamedTuple):\n{''.join(fields)}\n"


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


def declare_op(name: str) -> str:
    function = getattr(_core, name)
    kinds, count, kind, result_type = _core._ops[name]
    parameters = list(inspect.signature(function).parameters.values())
    declared = [declare_parameter(*pair) for pair in zip(parameters, kinds, strict=False)]
    if len(parameters) > len(kinds):
        declared.append("out: Array | None = None")
    if not any(text.startswith("*") for text in declared):
        positional = sum(parameter.kind is not parameter.KEYWORD_ONLY for parameter in parameters)
        if positional < len(declared):
            declared.insert(positional, "*")
    if result_type is not None:
        before, result = declare_result_type(name), result_type.__name__
    else:
        before, result = "", RESULTS[kind] if count == 1 else f"tuple[{RESULTS[kind]}, ...]"
    summary = textwrap.indent(textwrap.fill(f'"""{function.__doc__}"""', 96), "    ")
    if isinstance(getattr(stridewise, name), stridewise.ufunc):
        return declare_ufunc(name, declared, summary)
    own = f"def {name}({', '.join(declared)}) -> {result}:\n{summary}\n"
    return before + (f"@overload\n{own}@overload\n{declare_form(name)}" if name in FORMS else own)


def describe_op(name: str) -> str:
    function = getattr(_core, name)
    kinds, _, _, result_type = _core._ops[name]
    parameters = list(inspect.signature(function).parameters.values())[: len(kinds)]
    summary = function.__doc__.replace("|", r"\|").replace("*", r"\*").replace("<", r"\<")
    if result_type is not None:
        summary += f" Gives `({', '.join(result_type._fields)})`."
    return f"| `{name}{inspect.Signature(parameters)}` | {summary} |\n"


def current_files() -> dict[Path, str]:
    names = sorted(_core._ops)
    by_hand = STUB.read_text(encoding="utf-8").partition(MARKER)[0]
    return {
        STUB: "\n".join([by_hand + MARKER + "# fmt: off\n", *map(declare_op, names)]),
        REFERENCE: INTRODUCTION + "".join(map(describe_op, names)),
    }


if __name__ == "__main__":
    for path, text in current_files().items():
        path.write_text(text, encoding="utf-8")
