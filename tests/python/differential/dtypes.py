import itertools

import numpy as np

from differential import INTEGERS, VECTORS, Row

ALIASES = (
    "bool_ byte short intc int_ intp long longlong ubyte ushort uintc uint uintp ulong ulonglong "
    "half single double csingle cdouble"
)
NAMES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 "
    "complex128"
)
ABSTRACT = "generic number integer signedinteger unsignedinteger inexact floating complexfloating"
LIMITS = "eps max tiny smallest_subnormal epsneg precision nmant nexp maxexp minexp"
SIZED = [*(0, 255, 256, -128, -129, 2**63), *(1.5, 1e5, 1e50, np.inf, 1j, 1e50j, True)]


def named(xp, names):
    return [getattr(xp, name) for name in names.split()]


def for_pairs(function, firsts, seconds):
    return [str(function(*pair)) for pair in itertools.product(firsts, seconds)]


def casts(xp, casting):
    return for_pairs(lambda *pair: xp.can_cast(*pair, casting), *[named(xp, NAMES)] * 2)


def subtypes(xp, outer):
    return for_pairs(xp.issubdtype, [*named(xp, f"{NAMES} {ABSTRACT}"), np.dtype("U2")], outer)


ROWS = [
    Row(
        f"{ALIASES} {NAMES}", lambda xp: [xp.dtype(t).name for t in named(xp, f"{ALIASES} {NAMES}")]
    ),
    Row("dtype", lambda xp: [str(xp.dtype(t)) for t in ("int8", float, bool, None, np.uint8)]),
    Row("dtype", lambda xp, x: (isinstance(x.dtype, xp.dtype), xp.dtype(x.dtype) == x.dtype)),
    Row("dtype", lambda xp: xp.dtype("float33"), raises=True),
    Row(f"issubdtype {ABSTRACT}", lambda xp: subtypes(xp, named(xp, ABSTRACT))),
    Row("issubdtype", lambda xp: subtypes(xp, [np.floating, np.integer, float, xp.int8])),
    Row("issubdtype", lambda xp: xp.issubdtype(xp.int8, str)),
    Row("floating", lambda xp, x: [isinstance(x.sum(), kind) for kind in named(xp, ABSTRACT)]),
    Row("floating", lambda xp, x: [isinstance(v, xp.floating) for v in (x, 1.0, np.float32(1))]),
    Row("integer", lambda xp, x: issubclass(x.dtype.type, xp.integer), VECTORS),
    Row("isscalar", lambda xp, x: [xp.isscalar(v) for v in (x, x.sum(), 1, "a", [1], np.True_)]),
    Row("promote_types", lambda xp: for_pairs(xp.promote_types, *[named(xp, NAMES)] * 2)),
    Row("result_type", lambda xp, x: str(xp.result_type(x, 1.5, xp.int8))),
    Row("isdtype", lambda xp, x: xp.isdtype(x.dtype, ("bool", "integral"))),
    Row("common_type", lambda xp, x: xp.dtype(xp.common_type(x, x[None])).name),
    Row("min_scalar_type", lambda xp: [xp.min_scalar_type(v).name for v in SIZED], fused=False),
    Row("can_cast", lambda xp: [casts(xp, rule) for rule in ("no", "safe", "same_kind", "unsafe")]),
    Row("finfo", lambda xp, x: [float(limit) for limit in named(xp.finfo(x.dtype), LIMITS)]),
    Row("finfo", lambda xp: float(xp.finfo(float).resolution)),
    Row("iinfo", lambda xp, x: named(xp.iinfo(x.dtype), "min max bits"), INTEGERS),
    Row("astype", lambda xp, x: xp.astype(x, xp.float32, copy=False)),
    Row(
        "issubdtype",
        lambda xp: for_pairs(
            xp.issubdtype, [str, "M8[s]", ">f8", np.longdouble], [str, np.datetime64, xp.floating]
        ),
    ),
]
