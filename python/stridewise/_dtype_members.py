"""What NumPy's dtypes and scalar types have, on DType, which stands for both.

_core.pyi declares the members.
"""

from typing import Any

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._names._common import _PLACELESS
from stridewise._tracing.numbers import is_numpy_scalar, is_stand_in

_KINDS = {"bool": "b", "int": "i", "uint": "u", "complex": "c"}
_CHARS = {
    "b1": "?", "i1": "b", "i2": "h", "i4": "i", "i8": "l", "u1": "B", "u2": "H", "u4": "I",
    "u8": "L", "f2": "e", "f4": "f", "f8": "d", "c8": "F", "c16": "D",
}  # fmt: skip
_PYTHON_TYPES: dict[str, Any] = {"b": bool, "i": int, "u": int, "f": float, "c": complex}


def _kind(self: DType) -> str:
    return _KINDS.get(self.name.rstrip("0123456789"), "f")


def _numpy_has(dtype: DType) -> bool:
    return not dtype.name.startswith(("bfloat", "float8"))


def _char(self: DType) -> str:
    return _CHARS[self.str[1:]] if _numpy_has(self) else str(self.__numpy_dtype__.char)


def _code(self: DType) -> str:
    """A dtype that NumPy lacks is so many plain bytes to it."""
    order = "|" if self.itemsize == 1 else "<"
    return f"{order}{self.kind if _numpy_has(self) else 'V'}{self.itemsize}"


def _scalar_type(self: DType) -> Any:
    """NumPy's, where that is installed, since libraries pass it to `issubclass`."""
    try:
        return self.__numpy_dtype__.type
    except ImportError:
        return self


def _convert(self: DType, x: Any = 0, /) -> Array:
    """A number as a scalar that goes to the device of the arrays that it meets; an array cast."""
    kind = _PYTHON_TYPES[self.kind]
    if isinstance(x, Array):
        if x._role >= _PLACELESS:
            return _core._scalar(x, self)
        cast = _core.astype(x, self)
    elif isinstance(x, str | bytes) or x.__class__ in (bool, int, float, complex):
        # A float that is an input of a trace stays one.
        stays = self.kind in "fc" and x.__class__ is float
        return _core._scalar(x if stays else kind(x), self)
    elif is_numpy_scalar(x) or is_stand_in(x):
        return _core._scalar(_core.where(True, x, x), self)
    else:
        cast = _core._asarray(x, self, None, None)
    return cast if cast.ndim > 0 or cast._is_scalar else cast[()]


def _is_instance(self: DType, value: Any, /) -> bool:
    """Whether it is a scalar of the dtype, ours or NumPy's."""
    return (value._is_scalar if isinstance(value, Array) else is_numpy_scalar(value)) and (
        self == value.dtype
    )


_MEMBERS = {
    "kind": property(_kind),
    "char": property(_char),
    "str": property(_code),
    "type": property(_scalar_type),
    "descr": property(lambda self: [("", self.str)]),
    "byteorder": property(lambda self: "|" if self.itemsize == 1 else "="),
    "alignment": property(lambda self: self.itemsize // (2 if self.kind == "c" else 1)),
    "base": property(lambda self: self),
    "isnative": True,
    "hasobject": False,
    "shape": (),
    "ndim": 0,
    "names": None,
    "fields": None,
    "subdtype": None,
    "metadata": None,
    "__call__": _convert,
    "__instancecheck__": _is_instance,
}


def install() -> None:
    for name, member in _MEMBERS.items():
        setattr(DType, name, member)
