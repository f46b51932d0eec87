"""Times contestants in turn, so that a drift in the machine's speed meets them all alike."""

import gc
import statistics
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial

RUNS_PER_TURN = 3  # at least
TURN_SECONDS = 0.02  # at least
LONG_SECONDS = 0.1  # a run that takes longer needs no warming up, and is a turn by itself
WARM_SECONDS = 0.005  # of calls, after which every kernel that matters is being compiled

type Clock = Callable[[], float]
type Times = dict[str, float]  # seconds for each contestant


@dataclass(frozen=True)
class Job:
    call: Callable[[], object]
    wait: Callable[[object], object]  # returns once the given result is complete
    pool: str | None = None  # jobs that name the same one take no cores from each other
    tiered: bool = True  # It may run our CPU kernels, which need warming.


def time_once(job: Job, calls: int = 1, clock: Clock = time.perf_counter) -> float:
    """Seconds per call, for calls in a row and one wait. Results are allocated and released."""
    call, wait = job.call, job.wait
    start = clock()
    for _ in range(calls - 1):
        call()
    wait(call())
    return (clock() - start) / calls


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
    end, deadline = time.thread_time() + WARM_SECONDS, time.perf_counter() + 10 * WARM_SECONDS
    call()
    while time.thread_time() < end and time.perf_counter() < deadline:
        call()


def await_compiler(functions: int) -> None:
    """Sleeps while the kernels of so many warmed functions are compiled in the background."""
    for _ in range(3):  # On a busy machine, a thread that waits for a core looks idle.
        settle(0.3 + 0.05 * functions)


def warm_up(jobs: Collection[Job]) -> None:
    if tiered := [job for job in jobs if job.tiered]:
        for job in tiered:
            warm(partial(time_once, job))
        await_compiler(len(tiered))


def take_turn(job: Job, calls: int, clock: Clock) -> list[float]:
    first = time_once(job, calls, clock)  # wakes this contestant's threads, or its GPU context
    if first * calls > LONG_SECONDS:
        return [first]
    turn: list[float] = []
    while len(turn) < RUNS_PER_TURN or sum(turn) * calls < TURN_SECONDS:
        turn.append(time_once(job, calls, clock))
    return turn


def median_times(
    jobs: Mapping[str, Job], rounds: int, calls: int = 1, clock: Clock = time.perf_counter
) -> Times:
    """Each job's median seconds per call."""
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    warm_up(jobs.values())
    pool = None
    gc.disable()
    try:
        for _ in range(rounds):
            for name, job in jobs.items():
                if pool is None or job.pool != pool:
                    settle()
                pool = job.pool
                samples[name] += take_turn(job, calls, clock)
    finally:
        gc.enable()
    return {name: statistics.median(times) for name, times in samples.items()}
