"""An array's shape, and views with other axes."""

from __future__ import annotations

from stridewise._names._common import ArrayLike, as_array

__all__ = ["ndim"]


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return as_array(a).ndim
