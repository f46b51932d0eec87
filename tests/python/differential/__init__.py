"""Compares Stridewise with NumPy, row by row. Each other module here is a topic with `ROWS`.

    ROWS = [
        Row("vstack", lambda xp, x, y: xp.vstack([x, y])),
        Row("diag", lambda xp, m: xp.diag(m, k=1), MATRICES),
        Row("unique", lambda xp, x: xp.unique(x), fused=False),
    ]

A row's function runs with `xp` as NumPy and as Stridewise, once for each of its cases. Each further
parameter gets an array of that case, with values of its own. The results must agree in values,
dtypes and shapes, and in which arguments they are views of; so must the arguments afterwards. Where
NumPy raises, we must. All of it is then checked again under `fuse`.

While a row with arguments runs, the default device is another than theirs, which exposes a helper
array that is made in the wrong place. So make a row's own arrays with `device=x.device`.

To run some rows: `ROWS=vstack,diag pytest tests/python/test_differential.py`, or `-k TOPIC`.
"""

import dataclasses
import functools
import importlib
import pkgutil
import warnings
import zlib
from collections.abc import Callable, Sequence

import numpy as np

import stridewise as sw


@dataclasses.dataclass(frozen=True)
class Case:
    """Small seeded values, some of them equal or zero. `strided` reverses, steps and transposes."""

    shape: tuple[int, ...]
    dtype: str = "float64"
    strided: bool = False
    nan: bool = False

    def __str__(self):
        return f"{self.dtype}{self.shape}" + " strided" * self.strided + " with NaN" * self.nan


SCALARS = (Case(()),)
VECTORS = (
    Case((7,), "float32"),
    Case((6,), "int32", strided=True),
    Case((7,), nan=True),
    Case((0,)),
)
MATRICES = (
    Case((4, 6), "float32", strided=True),
    Case((4, 4), "int64"),
    Case((6, 3), nan=True),
    Case((0, 4), "float32"),
)
CUBES = (Case((2, 3, 4), "float32"), Case((4, 2, 2), "int16", strided=True), Case((2, 0, 2)))
ANY = (MATRICES[0], *SCALARS, *VECTORS[1:3], CUBES[0], MATRICES[3])
INTEGERS = (Case((3, 4), "int32", strided=True), Case((7,), "uint8"), Case((), "int64"))
INTEGERS += (Case((0,), "int64"),)
BOOLS = (Case((3, 4), "bool", strided=True),)
COMPLEX = (Case((3, 4), "complex64", strided=True), Case((5,), "complex128"))


@dataclasses.dataclass(frozen=True)
class Row:
    name: str  # The public names that it covers, with spaces between them.
    function: Callable[..., object]
    cases: Sequence[Case] = ANY  # Other drivers than the CPU's take the first alone.
    _: dataclasses.KW_ONLY
    fused: bool = True  # False if it reads values, as for a shape that depends on them.
    ulps: float = 0  # The error allowed, in epsilons of the result's largest finite magnitude.
    views: bool = True  # False where docs/numpy.md says that view or copy differs from NumPy.
    raises: bool = False  # Whether NumPy refuses every case. Otherwise it must take one.

    def __str__(self):
        code = self.function.__code__
        return f"{self.name} ({code.co_filename.rpartition('/')[2]}:{code.co_firstlineno})"


def topics():
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def rows_of(topic):
    return importlib.import_module(f"{__name__}.{topic}").ROWS


def exemptions_of(topic):
    """A topic's `EXEMPT` maps public names, with spaces between them, to why they have no row."""
    return getattr(importlib.import_module(f"{__name__}.{topic}"), "EXEMPT", {})


@functools.cache
def _memory(case, position):
    rng = np.random.default_rng([zlib.crc32(str(case).encode()), position])
    shape = tuple(2 * extent for extent in case.shape[::-1]) if case.strided else case.shape
    kind = np.dtype(case.dtype).kind
    values = rng.integers(0 if kind in "ub" else -4, 2 if kind == "b" else 6, shape)
    if kind in "fc":
        values = np.where(rng.random(shape) < 0.5, values, rng.normal(size=shape) * 3)
    if kind == "c":
        values = values + 1j * rng.integers(-2, 3, shape)
    values = np.array(values, case.dtype)
    if case.nan:
        _view(case, values).flat[position % 2 :: 4] = np.nan
    return values


def _view(case, memory):
    if not case.strided:
        return memory
    steps = [slice(None, None, 2 if axis else -2) for axis in range(memory.ndim)]
    return np.permute_dims(memory[*steps, ...], tuple(range(memory.ndim))[::-1])


def _arguments(row, case, convert):
    count = row.function.__code__.co_argcount - 1
    return [_view(case, convert(_memory(case, position))) for position in range(count)]


def _compare_arrays(ours, theirs, ulps):
    assert isinstance(ours, sw.Array), f"{type(ours).__name__} in place of an array"
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), (
        f"{ours.dtype}{ours.shape} in place of {theirs.dtype}{theirs.shape}"
    )
    if ours.tobytes() == theirs.tobytes():
        return
    if ulps and theirs.dtype.kind in "fc":
        largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
        tolerance = ulps * float(np.finfo(theirs.dtype).eps) * float(largest)
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
    else:
        np.testing.assert_array_equal(ours, theirs)


def _pairs(ours, theirs):
    """The leaves of two results, which must be nested alike."""
    if not isinstance(theirs, list | tuple):
        yield ours, theirs
        return
    kind = list if isinstance(theirs, list) else tuple
    assert isinstance(ours, kind) and len(ours) == len(theirs), f"{ours!r} in place of {theirs!r}"
    for pair in zip(ours, theirs, strict=True):
        yield from _pairs(*pair)


def _viewed(result, arguments):
    return [np.shares_memory(np.asarray(result), np.asarray(each)) for each in arguments]


def _compare(row, device, result, arguments, expected, originals):
    for ours, theirs in _pairs(result, expected):
        is_number = isinstance(theirs, np.generic) and not isinstance(ours, sw.Array)
        if is_number or not isinstance(theirs, np.ndarray | np.generic):
            theirs = theirs.item() if is_number else theirs
            assert ours == theirs or (ours != ours and theirs != theirs), (
                f"{ours!r} in place of {theirs!r}"
            )
            continue
        _compare_arrays(ours, theirs, row.ulps)
        assert ours.device == device or ours.ndim == 0, f"the result is on {ours.device.name}"
        if row.views and device.name.startswith("local-"):
            views = _viewed(ours, arguments), _viewed(theirs, originals)
            assert views[0] == views[1], "a view of the arguments {} in place of {}".format(*views)
    for ours, theirs in zip(arguments, originals, strict=True):
        _compare_arrays(ours, theirs, row.ulps)


_REFUSALS = (ValueError, TypeError, IndexError, OverflowError, ZeroDivisionError)


def _check_case(row, case, device):
    """Returns whether NumPy takes the case, and a line for each way in which we differ."""
    originals = _arguments(row, case, np.copy)
    expected = refusal = None
    try:
        expected = row.function(np, *originals)
    except _REFUSALS as error:
        refusal = error
    eager = functools.partial(row.function, sw)
    calls = {"eager": eager}
    if row.fused and refusal is None:
        calls["fused"] = sw.fuse(lambda *arguments: eager(*arguments))
    for mode, call in calls.items():
        arguments = _arguments(row, case, lambda x: sw.asarray(x, device=device, copy=True))
        try:
            try:
                result = call(*arguments)
                sw.synchronize(device)
            except _REFUSALS:
                if refusal is None:
                    raise
            else:
                assert refusal is None, f"NumPy raises {refusal!r}"
                _compare(row, device, result, arguments, expected, originals)
        except Exception as error:
            return refusal is None, [f"{row}, {mode} on {case}: {type(error).__name__}: {error}"]
    return refusal is None, []


def check(row, device, *, every_case=True):
    """Returns a line for each case in which the row differs from NumPy."""
    has_arguments = row.function.__code__.co_argcount > 1
    cases = row.cases if has_arguments and every_case else row.cases[:1]
    elsewhere = "local-task" if device.name.startswith("local-sync") else "local-sync"
    sw.configure("device", elsewhere if has_arguments else device)
    try:
        with warnings.catch_warnings(action="ignore"):
            outcomes = [_check_case(row, case, device) for case in cases]
    finally:
        sw.configure("device", None)
    failures = [line for _, lines in outcomes for line in lines]
    if every_case and any(taken for taken, _ in outcomes) == row.raises:
        failures.append(f"{row}: NumPy takes {'a' if row.raises else 'no'} case")
    return failures
