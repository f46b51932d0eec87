"""The reductions that leave out NaNs. differential/nan_reductions.py has NumPy's signatures."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, upload

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_extremes_of_every_pair_of_special_values(cpu_or_gpu, dtype):
    unsigned = dtype.replace("float", "uint")
    infinity, info = np.array(np.inf, dtype).view(unsigned), np.finfo(dtype)
    nans = np.array([infinity + 1, np.iinfo(unsigned).max // 2], unsigned).view(dtype)
    halves = np.concatenate([nans, np.array([np.nan, np.inf, info.max, 1, info.tiny, 0], dtype)])
    values = np.concatenate([halves, -halves])
    pairs = np.stack(np.meshgrid(values, values), -1).reshape(-1, 2)
    some = pairs[~np.isnan(pairs).all(1)]
    for name, extreme in ("min", min), ("max", max):
        best = [extreme((x for x in pair if x == x), default=np.nan) for pair in pairs.tolist()]
        actual = getattr(sw, f"nan{name}")(upload(pairs, cpu_or_gpu), 1)
        assert_same(actual, np.array(best, dtype), signed_zeros=False)
        places = [pair.index(extreme(x for x in pair if x == x)) for pair in some.tolist()]
        assert getattr(sw, f"nanarg{name}")(upload(some, cpu_or_gpu), 1).tolist() == places


def test_a_long_vector_far_from_zero(device, rng):
    values = (rng.normal(size=100_003) + 1e4).astype("float32")
    values[rng.random(values.size) < 0.3] = np.nan
    x, exact = upload(values, device), values[~np.isnan(values)].astype("float64")
    assert sw.nanmean(x).item() == pytest.approx(exact.mean(), rel=3e-7)
    assert sw.nanstd(x, correction=1).item() == pytest.approx(exact.std(ddof=1), rel=1e-6)


def test_nothing_but_nans_has_no_position(cpu_or_gpu):
    x = upload(np.array([[1, np.nan], [0, np.nan]], "float32"), cpu_or_gpu)
    for find in sw.nanargmin, sw.fuse(lambda x, axis: sw.nanargmax(x, axis)):
        with pytest.raises(ValueError, match="nothing but NaNs"):
            find(x, 0).tolist()
        assert find(x, 1).tolist() == [0, 0]


@pytest.mark.drivers("local-task")
def test_one_program_serves_all_lengths(device, rng):
    def summary(xp, x):
        return xp.nanmean(x, 0), xp.nanstd(x, 0, ddof=1), xp.nanargmax(x), xp.nancumsum(x)

    program = sw.export(lambda x: summary(sw, x), sw.Spec(("n", 2), sw.float64), device=device)
    for length in 1, 301:
        x = rng.random((length, 2))
        x[::3, 0] = np.nan
        for pair in zip(program(upload(x, device)), summary(np, x), strict=True):
            np.testing.assert_allclose(*map(np.asarray, pair), rtol=1e-13, strict=True)
