"""Checks and times the workloads for all contestants."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from arena import Arena
from contestants import Contestant, describe
from reference import TOLERANCE, Reference, random_inputs, random_vector
from report import Table
from timing import Job, Times, median_times
from workloads import OTHERS, Workload

CALLS_IN_STREAM = 20
COPY = "(copy)"  # a yardstick, which is left out of the mean
UNFUSED = " unfused"  # follows a device's name


@dataclass
class Comparison:
    """Its tables are keyed by contestant."""

    side: int
    bytes_moved: int = 0  # the inputs and the result, once each
    seconds: Times = field(default_factory=dict)  # a call and a wait
    stream_seconds: Times = field(default_factory=dict)  # per call, with one wait
    problems: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def noting_failure(self, name: str) -> Iterator[None]:
        """One contestant's failure must not lose the others' figures."""
        try:
            yield
        except Exception as error:
            self.problems[name] = f"failed with {describe(error)}"

    def measure(self, jobs: dict[str, Job], arena: Arena) -> None:
        self.seconds = median_times(jobs, arena.rounds)
        if arena.gpu:
            fused = {name: job for name, job in jobs.items() if not name.endswith(UNFUSED)}
            self.stream_seconds = median_times(fused, arena.rounds, CALLS_IN_STREAM)


def compare_workload(
    workload: Workload, side: int, entrants: dict[str, Contestant], arena: Arena
) -> Comparison:
    inputs = random_inputs(workload.shapes(side))
    comparison = Comparison(side)
    jobs = {}
    with ThreadPoolExecutor(1) as background:
        reference = background.submit(Reference, workload, inputs)  # while the contestants compile
        for name, contestant in entrants.items():
            with comparison.noting_failure(name):
                job = contestant.job(workload.compute, [contestant.upload(x) for x in inputs])
                job.wait(job.call())
                jobs[name] = job
    comparison.measure(jobs, arena)
    for name, job in jobs.items():
        with comparison.noting_failure(name):
            result = entrants[name].download(job.call())  # by the code that was timed
            if not (error := reference.result().error(result)) <= TOLERANCE:
                comparison.problems[name] = f"is inaccurate, with a relative error of {error:.1e}"
            if name not in arena.peers:
                comparison.bytes_moved = sum(x.nbytes for x in inputs) + result.nbytes
    return comparison


def compare_copy(arena: Arena) -> Comparison:
    """A plain copy: the bandwidth that the workloads can hope for."""
    array = random_vector(arena.side**2, 0)
    comparison = Comparison(arena.side, bytes_moved=2 * array.nbytes)
    jobs = {
        name: contestant.timed(partial(contestant.copy, contestant.upload(array)))
        for name, contestant in arena.everyone.items()
        if contestant.copy
    }
    comparison.measure(jobs, arena)
    return comparison


def compare_all(
    workloads: dict[str, Workload], entrants: dict[str, Contestant], arena: Arena
) -> dict[str, Comparison]:
    comparisons = {}
    for name, workload in workloads.items():
        print(f"Timing {name}", file=sys.stderr)
        comparisons[name] = compare_workload(workload, arena.side_for(name), entrants, arena)
    return comparisons


def tabulate(
    title: str,
    comparisons: dict[str, Comparison],
    ours: list[str],
    rivals: list[str],
    stream: bool = False,
) -> Table:
    table = Table(title)
    for row, comparison in comparisons.items():
        seconds = comparison.stream_seconds if stream else comparison.seconds
        times = {name: seconds[name] for name in ours + rivals if name in seconds}
        table.put(row, "n", comparison.side, "count")
        table.put_race(row, times, ours, rivals)
        speeds = {name: time for name, time in times.items() if name in ours}
        if theirs := [time for name, time in times.items() if name in rivals]:
            speeds["peer"] = min(theirs)
        for name, time in speeds.items():
            table.put(row, f"GB/s {name}", comparison.bytes_moved / time, "bytes per second")
        for name, problem in comparison.problems.items():
            if name in ours + rivals:
                (table.faults if name in ours else table.notes).append(f"{row}: {name} {problem}")
    table.put_means([row for row in comparisons if row != COPY])
    return table


def fused_tables(
    title: str, headline: str, comparisons: dict[str, Comparison], arena: Arena
) -> list[Table]:
    ours, peers = list(arena.ours), list(arena.peers)
    tables = [tabulate(title, comparisons, ours, peers)]
    tables[0].headline = headline
    if arena.gpu:
        tables.append(tabulate(f"{title}, in a stream", comparisons, ours, peers, stream=True))
        tables[1].headline = f"{headline}, in a stream"
    return tables


def measure(arena: Arena) -> list[Table]:
    """the workloads, fused against the fastest peer and unfused against eager PyTorch"""
    entrants: dict[str, Contestant] = {}
    for name, contestant in arena.ours.items():
        entrants |= {name: contestant, name + UNFUSED: replace(contestant, compile=None)}
    comparisons = compare_all(arena.workloads, entrants | arena.peers, arena)
    unfused = tabulate("unfused", comparisons, [name + UNFUSED for name in arena.ours], ["PyTorch"])
    comparisons[COPY] = compare_copy(arena)
    return [*fused_tables("fused", "The ten workloads", comparisons, arena), unfused]


def measure_others(arena: Arena) -> list[Table]:
    """other expressions of the same kinds at other sizes, fused"""
    comparisons = compare_all(OTHERS, arena.everyone, arena)
    return fused_tables("others", "Eleven other expressions", comparisons, arena)
