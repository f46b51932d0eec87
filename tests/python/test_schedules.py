"""Fusion across reductions, and tiling for arrays that lie in different orders."""

import numpy as np
import pytest

import stridewise as sw
from support import Counters, assert_same, random_twin, random_values, scatter, upload

# On either side of each size at which the CPU or a GPU deals a row out differently.
LENGTHS = [2, 7, 9, 31, 32, 63, 65, 100, 257, 1023, 1025, 2049, 3073, 6145, 8193, 16385, 32769]


def softmax(xp, x):
    e = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def layer_norm(xp, x, gain):
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    return gain * centred / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-5)


def nearest(xp, points, centres):
    difference = points[:, None, :] - centres[None, :, :]
    return xp.argmin(xp.sum(difference * difference, axis=2), axis=1)


def fused(function):
    return sw.fuse(lambda *arrays: function(sw, *arrays))


def lengths_for(device, rng):
    """All of them where kernels are free or the device is real."""
    is_cheap = device.name.startswith("local-") or device.properties["type"] == "gpu"
    return LENGTHS if is_cheap else [7, *rng.choice(LENGTHS[3:10], 2).tolist(), 3073]


def test_softmax_over_rows_of_any_length(device, rng):
    for length in lengths_for(device, rng):
        x = rng.normal(size=(3, 5, length)).astype(np.float32) * 10
        x[1, 2, rng.integers(length)] = np.nan
        x[2, 1, 1:] = -np.inf
        actual = np.asarray(fused(softmax)(upload(x, device)))
        expected = softmax(np, x.astype(np.float64))
        np.testing.assert_allclose(actual, expected, rtol=2e-5, atol=1e-37, err_msg=str(length))


def test_layer_norm_on_any_layout(device, rng, rounds):
    for _ in rounds(4):
        length = rng.choice(LENGTHS[2:11])
        x = scatter(rng, rng.normal(3, 1, (rng.integers(1, 40), length)), device)
        gain = scatter(rng, rng.normal(size=length), device)
        actual = np.asarray(fused(layer_norm)(x.array, gain.array))
        np.testing.assert_allclose(actual, layer_norm(np, x.host, gain.host), atol=1e-12)


@pytest.mark.parametrize("dtype", ["int8", "uint32", "int64", "bool"])
def test_every_value_along_the_way_can_be_a_result(device, rng, dtype):
    def steps(xp, x):
        highest = xp.max(x, axis=1, keepdims=True)
        is_highest = x == highest
        count = xp.sum(is_highest, axis=1)
        return (
            highest,
            is_highest,
            count,
            xp.min(x, axis=1),
            xp.where(is_highest, count[:, None], 0),
        )

    x = random_values(rng, (37, 300), dtype)
    for actual, expected in zip(fused(steps)(upload(x, device)), steps(np, x), strict=True):
        assert_same(actual, expected)


def test_rows_are_rounded_as_their_ops_are(device, rng):
    def scaled(xp, x):
        return x / xp.max(xp.abs(x), axis=1, keepdims=True) - xp.sum(x * 0, axis=1, keepdims=True)

    x = -rng.uniform(1, 2, (9, 130)).astype(np.float16)
    assert_same(fused(scaled)(upload(x, device)), scaled(np, x))


@pytest.mark.parametrize("target", [np.s_[:], np.s_[::-1], np.s_[:, ::-1]])
def test_rows_are_read_before_they_are_overwritten(device, rng, target):
    def centre(xp, x):
        x[target] = x - xp.min(x, axis=1, keepdims=True)

    x = random_values(rng, (600, 200), "int32")
    array = upload(x, device)
    fused(centre)(array)
    centre(np, x)
    assert_same(array, x)


@pytest.mark.parametrize("length", [9, 100, 3000])
def test_rare_quotients_in_rows_that_are_overwritten(device, rng, length):
    @sw.fuse
    def scale(x):
        peak = sw.max(x, axis=1, keepdims=True)
        x[...] = (x + x) / peak
        return 1 / peak

    x = rng.uniform(0.5, 1, (7, length)).astype(np.float32)
    x[1] *= np.float32(2.0**-100)  # a divisor too small for a GPU's short path
    x[2, ::5], x[2, 1::5] = 0.0, -0.0
    x[3, -1] = np.inf
    x[4, 1::3] *= np.float32(2.0**-110)
    ours = sw.asarray(x, device=device, copy=True)
    peak = x.max(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        assert_same(scale(ours), 1 / peak)
        assert_same(ours, (x + x) / peak)


def test_a_row_may_need_the_results_of_other_rows(device, rng):
    def crossed(xp, x):
        sums = xp.sum(x, axis=1)
        return x - sums[None, :], x - sums[::-1, None]

    x = random_values(rng, (70, 70), "int64")
    for actual, expected in zip(fused(crossed)(upload(x, device)), crossed(np, x), strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize(("count", "centres", "size"), [(5000, 40, 24), (300, 130, 3), (9, 4, 70)])
def test_nearest_centres(device, rng, count, centres, size):
    # Small integers, so that distances are exact and ties are many.
    arrays = [rng.integers(4, size=(n, size)).astype(np.float32) for n in (count, centres)]
    twins = [scatter(rng, array, device) for array in arrays]
    assert_same(fused(nearest)(*(twin.array for twin in twins)), nearest(np, *arrays))


def test_short_reductions_within_an_expression(device, rng, rounds):
    def pooled(xp, x):
        windows = xp.reshape(x, (x.shape[0] // 2, 2, x.shape[1] // 3, 3))
        return xp.max(windows, axis=(1, 3)).T * 2 + xp.sum(windows, axis=(1, 3), dtype=x.dtype).T

    for _ in rounds(2):
        x = random_twin(rng, (2 * rng.integers(1, 40), 3 * rng.integers(1, 40)), "int16", device)
        assert_same(fused(pooled)(x.array), pooled(np, x.host))


def test_a_short_reduction_is_read_before_it_is_overwritten(device, rng):
    def fold(xp, x):
        x[::-1, 0] = xp.sum(x, axis=1) + 1

    x = random_values(rng, (3000, 3), "int64")
    array = upload(x, device)
    fused(fold)(array)
    fold(np, x)
    assert_same(array, x)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (softmax, [(256, 1000)]),
        (layer_norm, [(256, 1000), (1000,)]),
        (nearest, [(1 << 16, 24), (40, 24)]),
    ],
)
def test_one_kernel_and_no_temporary(device, function, shapes):
    arrays = [sw.ones(shape, dtype=sw.float32, device=device) for shape in shapes]
    counters = Counters(device)
    fused(function)(*arrays)
    assert (counters["dispatches"], counters["allocations"]) == (1, 1)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "float32", "int64", "complex128"])
def test_arrays_in_different_orders(device, rng, rounds, dtype):
    for _ in rounds(1):
        shape = (rng.integers(1, 3), *rng.choice([16, 63, 64, 65, 257, 300, 520], 2))
        x, y = (random_values(rng, shape, dtype) for _ in range(2))
        condition = random_values(rng, shape, "bool")
        crosswise = [upload(a.mT.copy()[..., ::-1], device)[..., ::-1].mT for a in (condition, y)]
        out = random_twin(rng, shape, dtype, device)
        sw.where(crosswise[0], upload(x, device), crosswise[1], out=out.array)
        out.host[...] = np.where(condition, x, y)
        out.assert_same_bytes()


@pytest.mark.parametrize("length", [2, 3, 24, 63])
def test_short_rows_with_broadcast_operands(device, rng, length):
    rows = 9000 // length + 1
    shapes = [(2, rows, length), (length,), (rows, 1), (2, 1, length)]
    arrays = [random_values(rng, shape, "int32") for shape in shapes]

    def mixed(xp, x, for_columns, for_rows, for_layers):
        return (x - for_columns) * for_rows + for_layers[..., ::-1]

    assert_same(fused(mixed)(*(upload(x, device) for x in arrays)), mixed(np, *arrays))


@pytest.mark.parametrize("shape", [(4, 1024), (2000,)])
def test_a_row_s_state_is_read_before_it_is_updated(device, shape):
    def scale(xp, x, state):
        total = xp.sum(x, axis=-1, keepdims=True)
        scaled = x * total * state
        state += total
        return scaled

    x, state = np.ones(shape, np.int64), np.full((*shape[:-1], 1), 3)
    on_device = upload(state, device)
    assert_same(fused(scale)(upload(x, device), on_device), scale(np, x, state))
    assert_same(on_device, state)
