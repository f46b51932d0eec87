"""Fused functions: tracing, arguments and results, and what they save."""

import collections
import functools
import gc
import inspect
import math
import traceback
import weakref

import numpy as np
import pytest
import torch

import stridewise as sw
from support import Counters, assert_same, upload

Point = collections.namedtuple("Point", "x y")


def test_softmax(device, rng):
    @sw.fuse
    def softmax(x):
        e = sw.exp(x - sw.max(x, axis=1, keepdims=True))
        return e / sw.sum(e, axis=1, keepdims=True)

    x = rng.normal(size=(33, 1025)).astype(np.float32)
    e = np.exp(x.astype(np.float64))
    np.testing.assert_allclose(softmax(upload(x, device)), e / e.sum(1, keepdims=True), rtol=2e-6)


def test_nearest_neighbours(device, rng):
    def nearest(xp, points, centres):
        return xp.argmin(xp.sum(xp.square(points[:, None] - centres), axis=-1), axis=1)

    points, centres = (rng.integers(17, size=(n, 24)).astype(np.float32) for n in (1501, 40))
    fused = sw.fuse(functools.partial(nearest, sw))
    assert_same(
        fused(upload(points, device), upload(centres, device)), nearest(np, points, centres)
    )


def test_one_trace_for_each_signature(device):
    scale = sw.fuse(lambda x, factor: x * factor)
    x = sw.ones(4, sw.float32, device=device)
    for traces, array, factor in [
        (1, x, 2.0),
        (1, x + 1, -0.5),
        (2, x, 1),
        (3, x, True),
        (4, x, 2),
        (5, x[1:], 2.0),
        (6, sw.ones(4, sw.int8, device=device), 2.0),
        (6, x, 1),
        (6, x[::-1], 3.0),
    ]:
        assert_same(scale(array, factor), np.asarray(array) * factor)
        assert scale.cache_info().traces == traces


def test_one_function_serves_each_device(device):
    double = sw.fuse(lambda x: x + x)
    for place in (sw.Device("local-sync"), device, sw.Device("local-task"), device):
        result = double(sw.ones(2, device=place))
        assert (result.device, result.tolist()) == (place, [2, 2])


def test_floats_are_run_time_values(device, rng):
    def step(x, rate, bias):
        return x * (1 - rate * rate / 3) + bias, x > rate

    fused = sw.fuse(step)
    x = rng.random(100, np.float32)
    array = upload(x, device)
    fused(array, 0.0, bias=0.0)
    counters = Counters(device)
    for rate in (0.1, 1 / 3, -0.0, 1e10, math.inf, math.nan):
        for actual, expected in zip(fused(array, rate, bias=0.7), step(x, rate, 0.7), strict=True):
            assert_same(actual, expected)
    assert (fused.cache_info().traces, counters["compiled_kernels"]) == (1, 0)


def test_numpy_scalars_act_as_in_an_eager_call(device):
    fused = sw.fuse(lambda x, n, factor: x[:n] * n * factor)
    x = np.arange(4, dtype=np.int8)
    for factor in (np.float32(0.1), np.float32(0.2)):
        assert_same(fused(upload(x, device), np.int16(3), factor), x[:3] * np.int16(3) * factor)
    assert fused.cache_info().traces == 1


def test_a_numpy_scalar_does_not_choose_the_device(device):
    captured = sw.asarray([1, 2], sw.int16, device=device)
    fused = sw.fuse(lambda factor: captured * factor)
    for factor in (np.float32(0.1), np.float32(0.2)):
        assert_same(fused(factor), np.array([1, 2], np.int16) * factor)
    assert fused.cache_info().traces == 1
    assert_same(fused(np.complex64(2j)), np.array([2j, 4j], np.complex64))


def test_structure_is_kept(device):
    @sw.fuse
    def rearrange(tree, *, extra):
        return {"tree": tree, 7: [extra, (), 2.5], "sum": tree["point"].x + tree["list"][0][0]}

    one = sw.ones(2, device=device)
    statics = (None, True, -1, 2**64 - 1, "text", sw.int8, device, {})
    for _ in range(2):
        result = rearrange({"point": Point(one, 3), "list": [(one + 1,)]}, extra=statics)
        assert list(result) == ["tree", 7, "sum"]
        assert repr(result[7]) == repr([statics, (), 2.5])
        assert type(result["tree"]["point"]) is Point
        assert result["tree"]["list"][0][0].tolist() == [2, 2]
        assert result["sum"].tolist() == [3, 3]
    assert rearrange.cache_info().traces == 1


def test_structure_is_part_of_the_signature():
    describe = sw.fuse(lambda *args, **kwargs: repr((args, kwargs)))
    for args, kwargs in [
        (((1, 2),), {}),
        (([1, 2],), {}),
        ((Point(1, 2),), {}),
        ((1, 2), {}),
        (((1,), 2), {}),
        (({"a": 1},), {}),
        ((), {"a": 1}),
        ((), {"b": 1}),
        (((),), {}),
        ((1,), {}),
        ((), {}),
    ]:
        assert describe(*args, **kwargs) == repr((args, kwargs))


def test_any_value_passes_through():
    identity = sw.fuse(lambda x: x)
    endless = []
    endless.append(endless)
    for value in (np.ones(2), object(), {1}, [b"bytes"], {0.5: 1}, endless):
        assert identity(value) is value and identity(value) is value
    make = sw.fuse(object)
    assert make() is not make()
    with pytest.raises(TypeError, match="function"):
        sw.fuse(3)


def test_writes_to_arguments(device):
    def diffuse(u, rate):
        u[1:-1] += rate * (u[2:] - 2 * u[1:-1] + u[:-2])

    expected = np.random.default_rng(0).random(50_001, np.float32)
    u, fused = upload(expected, device), sw.fuse(diffuse)
    for _ in range(20):
        assert fused(u, 0.2) is None
        diffuse(expected, 0.2)
    assert_same(u, expected)


def test_aliased_arguments(device):
    def bump(x, y):
        x += 1
        return x * y

    fused = sw.fuse(bump)
    for first, second in [(0, 1), (0, 0), (1, 0), (0, 5)]:
        host = np.arange(10)
        array = upload(host, device)
        assert_same(
            fused(array[first : first + 5], array[second : second + 5]),
            bump(host[first : first + 5], host[second : second + 5]),
        )
        assert_same(array, host)


def test_captured_arrays_are_held_by_reference(device):
    weights, total = sw.ones(3, device=device), sw.zeros((), device=device)

    @sw.fuse
    def accumulate(x):
        total[...] += sw.sum(x * weights)

    accumulate(sw.ones(3, device=device))
    weights *= 10
    accumulate(sw.ones(3, device=device))
    assert (total.item(), accumulate.cache_info().traces) == (33, 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda device: sw.zeros(2, device=device),
        lambda device: sw.asarray([0.0, 0.0], device=device),
    ],
    ids=["zeros", "asarray"],
)
def test_arrays_made_in_the_body_are_fresh_in_each_call(make, device):
    @sw.fuse
    def fill(x):
        result = make(x.device)
        result += x
        return result

    results = [fill(sw.full(2, value, device=device)) for value in (1.0, 2.0)]
    assert [result.tolist() for result in results] == [[1, 1], [2, 2]]


def test_results_alias_as_in_an_eager_call(device):
    @sw.fuse
    def views(x):
        y = x + 1
        return x[1:], y, y[::-1], x + 1

    x = sw.zeros(3, sw.int32, device=device)
    tail, y, backwards, again = views(x)
    tail[0], y[0] = 5, 7
    assert (x.tolist(), backwards.tolist(), again.tolist()) == ([0, 5, 0], [1, 1, 7], [1, 1, 1])


@pytest.mark.parametrize(
    "look", [bool, float, int, sw.Array.item, sw.Array.tolist, np.asarray, np.from_dlpack]
)
def test_looking_at_a_value_while_tracing(look, device):
    x = sw.ones((), device=device)
    for peek in (
        lambda x, s: look(x),
        lambda x, s: look(x + 1),
        lambda _, s: look(sw.sqrt(s)),
        lambda *_: look(x),
    ):
        with pytest.raises(RuntimeError, match="trac"):
            sw.fuse(peek)(x, 1.0)
    assert (x + 1).item() == 2


def test_placeholders_describe_themselves(device):
    describe = sw.fuse(lambda x: (repr(x), x.shape, x.dtype, x.device))
    text = f"Array(<no values>, shape=(2, 3), dtype=int8, device='{device.name}')"
    assert describe(sw.ones((2, 3), sw.int8, device=device)) == (text, (2, 3), sw.int8, device)


def test_a_placeholder_is_useless_after_its_trace_has_failed(device):
    def failing(x):
        raise KeyboardInterrupt(x + 1)

    with pytest.raises(KeyboardInterrupt) as caught:
        sw.fuse(failing)(sw.ones(2, device=device))
    escaped = caught.value.args
    for use in (sw.Array.tolist, sw.exp, sw.fuse(sw.exp), sw.fuse(lambda _: escaped[0] + 1)):
        with pytest.raises(RuntimeError, match="trac"):
            use(escaped[0])


def test_the_bodys_exception_passes_intact(device):
    errors = [KeyboardInterrupt(), KeyError("mine")]

    @sw.fuse
    def failing(x):
        x += 1
        if errors:
            raise errors[-1]

    x = sw.zeros(1, device=device)
    while errors:
        with pytest.raises(BaseException) as caught:
            sw.fuse(lambda x: failing(x))(x)
        assert caught.value is errors.pop()
        assert traceback.extract_tb(caught.tb)[-1].name == "failing"
    assert x.item() == 1  # The interrupted trace has changed nothing.
    failing(x)
    assert x.item() == 2


def test_nested_functions_fuse_into_one_kernel(device):
    inner = sw.fuse(lambda x, s: {"value": x * s})
    outer = sw.fuse(lambda x, s: inner(x + 1, s)["value"] - inner(x, 0.5)["value"])
    x = sw.full(4, 2.0, sw.float32, device=device)
    assert inner(x, 4.0)["value"].tolist() == [8] * 4
    counters = Counters(device)
    assert_same(outer(x, 3.0), np.full(4, 8, np.float32))
    assert counters["dispatches"] == 1


def test_recursion(device):
    @sw.fuse
    def power(x, n):
        return x if n == 1 else x * power(x, n - 1)

    assert power(sw.asarray(3, device=device), 5).item() == 243


def test_metadata():
    def original(x, scale=2.0):
        """Says what it does."""

    fused = sw.fuse(original)
    assert (fused.__name__, fused.__doc__, fused.__module__) == (
        "original",
        original.__doc__,
        __name__,
    )
    assert inspect.signature(fused) == inspect.signature(original)
    assert "original" in repr(fused)


class Layer:
    def __init__(self, weights):
        self.weights = sw.asarray(weights)

    @sw.fuse
    def apply(self, x):
        return x * self.weights


def test_instances_share_a_methods_trace():
    x, layers = sw.ones(1), [Layer([2.0]), Layer([3.0])]
    assert [layer.apply(x).item() for layer in layers] == [2, 3]
    assert [Layer.apply(layer, x).item() for layer in layers] == [2, 3]
    assert Layer.apply.cache_info().traces == 1


def test_a_methods_traces_end_with_the_instance():
    for value in (2.0, 3.0, 4.0):  # The instances are likely to share one address.
        weights = np.array([value])
        alive = weakref.ref(weights)
        assert Layer(weights).apply(sw.ones(1)).item() == value
        del weights
        assert alive() is None


def test_a_function_in_a_cycle_is_collected():
    def make():
        weights = np.ones(2)
        captured = sw.asarray(weights)

        @sw.fuse
        def fused(x):
            return x * captured if fused else None

        fused(sw.ones(2))
        return weakref.ref(fused), weakref.ref(weights)

    references = make()
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_a_chain_allocates_only_its_output(device):
    chain = sw.fuse(lambda x, y: sw.where(x > y, sw.tanh(x * y + 1), sw.sqrt(y)) / 2.0 - x[::-1])
    x, y = sw.ones(2**18, sw.float32, device=device), sw.ones(2**18, sw.float32, device=device)
    counters = Counters(device)
    result = chain(x, y)
    assert (counters["allocations"], counters["allocated_bytes"]) == (1, 4 * result.size)
    assert counters["dispatches"] == 1


def test_a_chain_feeds_a_reduction_without_a_temporary(device):
    distance = sw.fuse(lambda x, y: sw.sum(sw.square(x - y)))
    x, y = sw.ones(2**20, sw.float32, device=device), sw.zeros(2**20, sw.float32, device=device)
    counters = Counters(device)
    assert distance(x, y).item() == 2**20
    assert counters["allocated_bytes"] < 2**20 // 8


def test_a_new_size_compiles_nothing(device):
    fused = sw.fuse(lambda x: x[1:] * 3 + x[0])

    def run(rows, columns):
        x = sw.ones((rows, columns), sw.float32, device=device)
        assert sw.sum(fused(x) - 1).item() == 3 * (rows - 1) * columns

    run(21, 33)
    counters = Counters(device)
    for shape in [(23, 35), (19, 41), (27, 29)]:
        run(*shape)
    assert counters["compiled_kernels"] == 0


def test_a_long_chain(device):
    def chain(x):
        for step in range(300):
            x = x * 3 + step
        return x

    x = np.arange(100, dtype=np.int32)
    assert_same(sw.fuse(chain)(upload(x, device)), chain(x))


def test_many_arguments(device):
    arrays = [sw.full(5, value, device=device) for value in range(100)]
    assert sw.fuse(sum)(arrays).tolist() == [4950] * 5


def test_floats_are_rebound_by_in_place_operators(device):
    def step(x, dt):
        time = 0.0
        for _ in range(3):
            time += dt
            dt *= 0.5
        return x * time, dt

    x, dt = sw.fuse(step)(sw.ones(2, sw.float32, device=device), 4.0)
    assert (x.dtype, x.tolist(), dt) == (sw.float32, [7, 7], 0.5)


@pytest.mark.parametrize(
    "make_array",
    [sw.asarray, lambda a: sw.asarray(a, sw.float64), lambda a: sw.add(a, 0.0)],
    ids=["asarray", "asarray_as", "function"],
)
def test_an_array_made_of_a_float_has_its_own_dtype(make_array):
    def scale(x, a):
        return x * make_array(a)

    x = sw.ones(2, sw.float32)
    assert_same(sw.fuse(scale)(x, 0.1), np.full(2, 0.1))
    assert_same(scale(x, 0.1), np.full(2, 0.1))


def test_a_captured_array_chooses_the_device_after_floats_were_used(device):
    weights = sw.asarray([1.0, 2.0], device=device)
    assert sw.fuse(lambda a: sw.where(a > 0, weights, 0.0))(2.0).tolist() == [1, 2]


@pytest.mark.parametrize("copy", [None, True])
def test_what_the_body_imports_is_read_on_each_call(device, copy):
    weights = np.ones(3)
    weigh = sw.fuse(lambda x: x * sw.asarray(weights, device=x.device, copy=copy))
    x = sw.ones(3, device=device)
    assert weigh(x).tolist() == [1, 1, 1]
    weights[:] = 5
    assert weigh(x).tolist() == [5, 5, 5]


def test_a_write_to_what_the_body_imports_never_carries_over(cpu):
    @sw.fuse
    def accumulate(x, copy):
        total = sw.asarray(np.zeros(2), device=x.device, copy=copy)
        total += x
        return total

    x = sw.ones(2, device=cpu)
    for copy in (True, True, None, None):
        assert accumulate(x, copy).tolist() == [1, 1]


def test_a_trace_does_not_keep_the_callers_rounding_mode():
    shift = sw.fuse(lambda x: x + 1e-40)
    x = sw.zeros(3, sw.float32, device="local-sync")
    assert torch.set_flush_denormal(True)
    try:
        shift(x)
    finally:
        torch.set_flush_denormal(False)
    assert_same(shift(x), np.full(3, 1e-40, np.float32))


def test_complex_copies_fuse(device):
    z = np.array([[1j, 2, 3 - 1j]], np.complex64)
    assert_same(sw.fuse(lambda z: sw.copy(sw.copy(z)))(upload(z, device)), z)


def test_a_float_argument_times_a_complex_number_is_a_number(device):
    def evolve(psi, energy, dt):
        phase = -1j * dt / 2
        return psi * sw.exp(phase * energy) + phase, (phase + 1) ** 2

    psi = upload(np.array([1 + 2j, 3j], np.complex64), device)
    energy = upload(np.array([0.5, 2], np.float32), device)
    fused = sw.fuse(evolve)
    for dt in (0.1, 0.7):
        (state, number), expected = fused(psi, energy, dt), evolve(psi, energy, dt)
        assert_same(state, expected[0])
        assert number == pytest.approx(expected[1], rel=1e-15)
