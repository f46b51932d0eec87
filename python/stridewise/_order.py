"""NumPy's `order`: how an array's axes lie in memory.

"C" is row-major, "F" is column-major, "A" is whichever of those an array has, and "K" keeps the
order that it has.
"""

from stridewise import _core
from stridewise._core import Array


def is_row_major(x: Array) -> bool:
    strides, step = x.strides, 1
    if x.size == 0:
        return True
    for extent, stride in zip(x.shape[::-1], strides[::-1], strict=True):
        if extent != 1 and stride != step:
            return False
        step *= extent
    return True


def resolve_order(order: str | None, x: Array | None = None, allowed: str = "CFAK") -> str:
    """One of "C", "F" and "K". None means "C"."""
    letter = "C" if order is None else order.upper() if isinstance(order, str) else ""
    if len(letter) != 1 or letter not in allowed:
        error = ValueError if isinstance(order, str) else TypeError
        raise error(f"order must be one of {', '.join(map(repr, allowed))}, not {order!r}")
    if letter != "A":
        return letter
    return "F" if x is not None and not is_row_major(x) and is_row_major(x.T) else "C"


def layout_order(order: str | None, x: Array) -> str:
    """As resolve_order, for an order on which no value depends. None means "K".

    An exported program takes any strides and cannot read them, so there it is always "K".
    """
    is_exporting = _core._Tracer.is_exporting()
    letter = resolve_order(order or "K", None if is_exporting else x)
    return "K" if is_exporting else letter


def in_order(x: Array, order: str | None, copy: bool | None = None) -> Array:
    """x in that order: x itself if it has it, unless `copy` is true. None means "K"."""
    letter = layout_order(order, x)
    if letter == "K" or (order in ("A", "a") and not copy):
        return _core.copy(x) if copy else x
    rows = x.T if letter == "F" else x
    if not copy and is_row_major(rows):
        return x
    if copy is False:
        raise ValueError(f"the order {letter!r} needs a copy")
    rows = _core.reshape(rows, rows.shape, copy=True)
    return rows.T if letter == "F" else rows


def memory_order(x: Array) -> list[int]:
    """The axes from the largest stride to the smallest."""
    strides = x.strides
    return sorted(range(x.ndim), key=lambda axis: -abs(strides[axis]))
