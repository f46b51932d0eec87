import numpy as np

from differential import CUBES, MATRICES, VECTORS, Row

BYTES = np.arange(6, dtype="float32").tobytes()


def layout(x):
    """The axes in the order in which they lie in memory."""
    steps = [abs(stride) for stride, n in zip(x.strides, x.shape, strict=True) if n > 1 and x.size]
    return x.shape, str(x.dtype), sorted(range(len(steps)), key=steps.__getitem__)


def laid_out(*arrays):
    return [(x, layout(x)) for x in arrays]


def copied(xp, target, *args, **kwargs):
    return xp.copyto(target, *args, **kwargs), target


ROWS = [
    Row("array", lambda xp, x: (xp.array(x), xp.array(x, copy=None, ndmin=3), xp.array([x, x]))),
    Row("array", lambda xp, x: laid_out(*(xp.array(x.T, order=order) for order in "CFAK"))),
    Row("array", lambda xp, x: xp.array(x, copy=False, order="C")),
    Row("array", lambda xp: (xp.array([[1, 2.5]]), xp.array(3, xp.uint8), xp.array(range(3)))),
    Row(
        "array", lambda xp: (xp.array([]), xp.array([1.7, -1.7], dtype=int), xp.array([1, 0], bool))
    ),
    Row("array", lambda xp: xp.array([[1, 2], [3]]), raises=True),
    Row("array", lambda xp, x: xp.array([1, 2], like=x), VECTORS[:1]),
    Row(
        "asarray asanyarray", lambda xp, x: (xp.asarray(x, order="F"), xp.asanyarray(x, None, "A"))
    ),
    Row("from_dlpack", lambda xp, x: xp.from_dlpack(x), VECTORS, fused=False),
    Row("ascontiguousarray", lambda xp, x: laid_out(xp.ascontiguousarray(x))),
    Row("asfortranarray", lambda xp, x: laid_out(xp.asfortranarray(x.T, xp.float32))),
    Row("isfortran", lambda xp, x: (xp.isfortran(x), xp.isfortran(x.T))),
    Row("asarray_chkfinite", lambda xp, x: xp.asarray_chkfinite(x), fused=False),
    Row("require", lambda xp, x: laid_out(xp.require(x, requirements=["C_CONTIGUOUS", "A"]))),
    Row("copy", lambda xp, x: laid_out(*(xp.copy(x.T, order) for order in "CFAK"))),
    Row("copyto", lambda xp, x, y: copied(xp, x, y, where=y > 0)),
    Row("copyto", lambda xp, x: copied(xp, x, 2.5)),
    Row("copyto", lambda xp, x: copied(xp, x, [2.5], "unsafe"), VECTORS),
    Row("copyto", lambda xp, x: copied(xp, x, x.astype(float) / 3)),
    Row("ndarray", lambda xp, x: (isinstance(x, xp.ndarray), type(x) is xp.ndarray)),
    Row("ndarray", lambda xp: layout(xp.ndarray((2, 3), dtype=xp.int8, order="F"))),
    Row("ndarray", lambda xp: xp.ndarray((2, 2), xp.float32, BYTES, 4), fused=False),
    Row("ndarray", lambda xp: xp.ndarray[tuple, xp.dtype[float]].__origin__ is xp.ndarray),
    Row("fromiter", lambda xp: (xp.fromiter(iter(range(9)), float, 3), xp.fromiter([], int))),
    Row("fromiter", lambda xp: xp.fromiter([1], int, 2), raises=True),
    Row("frombuffer", lambda xp: xp.frombuffer(BYTES), fused=False),
    Row("frombuffer", lambda xp: xp.frombuffer(BYTES, xp.complex64, 2, offset=4), fused=False),
    Row("frombuffer", lambda xp: xp.frombuffer(BYTES, offset=4), raises=True),
    Row("frombuffer", lambda xp: xp.frombuffer(BYTES, count=4), raises=True),
    Row("zeros ones", lambda xp: laid_out(xp.zeros((2, 3), order="F"), xp.ones(2, int, "C"))),
    Row("empty", lambda xp, x: layout(xp.empty(x.shape, order="F", like=x))),
    Row("full", lambda xp, x: laid_out(xp.full((2, 3), [1, 2, 3], order="F", like=x)), CUBES[:1]),
    Row("full", lambda xp: (xp.full(3, 1e9, int), xp.full(2, -2.5, "i1"), xp.full(2, 2, bool))),
    Row("full_like", lambda xp, x: xp.full_like(x, 2.5), VECTORS),
    Row("zeros_like", lambda xp, x: laid_out(*(xp.zeros_like(x.T, order=o) for o in "CFAK"))),
    Row("ones_like", lambda xp, x: laid_out(xp.ones_like(x, int, shape=(2, 3)))),
    Row("empty_like", lambda xp, x: layout(xp.empty_like(x, subok=False)), CUBES),
    Row("full_like", lambda xp, x: laid_out(xp.full_like(x, 2.5, shape=(3, 2))), MATRICES),
]
