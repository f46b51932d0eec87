"""DLPack tensors that are built and read field by field."""

import ctypes

import numpy as np

FLOAT8 = [
    f"float8_{kind}"
    for kind in ("e3m4", "e4m3", "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")
]
CPU = (1, 0)
READ_ONLY, IS_COPIED = 1, 2
Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class ManagedTensor(ctypes.Structure):
    """DLManagedTensorVersioned, with its nested structs laid flat."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", Deleter),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


CAPSULE_NAME, USED_CAPSULE_NAME = b"dltensor_versioned", b"used_dltensor_versioned"
new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
rename_capsule = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_SetName", ctypes.pythonapi)
)


class Producer:
    """Offers the int32 values 0 to 11 without strides, and counts the calls of its deleter."""

    def __init__(self, extents, **fields):
        self.memory = np.arange(12, dtype=np.int32)
        self.deletions = 0
        defaults = {
            "major": 1,
            "deleter": Deleter(self.delete),
            "data": self.memory.ctypes.data,
            "device_type": 1,
            "ndim": len(extents),
            "bits": 32,
            "lanes": 1,
            "shape": (ctypes.c_int64 * len(extents))(*extents),
        }
        self.tensor = ManagedTensor(**defaults | fields)
        self.capsule = new_capsule(ctypes.addressof(self.tensor), CAPSULE_NAME, None)

    def delete(self, _):
        self.deletions += 1

    def __dlpack__(self, **_):
        return self.capsule


class Legacy:
    """A producer from before DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


def exported_flags(array, **keywords):
    capsule = array.__dlpack__(max_version=(1, 0), **keywords)
    return ManagedTensor.from_address(capsule_pointer(capsule, CAPSULE_NAME)).flags


def take_tensor(array, **keywords):
    """Consumes an export. The caller must call its deleter."""
    capsule = array.__dlpack__(max_version=(1, 0), **keywords)
    tensor = ManagedTensor.from_address(capsule_pointer(capsule, CAPSULE_NAME))
    rename_capsule(capsule, USED_CAPSULE_NAME)
    return tensor
