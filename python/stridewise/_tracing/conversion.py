"""Other libraries' arrays that a body converts, and arrays that it moves to another device.

An array of the program's state that the body does nothing with but convert is converted again
before each run, and is an input. Any other is a constant, with the contents that it has at each
use: the body has made it, or the trace is guarded on its contents.
"""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._tracing import kinds
from stridewise._tracing.program import Program
from stridewise._tracing.state import State

# The time of a trace must not grow as its ops times the size of its shared arrays.
_MOST_COMPARED_BYTES = 1 << 30


@dataclass(slots=True)
class _Shared:
    """A constant that in a plain call would share memory with the array that it was made of."""

    source: Callable[[], object]  # Gives None once nothing else can reach that memory.
    contents: bytes
    given: Array  # Read-only, since a write could not reach the source in time.
    writable: Array


def _import(source: object, dtype: Any, device: Device | None, copy: bool | None) -> Array:
    return _core._asarray(source, dtype, device, copy)


def _import_dlpack(source: object, dtype: None, device: Device | None, copy: bool | None) -> Array:
    return _core._from_dlpack(source, device, copy)


class Conversions:
    def __init__(self, program: Program, tracer: _core._Tracer, state: State) -> None:
        self._program, self._tracer, self._state = program, tracer, state
        self._shared: list[_Shared] = []
        self._compared_bytes = 0
        self.own_placeholders: list[Array] = []

    @property
    def has_shared(self) -> bool:
        return bool(self._shared)

    def convert(
        self, is_dlpack: bool, source: Any, dtype: Any, device: Device | None, copy: bool | None
    ) -> Array:
        function = _import_dlpack if is_dlpack else _import
        array: Array = self._tracer.paused(function, source, dtype, device, copy)
        shared = self._share(function, source, array.device)
        if (node := self._state.contents.convert(source)) is not None:
            if shared is None or not self._tracer.may_run_on(array.device):
                return self._input(array, function, node.register, dtype, device, copy)
            # The cast or copy is recorded, so that it sees the body's earlier writes.
            self._input(shared, function, node.register, None, array.device, False)
            return _import(shared, dtype, None, copy)
        self._program.owned_bytes += array.nbytes
        if shared is None or copy or shared.dtype != array.dtype:
            return self._constant(array)
        fresh = self._constant(self._tracer.paused(_core.copy, shared))
        return self._follow(source, shared, fresh) if fresh._is_placeholder else array

    def move(self, array: Array, device: Device) -> Array:
        """For an array that the recorded ops cannot have written."""
        moved: Array = self._tracer.paused(Array._to_device, array, device)
        node = self._state.walk.known.get(id(array))
        if node is not None and not self._tracer.is_exporting():  # A program moves nothing again.
            return self._input(moved, Array._to_device, node.register, device)
        self._program.owned_bytes += array.nbytes
        return _core.astype(moved, moved.dtype)

    def refresh(self) -> None:
        """Comes before each use of an array while there are shared constants."""
        for shared in [each for each in self._shared if each.source() is None]:
            self._tracer.stand_in(shared.given, shared.writable)
        self._shared = [each for each in self._shared if each.source() is not None]
        self._compared_bytes += sum(len(shared.contents) for shared in self._shared)
        if self._compared_bytes <= _MOST_COMPARED_BYTES:
            for shared, now in self._changed():
                shared.contents = self._tracer.paused(now.tobytes)
                self._program.owned_bytes += now.nbytes
                shared.writable[...] = self._tracer.paused(_core.copy, now)
        self._tracer.wants_refresh = self.has_shared

    def finish(self) -> None:
        if self._compared_bytes > _MOST_COMPARED_BYTES and self._changed():
            raise RuntimeError(
                "a fused function changes a large array after asarray has shared it; pass copy=True"
            )
        self.refresh()
        self._tracer.wants_refresh = False
        for shared in self._shared:
            self._tracer.stand_in(shared.given, shared.writable)

    def _constant(self, array: Array) -> Array:
        """A recorded copy of an array that never changes. For a mask, the core is told so."""
        if array.dtype != _core.bool or not self._tracer.may_run_on(array.device):
            return _core.copy(array)
        return self._tracer.add_constant(array, self._tracer.paused(array.tobytes))

    def _changed(self) -> list[tuple[_Shared, Array]]:
        changed = []
        for shared in self._shared:
            if (source := shared.source()) is not None:
                now = self._tracer.paused(_import, source, None, shared.given.device, None)
                if self._tracer.paused(now.tobytes) != shared.contents:
                    changed.append((shared, now))
        return changed

    def _share(
        self, function: Callable[..., Array], source: object, device: Device
    ) -> Array | None:
        """The source's own memory on the device, if that can be had."""
        if not device.properties["host_memory"]:
            return None
        try:
            return self._tracer.paused(function, source, None, device, False)
        except (BufferError, ValueError):
            return None

    def _input(
        self, array: Array, function: Callable[..., Array], source: int, *rest: Any
    ) -> Array:
        register = self._program.call(function, source, *map(self._program.constant, rest))
        self._state.walk.reach(array, register)
        return array

    def _follow(self, source: Any, shared: Array, fresh: Array) -> Array:
        # A view's memory stays within reach through its base.
        owns_memory = kinds.is_numpy_array(source) and source.base is None
        reference = weakref.ref(source) if owns_memory else lambda: source
        given = _core.broadcast_to(fresh, (2, *fresh.shape))[0, ...]  # A broadcast is read-only.
        self._shared.append(_Shared(reference, self._tracer.paused(shared.tobytes), given, fresh))
        self.own_placeholders += (given, fresh)
        self._tracer.wants_refresh = True
        return given
