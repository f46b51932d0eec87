"""Fourier transforms against NumPy's in a wider type. differential/fft.py has the spellings."""

import math

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, layouts, pick, scatter, upload

KINDS = ["fft", "ifft", "rfft", "irfft"]
PRIMES = [131, 257, 1009]  # above every device's largest radix


def signal(rng, shape, kind="fft", dtype="float32"):
    real = rng.normal(size=shape).astype(dtype)
    return real if kind.startswith("rfft") else real + 1j * rng.normal(size=shape).astype(dtype)


def widened(x):
    return x.astype(np.promote_types(x.dtype, "g" if x.real.dtype == np.float64 else "d"))


def assert_accurate(actual, exact, dtype, points, note=""):
    """On random input, pocketfft's relative error stays within the same bound.

    That is about half of it for smooth lengths, and most of it with Bluestein's algorithm.
    """
    actual = np.asarray(actual)
    expected = np.promote_types(dtype, np.complex64) if exact.dtype.kind == "c" else dtype
    assert (actual.dtype, actual.shape) == (expected, exact.shape), note
    bound = math.sqrt(math.log2(points) + 2) * np.finfo(dtype).eps
    assert np.linalg.norm(actual - exact) <= bound * np.linalg.norm(exact), note


def check(kind, host, device, n, axis=-1):
    exact = getattr(np.fft, kind)(widened(host), n, axis)
    actual = getattr(sw.fft, kind)(upload(host, device), n, axis)
    assert_accurate(actual, exact, host.real.dtype, n, f"{kind} of {n} along {axis} {host.shape}")


@pytest.mark.drivers("local-task")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_short_length(device, rng, kind, dtype):
    for n in [*range(1, 70), 121, 127, 128, 254, 343, 512, 1000, 2 * PRIMES[0], *PRIMES]:
        check(kind, signal(rng, (11, n), kind, dtype), device, n)
        check(kind, signal(rng, (n, 11), kind, dtype), device, n, axis=0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind", KINDS)
def test_long_lines(cpu, rng, kind, dtype):
    for n in [1024, 3**7, 30030, 2 * 10007, 1 << 16]:
        check(kind, signal(rng, n, kind, dtype), cpu, n)
    check(kind, signal(rng, (5, 4096), kind, dtype), cpu, 4096)
    check(kind, signal(rng, (7001, 3), kind, dtype), cpu, 36000, axis=0)
    check(kind, signal(rng, (8400, 9), kind, dtype), cpu, 8400, axis=0)


@pytest.mark.drivers("local-task")
@pytest.mark.parametrize("n", [1 << 21, 1_000_003])
def test_twiddle_factors_stay_accurate(device, n):
    """An impulse's spectrum is known, and shows the error of each path through the butterflies."""
    place = n // 3
    impulse = sw.zeros(n, sw.complex64, device=device)
    impulse[place] = 1
    exact = np.exp(np.arange(n) * place % n * (-2j * np.pi / n))
    assert_accurate(sw.fft.fft(impulse), exact, "float32", n)


# Each takes another path on a GPU, where each compiles kernels of its own.
GPU_CASES = {
    "one butterfly": ("fft", (300, 7), 7, -1, "float32"),
    "mixed radix": ("ifft", (9, 100), 120, -1, "float64"),
    "real": ("rfft", (37, 96), 96, -1, "float32"),
    "to real, strided": ("irfft", (21, 70), 40, 0, "float32"),
    "four steps": ("fft", (8192,), 8192, -1, "float32"),
    "Bluestein": ("rfft", (3, 23), 23, -1, "float32"),
    "long real": ("rfft", (2, 9999), 10000, -1, "float32"),
    "long to real": ("irfft", (5001,), 10000, -1, "float32"),
    "two samples": ("rfft", (2, 5), 2, 0, "float64"),
    "widest": ("fft", (2, 4096), 4096, -1, "float32"),
}


@pytest.mark.drivers("vulkan", "opencl", "level-zero")
def test_each_path_on_a_gpu(driver, device, rng):
    count = {"vulkan": len(GPU_CASES), "opencl": 4, "level-zero": 4}[driver]
    for kind, shape, n, axis, dtype in list(GPU_CASES.values())[:count]:
        check(kind, signal(rng, shape, kind, dtype), device, n, axis)


def test_random_layouts_axes_and_lengths(cpu_or_gpu, rng, scale):
    for _ in range(scale * (150 if cpu_or_gpu.name.startswith("local-") else 2)):
        kind, dtype = pick(rng, KINDS) + "n", pick(rng, ["float32", "float64"])
        shape = rng.integers(2, 20, rng.integers(1, 5)).tolist()
        shape[rng.integers(len(shape))] = pick(rng, [2, 16, 45, 131, 600][: 8 - len(shape)])
        axes = (rng.permutation(len(shape))[: rng.integers(1, 4)] - len(shape)).tolist()
        s = [max(shape[axis] + pick(rng, [0, 0, 0, -3, 1, 9]), 1) for axis in axes]
        norm = pick(rng, [None, "backward", "ortho", "forward"])
        twin = scatter(rng, signal(rng, shape, kind, dtype), cpu_or_gpu)
        exact = getattr(np.fft, kind)(widened(twin.host), s, axes, norm)
        actual = getattr(sw.fft, kind)(twin.array, s, axes, norm)
        note = f"{kind} {layouts(twin.host)} {s} {axes} {norm}"
        assert_accurate(actual, exact, dtype, 4 * math.prod(s), note)
        twin.assert_same_bytes()


@pytest.mark.drivers("local-task")
def test_broadcast_and_overlapping_lines(device, rng):
    host = signal(rng, 2000, "rfft")
    views = [
        lambda xp, x: xp.broadcast_to(x[:64], (20, 64)),
        lambda xp, x: xp.broadcast_to(x[:20, None], (20, 64)),
        lambda xp, x: xp.lib.stride_tricks.sliding_window_view(x, 64)[::16],
        lambda xp, x: xp.lib.stride_tricks.sliding_window_view(x, 1800)[1::99],
    ]
    for view in views:
        exact = np.fft.rfft(widened(view(np, host)))
        assert_accurate(sw.fft.rfft(view(sw, upload(host, device))), exact, "float32", 1800)


@pytest.mark.parametrize("n", [16, 45, 131, 2048])
def test_lines_do_not_affect_each_other(cpu, rng, n):
    host = signal(rng, (9, n), "rfft")
    clean = np.asarray(sw.fft.rfft(upload(host, cpu)))
    host[2, 1], host[7] = np.nan, host[7] * 1e30
    spoilt = np.asarray(sw.fft.rfft(upload(host, cpu)))
    assert np.isnan(spoilt[2]).all()
    assert_same(np.delete(spoilt, [2, 7], 0), np.delete(clean, [2, 7], 0))


@pytest.mark.parametrize("n", [16, 45, 131, 262, 2048])
def test_frequencies_that_must_be_real(cpu, rng, n):
    real = [0, n // 2] if n % 2 == 0 else [0]
    spectrum = np.array(sw.fft.rfft(upload(signal(rng, n, "rfft"), cpu)))
    assert not spectrum.imag[real].any()
    expected = sw.fft.irfft(upload(spectrum, cpu), n)
    spectrum.imag[real] = np.nan
    assert_same(sw.fft.irfft(upload(spectrum, cpu), n), expected)


def test_threads_do_not_change_the_bits(rng):
    for shape in [(300, 360), (50_000,), (70, 1009)]:
        host = signal(rng, shape)
        assert_same(*(sw.fft.fftn(upload(host, name)) for name in ("local-sync", "local-task")))


@pytest.mark.parametrize("kind", [*KINDS, "hfft", "ihfft", "irfft2"])
def test_float16_is_computed_in_float32(cpu, rng, kind):
    """NumPy gives the dtype, but rounds its norm to float16."""
    host = signal(rng, (3, 7), "rfft", "float16")
    actual = getattr(sw.fft, kind)(upload(host, cpu))
    dtype = getattr(np.fft, kind)(host).real.dtype
    assert_accurate(actual, getattr(np.fft, kind)(widened(host)), dtype, 36)


@pytest.mark.filterwarnings("ignore:Passing an array containing `None`")
@pytest.mark.parametrize("kind", KINDS)
def test_a_length_of_none_is_the_default(rng, kind):
    host = signal(rng, (5, 6), kind)
    for s, axes in [((None, 3), (0, 1)), ((3, None), (0, 1)), ((None, None), (1, 0))]:
        exact = getattr(np.fft, kind + "n")(widened(host), s, axes)
        assert_accurate(getattr(sw.fft, kind + "n")(host, s, axes), exact, "float32", 50)


def test_only_the_part_that_is_transformed_takes_memory(cpu):
    endless = sw.broadcast_to(sw.ones(1, device=cpu), (2**40,))
    assert_same(sw.fft.fft(endless, 8), np.fft.fft(np.ones(8)))
    column = sw.fft.fft2(sw.ones((10**6, 1), device=cpu), s=(1, 10**6))
    np.testing.assert_allclose(column, np.ones((1, 10**6), complex), 0, 1e-12, strict=True)


@pytest.mark.parametrize("n", [4, 64])
def test_a_real_spectrum_may_reach_the_largest_floats(cpu_or_gpu, n):
    x = np.zeros((20, n), np.float32)
    x[:, 0] = 2e38
    np.testing.assert_allclose(sw.fft.rfft(upload(x, cpu_or_gpu)), 2e38, 1e-6)


def test_frequencies_follow_their_spacing_to_its_device(cpu_or_gpu):
    spacing = sw.asarray(0.25, device=cpu_or_gpu)
    assert sw.fft.fftfreq(4, spacing).tolist() == [0, 1, -2, -1]


def test_empty_arrays(device):
    assert sw.fft.rfft(sw.zeros((0, 6), sw.float32, device=device)).shape == (0, 4)
    padded = sw.fft.irfft(sw.zeros((2, 0), sw.complex64, device=device), 3)
    assert_same(padded, np.zeros((2, 3), np.float32))


def fused_results(function, hosts, device, passes=None):
    fused = sw.fuse(lambda *arrays: function(sw, *arrays))
    arrays = [upload(host, device) for host in hosts]
    if passes is not None:
        assert len(sw.explain(fused, *arrays)) == passes
    exact = function(np, *map(widened, hosts))
    assert_accurate(fused(*arrays), exact, "float32", 4 * exact.size)


FUSED = {
    "spectrogram": (lambda xp, x, w: xp.abs(xp.fft.rfft((x - 0.5) * w)) ** 2, 1),
    "filter": (lambda xp, x, w: xp.fft.irfft(xp.fft.rfft(x) * w[:25]) + x, 2),
    "columns": (lambda xp, x, w: xp.fft.ifft(x * w, axis=0).real * 1 - w, 1),
    "squared": (lambda xp, x, w: xp.fft.irfft(xp.fft.rfft(x * x)) ** 2, 2),
    "parts": (lambda xp, x, w: (z := xp.fft.fft(x)).real * w + z.imag**2, 1),
    "imaginary": (lambda xp, x, w: xp.fft.rfft(x).imag * w[:25], 1),
    "part of a part": (lambda xp, x, w: (z := xp.fft.fft(x)).real[:, 1:] + z.imag[:, :-1], 2),
    "reshaped": (lambda xp, x, w: xp.fft.fft((x + w).reshape(5, 7, 4, 12), axis=2) * 2, 1),
    "regrouped": (lambda xp, x, w: xp.fft.rfft(x).reshape(5, 7, 5, 5) * w[:5, None], 1),
    "gathered": (lambda xp, x, w: xp.fft.rfft(x[:, xp.arange(48, device=x.device) ^ 5]), None),
    "shifted": (lambda xp, x, w: xp.fft.fftshift(xp.fft.fft2(xp.fft.ifftshift(x * w))), None),
    "generated": (lambda xp, x, w: xp.fft.fft(xp.arange(48, dtype=w.dtype, device=x.device)), 1),
    "constant": (lambda xp, x, w: xp.fft.rfft(xp.ones_like(x)) + w[:25], 1),
    "used twice": (lambda xp, x, w: (y := xp.fft.fft(z := x * w)) + y[::-1] + z, None),
    "sliced": (lambda xp, x, w: xp.fft.fft(x * w, 40)[1:] * 3, None),
    "summed": (lambda xp, x, w: xp.sum(xp.abs(xp.fft.rfft(x * w)), axis=0), None),
}


@pytest.mark.parametrize("name", FUSED)
def test_work_around_a_transform(cpu, rng, name):
    function, passes = FUSED[name]
    hosts = [signal(rng, shape, "rfft") for shape in ((35, 48), 48)]
    fused_results(function, hosts, cpu, passes)


@pytest.mark.drivers("vulkan")
@pytest.mark.parametrize("name", ["filter", "squared", "parts"])
def test_work_around_a_transform_on_a_gpu(device, rng, name):
    function, passes = FUSED[name]
    hosts = [signal(rng, shape, "rfft") for shape in ((35, 48), 48)]
    fused_results(function, hosts, device, passes)


@pytest.mark.drivers("vulkan")
def test_work_after_a_long_real_inverse_takes_no_pass_on_a_gpu(device, rng):
    hosts = [signal(rng, (2, 5001)), signal(rng, 10000, "rfft")]
    plain = len(sw.explain(sw.fft.irfft, upload(hosts[0], device)))
    fused_results(lambda xp, z, w: xp.fft.irfft(z) * w - 0.001, hosts, device, plain)


def test_a_result_may_overwrite_its_input(cpu_or_gpu, rng):
    def mirror(x):
        x[::-1] = sw.fft.fft(x * 2)

    host = signal(rng, (3000, 8))
    x = upload(host, cpu_or_gpu)
    assert sw.fft.fft(x, out=x) is x
    sw.fuse(mirror)(x)
    assert_accurate(x, np.fft.fft(np.fft.fft(widened(host)) * 2)[::-1], "float32", 64)


def test_writes_between_a_map_and_a_transform_keep_their_order(cpu, rng):
    def function(xp, x, w):
        x = x.copy()
        before = x * w
        x[1:] = 0
        spectrum = xp.fft.fft(before) + xp.fft.fft(x)
        x[0] = 7
        return spectrum * x

    fused_results(function, [signal(rng, shape) for shape in ((9, 20), 20)], cpu)


def test_transforms_in_a_loop(cpu_or_gpu, rng):
    def step(_, x):
        return sw.fft.ifft(sw.fft.fft(x) * 0.5 + 1)

    host = signal(rng, (5, 8))
    exact = widened(host) / 8
    exact[:, 0] += 1.75
    actual = sw.fuse(lambda x: sw.fori_loop(0, 3, step, x))(upload(host, cpu_or_gpu))
    assert_accurate(actual, exact, "float32", 8**6)


def test_a_saved_program_takes_any_length(rng, tmp_path):
    def derivative(xp, x):
        n = x.shape[1]
        spectrum = xp.fft.rfft(x) * xp.fft.rfftfreq(n, 0.5) * 1j
        return xp.fft.fftshift(xp.fft.irfft(spectrum, n)) + xp.fft.fftfreq(n)

    path = tmp_path / "derivative.stridewise"
    sw.save(path, sw.export(lambda x: derivative(sw, x), sw.Spec(("batch", "n"), sw.float64)))
    program = sw.load(path)
    for shape in [(3, 16), (1, 1), (2, 131), (1, 3000)]:
        host = signal(rng, shape, "rfft", "float64")
        assert_accurate(program(sw.asarray(host)), derivative(np, widened(host)), "f8", 3000**2)


def test_numpys_functions_run_on_the_device(cpu_or_gpu, rng):
    host = signal(rng, (300, 7))
    actual = np.fft.fft(upload(host, cpu_or_gpu))
    assert actual.device == cpu_or_gpu
    assert_accurate(actual, np.fft.fft(widened(host)), "float32", 7)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (
            lambda x: sw.fft.fft2(x, (3, 0)),
            ValueError,
            "length of a transform .* is 0 along axis 1",
        ),
        (lambda x: sw.fft.ifft(x, -1), ValueError, "ifft: n must be at least 1, not -1"),
        (lambda x: sw.fft.fft(x, 2**62), ValueError, "length of a transform"),
        (lambda x: sw.fft.fft(x[:, :0]), ValueError, r"is 0 along axis 1 of shape \(3, 0\)"),
        (lambda x: sw.fft.irfft(x[:, :1]), ValueError, "length of a transform .* is 0"),
        (lambda x: sw.fft.fft(x, 2.5), TypeError, "fft: n must be an integer, not float"),
        (lambda x: sw.fft.fft(x, axis=None), TypeError, "NoneType.* as an integer"),
        (lambda x: sw.fft.fft(x, axis=2), IndexError, "axis 2"),
        (lambda x: sw.fft.fft(x[0, 0]), IndexError, "axis -1"),
        (lambda x: sw.fft.fft(x, norm="unit"), ValueError, "norm must be .* not 'unit'"),
        (lambda x: sw.fft.hfft(x, norm="both"), ValueError, "norm must be .* not 'both'"),
        (lambda x: sw.fft.fftn(x, (2, 2), (0,)), ValueError, "lengths .* do not match the axes"),
        (lambda x: sw.fft.rfftn(x, axes=()), ValueError, "needs an axis"),
        (lambda x: sw.fft.rfft(x * 1j), TypeError, "must be real, not complex128"),
        (lambda x: sw.fft.fft(x, out=x), TypeError, "complex128"),
        (lambda x: sw.fft.rfft(x, out=x * 1j), ValueError, r"\(3, 3\)"),
        (lambda _: sw.fft.fftfreq(0), ValueError, "fftfreq: n must be at least 1"),
        (lambda _: sw.fft.rfftfreq(2.0), ValueError, "rfftfreq: n must be an integer"),
        (lambda _: sw.fft.fftfreq(4, dtype=sw.int32), TypeError, "real floats"),
        (lambda x: sw.fft.fftshift(x, 2), IndexError, "fftshift: axis 2"),
    ],
)
def test_errors_name_their_cause(call, error, message):
    with pytest.raises(error, match=message):
        call(sw.ones((3, 4)))
