# NumPy's form of an op takes all that the op does, and more.
# mypy: disable-error-code="overload-overlap, overload-cannot-match"

import builtins
import collections.abc
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import EllipsisType, ModuleType
from typing import (
    Any,
    BinaryIO,
    ClassVar,
    NamedTuple,
    Protocol,
    Self,
    SupportsIndex,
    final,
    overload,
)

from stridewise._names._ufunc import ufunc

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
type _Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]
type _Operand = Array | _Nested
type _Integers = SupportsIndex | Sequence[SupportsIndex]
type _Real = Array | float | _NumpyScalar
type _Axes = _Integers | None
type _Anything = _Operand | _DTypeLike | Sequence[_Anything]
type _Nested = complex | _NumpyScalar | _DLPackProducer | Sequence[_Nested]
type _IndexArray = SupportsIndex | _DLPackProducer | Sequence[_IndexArray]
type _IndexItem = _IndexArray | slice | EllipsisType | None
type _Index = _IndexItem | tuple[_IndexItem, ...]
type _Slot = complex | _DTypeLike | Array | Buffer | Device | List | None

__version__: str
# For each op: its parameters' types, its results' count and kind, and their named tuple or None.
_ops: dict[str, tuple[list[int], int, int, Any]]

def _scalar(number: Any, dtype: DType, /) -> Array: ...
def _set_scalar_classes(classes: tuple[type, ...], /) -> None: ...
def _set_form(
    op: str,
    form: Callable[..., Any],
    takes_refusals: builtins.bool,
    takes_labelled: builtins.bool,
    /,
) -> None: ...
def _is_labelled(value: object, /) -> builtins.bool: ...

class _OpObject:
    def __init__(self, op: str, /) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

@final
class DType:
    def __init__(self, dtype: _DTypeLike | None) -> None: ...
    @property
    def name(self) -> builtins.str: ...
    @property
    def itemsize(self) -> int: ...
    @property
    def kind(self) -> builtins.str: ...
    @property
    def char(self) -> builtins.str: ...
    @property
    def type(self) -> Any: ...
    @property
    def __numpy_dtype__(self) -> Any: ...
    @property
    def str(self) -> builtins.str: ...
    @property
    def descr(self) -> list[tuple[builtins.str, builtins.str]]: ...
    @property
    def byteorder(self) -> builtins.str: ...
    @property
    def alignment(self) -> int: ...
    @property
    def base(self) -> DType: ...
    isnative: ClassVar[builtins.bool]
    hasobject: ClassVar[builtins.bool]
    shape: ClassVar[tuple[()]]
    ndim: ClassVar[int]
    names: ClassVar[None]
    fields: ClassVar[None]
    subdtype: ClassVar[None]
    metadata: ClassVar[None]
    def __call__(self, x: Any = 0, /) -> Any: ...
    def __instancecheck__(self, value: object, /) -> builtins.bool: ...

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
float8_e3m4: DType
float8_e4m3: DType
float8_e4m3b11fnuz: DType
float8_e4m3fn: DType
float8_e4m3fnuz: DType
float8_e5m2: DType
float8_e5m2fnuz: DType
float8_e8m0fnu: DType

@final
class Device:
    def __init__(self, name: _DeviceLike | None = None) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def properties(self) -> dict[str, Any]: ...
    def trim(self) -> None: ...
    def set_memory_budget(self, size: int | None) -> None: ...
    def native_handle(self, kind: str) -> int: ...
    def close(self) -> None: ...

@final
class Array:
    __array_priority__: ClassVar[float]
    __dlpack_c_exchange_api__: ClassVar[object]
    def __init__(
        self,
        shape: _Integers,
        dtype: _DTypeLike | None = None,
        buffer: collections.abc.Buffer | None = None,
        offset: int = 0,
        strides: None = None,
        order: str | None = None,
    ) -> None: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @shape.setter
    def shape(self, shape: _Integers) -> None: ...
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
    @property
    def itemsize(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def real(self) -> Array: ...
    @real.setter
    def real(self, values: _Nested) -> None: ...
    @property
    def imag(self) -> Array: ...
    @imag.setter
    def imag(self, values: _Nested) -> None: ...
    @property
    def flat(self) -> Any: ...
    @flat.setter
    def flat(self, values: _Nested) -> None: ...
    @property
    def _is_scalar(self) -> builtins.bool: ...
    @property
    def _is_placeholder(self) -> builtins.bool: ...
    @property
    def _is_size(self) -> builtins.bool: ...
    def _size_text(self) -> str: ...
    @property
    def _role(self) -> int: ...
    def _signature(self) -> bytes: ...
    @property
    def _is_read_only(self) -> builtins.bool: ...
    def _alias(
        self,
        dtype: _DTypeLike,
        shape: _Integers,
        strides: _Integers | None = None,
        read_only: builtins.bool = False,
    ) -> Array: ...
    def _become(self, other: Array, /) -> None: ...
    def _view_as(self, dtype: DType, /) -> Array: ...
    def _view_at(self, indices: list[Array | None], /) -> Array: ...
    def _note_if_view_of(self, source: Array, /) -> None: ...
    @property
    def _buffer_id(self) -> int: ...
    @property
    def _recipe(self) -> tuple[Array, Array, list[Array | None]] | None: ...
    @property
    def base(self) -> Array | None: ...
    @property
    def numerator(self) -> int: ...
    @property
    def denominator(self) -> int: ...
    @property
    def flags(self) -> Any: ...
    def setflags(self, write: builtins.bool | None = None) -> None: ...
    def view(self, dtype: _DTypeLike | None = None, type: builtins.type | None = None) -> Array: ...
    def __hash__(self) -> int: ...
    def __round__(self, ndigits: int | None = None, /) -> Any: ...
    def __floor__(self) -> int: ...
    def __ceil__(self) -> int: ...
    def __trunc__(self) -> int: ...
    def is_integer(self) -> builtins.bool: ...
    def as_integer_ratio(self) -> tuple[int, int]: ...
    def _to_device(self, device: _DeviceLike) -> Array: ...
    def __buffer__(self, flags: int, /) -> memoryview: ...
    def __release_buffer__(self, buffer: memoryview, /) -> None: ...
    def _export(self, *arguments: object) -> Any: ...
    def to_device(self, device: _DeviceLike, *, stream: None = None) -> Array: ...
    def to_numpy(self) -> Any: ...
    def tolist(self) -> Any: ...
    def item(self) -> Any: ...
    def tobytes(self, order: str = "C") -> bytes: ...
    def copy(self, order: str = "C") -> Array: ...
    def astype(
        self,
        dtype: _DTypeLike,
        order: str = "K",
        casting: str = "unsafe",
        subok: builtins.bool = True,
        copy: builtins.bool = True,
    ) -> Array: ...
    def fill(self, value: _Operand) -> None: ...
    def reshape(
        self, *shape: _Integers, order: str = "C", copy: builtins.bool | None = None
    ) -> Array: ...
    def ravel(self, order: str = "C") -> Array: ...
    def flatten(self, order: str = "C") -> Array: ...
    def squeeze(self, axis: _Axes = None) -> Array: ...
    def transpose(self, *axes: _Axes) -> Array: ...
    def swapaxes(self, axis1: int, axis2: int) -> Array: ...
    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array: ...
    def trace(
        self,
        offset: int = 0,
        axis1: int = 0,
        axis2: int = 1,
        dtype: _DTypeLike | None = None,
        out: Array | None = None,
    ) -> Array: ...
    def take(
        self,
        indices: _IndexArray,
        axis: int | None = None,
        out: Array | None = None,
        mode: str = "raise",
    ) -> Array: ...
    def put(self, ind: _IndexArray, v: _Nested, mode: str = "raise") -> None: ...
    def choose(self, choices: _Nested, out: Array | None = None, mode: str = "raise") -> Array: ...
    def compress(
        self, condition: _Nested, axis: int | None = None, out: Array | None = None
    ) -> Array: ...
    def repeat(self, repeats: _IndexArray, axis: int | None = None) -> Array: ...
    def nonzero(self) -> tuple[Array, ...]: ...
    def conj(self) -> Array: ...
    def conjugate(self) -> Array: ...
    def round(self, decimals: int = 0, out: Array | None = None) -> Array: ...
    def clip(
        self, min: _Operand | None = None, max: _Operand | None = None, out: Array | None = None
    ) -> Array: ...
    def dot(self, b: _Nested, out: Array | None = None) -> Array: ...
    def partition(
        self, kth: _Integers, axis: int = -1, kind: str = "introselect", order: None = None
    ) -> None: ...
    def sort(
        self,
        axis: int = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: builtins.bool | None = None,
        descending: builtins.bool = False,
    ) -> None: ...
    def argpartition(
        self, kth: _Integers, axis: int | None = -1, kind: str = "introselect", order: None = None
    ) -> Array: ...
    def argsort(
        self,
        axis: int | None = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: builtins.bool | None = None,
        descending: builtins.bool = False,
    ) -> Array: ...
    def searchsorted(
        self, v: _Nested, side: str = "left", sorter: _IndexArray | None = None
    ) -> Array: ...
    def cumsum(
        self, axis: int | None = None, dtype: _DTypeLike | None = None, out: Array | None = None
    ) -> Array: ...
    def cumprod(
        self, axis: int | None = None, dtype: _DTypeLike | None = None, out: Array | None = None
    ) -> Array: ...
    def sum(
        self,
        axis: _Axes = None,
        dtype: _DTypeLike | None = None,
        out: Array | None = None,
        keepdims: builtins.bool = False,
        initial: _Operand | None = None,
        where: _Nested = True,
    ) -> Array: ...
    def prod(
        self,
        axis: _Axes = None,
        dtype: _DTypeLike | None = None,
        out: Array | None = None,
        keepdims: builtins.bool = False,
        initial: _Operand | None = None,
        where: _Nested = True,
    ) -> Array: ...
    def mean(
        self,
        axis: _Axes = None,
        dtype: _DTypeLike | None = None,
        out: Array | None = None,
        keepdims: builtins.bool = False,
        *,
        where: _Nested = True,
    ) -> Array: ...
    def var(
        self,
        axis: _Axes = None,
        dtype: _DTypeLike | None = None,
        out: Array | None = None,
        ddof: float = 0,
        keepdims: builtins.bool = False,
        *,
        where: _Nested = True,
        mean: _Nested | None = None,
    ) -> Array: ...
    def std(
        self,
        axis: _Axes = None,
        dtype: _DTypeLike | None = None,
        out: Array | None = None,
        ddof: float = 0,
        keepdims: builtins.bool = False,
        *,
        where: _Nested = True,
        mean: _Nested | None = None,
    ) -> Array: ...
    def min(
        self,
        axis: _Axes = None,
        out: Array | None = None,
        keepdims: builtins.bool = False,
        initial: _Operand | None = None,
        where: _Nested = True,
    ) -> Array: ...
    def max(
        self,
        axis: _Axes = None,
        out: Array | None = None,
        keepdims: builtins.bool = False,
        initial: _Operand | None = None,
        where: _Nested = True,
    ) -> Array: ...
    def argmin(
        self, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False
    ) -> Array: ...
    def argmax(
        self, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False
    ) -> Array: ...
    def all(
        self,
        axis: _Axes = None,
        out: Array | None = None,
        keepdims: builtins.bool = False,
        *,
        where: _Nested = True,
    ) -> Array: ...
    def any(
        self,
        axis: _Axes = None,
        out: Array | None = None,
        keepdims: builtins.bool = False,
        *,
        where: _Nested = True,
    ) -> Array: ...
    def dumps(self) -> bytes: ...
    def dump(self, file: _Path | BinaryIO) -> None: ...
    def tofile(self, fid: _Path | BinaryIO, /, sep: str = "", format: str = "%s") -> None: ...
    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType: ...
    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any: ...
    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any: ...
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
    def __setitem__(self, index: _Index, value: _Nested, /) -> None: ...
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Array]: ...
    def __contains__(self, value: _Operand, /) -> builtins.bool: ...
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
    def __divmod__(self, other: _Operand, /) -> tuple[Array, Array]: ...
    def __rdivmod__(self, other: _Operand, /) -> tuple[Array, Array]: ...
    def __matmul__(self, other: Array, /) -> Array: ...
    def __rmatmul__(self, other: Array, /) -> Array: ...
    def __imatmul__(self, other: Array, /) -> Self: ...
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
    @staticmethod
    def wrap_native(
        size: int,
        device: _DeviceLike | None,
        /,
        *,
        read_only: builtins.bool = False,
        owner: object = None,
        **handles: int,
    ) -> Buffer: ...
    def native_handle(self, kind: str) -> int: ...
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

def _current_regions() -> Any: ...
def _number_to_array(value: object, device: Device | None, /) -> Array | None: ...
def _number_fits(weak: Array, dtype: DType, /) -> builtins.bool: ...
def _cast_number(weak: Array, dtype: DType, /) -> Array: ...
def _set_role(array: Array, role: int, /) -> None: ...
def _record_while_loop(
    keep_going: Callable[..., object], body: Callable[..., object], state: Sequence[Array], /
) -> list[Array]: ...
def _record_fori_loop(
    bounds: Sequence[object], body: Callable[..., object], state: Sequence[Array], /
) -> list[Array]: ...
def _record_cond(
    flag: Array, if_true: Callable[[], object], if_false: Callable[[], object], /
) -> list[Array]: ...

class _Fused:
    _hashes_integers: builtins.bool
    def __init__(
        self, function: Callable[..., object], parameters: tuple[str | None, ...], /
    ) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def _fingerprint(self, args: tuple[Any, ...], /) -> int: ...
    @property
    def _function(self) -> Callable[..., object]: ...
    @property
    def _replays(self) -> list[_Replay]: ...

class _Tracer:
    wants_refresh: builtins.bool
    def __init__(self, name: str, /) -> None: ...
    @property
    def inputs_on_host(self) -> list[Array]: ...
    @property
    def recorded_bytes(self) -> int: ...
    @property
    def has_misjudged_device(self) -> builtins.bool: ...
    def run(
        self, trace: object, record: Callable[[], list[Array]], write_back: Callable[[], None], /
    ) -> None: ...
    def explain(
        self, trace: object, record: Callable[[], list[Array]], /
    ) -> list[dict[str, str]]: ...
    def export(
        self,
        trace: object,
        record: Callable[[tuple[Array, ...]], tuple[list[Any], list[str], str]],
        name: str,
        device: Device,
        parameters: list[tuple[Any, ...]],
        /,
    ) -> _Program: ...
    @staticmethod
    def is_tracing() -> builtins.bool: ...
    @staticmethod
    def is_exporting() -> builtins.bool: ...
    def watch(self, array: Array, /) -> None: ...
    def add_constant(self, like: Array, elements: bytes, /) -> Array: ...
    def add_floats(self, values: list[float], /) -> Array: ...
    def placeholders(self) -> list[Array]: ...
    def stand_in(self, array: Array, other: Array, /) -> None: ...
    def may_run_on(self, device: Device, /) -> builtins.bool: ...
    def paused[R](self, function: Callable[..., R], /, *arguments: object) -> R: ...
    @staticmethod
    def set_number_type(cls: type, /) -> None: ...

class _Program:
    @property
    def name(self) -> str: ...
    @property
    def signature(self) -> tuple[tuple[Any, ...], tuple[Any, ...]]: ...
    @property
    def structure(self) -> str: ...
    def call(
        self, leaves: Sequence[Any], convert: Callable[..., Any], scalars: frozenset[int], /
    ) -> list[Any]: ...
    def explain(
        self, leaves: Sequence[Any], convert: Callable[..., Any], /
    ) -> list[dict[str, str]]: ...

class _Replay:
    def __init__(
        self,
        tracer: _Tracer,
        steps: list[tuple[Any, ...]],
        constants: tuple[object, ...],
        register_count: int,
        fingerprint: int,
        size: int,
        /,
    ) -> None: ...
    @property
    def size(self) -> int: ...

class _Kernel:
    def __init__(self, source: str, entry: str | None) -> None: ...
    @staticmethod
    def native(fields: dict[str, Any]) -> _Kernel: ...
    @property
    def name(self) -> str: ...
    def dispatch(
        self, arguments: tuple[Any, ...], grid: _Integers, workgroup: _Integers | None
    ) -> None: ...

class _Reader(Protocol):
    name: _Path | None
    size: int
    def read(self, offset: int, size: int, /) -> bytes: ...

class _Writer(Protocol):
    name: _Path | None
    def write(self, data: bytes, /) -> None: ...

def _load(
    file: str | bytes | _Reader,
    device: _DeviceLike | None,
    mmap: builtins.bool,
    max_expanded_bytes: int | None,
) -> dict[str | None, Any]: ...
def _load_metadata(file: str | bytes | _Reader) -> dict[str, str]: ...
def _save(
    file: str | bytes | _Writer,
    arrays: dict[str | None, Array | _Program],
    metadata: dict[str, str] | None,
    compress: builtins.bool,
) -> None: ...
def adopt_device(driver: str, /, **handles: int) -> Device: ...
def configure(name: str, value: str | int | os.PathLike[str] | Device | None) -> None: ...
def _configure_default(name: str, value: str, /) -> None: ...
def devices(driver: str | None = None) -> list[Device]: ...
def synchronize(device: _DeviceLike | None = None, *, timeout: float | None = None) -> None: ...
def _from_dlpack(x: object, device: _DeviceLike | None, copy: builtins.bool | None) -> Array: ...
def _asarray(
    obj: object, dtype: _DTypeLike | None, device: _DeviceLike | None, copy: builtins.bool | None
) -> Array: ...

# The ops. All that follows is written by python/scripts/update_ops.py.
# fmt: off

class _abs(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The absolute value of x, which is real for a complex x."""
abs: _abs

class _acos(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The inverse cosine of x, in radians."""
acos: _acos

class _acosh(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The inverse hyperbolic cosine of x."""
acosh: _acosh

class _add(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The sum x1 + x2."""
add: _add

def affine_view(x: Array, shape: _Integers, steps: SupportsIndex | Sequence[_Integers], *, read_only: builtins.bool = False, out: Array | None = None) -> Array:
    """A view that begins at the first element of x, and in which a step along axis i is steps[i][j]
    steps along each axis j of x. It must stay within x, and is read-only if it may overlap
    itself."""

@overload
def all(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """Whether no element along the axes is zero."""
@overload
def all(a: Any, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False, *, where: Any = True, dtype: None = None) -> Array: ...

@overload
def any(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """Whether some element along the axes is not zero."""
@overload
def any(a: Any, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False, *, where: Any = True, dtype: None = None) -> Array: ...

@overload
def arange(start: _Real, stop: _Real | None = None, step: _Real = 1, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """The numbers from start up to but without stop, a step apart. With no stop, those from 0 up to
    start."""
@overload
def arange(start: Any = None, stop: Any = None, step: Any = None, dtype: Any = None, *, device: Any = None, like: Any = None) -> Array: ...

@overload
def argmax(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """Where the largest element first is, counting row-major within the axes."""
@overload
def argmax(a: Any, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False) -> Array: ...

@overload
def argmin(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """Where the smallest element first is, counting row-major within the axes."""
@overload
def argmin(a: Any, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False) -> Array: ...

@overload
def argpartition(x: Array, kth: _Integers, axis: _Integers | None = -1, *, out: Array | None = None) -> Array:
    """The positions along the axis that would partition the array."""
@overload
def argpartition(a: Any, kth: int | Sequence[int], axis: int | None = -1, kind: str = 'introselect', order: None = None) -> Array: ...

@overload
def argsort(x: Array, axis: SupportsIndex = -1, *, descending: builtins.bool = False, stable: builtins.bool = True, out: Array | None = None) -> Array:
    """The positions along the axis that would sort the array. Those of equal elements always keep
    their order."""
@overload
def argsort(a: Any, axis: int | None = -1, kind: str | None = None, order: None = None, *, stable: builtins.bool | None = None, descending: builtins.bool = False) -> Array: ...

class _asin(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The inverse sine of x, in radians."""
asin: _asin

class _asinh(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The inverse hyperbolic sine of x."""
asinh: _asinh

def astype(x: Array, dtype: _DTypeLike, *, copy: builtins.bool = True, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """x converted to a dtype. Floats saturate in integer dtypes, and NaN becomes 0."""

class _atan(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The inverse tangent of x, in radians."""
atan: _atan

class _atan2(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The angle of the point (x2, x1), from -pi to pi."""
atan2: _atan2

class _atanh(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The inverse hyperbolic tangent of x."""
atanh: _atanh

def attention(q: Array, k: Array, v: Array, mask: Array | None = None, *, causal: builtins.bool = False, scale: _Operand | None = None, out: Array | None = None) -> Array:
    """softmax(scale * q @ k.mT + mask) @ v for arrays of shape (..., heads, length, features),
    without storing the scores. A mask of bools hides where it is false. If causal, query i sees
    keys 0 to i. The heads of k and v may each serve a group of those of q. The default scale is 1 /
    sqrt(features)."""

def avg_pool(x: Array, kernel_size: _Integers, stride: _Integers | None = None, padding: SupportsIndex | Sequence[_Integers] = 0, *, ceil_mode: builtins.bool = False, count_include_pad: builtins.bool = True, out: Array | None = None) -> Array:
    """The mean of each window of x, (batch, channels, ...). The stride is the kernel size unless it
    is given."""

@overload
def bincount(x: Array, weights: Array | None = None, minlength: SupportsIndex = 0, *, length: SupportsIndex | None = None, out: Array | None = None) -> Array:
    """How often each integer from 0 on occurs in a vector, or the sum of its weights, for at least
    minlength integers. The shape depends on the values, unless a length is given: then elements
    that have no bin are left out."""
@overload
def bincount(x: Any, weights: Any | None = None, minlength: int = 0, *, length: int | None = None) -> Array: ...

class _bitwise_and(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The bits of x1 & x2."""
bitwise_and: _bitwise_and

class _bitwise_invert(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The bits of ~x."""
bitwise_invert: _bitwise_invert

class _bitwise_left_shift(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """x1 << x2; 0 if x2 is negative or past the width."""
bitwise_left_shift: _bitwise_left_shift

class _bitwise_or(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The bits of x1 | x2."""
bitwise_or: _bitwise_or

class _bitwise_right_shift(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """x1 >> x2; 0 or -1 if x2 is negative or past the width."""
bitwise_right_shift: _bitwise_right_shift

class _bitwise_xor(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The bits of x1 ^ x2."""
bitwise_xor: _bitwise_xor

@overload
def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Views of the arrays, repeated to fill one shape."""
@overload
def broadcast_arrays(*args: Any, subok: builtins.bool = False) -> tuple[Array, ...]: ...

def broadcast_shapes(*shapes: _Anything) -> tuple[int, ...]:
    """The extents of the shape that a list of shapes broadcast to."""

@overload
def broadcast_to(x: Array, shape: _Integers, *, out: Array | None = None) -> Array:
    """A view of x repeated to fill a shape."""
@overload
def broadcast_to(array: Any, shape: Any, subok: builtins.bool = False) -> Array: ...

@overload
def can_cast(from_: _Anything, to: _DTypeLike) -> builtins.bool:
    """Whether a dtype, or that of an array, promotes to another dtype."""
@overload
def can_cast(from_: Any, to: Any, casting: str = 'safe') -> builtins.bool: ...

class _cbrt(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The real cube root of x."""
cbrt: _cbrt

class _ceil(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The smallest whole number that is not below x."""
ceil: _ceil

def checked(x: Array, condition: Array, message: str, *, out: Array | None = None) -> Array:
    """A copy of x, or an invalid-argument error with the message unless all of the condition is
    true. The device makes the test, so it can be fused and exported."""

@overload
def clip(x: _Operand, min: _Operand | None = None, max: _Operand | None = None, *, out: Array | None = None) -> Array:
    """x, raised to min and then lowered to max where those are given; NaN if any is."""
@overload
def clip(a: Any, a_min: Any = None, a_max: Any = None, out: Array | None = None, *, min: Any = None, max: Any = None, **keywords: Any) -> Array: ...

@overload
def concat(arrays: Sequence[Array], axis: _Integers | None = 0, *, out: Array | None = None) -> Array:
    """The arrays joined along an axis, or flattened and joined if the axis is None (in C, an empty
    list)."""
@overload
def concat(arrays: Any, *args: Any, **kwargs: Any) -> Array: ...

class _conj(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The complex conjugate of x."""
conj: _conj

def _contraction_path(subscripts: str, *shapes: _Anything) -> tuple[int, ...]:
    """The order in which einsum takes operands of these shapes: two positions for each step, whose
    result goes to the end of the list. It has the fewest operations for up to 10 operands, and is
    greedy for more."""

def conv(x: Array, w: Array, stride: SupportsIndex | Sequence[_Integers] = 1, padding: SupportsIndex | Sequence[_Integers] = 0, dilation: SupportsIndex | Sequence[_Integers] = 1, groups: SupportsIndex = 1, *, transposed: builtins.bool = False, output_padding: SupportsIndex | Sequence[_Integers] = 0, dtype: _DTypeLike | None = None, out: Array | None = None) -> Array:
    """The convolution, without flipping, of x, (batch, channels, ...), with w, (filters, channels /
    groups, ...), along 1 to 3 spatial axes. If transposed, w is (channels, filters / groups, ...).
    A dtype is that of the sums and the result."""

@overload
def convolve(a: Array, v: Array, mode: str = 'full', *, out: Array | None = None) -> Array:
    """The convolution of two vectors: wherever they overlap if mode is 'full', at as many points as
    the longer has if 'same', or where they overlap wholly if 'valid'."""
@overload
def convolve(a: Any, v: Any, mode: Any = 'full', *, out: Array | None = None) -> Array: ...

@overload
def copy(x: _Operand, *, out: Array | None = None) -> Array:
    """A copy of x; with a destination, an assignment to it."""
@overload
def copy(a: Any, order: str = 'K', subok: builtins.bool = False) -> Array: ...

class _copysign(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The magnitude of x1 with the sign of x2."""
copysign: _copysign

@overload
def correlate(a: Array, v: Array, mode: str = 'valid', *, out: Array | None = None) -> Array:
    """The cross-correlation of two vectors: the convolution of a with the reversed conjugate of
    v."""
@overload
def correlate(a: Any, v: Any, mode: Any = 'valid', *, out: Array | None = None) -> Array: ...

class _cos(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The cosine of x radians."""
cos: _cos

class _cosh(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The hyperbolic cosine of x."""
cosh: _cosh

@overload
def count_nonzero(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """How many elements along the axes are not zero."""
@overload
def count_nonzero(a: Any, axis: _Axes = None, *, keepdims: builtins.bool = False) -> Array: ...

def cumulative_prod(x: Array, axis: SupportsIndex | None = None, dtype: _DTypeLike | None = None, *, include_initial: builtins.bool = False, out: Array | None = None) -> Array:
    """The running product along the axis, which only a vector may omit. Integers are multiplied in
    64 bits."""

def cumulative_sum(x: Array, axis: SupportsIndex | None = None, dtype: _DTypeLike | None = None, *, include_initial: builtins.bool = False, out: Array | None = None) -> Array:
    """The running sum along the axis, which only a vector may omit. Integers are summed in 64
    bits."""

@overload
def diff(x: Array, n: SupportsIndex = 1, axis: SupportsIndex = -1, prepend: _Operand | None = None, append: _Operand | None = None, *, out: Array | None = None) -> Array:
    """Each element less the one before it along an axis, n times over, after joining prepend and
    append to x. For bools, whether the two differ."""
@overload
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array: ...

@overload
def digitize(x: _Operand, bins: Array, *, right: builtins.bool = False, out: Array | None = None) -> Array:
    """The bin of each element, among rising or falling edges: 0 before the first edge. A bin
    includes its lower edge, or with right, its upper one."""
@overload
def digitize(x: Any, bins: Any, right: builtins.bool = False) -> Array: ...

class _divide(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The true quotient x1 / x2."""
divide: _divide

@overload
def einsum(subscripts: str, *operands: Array, dtype: _DTypeLike | None = None, path: SupportsIndex | Sequence[_Integers] | None = None, out: Array | None = None) -> Array:
    """The sum of products that the subscripts describe, as in 'ij,jk->ik', of up to 1024 operands.
    A view if there is one operand and nothing to sum. The order is that of contraction_path, unless
    a path lists the positions for each step."""
@overload
def einsum(*arguments: Any, out: Array | None = None, dtype: _DTypeLike | None = None, order: str | None = 'K', casting: str = 'safe', optimize: Any = False, path: Any | None = None) -> Array: ...

@overload
def empty(shape: _Integers, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None) -> Array:
    """A new array with unspecified contents."""
@overload
def empty(shape: Any, dtype: Any = None, order: str = 'C', *, device: Any = None, like: Any = None) -> Array: ...

@overload
def empty_like(x: Array, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None) -> Array:
    """A new array shaped and ordered as x, with unspecified contents."""
@overload
def empty_like(a: Any = None, dtype: Any = None, order: str = 'K', subok: builtins.bool = True, shape: Any = None, *, device: Any = None, prototype: Any = None) -> Array: ...

class _equal(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x1 == x2."""
equal: _equal

class _erf(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The error function of x."""
erf: _erf

class _exp(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """e to the power x."""
exp: _exp

@overload
def expand_dims(x: Array, axis: _Integers, *, out: Array | None = None) -> Array:
    """A view of x with new axes of extent 1, at these places in the result."""
@overload
def expand_dims(a: Any, axis: Any) -> Array: ...

class _expm1(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """exp(x) - 1, accurate near 0 too."""
expm1: _expm1

@overload
def eye(n_rows: SupportsIndex, n_cols: SupportsIndex | None = None, k: _Real = 0, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """A matrix with ones on diagonal k, which is above the main one if positive, and zeros
    elsewhere."""
@overload
def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = None, order: str = 'C', *, device: Any = None, like: Any = None) -> Array: ...

def _fftn(x: Array, *, s: _Integers | None = None, axes: _Integers | None = None, norm: str = 'backward', out: Array | None = None) -> Array:
    """The discrete Fourier transform over the axes, which are first cut or padded with zeros to the
    lengths s. The norm names the direction that divides by the length, or is 'ortho'."""

class FinfoResult(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

def finfo(type: _Anything) -> FinfoResult:
    """The limits of a floating-point dtype, or of an array's. Those of a complex dtype are those of
    its parts."""

@overload
def flip(x: Array, axis: _Integers | None = None, *, out: Array | None = None) -> Array:
    """A view of x reversed along the axes."""
@overload
def flip(m: Any, axis: Any = None) -> Array: ...

class _floor(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The largest whole number that does not exceed x."""
floor: _floor

class _floor_divide(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The quotient x1 / x2, rounded down; 0 for an integer divided by 0."""
floor_divide: _floor_divide

@overload
def full(shape: _Integers, fill_value: _Operand, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """A new array with one value throughout."""
@overload
def full(shape: Any, fill_value: Any, dtype: Any = None, order: str = 'C', *, device: Any = None, like: Any = None) -> Array: ...

@overload
def full_like(x: Array, fill_value: _Operand, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """A new array with one value throughout, shaped and ordered as x."""
@overload
def full_like(a: Any, fill_value: Any, dtype: Any = None, order: str = 'K', subok: builtins.bool = True, shape: Any = None, *, device: Any = None) -> Array: ...

class _gcd(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The greatest common divisor of the integers abs(x1) and abs(x2)."""
gcd: _gcd

@overload
def gradient(x: Array, spacing: _Operand = 1.0, *, axis: SupportsIndex | None = None, edge_order: SupportsIndex = 1, out: Array | None = None) -> Array:
    """The derivative along an axis by central differences, and at the ends by one-sided ones of
    order 1 or 2. The spacing is a number or a vector of coordinates. Only a vector may omit the
    axis, but Python gives a tuple for several axes, as NumPy does."""
@overload
def gradient(f: Any, *varargs: Any, axis: int | Sequence[int] | None = None, edge_order: int = 1, spacing: Any = 1.0, out: Array | None = None) -> Array | tuple[Array, ...]: ...

class _greater(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x1 > x2."""
greater: _greater

class _greater_equal(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x1 >= x2."""
greater_equal: _greater_equal

class HistogramResult(NamedTuple):
    counts: Array
    edges: Array

@overload
def histogram(x: Array, bins: _Operand = 10, *, low: _Operand | None = None, high: _Operand | None = None, density: builtins.bool | None = None, weights: Array | None = None) -> HistogramResult:
    """How many elements fall into each bin, or the sum of their weights, and the edges. bins is a
    vector of edges, or a number of equal bins from low to high, which default to the extremes of x.
    Only the last bin includes its upper edge. With density, the integral over the bins is 1."""
@overload
def histogram(a: Any, bins: Any | str = 10, range: Any = None, density: builtins.bool | None = None, weights: Any | None = None, *, low: Array | float | None = None, high: Array | float | None = None) -> tuple[Array, Array]: ...

@overload
def histogram_bin_edges(x: Array, bins: _Operand = 10, *, low: _Operand | None = None, high: _Operand | None = None, out: Array | None = None) -> Array:
    """The edges that histogram gives."""
@overload
def histogram_bin_edges(a: Any, bins: Any | str = 10, range: Any = None, weights: Any | None = None, *, low: Array | float | None = None, high: Array | float | None = None) -> Array: ...

class _hypot(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """sqrt(x1 ** 2 + x2 ** 2), without overflow or underflow on the way."""
hypot: _hypot

def i0(x: _Operand, *, out: Array | None = None) -> Array:
    """The modified Bessel function of the first kind and of order 0."""

def _ifftn(x: Array, *, s: _Integers | None = None, axes: _Integers | None = None, norm: str = 'backward', out: Array | None = None) -> Array:
    """The inverse of fftn."""

class IinfoResult(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType

def iinfo(type: _Anything) -> IinfoResult:
    """The limits of an integer dtype, or of an array's."""

@overload
def imag(x: _Operand, *, out: Array | None = None) -> Array:
    """A view of the imaginary parts of x; read-only zeros if it is real."""
@overload
def imag(val: Any) -> Array: ...

def index(x: Array, indices: Sequence[Array | None], *, out: Array | None = None) -> Array:
    """A copy of the elements that a list of indices chooses. Each is an integer array, a boolean
    mask, or None, which takes a whole axis as : does and adds none. With a mask, the shape depends
    on its values."""

def index_add(x: Array, indices: Array, values: _Operand, axis: SupportsIndex = 0) -> Array:
    """Adds values, in place, to the elements that take would give, and returns x. Repeated indices
    all count, and the sums have the same bits on every run. It is NumPy's add.at and PyTorch's
    index_add_."""

def index_put(x: Array, indices: Sequence[Array | None], values: _Operand) -> Array:
    """Writes values, in place, to the elements that index would give, and returns x. As there, None
    takes a whole axis. Of several values for one element, the last stays."""

@overload
def interp(x: _Operand, xp: Array, fp: Array, left: _Operand | None = None, right: _Operand | None = None, period: _Operand | None = None, *, out: Array | None = None) -> Array:
    """At each of x, the piecewise linear function through the values fp at the ascending positions
    xp. Outside them it is left or right, which default to the values at the ends. With a period, it
    repeats, and xp may have any order."""
@overload
def interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None, *, out: Array | None = None) -> Array: ...

def _irfftn(x: Array, *, s: _Integers | None = None, axes: _Integers | None = None, norm: str = 'backward', out: Array | None = None) -> Array:
    """The inverse of rfftn. The lengths s are the result's, and by default the last is even."""

def isdtype(dtype: _DTypeLike, kind: _Anything) -> builtins.bool:
    """Whether a dtype is of a kind: another dtype, a name such as 'integral' or 'real floating', or
    any in a list of those."""

class _isfinite(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x is neither infinite nor NaN."""
isfinite: _isfinite

@overload
def isin(x1: _Operand, x2: _Operand, *, invert: builtins.bool = False, out: Array | None = None) -> Array:
    """Whether each element of x1 equals some element of x2; with invert, none."""
@overload
def isin(element: Any, test_elements: Any, assume_unique: builtins.bool = False, invert: builtins.bool = False, *, kind: str | None = None) -> Array: ...

class _isinf(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x, or either of its parts, is infinite."""
isinf: _isinf

class _isnan(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x, or either of its parts, is NaN."""
isnan: _isnan

class _ldexp(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """x1 * 2 ** x2 for an integer x2, rounded once."""
ldexp: _ldexp

class _less(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x1 < x2."""
less: _less

class _less_equal(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x1 <= x2."""
less_equal: _less_equal

def _linalg_cholesky(x: Array, *, upper: builtins.bool = False, out: Array | None = None) -> Array:
    """The triangular factor of each positive definite matrix, of which only that triangle is
    read."""

def _linalg_det(x: Array, *, out: Array | None = None) -> Array:
    """The determinant of each matrix."""

class _LinalgEigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array

def _linalg_eig(x: Array) -> _LinalgEigResult:
    """The complex eigenvalues and eigenvectors of each matrix. Only on a CPU driver."""

class _LinalgEighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array

def _linalg_eigh(x: Array, *, upper: builtins.bool = False) -> _LinalgEighResult:
    """The ascending eigenvalues and the eigenvectors of each Hermitian matrix, from one
    triangle."""

def _linalg_eigvals(x: Array, *, out: Array | None = None) -> Array:
    """The eigenvalues of linalg_eig alone."""

def _linalg_eigvalsh(x: Array, *, upper: builtins.bool = False, out: Array | None = None) -> Array:
    """The eigenvalues of linalg_eigh alone."""

def _linalg_inv(x: Array, *, out: Array | None = None) -> Array:
    """The inverse of each matrix."""

class _LinalgLuResult(NamedTuple):
    order: Array
    L: Array
    U: Array

def _linalg_lu(x: Array) -> _LinalgLuResult:
    """LU with partial pivoting: the rows of each matrix, in that order, are L U."""

class _LinalgQrResult(NamedTuple):
    Q: Array
    R: Array

def _linalg_qr(x: Array, *, complete: builtins.bool = False) -> _LinalgQrResult:
    """The QR factorisation of each matrix. A complete Q is square."""

def _linalg_qr_r(x: Array, *, out: Array | None = None) -> Array:
    """The R of linalg_qr alone."""

def _linalg_rank(values: Array, threshold: _Operand, *, out: Array | None = None) -> Array:
    """How many of each matrix's singular values exceed the threshold, which is one for all or one
    for each matrix. A NaN among them is an error."""

class _LinalgSlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array

def _linalg_slogdet(x: Array) -> _LinalgSlogdetResult:
    """The sign of each determinant, and the logarithm of its absolute value."""

def _linalg_solve(a: Array, b: Array, *, out: Array | None = None) -> Array:
    """The x for which a x = b, where b is one vector or else matrices. Batches are broadcast."""

def _linalg_solve_triangular(a: Array, b: Array, *, lower: builtins.bool = False, unit_diagonal: builtins.bool = False, out: Array | None = None) -> Array:
    """As linalg_solve, but it reads only one triangle of a."""

class _LinalgSvdResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array

def _linalg_svd(x: Array, *, full_matrices: builtins.bool = True) -> _LinalgSvdResult:
    """The singular value decomposition of each matrix, with descending values."""

def _linalg_svdvals(x: Array, *, out: Array | None = None) -> Array:
    """The singular values of linalg_svd alone."""

@overload
def linspace(start: _Operand, stop: _Operand, num: SupportsIndex, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None, endpoint: builtins.bool = True, out: Array | None = None) -> Array:
    """num evenly spaced numbers from start to stop, which is the last of them if endpoint is
    true."""
@overload
def linspace(start: Any, stop: Any, num: int = 50, endpoint: Any = True, retstep: builtins.bool = False, dtype: Any = None, axis: int = 0, *, device: Any = None, out: Array | None = None) -> Any: ...

class _log(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The natural logarithm of x."""
log: _log

class _log10(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The logarithm of x to base 10."""
log10: _log10

class _log1p(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """log(1 + x), accurate near 0 too."""
log1p: _log1p

class _log2(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The logarithm of x to base 2."""
log2: _log2

class _logaddexp(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """log(exp(x1) + exp(x2)), without overflow or underflow on the way."""
logaddexp: _logaddexp

class _logical_and(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether both are nonzero."""
logical_and: _logical_and

class _logical_not(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x is zero."""
logical_not: _logical_not

class _logical_or(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether either is nonzero."""
logical_or: _logical_or

class _logical_xor(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether exactly one is nonzero."""
logical_xor: _logical_xor

class _matmul(ufunc):
    def __call__(self, x1: Array, x2: Array, out: Array | tuple[Array | None] | None = None, *, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The matrix product over the last two axes; the others are broadcast. A vector is a row on the
        left and a column on the right. A dtype is that of the sums and the result."""
matmul: _matmul

def matrix_transpose(x: Array, *, out: Array | None = None) -> Array:
    """A view of x with its last two axes swapped."""

@overload
def max(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The largest element along the axes; NaN if there is one."""
@overload
def max(a: Any, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False, initial: Any = None, where: Any = True) -> Array: ...

def max_pool(x: Array, kernel_size: _Integers, stride: _Integers | None = None, padding: SupportsIndex | Sequence[_Integers] = 0, dilation: SupportsIndex | Sequence[_Integers] = 1, *, ceil_mode: builtins.bool = False, out: Array | None = None) -> Array:
    """The largest element of each window of x, (batch, channels, ...). The stride is the kernel
    size unless it is given."""

class _maximum(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The larger of x1 and x2; NaN if either is."""
maximum: _maximum

@overload
def mean(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The arithmetic mean along the axes."""
@overload
def mean(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, keepdims: builtins.bool = False, *, where: Any = True) -> Array: ...

@overload
def median(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, skip_nan: builtins.bool = False, out: Array | None = None) -> Array:
    """The middle element along the axes, or the mean of the two. NaN if there is none, or if there
    is a NaN, unless skip_nan leaves those out."""
@overload
def median(a: Any, axis: _Axes = None, out: Array | None = None, overwrite_input: builtins.bool = False, keepdims: builtins.bool = False, *, skip_nan: builtins.bool = False) -> Array: ...

@overload
def meshgrid(*arrays: Array, indexing: str = 'xy') -> tuple[Array, ...]:
    """Each vector repeated along the axes of the others. The indexing 'ij' keeps the axes in order,
    and 'xy' swaps the first two."""
@overload
def meshgrid(*xi: Any, copy: builtins.bool = True, sparse: builtins.bool = False, indexing: str = 'xy') -> tuple[Array, ...]: ...

@overload
def min(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The smallest element along the axes; NaN if there is one."""
@overload
def min(a: Any, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False, initial: Any = None, where: Any = True) -> Array: ...

class _minimum(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The smaller of x1 and x2; NaN if either is."""
minimum: _minimum

@overload
def moveaxis(x: Array, source: _Integers, destination: _Integers, *, out: Array | None = None) -> Array:
    """A view of x with some axes in new places. The others keep their order."""
@overload
def moveaxis(a: Any, source: Any, destination: Any) -> Array: ...

class _multiply(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The product x1 * x2."""
multiply: _multiply

@overload
def nanargmax(x: Array, axis: SupportsIndex | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """Where the largest element that is not NaN first is. Fails if there is none."""
@overload
def nanargmax(a: Any, axis: int | None = None, out: Array | None = None, *, keepdims: builtins.bool = False) -> Any: ...

@overload
def nanargmin(x: Array, axis: SupportsIndex | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """Where the smallest element that is not NaN first is. Fails if there is none."""
@overload
def nanargmin(a: Any, axis: int | None = None, out: Array | None = None, *, keepdims: builtins.bool = False) -> Any: ...

@overload
def nancumprod(x: Array, axis: SupportsIndex | None = None, dtype: _DTypeLike | None = None, *, out: Array | None = None) -> Array:
    """The running product along an axis, or else of the flattened array, with NaNs taken as 1."""
@overload
def nancumprod(a: Any, axis: int | None = None, dtype: _DTypeLike | None = None, out: Array | None = None) -> Any: ...

@overload
def nancumsum(x: Array, axis: SupportsIndex | None = None, dtype: _DTypeLike | None = None, *, out: Array | None = None) -> Array:
    """The running sum along an axis, or else of the flattened array, with NaNs taken as 0."""
@overload
def nancumsum(a: Any, axis: int | None = None, dtype: _DTypeLike | None = None, out: Array | None = None) -> Any: ...

@overload
def nanmax(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The largest element that is not NaN; NaN if there is none."""
@overload
def nanmax(a: Any, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False, initial: Any = None, where: Any = True) -> Any: ...

@overload
def nanmean(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The mean of the elements that are not NaN; NaN if there are none."""
@overload
def nanmean(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, keepdims: builtins.bool = False, *, where: Any = True) -> Any: ...

@overload
def nanmin(x: Array, axis: _Integers | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The smallest element that is not NaN; NaN if there is none."""
@overload
def nanmin(a: Any, axis: _Axes = None, out: Array | None = None, keepdims: builtins.bool = False, initial: Any = None, where: Any = True) -> Any: ...

@overload
def nanprod(x: Array, axis: _Integers | None = None, dtype: _DTypeLike | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """As prod, with NaNs taken as 1."""
@overload
def nanprod(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, keepdims: builtins.bool = False, initial: Any = None, where: Any = True) -> Any: ...

@overload
def nanstd(x: Array, axis: _Integers | None = None, *, correction: _Real = 0.0, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """As std, of the elements that are not NaN."""
@overload
def nanstd(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: builtins.bool = False, *, where: Any = True, mean: Any = None, correction: float | None = None) -> Array: ...

@overload
def nansum(x: Array, axis: _Integers | None = None, dtype: _DTypeLike | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """As sum, with NaNs taken as 0."""
@overload
def nansum(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, keepdims: builtins.bool = False, initial: Any = None, where: Any = True) -> Any: ...

@overload
def nanvar(x: Array, axis: _Integers | None = None, *, correction: _Real = 0.0, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """As var, of the elements that are not NaN."""
@overload
def nanvar(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: builtins.bool = False, *, where: Any = True, mean: Any = None, correction: float | None = None) -> Array: ...

class _negative(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The negation -x."""
negative: _negative

class _nextafter(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The float next to x1 in the direction of x2."""
nextafter: _nextafter

@overload
def nonzero(x: Array) -> tuple[Array, ...]:
    """For each axis, the indices of the nonzero elements, in row-major order. Their shape depends
    on the values."""
@overload
def nonzero(a: Any) -> tuple[Array, ...]: ...

class _not_equal(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether x1 != x2."""
not_equal: _not_equal

@overload
def ones(shape: _Integers, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """A new array of ones."""
@overload
def ones(shape: Any, dtype: Any = None, order: str = 'C', *, device: Any = None, like: Any = None) -> Array: ...

@overload
def ones_like(x: Array, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """A new array of ones, shaped and ordered as x."""
@overload
def ones_like(a: Any = None, dtype: Any = None, order: str = 'K', subok: builtins.bool = True, shape: Any = None, *, device: Any = None, prototype: Any = None) -> Array: ...

@overload
def pad(x: Array, pad_width: SupportsIndex | Sequence[_Integers], mode: str = 'constant', constant_values: _Operand = 0, *, out: Array | None = None) -> Array:
    """x extended by one width, by widths before and after, or by such a pair for each axis. The
    mode is 'constant', 'edge', 'reflect', 'symmetric' or 'wrap', as in NumPy."""
@overload
def pad(array: Any, pad_width: Any, mode: Any = 'constant', *value: Any, **options: Any) -> Array: ...

@overload
def partition(x: Array, kth: _Integers, axis: _Integers | None = -1, *, out: Array | None = None) -> Array:
    """A copy that has, at each position kth along the axis, the element that sort puts there, with
    no greater one before it and no smaller one after it. An axis of None flattens x."""
@overload
def partition(a: Any, kth: int | Sequence[int], axis: int | None = -1, kind: str = 'introselect', order: None = None) -> Array: ...

@overload
def permute_dims(x: Array, axes: _Integers, *, out: Array | None = None) -> Array:
    """A view of x with its axes in another order."""
@overload
def permute_dims(a: Any, axes: Sequence[int] | None = None) -> Array: ...

class _positive(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """A copy of x."""
positive: _positive

class _pow(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """x1 to the power x2."""
pow: _pow

@overload
def prod(x: Array, axis: _Integers | None = None, dtype: _DTypeLike | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The product along the axes. Integers are multiplied in 64 bits."""
@overload
def prod(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, keepdims: builtins.bool = False, initial: Any = None, where: Any = True) -> Array: ...

def put_window(x: Array, start: _Operand, values: _Operand, axis: SupportsIndex = 0, *, wrap: builtins.bool = False) -> Array:
    """Writes values, in place, to the elements that take_window would give, and returns x. The size
    is the values' extent along the axis, or 1 if they lack it; along the other axes they are
    broadcast."""

@overload
def quantile(x: Array, q: _Operand, axis: _Integers | None = None, *, method: str = 'linear', weights: Array | None = None, keepdims: builtins.bool = False, skip_nan: builtins.bool = False, out: Array | None = None) -> Array:
    """The values that the fractions q of the elements along the axes lie below, by one of NumPy's
    13 methods. The axes of q come first. NaNs act as in median. Only 'inverted_cdf' takes
    weights."""
@overload
def quantile(a: Any, q: Any, axis: _Axes = None, out: Array | None = None, overwrite_input: builtins.bool = False, method: str = 'linear', keepdims: builtins.bool = False, *, weights: Any | None = None, skip_nan: builtins.bool = False) -> Array: ...

def quantized_matmul(x: Array, w: Array, scales: Array, zeros: Array | None = None, bits: SupportsIndex = 8, *, out: Array | None = None) -> Array:
    """x @ ((w - zeros) * scales).T, without expanding w in memory. A row of w has weights of 8
    bits, or of 4 with the low half of a byte first, and a scale for each of its equal groups. The
    default zero is 0 for int8, and the middle of the range for uint8."""

def random_binomial(shape: _Integers, *, seed: _Operand, n: _Operand, p: _Operand, offset: _Operand = 0, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """Random counts of successes in n trials of probability p. Element i depends only on its n and
    p, on the seed and on offset + i."""

def random_gamma(shape: _Integers, *, seed: _Operand, alpha: _Operand, log: builtins.bool = False, offset: _Operand = 0, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """Gamma-distributed random floats of scale 1, or their logarithms. Element i depends only on
    its alpha, on the seed and on offset + i."""

def random_integers(shape: _Integers, *, seed: _Operand, low: _Operand, high: _Operand, offset: _Operand = 0, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, endpoint: builtins.bool = False, out: Array | None = None) -> Array:
    """Random integers from low up to high, which is among them if endpoint is true. Element i
    depends only on the seed and on offset + i."""

def random_normal(shape: _Integers, *, seed: _Operand, mean: _Operand = 0.0, std: _Operand = 1.0, offset: _Operand = 0, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """Normally distributed random floats. Element i depends only on the seed and on offset + i."""

def random_poisson(shape: _Integers, *, seed: _Operand, rate: _Operand, offset: _Operand = 0, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """Poisson-distributed random counts. Element i depends only on its rate, on the seed and on
    offset + i."""

def random_uniform(shape: _Integers, *, seed: _Operand, low: _Operand = 0.0, high: _Operand = 1.0, offset: _Operand = 0, dtype: _DTypeLike | None = None, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """Random floats from low up to but without high. Element i depends only on the seed and on
    offset + i."""

@overload
def real(x: _Operand, *, out: Array | None = None) -> Array:
    """A view of the real parts of x."""
@overload
def real(val: Any) -> Array: ...

class _reciprocal(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """1 / x. For integers it is rounded towards zero, and is 0 for 0."""
reciprocal: _reciprocal

class _remainder(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """What floor_divide leaves, with the sign of x2; 0 for an integer divided by 0."""
remainder: _remainder

@overload
def repeat(x: Array, repeats: _Operand, axis: SupportsIndex | None = None, *, out: Array | None = None) -> Array:
    """Repeats each element along an axis; without one, of the flattened array. If repeats is an
    array, the shape depends on its values."""
@overload
def repeat(a: Any, repeats: Any, axis: int | None = None) -> Array: ...

@overload
def reshape(x: Array, shape: _Integers, *, copy: builtins.bool | None = None, out: Array | None = None) -> Array:
    """x with another shape, in which one extent may be -1; a view where the strides allow."""
@overload
def reshape(a: Any, shape: Any = None, order: str = 'C', *, newshape: Any = None, copy: builtins.bool | None = None) -> Array: ...

@overload
def result_type(*arrays_and_dtypes: _Anything) -> DType:
    """The dtype that arrays, dtypes and numbers promote to."""
@overload
def result_type(*arrays_and_dtypes: Any) -> DType: ...

def _rfftn(x: Array, *, s: _Integers | None = None, axes: _Integers | None = None, norm: str = 'backward', out: Array | None = None) -> Array:
    """fftn of a real array, without the negative frequencies of the last of the axes."""

@overload
def roll(x: Array, shift: _Integers, axis: _Integers | None = None, *, out: Array | None = None) -> Array:
    """x shifted along the axes, or as if it were flat; what leaves one end enters at the other."""
@overload
def roll(a: Any, shift: Any, axis: Any = None) -> Array: ...

@overload
def round(x: _Operand, *, out: Array | None = None) -> Array:
    """The whole number nearest to x, or to each of its parts; the even one in a tie."""
@overload
def round(a: Any, decimals: int = 0, out: Array | None = None) -> Array: ...

@overload
def searchsorted(x1: Array, x2: _Operand, side: str = 'left', sorter: Array | None = None, *, out: Array | None = None) -> Array:
    """Where each of x2 would go in the ascending vector x1: before its equals, or after them if
    side is 'right'. A sorter holds the indices that put x1 in order."""
@overload
def searchsorted(a: Any, v: Any, side: str = 'left', sorter: Any = None) -> Array: ...

class _sign(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """x / abs(x), and 0 for 0."""
sign: _sign

class _signbit(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """Whether the sign bit of x is set, as it is in -0.0."""
signbit: _signbit

class _sin(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The sine of x radians."""
sin: _sin

class _sinh(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The hyperbolic sine of x."""
sinh: _sinh

@overload
def sort(x: Array, axis: SupportsIndex = -1, *, descending: builtins.bool = False, stable: builtins.bool = True, out: Array | None = None) -> Array:
    """A copy that is sorted along the axis, with NaNs as the largest elements. Equal elements
    always keep their order."""
@overload
def sort(a: Any, axis: int | None = -1, kind: str | None = None, order: None = None, *, stable: builtins.bool | None = None, descending: builtins.bool = False) -> Array: ...

class _sqrt(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The square root of x."""
sqrt: _sqrt

class _square(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The product x * x."""
square: _square

@overload
def squeeze(x: Array, axis: _Integers | None = None, *, out: Array | None = None) -> Array:
    """A view of x without the named axes of extent 1, or else without all of them."""
@overload
def squeeze(a: Any, axis: Any = None) -> Array: ...

@overload
def stack(arrays: Sequence[Array], axis: SupportsIndex = 0, *, out: Array | None = None) -> Array:
    """Arrays of one shape joined along a new axis."""
@overload
def stack(arrays: Any, axis: int = 0, out: Array | None = None, *, dtype: Any = None, casting: str = 'same_kind') -> Array: ...

@overload
def std(x: Array, axis: _Integers | None = None, *, correction: _Real = 0.0, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The standard deviation along the axes: the square root of var."""
@overload
def std(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: builtins.bool = False, *, where: Any = True, mean: Any = None, correction: float | None = None) -> Array: ...

class _subtract(ufunc):
    def __call__(self, x1: _Operand, x2: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The difference x1 - x2."""
subtract: _subtract

@overload
def sum(x: Array, axis: _Integers | None = None, dtype: _DTypeLike | None = None, *, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The sum along the axes. Integers are summed in 64 bits."""
@overload
def sum(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, keepdims: builtins.bool = False, initial: Any = None, where: Any = True) -> Array: ...

@overload
def take(x: Array, indices: Array, axis: SupportsIndex | None = None, *, out: Array | None = None) -> Array:
    """The elements at the indices along an axis; without one, of the flattened array."""
@overload
def take(a: Any, indices: Any, axis: int | None = None, out: Array | None = None, mode: str = 'raise') -> Array: ...

@overload
def take_along_axis(x: Array, indices: Array, axis: SupportsIndex = -1, *, out: Array | None = None) -> Array:
    """From each line of x along an axis, the elements at that line's indices."""
@overload
def take_along_axis(arr: Any, indices: Any, axis: int | None = -1, *, out: Array | None = None) -> Array: ...

def take_window(x: Array, start: _Operand, size: SupportsIndex, axis: SupportsIndex = 0, *, wrap: builtins.bool = False, out: Array | None = None) -> Array:
    """A copy of size elements along an axis from start, which is an integer or an integer array of
    rank 0. They must lie within the axis, unless wrap lets them go round it."""

class _tan(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The tangent of x radians."""
tan: _tan

class _tanh(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The hyperbolic tangent of x."""
tanh: _tanh

@overload
def tensordot(x1: Array, x2: Array, axes: SupportsIndex | Sequence[_Integers] = 2, *, out: Array | None = None) -> Array:
    """The sum of products over pairs of axes: the last `axes` of x1 with the first of x2, or those
    in two lists."""
@overload
def tensordot(a: Any, b: Any, axes: Any = 2) -> Array: ...

@overload
def tile(x: Array, repetitions: _Integers, *, out: Array | None = None) -> Array:
    """x repeated as a whole, so many times along each axis."""
@overload
def tile(A: Any, reps: Any) -> Array: ...

class TopKResult(NamedTuple):
    values: Array
    indices: Array

def top_k(x: Array, k: SupportsIndex, axis: _Integers | None = -1, *, mode: str = 'largest') -> TopKResult:
    """The k largest elements along the axis, from the largest on, and their positions; or the
    smallest, if that is the mode. NaNs are the largest, and of equal elements the first comes
    first."""

@overload
def tril(x: Array, k: _Real = 0, *, out: Array | None = None) -> Array:
    """x with zeros above diagonal k of its last two axes."""
@overload
def tril(m: Any, k: int = 0, *, out: Array | None = None) -> Any: ...

@overload
def triu(x: Array, k: _Real = 0, *, out: Array | None = None) -> Array:
    """x with zeros below diagonal k of its last two axes."""
@overload
def triu(m: Any, k: int = 0, *, out: Array | None = None) -> Any: ...

class _trunc(ufunc):
    def __call__(self, x: _Operand, out: Array | tuple[Array | None] | None = None, *, where: _Operand = True, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """x without its fraction."""
trunc: _trunc

class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array

def unique_all(x: Array) -> UniqueAllResult:
    """As unique_inverse and unique_counts together, with where each first occurs in the flattened
    x."""

class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array

def unique_counts(x: Array) -> UniqueCountsResult:
    """As unique_values, with how often each occurs."""

class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array

def unique_inverse(x: Array) -> UniqueInverseResult:
    """As unique_values, with the indices among them that give x again."""

def unique_values(x: Array, *, out: Array | None = None) -> Array:
    """The distinct elements of x in ascending order, of which each NaN is one. The shape depends on
    the values."""

def unstack(x: Array, axis: SupportsIndex = 0) -> tuple[Array, ...]:
    """A view of x for each index along an axis."""

@overload
def var(x: Array, axis: _Integers | None = None, *, correction: _Real = 0.0, keepdims: builtins.bool = False, out: Array | None = None) -> Array:
    """The variance along the axes: the sum of the squared distances from the mean, divided by the
    count less the correction. NaN unless that is positive."""
@overload
def var(a: Any, axis: _Axes = None, dtype: _DTypeLike | None = None, out: Array | None = None, ddof: float = 0, keepdims: builtins.bool = False, *, where: Any = True, mean: Any = None, correction: float | None = None) -> Array: ...

class _vecdot(ufunc):
    def __call__(self, x1: Array, x2: Array, out: Array | tuple[Array | None] | None = None, *, axis: SupportsIndex = -1, dtype: _DTypeLike | None = None, casting: str = 'same_kind', order: str | None = 'K', subok: builtins.bool = True) -> Array:
        """The dot product along an axis, with x1 conjugated; the other axes are broadcast."""
vecdot: _vecdot

@overload
def where(condition: _Operand, x1: _Operand, x2: _Operand, *, out: Array | None = None) -> Array:
    """x1 where the condition is nonzero, and x2 elsewhere."""
@overload
def where(condition: Any, x: Any = None, y: Any = None) -> Any: ...

@overload
def zeros(shape: _Integers, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """A new array of zeros."""
@overload
def zeros(shape: Any, dtype: Any = None, order: str = 'C', *, device: Any = None, like: Any = None) -> Array: ...

@overload
def zeros_like(x: Array, dtype: _DTypeLike | None = None, *, device: _DeviceLike | None = None, out: Array | None = None) -> Array:
    """A new array of zeros, shaped and ordered as x."""
@overload
def zeros_like(a: Any = None, dtype: Any = None, order: str = 'K', subok: builtins.bool = True, shape: Any = None, *, device: Any = None, prototype: Any = None) -> Array: ...
