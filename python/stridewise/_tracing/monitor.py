"""Reports to a trace the code that its body runs, and judges the C functions that it calls."""

import functools
import io
import operator
import os
import sys
import threading
import types
from collections.abc import Callable
from typing import Any

from stridewise import _core, _exchange
from stridewise._tracing import kinds
from stridewise._tracing.bytecode import WHOLE, names_in
from stridewise._tracing.numbers import is_stand_in
from stridewise._tracing.program import Program
from stridewise._tracing.state import State

# The results of these packages' C functions depend on their arguments alone. Those of any other
# may depend on a clock, a generator, a file or a thread.
_PURE_PACKAGES = frozenset(
    """builtins cmath collections _collections decimal _decimal functools _functools itertools math
    operator _operator re _sre _abc _bisect _heapq _json _struct _string _typing _warnings _weakref
    types typing weakref unicodedata sys ml_dtypes numpy scipy stridewise""".split()  # noqa: SIM905
)
_IMPURE_NAMES = frozenset({"input", "globals", "locals", "fromfile", "eval", "exec"})
# NumPy's Python code also calls the C functions of other packages for its own bookkeeping.
_IMPURE_WITHIN_NUMPY = frozenset({"_io", "io", "mmap", "posix", "time"})

_READ_BY_NAME = (getattr, hasattr, object.__getattribute__)
_WRITE_BY_NAME = (setattr, delattr, object.__setattr__, object.__delattr__)
_READ_ALL = ("vars", "dir", "__reduce_ex__", "__reduce__", "__getstate__")
# What these of our modules call is their own business.
_OWN_WORK = ("stridewise._tracing", "stridewise._kernel", "stridewise._native")

_EVENTS = sys.monitoring.events.PY_START | sys.monitoring.events.CALL


def _origin(function: Any) -> tuple[str, str]:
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


_BOUND = ("builtin_function_or_method", "builtin_method", "method-wrapper")
_UNBOUND = ("method_descriptor", "wrapper_descriptor", "classmethod_descriptor")
_COMPILED = ("cython_function_or_method", "fused_cython_function")


def _is_pure(module: str, name: str, *, within_numpy: bool) -> bool:
    package = kinds.package_of(module)
    if module.startswith("numpy.random") or name in _IMPURE_NAMES:
        return False
    if package == "nanobind" or (package in ("_io", "io") and name in ("write", "flush")):
        return True  # Ours, and prints.
    return package not in _IMPURE_WITHIN_NUMPY if within_numpy else package in _PURE_PACKAGES


def _is_printing(frame: types.FrameType) -> bool:
    """A notebook's standard output is written in Python, with threads and sockets."""
    is_write = frame.f_code.co_name in ("write", "flush")
    return is_write and issubclass(type(frame.f_locals.get("self")), io.IOBase)


class Monitor:
    """Watches the calling thread while `run` lasts."""

    def __init__(self, program: Program, state: State, note_default_device: Callable[[], None]):
        self._program, self._state = program, state
        self._note_default_device = note_default_device
        self._root: types.FrameType | None = None
        self._entered: set[tuple[int, int]] = set()

    def run(self, body: Callable[..., object], args: Any, kwargs: dict[str, Any]) -> object:
        def call() -> object:
            self._root = sys._getframe()
            try:
                return body(*args, **kwargs)
            finally:
                self._root = None

        outer = _subscribe(self)
        try:
            # Within a debugger's prompt, Python would otherwise report nothing.
            return sys.call_tracing(call, ())
        finally:
            _subscribe(outer)

    def _is_silent(self, frame: types.FrameType | None) -> bool:
        while frame is not self._root:
            if frame is None:
                return True
            module = str(frame.f_globals.get("__name__"))
            if kinds.package_of(module) in kinds.SILENT_PACKAGES or module.startswith(_OWN_WORK):
                return True
            if _is_printing(frame):
                return True
            frame = frame.f_back
        return self._root is None

    def on_start(self, frame: types.FrameType) -> None:
        key = (id(frame.f_code), id(frame.f_globals))
        if key not in self._entered and not self._is_silent(frame):
            self._entered.add(key)
            self._state.enter(frame.f_code, frame.f_globals)

    def on_call(self, frame: types.FrameType, offset: int, function: Any, first: object) -> None:
        site = (frame.f_code.co_firstlineno, offset)
        if function is not _exchange.asarray and function is not _exchange.from_dlpack:
            self._state.contents.note_call(site)
        if type(function) is types.FunctionType:
            return
        module, name = _origin(function)
        if module == "stridewise" and name != "Device":
            return
        if self._is_silent(frame):
            return
        within_numpy = kinds.package_of(frame.f_globals.get("__name__")) == "numpy"
        if not _is_pure(module, name, within_numpy=within_numpy):
            self._program.do_not_keep(f"it calls {module}.{name}")
        elif not within_numpy:
            self._note_reflection(frame, site, function, name, first)
            self._state.walk.drain()

    def _note_reflection(
        self, frame: types.FrameType, site: Any, function: Any, name: str, first: Any
    ) -> None:
        """Notes the calls by which code reads what it does not name."""
        attributes = self._state.attributes
        writes = any(function is each for each in _WRITE_BY_NAME)
        if writes or any(function is each for each in _READ_BY_NAME):
            attribute = names_in(frame.f_code).name_arguments.get(site)
            if attribute is None or attribute == "__dict__":
                attributes.open(first)
            else:
                attributes.stored.update([attribute] if writes else [])
                attributes.name(attribute, [WHOLE])
        elif name in _READ_ALL:
            attributes.open(first)
            attributes.open(getattr(function, "__self__", None))
        elif function is operator.attrgetter or function is operator.methodcaller:
            attributes.open_all()
        elif function is id or function is hash:
            self._state.objects.pin(first)
        elif function is type and is_stand_in(first):
            self._program.start_over()
        elif function is _core.Device:
            self._note_default_device()
        elif name in ("map", "iter", "partial", "reduce", "starmap") and callable(first):
            module, name = _origin(first)
            if not _is_pure(module, name, within_numpy=False):
                self._program.do_not_keep(f"it calls {module}.{name}")


# Python reports the events of all threads, so one subscription serves all traces.
_monitors: dict[int, Monitor] = {}
_lock = threading.Lock()
os.register_at_fork(after_in_child=_lock._at_fork_reinit)  # type: ignore[attr-defined]


def _on_start(code: types.CodeType, offset: int) -> object:
    frame = sys._getframe(1)
    if kinds.is_library(frame.f_globals.get("__name__")):
        return sys.monitoring.DISABLE
    if (monitor := _monitors.get(threading.get_ident())) is not None:
        monitor.on_start(frame)
    return None


def _on_call(code: types.CodeType, offset: int, function: object, first: object) -> object:
    frame = sys._getframe(1)
    package = kinds.package_of(frame.f_globals.get("__name__"))
    if package == "stridewise" or package in kinds.SILENT_PACKAGES:
        return sys.monitoring.DISABLE
    if (monitor := _monitors.get(threading.get_ident())) is not None:
        monitor.on_call(frame, offset, function, first)
    return None


@functools.cache
def _tool() -> int:
    # The others are meant for debuggers, coverage tools, profilers and optimisers.
    for tool in (4, 3, 5, 2, 1, 0):
        if sys.monitoring.get_tool(tool) is None:
            sys.monitoring.use_tool_id(tool, "stridewise")
            sys.monitoring.register_callback(tool, sys.monitoring.events.PY_START, _on_start)
            sys.monitoring.register_callback(tool, sys.monitoring.events.CALL, _on_call)
            return tool
    raise RuntimeError("tracing a fused function needs one of sys.monitoring's six tool ids")


def _subscribe(monitor: Monitor | None) -> Monitor | None:
    """Makes it the calling thread's monitor, and returns the one before."""
    with _lock:
        previous = _monitors.pop(threading.get_ident(), None)
        if monitor is not None:
            _monitors[threading.get_ident()] = monitor
        sys.monitoring.set_events(_tool(), _EVENTS if _monitors else 0)
    return previous
