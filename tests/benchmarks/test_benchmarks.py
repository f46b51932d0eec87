"""The benchmarks run, at a size too small to mean anything, and their checks can fail."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
# Hurries the turns, and runs compare.py without the restart that would undo that.
COMPARE = """
import sys, compare, timing
timing.TURN_SECONDS, timing.settle, compare.restart_with_best_setup = 0, int, int
{}
sys.exit(compare.main())
"""


def python(*arguments):
    variables = os.environ | {"STRIDEWISE_NUM_THREADS": "2", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=BENCHMARKS, env=variables, capture_output=True, text=True)


def compare(line, results, change=""):
    line += " --device local-task --size 16 --repeats 1 --json"
    return python("-c", COMPARE.format(change), *line.split(), results)


def test_no_workload_is_traced_twice():
    run = python(
        "-c",
        """
import functools, stridewise as sw, workloads
for name, workload in workloads.WORKLOADS.items():
    fused = sw.fuse(functools.partial(workload.compute, sw))
    for _ in range(2):
        fused(*(sw.ones(shape, sw.float32) for shape in workload.shapes(16)))
    assert fused.cache_info() == (1, 1, None), (name, fused.cache_info())
""",
    )
    assert run.returncode == 0, run.stderr


def test_joins():
    hurried = "import joins, timing; timing.TURN_SECONDS, timing.settle = 0, int; joins.main()"
    run = python("-c", hurried, "--powers", "12", "--repeats", "1")
    assert run.returncode == 0, run.stderr
    assert "eager roll" in run.stdout


def test_every_measure_and_the_chart(tmp_path):
    results, chart = tmp_path / "results.json", tmp_path / "chart.svg"
    run = compare("--measures all --peers PyTorch NumPy", results)
    assert run.returncode == 0, run.stdout + run.stderr
    (record,) = json.loads(results.read_text())
    for title, table in record["tables"].items():
        assert table["rows"], title
        assert not table["notes"], title
    assert {"sentence encoder", "cold start", "library sizes", "others"} < set(record["tables"])

    for title, ours, rivals in [
        ("unfused", "local-task:0 unfused", ["PyTorch"]),
        ("fused", "local-task:0", ["PyTorch", "NumPy"]),
    ]:
        rows = record["tables"][title]["rows"]
        mean = rows.pop("geometric mean")[f"ratio {ours}"]
        rows.pop("(copy)", None)
        ratios = [min(row[name] for name in rivals) / row[ours] for row in rows.values()]
        assert len(ratios) == 10
        assert mean == pytest.approx(math.prod(ratios) ** 0.1)

    assert python("chart.py", results, "-o", chart).returncode == 0
    words = [element.text for element in ElementTree.parse(chart).iterfind("{*}text")]
    assert {*rows, *(f"{ratio:.2f}" for ratio in [*ratios, mean])} < set(words)


def test_a_wrong_result_fails_the_run_and_is_not_drawn(tmp_path):
    results = tmp_path / "results.json"
    spoil = "import stridewise as sw; sw.exp = sw.expm1"
    run = compare("--measures workloads growth --workloads softmax --peers NumPy", results, spoil)
    assert run.returncode == 1
    assert "FAILED: softmax: local-task:0 is inaccurate" in run.stdout
    assert "FAILED: softmax at x10" in run.stdout
    drawn = python("chart.py", results, "-o", tmp_path / "chart.svg")
    assert (drawn.returncode, "records a failure" in drawn.stderr) == (2, True)


def test_the_loops_are_timed_and_checked():
    hurried = "import loops, timing; timing.TURN_SECONDS, timing.settle = 0, int; {}; loops.main()"
    line = ["--steps", "3", "--lengths", "8", "--repeats", "1", "--sides"]
    run = python("-c", hurried.format("pass"), *line, "8")
    assert run.returncode == 0 and run.stdout.count("local-task:0") == 4, run.stdout + run.stderr
    run = python("-c", hurried.format("loops.sw.fori_loop = lambda *given: given[-1]"), *line)
    assert run.returncode == 1 and run.stdout.count("WRONG") == 2


def test_the_distributions_are_timed_and_checked():
    hurried = "import distributions as d, timing; timing.TURN_SECONDS, timing.settle = 0, int"
    line = ["--powers", "10", "--repeats", "1"]
    run = python("-c", f"{hurried}; d.sw.median = d.sw.mean; d.main()", *line)
    assert run.returncode == 1 and run.stdout.count("local-task:0") == 21, run.stdout + run.stderr
    assert run.stdout.count("WRONG") == 3


def test_the_cost_of_new_sizes():
    run = python("sizes.py", "--programs", "chain", "--longest", "3", "--rounds", "1")
    assert run.returncode == 0, run.stderr
    name, ops, _, _, lengths = run.stdout.splitlines()[-1].split()
    assert (name, ops, lengths) == ("chain", "20", "[1]")


def test_the_numerical_ops_are_timed_and_checked():
    hurried = "import numerical as n, timing; timing.TURN_SECONDS, timing.settle = 0, int"
    line = ["--powers", "10", "--repeats", "1"]
    run = python("-c", f"{hurried}; import stridewise as sw; sw.nanmax = sw.max; n.main()", *line)
    assert run.returncode == 1 and run.stdout.count("local-task:0") == 33, run.stdout + run.stderr
    assert run.stdout.count("WRONG") == 1
