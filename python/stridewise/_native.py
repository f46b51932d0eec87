"""`native_kernel`, which makes a kernel of SPIR-V, OpenCL C, PTX, a cubin or a C function."""

import functools
import os
import sys
from collections.abc import Buffer, Mapping, Sequence
from typing import Any

from stridewise._core import _Kernel

# Kept for good, since the trace of a fused function may outlive the kernel that it calls.
_FUNCTIONS: dict[int, object] = {}


class NativeKernel:
    """A device's own code. Call it with its arguments, a grid and perhaps a workgroup size."""

    def __init__(self, fields: dict[str, Any]) -> None:
        """The fields are the keywords of `native_kernel`, as plain values."""
        self._fields = fields
        self._compiled = _Kernel.native(fields)
        self.__name__ = self._compiled.name

    def __call__(
        self,
        *arguments: Any,
        grid: int | Sequence[int],
        workgroup: int | Sequence[int] | None = None,
    ) -> None:
        self._compiled.dispatch(tuple(map(_unbox, arguments)), grid, workgroup)

    def __reduce__(self) -> tuple[Any, ...]:
        if "function" in self._fields:
            raise TypeError("a function's address cannot be pickled; make the kernel of a library")
        return functools.partial(native_kernel, **self._fields), ()

    def __repr__(self) -> str:
        return f"<native kernel {self.__name__}>"


def _unbox(value: Any) -> Any:
    """A NumPy scalar is a number here, since the code says what type it takes."""
    numpy = sys.modules.get("numpy")
    return value.item() if numpy and isinstance(value, numpy.generic) else value


def _address(function: Any) -> int:
    import ctypes  # Slow to import, and rarely needed.

    if isinstance(function, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        address = ctypes.cast(function, ctypes.c_void_p).value or 0
        _FUNCTIONS[address], function = function, address
    if type(function) is not int:
        raise TypeError(f"function must be an address or of ctypes, not {type(function).__name__}")
    if not 0 < function <= 2 * sys.maxsize + 1:
        raise ValueError(f"{function} is not the address of a function")
    return function


def _modules(spirv: Buffer | Sequence[Buffer]) -> list[bytes]:
    modules: Sequence[Any] = spirv if isinstance(spirv, list | tuple) else [spirv]
    if not all(isinstance(module, Buffer) for module in modules):
        raise TypeError("spirv must be the bytes of a module, or a list of those")
    return [bytes(module) for module in modules]


def native_kernel(
    *,
    spirv: Buffer | Sequence[Buffer] | None = None,
    opencl_c: str | None = None,
    ptx: str | None = None,
    cubin: Buffer | None = None,
    function: Any = None,
    library: str | os.PathLike[str] | None = None,
    entry: str | None = None,
    constants: Mapping[str | int, float] | None = None,
    signature: str | None = None,
) -> NativeKernel:
    """Makes a kernel of exactly one of: SPIR-V, OpenCL C, PTX, a cubin, a C function, a library.

    `entry` names the kernel among several, or the library's symbol. `constants` sets SPIR-V's
    specialisation constants, by name or number. PTX, a cubin and a C function need a `signature`
    such as "const float32* x, float32* out, int64 n".
    """
    fields: dict[str, Any] = {
        "opencl_c": opencl_c,
        "ptx": ptx,
        "entry": entry,
        "signature": signature,
    }
    if cubin is not None:
        fields["cubin"] = bytes(memoryview(cubin))
    if spirv is not None:
        fields["spirv"] = _modules(spirv)
    if function is not None:
        fields["function"] = _address(function)
    if library is not None:
        fields["library"] = os.fsdecode(library)
    if constants:
        fields["constants"] = {_unbox(key): _unbox(value) for key, value in constants.items()}
    given = {key: value for key, value in fields.items() if value is not None}
    return NativeKernel(given)
