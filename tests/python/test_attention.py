"""attention against its definition in float64."""

import numpy as np
import pytest

import stridewise as sw
from support import Counters, assert_same, layouts, peak_bytes, pick, run_python, scatter, upload

TOLERANCES = {"float16": 4e-3, "float32": 4e-6, "float64": 1e-14}


def reference(q, k, v, mask=None, causal=False, scale=None):
    q, k, v = (x.astype(float) for x in (q, k, v))
    if q.ndim > 2:
        k, v = (np.repeat(x, q.shape[-3] // x.shape[-3], -3) for x in (k, v))
    scores = q @ k.mT * (q.shape[-1] ** -0.5 if scale is None else scale)
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=bool), scores, -np.inf)
    most = scores.max(-1, keepdims=True)
    weights = np.exp(scores - np.where(most == -np.inf, 0, most))
    return weights @ v / np.maximum(weights.sum(-1, keepdims=True), 1e-300)


def check(rng, device, sizes, dtype, mask_kind=None, place=None, **options):
    batch, shared, group, length, keys, features, width = sizes
    shapes = [(shared * group, length, features), (shared, keys, features), (shared, keys, width)]
    hosts = [rng.normal(size=(*batch, *shape)).astype(dtype) for shape in shapes]
    if mask_kind:
        shape = [pick(rng, [1, n]) for n in (*batch, shared * group, length)] + [keys]
        seen = rng.random(shape) < 0.6
        bias = np.where(seen, rng.normal(size=shape), -np.inf).astype(dtype)
        hosts.append(seen if mask_kind == "bool" else bias)
    arrays = [place(x) if place else upload(x, device) for x in hosts]
    actual, expected = np.asarray(sw.attention(*arrays, **options)), reference(*hosts, **options)
    assert actual.dtype == dtype
    note = f"{layouts(*hosts)} {options}"
    np.testing.assert_allclose(
        actual.astype(float), expected, 0, TOLERANCES[dtype], err_msg=note, strict=True
    )


def test_any_shape_and_layout(device, rng):
    for _ in range(150 if device.name.startswith("local-") else 2):
        choices = (
            [(), (2,), (2, 2)],
            [1, 2],
            [1, 1, 3],
            [1, 2, 17, 70],
            [1, 7, 65, 250],
            [1, 8, 33, 80],
            [1, 16, 70],
        )
        sizes = [pick(rng, each) for each in choices]
        options = {"causal": bool(rng.integers(2)), "scale": pick(rng, [None, None, -0.125, 0.0])}
        dtype, mask = pick(rng, list(TOLERANCES)), pick(rng, [None, "bool", "bias"])
        check(rng, device, sizes, dtype, mask, lambda x: scatter(rng, x, device).array, **options)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("features", [64, 104, 128])
def test_whole_vectors_over_several_blocks(cpu_or_gpu, rng, dtype, features):
    check(rng, cpu_or_gpu, [(), 2, 1, 210, 300, features, features], dtype, causal=True)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("group", [1, 4])
def test_one_query_against_a_long_cache(cpu_or_gpu, rng, dtype, group):
    check(rng, cpu_or_gpu, [(), 2, group, 1, 5003, 64, 64], dtype, "bool")


@pytest.mark.parametrize("mask", ["bool", "bias"])
def test_heads_too_wide_for_a_gpus_block(cpu_or_gpu, rng, mask):
    check(rng, cpu_or_gpu, [(2,), 2, 2, 9, 12, 520, 600], "float32", mask, causal=True)


@pytest.mark.parametrize("keys", [5, 1500])
def test_special_values_stay_in_their_rows(cpu_or_gpu, rng, keys):
    q, k, v = (rng.normal(size=(n, 8)).astype(np.float32) for n in (5, keys, keys))
    mask = np.ones((5, keys), bool)
    mask[0], mask[:, 2], k[2] = False, False, np.nan
    q[1, 3], q[3] = np.nan, q[3] * 1e30
    actual = np.asarray(sw.attention(*(upload(x, cpu_or_gpu) for x in (q, k, v, mask))))
    np.testing.assert_allclose(actual, reference(q, k, v, mask), 0, 4e-6)
    assert not actual[0].any()
    assert np.isnan(actual).any(1).tolist() == [False, True, False, False, False]


def test_special_values_among_halves(cpu_or_gpu, rng):
    q, k, v = (rng.normal(size=(n, 64)).astype(np.float16) for n in (70, 130, 130))
    q[1, 3], q[3], k[100] = np.nan, q[3] * 1000, np.nan
    actual = sw.attention(*(upload(x, cpu_or_gpu) for x in (q, k, v, np.arange(130) != 100)))
    np.testing.assert_allclose(actual, reference(q, k, v, np.arange(130) != 100), 0, 4e-3)
    assert np.flatnonzero(np.isnan(np.asarray(actual)).any(1)).tolist() == [1]


def test_the_scores_are_never_stored(cpu_or_gpu):
    q = sw.ones((2048, 8), sw.float32, device=cpu_or_gpu)
    assert peak_bytes(cpu_or_gpu, lambda: sw.attention(q, q, q))[1] < 2048 * 2048 * 4 / 16


@pytest.mark.parametrize("cache_dtype", ["float32", "float16"])
def test_beams_share_a_cache_and_a_mask_without_copies(cpu_or_gpu, rng, cache_dtype):
    q = rng.normal(size=(2, 16, 4, 1, 32)).astype(np.float32)
    k, v = rng.normal(size=(2, 2, 1, 4, 400, 32)).astype(cache_dtype)
    mask = rng.random((2, 1, 1, 1, 400)) < 0.7
    arrays = [upload(x, cpu_or_gpu) for x in (q, k, v, mask)]
    actual, peak = peak_bytes(cpu_or_gpu, sw.attention, *arrays)
    np.testing.assert_allclose(actual, reference(q, k, v, mask), 0, TOLERANCES["float32"])
    assert peak < k.nbytes / 2


def test_three_batch_axes_that_do_not_merge(rng):
    q = rng.normal(size=(2, 3, 4, 2, 5, 8))
    k, v = rng.normal(size=(2, 2, 1, 4, 2, 7, 8))
    mask = rng.random((3, 1, 1, 1, 7)) < 0.7
    actual = sw.attention(*map(sw.asarray, (q, k, v, mask)))
    np.testing.assert_allclose(actual, reference(q, k, v, mask), 0, TOLERANCES["float64"])


def test_a_query_that_sees_nothing_gives_zeros_whatever_the_values(cpu_or_gpu):
    q, k = sw.ones((2, 3, 8), sw.float32, device=cpu_or_gpu)
    result = sw.attention(q, k, k * np.nan, sw.zeros(3, sw.bool, device=cpu_or_gpu))
    assert_same(result, np.zeros((3, 8), np.float32))


def test_the_scale_may_change_from_call_to_call(cpu_or_gpu, rng):
    hosts = rng.normal(size=(3, 2, 9, 16)).astype(np.float32)
    fused = sw.fuse(lambda q, k, v, scale: sw.attention(q, k, v, scale=scale))
    for scale in (0.5, 0.125, -0.25):
        actual = fused(*upload(hosts, cpu_or_gpu), scale)
        np.testing.assert_allclose(actual, reference(*hosts, scale=scale), 0, TOLERANCES["float32"])
    assert fused.cache_info().traces == 1


def test_a_growing_cache_compiles_nothing(cpu_or_gpu):
    q, cache = (sw.ones((4, n, 64), sw.float32, device=cpu_or_gpu) for n in (1, 500))
    sw.attention(q, cache[:, :2], cache[:, :2])
    counters = Counters(cpu_or_gpu)
    for length in (3, 64, 65, 500):
        result = sw.attention(q, cache[:, :length], cache[:, :length])
        np.testing.assert_allclose(np.asarray(result), 1, 1e-6)
    assert counters["compiled_kernels"] + counters["loaded_kernels"] == 0


def test_the_number_of_threads_changes_no_bits():
    source = """
        import zlib, numpy as np, stridewise as sw
        rng = np.random.default_rng(0)
        q, k = (sw.asarray(rng.random((3, n, 40), np.float32)) for n in (300, 3000))
        x, w = (sw.asarray(rng.random(s, np.float32)) for s in [(2, 40, 30, 30), (50, 40, 3, 3)])
        for result in (sw.attention(q, k, k), sw.attention(q[:, :1], k, k), sw.conv(x, w, 1, 1)):
            print(zlib.crc32(np.asarray(result).tobytes()))
    """
    settings = [{"STRIDEWISE_DEVICE": "local-task", "STRIDEWISE_NUM_THREADS": n} for n in "137"]
    assert len({run_python(source, **setting) for setting in settings}) == 1


def test_no_keys_and_no_queries():
    some, none = sw.ones((2, 3, 4)), sw.ones((2, 0, 4))
    assert_same(sw.attention(some, none, none), np.zeros((2, 3, 4)))
    assert sw.attention(none, some, some).shape == (2, 0, 4)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([(3, 4), (5, 6), (5, 4)], r"\(3, 4\), \(5, 6\) and \(5, 4\): queries of 4 features.*of 6"),
        ([(3, 4), (5, 4), (6, 4)], "5 keys but 6 values"),
        ([(5, 3, 4), (2, 5, 4), (2, 5, 4)], "5 heads of queries cannot share 2"),
        ([(4, 3, 4), (2, 5, 4), (4, 5, 4)], "2 heads and the values 4"),
        ([(3, 4), (5, 4), (5, 4), (5, 3)], r"mask of shape \(5, 3\).*\(3, 5\)"),
        ([(4,), (5, 4), (5, 4)], "length, features"),
    ],
)
def test_sizes_that_do_not_fit(shapes, message):
    with pytest.raises(ValueError, match=f"attention.*{message}"):
        sw.attention(*map(sw.zeros, shapes))


def test_integers_are_refused():
    x = sw.zeros((3, 3))
    for arrays in ([x, x.astype(int), x], [x, x, x, x.astype(int)]):
        with pytest.raises(TypeError, match="not int64"):
            sw.attention(*arrays)
