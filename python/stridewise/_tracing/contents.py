"""Guards what containers and other libraries' arrays hold, as far as code uses it."""

import sys
from typing import Any

from stridewise._tracing import kinds, places
from stridewise._tracing.bytecode import WHOLE, Access, CallSite, Use
from stridewise._tracing.program import MISSING
from stridewise._tracing.walk import FIXED, Node, Walk

_DEEPEST_TUPLE = 64
# The numbers in a larger container of the program's state are a table, and not parameters.
_MOST_PARAMETERS = 1024
# Comparing more than this on each call would cost more than tracing again.
_MOST_COMPARED_BYTES = 16 << 20


def _may_overlap(first: object, second: object) -> bool:
    if not (kinds.is_numpy_array(first) and kinds.is_numpy_array(second)):
        return False
    return bool(sys.modules["numpy"].may_share_memory(first, second))


class Contents:
    def __init__(self, walk: Walk) -> None:
        self._walk, self._program = walk, walk.program
        # The NumPy arrays whose elements are guarded, and the arrays that are inputs instead.
        self.compared: list[places.Elements] = []
        self._converted: list[object] = []
        # The arrays that go straight into a call, which may turn out to be a conversion.
        self._arguments: dict[CallSite, list[Node]] = {}
        self._tails: dict[Node, places.Tail] = {}
        self._depth = 0

    def admit_container(self, node: Node) -> None:
        value = node.value
        node.original = value.copy() if type(value) is dict else places.items_of(value, node.base)

    def admit_tuple(self, node: Node) -> None:
        """A tuple cannot take a stand-in later, so its items are reached at once."""
        if self._depth > _DEEPEST_TUPLE:
            raise ValueError(f"a fused function's tuples nest deeper than {_DEEPEST_TUPLE} levels")
        items = places.items_of(node.value, node.base)
        may_be_replaced = node.base is tuple and not getattr(node.value, "__dict__", None)
        self._depth += 1
        given = self._watch_items(node, items, may_be_replaced and node.path != FIXED)
        self._depth -= 1
        if not places.are_same(given, items):
            node.given = tuple.__new__(type(node.value), given)
            self._walk.known[id(node.given)] = node

    def apply(self, node: Node, use: Use) -> None:
        if use in node.uses or WHOLE in node.uses:
            return
        node.uses.add(use)
        rest = [use._replace(keys=use.keys[1:])]
        if use.keys and type(node.value) is dict:
            self._walk.use(self._walk.watch_item(node, use.keys[0]), rest)
        elif use.keys and type(node.value) is tuple and type(use.keys[0]) is int:
            for child in (node.items or [])[use.keys[0] :][:1]:
                self._walk.use(child, rest)
        elif use.keys or not self._apply_narrowly(node, use):
            node.uses.add(WHOLE)
            self._watch_whole(node)

    def note_call(self, site: CallSite) -> None:
        """The call there is no conversion, so it may read the arrays that it gets."""
        if site in self._arguments:
            for node in self._arguments.pop(site):
                self._walk.use(node, [WHOLE])
            self._walk.drain()

    def convert(self, value: object) -> Node | None:
        """The node of another library's array, if code does nothing with it but convert it."""
        node = self._walk.known.get(id(value))
        if node is None or WHOLE in node.uses or self._walk.history is None:
            return None
        if any(_may_overlap(value, place.array) for place in self.compared):
            return None
        self._converted.append(value)
        return node

    def _apply_narrowly(self, node: Node, use: Use) -> bool:
        """Returns false if the use may depend on all of the contents."""
        if use.access is Access.STORE:
            return True
        if use.access is Access.APPEND and type(node.value) is list:
            self._tails[node] = places.Tail(node.value, len(node.original))
            self._walk.places.append(self._tails[node])
            return True
        if node.base in (*places.CONTAINERS, tuple, frozenset):
            return False
        if use.site is not None:
            self._arguments.setdefault(use.site, []).append(node)
            return True
        return use.access is Access.METADATA and kinds.is_numpy_array(node.value)

    def _watch_whole(self, node: Node) -> None:
        if node.base in places.CONTAINERS:
            self._watch_container(node)
        elif kinds.is_numpy_array(node.value):
            self._watch_elements(node)
        elif node.items is None:
            self._program.do_not_keep(f"it computes with a {type(node.value).__name__}")
        for child in node.items or ():
            self._walk.use(child, [WHOLE])

    def _watch_container(self, node: Node) -> None:
        value, base = node.value, node.base
        items = (
            node.original if type(node.original) is list else places.items_of(node.original, dict)
        )
        is_untouched = places.are_same(places.items_of(value, base), items)
        is_small = node.in_arguments or len(items) <= _MOST_PARAMETERS
        given = self._watch_items(node, items, is_untouched and is_small and base is not set)
        if not places.are_same(given, items):
            places.refill(value, base, *given)
        if node in self._tails:
            self._walk.places.remove(self._tails.pop(node))
        self._walk.places.append(places.Items(value, base, items, given))

    def _watch_items(self, node: Node, items: list[Any], may_stand_in: bool) -> list[Any]:
        """Guards all items of a container, and returns those that the body should get."""
        walk, program = self._walk, self._program
        is_mapping = node.base in places.MAPPINGS
        loaded = {}  # The paths of the items that a mere comparison does not cover.
        for index, item in enumerate(items):
            is_key = is_mapping and index % 2 == 0
            path = hash((node.path, index)) if may_stand_in and not is_key else FIXED
            if type(item) not in kinds.ATOMS or walk.takes_stand_in(item, path, node.in_arguments):
                loaded[index] = path
        pattern = tuple(MISSING if index in loaded else item for index, item in enumerate(items))
        program.owned_bytes += sys.getsizeof(pattern)
        source = node.register
        if type(node.value) not in (dict, list, tuple):
            source = program.call(places.items_of, source, program.constant(node.base))
        first = program.add("contents", source, program.constant(pattern), results=len(loaded))
        given = items.copy()
        node.items = [None] * len(items)
        for register, (index, path) in enumerate(loaded.items(), first):
            reached = walk.reach(items[index], register, path, in_arguments=node.in_arguments)
            given[index], node.items[index] = reached
        return given

    def _watch_elements(self, node: Node) -> None:
        array, program = node.value, self._program
        if any(_may_overlap(array, other) for other in self._converted):
            program.start_over()
        if array.dtype.hasobject or array.nbytes > _MOST_COMPARED_BYTES:
            program.do_not_keep(
                f"it computes with a NumPy array of shape {array.shape} and dtype {array.dtype}"
            )
            return
        place = places.Elements(array, places.bytes_of(array))
        self.compared.append(place)
        self._walk.places.append(place)
        program.owned_bytes += array.nbytes
        program.guard("equal", program.call(places.bytes_of, node.register), place.original)
