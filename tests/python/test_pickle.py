"""Pickles of arrays, fused functions and kernels."""

import ctypes
import inspect
import io
import pickle

import cloudpickle
import numpy as np
import pytest

import stridewise as sw
from native_support import AXPY_SIGNATURE, LIBRARY, axpy_for
from stridewise import _pickling
from support import assert_same, random_shape, random_twin, run_python

ALL_DTYPES = [value for value in vars(sw).values() if isinstance(value, sw.DType)]


def out_of_band(x):
    buffers = []
    return pickle.dumps(x, 5, buffer_callback=buffers.append), buffers


@pytest.mark.parametrize("protocol", range(6))
def test_every_dtype_keeps_its_bits(device, protocol, rng):
    for dtype in ALL_DTYPES:
        data = rng.integers(2 if dtype == sw.bool else 256, size=6 * dtype.itemsize, dtype=np.uint8)
        buffer = sw.Buffer(data.size, device)
        buffer.write(data)
        y = pickle.loads(pickle.dumps(buffer.view(dtype, (2, 3)), protocol))
        assert (y.dtype, y.shape, y.device, y.tobytes()) == (dtype, (2, 3), device, data.tobytes())


def test_every_layout(cpu_or_gpu, rng):
    for shape in [(), (0,), (3, 0, 2), *(random_shape(rng) for _ in range(12))]:
        twin = random_twin(rng, shape, "int32", cpu_or_gpu)
        stream, buffers = out_of_band(twin.array)
        assert len(buffers) == 1
        assert len(stream) < 200
        assert_same(pickle.loads(stream, buffers=buffers), twin.host)
        assert_same(pickle.loads(pickle.dumps(twin.array, 4)), twin.host)
    repeated = sw.broadcast_to(sw.asarray([1, 2], device=cpu_or_gpu), (2, 2))
    assert pickle.loads(pickle.dumps(repeated, 5)).tolist() == [[1, 2], [1, 2]]


@pytest.mark.parametrize(
    "select", [lambda x: x, lambda x: x.T, lambda x: x[1:, None]], ids=["rows", "columns", "offset"]
)
def test_contiguous_host_arrays_are_never_copied(cpu, select):
    x = select(sw.zeros((3, 4), sw.bfloat16, device=cpu))
    stream, buffers = out_of_band(x)
    y = pickle.loads(stream, buffers=buffers)
    x[-1, 0] = 7
    assert y.tolist() == x.tolist()
    assert sw.max(y) == 7


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_an_array_from_within_the_stream_is_writable_and_its_own(cpu_or_gpu, protocol):
    x = sw.zeros(3, sw.int32, device=cpu_or_gpu)
    y = pickle.loads(pickle.dumps(x, protocol))
    y += 1
    assert (x.tolist(), y.tolist()) == ([0, 0, 0], [1, 1, 1])


def test_read_only_memory_stays_so():
    stream, buffers = out_of_band(sw.asarray(b"ab"))
    with pytest.raises(ValueError, match="read-only"):
        pickle.loads(stream, buffers=buffers)[0] = 1


def test_a_stored_pickle_still_loads():
    stored = (
        b"cstridewise._pickling\nload_array\n(I1\nC\x04\x01\x02\x03\xffVint8\n(I2\nI2\ntI01\n"
        b"Vlocal-sync:0\ntR."
    )
    x = pickle.loads(stored)
    assert (x.tolist(), x.dtype, x.device.name) == ([[1, 3], [2, -1]], sw.int8, "local-sync:0")


def test_what_the_first_release_wrote_still_loads():
    """Never change these bytes, nor move what they name."""
    x = pickle.loads(
        b"\x80\x05\x95^\0\0\0\0\0\0\0\x8c\x14stridewise._pickling\x94\x8c\nload_array\x94\x93\x94("
        b"K\x01\x96\x08\0\0\0\0\0\0\0\x01\0\x02\0\x03\0\x04\0\x94\x8c\x05int16\x94K\x02K\x02\x86"
        b"\x94\x88\x8c\x0clocal-sync:0\x94t\x94R\x94."
    )
    assert (x.tolist(), x.dtype, x.device.name) == ([[1, 3], [2, 4]], sw.int16, "local-sync:0")
    assert pickle.loads(b"cstridewise\nint16\n.") == x.dtype
    assert pickle.loads(b"cstridewise\nDevice\n(Vlocal-sync:0\ntR.") == x.device
    kernel = b"cstridewise\nkernel\n(Vdef f(x):\\u000a    x[0, 0] = -7\nNtR."
    pickle.loads(kernel)(x, grid=1)
    fused = pickle.loads(b"cstridewise\nfuse\n(cbuiltins\nabs\ntR.")
    assert fused(x).tolist() == [[7, 3], [2, 4]]
    native = f"(dVlibrary\nV{LIBRARY}\nsVentry\nVaxpy\nsVsignature\nV{AXPY_SIGNATURE}\ns"
    maker = "cstridewise\nnative_kernel\n"
    axpy = pickle.loads(f"cfunctools\npartial\n({maker}tR({maker}(t{native}Ntb(tR.".encode())
    assert axpy.__name__ == "axpy"


def test_pickles_of_functions_name_nothing_private(driver):
    class Strict(pickle.Unpickler):
        def find_class(self, module, name):
            assert module in ("stridewise", "functools", "builtins") and name[0] != "_"
            return super().find_class(module, name)

    for function in (sw.kernel("def f(x): pass"), axpy_for(driver), sw.fuse(abs)):
        assert Strict(io.BytesIO(pickle.dumps(function))).load().__name__ == function.__name__
    public = [getattr(sw, name) for name in dir(sw) if not name.startswith("_")]
    for function in filter(inspect.isfunction, public):
        assert Strict(io.BytesIO(pickle.dumps(function))).load() is function
    info = pickle.dumps(sw.__array_namespace_info__())
    assert b"stridewise._" not in info and pickle.loads(info).capabilities()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ((2, "anything"), "format 2, but this Stridewise reads only 1"),
        ((1, b"1234", "int16", (2,), False, "abacus:0"), "pickled on abacus:0, which this process"),
        ((1, b"1234", "int16", (2,), False, "local-sync:7"), "pickled on local-sync:7"),
        ((1, b"1234", "int16", (3,), False, "local-sync:0"), "has 6 bytes, not 4"),
        ((1, b"1234", "int16", (1,), False, "local-sync:0"), "has 2 bytes, not 4"),
    ],
)
def test_what_cannot_be_loaded_says_why(fields, message):
    with pytest.raises(pickle.UnpicklingError, match=message):
        _pickling.load_array(*fields)


def test_a_placeholder_cannot_be_pickled():
    with pytest.raises(RuntimeError, match="placeholder"):
        sw.fuse(lambda x: pickle.dumps(x + 1))(sw.zeros(2))
    with pytest.raises(RuntimeError, match="while tracing"):
        sw.fuse(pickle.dumps)(sw.zeros(2))


@sw.fuse
def importable(x):
    return x + 1


@sw.kernel
def importable_kernel(x):
    x[sw.global_id(0)] += 1


@pytest.mark.parametrize("function", [importable, importable_kernel])
def test_what_can_be_imported_goes_by_name(function):
    assert pickle.loads(pickle.dumps(function)) is function
    assert pickle.loads(cloudpickle.dumps(function)) is function


def test_local_functions_and_text_go_by_value():
    offset, step = sw.asarray([1, 2]), 5

    @sw.kernel
    def advance(x):
        x[sw.global_id(0)] += step

    x = pickle.loads(cloudpickle.dumps(sw.fuse(lambda x: x + offset)))(sw.asarray([10, 20]))
    pickle.loads(pickle.dumps(advance))(x, grid=2)
    text = "def twice(x):\n    x[sw.global_id(0)] *= 2\ndef other(x):\n    pass"
    pickle.loads(pickle.dumps(sw.kernel(text, "twice")))(x, grid=2)
    assert x.tolist() == [32, 54]


def test_those_of_the_main_module_reach_another_process():
    stream = run_python("""
        import pickle, cloudpickle, stridewise as sw

        @sw.fuse
        def inner(x):
            return x * 2

        @sw.fuse
        def outer(x, extra=1):
            return inner(x) + extra

        assert pickle.loads(pickle.dumps(outer))(sw.asarray(1)) == 3
        print(cloudpickle.dumps(outer).hex())
    """)
    assert pickle.loads(bytes.fromhex(stream))(sw.asarray(4)) == 9


def test_a_native_kernel_goes_as_its_code(driver, device):
    x, out = sw.asarray([1, 2], sw.float32, device=device), sw.ones(2, sw.float32, device=device)
    pickle.loads(pickle.dumps(axpy_for(driver)))(x, out, 3.0, 2, grid=8)
    assert out.tolist() == [4, 7]


def test_an_address_is_not_pickled():
    function = ctypes.CDLL(LIBRARY).axpy
    with pytest.raises(TypeError, match="address"):
        pickle.dumps(sw.native_kernel(function=function, signature=AXPY_SIGNATURE))
