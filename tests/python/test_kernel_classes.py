"""How few kernels serve many sizes, and the many steps of an unrolled loop."""

import functools

import numpy as np
import pytest

import stridewise as sw
from support import Counters, assert_same, upload

# All short lengths, and those on either side of where a schedule or a tiling could change.
LENGTHS = [*range(1, 35), *(n + d for n in (48, 64, 96, 128, 256, 384, 512, 768) for d in (0, 1))]
LENGTHS.append(1024)


def kernels(function, *arguments):
    """The distinct IR of a call. Unlike the device's counters, it is the same after other tests."""
    return {kernel["ir"] for kernel in sw.explain(function, *arguments) if kernel["ir"]}


def softmax(xp, x):
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def attention(xp, q, k, v, causal=False):
    scores = q @ k.mT * 0.125
    if causal:
        positions = xp.arange(q.shape[-2], device=q.device)
        scores = xp.where(positions[:, None] >= positions, scores, -np.inf)
    return softmax(xp, scores) @ v


def layer_norm(xp, x):
    return (x - xp.mean(x, axis=-1, keepdims=True)) / xp.sqrt(xp.var(x, axis=-1, keepdims=True) + 1)


FAMILIES = {
    "self-attention": (attention, lambda n: [(n, 64)] * 3),
    "causal-heads": (functools.partial(attention, causal=True), lambda n: [(12, n, 64)] * 3),
    "one-query": (attention, lambda n: [(12, 1, 64), (12, n, 64), (12, n, 64)]),
    "layer-norm": (layer_norm, lambda n: [(32, n)]),
    "row-sums": (lambda xp, x: xp.sum(x, axis=1), lambda n: [(64, n)]),
    "column-sums": (lambda xp, x: xp.sum(x, axis=0), lambda n: [(n, 64)]),
    "mlp": (lambda xp, x, w, u: xp.tanh(x @ w) @ u, lambda n: [(n, 64), (64, 256), (256, 10)]),
}


@pytest.mark.parametrize("family", FAMILIES)
def test_few_lengths_need_a_new_kernel(cpu_or_gpu, family):
    function, shapes = FAMILIES[family]
    fused = sw.fuse(functools.partial(function, sw))
    seen, lengths = set(), []
    for n in LENGTHS:
        found = kernels(fused, *(sw.empty(s, sw.float32, device=cpu_or_gpu) for s in shapes(n)))
        if not found <= seen:
            lengths.append(n)
        seen |= found
    assert 1 <= len(lengths) <= 5, lengths


def test_one_kernel_takes_rows_of_every_team_size(device, rng):
    fused = sw.fuse(functools.partial(softmax, sw))
    fused(sw.ones((3, 40), sw.float32, device=device))
    counters = Counters(device)
    for length in [2, 3, 7, 8, 9, 17, 33, 64, 65, 129, 200, 257, 513, 769, 1024]:
        x = rng.normal(size=(7, length)).astype(np.float32) * 5
        actual = np.asarray(fused(upload(x, device)))
        np.testing.assert_allclose(actual, softmax(np, x.astype(np.float64)), rtol=2e-5)
    assert counters["compiled_kernels"] + counters["loaded_kernels"] == 0


@pytest.mark.parametrize("shape", [(5000, 3), (7000, 90)])
def test_many_short_rows_get_a_kernel_of_their_own(cpu_or_gpu, rng, shape):
    fused = sw.fuse(functools.partial(softmax, sw))
    x = rng.normal(size=shape).astype(np.float32) * 5
    array = upload(x, cpu_or_gpu)
    np.testing.assert_allclose(np.asarray(fused(array)), softmax(np, x.astype(float)), rtol=2e-5)
    if not cpu_or_gpu.name.startswith("local"):
        assert kernels(fused, array) != kernels(fused, array[:9])


def test_one_kernel_multiplies_matrices_in_every_order(device, rng):
    a, b = (rng.integers(-9, 9, (21, 21)).astype(np.float32) for _ in range(2))
    x, y = upload(a, device), upload(b, device)
    assert_same(x @ y, a @ b)
    counters = Counters(device)
    assert_same(x.T @ y, a.T @ b)
    assert_same(x @ y.T, a @ b.T)
    assert_same(x[1:].T @ x[:-1], a[1:].T @ a[:-1])
    assert counters["compiled_kernels"] + counters["loaded_kernels"] == 0


def jacobi_in_place(steps, u):
    for i in range(steps):
        u[1:-1] += (0.25 + i / 8192) * (u[2:] - 2 * u[1:-1] + u[:-2])
    return u


def jacobi_by_turns(steps, u, v):
    for _ in range(steps):
        v[1:-1] = 0.5 * (u[2:] + u[:-2])
        u, v = v, u
    return u


def recurrence(steps, x):
    for i in range(steps):
        x = (2 + i / 1024) * x * (1 - x)
    return x


def oscillator(steps, x, v):
    for _ in range(steps):
        v = v - 0.125 * x * abs(x)
        x = x + 0.125 * v
    return x + v


def running_rows(steps, rows, h, w):
    for i in range(steps):
        h = abs(h @ w) * (1 / (i + 16)) + rows[i]
    return h


def with_weights(steps, x, *weights):
    for i in range(steps):
        x = x * weights[2 * i] + weights[2 * i + 1]
    return x


# With the most kernels that each may take. A chain that is cut into several kernels has one for its
# whole stretches, and may have another for each end.
LOOPS = [
    (jacobi_in_place, [(50,)], 2),
    (jacobi_by_turns, [(50,), (50,)], 1),
    (recurrence, [(50,)], 2),
    (oscillator, [(50,), (50,)], 3),
    (running_rows, [(1000, 8, 8), (8, 8), (8, 8)], 2),
    (with_weights, [(50,)] * 2001, 2),
]


@pytest.mark.parametrize(("loop", "shapes", "most"), LOOPS, ids=[row[0].__name__ for row in LOOPS])
def test_an_unrolled_loop_takes_the_same_few_kernels(cpu_or_gpu, loop, shapes, most):
    arrays = [sw.empty(shape, sw.float32, device=cpu_or_gpu) for shape in shapes]
    for steps in (100, 1000):
        assert 1 <= len(kernels(sw.fuse(loop), steps, *arrays)) <= most


@pytest.mark.parametrize(
    ("loop", "shapes", "steps"),
    [(jacobi_in_place, [(50,)], 5), (recurrence, [(50,)], 400), (with_weights, [(50,)] * 81, 40)],
    ids=["jacobi", "recurrence", "weights"],
)
def test_steps_that_share_a_kernel_keep_their_own_numbers(cpu_or_gpu, rng, loop, shapes, steps):
    values = [rng.uniform(0.25, 0.75, shape).astype(np.float32) for shape in shapes]
    actual = sw.fuse(loop)(steps, *(upload(x.copy(), cpu_or_gpu) for x in values))
    assert_same(actual, loop(steps, *values))


@pytest.mark.parametrize("dtype", ["float16", "float64", "complex64"])
def test_steps_keep_their_own_literals_and_rows_in_any_dtype(cpu_or_gpu, rng, dtype):
    def scale_rows(x):
        for i, factor in enumerate([0.1, -0.0, 0.0, 3.0]):
            x[i] *= factor
        return x

    x = rng.integers(1, 9, (4, 5)).astype(dtype)
    assert_same(sw.fuse(scale_rows)(upload(x.copy(), cpu_or_gpu)), scale_rows(x))
