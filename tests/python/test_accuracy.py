"""The bounds of docs/numerics.md, by the method of benchmarks/accuracy.py on a smaller sample."""

import functools
import importlib
import math

import numpy as np
import pytest

import stridewise as sw
from support import FLOATS, ROOT

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "benchmarks")
    accuracy = importlib.import_module("accuracy")
    cases = importlib.import_module("accuracy_cases")

# On a device that flushes subnormals, these may take a subnormal operand for zero.
LOSE_OPERANDS = {"add", "subtract", "multiply", "remainder", "pow", "logaddexp", "erf"}

sample = functools.cache(accuracy.Sample)
keeps_subnormals = functools.cache(accuracy.keeps_subnormals)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", cases.FUNCTIONS)
def test_bounds(device, name, dtype, request):
    errors = sample(name, dtype, 8000, request.config.getoption("--seed")).measure(device)
    bound = cases.FUNCTIONS[name].bound
    assert errors.normal.ulp <= bound
    keeps = device.name.startswith("local-") or keeps_subnormals(device, dtype)
    if keeps or name not in LOSE_OPERANDS:
        assert errors.subnormal_operand.ulp <= bound
    if keeps:
        assert errors.subnormal_result.ulp <= bound


@pytest.mark.parametrize("dtype", FLOATS)
def test_rare_arguments_leave_a_fused_chain_its_bits(device, dtype, rng):
    def chain(x, y):
        return sw.atan2(sw.sin(x), sw.log2(sw.hypot(x, y)))

    with np.errstate(all="ignore"):
        x, y = (sw.asarray(v, device=device) for v in cases.pairs(rng, np.dtype(dtype), 4000))
    np.testing.assert_array_equal(np.asarray(sw.fuse(chain)(x, y)), np.asarray(chain(x, y)))


def test_the_measure_finds_errors():
    info = np.finfo("float32")
    actual = np.array([1, 1, 0, np.inf, -0.0, 1, np.nan, info.max, np.nan], "float32")
    exact = [1, 1 + 2**-22, 3 * 2.0**-149, info.max, 0, np.nan, 1, np.inf, np.nan]
    errors = accuracy.ulp_errors(actual, np.array(exact, "float64"))
    assert errors.tolist() == [0, 2, 3, 1, *[np.inf] * 4, 0]


def test_the_reference_for_erf():
    x = np.linspace(-7, 7, 1001)
    expected = [math.erf(value) for value in x]
    np.testing.assert_allclose(cases.erf(cases.widen(x)).astype(float), expected, rtol=3e-16)


def test_the_sample_holds_the_hardest_angles():
    assert float.fromhex("0x1.6ac5b262ca1ffp849") in cases.nearest_to_quarter_turns(np.dtype("f8"))
    assert float.fromhex("0x1.f37c8ap95") in cases.nearest_to_quarter_turns(np.dtype("f4"))
