"""Times contestants in turn, so that a drift in the machine's speed meets them all alike."""

import gc
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

RUNS_PER_TURN = 3  # at least
TURN_SECONDS = 0.02  # at least


@dataclass(frozen=True)
class Job:
    call: Callable[[], object]
    wait: Callable[[object], object]  # returns once the given result is complete


def time_once(job: Job, calls: int = 1) -> float:
    """Seconds per call, for calls in a row and one wait. Results are allocated and released."""
    call, wait = job.call, job.wait
    start = time.perf_counter()
    for _ in range(calls - 1):
        call()
    wait(call())
    return (time.perf_counter() - start) / calls


def settle() -> None:
    """Sleeps until the process is idle, for at most a second.

    Thread pools spin after their work, OpenMP's for 200 ms, and would take cores from the next
    contestant. Shortening their spin would slow their own runs instead.
    """
    interval = 0.01
    for _ in range(100):
        before = time.process_time()
        time.sleep(interval)
        if time.process_time() - before < interval / 10:
            return


def median_times(jobs: Mapping[str, Job], rounds: int, calls: int = 1) -> dict[str, float]:
    """Each job's median seconds per call."""
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    gc.collect()
    gc.disable()
    try:
        for _ in range(rounds):
            for name, job in jobs.items():
                settle()
                time_once(job, calls)  # wakes this contestant's threads, or its GPU context
                turn: list[float] = []
                while len(turn) < RUNS_PER_TURN or sum(turn) * calls < TURN_SECONDS:
                    turn.append(time_once(job, calls))
                samples[name] += turn
    finally:
        gc.enable()
    return {name: statistics.median(times) for name, times in samples.items()}
