"""Makes the mock's second GPU the same as the Vulkan device."""

import ctypes

import stridewise as sw
from mock_cuda import state


def uuid_of(device):
    """VkPhysicalDeviceIDProperties, within VkPhysicalDeviceProperties2, asked of Vulkan itself."""
    identity = (ctypes.c_uint64 * 8)(1000071004)
    properties = (ctypes.c_uint64 * 128)(1000059001, ctypes.addressof(identity))
    handle = ctypes.c_void_p(device.native_handle("VkPhysicalDevice"))
    ctypes.CDLL("libvulkan.so.1").vkGetPhysicalDeviceProperties2(handle, properties)
    return bytes(identity)[16:32]


device = sw.Device("vulkan")
state.uuid[:] = uuid_of(device)
