"""Array computations on any CPU or GPU.

import stridewise as sw

x = sw.asarray([[1.0, 2.0], [3.0, 4.0]], device="vulkan")
print(sw.sum(x * x, axis=1))
"""

from stridewise._core import *  # noqa: F403 (the library says which ops there are)
from stridewise._core import __version__ as __version__
from stridewise._fuse import fuse as fuse
