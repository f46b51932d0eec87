"""Sorts Python's objects by how their state can be seen."""

import enum
import re
import sys
import types
import weakref
from typing import Any

from stridewise import _core
from stridewise._tracing.numbers import is_numpy_scalar

_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8

# Those that the bindings compare without running any Python code.
ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_VALUES = frozenset({*ATOMS, range, _core.DType, _core.Device})
_SINGLETONS = (type, types.ModuleType, enum.Enum, re.Pattern, type(...), type(NotImplemented))

# No result depends on the state of these packages, so nothing that runs within them is watched.
SILENT_PACKAGES = frozenset(
    {"abc", "importlib", "_frozen_importlib", "logging", "traceback", "warnings"}
)
# The code of these names no state, though it may call code that does.
STATELESS_PACKAGES = frozenset({"numpy", "stridewise", "typing"})

_bases: weakref.WeakKeyDictionary[type, type] = weakref.WeakKeyDictionary()


def _is_written_in_c(cls: type) -> bool:
    if cls.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) != _HEAP_TYPE:
        return True
    return isinstance(vars(cls).get("__new__"), types.BuiltinFunctionType)


def native_base(cls: type) -> type:
    """The C type whose state an instance has, besides its __dict__ and its slots."""
    if not cls.__flags__ & _HEAP_TYPE:
        return cls
    if cls not in _bases:
        base = next(base for base in cls.__mro__ if _is_written_in_c(base))
        if base is cls:
            return cls
        _bases[cls] = base
    return _bases[cls]


def python_classes(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if not _is_written_in_c(base)]


def slots_of(cls: type) -> list[str]:
    return [
        name
        for base in python_classes(cls)
        for name, member in vars(base).items()
        if type(member) is types.MemberDescriptorType
    ]


def package_of(module_name: object) -> str:
    return module_name.partition(".")[0] if isinstance(module_name, str) else ""


def is_library(module_name: object) -> bool:
    """Whether the module's classes and functions can be taken as they are."""
    package = package_of(module_name)
    return package in SILENT_PACKAGES or package in STATELESS_PACKAGES


def traced_attribute(cls: type) -> str | None:
    """For a class of ours that has state, the attribute which leads to all of it."""
    ours = (base for base in cls.__mro__ if package_of(base.__module__) == "stridewise")
    return getattr(next(ours, None), "_traced_attribute", None)


def _numpy_type(name: str) -> Any:
    return getattr(sys.modules.get("numpy"), name, ())


def is_numpy_array(value: object) -> bool:
    return issubclass(type(value), _numpy_type("ndarray"))


def is_value(value: object) -> bool:
    """Whether it is immutable, and as good as any object of its type that equals it."""
    kind = type(value)
    if kind in _VALUES or issubclass(kind, _numpy_type("dtype")):
        return True
    return is_numpy_scalar(value) and not issubclass(kind, _numpy_type("void"))


def is_annotation(value: object) -> bool:
    """Such as a type alias, which a body evaluates when it defines a function."""
    return package_of(type(value).__module__) in ("typing", "typing_extensions")


def is_standard_stream(value: object) -> bool:
    """What goes there is a print, on which no result depends."""
    return any(value is each for each in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__))


def is_singleton(value: object) -> bool:
    """Whether it lasts, so that a body that comes by it has not made it."""
    return issubclass(type(value), _SINGLETONS)
