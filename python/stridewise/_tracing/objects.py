"""Guards each kind of object when the walk first reaches it."""

import collections
import functools
import gc
import io
import operator
import sys
import types
import weakref
from collections.abc import Callable
from typing import Any

from stridewise import _core
from stridewise._tracing import kinds, places, purity
from stridewise._tracing.attributes import Attributes
from stridewise._tracing.bytecode import WHOLE, Access, Use
from stridewise._tracing.contents import Contents
from stridewise._tracing.numbers import guard_value
from stridewise._tracing.walk import Node, Walk

# The attributes through which C types lead to other objects.
PARTS: dict[type, tuple[str, ...]] = {
    slice: ("start", "stop", "step"),
    types.MethodType: ("__func__", "__self__"),
    functools.partial: ("func", "args", "keywords"),
    property: ("fget", "fset", "fdel"),
    classmethod: ("__func__",),
    staticmethod: ("__func__",),
    collections.defaultdict: ("default_factory",),
    collections.deque: ("maxlen",),
}
_TRANSPARENT = (object, types.SimpleNamespace, types.CellType, *PARTS)
# With one of these, code reads a C object's state without a call that the monitor would see.
_SILENT_READS = ("__next__", "__iter__", "__getitem__", "__float__")
_IMMUTABLE = (str, bytes, int, float, types.GenericAlias, types.UnionType)
LRU_CACHE = type(functools.cache(len))


def _underlying(proxy: object) -> Any:
    return gc.get_referents(proxy)[0]


def cached_objects(cache: Any) -> list[object]:
    """What functools.cache holds, but for immutable values, on which nothing can depend."""
    held = [item for item in gc.get_referents(cache) if item is not vars(cache)]
    # A bounded cache refers to its results itself, and then to its table. Others have only that.
    table = [item for item in held if type(item) is dict][-1]
    internal = (type, object, type(cache.__wrapped__))
    return [
        item
        for item in (*held, *table.values())
        if item is not table and type(item) not in internal and not _is_constant(item)
    ]


def _is_numpys_python_class(kind: type) -> bool:
    return kinds.package_of(kind.__module__) == "numpy" and kinds.native_base(kind) is object


def _is_constant(value: object) -> bool:
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return kinds.is_value(value) or type(value).__name__ == "_lru_list_elem"


def _is_immutable(value: Any) -> bool:
    """C code has named tuples of its own, such as sys.float_info."""
    base = kinds.native_base(type(value))
    return base in _IMMUTABLE or (issubclass(base, tuple) and all(map(kinds.is_value, value)))


class Objects:
    """`on_function` is told of each function whose closure and defaults may have to be watched."""

    def __init__(
        self,
        walk: Walk,
        attributes: Attributes,
        contents: Contents,
        tracer: _core._Tracer,
        on_function: Callable[[Node], None],
    ) -> None:
        self._walk, self._program = walk, walk.program
        self._attributes, self._contents = attributes, contents
        self._tracer, self._on_function = tracer, on_function

    def admit(self, node: Node) -> None:
        value, kind = node.value, type(node.value)
        if kind is _core.Array:
            self._program.guard("array", node.register, value._signature())
            self._tracer.watch(value)
        elif issubclass(kind, type):
            self._admit_class(node)
        elif issubclass(kind, types.ModuleType):
            self.pin(value)
            self._attributes.add_table(node, self._walk.constant(vars(value)))
        elif kind is types.FunctionType:
            self._admit_function(node)
        elif issubclass(kind, _core._Fused):
            self.pin(value)
            self._walk.constant(value._function)
            self._attributes.add_instance_dict(node)
        elif kinds.is_numpy_array(value) or _is_numpys_python_class(kind):
            self._admit_instance(node)
            self._attributes.open(value)  # NumPy's code does not report the names that it uses.
        elif kinds.is_standard_stream(value) or kinds.is_annotation(value):
            self.pin(value)
        elif (name := kinds.traced_attribute(kind)) is not None:
            self._admit_instance(node)
            self._walk.follow_attribute(node, name)
        elif kinds.is_library(kind.__module__):
            self._admit_opaque(node)
        else:
            self._admit_instance(node)

    def admit_code(self, function: Node) -> None:
        code = self._walk.load_attribute(function, "__code__")
        self._program.guard("is", code, function.value.__code__)
        self._on_function(function)

    def pin(self, value: object) -> None:
        """Guards on which object it is."""
        if id(value) in self._walk.known:
            self._program.guard("is", self._walk.known[id(value)].register, value)

    def _admit_class(self, node: Node) -> None:
        cls = node.value
        self.pin(cls)
        package = kinds.package_of(cls.__module__)
        is_fixed = package in sys.stdlib_module_names or kinds.is_library(package)
        if is_fixed or kinds.native_base(cls) is cls:
            return
        namespace = self._attributes.add_table(node, self._walk.constant(_underlying(vars(cls))))
        # The interpreter calls special methods that the code does not name.
        for name, member in namespace.original.items():
            if name.startswith("__") and (callable(member) or type(member) in PARTS):
                self._attributes.watch(namespace, name, [WHOLE])
        for base in (*cls.__bases__, type(cls)):
            self._walk.constant(base)

    def _admit_function(self, node: Node) -> None:
        function = node.value
        if kinds.is_library(function.__globals__.get("__name__")):
            self.pin(function)
            return
        self._program.guard("type", node.register, types.FunctionType)
        self.admit_code(node)
        self._attributes.add_instance_dict(node)

    def _admit_instance(self, node: Node) -> None:
        kind = type(node.value)
        base = kinds.native_base(kind)
        self._program.guard("type", node.register, kind)
        if base is not kind:
            self._walk.constant(kind)
            self._attributes.add_slots(node)
        for name in PARTS.get(base, ()):
            self._walk.follow_attribute(node, name)
        self._admit_native_state(node, base)
        if kind.__dictoffset__ != 0:
            self._attributes.add_instance_dict(node)

    def _admit_native_state(self, node: Node, base: Any) -> None:
        value, walk, program = node.value, self._walk, self._program
        if kinds.is_singleton(value) or type(value) is object:
            self.pin(value)
        elif base in (tuple, frozenset):
            node.base = base
            self._contents.admit_tuple(node)
        elif base in places.CONTAINERS:
            node.base = base
            self._contents.admit_container(node)
            if base is collections.defaultdict and not purity.is_pure(
                *purity.origin(value.default_factory)
            ):
                program.do_not_keep("it uses a defaultdict whose factory has hidden state")
        elif kinds.is_numpy_array(value):
            node.base = base
            self._contents.admit_numpy_array(node)
        elif base not in _IMMUTABLE and (
            hasattr(type(value), "__dlpack__") or hasattr(base, "__buffer__")
        ):
            node.base = base
        elif base is types.MappingProxyType:
            walk.follow_call(node, _underlying)
        elif base is weakref.ReferenceType:
            walk.follow_call(node, operator.call)
        elif base is types.BuiltinMethodType and type(value.__self__) in places.CONTAINERS:
            guard_value(program, walk.load_attribute(node, "__name__"), value.__name__)
            use = Use(Access.APPEND) if value.__name__ == "append" else WHOLE
            walk.follow_attribute(node, "__self__", use)
        elif base not in _TRANSPARENT:
            self._admit_opaque(node)

    def _admit_opaque(self, node: Node) -> None:
        """The state of a C object is out of sight. The monitor judges the calls of its methods."""
        value, kind, program = node.value, type(node.value), self._program
        base = kinds.native_base(kind)
        is_bound = base in (types.BuiltinMethodType, types.MethodWrapperType)
        program.guard("equal" if is_bound else "is", node.register, value)
        if base is LRU_CACHE:
            self._walk.follow_call(node, cached_objects)
            self._walk.constant(value.__wrapped__)
        elif base in (operator.attrgetter, operator.methodcaller):
            self._walk.later(self._attributes.open_all)
        elif base.__name__ == "_local":
            program.do_not_keep("it uses thread-local data")
        elif not _is_immutable(value) and any(hasattr(base, name) for name in _SILENT_READS):
            obstacle = f"it uses a {kind.__name__}, whose state is hidden"
            program.do_not_keep(obstacle, has_consumed=True)
            program.uses_file = program.uses_file or issubclass(kind, io.IOBase)
