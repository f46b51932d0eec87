"""Run by test_interrupts.py in a process of its own, since it sends itself signals.

Delays are counted in the calling thread's CPU time, which a busy machine does not add to.
"""

import contextlib
import functools
import os
import signal
import time
import warnings

import numpy as np

import stridewise as sw

LONGEST_DELAY = 0.5

# Each round of the loop counts in a register, and only the last work-item has any.
COUNT = """
def count(out, goes_on):
    i = sw.global_id(0)
    total = i * 3
    rounds = 0
    while i == len(out) - 1 and sw.atomic_add(goes_on, 0, 0) != 0:
        rounds += 1
        total += 2
    out[i] = total - 2 * rounds
"""


@contextlib.contextmanager
def alarm(handler):
    signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)


def interrupt(device, call, traces=False):
    """The call would take many seconds, or for ever."""
    in_use = device.properties["bytes_in_use"]
    start = time.thread_time()

    def handler(*_):
        nonlocal start
        # A trace is Python code, which any signal interrupts, and it allocates nothing.
        if not traces or device.properties["bytes_in_use"] > in_use:
            raise KeyboardInterrupt
        start = time.thread_time()
        signal.setitimer(signal.ITIMER_REAL, 0.02)

    try:
        with alarm(handler):
            call()
    except KeyboardInterrupt:
        assert time.thread_time() - start < LONGEST_DELAY
    else:
        raise AssertionError("the call ran to its end")
    assert device.properties["bytes_in_use"] == in_use


def long_calls_stop(device):
    left = sw.broadcast_to(sw.ones((30_000, 1), dtype=sw.int64, device=device), (30_000, 30_000))
    right = sw.ones((30_000, 48), dtype=sw.int64, device=device)
    out = sw.full((30_000, 48), 7, device=device)
    interrupt(device, lambda: left @ right)
    interrupt(device, lambda: sw.matmul(left, right, out=out))
    assert set(np.unique(np.asarray(out))) <= {7, 30_000}

    # Jacobi's method spends seconds in one library kernel.
    small = sw.asarray(np.random.default_rng(0).random((32, 32), np.float32), device=device)
    interrupt(device, lambda: sw.linalg.svdvals(sw.broadcast_to(small, (20_000, 32, 32))))

    @sw.fuse
    def one_kernel(x):
        for _ in range(500):
            x = sw.sin(x)
        return x

    @sw.fuse
    def many_kernels(x, indexes):
        for _ in range(300):
            x = sw.sin(x)[indexes]  # Each has a check, after which the plan submits anew.
        return x

    x = sw.ones(1 << 22, dtype=sw.float64, device=device)
    indexes = sw.arange(1 << 22, device=device)
    for function, arguments in ((one_kernel, (x,)), (many_kernels, (x, indexes))):
        interrupt(device, functools.partial(function, *arguments), traces=True)


def kernels_stop_or_go_on(device):
    count = sw.kernel(COUNT)
    out, goes_on = sw.zeros(1 << 16, dtype=sw.int64, device=device), np.ones(1, np.int32)
    flag = sw.asarray(goes_on, device=device)

    def run():
        count(out, flag, grid=out.size)

    interrupt(device, run)

    # A child that a handler forks has none of the other threads, so it cannot finish the call.
    def fork(*_):
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
            raise KeyboardInterrupt

    warnings.simplefilter("ignore", DeprecationWarning)
    try:
        with contextlib.suppress(KeyboardInterrupt), alarm(fork):
            run()
    except InterruptedError:
        os._exit(0)

    def compute_and_end(*_):
        assert sw.sum(sw.arange(1 << 20, device=device) * 2).item() == (1 << 40) - (1 << 20)
        goes_on[0] = 0

    with alarm(compute_and_end):
        run()
    assert np.array_equal(np.asarray(out), 3 * np.arange(out.size))


def with_handlers_that_return(call):
    """Gives the call's result, once it has seen that handlers ran often enough."""
    call()  # Validation fills new memory in one go, and the first touch of a page can be slow.
    times = [time.thread_time()]
    signal.signal(signal.SIGALRM, lambda *_: times.append(time.thread_time()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    result = call()
    signal.setitimer(signal.ITIMER_REAL, 0)
    assert np.diff([*times, time.thread_time()]).max() < LONGEST_DELAY
    return np.asarray(result)


def long_calls_go_on(device):
    count = 1 << 24
    ascending = np.arange(count)
    shuffled = ascending * 0x9E3779B1 % count  # An odd factor permutes them.
    keys = sw.asarray(shuffled, device=device)
    assert np.array_equal(with_handlers_that_return(lambda: sw.sort(keys)), ascending)
    assert np.array_equal(shuffled[with_handlers_that_return(lambda: sw.argsort(keys))], ascending)

    spectrum = with_handlers_that_return(lambda: sw.fft.rfft(keys))
    assert np.isclose(spectrum[0], count * (count - 1) / 2)

    # A product's tiles may have any length, and are cut up for the sake of signals.
    signs = np.where(shuffled[: 1 << 20] % 7 == 0, -1.0, 1.0)
    for values in (signs, signs.reshape(-1, 2), signs.reshape(-1, 1024)):
        products = sw.cumulative_prod(sw.asarray(values, device=device), axis=0)
        assert np.array_equal(np.asarray(products), np.cumprod(values, axis=0))


def main(name):
    device = sw.Device(name)
    long_calls_stop(device)
    kernels_stop_or_go_on(device)
    long_calls_go_on(device)
    print("done")
