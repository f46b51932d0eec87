"""Runs a kernel's own source in Python, on NumPy arrays, as the reference for what it means."""

import itertools
import math
import types
from unittest import mock

import numpy as np

import stridewise as sw
from support import assert_same, scatter


def interpret(function, *arguments, grid):
    """One work-item after another, so barriers must not matter."""
    grid, item = np.atleast_1d(grid).tolist(), []
    stand_ins = {
        "global_id": lambda axis: item[axis],
        "global_size": lambda axis: grid[axis],
        "private_array": lambda shape, dtype, fill=0: np.full(shape, fill, dtype),
        "barrier": lambda: None,
    }
    with mock.patch.multiple(sw, **stand_ins), np.errstate(all="ignore"):
        for item[:] in itertools.product(*map(range, grid)):
            function(*arguments)


def python_function(source):
    """The last function of a kernel's text."""
    scope = {"sw": sw, "math": math}
    exec(source, scope)
    return [value for value in scope.values() if isinstance(value, types.FunctionType)][-1]


def check_against_python(rng, device, definition, *arguments, grid, workgroup=None):
    """The arrays get random layouts, and every byte around their elements is compared too."""
    kernel = sw.kernel(definition)
    twins = [scatter(rng, x, device) if isinstance(x, np.ndarray) else x for x in arguments]
    kernel(*(getattr(x, "array", x) for x in twins), grid=grid, workgroup=workgroup)
    function = python_function(definition) if isinstance(definition, str) else definition
    interpret(function, *(getattr(x, "host", x) for x in twins), grid=grid)
    for twin in twins:
        if hasattr(twin, "host"):
            assert_same(twin.array, twin.host, str(definition))
            twin.assert_same_bytes()


def run(kernel, *arguments, **options):
    """Also waits, so that a fault is raised here on every driver."""
    kernel(*arguments, **options)
    sw.synchronize(next(x for x in arguments if isinstance(x, sw.Array)).device)
