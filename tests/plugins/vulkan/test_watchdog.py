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
