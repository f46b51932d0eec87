"""NumPy's settings for printing and for floating-point errors, and its remaining constants."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Iterator
from typing import Any

from stridewise import _format
from stridewise._format import PrintOptions
from stridewise._names._common import ArrayLike, as_array

__all__ = [
    "False_",
    "True_",
    "array2string",
    "array_repr",
    "array_str",
    "errstate",
    "euler_gamma",
    "get_printoptions",
    "geterr",
    "printoptions",
    "set_printoptions",
    "seterr",
]

False_, True_ = False, True
euler_gamma = 0.5772156649015329

_ERRORS = ("divide", "over", "under", "invalid")
# The print options that we lack, each with the one value that is how we print.
_FIXED = {"floatmode": "maxprec", "nanstr": "nan", "infstr": "inf", "sign": "-", "legacy": False}


def geterr() -> dict[str, str]:
    """What happens on each kind of floating-point error, which is always nothing."""
    return dict.fromkeys(_ERRORS, "ignore")


def seterr(
    all: str | None = None,
    divide: str | None = None,
    over: str | None = None,
    under: str | None = None,
    invalid: str | None = None,
) -> dict[str, str]:
    """Takes the modes that change no result, and does nothing: no op warns of such errors."""
    for mode in (all, divide, over, under, invalid):
        if mode in ("raise", "call", "log"):
            raise NotImplementedError(
                f"floating-point errors are not detected, so the mode {mode!r} cannot work; "
                "check results with isfinite"
            )
        if mode not in (None, "ignore", "warn", "print"):
            raise ValueError(f"{mode!r} is no mode for floating-point errors")
    return geterr()


class errstate(contextlib.ContextDecorator):
    """As seterr, for a `with` block or as a decorator."""

    def __init__(self, **modes: str | None) -> None:
        seterr(**modes)

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        return None


def _changed_options(**changes: Any) -> PrintOptions:
    changes = {name: value for name, value in changes.items() if value is not None}
    for name in [name for name in changes if name not in PrintOptions._fields]:
        if name not in get_printoptions():
            raise TypeError(f"there is no print option {name!r}")
        if changes.pop(name) != _FIXED[name]:
            raise NotImplementedError(f"the print option {name} can only be {_FIXED[name]!r}")
    options = _format.print_options.get()._replace(**changes)
    counts = (options.precision, options.edgeitems, options.linewidth)
    if min(map(operator.index, counts)) < 0 or not options.threshold >= 0:
        raise ValueError(f"print options cannot be negative, unlike one of {changes}")
    return options


def get_printoptions() -> dict[str, Any]:
    """The options of set_printoptions as they are now."""
    return _format.print_options.get()._asdict() | _FIXED


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    suppress: bool | None = None,
    **others: Any,
) -> None:
    """Sets how arrays are printed. Each call drops the `formatter` of the one before."""
    options = _changed_options(
        precision=precision,
        threshold=threshold,
        edgeitems=edgeitems,
        linewidth=linewidth,
        suppress=suppress,
        **others,
    )
    _format.print_options.set(options._replace(formatter=others.get("formatter")))


@contextlib.contextmanager
def printoptions(*args: Any, **kwargs: Any) -> Iterator[dict[str, Any]]:
    """As set_printoptions, for a `with` block."""
    before = _format.print_options.get()
    set_printoptions(*args, **kwargs)
    try:
        yield get_printoptions()
    finally:
        _format.print_options.set(before)


def array2string(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
    separator: str = " ",
    prefix: str = "",
    *,
    suffix: str = "",
    **others: Any,
) -> str:
    """The elements in brackets, in lines that leave room for a prefix and a suffix."""
    options = _changed_options(
        linewidth=max_line_width, precision=precision, suppress=suppress_small, **others
    )
    return _format.text_of_values(as_array(a), options, separator, prefix, suffix)


def array_str(
    a: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """The elements as NumPy's `str` shows them."""
    x = as_array(a)
    return array2string(x, max_line_width, precision, suppress_small) if x.ndim else format(x)


def array_repr(
    arr: ArrayLike,
    max_line_width: int | None = None,
    precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:
    """The array's `repr`, with some options of its own."""
    options = _changed_options(
        linewidth=max_line_width, precision=precision, suppress=suppress_small
    )
    return _format.describe(as_array(arr), options)
