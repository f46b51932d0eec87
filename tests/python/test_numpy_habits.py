"""NumPy's methods and functions on Arrays: the same source gives the same values."""

import numpy as np
import scipy.special

import stridewise as sw
from support import assert_same, run_python, upload

# x is a float matrix, v a sorted vector, and n an integer matrix.
EXPRESSIONS = """
x.sum(); x.sum(0, np.float64, None, True); n.prod(axis=1); x.mean(-1); n.mean(dtype=np.float32)
x.std(0, ddof=1); x.var(None, None, None, 1, True); x.min(); x.max(1, None, True); x.argmin(0)
x.argmax(); n.all(1); n.any(keepdims=True); x.copy(); x.astype(int); x.reshape(3, 2)
x.reshape((1, -1)); x[None].squeeze(); x[None, None].squeeze(0); x.transpose(); x.transpose(0, 1)
x[None].transpose((2, 0, 1)); x.swapaxes(0, -1); x.T.ravel(); x.flatten(); x.take([2, 0], 1)
x.take([]); n.nonzero(); (x * 1j).conj(); (x * 1j).imag; x.real; x.clip(1, 3); x.clip(max=2)
x.dot(v); x.dot(v[1])
x[None].dot(x.T[None]); x.argsort(); x.argsort(None); x.cumsum(); n.cumprod(1)
x @ v; divmod(n, 2); divmod(7, n + 1); np.float64(2) * x; np.int8(2) < n; x - np.float32(1)
np.exp(x); np.abs(-x); np.power(x, 2); np.arctan2(x, v); np.invert(n); np.left_shift(n, 2)
np.rint(x); np.mod(n, 2); np.matmul(x, v); np.add(x, 1, where=True); scipy.special.erf(x)
np.add.reduce(x); np.maximum.reduce(x, axis=None); np.logical_or.reduce(n, 1, keepdims=True)
np.multiply.accumulate(n); np.sum(x, 1); np.sum(a=x, axis=0, keepdims=True); np.prod(n, 1)
np.mean(x); np.std(x, ddof=1); np.var(x, correction=1); np.max(x, 0); np.min(x); np.amax(x, 1)
np.amin(x); np.all(n); np.any(n, 0); np.argmax(x, 1); np.argmin(x); np.cumsum(x); np.cumprod(x, 0)
np.ravel(x); np.copy(x); np.nonzero(n); np.squeeze(x[:1]); np.argsort(x, 0, kind='stable')
np.swapaxes(x, 0, 1); np.take(x, np.array([1]), 0); np.dot(x, x.T); np.clip(x, None, 2)
np.clip(x, min=1); np.round(x); np.around(x, 0); np.real(x); np.imag(x); np.astype(x, np.int8)
np.reshape(x, -1); np.transpose(x); np.transpose(x, (0, 1)); np.matrix_transpose(x); np.unstack(x)
np.cumulative_sum(v, include_initial=True); np.cumulative_prod(x, axis=1); np.unique_all(n)
np.unique_counts(n); np.unique_inverse(n); np.sort(np.unique_values(n)); np.concatenate([x, x], 1)
np.concatenate((x, v), axis=None); np.stack([v, v], axis=1); np.broadcast_to(v, (2, 3))
np.expand_dims(x, 1); np.count_nonzero(n, 0); np.sort(x); np.moveaxis(x, 0, 1); np.flip(x)
np.roll(x, 1); np.tile(v, reps=2); np.repeat(x, 2, 0); np.pad(x, 1, constant_values=2)
np.tril(x); np.triu(x, 1); np.diff(x, 1, 0); np.tensordot(x, x); np.take_along_axis(x, n % 3, 1)
np.searchsorted(v, x, 'right'); np.isin(n, n[0], invert=True); np.where(x > 2, x, 0); np.where(n)
np.zeros_like(x); np.ones_like(x, int, 'K'); np.full_like(x, 3, shape=4); np.empty_like(x[:0])
np.broadcast_arrays(x, v); np.meshgrid(v, v[1:], indexing='ij'); np.asarray([1, 2], like=x)
np.asanyarray([1], like=x); np.array(x, float, like=x); np.zeros(2, like=x); np.ones(2, int, like=x)
np.empty(0, like=x); np.full(2, 1.5, like=x); np.eye(2, k=1, like=x); np.arange(1, 7, 2, like=x)
np.array([1, 2], ndmin=3, like=x); np.multiply(n, 2**30, dtype=np.int64); np.add(x, n, dtype='f4')
np.unravel_index(n, (2, 3)); np.ravel_multi_index((n, n % 2), (6, 2)); np.fmod(x, 2)
np.add.outer(v, v); np.subtract.reduce(x); np.sum(x, initial=1); np.round(x, 1); np.cov(x)
np.reshape(x, -1, order='F'); np.take(x, [9], mode='wrap'); np.degrees(x); np.real(val=x)
np.lib.stride_tricks.sliding_window_view(v, 2); np.sum(x, keepdims=np._NoValue); np.divmod(x, 2)
""".strip().replace("\n", "; ").split("; ")  # fmt: skip

QUESTIONS = (
    "np.shape(x), np.ndim(x), np.size(x), np.iscomplexobj(x), np.isrealobj(x), "
    "np.result_type(x, n), 3 in n, 9 in n, None in n"
)

HOSTS = {
    "x": np.array([[0.5, 4, 2.5], [3, 1.25, 1]], np.float32),
    "v": np.array([1, 2.5, 3], np.float32),
    "n": np.array([[3, 0, 1], [1, 5, 2]], np.int32),
}


def evaluate(expression, device=None):
    arrays = {name: upload(host, device) if device else host for name, host in HOSTS.items()}
    return eval(expression, {"np": np, "scipy": scipy, **arrays})


def assert_agrees(expression, device):
    ours, theirs = evaluate(expression, device), evaluate(expression)
    pairs = zip(ours, theirs, strict=True) if isinstance(theirs, tuple) else [(ours, theirs)]
    for actual, expected in pairs:
        assert type(actual) is sw.Array and actual.device == device, expression
        np.testing.assert_allclose(actual, expected, 1e-6, err_msg=expression, strict=True)


def test_the_same_source_gives_the_same_values(device):
    # Dispatch is alike on all devices, and each new kernel costs time on a GPU.
    for expression in EXPRESSIONS[:: 1 if device.name.startswith("local-") else 12]:
        assert_agrees(expression, device)
    assert evaluate(QUESTIONS, device) == evaluate(QUESTIONS)


def test_destinations(device):
    x, host = sw.ones(3, sw.float32, device=device), np.ones(3, np.float32)
    for array in (x, host):
        assert np.add(array, 2, out=array) is array
        np.add.at(array, [0, 2, 0], 0.5)
        np.sum(array, out=array[1, ...])
        array[2:].fill(8)
    assert_same(x, host)


def test_a_third_library_gets_its_turn():
    class Lazy:
        def __array_ufunc__(self, *args, **kwargs):
            return "ufunc"

        def __array_function__(self, *args):
            return "function"

    assert np.add(sw.ones(1), Lazy()) == "ufunc"
    assert np.concatenate([sw.ones(1), Lazy()]) == "function"


def test_numpy_is_not_needed():
    printed = run_python("""
        import sys
        sys.modules["numpy"] = None
        import stridewise as sw
        print(sw.asarray([[1.5, 2]], device="local-sync")[[0], ::-1].sum(0))
    """)
    assert printed == "Array([2. , 1.5], device='local-sync:0')\n"


def test_compositions_on_large_arrays():
    """From some size on they are fused."""
    x = np.random.default_rng(0).normal(size=(512, 512)).T * 1e3
    bits = x.astype(np.int32)
    assert_same(sw.round(sw.asarray(x), 2), np.round(x, 2))
    assert_same(sw.bitwise_count(sw.asarray(bits)), np.bitwise_count(bits))
    for k in (1, 1, -2):
        for ours, theirs in zip(sw.triu_indices(512, k), np.triu_indices(512, k), strict=True):
            assert_same(ours, theirs)
            ours[...] = 0
