"""Ops that the cuda driver gives to the mocks of cuBLAS, cuFFT and cuSOLVER, against NumPy."""

import embedding
import numpy as np
import pytest
from test_cuda_driver import breaks_no_rule, device, run_with_mock  # noqa: F401 (a fixture)

import stridewise as sw
from mock_cuda import FOLDER, PACKAGES, library, new_stream, state
from queue_support import configure_trace, read_timeline

PRODUCT = "matmul by cuBLAS"
rng = np.random.default_rng(0)


def offload(setting):
    sw.configure("offload", setting)
    device.trim()


@pytest.fixture(autouse=True)
def always():
    sw.configure("library_path", PACKAGES)
    offload("always")
    yield
    sw.configure("library_path", None)
    offload(None)


def whole_numbers(*shape):
    """Their sums are exact in any order."""
    return rng.integers(-3, 4, shape).astype(np.float32)


def upload(*arrays):
    return [sw.asarray(x, device=device) for x in arrays]


def kernels(function, *arguments):
    return [kernel["name"] for kernel in sw.explain(function, *arguments)]


def test_conformance(stridewise):
    variables = {"LD_LIBRARY_PATH": FOLDER, "STRIDEWISE_LIBRARY_PATH": PACKAGES}
    result = stridewise("check", "cuda:0", "--only", "offload", **variables)
    # It declines convolution and attention.
    assert (result.stdout.splitlines()[-1], result.stderr) == (
        "cuda:0: 8 passed, 0 failed, 2 skipped",
        "",
    )


def add_in_place(xp, a, b, c):
    c += a @ b
    return c


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda xp, a, b, c: a @ b, [PRODUCT]),
        (lambda xp, a, b, c: (a @ b).T @ c[:, 1:], [PRODUCT, PRODUCT]),
        (lambda xp, a, b, c: xp.abs(a @ b + c[0]), [PRODUCT, "add, abs"]),
        (lambda xp, a, b, c: xp.abs(a) @ (b * 2), ["abs", "multiply", PRODUCT]),
        (lambda xp, a, b, c: a[::-1, ::2] @ b[::2], ["copy", PRODUCT]),
        (lambda xp, a, b, c: xp.einsum("kj,ik->ji", b, a), [PRODUCT]),
        (add_in_place, [PRODUCT, "add"]),
    ],
)
def test_what_is_fused_with_a_product_runs_around_it(function, expected):
    arrays = whole_numbers(12, 20), whole_numbers(20, 14), whole_numbers(12, 14)
    ours = upload(*arrays)
    fused = sw.fuse(lambda *arguments: function(sw, *arguments))
    assert kernels(fused, *ours) == expected
    assert fused(*ours).tolist() == function(np, *arrays).tolist()


def test_a_complex_product_is_a_real_one():
    a, b = (whole_numbers(9, 18).view(np.complex64) for _ in "ab")
    assert PRODUCT in kernels(sw.matmul, *upload(a, b))
    assert sw.matmul(*upload(a, b)).tolist() == (a @ b).tolist()


def test_the_windows_of_a_convolution_are_never_stored():
    x, w = upload(whole_numbers(1, 4, 12, 12), whole_numbers(16, 4, 3, 3))
    assert PRODUCT not in kernels(sw.conv, x, w)
    assert PRODUCT in kernels(sw.conv, x, sw.ascontiguousarray(w[..., :1, :1]))


def test_by_default_a_library_takes_only_what_it_is_faster_at():
    def takes(function, *shapes, dtype=sw.float32):
        arrays = [sw.empty(shape, dtype=dtype, device=device) for shape in shapes]
        return any(" by cu" in name for name in kernels(function, *arrays))

    offload("on")
    assert takes(sw.matmul, (1024, 1024), (1024, 1024))
    assert not takes(sw.matmul, (64, 64), (64, 64))
    assert not takes(sw.matmul, (8192, 48, 48), (8192, 48, 48))
    assert takes(sw.matmul, (4096, 32), (32, 4096))
    assert not takes(lambda a, b: a @ b + 1, (4096, 32), (32, 4096))
    assert takes(lambda a, b: a @ b + 1, (2048, 2048), (2048, 2048))
    assert takes(sw.fft.fft, (2048, 1024), dtype=sw.complex64)
    assert not takes(lambda x: sw.fft.fft(x * x), (2048, 1024), dtype=sw.complex64)
    assert takes(sw.linalg.cholesky, (500, 500))
    assert not takes(sw.linalg.cholesky, (1000, 8, 8))
    offload("off")
    assert not takes(sw.matmul, (1024, 1024), (1024, 1024))


def test_graphs_are_replayed_on_either_side_of_a_library():
    def model(xp, x, w):
        for _ in range(2):
            for axis in (0, 1, 0, 1):
                x = xp.cumsum(x, axis=axis) % 5
            x = x @ w
        return x

    fused, w = sw.fuse(lambda x, w: model(sw, x, w)), whole_numbers(10, 10)
    launches = state.graph_launches
    for _ in range(4):
        x = whole_numbers(10, 10)
        assert fused(*upload(x, w)).tolist() == model(np, x, w).tolist()
    assert state.graph_launches >= launches + 6


def test_a_saved_loop_is_offloaded_where_it_is_loaded(tmp_path):
    def power(x, w):
        return sw.fori_loop(0, 9, lambda _, y: (y @ w) % 7, x)

    specs = sw.Spec(("rows", 10), sw.float32), sw.Spec((10, 10), sw.float32)
    sw.save(tmp_path / "power.stridewise", sw.export(power, *specs))
    program = sw.load(tmp_path / "power.stridewise", device=device)
    x, w = whole_numbers(11, 10), whole_numbers(10, 10)
    before = device.properties["offloaded_dispatches"]
    result = program(*upload(x, w)).tolist()
    for _ in range(9):
        x = (x @ w) % 7
    assert result == x.tolist()
    assert device.properties["offloaded_dispatches"] == before + 9


def test_the_timeline_names_the_library(tmp_path):
    (x,) = upload(whole_numbers(4, 16))
    configure_trace(tmp_path / "trace")
    sw.fft.rfft(x)
    sw.synchronize(device)
    configure_trace(None)
    spans = {(span["cat"], span["name"]) for span in read_timeline(tmp_path / "trace")}
    assert {("offer", "fft"), ("kernel", "fft by cuFFT")} <= spans


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn"])
@pytest.mark.parametrize("norm", ["backward", "ortho"])
def test_transforms_of_any_layout_leave_their_input_alone(name, norm):
    before = device.properties["offloaded_dispatches"]
    for _ in range(6):
        x = rng.standard_normal((5, 6, 8))
        x = x if name == "rfftn" else x.view(np.complex128)
        order, axes = rng.permutation(3).tolist(), rng.permutation(3)[: rng.integers(1, 4)].tolist()
        part = slice(None, None, int(rng.choice([1, 1, -1])))
        options = {"s": rng.integers(1, 8, len(axes)).tolist(), "axes": axes, "norm": norm}
        (ours,) = upload(x)
        result = getattr(sw.fft, name)(sw.permute_dims(ours, order)[part], **options)
        expected = getattr(np.fft, name)(x.transpose(order)[part], **options)
        np.testing.assert_allclose(result.tolist(), expected, rtol=0, atol=1e-13)
        assert ours.tolist() == x.tolist()
    assert device.properties["offloaded_dispatches"] > before


@pytest.mark.parametrize("function", [sw.linalg.cholesky, sw.linalg.inv])
def test_a_bad_matrix_is_reported_at_the_next_wait(function):
    (x,) = upload(np.stack([np.eye(5), np.eye(5), np.ones((5, 5))]))
    assert any(" by cuSOLVER" in name for name in kernels(function, x))
    state.is_paused = 1
    result = function(x)
    assert state.is_paused == 1
    with pytest.raises(sw.linalg.LinAlgError, match=r"the matrix at \(2,\)"):
        result.tolist()


@pytest.mark.parametrize("is_complete", [False, True])
def test_the_svd_of_a_singular_matrix_is_not_perturbed(is_complete):
    x = whole_numbers(9, 2) @ whole_numbers(2, 12).view(np.complex64)
    u, s, vh = (
        np.array(part.tolist()) for part in sw.linalg.svd(*upload(x), full_matrices=is_complete)
    )
    np.testing.assert_allclose(u[:, :6] * s @ vh, x, rtol=0, atol=1e-6 * s[0])
    assert sw.linalg.matrix_rank(*upload(x)) == 2


def test_eigenvectors_of_the_wrong_length_are_computed_again():
    @sw.fuse
    def solve(x):
        return *sw.linalg.eigh(x), sw.linalg.eigvalsh(x)

    for x in (np.ones((6, 6)), np.ones((6, 6)) + np.eye(6)) * 2:
        values, vectors, alone = (np.array(part.tolist()) for part in solve(*upload(x)))
        np.testing.assert_allclose([values, alone], [np.linalg.eigvalsh(x)] * 2, atol=1e-14)
        np.testing.assert_allclose(vectors * values @ vectors.T, x, atol=1e-14)
        np.testing.assert_allclose(vectors.T @ vectors, np.eye(6), atol=1e-14)


@pytest.mark.parametrize("function", [sw.linalg.eigh, sw.linalg.svd])
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_a_sound_spectrum_is_not_computed_again(function, dtype):
    def dispatches(x):
        before = device.properties["dispatches"]
        function(*upload(x.astype(dtype)))
        sw.synchronize(device)
        return device.properties["dispatches"] - before

    x = rng.standard_normal((9, 9))
    assert dispatches(x + x.T) < dispatches(np.ones((9, 9)))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_qr_of_huge_and_tiny_columns(dtype):
    x, eps = rng.standard_normal((7, 4)) * [1, 1, 1, 0], np.finfo(dtype).eps
    scales = np.finfo(dtype).max ** np.array([0.7, 0, -0.7, 0])
    q, r = (np.array(part.tolist()) for part in sw.linalg.qr(*upload((x * scales).astype(dtype))))
    np.testing.assert_allclose(q.conj().T @ q, np.eye(4), rtol=0, atol=16 * eps)
    np.testing.assert_allclose(q @ (r / scales), x, rtol=0, atol=16 * eps)


def test_real_signals_of_an_odd_length_are_not_paired_up():
    even, odd = upload(whole_numbers(4, 16), whole_numbers(4, 15))
    assert kernels(sw.fft.rfft, even) == ["fft by cuFFT"] != kernels(sw.fft.rfft, odd)


def test_complex_matrices_that_are_aligned_only_to_a_part_are_declined():
    a = np.triu(whole_numbers(2, 4, 8).view(np.complex64), 1) + np.eye(4)
    b = whole_numbers(2, 4, 3).astype(complex)
    parts, sides = upload(np.append(0, np.ascontiguousarray(a.mT).view(float)), a @ b)
    triangles = parts[1:].view(sw.complex128).reshape(a.shape).mT
    assert sw.linalg.solve_triangular(triangles, sides).tolist() == b.tolist()


def test_an_op_whose_workspace_has_overflowed_is_declined():
    state.solver_elements = (1 << 31) + 1000
    assert sw.linalg.det(*upload(2 * np.eye(5))) == 32


def test_an_adopted_context_is_left_as_it_was():
    context = library.mock_create_context()
    handles = {"CUcontext": context, "CUstream": new_stream(context)}
    objects = state.live_objects
    with embedding.adopted("cuda", handles) as adopted:
        x = sw.eye(10, device=adopted) * 2
        y = sw.fft.rfft(sw.linalg.solve_triangular(x, sw.linalg.inv(x @ x)))
        assert (y[0].tolist(), adopted.properties["offloaded_dispatches"]) == ([0.125] * 6, 5)
        del x, y
    assert state.live_objects == objects


@pytest.mark.parametrize("is_installed", [True, False])
def test_python_finds_the_libraries_among_its_packages(is_installed):
    source = f"""
        import sys
        sys.path += {[str(PACKAGES)] * is_installed}
        import stridewise as sw
        x = sw.ones((10, 10), device="cuda")
        print((x @ x)[0, 0].item(), x.device.properties["offloaded_dispatches"])
    """
    assert run_with_mock(source, STRIDEWISE_OFFLOAD="always") == f"10.0 {is_installed:d}\n"
