"""An exported program as Python calls it, and the specs of its arguments and results."""

import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from stridewise import _core, _nests
from stridewise._core import Array, Device, DType
from stridewise._exchange import asarray
from stridewise._tracing import kinds

type _Extent = int | str | None


class _Spec(NamedTuple):
    shape: tuple[_Extent, ...]
    dtype: DType


class Spec(_Spec):
    """The shape and dtype of an array. A string in the shape names a size."""

    __slots__ = ()

    def __new__(cls, shape: Iterable[_Extent] | int | str, dtype: Any) -> "Spec":
        extents = shape if isinstance(shape, tuple | list) else (shape,)
        checked = (n if n is None or isinstance(n, str) else operator.index(n) for n in extents)
        return super().__new__(cls, tuple(checked), _core.result_type(dtype))

    def __repr__(self) -> str:
        return f"Spec({self.shape}, {self.dtype})"


def _spec_of(dtype: DType, shape: tuple[_Extent, ...] | None) -> Spec | type:
    if shape is not None:
        return Spec(shape, dtype)
    return int if dtype == _core.int64 else float


def _text_of(spec: Spec | type) -> str:
    if not isinstance(spec, Spec):
        return spec.__name__
    extents = ", ".join("?" if extent is None else str(extent) for extent in spec.shape)
    return f"{spec.dtype}({extents}{',' * (len(spec.shape) == 1)})"


def _read_structure(
    text: str, names: list[str], results: int
) -> tuple[dict[str, Any], Any, frozenset[int]]:
    """That of each argument by name, that of the result, and which of its leaves are scalars.

    A program made in C nests nothing.
    """
    if not text:
        many = ["tuple", None, [_nests.LEAF] * results] if results else ["is", None]
        return dict.fromkeys(names, _nests.LEAF), _nests.LEAF if results == 1 else many, frozenset()
    import json  # Slow to import.

    try:
        structure = json.loads(text)
        arguments, result = dict(structure["arguments"]), structure["result"]
        scalars = frozenset(structure.get("scalars", ()))
        for nests, count in ((arguments.values(), len(names)), ([result], results)):
            leaves = itertools.count()
            _nests.rebuild(["list", None, list(nests)], leaves)
            if next(leaves) != count:
                raise ValueError("it does not fit the signature")
    except (LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"the structure of a program's arguments is damaged: {error}") from None
    return arguments, result, scalars


class Program:
    """A function that was traced once for all sizes. `export` and `load` make these.

    `parameters` has a Spec, int or float for each argument by name, and `results` one for each
    result. Both list the leaves of nested values, as the C interface does.
    """

    def __init__(self, handle: _core._Program, device: Device) -> None:
        self._handle, self._device = handle, device
        self.__name__ = handle.name
        parameters, results = handle.signature
        self.parameters = {name: _spec_of(dtype, shape) for name, dtype, shape in parameters}
        self.results = tuple(_spec_of(dtype, shape) for _, dtype, shape in results)
        self._specs = list(self.parameters.values())
        self._arguments, self._result, self._scalars = _read_structure(
            handle.structure, list(self.parameters), len(results)
        )
        self._is_flat = all(structure == _nests.LEAF for structure in self._arguments.values())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        leaves = args if self._is_flat and not kwargs else self._gather(args, kwargs)
        results = self._handle.call(leaves, self._convert, self._scalars)
        if self._result == _nests.LEAF:
            return results[0]
        return _nests.rebuild(self._result, iter(results))

    def _explain(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[dict[str, str]]:
        return self._handle.explain(self._gather(args, kwargs), self._convert)

    def _gather(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        names = list(self._arguments)
        if len(args) > len(names) or kwargs.keys() != set(names[len(args) :]):
            given = ", ".join([*("_" for _ in args), *(f"{name}=" for name in kwargs)])
            raise TypeError(f"{self.__name__} takes ({', '.join(names)}), not ({given})")
        leaves: list[Any] = []
        values = dict(zip(names, args, strict=False)) | kwargs
        for name, structure in self._arguments.items():
            _nests.gather(values[name], structure, name, leaves)
        return leaves

    def _convert(self, position: int, value: Any, leaves: Sequence[Any]) -> Any:
        """Lists and other libraries' arrays go to the device of the call."""
        spec = self._specs[position] if position < len(self._specs) else None
        takes_array = isinstance(spec, Spec) and (spec.shape or kinds.is_numpy_array(value))
        if getattr(value, "ndim", None) == 0 and not takes_array:
            return value.item()
        if not isinstance(spec, Spec) or value is None or isinstance(value, str):
            return value
        placed = (leaf.device for leaf in leaves if isinstance(leaf, Array) and leaf.ndim > 0)
        device = next(placed, self._device)
        array = asarray(value, device=device)
        # The numbers of a list adapt, unless they are of a higher kind.
        number = {"b": True, "f": 0.0, "c": 0j}.get(array.dtype.kind if array.size else "b", 0)
        adapts = not hasattr(value, "dtype") and _core.result_type(spec.dtype, number) == spec.dtype
        return asarray(value, dtype=spec.dtype, device=device) if adapts else array

    def __reduce__(self) -> Any:
        raise TypeError("a Program cannot be pickled or copied; use save and load")

    def __repr__(self) -> str:
        parameters = (f"{name}: {_text_of(spec)}" for name, spec in self.parameters.items())
        results = ", ".join(map(_text_of, self.results))
        results = results if len(self.results) == 1 else f"({results})"
        return f"<program {self.__name__}({', '.join(parameters)}) -> {results}>"
