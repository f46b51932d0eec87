"""Refuses the bodies of loops, and the branches, for which one run cannot stand for all.

Such a function runs once in a trace, but any number of times in the plain call. So it must leave
Python's state as it found it. The trace's places show changes to what was there before the call.
What the traced function has made itself is found from the closure, and compared with a snapshot.
"""

import types
from collections.abc import Callable
from typing import Any, NoReturn

from stridewise import _core
from stridewise._tracing import kinds, places, purity
from stridewise._tracing.conversion import Conversions
from stridewise._tracing.numbers import is_stand_in
from stridewise._tracing.objects import PARTS
from stridewise._tracing.program import MISSING, Program
from stridewise._tracing.state import State


def _is_inert(value: object) -> bool:
    return (
        type(value) is _core.Array
        or value is MISSING
        or is_stand_in(value)
        or kinds.is_value(value)
        or kinds.is_singleton(value)
        or kinds.is_standard_stream(value)
        or kinds.package_of(type(value).__module__) in kinds.SILENT_PACKAGES
    )


def _contents_of(value: Any) -> list[Any]:
    """The objects that it leads to. Changeable bytes come as a copy."""
    kind, base = type(value), kinds.native_base(type(value))
    if kind is types.CellType:
        return [places.get_attribute(value, "cell_contents")]
    if issubclass(kind, type):
        return list(vars(value).values())
    contents = [getattr(value, name) for name in PARTS.get(base, ())]
    if kind is types.FunctionType:
        contents += (value.__defaults__, value.__kwdefaults__, *(value.__closure__ or ()))
    elif base in (*places.CONTAINERS, tuple):
        contents += places.items_of(value, base)
    elif base is types.BuiltinMethodType:
        contents.append(value.__self__)
    elif base is bytearray:
        contents.append(bytes(value))
    elif kinds.is_numpy_array(value):
        contents.append(places.bytes_of(value))
    if kind.__dictoffset__:
        contents.append(places.get_attribute(value, "__dict__"))
    return contents + [places.get_attribute(value, name) for name in kinds.slots_of(kind)]


def _describe(change: places.Change) -> str:
    key = change.values[0]
    is_named = len(change.values) == 2 and type(key) is str and key != "cell_contents"
    return repr(key) if is_named else _describe_object(change.target)


def _describe_object(value: object) -> str:
    return "a nonlocal variable" if type(value) is types.CellType else f"a {type(value).__name__}"


class _Snapshot:
    def __init__(self, state: State, root: object) -> None:
        self._state = state
        self._held: dict[int, tuple[object, list[Any]]] = {}
        self.iterator: object = None  # One that the root leads to, whose state is out of sight.
        pending = [root]
        for change in state.changes():
            self._held[id(change.target)] = change.target, _contents_of(change.target)
            pending += change.values
        while pending:
            value = pending.pop()
            if id(value) in self._held or _is_inert(value):
                continue
            if hasattr(kinds.native_base(type(value)), "__next__"):
                self.iterator = value
            elif id(value) not in state.walk.known:
                contents = _contents_of(value)
                self._held[id(value)] = value, contents
                pending += contents

    def _is_same(self, old: Any, new: Any) -> bool:
        """The trace itself may have put stand-ins in meanwhile."""
        if new is old or (type(old) is type(new) is bytes and old == new):
            return True
        node = self._state.walk.known.get(id(new))
        return new._value is old if is_stand_in(new) else node is not None and node.value is old

    def find_change(self) -> str | None:
        for change in self._state.changes():
            if id(change.target) not in self._held:
                return _describe(change)
        for value, old in self._held.values():
            new = _contents_of(value)
            if len(old) != len(new) or not all(map(self._is_same, old, new)):
                return _describe_object(value)
        return None


class Regions:
    """The loops and choices of one trace."""

    def __init__(self, program: Program, state: State, conversions: Conversions) -> None:
        self.program, self.state, self._conversions = program, state, conversions
        self.writes_elsewhere = 0
        self.has_any = False
        # What a region has raised. The plain call might not, so catching it does not help.
        self.error: Exception | None = None

    def read_fields(self, record: object) -> None:
        self.state.attributes.open(record)
        self.state.walk.drain()

    def note_write_elsewhere(self) -> None:
        """The bindings have run a write at once, on another device than that of the trace."""
        self.writes_elsewhere += 1

    def begin_counted_loop(self, *bounds: object) -> None:
        self._conversions.refresh()  # Its writes must not land in a body that may never run.
        if (history := self.state.walk.history) is not None and int in map(type, bounds):
            history.has_integer_bounds = True

    def watch(self, name: str, function: Callable[..., object]) -> "_Watch":
        """The caller calls the function, since the monitor ignores all that this package calls."""
        self.has_any = True
        return _Watch(self, name, function)


class _Watch:
    """A class, since the monitor would take the code of `contextlib` for the program's own."""

    def __init__(self, regions: Regions, name: str, function: Callable[..., object]) -> None:
        self._regions, self._name, self._origin = regions, name, purity.origin(function)
        self._snapshot = _Snapshot(regions.state, function)
        self._known_impurities = len(regions.program.impurities)
        self._known_writes = regions.writes_elsewhere

    def __enter__(self) -> None:
        if not purity.is_pure(*self._origin):
            self._refuse(f"it calls {'.'.join(self._origin)}")
        if self._snapshot.iterator is not None:
            self._refuse(f"it uses {_describe_object(self._snapshot.iterator)}")

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception):
            self._regions.error = self._regions.error or error
        elif error is None:
            if impurities := self._regions.program.impurities[self._known_impurities :]:
                self._refuse(impurities[0])
            if self._regions.writes_elsewhere > self._known_writes:
                self._refuse("it writes to an array on another device")
            if (changed := self._snapshot.find_change()) is not None:
                self._refuse(f"it changes {changed}")

    def _refuse(self, reason: str) -> NoReturn:
        self._regions.error = RuntimeError(
            f"{self._name} runs only once while a function is traced, but {reason}. Keep what "
            "changes in the arrays that it takes and returns"
        )
        raise self._regions.error
