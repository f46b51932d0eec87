"""What Matplotlib, xarray and einops need of us. Each is played by the part that asks for it."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, run_python, upload

LIBRARIES = {
    "xarray/core/dtypes.py": """
import numpy
def maybe_promote(dtype):
    assert isinstance(dtype, numpy.dtype)
    return dtype, numpy.nan
get_pos_infinity = get_neg_infinity = maybe_promote
""",
    "einops/_backends.py": """
class NumpyBackend:
    def is_appropriate_type(self, tensor):
        return isinstance(tensor, self.np.ndarray)
""",
}


def test_matplotlib_gets_a_matrix_whole(cpu_or_gpu):
    values = np.arange(6, dtype=np.float32).reshape(2, 3)
    given = upload(values, cpu_or_gpu).to_numpy()
    assert type(given) is np.ndarray
    assert_same(sw.asarray(given), values)


def test_result_type_takes_numpys_arrays():
    assert sw.result_type(sw.ones(2, sw.int8), np.ones((), np.float32), 1.0) == sw.float32


@pytest.mark.parametrize("first", ["stridewise", "xarray.core.dtypes, einops._backends"])
def test_xarray_and_einops_learn_of_us_in_either_order(first, tmp_path):
    for name, text in LIBRARIES.items():
        path = tmp_path / name
        path.parent.mkdir(parents=True)
        path.write_text(text)
        (tmp_path / name.partition("/")[0] / "__init__.py").touch()
    run_python(f"""
        import gc, sys
        sys.path.insert(0, {str(tmp_path)!r})
        import {first}
        import stridewise as sw
        from einops._backends import NumpyBackend
        from xarray.core.dtypes import maybe_promote
        assert maybe_promote(sw.float32)[0] == "float32"
        gc.collect()
        (backend,) = NumpyBackend.__subclasses__()
        assert backend().is_appropriate_type(sw.ones(2))
    """)
