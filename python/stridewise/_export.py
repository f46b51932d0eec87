"""`export`, which traces a Python function once for all sizes."""

from __future__ import annotations

import collections
import gc
import types
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from stridewise import _core, _nests
from stridewise._core import Array, Device
from stridewise._program import Program, Spec
from stridewise._tracing import kinds
from stridewise._tracing.numbers import is_numpy_scalar

if TYPE_CHECKING:
    from stridewise._core import _DeviceLike

_MOST_SEARCHED = 100_000


def _is_parameter(value: object) -> bool:
    is_array = (
        isinstance(value, Spec | Array) or kinds.is_numpy_array(value) or is_numpy_scalar(value)
    )
    return is_array or value is int or value is float or type(value) is float


def _is_scalar(value: object) -> bool:
    return value._is_scalar if type(value) is Array else is_numpy_scalar(value)


def _is_result(value: object) -> bool:
    return type(value) in (Array, float)


def _describe(name: str, parameter: Any) -> tuple[Any, ...]:
    """As a spec of the C interface."""
    if parameter is int:
        return name, _core.int64, None
    if parameter is float or type(parameter) is float:
        return name, _core.float64, None
    return name, *reversed(Spec(parameter.shape, parameter.dtype))


def _positional_names(function: Callable[..., object], count: int) -> list[str]:
    import inspect  # Slow to import.

    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # A function of C may have none.
        parameters = []
    names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    return names[:count] + [f"arg{index}" for index in range(len(names), count)]


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if type(constant) is types.CodeType:
            yield from _names_in(constant)


def _referents(value: Any) -> list[object]:
    if isinstance(value, type | types.ModuleType):
        return []
    if type(value) is not types.FunctionType:
        return gc.get_referents(value)
    if kinds.is_library(value.__module__):
        return []
    named = map(value.__globals__.get, _names_in(value.__code__))
    return [value.__closure__, value.__defaults__, value.__kwdefaults__, *named]


def _nearest_device(*roots: object) -> Device:
    """That of the first array or program that they lead to, since the body may ask for it early."""
    queue, seen = collections.deque(roots), set[int]()
    while queue and len(seen) < _MOST_SEARCHED:
        value = queue.popleft()
        if isinstance(value, Array) and value.ndim > 0:
            return value.device
        if isinstance(value, Program):
            return value._device
        if id(value) not in seen:
            seen.add(id(value))
            queue.extend(_referents(value))
    return Device()


def export(
    function: Callable[..., object],
    /,
    *args: Any,
    device: _DeviceLike | None = None,
    **kwargs: Any,
) -> Program:
    """Traces a function once, for all values of the sizes that its arguments name.

    Each argument is a Spec or an example array, `float` or an example of one, `int` for an integer
    that is a size, or a nest of those. Other integers, strings, bools and None are fixed. The
    arrays that the function uses besides lie on `device`, which by default is found from them.
    """
    import json

    from stridewise._tracing.export import Export

    if not callable(function):
        raise TypeError(f"export takes a function, not {type(function).__name__}")
    name = str(getattr(function, "__name__", type(function).__name__))
    leaves: list[tuple[str, Any]] = []
    given = [*zip(_positional_names(function, len(args)), args, strict=True), *kwargs.items()]
    arguments = [(key, _nests.flatten(value, key, _is_parameter, leaves)) for key, value in given]
    parameters = [_describe(*leaf) for leaf in leaves]
    place = _nearest_device(leaves, function) if device is None else Device(device)

    def nest(placeholders: tuple[Array, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        # A scalar is a value: `t += 1` must bind a new one, as it does in the plain call.
        given = (
            p[()] if _is_scalar(x) else p for p, (_, x) in zip(placeholders, leaves, strict=True)
        )
        values = _nests.rebuild(["list", None, [nest for _, nest in arguments]], given)
        return tuple(values[: len(args)]), dict(zip(kwargs, values[len(args) :], strict=True))

    def describe(result: object) -> tuple[list[Any], list[str], str]:
        results: list[tuple[str, Any]] = []
        structure = {
            "arguments": arguments,
            "result": _nests.flatten(result, "", _is_result, results),
            "scalars": [i for i, (_, value) in enumerate(results) if _is_scalar(value)],
        }
        names = ["" if path.isdigit() else path for path, _ in results]
        return [value for _, value in results], names, json.dumps(structure)

    with Export(function, name) as trace:
        return Program(trace.export(place, parameters, nest, describe), place)
