"""NumPy's functions on Arrays: each runs as our op, or raises TypeError. None converts an Array.

NumPy is imported already whenever it calls any of this.
"""

import functools
import math
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any

from stridewise import _core, _methods
from stridewise._core import Array, DType
from stridewise._exchange import asarray
from stridewise._tracing.numbers import TracedNumber

# Ufuncs that we know by another name. The others have their op's.
_UFUNCS = {
    "absolute": "abs",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "conjugate": "conj",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "power": "pow",
    "right_shift": "bitwise_right_shift",
    "rint": "round",
}

_UFUNC_METHODS = {
    "add.reduce": "sum",
    "multiply.reduce": "prod",
    "maximum.reduce": "max",
    "minimum.reduce": "min",
    "logical_and.reduce": "all",
    "logical_or.reduce": "any",
    "add.accumulate": "cumulative_sum",
    "multiply.accumulate": "cumulative_prod",
}

# By NumPy's names: what we call, and then NumPy's parameters in their order, each with our name
# for it if that differs. "." is the Array's method and "=" our function of the same name; other
# names are adapters below, or else our functions.
_FUNCTIONS = {
    "sum prod mean": ". a:self axis dtype out keepdims",
    "std var": ". a:self axis dtype out ddof keepdims correction:ddof",
    "max min all any argmax argmin": ". a:self axis out keepdims",
    "amax": "max a:x axis out keepdims",
    "amin": "min a:x axis out keepdims",
    "cumsum cumprod": ". a:self axis dtype out",
    "ravel copy": ". a:self order",
    "nonzero": ". a:self",
    "squeeze argsort": ". a:self axis",
    "swapaxes": ". a:self axis1 axis2",
    "take": ". a:self indices axis out mode",
    "dot": ". a:self b out",
    "clip": "= a:x a_min:min a_max:max out",
    "round around": "round a:x decimals out",
    "real imag": "= val:x",
    "astype": "= x dtype",
    "reshape": "= a:x shape order",
    "transpose": "_transpose a axes",
    "matrix_transpose unstack cumulative_sum cumulative_prod": "= x",
    "unique_all unique_counts unique_inverse unique_values": "= x",
    "concatenate": "concat arrays axis out",
    "stack": "= arrays axis out",
    "broadcast_to": "= array:x shape subok",
    "expand_dims count_nonzero sort": "= a:x axis",
    "moveaxis": "= a:x source destination",
    "flip": "= m:x axis",
    "roll": "= a:x shift axis",
    "tile": "= A:x reps:repetitions",
    "repeat": "= a:x repeats axis",
    "pad": "= array:x pad_width mode",
    "tril triu": "= m:x k",
    "diff": "= a:x n axis prepend append",
    "tensordot": "= a:x1 b:x2 axes",
    "take_along_axis": "= arr:x indices axis",
    "searchsorted": "= a:x1 v:x2 side sorter",
    "isin": "= element:x1 test_elements:x2 assume_unique invert",
    "unravel_index": "_unravel_index indices shape order",
    "ravel_multi_index": "_ravel_multi_index multi_index dims mode order",
    "where": "_where condition x y",
    "zeros_like ones_like": "_like a dtype order subok shape",
    "empty_like": "_like prototype:a dtype order subok shape",
    "full_like": "_like a fill_value dtype order subok shape",
    "shape ndim size": "_attribute a",
    "iscomplexobj": "_is_complex x",
    "isrealobj": "_is_real x",
}
_VARIADIC = ("broadcast_arrays", "meshgrid", "result_type")

# What `like=` can make: on that array's device.
_CREATORS = {
    "asarray asanyarray": "_asarray a:obj dtype order",
    "array": "_array object:obj dtype",
    "zeros ones empty": "= shape dtype order",
    "full": "= shape fill_value dtype order",
    "eye": "= N:n_rows M:n_cols k dtype order",
    "arange": "= start stop step dtype",
}

# The values of NumPy's keywords that ask for nothing, and are dropped.
_NEUTRAL: dict[str, tuple[object, ...]] = {
    "assume_unique": (False, True),
    "casting": ("same_kind",),
    "decimals": (0,),
    "dtype": (None,),
    "kind": (None, "quicksort", "mergesort", "heapsort", "stable"),
    "mode": ("raise",),
    "order": (None, "C"),
    "out": (None,),
    "subok": (False, True),
    "where": (True,),
}


def _transpose(a: Array, axes: Any = None) -> Array:
    return a.transpose(axes)


def _where(condition: Array, x: Any = None, y: Any = None) -> Any:
    return _core.nonzero(condition) if x is None and y is None else _core.where(condition, x, y)


def _like(name: str, a: Array, shape: Any = None, **keywords: Any) -> Any:
    if keywords.get("order") in ("K", "A"):
        del keywords["order"]
    if shape is None:
        return getattr(_core, name)(a, **keywords)
    keywords = {"dtype": a.dtype, "device": a.device} | keywords
    return getattr(_core, name.removesuffix("_like"))(shape, **keywords)


def _array(obj: Any, copy: bool | None = True, ndmin: int = 0, **keywords: Any) -> Array:
    x = asarray(obj, copy=copy, **keywords)
    return x if x.ndim >= ndmin else x[(None,) * (ndmin - x.ndim)]


def _checked(indices: Any, size: int) -> Array:
    x = asarray(indices)
    if not _core.isdtype(x.dtype, "integral"):
        raise TypeError(f"indices must be integers, not {x.dtype}")
    x = _core.astype(x, _core.int64, copy=False)
    if _core.any((x < 0) | (x >= size)):
        raise ValueError(f"an index is out of range for the size {size}")
    return x


def _unravel_index(indices: Array, shape: Sequence[int]) -> tuple[Array, ...]:
    flat = _checked(indices, math.prod(shape))
    return tuple(flat // math.prod(shape[i + 1 :]) % size for i, size in enumerate(shape))


def _ravel_multi_index(multi_index: Sequence[Array], dims: Sequence[int]) -> Any:
    flat: Any = 0
    for indices, size in zip(multi_index, dims, strict=True):
        flat = flat * size + _checked(indices, size)
    return flat


def _resolve(target: str, name: str) -> Callable[..., Any]:
    adapters: dict[str, Callable[..., Any]] = {
        "_transpose": _transpose,
        "_where": _where,
        "_unravel_index": _unravel_index,
        "_ravel_multi_index": _ravel_multi_index,
        "_array": _array,
        "_asarray": asarray,
        "_like": functools.partial(_like, name),
        "_attribute": lambda a: getattr(a, name),
        "_is_complex": lambda x: _core.isdtype(x.dtype, "complex floating"),
        "_is_real": lambda x: not _core.isdtype(x.dtype, "complex floating"),
    }
    if target in adapters:
        return adapters[target]
    return getattr(Array if target == "." else _core, name if target in ".=" else target)  # type: ignore[no-any-return]


@functools.cache
def _find(function: Callable[..., Any]) -> tuple[Callable[..., Any], dict[str, str], bool] | None:
    """What to call, the names of the parameters, and whether it creates an array."""
    name = function.__name__
    if getattr(sys.modules["numpy"], name, None) is not function:
        return None  # A namesake in numpy.linalg, for one.
    for table in (_FUNCTIONS, _CREATORS):
        for names, row in table.items():
            if name in names.split():
                target, *parameters = row.split()
                ours = {item.partition(":")[0]: item.rpartition(":")[2] for item in parameters}
                return _resolve(target, name), ours, table is _CREATORS
    return None


def _is_neutral(keyword: str, value: object) -> bool:
    if value is getattr(sys.modules["numpy"], "_NoValue", ...):
        return True
    return isinstance(value, int | str | None) and value in _NEUTRAL.get(keyword, ())


def _is_foreign(kind: type, protocol: str) -> bool:
    """Whether it is a third library's array, which may know what to do with ours."""
    known = issubclass(kind, (Array, TracedNumber, sys.modules["numpy"].ndarray))
    return not known and hasattr(kind, protocol)


def _operand(value: Any) -> Any:
    """NumPy turns its scalars into arrays of rank 0 before it compares them."""
    is_scalar = type(value) is sys.modules["numpy"].ndarray and value.ndim == 0
    return value[()] if is_scalar else value


def _in_dtype(ufunc: Any, operands: list[Any], dtype: Any) -> list[Any]:
    """A ufunc's `dtype` is its result's. NumPy says which operands give that, or refuses."""
    numpy = sys.modules["numpy"]
    given = [
        x.__class__ if x.__class__ in (int, float, complex) else _dtype_of(x) for x in operands
    ]
    signature = (None,) * ufunc.nin + (numpy.dtype(dtype),)
    wanted = ufunc.resolve_dtypes((*given, None), signature=signature)
    return [
        _core.astype(x, kind, copy=False) if isinstance(x, Array) else kind.type(x)
        for x, kind in zip(operands, wanted, strict=False)
    ]


def _dtype_of(value: Any) -> Any:
    return sys.modules["numpy"].dtype(getattr(value, "dtype", type(value)))


def _kind(dtype: DType) -> str:
    kinds = {"bool": "b", "signed integer": "i", "unsigned integer": "u", "complex floating": "c"}
    return next((letter for kind, letter in kinds.items() if _core.isdtype(dtype, kind)), "f")


def array_function(
    self: Array,
    function: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> Any:
    if any(_is_foreign(kind, "__array_function__") for kind in types):
        return NotImplemented
    if function.__name__ in _VARIADIC:
        given = {key: value for key, value in kwargs.items() if not _is_neutral(key, value)}
        return getattr(_core, function.__name__)(*args, **given)
    found = _find(function)
    if found is None or len(args) > len(found[1]):
        return NotImplemented
    target, ours, creates = found
    given = dict(zip(ours, args, strict=False)) | kwargs
    if function.__name__.endswith("_like") and given.get("order") == "C":
        # With a shape of its own, the result is row-major rather than like its model.
        given["shape"] = self.shape if given.get("shape") is None else given["shape"]
    keywords = {ours.get(key, key): x for key, x in given.items() if not _is_neutral(key, x)}
    if not isinstance(keywords.get("self", self), Array):
        return NotImplemented
    if creates and keywords.get("device") is None:
        keywords["device"] = self.device
    return target(**keywords)


def array_ufunc(self: Array, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
    outputs = kwargs.pop("out", (None,))
    if any(_is_foreign(type(item), "__array_ufunc__") for item in (*inputs, *outputs)):
        return NotImplemented
    name = ufunc.__name__
    is_numpys = getattr(sys.modules["numpy"], name, None) is ufunc
    if len(outputs) > 1 or not (is_numpys or name == "erf"):
        return NotImplemented
    keywords = {key: value for key, value in kwargs.items() if not _is_neutral(key, value)}
    operands = [_operand(item) for item in inputs]
    if (name, method) == ("add", "at"):
        x, indices, values = operands
        if isinstance(indices, tuple) or not isinstance(x, Array):
            return NotImplemented
        _core.index_add(x, _methods.index_array(indices, x), values)
        return None
    if method == "__call__":
        name = _UFUNCS.get(name, name)
        if "dtype" in keywords:
            operands = _in_dtype(ufunc, operands, keywords.pop("dtype"))
    else:
        name = _UFUNC_METHODS.get(f"{name}.{method}")
        keywords.setdefault("axis", 0)
    if name not in _core._ops:
        return NotImplemented
    return getattr(_core, name)(*operands, **keywords, out=outputs[0])


def install() -> None:
    Array.__array_function__ = array_function  # type: ignore[method-assign]
    Array.__array_ufunc__ = array_ufunc  # type: ignore[method-assign]
    # What Dask reads off any array and dtype. The priority is that of CuPy's arrays.
    Array.__array_priority__ = 100.0
    DType.kind = property(_kind)  # type: ignore[assignment,method-assign]
    DType.type = property(lambda self: self.__numpy_dtype__.type)  # type: ignore[assignment,method-assign]
