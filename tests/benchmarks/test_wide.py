"""The wide benchmark and the users' kernels run, and their checks can fail."""

import json
import re
import statistics

import pytest

from scripts import python

# Hurries the turns, and runs a script without the restart that would undo that.
HURRIED = """
import sys, timing, wide_race, stridewise as sw, {script} as script
timing.TURN_SECONDS = timing.WARM_SECONDS = wide_race.TURN_SECONDS = wide_race.SAMPLE_SECONDS = 1e-9
timing.settle = script.restart_with_best_setup = lambda *_: None
{change}
sys.exit(script.main())
"""
# Numba's side of a loop then runs as plain Python, which is the reference.
WITHOUT_NUMBA = """
import types
njit = lambda function=None, **_: function or (lambda function: function)
sys.modules["numba"] = types.SimpleNamespace(njit=njit, prange=range, __version__="none")
"""


def run(script, line, change=""):
    return python("-c", HURRIED.format(script=script, change=change), *line.split())


def test_a_run_is_ranked_summarised_and_recorded(tmp_path):
    files = f"--json {tmp_path}/rows.json --record here --results {tmp_path}/results.json"
    done = run("wide", f"--sizes small 30000 --count 70 --peers NumPy {files}")
    assert done.returncode == 0, done.stdout + done.stderr
    rows = json.loads((tmp_path / "rows.json").read_text())
    ratios = {row["name"]: row["seconds"]["NumPy"] / row["seconds"]["local-task:0"] for row in rows}
    assert len(ratios) == 70
    assert re.findall(r"^\S+/1(?= )", done.stdout, re.MULTILINE) == sorted(ratios, key=ratios.get)
    assert sum("local-task:0 from C" in row["seconds"] for row in rows) > 40

    section = json.loads((tmp_path / "results.json").read_text())["here / wide"]
    assert section["command"].endswith("--peers NumPy --record here") and section["seed"] == 1
    assert len(section["tables"]["by family"]["rows"]) > 30  # Each gets a case before any has two.
    small = [ratios[row["name"]] for row in rows if row["size"] == "small" and not row["fused"]]
    kept = section["tables"]["by size"]["rows"]["eager, small"]
    assert kept["mean"] == pytest.approx(statistics.geometric_mean(small), rel=1e-3)
    assert kept["under 0.8"] == sum(ratio < 0.8 for ratio in small)

    again = run("wide", f"--case {rows[9]['name']} --loop 0.001")
    assert again.stdout.rstrip().endswith(f"{rows[9]['text']}   {rows[9]['shapes']}".rstrip())


def test_every_form_agrees_with_numpy_and_a_spoilt_result_does_not():
    done = python(
        "-c",
        """
import contestants, from_c, wide_cases, wide_race
ours, library = contestants.ours("local-task"), from_c.Library()
race = wide_race.Race({"local-task": ours}, {}, False, 1, float, library)
for case in wide_cases.every_case(1, ["900"]):
    if case.dtype in (case.form.dtypes[0], case.form.dtypes[-1]):
        problem = wide_cases.Problem(case, False)
        for entry in filter(None, [race.entry_for(name, problem) for name in race.our_names]):
            results = entry.results()
            assert not problem.fault(results), case.name
        if (x := results[0]).size:
            spoilt = x * -2 - 1 if x.dtype.kind in "fc" else ~x
            assert problem.fault([spoilt, *results[1:]]), case.name
""",
    )
    assert done.returncode == 0, done.stderr


def test_a_wrong_result_fails_the_run_and_is_not_recorded(tmp_path):
    line = f"--match /exp/float32/small --peers NumPy --record here --results {tmp_path}/r.json"
    done = run("wide", line, "sw.exp = sw.expm1")
    assert done.returncode == 1
    assert "FAILED: elementary/exp/float32/small/1 on local-task:0 gives" in done.stdout
    assert not (tmp_path / "r.json").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--case sum/none/int8/small/1", "there is no case"),
        ("--sizes 3", "a number from 16"),
        ("--families bits --dtypes float32", "no case matches"),
    ],
)
def test_a_bad_choice_of_cases_is_named(line, message):
    done = run("wide", line)
    assert done.returncode == 2 and message in done.stderr


def test_the_loops_give_what_plain_python_gives():
    names = "recurrence edit-distance merge sparse-rows collatz bisection insertion-sort"
    line = f"--scale 0.0005 --repeats 1 --kernels {names} short-filter potential life"
    done = run("kernels", line, WITHOUT_NUMBA)
    assert done.returncode == 0 and "life" in done.stdout, done.stdout + done.stderr
    idle = "script.Loop.as_kernel = lambda _: lambda *_: None"
    done = run("kernels", "--scale 0.0005 --repeats 1 --kernels merge", WITHOUT_NUMBA + idle)
    assert done.returncode == 1 and "FAILED: merge" in done.stdout
