"""Times every family of ops in every class of dtype, at sizes and shapes drawn from a seed.

The peers are NumPy and PyTorch, or on a GPU CuPy and PyTorch in a stream of calls. A ratio is the
fastest peer's time over ours: above 1, Stridewise is faster. Results are checked against NumPy's,
and a wrong one of ours fails the run. The tables by family and by dtypes leave out small cases.
A case that is one op is also timed from C, where "speed" is as a multiple of ours from Python.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from dataclasses import asdict

import numpy as np

import from_c
import results
import stridewise as sw
import wide_report
from arena import PEERS, invite, is_gpu
from contestants import describe, hardware, ours
from families import FAMILIES
from families.form import ALL, DTYPE_CLASSES
from launch import at_least, output_file, restart_with_best_setup
from report import Table
from wide_cases import SIZES, Case, Problem, case_named, matching, sample
from wide_race import Entry, Race, Row


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    dtypes = list(dict.fromkeys([*DTYPE_CLASSES, *ALL]))
    # fmt: off
    add("--device", nargs="+", default=["local-task"], help="all GPUs, or none")
    add("--seed", type=at_least(0), default=1, help="default: 1")
    add("--count", type=at_least(1), default=300, metavar="N", help="of cases; default: 300")
    add("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES), metavar="NAME",
        help="of %(choices)s")
    add("--dtypes", nargs="+", choices=dtypes, default=dtypes, metavar="NAME",
        help="of %(choices)s")
    add("--sizes", nargs="+", default=list(SIZES), metavar="SIZE",
        help="small (under 1,000 elements), cache (30,000 to 500,000), large, or a number")
    add("--match", default="", metavar="REGEX", help="draw only cases with this in their name")
    add("--case", nargs="+", metavar="NAME", help="run just these rows of an earlier run")
    add("--loop", type=float, metavar="SECONDS",
        help="for a profiler: only call our side of each case, for so long")
    add("--list", action="store_true", help="only print the names of the cases")
    add("--peers", nargs="+", choices=PEERS, default=["PyTorch", "NumPy", "CuPy"], metavar="NAME",
        help="of %(choices)s; by default not the two compilers, which run only fused cases")
    add("--threads", type=at_least(1), metavar="N",
        help="for each contestant; with 1 the clock is the thread's CPU time, for a busy machine")
    add("--repeats", type=at_least(1), default=2, metavar="N",
        help="turns for each contestant, of which the best counts; default: 2")
    add("--no-c", action="store_true", help="leave out the calls from C")
    add("--worst", type=at_least(0), metavar="N", help="print only so many rows")
    add("--json", type=output_file, metavar="FILE", help="also write every row there")
    # fmt: on
    results.add_options(parser)
    return parser


def choose_cases(options: argparse.Namespace) -> list[Case]:
    if options.case:
        return [case_named(name) for name in options.case]
    cases = matching(options.seed, options.families, options.dtypes, options.sizes, options.match)
    if not cases:
        raise ValueError("no case matches")
    return sample(cases, options.count, options.seed)


def set_up(options: argparse.Namespace) -> Race:
    devices = [sw.Device(name) for name in options.device]
    gpu = is_gpu(devices[0])
    if any(is_gpu(device) != gpu for device in devices):
        raise ValueError("a GPU and a CPU have different peers; time them in separate runs")
    on_this_thread = options.threads == 1 and not gpu
    if on_this_thread and ("jax.jit" in options.peers or any(
        not device.name.startswith("local-") for device in devices
    )):  # fmt: skip
        raise ValueError("--threads 1 times this thread, which JAX and other drivers do not use")
    os.environ.setdefault("JAX_ENABLE_X64", "1")  # It would narrow 64-bit inputs.
    peers, missing = invite([] if options.loop else options.peers, gpu)
    contestants = {device.name: ours(device.name) for device in devices}
    library = None
    if not options.no_c and not options.loop:
        try:
            library = from_c.Library()
        except (OSError, subprocess.CalledProcessError) as error:
            missing["from C"] = describe(error)
    for name, contestant in (contestants | peers).items():
        print(f"{name:14} {contestant.setup}")
    for name, reason in missing.items():
        print(f"{name:14} MISSING: {reason}")
    if not peers and not options.loop:
        raise ValueError("none of the peers is there")
    clock = time.thread_time if on_this_thread else time.perf_counter
    return Race(contestants, peers, gpu, options.repeats, clock, library)


def loop(race: Race, cases: list[Case], seconds: float) -> None:
    for case in cases:
        problem = Problem(case, race.gpu)
        for name, contestant in race.ours.items():
            entry = Entry(problem, contestant, problem.text)
            calls, end = 0, time.perf_counter() + seconds
            while time.perf_counter() < end:
                entry.run(10)
                calls += 10
            print(f"{case.name} on {name}: {calls} calls of {problem.text}   {problem.shapes}")


def report(race: Race, rows: list[Row], options: argparse.Namespace) -> bool:
    """Returns whether all our results were right."""
    tables = []
    for device in race.ours:
        scores = wide_report.scores_of(rows, device, race.peers)
        wide_report.show(device, scores, race.peers, options.worst)
        summaries = wide_report.summaries(device, scores)
        for table in summaries:
            table.show()
        tables += [*summaries, wide_report.worst_rows(device, scores)]
    print()
    for name in race.peers:
        if absent := [row for row in rows if name in row.problems]:
            print(f"{name} refuses or differs from NumPy in {len(absent)} cases; --json has why")
    faults = [
        f"{row.name} on {name} {row.problems[name]}: {row.text}   {row.shapes}"
        for row in rows
        for name in race.our_names
        if name in row.problems
    ]
    for fault in faults:
        print(f"FAILED: {fault}")
    setups = {device: hardware(device, race.peers) for device in race.ours}
    results.record(options, "wide", setups, [*tables, Table("faults", faults=faults)])
    if options.json:
        options.json.write_text(json.dumps([asdict(row) for row in rows], indent=1) + "\n")
    return not faults


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    restart_with_best_setup(options.threads)
    try:
        cases = choose_cases(options)
        if options.list:
            print(*(case.name for case in cases), sep="\n")
            return 0
        race = set_up(options)
    except (ValueError, RuntimeError, re.error) as error:
        parser.error(str(error))
    np.seterr(all="ignore")  # Repeated sums in place overflow.
    if options.loop:
        loop(race, cases, options.loop)
        return 0
    rows: list[Row] = []
    start = time.perf_counter()
    for batch in race.batches(cases):
        rows += race.run(batch)
        elapsed = time.perf_counter() - start
        print(f"Timed {len(rows)} of {len(cases)} cases in {elapsed:.0f} s", file=sys.stderr)
    return 0 if report(race, rows, options) else 1


if __name__ == "__main__":
    sys.exit(main())
