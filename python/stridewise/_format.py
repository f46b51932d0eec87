"""The text of an Array: laid out as NumPy's repr is, and with the device."""

import math
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple, NoReturn

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._tracing.current import current_monitor

_PREFIX = "Array("
NOT_YET_COMPUTED = "<not yet computed>"
_NO_VALUES = "<no values>"
_IMPLIED = (_core.bool, _core.int64, _core.float64, _core.complex128)

type _Formatter = Callable[[Any], str]


class PrintOptions(NamedTuple):
    """As NumPy's of the same names."""

    precision: int = 8
    threshold: float = 1000  # Larger arrays show only the ends of each axis.
    edgeitems: int = 3
    linewidth: int = 75
    suppress: bool = False  # Whether small numbers are kept out of scientific notation.
    formatter: Any = None  # A dict of functions, by the kind of element that they format.


print_options = ContextVar("print_options", default=PrintOptions())  # noqa: B039 (immutable)


def describe(array: Array, options: PrintOptions | None = None) -> str:
    if array._is_size:
        return array._size_text()
    options = options or print_options.get()
    size = array.size
    abridged = isinstance(size, Array) or size > options.threshold
    try:
        text = text_of_values(array, options, ", ", _PREFIX, ")")
        complete = size > 0
    except RuntimeError:  # While tracing, or after the work that computes it has failed.
        text, complete = _NO_VALUES, False
    details = []
    if abridged or not (complete or array.shape == (0,)):
        details.append(f"shape={array.shape}")
    if array.dtype not in _IMPLIED or not complete:
        details.append(f"dtype={array.dtype}")
    details.append(f"device={array.device.name!r}")
    head, tail = f"{_PREFIX}{text},", f"{', '.join(details)})"
    fits = len(head.rpartition("\n")[2]) + 1 + len(tail) <= options.linewidth
    return head + (" " if fits else "\n" + " " * len(_PREFIX)) + tail


def refuse_text_of_placeholder() -> NoReturn:
    raise RuntimeError(
        "a fused function makes text of an array, which has no values while it is traced; "
        "return or store the array, and format it outside"
    )


def as_text(array: Array) -> str:
    """An array of rank 0 shows as its bare number."""
    if array.ndim > 0 or array._is_size:
        return _printable_description(array)
    try:
        value = array.item()
    except RuntimeError:
        return _printable_description(array)
    if isinstance(value, complex):
        return str(complex(_shortest(value.real, array.dtype), _shortest(value.imag, array.dtype)))
    return str(_shortest(value, _precision_of(array)) if isinstance(value, float) else value)


def _printable_description(array: Array) -> str:
    """The text of a placeholder may be printed, but a trace lets it go nowhere else."""
    text = describe(array)
    if _NO_VALUES not in text or (monitor := current_monitor()) is None:
        return text
    if monitor.may_write_to_file():
        refuse_text_of_placeholder()
    return text.replace(_NO_VALUES, NOT_YET_COMPUTED)


def format_as(array: Array, spec: str) -> str:
    """An array of rank 0 formats as its number."""
    if array.ndim > 0 and spec:
        raise TypeError(f"only an array of rank 0 takes a format, not one of rank {array.ndim}")
    return format(array.item(), spec) if spec else as_text(array)


def _precision_of(array: Array) -> DType:
    """The fewest digits that tell float8 numbers apart would mislead: 450 for 448."""
    return _core.float32 if array.dtype.itemsize == 1 else array.dtype


def text_of_values(
    array: Array, options: PrintOptions, separator: str, prefix: str = "", suffix: str = ""
) -> str:
    """The elements in brackets, with room left for a prefix and a suffix."""
    size = array.size
    if not size:
        return "[]"
    abridged = isinstance(size, Array) or size > options.threshold
    shown = _read_ends(array, options.edgeitems) if abridged else array.tolist()
    formatter = _formatter(list(_leaves(shown)), array, options)
    width = options.linewidth - len(suffix)
    return _lay_out(shown, array.ndim, len(prefix) + 1, width, formatter, separator)


def _read_ends(array: Array, edge: int) -> Any:
    """Nested lists, with ... for what is left out."""
    if max(array.shape, default=0) <= 2 * edge:
        return array.tolist()
    if len(array) > 2 * edge:
        head, tail = array[:edge], array[len(array) - edge :]
        return [*_read_ends(head, edge), ..., *_read_ends(tail, edge)]
    return [_read_ends(row, edge) for row in array]


def _leaves(shown: Any) -> Iterator[Any]:
    if isinstance(shown, list):
        for item in shown:
            yield from _leaves(item)
    elif shown is not ...:
        yield shown


def _lay_out(
    shown: Any, rank: int, indent: int, width: int, formatter: _Formatter, separator: str
) -> str:
    if shown is ...:
        return "..."
    if rank == 0:
        return formatter(shown)
    parts = [
        _lay_out(item, rank - 1, indent + 1, width - 1, formatter, separator) for item in shown
    ]
    if rank > 1:
        return "[" + (separator.rstrip() + "\n" * (rank - 1) + " " * indent).join(parts) + "]"
    room = width - indent - max(len(separator.rstrip()), len("]"))
    lines = [parts[0]]
    for part in parts[1:]:
        lines[-1] += separator
        if len(lines[-1]) + len(part) <= room:
            lines[-1] += part
        else:
            lines[-1:] = lines[-1].rstrip(), part
    return "[" + ("\n" + " " * indent).join(lines) + "]"


def _chosen_formatter(value: object, functions: dict[str, _Formatter]) -> _Formatter | None:
    """The most specific of NumPy's keys counts."""
    kind = type(value).__name__
    keys = ("complexfloat" if kind == "complex" else kind, f"{kind}_kind", "all")
    return next((functions[key] for key in keys if functions.get(key)), None)


def _formatter(values: list[Any], array: Array, options: PrintOptions) -> _Formatter:
    """Gives all the values texts of one width."""
    if not values:
        return str
    if chosen := _chosen_formatter(values[0], options.formatter or {}):
        return chosen
    if isinstance(values[0], float):
        return _float_formatter(values, _precision_of(array), "-", options)
    if isinstance(values[0], complex):
        real = _float_formatter([value.real for value in values], array.dtype, "-", options)
        imag = _float_formatter([value.imag for value in values], array.dtype, "+", options)

        def both(value: complex) -> str:
            text = real(value.real) + imag(value.imag)
            return f"{text.rstrip()}j".ljust(len(text) + 1)

        return both
    if array.dtype == _core.bool and array.ndim > 0:
        values = [False]
    width = max(len(str(value)) for value in values)
    return lambda value: str(value).rjust(width)


def _float_formatter(
    values: list[float], dtype: DType, sign: str, options: PrintOptions
) -> _Formatter:
    precision = options.precision
    finite = [value for value in values if math.isfinite(value)]
    sizes = [abs(value) for value in finite if value]
    limit = 10 ** min(8, int(-math.log10(_core.finfo(dtype).eps)))
    has_small = bool(sizes) and (
        min(sizes) < _nearest(1e-4, dtype) or _nearest(max(sizes) / min(sizes), dtype) > 1000
    )
    scientific = max(sizes, default=0) >= limit or (has_small and not options.suppress)

    def parts(value: float) -> tuple[str, str, str]:
        """Before the point, after it, and the exponent."""
        text = f"{value:{sign}.{precision}{'e' if scientific else 'f'}}"
        digits, exponent = _digits(value, dtype)
        places = digits - 1 if scientific else max(digits - 1 - exponent, 0)
        if places < precision:
            text = f"{_shortest(value, dtype):{sign}#.{places}{'e' if scientific else 'f'}}"
        mantissa, _, power = text.partition("e")
        whole, _, fraction = mantissa.partition(".")
        return whole, fraction.rstrip("0"), power

    split = [parts(value) for value in finite]
    left, places, power_width = (max((len(part[i]) for part in split), default=0) for i in range(3))
    width = left + 1 + places + (power_width + 1 if scientific else 0)
    if len(finite) < len(values):
        width = max(width, 4 if sign == "+" or -math.inf in values else 3)

    def text_of(value: float) -> str:
        if not math.isfinite(value):
            return f"{value:{sign}}".rjust(width)
        if scientific:
            mantissa, _, power = f"{value:{sign}#.{places}e}".partition("e")
            return f"{mantissa}e{int(power):+0{power_width}}".rjust(width)
        whole, fraction, _ = parts(value)
        return f"{whole}.{fraction.ljust(places)}".rjust(width)

    return text_of


def _nearest(value: float, dtype: DType) -> float:
    """Rounds to the dtype's precision, though not to its range."""
    info = _core.finfo(dtype)
    if info.bits == 64 or not math.isfinite(value):
        return value
    unit = max(math.ldexp(0.5, math.frexp(value)[1]), info.smallest_normal) * info.eps
    return round(value / unit) * unit


def _shortest(value: float, dtype: DType) -> float:
    """The decimal of the fewest digits that gives the same number in the dtype."""
    if _core.finfo(dtype).bits == 64 or not math.isfinite(value):
        return value
    decimals = (float(f"{value:.{places}e}") for places in range(9))
    return next(decimal for decimal in decimals if _nearest(decimal, dtype) == value)


def _digits(value: float, dtype: DType) -> tuple[int, int]:
    """How many digits tell the number from its neighbours, and the power of ten of the first."""
    shortest = _shortest(value, dtype)
    digits = repr(abs(shortest)).partition("e")[0].replace(".", "").strip("0")
    return max(len(digits), 1), int(f"{shortest:.{max(len(digits) - 1, 0)}e}".partition("e")[2])
