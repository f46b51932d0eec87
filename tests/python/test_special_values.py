"""Zeros, infinities, NaNs, ties and the ends of the range, in every real elementwise function."""

import decimal

import numpy as np
import pytest

import stridewise as sw
from elementwise_reference import (
    FOR_FLOATS,
    UNARY,
    all_pairs,
    arity,
    check_result,
    run_fused,
)
from support import FLOATS, INTEGERS, assert_same, assert_within_ulps, upload


def with_both_signs(values, dtype):
    values = np.array(values, dtype)
    return np.concatenate([values, -values])


def special_floats(dtype):
    return with_both_signs([0, 0.5, 1, 2, 3, 2.5, np.inf, np.nan], dtype)


@pytest.mark.parametrize("dtype", ["float16", *FLOATS])
def test_binary_functions(dtype, device):
    hosts = all_pairs(special_floats(dtype))
    names = [name for name in FOR_FLOATS if arity(name) == 2]
    for name, result in run_fused(names, hosts, device).items():
        check_result(name, hosts, result)


@pytest.mark.parametrize("dtype", FLOATS)
def test_unary_functions(dtype, device):
    whole = 2.0 ** np.finfo(dtype).nmant
    ties = [np.nextafter(np.array(0.5, dtype), 0), 1.5, whole / 2 + 0.5, whole - 0.5, whole + 1]
    x = np.concatenate([special_floats(dtype), with_both_signs([*ties, 0.1, 80, 1e4, 1e30], dtype)])
    names = [name for name in FOR_FLOATS if name in UNARY]
    for name, result in run_fused(names, [x], device).items():
        check_result(name, [x], result)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_never_trap(dtype, device):
    limits = np.iinfo(dtype)
    values = [0, 1, 2, 7, limits.bits - 1, limits.bits, limits.max]
    hosts = all_pairs(np.array(values + ([-1, -2, -7, limits.min] if limits.min else []), dtype))
    names = ["floor_divide", "remainder", "bitwise_left_shift", "bitwise_right_shift", "abs"]
    names += ["negative", "reciprocal", "sign", "signbit", "isinf", "isfinite", "round"]
    for name, result in run_fused(names, hosts, device).items():
        check_result(name, hosts[: arity(name)], result)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_ends_of_the_range_on_the_cpu(dtype, cpu):
    info = np.finfo(dtype)
    ends = [info.smallest_subnormal * n for n in (1, 3, 1000)] + [info.tiny, 0.5, 7, info.max]
    hosts = all_pairs(with_both_signs(ends, dtype))
    for name in FOR_FLOATS:
        operands = hosts[: arity(name)]
        check_result(name, operands, getattr(sw, name)(*(upload(x, cpu) for x in operands)))


@pytest.mark.parametrize("dtype", FLOATS)
def test_functions_of_bits_keep_subnormals_and_the_signs_of_nans(dtype, device):
    info = np.finfo(dtype)
    ends = [0, info.smallest_subnormal, info.tiny, info.max, np.inf, np.nan]
    hosts = all_pairs(with_both_signs(ends, dtype))
    results = run_fused(["nextafter", "copysign", "signbit"], hosts, device)
    for name, result in results.items():
        check_result(name, hosts[: arity(name)], result)
    assert_same(np.signbit(results["copysign"]), np.signbit(hosts[1]))


@pytest.mark.parametrize("dtype", FLOATS)
def test_scalar_exponents(dtype, device, rng):
    x = np.concatenate([special_floats(dtype), np.exp(rng.uniform(-20, 20, 999)).astype(dtype)])
    array = upload(x, device)
    exponents = [2, -1, 2.0, -1.0, 0.5, 1.5, 3]
    literal = sw.fuse(lambda x: tuple(x**exponent for exponent in exponents))(array)
    with_argument = sw.fuse(lambda x, exponent: x**exponent)
    for exponent, fused in zip(exponents, literal, strict=True):
        with np.errstate(all="ignore"):
            exact = np.power(x.astype(np.longdouble), np.full(x.shape, exponent, np.longdouble))
        ulps = {1.5: 16, 3: 2}.get(exponent, 0.501)
        assert_within_ulps(array**exponent, exact, dtype, ulps, f"** {exponent}")
        assert_same(fused, array**exponent)
        assert_same(with_argument(array, exponent), fused)


def exact_logaddexp(a, b):
    with decimal.localcontext(prec=120):
        pairs = zip(a.tolist(), b.tolist(), strict=True)
        sums = [sum(decimal.Decimal(x).exp() for x in pair) for pair in pairs]
        return np.array([np.longdouble(f"{total.ln():.25e}") for total in sums])


@pytest.mark.parametrize("dtype", FLOATS)
def test_logaddexp_where_it_cancels(dtype, device, rng):
    # The probabilities p and 1 - p add up to 1, or miss it by some share of p.
    p = np.concatenate([rng.uniform(0, 0.5, 200), np.exp(rng.uniform(-60, -1, 200))])
    miss = rng.normal(size=400) * np.exp(rng.uniform(-45, -1, 400))
    a, b = np.log1p(-p).astype(dtype), (np.log(p) + miss).astype(dtype)
    exact = exact_logaddexp(a, b)
    error = np.abs(np.asarray(sw.logaddexp(upload(a, device), upload(b, device))) - exact)
    floor = np.abs(np.maximum(a, b)) * np.longdouble(2) ** (-42 if dtype == "float32" else -100)
    assert np.all(error <= np.maximum(4 * np.spacing(np.abs(exact).astype(dtype)), floor))


@pytest.mark.parametrize("dtype", FLOATS)
def test_logaddexp_across_the_range(dtype, device, rng):
    reach = np.log(np.finfo(dtype).max) - 20
    wide = rng.choice([-1, 1], (2, 9999)) * np.exp(rng.uniform(-reach, reach, (2, 9999)))
    # A small first operand is lost in the rounded difference, yet matters.
    lopsided = [np.exp(rng.uniform(-40, -8, 9999)), rng.uniform(-40, -1, 9999)]
    hosts = list(np.hstack([wide, lopsided, rng.normal(size=(2, 9999)) * 3]).astype(dtype))
    actual = np.asarray(sw.logaddexp(*(upload(x, device) for x in hosts)))
    # Extended precision is no reference for results that cancel to a hundredth.
    kept = np.abs(actual) > np.abs(np.maximum(*hosts)) / 100
    check_result("logaddexp", [x[kept] for x in hosts], actual[kept])
