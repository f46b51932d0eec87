"""The results file, and the page and the chart that are written from it."""

import json
import shutil

import pytest

from scripts import BENCHMARKS, python

PAGES = ["docs/performance.md", "docs/performance.svg"]


@pytest.fixture
def copy(tmp_path):
    """Of what results.py reads and writes."""
    shutil.copytree(BENCHMARKS, tmp_path / "benchmarks")
    (tmp_path / "docs").mkdir()
    for page in PAGES:
        shutil.copy(BENCHMARKS.parent / page, tmp_path / page)
    return tmp_path


def results(copy, *arguments, stdin=""):
    return python("benchmarks/results.py", *arguments, folder=copy, stdin=stdin)


def test_the_pages_are_current(copy):
    assert results(copy).returncode == 0
    for page in PAGES:
        assert (copy / page).read_bytes() == (BENCHMARKS.parent / page).read_bytes(), (
            "run benchmarks/results.py"
        )


def test_a_suites_ratios_reach_the_page(copy):
    lines = "heat_3d   0.50  ms: numpy 3\nadi  nan  ms: numpy 1\ngemm  8.00\nvulkan: 2 run\n"
    source = ["--headline", "A suite", "--hardware", "a | b", "--command", "suite M"]
    done = results(copy, "ratios", "here", "npbench", *source, stdin=lines)
    assert done.returncode == 0, done.stderr
    rows = [line.strip("| ").split(" | ") for line in (copy / PAGES[0]).read_text().splitlines()]
    ends = {(row[0], row[-1]) for row in rows}
    assert {("heat_3d", "0.50"), ("geometric mean", "2.00"), ("A suite", "2.00 (0.50)")} < ends
    assert ["here", "npbench", r"a \| b"] in [row[:3] for row in rows]
    assert "adi" not in {row[0] for row in rows}


def test_a_merge_replaces_only_its_own_sections(copy):
    kept = copy / "benchmarks/results.json"
    before = json.loads(kept.read_text())
    first = next(iter(before))
    new = {first: before[first] | {"hardware": "Another"}}
    (copy / "new.json").write_text(json.dumps(new))
    assert results(copy, "merge", "new.json").returncode == 0
    assert json.loads(kept.read_text()) == before | new
    assert "| Another |" in (copy / PAGES[0]).read_text()

    (copy / "rows.json").write_text("[]")
    done = results(copy, "merge", "rows.json")
    assert done.returncode == 2 and "no results file" in done.stderr
    assert json.loads(kept.read_text()) == before | new
