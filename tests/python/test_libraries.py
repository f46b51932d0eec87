"""Other libraries give for our arrays what they give for NumPy's.

Each test imports its own, since they take seconds and every worker of the suite reads this file.
"""

import io

import numpy as np
import pytest

import stridewise as sw
from support import run_python, upload

COUNTS = np.arange(12).reshape(4, 3) % 7
WITH_GAP = np.where(COUNTS == 4, np.nan, COUNTS**1.5)


def assert_agree(ours, theirs, device):
    assert type(ours) is sw.Array and ours.device == device
    np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-14, strict=True)


@pytest.fixture
def default_device(cpu_or_gpu):
    """xarray makes arrays of its constants without naming a device."""
    sw.configure("device", cpu_or_gpu)
    yield cpu_or_gpu
    sw.configure("device", None)


def labelled(values):
    import xarray as xr

    return xr.DataArray(values, dims=("t", "x"), coords={"kind": ("t", [0, 1, 0, 1])})


@pytest.mark.parametrize(
    "call",
    [
        "floats.mean('t') + floats.std('t', ddof=1) + floats.max('t') + floats.sum()",
        "floats.where(floats > 3, 0)",
        "integers.where(integers > 3)",
        "integers.shift(t=1)",
        "floats.rolling(t=2, min_periods=1).mean()",
        "integers.rolling(t=3, center=True).min() - integers.rolling(t=2).max()",
        "floats.groupby('kind') - floats.groupby('kind').mean()",
    ],
)
def test_xarray(call, default_device):
    def result(convert):
        arrays = {"floats": labelled(convert(WITH_GAP)), "integers": labelled(convert(COUNTS))}
        return eval(call, arrays).data

    assert_agree(result(lambda x: upload(x, default_device)), result(np.copy), default_device)


def test_the_libraries_may_come_before_us():
    run_python("""
        import einops, xarray
        import stridewise as sw
        assert xarray.DataArray(sw.arange(2), dims="t").shift(t=1).data[1] == 0
        assert einops.repeat(sw.arange(2), "t -> (t 2)").tolist() == [0, 0, 1, 1]
    """)


def test_an_xarray_whose_private_functions_have_changed_keeps_working(tmp_path):
    module = tmp_path / "xarray/core/dtypes.py"
    module.parent.mkdir(parents=True)
    (tmp_path / "xarray/__init__.py").touch()
    module.write_text("def get_neg_infinity(*, like, exact): return like, exact")
    run_python(f"""
        import sys, warnings
        warnings.simplefilter("error")
        sys.path.insert(0, {str(tmp_path)!r})
        import numpy, stridewise as sw
        from xarray.core.dtypes import get_neg_infinity
        assert get_neg_infinity(like="theirs", exact=1) == ("theirs", 1)
        assert isinstance(get_neg_infinity(like=sw.int8, exact=1)[0], numpy.dtype)
    """)


@pytest.mark.parametrize(
    "name",
    "sum prod min max mean std var argmin argmax any all cumsum cumprod".split(),  # noqa: SIM905
)
def test_reductions_of_labelled_objects_skip_missing_values_as_numpys_do(name):
    import pandas as pd

    column = pd.Series([2, np.nan, 1, 3])
    for arguments in ((column,), (column * 0,), (column, 0)):
        ours, theirs = (getattr(xp, name)(*arguments) for xp in (sw, np))
        assert type(ours) is type(theirs)
        np.testing.assert_array_equal(ours, theirs)


def test_a_reduction_of_an_object_of_xarray_keeps_its_labels():
    mean = sw.mean(labelled(sw.asarray(WITH_GAP)), axis=0)
    assert mean.dims == ("x",)
    assert_agree(mean.data, np.nanmean(WITH_GAP, axis=0), sw.Device())


def test_other_functions_take_a_series_as_an_array():
    import pandas as pd

    assert (sw.ones(2) + sw.square(pd.Series([2.0, 3.0], index=[1, 0]))).tolist() == [5, 10]


@pytest.mark.parametrize(
    "call",
    [
        "einops.rearrange(x, '(a b) c -> b (c a)', a=2)",
        "einops.reduce(x, '(a b) c -> a', 'mean', a=2)",
        "einops.repeat(x, 'a b -> a 2 b')",
        "einops.pack([x, x[:, 0]], 'a *')[0]",
        "opt_einsum.contract('ab,cb,cd->ad', x, x, x)",
        "opt_einsum.contract('ab,ab,a->b', x, x, x[:, 0])",
    ],
)
def test_einops_and_opt_einsum(call, cpu_or_gpu):
    import einops
    import opt_einsum

    modules, values = {"einops": einops, "opt_einsum": opt_einsum}, COUNTS / 2
    ours, theirs = (eval(call, modules, {"x": x}) for x in (upload(values, cpu_or_gpu), values))
    assert_agree(ours, theirs, cpu_or_gpu)


def picture(x, *, with_bars):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(1, 1), dpi=60)
    axes = figure.add_axes((0, 0, 1, 1), xticks=[], yticks=[])
    axes.imshow(x, vmax=x.max())
    axes.plot(x / 2)
    axes.scatter(x[0], x[1], c=x[2])
    if with_bars:
        axes.bar(x[0], x[1] / 4)
        axes.hist(x.ravel(), 3, alpha=0.5)
    pixels = io.BytesIO()
    figure.savefig(pixels, format="rgba")
    return pixels.getvalue()


def test_matplotlib_draws_the_same_picture(cpu_or_gpu):
    # `bar` passes None to numpy.broadcast_arrays, which then needs host memory.
    with_bars = cpu_or_gpu.properties["host_memory"]
    values = COUNTS * 1.0
    ours = picture(upload(values, cpu_or_gpu), with_bars=with_bars)
    assert ours == picture(values, with_bars=with_bars) != picture(values + 1, with_bars=with_bars)


def fit(xp):
    import scipy.optimize

    t = xp.linspace(0, 1, 20)
    return scipy.optimize.curve_fit(lambda t, a, b: a * xp.exp(b * t), t, 2 * xp.exp(-t))[0]


def solve(xp):
    import scipy.integrate

    rates = xp.asarray([1.0, 2.0])
    return scipy.integrate.solve_ivp(lambda t, y: -y * rates, (0, 1), xp.ones(2)).y[:, -1]


def cluster(xp):
    from sklearn.cluster import KMeans

    points = xp.asarray([[0.0, 0], [0, 1], [9, 9], [9, 8]])
    return KMeans(2, init=points[1:3], n_init=1).fit(points).predict(points + 1)


def spectrum(xp):
    import scipy.signal

    return scipy.signal.welch(xp.sin(xp.arange(64.0)), nperseg=16)[1]


def sparse_product(xp):
    import scipy.sparse

    return scipy.sparse.csr_matrix(COUNTS) @ xp.asarray([1.0, 2.0, 3.0])


@pytest.mark.parametrize("program", [fit, solve, cluster, spectrum, sparse_product])
def test_scipy_and_scikit_learn_take_host_arrays(program):
    np.testing.assert_allclose(np.asarray(program(sw)), program(np), 1e-7, 1e-12)
