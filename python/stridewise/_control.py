"""Loops and choices: plain Python outside a trace, and regions of the program within one."""

import functools
import operator
import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, SupportsIndex

from stridewise import _core, _structures
from stridewise._core import Array

if TYPE_CHECKING:
    from stridewise._tracing.regions import Regions

# Values of `Array._role`. A weak scalar adapts to the dtype of an array, as a Python number does.
_ARRAY, _SCALAR, _WEAK = 0, 1, 3

# A dtype and a role, by the number of the leaf.
type _Types = dict[int, tuple[_core.DType, int]]


class _RetypeError(Exception):
    """Some numbers have turned out to need other dtypes, with which a trace must begin again."""

    def __init__(self, types: _Types) -> None:
        self.types = types


class _Choices(threading.local):
    """The types that the choices within the outermost one have settled on, in the order met.

    A choice that is traced again meets the same ones, which would otherwise each need two tries.
    """

    settled: list[_Types] | None = None
    met = 0

    def call_with[R](
        self, settled: list[_Types] | None, function: Callable[..., R], *args: Any
    ) -> R:
        outer = self.settled, self.met
        self.settled, self.met = settled, 0
        try:
            return function(*args)
        finally:
            self.settled, self.met = outer


_choices = _Choices()


def _retyped(number: Array, dtype: _core.DType, role: int) -> Array:
    array = _core._cast_number(number, dtype)
    if role == _WEAK:
        _core._set_role(array, _WEAK)
    return array[...] if role == _ARRAY else array


def _adapts_to(number: Array, other: Array) -> bool:
    return number._role == _WEAK and other.ndim == 0 and _core._number_fits(number, other.dtype)


def _differ_in_shape(first: Array, second: Array) -> bool:
    """The core compares the shapes of placeholders, which may be unknown as yet."""
    return first.ndim != second.ndim if first._is_placeholder else first.shape != second.shape


def _type_of(array: Array) -> str:
    """The sizes of an array whose branch has ended can no longer be asked for."""
    is_exporting = _core._Tracer.is_exporting()
    return f"{array.dtype} of " + (f"rank {array.ndim}" if is_exporting else f"shape {array.shape}")


class _Nest:
    """The state of a loop or the result of a branch, as a list of arrays."""

    def __init__(
        self, caller: str, name: str, value: object, like: _structures.Structure | None = None
    ) -> None:
        self._caller, self._name = caller, name
        regions, leaves = _core._current_regions(), list[object]()
        on_record = None if regions is None else regions.read_fields
        self._structure = _structures.flatten(value, leaves, on_record, like)
        # Numbers go to the device of the first array. A trace has but one.
        placed = (x for x in leaves if type(x) is Array and x._role in (_ARRAY, _SCALAR))
        self.device = next((x.device for x in placed), None) if regions is None else None
        self.arrays = [self._to_array(leaf, index) for index, leaf in enumerate(leaves)]

    def _to_array(self, leaf: object, index: int) -> Array:
        array = _core._number_to_array(leaf, self.device)
        if array is None:
            raise TypeError(
                f"{self._caller}: {self._path(index)} must be an Array or a number, not "
                f"{type(leaf).__name__}"
            )
        return array

    def _path(self, index: int) -> str:
        return list(_structures.paths(self._structure, self._name))[index]

    def holding(self, arrays: Sequence[Array]) -> Any:
        return _structures.unflatten(self._structure, iter(arrays))

    def match(self, value: object, mine: str, its: str) -> list[Array]:
        """The arrays of another nest, which must have our types unless one of the two is a number.

        `mine` and `its` say in an error where the two come from.
        """
        other = _Nest(self._caller, self._name, value, self._structure)
        if other._structure != self._structure:
            raise TypeError(
                f"{self._caller}: {mine} {_structures.describe(self._structure)}, but {its} "
                f"{_structures.describe(other._structure)}"
            )
        arrays = other.arrays
        for index, (old, new) in enumerate(zip(self.arrays, arrays, strict=True)):
            if new._role == _WEAK and (new.dtype, _WEAK) != (old.dtype, old._role):
                arrays[index] = _retyped(new, old.dtype, old._role) if _adapts_to(new, old) else new
        for index, (old, new) in enumerate(zip(self.arrays, arrays, strict=True)):
            has_other_dtype = old.dtype != new.dtype and not _adapts_to(old, new)
            if has_other_dtype or _differ_in_shape(old, new):
                raise (TypeError if has_other_dtype else ValueError)(
                    f"{self._caller}: as {self._path(index)}, {mine} {_type_of(old)}, but {its} "
                    f"{_type_of(new)}"
                )
        return arrays

    def step(self, body: Callable[[Any], object], arrays: Sequence[Array]) -> list[Array]:
        """The next state. An array of rank 0 stays one, and so does a scalar."""
        arrays = self.match(body(self.holding(arrays)), "the body is given", "it returns")
        for index, (old, new) in enumerate(zip(self.arrays, arrays, strict=True)):
            if old._is_scalar != new._is_scalar:
                arrays[index] = new[()] if old._is_scalar else new[...]
        return arrays

    def check_settled(self, arrays: Sequence[Array]) -> None:
        """Raises _RetypeError unless each of our numbers has met another like it."""
        types = {
            index: (new.dtype, new._role)
            for index, (old, new) in enumerate(zip(self.arrays, arrays, strict=True))
            if old._role == _WEAK and (new.dtype, new._role) != (old.dtype, _WEAK)
        }
        if types:
            raise _RetypeError(types)

    def retype(self, types: _Types) -> None:
        for index, (dtype, role) in types.items():
            self.arrays[index] = _retyped(self.arrays[index], dtype, role)


def _with_roles(placeholders: Sequence[Array], roles: Sequence[int]) -> Sequence[Array]:
    for placeholder, role in zip(placeholders, roles, strict=True):
        _core._set_role(placeholder, role)
    return placeholders


def _watched(
    regions: "Regions", name: str, function: Callable[..., object]
) -> Callable[..., object]:
    def call(*arguments: object) -> object:
        with regions.watch(name, function):
            return function(*arguments)

    return call


def _check_callables(caller: str, **functions: object) -> None:
    for name, function in functions.items():
        if not callable(function):
            raise TypeError(f"{caller}: {name} must be a function, not {type(function).__name__}")


def _to_flag(caller: str, flag: Any) -> Array | bool:
    if type(flag) is not Array:
        return bool(flag)
    if not flag._is_placeholder and flag.size != 1:
        raise ValueError(
            f"{caller}: the flag must have one element, not the shape {flag.shape}; use any or all"
        )
    return flag


def _check_bound(name: str, bound: object) -> None:
    if type(bound) is not Array:
        if not hasattr(type(bound), "__index__"):
            raise TypeError(f"fori_loop: {name} must be an integer, not {bound.__class__.__name__}")
    elif bound.ndim > 0 or not _core.isdtype(bound.dtype, "integral"):
        raise TypeError(
            f"fori_loop: {name} must be one integer, not {bound.dtype} of shape {bound.shape}"
        )


def _record_loop(
    state: _Nest,
    bounds: Sequence[object],
    keep_going: Callable[[Any], Any] | None,
    body: Callable[..., object],
) -> Any:
    """Takes either bounds or a test."""
    returned_roles: list[int] = []

    def given(parameters: Sequence[Array]) -> Sequence[Array]:
        return _with_roles(parameters, [array._role for array in state.arrays])

    def record_test(*parameters: Array) -> list[object]:
        assert keep_going is not None
        return [_to_flag("while_loop", keep_going(state.holding(given(parameters))))]

    def record_body(*parameters: Array) -> list[Array]:
        step = body
        if bounds:
            step = functools.partial(body, *_with_roles(parameters[:1], [_WEAK]))
            parameters = parameters[1:]
        arrays = state.step(step, given(parameters))
        state.check_settled(arrays)
        returned_roles[:] = [array._role for array in arrays]
        return arrays

    while True:
        try:
            # Its choices see other types in each try, so they start afresh.
            record = _core._record_fori_loop if bounds else _core._record_while_loop
            results = _choices.call_with(
                None, record, bounds or record_test, record_body, state.arrays
            )
            return state.holding(_with_roles(results, returned_roles))
        except _RetypeError as error:
            state.retype(error.types)


def while_loop[S](keep_going: Callable[[S], object], body: Callable[[S], S], state: S) -> S:
    """`while keep_going(state): state = body(state)`, which a fused function can hold.

    The state is any nest of arrays and numbers. The body returns one with the same structure,
    dtypes and shapes, and may write in place. Within a trace each function runs once, so it must
    not change Python state.
    """
    _check_callables("while_loop", keep_going=keep_going, body=body)
    nest = _Nest("while_loop", "state", state)
    if (regions := _core._current_regions()) is not None:
        test = _watched(regions, "while_loop: keep_going", keep_going)
        return _record_loop(nest, (), test, _watched(regions, "while_loop: the body", body))  # type: ignore[no-any-return]
    while _to_flag("while_loop", keep_going(nest.holding(nest.arrays))):
        nest.arrays = nest.step(body, nest.arrays)
    return nest.holding(nest.arrays)  # type: ignore[no-any-return]


def fori_loop[S](
    start: SupportsIndex, stop: SupportsIndex, body: Callable[[Array, S], S], state: S
) -> S:
    """`for i in range(start, stop): state = body(i, state)`, which a fused function can hold.

    The bounds are integers, or integer arrays of rank 0. `i` is such an array too, but adapts to
    the dtype of other arrays as a Python int does. The state and the body are as in `while_loop`.
    """
    _check_callables("fori_loop", body=body)
    _check_bound("start", start)
    _check_bound("stop", stop)
    nest = _Nest("fori_loop", "state", state)
    if (regions := _core._current_regions()) is not None:
        regions.begin_counted_loop(start, stop)
        step = _watched(regions, "fori_loop: the body", body)
        return _record_loop(nest, (start, stop), None, step)  # type: ignore[no-any-return]
    steps = range(operator.index(start), operator.index(stop))
    i = _core._number_to_array(steps.start, nest.device)
    assert i is not None
    for _ in steps:
        nest.arrays = nest.step(functools.partial(body, i), nest.arrays)
        i += 1
    return nest.holding(nest.arrays)  # type: ignore[no-any-return]


def _record_cond(flag: Array, if_true: Callable[[], object], if_false: Callable[[], object]) -> Any:
    if _choices.settled is None:
        return _choices.call_with([], _record_cond, flag, if_true, if_false)
    position = _choices.met
    _choices.met += 1
    if position == len(_choices.settled):
        _choices.settled.append({})
    types = _choices.settled[position]
    nests: list[_Nest] = []
    other_roles: list[int] = []

    def record_true() -> list[Array]:
        nests[:] = [_Nest("cond", "result", if_true())]
        nests[0].retype(types)
        return nests[0].arrays

    def record_false() -> list[Array]:
        arrays = nests[0].match(if_false(), "if_true returns", "if_false returns")
        nests[0].check_settled(arrays)
        other_roles[:] = [array._role for array in arrays]
        return arrays

    try:
        results = _core._record_cond(flag, record_true, record_false)
    except _RetypeError as error:
        types.update(error.types)
        _choices.met = position + 1
        results = _core._record_cond(flag, record_true, record_false)
    nest = nests.pop()
    for index, (array, role) in enumerate(zip(nest.arrays, other_roles, strict=True)):
        if array._role == role:
            _core._set_role(results[index], role)
        else:  # One of the two is a scalar, which no write to the other may change.
            results[index] = results[index][()]
    return nest.holding(results)


def cond[R](
    flag: object, if_true: Callable[..., R], if_false: Callable[..., R], *operands: object
) -> R:
    """`if_true(*operands) if flag else if_false(*operands)`, which a fused function can hold.

    Only the chosen branch does any work. Both return nests of arrays and numbers with the same
    structure, dtypes and shapes, and may write in place. Within a trace both run once, unless the
    flag is no array, so they must not change Python state.
    """
    _check_callables("cond", if_true=if_true, if_false=if_false)
    flag, regions = _to_flag("cond", flag), _core._current_regions()
    if regions is None or type(flag) is not Array:
        nest = _Nest("cond", "result", (if_true if flag else if_false)(*operands))
        return nest.holding(nest.arrays)  # type: ignore[no-any-return]
    first = _watched(regions, "cond: if_true", functools.partial(if_true, *operands))
    second = _watched(regions, "cond: if_false", functools.partial(if_false, *operands))
    return _record_cond(flag, first, second)  # type: ignore[no-any-return]
