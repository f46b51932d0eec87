"""cuBLAS, cuFFT and cuSOLVER at sizes, and on matrices, that `stridewise check` leaves out."""

import contextlib

import numpy as np
import pytest

import stridewise as sw

DEVICE = sw.Device("cuda")
SIDE = 200
rng = np.random.default_rng(0)


@pytest.fixture(autouse=True)
def always():
    sw.configure("offload", "always")
    yield
    sw.configure("offload", None)
    DEVICE.trim()


@contextlib.contextmanager
def offloaded():
    before = DEVICE.properties["offloaded_dispatches"]
    yield
    assert DEVICE.properties["offloaded_dispatches"] > before


def run(function, *arrays):
    with offloaded():
        results = function(*(sw.asarray(x, device=DEVICE) for x in arrays))
        if isinstance(results, tuple):
            return [np.asarray(x).astype(np.result_type(x.dtype, np.float64)) for x in results]
        return np.asarray(results)


def assert_close(actual, expected, bound):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=bound)


def test_float32_is_not_rounded_to_tf32():
    a = np.full((1024, 1024), 1 + 2**-20, np.float32)
    assert (run(sw.matmul, a, np.eye(1024, dtype=np.float32)) == a).all()


def test_halves_are_summed_in_float32_even_when_the_depth_is_split():
    a, b = (
        rng.integers(-8, 9, shape).astype(np.float16) for shape in [(64, 1 << 16), (1 << 16, 64)]
    )
    assert (run(sw.matmul, a, b) == (a.astype(float) @ b.astype(float)).astype(np.float16)).all()


@pytest.mark.parametrize("length", [60, 1024, 1026, 1155, 4099, 8198])
@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_a_nan_spoils_only_its_own_line(name, length):
    taken = length // 2 + 1 if name == "irfft" else length
    x = rng.standard_normal(((1 << 19) // taken, taken)).astype("f4" if name == "rfft" else "c8")
    x[5, 7] = np.nan
    result = np.asarray(getattr(sw.fft, name)(sw.asarray(x, device=DEVICE), length))
    assert np.isnan(result).any(axis=1).nonzero()[0].tolist() == [5]
    expected = getattr(np.fft, name)(x[6:].astype(np.result_type(x, np.float64)), length)
    assert_close(result[6:], expected, 8 * np.finfo(np.float32).eps * np.abs(expected).max())


def matrix(kind, dtype, rows=SIDE):
    x = rng.standard_normal((rows, SIDE))
    if np.issubdtype(dtype, np.complexfloating):
        x = x + 1j * rng.standard_normal(x.shape)
    if kind.startswith("condition"):
        values = np.geomspace(1, 1 / float(kind.split()[1]), SIDE)
        x = np.linalg.qr(x).Q * values @ np.linalg.qr(x.T @ x).Q
    others = {"zero": 0 * x, "rank 1": np.ones_like(x), "rank 3": x[:, :3] @ x[:3]}
    return others.get(kind, x).astype(dtype)


KINDS = ["random", "zero", "rank 1", "rank 3", *(f"condition 1e{i}" for i in (3, 5, 7, 12, 20))]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("kind", KINDS)
def test_spectra_of_any_rank(kind, dtype):
    x = matrix(kind, dtype, SIDE + 50)
    expected, unit = np.linalg.svdvals(x.astype(complex)), SIDE * np.finfo(dtype).eps
    u, s, vh = run(sw.linalg.svd, x)
    assert_close(s, expected, unit * expected[0])
    assert_close(u[:, :SIDE] * s @ vh, x, unit * expected[0])
    assert_close(run(sw.linalg.svdvals, x), expected, unit * expected[0])
    hermitian = (x[:SIDE] + x[:SIDE].conj().T) / 2
    for h in (hermitian, np.stack([hermitian[:40, :40]] * 3)):
        values, vectors = run(sw.linalg.eigh, h)
        assert_close(vectors * values[..., None, :] @ vectors.conj().mT, h, unit * expected[0])
        assert_close(vectors.conj().mT @ vectors - np.eye(h.shape[-1]), 0, unit)
    for basis in (u, vh):
        assert_close(basis.conj().T @ basis, np.eye(len(basis)), unit)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(19, 19), (25, 25), (2, 34, 34), (116, 116)])
def test_the_eigenvectors_of_a_constant_matrix_are_orthonormal(shape, dtype):
    for value in (1, 0.7):
        _, vectors = run(sw.linalg.eigh, np.full(shape, value, dtype))
        errors = vectors.mT @ vectors - np.eye(shape[-1])
        assert_close(errors, 0, 4 * shape[-1] * np.finfo(dtype).eps)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("power", [0, -0.7, 0.7])
def test_qr_of_any_rank_and_scale(power, kind, dtype):
    """The core does not check this result, so cuSOLVER must cope with what cancellation leaves."""
    x, unit = matrix(kind, dtype, SIDE + 50), SIDE * np.finfo(dtype).eps
    scale = 2.0 ** int(power * np.finfo(dtype).maxexp)
    q, r = run(sw.linalg.qr, x * scale)
    assert_close(q.conj().T @ q, np.eye(SIDE), unit)
    assert_close(q @ (r / scale), x, unit * np.linalg.norm(x, 2))


@pytest.mark.parametrize("side", [19, 72, 256])
def test_the_svd_of_matrices_with_elements_of_all_sizes(side):
    places, bound = np.arange(side), 8 * side * np.finfo(float).eps
    for decay in (0.01, 1, 20, 45, 350):
        x = np.exp(-decay * (places[:, None] - places) ** 2.0) + np.diag(places % 3)
        u, s, vh = run(sw.linalg.svd, x)
        assert_close(u * s @ vh, x, bound * s[0])
        assert_close(u.T @ u, np.eye(side), bound)


@pytest.mark.parametrize("name", ["cholesky", "inv", "det", "qr", "eigh", "svd"])
@pytest.mark.parametrize("places", [np.s_[:], np.s_[150, 100]], ids=["all", "one"])
def test_a_nan_spoils_only_its_own_matrix(name, places):
    x = np.stack([np.eye(SIDE) + 1e-3] * 2)
    x[0][places] = np.nan
    results = run(getattr(sw.linalg, name), x)
    result = results[1] if isinstance(results, list) else results
    assert np.isnan(result.reshape(2, -1)).any(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("kind", ["zero", "rank 1"])
def test_a_singular_matrix(kind):
    x = matrix(kind, np.float32)
    assert run(sw.linalg.det, x) == 0
    for function in (sw.linalg.inv, sw.linalg.cholesky):
        with pytest.raises(sw.linalg.LinAlgError):
            run(function, x)


@pytest.mark.parametrize(
    "function", [lambda x: x @ x, sw.fft.rfft, sw.linalg.cholesky, sw.linalg.inv, sw.linalg.qr]
)
def test_the_host_does_not_wait(function):
    x, large = (sw.eye(side, dtype=sw.float32, device=DEVICE) for side in (512, 8192))
    for _ in range(2):  # A kernel's first use would wait for the stream.
        function(x)
        sw.synchronize(DEVICE)
        for _ in range(10):
            large @ large
    with offloaded():
        function(x)
        with pytest.raises(TimeoutError):
            sw.synchronize(DEVICE, timeout=1e-3)
    sw.synchronize(DEVICE)
