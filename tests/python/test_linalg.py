"""Factorisations by their residuals and orthogonality, and all else against NumPy in float64."""

import io
import pickle

import numpy as np
import pytest
import scipy.linalg

import stridewise as sw
from linalg_support import (
    DTYPES,
    adjoint,
    assert_orthonormal,
    assert_product,
    assert_small,
    assert_solves,
    assert_values,
    gaussian,
    hard,
    regular,
    size,
    wide,
)
from stridewise import linalg
from support import assert_same, peak_bytes, run_python, scatter, upload


def check_cholesky(rng, device, n, _, dtype, pick=...):
    x = regular(rng, n, n, dtype, hermitian=True)[pick]
    unread = np.triu(np.full((n, n), np.nan, dtype), 1)
    lower = np.asarray(linalg.cholesky(upload(x + unread, device)))
    assert_product([lower, adjoint(lower)], x)
    assert not np.triu(lower, 1).any() and (np.linalg.diagonal(lower).real > 0).all()


def check_lu(rng, device, m, n, dtype, pick=...):
    x = hard(rng, m, n, dtype)[pick]
    order, lower, upper = map(np.asarray, linalg.lu(upload(x, device)))
    assert (np.sort(order) == np.arange(m)).all()
    assert_product([lower, upper], np.take_along_axis(x, order[..., None], -2))
    assert not np.triu(lower, 1).any() and not np.tril(upper, -1).any()
    assert abs(lower).max() <= (1.5 if x.dtype.kind == "c" else 1)


def check_solve(rng, device, n, _, dtype, pick=...):
    a, b = regular(rng, n, n, dtype)[pick], gaussian(rng, (n, 19), dtype).astype(dtype)
    assert_solves(a, linalg.solve(upload(a, device), upload(b, device)), b)


def check_qr(rng, device, m, n, dtype, pick=..., mode="reduced"):
    x = hard(rng, m, n, dtype)[pick]
    q, r = map(np.asarray, linalg.qr(upload(x, device), mode))
    assert q.shape[-1] == (m if mode == "complete" else min(m, n)) and not np.tril(r, -1).any()
    assert_product([q, r], x)
    assert_orthonormal(q)


def check_eigh(rng, device, n, _, dtype, pick=...):
    x = hard(rng, n, n, dtype, hermitian=True)[pick]
    ours = upload(x + np.triu(np.full((n, n), np.nan, dtype), 1), device)
    values, vectors = linalg.eigh(ours)
    for found in (values, linalg.eigvalsh(ours)):
        assert_values(found, np.linalg.eigvalsh(wide(x)), x)
        assert (np.diff(np.asarray(found)) >= 0).all()
    assert_orthonormal(vectors)
    assert_product([wide(vectors) * wide(values)[..., None, :], adjoint(wide(vectors))], x)


def check_svd(rng, device, m, n, dtype, pick=..., full=False):
    x, k = hard(rng, m, n, dtype)[pick], min(m, n)
    u, values, vh = map(np.asarray, linalg.svd(upload(x, device), full))
    assert (u.shape[-1], vh.shape[-2]) == ((m, n) if full else (k, k))
    for found in (values, np.asarray(linalg.svdvals(upload(x, device)))):
        assert_values(found, np.linalg.svdvals(wide(x)), x)
        assert (np.diff(found) <= 0).all() and (found >= 0).all()
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))
    assert_product([wide(u[..., :k]) * values[..., None, :], vh[..., :k, :]], x)


OF_SQUARES = [check_cholesky, check_solve, check_eigh]
OF_ANY = [check_lu, check_qr, check_svd]
on_the_cpu = pytest.mark.drivers("local-task")


@on_the_cpu
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("check", OF_SQUARES + OF_ANY)
def test_square_matrices(check, dtype, rng, device):
    for n in (1, 2, 3, int(rng.integers(9, 13)), int(rng.integers(65, 80))):
        check(rng, device, n, n, dtype)
    for n in (5, 20):  # One matrix alone has another kernel.
        check(rng, device, n, n, dtype, pick=1)


@on_the_cpu
@pytest.mark.parametrize("check", OF_SQUARES + OF_ANY)
def test_matrices_of_many_blocks(check, rng, device):
    n = int(rng.integers(400, 450) if check is check_cholesky else rng.integers(100, 140))
    check(rng, device, n, n, "float64", pick=slice(1, 3))


@on_the_cpu
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("check", OF_ANY)
def test_other_shapes(check, dtype, rng, device):
    for m, n in [(1, 4), (7, 3), (3, 7), (20, 70), (75, 35), (int(rng.integers(2100, 3300)), 5)]:
        check(rng, device, m, n, dtype)


@on_the_cpu
def test_complete_bases(rng, device):
    for m, n in [(7, 3), (3, 7), (70, 20)]:
        check_qr(rng, device, m, n, "complex64", mode="complete")
        check_svd(rng, device, m, n, "complex64", full=True)


@on_the_cpu
def test_a_tall_matrix_whose_blocks_are_tall_again(rng, device):
    x = gaussian(rng, (120_001, 18), "float32").astype("float32")
    q, r = linalg.qr(upload(x, device))
    assert_small(size(wide(q) @ wide(r) - x), size(x), 18, x.dtype)
    assert_small(abs(wide(q).T @ wide(q) - np.eye(18)), 1, 18, x.dtype)
    assert_same(linalg.qr(upload(x, device), "r"), np.asarray(r))


# These drivers compile every kernel, so each takes a cross-section.
CROSS_SECTIONS = {
    "local-sync": [(check, 35, 35, "float32") for check in OF_SQUARES + OF_ANY],
    "vulkan": [
        (check_cholesky, 150, 150, "float32"),
        (check_solve, 70, 70, "float32"),
        (check_lu, 600, 9, "complex64"),
        (check_qr, 2100, 3, "complex64"),
        (check_svd, 33, 33, "float32"),
        (check_eigh, 11, 11, "complex64"),
    ],
    "opencl": [(check_solve, 9, 9, "complex64"), (check_svd, 10, 10, "float64")],
    "level-zero": [(check_cholesky, 6, 6, "float64"), (check_qr, 6, 4, "float32")],
}


@pytest.mark.drivers(*CROSS_SECTIONS)
def test_cross_section(driver, device, rng):
    for check, m, n, dtype in CROSS_SECTIONS[driver]:
        check(rng, device, m, n, dtype)


@pytest.mark.drivers("vulkan")
def test_equal_rows_cancel_on_a_gpu(device):
    """The reciprocal of 41 times 41 is not 1 in float32, and that of the last is subnormal."""
    x = np.float32([41, 1e-30, 3e38])[:, None, None] * np.ones((2, 2), np.float32)
    assert np.float32(1) / 41 * 41 != 1
    assert linalg.det(upload(x, device)).tolist() == [0, 0, 0]


@pytest.mark.drivers("vulkan")
@pytest.mark.parametrize("row", [(3, 1), (6, 2), (7, 1), (49, 49)])
def test_an_exactly_singular_matrix_has_no_cholesky_factor_on_a_gpu(row, device):
    """The factor's first column is `row`, without rounding, which leaves a pivot of zero."""
    with pytest.raises(linalg.LinAlgError, match="not positive definite"):
        linalg.cholesky(upload(np.outer(row, row).astype(np.float64), device)).tolist()


def test_many_tiny_matrices(cpu_or_gpu, rng):
    a, b = (gaussian(rng, (30, 11, 3, 3), "float32").astype("float32") for _ in range(2))
    assert_solves(a, linalg.solve(upload(a, cpu_or_gpu), upload(b, cpu_or_gpu)), b)
    assert_values(linalg.svdvals(upload(a, cpu_or_gpu)), np.linalg.svdvals(wide(a)), a)


@on_the_cpu
@pytest.mark.parametrize("n", [4, 70])
def test_triangular_solves(n, rng, device):
    a = gaussian(rng, (n, n), "complex128") / n + np.diag(rng.uniform(1, 2, n))
    b = gaussian(rng, (n, 3), "float64")
    for options in ({}, {"lower": True}, {"unit_diagonal": True}):
        for sides in (b, b[:, 0]):
            x = linalg.solve_triangular(upload(a, device), upload(sides, device), **options)
            expected = scipy.linalg.solve_triangular(a, sides, **options)
            assert x.shape == expected.shape
            assert_small(abs(wide(x) - expected), abs(expected).max(), n, x.dtype.name)


@on_the_cpu
@pytest.mark.parametrize("dtype", DTYPES)
def test_general_eigenproblems(dtype, rng, device):
    for n in (1, 2, 21):
        x = np.concatenate([hard(rng, n, n, dtype), [np.eye(n, k=1, dtype=dtype)]])
        values, vectors = linalg.eig(upload(x, device))
        assert values.dtype.name == vectors.dtype.name == np.result_type(dtype, 1j).name
        assert_small(
            size(x @ wide(vectors) - wide(vectors) * wide(values)[:, None]),
            size(x) * n**0.5,
            n,
            dtype,
        )
        assert_small(abs(np.linalg.norm(wide(vectors), axis=1) - 1), 1, n, dtype)
        assert_same(linalg.eigvals(upload(x, device)), np.asarray(values))


@pytest.mark.parametrize("dtype", [float, complex])
def test_a_permuted_triangle_has_its_diagonal_as_eigenvalues(dtype, rng):
    order = rng.permutation(60)
    x = np.tril(rng.normal(size=(60, 60))).astype(dtype)[order][:, order]
    x[np.ix_(order < 3, order < 3)] = [[1, 2, 0], [0, 1, 2], [2, 0, 1]]
    expected = np.concatenate(
        [x.diagonal()[order >= 3], 1 + 2 * np.exp([0, 2j, -2j] * np.array(np.pi / 3))]
    )
    values, vectors = map(np.asarray, linalg.eig(sw.asarray(x)))
    assert abs(values[:, None] - expected).min(0).max() < 1e-14
    assert_small(size(x @ vectors - vectors * values), size(x) * 60**0.5, 60, np.dtype(dtype))


def test_a_long_complex_jordan_block_has_finite_eigenvectors():
    vectors = linalg.eig(sw.asarray(np.eye(40) + np.eye(40, k=1) + 0j))[1]
    np.testing.assert_allclose(abs(vectors[0]), 1, 1e-14)


def test_a_threshold_of_the_op_is_one_for_each_matrix(cpu_or_gpu):
    values, thresholds = np.float32([[4, 2], [8, 6]]), np.float32([5, 1])
    ranks = sw._core._linalg_rank(upload(values, cpu_or_gpu), upload(thresholds, cpu_or_gpu))
    assert ranks.tolist() == [0, 2]
    matrices = values[:, None] * np.eye(2, dtype=np.float32)
    for options in ({"tol": thresholds}, {"rtol": [0.6, 0.1]}, {"tol": [[3], [7]]}):
        expected = np.linalg.matrix_rank(matrices, **options).tolist()
        assert linalg.matrix_rank(upload(matrices, cpu_or_gpu), **options).tolist() == expected


def test_ops_and_their_results_have_one_public_name():
    assert [name for name in dir(sw) if name.lower().startswith("linalg")] == ["linalg"]
    assert not {"fftn", "irfftn", "contraction_path"} & set(dir(sw))
    for function in (linalg.eigh, linalg.lu, linalg.qr, linalg.slogdet, linalg.svd):
        assert b"stridewise.linalg._" not in pickle.dumps(function(sw.eye(2)))


def test_a_rank_near_overflow():
    assert linalg.matrix_rank(sw.eye(20, dtype=sw.float32) * 3e37) == 20


@pytest.mark.parametrize(
    "rank", [linalg.matrix_rank, sw.fuse(linalg.matrix_rank)], ids=["plain", "fused"]
)
def test_a_matrix_with_a_nan_has_no_rank(rank, cpu_or_gpu):
    x = np.ones((3, 2, 2), np.float32)
    assert rank(upload(x, cpu_or_gpu)).tolist() == [1, 1, 1]
    x[1, 0, 0] = np.nan
    with pytest.raises(linalg.LinAlgError, match=r"the matrix at \(1,\) has a NaN"):
        rank(upload(x, cpu_or_gpu)).tolist()


def test_least_squares_says_what_it_cannot_do():
    with pytest.raises(linalg.LinAlgError, match="has a NaN"):
        linalg.lstsq(sw.full((3, 2), sw.nan), sw.ones(3))
    with pytest.raises(TypeError, match="lstsq .* tall matrix.* pinv"):
        sw.fuse(linalg.lstsq)(sw.ones((3, 2)), sw.ones(3))


def test_right_hand_sides_share_their_matrix(cpu, rng):
    a, b = rng.normal(size=(2, 1, 40, 40)) + 9 * np.eye(40), rng.normal(size=(3, 1, 100, 40, 2))
    x, peak = peak_bytes(cpu, linalg.solve, upload(a, cpu), upload(b, cpu))
    np.testing.assert_allclose(x, np.linalg.solve(a, b), 0, 1e-13, strict=True)
    assert peak < 6 * x.nbytes


def test_a_chain_of_any_length():
    shear = sw.asarray([[1, 1], [0, 1]])
    assert linalg.multi_dot([shear] * 120).tolist() == [[1, 120], [0, 1]]


def test_a_companion_matrix_keeps_its_small_roots():
    roots = np.geomspace(1e-6, 1e6, 7)
    found = linalg.eigvals(sw.asarray(scipy.linalg.companion(np.poly(roots))))
    np.testing.assert_allclose(np.sort(np.asarray(found)), roots, rtol=1e-9)


@pytest.mark.drivers("vulkan")
def test_a_gpus_general_eigenproblem_goes_to_the_host_unless_fused(device):
    turn = sw.asarray([[0.0, -1.0], [1.0, 0.0]], sw.float32, device=device)
    values, vectors = linalg.eig(turn)
    assert values.device == vectors.device == device
    assert sorted(np.asarray(values).imag) == [-1, 1]
    with pytest.raises(NotImplementedError, match="on the host"):
        sw.fuse(linalg.eigvals)(turn)


# Each is run by NumPy on a and s, of which s is positive definite, and on v, a vector.
CALLS = """
L.cholesky(s), L.cholesky(s, upper=True), L.inv(a), L.det(a), *L.slogdet(a), L.det(a[0, 0])
L.solve(a, v), L.solve(a[0], s), L.solve(a[:, :1], s[:1, :, :, :2]), L.solve(a[0, 0], s)
L.eigvalsh(a), L.eigvalsh(a, "U"), L.eigh(a, "U").eigenvalues, abs(L.eigh(s).eigenvectors)
L.svd(a, compute_uv=False), L.svd(s, hermitian=True).S, L.svd(-s, False, False, True)
*L.qr(a), L.qr(a[..., :2], "r"), *L.qr(a[..., :2], "complete")
L.pinv(a[..., :3]), L.pinv(a, 0.4), L.pinv(a, rtol=abs(v[:3]) / 9), L.pinv(-s, hermitian=True)
L.matrix_rank(a), L.matrix_rank(v), L.matrix_rank(a, 1.5), L.matrix_rank(0 * a)
L.matrix_rank(a[..., :2] @ a[..., :2, :]), L.matrix_rank(s, rtol=0.3, hermitian=True)
*(L.matrix_power(a, n) for n in (0, 1, 2, 5, -3)),
*L.lstsq(a[0, 0, :, :2], v), *L.lstsq(a[0, 0, :3], a[1, 0, :3]), *L.lstsq(a[0, 0, :, [0, 0]].T, v)
*(L.cond(a, p) for p in (None, -2, 1, -np.inf, "fro", "nuc")), L.cond(0 * a), L.cond(0 * a, 1)
*(L.norm(a, p, (3, 1), True) for p in (None, 1, -1, 2, -2, np.inf, -np.inf, "nuc")),
*(L.norm(a, p, 2) for p in (None, 0, 1, 3, -0.5, np.inf, -np.inf)), L.norm(a), L.norm(v, 1)
L.vector_norm(a, axis=(0, 2), keepdims=True, ord=1), L.matrix_norm(a), L.norm(a[0, 0], 2)
L.multi_dot([v, a[0, 0], s[0, 0, :, :2]]), L.multi_dot([v, a[0, 0], v]), L.multi_dot([a, v])
L.tensorinv(a[0, 0].reshape(4, 2, 2), 1), L.tensorsolve(a[0, 0].reshape(2, 4, 2), v, (0, 2))
L.trace(a, offset=1), L.diagonal(a, offset=-1), L.outer(v, v), L.cross(a[..., :3], v[:3])
L.matmul(a, v), L.vecdot(a, v), L.tensordot(a, v, axes=1), L.matrix_transpose(a)
""".strip().splitlines()


def assert_like_numpys(ours, theirs, device, tolerance):
    for number, (actual, expected) in enumerate(zip(ours, map(np.asarray, theirs), strict=True)):
        assert type(actual) is sw.Array and actual.device == device, number
        assert (actual.shape, actual.dtype.name) == (expected.shape, expected.dtype.name), number
        floor = tolerance * abs(expected[np.isfinite(expected)]).max(initial=0)
        np.testing.assert_allclose(np.asarray(actual), expected, 0, floor, err_msg=str(number))


@on_the_cpu
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("call", CALLS, ids=range(len(CALLS)))
def test_numpys_functions_on_any_strides(call, dtype, rng, device):
    a = gaussian(rng, (2, 3, 4, 4), dtype) + 4 * np.eye(4)[::-1]
    hosts = {"a": a, "s": a @ adjoint(a) + np.eye(4), "v": gaussian(rng, 4, dtype)}
    arrays = {name: scatter(rng, host, device).array for name, host in hosts.items()}
    expected = eval(f"[{call}]", {"np": np, "L": np.linalg, **hosts})
    assert_like_numpys(
        eval(f"[{call}]", {"np": np, "L": linalg, **arrays}), expected, device, 1e-11
    )
    for name, host in hosts.items():
        assert_same(arrays[name], host)


@on_the_cpu
@pytest.mark.parametrize("shape", [(0, 0), (2, 0, 0), (0, 3, 3), (0, 40, 40), (3, 0), (2, 0, 3)])
def test_empty_matrices(shape, device):
    calls = "*L.qr(x), *L.qr(x, 'complete'), *L.svd(x), *L.svd(x, False), L.svdvals(x), L.pinv(x),"
    calls += "L.matrix_norm(x), L.matrix_norm(x, ord=1), L.matrix_norm(x, ord=2),"
    if shape[-1] == shape[-2]:
        calls += "L.cholesky(x), L.inv(x), L.solve(x, x), L.det(x), *L.slogdet(x), *L.eigh(x),"
        calls += "*L.eig(x), L.eigvals(x), L.eigvalsh(x)"
    x = np.zeros(shape, np.float32)
    expected = eval(f"[{calls}]", {"L": np.linalg, "x": x})
    assert_like_numpys(
        eval(f"[{calls}]", {"L": linalg, "x": upload(x, device)}), expected, device, 0
    )


def test_other_dtypes_become_floats():
    x = [[2, 1], [1, 1]]
    assert_same(linalg.inv(x), np.linalg.inv(x))
    assert_same(linalg.inv(sw.asarray(x, sw.float16)), np.linalg.inv(np.float32(x)))
    mixed = linalg.solve(sw.asarray(x, sw.complex64), sw.asarray(x, sw.float64))
    assert_same(mixed, np.eye(2, dtype=complex), signed_zeros=False)


def test_determinants_pass_through_overflow():
    x = np.diag(np.float32([1e30, 1e30, -1e-30, 1e-28]))
    np.testing.assert_allclose(linalg.det(x).item(), -100, rtol=1e-4)
    assert linalg.det(x[:2, :2]).item() == np.inf
    assert linalg.det([[1, 2], [2, 4]]).item() == 0
    assert [part.item() for part in linalg.slogdet([[1, 2], [2, 4]])] == [0, -np.inf]


@pytest.mark.parametrize(
    ("function", "cause"), [(linalg.inv, "singular"), (linalg.cholesky, "not positive definite")]
)
def test_an_error_names_the_first_bad_matrix(function, cause, cpu_or_gpu):
    x = np.tile(np.eye(3, dtype=np.float32), (2, 4, 1, 1))
    x[1, 2:, 1, 1] = 0
    with pytest.raises(
        np.linalg.LinAlgError, match=rf"the matrix at \(1, 2\) is {cause}"
    ) as caught:
        function(upload(x, cpu_or_gpu)).tolist()
    assert type(pickle.loads(pickle.dumps(caught.value))) is linalg.LinAlgError
    x[1, 2:, 1, 1] = 1
    assert_same(function(upload(x, cpu_or_gpu)), x, signed_zeros=False)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("L.inv(np.ones((40, 40)))", linalg.LinAlgError),
        ("L.cholesky(np.diag(39.5 - np.arange(41)))", linalg.LinAlgError),
        ("L.solve_triangular(np.eye(2, k=1), np.ones(2))", linalg.LinAlgError),
        ("L.eig([[np.nan]])", linalg.LinAlgError),
        ("L.det(np.ones((2, 3)))", linalg.LinAlgError),
        ("L.svd(np.ones(3))", linalg.LinAlgError),
        ("L.lstsq(np.ones((3, 2)), np.ones(2))", linalg.LinAlgError),
        ("L.solve(np.eye(2), np.ones(3))", ValueError),
        ("L.solve(np.ones((2, 1, 1)), np.ones((3, 1, 1)))", ValueError),
        ("L.qr(np.eye(2), 'full')", ValueError),
        ("L.norm(np.ones(2), 'fro')", ValueError),
        ("L.norm(np.ones((2, 2)), 3)", ValueError),
    ],
)
def test_refusals(call, error):
    with pytest.raises(error) as caught:
        eval(call, {"L": linalg, "np": np})
    assert type(caught.value) is error


def test_the_error_is_numpys_even_if_that_is_imported_later():
    source = """
        import sys, stridewise as sw
        print("numpy" in sys.modules, issubclass(sw.linalg.LinAlgError, ValueError))
        import numpy
        print(issubclass(sw.linalg.LinAlgError, numpy.linalg.LinAlgError))
    """
    assert run_python(source).split() == ["False", "True", "True"]


@on_the_cpu
@pytest.mark.parametrize("n", [3, 35, 66])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_nan_spoils_only_its_own_matrix(n, bad, rng, device):
    x = regular(rng, n, n, "float32", hermitian=True)
    spoilt = x.copy()
    spoilt[1, 1, 0] = bad
    functions = [linalg.eigh, linalg.svd, linalg.qr, linalg.slogdet]
    for function in functions + ([lambda x: [linalg.cholesky(x)]] if np.isnan(bad) else []):
        for clean, result in zip(*(function(upload(a, device)) for a in (x, spoilt)), strict=True):
            assert_same(result[::2], np.asarray(clean[::2]))
        assert not np.isfinite(np.asarray(result[1])).all()


def test_numpys_own_functions_reach_ours(cpu_or_gpu):
    x = sw.asarray([[2.0, 1.0], [1.0, 1.0]], sw.float32, device=cpu_or_gpu)
    inverse = sw.fuse(lambda x: np.linalg.inv(x))(x)  # A trace cannot fall back on NumPy.
    assert inverse.device == cpu_or_gpu and inverse.tolist() == [[1, -1], [-1, 2]]


@on_the_cpu
def test_a_saved_program_takes_any_size(rng, device):
    def whiten(x):
        values, vectors = linalg.eigh(x.T @ x)
        y = x @ vectors / sw.sqrt(values)
        return sw.fori_loop(0, 2, lambda _, y: y @ linalg.inv(linalg.cholesky(y.T @ y)).T, y)

    file = io.BytesIO()
    sw.save(file, sw.export(whiten, sw.Spec(("m", "n"), sw.float64)))
    file.seek(0)
    program = sw.load(file, device=device)
    for shape in [(9, 2), (190, 67)]:
        y = program(rng.standard_normal(shape))
        assert y.shape == shape
        assert_orthonormal(y)


@on_the_cpu
def test_a_loop_of_the_plan_within_a_users_loop(rng, device):
    x = regular(rng, 66, 66, "float64", hermitian=True)[0]

    def root(_, x):
        values, vectors = linalg.eigh(x)
        return (vectors * sw.sqrt(values)) @ vectors.T

    y = sw.fuse(lambda x: sw.fori_loop(0, 2, root, x))(upload(x, device))
    assert_product([y] * 4, x)


@on_the_cpu
def test_an_update_of_one_block_from_another(rng, device):
    """Blocks with no column in common need no temporary, and all others must still get one."""
    host = rng.integers(9, size=(40, 50))

    def update(x, first, second):
        x[1:, first : first + 20] -= x[:-1, second : second + 20]

    fused = sw.fuse(update)
    for first, second in [(0, 20), (30, 0), (20, 1), (0, 19), (7, 7)]:
        ours, theirs = upload(host, device), host.copy()
        assert (len(sw.explain(fused, ours, first, second)) == 1) == (abs(first - second) >= 20)
        fused(ours, first, second)
        update(theirs, first, second)
        assert_same(ours, theirs)
