"""Follows references through the program's objects, and guards each object that it reaches.

An object's type is guarded when it becomes known, and its contents as far as code uses them.
Guards describe structure and not identity, so a new model or lambda of the same make needs no new
trace, and a trace keeps none of them alive.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from stridewise._tracing import kinds, places
from stridewise._tracing.bytecode import WHOLE, Use
from stridewise._tracing.numbers import (
    Arithmetic,
    History,
    guard_value,
    is_float,
    is_stand_in,
    plain,
)
from stridewise._tracing.program import MISSING, Program

# The path of a place that cannot take a stand-in.
FIXED = 0


@dataclass(slots=True, eq=False)
class Node:
    """A known object."""

    value: Any
    register: int
    path: int  # A hash of the way to it, by which one trace recognises the places of another.
    in_arguments: bool = False  # Whether only containers lie between it and the arguments.
    base: Any = None  # Its C type, if it has contents that code may use.
    original: Any = None  # A shallow copy of them, from before the body could change them.
    given: Any = MISSING  # For a tuple that holds stand-ins: the one that the body gets.
    uses: set[Use] = field(default_factory=set)
    # What its watched items and attributes hold. A plain value has no node.
    children: dict[Any, Node | None] = field(default_factory=dict)
    items: list[Node | None] | None = None  # All of its items, once they are all watched.

    @property
    def for_body(self) -> Any:
        return self.value if self.given is MISSING else self.given


class Walk:
    """Without a `history` the body gets no stand-ins for numbers.

    `admit` guards a new node as its kind asks, and `apply` guards what a use of it can depend on.
    """

    admit: Callable[[Node], None]
    apply: Callable[[Node, Use], None]

    def __init__(self, program: Program, arithmetic: Arithmetic, history: History | None) -> None:
        self.program, self._arithmetic, self.history = program, arithmetic, history
        self.known: dict[int, Node] = {}
        self.places: list[places.Place] = []
        # The slots that code can only change by naming them, and those names.
        self.named_slots: list[tuple[places.Slot, object]] = []
        self._pending: list[Callable[[], None]] = []

    def later(self, work: Callable[..., None], *arguments: object) -> None:
        """Objects may be linked to any depth, so the walk keeps a list instead of recursing."""
        self._pending.append(functools.partial(work, *arguments))

    def drain(self) -> None:
        while self._pending:
            self._pending.pop()()

    def use(self, node: Node | None, uses: Iterable[Use]) -> None:
        if node is not None and node.base is not None:
            for use in uses:
                self.later(self.apply, node, use)

    def reach(
        self, value: Any, register: int, path: int = FIXED, *, in_arguments: bool = False
    ) -> tuple[Any, Node | None]:
        """Guards what a register holds. Returns what the body should get instead, and its node."""
        if value is MISSING:
            self.program.guard("is", register, MISSING)
        elif is_stand_in(value) and value._arithmetic.is_closed:
            self.program.guard("is", register, value)
        elif is_stand_in(value):
            self.program.do_not_keep("another thread is tracing a function with the same state")
        elif self.takes_stand_in(value, path, in_arguments):
            return self._arithmetic.stand_in(value, register), None
        elif kinds.is_value(value):
            guard_value(self.program, register, value)
        else:
            node = self.known.get(id(value))
            if node is None:
                node = self.known[id(value)] = Node(value, register, path, in_arguments)
                self.admit(node)
            elif node.register != register:
                self.program.add("is", register, node.register, results=0)
            if path != FIXED:
                return node.for_body, node
            self._fix_stand_ins(node.given)
            return value, node
        return value, None

    def _fix_stand_ins(self, given: object) -> None:
        """The body will get the real numbers of a tuple in which it has stand-ins elsewhere."""
        for item in given if issubclass(type(given), tuple) else ():  # type: ignore[attr-defined]
            self._fix_stand_ins(plain(item))

    def takes_stand_in(self, value: object, path: int, in_arguments: bool) -> bool:
        """Floats among the arguments are inputs. Other numbers become so once they change.

        Integers among the arguments are mostly sizes and axes, so they wait for a loop to use one.
        """
        if self.history is None or path == FIXED:
            return False
        if is_float(value):
            return in_arguments or self.history.has_changed(path, value)
        has_changed = type(value) is int and self.history.has_changed(path, value)
        return has_changed and (not in_arguments or self.history.has_integer_bounds)

    def constant(self, value: object) -> Node:
        """Reaches an object that is the same in every call, such as a module's globals."""
        _, node = self.reach(value, self.program.constant(value), id(value))
        assert node is not None
        return node

    def load_attribute(self, node: Node, name: str) -> int:
        return self.program.add("attribute", node.register, self.program.constant(name))

    def follow_attribute(self, node: Node, name: str, use: Use = WHOLE) -> None:
        """For an attribute of a C type, which the body cannot change."""
        register, value = self.load_attribute(node, name), getattr(node.value, name)
        self.later(lambda: self.use(self.reach(value, register)[1], [use]))

    def follow_call(self, node: Node, function: Callable[[Any], Any]) -> None:
        register = self.program.call(function, node.register)
        self.use(self.reach(function(node.value), register)[1], [WHOLE])

    def add_slot(self, slot: places.Slot, name: object) -> None:
        self.places.append(slot)
        self.named_slots.append((slot, name))

    def watch_item(self, table: Node, key: object, owner: object = None) -> Node | None:
        """Watches an item of a dict, which may hold the attributes of an `owner`."""
        if key not in table.children:
            slot = places.slot_in(table.value, key, table.original.get(key, MISSING), owner)
            register = self.program.add("item", table.register, self.program.constant(key))
            self._watch(table, slot, register, key)
        return table.children[key]

    def watch_member(self, node: Node, member: str, original: object, name: str) -> Node | None:
        """Watches one of an instance's __slots__, or the contents of a cell."""
        if member not in node.children:
            getter, setter = places.get_attribute, places.set_attribute
            slot = places.Slot(node.value, member, getter, setter, original, original)
            self._watch(node, slot, self.load_attribute(node, member), name)
        return node.children[member]

    def _watch(self, holder: Node, slot: places.Slot, register: int, name: object) -> None:
        self.add_slot(slot, name)
        is_untouched = slot.get(slot.owner, slot.key) is slot.original
        path = hash((holder.path, slot.key)) if is_untouched else FIXED
        given, holder.children[slot.key] = self.reach(
            slot.original, register, path, in_arguments=holder.in_arguments
        )
        if is_untouched and given is not slot.original:
            slot.given = given
            slot.set(slot.owner, slot.key, given)
