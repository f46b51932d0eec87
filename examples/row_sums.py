"""Calls the C interface from ctypes, without the stridewise package.

usage: row_sums.py LIBRARY [DEVICE]      for example: row_sums.py SDK/lib/libstridewise.so vulkan
"""

import ctypes
import sys
from contextlib import ExitStack
from ctypes import byref, c_char_p, c_float, c_int64, c_uint64, c_void_p, sizeof

SW_APPEND = c_int64(2**63 - 1)
SW_FLOAT32 = 2 << 16 | 32
SW_KIND_VIEW = 37

library = ctypes.CDLL(sys.argv[1])
library.sw_status_message.restype = c_char_p


def call(name: str, *arguments: object) -> None:
    """Every call returns a status, which is null on success. A plain int passes as 32 bits."""
    function = library[name]
    function.restype = c_void_p
    if status := c_void_p(function(*arguments)):
        message = library.sw_status_message(status).decode()
        library.sw_status_release(status)
        sys.exit(f"row_sums: {message}")


def new(handles: ExitStack, name: str, *arguments: object) -> c_void_p:
    """Takes the reference that a call writes to its last parameter."""
    handle = c_void_p()
    call(name, *arguments, byref(handle))
    handles.callback(library.sw_release, handle)
    return handle


with ExitStack() as handles:
    device = new(handles, "sw_device_get", sys.argv[2].encode() if sys.argv[2:] else None)
    shape, values = (c_int64 * 2)(2, 3), (c_float * 6)(1, 2, 3, 4, 5, 6)
    size = c_uint64(sizeof(values))
    x = new(handles, "sw_view_from_host", device, SW_FLOAT32, 2, shape, values, size)

    arguments, results = new(handles, "sw_list_create"), new(handles, "sw_list_create")
    call("sw_list_set_object", arguments, SW_APPEND, x)
    call("sw_list_set_int64", arguments, SW_APPEND, c_int64(1))  # The axis.
    call("sw_op_call", b"sum", None, arguments, None, results)

    sums = (c_float * 2)()
    result = new(handles, "sw_list_get_object", results, c_int64(0), SW_KIND_VIEW)
    call("sw_view_read", result, sums, c_uint64(sizeof(sums)))
    print(list(sums))
