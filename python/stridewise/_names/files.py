"""NumPy's further ways to and from files: archives, raw bytes and text."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array, DType
from stridewise._exchange import asarray
from stridewise._files import save
from stridewise._names._common import ArrayLike, as_array, as_shape
from stridewise._names.creation import frombuffer
from stridewise._names.dimensions import with_rank

__all__ = ["fromfile", "fromstring", "loadtxt", "savetxt", "savez", "savez_compressed"]


def _is_path(file: object) -> bool:
    return isinstance(file, str | bytes | os.PathLike)


@contextlib.contextmanager
def _opened(file: Any, mode: str, encoding: str | None = None) -> Iterator[Any]:
    if _is_path(file):
        with open(file, mode, encoding=encoding) as stream:
            yield stream
    else:
        yield file


def _save_archive(file: Any, args: Any, named: dict[str, Any], *, compress: bool) -> None:
    numbered = {f"arr_{i}": x for i, x in enumerate(args)}
    if twice := numbered.keys() & named:
        raise ValueError(f"savez: {min(twice)} names both a positional argument and a keyword")
    if _is_path(file) and not os.fsdecode(file).endswith(".npz"):
        file = os.fsdecode(file) + ".npz"
    save(file, named | numbered, compress=compress)


def savez(file: Any, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """Saves arrays as .npz, by their keywords, or else as arr_0, arr_1 and so on."""
    _save_archive(file, args, kwds, compress=False)


def savez_compressed(
    file: Any, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike
) -> None:
    """As savez, with compression."""
    _save_archive(file, args, kwds, compress=True)


def _parser(dtype: Any) -> Callable[[str], Any]:
    """Bools are written as 0 and 1."""
    return {"f": float, "c": complex}.get(DType(dtype).kind, int)


def _as_text(text: str | bytes, encoding: str | None = None) -> str:
    return text if isinstance(text, str) else text.decode(encoding or "utf-8")


def fromstring(
    string: str | bytes, dtype: Any = float, count: int = -1, *, sep: str, like: Array | None = None
) -> Array:
    """A vector of the numbers in a text, or of its first `count`, with `sep` between them."""
    if not sep:
        raise ValueError("fromstring: needs a separator; for raw bytes, use frombuffer")
    fields = _as_text(string).strip().removesuffix(sep.strip()).split(sep.strip() or None)
    fields = [] if fields == [""] else fields if count < 0 else fields[:count]
    return asarray(list(map(_parser(dtype), fields)), dtype, like=like)


def fromfile(
    file: Any,
    dtype: Any = float,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    like: Array | None = None,
) -> Array:
    """A vector of a file's raw bytes from `offset` on, or of its text if there is a separator."""
    size = DType(dtype).itemsize
    if sep and offset:
        raise TypeError("fromfile: only raw bytes can have an offset, not a text")
    with _opened(file, "rb") as stream:
        if sep:
            return fromstring(stream.read(), dtype, count, sep=sep, like=like)
        start = stream.seek(offset, os.SEEK_CUR)
        available = max(stream.seek(0, os.SEEK_END) - start, 0) // size
        stream.seek(start)
        data = bytearray(size * (available if count < 0 else min(count, available)))
        read = stream.readinto(data)
    return frombuffer(data, dtype, read // size, like=like)


def _fields(lines: Iterable[str], comments: Any, delimiter: str | None) -> Iterator[list[str]]:
    """Those of each line that has more than a comment."""
    marks = [comments] if isinstance(comments, str) else list(comments or ())
    comment = re.compile("|".join(map(re.escape, marks))) if marks else None
    for line in lines:
        text = comment.split(line, 1)[0] if comment else line
        if text.strip():
            yield text.rstrip("\r\n").split(delimiter)


def _column_parsers(
    columns: Sequence[int], converters: Any, dtype: Any, *, is_whole: bool
) -> list[tuple[int, Callable[[str], Any]]]:
    """Where only some columns are used, a converter must name one just as `usecols` does."""
    default = converters if callable(converters) else _parser(dtype)
    special = {} if converters is None or callable(converters) else dict(converters)
    if is_whole:
        if outside := [key for key in special if not -len(columns) <= key < len(columns)]:
            raise ValueError(f"loadtxt: there is no column {outside[0]} among {len(columns)}")
        special = {columns[key]: parse for key, parse in special.items()}
    return [(column, special.get(column, default)) for column in columns]


def loadtxt(
    fname: Any,
    dtype: Any = float,
    comments: str | Sequence[str] | None = "#",
    delimiter: str | None = None,
    converters: Any = None,
    skiprows: int = 0,
    usecols: int | Sequence[int] | None = None,
    unpack: bool = False,
    ndmin: int = 0,
    encoding: str | None = None,
    max_rows: int | None = None,
    *,
    like: Array | None = None,
) -> Array:
    """A table of numbers from a text file or from lines, without its axes of extent 1."""
    if ndmin not in (0, 1, 2):
        raise ValueError(f"loadtxt: ndmin must be 0, 1 or 2, not {ndmin}")
    with _opened(fname, "r", encoding) as stream:
        lines = (_as_text(line, encoding) for line in itertools.islice(stream, skiprows, None))
        rows = list(itertools.islice(_fields(lines, comments, delimiter), max_rows))
    columns = range(len(rows[0]) if rows else 1) if usecols is None else as_shape(usecols)
    parsers = _column_parsers(columns, converters, dtype, is_whole=usecols is None) if rows else []
    values = []
    for number, row in enumerate(rows, 1):
        if usecols is None and len(row) != len(columns):
            raise ValueError(f"loadtxt: row {number} has {len(row)} fields, not {len(columns)}")
        try:
            values += [parse(row[column]) for column, parse in parsers]
        except (ValueError, IndexError) as error:
            raise ValueError(f"loadtxt: row {number}: {error}") from error
    table = _core.reshape(asarray(values, dtype, like=like), (len(rows), len(columns)))
    table = table if ndmin == 2 else with_rank(_core.squeeze(table), ndmin)
    return table.T if unpack else table


def savetxt(
    fname: Any,
    X: ArrayLike,
    fmt: str | Sequence[str] = "%.18e",
    delimiter: str = " ",
    newline: str = "\n",
    header: str = "",
    footer: str = "",
    comments: str = "# ",
    encoding: str | None = None,
) -> None:
    """Writes a real matrix as text, or a vector as one column. `fmt` is for a field or a row."""
    table = as_array(X)
    if table.ndim not in (1, 2) or table.dtype.kind == "c":
        raise ValueError(f"savetxt: takes a real vector or matrix, not {table.dtype}{table.shape}")
    table = table[:, None] if table.ndim == 1 else table
    if isinstance(fmt, str):
        fmt = [fmt] * (table.shape[1] if fmt.count("%") == 1 else 1)
    pattern = delimiter.join(fmt)
    above, below = (
        [comments + note.replace("\n", "\n" + comments)] if note else []
        for note in (header, footer)
    )
    lines = [*above, *(pattern % tuple(row) for row in table.tolist()), *below]
    text = "".join(line + newline for line in lines)
    with _opened(fname, "w", encoding) as stream:
        try:
            stream.write(text)
        except TypeError:  # It is a binary file.
            stream.write(text.encode(encoding or "utf-8"))
