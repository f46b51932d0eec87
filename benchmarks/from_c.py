"""Times the wide benchmark's cases through the C interface, without Python's cost.

A case takes part if its text is one op on arrays, views of them and constants. Its arguments are
made beforehand through ctypes, and the calls are made by a loop in C.
"""

import ast
import ctypes as c
import os
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from families.form import Host
from libraries import loaded_core
from wide_cases import Problem

INCLUDE = Path(__file__).parent.parent / "include"
APPEND = c.c_int64(2**63 - 1)
KIND_VIEW = 37

LOOP = """
#include <stddef.h>
#include <stridewise/stridewise.h>

/* Calls an op as a C program would, releasing each result, and then waits for the device. */
sw_status* call_loop(sw_function* op, const sw_list* arguments, sw_list* results, sw_device* device,
                     int64_t calls) {
  for (int64_t i = 0; i < calls; ++i) {
    sw_status* status = sw_list_resize(results, 0);
    if (status == NULL) status = sw_function_call(op, NULL, arguments, NULL, results);
    if (status != NULL) return status;
  }
  return sw_device_synchronize(device, SW_WAIT_FOREVER);
}
"""

OPERATORS = {
    ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide",
    ast.FloorDiv: "floor_divide", ast.Mod: "remainder", ast.Pow: "pow", ast.MatMult: "matmul",
    ast.BitAnd: "bitwise_and", ast.BitOr: "bitwise_or", ast.BitXor: "bitwise_xor",
    ast.LShift: "bitwise_left_shift", ast.RShift: "bitwise_right_shift",
    ast.USub: "negative", ast.Invert: "bitwise_invert",
    ast.Eq: "equal", ast.NotEq: "not_equal", ast.Lt: "less", ast.Gt: "greater",
}  # fmt: skip
ALIASES = {"concatenate": "concat", "cumsum": "cumulative_sum", "cumprod": "cumulative_prod"}


@dataclass
class OpCall:
    name: str
    arguments: list[Any]
    keywords: dict[str, Any] = field(default_factory=dict)


def as_op_call(text: str, arrays: dict[str, Host]) -> OpCall | None:
    """The one op that the text might be, with NumPy's values for its arguments."""

    def value(node: ast.expr) -> Any:
        return eval(ast.unparse(node), {"xp": np, **arrays})

    match [getattr(statement, "value", None) for statement in ast.parse(text).body]:
        case [ast.BinOp(left, op, right)]:
            return OpCall(OPERATORS[type(op)], [value(left), value(right)])
        case [ast.Compare(left, [comparison], [right])]:
            return OpCall(OPERATORS[type(comparison)], [value(left), value(right)])
        case [ast.UnaryOp(unary, operand)]:
            return OpCall(OPERATORS[type(unary)], [value(operand)])
        case [ast.Subscript(ast.Name() as x, ast.Name() | ast.Tuple() as key)]:
            indices = value(key)
            return OpCall("index", [value(x), indices if type(indices) is tuple else [indices]])
        case [ast.Call(ast.Attribute(ast.Name("xp"), "einsum"), [subscripts, *operands], [])]:
            return OpCall("einsum", [value(subscripts), list(map(value, operands))])
        case [ast.Call(ast.Attribute(ast.Name("xp"), name), arguments, keywords)]:
            named = {k.arg: value(k.value) for k in keywords if k.arg and k.arg != "kind"}
            return OpCall(ALIASES.get(name, name), list(map(value, arguments)), named)
        case [ast.Call(ast.Attribute(view, "copy"), [], [])]:
            return OpCall("reshape", [value(view), [-1]], {"copy": True})
    return None


class ViewInfo(c.Structure):
    _fields_ = [
        ("struct_size", c.c_uint32), ("flags", c.c_uint32), ("dtype", c.c_uint32),
        ("rank", c.c_int32), ("shape", c.POINTER(c.c_int64)), ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64), ("buffer", c.c_void_p), ("device", c.c_void_p),
    ]  # fmt: skip


class ParameterInfo(c.Structure):
    _fields_ = [
        ("struct_size", c.c_uint32), ("type", c.c_int32), ("name", c.c_char_p),
        ("default_value", c.c_char_p), ("flags", c.c_uint64),
    ]  # fmt: skip


class Handle(c.c_void_p):
    """Owns a reference."""

    library: c.CDLL

    def __del__(self) -> None:
        self.library.sw_release(self)


class Library:
    """The copy of the core that the Python package has loaded, and the loop."""

    def __init__(self) -> None:
        core = loaded_core()
        with tempfile.TemporaryDirectory() as folder:
            source, built = Path(folder, "loop.c"), Path(folder, "loop.so")
            source.write_text(LOOP)
            flags = ["-O2", "-shared", "-fPIC", f"-I{INCLUDE}", "-o", str(built)]
            compiler = os.environ.get("CC", "cc").split()
            subprocess.run([*compiler, *flags, source, core], check=True)
            Handle.library = self.functions = c.CDLL(str(built))
        self.functions.sw_status_message.restype = c.c_char_p

    def call(self, name: str, *arguments: Any) -> None:
        function = getattr(self.functions, name)
        function.restype = c.c_void_p
        if status := c.c_void_p(function(*arguments)):
            message = self.functions.sw_status_message(status).decode()
            self.functions.sw_status_release(status)
            raise RuntimeError(message)

    def make(self, name: str, *arguments: Any) -> Handle:
        self.call(name, *arguments, c.byref(handle := Handle()))
        return handle

    def dtype(self, dtype: Any) -> c.c_uint32:
        self.call("sw_dtype_parse", np.dtype(dtype).name.encode(), c.byref(code := c.c_uint32()))
        return code

    def parameters(self, op: str) -> list[str]:
        """The names of an op's parameters, or none if there is no such op."""
        names: list[str] = []
        with suppress(RuntimeError):  # which also follows the last parameter
            function = self.make("sw_op_find", op.encode())
            while True:
                info = ParameterInfo(c.sizeof(ParameterInfo))
                self.call("sw_function_parameter", function, len(names), c.byref(info))
                names.append(info.name.decode())
        return names

    def describe(self, view: Handle) -> ViewInfo:
        self.call("sw_view_describe", view, c.byref(info := ViewInfo(c.sizeof(ViewInfo))))
        return info

    def download(self, view: Handle) -> Host:
        info = self.describe(view)
        self.call("sw_dtype_name", info.dtype, c.byref(name := c.c_char_p()))
        array = np.empty(info.shape[: info.rank], (name.value or b"").decode())
        self.call("sw_view_read", view, c.c_void_p(array.ctypes.data), c.c_uint64(array.nbytes))
        return array


def int64s(values: Any) -> Any:
    return (c.c_int64 * len(values))(*values)


class Entry:
    """One device at one case. Making it raises NotImplementedError if the case is not one op."""

    def __init__(self, problem: Problem, library: Library, device: str) -> None:
        self.problem, self.library = problem, library
        call = None if problem.case.form.fused else as_op_call(problem.text, problem.arrays)
        parameters = call and library.parameters(call.name)
        if not call or not parameters:
            raise NotImplementedError
        self.flattens = call.name == "reshape"
        self.device = library.make("sw_device_get", device.encode())
        self.op = library.make("sw_op_find", call.name.encode())
        self.uploads: dict[int, Handle] = {}
        given = dict(zip(parameters, call.arguments, strict=False)) | call.keywords
        if "**on" in problem.text:
            given["device"] = self.device
        if len(call.arguments) > len(parameters) or not given.keys() <= set(parameters):
            raise NotImplementedError
        self.arguments = self.list_of([given.get(name) for name in parameters])
        self.outputs = library.make("sw_list_create")

    def view_of(self, array: Host) -> Handle:
        """The same view of a copy on the device."""
        bases = [x for x in self.problem.arrays.values() if np.may_share_memory(x, array)]
        if not bases:
            raise NotImplementedError  # Another op has computed it.
        base, dtype = bases[0], self.library.dtype(array.dtype)
        if id(base) not in self.uploads:
            data = c.c_void_p(base.ctypes.data), c.c_uint64(base.nbytes)
            self.uploads[id(base)] = self.library.make(
                "sw_view_from_host", self.device, dtype, base.ndim, int64s(base.shape), *data
            )
        whole = self.library.describe(self.uploads[id(base)])
        strides = int64s([stride // array.itemsize for stride in array.strides])
        offset = c.c_uint64(whole.byte_offset + array.ctypes.data - base.ctypes.data)
        layout = dtype, array.ndim, int64s(array.shape), strides, offset
        return self.library.make("sw_view_create", c.c_void_p(whole.buffer), *layout, 0)

    def slot_for(self, value: Any) -> tuple[str, Any]:
        """The end of the setter's name, and its argument."""
        match value:
            case None | Handle():
                return "object", value
            case np.ndarray():
                return "object", self.view_of(value)
            case list() | tuple():
                return "object", self.list_of(value)
            case bool():
                return "bool", int(value)
            case int():
                return "int64", c.c_int64(value)
            case float():
                return "float64", c.c_double(value)
            case str():
                return "string", value.encode()
        return "dtype", self.library.dtype(value)

    def list_of(self, values: Any) -> Handle:
        result = self.library.make("sw_list_create")
        for kind, value in map(self.slot_for, values):
            self.library.call(f"sw_list_set_{kind}", result, APPEND, value)
        return result

    def run(self, calls: int) -> None:
        count = c.c_int64(calls)
        self.library.call("call_loop", self.op, self.arguments, self.outputs, self.device, count)

    def results(self) -> list[Host]:
        self.run(1)
        arrays = []
        for i, expected in enumerate(self.problem.expected):
            view = self.library.make("sw_list_get_object", self.outputs, c.c_int64(i), KIND_VIEW)
            array = self.library.download(view)
            arrays.append(array.reshape(expected.shape) if self.flattens else array)
        return arrays
