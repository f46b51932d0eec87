"""DLPack with JAX."""

import numpy as np
import pytest

import stridewise as sw
from dlpack_support import FLOAT8
from support import DTYPES, STORAGE_DTYPES, assert_same


@pytest.fixture(scope="module")
def jnp():
    """Imported late, so that only a process that runs these tests pays for it."""
    import jax

    with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
        yield jax.numpy


@pytest.mark.parametrize("dtype", [*DTYPES, *STORAGE_DTYPES, "bfloat16", *FLOAT8])
def test_round_trips(dtype, jnp, cpu_or_gpu):
    host = np.array([[1, 2, 4], [8, 2, 1]], dtype)
    array = sw.from_dlpack(jnp.asarray(host), device=cpu_or_gpu)
    assert (array.dtype, array.tobytes()) == (dtype, host.tobytes())
    for source in (array.to_device("local-task"), sw.asarray(host, copy=True)):
        for view, expected in [(source, host), (source.T, host.T), (source[::-1], host[::-1])]:
            back = np.asarray(jnp.from_dlpack(view))
            assert (back.dtype, back.tobytes()) == (host.dtype, expected.tobytes())


def test_memory_is_shared_both_ways(jnp):
    theirs, ours = jnp.asarray(np.ones(100)), sw.ones(100)
    address = np.asarray(sw.from_dlpack(theirs, copy=False)).ctypes.data
    assert address == theirs.unsafe_buffer_pointer()
    assert jnp.from_dlpack(ours, copy=False).unsafe_buffer_pointer() == np.asarray(ours).ctypes.data


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_its_arrays_stay_immutable(dtype, jnp):
    theirs = jnp.asarray(np.ones(3, dtype))
    with pytest.raises(ValueError, match="read-only"):
        sw.from_dlpack(theirs)[0] = 2
    sw.from_dlpack(theirs, copy=True)[0] = 2
    assert theirs.tolist() == [1, 1, 1]


def test_empty_and_rank_0(jnp):
    for host in (np.ones((0, 3)), np.array(2.5)):
        assert_same(jnp.from_dlpack(sw.copy(sw.from_dlpack(jnp.asarray(host)))), host)
