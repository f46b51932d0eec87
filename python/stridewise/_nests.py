"""Nests: tuples, named tuples, lists and dicts around leaves such as arrays.

A nest's structure is made of what JSON can hold, so that a saved program can keep it:

    {"k": x, "v": (None,)}  ->  ["dict", ["k", "v"], [LEAF, ["tuple", None, [["is", None]]]]]
"""

import collections
import functools
from collections.abc import Callable, Iterator
from typing import Any

type Structure = Any

LEAF = "leaf"
_DEEPEST = 32
_CONSTANTS = (type(None), bool, int, str)


class _Names(list[str]):
    """Those of a named tuple and of its fields. Until it is saved, this knows the class too."""

    def __init__(self, kind: Any) -> None:
        super().__init__([kind.__name__, *kind._fields])
        self.kind = kind


def _parts(value: Any) -> tuple[str, Any, list[tuple[Any, Any]]] | None:
    """A container's kind, what else it takes to make one, and its items by name."""
    kind = type(value)
    if kind in (dict, collections.OrderedDict):
        return "dict", list(value), list(value.items())
    if kind in (tuple, list):
        return kind.__name__, None, list(enumerate(value))
    if isinstance(value, tuple) and (fields := getattr(kind, "_fields", None)) is not None:
        return "namedtuple", _Names(kind), list(zip(fields, value, strict=True))
    return None


def flatten(
    value: object, name: str, is_leaf: Callable[[Any], bool], leaves: list[tuple[str, Any]]
) -> Structure:
    """Appends the leaves, each with its path from `name`, as in "cache.0.keys"."""

    def visit(value: object, path: str, depth: int) -> Structure:
        if is_leaf(value):
            leaves.append((path, value))
            return LEAF
        if type(value) in _CONSTANTS:
            return ["is", value]
        where = repr(path) if path else "the result"
        if (parts := _parts(value)) is None:
            raise TypeError(f"{where} is a {type(value).__name__}, which a program cannot hold")
        if depth == _DEEPEST:
            raise ValueError(f"{where} exceeds the limit of {_DEEPEST} levels of nesting")
        kind, details, items = parts
        if any(type(key) not in (int, str) for key, _ in items):
            raise TypeError(f"{where} has a key that is neither a string nor an integer")
        prefix = f"{path}." if path else ""
        return [kind, details, [visit(item, f"{prefix}{key}", depth + 1) for key, item in items]]

    return visit(value, name, 0)


def gather(value: Any, structure: Structure, path: str, leaves: list[Any]) -> None:
    """Appends the leaves of a value that must have the structure. A list will do for a tuple."""
    if structure == LEAF:
        leaves.append(value)
    elif structure[0] == "is":
        if type(value) is not type(structure[1]) or value != structure[1]:
            raise ValueError(f"{path!r} was fixed at {structure[1]!r} by export, but is {value!r}")
    elif structure[0] == "dict":
        if not isinstance(value, dict) or value.keys() != set(structure[1]):
            raise TypeError(f"{path!r} must be a dict with the keys {structure[1]}")
        for key, item in zip(structure[1], structure[2], strict=True):
            gather(value[key], item, f"{path}.{key}", leaves)
    else:
        if not isinstance(value, tuple | list) or len(value) != len(structure[2]):
            raise TypeError(f"{path!r} must be a tuple or list of {len(structure[2])} items")
        for index, item in enumerate(structure[2]):
            gather(value[index], item, f"{path}.{index}", leaves)


@functools.lru_cache(256)
def _named_tuple(name: str, *fields: str) -> Any:
    return collections.namedtuple(name, fields, rename=True, module="collections")


def rebuild(structure: Structure, leaves: Iterator[Any]) -> Any:
    if structure == LEAF:
        return next(leaves)
    if structure[0] == "is":
        return structure[1]
    kind, details, structures = structure
    items = [rebuild(item, leaves) for item in structures]
    if kind == "dict":
        return dict(zip(details, items, strict=True))
    if kind == "namedtuple":
        return (getattr(details, "kind", None) or _named_tuple(*details))._make(items)
    return {"tuple": tuple, "list": list}[kind](items)
