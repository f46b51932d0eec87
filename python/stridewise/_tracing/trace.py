"""One call of a fused function in which its body runs."""

import dis
import gc
import sys
from collections.abc import Callable
from typing import Any, Self

from stridewise import _core
from stridewise._tracing import kinds, places
from stridewise._tracing.conversion import Conversions
from stridewise._tracing.effects import Effects
from stridewise._tracing.monitor import Monitor
from stridewise._tracing.numbers import Arithmetic, History, plain
from stridewise._tracing.program import Program, StartOver
from stridewise._tracing.regions import Regions
from stridewise._tracing.state import State

_BYTES_OF_A_STEP = 100


def _may_be_refusal(error: Exception) -> bool:
    """Whether tracing may have caused it, which a `raise` in the program's own code rules out."""
    last = error.__traceback__
    while last is not None and last.tb_next is not None:
        last = last.tb_next
    if last is None or type(error) not in (RuntimeError, TypeError, ValueError):
        return False
    is_raise = last.tb_frame.f_code.co_code[last.tb_lasti] == dis.opmap["RAISE_VARARGS"]
    package = kinds.package_of(last.tb_frame.f_globals.get("__name__"))
    return not is_raise or kinds.is_library(package) or package in sys.stdlib_module_names


class Trace:
    """Without a `history`, the body gets plain numbers and no array is converted as an input."""

    def __init__(
        self, body: Callable[..., object], name: str, history: History | None, may_be_kept: bool
    ):
        self._may_be_kept = may_be_kept
        self._body = body
        self.program = Program()
        self._tracer = _core._Tracer(name)
        # Registers, in the order in which the recorded ops have first used them.
        self._inputs: list[int] = []
        self._input_arrays: list[_core.Array] = []
        self._effects: Effects | None = None
        self._arithmetic = Arithmetic(self.program, self._tracer, self._inputs)
        self._state = State(self.program, self._tracer, self._arithmetic, history)
        self.conversions = Conversions(self.program, self._tracer, self._state)
        self.regions = Regions(self.program, self._state, self.conversions)
        self._depends_on_default_device = False
        self._has_seen_other_threads = False
        # Effects that another thread may have had a part in, or None.
        self.doubtful_effects: list[tuple[Any, ...]] | None = None
        self._result: object = None
        self._error: Exception | None = None
        self._writes: list[places.Change] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._state.close()
        # An error's traceback leads back here.
        self._error = self._result = self._effects = self.regions.error = None
        self._input_arrays.clear()

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any] | None) -> object:
        self._tracer.run(self, lambda: self._record(args, kwargs), self._write_back)
        self._raise_own_error()
        return self._result

    def _write_back(self) -> None:
        if any(place.change() is not None for place in self._state.contents.compared):
            raise RuntimeError(
                "a fused function writes to an Array whose memory it also reads with NumPy, which "
                "would see the write too late; read it as an Array"
            )
        assert self._effects is not None
        self._effects.finish_views(self._input_arrays)
        for function, target, values in self._writes:
            function(target, *values)

    def _raise_own_error(self) -> None:
        if self._error is not None:
            raise self._error

    def explain(self, args: tuple[Any, ...], kwargs: dict[str, Any] | None) -> list[dict[str, str]]:
        kernels = self._tracer.explain(self, lambda: self._record(args, kwargs))
        self._raise_own_error()
        return kernels

    def replay(self, fingerprint: int) -> _core._Replay:
        program = self.program
        size = (
            program.owned_bytes
            + self._tracer.recorded_bytes
            + _BYTES_OF_A_STEP * len(program.steps)
        )
        return _core._Replay(
            self._tracer,
            program.steps,
            tuple(program.constants),
            program.registers,
            fingerprint,
            size,
        )

    # The bindings call these two while the body runs, and the methods of `conversions`.

    def note_input(self, array: _core.Array) -> None:
        self._inputs.append(self._state.walk.known[id(array)].register)
        self._input_arrays.append(array)

    def note_default_device(self) -> None:
        if not self._depends_on_default_device:
            self._depends_on_default_device = True
            self.program.guard("equal", self.program.call(_core.Device), _core.Device())

    def _record(self, args: tuple[Any, ...], kwargs: dict[str, Any] | None) -> list[_core.Array]:
        """Runs the body, and returns the arrays that the recorded ops must give."""
        try:
            result = self._run_body(args, kwargs)
            self.conversions.finish()
            changes = self._state.finish()
            self._check_shared_memory()
            if self._tracer.has_misjudged_device:  # Its ops may write to what it made as constants.
                self.program.do_not_keep("it computes on another device than its arguments'")
            outputs = self._describe_effects(result, changes)
            del result, changes
        except Exception as error:
            error.args = tuple(map(plain, error.args))
            raise
        finally:
            self._arithmetic.close()
            self._state.restore()
        return outputs + self._escaped(outputs)

    def _run_body(self, args: tuple[Any, ...], kwargs: dict[str, Any] | None) -> object:
        given = self._state.reach_call(self._body, args, kwargs)
        monitor = Monitor(self.program, self._state, self.note_default_device)
        self._arithmetic.is_logging = monitor.is_logging
        self._arithmetic.is_summing = monitor.is_summing
        try:
            result = monitor.run(self._body, given, kwargs or {})
            if self.regions.error is not None:
                raise self.regions.error
        except Exception as error:
            if _may_be_refusal(error) or self.regions.error is not None:
                self._examine_refusal(error)
                raise
            # The plain call would raise it too, after all that the body has done so far.
            self.program.do_not_keep("it raises an exception")
            result = self._error = error
        if self.program.reason_to_start_over is not None:
            raise StartOver
        self._has_seen_other_threads = monitor.has_seen_other_threads
        return result

    def _examine_refusal(self, error: Exception) -> None:
        # C code that insists on a true number refuses a stand-in.
        if type(error) is TypeError and self._arithmetic.has_stand_ins:
            self.program.start_over(str(error))
        if type(error) is ValueError and "read-only" in str(error) and self.conversions.has_shared:
            error.add_note(
                "In a fused function, what asarray shares with an array that the body also "
                "uses otherwise is read-only. Pass copy=True, or convert it outside."
            )

    def _check_shared_memory(self) -> None:
        changed = [place.array for place in self._state.contents.compared if place.change()]
        if not changed:
            return
        numpy = sys.modules["numpy"]
        for array in self._tracer.inputs_on_host:
            exported = self._tracer.paused(numpy.asarray, array)
            if any(numpy.may_share_memory(exported, other) for other in changed):
                raise RuntimeError(
                    "a fused function changes a NumPy array whose memory it also uses as an "
                    "Array, whose ops would run too late; write to the Array instead"
                )

    def _describe_effects(self, result: object, changes: list[places.Change]) -> list[_core.Array]:
        program = self.program
        program.add("run", *self._inputs, results=0)
        first = len(program.steps)
        self._effects = effects = Effects(program, self._state.walk.known, self._arithmetic)
        returned, self._result = effects.describe(result)
        for change in changes:
            registers, (target, *values) = effects.describe_all((change.target, *change.values))
            program.call(change.function, *registers)
            self._writes.append(places.Change(change.function, target, values))
        program.add("return", returned, results=0)
        if self._has_seen_other_threads and self._state.has_changed_containers:
            self.doubtful_effects = [program.with_values(step) for step in program.steps[first:]]
        return effects.outputs

    def _escaped(self, outputs: list[_core.Array]) -> list[_core.Array]:
        """The placeholders that live on where no name leads. They too must get their values."""
        assert self._effects is not None
        late = (array for array, _ in self._effects.late_views)
        expected = {id(array) for array in (*outputs, *late, *self.conversions.own_placeholders)}
        # Garbage may hold some. A full collection is slow, and only pays if it saves the trace.
        # One of a region cannot get values at all.
        matters = self.regions.has_any or (self._may_be_kept and not self.program.obstacle)
        for generation in (0, 2) if matters else (0,):
            if all(id(array) in expected for array in self._tracer.placeholders()):
                return []
            gc.collect(generation)
        escaped = [array for array in self._tracer.placeholders() if id(array) not in expected]
        if escaped:
            self.program.do_not_keep("it leaves an array where no name leads")
        return escaped
