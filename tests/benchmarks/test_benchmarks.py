"""The benchmarks run, at a size too small to mean anything, and their checks can fail."""

import json
import math
from xml.etree import ElementTree

import pytest

from scripts import python

# Hurries the turns, and runs compare.py without the restart that would undo that.
COMPARE = """
import sys, compare, timing
timing.TURN_SECONDS = timing.WARM_SECONDS = 0
timing.settle = compare.restart_with_best_setup = int
{}
sys.exit(compare.main())
"""


def compare(line, folder, change=""):
    line += " --device local-task --size 16 --repeats 1 --record here"
    files = ["--json", folder / "all.json", "--results", folder / "results.json"]
    return python("-c", COMPARE.format(change), *line.split(), *files)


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


def test_every_measure_and_the_chart(tmp_path):
    run = compare("--measures all --seed 1 --peers PyTorch NumPy", tmp_path)
    assert run.returncode == 0, run.stdout + run.stderr
    (record,) = json.loads((tmp_path / "all.json").read_text())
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
        sides = {row["n"] for row in rows.values()}
        assert len(sides) > 1 and sides <= {13, 15, 17, 19}
        assert mean == pytest.approx(math.prod(ratios) ** 0.1)

    sections = json.loads((tmp_path / "results.json").read_text())
    kept = sections["here / workloads"]["tables"]
    overview = kept["overview"]["rows"]["The ten workloads"]
    assert overview == pytest.approx({"mean": mean, "lowest": min(ratios)}, rel=1e-3)
    assert "first call on large arrays" in sections["here / cold"]["tables"]
    draw = "import chart, json, sys; print(chart.draw(chart.panels(json.load(open(sys.argv[1])))))"
    chart = ElementTree.fromstring(python("-c", draw, tmp_path / "results.json").stdout)
    figures = [f"{kept['fused']['rows'][name]['ratio']:.2f}" for name in rows]
    assert {*rows, *figures} < {element.text for element in chart.iterfind("{*}text")}


def test_a_wrong_result_fails_the_run_and_is_not_recorded(tmp_path):
    spoil = "import stridewise as sw; sw.exp = sw.expm1"
    run = compare("--measures workloads growth --workloads softmax --peers NumPy", tmp_path, spoil)
    assert run.returncode == 1
    assert "FAILED: softmax: local-task:0 is inaccurate" in run.stdout
    assert "FAILED: softmax at x10" in run.stdout
    assert not (tmp_path / "results.json").exists()


def test_the_loops_are_timed_and_checked():
    hurried = "import loops, timing; timing.TURN_SECONDS, timing.settle = 0, int; {}; loops.main()"
    line = ["--steps", "3", "--lengths", "8", "--repeats", "1", "--sides"]
    run = python("-c", hurried.format("pass"), *line, "8")
    assert run.returncode == 0 and run.stdout.count("local-task:0") == 4, run.stdout + run.stderr
    run = python("-c", hurried.format("loops.sw.fori_loop = lambda *given: given[-1]"), *line)
    assert run.returncode == 1 and run.stdout.count("WRONG") == 2


def test_the_cost_of_new_sizes():
    run = python("sizes.py", "--programs", "chain", "--longest", "3", "--rounds", "1")
    assert run.returncode == 0, run.stderr
    name, ops, _, _, lengths = run.stdout.splitlines()[-1].split()
    assert (name, ops, lengths) == ("chain", "20", "[1]")
