"""float16 against NumPy and bfloat16 against PyTorch. No device needs half types of its own."""

import operator

import numpy as np
import pytest
import torch

import stridewise as sw
from elementwise_reference import FOR_FLOATS, arity, check_result, run_fused
from support import DTYPES, assert_same, random_twin, upload

EVERY_PATTERN = np.arange(2**16, dtype=np.uint16)


def near_ties(numbers, dtype):
    """The numbers, the points halfway between them, and those points' neighbours."""
    numbers = np.unique(numbers[np.isfinite(numbers)]).astype(np.float64)
    ties = ((numbers[1:] + numbers[:-1]) / 2).astype(dtype)
    ends = [np.nan, np.inf, -np.inf, -0.0, 65519.99, 65520, 3.4e38]
    parts = [numbers, ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), ends]
    return np.concatenate(parts).astype(dtype)


def test_every_float16_widens_exactly(device):
    x = EVERY_PATTERN.view(np.float16)
    assert_same(sw.astype(upload(x, device), sw.float32), x.astype(np.float32))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_float16_is_rounded_once(device, dtype):
    x = near_ties(EVERY_PATTERN.view(np.float16), dtype)
    with np.errstate(over="ignore"):
        assert_same(sw.astype(upload(x, device), sw.float16), x.astype(np.float16))


def test_bfloat16_converts_as_in_pytorch(device):
    every = torch.from_numpy(EVERY_PATTERN).view(torch.bfloat16)
    assert_same(sw.astype(upload(every, device), sw.float32), every.float().numpy())
    x = near_ties(every.float().numpy(), np.float32)
    rounded = sw.astype(sw.astype(upload(x, device), sw.bfloat16), sw.float32)
    assert_same(rounded, torch.from_numpy(x).bfloat16().float().numpy())


@pytest.mark.parametrize("op", [operator.add, operator.mul, operator.truediv, operator.lt])
def test_float16_arithmetic_on_any_strides(device, rng, op):
    a, b = (random_twin(rng, (9, 31), "float16", device) for _ in range(2))
    with np.errstate(all="ignore"):
        assert_same(op(a.array, b.array), op(a.host, b.host))


def test_a_fused_chain_rounds_after_each_op(device, rng):
    def chain(x, y, scale):
        return (x * y + 0.1) * scale - x

    x, y = rng.normal(size=(2, 999)).astype(np.float16)
    scale = 1 + 2**-11 + 2**-40  # Rounding it to float32 first would make it a tie.
    assert_same(sw.fuse(chain)(upload(x, device), upload(y, device), scale), chain(x, y, scale))

    x, y = torch.from_numpy(x).bfloat16(), torch.from_numpy(y).bfloat16()
    result = sw.fuse(lambda x, y: x * y + x)(upload(x, device), upload(y, device))
    assert (result.dtype, result.tolist()) == (sw.bfloat16, (x * y + x).tolist())


def test_every_float16_in_the_exact_functions(cpu, rng):
    every = EVERY_PATTERN.view(np.float16)
    hosts = [every, rng.permutation(every)]
    names = ["nextafter", "copysign", "signbit", "sign", "round", "ceil", "trunc", "sqrt", "isinf"]
    for name, result in run_fused([*names, "reciprocal"], hosts, cpu).items():
        check_result(name, hosts[: arity(name)], result)


def test_fused_float16_functions_equal_eager_ones(cpu, rng):
    hosts = list((rng.normal(size=(2, 999)) * 3).astype(np.float16))
    for name, result in run_fused(FOR_FLOATS, hosts, cpu).items():
        assert_same(
            result, getattr(sw, name)(*(upload(x, cpu) for x in hosts[: arity(name)])), name
        )


def test_bfloat16_steps_through_its_own_values(device):
    every = torch.from_numpy(EVERY_PATTERN).view(torch.bfloat16)
    for towards in (np.inf, 0.0, -1.0):
        actual = sw.astype(sw.nextafter(upload(every, device), towards), sw.float32)
        assert_same(actual, torch.nextafter(every, torch.full_like(every, towards)).float().numpy())


def test_bfloat16_functions_round_those_of_float32(cpu, rng):
    hosts = torch.from_numpy(rng.normal(size=(2, 999)) * 3).bfloat16()
    for name in sorted({*FOR_FLOATS} - {"nextafter"}):
        op, operands = getattr(sw, name), hosts[: arity(name)]
        expected = torch.from_dlpack(op(*(upload(x.float(), cpu) for x in operands)))
        expected = expected.bfloat16() if expected.is_floating_point() else expected
        actual = torch.from_dlpack(op(*(upload(x, cpu) for x in operands)))
        torch.testing.assert_close(actual, expected, rtol=0, atol=0, equal_nan=True, msg=name)


def test_reductions_accumulate_in_float32(device):
    ones = sw.ones(4096, sw.float16, device=device)
    assert_same(sw.sum(ones), np.float16(4096))
    assert_same(sw.mean(sw.full(1_000_000, 3.0, sw.float16, device=device)), np.float16(3))
    x = np.array([[1, -7.5, 3], [np.nan, 2, np.inf]], np.float16)
    assert_same(sw.min(upload(x, device), axis=1), x.min(axis=1))
    assert_same(sw.argmax(upload(x, device), axis=0), x.argmax(axis=0))


def test_promotion(cpu):
    half = sw.ones(1, sw.float16, device=cpu)
    for dtype in DTYPES:
        assert (half + sw.ones(1, dtype, device=cpu)).dtype == np.result_type("float16", dtype)
    assert (half + sw.ones(1, sw.bfloat16, device=cpu)).dtype == sw.float32
