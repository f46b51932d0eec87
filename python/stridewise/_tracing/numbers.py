"""Stand-ins for the numbers that are inputs of a trace rather than constants in it.

A stand-in knows its value. Arithmetic on it becomes a step that Python computes before each run,
so it has Python's results and exceptions. Where the body needs an answer, as in `if dt > 0` or
`math.sqrt(dt)`, it gets the real one, and the trace is guarded on that answer.

It is no subclass of float, since C code would read the value of one without telling us.
"""

from __future__ import annotations

import math
import operator
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeGuard

from stridewise import _core
from stridewise._tracing.program import MISSING, Program

# Past so many steps, a loop over numbers is better run once than replayed.
_MOST_STEPS = 100_000
_EXACT_INTEGERS = 2**53
_NUMPY_FLOATS = ("float16", "float32", "float64")


class History:
    """Remembers from trace to trace which places hold numbers that change."""

    _MOST_PLACES = 100_000

    def __init__(self) -> None:
        self._values: dict[int, object] = {}
        # Whether an integer has been the bound of a loop, which is as fast when it is an input.
        self.has_integer_bounds = False

    def has_changed(self, path: int, value: object) -> bool:
        if len(self._values) > self._MOST_PLACES:
            self._values.clear()
        if self._values.setdefault(path, value) != value:
            self._values[path] = MISSING
        return self._values[path] is MISSING


def is_numpy_scalar(value: object) -> bool:
    return issubclass(type(value), getattr(sys.modules.get("numpy"), "generic", ()))


def is_float(value: object) -> bool:
    """Whether it is Python's float or one of NumPy's three."""
    kind = type(value)
    return kind is float or (is_numpy_scalar(value) and kind.__name__ in _NUMPY_FLOATS)


def _bits(scalar: Any) -> tuple[type, bytes]:
    return type(scalar), scalar.tobytes()


def guard_value(program: Program, register: int, value: object) -> None:
    """Guards on an immutable value. Zeros of different signs differ, and a NaN equals itself."""
    if is_numpy_scalar(value):
        program.guard("type", register, type(value))
        register, value = program.call(_bits, register), _bits(value)
    program.guard("equal", register, value)


def _is_exact(integer: int) -> bool:
    return abs(integer) <= _EXACT_INTEGERS


class Arithmetic:
    """The stand-ins of one trace."""

    def __init__(self, program: Program, tracer: _core._Tracer, inputs: list[int]) -> None:
        self._program, self._tracer, self._inputs = program, tracer, inputs
        self._thread: int | None = threading.get_ident()
        self._placeholders: dict[int, _core.Array] = {}
        self._fixed: set[int] = set()
        self._steps = 0
        self.has_stand_ins = False
        # No result depends on a number that only goes into a log.
        self.is_logging: Callable[[], bool] = bool
        self.is_summing: Callable[[], bool] = bool

    def close(self) -> None:
        """A stand-in that outlives its trace, or reaches another thread, acts as its value."""
        self._thread = None
        del self._program, self._tracer, self._placeholders, self.is_logging, self.is_summing

    @property
    def is_closed(self) -> bool:
        return self._thread is None

    def owns(self, value: object) -> bool:
        return is_stand_in(value) and value._arithmetic is self and self._is_tracing()

    def _is_tracing(self) -> bool:
        return self._thread == threading.get_ident()

    def stand_in(self, value: object, register: int) -> TracedNumber:
        self.has_stand_ins = True
        self._program.guard("type", register, type(value))
        return self._wrap(value, register)

    def _wrap(self, value: object, register: int) -> TracedNumber:
        return (TracedInteger if type(value) is int else TracedNumber)(value, register, self)

    def plain(self, number: TracedNumber) -> Any:
        """The number's value, on which the trace then depends."""
        if self._is_tracing() and number._register not in self._fixed and not self.is_logging():
            self._fixed.add(number._register)
            guard_value(self._program, number._register, number._value)
        return number._value

    def apply(self, function: Callable[..., Any], *operands: Any, answer: bool = False) -> Any:
        """The result as a stand-in. An `answer` is the real result, on which the trace depends."""
        variables = [x for x in operands if self.owns(x) and x._register not in self._fixed]
        values = [x._value if self.owns(x) else plain(x) for x in operands]
        try:
            result = function(*values)
        except Exception:
            for number in variables:  # The body may catch it.
                self.plain(number)
            raise
        # Python's sums compensate for rounding, but only while they meet true floats.
        if type(result) in (float, complex) and self._is_tracing() and self.is_summing():
            self._program.start_over("it adds numbers up with sum")
        if not variables:
            return result
        self._steps += 1
        if self._steps > _MOST_STEPS:
            self._program.start_over("it takes too many steps on numbers alone")
        registers = [
            x._register if self.owns(x) else self._program.constant(value)
            for x, value in zip(operands, values, strict=True)
        ]
        register = self._program.call(function, *registers)
        if not answer and (is_float(result) or type(result) in (int, complex)):
            if function is pow:  # Of all that is applied, only its type depends on the values.
                return self.stand_in(result, register)
            return self._wrap(result, register)
        guard_value(self._program, register, result)
        return result

    def operand(self, number: TracedNumber, may_be_float: bool) -> Any:
        """What an op takes for the number: a placeholder if it can, and otherwise the value."""
        if not self._is_tracing() or number._register in self._fixed:
            return number._value
        if type(number._value) is int and not (may_be_float and self.apply(_is_exact, number)):
            return self.plain(number)
        if number._register not in self._placeholders:
            if type(number._value) is complex:
                parts = [number.real, number.imag]
            else:
                parts = [number if type(number._value) is float else self.apply(float, number)]
            self._inputs += [part._register for part in parts]
            placeholder = self._tracer.add_floats([part._value for part in parts])
            self._placeholders[number._register] = placeholder
        return self._placeholders[number._register]


def is_stand_in(value: object) -> TypeGuard[TracedNumber]:
    return issubclass(type(value), TracedNumber)


def plain(value: Any) -> Any:
    return value._plain() if is_stand_in(value) else value


def _plain_within(value: Any) -> Any:
    return type(value)(map(_plain_within, value)) if type(value) in (list, tuple) else plain(value)


def _is_number(value: object) -> bool:
    return (
        type(value) in (bool, int, float, complex) or is_stand_in(value) or is_numpy_scalar(value)
    )


class TracedNumber:
    __slots__ = ("_arithmetic", "_register", "_value")

    def __init__(self, value: Any, register: int, arithmetic: Arithmetic) -> None:
        self._value, self._register, self._arithmetic = value, register, arithmetic

    # The bindings call these three.
    def _plain(self) -> Any:
        return self._arithmetic.plain(self)

    def _operand(self, may_be_float: bool) -> Any:
        return self._arithmetic.operand(self, may_be_float)

    def _without_dtype(self) -> Any:
        return self._arithmetic.apply(float, self) if is_numpy_scalar(self._value) else self

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What isinstance looks at when the true type does not match."""
        return type(self._value)

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._value, name)  # Asking for what it lacks tells nothing of the value.
        if name in ("real", "imag"):
            return self._arithmetic.apply(operator.attrgetter(name), self)
        if name in ("dtype", "ndim", "shape", "size"):
            return found
        return getattr(self._plain(), name)

    def __pow__(self, other: Any, modulus: Any = None) -> Any:
        if not _is_number(other):
            return NotImplemented
        return self._arithmetic.apply(pow, self, other, modulus)

    def __round__(self, digits: Any = None) -> Any:
        return self._arithmetic.apply(round, self, digits)

    def __divmod__(self, other: Any) -> Any:
        return divmod(self._plain(), plain(other))

    def __rdivmod__(self, other: Any) -> Any:
        return divmod(plain(other), self._plain())

    def __format__(self, spec: str) -> str:
        return format(self._plain(), spec)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return operator.getitem, ((self._plain(),), 0)

    def __copy__(self) -> TracedNumber:
        return self

    def __deepcopy__(self, memo: object) -> TracedNumber:
        return self

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        return sys.modules["numpy"].array(self._plain(), dtype)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        """NumPy promotes a true Python number weakly, and what `__array__` gives strongly."""
        if _core.Array in types:
            return NotImplemented
        keywords = {name: _plain_within(value) for name, value in kwargs.items()}
        # NumPy would otherwise come back for a stand-in that lies in some other container.
        return function._implementation(*_plain_within(args), **keywords)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        if any(type(item) is _core.Array for item in inputs):
            return NotImplemented
        if (
            method == "__call__"
            and ufunc.nout == 1
            and not options
            and all(map(_is_number, inputs))
        ):
            return self._arithmetic.apply(ufunc, *inputs)
        return getattr(ufunc, method)(*map(plain, inputs), **options)


class TracedInteger(TracedNumber):
    __slots__ = ()

    def __index__(self) -> int:
        return int(self._plain())


def _define_binary(name: str, function: Callable[[Any, Any], Any], *, reflected: bool) -> None:
    def method(self: TracedNumber, other: Any) -> Any:
        if not _is_number(other):
            return NotImplemented
        return self._arithmetic.apply(function, *((other, self) if reflected else (self, other)))

    setattr(TracedNumber, f"__{'r' * reflected}{name}__", method)


def _define_unary(name: str, function: Callable[[Any], Any], *, answer: bool) -> None:
    def method(self: TracedNumber) -> Any:
        return self._arithmetic.apply(function, self, answer=answer)

    setattr(TracedNumber, f"__{name}__", method)


def _define_on_value(name: str, function: Callable[[Any], Any]) -> None:
    setattr(TracedNumber, f"__{name}__", lambda self: function(self._plain()))


for _name in "add sub mul truediv floordiv mod lshift rshift and or xor".split():  # noqa: SIM905
    _define_binary(_name, getattr(operator, f"__{_name}__"), reflected=False)
    _define_binary(_name, getattr(operator, f"__{_name}__"), reflected=True)
_define_binary("pow", pow, reflected=True)
for _name in ("lt", "le", "eq", "ne", "gt", "ge"):
    _define_binary(_name, getattr(operator, _name), reflected=False)
for _name in ("neg", "pos", "abs", "invert"):
    _define_unary(_name, getattr(operator, _name), answer=False)
for _function in (bool, int, math.floor, math.ceil, math.trunc):
    _define_unary(_function.__name__, _function, answer=True)
for _reader in (float, complex, hash, repr, str):
    _define_on_value(_reader.__name__, _reader)

_core._Tracer.set_number_type(TracedNumber)
