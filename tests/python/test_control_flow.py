"""while_loop, fori_loop and cond, eager and fused, against the plain loop and `if` in NumPy."""

import collections
import dataclasses
import functools
import itertools
import time
import types

import numpy as np
import pytest
import scipy.linalg

import stridewise as sw
from queue_support import held
from support import ROOT, VALIDATING, Counters, assert_same, run_python, upload


def plain_while_loop(keep_going, body, state):
    while keep_going(state):
        state = body(state)
    return state


def plain_fori_loop(start, stop, body, state):
    for i in range(start, stop):
        state = body(i, state)
    return state


def plain_cond(flag, if_true, if_false, *operands):
    return if_true(*operands) if flag else if_false(*operands)


PLAIN = types.SimpleNamespace(
    while_loop=plain_while_loop,
    fori_loop=plain_fori_loop,
    cond=plain_cond,
    **{name: getattr(np, name) for name in ("copy", "cumsum", "sum", "where", "zeros_like")},
)
MODES = {"eager": lambda function: function, "fused": sw.fuse}


@pytest.fixture(params=MODES)
def mode(request):
    return MODES[request.param]


def assert_as_plain(function, call, hosts, device, note=""):
    """Compares the results, the arguments, and then all again after a write to each result.

    `function` takes a namespace first, and `call` is the same for ours.
    """
    ours = [upload(x, device) if isinstance(x, np.ndarray) else x for x in hosts]
    theirs = [x.copy() if isinstance(x, np.ndarray) else x for x in hosts]
    actual, expected = call(*ours), function(PLAIN, *theirs)
    pairs = list(zip([*actual, *ours], [*expected, *theirs], strict=True))
    for written in range(len(actual) + 1):
        for one, other in pairs:
            assert_same(one, other, note)
        if written < len(actual) and np.ndim(expected[written]) > 0:
            actual[written][...] += 1
            expected[written][...] += 1


def in_place(xp, n, a, b):
    def body(i, u):
        u[1:-1] = u[2:] - u[:-2] + i
        return u

    return (xp.fori_loop(0, n, body, a),)


def ping_pong(xp, n, a, b):
    def body(i, state):
        source, target = state
        target[1:-1] = source[2:] + source[:-2]
        return target, source

    return xp.fori_loop(0, n, body, (a, b))


def write_then_replace(xp, n, a, b):
    def body(i, u):
        u[0] = 7
        return u + b

    return (xp.fori_loop(0, n, body, a),)


def one_array_in_two_slots(xp, n, a, b):
    def body(i, state):
        state[0][1:] = state[1][:-1] * 2
        new = state[1] + 1
        return new, new

    return xp.fori_loop(0, n, body, (a, a))


def previous_and_current(xp, n, a, b):
    return xp.fori_loop(-1, n - 1, lambda i, state: (state[1], state[0] + state[1] * i), (a, b))


def closed_over(xp, n, a, b):
    total = xp.zeros_like(a)

    def body(i, u):
        b[i] = u[0] + total[0]
        total[...] += u
        return b

    return xp.fori_loop(0, n, body, a), b * 2


def state_in_a_view(xp, n, a, b):
    def body(i, u):
        u += b[::2]
        return u

    return (xp.fori_loop(0, n, body, a[::-2]),)


def view_replaced(xp, n, a, b):
    return (xp.fori_loop(0, n, lambda i, u: u * 2, a[::2]),)


def written_afterwards(xp, n, a, b):
    before = a + 1
    u = xp.fori_loop(0, n, lambda i, state: state[::-1], (a, b))[0]
    u[0] = 99
    return before, a + b


def choice_of_arrays(xp, n, a, b):
    def bump(u):
        u += 1
        return u

    return (xp.cond(xp.sum(a) * 0 + n > 1, bump, lambda u: b, a),)


def nested(xp, n, a, b):
    def outer(i, u):
        def inner(j, v):
            return xp.cond(xp.sum(v) % 2 == 0, lambda: v + i, lambda: v * 3 + j)

        u = xp.fori_loop(0, i + 1, inner, u)
        return xp.while_loop(lambda v: xp.sum(v) > 500, lambda v: v // 2, u)

    return (xp.fori_loop(0, n, outer, a),)


CASES = [
    in_place,
    ping_pong,
    write_then_replace,
    one_array_in_two_slots,
    previous_and_current,
    closed_over,
    state_in_a_view,
    view_replaced,
    written_afterwards,
    choice_of_arrays,
    nested,
]


def check_case(case, mode, device):
    call = mode(functools.partial(case, sw))
    for n in (0, 1, 2, 5):
        arrays = np.arange(6, dtype=np.int32), np.arange(10, 16, dtype=np.int32)
        assert_as_plain(case, call, (n, *arrays), device, f"{n} steps")


@pytest.mark.parametrize("case", CASES)
def test_writes_reach_what_they_reach_in_the_plain_loop(case, mode, cpu_or_gpu):
    check_case(case, mode, cpu_or_gpu)


def test_every_driver(device):
    check_case(ping_pong, sw.fuse, device)
    halve = sw.fuse(lambda x: sw.while_loop(lambda x: x > 1, lambda x: x // 2, x))
    assert halve(sw.asarray(1000, device=device)).item() == 1


class RandomProgram:
    """Statements over a few variables, each of which names a vector. They write and rebind them."""

    def __init__(self, rng, depth=0):
        kinds = ["new", "alias", "add", "shift", "element", "scan", "outer"]
        kinds += ["for", "while", "cond"] * (depth < 2)
        self.statements = []
        for _ in range(rng.integers(1, 5)):
            kind = kinds[rng.integers(len(kinds))]
            count = {"for": 1, "while": 1, "cond": 2}.get(kind, 0)
            bodies = [RandomProgram(rng, depth + 1) for _ in range(count)]
            self.statements.append((kind, *rng.integers(3, size=4).tolist(), bodies))

    def __repr__(self):
        return repr(self.statements)

    def run(self, xp, i, variables, outer):
        v = list(variables)
        for kind, a, b, c, n, bodies in self.statements:
            if kind == "new":
                v[a] = v[b] * 3 + v[c] + i
            elif kind == "alias":
                v[a], v[b] = v[b], v[c]
            elif kind == "add":
                v[a] += v[b] + 1
            elif kind == "shift":
                v[a][1:] = v[b][:-1] - v[c][1:]
            elif kind == "element":
                v[a][i] = v[b][n] + 1
            elif kind == "scan":
                v[a] = v[b].cumsum(dtype=v[b].dtype)
            elif kind == "outer":
                v[a] = outer[b]
            else:
                v = self.run_control(xp, i, v, kind, (v[a].sum() + n) % 4, bodies)
        return v

    @staticmethod
    def run_control(xp, i, v, kind, count, bodies):
        outer, first = tuple(v), bodies[0]
        if kind == "for":
            return xp.fori_loop(0, count, lambda j, state: first.run(xp, j, state, outer), v)
        if kind == "cond":
            if_true, if_false = (functools.partial(body.run, xp, i) for body in bodies)
            return xp.cond(count < 2, if_true, if_false, v, outer)
        step = lambda state: (state[0] + 1, first.run(xp, state[0], state[1], outer))  # noqa: E731
        return xp.while_loop(lambda state: state[0] < count, step, (0, v))[1]


def test_random_programs(cpu_or_gpu, rng, scale):
    for _ in range(scale * (60 if cpu_or_gpu.name.startswith("local") else 4)):
        program, shares = RandomProgram(rng), rng.random() < 0.3

        def function(xp, a, b, c, program=program, shares=shares):
            variables = [a, b * 2, a if shares else c]
            return program.run_control(xp, 1, variables, "for", a.sum() % 4, [program])

        fused = sw.fuse(functools.partial(function, sw))
        for call in (fused, fused, fused, functools.partial(function, sw)):
            arrays = list(rng.integers(-9, 9, (3, 5), np.int32))
            assert_as_plain(function, call, arrays, cpu_or_gpu, repr(program))


Pair = collections.namedtuple("Pair", ["first", "second"])


@dataclasses.dataclass(frozen=True)
class Particle:
    place: sw.Array
    speed: float


def test_the_state_is_any_nest(mode, cpu_or_gpu):
    def body(i, state):
        particle, (count, nothing) = state["particle"], state["pair"]
        moved = Particle(particle.place + particle.speed, particle.speed / 2)
        return {"pair": Pair([count[0] + i], nothing), "particle": moved}

    run = mode(lambda start: sw.fori_loop(0, 4, body, {"particle": start, "pair": Pair([0], None)}))
    for speed in (8.0, 16.0, 32.0):
        state = run(Particle(sw.full(2, speed, sw.float32, device=cpu_or_gpu), speed))
        assert list(state) == ["particle", "pair"] and type(state["pair"]) is Pair
        assert_same(state["particle"].place, np.full(2, 2.875 * speed, np.float32))
        assert (state["pair"].first[0].item(), state["pair"].second) == (6, None)
    assert mode is not sw.fuse or run.cache_info() == (2, 2, None)


def numbers_adapt(xp, x, k):
    def body(i, state):
        y, m, total, weight = state
        y = xp.where(y > i, y * (i + 1) * 0.5, y + i) + weight
        m += i
        m[i] = -i
        return y, m * 2 - i % 2, total + x[i], weight / 2

    return xp.fori_loop(0, 3, body, (x, k, 0, 1.0))[:3]


def test_the_counter_and_numbers_adapt_as_python_numbers_do(mode, cpu_or_gpu):
    arrays = np.float32([0.5, 1.25, 3]), np.int16([1, 2, 3])
    assert_as_plain(numbers_adapt, mode(functools.partial(numbers_adapt, sw)), arrays, cpu_or_gpu)


def test_numbers_go_to_the_device_of_the_arrays_that_they_meet(mode, cpu_or_gpu):
    x = sw.arange(4, dtype=sw.float32, device=cpu_or_gpu)
    two = sw.fori_loop(0, 2, lambda i, count: count + 1, 0)
    add = mode(lambda k: sw.fori_loop(0, k * 2, lambda i, s: s + x[i] * i.astype(sw.float32), k))
    assert_same(add(two), np.float32(16))
    scale = mode(lambda x: sw.fori_loop(1, 3, lambda i, s: s * (sw.sqrt(4.0) * i > 2), x + two))
    assert scale(x).tolist() == [0] * 4


def test_a_comparison_does_not_wrap_the_counter(mode):
    count = mode(lambda k: sw.fori_loop(250, 260, lambda i, n: n + sw.sum(k < i), 0))
    assert count(sw.asarray([255], dtype=sw.uint8)).item() == 4


def test_a_branch_may_return_a_number(mode, cpu_or_gpu):
    for choose in (
        mode(lambda x: sw.cond(sw.sum(x) > 0, lambda: sw.max(x), lambda: 0) * x),
        mode(lambda x: sw.cond(sw.sum(x) <= 0, lambda: 0, lambda: sw.max(x)) * x),
    ):
        assert_same(choose(upload(np.float32([1, 2]), cpu_or_gpu)), np.float32([2, 4]))
        assert_same(choose(upload(np.float32([1, -2]), cpu_or_gpu)), np.float32([0, -0.0]))


def test_a_python_flag_runs_one_branch(mode):
    calls = []
    choose = mode(lambda flag, x: sw.cond(flag, lambda: calls.append(1) or x, lambda: x[:1]))
    assert [choose(flag, sw.ones(3)).shape for flag in (True, False, True)] == [(3,), (1,), (3,)]
    assert calls == [1, 1]


def test_a_kernel_takes_the_counter(mode, cpu_or_gpu):
    add = sw.kernel("def add(x, i):\n    x[sw.global_id(0)] += i[()]\n")
    x = sw.zeros(3, sw.int64, device=cpu_or_gpu)
    mode(lambda: sw.fori_loop(0, 5, lambda i, _: add(x, i, grid=3), None))()
    assert x.tolist() == [10, 10, 10]


def test_a_kernel_reads_a_copy_only_if_it_writes_the_same_array(cpu_or_gpu):
    shift = sw.kernel("def shift(y, x):\n    i = sw.global_id(0)\n    y[i + 1] = x[i] + 1\n")

    @sw.fuse
    def run(a, b):
        sw.fori_loop(0, 2, lambda i, state: shift(*state, grid=3) or state[::-1], (a, b))

    a, b = (sw.zeros(4, sw.int32, device=cpu_or_gpu) for _ in range(2))
    run(a, b)
    assert (a.tolist(), b.tolist()) == ([0, 1, 1, 1], [0, 1, 2, 2])
    run(b, b[...])
    assert b.tolist() == [0, 1, 2, 3]
    assert len(sw.explain(run, b, b[...])) == len(sw.explain(run, a, b)) + 1


def test_a_changing_bound_needs_no_new_trace():
    total = sw.fuse(lambda x, n: sw.fori_loop(1, n + 1, lambda i, x: x + i, x))
    for n in (3, 4, 0, -5, 100, 3):
        assert total(sw.zeros(()), n).item() == sum(range(1, n + 1))
    assert total.cache_info() == (2, 2, None)


def test_an_array_bound_is_read_once(mode, cpu_or_gpu):
    def run(n):
        def body(i, count):
            n[...] += 1
            return count + 1

        return sw.fori_loop(sw.astype(-n, sw.int8), n, body, 0)

    n = sw.full((), 3, sw.int16, device=cpu_or_gpu)
    assert (mode(run)(n).item(), n.item()) == (6, 9)


def test_a_flag_is_read_beside_a_large_result():
    """The pool rounds the result's block up, and a small temporary may lie in the spare bytes."""

    def function(x):
        y = x * 2
        top = sw.cond(x[0] > 0, lambda: sw.max(y), lambda: 0)
        return sw.sort(x[:4])[0] + top + x

    assert_same(sw.fuse(function)(sw.ones(70_000, sw.int32)), np.full(70_000, 4, np.int32))


def test_conjugate_gradients_of_the_documentation(cpu_or_gpu, rng):
    page = (ROOT / "docs" / "control-flow.md").read_text(encoding="utf-8")
    (example,) = [x for x in page.split("```python\n") if "def conjugate_gradients" in x]
    scope = {"sw": sw}
    exec(example.partition("\n\n\n")[0], scope)
    solve = scope["conjugate_gradients"]
    steps = []
    for tolerance in (1e-3, 1e-12):
        factor = rng.normal(size=(40, 40))
        a, b = factor @ factor.T + 40 * np.eye(40), rng.normal(size=40)
        x, taken = solve(upload(a, cpu_or_gpu), upload(b, cpu_or_gpu), tolerance)
        exact = scipy.linalg.solve(a, b, assume_a="pos")
        error = np.linalg.norm(np.asarray(x) - exact) / np.linalg.norm(exact)
        assert error <= np.linalg.cond(a) * tolerance
        steps.append(taken.item())
    assert 0 < steps[0] < steps[1] < 40 and solve.cache_info().traces == 1


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (
            lambda x: sw.fori_loop(0, 2, lambda i, s: {"u": s["u"][1:]}, {"u": x}),
            ValueError,
            r"state\['u'\], the body is given int32 of shape \(3,\), but .* \(2,\)|array 0.*\(2,\)",
        ),
        (
            lambda x: sw.fori_loop(0, 2, lambda i, s: (s[0], s[1] * 0.5), (x, x)),
            TypeError,
            r"state\[1\], the body is given int32 of shape \(3,\), but it returns float64",
        ),
        (lambda x: sw.fori_loop(0, 2, lambda i, s: [s], x), TypeError, r"array, but .*list\(array"),
        (lambda x: sw.fori_loop(0, 2, lambda i, s: None, x), TypeError, "but it returns None"),
        (lambda x: sw.fori_loop(0, 2, lambda i, s: s, [x, "a"]), TypeError, r"state\[1\] must be"),
        (lambda x: sw.fori_loop(0, 2.0, lambda i, s: s, x), TypeError, "stop must be an integer"),
        (lambda x: sw.fori_loop(x, 2, lambda i, s: s, x), TypeError, "start must be one integer"),
        (lambda x: sw.fori_loop(0, 2, x, x), TypeError, "body must be a function"),
        (lambda x: sw.while_loop(lambda s: s > 0, lambda s: s, x), ValueError, "one element"),
        (lambda x: sw.cond(x > 0, lambda: x, lambda: x), ValueError, "cond: .*one element"),
    ],
)
def test_bad_calls_are_named(call, kind, words, mode):
    with pytest.raises(kind, match=words):
        mode(call)(sw.ones(3, sw.int32))


def test_traced_branches_must_agree():
    x = sw.ones(3)
    with pytest.raises(ValueError, match=r"if_true returns float64 of shape \(3,\), but .*\(2,\)"):
        sw.fuse(lambda x: sw.cond(x[0] > 0, lambda: x, lambda: x[1:]))(x)
    with pytest.raises(TypeError, match=r"if_true returns array, but if_false returns tuple"):
        sw.fuse(lambda x: sw.cond(x[0] > 0, lambda: x, lambda: (x,)))(x)


def test_a_bound_past_the_limit_is_refused():
    with pytest.raises(OverflowError, match=r"2\*\*53"):
        sw.fuse(lambda x: sw.fori_loop(2**53, 2**53 + 2, lambda i, x: x + i, x))(sw.ones(1))


steps_taken = 0
outside = types.SimpleNamespace(
    log=[], count=0, rng=np.random.default_rng(0), numbers=itertools.count()
)


def counts_in_a_global(i, x):
    global steps_taken
    steps_taken += 1
    return x


def counts_in_a_closure(x):
    count = 0

    def body(i, x):
        nonlocal count
        count += 1
        return x + count

    return sw.fori_loop(0, 3, body, x)


def changes(make, change):
    def function(x):
        own = make()
        return sw.fori_loop(0, 3, lambda i, x: (change(own), x)[1], x)

    return function


def appends_before_and_within(x):
    outside.log.append(0)
    return sw.while_loop(lambda x: outside.log.append(1) or x[0] < 0, lambda x: x, x)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: sw.fori_loop(0, 3, counts_in_a_global, x), "changes 'steps_taken'"),
        (counts_in_a_closure, "changes a nonlocal variable"),
        (changes(list, lambda own: own.append(1)), "changes a list"),
        (changes(lambda: {"a": [{}]}, lambda own: own["a"][0].update(b=1)), "changes a dict"),
        (changes(lambda: np.zeros(2), lambda own: own.fill(1)), "changes a ndarray"),
        (changes(lambda: iter([1, 2, 3]), next), "uses a list_iterator"),
        (changes(int, lambda _: outside.log.append(1)), "it changes a list"),
        (changes(int, lambda _: setattr(outside, "count", 1)), "changes 'count'"),
        (changes(int, lambda _: outside.rng.normal()), "calls numpy.random"),
        (changes(int, lambda _: next(outside.numbers)), "count"),
        (changes(int, lambda _: time.time()), "calls time.time"),
        (appends_before_and_within, "keep_going .* changes a list"),
        (lambda x: sw.cond(x[0] > 0, lambda: outside.log.append(x), int), "if_true .* a list"),
    ],
)
def test_a_traced_body_may_not_change_python_state(function, words):
    x = sw.ones(2)

    def writes_first():
        x[...] = 5
        try:
            function(x)
        except RuntimeError:
            return

    with pytest.raises(RuntimeError, match=f"runs only once .*{words}|{words}.*Keep what"):
        sw.fuse(writes_first)()
    assert (x.tolist(), steps_taken, outside.log, outside.count) == ([1, 1], 0, [], 0)


def test_python_state_may_change_around_a_loop():
    model = types.SimpleNamespace(rate=0.0, log=[], table=np.arange(3.0))

    @sw.fuse
    def step(x):
        model.rate += 1
        model.log.append(x)

        def body(i, x):
            terms = [x]
            terms.append(model.rate * sw.asarray(model.table))
            return terms[0] + terms[1]

        return sw.fori_loop(0, 2, body, x)

    assert [step(sw.zeros(3))[1].item() for _ in range(4)] == [2, 4, 6, 8]
    assert len(model.log) == 4 and step.cache_info() == (2, 2, None)


def test_a_traced_body_may_not_write_on_another_device():
    def function(x):
        count = sw.zeros(2, device="local-sync")
        sw.fori_loop(0, 3, lambda i, x: (sw.add(count, 1, out=count), x)[1], x)
        return x + count.to_device(x.device)

    x = sw.ones(2, device="local-task")
    assert function(x).tolist() == [4, 4]
    with pytest.raises(RuntimeError, match="writes to an array on another device"):
        sw.fuse(function)(x)


def test_a_change_to_shared_memory_before_a_loop_of_no_steps_is_kept(mode):
    def function(x):
        host = np.zeros(2)
        shared = sw.asarray(host)
        host += 1
        sw.fori_loop(0, 0, lambda i, _: x.fill(shared), None)
        return x + shared

    assert mode(function)(sw.ones(2)).tolist() == [2, 2]


def test_an_array_may_not_leave_its_region():
    @functools.cache
    def constant():
        return sw.ones(2) * 2

    with pytest.raises(RuntimeError, match="loop"):
        sw.fuse(lambda x: sw.fori_loop(0, 2, lambda i, x: x * constant(), x) + constant())(
            sw.ones(2)
        )


def test_a_write_that_would_miss_the_callers_view_is_refused():
    def write_to_state(x):
        def body(i, u):
            u[0] = 7
            return u * 2

        return sw.fori_loop(0, 2, body, x[::2])

    def write_to_original(x):
        def body(i, u):
            x[0] = 7
            return u * 2

        return sw.fori_loop(0, 2, body, x[::2])

    for function in (write_to_state, write_to_original):
        with pytest.raises(RuntimeError, match="Pass it through copy"):
            sw.fuse(function)(sw.ones(6))


def test_a_state_whose_strides_change_at_each_step(cpu_or_gpu):
    x = np.arange(4, dtype=np.int32).reshape(2, 2)
    turn = sw.fuse(lambda x: sw.fori_loop(0, 203, lambda i, x: x.T[::-1], x))
    assert_same(turn(upload(x, cpu_or_gpu)), np.rot90(x, 203))


def test_a_bad_index_in_any_step_is_reported(cpu_or_gpu):
    total = sw.fuse(lambda x, k: sw.fori_loop(0, 300, lambda i, s: s + x[k[i]], x[0] * 0))
    x, k = sw.ones(4, device=cpu_or_gpu), sw.zeros(300, sw.int32, device=cpu_or_gpu)
    assert total(x, k).item() == 300
    for step in (0, 150, 299):
        k[step] = 9
        with pytest.raises(IndexError, match="index 9 is outside"):
            total(x, k).item()
        k[step] = 0
    assert total(x, k).item() == 300


def test_a_bad_index_ends_a_while_loop(cpu_or_gpu):
    search = sw.fuse(lambda x: sw.while_loop(lambda k: x[k] > 0, lambda k: k + 1, 0))
    with pytest.raises(IndexError, match="index 4 is outside"):
        search(sw.ones(4, device=cpu_or_gpu))


@pytest.mark.drivers("vulkan")
def test_a_counted_loop_does_not_wait_for_the_device(device):
    total = sw.fuse(lambda x: sw.fori_loop(0, 40, lambda i, s: s + x[i], x[0] * 0))
    x = sw.arange(40, device=device)
    assert total(x).item() == 780
    with held(device):
        result = total(x)
    assert result.item() == 780


@pytest.mark.drivers("local-task")
def test_a_million_steps_compile_once_and_hold_two_buffers(device):
    steps = 20_000 if VALIDATING else 1_000_000
    run = sw.fuse(lambda x, n: sw.fori_loop(0, n, lambda i, x: x + i, x))
    x = sw.zeros(16, sw.int64, device=device)
    for n in (2, 3):
        run(x, n)
    counters = Counters(device)
    assert run(x, steps).tolist() == [steps * (steps - 1) // 2] * 16
    assert counters["dispatches"] == steps
    assert counters["compiled_kernels"] == 0 and counters["allocations"] <= 2


def test_a_swap_copies_nothing():
    a, b = sw.ones(64, sw.int32), sw.ones(64, sw.int32)
    (kernel,) = sw.explain(ping_pong, sw, 5, a, b)
    assert kernel["summary"].startswith("in fori_loop's body; reads result 0 ")
    assert len(sw.explain(previous_and_current, sw, 5, a, b)) == 1


def test_a_program_loops_over_a_size(cpu_or_gpu):
    def running_maxima(x):
        def body(i, state):
            highest = sw.maximum(state[0], x[i])
            state[1][i] = sw.cond(highest > 2, lambda: highest, lambda: x.shape[0])
            return highest, state[1]

        return sw.fori_loop(0, x.shape[0], body, (0, sw.empty_like(x)))[1]

    program = sw.export(running_maxima, sw.Spec(("n",), sw.float32), device=cpu_or_gpu)
    for values, expected in [([], []), ([1, 4, 3], [3, 4, 4]), ([2, 1, 7, 5, 9], [5, 5, 7, 7, 9])]:
        assert_same(program(upload(np.float32(values), cpu_or_gpu)), np.float32(expected))


def test_ctrl_c_stops_a_loop(cpu_or_gpu):
    printed = run_python(f"""
        import signal
        import stridewise as sw

        x = sw.ones(4, device="{cpu_or_gpu.name}")
        endless = lambda n: sw.while_loop(lambda x: x[0] > 0 * n, lambda x: x * 1, x * n)
        counted = lambda n: sw.fori_loop(0, n * 10**15, lambda i, x: x * 1, x)
        idle = lambda n: sw.fori_loop(0, n * 10**15, lambda i, x: x, x)
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        for function in map(sw.fuse, (endless, counted, idle)):
            for n in (0, -1):
                function(n)
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.1)
                function(1)
            except KeyboardInterrupt:
                print((x + 1).tolist())
    """)
    assert printed == "[2.0, 2.0, 2.0, 2.0]\n" * 3


def test_a_chain_of_choices_traces_in_good_time():
    def chain(depth, x):
        return sw.cond(x[0] > depth, lambda: depth, lambda: chain(depth - 1, x)) if depth else x[0]

    assert sw.fuse(lambda x: chain(20, x))(sw.full(1, 7.5)).item() == 7


def test_a_long_loops_fault_is_reported_once(cpu_or_gpu):
    @sw.fuse
    def total(x, n):
        return sw.fori_loop(0, n, lambda i, s: s + x[i], x[0] * 0)

    x = sw.ones(10, sw.float32, device=cpu_or_gpu)
    with pytest.raises(IndexError):
        total(x, 3000).item()
    assert total(x, 10).item() == 10
