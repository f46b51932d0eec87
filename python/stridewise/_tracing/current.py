"""The calling thread's trace, for code that must not import the tracer, which takes long."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stridewise._tracing.monitor import Monitor

monitors: dict[int, Monitor] = {}  # By thread.


def current_monitor() -> Monitor | None:
    return monitors.get(threading.get_ident())


def untraced[R](function: Callable[..., R], *arguments: object) -> R:
    """Calls it as if the thread were not tracing, so that the arrays which it makes are real."""
    monitor = current_monitor()
    return (
        function(*arguments)
        if monitor is None
        else monitor._state.tracer.paused(function, *arguments)
    )


def note_hidden_state(obstacle: str) -> None:
    """For code of ours that does what no guard can describe, since its calls are not watched."""
    if (monitor := current_monitor()) is not None:
        monitor._program.do_not_keep(obstacle, has_consumed=True)
