"""Arithmetic on sizes, and assertions."""

import math
import operator
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._torch.rules.table import RULES, Rule, Site, Size, plain, sited, without_site

_OPERATORS = "add sub mul truediv floordiv mod pow neg pos abs eq ne lt le gt ge and_ or_ getitem"


def maximum(a: Size, b: Size) -> Size:
    return _core.maximum(a, b) if Array in (type(a), type(b)) else max(a, b)


def minimum(a: Size, b: Size) -> Size:
    return _core.minimum(a, b) if Array in (type(a), type(b)) else min(a, b)


def require(condition: Any, message: str, device: Device) -> None:
    """Makes the program raise ValueError where the condition is false."""
    if condition is not True:
        _core.checked(_core.zeros((), _core.int32, device=device), condition, message)


_FUNCTIONS: dict[str, Rule] = {
    **{f"operator.{name}": getattr(operator, name) for name in _OPERATORS.split()},
    "math.ceil": math.ceil,
    "math.floor": math.floor,
    "math.trunc": math.trunc,
    "torch.sym_float": lambda n: n * 1.0,
    "torch.sym_int": int,
    "torch.sym_max": maximum,
    "torch.sym_min": minimum,
    "torch.sym_not": lambda flag: flag == 0,
    "torch.sym_sum": sum,
    "torch._sym_sqrt": lambda n: n**0.5,
}
RULES.update({name: without_site(function) for name, function in _FUNCTIONS.items()})

plain("sym_size.int")(lambda x, axis: x.shape[axis])
plain("sym_numel")(lambda x: x.size)
# PyTorch has checked this one while it traced.
plain("_assert_tensor_metadata")(lambda *_, **__: None)


@sited("_assert_scalar _assert_async.msg")
def _assert(site: Site, condition: Any, message: str) -> None:
    require(condition, message, site.context.device)
