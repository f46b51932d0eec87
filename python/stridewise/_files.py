"""Arrays in .npy, .npz and .safetensors files."""

from __future__ import annotations

import operator
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from stridewise._core import Array, _load, _load_metadata, _save
from stridewise._exchange import asarray

if TYPE_CHECKING:
    from stridewise._core import _DeviceLike, _Nested, _Path


def load(
    path: _Path,
    /,
    *,
    device: _DeviceLike | None = None,
    mmap: bool = True,
    max_expanded_bytes: int = 2**31,
) -> Any:
    """The array in a .npy file, or a dict of those in a .npz or .safetensors file.

    On the CPU drivers a large file is mapped, unless `mmap` is false. Writing to the arrays never
    changes the file, but nobody may truncate or overwrite it in place while they live. An archive
    is refused if its contents exceed both its own size and `max_expanded_bytes`.
    """
    limit = operator.index(max_expanded_bytes)
    if limit < 0:
        raise ValueError(f"max_expanded_bytes cannot be negative, but is {limit}")
    arrays = _load(path, device, bool(mmap), min(limit, 2**64 - 1))
    return arrays.get(None, arrays)


def load_metadata(path: _Path, /) -> dict[str, str]:
    """The metadata of a .safetensors file. The other formats have none."""
    return _load_metadata(path)


def save(
    path: _Path,
    arrays: _Nested | Mapping[str, _Nested],
    /,
    *,
    metadata: Mapping[str, str] | None = None,
    compress: bool = False,
) -> None:
    """Saves one array as .npy, or a dict of them as .npz or .safetensors, as `path` ends.

    An existing file is replaced only once the new one is complete. `metadata` is for .safetensors,
    and `compress` for .npz.
    """
    path = os.fspath(path)  # First, so that swapped arguments are the error.
    metadata = dict(metadata or {})
    names = list(arrays) if isinstance(arrays, Mapping) else []
    for text in (*names, *metadata, *metadata.values()):
        if not isinstance(text, str):
            raise TypeError(f"names and metadata must be strings, unlike {text!r}")
    named: dict[str | None, Array]
    if isinstance(arrays, Mapping):
        named = {name: _as_array(value, name) for name, value in arrays.items()}
    else:
        named = {None: arrays if isinstance(arrays, Array) else asarray(arrays)}
    _save(path, named, metadata, bool(compress))


def _as_array(value: _Nested, name: str) -> Array:
    try:
        return value if isinstance(value, Array) else asarray(value)
    except (TypeError, ValueError) as error:
        error.add_note(f"while saving {name!r}")
        raise
