"""Arrays in .npy, .npz and .safetensors files, and programs in .stridewise files."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Mapping
from typing import IO, TYPE_CHECKING, Any, NoReturn, cast

from stridewise._core import Array, Device, _load, _load_metadata, _Program, _save
from stridewise._exchange import asarray
from stridewise._program import Program
from stridewise._streams import Reader, Writer

if TYPE_CHECKING:
    from stridewise._core import _DeviceLike, _Nested, _Path


def load(
    file: _Path | IO[bytes],
    /,
    *,
    device: _DeviceLike | None = None,
    mmap: bool = False,
    max_expanded_bytes: int | None = None,
) -> Any:
    """The array in a .npy file, or a dict of those in a .npz or .safetensors file or its shards.

    A .stridewise file gives what was saved: a Program, or a dict of programs and arrays.

    `file` is a path or an open binary file. Members that hold no numbers, such as strings or
    pickled objects, keep their names in the dict, but raise TypeError when they are used.

    With `mmap`, the CPU drivers map a large file instead of reading it. Writing to the arrays never
    changes the file, but nobody may truncate or overwrite it in place while they live. An archive
    is refused if its contents exceed both its own size and `max_expanded_bytes`, which by default
    is more than any compressed data needs.
    """
    limit = None if max_expanded_bytes is None else operator.index(max_expanded_bytes)
    if limit is not None and limit < 0:
        raise ValueError(f"max_expanded_bytes cannot be negative, but is {limit}")
    source = _path_or_stream(file, "read", Reader)
    members = _load(source, device, bool(mmap), limit and min(limit, 2**64 - 1))
    if isinstance(source, Reader):
        source.finish(is_whole=None not in members)
    for name, member in members.items():
        if isinstance(member, _Program):
            members[name] = Program(member, Device(device))
    if None in members:
        return members[None]
    unloaded = {name: _Unloaded(why) for name, why in members.items() if isinstance(why, str)}
    return _PartlyLoaded({**members, **unloaded}) if unloaded else members


def load_metadata(file: _Path | IO[bytes], /) -> dict[str, str]:
    """The metadata of a .safetensors or .stridewise file, or of a sharded model's index.

    The other formats have none. An open file keeps its position, if it can seek.
    """
    source = _path_or_stream(file, "read", Reader)
    try:
        return _load_metadata(source)
    finally:
        if isinstance(source, Reader):
            source.seek(0)


def save(
    file: _Path | IO[bytes],
    arrays: _Nested | Program | Mapping[str, _Nested | Program],
    /,
    *,
    metadata: Mapping[str, str] | None = None,
    compress: bool = False,
) -> None:
    """Saves one array as .npy, or a dict of them as .npz or .safetensors, as the file's name ends.

    A Program, or a dict of programs and arrays, is saved as .stridewise. What shares memory there
    is stored once, and shares it again when loaded.

    `file` is a path or an open binary file. If its name tells no format, a dict of arrays becomes
    .npz, or .safetensors if `metadata` is given, and a path gets that extension. `compress` is for
    .npz. The file at a path is replaced only once the new one is complete.
    """
    target = _path_or_stream(file, "write", Writer)  # First, in case arguments are swapped.
    strings = dict(metadata or {})
    names = list(arrays) if isinstance(arrays, Mapping) else []
    for text in (*names, *strings, *strings.values()):
        if not isinstance(text, str):
            raise TypeError(f"names and metadata must be strings, unlike {text!r}")
    items = arrays.items() if isinstance(arrays, Mapping) else [(None, arrays)]
    named = {name: _as_member(value, name) for name, value in items}
    _save(target, named, None if metadata is None else strings, bool(compress))


def _path_or_stream[Stream](
    file: _Path | IO[bytes], method: str, adapt: Callable[[IO[bytes]], Stream]
) -> str | bytes | Stream:
    if isinstance(file, str | bytes | os.PathLike):
        return os.fspath(file)
    if not hasattr(file, method):
        raise TypeError(f"expected a path or an open binary file, not {type(file).__name__}")
    return adapt(file)


def _as_member(value: _Nested | Program, name: str | None) -> Array | _Program:
    if isinstance(value, Program):
        return value._handle
    try:
        return value if isinstance(value, Array) else asarray(value)
    except (TypeError, ValueError) as error:
        if name is not None:
            error.add_note(f"while saving {name!r}")
        if callable(value):
            error.add_note("a function or a module is no program; export or from_torch makes one")
        raise


class _Unloaded:
    """Stands for a member that is no array, so that saving the dict cannot silently drop it."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __repr__(self) -> str:
        return f"<not loaded: {self._reason}>"

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError(f"cannot load {self._reason}")

    __array__ = __dlpack__ = __dlpack_device__ = __reduce__ = _refuse
    __bool__ = __eq__ = __len__ = __getitem__ = __iter__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):  # Tools probe any object for such names.
            raise AttributeError(name)
        self._refuse()


class _PartlyLoaded(dict[Any, Any]):
    """The members of a file. Looking up one that is no array says why."""

    def __getitem__(self, name: str) -> Array:
        value = super().__getitem__(name)
        if isinstance(value, _Unloaded):
            value._refuse()
        return cast(Array, value)

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default  # noqa: SIM401 (this is that method)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (dict(self.items()),)  # Stored pickles must name only what is public.
