"""What we lack runs in NumPy on host memory, and is refused on a GPU and within a trace."""

import numpy as np
import pytest
import scipy.special

import stridewise as sw
from support import assert_same, upload

HOST = np.array([[0.5, 4.0], [3.0, 1.25]])

# NumPy's functions that have no namesake here, or take more than that does.
CALLS = [
    "np.lib.scimath.sqrt(x - 2)",
    "np.linalg.qr(x, 'raw')",
    "np.max(x * 1j)",
    "np.subtract.reduceat(x, [0])",
    "scipy.special.gamma(x)",
    "scipy.special.sici(x)",
]


@pytest.mark.drivers("local-sync")
@pytest.mark.parametrize("call", CALLS)
def test_host_memory_is_computed_on_by_numpy(call, device):
    ours, theirs = (eval(call, globals(), {"x": x}) for x in (upload(HOST, device), HOST))
    assert isinstance(theirs, tuple) == isinstance(ours, tuple)
    pairs = zip(ours, theirs, strict=True) if isinstance(theirs, tuple) else [(ours, theirs)]
    for actual, expected in pairs:
        assert_same(actual, expected)
        assert expected.ndim == 0 or (type(actual) is sw.Array and actual.device == device)


@pytest.mark.drivers("local-task", "opencl")
def test_numpys_writes_reach_our_array(device):
    if not device.properties["host_memory"]:
        pytest.skip("this OpenCL device is a GPU")
    x = upload(HOST, device)
    column = x[::-1, 1]
    assert scipy.special.gamma(column, out=column) is column
    assert x.tolist() == [[0.5, 6], [3, scipy.special.gamma(1.25)]]


def test_numpys_arrays_are_written_to_in_place():
    x, host = sw.asarray([1.0, 4.0]), np.ones(2)
    alias = host
    host += x
    assert host is alias and np.sqrt(x, out=host[::-1]).tolist() == [1, 2]
    np.add.at(host, sw.asarray([0, 0]), x)
    np.copyto(host[1:], x[1])
    assert host.tolist() == [7, 4]


def test_what_has_no_dtype_of_ours_stays_numpys():
    x = sw.asarray([1, 2])
    assert np.concatenate([x, np.array(["a"])]).tolist() == ["1", "2", "a"]
    masked = np.add(np.ma.array([1, 2], mask=[True, False]), x)
    assert masked.tolist() == [None, 4]
    assert np.concatenate([x, x], dtype=object).dtype == object


def test_save_keeps_numpys_meaning(tmp_path):
    np.save(tmp_path / "plain", sw.asarray(HOST))
    assert_same(np.load(tmp_path / "plain.npy"), HOST)


@pytest.mark.drivers("vulkan")
def test_a_gpu_names_the_conversion(device):
    with pytest.raises(TypeError, match=r"numpy\.asarray"):
        scipy.special.gamma(upload(HOST, device))


@pytest.mark.drivers("vulkan")
def test_a_gpu_writes_to_numpys_out(device):
    out = np.ones(HOST.shape)
    np.negative(upload(HOST, device), out=out)
    assert_same(out, -HOST)


def test_a_trace_is_refused():
    x = sw.asarray(HOST, copy=True)
    with pytest.raises(RuntimeError, match="gamma would run in NumPy"):
        sw.fuse(lambda x: scipy.special.gamma(x, out=x))(x)
    assert_same(x, HOST)
