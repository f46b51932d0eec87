"""The slots and containers that a body may change, each with what it held before.

After the body has run, each place tells its changes as calls, and is put back as it was. The calls
are made once the recorded ops have run, in that call and in each replay.
"""

import collections
import itertools
import operator
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from stridewise._tracing.program import MISSING


class Change(NamedTuple):
    """The call `function(target, *values)`."""

    function: Callable[..., object]
    target: object
    values: Sequence[object]


class Place(Protocol):
    def change(self) -> Change | None: ...
    def restore(self) -> None: ...


def _get_item(table: dict[Any, Any], key: object) -> object:
    return table.get(key, MISSING)


def _set_item(table: dict[Any, Any], key: object, value: object) -> None:
    if value is MISSING:
        table.pop(key, None)
    else:
        table[key] = value


def get_attribute(owner: object, name: str) -> object:
    try:
        return object.__getattribute__(owner, name)
    except (AttributeError, ValueError):  # An empty cell raises the second.
        return MISSING


def _get_class_attribute(owner: type, name: str) -> object:
    return vars(owner).get(name, MISSING)


def set_attribute(owner: Any, name: str, value: object) -> None:
    """Passes over any __setattr__, whose own work has been traced."""
    base = type if issubclass(type(owner), type) else object
    if value is MISSING:
        base.__delattr__(owner, name)
    else:
        base.__setattr__(owner, name, value)


@dataclass(slots=True, eq=False)
class Slot:
    """An item of a dict, an attribute, or the contents of a closure's cell."""

    owner: Any
    key: Any
    get: Callable[[Any, Any], object]
    set: Callable[[Any, Any, object], None]
    original: object
    given: object  # What the body finds there, which may be a stand-in.

    def change(self) -> Change | None:
        value = self.get(self.owner, self.key)
        return None if value is self.given else Change(self.set, self.owner, (self.key, value))

    def restore(self) -> None:
        if self.get(self.owner, self.key) is not self.original:
            self.set(self.owner, self.key, self.original)


def slot_in(table: dict[Any, Any], key: object, original: object, owner: object) -> Slot:
    """A class must be told when its dict changes, so its attributes are set through it."""
    if issubclass(type(owner), type):
        return Slot(owner, key, _get_class_attribute, set_attribute, original, original)
    return Slot(table, key, _get_item, _set_item, original, original)


# By the C type that holds their items. A mapping's items are its keys and values in turn.
MAPPINGS = (dict, collections.OrderedDict, collections.defaultdict)
CONTAINERS = (*MAPPINGS, list, set, collections.deque)


def items_of(container: Any, base: Any) -> list[Any]:
    if base in MAPPINGS:
        return list(itertools.chain.from_iterable(base.items(container)))
    return list(base.__iter__(container))


def are_same(first: Sequence[object], second: Sequence[object]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def refill(container: Any, base: Any, *items: object) -> None:
    """Gives a container these items, passing over the methods of any subclass."""
    if base is list:
        list.__setitem__(container, slice(None), items)
    elif base in MAPPINGS:
        # Where the keys stay, other threads never find the mapping empty.
        if not are_same(list(base.keys(container)), items[::2]):
            base.clear(container)
        for key, value in zip(items[::2], items[1::2], strict=True):
            base.__setitem__(container, key, value)
    else:
        base.clear(container)
        (set.update if base is set else base.extend)(container, items)


@dataclass(slots=True, eq=False)
class Items:
    """All items of a container."""

    container: Any
    base: type
    original: list[Any]
    given: list[Any]

    def change(self) -> Change | None:
        items = items_of(self.container, self.base)
        if are_same(items, self.given):
            return None
        return Change(refill, self.container, (self.base, *items))

    def restore(self) -> None:
        if not are_same(items_of(self.container, self.base), self.original):
            refill(self.container, self.base, *self.original)


def _append(target: list[object], *items: object) -> None:
    target.extend(items)


@dataclass(slots=True, eq=False)
class Tail:
    """The end of a list that is only appended to, so that its other items do not matter."""

    container: list[object]
    original: list[object]
    appends: int = 0  # By the body.

    def is_explained(self) -> bool:
        """False if another thread has added items or taken some."""
        length = len(self.original)
        return len(self.container) == length + self.appends and are_same(
            self.container[:length], self.original
        )

    def change(self) -> Change | None:
        items = self.container[len(self.original) :]
        return Change(_append, self.container, items) if items else None

    def restore(self) -> None:
        del self.container[len(self.original) :]


def _overwrite(array: Any, data: bytes) -> None:
    array[...] = sys.modules["numpy"].frombuffer(data, array.dtype).reshape(array.shape)


def bytes_of(array: Any) -> bytes:
    return sys.modules["numpy"].ndarray.tobytes(array)  # type: ignore[no-any-return]


@dataclass(slots=True, eq=False)
class Elements:
    """The contents of a NumPy array."""

    array: Any
    original: bytes

    def change(self) -> Change | None:
        # A read-only view changes with its base, which is a place of its own.
        data = bytes_of(self.array) if self.array.flags.writeable else self.original
        return None if data == self.original else Change(_overwrite, self.array, (data,))

    def restore(self) -> None:
        if self.change() is not None:
            _overwrite(self.array, self.original)


def in_order_of_insertion(places: Sequence[Place]) -> list[Place]:
    """Sorts the slots that are new items of a dict as the dict has them, after all other places."""
    positions: dict[int, dict[object, int]] = {}

    def position(place: Place) -> int:
        if type(place) is not Slot or place.original is not MISSING or place.get is not _get_item:
            return -1
        if place.key not in place.owner:
            return -1
        if id(place.owner) not in positions:
            positions[id(place.owner)] = {key: index for index, key in enumerate(place.owner)}
        return positions[id(place.owner)][place.key]

    return sorted(places, key=position)
