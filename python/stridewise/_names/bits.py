"""Bits packed into bytes."""

from __future__ import annotations

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, flat
from stridewise._names.dimensions import with_rank

__all__ = ["packbits", "unpackbits"]


def _lines(x: Array, axis: int | None) -> Array:
    return flat(x) if axis is None else _core.moveaxis(with_rank(x, 1), axis, -1)


def _shifts(name: str, bitorder: str, x: Array) -> Array:
    if bitorder not in ("big", "little"):
        raise ValueError(f"{name}: bitorder must be 'big' or 'little', not {bitorder!r}")
    shifts = _core.arange(8, dtype=_core.uint8, device=x.device)
    return 7 - shifts if bitorder == "big" else shifts


def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """Bytes with a bit for each element along an axis, set if that is nonzero."""
    x = _lines(as_array(a), axis)
    if x.dtype.kind not in "biu":
        raise TypeError(f"packbits: takes integers or bools, not {x.dtype}")
    *outer, count = x.shape
    bits = _core.pad(_core.astype(x != 0, _core.uint8), [*[(0, 0)] * len(outer), (0, -count % 8)])
    bits = _core.reshape(bits, (*outer, (count + 7) // 8, 8))
    packed = _core.sum(bits << _shifts("packbits", bitorder, x), -1, _core.uint8)
    return _core.moveaxis(packed, -1, axis or 0)


def unpackbits(
    a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """The bits of bytes along an axis, as zeros and ones: `count` of them, or all but `-count`."""
    x = _lines(as_array(a), axis)
    if x.dtype != _core.uint8:
        raise TypeError(f"unpackbits: takes uint8, not {x.dtype}")
    outer, length = x.shape[:-1], 8 * x.shape[-1]
    bits = _core.reshape((x[..., None] >> _shifts("unpackbits", bitorder, x)) & 1, (*outer, length))
    if count is not None:
        if count < -length:
            raise ValueError(f"unpackbits: cannot leave out {-count} of {length} bits")
        widths = [*[(0, 0)] * len(outer), (0, max(count - length, 0))]
        bits = _core.pad(bits[..., :count], widths)
    return _core.moveaxis(bits, -1, axis or 0)
