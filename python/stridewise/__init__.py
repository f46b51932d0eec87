"""Array computations on any CPU or GPU.

import stridewise as sw

x = sw.asarray([[1.0, 2.0], [3.0, 4.0]], device="vulkan")
print(sw.sum(x * x, axis=1))
"""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi
from types import FunctionType as _FunctionType

from stridewise import (
    _core,
    _dask,
    _dtype_members,
    _einops,
    _info,
    _libraries,
    _memory,
    _methods,
    _numpy,
    _scalars,
    _xarray,
)
from stridewise import fft as fft
from stridewise import lib as lib
from stridewise import linalg as linalg
from stridewise import random as random
from stridewise import testing as testing
from stridewise._control import cond as cond
from stridewise._control import fori_loop as fori_loop
from stridewise._control import while_loop as while_loop
from stridewise._core import *  # noqa: F403 (the library says which ops there are)
from stridewise._core import __version__ as __version__
from stridewise._exchange import asarray as asarray
from stridewise._exchange import from_dlpack as from_dlpack
from stridewise._export import export as export
from stridewise._files import load as load
from stridewise._files import load_metadata as load_metadata
from stridewise._files import save as save
from stridewise._fuse import explain as explain
from stridewise._fuse import fuse as fuse
from stridewise._kernel import kernel as kernel
from stridewise._kernel_names import *  # noqa: F403
from stridewise._names import *  # type: ignore[assignment]  # noqa: F403
from stridewise._native import native_kernel as native_kernel
from stridewise._program import Program as Program
from stridewise._program import Spec as Spec
from stridewise._torch import from_torch as from_torch
from stridewise._torch import torch_fallbacks as torch_fallbacks

__array_api_version__ = _info.API_VERSIONS[-1]
__array_namespace_info__ = _info.Info
newaxis = None

# Stored pickles must name only what is public.
_CLASS_MODULES = ("stridewise._names", "stridewise._program")
for _value in list(globals().values()):
    _is_python_class = isinstance(_value, type) and _value.__module__.startswith(_CLASS_MODULES)
    if isinstance(_value, _FunctionType) or _is_python_class:
        _value.__module__ = __name__
_info.Info.__module__, _info.Info.__qualname__ = __name__, "__array_namespace_info__"

_core._configure_default("library_path", _libraries.search_path())
_dtype_members.install()
_methods.install()
_memory.install()
_scalars.install()
_numpy.install()
_dask.install()
_einops.install()
_xarray.install()
