"""Complex elementwise functions against NumPy's in extended precision, and the standard's cases."""

import itertools
import operator

import numpy as np
import pytest

import stridewise as sw
from elementwise_reference import BINARY, ELEMENTARY, UNARY, all_pairs, arity, run_fused
from support import DTYPES, assert_same, random_shape, random_twin, upload

COMPLEX = ["complex64", "complex128"]
ROUNDED = [*ELEMENTARY, "sqrt", "abs", "sign", "reciprocal", "divide"]
EXACT = [
    *("add", "subtract", "negative", "positive", "conj", "real", "imag", "round"),
    *("equal", "not_equal", "isnan", "isinf", "isfinite"),
    *("logical_and", "logical_or", "logical_xor", "logical_not"),
]
DEFINED = [*ROUNDED, *EXACT, "multiply", "square", "pow"]
INF, NAN = np.inf, np.nan


def join(real, imag, dtype):
    """Unlike real + 1j * imag, it keeps infinities and signed zeros."""
    z = np.empty(np.broadcast(real, imag).shape, dtype)
    z.real, z.imag = real, imag
    return z


def log1p(z):
    x, y = z.real, z.imag
    shifted = np.log(join(x + 1, y, z.dtype))
    near_zero = np.log1p(x * (x + 2) + y * y) / 2
    return join(np.where(abs(z) < 0.5, near_zero, shifted.real), shifted.imag, z.dtype)


def expm1(z):
    power = np.exp(z)
    return join(np.where(abs(z.real) < 1, np.expm1(z).real, power.real - 1), power.imag, z.dtype)


@np.errstate(all="ignore")
def exact(name, hosts):
    reference = {"log1p": log1p, "expm1": expm1}.get(name) or getattr(np, name)
    return reference(*(z.astype(np.clongdouble) for z in hosts[: arity(name)]))


def assert_same_parts(actual, expected, note=""):
    actual = np.asarray(actual)
    assert actual.dtype == expected.dtype, note
    assert_same(actual.real, expected.real, note)
    assert_same(actual.imag, expected.imag, note)


@np.errstate(all="ignore")
def assert_close(actual, expected, ulps, note, smallest=None):
    """Relative to the modulus, wherever that is in range."""
    actual = np.asarray(actual)
    info = np.finfo(actual.dtype)
    size = np.abs(expected)
    in_range = np.maximum(abs(expected.real), abs(expected.imag)) < info.max
    error = abs(actual - expected) / np.maximum(size * info.eps, smallest or info.tiny) / ulps
    worst = np.argmax(np.where(in_range, error, 0))
    assert error.flat[worst] <= 1, f"{note}: {actual.flat[worst]} for {expected.flat[worst]}"


def samples(rng, dtype, lowest, highest):
    """Moderate numbers, those of every size, and those close to the unit circle and to +-1, +-i."""

    def parts(low, high):
        return rng.choice([-1, 1], (2, 3000)) * np.exp(rng.uniform(low, high, (2, 3000)))

    edge = np.log(np.finfo(dtype).max)
    groups = [
        join(*rng.normal(size=(2, 3000)) * 2, dtype),
        join(*parts(lowest, highest), dtype),
        join(*parts(lowest, lowest + 9), dtype),
        join(*parts(highest - 2, highest), dtype),
        join(*parts(-25, 25), dtype),
        join(*rng.uniform(-edge - 2, edge + 2, (2, 3000)), dtype),
        np.exp(1j * rng.uniform(-4, 4, 3000)),
        join(*parts(-60, -1), dtype) + rng.choice([1, -1, 1j, -1j], 3000),
    ]
    return np.concatenate(groups).astype(dtype)


@pytest.fixture(params=COMPLEX)
def dtype(request):
    return request.param


def distinct(device):
    """Where kernels are slow to compile, not the functions that only turn or scale another."""
    derived = ["sin", "cos", "tan", "asinh", "acosh", "atan", "log2", "log10", "reciprocal"]
    return [name for name in ROUNDED if name not in derived or device.name.startswith("local-")]


def test_accuracy_across_the_range(dtype, device, rng):
    info = np.finfo(dtype)
    # Only the CPU drivers promise subnormals.
    smallest = info.smallest_subnormal if device.name.startswith("local-") else info.tiny * 2
    z = samples(rng, dtype, np.log(float(smallest)), np.log(float(info.max)) - 1e-6)
    hosts = [z, rng.permutation(z)]
    for name, result in run_fused(distinct(device), hosts, device).items():
        assert_close(result, exact(name, hosts), 5, name, smallest)


def special_parts(dtype):
    parts = np.array([0, 0.5, 1, 2, INF, NAN])
    return join(*all_pairs(np.concatenate([parts, -parts])), dtype)


def special_results(name, z):
    """C's results, amended where the standard differs, and which signs it leaves open."""
    turned = {"sin": "sinh", "tan": "tanh", "asin": "asinh", "atan": "atanh", "cos": "cosh"}
    if name in turned:
        w, free_real, free_imag = special_results(turned[name], join(-z.imag, z.real, z.dtype))
        if name == "cos":
            return w, free_real, free_imag
        return join(w.imag, -w.real, w.dtype), free_imag, free_real
    x, y = z.real, z.imag
    w = exact(name, [z])
    if name == "tanh":
        w.imag = np.where(np.isinf(x), np.copysign(0, y), w.imag)
    if name == "acosh":
        w.imag[(x == 0) & np.isnan(y)] = np.pi / 2
    if name == "expm1":
        w.real += 0  # Never -0.
    has_no_angle = ~np.isfinite(y) & (name in ("exp", "expm1", "sinh", "cosh", "tanh"))
    free_real = has_no_angle & (name in ("sinh", "cosh")) | np.isnan(x)
    free_imag = has_no_angle | np.isnan(y) | np.isnan(x) & (name == "cosh")
    return w, free_real, free_imag


def test_special_values_and_branch_cuts(dtype, device):
    z = special_parts(dtype)
    # With all of them it has the kernels of the test before it.
    results = run_fused(distinct(device), [z, z.copy()], device)
    for name in sorted({*ELEMENTARY, "sqrt", "abs"} & {*results}):
        expected, *frees = special_results(name, z)
        for part, free in zip((np.real, np.imag), frees, strict=True):
            actual, wanted = (
                np.where(free, abs(part(w)), part(w)) for w in (results[name], expected)
            )
            with np.errstate(invalid="ignore"):
                agrees = np.isclose(actual, wanted, 8 * np.finfo(dtype).eps, 0, equal_nan=True)
            agrees &= np.isnan(wanted) | (np.signbit(actual) == np.signbit(wanted))
            assert agrees.all(), f"{name}{z[~agrees]} gave {results[name][~agrees]}"
    assert_same_parts(results["sign"][z == 0], np.zeros(4, dtype))
    assert np.isnan(results["sign"][np.isnan(z)].view(z.real.dtype)).all()


def test_exact_functions(dtype, device):
    hosts = all_pairs(special_parts(dtype))
    for name, result in run_fused(EXACT, hosts, device).items():
        with np.errstate(invalid="ignore"):
            assert_same_parts(result, getattr(np, name)(*hosts[: arity(name)]), name)


def test_small_parts_are_accurate_too(cpu):
    cases = [
        ("log", 1 + 1e-10j),
        ("log", 0.6 + 0.8j),
        ("log1p", 1e-20 + 1e-9j),
        ("exp", 1400 + 1e-310j),
        ("sinh", -720 + 1e-20j),
        ("tanh", 300 + 1j),
        ("sqrt", -1e300 + 1e-100j),
        ("asin", 0.5 + 1e-200j),
        ("acos", 1e300 + 1j),
        ("atanh", 1 + 1e-300j),
        ("atanh", 1e200 + 1e200j),
    ]
    for name, value in cases:
        z = np.array([value])
        actual = np.asarray(getattr(sw, name)(upload(z, cpu)))
        with np.errstate(over="ignore"):
            expected = exact(name, [z]).astype(complex)
        np.testing.assert_allclose(actual.view(float), expected.view(float), 2e-15, err_msg=name)


def test_powers(dtype, device, rng):
    x, y = join(*rng.normal(size=(2, 2, 999)), dtype)
    y[:500] = rng.integers(-9, 10, 500)
    x[:9] = [1j, 1 + 1j, 0, 0, 0, NAN, 2, -4, 1e20]
    y[:9] = [2, -4, 0, 2.5, 1 + 1j, 0, 10, 1, -1]
    actual = np.asarray(upload(x, device) ** upload(y, device))
    assert actual[:8].tolist() == [-1, -0.25, 1, 0, 0, 1, 1024, -4]
    x, y = x[8:], y[8:]
    assert_close(actual[8:], exact("pow", [x, y]), 4 + 2 * abs(y) + 2 * abs(y * np.log(x)), "pow")


def test_scalar_exponents(dtype, cpu, rng):
    z = upload(np.append(join(*rng.normal(size=(2, 99)), dtype), special_parts(dtype)), cpu)
    cases = [(0.5, sw.sqrt(z)), (2, z * z), (2.0, z * z), (-1, 1 / z), (-1.0, 1 / z)]
    for exponent, expected in [*cases, (1.5, z ** sw.asarray(1.5, dtype=dtype, device=cpu))]:
        for power in (operator.pow, sw.fuse(operator.pow), sw.fuse(lambda z, _, e=exponent: z**e)):
            assert_same_parts(power(z, exponent), np.asarray(expected), f"** {exponent}")


def test_every_function_on_random_layouts_and_fused(dtype, cpu, rng):
    for name in DEFINED:
        shape = random_shape(rng)
        twins = [random_twin(rng, shape, dtype, cpu) for _ in range(2)]
        hosts = [twin.host for twin in twins]
        eager = np.asarray(getattr(sw, name)(*(twin.array for twin in twins[: arity(name)])))
        assert eager.dtype == getattr(np, name)(*hosts[: arity(name)]).dtype
        assert_same_parts(run_fused([name], hosts, cpu)[name], eager, name)
        if name not in EXACT:
            assert_close(eager, exact(name, hosts), 40 if name == "pow" else 5, name)


def test_misaligned_arrays_and_scalars(dtype, device, rng):
    def formula(z, x):
        return (z * 2j - x) / 2 + (1 - 3j) * (z == 1j)

    values = join(*rng.integers(-2, 3, (2, 67)), dtype)
    x = rng.integers(9, size=67).astype(np.float32)
    offset = 1 if dtype == "complex64" else 8  # No part is aligned, or only the parts are.
    buffer = sw.Buffer(values.nbytes + offset, device)
    buffer.write(np.concatenate([np.zeros(offset, np.uint8), values.view(np.uint8)]))
    z = buffer.view(dtype, values.shape, offset=offset)
    assert_same(sw.fuse(formula)(z, upload(x, device)), formula(values, x))
    z *= 1j
    assert_same(z, values * 1j)
    assert_same(sw.imag(z), values.real)


def test_dividing_by_a_real_number_divides_each_part(dtype, device, rng):
    z = np.concatenate([join(*rng.normal(size=(2, 99)), dtype), special_parts(dtype)])
    for divisor in (3.0, 0.0):
        with np.errstate(all="ignore"):
            expected = join(z.real / divisor, z.imag / divisor, dtype)
        assert_same_parts(upload(z, device) / divisor, expected)


def test_promotion(cpu):
    for first, other in itertools.product(COMPLEX, [*DTYPES, "float16", *COMPLEX]):
        a, b = np.array([1 + 2j], first), np.array([1], other)
        assert_same(upload(b, cpu) - upload(a, cpu), b - a)
        assert_same(upload(b, cpu) * 2j, b * 2j)
        assert_same(upload(b, cpu) == 1 + 0j, b == 1 + 0j)
    assert sw.sqrt(-4 + 0j).tolist() == 2j
    assert sw.fuse(lambda x, s: x + s * 1j)(sw.ones(1, sw.float64, device=cpu), 2.0).tolist() == [
        1 + 2j
    ]


def test_casts(dtype, device):
    sources = [np.array([0, 1, 100], source) for source in [*DTYPES, "float16", *COMPLEX]]
    cast = sw.fuse(lambda *xs: tuple(sw.astype(x, dtype) for x in xs))
    for result, x in zip(cast(*(upload(x, device) for x in sources)), sources, strict=True):
        assert_same_parts(result, x.astype(dtype))
    z = special_parts(dtype)
    for target in ["bool", *COMPLEX]:
        assert_same_parts(sw.astype(upload(z, device), target), z.astype(target))
    with pytest.raises(TypeError, match="real"):
        sw.astype(upload(z, device), sw.float64)


def test_real_and_imag_are_views(dtype, device, rng):
    def swap(xp, z):
        total = xp.real(z) + xp.imag(z * z)
        xp.real(z)[...] = xp.imag(z)
        xp.imag(z)[...] = total
        return z + 1

    for function in (lambda z: swap(sw, z), sw.fuse(lambda z: swap(sw, z))):
        host = join(*rng.integers(-9, 9, (2, 5, 8)), dtype)
        array = upload(host, device)
        assert_same(function(array[::-1, 1::2]), swap(np, host[::-1, 1::2]))
        assert_same(array, host)
    assert sw.imag(sw.empty((0, 3), dtype, device=device)).shape == (0, 3)


def test_the_parts_of_a_real_array(device):
    x = sw.ones(3, sw.int16, device=device)
    sw.real(x)[...] = 5
    assert (x.tolist(), sw.imag(x).tolist()) == ([5, 5, 5], [0, 0, 0])
    with pytest.raises(ValueError, match="read-only"):
        sw.imag(x)[...] = 1


def test_the_other_functions_refuse_complex_numbers(cpu):
    z, x = sw.ones(2, sw.complex64, device=cpu), sw.ones(2, sw.float32, device=cpu)
    for name in sorted({*UNARY, *BINARY, "clip"} - {*DEFINED}):
        with pytest.raises(TypeError, match=f"{name}.*not defined for complex64"):
            getattr(sw, name)(*[z, x][: arity(name)])
    with pytest.raises(TypeError, match="complex64"):
        operator.lt(x, 1j)
    with pytest.raises(TypeError, match="complex64"):
        x *= 1j
