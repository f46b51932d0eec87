"""The `fuse` decorator: what makes a fused function behave like a Python one."""

import functools
import types
import weakref
from collections.abc import Callable
from typing import Any

from stridewise._core import _Fused
from stridewise._pickling import is_found_by_name, is_importable


def _name_of(function: Callable[..., object]) -> str:
    return str(getattr(function, "__qualname__", type(function).__qualname__))


class FusedFunction(_Fused):
    __wrapped__: Callable[..., object]

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function, _name_of(function))
        functools.update_wrapper(self, function)
        self._is_method = False
        # By the id of an instance: its traces, and a reference that keeps the id true.
        self._methods: dict[int, tuple[_Fused, object]] = {}

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        self._is_method = True
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> str | tuple[Any, ...]:
        if is_importable(self):
            return _name_of(self)
        has_name = is_found_by_name(self) and isinstance(self.__wrapped__, types.FunctionType)
        return fuse, (self._body if has_name else self.__wrapped__,)

    @functools.cached_property
    def _body(self) -> Callable[..., object]:
        """The function under a name that pickle can find, since its own name now means us."""
        function: Any = self.__wrapped__
        body = types.FunctionType(
            function.__code__, function.__globals__, None, None, function.__closure__
        )
        body.__defaults__, body.__kwdefaults__ = function.__defaults__, function.__kwdefaults__
        body.__module__, body.__qualname__ = self.__module__, f"{_name_of(self)}._body"
        return body

    def __repr__(self) -> str:
        return f"<fused function {_name_of(self.__wrapped__)}>"

    def _method_of(self, instance: object) -> _Fused | None:
        """The traces of one instance. They hold its arrays, so they must go when it does."""
        if not self._is_method or hasattr(instance, "__dlpack__"):
            return None
        key = id(instance)
        if key not in self._methods:
            try:
                reference: object = weakref.ref(instance, functools.partial(self._methods.pop, key))
            except TypeError:
                reference = instance
            self._methods[key] = (_Fused(self.__wrapped__, _name_of(self.__wrapped__)), reference)
        return self._methods[key][0]


def fuse[**P, R](function: Callable[P, R], /) -> Callable[P, R]:
    """Makes a function of arrays run as few kernels.

    Its body is traced once for each signature: the device, the arrays' dtypes and shapes, and the
    values of all other arguments but floats. Arrays and floats reach it as placeholders, whose
    values it cannot read.
    """
    if not callable(function):
        raise TypeError(f"fuse takes a function, not {type(function).__name__}")
    return FusedFunction(function)


def explain[**P](
    function: Callable[P, object], /, *args: P.args, **kwargs: P.kwargs
) -> list[dict[str, str]]:
    """The kernels that the function, fused, would run for these arguments. Runs none of them.

    Each has a "name", a "summary" of what it reads and writes, its "ir", and the "code" that the
    driver gets. These texts are for people, and may change with any release.
    """
    if isinstance(function, types.MethodType) and isinstance(function.__func__, FusedFunction):
        return function.__func__._explain((function.__self__, *args), kwargs)
    if not callable(function):
        raise TypeError(f"explain takes a function, not {type(function).__name__}")
    fused = function if isinstance(function, FusedFunction) else FusedFunction(function)
    return fused._explain(args, kwargs)
