"""The parts of the C interface that the package does not offer: queues, semaphores and settings."""

import contextlib
import ctypes
import json
from ctypes import byref, c_char_p, c_uint64, c_void_p
from pathlib import Path

import stridewise as sw
from support import run_python

LIBRARY = ctypes.CDLL(sw._core.__file__)
LIBRARY.sw_status_message.restype = c_char_p
INVALID_ARGUMENT, NOT_FOUND, UNSUPPORTED, TIMEOUT, IO_ERROR = 1, 5, 6, 11, 14

# A kernel that takes as long as it is told to.
SPIN = """
def spin(x, rounds):
    i = sw.global_id(0)
    value = x[i]
    for _ in range(rounds[0]):
        value = value * value + 1
    x[i] = value
"""


class StatusError(Exception):
    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


class NativeHandle(ctypes.Structure):
    _fields_ = (("kind", c_char_p), ("value", c_uint64))


def call(name, *arguments):
    function = getattr(LIBRARY, name)
    function.restype = c_void_p
    if status := c_void_p(function(*arguments)):
        error = StatusError(
            LIBRARY.sw_status_code(status), LIBRARY.sw_status_message(status).decode()
        )
        LIBRARY.sw_status_release(status)
        raise error


def answer(name, *arguments, kind=c_void_p):
    out = kind()
    call(name, *arguments, byref(out))
    return out


@contextlib.contextmanager
def owned(name, *arguments):
    handle = answer(name, *arguments)
    try:
        yield handle
    finally:
        LIBRARY.sw_release(handle)


def device_handle(device):
    with owned("sw_device_get", str(device).encode()) as handle:
        return handle  # Devices last for good.


def default_queue(device):
    return owned("sw_queue_get_default", device_handle(device))


@contextlib.contextmanager
def held(device):
    """Holds back the device's default queue. Gives a function that lets it go early."""
    with default_queue(device) as queue, owned("sw_semaphore_create", c_uint64(0)) as semaphore:

        def let_go():
            if answer("sw_semaphore_query", semaphore, kind=c_uint64).value == 0:
                call("sw_semaphore_signal", semaphore, c_uint64(1))

        call("sw_queue_wait", queue, semaphore, c_uint64(1))
        try:
            yield let_go
        finally:
            let_go()


def configure_trace(path):
    call("sw_configure", b"trace", None if path is None else str(path).encode())


def read_timeline(path):
    """The spans, with `start` and `end` in the clock's nanoseconds, and a `track` or a `thread`."""
    process, *events = json.loads(Path(path).read_text(encoding="utf-8"))
    origin = process["args"]["origin_seconds"] * 10**9
    names = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    spans = [event for event in events if event["ph"] == "X"]
    for span in spans:
        span["start"] = origin + round(span["ts"] * 1000)
        span["end"] = span["start"] + round(span["dur"] * 1000)
        name = names[span["tid"]]
        span["thread"], span["track"] = (name, None) if name.startswith("thread ") else (None, name)
    return spans


def run_with_helpers(source, **environment):
    """As run_python, for a program that imports from this folder."""
    folders = f"{Path(sw.__file__).parents[1]}:{Path(__file__).parent}"
    return run_python(source, PYTHONPATH=folders, **environment)
