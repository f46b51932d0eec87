"""The factorisations, with the parameters that the standard and NumPy give them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from stridewise import _core
from stridewise._core import Array
from stridewise._names._common import ArrayLike, as_array, is_eager


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class LUResult(NamedTuple):
    order: Array
    L: Array
    U: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def adjoint(x: Array) -> Array:
    return _core.conj(x.mT) if x.dtype.kind == "c" else x.mT


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower, or upper, triangular factor of each positive definite matrix."""
    return _core._linalg_cholesky(as_array(a), upper=bool(upper))


def lu(a: ArrayLike, /) -> LUResult:
    """LU with partial pivoting: for a single matrix, `a[order]` is `L @ U`."""
    return LUResult(*_core._linalg_lu(as_array(a)))


def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    """Q and R. With the mode "complete" Q is square, and "r" gives R alone."""
    if mode == "r":
        return _core._linalg_qr_r(as_array(a))
    if mode == "raw":
        raise NotImplementedError("qr: there is no mode 'raw'")
    if mode not in ("reduced", "complete"):
        raise ValueError(f"qr: the mode must be 'reduced', 'complete' or 'r', not {mode!r}")
    return QRResult(*_core._linalg_qr(as_array(a), complete=mode == "complete"))


def _is_upper(name: str, triangle: str) -> bool:
    if triangle.upper() not in ("L", "U"):
        raise ValueError(f"{name}: UPLO must be 'L' or 'U', not {triangle!r}")
    return triangle.upper() == "U"


def eigh(a: ArrayLike, UPLO: str = "L") -> EigResult:
    """The ascending eigenvalues of each Hermitian matrix, and its eigenvectors as columns."""
    return EigResult(*_core._linalg_eigh(as_array(a), upper=_is_upper("eigh", UPLO)))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> Array:
    """The ascending eigenvalues of each Hermitian matrix."""
    return _core._linalg_eigvalsh(as_array(a), upper=_is_upper("eigvalsh", UPLO))


def _on_host[T](op: Callable[[Array], T], x: Array) -> T:
    """The op refuses a device that cannot run host code, and a trace has no other device."""
    try:
        return op(x)
    except NotImplementedError:
        if not is_eager():
            raise
    return op(x.to_device("cpu"))


def eig(a: ArrayLike) -> EigResult:
    """The complex eigenvalues and eigenvectors of each matrix.

    They are computed on the host, so a GPU's array is copied there, and the results back.
    """
    x = as_array(a)
    return EigResult(*(part.to_device(x.device) for part in _on_host(_core._linalg_eig, x)))


def eigvals(a: ArrayLike) -> Array:
    """The complex eigenvalues of each matrix. As those of `eig`, they are computed on the host."""
    x = as_array(a)
    return _on_host(_core._linalg_eigvals, x).to_device(x.device)


def _svd_of_hermitian(x: Array) -> SVDResult:
    values, vectors = eigh(x)
    order = _core.argsort(_core.abs(values), descending=True)
    values = _core.take_along_axis(values, order, -1)
    u = _core.take_along_axis(vectors, order[..., None, :], -1)
    return SVDResult(u, _core.abs(values), adjoint(u * _core.copysign(1, values)[..., None, :]))


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """U, the descending singular values S, and Vh; without `compute_uv`, S alone."""
    x = as_array(a)
    if not compute_uv:
        return _core.sort(_core.abs(eigvalsh(x)), descending=True) if hermitian else svdvals(x)
    if hermitian:
        return _svd_of_hermitian(x)
    return SVDResult(*_core._linalg_svd(x, full_matrices=bool(full_matrices)))


def svdvals(x: ArrayLike, /) -> Array:
    """The descending singular values of each matrix."""
    return _core._linalg_svdvals(as_array(x))
