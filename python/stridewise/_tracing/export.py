"""The one call of a function that is being exported.

Nothing is replayed in Python afterwards, so the state that the body can reach is watched only to
refuse what a program could not repeat.
"""

import gc
from collections.abc import Callable
from typing import Any

from stridewise import _core
from stridewise._tracing import places
from stridewise._tracing.objects import LRU_CACHE, cached_objects
from stridewise._tracing.trace import Trace

type _Placeholders = tuple[_core.Array, ...]
type _Results = tuple[list[Any], list[str], str]


def _describe_change(change: places.Change) -> str:
    names = [value for value in change.values[:1] if type(value) is str]
    return repr(names[0]) if names else f"a {type(change.target).__name__}"


def _holds_placeholder(values: list[object], depth: int = 4) -> bool:
    if any(type(value) is _core.Array and value._is_placeholder for value in values):
        return True
    inner = (value for value in values if not callable(value))
    return depth > 0 and _holds_placeholder(gc.get_referents(*inner), depth - 1)


class Export(Trace):
    def __init__(self, body: Callable[..., object], name: str) -> None:
        super().__init__(body, name, None, may_be_kept=False)
        self._name = name

    def export(
        self,
        device: _core.Device,
        parameters: list[tuple[Any, ...]],
        nest: Callable[[_Placeholders], tuple[tuple[Any, ...], dict[str, Any]]],
        describe: Callable[[object], _Results],
    ) -> _core._Program:
        """`nest` makes the body's arguments, and `describe` takes its result apart."""

        def record(placeholders: _Placeholders) -> _Results:
            try:
                args, kwargs = nest(placeholders)
                result = self._run_body(args, kwargs or None)
                self._raise_own_error()
                self.conversions.finish()
                self._refuse_effects(self._state.finish())
                return describe(result)
            finally:
                self._arithmetic.close()
                self._state.restore()
                self._clear_caches()

        try:
            return self._tracer.export(self, record, self._name, device, parameters)
        except ValueError as error:
            if "mixes the devices" in str(error):
                error.add_note(f"It is being exported for {device.name}; export takes a device.")
            raise

    def _clear_caches(self) -> None:
        """A placeholder that `functools.cache` has kept will never have values."""
        for node in self._state.walk.known.values():
            if type(node.value) is LRU_CACHE and _holds_placeholder(cached_objects(node.value)):
                node.value.cache_clear()

    def _refuse_effects(self, changes: list[places.Change]) -> None:
        if changes:
            raise RuntimeError(
                f"{self._name} changes {_describe_change(changes[0])}, but a program cannot change "
                "Python's state. Keep state in an array and write to that in place, or return it"
            )
        if self.program.has_consumed:
            raise RuntimeError(
                f"{self._name} cannot be exported, since {self.program.obstacle} and a program "
                "would repeat the one result. Do that before the export, or pass it an argument"
            )
