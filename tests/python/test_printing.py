"""The text of an Array, against NumPy's."""

import re

import numpy as np
import pytest

import stridewise as sw
from support import DTYPES, STORAGE_DTYPES, pick, random_values, upload


def as_numpy_would(array):
    """Without the device, and with the other details on the last line."""
    text = re.sub(r",\s+device='[^']+'", "", repr(array)).replace("Array", "array")
    return re.sub(r",\s+(shape|dtype)", r", \1", text)


def assert_prints_alike(host):
    expected = re.sub(r",\s+(shape|dtype)", r", \1", repr(host))
    assert as_numpy_would(upload(host, "local-sync")) == expected


@pytest.mark.parametrize("dtype", DTYPES + STORAGE_DTYPES)
def test_random_arrays(dtype, rng):
    shapes = [
        (),
        (1,),
        (3,),
        (40,),
        (2, 19),
        (2, 2, 3),
        (0,),
        (2, 0),
        (1001,),
        (3, 8, 50),
        (200, 6),
    ]
    for shape in shapes * 3:
        with np.errstate(over="ignore", invalid="ignore"):
            host = random_values(rng, shape, dtype)
            if host.dtype.kind in "fc":
                plain = np.round(rng.uniform(-9, 9, shape), pick(rng, [0, 2, 12]))
                host = np.array(pick(rng, [host, plain, host * 1e4]), dtype)
                host[rng.random(shape) < 0.05] = pick(rng, [np.nan, np.inf, -np.inf, -0.0])
        assert_prints_alike(host)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64"])
def test_the_limits_of_each_notation(dtype):
    limits = np.finfo(dtype)
    edges = [1e-4, 9e-5, 999, 1e3, 999999, 1e6, 99999999, 1e8, 1 / 3, 0.999999999, np.nan, -np.inf]
    for value in [*edges, limits.max, limits.smallest_subnormal]:
        for values in ([value], [1, value]):
            with np.errstate(over="ignore"):
                assert_prints_alike(np.array(values).astype(dtype))


def test_the_device_is_shown(device):
    x = sw.asarray([0.1, 2], sw.bfloat16, device=device)
    assert str(x) == repr(x) == f"Array([0.1, 2. ], dtype=bfloat16, device='{device.name}')"


def test_only_what_is_shown_is_read(device):
    x = sw.broadcast_to(sw.asarray(7, device=device), (10**6, 10**6))
    assert repr(x).count("7") == 36


def test_format_strings(device):
    x = sw.asarray([0.1, 1234.5], sw.float32, device=device)
    assert f"{x[0]} {x[1]:,.2f} {sw.argmax(x):03d} {x[0] > 0}" == "0.1 1,234.50 001 True"
    assert f"{x}" == repr(x)
    with pytest.raises(TypeError, match="rank"):
        f"{x:.2f}"
