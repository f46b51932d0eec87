"""Checks and times one workload for all contestants."""

from dataclasses import dataclass, field
from functools import partial

from contestants import OURS, Contestant, describe
from timing import Job, median_times
from workloads import WORKLOADS, Workload

CALLS_IN_STREAM = 20


@dataclass
class Comparison:
    """Its tables are keyed by contestant."""

    bytes_moved: int = 0  # the inputs and the result, once each
    seconds: dict[str, float] = field(default_factory=dict)  # a call and a wait
    stream_seconds: dict[str, float] = field(default_factory=dict)  # per call, with one wait
    errors: dict[str, float] = field(default_factory=dict)  # against float64
    failures: dict[str, str] = field(default_factory=dict)

    def measure(self, jobs: dict[str, Job], rounds: int, streams: bool) -> None:
        self.seconds = median_times(jobs, rounds)
        if streams:
            self.stream_seconds = median_times(jobs, rounds, CALLS_IN_STREAM)


def compare_workload(
    workload: Workload, contestants: dict[str, Contestant], side: int, rounds: int, streams: bool
) -> Comparison:
    inputs = workload.inputs(side)
    reference = workload.reference(inputs)
    comparison = Comparison()
    jobs = {}
    for name, contestant in contestants.items():
        try:
            job = contestant.job(workload.compute, [contestant.upload(x) for x in inputs])
            job.call()  # The check is of a warm call, like those that are timed.
            result = contestant.download(job.call())
            comparison.errors[name] = workload.error(result, reference)
        except Exception as error:  # One contestant's failure must not lose the others' figures.
            comparison.failures[name] = describe(error)
            continue
        jobs[name] = job
        if name == OURS:
            comparison.bytes_moved = sum(x.nbytes for x in inputs) + result.nbytes
    del reference
    comparison.measure(jobs, rounds, streams)
    return comparison


def compare_copy(
    contestants: dict[str, Contestant], side: int, rounds: int, streams: bool
) -> Comparison:
    """A plain copy: the bandwidth that the workloads can hope for."""
    (array,) = WORKLOADS["total"].inputs(side)
    comparison = Comparison(bytes_moved=2 * array.nbytes)
    jobs = {
        name: Job(partial(contestant.copy, contestant.upload(array)), contestant.wait)
        for name, contestant in contestants.items()
        if contestant.copy
    }
    comparison.measure(jobs, rounds, streams)
    return comparison
