"""Products of matrices and vectors, and convolutions."""

import math
from collections.abc import Callable

from families.form import COMPLEX, WIDE_FLOATS, Draw, Inputs, Shape, Spelling, forms

BLAS = WIDE_FLOATS + COMPLEX
# NumPy multiplies these with a plain loop, which takes a nanosecond or more for each product.
PLAIN = ("float16", "int32", "int64")


def factors(shapes: Callable[[Draw], tuple[Shape, Shape]]) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        high = 9 if d.dtype.kind == "i" else 0.25
        return {name: d.array(shape, 0, high) for name, shape in zip("xy", shapes(d), strict=True)}

    return inputs


def squarish(d: Draw) -> tuple[Shape, Shape]:
    """The three matrices together have the size."""
    side = math.isqrt(d.size // 3) + 1
    m, k, n = (d.between(max(side * 2 // 3, 2), side * 3 // 2) for _ in range(3))
    return (m, k), (k, n)


def few_rows(d: Draw) -> tuple[Shape, Shape]:
    shape = d.shape(2)
    return (d.between(2, 12), shape[0]), shape


def tall(d: Draw) -> tuple[Shape, Shape]:
    shape = d.rows(3, 40)
    return shape, (shape[1], d.between(3, 40))


def batches(d: Draw) -> tuple[Shape, Shape]:
    side = d.between(2, min(48, math.isqrt(d.size // 2)))
    shape = (d.size // side**2, side, side)
    return shape, shape


def matrix_and_vector(axis: int) -> Callable[[Draw], tuple[Shape, Shape]]:
    return lambda d: (shape := d.shape(2), (shape[axis],))


def alike(shortest: int, longest: int) -> Callable[[Draw], tuple[Shape, Shape]]:
    return lambda d: (shape := d.rows(shortest, longest), shape)


def sides(d: Draw) -> tuple[Shape, Shape]:
    rows, length = d.shape(2)
    return (rows,), (length,)


def taps(d: Draw) -> tuple[Shape, Shape]:
    return (d.size,), (d.between(3, min(200, d.size)),)


def lags(d: Draw) -> tuple[Shape, Shape]:
    return (d.size,), (d.size - d.between(2, 12),)


WIDENED = "(x.astype(xp.float32) @ y.astype(xp.float32)).astype(x.dtype)"
TENSORS: dict[str, Spelling] = {"tensors": "xp.einsum('bij,bik->jk', x, y)"}
TENSORDOT = "xp.tensordot(x, y, ((0, 1), (0, 1)))"
CONVOLVE: Spelling = (
    "xp.correlate(x, y, 'valid')",
    "xp.nn.functional.conv1d(x[None], y[None, None])[0]",
)

FAMILIES = {
    "product": [
        *forms(factors(squarish), BLAS, {"matmul": "x @ y"}, costly=True),
        *forms(factors(squarish), ("float16",), {"half": "x @ y"}, costly=True, numpy=WIDENED),
        *forms(factors(few_rows), BLAS + PLAIN, {"few-rows": "x @ y"}),
        *forms(factors(tall), BLAS + PLAIN, {"tall": "x @ y"}, costly=True),
        *forms(factors(batches), BLAS + PLAIN, {"batches": "x @ y"}, costly=True),
        *forms(factors(matrix_and_vector(1)), BLAS + PLAIN, {"matrix-vector": "x @ y"}),
        *forms(factors(matrix_and_vector(0)), BLAS + PLAIN, {"vector-matrix": "y @ x"}),
        *forms(factors(lambda d: ((d.size,), (d.size,))), BLAS, {"dot": "x @ y"}, slack=10),
        *forms(factors(alike(3, 60)), BLAS, {"gram": "x.T @ y"}, costly=True, slack=10),
        *forms(factors(alike(3, 1000)), BLAS, {"row-dots": "xp.einsum('ij,ij->i', x, y)"}),
        *forms(factors(batches), BLAS, TENSORS, costly=True, slack=10, numpy=TENSORDOT),
        *forms(factors(alike(3, 1000)), BLAS, {"trace": "xp.einsum('ij,ji', x, y.T)"}, slack=10),
        *forms(factors(sides), BLAS + PLAIN, {"outer": "xp.outer(x, y)"}),
        *forms(factors(taps), WIDE_FLOATS, {"correlate": CONVOLVE}, costly=True),
        *forms(factors(lags), WIDE_FLOATS, {"few-lags": ("xp.correlate(x, y)", None)}, slack=10),
        *forms(factors(taps), WIDE_FLOATS, {"convolve": ("xp.convolve(x, y)", None)}, costly=True),
    ]
}
