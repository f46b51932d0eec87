"""NumPy's other names for dtypes, its abstract types, and questions about both."""

from __future__ import annotations

import math
import numbers
import sys
from typing import Any

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._names._common import ArrayLike, as_array
from stridewise._names._forms import numpy_form
from stridewise._names._operands import allows_cast
from stridewise._tracing.numbers import is_numpy_scalar

__all__ = [
    "bool_",
    "byte",
    "cdouble",
    "common_type",
    "complexfloating",
    "csingle",
    "double",
    "dtype",
    "floating",
    "generic",
    "half",
    "inexact",
    "int_",
    "intc",
    "integer",
    "intp",
    "isscalar",
    "issubdtype",
    "long",
    "longlong",
    "min_scalar_type",
    "number",
    "promote_types",
    "short",
    "signedinteger",
    "single",
    "ubyte",
    "uint",
    "uintc",
    "uintp",
    "ulong",
    "ulonglong",
    "unsignedinteger",
    "ushort",
]

dtype = DType
bool_ = _core.bool
byte, short, intc = _core.int8, _core.int16, _core.int32
int_ = intp = long = longlong = _core.int64
ubyte, ushort, uintc = _core.uint8, _core.uint16, _core.uint32
uint = uintp = ulong = ulonglong = _core.uint64
half, single, double = _core.float16, _core.float32, _core.float64
csingle, cdouble = _core.complex64, _core.complex128

# The kinds of dtypes that each abstract type stands for, as the letters of `dtype.kind`.
_KINDS = {
    "generic": "buifc",
    "number": "uifc",
    "integer": "ui",
    "signedinteger": "i",
    "unsignedinteger": "u",
    "inexact": "fc",
    "floating": "f",
    "complexfloating": "c",
}


class _AbstractType(type):
    """Its instances are the scalars of some kinds, ours and NumPy's."""

    def __instancecheck__(cls, value: Any) -> bool:
        is_scalar = value._is_scalar if isinstance(value, Array) else is_numpy_scalar(value)
        return is_scalar and issubdtype(value.dtype, cls)

    def __subclasscheck__(cls, other: Any) -> bool:
        is_numpys = getattr(other, "__module__", None) == "numpy"
        return (is_numpys or isinstance(other, DType | _AbstractType)) and issubdtype(other, cls)

    def __call__(cls, *args: object) -> None:
        raise TypeError(f"{cls.__name__} is abstract; call a dtype such as float32")


class generic(metaclass=_AbstractType):
    """Any scalar."""


class number(generic):
    """Any scalar but a bool."""


class integer(number):
    """A signed or unsigned integer."""


class signedinteger(integer):
    """From int8 to int64."""


class unsignedinteger(integer):
    """From uint8 to uint64."""


class inexact(number):
    """A real or complex float."""


class floating(inexact):
    """A real float of any width."""


class complexfloating(inexact):
    """A complex float of any width."""


def _abstract_kinds(value: object) -> str | None:
    is_abstract = isinstance(value, type) and value.__module__.startswith(("numpy", "stridewise"))
    return _KINDS.get(value.__name__) if is_abstract else None  # type: ignore[attr-defined]


def _in_numpy(value: Any) -> Any:
    is_ours = isinstance(value, _AbstractType)
    return getattr(sys.modules["numpy"], value.__name__) if is_ours else value


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Whether a dtype is another, or is among those of an abstract type such as `floating`."""
    inner, outer = _abstract_kinds(arg1), _abstract_kinds(arg2)
    if inner is not None:
        return outer is not None and set(inner) <= set(outer)
    try:
        return DType(arg1) == DType(arg2) if outer is None else DType(arg1).kind in outer
    except TypeError:
        if "numpy" not in sys.modules:
            raise
    # NumPy has more dtypes, such as those of strings and dates, and so must answer for them.
    return bool(sys.modules["numpy"].issubdtype(_in_numpy(arg1), _in_numpy(arg2)))


def isscalar(element: object) -> bool:
    """Whether it is a number, a string, or a scalar such as `x[0]` and `x.sum()`."""
    return isinstance(element, numbers.Number | str | bytes | generic)


def promote_types(type1: Any, type2: Any) -> DType:
    """The smallest dtype to which both can be cast safely."""
    return _core.result_type(DType(type1), DType(type2))


def common_type(*arrays: ArrayLike) -> DType:
    """The inexact dtype that suits all the arrays, with integers counting as float64."""
    dtypes = [as_array(x).dtype for x in arrays]
    if _core.bool in dtypes:
        raise TypeError("common_type: takes no arrays of bools")
    return _core.result_type(half, *(each if each.kind in "fc" else double for each in dtypes))


def min_scalar_type(a: ArrayLike, /) -> DType:
    """The smallest dtype whose range holds a scalar; for any other array, its own."""
    x = as_array(a)
    if x.ndim > 0 or x.dtype == _core.bool:
        return x.dtype
    value = x.item()
    if isinstance(value, int):
        integers = (byte, short, intc, long) if value < 0 else (ubyte, ushort, uintc, ulong)
        return next(t for t in integers if _core.iinfo(t).min <= value <= _core.iinfo(t).max)
    largest = max(
        (abs(part) for part in (value.real, value.imag) if math.isfinite(part)), default=0
    )
    floats = (csingle, cdouble) if isinstance(value, complex) else (half, single, double)
    return next(each for each in floats if largest <= _core.finfo(each).max)


@numpy_form("result_type", refusals=True)
def _result_type(*arrays_and_dtypes: Any) -> DType:
    """Another library's array counts as its dtype."""
    return _core.result_type(
        *(
            x.dtype if hasattr(x, "__dlpack__") and not isinstance(x, Array | type) else x
            for x in arrays_and_dtypes
        )
    )


@numpy_form("can_cast")
def _can_cast(from_: Any, to: Any, casting: str = "safe") -> bool:
    source = from_.dtype if isinstance(from_, Array) else DType(from_)
    return allows_cast(source, DType(to), casting)


def _add_limits() -> None:
    """NumPy's further attributes of finfo, which all follow from the standard's."""
    limits: dict[str, Any] = {
        "tiny": lambda self: self.smallest_normal,
        "smallest_subnormal": lambda self: self.smallest_normal * self.eps,
        "epsneg": lambda self: self.eps / 2,
        "precision": lambda self: int(-math.log10(self.eps)),
        "resolution": lambda self: 10.0**-self.precision,
        "nmant": lambda self: -int(math.log2(self.eps)),
        "nexp": lambda self: self.bits - self.nmant - (self.min < 0),
        "maxexp": lambda self: math.frexp(self.max)[1],
        "minexp": lambda self: int(math.log2(self.smallest_normal)),
    }
    for name, limit in limits.items():
        setattr(_core._ops["finfo"][3], name, property(limit))


_add_limits()
