"""The `fuse` decorator, and the traces that a fused function keeps."""

from __future__ import annotations

import collections
import contextlib
import functools
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from stridewise._core import _Fused
from stridewise._pickling import is_found_by_name, is_importable
from stridewise._program import Program
from stridewise._tracing.numbers import History
from stridewise._tracing.program import StartOver

if TYPE_CHECKING:
    from stridewise._tracing.trace import Trace

_MOST_TRACES = 256
_MOST_BYTES = 64 << 20
_MOST_DOUBTS = 16

type _Arguments = tuple[Any, ...]
type _Keywords = dict[str, Any] | None


class CacheInfo(NamedTuple):
    traces: int  # How often the body has run.
    kept: int  # The traces that can serve further calls.
    obstacle: str | None  # Why the last trace was not kept, if it was not.


def _name_of(function: Callable[..., object]) -> str:
    return str(getattr(function, "__qualname__", type(function).__qualname__))


def _parameter_names(function: object) -> tuple[str | None, ...]:
    """Those of the parameters that can be given by position; None where no keyword will do."""
    if type(function) is types.MethodType:
        return _parameter_names(function.__func__)[1:]
    if type(function) is not types.FunctionType:
        return ()
    code = function.__code__
    return (None,) * code.co_posonlyargcount + code.co_varnames[
        code.co_posonlyargcount : code.co_argcount
    ]


class FusedFunction(_Fused):
    """The base class replays a kept trace if it can, and otherwise calls `_trace`."""

    __slots__ = (
        "__dict__",
        "__weakref__",
        "_doubts",
        "_history",
        "_new_trace",
        "_obstacle",
        "_traces",
    )
    __wrapped__: Callable[..., object]

    def __init__(self, function: Callable[..., object]) -> None:
        # It is slow to import. Within a call, a fork might catch a thread in the middle of that.
        from stridewise._tracing.trace import Trace

        super().__init__(function, _parameter_names(function))
        functools.update_wrapper(self, function)
        self._new_trace = Trace
        self._history: History | None = History()
        self._doubts: collections.deque[object] = collections.deque(maxlen=_MOST_DOUBTS)
        self._traces = 0
        self._obstacle: str | None = None

    def cache_info(self) -> CacheInfo:
        """How often the body has run, how many traces are kept, and why the last one was not."""
        return CacheInfo(self._traces, len(self._replays), self._obstacle)

    def _attempt[R](self, action: Callable[[Trace], R]) -> tuple[Trace, R]:
        name, may_be_kept = _name_of(self._function), self._obstacle is None
        trace = self._new_trace(self._function, name, self._history, may_be_kept)
        with trace, contextlib.suppress(StartOver):
            return trace, action(trace)
        if trace.program.has_consumed:
            self._history = None
            raise TypeError(
                f"{name}: {trace.program.reason_to_start_over}. This call cannot be traced again "
                f"with plain numbers, since {trace.program.obstacle}"
            )
        with self._new_trace(self._function, name, None, may_be_kept) as trace:
            result = action(trace)
        self._history = None  # Only now is it clear that the body itself was not at fault.
        return trace, result

    def _trace(self, args: _Arguments, kwargs: _Keywords) -> object:
        self._traces += 1
        trace, result = self._attempt(lambda trace: trace.call(args, kwargs))
        # Another thread's changes must not be replayed as the body's. They will hardly come twice.
        if trace.doubtful_effects is not None and trace.doubtful_effects not in self._doubts:
            self._doubts.append(trace.doubtful_effects)
            trace.program.do_not_keep("another thread ran while it changed a container")
        self._obstacle = trace.program.obstacle
        if self._obstacle is None:
            if self._history is not None and self._history.has_integer_bounds:
                self._hashes_integers = False
            replays = self._replays  # The most recently used come first.
            replays.insert(0, trace.replay(self._fingerprint(args)))
            del replays[_MOST_TRACES:]
            size = sum(replay.size for replay in replays[1:])
            while size > _MOST_BYTES and len(replays) > 1:
                size -= replays.pop().size
        return result

    def _explain(self, args: _Arguments, kwargs: _Keywords) -> list[dict[str, str]]:
        return self._attempt(lambda trace: trace.explain(args, kwargs or None))[1]

    def __get__(self, instance: object, owner: type | None = None) -> Any:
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


def fuse[**P, R](function: Callable[P, R], /) -> Callable[P, R]:
    """Makes a function of arrays run as few kernels.

    A call gives what the plain call would give. The body runs only when no earlier trace fits the
    arguments and the Python state that it uses, and cannot read the values of arrays.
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
    if isinstance(function, Program):
        return function._explain(args, kwargs)
    if not callable(function):
        raise TypeError(f"explain takes a function, not {type(function).__name__}")
    fused = function if isinstance(function, FusedFunction) else FusedFunction(function)
    return fused._explain(args, kwargs)
