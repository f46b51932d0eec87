"""Lets xarray fill in missing values, as `where`, `shift` and `rolling` do.

It takes any array of the standard, but the functions that choose the filler refuse all dtypes but
those of NumPy and pandas, and have no hook. So they get NumPy's dtype for ours.

They are private, and may change. The wrappers therefore assume nothing of their parameters, and
pass all else through. Where one is gone, xarray takes our dtypes or raises its own TypeError.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

from stridewise._core import DType
from stridewise._imports import when_imported

_MODULE = "xarray.core.dtypes"
_FUNCTIONS = ("maybe_promote", "get_pos_infinity", "get_neg_infinity")


def _in_numpy(value: Any) -> Any:
    return value.__numpy_dtype__ if isinstance(value, DType) else value


def _with_numpys_dtypes(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def wrapper(*arguments: Any, **keywords: Any) -> Any:
        named = {name: _in_numpy(value) for name, value in keywords.items()}
        return function(*map(_in_numpy, arguments), **named)

    return wrapper


def _register() -> None:
    members = vars(sys.modules[_MODULE])
    for name in _FUNCTIONS:
        if callable(members.get(name)):
            members[name] = _with_numpys_dtypes(members[name])


def install() -> None:
    when_imported(_MODULE, _register, "this xarray may not fill in Stridewise arrays")
