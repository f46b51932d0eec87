"""Calls of kernels: their arguments, caches and faults, and what the decorator brings in."""

import inspect
import math
import types
from contextlib import nullcontext
from math import sqrt as root

import numpy as np
import pytest

import stridewise as other_name
import stridewise as sw
from kernel_support import run
from support import VALIDATING, Counters, assert_same, scatter, upload


@sw.kernel
def axpy(a, x, y):
    i = sw.global_id(0)
    y[i] += a * x[i]


@sw.kernel
def pick(x, where, out):
    i = sw.global_id(0)
    out[i] = x[where[i]]


@sw.kernel
def first_plus_last(table, out):
    i = sw.global_id(0)
    row = table[i]
    out[i] = row[0] + row[row.shape[0] - 1]


def test_new_sizes_and_numbers_compile_nothing(device):
    @sw.kernel
    def stencil(x, out, scale, shift):
        i, j = sw.global_id(0), sw.global_id(1)
        if 0 < i < len(x) - 1 and j + 1 < x.shape[1]:
            out[i, j] = (x[i - 1, j] + x[i + 1, j + 1]) * scale + shift

    counters = None
    for rows, columns, scale, shift in [(20, 30, 2.0, 1), (64, 32, 0.5, -7), (33, 700, 4.0, 0)]:
        x = np.arange(rows * columns, dtype=np.float32).reshape(rows, columns)
        arrays = upload(x, device), upload(x, device)
        before = Counters(device)
        stencil(*arrays, scale, shift, grid=x.shape)
        assert before["dispatches"] == 1  # Every index is proved, so there is no report to clear.
        counters = counters or Counters(device)
        x[1:-1, :-1] = (x[:-2, :-1] + x[2:, 1:]) * scale + shift
        assert_same(arrays[1], x)
    assert counters["compiled_kernels"] + counters["loaded_kernels"] == 0


def test_an_index_out_of_range_is_reported_and_touches_nothing(device, rng):
    @sw.kernel
    def put(x, where):
        i = sw.global_id(0)
        x[1:][where[i]][2] = 1

    line = inspect.getsourcelines(put)[1] + 3
    twin = scatter(rng, np.zeros((6, 3), np.int32), device)
    for bad in (5, -6, 2**32, -(2**63)):
        where = upload(np.array([4, -5, bad]), device)
        message = (
            rf"^put: .*test_kernel_calls\.py, line {line}, column 9: an index is out of range for "
            r"axis 0 of 'x' with size 5, in work-item \(2,\)$"
        )
        with pytest.raises(IndexError, match=message):
            run(put, twin.array, where, grid=3)
        twin.host[[1, 5], 2] = 1
        twin.assert_same_bytes()
    run(put, twin.array, where, grid=2)


@pytest.mark.parametrize(
    "body",
    [
        "x[i + 1] = 1",
        "while x[i] == 0: i += 1",
        "while x[n] == 0:\n        sw.barrier()\n        n += 1",
        "sw.private_array(3, int)[i] = 1",
        "out[0] = sw.local_array(3, sw.int32)[-1 - i]",
        "sw.atomic_add(out, n * 2**28, 1)",
        "out[0] = x[:0][0]",
    ],
)
def test_every_kind_of_access_is_checked(device, body):
    kernel = sw.kernel(f"def k(x, out, n):\n    i = sw.global_id(0)\n    {body}")
    x, out = (upload(np.zeros(4, np.int32), device) for _ in range(2))
    with pytest.raises(IndexError, match=r"^k: line 3, column \d+: an index is out of range"):
        run(kernel, x, out, 1, grid=4)


def test_empty_arrays(device):
    x, where = upload(np.zeros(0, np.int32), device), upload(np.zeros(2, np.int32), device)
    run(pick, x, x, x, grid=0)
    with pytest.raises(IndexError, match="axis 0 of 'x' with size 0"):
        run(pick, x, where, upload(np.zeros(2, np.int32), device), grid=2)


def test_only_written_arguments_must_be_writable(device):
    x = sw.ones(4, device=device)
    repeated = sw.broadcast_to(x[:1], (4,))
    axpy(2, repeated, x, grid=4)
    assert np.asarray(x).tolist() == [3, 3, 3, 3]
    with pytest.raises(ValueError, match="^axpy: argument 'y': .* overlaps itself"):
        axpy(2, x, repeated, grid=4)


def test_inputs_keep_their_values_from_before_the_call(device):
    values = np.arange(3000.0)
    for call in (axpy, lambda a, x, y, grid: sw.fuse(lambda x, y: axpy(a, x, y, grid=grid))(x, y)):
        x = upload(values, device)
        call(1.0, x[::-1], x, grid=3000)
        assert_same(x, values + values[::-1])


def test_kernels_in_a_fused_function(device):
    @sw.fuse
    def step(x, where, rate):
        y = x * x
        axpy(rate * 2, x, y, grid=len(x))
        axpy(0.5, y[::-1], y, grid=len(x))
        out = sw.empty_like(y)
        pick(y, where, out, grid=len(x))
        return out + 1

    x, where = np.arange(5, dtype=np.float32), np.array([4, 0, 1, 1, -2])
    for rate in (1.5, -2.0):
        y = x * x + 2 * rate * x
        y += 0.5 * y[::-1]
        assert_same(step(upload(x, device), upload(where, device), rate), y[where] + 1)
    assert step.cache_info().traces == 1
    with pytest.raises(IndexError, match="^(.*step: )?pick: .* out of range"):
        run(lambda *a: step(*a), upload(x, device), upload(where + 1, device), 1.0)


def test_first_calls_store_column_major_into_poisoned_memory(device, rng):
    source = "def fill(a):\n    i, j = sw.global_id(0), sw.global_id(1)\n    a[i, j] = i + j"
    for _ in range(2000 if device.name.startswith("local-") else 300):
        a = upload(np.full((2, 2), 0x5A5A5A5A, np.int32), device).T
        sw.kernel(source)(a, grid=(2, 2))
        assert np.asarray(a).tolist() == [[0, 1], [1, 2]]
    assert a.strides[0] < a.strides[1]
    large = scatter(rng, np.full((301, 517), -1, np.int32), device)
    sw.kernel(source)(large.array, grid=(301, 517))
    large.host[...] = np.add.outer(np.arange(301), np.arange(517))
    large.assert_same_bytes()


def test_origin_changes_nothing(device, rng, tmp_path):
    torch = pytest.importorskip("torch")
    values = rng.integers(100, size=(5, 4)).astype(np.float32)
    np.save(tmp_path / "table.npy", np.asfortranarray(values))
    mapped = np.load(tmp_path / "table.npy", mmap_mode="r")
    for table in (values, torch.tensor(values), mapped, upload(values, device)):
        out = sw.zeros(5, dtype=sw.float32, device=device)
        direct = device.properties["host_memory"]
        first_plus_last(table if direct else sw.asarray(table, device=device), out, grid=5)
        assert_same(out, values[:, 0] + values[:, -1])


def test_host_arrays_are_written_in_place():
    x, y = np.arange(6, dtype=np.int16), np.zeros(12, np.int16)
    axpy(np.int8(3), x, y[::-2], grid=6)
    assert y[::-2].tolist() == (3 * x).tolist()
    with pytest.raises(TypeError, match="writing float64 to 'y', which is int16"):
        axpy(np.float64(3), x, y, grid=6)
    y.flags.writeable = False
    with pytest.raises(ValueError, match="argument 'y': cannot write to a read-only array"):
        axpy(1, x, y, grid=6)


def test_bad_calls(device):
    x = sw.ones(4, device=device)
    for arguments, options, error, message in [
        ((1, x), {}, TypeError, "argument 'y' of axpy is missing"),
        ((1, x, x, x), {}, TypeError, "takes 3 arguments, not 4"),
        (([1], x, x), {}, TypeError, "argument 0 must be an array or a number, not list"),
        ((1, x, x), {"grid": ()}, ValueError, "a grid has 1 to 3 sizes, not 0"),
        ((1, x, x), {"grid": (1, 1, 1, 1)}, ValueError, "a grid has 1 to 3 sizes, not 4"),
        ((1, x, x), {"grid": -1}, ValueError, "no negative size"),
        ((1, x, x), {"grid": (2**62, 2**62)}, ValueError, r"at most 2\*\*42 work-items"),
        ((1, x, x), {"workgroup": 0}, ValueError, "a size below 1"),
        ((1, x, x), {"workgroup": (2, 2)}, ValueError, "as many sizes as the grid"),
        ((1, x, x), {"workgroup": 2**20}, NotImplementedError, "the device's limit"),
    ]:
        with pytest.raises(error, match=f"^axpy: .*{message}"):
            axpy(*arguments, **{"grid": 4, **options})
    if not device.properties["host_memory"]:
        with pytest.raises(ValueError, match=f"argument 1 is a .*ndarray, but .* on {device.name}"):
            axpy(1, np.ones(4), x, grid=4)


def test_ids_exist_only_in_kernels():
    with pytest.raises(RuntimeError, match="global_id can only be called within"):
        sw.global_id(0)


SETTINGS = types.SimpleNamespace(shape=(2, 3), dtype=np.dtype("float32"), step=np.float32(0.1))


def make_scaler(factor):
    def scale(x, offset=factor + 1):
        return x * factor + offset

    return scale


def test_the_decorator_brings_in_what_a_kernel_names():
    double, triple, lowest = make_scaler(2), make_scaler(3), -math.inf

    @other_name.kernel
    def names(out: "np.ndarray", np_pi: int = 7) -> None:
        table = other_name.private_array(SETTINGS.shape, SETTINGS.dtype, 0)
        out[0] = double(1) + 100 * triple(1)
        out[1] = np.float32(np.pi) + table[-1, -1]
        out[2] = root(np_pi + 2) + np.arctan(0.0) + max(lowest, 1)
        out[3] = SETTINGS.step
        out[4] = defined_later(table.size)

    def defined_later(größe):
        return größe + math.floor(math.e)

    out = np.zeros(5)
    names(out, grid=1)
    assert out.tolist() == [705, float(np.float32(np.pi)), 4, float(np.float32(0.1)), 8]


def test_errors_point_into_the_users_file():
    def helper(x):
        return np.float32(1) + x.missing

    @sw.kernel
    def caller(x):
        helper(x)

    place = rf"test_kernel_calls\.py, line {helper.__code__.co_firstlineno + 1}, column 32"
    with pytest.raises(ValueError, match=f"{place}: an array in a kernel has no attribute"):
        caller(np.zeros(1), grid=1)


def test_what_the_decorator_refuses():
    table = np.zeros(3)

    def captures(x):
        x[0] = table[0]

    def misspells(x):
        x[0] = tabel  # noqa: F821

    with pytest.raises(TypeError, match="column 16: a kernel cannot use 'table', a ndarray"):
        sw.kernel(captures)
    with pytest.raises(NameError, match="column 16: 'tabel' is not defined"):
        sw.kernel(misspells)(table, grid=1)
    with pytest.raises(TypeError, match="not lambda"):
        sw.kernel(lambda x: x)
    with pytest.raises(TypeError, match="takes a function"):
        sw.kernel(3)
    with pytest.raises(ValueError, match="defines no function 'other'"):
        sw.kernel("def k(): pass", "other")


def test_math_computes_in_floats(device):
    @sw.kernel
    def powers(x, out):
        i = sw.global_id(0)
        out[i] = math.pow(x[i], 2) + math.fabs(x[i]) * 2 + math.sqrt(x[i]) + math.pow(2, -i)

    x, out = np.uint8([4, 196, 225]), sw.zeros(3, sw.float64, device=device)
    powers(upload(x, device), out, grid=3)
    wide = x.astype(float)
    np.testing.assert_allclose(out.tolist(), wide**2 + wide * 2 + wide**0.5 + [1, 0.5, 0.25], 1e-14)


def test_ints_near_their_limit_prove_nothing_false(device):
    @sw.kernel
    def far(out):
        i = sw.global_id(0)
        if i >= 6:
            j = (i - 6) + -9223372036854775807
            if j >= -9223372036854775805:
                out[j + 9223372036854775805] = 7

    memory = sw.zeros(8, sw.int64, device=device)
    far(memory[4:], grid=9)
    assert memory.tolist() == [0, 0, 0, 0, 7, 0, 0, 0]


def test_an_index_that_is_being_changed_stays_within_its_check(cpu):
    @sw.kernel
    def race(indices, out):
        lane = sw.local_id(0)
        for step in range(2000):
            if sw.group_id(0) % 2 == 0:
                indices[lane] = (step % 2) * 100
            else:
                j = indices[lane]
                if 0 <= j < len(out):
                    out[j] = 1

    memory = sw.zeros(200, sw.int32, device=cpu)
    for _ in range(1 if VALIDATING else 5):
        with pytest.raises(RuntimeError, match="data race") if VALIDATING else nullcontext():
            race(sw.zeros(256, sw.int32, device=cpu), memory[:4], grid=256 * 64, workgroup=256)
    assert not sw.any(memory[4:])
