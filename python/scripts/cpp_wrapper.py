"""Writes the ops and dtypes of the C++ wrapper."""

import textwrap

from c_headers import read_dtypes
from op_table import Gives, Op, Parameter, Takes, wrap_list

OPENING = """\
// The dtypes and the ops, under the names that they have in every language.
//
// Written by python/scripts/update_ops.py from the op table.
#ifndef STRIDEWISE_CPP_OPS_HPP_
#define STRIDEWISE_CPP_OPS_HPP_

#include "stridewise/cpp/array_class.hpp"

// clang-format off
// NOLINTBEGIN(readability-identifier-naming)
namespace stridewise {
"""
CLOSING = """\
}  // namespace stridewise
// NOLINTEND(readability-identifier-naming)
// clang-format on

#endif  // STRIDEWISE_CPP_OPS_HPP_
"""

KINDS = {
    Takes.ARRAY: "Array",
    Takes.OPERAND: "kind::Operand",
    Takes.BOOL: "bool",
    Takes.INTEGERS: "kind::Integers",
    Takes.DTYPE: "DType",
    Takes.DEVICE: "Device",
    Takes.INTEGER: "kind::Integer",
    Takes.NUMBER: "kind::Number",
    Takes.STRING: "kind::String",
    Takes.ARRAYS: "kind::Arrays",
    Takes.INDICES: "kind::Indices",
    Takes.INTEGER_LISTS: "kind::IntegerLists",
    Takes.ANY: "kind::Any",
}
RESULTS = {
    Gives.BOOL: "bool",
    Gives.INT64: "int64_t",
    Gives.UINT64: "uint64_t",
    Gives.FLOAT64: "double",
    Gives.DTYPE: "DType",
    Gives.ARRAY: "Array",
}


def define_dtype(macro: str) -> str:
    name = macro.removeprefix("SW_").lower()
    return f"inline constexpr DType {'bool_' if name == 'bool' else name}{{{macro}}};\n"


def declare_parameter(parameter: Parameter) -> str:
    kind = KINDS[parameter.takes]
    if not parameter.is_required:
        note = f" /* {parameter.default_text} */" if parameter.default_text else ""
        return f"Optional<{kind}> {parameter.name} = {{}}{note}"
    if parameter.takes is Takes.ARRAY:
        return f"const Array& {parameter.name}"
    return f"Required<{kind}> {parameter.name}"


def result_and_body(op: Op) -> tuple[str, list[str]]:
    names = [parameter.name for parameter in op.parameters]

    def call(opening: str, closing: str) -> str:
        return wrap_list(f"  {opening}(op, {{", names, f"}}){closing};", " " * 6)

    if op.gives is None:
        reads = [f"results.At<{RESULTS[kind]}>({i})" for i, kind in enumerate(op.fields.values())]
        body = [call("const internal::Results results", "")]
        return str(op.result_type), [*body, wrap_list("  return {", reads, "};", " " * 6)]
    value = RESULTS[op.gives]
    if op.gives_any_number:
        return f"std::vector<{value}>", [call("return internal::Results", f".All<{value}>()")]
    if op.gives is Gives.ARRAY:
        return value, [call("return internal::Apply", "")]
    return value, [call("return internal::Results", f".At<{value}>(0)")]


def define_op(op: Op) -> str:
    lines = []
    if op.fields:
        fields = [f"  {RESULTS[kind]} {name.lower()};" for name, kind in op.fields.items()]
        lines += [f"struct {op.result_type} {{", *fields, "};", ""]
    result, body = result_and_body(op)
    parameters = [declare_parameter(parameter) for parameter in op.parameters]
    lines += textwrap.wrap(op.summary, 100, initial_indent="// ", subsequent_indent="// ")
    lines.append(wrap_list(f"inline {result} {op.name}(", parameters, ") {", " " * 4))
    lines.append(f'  static sw_function* const op = internal::FindOpForGood("{op.name}");')
    return "\n".join([*lines, *body, "}\n"])


def ops_header(ops: list[Op]) -> str:
    dtypes = "".join(map(define_dtype, read_dtypes()))
    return "\n".join([OPENING, dtypes, *map(define_op, ops), CLOSING])
