"""Each elementwise op against NumPy, for every dtype, on random layouts."""

import itertools
import operator

import numpy as np
import pytest

import stridewise as sw
from elementwise_reference import BINARY, UNARY, arity, check_result, reference, run_fused
from support import (
    DTYPES,
    FLOATS,
    INTEGERS,
    assert_same,
    broadcastable,
    layouts,
    pick,
    random_shape,
    random_twin,
    random_values,
    scatter,
    upload,
)

OPERATORS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "floor_divide": "floordiv",
    "remainder": "mod",
    "pow": "pow",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
    "bitwise_left_shift": "lshift",
    "bitwise_right_shift": "rshift",
}
COMPARISONS = {
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
}
# Each op and dtype is a kernel to compile, so the other devices run the other ops only fused.
EAGER_ON_EVERY_DEVICE = [
    *OPERATORS,
    *("equal", "less", "greater_equal", "maximum", "minimum", "logical_and", "logical_not"),
    *("negative", "abs", "exp", "log", "sqrt", "tanh", "floor", "isnan", "bitwise_invert"),
]


@np.errstate(all="ignore")
def is_defined(name, hosts):
    try:
        reference(name)(*hosts)
    except TypeError:
        return False
    return True


def check(name, hosts, arrays):
    """Calls an op on `arrays`, and NumPy's on `hosts`, which hold the same values."""
    if not is_defined(name, hosts):
        with pytest.raises(TypeError, match=name):
            getattr(sw, name)(*arrays)
        return
    actual = getattr(sw, name)(*arrays)
    assert actual.device == arrays[0].device
    check_result(name, hosts, actual, layouts(*arrays))


def operand_values(rng, name, position, shape, dtype):
    values = random_values(rng, shape, dtype)
    kind = values.dtype.kind
    if name == "pow" and position == 1 and kind != "b":
        # NumPy refuses negative integer exponents, and large float ones end in subnormals.
        values = np.fmod(values, 5) if kind == "f" else values % 70
    elif name in ("exp", "logaddexp") and kind in "if":
        values = np.fmod(values, 80)
    elif "shift" in name and position == 1 and kind in "iu":
        values = np.where(rng.random(shape) < 0.8, values % 70, values)
    return np.asarray(values, dtype)


def check_random(rng, name, dtypes, device, shape):
    shapes = [shape, *(broadcastable(rng, shape) for _ in dtypes[1:])]
    rng.shuffle(shapes)
    twins = [
        scatter(rng, operand_values(rng, name, position, own_shape, dtype), device)
        for position, (own_shape, dtype) in enumerate(zip(shapes, dtypes, strict=True))
    ]
    hosts, arrays = [twin.host for twin in twins], [twin.array for twin in twins]
    if rng.random() < 0.2:
        hosts[0], arrays[0] = np.broadcast_to(hosts[0], shape), sw.broadcast_to(arrays[0], shape)
    check(name, hosts, arrays)


@pytest.mark.parametrize("name", EAGER_ON_EVERY_DEVICE)
def test_every_dtype_on_random_layouts(name, device, rng, rounds):
    for dtype, round_ in itertools.product(DTYPES, rounds(1)):
        shape = random_shape(rng, min_rank=1 if round_ == 0 else 0)
        check_random(rng, name, [dtype] * arity(name), device, shape)


@pytest.mark.parametrize("name", UNARY + BINARY)
def test_every_op_on_the_cpu(name, cpu, rng):
    for dtype in [*DTYPES, "float16"]:
        check_random(rng, name, [dtype] * arity(name), cpu, random_shape(rng))


@pytest.mark.parametrize("dtype", ["int8", *FLOATS])
def test_every_op_fused(dtype, device, rng):
    # Of moderate size, so that no result is subnormal.
    hosts = [np.asarray(rng.normal(size=999) * 3, dtype) for _ in range(2)]
    if dtype not in FLOATS:
        hosts = [rng.integers(-3, 9, 999).astype(dtype), rng.integers(9, size=999).astype(dtype)]
    names = [name for name in UNARY + BINARY if is_defined(name, hosts[: arity(name)])]
    for name, result in run_fused(names, hosts, device).items():
        operands = hosts[: arity(name)]
        check_result(name, operands, result)
        if device.name.startswith("local-"):
            assert_same(result, getattr(sw, name)(*(upload(x, device) for x in operands)), name)


@pytest.mark.parametrize("name", BINARY)
def test_mixed_dtypes(name, device, rng, rounds):
    for _ in rounds(2):
        check_random(rng, name, [pick(rng, DTYPES), pick(rng, DTYPES)], device, random_shape(rng))


def test_promotion_of_every_pair(cpu, rng):
    for dtypes, name in itertools.product(
        itertools.product(DTYPES, DTYPES), ["add", "less", "hypot"]
    ):
        check_random(rng, name, dtypes, cpu, (19,))


@pytest.mark.parametrize("name", COMPARISONS)
def test_int64_and_uint64_compare_exactly(name, device):
    signed = np.array([-1, 2**53 + 1, 2**63 - 1, 2**63 - 1, -(2**63)])
    unsigned = np.array([2**64 - 1, 2**53, 2**63, 2**63 - 1, 2**63], np.uint64)
    check(name, [signed, unsigned], [upload(signed, device), upload(unsigned, device)])


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["exp", "log", "sqrt", "tanh", "divide", "remainder", "pow"])
def test_accuracy_across_the_range(name, dtype, device, rng):
    reach = np.log(np.finfo(dtype).max) - 3

    def spread(share):
        return np.exp(rng.uniform(-reach, reach, 20_000) * share)

    hosts = {
        "exp": [rng.uniform(-reach, reach, 20_000)],
        "log": [np.concatenate([spread(1), 1 + rng.normal(size=5000) / 100])],
        "sqrt": [spread(1)],
        "tanh": [np.concatenate([spread(1), rng.normal(size=20_000) * 3])],
        "divide": [spread(0.5), -spread(0.5)],
        "remainder": [spread(0.5), -spread(0.5)],
        "pow": [spread(0.05), rng.uniform(-20, 20, 20_000)],
    }[name]
    hosts = [x.astype(dtype) for x in hosts]
    check(name, hosts, [upload(x, device) for x in hosts])


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float32"])
def test_clip(dtype, cpu, rng):
    x, low, high = (random_twin(rng, shape, dtype, cpu) for shape in [(5, 9), (9,), (3, 1, 1)])
    assert_same(
        sw.clip(x.array, low.array, high.array),
        np.clip(x.host, low.host, high.host),
        signed_zeros=False,
    )
    for bounds in [{}, {"min": 1}, {"max": 3}, {"min": 3, "max": 1}, {"min": 0.5, "max": 2}]:
        assert_same(sw.clip(x.array, **bounds), np.clip(x.host, **bounds), str(bounds))


def test_clip_with_nans_and_wide_bounds(device):
    x = upload(np.array([np.nan, 1, 5], np.float32), device)
    assert_same(sw.clip(x, 2, 3), np.array([np.nan, 2, 3], np.float32))
    for bounds in [(np.nan, 3.0), (2.0, np.nan)]:
        assert np.isnan(np.asarray(sw.clip(x, *bounds))).all()
    small = upload(np.array([0, 255], np.uint8), device)
    unbounded = sw.clip(small, -1, 1000)
    small[...] = 7
    assert_same(unbounded, np.array([0, 255], np.uint8))
    with pytest.raises(OverflowError, match="1000"):
        sw.clip(small, min=1000)


def test_scalars_alone():
    for name, operands in [("sqrt", [2.0]), ("sqrt", [2]), ("hypot", [3, 4.0]), ("round", [2.5])]:
        assert_same(getattr(sw, name)(*operands), getattr(np, name)(*operands))
    assert_same(sw.clip(7, 0, 5), np.clip(7, 0, 5))


def test_where(device, rng, rounds):
    for dtype, _ in itertools.product(DTYPES, rounds(1)):
        other = dtype if rng.random() < 0.7 else pick(rng, DTYPES)
        shape = random_shape(rng)
        twins = [
            random_twin(rng, broadcastable(rng, shape), own, device)
            for own in ("bool", dtype, other)
        ]
        check("where", [twin.host for twin in twins], [twin.array for twin in twins])


def test_where_with_scalars(device):
    x = np.array([-1.5, np.nan, 2], np.float32)
    array = upload(x, device)
    assert_same(sw.where(array > 0, array, 0), np.where(x > 0, x, 0))
    assert_same(sw.where(array > 0, 1, -1), np.where(x > 0, 1, -1))


def saturate(values, dtype):
    limits = np.iinfo(dtype)
    clipped = [
        0 if x != x else int(max(limits.min, min(limits.max, x))) for x in values.ravel().tolist()
    ]
    return np.array(clipped, dtype).reshape(values.shape)


@pytest.mark.parametrize("source", DTYPES)
def test_astype(source, device, rng):
    values = random_values(rng, (7, 9), source)
    if source in FLOATS:
        edges = [2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64)]
        values[:2, :8] = [edges, np.negative(edges)]
        values[2, :8] = np.nextafter(np.array(edges, source), 0)
        values[3, :7] = [np.nan, np.inf, -np.inf, -0.0, -0.9, 0.9, 1e30]
    twin = scatter(rng, values, device)
    for target in DTYPES:
        saturates = source in FLOATS and target in INTEGERS
        expected = saturate(values, target) if saturates else values.astype(target)
        assert_same(sw.astype(twin.array, target), expected, f"to {target}")


def test_astype_copies_unless_told_otherwise(device):
    x = sw.zeros(3, sw.int32, device=device)
    copied, shared = sw.astype(x, sw.int32), sw.astype(x, sw.int32, copy=False)
    x[...] = 1
    assert (copied.tolist(), shared.tolist()) == ([0, 0, 0], [1, 1, 1])


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float32", "float64"])
def test_python_scalars_are_weak(dtype, device, rng):
    twin = random_twin(rng, (37,), dtype, device)
    for scalar in (True, 3, 0.1):
        assert_same(twin.array * scalar, twin.host * scalar)
        assert_same(scalar < twin.array, scalar < twin.host)


def test_integer_scalars_must_fit(device):
    small = sw.ones(2, sw.uint8, device=device)
    for scalar in (256, -1, 2**64):
        with pytest.raises(OverflowError, match=str(scalar)):
            small + scalar
    assert (sw.zeros(1, sw.uint64, device=device) + (2**64 - 1)).tolist() == [2**64 - 1]
    assert (sw.ones(1, sw.float64, device=device) * 10**30).tolist() == [1e30]


def test_numpy_scalars_keep_their_dtypes(device):
    x = np.arange(3, dtype=np.int8)
    for scalar in (np.float32(2), np.float64(0.1), np.int16(300), np.True_):
        for result in (scalar * upload(x, device), upload(x, device) * scalar):
            assert isinstance(result, sw.Array) and result.device == device
            assert_same(result, x * scalar)


@pytest.mark.parametrize("stem", [*OPERATORS.values(), *COMPARISONS.values()])
def test_operators(stem, device):
    dtype = np.float64 if stem == "truediv" else np.int32
    x, y = np.array([7, 2, 3, 9], dtype), np.array([2, 5, 3, 1], dtype)
    a, b = upload(x, device), upload(y, device)
    apply = getattr(operator, f"__{stem}__")
    assert_same(apply(a, b), apply(x, y))
    assert_same(apply(3, b), apply(3, y))
    if stem in OPERATORS.values():
        assert getattr(operator, f"__i{stem}__")(a, b) is a
        assert_same(a, apply(x, y))


def test_unary_operators(device):
    x = np.array([-3, 0, 5], np.int32)
    for apply in (operator.neg, operator.pos, operator.abs, operator.invert):
        assert_same(apply(upload(x, device)), apply(x))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_sizes_around_vectors_and_workgroups(dtype, device, rng):
    for size in [2**power + step for power in range(1, 18) for step in (-1, 0, 1)]:
        x, y = random_values(rng, (2, size), dtype)
        # The result lies between guards.
        out = upload(np.full(size + 32, 7, dtype), device)
        sw.add(upload(x, device), upload(y, device), out=out[16:-16])
        assert_same(out, np.pad(x + y, 16, constant_values=7), f"size {size}")


def test_millions_of_elements(device, rng):
    x = rng.random((2047, 2049), np.float32)
    a = upload(x, device)
    assert_same(a + a[::-1], x + x[::-1])
    assert_same(a[:, :-2] * a[:, 2:].T, x[:, :-2] * x[:, 2:].T)
    assert_same(a[:, :1] < a[0], x[:, :1] < x[0])


def test_more_than_65535_workgroups(device):
    row = np.arange(8209).astype(np.uint8)
    a = upload(row, device)
    assert np.array_equal(np.asarray(a[:, None] ^ a), row[:, None] ^ row)


@pytest.mark.parametrize("shape", [(0,), (0, 4), (3, 0, 2)])
def test_empty(shape, device, rng):
    for name in ("add", "less", "pow"):
        check_random(rng, name, ["float32", "int16"], device, shape)
    check_random(rng, "exp", ["float64"], device, shape)


def test_rank_32(device, rng, rounds):
    for _ in rounds(2):
        shape = tuple(rng.permutation([2] * 9 + [3] + [1] * 22).tolist())
        check_random(rng, "subtract", ["int32", "int32"], device, shape)
