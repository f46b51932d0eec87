from differential import ANY, BOOLS, COMPLEX, CUBES, INTEGERS, MATRICES, VECTORS, Row

# NumPy has no quantile of nothing, where ours is NaN as the median is.
SOME = (*MATRICES[:3], *VECTORS[:3], CUBES[1], INTEGERS[1])
WEIGHTED = {"method": "inverted_cdf"}


def partitioned(xp, parts, kth, axis=-1):
    """The order within each part is free."""
    parts = xp.moveaxis(parts, axis, 0)
    return xp.sort(parts[:kth], axis=0), parts[kth].copy(), xp.sort(parts[kth + 1 :], axis=0)


def in_place(xp, x):
    copy = x.copy()
    copy.partition(2)
    return partitioned(xp, copy, 2)


ROWS = [
    Row("partition", in_place, SOME),
    Row("median", lambda xp, x: xp.median(x), (*ANY, *BOOLS, *INTEGERS)),
    Row("median", lambda xp, x: (xp.median(x, 0), xp.median(a=x, axis=-1, keepdims=True))),
    Row("median", lambda xp, x: xp.median(x, (2, 0), None, False, True), CUBES[:2]),
    Row("median", lambda xp, x, y: xp.median(x, 1, out=y[:, 0]), MATRICES[::2]),
    Row("median nanmedian", lambda xp: (xp.median([3, 1, 2, 8]), xp.nanmedian([1.0, xp.nan]))),
    Row("nanmedian", lambda xp, x: (xp.nanmedian(x), xp.nanmedian(x, 0, keepdims=True)), SOME),
    Row(
        "quantile", lambda xp, x: (xp.quantile(x, 0.3), xp.quantile(x, 1)), (*SOME, ANY[1]), ulps=1
    ),
    Row("quantile", lambda xp, x: xp.quantile(x, [[0.9, 0], [0.25, 1]], 0), SOME, ulps=2**29),
    Row(
        "quantile",
        lambda xp, x: xp.quantile(x, [0.7], (0, 2), None, False, "lower", True),
        CUBES[:2],
    ),
    Row("quantile", lambda xp, x: xp.quantile(x, 1.5), SOME, raises=True),
    Row("quantile", lambda xp, x: xp.quantile(x, 0.5), COMPLEX, raises=True),
    Row("quantile", lambda xp, x: xp.quantile(x, 0.5, method="middle"), SOME, raises=True),
    Row("quantile", lambda xp, x, w: xp.quantile(x, [0, 0.4, 1], weights=w * w, **WEIGHTED), SOME),
    Row(
        "quantile",
        lambda xp, x: xp.quantile(x, 0.6, 0, weights=[1, 0, 2, 4], **WEIGHTED),
        MATRICES[:2],
    ),
    Row(
        "quantile",
        lambda xp, x: xp.quantile(x, 0.6, weights=x - 1, **WEIGHTED),
        SOME[:2],
        raises=True,
    ),
    Row("percentile", lambda xp, x: xp.percentile(x, 30, axis=-1, keepdims=True), SOME, ulps=1),
    Row("percentile", lambda xp, x: xp.percentile(x, [50, 5, 100], method="nearest"), SOME),
    Row("percentile", lambda xp, x: xp.percentile(x, [5, 101]), SOME, raises=True),
    Row("nanquantile", lambda xp, x: xp.nanquantile(x, 0.8, axis=0), SOME, ulps=1),
    Row("nanquantile", lambda xp, x: xp.nanquantile(x, 0.4, weights=(x > 0) + 1, **WEIGHTED), SOME),
    Row("nanpercentile", lambda xp, x: xp.nanpercentile(x, [10, 75], -1, method="higher"), SOME),
    Row("partition", lambda xp, x: partitioned(xp, xp.partition(x, 2), 2), (*ANY, *COMPLEX)),
    Row("partition", lambda xp, x: partitioned(xp, xp.partition(x, [-2, 1], 0), 1, 0), SOME),
    Row(
        "partition", lambda xp, x: partitioned(xp, xp.partition(x, 3, None, "introselect"), 3), SOME
    ),
    Row("partition", lambda xp, x: xp.partition(x, 9), SOME, raises=True),
    Row(
        "argpartition",
        lambda xp, x: partitioned(xp, xp.take_along_axis(x, x.argpartition(1, 0), 0), 1, 0),
        (*SOME, *COMPLEX),
    ),
]
