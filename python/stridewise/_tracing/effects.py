"""Describes the values that a body returns or stores, as steps that make them anew in each call."""

import collections
import sys
import types
from collections.abc import Sequence
from typing import Any

from stridewise import _core
from stridewise._format import NOT_YET_COMPUTED, refuse_text_of_placeholder
from stridewise._tracing import kinds, places
from stridewise._tracing.numbers import Arithmetic
from stridewise._tracing.program import MISSING, Program
from stridewise._tracing.walk import Node

_DEEPEST = 64
_REBUILT = (object, types.SimpleNamespace, *places.CONTAINERS)


def _copy_of(array: Any) -> Any:
    return array.copy(order="K")


def _take_view(indexed: _core.Array, sliced: _core.Array, indices: Any) -> _core.Array:
    sliced._note_if_view_of(indexed)
    return sliced._view_at(indices)


class Effects:
    """Each method returns a register, and the value for the traced call itself.

    That value is the body's own object, with numbers in place of their stand-ins.
    """

    def __init__(self, program: Program, known: dict[int, Node], arithmetic: Arithmetic) -> None:
        self._program, self._known, self._arithmetic = program, known, arithmetic
        self._made: dict[int, tuple[int, Any]] = {}
        self._in_progress: set[int] = set()
        self._alive: list[object] = []  # So that no id in `_made` comes to mean another object.
        self.outputs: list[_core.Array] = []
        # Views at scalar indexes that are taken once the ops have run, and their recipes.
        self.late_views: list[tuple[_core.Array, Any]] = []

    def describe_all(self, values: Sequence[object]) -> tuple[list[int], list[Any]]:
        described = [self.describe(value) for value in values]
        return [register for register, _ in described], [value for _, value in described]

    def describe(self, value: Any) -> tuple[int, Any]:
        if self._arithmetic.owns(value):
            return value._register, value._value
        if (node := self._known.get(id(value))) is not None:
            return node.register, node.value
        if type(value) is str and NOT_YET_COMPUTED in value:
            refuse_text_of_placeholder()
        if value is MISSING or kinds.is_value(value) or kinds.is_singleton(value):
            self._program.owned_bytes += len(value) if type(value) is bytes else 0
            return self._program.constant(value), value
        if id(value) not in self._made:
            if id(value) in self._in_progress or len(self._in_progress) > _DEEPEST:
                return self._refuse(value, "holds itself or nests too deeply")
            self._alive.append(value)
            self._in_progress.add(id(value))
            self._made[id(value)] = self._make(value)
            self._in_progress.remove(id(value))
        return self._made[id(value)]

    def finish_views(self, inputs: Sequence[_core.Array]) -> None:
        """Once the ops have run, gives views their bases, in this call and in later ones."""
        by_size = sorted(self.outputs, key=lambda array: array.size)
        owners = {array._buffer_id: array for array in (*by_size, *inputs)}
        last_step = self._program.steps.pop()
        for array in self.outputs:
            if (owner := owners[array._buffer_id]) is not array:
                array._note_if_view_of(owner)
                registers, _ = self.describe_all((array, owner))
                self._program.call(_core.Array._note_if_view_of, *registers)
        self._program.steps.append(last_step)
        for array, recipe in self.late_views:
            array._become(_take_view(*recipe))

    def _refuse(self, value: object, why: str = "cannot be made anew") -> tuple[int, Any]:
        self._program.do_not_keep(f"it returns or stores a {type(value).__name__} that {why}")
        return self._program.constant(None), value

    def _make(self, value: Any) -> tuple[int, Any]:
        kind = type(value)
        base = kinds.native_base(kind)
        if kind is _core.Array:
            return self._make_array(value)
        if base is tuple and not getattr(value, "__dict__", None):
            return self._make_tuple(value)
        if kind in (dict, list):
            return self._program.add(f"make_{kind.__name__}", *self._settle(value, kind)), value
        if kind in (slice, frozenset):
            parts = (value.start, value.stop, value.step) if kind is slice else (tuple(value),)
            registers, settled = self.describe_all(parts)
            return self._program.call(kind, *registers), kind(*settled)
        if (
            base in _REBUILT
            and not hasattr(kind, "__del__")
            and not kinds.is_library(kind.__module__)
        ):
            return self._make_instance(value, base)
        if kind is getattr(sys.modules.get("numpy"), "ndarray", None):
            return self._make_numpy_array(value)
        self._settle_within(value)
        return self._refuse(value)

    def _settle_within(self, value: Any) -> None:
        """Takes the stand-ins out of an object that only the traced call will have."""
        if type(value) is types.FunctionType:
            for cell in value.__closure__ or ():
                if (held := places.get_attribute(cell, "cell_contents")) is not MISSING:
                    cell.cell_contents = self.describe(held)[1]
        elif isinstance(value, BaseException):
            value.args = self.describe(value.args)[1]
        if type(table := places.get_attribute(value, "__dict__")) is dict:
            self._settle(table, dict)

    def _make_array(self, array: _core.Array) -> tuple[int, Any]:
        if not array._is_placeholder:
            return self._refuse(array, "is no result of its recorded ops")
        if (recipe := array._recipe) is not None:
            self.late_views.append((array, recipe))
            return self._program.call(_take_view, *self.describe_all(recipe)[0]), array
        self.outputs.append(array)
        return self._program.add("output", len(self.outputs) - 1, array._role), array

    def _make_tuple(self, value: tuple[Any, ...]) -> tuple[int, Any]:
        kind, items = type(value), places.items_of(value, tuple)
        registers, settled = self.describe_all(items)
        register = self._program.add("make_tuple", *registers)
        if kind is not tuple:
            register = self._program.call(tuple.__new__, self._program.constant(kind), register)
        return register, value if places.are_same(items, settled) else tuple.__new__(kind, settled)

    def _settle(self, container: Any, base: type) -> list[int]:
        items = places.items_of(container, base)
        registers, settled = self.describe_all(items)
        if not places.are_same(items, settled):
            places.refill(container, base, *settled)
        return registers

    def _make_instance(self, value: Any, base: type) -> tuple[int, Any]:
        program, kind = self._program, type(value)
        register = program.call(base.__new__, program.constant(kind))
        self._made[id(value)] = register, value  # Its attributes may lead back to it.
        if base is collections.defaultdict:
            program.call(
                collections.defaultdict.__init__, register, self.describe(value.default_factory)[0]
            )
        elif base is collections.deque:
            program.call(
                collections.deque.__init__, register, *map(program.constant, ((), value.maxlen))
            )
        if base in places.CONTAINERS:
            program.call(
                places.refill, register, program.constant(base), *self._settle(value, base)
            )
        if table := places.get_attribute(value, "__dict__") if kind.__dictoffset__ else None:
            filled = program.add("make_dict", *self._settle(table, dict))
            program.call(dict.update, program.add("dict", register), filled)
        for name in kinds.slots_of(kind):
            if (member := places.get_attribute(value, name)) is not MISSING:
                source, settled = self.describe(member)
                places.set_attribute(value, name, settled)
                program.call(places.set_attribute, register, program.constant(name), source)
        return register, value

    def _make_numpy_array(self, array: Any) -> tuple[int, Any]:
        if array.base is not None or array.dtype.hasobject:
            return self._refuse(array, "may share memory")
        self._program.owned_bytes += array.nbytes
        return self._program.call(_copy_of, self._program.constant(_copy_of(array))), array
