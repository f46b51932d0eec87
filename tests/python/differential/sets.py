from differential import ANY, BOOLS, COMPLEX, CUBES, MATRICES, VECTORS, Row

ALL = ANY + BOOLS + COMPLEX
FLAGS = {"return_index": True, "return_inverse": True, "return_counts": True}


def with_repeats(xp, x):
    """Rows that are equal, and rows that differ only late."""
    signs = xp.sign(x)
    return xp.concat([signs, signs[::-1], xp.concat([signs[..., :-1], x[..., -1:]], axis=-1)])


ROWS = [
    Row("unique", lambda xp, x: (xp.unique(x), xp.unique(x, **FLAGS)), ALL, fused=False),
    Row("unique", lambda xp, x: xp.unique(x, return_counts=True), fused=False),
    Row("unique", lambda xp, x: xp.unique(x, equal_nan=False, **FLAGS), VECTORS, fused=False),
    Row(
        "unique",
        lambda xp, x: xp.unique(with_repeats(xp, x), axis=0, **FLAGS),
        MATRICES + CUBES,
        fused=False,
    ),
    Row("unique", lambda xp, x: xp.unique(x > 0, axis=-1, **FLAGS), fused=False),
    Row("unique_values", lambda xp, x: xp.sort(xp.unique_values(x)), fused=False),
    Row(
        "unique_counts unique_inverse",
        lambda xp, x: (*xp.unique_counts(x), *xp.unique_inverse(x)),
        fused=False,
    ),
    Row("unique_all", lambda xp, x: xp.unique_all(x), fused=False),
    Row("union1d", lambda xp, x, y: (xp.union1d(x, y), xp.union1d([1, 9], x)), fused=False),
    Row("intersect1d", lambda xp, x, y: xp.intersect1d(x, y), fused=False),
    Row("intersect1d", lambda xp, x, y: xp.intersect1d(x, y, return_indices=True), fused=False),
    Row("intersect1d", lambda xp: xp.intersect1d([3, 1, 2], [2, 5, 3], True, True), fused=False),
    Row(
        "setdiff1d", lambda xp, x, y: (xp.setdiff1d(x, y), xp.setdiff1d(x, [1], True)), fused=False
    ),
    Row("setxor1d", lambda xp, x, y: xp.setxor1d(x, y), fused=False),
    Row("isin", lambda xp, x: xp.isin(x, [1, 2, 5], assume_unique=False, invert=True)),
    Row("isin", lambda xp, x: xp.isin(x, x, kind="hash"), raises=True),
]
