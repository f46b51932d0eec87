"""conv, max_pool and avg_pool against PyTorch in float64."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import stridewise as sw
from support import assert_same, layouts, peak_bytes, pick, scatter, upload


def wide(x):
    return torch.from_numpy(np.array(x, np.result_type(x, np.float64)))


def reference(x, w, transposed=False, **options):
    name = f"conv{'_transpose' * transposed}{w.ndim - 2}d"
    return getattr(functional, name)(wide(x), wide(w), **options).numpy()


def small(rng, shape, dtype):
    """Whole numbers, whose sums of products are exact in any order."""
    values = rng.integers(-3, 4, shape).astype(dtype)
    return (
        values + 1j * rng.integers(-3, 4, shape).astype(dtype)
        if values.dtype.kind == "c"
        else values
    )


def turns(device, on_cpu=100):
    return range(on_cpu if device.name.startswith("local-") else 2)


def draw_case(rng, transposed):
    axes = int(rng.integers(1, 4))
    stride, dilation, taps = (rng.integers(1, most + 1, axes) for most in (3, 2, 5 - axes))
    padding = rng.integers(0, 3, axes)
    groups = pick(rng, [1, 1, 2, 5])
    channels, filters = (pick(rng, [1, 2, 3, 9, 17]) for _ in range(2))
    least = (
        1 + 2 * padding if transposed else np.maximum((taps - 1) * dilation + 1 - 2 * padding, 1)
    )
    extents = least + rng.integers(0, [40, 12, 4][axes - 1], axes)
    options = {"stride": stride, "padding": padding, "dilation": dilation}
    if transposed:
        options["output_padding"] = rng.integers(np.maximum(stride, dilation))
    sides = (groups * channels, filters) if transposed else (groups * filters, channels)
    options = {name: sizes.tolist() for name, sizes in options.items()} | {"groups": groups}
    return (
        (pick(rng, [1, 3]), groups * channels, *extents.tolist()),
        (*sides, *taps.tolist()),
        options,
    )


@pytest.mark.parametrize("transposed", [False, True])
def test_convolutions_of_any_shape_and_layout(device, rng, transposed):
    for _ in turns(device):
        *shapes, options = draw_case(rng, transposed)
        dtype = pick(rng, ["float32", "float32", "float64", "float16", "int32", "complex64"])
        x, w = (scatter(rng, small(rng, shape, dtype), device) for shape in shapes)
        actual = sw.conv(x.array, w.array, transposed=transposed, **options)
        expected = reference(x.host, w.host, transposed, **options).astype(dtype)
        assert_same(actual, expected, f"{layouts(x.host, w.host)} {options}", signed_zeros=False)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("channels_last", [False, True])
def test_a_layer_is_one_kernel(cpu_or_gpu, rng, dtype, channels_last):
    x, w, bias = (small(rng, s, dtype) for s in ((2, 16, 13, 11), (40, 16, 3, 3), (40, 1, 1)))
    arrays = [upload(z, cpu_or_gpu) for z in (x, w, bias)]
    if channels_last:
        arrays[:2] = (
            sw.moveaxis(upload(np.moveaxis(z, 1, -1).copy(), cpu_or_gpu), -1, 1) for z in (x, w)
        )
    layer = sw.fuse(lambda x, w, bias: sw.maximum(sw.conv(x, w, padding=1) + bias, 0))
    assert len(sw.explain(layer, *arrays)) == 1
    result = layer(*arrays)
    assert_same(
        result, np.maximum(reference(x, w, padding=1) + bias, 0).astype(dtype), signed_zeros=False
    )
    assert sw.moveaxis(result, 1, -1).flags.c_contiguous == channels_last


@pytest.mark.parametrize(("filters", "groups"), [(70, 1), (3, 1), (70, 70)])
def test_a_large_convolution_is_accurate_and_stores_no_copy(cpu_or_gpu, rng, filters, groups):
    shapes = (2, 70, 45, 47), (filters, 70 // groups, 3, 3)
    x, w = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    arrays = upload(x, cpu_or_gpu), upload(w, cpu_or_gpu)
    options = {"padding": 1, "groups": groups}
    actual = np.asarray(sw.conv(*arrays, **options))
    bound = 4 * np.finfo(np.float32).eps * reference(abs(x), abs(w), **options)
    assert np.all(abs(actual - reference(x, w, **options)) <= bound)
    if cpu_or_gpu.name.startswith("local-"):  # A GPU splits so few tiles, and stores their sums.
        assert (
            peak_bytes(cpu_or_gpu, lambda: sw.conv(*arrays, **options))[1]
            < actual.nbytes + x.nbytes / 2
        )


@pytest.mark.drivers("vulkan")
@pytest.mark.parametrize("transposed", [False, True])
def test_a_large_convolution_of_halves_keeps_its_layout(device, rng, transposed):
    x, w = (small(rng, shape, "float16") for shape in ((1, 64, 61, 60), (64, 64, 3, 3)))
    actual = sw.conv(upload(x, device), upload(w, device), padding=1, transposed=transposed)
    expected = reference(x, w, transposed, padding=1).astype(np.float16)
    assert_same(actual, expected, signed_zeros=False)
    assert actual.flags.c_contiguous


@pytest.mark.parametrize(
    ("side", "taps", "stride"), [(7, 7, 1), (14, 3, 1), (29, 5, 2), (40, 7, 1), (9, 1, 1)]
)
def test_depthwise_filters_over_many_channels(cpu, rng, side, taps, stride):
    x, w = (small(rng, shape, "float32") for shape in ((2, 37, side, side), (37, 1, taps, taps)))
    options = {"stride": stride, "padding": taps // 2, "groups": 37}
    actual = sw.conv(upload(x, cpu), upload(w, cpu), **options)
    assert_same(actual, reference(x, w, **options).astype(np.float32))
    assert np.asarray(actual).flags.c_contiguous


@pytest.mark.parametrize(("taps", "padding"), [(512, 0), (500, 37), (90, 3)])
def test_a_long_transposed_stride_takes_few_launches(cpu_or_gpu, rng, taps, padding):
    x, w = small(rng, (2, 6, 11), "float32"), small(rng, (6, 2, taps), "float32")
    options = {"stride": 128, "padding": padding, "transposed": True}
    arrays = upload(x, cpu_or_gpu), upload(w, cpu_or_gpu)
    assert_same(sw.conv(*arrays, **options), reference(x, w, **options).astype(np.float32))
    assert len(sw.explain(lambda x, w: sw.conv(x, w, **options), *arrays)) <= 12


def test_a_wider_dtype_holds_the_sums_of_bytes(cpu_or_gpu):
    x = sw.full((1, 2, 3), 200, sw.uint8, device=cpu_or_gpu)
    assert sw.conv(x, x, dtype=sw.int32).tolist() == [[[6 * 200 * 200]]]


def test_uneven_padding_one_image_and_no_image(rng):
    x, w = small(rng, (3, 6, 7), "float32"), small(rng, (4, 3, 2, 4), "float32")
    actual = sw.conv(sw.asarray(x), sw.asarray(w), padding=[(0, 1), (1, 2)])
    assert_same(
        actual, np.float32(reference(np.pad(x, [(0, 0), (0, 1), (1, 2)]), w)), signed_zeros=False
    )
    assert sw.conv(sw.zeros((0, 3, 6, 7)), sw.asarray(w)).shape == (0, 4, 5, 4)
    assert_same(sw.conv(sw.zeros((1, 0, 6)), sw.zeros((2, 0, 3))), np.zeros((1, 2, 4)))


def test_a_nan_reaches_only_its_own_windows(cpu_or_gpu, rng):
    x, w = small(rng, (1, 9, 9, 9), "float32"), np.ones((9, 9, 3, 3), np.float32)
    x[0, 4, 8, 0] = np.nan
    for options in ({"padding": 1}, {"stride": 2, "transposed": True}):
        actual = sw.conv(upload(x, cpu_or_gpu), upload(w, cpu_or_gpu), **options)
        assert_same(actual, np.float32(reference(x, w, **options)), signed_zeros=False)


def test_a_saved_network_takes_any_size(tmp_path, rng):
    w = small(rng, (5, 3, 3, 3), "float32")
    weights = sw.asarray(w)
    network = lambda x: sw.max_pool(sw.conv(x, weights, stride=2, padding=1), 2)  # noqa: E731
    spec = sw.Spec(("batch", 3, 20, 20), sw.float32)
    sw.save(tmp_path / "network.stridewise", sw.export(network, spec))
    x = small(rng, (7, 3, 20, 20), "float32")
    expected = functional.max_pool2d(torch.from_numpy(reference(x, w, stride=2, padding=1)), 2)
    assert_same(
        sw.load(tmp_path / "network.stridewise")(sw.asarray(x)),
        np.float32(expected),
        signed_zeros=False,
    )


@pytest.mark.parametrize("kind", ["max", "avg"])
def test_pooling_of_any_shape_and_layout(device, rng, kind):
    for _ in turns(device):
        axes = int(rng.integers(1, 4))
        size = rng.integers(1, 5, axes)
        options = {
            "kernel_size": size.tolist(),
            "stride": pick(rng, [None, rng.integers(1, 4, axes).tolist()]),
            "padding": rng.integers(size // 2 + 1).tolist(),
            "ceil_mode": bool(rng.integers(2)),
        }
        options |= (
            {"dilation": pick(rng, [1, 2])}
            if kind == "max"
            else {"count_include_pad": bool(rng.integers(2))}
        )
        shape = (
            2,
            pick(rng, [1, 3, 20]),
            *(2 * size + rng.integers(0, [40, 12, 4][axes - 1], axes)),
        )
        x = scatter(rng, rng.normal(size=shape).astype(np.float32), device)
        actual = np.asarray(getattr(sw, f"{kind}_pool")(x.array, **options))
        expected = getattr(functional, f"{kind}_pool{axes}d")(wide(x.host), **options).numpy()
        tolerance = 0 if kind == "max" else 1e-6
        np.testing.assert_allclose(
            actual, np.float32(expected), 0, tolerance, err_msg=f"{shape} {options}", strict=True
        )


def test_pooling_integers_nans_and_a_plain_image(cpu_or_gpu):
    image = -np.arange(1, 17, dtype=np.int8).reshape(4, 4)
    x = upload(image, cpu_or_gpu)
    assert sw.max_pool(x, (3, 3), 3, 1).tolist() == [[-1, -3], [-9, -11]]
    assert sw.avg_pool(x, (2, 2)).tolist() == [[-3.5, -5.5], [-11.5, -13.5]]
    row = upload(np.float32([[[1, np.nan, 3, 4]]]), cpu_or_gpu)
    assert_same(sw.max_pool(row, 2), np.float32([[[np.nan, 4]]]))


@pytest.mark.parametrize(
    ("name", "shapes", "options", "message"),
    [
        (
            "conv",
            [(1, 3, 8), (4, 2, 3)],
            {},
            r"\(1, 3, 8\).*\(4, 2, 3\): it has 3 channels, and they take 2",
        ),
        ("conv", [(1, 4, 8), (3, 2, 3)], {"groups": 2}, "2 groups do not divide 3 filters"),
        ("conv", [(1, 4, 8), (4, 1, 3)], {"groups": 2}, "1 in each of 2 groups"),
        ("conv", [(1, 3, 8), (4, 3, 3)], {"transposed": True}, "3 channels, and they take 4"),
        ("conv", [(1, 3, 8), (4, 3, 5)], {"dilation": 2}, "spans 9 elements.*has 8"),
        ("conv", [(1, 3, 8), (4, 3, 3)], {"stride": 0}, "stride must be from 1"),
        ("conv", [(1, 3, 8), (4, 3, 3)], {"padding": -1}, "padding must be from 0"),
        ("conv", [(1, 3, 8), (4, 3, 3)], {"stride": (1, 2)}, r"1 spatial axes, not \(1, 2\)"),
        ("conv", [(1, 3, 8), (4, 3, 3)], {"output_padding": 1}, "needs transposed"),
        ("conv", [(1, 3, 8), (4, 3, 0)], {}, "size of the filters"),
        ("conv", [(8,), (3,)], {}, r"not \(8,\) and \(3,\)"),
        ("max_pool", [(1, 3, 8)], {"kernel_size": 9}, "spans 9 elements"),
        ("max_pool", [(8, 8)], {"kernel_size": 2}, r"batch, channels.*\(8, 8\)"),
        ("avg_pool", [(1, 3, 8)], {"kernel_size": 2, "padding": 2}, "whole window"),
    ],
)
def test_sizes_that_do_not_fit(name, shapes, options, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        getattr(sw, name)(*map(sw.zeros, shapes), **options)
