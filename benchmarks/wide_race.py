"""Times and checks a batch of the wide benchmark's cases.

A contestant takes its turn at all cases of a batch, so the wait for the last one's threads to stop
spinning is paid once for the batch. So is the wait for our machine code, which is compiled in the
background once a kernel has run for a while.
"""

import gc
import math
import os
import statistics
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import from_c
import timing
from contestants import Contestant, describe
from families.form import Host
from timing import Clock, Times
from wide_cases import Case, Problem, define, dtype_class, parts_of

BATCH_BYTES = 1 << 30  # about; for the inputs and results on the host
BATCH_CASES = 60
SAMPLE_SECONDS = 2e-4  # at least, which hides the cost of the clock
TURN_SECONDS = 0.006
SAMPLES_PER_TURN = 3  # unless they take more than five turns' time
CALLS_IN_STREAM = 20  # on a GPU, unless they take more than a turn's time
FROM_C = " from C"  # follows a device's name

type AnyEntry = Entry | from_c.Entry
type Runner = Callable[[int], object]  # makes that many calls, and waits for them


@dataclass
class Row:
    name: str
    family: str
    dtypes: str  # the class
    size: str  # likewise
    fused: bool
    text: str
    shapes: str
    seconds: Times = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # why a contestant has no time


class Entry:
    """One contestant at one case."""

    def __init__(self, problem: Problem, contestant: Contestant, text: str) -> None:
        self.problem, self.contestant = problem, contestant
        self.function = define(text, problem.arrays, contestant.variables)
        if problem.case.form.fused and contestant.compile:
            self.function = contestant.compile(self.function)
        self.operands = self.upload()

    def upload(self) -> list[Any]:
        return [self.contestant.upload(x) for x in self.problem.operands()]

    def run(self, calls: int) -> None:
        function, operands = self.function, self.operands
        for _ in range(calls - 1):
            function(*operands)
        self.contestant.wait(function(*operands))

    def results(self) -> list[Host]:
        operands = self.upload() if self.problem.case.form.in_place else self.operands
        return [self.contestant.download(part) for part in parts_of(self.function(*operands))]


@dataclass(frozen=True)
class Race:
    ours: dict[str, Contestant]
    peers: dict[str, Contestant]
    gpu: bool
    turns: int
    clock: Clock
    library: from_c.Library | None  # for the calls from C

    @property
    def our_names(self) -> list[str]:
        return [*self.ours, *(name + FROM_C for name in self.ours if self.library)]

    def batches(self, cases: list[Case]) -> Iterator[list[Case]]:
        batch: list[Case] = []
        room = most = BATCH_BYTES * (8 if self.gpu else 1)
        for case in cases:
            draw = case.start_draw(self.gpu)
            room -= draw.size * (4 * draw.dtype.itemsize + 8)
            batch.append(case)
            if room < 0 or len(batch) == BATCH_CASES:
                yield batch
                batch, room = [], most
        if batch:
            yield batch

    def time(self, run: Runner, calls: int) -> float:
        start = self.clock()
        run(calls)
        return max(self.clock() - start, 1e-9) / calls

    def take_turn(self, run: Runner) -> float:
        """The median seconds of a call."""
        first = self.time(run, 1)  # fills the caches, and wakes the contestant's threads
        if first > 5 * TURN_SECONDS:  # It may have been slow only for touching new memory.
            return min(first, self.time(run, 1))
        calls = math.ceil(SAMPLE_SECONDS / self.time(run, 1)) if first < SAMPLE_SECONDS else 1
        if self.gpu:
            calls = max(calls, min(CALLS_IN_STREAM, math.ceil(TURN_SECONDS / first)))
        samples = [self.time(run, calls)]
        while (spent := sum(samples) * calls) < TURN_SECONDS or (
            len(samples) < SAMPLES_PER_TURN and spent < 5 * TURN_SECONDS
        ):
            samples.append(self.time(run, calls))
        return statistics.median(samples)

    def entry_for(self, name: str, problem: Problem) -> AnyEntry | None:
        """None if the contestant has no part in this case."""
        if self.library and name.endswith(FROM_C):
            with suppress(NotImplementedError):
                return from_c.Entry(problem, self.library, name.removesuffix(FROM_C))
            return None
        contestant = (self.ours | self.peers)[name]
        text = problem.torch_text if contestant.is_torch else problem.text
        text = problem.numpy_text if name == "NumPy" else text
        if not text or (name in self.peers and contestant.compile and not problem.case.form.fused):
            return None
        return Entry(problem, contestant, text)

    def gather(self, name: str, rows: dict[Problem, Row]) -> dict[Problem, AnyEntry]:
        """The contestant's entries that run, warmed."""
        team = {}
        for problem, row in rows.items():
            with noting_failure(row, name):
                if entry := self.entry_for(name, problem):
                    if name not in self.peers and not self.gpu:
                        timing.warm(partial(entry.run, 1))
                    elif name != "NumPy":  # which has just solved the problem
                        entry.run(1)
                    team[problem] = entry
        return team

    def run(self, cases: list[Case]) -> list[Row]:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            problems = list(pool.map(lambda case: Problem(case, self.gpu), cases))
            rows = {problem: row_for(problem) for problem in problems}
            teams = {name: self.gather(name, rows) for name in [*self.our_names, *self.peers]}
            if not self.gpu:
                timing.await_compiler(len(cases))
            self.time_all(teams, rows)
            # The check comes last, so that it sees the code that was timed.
            for name, team in teams.items():
                if name != "NumPy":
                    check(name, team, rows, pool)
        return list(rows.values())

    def time_all(self, teams: dict[str, dict[Problem, AnyEntry]], rows: dict[Problem, Row]) -> None:
        gc.disable()
        try:
            for _ in range(self.turns):
                for name, team in teams.items():
                    if team and not self.gpu:
                        timing.settle()
                    for problem, entry in team.items():
                        times = rows[problem].seconds
                        with noting_failure(rows[problem], name):
                            times[name] = min(self.take_turn(entry.run), times.get(name, math.inf))
        finally:
            gc.enable()


def row_for(problem: Problem) -> Row:
    case = problem.case
    classes = case.family, dtype_class(case.dtype), case.size
    return Row(case.name, *classes, case.form.fused, problem.text, problem.shapes)


@contextmanager
def noting_failure(row: Row, name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each library has its own ways to refuse a dtype.
        row.problems[name] = f"failed with {describe(error)}"


def check(
    name: str, team: dict[Problem, AnyEntry], rows: dict[Problem, Row], pool: ThreadPoolExecutor
) -> None:
    """A result that differs from NumPy's loses its time."""
    verdicts = {}
    for problem, entry in team.items():
        with noting_failure(rows[problem], name):
            verdicts[problem] = pool.submit(problem.fault, entry.results())
    for problem in team:
        row = rows[problem]
        if problem in verdicts and (fault := verdicts[problem].result()):
            row.problems[name] = fault
        if name in row.problems:
            row.seconds.pop(name, None)
