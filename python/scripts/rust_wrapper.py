"""Writes the Rust crate's ops, from the op table, and its `sys` module, from the C headers."""

import re
import textwrap

import c_headers
from c_headers import Constant, Function, Signature, Struct, Typedef, Variable
from op_table import Gives, Op, Parameter, Takes, wrap_list

OPS_OPENING = """\
//! The dtypes and the ops. `op_macros.rs` has what they expand to.
//!
//! Written by python/scripts/update_ops.py from the op table.

use crate::op_macros::{dtypes, ops, results};
use crate::{Array, DType};
"""
SYS_OPENING = """\
//! The C interface, for what the rest of the crate does not wrap. Its headers are the reference.
//!
//! Written by python/scripts/update_ops.py from those headers.
#![allow(missing_docs, non_camel_case_types)]

use std::ffi::{c_char, c_void};
use std::marker::{PhantomData, PhantomPinned};

#[repr(C)]
struct Opaque([u8; 0], PhantomData<(*mut u8, PhantomPinned)>);
"""

# The traits of the module `kind`.
KINDS = {
    Takes.ARRAY: "Array",
    Takes.OPERAND: "Operand",
    Takes.BOOL: "Bool",
    Takes.INTEGERS: "Integers",
    Takes.DTYPE: "DType",
    Takes.DEVICE: "Device",
    Takes.INTEGER: "Integer",
    Takes.NUMBER: "Number",
    Takes.STRING: "String",
    Takes.ARRAYS: "Arrays",
    Takes.INDICES: "Indices",
    Takes.INTEGER_LISTS: "IntegerLists",
    Takes.ANY: "Any",
}
RESULTS = {
    Gives.BOOL: "bool",
    Gives.INT64: "i64",
    Gives.UINT64: "u64",
    Gives.FLOAT64: "f64",
    Gives.DTYPE: "DType",
    Gives.ARRAY: "Array",
}
KEYWORDS = {"as", "box", "fn", "in", "loop", "match", "mod", "move", "ref", "type", "use", "where"}

# The types that a header's constants are meant for, by the start of their names. C does not say.
CONSTANT_TYPES = {"SW_KIND_": "sw_kind", "SW_PARAMETER_FLAG_": "u64", "SW_FUNCTION_FLAG_": "u64"}
CONSTANT_TYPES |= {"SW_DEFAULT_MAX_": "u64", "SW_DLPACK_NO_STREAM": "i64", "SW_UNKNOWN_": "i64"}


def identifier(name: str) -> str:
    return f"r#{name}" if name in KEYWORDS else name


def declare_parameter(parameter: Parameter) -> str:
    default = f" = {parameter.default_text}" if parameter.default_text else ""
    return f"{identifier(parameter.name)}: {KINDS[parameter.takes]}{default}"


def declare_op(op: Op) -> str:
    result = op.result_type if op.gives is None else RESULTS[op.gives]
    result = f"Vec<{result}>" if op.gives_any_number else result
    required = [declare_parameter(p) for p in op.parameters if p.is_required]
    if not all(p.is_required for p in op.parameters[: len(required)]):
        raise ValueError(f"{op.name} has a required parameter after an optional one")
    options = [f"{i} {declare_parameter(p)}" for i, p in enumerate(op.parameters)][len(required) :]
    builder = op.name.title().replace("_", "")
    summary = re.sub(r"[\\*<\[\]]", r"\\\g<0>", op.summary)
    lines = textwrap.wrap(summary, 100, initial_indent="    /// ", subsequent_indent="    /// ")
    opening = f'    "{op.name}" {identifier(op.name)}('
    lines.append(wrap_list(opening, required, f") -> {result}", " " * 8))
    if options or op.takes_out:
        closing = ") + out" if op.takes_out else ")"
        lines[-1] += ","
        lines.append(wrap_list(f"    {op.name}_with -> {builder}Call(", options, closing, " " * 8))
    return "\n".join(lines) + ";\n"


def declare_result_type(op: Op) -> str:
    fields = [f"{name.lower()}: {RESULTS[kind]}" for name, kind in op.fields.items()]
    return wrap_list(f"    {op.name} -> {op.result_type}(", fields, ");", " " * 8) + "\n"


def ops_module(ops: list[Op]) -> str:
    dtypes = [f"    {name.removeprefix('SW_')} = {name};\n" for name in c_headers.read_dtypes()]
    blocks = {
        "dtypes": "".join(dtypes),
        "results": "".join(declare_result_type(op) for op in ops if op.fields),
        "ops": "\n".join(map(declare_op, ops)),
    }
    return "\n".join([OPS_OPENING, *(f"{name}! {{\n{text}}}\n" for name, text in blocks.items())])


def spell_type(c_type: str | Signature) -> str:
    if isinstance(c_type, Signature):
        parameters = ", ".join(spell_type(p.type) for p in c_type.parameters)
        return f'Option<unsafe extern "C" fn({parameters}){spell_result(c_type)}>'
    if c_type.endswith("*"):
        target = c_type.removesuffix("*")
        if target.endswith(" const"):
            return f"*const {spell_type(target.removesuffix(' const'))}"
        if target.startswith("const ") and "*" not in target:
            return f"*const {spell_type(target.removeprefix('const '))}"
        return f"*mut {spell_type(target)}"
    if match := re.fullmatch(r"(u?)int(\d+)_t", c_type):
        return f"{match[1] or 'i'}{match[2]}"
    if match := re.fullmatch(r"(?:struct )?((?:sw_|DL)\w+)", c_type):
        return match[1]
    return {"char": "c_char", "double": "f64", "void": "c_void"}[c_type]


def spell_result(signature: Signature) -> str:
    return "" if signature.result == "void" else f" -> {spell_type(signature.result)}"


def spell_variable(variable: Variable) -> str:
    return f"{identifier(variable.name)}: {spell_type(variable.type)}"


def define_constant(constant: Constant) -> str:
    if match := re.fullmatch(r"SW_DTYPE\((\d+), (\d+)\)", constant.value):
        rust_type, value = "sw_dtype", f"{int(match[1]) << 16 | int(match[2]):#x}"
    elif match := re.fullmatch(r"(U?)INT64_MAX", constant.value):
        rust_type = "u64" if match[1] else "i64"
        value = f"{rust_type}::MAX"
    elif match := re.fullmatch(r"\(?(-?\d+)(U?)\)?", constant.value):
        meant = [t for start, t in CONSTANT_TYPES.items() if constant.name.startswith(start)]
        rust_type, value = [*meant, "u32" if match[2] else "i32"][0], match[1]
    else:
        raise ValueError(f"cannot read the value of {constant.name}")
    return f"pub const {constant.name}: {rust_type} = {value};\n"


def define_struct(struct: Struct) -> str:
    if not struct.fields:
        return f"#[repr(C)]\npub struct {struct.name}(Opaque);\n"
    fields = "".join(f"    pub {spell_variable(field)},\n" for field in struct.fields)
    return f"#[repr(C)]\n#[derive(Clone, Copy, Debug)]\npub struct {struct.name} {{\n{fields}}}\n"


def declare_function(function: Function) -> str:
    parameters = [spell_variable(parameter) for parameter in function.signature.parameters]
    closing = f"){spell_result(function.signature)};"
    return wrap_list(f"    pub fn {function.name}(", parameters, closing, " " * 8) + "\n"


def sys_module() -> str:
    aliases, structs, functions = [], [], []
    for declaration in c_headers.read_declarations():
        match declaration:
            case Typedef(variable):
                aliases.append(f"pub type {variable.name} = {spell_type(variable.type)};\n")
            case Struct():
                structs.append(define_struct(declaration))
            case Function():
                functions.append(declare_function(declaration))
    constants = "".join(map(define_constant, c_headers.read_constants()))
    block = f'#[link(name = "stridewise")]\nunsafe extern "C" {{\n{"".join(functions)}}}\n'
    return "\n".join([SYS_OPENING, constants, "".join(aliases), *structs, block])
