"""What kernels compute: against Python running the same source, and against the array ops."""

import math

import numpy as np
import pytest

import stridewise as sw
from kernel_support import check_against_python, run
from support import DTYPES, STORAGE_DTYPES, assert_same, random_values, upload

LIMIT = 3 * 4 + 1


def collatz(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def find(row, wanted, fallback=-1):
    for j in range(len(row)):
        if row[j] == wanted:
            return j, True
    return fallback, False


def sign(x):
    if x < 0:
        return -1
    elif x > 0:
        return 1
    return 0


def test_control_flow(device, rng):
    def flow(table, out, stop):
        """A docstring."""
        i = sw.global_id(0)  # A comment.
        if i >= stop:
            return
        out[i, 0] = collatz(i + 1)
        position, found = find(table[i], 2, fallback=-7)
        out[i, 1] = position if found or not i % 2 else LIMIT
        total = a = b = 1
        for j in range(table.shape[1] - 1, -1, -1):
            if table[i, j] < 0:
                continue
            for k in range(0, j, 2):
                if k > table[i, j]:
                    break
                a, b = b, (a + b) % 1000
                if 3 < a <= 8 < b + 1:
                    if i % 5 == 0:
                        return
                    continue
                total += a
            total ^= j
        out[i, 2] = total * sign(table[i, -1])
        while True:
            last = total
            total //= 3
            if total == 0:
                break
        out[i, 3] = last

    table = rng.integers(-2, 6, (300, 9), np.int32)
    check_against_python(rng, device, flow, table, np.zeros((300, 4), np.int64), 290, grid=300)


def test_views(device, rng):
    def total(values):
        result = 0
        for j in range(values.size):
            result = 3 * result + values[j]
        return result

    def views(t, out):
        i, j = sw.global_id(0), sw.global_id(1)
        rows, columns = t.shape
        row = t[i]
        out[i, j, 0] = row[0] + row[row.shape[0] - 1] + row[-1 - j] + t[i - 1][j - 1]
        out[i, j, 1] = total(t[i, 1:]) + total(t[:, j]) + len(t[i:, j:]) * t.ndim
        out[i, j, 2] = total(t[i, j - 3 : j + 2]) + total(t[i::-2, j]) + total(t[-i, 2 * j :: 3])
        out[i, j, 3] = total(t[::-1, 1:][rows - 1 - i, -100 : columns + 5])
        out[i][j][4] = total(t[i, columns - 1 : j - 4 : -1]) + total(t[i, 5:2])

    t = rng.integers(-9, 10, (11, 7))
    check_against_python(rng, device, views, t, np.zeros((11, 7, 5), np.int64), grid=t.shape)


def test_short_circuits_guard_accesses(device, rng):
    def mark(out, i):
        out[i, 3] += 1
        return True

    def guarded(x, where, out):
        i = sw.global_id(0)
        j = where[i]
        out[i, 0] = 0 <= j < len(x) and x[j] > 0
        out[i, 1] = j < 0 or j >= len(x) or x[j] > 0
        out[i, 2] = x[j] if -len(x) <= j < len(x) else -1
        if j % 2 and mark(out, i):
            out[i, 3] += 10

    x, where = rng.integers(-3, 4, 10, np.int32), rng.integers(-30, 30, 200, np.int32)
    check_against_python(rng, device, guarded, x, where, np.zeros((200, 4), np.int32), grid=200)


def test_ints_have_64_bits(device, rng):
    def wide(out, large):
        i = sw.global_id(0)
        out[i, 0] = i * 2654435761 * 1000 - (i << 40) + large
        out[i, 1] = (i - 20) // 4 + (i - 20) % 8 + (i - 20) // -3 + (i - 20) % 7 + (-i >> 2)
        power = 1
        for _ in range(i):
            power *= 3
        out[i, 2] = power + i**3 + abs(i - 9) + min(i, 7, large) + max(i, 30) + ~i
        count = 0
        for j in range(2**63 - 1 - 3 * i, large + (2**63 - 1 - 2**40), i + 1):
            count += j % 5 + 1
        for j in range(i, 20, (i % 3 - 1) | 1):
            count += j
        out[i, 3] = count + (i > 3) + (i > 5) + int(i / 4) + round(i / 2) + math.ceil(i / 8)

    check_against_python(rng, device, wide, np.zeros((38, 4), np.int64), 2**40, grid=38)


def test_private_arrays_are_filled_anew_each_time(device, rng):
    def smallest(table, out):
        i = sw.global_id(0)
        for repeat in range(2):
            seen = sw.private_array((5, 8), np.bool_, fill=False)
            best = sw.private_array(4, table.dtype, fill=-1)
            for j in range(table.shape[1]):
                value = table[i, j]
                if seen[value // 8, value % 8]:
                    continue
                seen[value // 8][value % 8] = True
                k = len(best)
                while k > 0 and best[k - 1] < value:
                    if k < len(best):
                        best[k] = best[k - 1]
                    k -= 1
                if k < len(best):
                    best[k] = value
            for k in range(4):
                out[i, repeat, k] = best[k]

    table = rng.integers(0, 40, (270, 12), np.int16)
    check_against_python(rng, device, smallest, table, np.ones((270, 2, 4), np.int16), grid=270)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_python_numbers_adapt(device, rng, dtype):
    def blend(x, out, scale, shift, flip):
        i = sw.global_id(0)
        total = 0
        for j in range(x.shape[1]):
            total += x[i, j] * (scale * 0.1) + j
        out[i] = -total / 3 if flip else (total - shift) * math.pi

    x = rng.normal(size=(70, 5)).astype(dtype)
    check_against_python(rng, device, blend, x, np.zeros(70, dtype), 1.7, 3, False, grid=70)


def test_every_dtype_is_moved_and_combined(cpu, rng):
    def combine(x, y, out):
        i = sw.global_id(0)
        kept = sw.private_array(2, x.dtype)
        kept[i % 2] = x[i]
        value = y[i]
        if x[i] != y[-1 - i]:
            value = value + kept[i % 2]
        out[i] = value

    for dtype in [*DTYPES, *STORAGE_DTYPES]:
        x, y = (random_values(rng, (40,), dtype) for _ in range(2))
        check_against_python(rng, cpu, combine, x, y, np.zeros(40, dtype), grid=40)


def test_complex_numbers(device, rng):
    def orbit(z, out, parts, c):
        i = sw.global_id(0)
        w = 0
        for _ in range(3):
            w = w * z[i] + c - 2j
        out[i] = w + complex(i, 1)
        parts[i] = w.real - w.imag

    z = (rng.integers(-4, 5, 50) + 1j * rng.integers(-4, 5, 50)).astype(np.complex64)
    outputs = np.zeros(50, np.complex64), np.zeros(50, np.float32)
    check_against_python(rng, device, orbit, z, *outputs, 1 + 3j, grid=50)


UNARY = "abs acos asinh atan ceil cos erf exp expm1 floor log log1p log2 round sign sin sqrt tanh"
BINARY = "atan2 copysign divide floor_divide hypot logaddexp maximum minimum pow remainder"


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16", "int16"])
def test_math_has_the_bits_of_the_ops(device, rng, dtype):
    if dtype != "float32" and not device.name.startswith("local-"):
        calls = ["sw.sqrt(x)", "sw.divide(x, y)"]
    else:
        calls = [f"sw.{name}(x)" for name in UNARY.split()]
        calls += [f"sw.{name}(x, y)" for name in BINARY.split()]
    calls += ["x ** 2", "sw.clip(x, -1, y)", "sw.where(sw.isnan(x / y), 1, x)"]
    x, y = (sw.astype(upload(rng.normal(size=200) * 9, device), getattr(sw, dtype)) for _ in "xy")
    lines = [f"    out[{k}, i] = sw.float64({call})" for k, call in enumerate(calls)]
    head = ["def k(xs, ys, out):", "    i = sw.global_id(0)", "    x, y = xs[i], ys[i]"]
    out = sw.empty((len(calls), 200), dtype=sw.float64, device=device)
    sw.kernel("\n".join(head + lines))(x, y, out, grid=200)

    @sw.fuse
    def by_ops(x, y):
        return [sw.astype(eval(call, {"sw": sw, "x": x, "y": y}), sw.float64) for call in calls]

    for call, actual, expected in zip(calls, np.asarray(out), by_ops(x, y), strict=True):
        assert_same(actual, expected, call)


def test_casts_are_those_of_astype(device):
    @sw.kernel
    def casts(x, small, flags, halves):
        i = sw.global_id(0)
        small[i, 0] = sw.int8(x[i])
        small[i, 1] = sw.astype(int(x[i]), small.dtype)
        flags[i] = bool(x[i])
        halves[i] = halves.dtype(x[i])

    x = upload(np.array([0, -1.9, 300.5, np.nan, -np.inf, 1 / 3], np.float32), device)
    small = sw.empty((6, 2), dtype=sw.int8, device=device)
    flags, halves = (sw.empty(6, dtype=dtype, device=device) for dtype in (sw.bool, sw.float16))
    casts(x, small, flags, halves, grid=6)
    assert np.asarray(small).T.tolist() == [[0, -1, 127, 0, -128, 0], [0, -1, 44, 0, 0, 0]]
    assert_same(flags, np.asarray(x).astype(bool))
    assert_same(halves, np.asarray(x).astype(np.float16))


def test_a_variable_grows_to_hold_the_float_of_a_wide_integer(device):
    def either(x, ms, i):
        if i > 5:
            return x[0]
        return ms[0] / 1000

    @sw.kernel
    def seconds(x, ms, out):
        assigned = x[0]
        assigned = ms[0] / 1000
        added = x[0]
        added += ms[0] / 1000
        out[0] = assigned - 1700000000
        out[1] = added - 1700000000
        out[2] = either(x, ms, sw.global_id(0)) - 1700000000

    x, out = (sw.zeros(n, sw.float32, device=device) for n in (1, 3))
    seconds(x, sw.asarray([1700000001500], device=device), out, grid=1)
    assert out.tolist() == [1.5] * 3


def test_floats_are_float64_beside_float32_arrays(device, rng):
    def seconds(ms, base, start, count, out):
        i = sw.global_id(0)
        out[i, 0] = ms[i] / 1000 - 1700000000
        out[i, 1] = ms[i] * 0.001 - base[0]
        out[i, 2] = float(ms[i]) - 1.7e12
        out[i, 3] = (start + i / 4) - 1700000000
        out[i, 4] = (count + i) / 1000 - 1700000000
        out[i, 5] = math.sqrt(ms[i]) - 1303840
        out[i, 6] = (ms[i] / 1000 if i > 1 else start) - 1700000000
        time = 0
        for _ in range(2):
            time += ms[i] / 2000
        out[i, 7] = time - base[0]
        out[i, 8] = int((i + 1) / 3 * 2**30) % 1000

    ms, base = 1700000001500 + np.arange(4), np.float32([1.7e9])
    out = np.zeros((4, 9), np.float32)
    check_against_python(rng, device, seconds, ms, base, 1700000001.5, int(ms[0]), out, grid=4)


def test_one_step_on_small_numbers_needs_no_float64(device, rng):
    def shade(x, out):
        i = sw.global_id(0)
        out[i] = out[i] * (0.1 if i > 3 else 1.0) + sw.astype(x[i] / 255, float) + i / len(x)

    x, out = np.arange(256, dtype=np.uint8), np.ones(256, np.float32)
    kernel, arrays = sw.kernel(shade), (upload(x, device), upload(out, device))
    (text,) = sw.explain(lambda *arrays: kernel(*arrays, grid=256), *arrays)
    assert "float32" in text["ir"]
    assert "float64" not in text["ir"]
    kernel(*arrays, grid=256)
    terms = np.float32([np.where(x > 3, 0.1, 1.0), x / 255, x / 256])
    assert_same(arrays[1], terms[0] + terms[1] + terms[2])


@pytest.mark.parametrize("dtype", ["int64", "int32", "float32"])
def test_a_private_array_of_zeros(device, rng, dtype):
    def pick(out):
        i = sw.global_id(0)
        filled = sw.private_array(4, out.dtype, fill=0)
        written = sw.private_array(2, out.dtype)
        written[0] = written[1] = 0
        written[i * 3 % 2] += 1
        out[i] = filled[i % 4] + written[i // 2 % 2]

    check_against_python(rng, device, pick, np.full(65, -1, dtype), grid=65)


def test_a_constant_condition_leaves_the_other_branch_unchecked(cpu):
    @sw.kernel
    def first(x, out):
        out[()] = x[0] if x.ndim == 1 else x[0, 0]

    out = sw.zeros((), dtype=sw.int64, device=cpu)
    for values in ([4, 5], [[6, 7]]):
        first(sw.asarray(values, device=cpu), out, grid=1)
        assert int(out) == np.ravel(values)[0]


def test_an_int_that_does_not_fit_is_an_error(device):
    @sw.kernel
    def count(out):
        out[sw.global_id(0)] = sw.global_id(0)

    out = sw.zeros(257, dtype=sw.uint8, device=device)
    run(count, out, grid=256)
    assert_same(out, np.arange(257).astype(np.uint8))
    with pytest.raises(OverflowError, match=r"an int does not fit uint8, in work-item \(256,\)"):
        run(count, out, grid=257)


def test_a_later_assignment_leaves_earlier_values_alone(device, rng):
    def reuse(small, half, out):
        i = sw.global_id(0)
        a, b = 100, 0.1
        for _ in range(3):
            a += 100
        out[i, 0], out[i, 1] = a * 3, b * i
        a, b = small[i], half[i]
        out[i, 2], out[i, 3] = a, b

    small, half = random_values(rng, (9,), "int8"), rng.normal(size=9).astype(np.float16)
    check_against_python(rng, device, reuse, small, half, np.zeros((9, 4)), grid=9)


def test_loops_over_arrays_fmod_and_negative_powers(device, rng):
    def fold(table, out):
        i = sw.global_id(0)
        total = 0
        for row in table[i]:
            for value in row[::-2]:
                if value == 3:
                    break
                total = total / 2 + math.fmod(value, -2.5)
        out[i, 0], out[i, 1] = total, math.fmod(7 - 3 * i, 4)
        out[i, 2] = (2 << i) ** -2

    table = rng.integers(-9, 9, (6, 3, 5)).astype(np.float64)
    check_against_python(rng, device, fold, table, np.zeros((6, 3)), grid=6)
