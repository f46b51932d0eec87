"""Factorisations and equations: of one large matrix, of a tall one, and of many small ones."""

import math
from collections.abc import Callable

import numpy as np

from families.form import COMPLEX, WIDE_FLOATS, Draw, Form, Host, Inputs, Shape, Spelling, forms


def adjoint(x: Host) -> Host:
    return np.conj(x.mT)


def one_square(d: Draw) -> Shape:
    return (side := math.isqrt(d.size), side)


def many_squares(d: Draw) -> Shape:
    side = d.between(3, min(32, math.isqrt(d.size // 2)))
    return (max(d.size // side**2, 2), side, side)


def tall(d: Draw) -> Shape:
    return d.rows(2, max(min(64, math.isqrt(d.size // 16)), 2))


def matrices(shape_of: Callable[[Draw], Shape]) -> Callable[[Draw], Inputs]:
    """x is well conditioned, h is also positive definite, and b has one right-hand side."""

    def inputs(d: Draw) -> Inputs:
        shape = shape_of(d)
        x = d.array(shape, -1, 1) / math.sqrt(shape[-2])
        x += 3 * np.eye(*shape[-2:], dtype=d.dtype)
        hermitian = {"h": (x + adjoint(x)) / 2} if shape[-2] == shape[-1] else {}
        return {"x": x, "b": d.array((*shape[:-1], 1), -1, 1), **hermitian}

    return inputs


def is_near(actual: Host, expected: Host) -> bool:
    tolerance = 2000 * float(np.finfo(actual.dtype).eps) * float(abs(expected).max())
    return bool(abs(actual - expected).max() <= tolerance)


def agrees_but_for_signs(actual: Host, expected: Host, _: Inputs) -> bool:
    return is_near(abs(actual), abs(expected))


def stretches_alike(actual: Host, expected: Host, inputs: Inputs) -> bool:
    """Vectors of close values may mix, so this compares how far the matrix stretches each."""
    x = inputs["x"] if "x" in inputs else inputs["h"]
    if actual.ndim < x.ndim:
        return is_near(actual, expected)
    # These are columns of U, or rows of Vh; a square matrix could be either.
    pairs = [(adjoint(x), actual, expected), (x, adjoint(actual), adjoint(expected))]
    return is_near(adjoint(actual) @ actual, np.eye(actual.shape[-1])) and any(
        is_near(*(np.linalg.norm(matrix @ v, axis=-2) for v in vectors))
        for matrix, *vectors in pairs
        if matrix.shape[-1] == vectors[0].shape[-2]
    )


def linalg_forms(shape_of: Callable[[Draw], Shape], suffix: str, names: str) -> list[Form]:
    table: dict[str, tuple[Spelling, Callable[[Host, Host, Inputs], bool] | None]] = {
        "cholesky": ("xp.linalg.cholesky(h)", None),
        "solve": ("xp.linalg.solve(x, b)", None),
        "inv": ("xp.linalg.inv(x)", None),
        "qr": ("xp.linalg.qr(x)", agrees_but_for_signs),
        "eigh": ("xp.linalg.eigh(h)", stretches_alike),
        "svd": ("xp.linalg.svd(x, full_matrices=False)", stretches_alike),
    }
    return [
        form
        for name in names.split()
        for form in forms(
            matrices(shape_of),
            WIDE_FLOATS if name in ("eigh", "svd") else WIDE_FLOATS + COMPLEX,
            {name + suffix: table[name][0]},
            agrees=table[name][1],
            costly=True,
            slack=10,
        )
    ]


FAMILIES = {
    "linalg": [
        *linalg_forms(one_square, "", "cholesky solve inv qr eigh svd"),
        *linalg_forms(tall, "-tall", "qr svd"),
        *linalg_forms(many_squares, "-batches", "cholesky solve inv qr eigh svd"),
    ]
}
