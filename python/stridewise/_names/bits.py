"""Bits packed into bytes."""

from __future__ import annotations

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, flat, is_known
from stridewise._names._indices import default_integer
from stridewise._names.dimensions import with_rank

__all__ = ["packbits", "unpackbits"]

# One bit in each byte, from the most significant byte to the least.
_ASCENDING_BITS = 0x0102_0408_1020_4080
_DESCENDING_BITS = 0x8040_2010_0804_0201


def _lines(x: Array, axis: int | None) -> Array:
    return flat(x) if axis is None else _core.moveaxis(with_rank(x, 1), axis, -1)


def _is_big(name: str, bitorder: str) -> bool:
    if bitorder not in ("big", "little"):
        raise ValueError(f"{name}: bitorder must be 'big' or 'little', not {bitorder!r}")
    return bitorder == "big"


def _shifts(x: Array, is_big: bool) -> Array:
    shifts = _core.arange(8, dtype=_core.uint8, device=x.device)
    return 7 - shifts if is_big else shifts


def _has_words(x: Array) -> bool:
    """Whether eight bytes may be worked on as one integer. A trace cannot view them so."""
    return x.size > 0 and not _core._Tracer.is_tracing() and default_integer(x.device).itemsize == 8


def _pack(flags: Array, is_big: bool) -> Array:
    """From new bools, whose rows are multiples of eight."""
    if not _has_words(flags):
        octets = _core.reshape(flags, (*flags.shape[:-1], flags.shape[-1] // 8, 8))
        return _core.sum(
            _core.astype(octets, _core.uint8) << _shifts(flags, is_big), -1, _core.uint8
        )
    words = _core.reshape(flags, -1)._alias(_core.uint64, (flags.size // 8,))
    # The product gathers the low bit of each byte in its top byte, with no carries.
    words *= _DESCENDING_BITS if is_big else _ASCENDING_BITS
    words >>= 56
    return _core.reshape(_core.astype(words, _core.uint8), (*flags.shape[:-1], -1))


def _unpack(x: Array, is_big: bool) -> Array:
    shape = (*x.shape[:-1], 8 * x.shape[-1])
    if not _has_words(x):
        return _core.reshape((x[..., None] >> _shifts(x, is_big)) & 1, shape)
    # Each byte of a word gets a copy of the element, of which it keeps one bit.
    words = _core.astype(_core.reshape(x, -1), _core.uint64)
    words *= 0x0101_0101_0101_0101
    words &= _ASCENDING_BITS if is_big else _DESCENDING_BITS
    bits = words._alias(_core.uint8, shape)
    return _core.minimum(bits, 1, out=bits)


def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """Bytes with a bit for each element along an axis, set if that is nonzero."""
    x = _lines(as_array(a), axis)
    if x.dtype.kind not in "biu":
        raise TypeError(f"packbits: takes integers or bools, not {x.dtype}")
    *outer, count = x.shape
    flags = x != 0
    if not is_known(count % 8 == 0):
        flags = _core.pad(flags, [*[(0, 0)] * len(outer), (0, -count % 8)])
    return _core.moveaxis(_pack(flags, _is_big("packbits", bitorder)), -1, axis or 0)


def unpackbits(
    a: ArrayLike, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """The bits of bytes along an axis, as zeros and ones: `count` of them, or all but `-count`."""
    x = _lines(as_array(a), axis)
    if x.dtype != _core.uint8:
        raise TypeError(f"unpackbits: takes uint8, not {x.dtype}")
    outer, length = x.shape[:-1], 8 * x.shape[-1]
    bits = _unpack(x, _is_big("unpackbits", bitorder))
    if count is not None:
        if count < -length:
            raise ValueError(f"unpackbits: cannot leave out {-count} of {length} bits")
        widths = [*[(0, 0)] * len(outer), (0, max(count - length, 0))]
        bits = _core.pad(bits[..., :count], widths)
    return _core.moveaxis(bits, -1, axis or 0)
