"""Guards the attributes that code names.

A name counts for every known object, since the bytecode does not tell whose attribute it is.
"""

import types
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from stridewise._tracing import kinds, places
from stridewise._tracing.bytecode import WHOLE, Use
from stridewise._tracing.program import MISSING
from stridewise._tracing.walk import Node, Walk


@dataclass(slots=True, eq=False)
class Namespace:
    """The attributes of an object that lie in one dict, or else those in its slots."""

    owner: Node
    table: Node | None
    original: Mapping[str, Any]

    @property
    def is_module(self) -> bool:
        return issubclass(type(self.owner.value), types.ModuleType)

    @property
    def is_class(self) -> bool:
        return issubclass(type(self.owner.value), type)


class Attributes:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._uses: dict[str, set[Use]] = {}
        self._namespaces: dict[int, list[Namespace]] = {}  # By the id of their owner.
        self._opens_all = self._compares = False
        self._alike: dict[frozenset[str], list[Namespace]] = {}  # SimpleNamespaces, by their keys.
        self._opened: set[int] = set()  # The ids of owners and tables.
        self._probed: set[str] = set()
        self.stored: set[object] = set()  # The names and keys that code assigns or deletes.

    def add_instance_dict(self, node: Node) -> None:
        table = object.__getattribute__(node.value, "__dict__")
        register = self._walk.program.add("dict", node.register)
        if id(table) in self._walk.known:
            self._walk.reach(table, register)
        else:  # A subclass of dict may be its own __dict__, so this is a dict whatever its type.
            path = hash((node.path, "__dict__"))
            self._walk.known[id(table)] = Node(table, register, path, False, dict, dict(table))
        self.add_table(node, self._walk.known[id(table)])

    def add_table(self, node: Node, table: Node) -> Namespace:
        namespace = Namespace(node, table, table.original)
        if not namespace.is_module:  # This guards all the attributes that the object lacks.
            keys = self._walk.program.constant(tuple(table.original))
            self._walk.program.add("keys", table.register, keys, results=0)
        self._add(namespace)
        return namespace

    def add_slots(self, node: Node) -> None:
        if names := kinds.slots_of(type(node.value)):
            original = {name: places.get_attribute(node.value, name) for name in names}
            self._add(Namespace(node, None, original))

    def name(self, name: str, uses: Iterable[Use]) -> None:
        seen = self._uses.setdefault(name, set())
        if new := set(uses) - seen:
            seen |= new
            for namespace in self._all():
                self.watch(namespace, name, new)

    def probe(self, name: str, *, stores: bool) -> None:
        """Code uses an attribute through getattr or the like, and may expect it to be absent."""
        if name in self._probed and (not stores or name in self.stored):
            return
        self._probed.add(name)
        if stores:
            self.stored.add(name)
        self._uses.setdefault(name, set()).add(WHOLE)
        for namespace in self._all():
            self.watch(namespace, name, [WHOLE])

    def watch(self, namespace: Namespace, name: str, uses: Iterable[Use]) -> None:
        absence_matters = namespace.is_module and (name in self.stored or name in self._probed)
        if name not in namespace.original and not absence_matters:
            return
        walk, owner = self._walk, namespace.owner
        if namespace.table is None:
            child = walk.watch_member(owner, name, namespace.original[name], name)
        else:
            child = walk.watch_item(namespace.table, name, owner.value)
        walk.use(child, uses)

    def open(self, value: Any) -> None:
        """Code uses attributes of this object by names that it computes."""
        for owner in (value, *(value if issubclass(type(value), type) else type(value)).__mro__):
            for namespace in self._namespaces.get(id(owner), ()):
                self._open(namespace)

    def open_all(self) -> None:
        """Code does so with instances that we cannot tell."""
        if not self._opens_all:
            self._opens_all = True
            for namespace in self._all():
                self._open_if_instance(namespace)

    def note_comparison(self) -> None:
        """C code compares SimpleNamespaces, and reads their attributes if they have the same."""
        if self._compares:
            return
        self._compares = True
        for group in self._alike.values():
            for namespace in group if len(group) > 1 else ():
                self._open(namespace)

    def watch_new(self) -> None:
        """Makes a place of each attribute that the body has added."""
        for namespace in self._all():
            table = namespace.table
            if table is None or namespace.is_module or table.items is not None:
                continue
            for name in [name for name in table.value if name not in namespace.original]:
                # Python adds special names to classes as it needs them.
                if name not in table.children and not (namespace.is_class and name[:2] == "__"):
                    table.children[name] = None
                    slot = places.slot_in(table.value, name, MISSING, namespace.owner.value)
                    self._walk.add_slot(slot, name)

    def check_changes(self) -> None:
        """What another thread has changed meanwhile must not be repeated as the body's work."""
        program, known = self._walk.program, self._walk.known
        for slot, name in self._walk.named_slots:
            is_explained = name in self.stored or id(slot.owner) in self._opened
            if not is_explained and slot.change() is not None:
                holder = known.get(id(slot.owner))
                if holder is None or holder.items is None:
                    program.do_not_keep(f"other code changes {name!r} while it runs")
        if "__class__" in self.stored:
            program.do_not_keep("it changes the class of an object")

    def _all(self) -> list[Namespace]:
        return [namespace for group in self._namespaces.values() for namespace in group]

    def _add(self, namespace: Namespace) -> None:
        self._namespaces.setdefault(id(namespace.owner.value), []).append(namespace)
        self._walk.later(self._watch_named, namespace)
        if isinstance(namespace.owner.value, types.SimpleNamespace):
            group = self._alike.setdefault(frozenset(namespace.original), [])
            group.append(namespace)
            if self._compares and len(group) > 1:
                self._walk.later(self._open, group[0])
                self._walk.later(self._open, namespace)

    def _watch_named(self, namespace: Namespace) -> None:
        names = self._uses if namespace.is_module else namespace.original
        for name in [name for name in names if name in self._uses]:
            self.watch(namespace, name, self._uses[name])
        if self._opens_all:
            self._open_if_instance(namespace)

    def _open_if_instance(self, namespace: Namespace) -> None:
        if not namespace.is_module and not namespace.is_class:
            self._open(namespace)

    def _open(self, namespace: Namespace) -> None:
        owner = namespace.owner.value
        if namespace.is_module:
            if not kinds.is_library(owner.__name__):
                self._walk.program.do_not_keep(f"it looks into {owner.__name__} by computed names")
            return
        self._opened.add(id(owner))
        if namespace.table is not None:
            self._opened.add(id(namespace.table.value))
        for name in namespace.original:
            if not str(name).startswith("__"):
                self.watch(namespace, name, [WHOLE])
