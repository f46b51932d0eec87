"""Scalars as Python numbers, dtypes as NumPy's, and an array's view of its memory."""

import fractions
import functools
import itertools
import math
import numbers
import operator

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, upload

NAMES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split()  # noqa: E501, SIM905


def test_scalars_serve_as_numbers(cpu_or_gpu):
    values = np.array([2.26, -0.5, 3, 0.1], np.float32)
    x = upload(values, cpu_or_gpu)
    for ours, theirs in zip(x, values, strict=True):
        for function in (round, math.floor, math.ceil, hash, str):
            assert (type(function(ours)), function(ours)) == (
                type(function(theirs)),
                function(theirs),
            )
        assert math.trunc(ours) == math.trunc(float(theirs))
        assert ours.as_integer_ratio() == theirs.as_integer_ratio()
        assert ours.is_integer() == theirs.is_integer()
        assert_same(round(ours, 1), np.asarray(round(theirs, 1)))
    assert {3: "found"}[x[2]] == "found"
    assert len({x[0], x[0], x[1], -0.5}) == 2
    assert [0] * (x > 0).sum() == [0, 0, 0]
    for array in (x, x[0, ...]):
        with pytest.raises(TypeError, match="unhashable"):
            hash(array)


def assert_same_scalar(result, expected):
    assert (result.dtype, repr(result.item())) == (expected.dtype, repr(expected.item()))


@np.errstate(all="ignore")
def test_arithmetic_on_elements():
    integers, floats = [0, -7, 2**31 - 1], [0.0, 0.1, -3e38, math.nan]
    arrays = [
        np.array(integers, "i4"),
        np.array([*integers, 2**63 - 1]),
        np.array(floats, "f4"),
        np.array(floats),
    ]
    scalars = [(sw.asarray(x)[i], x[i]) for x in arrays for i in range(len(x))]
    numpys = (np.int32(-2), np.int64(2**40), np.float32(0.1), np.float64(0.1))
    numbers = [(number, number) for number in (3, 2**24 + 1, 0.1, *numpys)]
    pairs = [*itertools.product(scalars, scalars + numbers), *itertools.product(numbers, scalars)]
    for name in ("add", "sub", "mul", "truediv", "lt", "le", "eq", "ne", "gt", "ge"):
        function = getattr(operator, name)
        for (a, numpy_a), (b, numpy_b) in pairs:
            assert_same_scalar(function(a, b), function(numpy_a, numpy_b))
    with pytest.raises(OverflowError):
        scalars[0][0] + 2**31


@np.errstate(all="ignore")
@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_arithmetic_on_integer_elements(dtype):
    limits = np.iinfo(dtype)
    theirs = np.array([limits.min, limits.min // 3, 0, 1, 7, limits.max], dtype)
    scalars = list(zip(sw.asarray(theirs), theirs, strict=True))
    others = [*scalars, (3, 3), (64, 64)]
    if dtype != "u8":
        others.append((sw.asarray([5])[0], np.int64(5)))
    names = "add sub mul truediv floordiv mod and_ or_ xor lshift rshift lt eq"
    for function in (getattr(operator, name) for name in names.split()):
        for (a, numpy_a), (b, numpy_b) in itertools.product(scalars, others):
            assert_same_scalar(function(a, b), function(numpy_a, numpy_b))
            assert_same_scalar(function(b, a), function(numpy_b, numpy_a))
    for function in (operator.neg, operator.invert, abs, lambda x: x**2):
        for ours, expected in scalars:
            assert_same_scalar(function(ours), function(expected))


@np.errstate(all="ignore")
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_float_elements_alone_and_beside_arrays(dtype):
    theirs = np.array([-0.0, 0.1, -3e38, math.inf, math.nan], dtype)
    ours = sw.asarray(theirs)
    for a, numpy_a in zip(ours, theirs, strict=True):
        for function in (operator.neg, abs, lambda x: x**2):
            assert_same_scalar(function(a), function(numpy_a))
        assert_same_scalar(sw.sqrt(a), np.sqrt(numpy_a))
        assert_same_scalar(a * sw.asarray([3], "i2")[0], numpy_a * np.int16(3))
        assert_same(ours / a, theirs / numpy_a)
        assert_same(sw.ones(2, "f4") * a, np.ones(2, "f4") * numpy_a)
    for number in (0, -3, 2**24 + 1, 2**62 + 1, np.float32(0.1), np.float64(0.1), np.int32(3)):
        assert_same(number - ours, number - theirs)
        ours[0] = theirs[0] = number
        assert_same(ours - number, theirs - number)


def test_elements_of_strided_arrays(cpu):
    expected = np.arange(24.0).reshape(4, 6)[::-1, 1::2]
    x = sw.reshape(sw.arange(24.0, device=cpu), (4, 6))[::-1, 1::2]
    first = x[0, 0]
    for array, steps in (x, sw.asarray([0, -1], device=cpu)), (expected, [0, -1]):
        for i, j in itertools.product(range(-4, 4), range(2)):
            array[i, steps[j]] = array[i, j] * 0.5 + array[j, 2]
    assert_same(x, expected)
    assert (first.item(), first.device) == (19, cpu)
    assert_same(sw.asarray([x[1, 2], x[0, 0]]), expected[[1, 0], [2, 0]])
    assert sw.asarray([x[1, 2], x[0, 0] > 0], sw.float32).device == cpu
    first[...] = 4
    assert (first + 1).item() == sw.fuse(lambda s: s + 1)(first).item() == 5
    with pytest.raises(ValueError, match="read-only"):
        sw.broadcast_to(x[0], (2, 3))[0, 0] = 1.0


@pytest.mark.parametrize("name", NAMES)
def test_dtypes_are_like_numpys(name):
    ours, theirs = getattr(sw, name), np.dtype(name)
    attributes = "kind char name str type itemsize alignment byteorder descr isnative shape ndim names fields hasobject subdtype metadata"  # noqa: E501
    for attribute in attributes.split():
        assert getattr(ours, attribute) == getattr(theirs, attribute), attribute
    for spelling in (theirs.str, theirs.str[1:], theirs.char, theirs, theirs.type):
        assert ours == spelling
        assert sw.zeros(1, spelling).dtype is sw.result_type(spelling) is ours
    for value in (1, 2.5, True, np.float32(3.5), [1, 2], np.array([0.0, 7.5])):
        assert_same(ours(value), np.asarray(theirs.type(value)))
    assert_same(ours(sw.asarray([0.0, 7.5])), theirs.type([0.0, 7.5]))
    assert isinstance(ours(), ours)
    assert not isinstance(ours([1]), ours)


def test_a_called_dtype_follows_the_arrays(cpu_or_gpu):
    def function(x, scale):
        return x * sw.float32(scale) + sw.float32(x[0]) + len(range(sw.int32("2")))

    fused, x = sw.fuse(function), sw.ones(2, sw.float16, device=cpu_or_gpu)
    for scale in (0.5, 0.25):
        for result in function(x, scale), fused(x, scale):
            assert_same(result, np.full(2, scale + 3, np.float32))
    with pytest.raises(OverflowError):
        sw.uint8(256)
    with pytest.raises(TypeError):
        sw.dtype(">f4")


@pytest.mark.parametrize("fused", [False, True])
def test_views_as_other_dtypes(cpu_or_gpu, fused):
    def view(y, index, dtype):
        return (sw.fuse(lambda: y[index].view(dtype)) if fused else lambda: y[index].view(dtype))()

    values = np.arange(1, 25, dtype=np.float32).reshape(3, 8)
    x = upload(values.copy(), cpu_or_gpu)
    for index, dtype in [
        (np.s_[::-1, ::2], "i4"),
        (np.s_[::2, 2:], "u1"),
        (np.s_[:, 2:6], "c8"),
        (np.s_[:0], "i2"),
        (np.s_[1, 1], "u4"),
    ]:
        assert_same(view(x, index, dtype), np.asarray(values[index].view(dtype)))
    view(x, ..., "u4")[0] ^= 1 << 31
    assert x[0].tolist() == (-values[0]).tolist()
    for index, dtype in (np.s_[:, ::2], "u1"), (np.s_[:, :3], "f8"), (np.s_[0, 0, ...], "u1"):
        with pytest.raises(ValueError, match="view.dtype: "):
            view(x, index, dtype)


@pytest.mark.parametrize("compiled", [sw.fuse, sw.export])
def test_a_traced_view_as_another_dtype_shares_its_memory(cpu_or_gpu, compiled):
    def body(raw):
        words = raw[1:17].view("i4")  # They are misaligned.
        before = words + 0
        raw[1] = 200
        words[1:] += 1
        doubled = words * 2
        doubled.view("u2")[::2] = 3
        halved = doubled.astype("f4") / 2
        return before, doubled.view("i8"), halved.view("u4") >> 23, words[:2].view("u1") + 0

    values = np.arange(20, dtype=np.uint8)
    raw = upload(values, cpu_or_gpu)
    call = sw.fuse(body) if compiled is sw.fuse else sw.export(body, raw)
    for result, expected in zip((*call(raw), raw), (*body(values), values), strict=True):
        assert_same(result, expected)


def test_scalars_count_as_numbers_of_their_kind():
    kinds = numbers.Number, numbers.Complex, numbers.Real, numbers.Rational, numbers.Integral
    for name in NAMES:
        ours, theirs = sw.ones(1, name), np.ones(1, name)
        for take in (lambda x: x[0], lambda x: x[0, ...], lambda x: x):
            for kind in kinds:
                assert isinstance(take(ours), kind) == isinstance(take(theirs), kind), (name, kind)
    assert fractions.Fraction(sw.arange(4).sum(), sw.int8(4)) == fractions.Fraction(3, 2)
    describe = functools.singledispatch(lambda x: "other")
    describe.register(sw.Array, lambda x: "array")
    assert describe(sw.ones(1)[0]) == "array"
    with pytest.raises(TypeError, match="not an acceptable base type"):
        type("Derived", (sw.Array,), {})


@pytest.mark.parametrize("other", [None, "auto"])
def test_no_element_equals_none_or_a_string(cpu_or_gpu, other):
    def compare(x):
        return x == other, x != other, other == x[:0]

    values = np.zeros((2, 3), np.float32)
    for function in (compare, sw.fuse(compare)):
        results = function(upload(values, cpu_or_gpu))
        for result, expected in zip(results, compare(values), strict=True):
            assert_same(result, expected)
    assert (sw.ones(1)[0] == other) is False


def test_a_view_has_the_array_that_owns_its_memory_as_its_base(cpu_or_gpu):
    def derive(xp, x):
        y = x + 1
        views = x[1:].T[0], x.reshape(-1), xp.flip(x), x.view("u4"), *xp.unstack(x), x[x[0, 0]]
        copies = x.T.reshape(-1), x[[0]], x[0, 0], x.copy()
        return x, y, y[::2], *views, *copies

    def bases(arrays):
        return [next((i for i, a in enumerate(arrays) if a is x.base), x.base) for x in arrays]

    values = np.zeros((2, 3), np.int32)
    expected = [base if type(base) is int else None for base in bases(derive(np, values))]
    fused = sw.fuse(derive)
    for function in (derive, fused, fused):
        assert bases(function(sw, upload(values, cpu_or_gpu))) == expected
    x = upload(values, cpu_or_gpu)
    assert sw.export(lambda y: y[1:], x)(x).base is x
    with pytest.raises(RuntimeError, match="do that outside"):
        sw.fuse(lambda y: y.base)(x)


@pytest.mark.parametrize("bounds", [(0, 3, 0.5), (-3.5, 3, 1.5), (0.5, 4, 1), (2.9, -3, -0.95)])
def test_a_range_of_integers_from_floats(bounds):
    assert_same(sw.arange(*bounds, dtype=int), np.arange(*bounds, dtype=int))


@pytest.mark.drivers("vulkan")
@pytest.mark.parametrize("convert", [np.asarray, sw.Array.to_numpy, np.from_dlpack])
def test_an_error_of_the_device_keeps_its_type_on_the_way_to_numpy(device, convert):
    x = sw.ones(3, device=device)
    keywords = {"device": "cpu"} if convert is np.from_dlpack else {}
    with pytest.raises(ValueError, match="must be small"):
        convert(sw.checked(x, x < 1, "it must be small"), **keywords)


def test_an_exported_sliding_window_must_fit():
    windows = sw.lib.stride_tricks.sliding_window_view
    program = sw.export(lambda x: windows(x, (3, 2), (0, 0)), sw.Spec(("n",), sw.int64))
    assert program(sw.arange(4)).tolist() == [[[0, 1], [1, 2], [2, 3]]]
    with pytest.raises(ValueError, match=r"n=3.* a window of 4 does not fit axis 0"):
        program(sw.arange(3))


def test_flags():
    x, values = sw.zeros((3, 4)), np.zeros((3, 4))
    for take in (lambda a: a, lambda a: a.T, lambda a: a[:, ::2], lambda a: a[:1], lambda a: a[:0]):
        for key in ("C", "F_CONTIGUOUS", "WRITEABLE", "FORC"):
            assert take(x).flags[key] == take(values).flags[key]
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        x[0, 0] = 1
    with pytest.raises(ValueError, match="cannot become writeable"):
        x.setflags(write=True)


def test_assigning_the_shape(cpu_or_gpu):
    x = sw.arange(6, device=cpu_or_gpu)
    total = sw.fuse(lambda: x.sum(axis=0))
    assert total().tolist() == 15
    x.shape = 2, -1
    assert total().tolist() == [3, 5, 7]
    with pytest.raises(AttributeError, match="needs a copy"):
        x.T.shape = 6
    with pytest.raises(ValueError, match="reshape"):
        x.shape = 4

    def flatten(y):
        y.shape = -1
        return y

    assert sw.fuse(lambda y: flatten(y + 1)[1:3])(x).tolist() == [2, 3]
    with pytest.raises(RuntimeError, match="use reshape"):
        sw.fuse(flatten)(x)
