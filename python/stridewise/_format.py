"""The repr of an Array."""

from ctypes import c_float

from stridewise._core import Array, complex128, float64

_PREFIX = "Array("
_MAX_ELEMENTS = 1000  # Larger arrays show only the ends of each axis.
_EDGE = 3
_GAP = "..."

type _Cells = str | list[_Cells]


def describe(array: Array) -> str:
    details = f"dtype={array.dtype}, device={array.device.name!r})"
    with_shape = f"shape={array.shape}, {details}"
    if array.size == 0:
        return f"{_PREFIX}[], {with_shape}"
    abridged = array.size > _MAX_ELEMENTS
    try:
        cells = _cells(array, abridged)
    except RuntimeError:  # While tracing, or after the work that computes it has failed.
        return f"{_PREFIX}<no values>, {with_shape}"
    values = _lay_out(cells, array.ndim, len(_PREFIX), _width(cells) if array.ndim > 1 else 0)
    return f"{_PREFIX}{values}, {with_shape if abridged else details}"


def _cells(array: Array, abridged: bool) -> _Cells:
    """The text of each element that is shown, nested as the array is."""
    single = array.dtype not in (float64, complex128)

    def rows(part: Array) -> list[_Cells]:
        if part.ndim == 1:
            return [_number(value, single) for value in part.tolist()]
        return [_cells(row, abridged) for row in part]

    if array.ndim == 0:
        return _number(array.item(), single)
    if abridged and len(array) > 2 * _EDGE:
        return [*rows(array[:_EDGE]), _GAP, *rows(array[-_EDGE:])]
    return rows(array)


def _number(value: complex, single: bool) -> str:
    if single and isinstance(value, complex):
        return repr(complex(_shorten(value.real), _shorten(value.imag)))
    return repr(_shorten(value) if single and isinstance(value, float) else value)


def _shorten(value: float) -> float:
    """The decimal of the fewest digits that gives the same float32."""
    for digits in range(1, 9):
        rounded = float(f"{value:.{digits}g}")
        if c_float(rounded).value == value:
            return rounded
    return float(f"{value:.9g}")


def _width(cells: _Cells) -> int:
    if isinstance(cells, str):
        return 0 if cells == _GAP else len(cells)
    return max(map(_width, cells))


def _lay_out(cells: _Cells, rank: int, column: int, width: int) -> str:
    if isinstance(cells, str):
        return cells if cells == _GAP else cells.rjust(width)
    separator = ", " if rank == 1 else "," + "\n" * (rank - 1) + " " * (column + 1)
    return f"[{separator.join(_lay_out(cell, rank - 1, column + 1, width) for cell in cells)}]"
