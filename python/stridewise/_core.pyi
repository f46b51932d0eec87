import builtins
import collections.abc
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import EllipsisType
from typing import Any, ClassVar, Protocol, Self, SupportsIndex, final

class _NumpyDType(Protocol):
    @property
    def isnative(self) -> builtins.bool: ...

class _NumpyScalar(Protocol):
    @property
    def dtype(self) -> _NumpyDType: ...
    def __float__(self) -> float: ...
    def __hash__(self) -> int: ...  # Unlike an ndarray.

class _DLPackProducer(Protocol):
    @property
    def __dlpack__(self) -> Callable[..., object]: ...

type _DTypeLike = DType | str | type | _NumpyDType
type _DeviceLike = Device | str
type _Operand = Array | complex | _NumpyScalar
type _Integers = SupportsIndex | Sequence[SupportsIndex]
type _IndexItem = SupportsIndex | slice | EllipsisType | None
type _Index = _IndexItem | tuple[_IndexItem, ...]
type _Nested = complex | _NumpyScalar | Sequence[_Nested]
type _Slot = complex | _DTypeLike | Array | Buffer | Device | List | None

__version__: str
_parameter_types: dict[str, list[int]]

@final
class DType:
    @property
    def name(self) -> str: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def __numpy_dtype__(self) -> Any: ...

bool: DType
int8: DType
int16: DType
int32: DType
int64: DType
uint8: DType
uint16: DType
uint32: DType
uint64: DType
float16: DType
bfloat16: DType
float32: DType
float64: DType
complex64: DType
complex128: DType

@final
class Device:
    def __init__(self, name: _DeviceLike | None = None) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def properties(self) -> dict[str, Any]: ...
    def trim(self) -> None: ...
    def set_memory_budget(self, size: int | None) -> None: ...

@final
class Array:
    __array_ufunc__: ClassVar[None]
    __hash__: ClassVar[None]  # type: ignore[assignment]
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def strides(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def device(self) -> Device: ...
    @property
    def ndim(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def T(self) -> Array: ...
    @property
    def mT(self) -> Array: ...
    def to_device(self, device: _DeviceLike, *, stream: None = None) -> Array: ...
    def tolist(self) -> Any: ...
    def item(self) -> Any: ...
    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> Any: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: builtins.bool | None = None,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __getitem__(self, index: _Index, /) -> Array: ...
    def __setitem__(self, index: _Index, value: Array | _Nested, /) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Array]: ...
    def __bool__(self) -> builtins.bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __complex__(self) -> complex: ...
    def __index__(self) -> int: ...
    def __neg__(self) -> Array: ...
    def __pos__(self) -> Array: ...
    def __abs__(self) -> Array: ...
    def __invert__(self) -> Array: ...
    def __eq__(self, other: _Operand, /) -> Array: ...  # type: ignore[override]
    def __ne__(self, other: _Operand, /) -> Array: ...  # type: ignore[override]
    def __lt__(self, other: _Operand, /) -> Array: ...
    def __le__(self, other: _Operand, /) -> Array: ...
    def __gt__(self, other: _Operand, /) -> Array: ...
    def __ge__(self, other: _Operand, /) -> Array: ...
    def __add__(self, other: _Operand, /) -> Array: ...
    def __radd__(self, other: _Operand, /) -> Array: ...
    def __iadd__(self, other: _Operand, /) -> Self: ...
    def __sub__(self, other: _Operand, /) -> Array: ...
    def __rsub__(self, other: _Operand, /) -> Array: ...
    def __isub__(self, other: _Operand, /) -> Self: ...
    def __mul__(self, other: _Operand, /) -> Array: ...
    def __rmul__(self, other: _Operand, /) -> Array: ...
    def __imul__(self, other: _Operand, /) -> Self: ...
    def __truediv__(self, other: _Operand, /) -> Array: ...
    def __rtruediv__(self, other: _Operand, /) -> Array: ...
    def __itruediv__(self, other: _Operand, /) -> Self: ...
    def __floordiv__(self, other: _Operand, /) -> Array: ...
    def __rfloordiv__(self, other: _Operand, /) -> Array: ...
    def __ifloordiv__(self, other: _Operand, /) -> Self: ...
    def __mod__(self, other: _Operand, /) -> Array: ...
    def __rmod__(self, other: _Operand, /) -> Array: ...
    def __imod__(self, other: _Operand, /) -> Self: ...
    def __pow__(self, other: _Operand, /) -> Array: ...
    def __rpow__(self, other: _Operand, /) -> Array: ...
    def __ipow__(self, other: _Operand, /) -> Self: ...
    def __and__(self, other: _Operand, /) -> Array: ...
    def __rand__(self, other: _Operand, /) -> Array: ...
    def __iand__(self, other: _Operand, /) -> Self: ...
    def __or__(self, other: _Operand, /) -> Array: ...
    def __ror__(self, other: _Operand, /) -> Array: ...
    def __ior__(self, other: _Operand, /) -> Self: ...
    def __xor__(self, other: _Operand, /) -> Array: ...
    def __rxor__(self, other: _Operand, /) -> Array: ...
    def __ixor__(self, other: _Operand, /) -> Self: ...
    def __lshift__(self, other: _Operand, /) -> Array: ...
    def __rlshift__(self, other: _Operand, /) -> Array: ...
    def __ilshift__(self, other: _Operand, /) -> Self: ...
    def __rshift__(self, other: _Operand, /) -> Array: ...
    def __rrshift__(self, other: _Operand, /) -> Array: ...
    def __irshift__(self, other: _Operand, /) -> Self: ...

@final
class Buffer:
    def __init__(self, size: int, device: _DeviceLike | None = None) -> None: ...
    @property
    def size(self) -> int: ...
    @property
    def device(self) -> Device: ...
    def read(self, offset: int = 0, length: int | None = None) -> bytes: ...
    def write(self, data: collections.abc.Buffer, offset: int = 0) -> None: ...
    def fill(
        self, pattern: collections.abc.Buffer, offset: int = 0, length: int | None = None
    ) -> None: ...
    def copy_to(
        self, target: Buffer, offset: int = 0, length: int | None = None, *, target_offset: int = 0
    ) -> None: ...
    def view(
        self,
        dtype: _DTypeLike,
        shape: _Integers,
        strides: _Integers | None = None,
        offset: int = 0,
        *,
        read_only: builtins.bool = False,
    ) -> Array: ...

@final
class List:
    def __init__(self, values: Iterable[_Slot] = ()) -> None: ...
    def append(self, value: _Slot) -> None: ...
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...
    def __setitem__(self, index: int, value: _Slot, /) -> None: ...
    def __iter__(self) -> Iterator[Any]: ...

class _Fused:
    def __init__(self, body: Callable[..., object], name: str, /) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

def devices(driver: str | None = None) -> list[Device]: ...
def synchronize(device: _DeviceLike | None = None, *, timeout: float | None = None) -> None: ...
def from_dlpack(
    x: _DLPackProducer, device: _DeviceLike | None = None, copy: builtins.bool | None = None
) -> Array: ...
def asarray(
    obj: _DLPackProducer | collections.abc.Buffer | _Nested,
    dtype: _DTypeLike | None = None,
    device: _DeviceLike | None = None,
    copy: builtins.bool | None = None,
) -> Array: ...

# The ops. All that follows is written by python/scripts/update_stubs.py.
# fmt: off

def abs(x: _Operand, *, out: Array | None = None) -> Array:
    """The absolute value of x."""

def add(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The sum x1 + x2."""

def argmax(x: Array, axis: _Integers | None = None, keepdims: builtins.bool = False, *, out: Array | None = None) -> Array:
    """Where the largest element first is, counting row-major within the axes."""

def argmin(x: Array, axis: _Integers | None = None, keepdims: builtins.bool = False, *, out: Array | None = None) -> Array:
    """Where the smallest element first is, counting row-major within the axes."""

def astype(x: Array, dtype: _DTypeLike, copy: builtins.bool = True, *, out: Array | None = None) -> Array:
    """x converted to a dtype. Floats saturate in integer dtypes, and NaN becomes 0."""

def bitwise_and(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The bits of x1 & x2."""

def bitwise_invert(x: _Operand, *, out: Array | None = None) -> Array:
    """The bits of ~x."""

def bitwise_left_shift(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """x1 << x2; 0 if x2 is negative or past the width."""

def bitwise_or(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The bits of x1 | x2."""

def bitwise_right_shift(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """x1 >> x2; 0 or -1 if x2 is negative or past the width."""

def bitwise_xor(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The bits of x1 ^ x2."""

def broadcast_to(x: Array, shape: _Integers, *, out: Array | None = None) -> Array:
    """A view of x repeated to fill a shape."""

def copy(x: _Operand, *, out: Array | None = None) -> Array:
    """A copy of x; with a destination, an assignment to it."""

def divide(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The true quotient x1 / x2."""

def empty(shape: _Integers, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, *, out: Array | None = None) -> Array:
    """A new array with unspecified contents."""

def equal(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """Whether x1 == x2."""

def exp(x: _Operand, *, out: Array | None = None) -> Array:
    """e to the power x."""

def floor(x: _Operand, *, out: Array | None = None) -> Array:
    """The largest whole number that does not exceed x."""

def floor_divide(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The quotient x1 / x2, rounded down; 0 for an integer divided by 0."""

def full(shape: _Integers, fill_value: _Operand, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, *, out: Array | None = None) -> Array:
    """A new array with one value throughout."""

def greater(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """Whether x1 > x2."""

def greater_equal(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """Whether x1 >= x2."""

def isnan(x: _Operand, *, out: Array | None = None) -> Array:
    """Whether x is NaN."""

def less(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """Whether x1 < x2."""

def less_equal(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """Whether x1 <= x2."""

def log(x: _Operand, *, out: Array | None = None) -> Array:
    """The natural logarithm of x."""

def logical_and(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """Whether both are nonzero."""

def logical_not(x: _Operand, *, out: Array | None = None) -> Array:
    """Whether x is zero."""

def logical_or(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """Whether either is nonzero."""

def logical_xor(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """Whether exactly one is nonzero."""

def max(x: Array, axis: _Integers | None = None, keepdims: builtins.bool = False, *, out: Array | None = None) -> Array:
    """The largest element along the axes; NaN if there is one."""

def maximum(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The larger of x1 and x2; NaN if either is."""

def mean(x: Array, axis: _Integers | None = None, keepdims: builtins.bool = False, *, out: Array | None = None) -> Array:
    """The arithmetic mean along the axes."""

def min(x: Array, axis: _Integers | None = None, keepdims: builtins.bool = False, *, out: Array | None = None) -> Array:
    """The smallest element along the axes; NaN if there is one."""

def minimum(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The smaller of x1 and x2; NaN if either is."""

def multiply(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The product x1 * x2."""

def negative(x: _Operand, *, out: Array | None = None) -> Array:
    """The negation -x."""

def not_equal(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """Whether x1 != x2."""

def ones(shape: _Integers, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, *, out: Array | None = None) -> Array:
    """A new array of ones."""

def permute_dims(x: Array, axes: _Integers, *, out: Array | None = None) -> Array:
    """A view of x with its axes in another order."""

def positive(x: _Operand, *, out: Array | None = None) -> Array:
    """A copy of x."""

def pow(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """x1 to the power x2."""

def remainder(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """What floor_divide leaves, with the sign of x2; 0 for an integer divided by 0."""

def reshape(x: Array, shape: _Integers, copy: builtins.bool | None = None, *, out: Array | None = None) -> Array:
    """x with another shape, in which one extent may be -1; a view where the strides allow."""

def sqrt(x: _Operand, *, out: Array | None = None) -> Array:
    """The square root of x."""

def square(x: _Operand, *, out: Array | None = None) -> Array:
    """The product x * x."""

def subtract(x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """The difference x1 - x2."""

def sum(x: Array, axis: _Integers | None = None, dtype: _DTypeLike | None = None, keepdims: builtins.bool = False, *, out: Array | None = None) -> Array:
    """The sum along the axes. Integers are summed in 64 bits."""

def tanh(x: _Operand, *, out: Array | None = None) -> Array:
    """The hyperbolic tangent of x."""

def where(condition: _Operand, x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """x1 where the condition is nonzero, and x2 elsewhere."""

def zeros(shape: _Integers, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, *, out: Array | None = None) -> Array:
    """A new array of zeros."""
