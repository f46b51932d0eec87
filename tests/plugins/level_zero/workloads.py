"""Runs each kind of kernel that the scheduler makes on level-zero, and checks it against NumPy.

usage: workloads.py FLOAT_DTYPE
"""

import sys

import numpy as np

import stridewise as sw


def functions(xp, x, y):
    return xp.tanh(x) + xp.exp(-y) / xp.sqrt(y) + xp.log(y) * y**x + x % y


def softmax(xp, x):
    e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


def strided(xp, x, y):
    return xp.where(x.T[::-1] < 1, y.T, x[0, 0])


def total(xp, x):
    return xp.sum(x)


def column_argmax(xp, x):
    return xp.argmax(x, axis=0)


def integers(xp, small, wide):
    return (wide // small + wide % 7 * (small ^ 3)) >> 2


def to_float32(xp, wide):
    return xp.astype(wide, xp.float32)


def check(function, *arguments, tolerance=0):
    fused = sw.fuse(lambda *arrays: function(sw, *arrays))
    actual = fused(*(sw.asarray(argument, device="level-zero") for argument in arguments))
    expected = function(np, *arguments)
    np.testing.assert_allclose(np.asarray(actual), expected, tolerance, tolerance, strict=True)


def main(dtype):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0.5, 2, (2, 700, 1000)).astype(dtype)
    tolerance = 16 * np.finfo(dtype).eps
    check(functions, x, y, tolerance=tolerance)
    check(softmax, x, tolerance=tolerance)
    check(total, x, tolerance=tolerance)
    if dtype == "float32":
        wide = rng.integers(-(2**50), 2**50, 1000)
        check(strided, x, y)
        check(column_argmax, x)
        check(integers, rng.integers(1, 100, 1000, np.int8), wide)
        check(to_float32, wide)


if __name__ == "__main__":
    main(sys.argv[1])
