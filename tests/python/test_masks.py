"""Indexing by masks within fused functions, against NumPy."""

import functools

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, pick, upload

MASK = np.array([[True, False, True], [False, False, True]])


def assert_agrees(body, hosts, device, calls=1):
    """The results and the arguments, which each call may have written to."""
    arrays = [upload(host, device) for host in hosts]
    fused = sw.fuse(body)
    for _ in range(calls):
        actual, expected = fused(sw, *arrays), body(np, *hosts)
        if expected is not None:
            assert_same(actual, expected, signed_zeros=False)
        for array, host in zip(arrays, hosts, strict=True):
            assert_same(array, host, signed_zeros=False)
    assert fused.cache_info().traces == 1


def double(xp, x, y):
    x[x > 0] *= 2


def root(xp, x, y):
    x[x > 0] = xp.sqrt(x[x > 0] * x[x > 0])


def mix(xp, x, y):
    m = (x > y) | (y == 0)
    x[m] = xp.where(x[m] > 1, y[m], -x[m]) + y[0, 0] * 0.5


def swap(xp, x, y):
    m = x < y
    x[m], y[m] = y[m], x[m]


def rows(xp, x, y):
    x[x[:, 0] > 0] += y[:1]
    x[:, y[0] > 0] -= y[:, 1:2]


def centre_rows(xp, x, y):
    m = y[:, 0] > 0
    x[m] -= xp.max(x[m], axis=1, keepdims=True)


def inner(xp, x, y):
    x[1:-1][y[2:] > 0] += x[:-2][y[2:] > 0]


def read_before_a_write(xp, x, y):
    m = y > 0
    before = x[m]
    x += 1
    x[m] = before * x[m]


def convert(xp, x, y):
    chosen = x[y > 0]
    chosen += xp.astype(xp.astype(chosen, xp.int32) // 2, xp.float32)
    chosen *= xp.ones_like(chosen) + 1
    x[y > 0] = chosen


def through_a_view(xp, x, y):
    m = y > 0
    chosen = x[m]
    real = xp.real(chosen)
    chosen += 1
    x[m] = real


def totals(xp, x, y):
    m = y > 0
    return (
        xp.sum(x[m] * 2)
        + xp.count_nonzero(x[m])
        + xp.any(x[m] > 8)
        + xp.all(x[m] > -9)
        + xp.sum(x[m[:, 0]], axis=0)
    )


def constant(xp, x, y):
    x[:2, :3][MASK] += xp.cumulative_sum(y[:2, :3][MASK])
    return x[:3][[True, False, True]]


def made_in_the_body(xp, x, y):
    even = xp.arange(len(x), device=x.device) % 2 == 0
    given = xp.asarray(np.arange(x.shape[1]) < 3, device=x.device)
    y[even] = x[even][::-1]
    return x[:, ~given][even]


BODIES = [double, root, mix, swap, rows, centre_rows, inner, read_before_a_write, convert]
BODIES += [through_a_view, totals, constant, made_in_the_body]


@pytest.mark.parametrize("body", BODIES)
def test_what_fuses(cpu_or_gpu, rng, body):
    hosts = [rng.integers(-9, 10, (7, 9)).astype("float32") for _ in range(2)]
    assert_agrees(body, hosts, cpu_or_gpu, calls=2)


@pytest.mark.parametrize("body", [double, root, mix])
def test_a_masked_update_stores_nothing_else(cpu_or_gpu, body):
    x, y = (sw.ones((70, 90), sw.float32, device=cpu_or_gpu) for _ in range(2))
    assert len(sw.explain(body, sw, x, y)) == 1


def run_random_steps(steps, xp, *arrays):
    for target, source, tested, axis, rank, kind in steps:
        x, y = arrays[target], arrays[source]
        place = (0,) * axis + (slice(None),) * rank + (0,) * (3 - axis - rank)
        index = (*(slice(None),) * axis, arrays[tested][*place, ...] % 3 > 0)
        match kind:
            case 0:
                x[index] += y[index]
            case 1:
                x[index] = xp.maximum(x[index], y[index] // 2) - y[0, 0, 0]
            case 2:
                x[index] = y[index] - xp.sum(x[index])
            case 3:
                x[index] %= 7


def test_random_programs(cpu_or_gpu, rng, scale):
    for _ in range(scale * (100 if cpu_or_gpu.name.startswith("local-") else 5)):
        shape = tuple(rng.integers(1, 5, 3))
        steps = []
        for _ in range(3):
            rank = pick(rng, [0, 1, 1, 2, 3])
            chosen = [*rng.integers(3, size=3), rng.integers(4 - rank), rank, rng.integers(4)]
            steps.append(tuple(map(int, chosen)))
        hosts = [rng.integers(-9, 10, shape) for _ in range(3)]
        assert_agrees(functools.partial(run_random_steps, tuple(steps)), hosts, cpu_or_gpu)


@pytest.mark.parametrize("dtype", ["int16", "float16", "float32", "complex64"])
def test_means(dtype):
    host = (np.arange(4000).reshape(1000, 4) % 101).astype(dtype)
    mean = sw.fuse(lambda x, low: sw.mean(x[sw.real(x[:, 0]) >= low], axis=0))
    expected = np.mean(host[host[:, 0].real >= 50], axis=0, dtype=np.result_type(host, "float64"))
    actual = mean(sw.asarray(host), 50)
    assert actual.dtype == sw.mean(sw.asarray(host)).dtype
    np.testing.assert_allclose(actual, expected, rtol=np.finfo(np.asarray(actual).dtype).eps)
    assert sw.all(sw.isnan(mean(sw.asarray(host), 200)))


def test_elements_outside_the_mask_do_no_harm(cpu_or_gpu):
    def body(xp, x, y, n):
        x[y != 0] //= y[y != 0]
        return xp.sum(n[xp.isfinite(n)])

    hosts = [np.array([7, -(2**63), 9]), np.array([0, 0, 2]), np.array([1, np.nan, np.inf])]
    assert_agrees(body, hosts, cpu_or_gpu)


def test_a_mask_that_changes_between_calls_is_no_constant():
    host, array = np.array([True, False, False]), sw.asarray([True, False, False])
    by_host, by_array = sw.fuse(lambda x: x[host]), sw.fuse(lambda x: sw.sum(x[array]))
    x = sw.asarray([1, 2, 4])
    assert (by_host(x).tolist(), by_array(x).item()) == ([1], 1)
    host[2] = array[2] = True
    assert (by_host(x).tolist(), by_array(x).item()) == ([1, 4], 5)
    with pytest.raises(RuntimeError, match="depends on the values"):
        sw.fuse(lambda x: x[array])(x)


def written_mask(x, y):
    m = x > 0
    chosen = x[m]
    m[0] = True
    x[m] = chosen


def written_source(x, y):
    chosen = x[x > 0]
    x -= 1
    x[x > 0] = chosen


def written_constant(x, y):
    m = sw.zeros(x.shape, sw.bool)
    m |= y > 0
    return x[m]


def other_mask(x, y):
    x[x > 0] = x[x > 1]


def whole_values(x, y):
    x[x > 0] = y


def into_a_loop(x, y):
    m = x > 0
    chosen = x[m]

    def step(i, state):
        x[m] = chosen
        return state

    sw.fori_loop(0, 2, step, y)


REFUSED = {
    "returned": lambda x, y: x[x > 0],
    "length": lambda x, y: len(x[x > 0]),
    "sliced": lambda x, y: x[x > 0][:1],
    "sorted": lambda x, y: sw.sum(sw.sort(x[x > 0])),
    "max": lambda x, y: sw.max(x[x > 0]),
    "as indices": lambda x, y: sw.sum(y[x[x > 0]]),
    "with a whole array": lambda x, y: sw.sum(x[x > 0] + y),
    "across axes": lambda x, y: sw.sum(x[x > 0] + (x * y[:, None])[x > 0]),
    "out": lambda x, y: sw.negative(x[x > 0], out=y),
    **{
        body.__name__: body
        for body in [written_mask, written_source, written_constant, other_mask, whole_values]
    },
}


@pytest.mark.parametrize("name", REFUSED)
def test_other_uses_are_refused_and_change_nothing(name):
    x, y = sw.asarray([-1, 1, 2]), sw.asarray([1, 1, 1])
    with pytest.raises(RuntimeError, match="depends on the values"):
        sw.fuse(REFUSED[name])(x, y)
    assert (x.tolist(), y.tolist()) == ([-1, 1, 2], [1, 1, 1])


def test_errors_are_those_of_the_plain_call():
    def halve(x, m):
        x[m] /= 2

    def fail(x, m):
        chosen = x[m]
        x[m] = chosen + 1
        raise KeyError("its own")

    x, m = sw.arange(3), sw.asarray([True, False, True])
    with pytest.raises(TypeError, match="could lose information"):
        sw.fuse(halve)(x, m)
    for bad in (m[:1], [True, False]):
        with pytest.raises(IndexError, match="does not fit axis 0"):
            sw.fuse(halve)(x, bad)
    with pytest.raises(KeyError, match="its own"):
        sw.fuse(fail)(x, m)
    assert x.tolist() == [1, 1, 3]


def test_a_write_between_two_uses_must_not_reach_the_mask():
    @sw.fuse
    def body(x, y, z):
        chosen = x[y > 0]
        z -= 1
        x[y > 0] = chosen * 2

    x, y, z = (sw.arange(3) for _ in range(3))
    body(x, y, z)
    assert x.tolist() == [0, 2, 4]
    with pytest.raises(RuntimeError, match="may share memory"):
        body(x, y, y[::-1])
    assert (x.tolist(), y.tolist()) == ([0, 2, 4], [0, 1, 2])


def test_masks_in_a_loop(cpu_or_gpu):
    def step(i, x):
        odd = x % 2 == 1
        x[~odd] //= 2
        x[odd] = 3 * x[odd] + 1
        return x

    expected = np.arange(1, 30)
    actual = sw.fuse(lambda x: sw.fori_loop(0, 9, step, x))(upload(expected, cpu_or_gpu))
    for i in range(9):
        step(i, expected)
    assert_same(actual, expected)
    with pytest.raises(RuntimeError, match="not made in"):
        sw.fuse(into_a_loop)(sw.ones(3), sw.ones(3))


def test_masks_in_a_saved_program(tmp_path):
    def body(x, m):
        chosen = x[m]
        x[:, [False, True]] += 1
        x[m] = chosen * 2
        return sw.sum(x[x > 2])

    exported = sw.export(body, sw.Spec(("n", 2), sw.int64), sw.Spec(("k",), sw.bool))
    sw.save(tmp_path / "masks.stridewise", exported)
    program = sw.load(tmp_path / "masks.stridewise")
    x = sw.asarray([[1, 2], [3, 4], [5, 6]])
    assert program(x, sw.asarray([True, False, True])).item() == 4 + 3 + 5 + 10 + 12
    with pytest.raises(ValueError, match="3 and 1"):
        program(x, sw.asarray([True]))
