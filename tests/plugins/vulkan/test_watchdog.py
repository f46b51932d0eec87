"""Long work on a GPU whose watchdog (watchdog.h) resets it if one submission has too much of it."""

import pytest

import vulkan_layer
from support import run_python

# The product has 256 workgroups, and the kernel 1,024.
SOURCE = '''
import os
import numpy as np
import stridewise as sw

add_position = sw.kernel("""
def add_position(x):
    i = sw.global_id(0)
    for _ in range(10_000):
        x[i] += i
        if x[i] >= 0:
            break
""")
rng = np.random.default_rng(0)
left, right = (np.float32(rng.integers(-9, 9, shape)) for shape in [(2048, 400), (400, 2048)])
a, b, x = sw.asarray(left), sw.asarray(right), sw.zeros(1 << 18, dtype=sw.int32)
sw.synchronize()

os.environ["STRIDEWISE_TEST_WATCHDOG_GROUPS"] = "200"
add_position(x, grid=x.size)
assert np.array_equal(np.asarray(x), np.arange(x.size))
assert np.array_equal(np.asarray(a @ b), left @ right)
'''


@pytest.mark.parametrize("driver", ["vulkan", "level-zero"])
def test_long_kernels_come_in_pieces_from_their_first_call(driver):
    run_python(SOURCE, STRIDEWISE_DEVICE=driver, **vulkan_layer.environment())


def test_a_recording_that_may_take_too_long_is_not_replayed():
    """Each dispatch has one workgroup, and is estimated to take most of a millisecond on a core."""
    source = '''
import os
import stridewise as sw

add_one = sw.kernel("""
def add_one(x):
    for _ in range(400_000):
        x[0] += 1
        if x[0] >= 0:
            break
""")

@sw.fuse
def add_many(x):
    for _ in range(64):
        add_one(x, grid=1)

x = sw.zeros(1, dtype=sw.int32)
sw.synchronize()
os.environ["STRIDEWISE_TEST_WATCHDOG_GROUPS"] = "63"
os.environ["STRIDEWISE_TEST_GROUP_NS"] = "10000000"
for _ in range(2):
    add_many(x)
assert x.item() == 128
'''
    run_python(source, STRIDEWISE_DEVICE="vulkan", **vulkan_layer.environment())
