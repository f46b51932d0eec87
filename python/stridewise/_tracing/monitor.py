"""Reports to a trace the code that its body runs, and judges the C functions that it calls."""

import functools
import importlib
import logging
import math
import operator
import os
import re
import sys
import threading
import types
from collections.abc import Callable
from typing import Any

from stridewise import _core
from stridewise._tracing import kinds, purity
from stridewise._tracing.bytecode import names_in
from stridewise._tracing.current import current_monitor, monitors
from stridewise._tracing.numbers import is_stand_in
from stridewise._tracing.program import Program
from stridewise._tracing.state import State

_READ_BY_NAME = (getattr, hasattr, object.__getattribute__)
_WRITE_BY_NAME = (setattr, delattr, object.__setattr__, object.__delattr__)
_READ_ALL = ("vars", "dir", "__reduce_ex__", "__reduce__", "__getstate__")
_ATTRIBUTE_FIELD = re.compile(r"\{[^:}]*[.\[]")
# The functions of the silent packages on whose answers a result may depend.
_QUERIES = (importlib.import_module, logging.Logger.isEnabledFor, logging.Logger.getEffectiveLevel)
# What these of our modules call is their own business.
_OWN_WORK = ("stridewise._tracing", "stridewise._kernel", "stridewise._native", "stridewise._torch")

_EVENTS = sys.monitoring.events.PY_START | sys.monitoring.events.CALL


def _level_of(logger: logging.Logger) -> tuple[object, ...]:
    return logger.getEffectiveLevel(), logger.disabled, logger.manager.disable


def _is_printing(frame: types.FrameType) -> bool:
    """A notebook's standard output is written in Python, with threads and sockets."""
    is_write = frame.f_code.co_name in ("write", "flush")
    return is_write and kinds.is_standard_stream(frame.f_locals.get("self"))


class Monitor:
    """Watches the calling thread while `run` lasts."""

    def __init__(self, program: Program, state: State, note_default_device: Callable[[], None]):
        self._program, self._state = program, state
        self._note_default_device = note_default_device
        self._root: types.FrameType | None = None
        self._entered: set[tuple[int, int]] = set()
        self._sums: set[tuple[types.CodeType, int]] = set()
        self.has_seen_other_threads = False

    def run(self, body: Callable[..., object], args: Any, kwargs: dict[str, Any]) -> object:
        def call() -> object:
            self._root = sys._getframe()
            try:
                return body(*args, **kwargs)
            finally:
                self._root = None

        outer, positions, events = _subscribe(self), _positions_of_others(), _foreign_events
        try:
            # Within a debugger's prompt, Python would otherwise report nothing.
            return sys.call_tracing(call, ())
        finally:
            _subscribe(outer)
            has_events = events != _foreign_events or len(monitors) > (outer is not None)
            self.has_seen_other_threads = has_events or positions != _positions_of_others()

    def is_logging(self) -> bool:
        """Whether the caller was called by a silent package, which the body has called."""
        frame: types.FrameType | None = sys._getframe(1)
        while frame is not None and frame is not self._root:
            if kinds.package_of(frame.f_globals.get("__name__")) in kinds.SILENT_PACKAGES:
                return self._root is not None
            frame = frame.f_back
        return False

    def may_write_to_file(self) -> bool:
        return self._program.uses_file and not self.is_logging()

    def is_summing(self) -> bool:
        """Whether the body has come here through Python's `sum`, and no code of its own."""
        if not self._sums:
            return False
        frame: types.FrameType | None = sys._getframe(1)
        while frame is not None and kinds.is_library(frame.f_globals.get("__name__")):
            frame = frame.f_back
        return frame is not None and (frame.f_code, frame.f_lasti) in self._sums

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
        self._state.contents.note_call(site, function, first)
        if type(function) is types.FunctionType:
            if function in _QUERIES and not self._is_silent(frame):
                self._note_query(frame, function, first)
            return
        module, name = purity.origin(function)
        if (module == "stridewise" and name != "Device") or self._is_silent(frame):
            return
        within_numpy = kinds.package_of(frame.f_globals.get("__name__")) == "numpy"
        if not purity.is_pure(module, name, within_numpy=within_numpy):
            self._program.do_not_keep(f"it calls {module}.{name}", has_consumed=True)
            self._program.uses_file = self._program.uses_file or name == "open"
        elif purity.reads_numpys_clock(module, first):
            self._program.do_not_keep(f"it asks {module}.{name} for the time")
        elif function is sum or function is math.sumprod:
            self._sums.add((frame.f_code, offset))
        elif not within_numpy:
            self._note_reflection(frame, site, function, name, first)
            self._note_callback(first)
            self._state.walk.drain()

    def _note_query(self, frame: types.FrameType, function: Any, first: Any) -> None:
        if function is importlib.import_module:
            self._state.watch_import(str(first), frame.f_globals)
            self._state.walk.drain()
        else:
            level = self._program.call(_level_of, self._program.constant(first))
            self._program.guard("equal", level, _level_of(first))

    def _note_callback(self, first: object) -> None:
        """C code such as `map` calls what it is given without our seeing that."""
        if any(first is each for each in (*_READ_BY_NAME, *_WRITE_BY_NAME, vars)):
            self._state.attributes.open_all()
        elif type(first) is not _core.Array and callable(first) and not isinstance(first, type):
            module, name = purity.origin(first)
            if not purity.is_pure(module, name):
                self._program.do_not_keep(f"it calls {module}.{name}", has_consumed=True)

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
                attributes.probe(attribute, stores=writes)
        elif name in _READ_ALL:
            attributes.open(first)
            attributes.open(getattr(function, "__self__", None))
        elif (
            function is operator.attrgetter
            or function is operator.methodcaller
            or (function is str.format and _ATTRIBUTE_FIELD.search(first))
        ):
            attributes.open_all()
        elif function is __import__:
            self._state.watch_import(str(first), frame.f_globals)
        elif function is next and id(first) in self._state.walk.known:
            self._program.do_not_keep(f"it advances a {type(first).__name__}", has_consumed=True)
        elif function is id or function is hash:
            self._state.objects.pin(first)
        elif function is type and is_stand_in(first):
            self._program.start_over("it asks for the type of a number")
        elif function is _core.Device:
            self._note_default_device()


# Python reports the events of all threads, so one subscription serves all traces.
_foreign_events = 0  # Of the threads that are not tracing.
_lock = threading.Lock()
os.register_at_fork(after_in_child=_lock._at_fork_reinit)  # type: ignore[attr-defined]


def _positions_of_others() -> dict[int, tuple[int, int]]:
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    return {thread: (id(frame.f_code), frame.f_lasti) for thread, frame in frames.items()}


def _on_start(code: types.CodeType, offset: int) -> object:
    frame = sys._getframe(1)
    if kinds.is_library(frame.f_globals.get("__name__")):
        return sys.monitoring.DISABLE
    if (monitor := current_monitor()) is not None:
        monitor.on_start(frame)
    return None


def _on_call(code: types.CodeType, offset: int, function: object, first: object) -> object:
    global _foreign_events
    frame = sys._getframe(1)
    package = kinds.package_of(frame.f_globals.get("__name__"))
    if package == "stridewise" or package in kinds.SILENT_PACKAGES:
        return sys.monitoring.DISABLE
    if (monitor := current_monitor()) is not None:
        monitor.on_call(frame, offset, function, first)
    else:
        _foreign_events += 1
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
        previous = monitors.pop(threading.get_ident(), None)
        if monitor is not None:
            monitors[threading.get_ident()] = monitor
        sys.monitoring.set_events(_tool(), _EVENTS if monitors else 0)
    return previous
