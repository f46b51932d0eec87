"""The kernels with 64-bit indexes, on a few rows that lie far apart in memory that stays untouched.

tests/system/large has arrays that really are that large.
"""

import mmap

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, upload

ROWS, COLUMNS, PAGE = 64, 128, 4096
# Just enough to need wide indexes, and within the 2 GiB that a software GPU can bind.
GPU_STRIDE = 2**31 // (ROWS - 1) // PAGE * PAGE


@sw.kernel
def add_to_rows(x, addends):
    i, j = sw.global_id(0), sw.global_id(1)
    x[i, j] += addends[i]


CASES = {
    "map": lambda xp, x: x[::-1] + x,
    "square_tiles": lambda xp, x: x[:, :ROWS] + x[:, ROWS:].T,
    "column_sums": lambda xp, x: xp.sum(x, axis=0),
    "argmax": lambda xp, x: xp.argmax(x),
    "rows": lambda xp, x: x - xp.max(x, axis=1, keepdims=True),
    "scan": lambda xp, x: xp.cumulative_sum(x, axis=1, dtype=x.dtype),
    "sort": lambda xp, x: xp.sort(x, axis=0),
    "fft": lambda xp, x: xp.round(xp.fft.fft(x, 4, axis=0).real),
    "matmul": lambda xp, x: x @ x.T,
}


@pytest.fixture
def sparse(cpu_or_gpu, rng):
    """The same bytes for NumPy and for the device. On the CPU their offsets pass 2^32."""
    stride = 3 * GPU_STRIDE if cpu_or_gpu.properties["host_memory"] else GPU_STRIDE
    memory = mmap.mmap(-1, (ROWS - 1) * stride + PAGE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    pages = np.ndarray((ROWS, PAGE), np.uint8, memory, strides=(stride, 1))
    pages[:, :COLUMNS] = rng.integers(256, size=(ROWS, COLUMNS))
    return pages[:, :COLUMNS], sw.from_dlpack(pages, device=cpu_or_gpu, copy=False)[:, :COLUMNS]


@pytest.mark.parametrize("name", CASES)
def test_reading(sparse, name):
    host, array = sparse
    actual = sw.fuse(lambda x: CASES[name](sw, x))(array)
    assert_same(actual, CASES[name](np, host))


def test_such_kernels_differ_from_the_usual_ones_in_their_indexes(sparse):
    host, array = sparse
    assert "int64" in sw.explain(sw.negative, array)[0]["ir"]
    assert "int64" not in sw.explain(sw.negative, upload(host.copy(), array.device))[0]["ir"]


def test_gathering_and_scattering(sparse):
    host, array = sparse
    expected = host.copy()
    for x, rows in ((expected, np.asarray), (array, lambda rows: upload(rows, array.device))):
        x[rows([63, 1, 40])] = x[rows([2, -1, 62])] + 1
    assert_same(host, expected)


def test_a_kernel(sparse):
    host, array = sparse
    expected = host + host[:, :1]
    add_to_rows(array, array[:, 0], grid=array.shape)
    assert_same(host, expected)
