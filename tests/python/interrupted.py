"""Run by test_interrupts.py in a process of its own, since it sends itself signals."""

import os
import signal
import threading
import time

import numpy as np

import stridewise as sw
from queue_support import SPIN, held


def soon_send_sigint():
    threading.Timer(0.03, os.kill, (os.getpid(), signal.SIGINT)).start()


def interrupt(wait, exception=KeyboardInterrupt):
    try:
        soon_send_sigint()
        wait()
    except exception:
        return
    raise AssertionError("the wait was not interrupted")


def is_busy(device):
    try:
        sw.synchronize(device, timeout=0)
    except TimeoutError:
        return True
    return False


def behind_a_semaphore(device):
    x = sw.asarray([1, 2], dtype=sw.int32, device=device)
    (x + 1).tolist()
    with held(device):
        y = x + 1
        for wait in (
            sw.synchronize,
            lambda: sw.synchronize(device, timeout=100),
            y.tolist,
            y.tobytes,
            lambda: repr(y),
            lambda: int(y[0]),
            lambda: np.asarray(y),
            lambda: np.from_dlpack(y, device="cpu"),
            lambda: y.to_device("local-sync" if device.name != "local-sync:0" else "local-task"),
        ):
            interrupt(wait)
        assert is_busy(device)
    assert y.tolist() == [2, 3]


def with_a_long_kernel(device):
    spin, x = sw.kernel(SPIN), sw.zeros(1, dtype=sw.uint32, device=device)

    def start(rounds):
        x[0] = 0
        spin(x, sw.asarray([rounds], dtype=sw.int32, device=device), grid=1)

    def seconds(rounds):
        began = time.monotonic()
        start(rounds)
        sw.synchronize(device)
        return time.monotonic() - began

    rounds = 1000
    while (taken := min(seconds(rounds), seconds(rounds))) < 0.02:
        rounds *= 4
    expected = 0
    for _ in range(100):  # By then it alternates between two values.
        expected = (expected * expected + 1) % 2**32
    rounds = 2 * int(rounds * 0.15 / taken)
    for _ in range(12):  # A busy machine may have made the kernel seem longer than it is.
        start(rounds)
        interrupt(lambda: (x.item(), time.sleep(10)))
        was_busy = is_busy(device)
        assert x.item() == expected
        if was_busy:
            return
        rounds = min(4 * rounds, 2**31 - 2)
    raise AssertionError("each wait ran to its end")


def with_handlers(device):
    x = sw.asarray([1, 2], dtype=sw.int32, device=device)
    sw.synchronize(device)

    def refuse(*_):
        raise LookupError

    with held(device) as let_go:
        y = x + 1
        signal.signal(signal.SIGINT, refuse)
        interrupt(y.tolist, LookupError)

        # One that returns lets the wait go on, and it may itself wait for the same work.
        seen = []
        signal.signal(signal.SIGINT, lambda *_: (let_go(), seen.append((y + 1).tolist())))
        soon_send_sigint()
        assert y.tolist() == [2, 3] and seen == [[3, 4]]
    signal.signal(signal.SIGINT, signal.default_int_handler)


def with_other_threads(device):
    x = sw.asarray([1, 2], dtype=sw.int32, device=device)
    seen = []
    with held(device):
        y = x + 1
        other = threading.Thread(target=lambda: seen.append(y.tolist()))
        other.start()
        interrupt(y.tolist)
    other.join()
    assert seen == [[2, 3]]


def main(name):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A parent may have had it ignored.
    device = sw.Device(name)
    behind_a_semaphore(device)
    with_handlers(device)
    with_other_threads(device)
    if not name.startswith("local-"):
        with_a_long_kernel(device)
    print("done")


def exit_while_a_daemon_waits(name):
    def wait():
        with held(name):
            is_waiting.set()
            sw.synchronize(name)

    is_waiting = threading.Event()
    threading.Thread(target=wait, daemon=True).start()
    is_waiting.wait()
    time.sleep(0.12)
