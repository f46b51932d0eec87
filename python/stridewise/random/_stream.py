"""The state of a generator: a key and a counter, in an array on its device."""

from __future__ import annotations

import contextlib
import os
import threading
import weakref
from typing import Any

from stridewise import _core
from stridewise._core import Array, Device
from stridewise._kernel import Kernel, kernel
from stridewise._tracing.current import note_hidden_state, untraced
from stridewise.random._seeds import digest, key_of

# Threads run their calls on the CPU side by side, even those of one fused function or program.
_RESERVE = """
def reserve_random_numbers(state, taken, count):
    taken[0] = state[0]
    taken[1] = sw.atomic_add(state, 1, sw.uint64(count))
"""

_kernel: Kernel | None = None
_streams: weakref.WeakSet[Stream] = weakref.WeakSet()
_lock = threading.RLock()
_fork_count = 0


def _reserving_kernel() -> Kernel:
    """It is made when first used, since the first handle fixes the setting `validate`."""
    global _kernel
    if _kernel is None:
        _kernel = untraced(kernel, _RESERVE)
    return _kernel


def new_state(seed: Any, device: Device | str | None) -> Array:
    """The key, and a counter of 0. A seed that is an array of rank 0 is not read by the host."""
    if isinstance(seed, Array) and seed.ndim == 0:
        if not _core.isdtype(seed.dtype, "integral"):
            raise TypeError(f"a seed is an integer, not {seed.dtype}")
        key = _core._asarray(seed, _core.uint64, device, None)
        return _core.stack([key, _core.zeros_like(key)])
    if seed is None:
        note_hidden_state("it seeds a generator from the operating system")
    return _core._asarray([key_of(seed), 0], _core.uint64, device, True)


class Stream:
    """Hands out each position once."""

    _traced_attribute = "state"

    def __init__(self, state: Array | None) -> None:
        self._state = state
        with _lock:
            _streams.add(self)

    @property
    def state(self) -> Array:
        assert self._state is not None
        return self._state

    def reserve(self, count: Any) -> tuple[Array, Array]:
        """The key, and the first of so many positions that nothing else will get."""
        state = self.state
        try:
            taken = _core.empty(2, _core.uint64, device=state.device)
            _reserving_kernel()(state, taken, count, grid=1)
        except NotImplementedError as error:
            error.add_note("A generator needs int64. Without it, use random_uniform and its kin.")
            raise
        return taken[0], taken[1]

    def diverge(self) -> None:
        """Takes another key, in place, since programs hold the array."""
        # A GPU's memory is out of a forked child's reach, and so its generators cannot be used.
        with contextlib.suppress(BufferError, RuntimeError, TypeError):
            words = memoryview(self._state)  # type: ignore[arg-type]
            words[0] = digest(words[0], words[1], _fork_count)


class DefaultStream(Stream):
    """That of the legacy functions. It is made when first used, and follows the default device."""

    @property
    def state(self) -> Array:
        device = Device()
        if self._state is None or self._state.device != device:
            with _lock:
                if self._state is None or self._state.device != device:
                    # An array that a trace made would be made anew by each replay.
                    self._state = untraced(self._state_on, device)
        assert self._state is not None
        return self._state

    def _state_on(self, device: Device) -> Array:
        if self._state is None:
            return _core._asarray([key_of(None), 0], _core.uint64, device, True)
        moved = _core._asarray(self._state.tolist(), _core.uint64, device, True)
        # A program may go on drawing from the array that is left behind.
        self._state[0] = digest(*self._state.tolist())
        return moved


def _before_fork() -> None:
    global _fork_count
    _lock.acquire()
    _fork_count += 1


def _in_child() -> None:
    _lock.release()
    for stream in _streams:
        stream.diverge()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_lock.release, after_in_child=_in_child
    )
