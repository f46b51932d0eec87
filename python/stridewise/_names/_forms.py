"""NumPy's signatures for functions that are ops.

An op stays a built-in function, so that its plain call stays fast. A call that does not fit its
parameters goes, whole, to the op's form, which calls the op with arguments that do fit:

    @numpy_form("sort", refusals=True)
    def _sort(a, axis=-1, kind=None):
        return _core.sort(_core.reshape(a, -1)) if axis is None else _core.sort(a, axis)

A call does not fit if it has a keyword that the op lacks, too many positional arguments or a tuple
for `out`, or lacks a required argument.
"""

from collections.abc import Callable
from typing import Any

from stridewise import _core

FORMS: dict[str, Callable[..., Any]] = {}


def numpy_form[F: Callable[..., Any]](op: str, *, refusals: bool = False) -> Callable[[F], F]:
    """Makes the function the op's form.

    With `refusals` it also gets the calls that fit but for which the op raises TypeError or
    ValueError, as it may for `axis=None`. What the op then refuses the form is an error.
    """

    def register(form: F) -> F:
        form.__qualname__ = op  # Python's errors about arguments give this name.
        _core._set_form(op, form, refusals)
        FORMS[op] = form
        return form

    return register
