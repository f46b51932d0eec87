"""Bits packed into bytes."""

from __future__ import annotations

import functools

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._kernel import Kernel, kernel
from stridewise._names._common import ArrayLike, as_array, flat, is_eager, is_known
from stridewise._names.dimensions import with_rank

__all__ = ["packbits", "unpackbits"]

# These work on eight bits at once, as the bytes of a word. In `pack`, the product gathers the low
# bit of each byte in its top byte, with no carries. In `unpack`, it copies a byte to all eight.
_KERNELS = """
def nonzero_bytes(word):
    low = sw.uint64(0x7F7F7F7F7F7F7F7F)
    return ((((word & low) + low) | word) & ~low) >> sw.uint64(7)

def pack(words, packed):
    i = sw.global_id(0)
    packed[i] = sw.uint8((nonzero_bytes(words[i]) * sw.uint64({gather})) >> sw.uint64(56))

def unpack(packed, words):
    i = sw.global_id(0)
    copies = sw.uint64(packed[i]) * sw.uint64(0x0101010101010101)
    words[i] = nonzero_bytes(copies & sw.uint64({keep}))
"""


@functools.cache
def _kernel(entry: str, is_big: bool) -> Kernel:
    falling, rising = 0x8040_2010_0804_0201, 0x0102_0408_1020_4080
    gather, keep = (falling, rising) if is_big else (rising, falling)
    return kernel(_KERNELS.format(gather=gather, keep=keep), entry)


def _lines(x: Array, axis: int | None) -> Array:
    return flat(x) if axis is None else _core.moveaxis(with_rank(x, 1), axis, -1)


def _is_big(name: str, bitorder: str) -> bool:
    if bitorder not in ("big", "little"):
        raise ValueError(f"{name}: bitorder must be 'big' or 'little', not {bitorder!r}")
    return bitorder == "big"


def _shifts(x: Array, is_big: bool) -> Array:
    shifts = _core.arange(8, dtype=_core.uint8, device=x.device)
    return 7 - shifts if is_big else shifts


@functools.cache
def _has_int64(device: Device) -> bool:
    return bool(device.properties["int64"])


def _has_words(x: Array) -> bool:
    """Whether eight bytes can be viewed as one integer."""
    return is_eager() and x.size > 0 and _has_int64(x.device)


def _pack(x: Array, is_big: bool) -> Array:
    """For rows of a multiple of eight elements."""
    shape = (*x.shape[:-1], x.shape[-1] // 8)
    if not _has_words(x):
        octets = _core.astype(_core.reshape(x != 0, (*shape, 8)), _core.uint8)
        return _core.sum(octets << _shifts(x, is_big), -1, _core.uint8)
    flags = flat(x)
    if flags.itemsize > 1 or flags.strides != (1,):
        flags = flags != 0
    words = flags._alias(_core.uint64, (flags.size // 8,))
    packed = _core.empty(words.size, _core.uint8, device=x.device)
    _kernel("pack", is_big)(words, packed, grid=words.size)
    return packed._alias(_core.uint8, shape)


def _unpack(x: Array, is_big: bool) -> Array:
    shape = (*x.shape[:-1], 8 * x.shape[-1])
    if not _has_words(x):
        return _core.reshape((x[..., None] >> _shifts(x, is_big)) & 1, shape)
    words = _core.empty(x.size, _core.uint64, device=x.device)
    _kernel("unpack", is_big)(flat(x), words, grid=words.size)
    return words._alias(_core.uint8, shape)


def packbits(a: ArrayLike, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """Bytes with a bit for each element along an axis, set if that is nonzero."""
    x = _lines(as_array(a), axis)
    if x.dtype.kind not in "biu":
        raise TypeError(f"packbits: takes integers or bools, not {x.dtype}")
    *outer, count = x.shape
    if not is_known(count % 8 == 0):
        x = _core.pad(x != 0, [*[(0, 0)] * len(outer), (0, -count % 8)])
    return _core.moveaxis(_pack(x, _is_big("packbits", bitorder)), -1, axis or 0)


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
