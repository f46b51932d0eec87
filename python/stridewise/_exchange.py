"""Arrays from other objects. Unlike nanobind's functions, these show `inspect` their signatures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stridewise._core import Array, _asarray, _from_dlpack

if TYPE_CHECKING:
    from collections.abc import Buffer

    from stridewise._core import _DeviceLike, _DLPackProducer, _DTypeLike, _Nested


def asarray(
    obj: Buffer | _Nested,
    dtype: _DTypeLike | None = None,
    *,
    device: _DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """An array of a number, a DLPack producer, a buffer, or nested sequences of them.

    Memory is shared where it can be, unless `copy` says otherwise.
    """
    return _asarray(obj, dtype, device, copy)


def from_dlpack(
    x: _DLPackProducer, *, device: _DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """An array of another library's memory: shared where it can be, and otherwise copied.

    Without a `device`, an array on a GPU stays on that GPU.
    """
    return _from_dlpack(x, device, copy)
