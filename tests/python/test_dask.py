"""Arrays as the chunks of dask.array, against the same expression in NumPy."""

import sys
import zipfile

import dask
import dask.array as da
import numpy as np
import pytest

import stridewise as sw
from support import run_python

CASES = {
    "arithmetic": lambda x: (x + 1) * x - 2 / x,
    "ufuncs": lambda x: np.maximum(np.sqrt(x), np.exp(-x)),
    "broadcast": lambda x: x - x.mean(axis=0),
    "where": lambda x: np.where(x > 0.5, x, 0),
    "astype": lambda x: (x * 10).astype(np.int32),
    "with_a_chunk": lambda x: x * (x[0].compute() if isinstance(x, da.Array) else x[0]),
    "clip": lambda x: x.clip(0.2, 0.8),
    "sum": lambda x: x.sum(),
    "sum_axis": lambda x: x.sum(axis=1, keepdims=True),
    "count": lambda x: (x > 0.5).sum(),
    "prod": lambda x: x.prod(axis=0),
    "mean": lambda x: x.mean(),
    "var": lambda x: x.var(axis=0),
    "std": lambda x: x.std(ddof=1),
    "min": lambda x: x.min(),
    "max": lambda x: x.max(axis=1),
    "any": lambda x: (x > 0.9).any(axis=0),
    "all": lambda x: (x > 0).all(),
    "argmax": lambda x: x.argmax(axis=1),
    "argmin": lambda x: x.argmin(),
    "cumsum": lambda x: x.cumsum(axis=0),
    "slice": lambda x: x[1:7:2, ::-1],
    "row": lambda x: x[5, None],
    "element": lambda x: x[5, 4],
    "take": lambda x: x[[6, 0, 3]],
    "transpose": lambda x: x.T,
    "reshape": lambda x: x.reshape(4, 2, 6),
    "rechunk": lambda x: x.rechunk((3, 4)) if isinstance(x, da.Array) else x,
    "concatenate": lambda x: np.concatenate([x, x * 2], axis=1),
    "stack": lambda x: np.stack([x, x]),
    "matmul": lambda x: x @ x.T,
    "matvec": lambda x: x @ x[0],
    "tensordot": lambda x: np.tensordot(x, x, axes=(0, 0)),
}


@pytest.fixture(autouse=True)
def no_conversions(monkeypatch):
    """A chunk must not pass through NumPy, even to come back."""

    convert = sw.Array.__array__

    def refuse(self, *arguments, **keywords):
        # Dask notes a scalar's dtype by converting the sum of no elements, which is no chunk.
        if sys._getframe(1).f_code.co_name != "meta_from_array" or self.ndim > 0:
            pytest.fail("a chunk was converted")
        return convert(self, *arguments, **keywords)

    monkeypatch.setattr(sw.Array, "__array__", refuse)
    with dask.config.set(scheduler="threads", num_workers=2):
        yield


@pytest.fixture
def values(rng):
    return rng.uniform(0.1, 1, (8, 6)).astype(np.float32)


def check(lazy, expected, device):
    result = lazy.compute()
    assert isinstance(result, sw.Array)
    assert (result.device, result.shape) == (device, expected.shape)
    assert result.dtype == lazy.dtype == expected.dtype
    np.testing.assert_allclose(result.tolist(), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_chunks_stay_ours(name, values, cpu_or_gpu):
    x = da.from_array(sw.asarray(values, device=cpu_or_gpu), chunks=(4, 3))
    check(CASES[name](x), CASES[name](values), cpu_or_gpu)


def test_a_fused_function_maps_over_blocks(values, device):
    x = da.from_array(sw.asarray(values, device=device), chunks=(4, 3))
    check(x.map_blocks(sw.fuse(lambda block: block * block + 1)), values * values + 1, device)


def test_numpy_chunks_become_ours(values, cpu_or_gpu):
    x = da.from_array(values, chunks=4).map_blocks(sw.asarray, device=cpu_or_gpu)
    check(x.sum(axis=0), values.sum(axis=0), cpu_or_gpu)


def test_dask_knows_sizes_and_tells_arrays_apart(values):
    x = sw.asarray(values)
    assert dask.sizeof.sizeof(x) >= da.from_array(x).nbytes == values.nbytes
    assert dask.base.tokenize(x) == dask.base.tokenize(x.copy()) != dask.base.tokenize(x + 1)


def test_dask_may_be_imported_later():
    assert "Array" in run_python("""
        import sys
        import stridewise as sw

        assert "dask" not in sys.modules
        import dask.array as da

        assert "stridewise" not in repr((da.__loader__, da.__spec__.loader))
        assert "dask.array" not in [getattr(finder, "name", "") for finder in sys.meta_path]
        assert da.chunk_types.is_valid_chunk_type(sw.Array)
        print(repr(da.from_array(sw.ones((2, 2)), chunks=1).mean(axis=0).compute()))
    """)


def test_a_dask_that_has_changed_can_still_be_imported(tmp_path):
    with zipfile.ZipFile(tmp_path / "dask.zip", "w") as archive:
        archive.writestr("dask/__init__.py", "")
        archive.writestr("dask/array/__init__.py", "answer = 42")
    printed = run_python(f"""
        import sys, warnings, stridewise

        sys.path.insert(0, {str(tmp_path / "dask.zip")!r})
        with warnings.catch_warnings(record=True) as caught:
            import dask.array
        print(dask.array.answer, caught[0].message)
    """)
    assert printed.startswith("42 this Dask cannot take Stridewise arrays")


def test_an_index_out_of_range_is_not_unravelled():
    with pytest.raises(ValueError, match="out of range"):
        np.unravel_index(sw.asarray([6]), (2, 3))


@pytest.mark.parametrize("name", ["bool", "int8", "uint16", "float16", "complex64"])
def test_a_dtype_describes_itself_as_numpys_does(name):
    ours, theirs = getattr(sw, name), np.dtype(name)
    assert (ours.kind, ours.type) == (theirs.kind, theirs.type)
