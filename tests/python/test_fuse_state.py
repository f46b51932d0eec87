"""A fused call gives what the plain call gives, whatever Python state its body uses.

Most cases build a small program twice, and compare the fused one with the plain one.
"""

import collections
import dataclasses
import enum
import functools
import gc
import gzip
import io
import itertools
import json
import logging
import math
import operator
import os
import random
import signal
import sys
import threading
import time
import types
import typing
import weakref

import numpy as np
import numpy.typing as npt
import pytest

import stridewise as sw
from fuse_support import snapshot

CASES = {}


def case(traces):
    """Registers a generator that takes a decorator and a device, and yields what it observes.

    `traces` is the most that the fused functions may make in all; None if they may trace each call.
    """

    def register(function):
        CASES[function.__name__] = function, traces
        return function

    return register


def ones(device, value=1.0):
    return sw.full(2, value, sw.float32, device=device)


RATE = 1.0
WEIGHTS = None


def scaled(x):
    return x * RATE


@case(traces=2)
def a_rebound_global(fuse, device):
    global RATE, WEIGHTS
    step = fuse(lambda x: scaled(x) + WEIGHTS)
    for RATE in (1.0, 2.0, 3.0, 4.0):
        WEIGHTS = ones(device, RATE)
        yield step(ones(device))


@case(traces=2)
def a_global_that_the_body_sets(fuse, device):
    global RATE
    RATE = 1.0

    @fuse
    def step(x):
        global RATE
        RATE /= 2
        return x * RATE

    for _ in range(5):
        yield step(ones(device)), RATE


@case(traces=2)
def closures(fuse, device):
    total, count = ones(device), 0

    @fuse
    def add(x):
        nonlocal total, count
        total, count = total + x, count + 1
        return total / count

    for value in range(5):
        yield add(ones(device, value)), total, count
        total = total * 2


@case(traces=3)
def a_rebound_helper(fuse, device):
    step = fuse(lambda x: helper(x))
    for helper in (sw.negative, lambda x: x + 1, sw.negative, *(scale(k) for k in (2.0, 2.0))):  # noqa: B007
        yield step(ones(device))


def scale(factor):
    return lambda x: x * factor


@case(traces=2)
def items_of_a_dict_that_are_read(fuse, device):
    config = {"rate": 0.5, "name": "", "nested": {"bias": 1.0}}
    step = fuse(lambda x: x * config["rate"] + config["nested"]["bias"])
    for i in range(5):
        config.update(rate=i / 3, name=str(i), nested={"bias": i / 2}, **{f"key{i}": i})
        yield step(ones(device))


@case(traces=1)
def changes_to_arguments(fuse, device):
    @fuse
    def step(parameters, gradient, buffers):
        parameters["w"] = parameters["w"] - gradient
        buffers[0], buffers[1] = buffers[1], buffers[0]

    parameters, buffers = {"w": ones(device)}, [ones(device, 2), ones(device, 3)]
    for _ in range(3):
        first = buffers[0]
        yield (
            step(parameters, ones(device, 0.25), buffers),
            parameters,
            buffers,
            buffers[1] is first,
        )


@case(traces=1)
def a_log_that_grows(fuse, device):
    log = []

    @fuse
    def step(x, time):
        log.append((time, x.sum()))

    for i in range(5):
        yield step(ones(device, i), i / 2), log


@case(traces=None)
def containers_of_all_kinds(fuse, device):
    recent, seen = collections.deque(maxlen=2), set()
    ordered, counts = collections.OrderedDict(a=1, b=2), collections.defaultdict(int)

    @fuse
    def step(x, name):
        recent.append(x * 2)
        seen.add(name)
        counts[name] += 1
        ordered.move_to_end(next(iter(ordered)))
        return sum(recent) * len(seen) + counts[name] * next(iter(ordered.values()))

    for i, name in enumerate("abaabbab"):
        yield step(ones(device, i), name), recent, sorted(seen), counts, ordered


class Model:
    training = True

    def __init__(self, device):
        self.w, self.t = ones(device), 0

    @property
    def gain(self):
        return 2 if self.training else 1

    def step(self, x):
        self.t += 1
        self.w = self.w * self.gain + x / (1 - 0.9**self.t)
        self.last = self.w.sum()
        return self


@case(traces=4)
def attributes(fuse, device):
    step, model = fuse(Model.step), Model(device)
    for i in range(12):
        if i == 4:
            model.training = False
        if i == 8:
            model = Model(device)
        yield step(model, ones(device, i)) is model, model


@case(traces=4)
def class_attributes(fuse, device):
    class Base:
        factor = 2

        def __call__(self, x):
            return x * self.factor

    class Layer(Base):
        calls = 0

    layer = Layer()

    @fuse
    def step(x):
        Layer.calls = 1 - Layer.calls
        return layer(x)

    for change in (
        lambda: None,
        lambda: setattr(Base, "factor", 3),
        lambda: setattr(Layer, "factor", 4),
        lambda: setattr(Base, "__call__", lambda self, x: x - self.factor),
    ):
        change()
        yield step(ones(device)), Layer.calls


@dataclasses.dataclass(slots=True)
class Particle:
    position: sw.Array
    time: float = 0.0


@dataclasses.dataclass(frozen=True)
class Moment:
    value: sw.Array
    time: float


@case(traces=2)
def dataclass_arguments_and_results(fuse, device):
    @fuse
    def advance(particle, dt):
        particle.position = particle.position + dt
        particle.time += dt
        return Moment(particle.position * 2, particle.time), Particle(particle.position)

    particle = Particle(ones(device))
    for dt in (0.5, 0.25, 2.0, 1.0):
        yield advance(particle, dt), particle


@case(traces=2)
def dataclasses_replace(fuse, device):
    advance = fuse(lambda m, dt: dataclasses.replace(m, time=m.time + dt, value=m.value * dt))
    moment = Moment(ones(device), 0.0)
    for dt in (0.5, 0.25, 2.0, 1.0):
        moment = advance(moment, dt)
        yield moment


@case(traces=None)
def attributes_by_computed_names(fuse, device):
    settings = types.SimpleNamespace(a=1.0, b=2.0, c=3.0, d=4.0)
    readers = [
        lambda x, name: x * getattr(settings, name),
        lambda x, name: x * getattr(settings, "e", 0.0),
        lambda x, name: x * vars(settings)[name],
        lambda x, name: x * settings.__dict__[name],
        lambda x, name: x * operator.attrgetter(name)(settings),
        lambda x, name: setattr(settings, name, x * 2),
    ]
    for reader in map(fuse, readers):
        for value in (1.0, 2.0, 2.0, 3.0):
            settings.a = settings.e = value
            yield reader(ones(device), "a"), settings
        del settings.e
        yield reader(ones(device), "a")


@case(traces=4)
def modules_and_the_environment(fuse, device):
    module = sys.modules["stridewise_test_settings"] = types.ModuleType("stridewise_test_settings")

    @fuse
    def step(x):
        import stridewise_test_settings

        return x * stridewise_test_settings.gain + int(os.environ["STRIDEWISE_TEST_BIAS"])

    for module.gain, os.environ["STRIDEWISE_TEST_BIAS"] in [(1, "1"), (2, "1"), (2, "3"), (2, "3")]:
        yield step(ones(device))
    del sys.modules["stridewise_test_settings"], os.environ["STRIDEWISE_TEST_BIAS"]


@case(traces=2)
def callables_as_arguments(fuse, device):
    @fuse
    def rk4(f, y, dt):
        k1 = f(y)
        k2 = f(y + dt / 2 * k1)
        k3 = f(y + dt / 2 * k2)
        return y + dt / 6 * (k1 + 2 * k2 + 2 * k3 + f(y + dt * k3))

    for k in (-1.0, -2.0, -3.0, -4.0):
        yield rk4(scale(k), ones(device), 0.1 / k)


class Table(collections.abc.Mapping):
    def __init__(self, **items):
        self._items = items

    def __getitem__(self, key):
        return self._items[key]

    def __iter__(self):
        return iter(self._items)

    def __len__(self):
        return len(self._items)


@case(traces=4)
def mappings_and_slices_as_arguments(fuse, device):
    step = fuse(lambda state, part: sum(value[part] for value in state.values()))
    for make in (collections.OrderedDict, Table, lambda **items: types.MappingProxyType(items)):
        for value in (1, 2):
            yield step(make(a=ones(device, value), b=ones(device)), slice(1, None))
    yield step(Table(a=ones(device), b=ones(device)), slice(None))


@case(traces=2)
def partials_bound_methods_and_defaults(fuse, device):
    model = Model(device)

    def shifted(x, bias=ones(device, 3)):  # noqa: B008
        return x + bias

    step = fuse(lambda x, first, second: second(first(x)).w)
    for i in range(4):
        model.t, model.last = 0, model.w.sum()
        shifted.__defaults__ = (ones(device, i),)
        yield step(ones(device), functools.partial(shifted), model.step)


class Mode(enum.IntEnum):
    A = 1
    B = 2


class Name(enum.StrEnum):
    A = "a"


@case(traces=None)
def arguments_keep_their_meaning(fuse, device):
    x = ones(device)
    grid = sw.ones((2, 2), device=device)
    for function, calls in [
        (lambda m: (m is Mode.A, m is Name.A, m), [(Mode.A,), (1,), (Name.A,), ("a",), (Mode.B,)]),
        (lambda a: (isinstance(a, float), isinstance(a, int)), [(2.0,), (3.0,), (2,)]),
        (lambda a: type(a) is float, [(2.0,), (3.0,), (np.float64(2),)]),
        (lambda a: (a > 0) + (a > 1), [(2.0,), (0.5,), (3.0,), (math.nan,)]),
        (lambda a: x * ((a > 0) * 2), [(2.0,), (-2.0,)]),
        (lambda a, b: a is b, [(x, x), (x, x + 1), (x, x), (x[:], x)]),
        (lambda a, b: a is b, [([], []), (same := [], same)]),
        (lambda a: (a.strides, (a + 1).strides), [(grid,), (grid.T,), (grid,)]),
        (lambda a: math.copysign(1, a), [(0.0,), (-0.0,)]),
        (lambda a: a**0.5, [(4.0,), (-4.0,)]),
        (lambda a: json.dumps({"a": a}), [(0.5,), (1.5,)]),
        (lambda a: f"{a} {a:.1f} {round(a)} {a!r}", [(0.75,), (1.75,)]),
        (lambda a: {0.5: "half"}.get(a), [(0.5,), (1.5,)]),
        (lambda a: np.arange(2) * a + np.sqrt(a), [(4.0,), (9.0,)]),
        (lambda a: sw.arange(0, 1, a, device=device), [(0.5,), (0.25,)]),
        (lambda a: x * (a * np.float32(3)), [(0.1,), (np.float64(0.2),), (np.float16(0.3),)]),
    ]:
        fused = fuse(function)
        for arguments in calls:
            yield fused(*arguments)


@case(traces=2)
def branches_on_floats(fuse, device):
    step = fuse(lambda x, dt: x * dt if dt > 0 else x - dt)
    for dt in (1.0, 2.0, -1.0, 3.0, -2.0):
        yield step(ones(device), dt)


@case(traces=2)
def functions_of_floats(fuse, device):
    step = fuse(lambda x, dt, rate: x * math.sqrt(dt) + rate)
    for dt, rate in [(1.0, 1.0), (1.0, 2.0), (4.0, 3.0), (1.0, 4.0)]:
        yield step(ones(device), dt, rate)


@case(traces=None)
def exceptions_of_arithmetic(fuse, device):
    @fuse
    def guarded(x, a):
        try:
            return x * (1 / a)
        except ZeroDivisionError:
            return x

    bare = fuse(lambda x, a: x * (1 / a))
    for a in (2.0, 0.0, 4.0, 0.0):
        yield guarded(ones(device), a)
    yield bare(ones(device), 2.0)
    with pytest.raises(ZeroDivisionError):
        bare(ones(device), 0.0)


@case(traces=1)
def keywords_and_positions_share_a_trace(fuse, device):
    step = fuse(lambda x, n, m=0.0: x * n + m)
    yield step(ones(device), 1.0, 2.0)
    yield step(ones(device), n=2.0, m=3.0)
    yield step(m=4.0, x=ones(device), n=3.0)


@case(traces=2)
def numpy_arrays_have_their_contents_at_each_use(fuse, device):
    @fuse
    def step(x):
        index, scratch = np.array([0]), np.zeros(2, np.float32)
        first = x[index]
        index += 1
        shared = sw.asarray(scratch, device=device)[::-1]
        before = shared + sw.asarray(scratch, device=device, copy=True)
        scratch[:] = [1, 2]
        return first, x[index], before, shared + sw.asarray(scratch, device=device, copy=True)

    for value in (1, 2):
        yield step(sw.arange(2, device=device) + value)


@case(traces=None)
def a_numpy_array_that_the_body_refills(fuse, device):
    scratch = np.zeros(2, np.float32)

    def refill(value):
        scratch[:] += value

    @fuse
    def step(x):
        total = x + sw.asarray(scratch, device=device)
        refill(1)
        return total + sw.asarray(scratch, device=device)

    for _ in range(3):
        yield step(ones(device)), scratch
        scratch[:] = 0


@case(traces=1)
def numpy_arrays_that_are_only_converted_are_inputs(fuse, device):
    step = fuse(lambda x, batch: x * sw.asarray(batch["x"], x.dtype, device=x.device))
    for value in range(3):
        yield step(ones(device), {"x": np.full(2, value / 3)})


@case(traces=2)
def numpy_arrays_that_numpy_reads(fuse, device):
    step = fuse(lambda x, table: (x * float(table.sum()), table * 2))
    for value in (1, 1, 2, 1):
        result = step(ones(device), np.full(2, value))
        yield result
        result[1][:] = 0


@case(traces=1)
def a_write_through_a_converted_array(fuse, device):
    total = np.zeros(2, np.float32)

    @fuse
    def add(x):
        shared = sw.asarray(total, device=device)
        shared += x
        return shared + sw.asarray(total, device=device, copy=True)

    for _ in range(3):
        yield add(ones(device)), total


@case(traces=4)
def what_eager_calls_accept(fuse, device):
    def scale_by_root(x, a):
        x *= sw.sqrt(2.0)
        x *= sw.sqrt(a)
        x[0] = sw.exp(a)

    def accumulate(x, a):
        total = sw.asarray(np.zeros(2), device=x.device)
        total += x
        return total

    for function in map(
        fuse,
        [
            scale_by_root,
            accumulate,
            lambda x, a: x + sw.asarray(np.array([0.1, 0.2]), dtype=x.dtype, device=x.device),
            lambda x, a: x + sw.arange(2).to_device(x.device) * sw.asarray([[a, 1]], device=device),
        ],
    ):
        for a in (3.0, 5.0):
            yield function(x := ones(device), a), x


@case(traces=None)
def generators_and_iterators(fuse, device):
    rng, counter, legacy = np.random.default_rng(0), itertools.count(), random.Random(0)
    np.random.seed(0)
    random.seed(0)
    for noise in [
        lambda: rng.normal(),
        lambda: np.random.rand(),
        lambda: random.gauss(),
        lambda: legacy.random(),
        lambda: next(counter),
        lambda: sum(n for n, _ in zip(counter, range(2), strict=False)),
        functools.partial(np.random.uniform, 0, 1),
        lambda: sum(map(np.random.exponential, [1, 2])),
    ]:
        step = fuse(lambda x, noise: x + noise())
        for _ in range(3):
            yield step(ones(device), noise)


@case(traces=2)
def a_generator_that_is_not_called_costs_nothing(fuse, device):
    rng = np.random.default_rng(0)
    step = fuse(lambda x, training: x + rng.normal() if training else x + 1)
    for training in (False, True, False, False):
        yield step(ones(device), training)


@case(traces=4)
def cached_arrays(fuse, device):
    grid = functools.cache(lambda: ones(device, 2))
    step = fuse(lambda x: x + grid())
    yield step(ones(device)), grid()
    x = grid()
    for _ in range(3):
        x = step(x)
        yield x


@case(traces=2)
def cached_properties(fuse, device):
    class Lazy:
        @functools.cached_property
        def table(self):
            return ones(device, 3)

    lazy, step = Lazy(), fuse(lambda lazy, x: x * lazy.table)
    for _ in range(3):
        yield step(lazy, ones(device)), lazy
        lazy.table += 1


@case(traces=2)
def the_default_device(fuse, device):
    make = fuse(lambda: sw.zeros(2))
    try:
        for name in ("local-sync", "local-task", "local-sync"):
            sw.configure("device", name)
            yield make()
    finally:
        sw.configure("device", None)


@case(traces=4)
def generic_classes_and_cached_singletons(fuse, device):
    @functools.cache
    def settings():
        return {"rate": 1, "calls": 0}

    class Scaled[T]:
        def __init__(self, x):
            self.x = x * settings()["rate"]
            settings()["calls"] += 1

    step = fuse(lambda x: Scaled[int](x).x)
    for rate in range(6):
        yield step(ones(device)), settings()
        settings()["rate"] = rate / 2


@case(traces=None)
def what_c_code_reads(fuse, device):
    module, logger = types.ModuleType("settings"), logging.getLogger("stridewise test")
    settings = types.SimpleNamespace(inner=types.SimpleNamespace())
    one = types.SimpleNamespace(c=1)
    masked, polynomial = np.ma.array([1, 2, 3], mask=False), np.polynomial.Polynomial([1])
    steps = [
        fuse(function)
        for function in (
            lambda: getattr(module, "gain", 0),
            lambda: getattr(settings, "a" * 1 or "b"),
            lambda: functools.reduce(getattr, ["inner", "c"], settings),
            lambda: "{0.d}".format(settings),  # noqa: UP030, UP032
            lambda: logger.isEnabledFor(15),
            lambda: settings.inner == one,
            lambda: int(masked.sum()),
            lambda: float(polynomial(2)),
        )
    ]
    for i in range(3):
        settings.a = settings.inner.c = settings.d = i
        logger.setLevel(10 * i + 10)
        yield [step() for step in steps]
        module.gain, masked[i], polynomial.coef = i + 1, np.ma.masked, np.full(2, i)
        masked.mask[2] = False


@case(traces=1)
def new_keys_keep_their_order(fuse, device):
    @fuse
    def fill(table, x):
        table["d"], table["a"], table["c"], table["b"] = x, x + 1, x + 2, x + 3

    for _ in range(2):
        yield fill(table := {}, ones(device)), table


@case(traces=None)
def numpy_arguments_that_come_to_overlap(fuse, device):
    @fuse
    def step(p, q):
        p += 1
        return float(q.sum())

    yield step(np.zeros(2), np.zeros(4))
    q = np.zeros(4)
    yield step(q[:2], q)


@case(traces=2)
def metrics_in_containers_of_lists(fuse, device):
    history, data = collections.defaultdict(list), [(i,) for i in range(10)]

    def record(table, name, value):
        table[name].append(value)

    @fuse
    def step(x, dt):
        history["loss"].append(x.sum() / len(data))
        record(history, "time", dt)
        logging.getLogger("stridewise test").error("dt is %g", dt)
        return collections.deque([dt * 2], 3), collections.defaultdict(float, t=dt)

    history["loss"], history["time"] = [], []
    for i in range(6):
        data[0] = (-i,)
        yield step(ones(device, i), i / 2), history


@pytest.mark.parametrize("name", CASES)
def test_a_fused_program_does_what_the_plain_one_does(name, cpu_or_gpu):
    program, most_traces = CASES[name]
    functions = []

    def fuse(function):
        functions.append(sw.fuse(function))
        return functions[-1]

    expected = [snapshot(seen) for seen in program(lambda function: function, cpu_or_gpu)]
    assert [snapshot(seen) for seen in program(fuse, cpu_or_gpu)] == expected
    reports = [function.cache_info() for function in functions]
    # A trace during which one of the test runner's threads ran may have had to be confirmed.
    traces = sum(report.traces for report in reports) - sum(len(f._doubts) for f in functions)
    assert most_traces is None or traces <= most_traces, reports


@pytest.mark.parametrize("clock", [time.time_ns, time.perf_counter_ns, time.monotonic_ns])
def test_clocks_are_read_in_each_call(clock):
    now = sw.fuse(lambda x: x + clock())
    for _ in range(3):
        before = clock()
        assert before <= now(sw.zeros((), sw.int64)).item() <= clock()
    assert now.cache_info() == (3, 0, f"it calls time.{clock.__name__}")


def test_prints_and_logs_do_not_stop_a_trace_from_being_kept(capsys, caplog):
    @sw.fuse
    def talk(x):
        print("shape", x.shape, file=sys.stderr)
        logging.getLogger("test").warning("shape %s", x.shape)
        return x + 1

    assert [talk(sw.ones(1)).item() for _ in range(3)] == [2, 2, 2]
    assert (capsys.readouterr().err, caplog.messages) == ("shape (1,)\n", ["shape (1,)"])


def test_a_body_that_tracing_refuses_changes_nothing():
    model, log = Model("local-task"), []

    @sw.fuse
    def failing(x, dt):
        model.step(x)
        model.dt = dt
        log.append(x + 1)
        return float(x[0])

    before = snapshot(model)
    with pytest.raises(RuntimeError, match="trac"):
        failing(ones(None), 0.5)
    assert (snapshot(model), log) == (before, [])


@pytest.mark.parametrize("kind", [StopIteration, ValueError, TypeError])
def test_what_a_body_did_before_it_raised_stays_done(kind):
    def run(fuse):
        state = {"t": 0.0, "u": ones(None), "v": ones(None)}

        @fuse
        def step(dt):
            state["t"] += dt
            state["u"] += 1
            state["v"] = state["v"] * 2
            if state["t"] > 0.25:
                raise kind(state["t"], state["v"] + 1)

        step(0.1)
        step(0.1)
        with pytest.raises(kind) as caught:
            step(0.1)
        return snapshot((state, caught.value.args))

    assert run(sw.fuse) == run(lambda function: function)


def test_an_interrupt_does_not_come_between_arrays_and_other_state():
    state = types.SimpleNamespace(steps=0.0, u=sw.zeros(1 << 20, sw.float32))

    @sw.fuse
    def step():
        state.steps += 1
        state.u += 1

    def interrupt(*_):
        raise KeyboardInterrupt

    for _ in range(3):
        step()
    previous, torn = signal.signal(signal.SIGVTALRM, interrupt), 0
    # Python drops an exception in a finaliser, or in a callback of the collector such as JAX's.
    # So the collector is off, and the timer fires again after a second.
    gc.disable()
    try:
        for _ in range(20):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_VIRTUAL, 0.002, 1)
                for _ in range(100_000):
                    step()
            torn += state.u[0].item() != state.steps
            state.u[...] = state.steps
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
        gc.enable()
    # As in a plain call, it may still fall within the microsecond that the changes themselves take.
    assert torn < 10


@pytest.mark.parametrize(
    "write",
    [
        lambda file: file.write("a\n"),
        lambda file: print("a", file=file),
        lambda file: json.dump("a", file),
    ],
    ids=["write", "print", "dump"],
)
@pytest.mark.parametrize(
    "opener", [open, gzip.open, lambda *_: io.StringIO()], ids=["plain", "gzip", "text"]
)
def test_each_call_writes_to_its_files(tmp_path, opener, write):
    def written(fuse):
        with opener(tmp_path / "log", "wt") as file:
            step = fuse(lambda x: (write(file), x + 1))
            for _ in range(4):
                step(ones(None))
            return file.tell()

    assert written(sw.fuse) == written(lambda function: function)


def test_text_of_an_array_can_only_be_printed(capsys):
    log, file = [], io.StringIO()
    for body in (str, lambda x: log.append(f"loss {x.sum()}"), lambda x: file.write(f"{x}")):
        with pytest.raises(RuntimeError, match="makes text of an array"):
            sw.fuse(body)(ones(None))
    assert (log, file.getvalue()) == ([], "")
    sw.fuse(lambda x: print(f"{x.sum()}", x))(ones(None))
    assert capsys.readouterr().out.count("<not yet computed>") == 2


@pytest.mark.parametrize(
    "body",
    [
        lambda a: sum([a] * 10),
        lambda a: sum(a * k for k in [1] * 10),
        lambda a: math.sumprod([a] * 10, [1.0] * 10),
        lambda a: np.where(np.ones(2) > 0, np.ones(2, "f4"), a),
        lambda a: np.select([np.ones(2) < 0, np.ones(2) > 0], [np.ones(2, "f4"), a]),
        lambda a: np.linspace(np.float32(0), a, 3),
    ],
    ids=["list", "generator", "sumprod", "where", "select", "linspace"],
)
def test_sums_and_numpys_functions_see_a_true_float(body):
    fused = sw.fuse(body)
    for a in (0.1, 0.7, 0.1):
        assert snapshot(fused(a)) == snapshot(body(a))


def test_a_sum_of_arrays_leaves_floats_as_inputs():
    fused = sw.fuse(lambda x, a: sum(x * (a + k) for k in range(3)))
    assert [fused(sw.ones(()), a).item() for a in (1.0, 2.0, 3.0)] == [6, 9, 12]
    assert fused.cache_info().traces == 1


def test_annotations_and_constant_records_are_no_obstacle():
    type Vector = sw.Array

    @sw.fuse
    def body(x):
        def half[T](v: Vector, w: npt.NDArray[np.float32] | None = None) -> typing.Annotated[T, 1]:
            return typing.cast(typing.Any, v) / 2

        def twice(v: typing.Literal[1], f: typing.Callable[[Vector], Vector] = half) -> Vector:
            return f(f(v))

        return twice(x) * sys.float_info.radix

    assert [body(sw.asarray(x)).item() for x in (4.0, 8.0)] == [2, 4]
    assert body.cache_info() == (1, 1, None)


def test_numpys_clock_is_read_in_each_call():
    fused = sw.fuse(lambda: np.datetime64("now"))
    fused()
    assert fused.cache_info() == (1, 0, "it asks numpy.datetime64 for the time")


def test_arrays_on_two_devices_are_refused_alike():
    def mix(x):
        return x + sw.arange(2)

    for function in (mix, sw.fuse(mix)):
        with pytest.raises(ValueError, match="mixes the devices"):
            function(sw.ones(2, device="local-sync"))


def test_memory_that_both_numpy_and_the_ops_use_is_refused():
    host = np.zeros(2)
    shared = sw.asarray(host)

    def host_writes():
        before = shared + 1
        host[:] = 5
        return before

    def ops_write():
        shared[:] = 7
        return float(host.sum())

    with pytest.raises(RuntimeError, match="changes a NumPy array"):
        sw.fuse(host_writes)()
    assert host.tolist() == [0, 0]
    with pytest.raises(RuntimeError, match="also reads with NumPy"):
        sw.fuse(ops_write)()


def test_traces_keep_no_instance_alive():
    class Layer:
        __slots__ = ("weights",)

        @sw.fuse
        def __call__(self, x):
            return x * self.weights

    for value in (2.0, 3.0):
        layer, weights = Layer(), np.array([value])
        layer.weights, alive = sw.asarray(weights), weakref.ref(weights)
        assert layer(sw.ones(1)).item() == value
        del layer, weights
        gc.collect()
        assert alive() is None
    assert Layer.__call__.cache_info().traces == 1


def test_traces_are_bounded_in_bytes():
    shift = sw.fuse(lambda x, n: x + sw.asarray(np.full(1 << 20, float(n)))[0])
    for n in range(20):
        assert shift(sw.zeros(()), n).item() == n
    assert shift.cache_info().kept <= 9


def test_a_trace_that_trim_has_dropped_is_made_again():
    double = sw.fuse(lambda x: x * 2)
    x = sw.ones(1)
    for _ in range(2):
        assert double(x).item() == 2
        x.device.trim()
    assert double.cache_info()[:2] == (2, 1)


def test_other_threads_see_real_arrays_during_a_trace():
    model, seen = Model("local-task"), []

    @sw.fuse
    def step(x):
        y = model.w + x
        reader = threading.Thread(target=lambda: seen.append((model.w * 3).tolist()))
        reader.start()
        reader.join()
        return y

    assert (step(ones(None)).tolist(), seen) == ([2, 2], [[3, 3]])


@pytest.mark.parametrize(
    ("body", "interference"),
    [
        ("state['stop']", "state['stop'] = True"),
        ("sorted(state.items()), state.update(n=1)", "state['stop'] = True"),
        ("log.append(1)", "log.append(2)"),
        ("log.append(1)", "log.clear()"),
    ],
)
def test_another_threads_changes_are_not_replayed(body, interference):
    scope = {"state": {"stop": False}, "log": []}

    class Interfering(logging.Handler):
        """Nothing that logging calls is watched, so the body does not know of this thread."""

        def emit(self, record):
            thread = threading.Thread(target=lambda: exec(interference, scope))
            thread.start()
            thread.join()

    def observe(function):
        scope["state"].clear(), scope["state"].update(stop=False), scope["log"].clear()
        function()
        return snapshot((scope["state"], scope["log"]))

    logger = scope["logger"] = logging.Logger("interfering")
    plain = eval(f"lambda: ({body}, logger.info(''))", scope)
    fused = sw.fuse(plain)
    logger.addHandler(handler := Interfering())
    assert observe(fused) == observe(plain)
    logger.removeHandler(handler)
    assert observe(fused) == observe(plain)


def test_a_body_that_has_drawn_a_number_does_not_run_twice():
    draws = itertools.count()
    step = sw.fuse(lambda dt: (next(draws), type(dt)))
    with pytest.raises(TypeError, match="type of a number.*count"):
        step(0.5)
    assert step(0.5) == (1, float)


def test_objects_may_be_linked_to_any_depth():
    head = None
    for value in range(5000):
        head = types.SimpleNamespace(value=value, rest=head)

    def total(node, x):
        while node is not None:
            x, node = x + node.value, node.rest
        return x

    assert sw.fuse(total)(head, sw.zeros((), sw.int64)).item() == sum(range(5000))
