"""Switches on and reads the Vulkan test layer of tests/plugins/vulkan/layer/layer.h."""

import ctypes
import os
from pathlib import Path

import stridewise as sw

FOLDER = Path(sw.__file__).parents[2] / "tests/vulkan_layer"


class Counts(ctypes.Structure):
    _fields_ = tuple(
        (name, ctypes.c_int64)
        for name in (
            "most_workgroups",
            "pinned_pipelines",
            "pinned_size",
            "matrix_pipelines",
            "exportable_blocks",
            "acquires",
            "releases",
            "ownership_faults",
        )
    )


def environment(words=""):
    """The variables that put the layer below any others, if they are set before Vulkan starts."""

    def appended(name, value):
        return {name: ":".join(filter(None, [os.environ.get(name), value]))}

    return (
        appended("VK_ADD_LAYER_PATH", str(FOLDER))
        | appended("VK_INSTANCE_LAYERS", "VK_LAYER_STRIDEWISE_test")
        | {"STRIDEWISE_TEST_VULKAN": words}
    )


def counts():
    return Counts.in_dll(ctypes.CDLL(str(FOLDER / "vulkan_layer.so")), "vulkan_layer")
