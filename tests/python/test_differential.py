"""Every name against NumPy. The rows, and how they are compared, are in differential/."""

import inspect
import os
import runpy

import numpy as np
import pytest

import differential
import stridewise as sw
from differential import MATRICES, Row
from support import ROOT

# One row in so many runs on each of the other drivers, since those compile every kernel.
SAMPLED = {"local-sync": 10, "vulkan": 25, "opencl": 150, "level-zero": 150, "cuda": 25}


def chosen(rows):
    names = set(os.environ.get("ROWS", "").replace(",", " ").split())
    return [row for row in rows if not names or names & set(row.name.split())]


def assert_agree(rows, device, **options):
    failures = [line for row in rows for line in differential.check(row, device, **options)]
    if failures:
        pytest.fail("\n".join(failures), pytrace=False)


@pytest.mark.drivers("local-task")
@pytest.mark.parametrize("topic", differential.topics())
def test_rows(topic, device):
    assert_agree(chosen(differential.rows_of(topic)), device)


@pytest.mark.drivers(*SAMPLED)
def test_cross_section(driver, device, scale, request):
    rows = chosen(row for topic in differential.topics() for row in differential.rows_of(topic))
    step = 1 if "ROWS" in os.environ else max(SAMPLED[driver] // scale, 1)
    assert_agree(rows[request.config.getoption("--seed") % step :: step], device, every_case=False)


@pytest.mark.parametrize(
    ("ours", "complaint"),
    [
        (lambda x: x[::-1], "not equal"),
        (lambda x: x.astype("complex64"), "complex64"),
        (lambda x: x[None], "(1, 4, 6)"),
        (lambda x: x.copy(), "a view of"),
        (lambda x: [x], "list in place of an array"),
        (lambda x: x.to_device("local-sync"), "is on local-sync"),
        (lambda x: (x, float(x.sum()))[0], "fused"),
    ],
)
def test_the_harness_sees_a_difference(ours, complaint):
    row = Row("planted", lambda xp, x: ours(x) if xp is sw else x, MATRICES[:1])
    (failure,) = differential.check(row, sw.Device("local-task"))
    assert failure.startswith("planted (test_differential.py:") and complaint in failure


def test_the_harness_expects_numpys_refusals():
    row = Row("planted", lambda xp, x: x if xp is sw else x[9], MATRICES[:1])
    accepted, untested = differential.check(row, sw.Device("local-task"))
    assert "NumPy raises IndexError" in accepted and "takes no case" in untested


def test_every_name_that_numpy_has_too_has_a_row_or_a_reason():
    covered = set()
    for topic in differential.topics():
        reasons = differential.exemptions_of(topic)
        assert all(reasons.values())
        for names in (*(row.name for row in differential.rows_of(topic)), *reasons):
            covered.update(names.split())
    shared = {name for name in vars(sw) if not name.startswith("_") and name in dir(np)}
    assert sorted(shared - covered) == []


def test_we_have_most_of_what_numpy_and_jax_share():
    import jax.numpy as jnp  # Slow, and needed nowhere else here.

    shared = {name: getattr(np, name) for name in np.__all__ if name[0] != "_" and name in dir(jnp)}
    functions = [name for name, x in shared.items() if callable(x) and not isinstance(x, type)]
    assert sum(hasattr(sw, name) for name in functions) >= 320


def test_no_module_is_public_by_accident():
    modules = {name for name, value in vars(sw).items() if inspect.ismodule(value)}
    assert {name for name in modules if not name.startswith("_")} <= set(dir(np))


def test_the_list_of_names_is_current():
    script = runpy.run_path(str(ROOT / "python" / "scripts" / "update_numpy_names.py"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert page == script["current_page"](), "run python/scripts/update_numpy_names.py"
