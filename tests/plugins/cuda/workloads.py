"""Runs on `cuda` what `stridewise check` does not reach, and compares it with the CPU's results."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import stridewise as sw

rng = np.random.default_rng(0)
# Only the examples' functions are wanted, and the library with their data is slow to import.
sys.modules["sklearn.datasets"] = SimpleNamespace(load_digits=None, load_sample_image=None)


def example(name, function):
    return runpy.run_path(str(Path(__file__).parents[3] / "examples/kernels" / name))[function]


def compare(function, *arrays, tolerance=0):
    results = [
        np.asarray(sw.astype(function(*(x.to_device(device) for x in arrays)), sw.float64))
        for device in ("cuda", "local-sync")
    ]
    np.testing.assert_allclose(*results, rtol=0, atol=tolerance)


def numbers(shape, dtype, end=4):
    """Small integers, whose sums are exact in any order."""
    return sw.astype(sw.asarray(rng.integers(end, size=shape), device="local-sync"), dtype)


@sw.kernel
def update(values, totals):
    i = sw.global_id(0)
    is_odd = sw.private_array(2, sw.bool, fill=False)
    is_odd[i % 2] = i % 3 == 0
    if is_odd[1]:
        sw.atomic_add(totals, 0, values[i])
    sw.atomic_max(totals, 1, values[i])
    sw.atomic_min(totals, 2, -values[i])


def totals_of(values):
    totals = sw.zeros(3, dtype=values.dtype, device=values.device)
    update(values, totals, grid=len(values))
    return totals


compare(example("histogram.py", "histogram"), numbers((40, 30, 3), sw.uint8, 256))
compare(example("transpose.py", "transpose"), numbers((33, 95), sw.int16, 1000))
known, labels = numbers((20, 8), sw.float32), numbers(20, sw.int32, 10)
compare(example("nearest.py", "classify"), known, labels, numbers((9, 8), sw.float32))
mandelbrot = example("mandelbrot.py", "mandelbrot")
compare(lambda like: mandelbrot(12, 16, like.device), known)

for dtype in (sw.int64, sw.float32, sw.float64):
    compare(totals_of, numbers(100, dtype))
for dtype in (sw.float16, sw.bfloat16):
    left, right = numbers((72, 40), dtype), numbers((40, 56), dtype)
    compare(sw.matmul, left, right)
    compare(lambda a, b: b.T @ a.T, left, right)
# Its weights are rounded to float16 before their product with the values.
compare(sw.attention, *(numbers((1, 1, 80, 32), sw.float16) / 4 for _ in "qkv"), tolerance=2e-3)
compare(lambda x: x - 3, numbers(1 << 21, sw.int8))
