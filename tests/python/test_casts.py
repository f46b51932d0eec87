"""Assignments cast unsafely, and in-place operators and `out=` by same_kind, as NumPy's do."""

import itertools

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, upload

DTYPES = ["bool", "uint8", "uint32", "int8", "int64", "float16", "float32", "float64", "complex64"]


def program(f32, f64, i32, u8):
    f32 += f64
    f32 /= (f64 > 1).sum()
    f32 *= np.float64(0.1)
    i32[0] = f64.argmax()
    i32[1:3] = f64[:2]
    i32[i32 < 0] = f32[3]
    i32[3] = 2.7
    u8[:] = f64 * f64
    u8[[0, 2]] = f32[2:]
    u8[u8 == 1] = 9.9
    chosen = f64 > 1
    i32[chosen] = f64[chosen] * 3
    u8[1] = np.int64(300)
    return f32, i32, u8


@pytest.mark.parametrize("mode", ["eager", "fused", "exported"])
def test_a_program_that_narrows(mode, cpu_or_gpu):
    arrays = [
        np.array([0.1, 7, 100, 55], "f4"),
        np.array([-2.6, 1 + 2**-24 + 2**-40, 3.5, 0.2]),
        np.zeros(4, "i4"),
        np.zeros(4, "u1"),
    ]
    ours = [upload(x.copy(), cpu_or_gpu) for x in arrays]
    function = {"eager": program, "fused": sw.fuse(program)}.get(mode) or sw.export(
        program, *(sw.Spec(x.shape, x.dtype) for x in ours), device=cpu_or_gpu
    )
    for result, expected in zip(function(*ours), program(*arrays), strict=True):
        assert_same(result, expected)


def test_every_pair_of_dtypes():
    for source, target in itertools.product(DTYPES, repeat=2):
        values = np.array([0, 1.75, 100]).astype(source)
        x, out = sw.asarray(values), sw.zeros(3, target)
        if np.can_cast(source, target, "same_kind"):
            assert_same(sw.copy(x, out=out), values.astype(target))
        else:
            with pytest.raises(TypeError, match=f"writing {source} to {target}"):
                sw.copy(x, out=out)
        if source != "complex64" or target in ("bool", source):
            results = sw.zeros((3, 3), target)
            results[0] = x
            results[1, sw.arange(3)] = x
            sw.put_window(results[2], 0, x)
            assert_same(results, np.tile(values.astype(target), (3, 1)))


@pytest.mark.parametrize("index", [0, slice(None), [0]], ids=["element", "slice", "list"])
def test_python_numbers_are_checked(index):
    numbers = [2.7, -1.5, 300, 300.5, -1, 2**70, True, float("nan"), float("inf")]
    for dtype, number in itertools.product(["bool", "u1", "i1", "i8", "f4"], numbers):
        x, expected = sw.zeros(1, dtype), np.zeros(1, dtype)
        try:
            expected[index] = number
        except (OverflowError, ValueError) as error:
            with pytest.raises(type(error)):
                x[index] = number
        else:
            x[index] = number
        assert_same(x, expected)


def test_what_is_refused_changes_nothing(cpu_or_gpu):
    x = sw.ones(2, sw.int32, device=cpu_or_gpu)
    with pytest.raises(TypeError, match="same_kind"):
        x /= 2
    with pytest.raises(TypeError, match="same_kind"):
        sw.index_add(x, [0], 0.5)
    with pytest.raises(TypeError, match="take real or abs"):
        x[:] = x * 1j
    with pytest.raises(OverflowError):
        x += 2**31
    with pytest.raises(OverflowError):
        x[:] = [0, 2**31]
    assert x.tolist() == [1, 1]


def test_an_integer_scalar_of_another_sign_adapts_in_place():
    x = sw.ones(2, sw.uint8)
    x += np.int64(2)
    assert x.tolist() == [3, 3]
