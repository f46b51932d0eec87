"""Loads mock_cuda.c, and plays another library that has tensors on its device."""

import ctypes
from pathlib import Path

import numpy as np

import stridewise as sw
from dlpack_support import Producer, take_tensor

CUDA = (2, 1)
COUNTS = "starts waits copies imports live_imports live_mappings misuses"
RESULTS = "import_result push_result wait_result"


class State(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in COUNTS.split() + RESULTS.split()),
        ("uuid", ctypes.c_uint8 * 16),
    )


def uuid_of(device):
    """VkPhysicalDeviceIDProperties, within VkPhysicalDeviceProperties2, asked of Vulkan itself."""
    identity = (ctypes.c_uint64 * 8)(1000071004)
    properties = (ctypes.c_uint64 * 128)(1000059001, ctypes.addressof(identity))
    handle = ctypes.c_void_p(device.native_handle("VkPhysicalDevice"))
    ctypes.CDLL("libvulkan.so.1").vkGetPhysicalDeviceProperties2(handle, properties)
    return bytes(identity)[16:32]


# Once it is loaded, its name finds it.
library = ctypes.CDLL(str(Path(sw.__file__).parents[2] / "tests/mock_cuda/libcuda.so.1"))
library.mock_enqueue_copy.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint32)
state = State.in_dll(library, "mock")
device = sw.Device("vulkan")
state.uuid[:] = uuid_of(device)


def copy_later(target, source):
    """Both are dense, and must last until someone waits."""
    assert library.mock_enqueue_copy(target.ctypes.data, source.ctypes.data, source.nbytes) == 0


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
    """Offers the memory of a NumPy array as CUDA's."""

    def __init__(self, values, **fields):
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

    def __dlpack_device__(self):
        return self.tensor.device_type, self.tensor.device_id
