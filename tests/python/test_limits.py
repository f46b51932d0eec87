"""The largest ranks and graphs: right below the limits, and refused above them."""

import concurrent.futures
import threading

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, upload


def chain(xp, count, x):
    for step in range(count // 2):
        x = x * 3 + step
    return x


def diamonds(xp, count, x):
    for _ in range(count // 3):
        x = (x + 1) ^ (x * 3)
    return x


def mirrored_diamonds(xp, count, x):
    for _ in range(count // 3):
        x = x[::-1] * 3 + x
    return x


def wide(xp, count, x):
    return sum([x * step for step in range(count // 2)])


def many_results(xp, count, x):
    return [x * step for step in range(count)]


def writes(xp, count, x):
    for step in range(count // 4):
        x[1:] += x[:-1] * (step % 3)
    return x


def reductions(xp, count, x):
    for _ in range(count // 3):
        x = x * 3 - xp.max(x)
    return x


def on_small_stack(function, *arguments):
    before = threading.stack_size(256 << 10)
    try:
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            return pool.submit(function, *arguments).result()
    finally:
        threading.stack_size(before)


@pytest.mark.parametrize(
    "body", [chain, diamonds, mirrored_diamonds, wide, many_results, writes, reductions]
)
@pytest.mark.drivers("local-task")
def test_graphs_of_ten_thousand_ops(body, device, scale):
    count, x = 10_000 * scale, np.arange(5, dtype=np.int32)
    fused = sw.fuse(lambda x: body(sw, count, x))
    result = on_small_stack(fused, upload(x, device))
    assert_same(np.asarray(result), body(np, count, x))


@pytest.mark.drivers("local-task")
def test_ten_thousand_arguments(device, scale):
    def accumulate(total, *arrays):
        for x in arrays:
            total += x

    values = np.arange(30_000 * scale).reshape(-1, 3)
    total, rows = sw.zeros(3, sw.int64, device=device), sw.unstack(upload(values, device))
    on_small_stack(sw.fuse(accumulate), total, *rows)
    assert_same(total, values.sum(axis=0))


def test_one_array_as_ten_thousand_arguments():
    def accumulate(*arrays):
        for x in arrays:
            x += 1

    x = sw.zeros(3, sw.int32)
    sw.fuse(accumulate)(x[::-1], *[x] * 10_000, x[1:], x[::-1])
    assert x.tolist() == [10_002, 10_003, 10_003]


def test_a_trace_that_never_ends_is_refused():
    @sw.fuse
    def endless(x):
        while True:
            x = x + 1

    with pytest.raises(ValueError, match="limit of 250000 steps"):
        endless(sw.ones(1))


# Each is called with a namespace and an array of shape (2, 1, ..., 1, 3).
AT_FULL_RANK = {
    "argsort": lambda xp, x: xp.argsort(x, axis=0),
    "argmax": lambda xp, x: xp.argmax(x, axis=0),
    "concat": lambda xp, x: xp.concat([x, x], axis=5),
    "cumulative_sum": lambda xp, x: xp.cumulative_sum(x, axis=-1),
    "diff": lambda xp, x: xp.diff(x),
    "flip": lambda xp, x: xp.flip(x),
    "index": lambda xp, x: x[xp.asarray([1, 0, 1])],
    "isin": lambda xp, x: xp.isin(x, x + 2),
    "mask": lambda xp, x: x[x > 1],
    "matmul": lambda xp, x: x @ x.mT,
    "nonzero": lambda xp, x: xp.nonzero(x)[-1],
    "pad": lambda xp, x: xp.pad(x, [(0, 0)] * 31 + [(1, 2)]),
    "repeat": lambda xp, x: xp.repeat(x[::-1], 2, axis=0),
    "repeat last": lambda xp, x: xp.repeat(x[::-1], 3, axis=-1),
    "roll": lambda xp, x: xp.roll(x, 1, axis=-1),
    "sort": lambda xp, x: xp.sort(-x, axis=0),
    "stack": lambda xp, x: xp.stack([x[0], x[1]]),
    "sum": lambda xp, x: xp.sum(x, axis=-1),
    "take": lambda xp, x: xp.take(x, xp.asarray([2, 0]), axis=-1),
    "take_along_axis": lambda xp, x: xp.take_along_axis(x, x % 3, axis=-1),
    "tril": lambda xp, x: xp.tril(x),
    "unique_inverse": lambda xp, x: xp.unique_inverse(x)[1],
    "var": lambda xp, x: xp.var(x * 1.0, axis=0),
    "vecdot": lambda xp, x: xp.vecdot(x, x),
}


@pytest.mark.parametrize("name", AT_FULL_RANK)
def test_the_highest_rank(name):
    x = np.arange(6).reshape(2, *[1] * 30, 3)
    assert_same(AT_FULL_RANK[name](sw, sw.asarray(x)), AT_FULL_RANK[name](np, x))


def test_a_higher_rank_is_refused():
    x = sw.ones((1,) * 32)
    for grow in (
        lambda: x[None],
        lambda: sw.expand_dims(x, 0),
        lambda: sw.stack([x]),
        lambda: sw.reshape(x, (1,) * 33),
        lambda: sw.broadcast_to(x, (1,) * 33),
        lambda: sw.tensordot(x, x, axes=0),
        lambda: x[sw.asarray([[0]])],
    ):
        with pytest.raises((ValueError, IndexError), match="32"):
            grow()


def test_a_bad_index_spoils_every_later_result_however_many_checks_follow(device):
    x = sw.arange(4, device=device)
    good, bad = (sw.asarray([i], device=device) for i in (1, 4))
    gather = sw.fuse(lambda x, first, rest: [x[first], *(x[rest + 0 * k] for k in range(30))])
    assert gather(x, good, good)[-1].tolist() == [1]
    results = []
    with pytest.raises(IndexError):
        results += gather(x, bad, good)
        sw.synchronize(device)
    for result in results:
        with pytest.raises(IndexError):
            result.tolist()


def test_values_that_share_their_items_do_not_expand():
    value = ()
    for _ in range(60):
        value = (value, value)
    first = sw.fuse(lambda pair: next(iter(pair)))
    assert first(value) is value[0] and first(value) is value[0]
    for _ in range(10):
        value = (value, value)
    with pytest.raises(ValueError, match="deeper than 64"):
        first(value)


def test_a_deep_list_can_be_shown():
    nested = sw.List()
    for _ in range(100_000):
        nested = sw.List([nested])
    assert repr(nested) == "List([" * 32 + "List([...])" + "])" * 32
