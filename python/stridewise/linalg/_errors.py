"""The exception of linear algebra, which the bindings raise for SW_LINALG_ERROR."""

import sys

from stridewise._core import Array
from stridewise._imports import when_imported
from stridewise._names._common import is_known


class _WithoutNumPy(ValueError):
    """Holds the place of NumPy's class, which has the same layout."""


class LinAlgError(_WithoutNumPy):
    """A matrix is singular, or otherwise unfit. This is a `numpy.linalg.LinAlgError` too."""


def _derive_from_numpy() -> None:
    LinAlgError.__bases__ = (sys.modules["numpy.linalg"].LinAlgError,)


def check_matrices(name: str, x: Array, *, square: bool = False) -> None:
    if x.ndim < 2:
        raise LinAlgError(f"{name}: needs at least two axes, not the shape {x.shape}")
    if square and is_known(x.shape[-1] != x.shape[-2]):
        raise LinAlgError(f"{name}: needs square matrices, not the shape {x.shape}")


when_imported("numpy.linalg", _derive_from_numpy, "NumPy's LinAlgError will not catch ours")
