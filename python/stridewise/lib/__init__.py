"""The part of `numpy.lib` that programs import."""

from stridewise.lib import stride_tricks as stride_tricks
