"""Python's file objects, in the shape of the streams that the library loads from and saves to."""

from __future__ import annotations

import errno
import io
import os
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from stridewise._core import _Path

_NPY_MAGIC = b"\x93NUMPY"
_UNKNOWN_SIZE = 1 << 62


def _name_of(file: IO[bytes]) -> _Path | None:
    """Also refuses a file in text mode."""
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file must be open in binary mode, such as 'rb' or 'wb'")
    name = getattr(file, "name", None)
    return name if isinstance(name, str | bytes | os.PathLike) else None


class Reader:
    """The rest of a file, from its position on. What cannot seek, such as a pipe, is read whole."""

    def __init__(self, file: IO[bytes]) -> None:
        self.name = _name_of(file)
        self._can_seek = file.seekable() if hasattr(file, "seekable") else hasattr(file, "seek")
        self._file = file if self._can_seek else io.BytesIO(file.read())
        self._start = self._file.tell()
        head = self._file.read(len(_NPY_MAGIC))
        # Many .npy arrays may follow each other, and the end of a compressed file is slow to find.
        is_open_ended = self._can_seek and head == _NPY_MAGIC
        if not is_open_ended:
            self._file.seek(0, os.SEEK_END)
        self._offset = self._file.tell() - self._start
        self.size = _UNKNOWN_SIZE if is_open_ended else self._offset
        if self.size <= 0:
            raise EOFError("no data is left in the file; after writing to it, seek back")

    def seek(self, offset: int) -> None:
        if offset != self._offset:
            self._file.seek(self._start + offset)
            self._offset = offset

    def read(self, offset: int, size: int) -> bytes:
        """Gives all the bytes, although a raw file may give a few at a time."""
        self.seek(offset)
        data = self._file.read(size)
        while len(data) < size and (more := self._file.read(size - len(data))):
            data += more
        self._offset += len(data)
        if len(data) < size:
            name = "the file" if self.name is None else repr(os.fsdecode(self.name))
            raise ValueError(f"cannot load {name}: the data is truncated")
        return data

    def finish(self, *, is_whole: bool) -> None:
        """Leaves the file after what was loaded: all of it, or else up to the last read."""
        if is_whole:
            self.seek(self.size)
        if self._offset < self.size and not self._can_seek:
            raise ValueError(
                "more data follows the array, in a file that cannot seek; "
                "read it into an io.BytesIO and load from that"
            )


class Writer:
    """Only appends, so the file may be a pipe or a compressor."""

    def __init__(self, file: IO[bytes]) -> None:
        self.name = _name_of(file)
        self._file = file

    def write(self, data: bytes) -> None:
        # A raw file may take only a part. Many other objects take all and return nothing.
        if not isinstance(self._file, io.RawIOBase):
            self._file.write(data)
            return
        while data:
            count = self._file.write(data)
            if not count:
                raise BlockingIOError(errno.EAGAIN, "the file takes no more bytes for now")
            data = data[count:]
