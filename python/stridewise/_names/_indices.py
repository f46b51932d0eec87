"""How arguments become indices, and what happens to those that are out of range."""

from __future__ import annotations

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._names._common import ArrayLike, as_array


def as_indices(name: str, indices: ArrayLike, device: Device | None) -> Array:
    """In the device's default integer dtype. Bools count as 0 and 1, and `[]` has no dtype."""
    x = as_array(indices, device)
    is_untyped = not isinstance(indices, Array) and x.size == 0
    if not (is_untyped or _core.isdtype(x.dtype, ("integral", "bool"))):
        raise TypeError(f"{name}: indices must be integers, not {x.dtype}")
    return _core.astype(x, _core.arange(0, device=x.device).dtype, copy=False)


def check_range(name: str, indices: Array, size: int, error: type[Exception] = ValueError) -> None:
    """Refuses indices outside 0 to size - 1. A fused call does so with IndexError, as it runs."""
    outside = (indices < 0) | (indices >= size)
    if outside._is_placeholder:
        axis = _core.broadcast_to(_core.zeros((), _core.bool, device=indices.device), (size,))
        _core.take(axis, _core.where(indices < 0, indices - size, indices))
    elif _core.any(outside):
        raise error(f"{name}: the index {indices[outside][0]} is out of range for the size {size}")


def wrap_or_clip(name: str, indices: Array, size: int, mode: str) -> Array:
    """Brings indices into range as NumPy's `mode` says. "raise" leaves them as they are."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{name}: mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode == "raise":
        return indices
    return indices % size if mode == "wrap" else _core.clip(indices, 0, size - 1)
