"""The members by which an Array of rank 0 serves as a Python number. _core.pyi declares them."""

import math
import numbers
from collections.abc import Callable
from typing import Any

from stridewise import _core
from stridewise._core import Array


def _value(self: Array, what: str) -> Any:
    if self.ndim > 0:
        raise TypeError(f"{what} takes only an array of rank 0, not one of rank {self.ndim}")
    return self.item()


def _on_value(what: str, function: Callable[[Any], Any]) -> Callable[[Array], Any]:
    def method(self: Array) -> Any:
        return function(_value(self, what))

    method.__name__, method.__doc__ = what, f"{what} of the number in an array of rank 0."
    return method


def _hash(self: Array) -> int:
    if not self._is_scalar:
        raise TypeError(
            "unhashable type: 'stridewise.Array'; only a scalar, such as x[0], is a key"
        )
    value = self.item()
    # Python hashes a NaN by its identity, which the number that `item` makes does not keep.
    return hash(value) if value == value else object.__hash__(self)


def _round(self: Array, ndigits: int | None = None, /) -> Any:
    """With digits it gives a scalar, and so can be fused."""
    if ndigits is None or self.ndim > 0:
        return round(_value(self, "round"))
    return self.round(ndigits)


def _number_class(kind: Any) -> type:
    """The `__class__` by which `isinstance` takes a scalar for a number of that kind."""
    names = {"__module__": Array.__module__, "__slots__": ()}
    return kind.register(type("Array", (Array,), names))  # type: ignore[no-any-return]


def _refuse_subclass(cls: type) -> None:
    raise TypeError("type 'stridewise.Array' is not an acceptable base type")


def _part_of_ratio(name: str, which: int) -> property:
    def get(self: Array) -> int:
        if not isinstance(self, numbers.Integral):
            raise AttributeError(f"only an integer scalar has a {name}")
        return self.as_integer_ratio()[which]

    return property(get)


def install() -> None:
    kinds = numbers.Integral, numbers.Real, numbers.Complex
    _core._set_scalar_classes(tuple(map(_number_class, kinds)))
    members = {
        "__init_subclass__": classmethod(_refuse_subclass),
        "__hash__": _hash,
        "__round__": _round,
        "__floor__": _on_value("floor", math.floor),
        "__ceil__": _on_value("ceil", math.ceil),
        "__trunc__": _on_value("trunc", math.trunc),
        "numerator": _part_of_ratio("numerator", 0),
        "denominator": _part_of_ratio("denominator", 1),
        "is_integer": _on_value("is_integer", lambda value: value.is_integer()),
        "as_integer_ratio": _on_value("as_integer_ratio", lambda value: value.as_integer_ratio()),
    }
    for name, member in members.items():
        setattr(Array, name, member)
