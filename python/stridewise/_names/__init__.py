"""NumPy's names that are no ops: aliases and short compositions, in a module for each topic."""

from stridewise._names.dimensions import *  # noqa: F403
