"""An Array as a Python object, dtypes, and asarray."""

import array
import copy
import ctypes
import operator
import pickle

import numpy as np
import pytest

import stridewise as sw
from support import DTYPES, INTEGERS, STORAGE_DTYPES, assert_same, random_twin, upload


@pytest.mark.parametrize("name", DTYPES + STORAGE_DTYPES)
def test_spellings_of_a_dtype(name):
    dtype = getattr(sw, name)
    assert (dtype.name, str(dtype), dtype.itemsize) == (name, name, np.dtype(name).itemsize)
    for spelling in (dtype, name, np.dtype(name), np.dtype(name).type):
        assert sw.empty(1, spelling).dtype is dtype
        assert dtype == spelling
    assert np.dtype(dtype) == name
    assert dtype not in (sw.bfloat16, None, "other", 4)
    assert pickle.loads(pickle.dumps(dtype)) is dtype


def test_python_types_as_dtypes():
    for kind in (bool, int, float, complex):
        assert sw.empty(1, kind).dtype == np.dtype(kind)


@pytest.mark.parametrize("dtype", ["real", "f3", ">f4", "", 4, str, np.dtype(">f4"), np.longdouble])
def test_unknown_dtypes(dtype):
    with pytest.raises(TypeError):
        sw.zeros(1, dtype)


def test_tolist(device, rng):
    for dtype in DTYPES + STORAGE_DTYPES:
        twin = random_twin(rng, (2, 3), dtype, device)
        assert repr(twin.array.tolist()) == repr(twin.host.tolist())
    assert sw.zeros((2, 0, 3), device=device).tolist() == [[], []]
    assert sw.asarray(1.5, device=device).tolist() == 1.5


def test_every_float16_reads_right():
    x = np.arange(2**16, dtype=np.uint16).view(np.float16)
    with np.errstate(invalid="ignore"):
        assert_same(np.array(sw.asarray(x).tolist()), x.astype(np.float64))


def test_conversion_to_numbers(device):
    x = sw.asarray([-2.5, 0.0], device=device)
    assert (float(x[0]), int(x[0]), complex(x[0]), x[:1].item()) == (-2.5, -2, -2.5, -2.5)
    assert x[0] and not x[1:]
    assert operator.index(sw.asarray(2**64 - 1, device=device)) == 2**64 - 1
    assert type(int(x[0] < 0)) is int
    for convert, value in [(bool, x), (bool, x[:0]), (sw.Array.item, x)]:
        with pytest.raises(ValueError, match="elements"):
            convert(value)
    for convert, value in [
        (float, x),
        (operator.index, x[0]),
        (len, x[0]),
        (iter, x[0]),
        (hash, x),
    ]:
        with pytest.raises(TypeError):
            convert(value)


def test_iteration(device):
    x = sw.asarray([[1, 2], [3, 4], [5, 6]], device=device)
    assert len(x) == 3
    assert [row.tolist() for row in x] == [[1, 2], [3, 4], [5, 6]]
    assert [value.item() for value in reversed(x[0])] == [2, 1]


def test_other_types_may_handle_an_operator():
    class Other:
        def __radd__(self, array):
            return "handled"

    assert sw.ones(1) + Other() == "handled"
    assert operator.eq(sw.ones(1), Other()) is False


@pytest.mark.parametrize(
    "value",
    [
        True,
        -3,
        2**63,
        0.1,
        1 + 2j,
        [],
        [[], []],
        [True, 2],
        [[1, 2.5], (3, 4)],
        range(4),
        np.float32(0.1),
        [np.int8(1), np.int8(2)],
        [np.float32(0.1), 0.1],
        [[1, 2j], [True, 0.5]],
        [np.ones(2, np.int8), np.zeros(2, np.uint8)],
        [np.ones(2, np.float32), (1, 2)],
    ],
    ids=repr,
)
def test_asarray_infers_as_numpy_does(value, device):
    x = sw.asarray(value, device=device)
    assert x.device == device
    assert_same(x, np.asarray(value))


@pytest.mark.parametrize("dtype", DTYPES + STORAGE_DTYPES)
def test_asarray_with_a_dtype(dtype, device):
    values = [0, True, 2.75, 100]
    assert_same(sw.asarray(values, dtype, device=device), np.asarray(values, dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_asarray_checks_integers(dtype):
    limits = np.iinfo(dtype)
    assert sw.asarray([limits.min, limits.max], dtype).tolist() == [limits.min, limits.max]
    for value in (limits.min - 1, limits.max + 1):
        with pytest.raises(OverflowError, match=dtype):
            sw.asarray([value], dtype)


def test_asarray_refusals():
    endless = []
    endless.append(endless)
    for value in ([[1], [2, 3]], [1, [2]], [[1], 2], [[], 1], [[], [1]], [[[]], []], endless):
        with pytest.raises(ValueError, match="sequences"):
            sw.asarray(value)
    for value in (None, "12", {1}, [object()], np.array(["a"])):
        with pytest.raises(TypeError):
            sw.asarray(value)


@pytest.mark.parametrize("letter", "bBhHiIlLqQfd")
def test_buffers_are_read_by_kind_and_size(letter, device):
    values = array.array(letter, [1, 2, 3, 4])
    assert_same(sw.asarray(values, device=device), np.array([1, 2, 3, 4], letter))


def test_buffers_with_a_byte_order_prefix(device):
    for kind in (ctypes.c_long, ctypes.c_int32, ctypes.c_uint16, ctypes.c_bool, ctypes.c_double):
        values = ((kind * 2) * 2)((1, 2), (3, 0))
        assert_same(sw.asarray(values, device=device), np.array([[1, 2], [3, 0]], kind))


def test_a_field_of_records(device):
    # Its buffer has the format "=q", with strides that are not whole elements.
    records = np.array([(0, 1), (0, 2), (0, 3)], [("tag", "u1"), ("value", "i8")])
    assert_same(sw.asarray(records["value"], device=device), np.array([1, 2, 3]))
    with pytest.raises(ValueError, match="copy"):
        sw.asarray(records["value"], copy=False)


def test_a_buffer_is_shared_for_as_long_as_it_is_used(cpu):
    memory = bytearray(b"abcd")
    x = sw.asarray(memoryview(memory)[::-2], device=cpu)
    x -= 32
    assert memory == b"aBcD"
    with pytest.raises(BufferError):
        memory.clear()
    del x
    memory.clear()
    with pytest.raises(ValueError, match="read-only"):
        sw.asarray(b"ab", device=cpu)[0] = 1


def test_asarray_copy(cpu):
    host = np.zeros(2)
    for source in (host, memoryview(host), sw.asarray(host, device=cpu)):
        for dtype in (None, sw.float64):
            arrays = [
                sw.asarray(source, dtype, device=cpu, copy=mode) for mode in (None, False, True)
            ]
            host += 1
            assert [x[0].item() for x in arrays] == [host[0], host[0], host[0] - 1]
        with pytest.raises(ValueError, match="copy"):
            sw.asarray(source, sw.float32, copy=False)
    with pytest.raises(ValueError, match="copy"):
        sw.asarray([1], copy=False)


def test_asarray_of_an_array(device):
    x = upload(np.array([1.5, 2.5]), device)
    assert sw.asarray(x) is x
    for result, place in [
        (sw.asarray(x, sw.float32), device),
        (sw.asarray(x, sw.float32, device="local-sync"), sw.Device("local-sync")),
        (sw.asarray(np.array([1.5, 2.5]), sw.float32, device=device), device),
    ]:
        assert result.device == place
        assert_same(result, np.array([1.5, 2.5], np.float32))


def test_asarray_of_nested_arrays(device):
    x = sw.asarray([1.5, 2.5], sw.float32, device=device)
    nested = sw.asarray([[x, x[::-1]], [[x[1], np.float32(0)], np.ones(2, np.float32)]])
    assert nested.device == device
    assert_same(nested, np.array([[[1.5, 2.5], [2.5, 1.5]], [[2.5, 0], [1, 1]]], np.float32))
    assert_same(sw.asarray([x, (3, 4)], sw.int32), np.array([[1, 2], [3, 4]], np.int32))
    elsewhere = sw.ones(2, device="local-sync" if device.name != "local-sync:0" else "local-task")
    assert sw.asarray([x, elsewhere], device=device).tolist() == [[1.5, 2.5], [1, 1]]
    endless = [x]
    endless.append(endless)
    for value in ([x, x[:1]], [x, 1], [x, elsewhere], endless):
        with pytest.raises(ValueError):
            sw.asarray(value)


def test_numbers_round_to_the_nearest_half_float():
    # Each float16, each midpoint, and the float64 numbers beside those.
    exact = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64)
    middles = (exact + np.append(exact[1:], 65536)) / 2
    values = [exact, middles, np.nextafter(middles, 0), np.nextafter(middles, np.inf)]
    values = np.concatenate([*values, [-0.0, -1e300, 5e-324, np.inf, np.nan]])
    with np.errstate(over="ignore"):
        assert_same(sw.asarray(values.tolist(), sw.float16), values.astype(np.float16))
    given = [1 + 2**-8, 1 + 2**-8 + 2**-40, 1 + 3 * 2**-8, -(2.0**-133), 2.0**-134, 3.4e38]
    assert sw.asarray(given, sw.bfloat16).tolist() == [1, 1 + 2**-7, 1 + 2**-6, given[3], 0, np.inf]


def test_copies_and_pickles(device, rng):
    for shape in [(2, 3), (), (0, 2)]:
        twin = random_twin(rng, shape, "int32", device)
        x = twin.array
        assert (x.tobytes(), x.nbytes, x.itemsize) == (twin.host.tobytes(), twin.host.nbytes, 4)
        for other in (copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
            assert other.device == device
            assert_same(other, twin.host)
            other[...] = 7
        twin.assert_same_bytes()


def test_the_namespace(device):
    x = sw.ones(1, device=device)
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is sw
    with pytest.raises(ValueError, match="2020"):
        x.__array_namespace__(api_version="2020.10")
    assert sw.fft.__name__ == "stridewise.fft"
    assert sw.linalg.__name__ == "stridewise.linalg"

    info = sw.__array_namespace_info__()
    defaults = info.default_dtypes(device=device)
    made = [sw.asarray(value, device=device).dtype for value in (1.0, 1j, 1)] + [sw.argmax(x).dtype]
    assert list(defaults.values()) == made
    assert ("float64" in info.dtypes(device=device)) == bool(device.properties["float64"])
    assert list(info.dtypes(device=device, kind=("bool", "real floating")))[:2] == [
        "bool",
        "float32",
    ]
    assert sw.zeros((1,) * info.capabilities()["max dimensions"], device=device).size == 1


def test_an_element_is_a_copy_as_numpys_scalars_are(device):
    v = sw.asarray([3, 1, 2], device=device)
    v[0], v[1] = v[1], v[0]
    total = v[0]
    total += v[1]
    assert (v.tolist(), total.item()) == ([1, 3, 2], 4)
    v[2, ...].fill(9)
    assert v.tolist() == [1, 3, 9]


def test_ravel_and_copy_give_row_major_arrays(cpu):
    m = sw.ones((3, 4), device=cpu)
    m[:, 0].ravel().fill(0)
    m[2].ravel().fill(5)
    assert m[:, 0].tolist() == [1, 1, 5]
    assert m.T.copy().strides == np.zeros_like(m.T, order="C").strides == (3, 1)


def test_what_comes_of_numbers_alone_joins_any_device(device):
    x = sw.asarray([2, 4], dtype=sw.float32, device=device)
    half = 1 / sw.sqrt(4.0)
    product = half * x
    assert (product.device, product.dtype, product.tolist()) == (device, sw.float64, [1, 2])
    x /= half
    x[0] = half
    assert (x.dtype, x.tolist()) == (sw.float32, [0.5, 8])
