"""Seeded matrices that are hard to factor, and the measures of LAPACK's own tests."""

import numpy as np

DTYPES = ["float32", "float64", "complex64", "complex128"]


def adjoint(x):
    return np.conj(np.swapaxes(x, -1, -2))


def gaussian(rng, shape, dtype):
    x = rng.standard_normal(shape)
    return x + 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else x


def with_values(rng, m, n, values, dtype, hermitian=False):
    """A matrix with these singular values, or eigenvalues."""
    u, v = (np.linalg.qr(gaussian(rng, (side, len(values)), dtype)).Q for side in (m, n))
    return (u * values) @ adjoint(u if hermitian else v)


def regular(rng, m, n, dtype, hermitian=False):
    """A stack of matrices of full rank. The Hermitian ones are positive definite."""
    k = min(m, n)
    plain, graded, repeated = (
        with_values(rng, m, n, values, dtype, hermitian)
        for values in (rng.uniform(1, 9, k), np.geomspace(1, 1e-4, k), 1.0 + np.arange(k) % 2)
    )
    return np.stack([plain, graded, repeated, plain * 1e25, plain * 1e-25, np.eye(m, n)]).astype(
        dtype
    )


def hard(rng, m, n, dtype, hermitian=False):
    """Those, and matrices that are singular, nearly so, or have clusters of eigenvalues."""
    k = min(m, n)
    spectra = [np.arange(k) % 2, np.geomspace(1, 1e-20, k), 1 + 1e-6 * rng.random(k)]
    noise = gaussian(rng, (m, n), dtype)
    wilkinson = np.eye(m, n) * abs(np.arange(n) - n // 2) + np.eye(m, n, 1) + np.eye(m, n, -1)
    others = [
        *(with_values(rng, m, n, values, dtype, hermitian) for values in spectra),
        noise * np.geomspace(1, 1e-12, m)[:, None] * np.geomspace(1, 1e-12, n),
        noise,
        wilkinson,
        np.ones((m, n)),
        np.zeros((m, n)),
    ]
    stack = np.concatenate([regular(rng, m, n, dtype, hermitian), others])
    return ((stack + adjoint(stack)) / 2 if hermitian else stack).astype(dtype)


def wide(x):
    x = np.asarray(x)
    return x.astype(np.result_type(x, np.float64))


def size(x):
    """The Frobenius norm of each matrix."""
    return np.linalg.norm(wide(x), axis=(-2, -1))


def side_of(x):
    """LAPACK's tests take the longer side, which would allow a tall matrix far too much."""
    return (x.shape[-2] * x.shape[-1]) ** 0.5


def assert_small(errors, scales, n, dtype):
    """Each is within a small multiple of n eps of its scale."""
    bounds = 4 * max(n, 2) * float(np.finfo(dtype).eps) * np.asarray(scales)
    assert np.all(errors <= bounds), errors / (bounds + 1e-300)


def assert_product(factors, x):
    product = wide(factors[0])
    for factor in factors[1:]:
        product = product @ wide(factor)
    assert product.shape == x.shape
    assert_small(size(product - x), size(x), side_of(x), x.dtype)


def assert_orthonormal(q):
    errors = abs(adjoint(wide(q)) @ wide(q) - np.eye(q.shape[-1])).max((-2, -1), initial=0)
    assert_small(errors, 1, side_of(q), np.asarray(q).dtype)


def assert_values(values, expected, x):
    assert values.dtype.name == np.finfo(x.dtype).dtype.name and values.shape == expected.shape
    errors = abs(wide(values) - expected).max(-1, initial=0)
    assert_small(errors, abs(expected).max(-1, initial=0), side_of(x), x.dtype)


def assert_solves(a, x, b):
    """The backward error is small."""
    assert_small(size(wide(a) @ wide(x) - b), size(a) * size(x), a.shape[-1], a.dtype)
