"""Takes nested containers apart into their leaves, and puts others in their places.

A nest is made of tuples, named tuples, lists, dicts, dataclasses and None. All else is a leaf.
Unlike those of `_nests`, which a file can hold, these structures keep the containers' own classes.
"""

import collections
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from stridewise._core import Array
from stridewise._tracing import kinds

_DEEPEST = 64
_MAPPINGS = (dict, collections.OrderedDict)


class Structure(NamedTuple):
    """A nest without its leaves. That of a leaf itself is None."""

    kind: type
    keys: tuple[Any, ...]
    children: tuple["Structure | None", ...]


def _is_record(kind: type) -> bool:
    return hasattr(kind, "__dataclass_fields__")


def _items_of(value: Any, on_record: Callable[[object], None] | None) -> dict[Any, Any] | None:
    kind = type(value)
    if value is None:
        return {}
    if kind in (tuple, list) or (issubclass(kind, tuple) and hasattr(kind, "_fields")):
        return dict(enumerate(value))
    if kind in _MAPPINGS:
        return dict(value)
    if not _is_record(kind):
        return None
    if on_record is not None:
        on_record(value)
    names = (*getattr(value, "__dict__", ()), *kinds.slots_of(kind))
    return {name: getattr(value, name) for name in names}


def flatten(
    nest: object,
    leaves: list[Any],
    on_record: Callable[[object], None] | None = None,
    like: Structure | None = None,
    depth: int = 0,
) -> Structure | None:
    """Appends the leaves. A dict with the keys of that in `like` gives them in the same order.

    `on_record` is told of a dataclass before its fields are read.
    """
    items = None if type(nest) is Array else _items_of(nest, on_record)
    if items is None:
        leaves.append(nest)
        return None
    if depth == _DEEPEST:
        raise ValueError(f"containers nest deeper than {_DEEPEST} levels, or hold themselves")
    models: tuple[Structure | None, ...] = (None,) * len(items)
    keys = tuple(items)
    if like is not None and (keys == like.keys or items.keys() == set(like.keys)):
        keys, models = like.keys, like.children
    children = [
        flatten(items[key], leaves, on_record, model, depth + 1)
        for key, model in zip(keys, models, strict=True)
    ]
    return Structure(type(nest), keys, tuple(children))


def unflatten(structure: Structure | None, leaves: Iterator[Any]) -> Any:
    if structure is None:
        return next(leaves)
    kind, keys, children = structure
    items = [unflatten(child, leaves) for child in children]
    if kind is list:
        return items
    if issubclass(kind, tuple):
        return tuple.__new__(kind, items)
    if kind in _MAPPINGS:
        return kind(zip(keys, items, strict=True))
    if not _is_record(kind):
        return None
    record: object = object.__new__(kind)
    for name, item in zip(keys, items, strict=True):
        object.__setattr__(record, name, item)
    return record


def paths(structure: Structure | None, name: str) -> Iterator[str]:
    """How code would spell each leaf of the nest of that name, as in "state['x'][0]"."""
    if structure is None:
        yield name
        return
    for key, child in zip(structure.keys, structure.children, strict=True):
        yield from paths(child, name + (f".{key}" if _is_record(structure.kind) else f"[{key!r}]"))


def describe(structure: Structure | None) -> str:
    """As in "tuple(array, dict(x=array))"."""
    if structure is None:
        return "array"
    kind, keys, children = structure
    if kind is type(None):
        return "None"
    has_names = not issubclass(kind, tuple | list)
    items = (
        f"{key}={describe(child)}" if has_names else describe(child)
        for key, child in zip(keys, children, strict=True)
    )
    return f"{kind.__name__}({', '.join(items)})"
