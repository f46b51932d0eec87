"""Times contestants in turn, so that a drift in the machine's speed meets them all alike."""

import gc
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

RUNS_PER_TURN = 3  # at least
TURN_SECONDS = 0.02  # at least
LONG_SECONDS = 0.1  # a run that takes longer needs no warming up, and is a turn by itself
WARM_SECONDS = 0.005  # of calls, after which every kernel that matters is being compiled

type Times = dict[str, float]  # seconds for each contestant


@dataclass(frozen=True)
class Job:
    call: Callable[[], object]
    wait: Callable[[object], object]  # returns once the given result is complete
    pool: str | None = None  # jobs that name the same one take no cores from each other


def time_once(job: Job, calls: int = 1) -> float:
    """Seconds per call, for calls in a row and one wait. Results are allocated and released."""
    call, wait = job.call, job.wait
    start = time.perf_counter()
    for _ in range(calls - 1):
        call()
    wait(call())
    return (time.perf_counter() - start) / calls


def settle(seconds: float = 0.4) -> None:
    """Sleeps until the process is idle, for at most so long.

    Thread pools spin after their work, OpenMP's for 200 ms, and would take cores from the next
    contestant. Shortening their spin would slow their own runs instead.
    """
    interval = 0.01
    for _ in range(round(seconds / interval)):
        before = time.process_time()
        time.sleep(interval)
        if time.process_time() - before < interval / 10:
            return


def warm(call: Callable[[], object]) -> None:
    """A kernel starts in the interpreter, and is compiled once it has run for some time in all."""
    end = time.thread_time() + WARM_SECONDS
    call()
    while time.thread_time() < end:
        call()


def await_compilers() -> None:
    """Sleeps while kernels that have been warmed are compiled in the background."""
    for _ in range(3):  # On a busy machine, a thread that waits for a core looks idle.
        settle(10)


def take_turn(job: Job, calls: int) -> list[float]:
    first = time_once(job, calls)  # wakes this contestant's threads, or its GPU context
    if first * calls > LONG_SECONDS:
        return [first]
    turn: list[float] = []
    while len(turn) < RUNS_PER_TURN or sum(turn) * calls < TURN_SECONDS:
        turn.append(time_once(job, calls))
    return turn


def median_times(jobs: Mapping[str, Job], rounds: int, calls: int = 1) -> Times:
    """Each job's median seconds per call."""
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    pool = None
    gc.disable()
    try:
        for _ in range(rounds):
            for name, job in jobs.items():
                if pool is None or job.pool != pool:
                    settle()
                pool = job.pool
                samples[name] += take_turn(job, calls)
    finally:
        gc.enable()
    return {name: statistics.median(times) for name, times in samples.items()}
