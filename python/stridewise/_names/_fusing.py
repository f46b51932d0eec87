"""Runs a long composition as a fused function where its arrays are large."""

import functools
from collections.abc import Callable
from typing import Any

from stridewise._fuse import fuse
from stridewise._names._common import is_eager

# From so many elements on, the passes that are saved take longer than a trace for a new shape.
_LARGE = 1 << 18

_fused = functools.cache(fuse)


def call_fused_if_large[R](function: Callable[..., R], size: int, *arguments: Any) -> R:
    return (_fused(function) if is_eager() and size >= _LARGE else function)(*arguments)
