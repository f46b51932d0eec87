"""Lets xarray fill in missing values, as `where`, `shift` and `rolling` do.

It takes any array of the standard, but the functions that choose the filler know only the dtypes of
NumPy and pandas, and have no hook. So they get NumPy's dtype for ours.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from stridewise._core import DType
from stridewise._imports import when_imported

_MODULE = "xarray.core.dtypes"


def _with_numpys_dtype(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(dtype: Any, *arguments: Any, **keywords: Any) -> Any:
        known = dtype.__numpy_dtype__ if isinstance(dtype, DType) else dtype
        return function(known, *arguments, **keywords)

    return wrapper


def _register() -> None:
    module = sys.modules[_MODULE]
    for name in ("maybe_promote", "get_pos_infinity", "get_neg_infinity"):
        setattr(module, name, _with_numpys_dtype(getattr(module, name)))


def install() -> None:
    when_imported(_MODULE, _register, "this xarray may not fill in Stridewise arrays")
