"""The CPU's own masks, indexed rows, scans and sorts, at the sizes where they change their ways."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, run_python, upload

# One for each size of element.
SIZES = ["uint8", "int16", "float32", "int64", "complex128"]


def numbers(rng, shape, dtype):
    return rng.integers(-100, 100, shape).astype(dtype)


def masks(rng, length):
    """Sparse, dense and full, and with empty words and blocks among dense ones."""
    for share in (0, 0.002, 0.03, 0.5, 0.99, 1):
        yield rng.random(length) < share
    yield (rng.random(length) < 0.7) & (np.arange(length) // 150 % 3 == 0)
    yield np.arange(length) < length // 3


def check_mask(device, rng, values, mask, view=lambda x: x):
    x, m = upload(values, device), upload(mask, device)
    expected = values.copy()
    note = f"{values.dtype}{values.shape} {mask.sum()} of {mask.shape}"
    chosen = view(expected)[mask]
    assert_same(view(x)[m], chosen, note)
    view(expected)[mask] = update = numbers(rng, chosen.shape, values.dtype)
    view(x)[m] = upload(update, device)
    assert_same(x, expected, note)


@pytest.mark.parametrize("dtype", SIZES)
def test_masks_of_elements(cpu, rng, dtype):
    for length in (1, 63, 64, 65, 200, 8191, 8192, 8193, 40_001):
        values = numbers(rng, length, dtype)
        for mask in masks(rng, length):
            check_mask(cpu, rng, values, mask)
            assert_same(sw.nonzero(upload(mask, cpu))[0], np.nonzero(mask)[0])


@pytest.mark.parametrize("width", [2, 3, 4, 7, 8, 15, 16, 17, 33, 65, 129, 4096, 4097])
def test_masks_of_rows(cpu, rng, width):
    values = numbers(rng, (9000 if width < 200 else 150, width + 1), "uint8")
    for mask in masks(rng, len(values)):
        check_mask(cpu, rng, np.ascontiguousarray(values[:, 1:]), mask)
    check_mask(cpu, rng, values, rng.random(len(values)) < 0.5, lambda x: x[::-1, 1:])


def test_a_mask_may_hold_any_bytes_and_lie_within_what_it_writes(cpu, rng):
    flags = rng.integers(4, size=1000, dtype=np.uint8) * 64
    mask = upload(flags, cpu).view(sw.bool)
    assert_same(sw.nonzero(mask[3::2])[0], np.nonzero(flags[3::2])[0])
    assert_same(mask[mask].view(sw.uint8), np.ones(np.count_nonzero(flags), np.uint8))

    values = rng.random(1000) < 0.5
    x, count = upload(values, cpu), int(values.sum())
    x[x] = x[:count]
    values[values.copy()] = values[:count].copy()
    assert_same(x, values)


def test_compress_takes_conditions_of_any_dtype_and_length(cpu, rng):
    values = numbers(rng, (6, 5), "int32")
    for length, axis in ((30, None), (7, None), (6, 0), (4, 0), (5, 1)):
        condition = rng.integers(3, size=length)
        chosen = sw.compress(upload(condition, cpu), upload(values, cpu), axis)
        assert_same(chosen, np.compress(condition, values, axis))


def check_rows(device, rng, shape, dtype, count, view=lambda x: x):
    values = numbers(rng, shape, dtype)
    x = upload(values, device)
    extent = len(view(values))
    indices = rng.integers(-extent, extent, count)
    indices[rng.random(count) < 0.1] = 1
    update = numbers(rng, view(values)[indices].shape, dtype)
    note = f"{dtype}{shape} {count}"
    assert_same(view(x)[upload(indices, device)], view(values)[indices], note)
    view(x)[upload(indices, device)] = upload(update, device)
    view(values)[indices] = update
    assert_same(x, values, note)
    sw.index_add(view(x), upload(indices, device), upload(update, device))
    np.add.at(view(values), indices, update)
    assert_same(x, values, note)


@pytest.mark.parametrize("dtype", [*SIZES, "float64", "complex64"])
def test_indexed_rows(cpu, rng, dtype):
    for width in (1, 3, 9, 37):
        for count in (5, 513, 3000, 25_000):
            check_rows(cpu, rng, (700, width), dtype, count)
    check_rows(cpu, rng, (700, 2, 21), dtype, 2000, lambda x: x[::-3, 1, 2:])
    check_rows(cpu, rng, (300_000,), dtype, 20_000)


@pytest.mark.parametrize("dtype", ["bool", "float32"])
def test_gathers_along_later_axes_and_repeats(cpu, rng, dtype):
    values = numbers(rng, (70, 50, 6), dtype)
    x = upload(values, cpu)
    indices = rng.integers(-6, 6, (70, 50, 4))
    i = upload(indices, cpu)
    assert_same(sw.take_along_axis(x, i, axis=2), np.take_along_axis(values, indices, 2))
    for axis in range(3):
        assert_same(sw.take(x[::-1], i[0], axis=axis), np.take(values[::-1], indices[0], axis))
    for most in (2, 9, 40):
        times = rng.integers(most, size=values.size) * (np.arange(values.size) // 3000 % 2)
        assert_same(sw.repeat(x, upload(times, cpu)), np.repeat(values, times))
        times = times[3000:3050]
        assert_same(sw.repeat(x, upload(times, cpu), axis=1), np.repeat(values, times, 1))


def test_rows_that_several_arrays_choose(cpu, rng):
    values = numbers(rng, (40, 30, 20), "int32")
    x = upload(values, cpu)
    i, j = rng.integers(-20, 20, (50, 1)), rng.integers(30, size=60)
    update = numbers(rng, (50, 60, 20), "int32")
    x[::-2][upload(i, cpu), upload(j, cpu)] = upload(update, cpu)
    values[::-2][i, j] = update
    assert_same(x, values)


def test_an_index_that_repeats_among_few_is_added_accurately(cpu):
    x = sw.zeros(1_000_000, dtype=sw.float32, device=cpu)
    terms = sw.full(500_000, 0.1, dtype=sw.float32, device=cpu)
    sw.index_add(x, sw.full(500_000, 7, device=cpu), terms)
    assert float(x[7]) == pytest.approx(500_000 * float(np.float32(0.1)), rel=2e-7)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
def test_running_sums_around_the_ends_of_blocks_and_tiles(cpu, rng, dtype):
    lengths = [*range(255, 262), 1025, 1283, 65_536, 65_537, 9 * 8192 + 258]
    shapes = [(2, length, 1) for length in lengths] + [(33, 1500, 1), (3000, 3, 1)]
    shapes += [(1, length, inner) for length in (600, 40_000) for inner in (2, 3, 4, 5)]
    for shape in [*shapes, (1, 300, 258), (17, 20, 260)]:
        values = numbers(rng, shape, dtype)
        sums = sw.cumulative_sum(upload(values, cpu), axis=1, dtype=getattr(sw, dtype))
        assert_same(sums, np.cumsum(values, 1, dtype), f"{shape}")


def test_a_short_running_sum_has_numpys_bits_and_a_longer_one_never_falls(cpu, rng):
    values = rng.random(1024) * (rng.random(1024) < 0.5)
    sums = np.asarray(sw.cumulative_sum(upload(values, cpu)))
    assert_same(sums[:256], np.cumsum(values[:256]))
    assert_same(np.sign(np.diff(sums)), np.sign(values[1:]))


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64"])
def test_stacks_of_tiny_products(cpu, rng, dtype):
    for m, k, n in [
        (2, 2, 2),
        (3, 8, 5),
        (48, 9, 4),
        (49, 3, 8),
        (5, 4, 16),
        (4, 2, 17),
        (99, 3, 1),
    ]:
        a, b = numbers(rng, (7, k, m), dtype), numbers(rng, (7, k, n + 1), dtype)
        assert_same(upload(a, cpu).mT @ upload(b, cpu)[..., 1:], a.mT @ b[..., 1:])


def check_sorts(device, values):
    x = upload(values, device)
    order = np.argsort(values, stable=True)
    assert_same(sw.argsort(x), order, f"{values.dtype}{values.shape}")
    expected = np.take_along_axis(values, order, -1)
    assert_same(np.asarray(sw.sort(x)).view(np.uint8), expected.view(np.uint8))


def with_ties(rng, shape, dtype):
    values = rng.normal(size=shape).astype(dtype)
    for tie in (0.0, -0.0, np.nan, -np.nan):
        values[rng.random(shape) < 0.15] = tie
    return values


def test_keys_that_agree_in_the_bits_that_fit_beside_a_position(cpu, rng):
    for shape in ((3000, 3), (40, 300), (3, 9001), (30_000,)):
        for high in (2, 1000):
            high_bits = rng.integers(high, size=shape, dtype=np.uint64) * np.uint64(2**64 // high)
            check_sorts(cpu, high_bits + rng.integers(3, size=shape, dtype=np.uint64))


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float16", "float32", "float64"])
def test_sorts_that_count_or_share_pieces(cpu, rng, dtype):
    for shape in ((9, 63), (9, 64), (9, 129), (20_000,), (3, 17_000), (140_000,)):
        is_float = np.dtype(dtype).kind == "f"
        values = with_ties(rng, shape, dtype) if is_float else numbers(rng, shape, dtype)
        check_sorts(cpu, values)
    check_sorts(cpu, np.sort(values, stable=True))


def digest_of_long_cases():
    """Checks what only many threads do, and returns a digest of sums that rounding affects."""
    rng = np.random.default_rng(1)
    check_sorts("local-task", with_ties(rng, 1 << 20, "float32"))
    check_sorts("local-task", rng.normal(size=100_000))
    check_sorts("local-task", numbers(rng, 100_000, "int16"))
    check_rows("local-task", rng, (5000, 70), "float32", 9000)
    digest = hashlib.sha256()
    for count in (300, 9000):
        x = sw.zeros((5000, 70), dtype=sw.float32, device="local-task")
        terms = upload(rng.normal(size=(count, 70)).astype(np.float32), x.device)
        sw.index_add(x, upload(rng.zipf(1.2, count) % 5000, x.device), terms)
        digest.update(np.asarray(x))
        digest.update(np.asarray(sw.cumulative_sum(terms, axis=0)))
    return digest.hexdigest()


def digest_of_vector_cases():
    """The same for the loops that each instruction set has its own way."""
    rng = np.random.default_rng(2)
    for mask in masks(rng, 9001):
        assert_same(sw.nonzero(upload(mask, "local-task"))[0], np.nonzero(mask)[0])
        for dtype in SIZES:
            check_mask("local-task", rng, numbers(rng, 9001, dtype), mask)
    digest = hashlib.sha256()
    for dtype in ("int32", "int64", "float32", "float64"):
        terms = upload((100 * rng.normal(size=70_001)).astype(dtype), "local-task")
        digest.update(np.asarray(sw.cumulative_sum(terms, dtype=terms.dtype)))
    return digest.hexdigest()


def in_child(function, first="", **environment):
    source = (
        f"import ctypes, sys; sys.path.insert(0, {str(Path(__file__).parent)!r})\n"
        f"import test_cpu_algorithms\n{first}\nprint(test_cpu_algorithms.{function.__name__}())"
    )
    return run_python(source, **environment).strip()


@pytest.mark.drivers("local-task")
def test_many_threads_give_the_same_bits(device):
    assert in_child(digest_of_long_cases, STRIDEWISE_NUM_THREADS="9") == digest_of_long_cases()


@pytest.mark.drivers("local-task")
@pytest.mark.parametrize("target", [1 << 9, 1 << 14], ids=["AVX2", "SSE2"])
def test_older_instruction_sets_give_the_same_bits(device, target):
    """Highway numbers the better ones lower."""
    limit = f"""if True:
        highway = ctypes.CDLL("libhwy.so.1")
        highway._ZN3hwy16SupportedTargetsEv.restype = ctypes.c_int64
        allowed = highway._ZN3hwy16SupportedTargetsEv() & -{target}
        highway._ZN3hwy26SetSupportedTargetsForTestEl(ctypes.c_int64(allowed))
        test_cpu_algorithms.digest_of_vector_cases()
        assert highway._ZN3hwy16DispatchedTargetEv() == {target}
    """
    assert in_child(digest_of_vector_cases, limit) == digest_of_vector_cases()
