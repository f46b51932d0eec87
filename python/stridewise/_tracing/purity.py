"""Tells the C functions whose results depend on their arguments alone from all others."""

import functools
import types
from typing import Any

from stridewise._tracing import kinds

# The results of these packages' C functions depend on their arguments alone. Those of any other
# may depend on a clock, a generator, a file or a thread.
_PURE_PACKAGES = frozenset(
    """builtins cmath collections _collections decimal _decimal functools _functools itertools math
    operator _operator re _sre _abc _bisect _heapq _json _struct _string _typing _warnings _weakref
    types typing weakref unicodedata sys ml_dtypes numpy scipy stridewise""".split()  # noqa: SIM905
)
_IMPURE_NAMES = frozenset(
    {"input", "globals", "locals", "fromfile", "tofile", "dump", "__subclasses__", "eval", "exec"}
)
# NumPy's Python code also calls the C functions of other packages for its own bookkeeping.
_IMPURE_WITHIN_NUMPY = frozenset({"_io", "io", "mmap", "posix", "time"})


# The names of the types of callables.
_BOUND = ("builtin_function_or_method", "builtin_method", "method-wrapper")
_UNBOUND = ("method_descriptor", "wrapper_descriptor", "classmethod_descriptor")
_COMPILED = ("cython_function_or_method", "fused_cython_function")


def origin(function: Any) -> tuple[str, str]:
    """The module and the name of a callable that is no Python function."""
    while type(function) in (functools.partial, types.MethodType):
        function = function.func if type(function) is functools.partial else function.__func__
    kind = type(function)
    if kind is types.FunctionType:
        return "builtins", ""  # Its code is reported when it starts.
    owner = getattr(function, "__self__", None) if kind.__name__ in _BOUND else None
    if issubclass(kind, type):
        cls = kinds.native_base(function)
        return cls.__module__, cls.__name__
    if kind.__name__ in _UNBOUND:
        return function.__objclass__.__module__, function.__name__
    if owner is not None and not issubclass(type(owner), types.ModuleType):
        cls = kinds.native_base(owner if issubclass(type(owner), type) else type(owner))
        return cls.__module__, function.__name__
    if kind is types.BuiltinFunctionType or kind.__name__ in _COMPILED:
        return function.__module__ or "builtins", function.__name__
    return kinds.native_base(kind).__module__, kind.__name__


def reads_numpys_clock(module: str, first_argument: object) -> bool:
    is_text = type(first_argument) is str
    return is_text and first_argument in ("now", "today") and module == "numpy"


def is_pure(module: str, name: str, *, within_numpy: bool = False) -> bool:
    package = kinds.package_of(module)
    if module.startswith("numpy.random") or name in _IMPURE_NAMES:
        return False
    if package == "nanobind" or (package in ("_io", "io") and name in ("write", "flush")):
        return True  # Ours, and prints.
    return package not in _IMPURE_WITHIN_NUMPY if within_numpy else package in _PURE_PACKAGES
