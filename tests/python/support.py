"""Random values and layouts, and comparison with NumPy."""

import dataclasses
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import stridewise as sw

ROOT = Path(__file__).parents[2]
VALIDATING = os.environ.get("STRIDEWISE_VALIDATE", "") not in ("", "0")

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64"]
DTYPES = ["bool", *INTEGERS, *FLOATS]
# The other dtypes that NumPy has, for tests that only store and move them.
STORAGE_DTYPES = ["float16", "complex64", "complex128"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_shape(rng, min_rank=0):
    """Of rank up to 5, with enough elements to be a fair sample more often than not."""
    rank = pick(rng, [rank for rank in (0, 1, 1, 2, 2, 2, 3, 3, 4, 5) if rank >= min_rank])
    limit = [1, 700, 50, 14, 8, 6][rank]
    return tuple(int(extent) for extent in rng.integers(1, limit + 1, rank))


def random_values(rng, shape, dtype):
    """Small numbers, so that equal pairs occur, among others from all over the dtype's range.

    Floats stay clear of subnormal results, which a GPU may flush.
    """
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind == "c":
        return np.asarray(rng.normal(size=shape) + 1j * rng.normal(size=shape), dtype)
    if dtype.kind == "f":
        wide = np.asarray(rng.normal(size=shape) * 10 ** rng.uniform(-3, 3, shape), dtype)
    else:
        limits = np.iinfo(dtype)
        wide = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    small = rng.integers(0 if dtype.kind == "u" else -4, 5, shape).astype(dtype)
    return np.where(rng.random(shape) < 0.3, small, wide)


@dataclasses.dataclass
class Twin:
    """The same view of the same bytes, once in NumPy and once on a device."""

    host: np.ndarray
    array: sw.Array
    host_bytes: np.ndarray
    buffer: sw.Buffer

    def assert_same_bytes(self):
        """The gaps between the elements included."""
        assert_same(np.frombuffer(self.buffer.read(), np.uint8), self.host_bytes)


def scatter(rng, values, device):
    """Lays values out at random: offset, misaligned, padded, stepped, reversed, permuted."""
    rank = values.ndim
    plain = rng.random() < 0.2
    order = list(range(rank)) if plain or rng.random() < 0.5 else rng.permutation(rank).tolist()
    # Gaps multiply the memory, so only a few axes get them.
    gapped = [] if plain else rng.permutation(rank)[: rng.integers(4)].tolist()
    extents, slices = [], []
    for axis in order:
        step = pick(rng, [1, 2, 3, -1, -2]) if axis in gapped else 1
        before, after = rng.integers(3, size=2) if axis in gapped else (0, 0)
        span = values.shape[axis] * abs(step)
        extents.append(int(before + span + after))
        slices.append((slice(before, before + span), slice(None, None, step)))
    offset = pick(rng, [0, 0, 0, 16, values.itemsize, 3 * values.itemsize, 1, 2])
    host_bytes = rng.integers(
        256, size=offset + np.prod(extents, dtype=int) * values.itemsize, dtype=np.uint8
    )

    def select(xp, whole):
        part = whole[*(window for window, _ in slices), ...][*(step for _, step in slices), ...]
        return xp.permute_dims(part, tuple(np.argsort(order).tolist()))

    host = select(np, np.ndarray(extents, values.dtype, host_bytes, offset))
    host[...] = values
    buffer = sw.Buffer(host_bytes.size, device)
    buffer.write(host_bytes)
    return Twin(
        host, select(sw, buffer.view(values.dtype, extents, offset=offset)), host_bytes, buffer
    )


def random_twin(rng, shape, dtype, device):
    return scatter(rng, random_values(rng, shape, dtype), device)


def broadcastable(rng, shape):
    """A shape that broadcasts to `shape`; most often that one itself."""
    if rng.random() < 0.6:
        return shape
    return tuple(1 if rng.random() < 0.4 else n for n in shape[rng.integers(len(shape) + 1) :])


def upload(values, device):
    return sw.asarray(values, device=device, copy=True)


def assert_same(actual, expected, note="", signed_zeros=True):
    """The same dtype, shape and bits, except that all NaNs are alike."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    np.testing.assert_array_equal(actual, expected, note, strict=True)
    if expected.dtype.kind == "f" and signed_zeros:
        zeros = expected == 0
        np.testing.assert_array_equal(
            np.signbit(actual[zeros]), np.signbit(expected[zeros]), f"signs of zeros: {note}"
        )


def assert_within_ulps(actual, exact, dtype, ulps, note=""):
    """`exact` is in a wider type. Zeros, infinities and NaNs must match exactly."""
    actual, exact = np.asarray(actual), np.asarray(exact)
    assert (actual.dtype, actual.shape) == (dtype, exact.shape), note
    with np.errstate(over="ignore"):
        rounded = exact.astype(dtype)
    special = ~np.isfinite(rounded) | (exact == 0)
    assert_same(actual[special], rounded[special], note)
    # The spacing below, since above the largest number there is none.
    size = np.abs(rounded[~special])
    spacing = np.spacing(np.minimum(size, np.nextafter(np.finfo(dtype).max, 0, dtype=dtype)))
    error = np.abs(actual[~special] - exact[~special]) / spacing
    assert np.all(error <= ulps), f"{error.max()} ULP at {exact[~special][error.argmax()]}: {note}"


def layouts(*arrays):
    return " ".join(f"{x.dtype}{x.shape}/{x.strides}" for x in arrays)


class Counters:
    """How a device's counters have changed since this was made."""

    def __init__(self, device):
        sw.synchronize(device)
        self.device = device
        self.start = device.properties

    def __getitem__(self, name):
        sw.synchronize(self.device)
        return self.device.properties[name] - self.start[name]


def peak_bytes(device, function, *arguments):
    """Gives the result of a call, and the most memory that it had in use."""
    sw.synchronize(device)
    device.trim()
    counters = Counters(device)
    result = function(*arguments)
    return result, counters["peak_bytes_in_use"]


def run_python(source, **environment):
    """Runs a program in a new interpreter, which must end cleanly. Returns what it printed."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(source)],
        env={**os.environ, "PYTHONPATH": str(Path(sw.__file__).parents[1]), **environment},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    # Passed on, so that a validation layer's messages reach whoever watches this process.
    print(result.stdout, end="")
    assert (result.returncode, result.stderr) == (0, "")
    lines = result.stdout.splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("Validation Layer Info"))
