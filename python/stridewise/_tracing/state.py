"""The Python state of one trace: all that the code which has run can reach by name.

Code reports its names just before it first runs, so each place is seen, and copied, before the body
can have changed it.
"""

import importlib.util
import sys
import types
from collections.abc import Iterable, Mapping
from typing import Any

from stridewise import _core
from stridewise._tracing import kinds, places
from stridewise._tracing.attributes import Attributes
from stridewise._tracing.bytecode import WHOLE, Use, names_in
from stridewise._tracing.contents import Contents
from stridewise._tracing.numbers import Arithmetic, History
from stridewise._tracing.objects import Objects
from stridewise._tracing.program import KEYWORDS, MISSING, POSITIONAL, Program
from stridewise._tracing.walk import Node, Walk

# It cannot matter whether two places hold the same one of these.
_WITHOUT_IDENTITY = (tuple, frozenset, slice, types.MethodType)


def _uses_of_parameters(body: object) -> tuple[list[set[Use]], dict[str, set[Use]]]:
    """By position and by name, as far as they are known."""
    if type(body) is not types.FunctionType:
        return [], {}
    code, uses = body.__code__, names_in(body.__code__).variables
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    by_position = [uses.get(name, set()) for name in names[: code.co_argcount]]
    return by_position, {name: uses.get(name, set()) for name in names[code.co_posonlyargcount :]}


class State:
    def __init__(
        self,
        program: Program,
        tracer: _core._Tracer,
        arithmetic: Arithmetic,
        history: History | None,
    ) -> None:
        self._program, self.tracer = program, tracer
        self.walk = Walk(program, arithmetic, history)
        self.attributes = Attributes(self.walk)
        self.contents = Contents(self.walk, self.attributes.stored)
        self.objects = Objects(
            self.walk, self.attributes, self.contents, tracer, self._add_function
        )
        self.walk.admit, self.walk.apply = self.objects.admit, self.contents.apply
        # Whether there are changes that the bytecode cannot tell from another thread's.
        self.has_changed_containers = False
        # By the id of their code.
        self._functions: dict[int, list[Node]] = {}
        self._entered: dict[int, types.CodeType] = {}
        self._nested: set[int] = set()

    def reach_call(
        self, body: object, args: tuple[Any, ...], kwargs: dict[str, Any] | None
    ) -> tuple[Any, ...]:
        """Returns the positional arguments for the body. Its keywords are changed in place."""
        self._reach_body(body)
        by_position, by_name = _uses_of_parameters(body)
        positional = Node(args, POSITIONAL, hash("args"), in_arguments=True, base=tuple)
        self.contents.admit_tuple(positional)
        for index, item in enumerate(positional.items or ()):
            self.walk.use(item, by_position[index] if index < len(by_position) else [WHOLE])
        self._reach_keywords(kwargs, by_name)
        self.walk.drain()
        return positional.for_body  # type: ignore[no-any-return]

    def enter(self, code: types.CodeType, namespace: dict[str, Any]) -> None:
        """Code is about to run for the first time, with these globals."""
        names = names_in(code)
        self._entered[id(code)] = code
        self._nested.update(id(item) for item in code.co_consts if type(item) is types.CodeType)
        self.attributes.stored |= names.stored
        for function in list(self._functions.get(id(code), ())):
            self._watch_function(function)
        self._watch_globals(names.globals, namespace)
        for name, uses in names.attributes.items():
            self.attributes.name(name, uses)
        for name in names.imports:
            self.watch_import(name, namespace)
        if names.reads_any_attribute:
            self.attributes.open_all()
        if names.compares:
            self.attributes.note_comparison()
        self.walk.drain()
        has_closure = any(name != "__class__" for name in code.co_freevars)
        if has_closure and id(code) not in self._functions and id(code) not in self._nested:
            self._program.do_not_keep(f"it calls {code.co_qualname}, to which no name leads")

    def finish(self) -> list[places.Change]:
        """Completes the guards, and returns what the body has changed."""
        distinct = [
            node.register
            for node in self.walk.known.values()
            if node.register >= 0 and not issubclass(type(node.value), _WITHOUT_IDENTITY)
        ]
        if len(distinct) > 1:
            self._program.add("distinct", *distinct, results=0)
        self.attributes.watch_new()
        self.attributes.check_changes()
        self.contents.check_changes()
        changed = [
            (place, place.change()) for place in places.in_order_of_insertion(self.walk.places)
        ]
        self.has_changed_containers = any(
            change is not None and type(place) in (places.Items, places.Elements)
            for place, change in changed
        )
        return [change for _, change in changed if change is not None]

    def changes(self) -> list[places.Change]:
        """What the body has changed so far."""
        self.attributes.watch_new()
        return [change for place in self.walk.places if (change := place.change()) is not None]

    def restore(self) -> None:
        """Undoes the body's changes, and takes the stand-ins out."""
        self.attributes.watch_new()
        for place in self.walk.places:
            place.restore()

    def close(self) -> None:
        """Lets go of the program's objects at once, without waiting for a garbage collection."""
        for part in (self.walk, self.attributes, self.contents, self.objects, self):
            vars(part).clear()

    def _reach_body(self, body: object) -> None:
        register = self._program.constant(body)
        if type(body) is types.FunctionType:
            # Its attributes need no guard, unless code reaches the function by a name too.
            self.objects.admit_code(Node(body, register, id(body)))
        else:
            self.walk.reach(body, register, id(body))

    def _reach_keywords(self, kwargs: dict[str, Any] | None, uses: Mapping[str, set[Use]]) -> None:
        _, keywords = self.walk.reach(kwargs, KEYWORDS, hash("kwargs"), in_arguments=True)
        if keywords is not None:
            self._program.guard("keys", KEYWORDS, tuple(keywords.original))
            for name in keywords.original:
                self.walk.use(self.walk.watch_item(keywords, name), uses.get(name, [WHOLE]))

    def _watch_globals(self, names: Mapping[str, Iterable[Use]], namespace: dict[str, Any]) -> None:
        if names:
            table = self.walk.constant(namespace)
            for name, uses in names.items():
                self.walk.use(self.walk.watch_item(table, name), uses)

    def watch_import(self, name: str, namespace: dict[str, Any]) -> None:
        try:
            name = importlib.util.resolve_name(name, namespace.get("__package__"))
        except ImportError:
            return  # So will the statement fail.
        modules = self._program.constant(sys.modules)
        for module in (name, kinds.package_of(name)):
            register = self._program.add("item", modules, self._program.constant(module))
            self.walk.reach(sys.modules.get(module, MISSING), register, hash(module))

    def _add_function(self, node: Node) -> None:
        self._functions.setdefault(id(node.value.__code__), []).append(node)
        if id(node.value.__code__) in self._entered:
            self.walk.later(self._watch_function, node)

    def _watch_function(self, node: Node) -> None:
        """The defaults and the closure matter only once the function's code has run."""
        function = node.value
        for name in ("__defaults__", "__kwdefaults__"):
            if getattr(function, name):
                self.walk.follow_attribute(node, name)
        uses = names_in(function.__code__).variables
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for (name, cell), register in zip(cells, self._load_cells(node), strict=True):
            _, holder = self.walk.reach(cell, register, hash((node.path, name)))
            assert holder is not None
            contents = places.get_attribute(cell, "cell_contents")
            child = self.walk.watch_member(holder, "cell_contents", contents, name)
            self.walk.use(child, uses.get(name, ()))

    def _load_cells(self, node: Node) -> Iterable[int]:
        cells = node.value.__closure__ or ()
        if node.register < 0 or not cells:
            return map(self._program.constant, cells)
        closure = self.walk.load_attribute(node, "__closure__")
        pattern = self._program.constant((MISSING,) * len(cells))
        first = self._program.add("contents", closure, pattern, results=len(cells))
        return range(first, first + len(cells))
