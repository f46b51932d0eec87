"""Loads the mock of tests/plugins/cuda/mock, and plays another library on its second GPU."""

import ctypes
from contextlib import contextmanager
from ctypes import byref, c_uint64, c_void_p
from pathlib import Path

import numpy as np

import stridewise as sw
from dlpack_support import Producer, take_tensor

FOLDER = Path(sw.__file__).parents[2] / "tests/mock_cuda"
PACKAGES = FOLDER / "packages"  # with the mocks of NVIDIA's libraries
CUDA = (2, 1)
DEFAULT_STREAM = 1
COUNTS = """starts waits copies imports live_imports live_mappings misuses
    live_objects started_devices compilations graph_launches node_updates"""
SETTINGS = "import_result push_result wait_result launch_result solver_elements is_paused"


class Controls(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in COUNTS.split() + SETTINGS.split()),
        ("uuid", ctypes.c_uint8 * 16),
    )


# Once it is loaded, its name finds it.
library = ctypes.CDLL(str(FOLDER / "libcuda.so.1"))
library.mock_create_context.restype = c_void_p
state = Controls.in_dll(library, "controls")


def create(name, *arguments):
    """Calls a function whose first parameter takes its result."""
    result = c_void_p()
    assert library[name](byref(result), *arguments) == 0
    return result.value


def call(name, *arguments, context=None):
    """Calls a function in the context, by default the primary one. Numbers have 64 bits."""
    with current(context):
        words = [c_uint64(word) if isinstance(word, int) else word for word in arguments]
        assert library[name](*words) == 0


@contextmanager
def current(context=None):
    assert library.cuCtxPushCurrent_v2(c_void_p(context or PRIMARY_CONTEXT)) == 0
    try:
        yield
    finally:
        create("cuCtxPopCurrent_v2")


def new_stream(context=None):
    """One that waits for no other."""
    with current(context):
        return create("cuStreamCreate", 1)


PRIMARY_CONTEXT = create("cuDevicePrimaryCtxRetain", 11)
SIDE_STREAM = new_stream()
_tensors = []  # Kept for good, since a deleter may be called after its test.


def copy_later(target, source, stream=SIDE_STREAM, context=None):
    """Both are dense, and must last until someone waits."""
    sides = target.ctypes.data, source.ctypes.data
    call("mock_enqueue_copy", *sides, source.nbytes, stream, context=context)


def order(later, earlier, context=None):
    """Has one stream wait for the work that another has so far."""
    with current(context):
        event = create("cuEventCreate", 2)
    call("cuEventRecord", event, earlier, context=context)
    call("cuStreamWaitEvent", later, event, 0, context=context)
    call("cuEventDestroy_v2", event, context=context)


def declare(values):
    """Lets the GPUs reach the memory of a NumPy array."""
    call("mock_declare_memory", *np.lib.array_utils.byte_bounds(values))


def reset():
    for name in SETTINGS.split():
        setattr(state, name, 0)


class Consumer:
    """Holds an export. `values` is its memory, which nothing orders."""

    def __init__(self, array, **keywords):
        self.tensor = tensor = take_tensor(array, **keywords)
        assert (tensor.device_type, tensor.device_id, tensor.byte_offset) == (*CUDA, 0)
        dtype = np.dtype(array.dtype)
        self.__array_interface__ = {
            "version": 3,
            "data": (tensor.data or 1, False),
            "typestr": dtype.str,
            "shape": tuple(tensor.shape[: tensor.ndim]),
            "strides": tuple(stride * dtype.itemsize for stride in tensor.strides[: tensor.ndim]),
        }
        self.values = np.asarray(self)

    def release(self):
        self.tensor.deleter(ctypes.addressof(self.tensor))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()


class Tensor(Producer):
    """Offers the memory of a NumPy array as CUDA's, with its own work on the side stream."""

    def __init__(self, values, **fields):
        declare(values)
        _tensors.append(self)
        strides = [stride // values.itemsize for stride in values.strides]
        ours = {
            "data": values.ctypes.data,
            "device_type": CUDA[0],
            "device_id": CUDA[1],
            "code": "iuf  c".index(values.dtype.kind),
            "bits": values.itemsize * 8,
            "strides": (ctypes.c_int64 * values.ndim)(*strides),
        }
        super().__init__(values.shape, **ours | fields)
        self.values = values
        self.streams = []

    def __dlpack__(self, stream=None, **_):
        self.streams.append(stream)
        if stream is not None:
            order(stream, SIDE_STREAM)
        return self.capsule

    def __dlpack_device__(self):
        return self.tensor.device_type, self.tensor.device_id
