"""NumPy's names that are no ops: aliases and short compositions, in a module for each topic."""

from stridewise._names.covariance import *  # noqa: F403
from stridewise._names.differences import *  # noqa: F403
from stridewise._names.dimensions import *  # noqa: F403
from stridewise._names.elementwise import *  # noqa: F403
from stridewise._names.logic import *  # noqa: F403
from stridewise._names.products import *  # noqa: F403
from stridewise._names.reductions import *  # noqa: F403
from stridewise._names.sorting import *  # noqa: F403
from stridewise._names.ufuncs import *  # noqa: F403
