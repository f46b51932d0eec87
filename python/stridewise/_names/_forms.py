"""NumPy's signatures for functions that are ops.

An op stays a built-in function, so that its plain call stays fast. A call that does not fit its
parameters goes, whole, to the op's form, which calls the op with arguments that do fit:

    @numpy_form("sort", refusals=True)
    def _sort(a, axis=-1, kind=None):
        return _core.sort(_core.reshape(a, -1)) if axis is None else _core.sort(a, axis)

A call does not fit if it has a keyword that the op lacks, too many positional arguments or a tuple
for `out`, or lacks a required argument.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any, cast

from stridewise import _core

FORMS: dict[str, Callable[..., Any]] = {}


def skipping_missing[F: Callable[..., Any]](name: str) -> Callable[[F], F]:
    """Leaves an object of pandas or xarray to NumPy's function, which calls the object's method.

    That method skips missing values, so `mean` of the same elements as an array would differ.
    """

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            is_labelled = arguments and _core._is_labelled(arguments[0])
            chosen = getattr(sys.modules["numpy"], name) if is_labelled else function
            return chosen(*arguments, **keywords)

        return cast(F, wrapper)

    return decorate


def numpy_form[F: Callable[..., Any]](
    op: str, *, refusals: bool = False, skips_missing: bool = False
) -> Callable[[F], F]:
    """Makes the function the op's form.

    With `refusals` it also gets the calls that fit but for which the op raises TypeError or
    ValueError, as it may for `axis=None`. What the op then refuses the form is an error.
    `skips_missing` applies `skipping_missing`, also to the calls that fit.
    """

    def register(form: F) -> F:
        form.__qualname__ = op  # Python's errors about arguments give this name.
        called = skipping_missing(op)(form) if skips_missing else form
        _core._set_form(op, called, refusals, skips_missing)
        FORMS[op] = form
        return form

    return register
