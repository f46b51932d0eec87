"""Discrete Fourier transforms: the Array API's `fft` extension, with NumPy's further names.

All are spellings of the ops `fftn`, `ifftn`, `rfftn` and `irfftn`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device, DType
from stridewise._names._common import ArrayLike, as_array, as_shape, is_known, normalize_axis

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

type Axes = Sequence[int] | None
type Lengths = Sequence[Any] | None
type Norm = str | None

_OPPOSITE_NORMS = {None: "forward", "backward": "forward", "forward": "backward"}


def fft(
    a: ArrayLike, n: Any = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The transform along an axis, which is first cut or padded with zeros to the length n."""
    return _along(_core._fftn, a, n, axis, norm, out)


def ifft(
    a: ArrayLike, n: Any = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `fft`."""
    return _along(_core._ifftn, a, n, axis, norm, out)


def rfft(
    a: ArrayLike, n: Any = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The transform of a real array, at its n // 2 + 1 frequencies that are not negative."""
    return _along(_core._rfftn, a, n, axis, norm, out)


def irfft(
    a: ArrayLike, n: Any = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `rfft`. The result has the length n, which by default is even."""
    return _along(_core._irfftn, a, n, axis, norm, out)


def hfft(
    a: ArrayLike, n: Any = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The real transform of a signal with Hermitian symmetry, of which `a` is the first half."""
    return irfft(_core.conj(as_array(a)), n, axis, _OPPOSITE_NORMS.get(norm, norm), out)


def ihfft(
    a: ArrayLike, n: Any = None, axis: int = -1, norm: Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `hfft`."""
    return _core.conj(rfft(a, n, axis, _OPPOSITE_NORMS.get(norm, norm)), out=out)


def fftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Array:
    """The transform over several axes, which are first cut or padded to the lengths s."""
    return _over(_core._fftn, a, s, axes, norm, out)


def ifftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `fftn`."""
    return _over(_core._ifftn, a, s, axes, norm, out)


def rfftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Array:
    """`fftn` of a real array, without the negative frequencies of the last of the axes."""
    return _over(_core._rfftn, a, s, axes, norm, out)


def irfftn(
    a: ArrayLike, s: Lengths = None, axes: Axes = None, norm: Norm = None, out: Array | None = None
) -> Array:
    """The inverse of `rfftn`. The result has the lengths s, and by default the last is even."""
    return _over(_core._irfftn, a, s, axes, norm, out)


def fft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`fftn`, by default over the last two axes."""
    return fftn(a, s, axes, norm, out)


def ifft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`ifftn`, by default over the last two axes."""
    return ifftn(a, s, axes, norm, out)


def rfft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`rfftn`, by default over the last two axes."""
    return rfftn(a, s, axes, norm, out)


def irfft2(
    a: ArrayLike,
    s: Lengths = None,
    axes: Axes = (-2, -1),
    norm: Norm = None,
    out: Array | None = None,
) -> Array:
    """`irfftn`, by default over the last two axes."""
    return irfftn(a, s, axes, norm, out)


def fftfreq(
    n: Any, d: Any = 1.0, device: Device | str | None = None, *, dtype: DType | None = None
) -> Array:
    """The frequency of each result of `fft`, for n samples that are d apart."""
    cycles = _core.arange(_checked_count("fftfreq", n), device=_device_of(d, device))
    return _frequencies("fftfreq", _core.where(2 * cycles < n, cycles, cycles - n), n, d, dtype)


def rfftfreq(
    n: Any, d: Any = 1.0, device: Device | str | None = None, *, dtype: DType | None = None
) -> Array:
    """The frequency of each result of `rfft`, for n samples that are d apart."""
    cycles = _core.arange(_checked_count("rfftfreq", n) // 2 + 1, device=_device_of(d, device))
    return _frequencies("rfftfreq", cycles, n, d, dtype)


def fftshift(x: ArrayLike, axes: int | Axes = None) -> Array:
    """Moves the frequency 0 to the middle of the axes, by default of all."""
    return _rolled_by_half("fftshift", as_array(x), axes, 1)


def ifftshift(x: ArrayLike, axes: int | Axes = None) -> Array:
    """The inverse of `fftshift`, which differs from it for odd lengths."""
    return _rolled_by_half("ifftshift", as_array(x), axes, -1)


def _over(
    op: Callable[..., Array], a: ArrayLike, s: Lengths, axes: Axes, norm: Norm, out: Array | None
) -> Array:
    x = as_array(a)
    if isinstance(s, Sequence) and any(n is None for n in s):
        s = _with_defaults(op, x, s, axes)
    return op(x, s=s, axes=axes, norm=norm, out=out)


def _with_defaults(op: Callable[..., Array], x: Array, s: Sequence[Any], axes: Axes) -> list[Any]:
    """None is the default length along one axis. The ops take -1 for the extent."""
    lengths = [-1 if n is None else n for n in s]
    if op is _core._irfftn and s[-1] is None:
        axis = normalize_axis(
            "irfftn", as_shape(axes)[-1] if axes is not None and len(axes) else -1, x.ndim
        )
        lengths[-1] = 2 * (x.shape[axis] - 1)
    return lengths


def _along(
    op: Callable[..., Array], a: ArrayLike, n: Any, axis: int, norm: Norm, out: Array | None
) -> Array:
    """Refuses what only the ops take: several axes, and a length of -1 for the whole axis."""
    s = None if n is None else [_checked_count(op.__name__[:-1], n, TypeError)]
    return _over(op, a, s, [operator.index(axis)], norm, out)


def _checked_count(name: str, n: Any, wrong_type: type[Exception] = ValueError) -> Any:
    if not hasattr(n, "__index__"):
        raise wrong_type(f"{name}: n must be an integer, not {type(n).__name__}")
    if is_known(n < 1):
        raise ValueError(f"{name}: n must be at least 1, not {n}")
    return n


def _device_of(spacing: Any, device: Device | str | None) -> Device | str | None:
    return spacing.device if device is None and isinstance(spacing, Array) else device


def _frequencies(name: str, cycles: Array, n: Any, d: Any, dtype: DType | None) -> Array:
    if dtype is not None and not _core.isdtype(dtype, "real floating"):
        raise TypeError(f"{name}: dtype must be of real floats, not {dtype}")
    frequencies = cycles * (1.0 / (n * d))
    return frequencies if dtype is None else _core.astype(frequencies, dtype, copy=False)


def _rolled_by_half(name: str, x: Array, axes: int | Axes, direction: int) -> Array:
    named = range(x.ndim) if axes is None else as_shape(axes)
    chosen = [normalize_axis(name, axis, x.ndim) for axis in named]
    return _core.roll(x, [direction * (x.shape[axis] // 2) for axis in chosen], axis=chosen)
