"""The vulkan driver on other vendors' devices, which the test layer makes lavapipe pass for."""

import os
import textwrap
from pathlib import Path

import pytest

import vulkan_layer
from support import run_python

PRELUDE = f"""
import sys
sys.path.append({str(Path(vulkan_layer.__file__).parent)!r})
import numpy as np, pytest
import stridewise as sw
import vulkan_layer

counts = vulkan_layer.counts()
values = np.random.default_rng(0).integers(-4, 5, (64, 512))
"""


def run(vendor, source, **environment):
    environment |= vulkan_layer.environment(vendor) | {"STRIDEWISE_DEVICE": "vulkan"}
    return run_python(PRELUDE + textwrap.dedent(source), **environment)


def test_subgroups_of_8_to_32_shuffle():
    source = """
        x = sw.asarray(values.astype(np.float32))
        assert np.array_equal(np.asarray(x + 1), values + 1) and counts.pinned_pipelines == 0
        assert np.array_equal(np.asarray(sw.sum(x, axis=1)), values.sum(axis=1))
        assert counts.pinned_pipelines > 0 and counts.pinned_size == 16
    """
    run("anv", source, LP_NATIVE_VECTOR_WIDTH="512")


def test_subgroups_of_8_to_32_multiply_matrices():
    source = """
        half = sw.asarray(values[:, :64].astype(np.float16))
        assert np.array_equal(np.asarray(half @ half.T), values[:, :64] @ values[:, :64].T)
        assert counts.matrix_pipelines == 1 and counts.pinned_size == 8
    """
    run("simd8", source)


def test_subgroups_of_32_to_64_are_asked_for_32():
    """lavapipe cannot have subgroups so large, so the sums themselves mean nothing."""
    source = """
        sw.sum(sw.asarray(values.astype(np.float32)), axis=1)
        assert counts.pinned_pipelines > 0 and counts.pinned_size == 32
    """
    run("radv", source)


@pytest.mark.parametrize("vendor", ["nvidia", "radv"])
def test_memory_is_exportable_only_where_cuda_can_import_it(vendor):
    source = f"""
        small, large = sw.Buffer(4), sw.Buffer(32 << 20)
        assert counts.exportable_blocks == {2 if vendor == "nvidia" else 0}
    """
    run(vendor, source)


def test_a_kernel_fails_where_the_driver_has_cut_its_loops_short():
    source = '''
        count = sw.kernel("""
        def count(out, limit):
            for _ in range(2):
                j = 0
                while j < limit:
                    j += 1
                    out[0] += 1
        """)
        out = sw.zeros(1, dtype=sw.int32)
        count(out, 30_000, grid=1)
        assert out.tolist() == [60_000]
        with pytest.raises(NotImplementedError, match="cut this kernel's loops short"):
            count(out, 40_000, grid=1)
            out.tolist()
    '''
    run("mesa-22", source)


def test_a_forked_child_runs_every_exit_handler_but_the_vendors(tmp_path):
    """The validation layer's would hang, and stands in for NVIDIA's."""
    doomed = tmp_path / "doomed"
    doomed.touch()
    source = f"""
        import ctypes, os, signal, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        libc = ctypes.CDLL(None)
        libc.strdup.restype = ctypes.c_void_p
        path = ctypes.c_void_p(libc.strdup({os.fsencode(doomed)!r}))
        libc["__cxa_atexit"](libc.unlink, path, None)

        x = sw.asarray([1, 2]) + 1
        assert x.tolist() == [2, 3]
        if os.fork() == 0:
            signal.alarm(60)
            sys.exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
        assert not os.path.exists({str(doomed)!r})
        assert (x + 1).tolist() == [3, 4]
    """
    run("", source, STRIDEWISE_VALIDATE="1")
