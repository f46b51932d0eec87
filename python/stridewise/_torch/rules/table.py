"""The table itself, and the three ways to add a rule to it.

A rule takes its op's arguments, with arrays for tensors, and raises NotImplementedError for a case
that it lacks. The graphs have no mutation, so a rule may return its argument and must not write to
it. Its results are cast to the dtypes that PyTorch expects, and their strides do not matter.

    @promoted("sigmoid")
    def _sigmoid(x):
        return 1 / (1 + _core.exp(-x))
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import torch

from stridewise import _core
from stridewise._core import Array, Device, DType
from stridewise._torch.examples import example_of, our_dtype, tensors_in

type Rule = Callable[..., Any]
# In a program, an integer that varies is an Array.
type Size = Any
type Sizes = Sequence[Size]

RULES: dict[str, Rule] = {}
# PyTorch casts a float to these by way of a wider integer, so it wraps where we would saturate.
_CAST_THROUGH = {
    **dict.fromkeys((_core.int8, _core.uint8, _core.int16, _core.uint16), _core.int32),
    _core.uint32: _core.int64,
}


class Context(Protocol):
    device: Device

    def next_seed(self) -> Array: ...

    def call(self, module: Any, arguments: Sequence[Any]) -> Any: ...


class Site(NamedTuple):
    """The node that a rule is applied to."""

    node: Any
    context: Context

    @property
    def dtype(self) -> DType:
        """That of the first result."""
        return our_dtype(tensors_in(example_of(self.node))[0].dtype)

    @property
    def examples(self) -> Sequence[Any]:
        """Those of the positional arguments."""
        return tuple(torch.fx.map_arg(self.node.args, example_of))

    def cast_tensors(self, arguments: Sequence[Any], dtype: DType) -> list[Any]:
        """Numbers stay numbers, and adapt to the arrays."""
        # An operand wraps around, unlike a bound or an exponent.
        wraps = dtype.kind in "iu" and self.node.target._overloadname in ("Scalar", "Tensor")
        arguments = [_wrapped(x, dtype) if wraps and type(x) is int else x for x in arguments]
        pairs = zip(arguments, self.examples, strict=True)
        return [cast(x, dtype) if isinstance(example, torch.Tensor) else x for x, example in pairs]


def _wrapped(number: int, dtype: DType) -> int:
    bounds = _core.iinfo(dtype)
    return (number - bounds.min) % (1 << bounds.bits) + bounds.min


def name_of(target: Any) -> str:
    """Such as "aten.add.Tensor" or "operator.mul"."""
    if isinstance(target, torch._ops.OpOverload):
        return str(target)
    module = getattr(target, "namespace", None) or target.__module__
    return f"{module.lstrip('_')}.{target.__name__}"


def aten_names(names: str) -> list[str]:
    """Expands "abs add.Tensor" to "aten.abs.default" and "aten.add.Tensor"."""
    return [f"aten.{name}{'' if '.' in name else '.default'}" for name in names.split()]


def _adding(names: str, adapt: Callable[[Rule], Rule]) -> Callable[[Rule], Rule]:
    def add(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(aten_names(names), adapt(rule)))
        return rule

    return add


def sited(names: str) -> Callable[[Rule], Rule]:
    """For a rule that takes its Site before the op's arguments."""
    return _adding(names, lambda rule: rule)


def plain(names: str) -> Callable[[Rule], Rule]:
    return _adding(names, without_site)


def promoted(names: str) -> Callable[[Rule], Rule]:
    """For a rule whose tensors are first cast to the dtype that its result is computed in."""

    def adapt(rule: Rule) -> Rule:
        return lambda site, *args, **kwargs: rule(
            *site.cast_tensors(args, widened(site.dtype)), **kwargs
        )

    return _adding(names, adapt)


def without_site(rule: Rule) -> Rule:
    return lambda _, *args, **kwargs: rule(*args, **kwargs)


def cast(x: Array, dtype: DType) -> Array:
    if x.dtype == dtype:
        return x
    drops_imaginary = x.dtype.kind == "c" and dtype.kind not in "bc"
    x = _core.real(x) if drops_imaginary else x
    if x.dtype.kind not in "biu" and dtype in _CAST_THROUGH:
        x = _core.astype(x, _CAST_THROUGH[dtype])
    return _core.astype(x, dtype)


def check_same_dtype(*operands: Array | None) -> None:
    """PyTorch traces products of mixed dtypes, and refuses them only when it runs them."""
    if len({x.dtype for x in operands if x is not None}) > 1:
        raise NotImplementedError("its operands have different dtypes")


def widened(dtype: DType) -> DType:
    """PyTorch computes an op on half types in float32, and rounds once."""
    return _core.float32 if dtype in (_core.float16, _core.bfloat16) else dtype


def cropped(x: Array, shape: Sizes) -> Array:
    return x[tuple(map(slice, shape))]


def with_axis(x: Array) -> Array:
    """PyTorch lets the axes 0 and -1 name the one element of a tensor of rank 0."""
    return x if x.ndim else x[None]


def along(x: Array, axis: int, index: Any) -> tuple[Any, ...]:
    """An index for one axis of x. It always gives a view."""
    return (*[slice(None)] * (axis % x.ndim), index, ...)


def is_fixed_at(number: Any, value: float) -> bool:
    return not isinstance(number, Array) and number == value


def scaled(x: Any, factor: Any) -> Any:
    return x if is_fixed_at(factor, 1) else x * factor


def per_axis(values: Sizes | int, count: int) -> list[Size]:
    """One value stands for all spatial axes."""
    listed = [values] if isinstance(values, int) else list(values)
    return listed * count if len(listed) == 1 else listed
