"""Arrays from other objects. Unlike nanobind's functions, these show `inspect` their signatures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from stridewise._core import Array, _asarray, _from_dlpack
from stridewise._order import in_order

if TYPE_CHECKING:
    from collections.abc import Buffer

    from stridewise._core import _DeviceLike, _DLPackProducer, _DTypeLike, _Nested


def asarray(
    obj: Buffer | _Nested,
    dtype: _DTypeLike | None = None,
    order: str | None = None,
    *,
    device: _DeviceLike | None = None,
    copy: bool | None = None,
    like: Array | None = None,
) -> Array:
    """An array of a number, a DLPack producer, a buffer, or nested sequences of them.

    Memory is shared where it can be, unless `copy` says otherwise. `order` asks for a row-major
    ("C") or column-major ("F") array, and `like` for that array's device.
    """
    if order is None and like is None:
        return _asarray(obj, dtype, device, copy)
    x = _asarray(obj, dtype, chosen_device(device, like), copy)
    return in_order(x, order, False if copy is False else None)


def chosen_device(device: _DeviceLike | None, like: object) -> _DeviceLike | None:
    """The device that a creation function's `device` or `like` names, if either does."""
    return like.device if device is None and isinstance(like, Array) else device


def from_dlpack(
    x: _DLPackProducer, *, device: _DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """An array of another library's memory: shared where it can be, and otherwise copied.

    Without a `device`, an array on a GPU stays on that GPU.
    """
    return _from_dlpack(x, device, copy)
