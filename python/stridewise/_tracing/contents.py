"""Guards what containers and other libraries' arrays hold, as far as code uses it."""

import itertools
import sys
import types
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from stridewise import _exchange
from stridewise._tracing import kinds, places
from stridewise._tracing.bytecode import (
    ANY_KEY,
    STORE,
    WHOLE,
    Access,
    CallSite,
    Use,
    uses_of_parameter,
)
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


def _describe(array: Any) -> tuple[Any, ...]:
    return array.shape, array.strides, array.dtype, array.flags.writeable


def _uses_by(function: Any, first: object, argument: Node, position: int | None) -> Iterable[Use]:
    is_array = argument.base not in (*places.CONTAINERS, tuple, frozenset)
    if function is _exchange.asarray or function is _exchange.from_dlpack:
        return [] if is_array else [WHOLE]
    if function is isinstance or (function is len and kinds.is_numpy_array(argument.value)):
        return [] if position == 0 else [WHOLE]
    is_bound = type(function) is types.MethodType
    function = function.__func__ if is_bound else function
    if type(function) is not types.FunctionType or position is None:
        return [WHOLE]
    if kinds.is_library(function.__globals__.get("__name__")):
        return [WHOLE]
    code = function.__code__
    if is_bound:
        return uses_of_parameter(code, position + 1)
    uses = uses_of_parameter(code, position)
    # A method's `self` may be the first of the arguments, or may come before them.
    members = (member for cls in kinds.python_classes(type(first)) for member in vars(cls).values())
    if any(member is function for member in members):
        return uses | uses_of_parameter(code, position + 1)
    return uses


class Contents:
    def __init__(self, walk: Walk, stored: set[object]) -> None:
        self._walk, self._program, self._stored = walk, walk.program, stored
        # The NumPy arrays whose elements are guarded, and the arrays that are inputs instead.
        self.compared: list[places.Elements] = []
        self._converted: list[object] = []
        # What goes straight into a call, and its position there.
        self._arguments: dict[CallSite, list[tuple[Node, int | None]]] = {}
        self._tails: dict[int, places.Tail] = {}
        self._measured: set[Node] = set()
        self._described: list[tuple[Node, object]] = []
        self._depth = 0

    def admit_container(self, node: Node) -> None:
        value = node.value
        is_dict = type(value) in (dict, defaultdict)
        node.original = dict(value) if is_dict else places.items_of(value, node.base)

    def admit_numpy_array(self, node: Node) -> None:
        description = _describe(node.value)
        self._described.append((node, description))
        self._program.guard("equal", self._program.call(_describe, node.register), description)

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
        if not (self._apply_to_items(node, use) if use.keys else self._apply_narrowly(node, use)):
            node.uses.add(WHOLE)
            self._watch_whole(node)

    def note_call(self, site: CallSite, function: Any, first: object) -> None:
        """What goes straight into a call is used as the callee uses it."""
        if function is list.append or type(function) is types.BuiltinMethodType:
            target = first if function is list.append else getattr(function, "__self__", None)
            if id(target) in self._tails and function.__name__ == "append":
                self._tails[id(target)].appends += 1
        for node, position in self._arguments.get(site, ()):
            if function is len and node.base in (*places.CONTAINERS, tuple):
                self._guard_length(node)
            else:
                self._walk.use(node, _uses_by(function, first, node, position))
        self._walk.drain()

    def check_changes(self) -> None:
        """Notes the changes that a replay could not repeat."""
        if not all(tail.is_explained() for tail in self._tails.values()):
            self._program.do_not_keep("other code changes a list while it appends to that")
        for node, description in self._described:
            if _describe(node.value) != description:
                self._program.do_not_keep("it changes the shape or the flags of a NumPy array")
        written = [place.array for place in self.compared if place.change()] + self._converted
        for array, other in itertools.product(written, [place.array for place in self.compared]):
            if array is not other:
                self._guard_apart(array, other)

    def convert(self, value: object) -> Node | None:
        """The node of another library's array, if code does nothing with it but convert it."""
        node = self._walk.known.get(id(value))
        if node is None or WHOLE in node.uses or self._walk.history is None:
            return None
        if any(_may_overlap(value, place.array) for place in self.compared):
            return None
        self._converted.append(value)
        return node

    def _apply_to_items(self, node: Node, use: Use) -> bool:
        """Returns false if the use may depend on all of the contents, as does the next."""
        key, rest = use.keys[0], [use._replace(keys=use.keys[1:])]
        kind = type(node.value)
        if key is not ANY_KEY and (kind is dict or (kind is defaultdict and key in node.original)):
            if rest[0] == STORE:
                self._stored.add(key)
            self._walk.use(self._walk.watch_item(node, key), rest)
        elif kind in (dict, list, tuple) or (kind is defaultdict and key is ANY_KEY):
            if node.items is None:
                self._watch_container(node)
            items = node.items or []
            if kind is tuple and type(key) is int:
                items = items[key:][:1]
            elif kind in (list, tuple) and type(key) is not int:
                # The subscript may be a slice, whose items the rest does not apply to.
                rest = [WHOLE] if rest[0].keys or rest[0].site else rest
            for index, child in enumerate(items):
                is_key = kind not in (list, tuple) and index % 2 == 0
                self._walk.use(child, [WHOLE] if is_key else rest)
        else:
            return False
        return True

    def _apply_narrowly(self, node: Node, use: Use) -> bool:
        if use.access is Access.STORE:
            return True
        if use.access is Access.APPEND and type(node.value) is list:
            if node.items is None:
                self._tails[id(node.value)] = places.Tail(node.value, node.original)
                self._walk.places.append(self._tails[id(node.value)])
            return True
        if use.site is not None:
            self._arguments.setdefault(use.site, []).append((node, use.position))
            return True
        return use.access is Access.METADATA and kinds.is_numpy_array(node.value)

    def _guard_length(self, node: Node) -> None:
        if node.items is None and node not in self._measured:
            self._measured.add(node)
            if type(node.value) not in (dict, defaultdict, list):
                self._walk.use(node, [WHOLE])
            else:
                self._program.guard(
                    "equal", self._program.call(len, node.register), len(node.original)
                )

    def _guard_apart(self, first: object, second: object) -> None:
        if _may_overlap(first, second):
            self._program.do_not_keep("it changes NumPy arrays that overlap")
        registers = [self._walk.known[id(array)].register for array in (first, second)]
        self._program.guard("is", self._program.call(_may_overlap, *registers), False)

    def _watch_whole(self, node: Node) -> None:
        if kinds.is_numpy_array(node.value):
            self._watch_elements(node)
        elif node.items is None and node.base in places.CONTAINERS:
            self._watch_container(node)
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
        if id(value) in self._tails:
            self._walk.places.remove(self._tails.pop(id(value)))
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
            program.start_over("it both converts a NumPy array and computes with it")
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
