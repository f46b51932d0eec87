"""A plan that runs again is replayed from recordings, and keeps every guarantee of a first run."""

import concurrent.futures
import functools
import gc
from pathlib import Path

import numpy as np
import pytest

import queue_support as c
import stridewise as sw
from support import Counters, assert_same, run_python, upload

LENGTH = 8


def chain(xp, x, factor, links=3):
    """Two dispatches for each link, of the same two kernels.

    The arithmetic is exact, modulo 256, and with an odd factor it forgets nothing of its input.
    """
    for _ in range(links):
        y = x * factor + 1
        x = xp.cumulative_sum(y - 256 * xp.floor(y * 2.0**-8))
    return x


def fused_chain(links=3):
    return sw.fuse(lambda x, factor: chain(sw, x, factor, links))


def draw(rng, length=LENGTH):
    return np.float32(rng.integers(1, 20, length))


def warmed(function, *arguments):
    for _ in range(2):
        function(*arguments)
    return function


@pytest.mark.parametrize("links", [3, 150])
def test_only_later_calls_replay_and_each_has_its_own_arrays_and_floats(device, rng, links):
    fused, values = fused_chain(links), draw(rng, 20 * LENGTH).reshape(20, LENGTH)
    rows = upload(values, device)
    counters = Counters(device)
    results = [fused(rows[0], 1.0)]
    each = counters["dispatches"]
    assert each >= 2 * links
    assert counters["replayed_dispatches"] == 0
    results += [fused(rows[i], 1.0 + 2 * i) for i in range(1, 20)]
    assert (counters["dispatches"], counters["replayed_dispatches"]) == (20 * each, 19 * each)
    for i, result in enumerate(results):
        assert_same(result, chain(np, values[i], 1.0 + 2 * i, links))


def test_a_result_feeds_the_next_call_and_arguments_go_while_in_flight(device, rng):
    fused, expected = fused_chain(), draw(rng)
    x = upload(expected, device)
    with c.held(device):
        for i in range(40):
            factor = -1.0 if i % 9 == 0 else 5.0
            x, expected = fused(x, factor), chain(np, expected, factor)
        del fused
        gc.collect()
    assert_same(x, expected)


@pytest.mark.parametrize("shift", [0, 3, LENGTH], ids=["same", "overlapping", "apart"])
def test_writes_reach_arguments_that_share_memory(device, rng, shift):
    def update(xp, a, b):
        for _ in range(3):
            a[...] = chain(xp, b, 5.0, 1)
            b[...] = chain(xp, a, 3.0, 1)

    fused, expected = sw.fuse(lambda a, b: update(sw, a, b)), draw(rng, 2 * LENGTH)
    x = upload(expected, device)
    counters = Counters(device)
    for _ in range(4):
        fused(x[:LENGTH], x[shift : shift + LENGTH])
        update(np, expected[:LENGTH], expected[shift : shift + LENGTH])
        assert_same(x, expected)
    assert counters["replayed_dispatches"] > 0


def test_arrays_that_numpy_shares_are_written_when_the_call_returns(cpu, rng):
    @sw.fuse
    def update(out, x):
        out[...] = chain(sw, x, 5.0)

    for _ in range(3):
        out, x = np.zeros(LENGTH, np.float32), draw(rng)
        update(sw.asarray(out, device=cpu), sw.asarray(x, device=cpu))
        assert_same(out, chain(np, x, 5.0))


def test_threads_share_a_plan_from_its_first_call(device, rng):
    fused, values = fused_chain(), [draw(rng) for _ in range(4)]

    def work(index):
        x, expected = upload(values[index], device), values[index]
        for _ in range(30):
            x, expected = fused(x, 1.0 + 2 * index), chain(np, expected, 1.0 + 2 * index)
        assert_same(x, expected)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_a_replayed_check_fails_only_the_call_with_the_bad_index(device, rng):
    fused = sw.fuse(lambda x, indexes: chain(sw, chain(sw, x, 5.0)[indexes], 3.0))
    values, order = draw(rng), np.int32(rng.permutation(LENGTH))
    x, good, bad = upload(values, device), upload(order, device), upload(order + 1, device)
    warmed(fused, x, good)
    counters = Counters(device)
    with pytest.raises(IndexError):
        np.asarray(fused(x, bad))
    assert_same(fused(x, good), chain(np, chain(np, values, 5.0)[order], 3.0))
    assert counters["replayed_dispatches"] > 0


@pytest.mark.parametrize("is_known", [False, True], ids=["in flight", "before it is submitted"])
def test_a_failed_input_spoils_only_what_is_computed_from_it(device, rng, is_known):
    @sw.fuse
    def step(state, suspect):
        state[...] = chain(sw, state, 5.0)
        return sw.cumulative_sum(suspect)

    expected, order = draw(rng), np.arange(LENGTH, dtype=np.int32)
    state, x = upload(expected, device), upload(draw(rng), device)
    bad = upload(order + 1, device)
    warmed(step, state, x[upload(order, device)])
    with c.held(device), c.default_queue(device) as queue:
        suspect = x[bad]
        if is_known:  # The next batch is submitted only once this one has been judged.
            with c.owned("sw_semaphore_create", c.c_uint64(0)) as judged:
                c.call("sw_queue_signal", queue, judged, c.c_uint64(1))
                c.call("sw_queue_wait", queue, judged, c.c_uint64(1))
        spoiled = step(state, suspect)
    with pytest.raises(IndexError):
        np.asarray(spoiled)
    assert_same(state, chain(np, expected, 5.0, 9))


def rotate(xp, i, state):
    a, b, c = state
    return b, c, (a * 3 + i) & 0xFFFF


def swap_in_place(xp, i, state):
    old, new, other = state
    new[1:] = (old[:-1] + other[1:] + i) & 0xFFFF
    return new, old, other


def many_launches(xp, i, state):
    a, b, c = state
    for _ in range(20):
        a = xp.cumulative_sum((a + b + i) & 0xFFF, dtype=xp.int32)
    return b, a, c


def writes_by_turns(xp, i, state):
    """Where the variables share memory, nothing else orders these launches."""
    a, b, _ = state
    for k in (3, 5):
        a[1:] = (a[1:] * k + i) & 0xFFFF
        b[2:] = (b[2:] * 7 + k) & 0xFFFF
    return state


BODIES = [rotate, swap_in_place, many_launches, writes_by_turns]


def check_loop(device, body, starts, stop):
    """The state is three parts of one array, which begin at `starts`."""

    def parts(x):
        return tuple(x[start : start + LENGTH] for start in starts)

    fused = sw.fuse(lambda *state: sw.fori_loop(-5, stop, functools.partial(body, sw), state))
    host = np.arange(3 * LENGTH, dtype=np.int32)
    x, expected = upload(host, device), parts(host)
    for i in range(-5, stop):
        expected = body(np, i, expected)
    counters = Counters(device)
    for result, values in zip(fused(*parts(x)), expected, strict=True):
        assert_same(result, values, body.__name__)
    assert_same(x, host, body.__name__)
    assert counters["replayed_dispatches"] > counters["dispatches"] / 2


@pytest.mark.parametrize("body", BODIES)
def test_the_steps_of_a_counted_loop_are_replayed_in_its_first_call(cpu_or_gpu, body):
    check_loop(cpu_or_gpu, body, (0, LENGTH, 2 * LENGTH), 30 if body is many_launches else 500)


def check_shared_memory(device):
    for body in BODIES:
        for starts in ((0, 0, 0), (0, 3, LENGTH)):
            check_loop(device, body, starts, 30 if body is many_launches else 500)
    # Too few steps for a recording of several, so the body is replayed by itself.
    check_loop(device, writes_by_turns, (0, 3, LENGTH), 30)

    host = np.arange(2 * LENGTH, dtype=np.int32)
    x, fused = upload(host, device), sw.fuse(lambda a, b: writes_by_turns(sw, 1, (a, b, None)))
    counters = Counters(device)
    for _ in range(3):
        fused(x[:LENGTH], x[3 : 3 + LENGTH])
        writes_by_turns(np, 1, (host[:LENGTH], host[3 : 3 + LENGTH], None))
    assert_same(x, host)
    assert counters["replayed_dispatches"] > 0


def test_barriers_order_launches_whose_arrays_share_memory():
    """The test driver runs commands backwards wherever no barrier forbids that."""
    c.run_with_helpers(
        "import stridewise, test_replay; test_replay.check_shared_memory(stridewise.Device())",
        STRIDEWISE_DEVICE="faulty",
        STRIDEWISE_PLUGIN_PATH=str(Path(sw.__file__).parents[2] / "tests/plugins"),
    )


def test_the_timeline_shows_each_dispatch_by_name(device, rng, tmp_path):
    values = draw(rng)
    x = upload(values, device)
    fused = warmed(fused_chain(), x, 5.0)
    sw.synchronize()
    with c.held(device):
        early = fused(x, 5.0)  # The timeline begins between this call and its submission.
        c.configure_trace(tmp_path / "trace.json")
    try:
        late = fused(x, 3.0)
        sw.synchronize(device)
    finally:
        c.configure_trace(None)
    spans = c.read_timeline(tmp_path / "trace.json")
    names = [span["name"] for span in spans if span["cat"] == "kernel"]
    assert names == 2 * [kernel["name"] for kernel in sw.explain(fused, x, 5.0)]
    assert_same(early, chain(np, values, 5.0))
    assert_same(late, chain(np, values, 3.0))


@pytest.mark.drivers("vulkan")
def test_a_driver_holds_recordings_from_the_second_call_until_a_trim(device, rng):
    fused, values = fused_chain(), draw(rng)
    x = upload(values, device)
    device.trim()
    counters = Counters(device)
    for expected in (0, 1, 1, 1):
        assert_same(fused(x, 5.0), chain(np, values, 5.0))
        assert counters["recordings"] == expected
    result = fused(x, 5.0)
    device.trim()
    assert counters["recordings"] == 0
    assert_same(result, chain(np, values, 5.0))


def test_a_forked_child_replays_on_the_cpu_and_is_refused_on_a_gpu(cpu_or_gpu):
    run_python(
        """
        import os, warnings
        import stridewise as sw

        @sw.fuse
        def sums(x):
            for _ in range(4):
                x = sw.cumulative_sum(x + 1)
            return x

        x = sw.zeros(2, sw.int32)
        assert [sums(x)[1].item() for _ in range(3)] == [14] * 3
        warnings.simplefilter("ignore", DeprecationWarning)
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
            assert sums(x)[1].item() == 14
        else:
            try:
                assert sums(x)[1].item() == 14 and x.device.name.startswith("local-")
            except RuntimeError as error:
                assert "forked child" in str(error) and x.device.name.startswith("vulkan")
            del sums
            os._exit(0)
        """,
        STRIDEWISE_DEVICE=cpu_or_gpu.name,
    )
