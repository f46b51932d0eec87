"""The assertions of `numpy.testing`. They compare on the CPU, wherever the arrays lie."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike

__all__ = [
    "assert_allclose",
    "assert_almost_equal",
    "assert_array_almost_equal",
    "assert_array_equal",
    "assert_array_less",
    "assert_equal",
]


def _compare(
    agree: Callable[[Array, Array], Array],
    failure: str,
    pair: tuple[ArrayLike, ArrayLike],
    err_msg: str,
    *,
    equal_nan: bool = True,
    strict: bool = False,
) -> None:
    """Unless `strict`, a number stands for an array of any shape, and the dtypes may differ."""
    x, y = (_core._asarray(each, None, "local-task", None) for each in pair)
    fits = x.shape == y.shape or (not strict and 0 in (x.ndim, y.ndim))
    if not fits or (strict and x.dtype != y.dtype):
        detail = f"{x.dtype}{x.shape} does not match {y.dtype}{y.shape}"
    else:
        wrong = ~(agree(x, y) | (_core.isnan(x) & _core.isnan(y) & equal_nan))
        if not _core.any(wrong):
            return
        first = tuple(int(axis[0]) for axis in _core.nonzero(wrong[None])[1:])
        detail = f"{_core.count_nonzero(wrong)} of {wrong.size} elements differ, first at {first}"
    lines = (
        f"The arrays are not {failure}: {detail}",
        err_msg,
        f"actual:  {x!r}",
        f"desired: {y!r}",
    )
    raise AssertionError("\n".join(filter(None, lines)))


def _within(bound: Callable[[Array], Any], holds: Any) -> Callable[[Array, Array], Array]:
    """Infinities agree only with themselves. Integers are subtracted as floats."""

    def agree(x: Array, y: Array) -> Array:
        target = y * 1.0
        near: Array = holds(_core.abs(x - target), bound(target))
        return (x == y) | (near & _core.isfinite(target))

    return agree


def assert_allclose(
    actual: ArrayLike,
    desired: ArrayLike,
    rtol: float = 1e-7,
    atol: float = 0,
    equal_nan: bool = True,
    err_msg: str = "",
    verbose: bool = True,
    *,
    strict: bool = False,
) -> None:
    """Raises AssertionError where `abs(actual - desired)` exceeds `atol + rtol * abs(desired)`."""
    agree = _within(lambda y: atol + rtol * _core.abs(y), _core.less_equal)
    failure = f"close for rtol={rtol:g} and atol={atol:g}"
    _compare(agree, failure, (actual, desired), err_msg, equal_nan=equal_nan, strict=strict)


def assert_array_almost_equal(
    actual: ArrayLike, desired: ArrayLike, decimal: int = 6, err_msg: str = "", verbose: bool = True
) -> None:
    """Raises AssertionError unless all differences are below `1.5 * 10**-decimal`."""
    agree = _within(lambda _: 1.5 * 10.0**-decimal, _core.less)
    _compare(agree, f"equal to {decimal} decimals", (actual, desired), err_msg)


def assert_almost_equal(
    actual: ArrayLike, desired: ArrayLike, decimal: int = 7, err_msg: str = "", verbose: bool = True
) -> None:
    """As assert_array_almost_equal, with one more decimal by default."""
    assert_array_almost_equal(actual, desired, decimal, err_msg)


def assert_array_equal(
    actual: ArrayLike,
    desired: ArrayLike,
    err_msg: str = "",
    verbose: bool = True,
    *,
    strict: bool = False,
) -> None:
    """Raises AssertionError unless all elements are equal, or NaN in both."""
    _compare(_core.equal, "equal", (actual, desired), err_msg, strict=strict)


def assert_array_less(
    x: ArrayLike, y: ArrayLike, err_msg: str = "", verbose: bool = True, *, strict: bool = False
) -> None:
    """Raises AssertionError unless each of x is below that of y, or both are NaN."""
    _compare(_core.less, "in ascending order", (x, y), err_msg, strict=strict)


def assert_equal(
    actual: Any, desired: Any, err_msg: str = "", verbose: bool = True, *, strict: bool = False
) -> None:
    """Raises AssertionError unless two objects are equal, through dicts, lists and tuples."""
    pair = actual, desired
    if all(isinstance(each, Mapping) for each in pair) and actual.keys() == desired.keys():
        for key in desired:
            assert_equal(actual[key], desired[key], f"at {key!r} {err_msg}", strict=strict)
    elif all(isinstance(each, list | tuple) for each in pair):
        assert_equal(dict(enumerate(actual)), dict(enumerate(desired)), err_msg, strict=strict)
    elif any(hasattr(each, "ndim") for each in pair):
        assert_array_equal(actual, desired, err_msg, strict=strict)
    elif actual != desired and (actual == actual or desired == desired):
        raise AssertionError(f"{actual!r} does not equal {desired!r} {err_msg}".rstrip())
