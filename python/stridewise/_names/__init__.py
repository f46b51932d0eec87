"""NumPy's names that are no ops: aliases and short compositions, in a module for each topic."""

from types import ModuleType as _ModuleType

from stridewise._names.bits import *  # noqa: F403
from stridewise._names.choices import *  # noqa: F403
from stridewise._names.covariance import *  # noqa: F403
from stridewise._names.creation import *  # noqa: F403
from stridewise._names.diagonals import *  # noqa: F403
from stridewise._names.differences import *  # noqa: F403
from stridewise._names.dimensions import *  # noqa: F403
from stridewise._names.dtypes import *  # noqa: F403
from stridewise._names.editing import *  # noqa: F403
from stridewise._names.einstein import *  # noqa: F403
from stridewise._names.elementwise import *  # noqa: F403
from stridewise._names.files import *  # noqa: F403
from stridewise._names.histograms import *  # noqa: F403
from stridewise._names.index_tricks import *  # noqa: F403
from stridewise._names.indexing import *  # noqa: F403
from stridewise._names.joining import *  # noqa: F403
from stridewise._names.logic import *  # noqa: F403
from stridewise._names.mapping import *  # noqa: F403
from stridewise._names.nan_reductions import *  # noqa: F403
from stridewise._names.padding import *  # noqa: F403
from stridewise._names.polynomials import *  # noqa: F403
from stridewise._names.products import *  # noqa: F403
from stridewise._names.quantiles import *  # noqa: F403
from stridewise._names.ranges import *  # noqa: F403
from stridewise._names.reductions import *  # noqa: F403
from stridewise._names.sets import *  # noqa: F403
from stridewise._names.settings import *  # noqa: F403
from stridewise._names.signals import *  # noqa: F403
from stridewise._names.sorting import *  # noqa: F403
from stridewise._names.ufuncs import *  # noqa: F403
from stridewise._names.windows import *  # noqa: F403

# The topics are attributes of this package too, but no public names. Type checkers, which cannot
# read a computed `__all__`, follow the imports above.
globals()["__all__"] = [
    name
    for name, value in globals().items()
    if not name.startswith("_") and not isinstance(value, _ModuleType)
]
