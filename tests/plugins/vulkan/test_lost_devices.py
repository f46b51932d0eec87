"""A GPU that hangs, behind test drivers that report it as late as the vendors' do."""

from pathlib import Path

import pytest

import stridewise as sw
import vulkan_layer
from support import run_python

TESTS = Path(sw.__file__).parents[2] / "tests"

PRELUDE = """
import os, signal, threading, time
import numpy as np, pytest
import stridewise as sw

x = sw.asarray(np.ones(100_000, np.int32))
assert int((x + 1)[0]) == 2
"""
# What makes the next submission hang.
HANGS = {
    "vulkan": {"STRIDEWISE_TEST_WATCHDOG_GROUPS": "0"},
    "level-zero": {"STRIDEWISE_TEST_WATCHDOG_GROUPS": "0"},
    "opencl": {"STRIDEWISE_TEST_OPENCL": "discrete,hung"},
}


def run(driver, source):
    layers = vulkan_layer.environment() | {
        "OPENCL_LAYERS": str(TESTS / "opencl_layer.so"),
        "STRIDEWISE_TEST_OPENCL": "discrete",
    }
    run_python(PRELUDE + source, STRIDEWISE_DEVICE=driver, **layers)


WAITS = """
os.environ.update({})
y = x + 1
with pytest.raises(RuntimeError, match="device was lost"):
    y.tolist()
"""
POLLS = """
os.environ.update({})
y = x + 1
with pytest.raises(RuntimeError, match="device was lost"):
    while True:
        with pytest.raises(TimeoutError):
            sw.synchronize(timeout=0)
        time.sleep(0.01)
"""


@pytest.mark.parametrize("source", [WAITS, POLLS], ids=["waits", "polls"])
@pytest.mark.parametrize("driver", HANGS)
def test_a_hang_is_reported(driver, source):
    run(driver, source.format(HANGS[driver]))


SLOW = """
os.environ["STRIDEWISE_TEST_GROUP_NS"] = "10000000000"
y = x + 1
with pytest.raises(TimeoutError):
    sw.synchronize(timeout=0.6)
with pytest.raises(KeyboardInterrupt):
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    y.tolist()
os._exit(0)
"""


@pytest.mark.parametrize("driver", ["vulkan", "level-zero"])
def test_a_wait_for_slow_work_still_times_out_and_takes_ctrl_c(driver):
    run(driver, SLOW)


def test_slow_work_is_not_taken_for_a_hang():
    source = """
os.environ["STRIDEWISE_TEST_GROUP_NS"] = "900000000"
small = x[:3] + 1
assert small.tolist() == [2, 2, 2]
del os.environ["STRIDEWISE_TEST_GROUP_NS"]
assert (small + 1).tolist() == [3, 3, 3]
"""
    run("level-zero", source)
