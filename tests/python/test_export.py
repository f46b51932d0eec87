"""Exported programs: one trace for all sizes."""

import collections
import functools
import itertools
import math
import random

import numpy as np
import pytest

import stridewise as sw
from native_support import axpy_for

N = sw.Spec(("n",), sw.float32)
ROWS = sw.Spec(("n", 4), sw.float32)
MATRIX = sw.Spec(("n", "m"), sw.float32)


def numbers(*shape):
    return np.random.default_rng(sum(shape)).integers(-9, 10, shape).astype(np.float32)


def check(program, function, *arrays):
    got = program(*(sw.asarray(x) for x in arrays))
    np.testing.assert_allclose(np.asarray(got), function(np, *arrays), rtol=1e-6)


def exported(function, *specs):
    return sw.export(lambda *xs: function(sw, *xs), *specs)


def softmax(xp, x):
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def attention(xp, x, w):
    batch, length, width = x.shape
    q = (x @ w).reshape(batch, length, 2, width // 2).swapaxes(1, 2)
    scores = q @ q.swapaxes(2, 3) * q.shape[-1] ** -0.5
    steps = xp.arange(length, **({"device": x.device} if xp is sw else {}))
    scores = xp.where(steps[:, None] >= steps, scores, -math.inf)
    return (softmax(xp, scores) @ q).swapaxes(1, 2).reshape(batch, length, width)


def test_one_trace_serves_all_sizes(device):
    w = numbers(8, 8) / 20
    weights = sw.asarray(w, device=device)

    def model(x):
        return attention(sw, x, weights)

    program = sw.export(model, sw.Spec(("batch", "length", 8), sw.float32))
    assert program.results == (sw.Spec(("batch", "length", 8), sw.float32),)
    for shape in [(2, 5, 8), (1, 1, 8), (3, 9, 8)]:
        x = numbers(*shape) / 9
        got = program(sw.asarray(x, device=device))
        np.testing.assert_allclose(
            np.asarray(got.to_device("local-task")), attention(np, x, w), atol=1e-5
        )


def test_the_body_runs_once_and_sees_names(capsys):
    def body(x):
        n, m = x.shape
        print(x.shape, x[1:].shape, x.reshape(-1).shape, x[::2].shape, 2 * n + m, x[:1].shape)
        return x

    program = sw.export(body, MATRIX)
    for n in range(3):
        program(sw.zeros((n + 1, 2), sw.float32))
    assert capsys.readouterr().out == "(n, m) (n - 1, m) (n*m,) ((n + 1) // 2, m) 2*n + m (1, m)\n"


VECTOR_CASES = {
    "difference": lambda xp, x: x[1:] - x[:-1],
    "half": lambda xp, x: x[: x.shape[0] // 2],
    "head": lambda xp, x: x[:5] * x[:5].shape[0],
    "far tail": lambda xp, x: x[100:] + x[100:].shape[0],
    "reversed": lambda xp, x: x[::-1][None, ..., None],
    "size as step": lambda xp, x: xp.concat([x[:: x.shape[0] // 3 + 1], x[:: -1 - x.size // 3]]),
    "mean": lambda xp, x: xp.sum(x) / (x.shape[0] + 1),
    "scaled": lambda xp, x: x * (x.shape[0] + 1) ** -0.5 + x.size * 0.5 - 1 / (x.size + 1),
    "remainder": lambda xp, x: x + (-x.shape[0]) % 3 + (-x.shape[0]) // 2 + abs(2 - x.size) ** 2,
    "arange": lambda xp, x: xp.arange(1, 2 * x.shape[0] + 1, 2) * x,
    "zeros": lambda xp, x: xp.zeros((x.shape[0] + 1, 2 * x.shape[0])),
    "triangle": lambda xp, x: xp.tril(xp.ones((x.size, x.size)), k=x.size // 4) @ x,
    "eye": lambda xp, x: xp.eye(x.size + 1),
    "linspace": lambda xp, x: xp.linspace(0, x.size, x.size + 2),
    "roll": lambda xp, x: xp.roll(x, x.size // 2),
    "pad": lambda xp, x: xp.pad(x, [(x.size, 1)]),
    "tile": lambda xp, x: xp.tile(x, (2, x.size % 3)),
    "repeat": lambda xp, x: xp.repeat(x, x.size % 3),
    "sorted": lambda xp, x: xp.cumulative_sum(xp.sort(x)),
    "choice": lambda xp, x: xp.where(x.shape[0] > 3, x, -x),
    "bools": lambda xp, x: (
        x * ((x.size > 1) + (x.size > 2)) + x[: x.size // 4 + (x.size % 4 > 0)].sum()
    ),
    "flags": lambda xp, x: (x > 0) & ((x.size > 1) & (x.size < 7)),
    "methods": lambda xp, x: x.copy().ravel().flatten().T,
}


@pytest.mark.parametrize("name", VECTOR_CASES)
def test_sizes_act_as_integers(name):
    program = exported(VECTOR_CASES[name], N)
    for n in (0, 1, 2, 3, 7, 12, 130):
        check(program, VECTOR_CASES[name], numbers(n))


@pytest.mark.parametrize("name", ["bartlett", "blackman", "hamming", "hanning", "kaiser"])
def test_a_windows_length_may_be_a_size(name):
    rest = (4.0,) if name == "kaiser" else ()
    program = sw.export(lambda n: getattr(sw, name)(n, *rest), int)
    for n in (0, 1, 2, 7):
        np.testing.assert_allclose(np.asarray(program(n)), getattr(np, name)(n, *rest), atol=1e-14)


def test_a_size_keeps_the_arrays_dtype():
    program = sw.export(lambda x: x / x.shape[0] * (0.5 * x.size) + x.size, N)
    assert program(sw.ones(4, sw.float32)).dtype == sw.float32


def test_writes_through_views_with_sizes():
    def body(xp, x):
        n = x.shape[0]
        x[n // 2 :, 1] += n
        x[n - 1][0] = 7
        x[-1, 2:] = x[None, 0, :2]
        x[:, xp.asarray([3])] *= 2
        return x[0]

    program = exported(body, ROWS)
    for n in (1, 2, 5):
        expected, x = numbers(n, 4), sw.asarray(numbers(n, 4))
        np.testing.assert_array_equal(program(x), body(np, expected))
        np.testing.assert_array_equal(x, expected)


def test_any_strides_will_do():
    def body(xp, x):
        return (x * 2).reshape(-1) + x.reshape(x.size)

    program, x = exported(body, MATRIX), numbers(5, 6)
    for view in (x, x.T, x[::-1, ::2]):
        check(program, body, view)


def random_program(seed):
    """A chain of ops on a matrix, each of which suits any shape that is not empty."""
    rng = random.Random(seed)
    steps = [
        lambda xp, x: x.T,
        lambda xp, x: x[: (x.shape[0] + 1) // 2],
        lambda xp, x: x[:, :4],
        lambda xp, x: x[-3:, ::2],
        lambda xp, x: xp.concat([x, x[:1]]),
        lambda xp, x: x.reshape(x.shape[1], x.shape[0]),
        lambda xp, x: x.reshape(1, -1),
        lambda xp, x: x - xp.max(x, axis=0),
        lambda xp, x: x + xp.arange(x.shape[1], dtype=x.dtype),
        lambda xp, x: x + x.shape[0],
        lambda xp, x: xp.stack([x, -x], axis=1).reshape(2 * x.shape[0], -1),
        lambda xp, x: xp.sum(x[:, :, None] > x[:, None, :], axis=0).astype(x.dtype),
    ]
    chosen = rng.choices(steps, k=5)

    def body(xp, x):
        for step in chosen:
            x = step(xp, x)
        return x

    return body


def test_random_programs_agree_with_numpy():
    for seed in range(60):
        body, rng = random_program(seed), random.Random(seed)
        program = exported(body, MATRIX)
        for _ in range(3):
            check(program, body, numbers(rng.randint(1, 9), rng.randint(1, 9)))


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [
        (lambda xp, x: x.reshape(x.shape[0] // 2, 2), [2, 6], [3]),
        (lambda xp, x: x.reshape(-1, 7).sum(axis=1) * x.reshape(-1, 7).shape[0], [7, 35], [12]),
        (lambda xp, x: x.reshape(-1, 768) + xp.arange(x.size // 768)[:, None], [768, 2304], [64]),
        (lambda xp, x: x + xp.arange(6)[: x.shape[0]], [1, 4, 6], [7]),
        (lambda xp, x: (x + xp.ones(19)) * (x * 2).shape[0], [1, 19], [18]),
        (lambda xp, x: x[20] + x[: x.size - 20], [21, 30], [20]),
        (lambda xp, x: x.reshape(-1, 3, 11, 17), [561, 1122], [187]),
        (lambda xp, x: xp.max(x), [1, 3], [0]),
        (lambda xp, x: x[:1] * x[:1].shape[0], [1, 3], [0]),
    ],
    ids=itertools.count(),
)
def test_constraints_are_found_and_named(function, good, bad):
    program = exported(function, N)
    for n in good:
        check(program, function, numbers(n))
    for n in bad:
        with pytest.raises(ValueError, match=rf"cannot run with n={n}: \w"):
            program(sw.zeros(n, sw.float32))


def test_sizes_that_must_agree():
    def product(xp, a, b):
        return (a @ b).reshape(-1) + (a * 2).shape[1]

    program = exported(product, MATRIX, sw.Spec(("k", "p"), sw.float32))
    check(program, product, numbers(2, 5), numbers(5, 3))
    check(program, product, numbers(4, 7), numbers(7, 1))
    with pytest.raises(ValueError, match=r"n=2, m=5, k=4, p=3: matmul"):
        program(numbers(2, 5), numbers(4, 3))


def test_patches_of_an_image():
    def patches(xp, x):
        b, h, w = x.shape
        return (
            x.reshape(b, h // 14, 14, w // 14, 14).sum(axis=(2, 4)) + xp.arange(4)[:b, None, None]
        )

    program = exported(patches, sw.Spec(("b", "h", "w"), sw.float32))
    check(program, patches, numbers(3, 14, 42))
    check(program, patches, numbers(1, 28, 14))


def test_arguments_are_checked():
    program = sw.export(lambda x, y: x + y, ROWS, ROWS)
    x = sw.zeros((3, 4), sw.float32)
    with pytest.raises(ValueError, match=r"'n' is 3 in x: float32\(n, 4\), but 2 in y"):
        program(x, x[:2])
    with pytest.raises(ValueError, match=r"y: float32\(n, 4\) cannot have the shape \(3, 2\)"):
        program(x, x[:, :2])
    with pytest.raises(ValueError, match=r"cannot have the shape \(4,\)"):
        program(x[0], x)
    with pytest.raises(TypeError, match="cannot have the dtype float64"):
        program(x, sw.zeros((3, 4)))
    with pytest.raises(TypeError, match="takes 2 arguments"):
        program(x)
    with pytest.raises(TypeError, match=r"takes \(x, y\), not \(_, z=\)"):
        program(x, z=x)
    with pytest.raises(TypeError, match="cannot be a number"):
        program(x, 1.0)
    assert program(y=[[1, 2, 3, 4]], x=numbers(1, 4)).shape == (1, 4)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x if x.shape[1] > 3 else -x,
        lambda x: x if x.shape[1] == 1 else -x,
        lambda x: x if x.shape[1] % 2 else -x,
        lambda x: x if x.T[1:].shape[0] else -x,
        lambda x: x if x.shape[1] * 0.5 < 2 else -x,
        lambda x: x / math.sqrt(x.shape[1]),
        lambda x: x[: min(x.shape[1], 3)],
        lambda x: [x for _ in range(x.shape[1])],
        lambda x: list(x.T),
        lambda x: x * len(x.T),
    ],
    ids=itertools.count(),
)
def test_a_branch_on_a_size_names_it(function):
    with pytest.raises(RuntimeError, match="depends on the size 'm', which is not known"):
        sw.export(function, MATRIX)


def test_what_does_not_vary_is_an_integer():
    def body(x, y):
        assert x.shape == y.shape == (x * y).shape
        assert x.T.shape[0] == len(x.T) == 4
        a, b, _, _ = x.T
        return (a + b) / math.sqrt(x.sum(axis=0).size)

    x = numbers(3, 4)
    np.testing.assert_array_equal(sw.export(body, ROWS, ROWS)(x, x), (x[:, 0] + x[:, 1]) / 2)


def test_an_assumed_equality_is_checked():
    def body(x):
        assert x[:5_000_000].shape == x.shape
        return x[:1]

    program = sw.export(body, sw.Spec("n", sw.bool))
    assert program(sw.ones(3, sw.bool)).tolist() == [True]
    with pytest.raises(ValueError, match="n=5000001: .* equal, but they are 5000000 and 5000001"):
        program(sw.broadcast_to(sw.asarray(True), (5_000_001,)))


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda x: sw.unstack(x), RuntimeError, "number of its results depends on the sizes"),
        (lambda x: x + sw.ones(3), ValueError, "with n=12 and all other sizes"),
        (lambda x: x.strides, RuntimeError, "any strides"),
        (lambda x: sw.nonzero(x), RuntimeError, "depends on the values"),
        (lambda x: x * float(x[0, 0]), RuntimeError, "cannot read an array"),
        (lambda x: x + np.random.default_rng().normal(), RuntimeError, "numpy.random"),
        (lambda x: {"a": object()}, TypeError, "'a' is a object"),
        (lambda x: x + (x.shape[0] + 2**62) * 2, OverflowError, "does not fit"),
        (lambda x: x + 1 // (x.shape[0] - x.shape[0]), ValueError, "divided by zero"),
    ],
    ids=itertools.count(),
)
def test_refusals(function, error, words):
    with pytest.raises(error, match=words):
        sw.export(function, ROWS)


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (("n + 1",), "letters, digits"),
        ((-1,), "from 0 up"),
        ((None,), "neither a name"),
        ((1,) * 33, "rank"),
    ],
)
def test_bad_specs(shape, words):
    with pytest.raises(ValueError, match=words):
        sw.export(lambda x: x, sw.Spec(shape, sw.float32))


def test_pythons_state_is_refused_and_left_alone():
    class Counter:
        def __init__(self):
            self.total, self.calls = sw.zeros(4, sw.float32), 0

        def rebind(self, x):
            self.total = self.total + x.sum(axis=0)

        def count(self, x):
            self.calls += 1

        def add(self, x):
            self.total += x.sum(axis=0)

    counter = Counter()
    total = counter.total
    with pytest.raises(RuntimeError, match="rebind changes 'total'"):
        sw.export(counter.rebind, ROWS)
    with pytest.raises(RuntimeError, match="count changes 'calls'"):
        sw.export(counter.count, ROWS)
    add = sw.export(counter.add, ROWS)
    assert counter.total is total
    assert counter.calls == 0
    assert total.tolist() == [0] * 4
    assert add(sw.ones((3, 4), sw.float32)) is None
    add(sw.ones((2, 4), sw.float32))
    assert total.tolist() == [5] * 4


def test_nests_numbers_and_names():
    Pair = collections.namedtuple("Pair", "left right")

    def step(state, rate, count, position, *, mode):
        assert mode == "fast"
        left, right = state["pair"]
        head = left[:count] * rate + position
        return {"pair": Pair(head, right), "count": 2 * count, "half": count / 2, "more": [None, 3]}

    index = sw.Spec((), sw.int32)
    program = sw.export(step, {"pair": (N, sw.ones(2))}, 0.5, int, index, mode="fast")
    assert program.parameters == {
        "state.pair.0": N,
        "state.pair.1": sw.Spec((2,), sw.float64),
        "rate": float,
        "count": int,
        "position": index,
    }
    assert repr(program).startswith(
        "<program step(state.pair.0: float32(n,), state.pair.1: float64"
    )
    state = {"pair": [sw.arange(5, dtype=sw.float32), sw.zeros(2)]}
    got = program(state, 2, 3, np.int64(10), mode="fast")
    assert got.pop("pair").left.tolist() == [10, 12, 14]
    assert got == {"count": 6, "half": 1.5, "more": [None, 3]}
    with pytest.raises(ValueError, match="'mode' was fixed at 'fast' by export, but is 'slow'"):
        program(state, 2.0, 3, 1, "slow")
    with pytest.raises(TypeError, match=r"'state' must be a dict with the keys \['pair'\]"):
        program({}, 2.0, 3, 1, "fast")
    with pytest.raises(TypeError, match="count: int cannot be a float"):
        program(state, 2.0, 3.0, 1, "fast")


def test_programs_within_traces():
    scale = sw.asarray([2.0], dtype=sw.float32)
    inner = sw.export(lambda x, y, k, rate: (x + y)[:k] * scale * rate / x.size, N, N, int, float)

    def outer(xp, x):
        if xp is np:
            return (x[1:] + x[:-1])[: x.size // 2] * 2 * 3 / (x.size - 1)
        return inner(x[1:], x[:-1], x.size // 2, 3)

    program, fused = exported(outer, N), sw.fuse(lambda x: outer(sw, x))
    for n in (2, 5, 5, 8):
        check(program, outer, numbers(n))
        check(fused, outer, numbers(n))
    assert fused.cache_info() == (3, 3, None)
    assert len(sw.explain(program, numbers(5))) == 1
    with pytest.raises(ValueError, match="n=4, m=5: expect_equal"):
        sw.export(lambda x, y: inner(x, y, 1, 1.0), N, sw.Spec("m", sw.float32))(
            numbers(4), numbers(5)
        )


def test_a_kernels_grid_may_be_a_size(device):
    @sw.kernel
    def reverse(x, y, n):
        i = sw.global_id(0)
        y[n - 1 - i] = x[i]

    def body(x):
        y = sw.empty_like(x)
        reverse(x, y, x.size, grid=x.shape)
        return y

    program = sw.export(body, N)
    for n in (0, 3, 70):
        assert program(sw.asarray(numbers(n), device=device)).tolist() == numbers(n)[::-1].tolist()


def test_weights_tie_a_program_to_their_device():
    w = sw.ones(4, sw.float32, device="local-sync")
    program = sw.export(lambda x: x * w + sw.arange(4, dtype=x.dtype, device=x.device), ROWS)
    assert program(numbers(1, 4)).device.name == w.device.name
    w[:] = 0
    assert program(numbers(1, 4)).tolist() == [[0, 1, 2, 3]]
    with pytest.raises(ValueError, match="mixes the devices"):
        program(sw.ones((1, 4), sw.float32, device="local-task"))


def test_host_code_is_refused():
    axpy = axpy_for("local-task")
    with pytest.raises(NotImplementedError, match="code of the host's cannot be exported"):
        sw.export(lambda x: axpy(x, x, 3.0, 2, grid=x.size), N)


def test_another_rank_is_refused_also_within_a_trace():
    def body(x):
        y = sw.squeeze(x)
        return y.sum(axis=y.ndim - 2)

    program, x = sw.export(body, sw.Spec(("n", 2, 3), sw.float32)), sw.asarray(numbers(1, 2, 3))
    for call in (program, sw.fuse(program), sw.fuse(lambda x: program(x) + 1)):
        with pytest.raises(ValueError, match=r"shape \(2, 3\), but had rank 3"):
            call(x)


@pytest.mark.parametrize("example", [sw.Spec((), sw.int64), np.int64(0)], ids=["array", "scalar"])
def test_scalars_stay_values(example):
    def advance(t):
        t += 1
        return t[()]

    program, history = sw.export(advance, example), [sw.arange(1).sum()]
    for _ in range(3):
        history.append(program(history[-1]))
    last = history[-1]
    last += 1
    assert [t.item() for t in history] == [0, 1, 2, 3]


def test_arrays_of_rank_0_stay_arrays():
    def advance(t):
        t += 1
        return t

    program, t = sw.export(advance, sw.Spec((), sw.int64)), np.asarray(0)
    result = program(t)
    result += 1
    assert t == 2


def test_sizes_and_floats_pass_for_pythons_own():
    def body(x, rate):
        assert isinstance(x.shape[0], int)
        assert isinstance(rate, float)
        assert isinstance(1 / x.size, float)
        assert not isinstance(x.sum(), int | float)
        return x

    assert sw.export(body, N, float)([2], 1.0).tolist() == [2]


def choose(xp, flag, if_true, if_false):
    return sw.cond(flag, if_true, if_false) if xp is sw else (if_true if flag else if_false)()


@pytest.mark.parametrize(
    "body",
    [
        lambda xp, x: choose(xp, x.size > 0, x.max, x.sum),
        lambda xp, x: choose(xp, x.size < 8, lambda: xp.pad(x, (0, 8 - x.size)), lambda: x[:8]),
        lambda xp, x: choose(
            xp, x.size % 2 == 0, lambda: x.reshape(-1, 2), lambda: x[1:].reshape(-1, 2)
        ),
    ],
    ids=["empty", "pad or cut", "pairs"],
)
def test_only_the_chosen_branch_must_suit_the_sizes(body, tmp_path):
    def scaled(xp, x):
        return body(xp, x) * (x * 2).size + x[:20].size

    sw.save(tmp_path / "f.stridewise", exported(scaled, N))
    program = sw.load(tmp_path / "f.stridewise")
    for n in (0, 1, 2, 7, 8, 9, 30):
        check(program, scaled, numbers(n))


def test_branches_of_other_dtypes_are_named():
    with pytest.raises(TypeError, match="float32 of rank 1, but if_false returns bool"):
        sw.export(lambda x: sw.cond(x.sum() > 0, lambda: x * 2, lambda: x > 0), N)


def test_a_named_tuple_keeps_its_class():
    class Span(collections.namedtuple("Span", "low high")):
        __slots__ = ()

        def width(self):
            return self.high - self.low

    assert sw.export(lambda span: span.width(), Span(N, N))(Span([1], [4])).tolist() == [3]


def test_a_list_of_floats_is_not_cut_to_integers():
    program = sw.export(lambda x: x + 1, sw.Spec("n", sw.int32))
    assert program([1, 2]).tolist() == [2, 3]
    assert program([]).tolist() == []
    with pytest.raises(TypeError, match="cannot have the dtype float64"):
        program([1.5])


def test_what_the_body_moves_starts_anew_in_each_call():
    bias = sw.zeros(1, sw.float32, device="local-sync")

    def body(x):
        moved = bias.to_device(x.device)
        moved += x.sum()
        return moved

    program = sw.export(body, N, device="local-task")
    assert [program([1]).item() for _ in range(3)] == [1, 1, 1]


def test_no_placeholder_stays_in_a_cache():
    @functools.cache
    def table():
        return (sw.arange(3, dtype=sw.float32),)

    def body(x):
        return x[:, None] + table()[0]

    for call in (sw.export(body, N), sw.export(body, N), body):
        assert call(sw.ones(1, sw.float32)).tolist() == [[1, 2, 3]]
