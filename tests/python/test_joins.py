"""concat, pad and their kin within fused functions, against NumPy."""

import functools

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, pick, random_twin, upload

MODES = ["constant", "constant", "edge", "reflect", "symmetric", "wrap"]


def random_step(rng, shape):
    """A function of the namespace and an array, which joins, views or computes."""
    axis = int(rng.integers(len(shape)))
    cut, shift = int(rng.integers(shape[axis] + 1)), int(rng.integers(-3, 4))
    widths, mode = rng.integers(3, size=(len(shape), 2)).tolist(), pick(rng, MODES)
    step, order = pick(rng, [1, -1, 2, -3]), tuple(rng.permutation(len(shape)).tolist())
    factor = next((n for n in (2, 3, 5) if shape[axis] % n == 0), 1)

    def part(x, *bounds):
        return x[(slice(None),) * axis + (slice(*bounds),)]

    steps = [
        lambda xp, x: xp.concat([-part(x, cut, None), part(x, cut)], axis=axis),
        lambda xp, x: xp.concat([x * 2, xp.ones_like(part(x, 1)), part(x, cut) + 1], axis=axis),
        lambda xp, x: xp.pad(x, widths, mode),
        lambda xp, x: xp.pad(x - 1, widths, constant_values=7),
        lambda xp, x: x + xp.roll(x * 3, shift, axis),
        lambda xp, x: part(x, min(cut, shape[axis] - 1), None, step),
        lambda xp, x: xp.permute_dims(x, order),
        lambda xp, x: x + xp.flip(x, axis=axis),
        lambda xp, x: xp.take(x, xp.astype(x[(0,) * (len(shape) - 1)] > 0, "int32") - 1, axis=axis),
    ]
    if len(shape) < 4:
        split = (*shape[:axis], factor, -1, *shape[axis + 1 :])
        steps += [lambda xp, x: xp.stack([x, -x], axis=axis), lambda xp, x: xp.reshape(x, split)]
    return pick(rng, steps)


def write_reversed(xp, x):
    y = xp.zeros_like(x)
    y[::-1] = x
    return y


ENDINGS = [
    lambda xp, x: x,
    lambda xp, x: x * 2 + 1,
    lambda xp, x: x * 2 + 1,
    lambda xp, x: xp.sum(x, axis=0) + 1,
    lambda xp, x: x - xp.max(x, axis=-1, keepdims=True),
    lambda xp, x: xp.argmax(x, axis=-1),
    write_reversed,
]


def run_steps(steps, xp, x):
    for step in steps:
        x = step(xp, x)
    return x


def test_random_programs(cpu_or_gpu, rng, scale):
    """Some are large enough for the CPU to split. Whole numbers make every sum exact."""
    for _ in range(scale * (50 if cpu_or_gpu.name.startswith("local-") else 12)):
        shape = pick(rng, [(7,), (15001,), (5, 6), (90, 100), (3, 5000), (4, 1, 6), (20, 18, 24)])
        host = rng.integers(-9, 10, shape).astype(pick(rng, ["float32", "int16", "int64"]))
        steps, expected = [], host
        for _ in range(rng.integers(1, 5)):
            steps.append(random_step(rng, expected.shape))
            expected = steps[-1](np, expected)
        steps.append(pick(rng, ENDINGS))
        actual = sw.fuse(functools.partial(run_steps, steps, sw))(upload(host, cpu_or_gpu))
        note = f"{shape} through lines {[step.__code__.co_firstlineno for step in steps]}"
        assert_same(actual, steps[-1](np, expected), note, signed_zeros=False)


def sum_of_pieces(xp, a, b):
    return xp.sum(xp.exp(xp.concat([a * 2, b + 1])))


def rotary(xp, x, sin, cos):
    x1, x2 = x[..., : x.shape[-1] // 2], x[..., x.shape[-1] // 2 :]
    return xp.concat([-x2, x1], axis=-1) * sin + x * cos


def stencil(xp, x, mode="constant"):
    p = xp.pad(x * 2, 1, mode)
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * p[1:-1, 1:-1]


@pytest.mark.parametrize(
    ("body", "shapes"),
    [
        (sum_of_pieces, [(3000,), (2000,)]),
        (rotary, [(4, 1, 64), (1, 64), (1, 64)]),
        (rotary, [(4, 10, 512), (10, 512), (10, 512)]),
        (stencil, [(20, 30)]),
        (stencil, [(300, 500)]),
        (functools.partial(stencil, mode="reflect"), [(300, 500)]),
        (lambda xp, x: xp.roll(x * 2, 1) + xp.roll(x * 2, -1), [(20000,)]),
    ],
    ids=["sum", "rotary", "long rotary", "stencil", "large stencil", "reflected stencil", "rolls"],
)
def test_nothing_but_the_result_is_stored(cpu_or_gpu, rng, body, shapes):
    hosts = [rng.random(shape, "float32") for shape in shapes]
    arrays = [upload(host, cpu_or_gpu) for host in hosts]
    for kernel in sw.explain(body, sw, *arrays):
        assert "temporary" not in kernel["summary"]
    fused = sw.fuse(body)(sw, *arrays)
    assert_same(fused, body(sw, *arrays))
    np.testing.assert_allclose(fused, body(np, *hosts), rtol=1e-5 if fused.ndim == 0 else 0)


@pytest.mark.parametrize("dtype", ["bool", "float16", "float64", "complex64"])
def test_pieces_of_any_layout_and_dtype(device, rng, dtype):
    a, b = random_twin(rng, (5, 9), dtype, device), random_twin(rng, (5, 1), "bool", device)

    def body(xp, a, b):
        return xp.pad(xp.concat([a, b], axis=1), 1)[::-1].copy()

    assert_same(sw.fuse(body)(sw, a.array, b.array), body(np, a.host, b.host))


def test_the_payloads_of_half_nans_survive(cpu_or_gpu):
    bits = np.array([0x7C01, 0xFE55, 0x0001, 0x8000], np.uint16)
    x = upload(bits.view(np.float16), cpu_or_gpu)
    joined = sw.fuse(lambda x: sw.concat([x[2:], x[:2]])[::-1].copy())(x)
    assert_same(np.asarray(joined).view(np.uint16), bits[[1, 0, 3, 2]])


@pytest.mark.parametrize("length", [100, 20000])
def test_writes_to_a_join_and_to_its_pieces(cpu_or_gpu, length):
    def body(xp, x):
        before = xp.concat([x, x[:5]])
        x[...] = xp.roll(x * 2, 3) + x
        written = xp.pad(x, 1)
        written[2] = -1
        return before + 1, written * 2

    host = np.arange(length)
    x = upload(host, cpu_or_gpu)
    for actual, expected in zip(sw.fuse(body)(sw, x), body(np, host), strict=True):
        assert_same(actual, expected)
    assert_same(x, host)


def test_a_loop_whose_state_several_kernels_write(cpu_or_gpu):
    def step(xp, i, state):
        u, ring = state
        return stencil(xp, u) % 101, xp.concat([ring[1:] + 1, u[0, :1]])

    expected = np.arange(6000).reshape(60, 100), np.arange(50)
    arrays = tuple(upload(host, cpu_or_gpu) for host in expected)
    actual = sw.fuse(lambda state: sw.fori_loop(0, 40, functools.partial(step, sw), state))(arrays)
    for i in range(40):
        expected = step(np, i, expected)
    for array, host in zip(actual, expected, strict=True):
        assert_same(array, host)
