from differential import ANY, BOOLS, CUBES, MATRICES, Case, Row

# A column of the second has nothing but NaNs.
GAPPED = (Case((6, 3), "float32", strided=True, nan=True), Case((3, 4), nan=True))
REAL = (*GAPPED, *ANY, *BOOLS, Case((9,), "float16", nan=True))
EVERY = (*REAL, Case((3, 4), "complex64", strided=True, nan=True))
GRIDS = (*GAPPED, MATRICES[1], MATRICES[3])


def plain(name, cases, ulps=0):
    return [
        Row(name, lambda xp, x: getattr(xp, name)(x), cases, ulps=ulps),
        Row(name, lambda xp, x: getattr(xp, name)(x, 0), (*GRIDS, CUBES[1]), ulps=ulps),
        Row(name, lambda xp, x: getattr(xp, name)(a=x, axis=-1), GRIDS[:3], ulps=ulps),
        Row(name, lambda xp: getattr(xp, name)([xp.nan, 2.0, 4.0])),
    ]


ROWS = [
    *(
        row
        for name in ["sum", "prod", "mean", "var", "std"]
        for row in plain(f"nan{name}", EVERY, 8)
    ),
    *(row for name in ["cumsum", "cumprod"] for row in plain(f"nan{name}", EVERY, 8)),
    *(row for name in ["min", "max", "argmin", "argmax"] for row in plain(f"nan{name}", REAL)),
    Row("nansum", lambda xp, x: xp.nansum(x, (2, 0), keepdims=True), CUBES, ulps=4),
    Row("nansum", lambda xp, x: xp.nansum(x, 1, "int32", initial=2, where=x != 1), GRIDS),
    Row("nanprod", lambda xp, x, y: xp.nanprod(x, 0, None, y[:1], True), GRIDS[:3], ulps=8),
    Row("nancumsum", lambda xp, x, y: xp.nancumsum(x, 1, x.dtype, y), GRIDS, ulps=4),
    Row("nanmin", lambda xp, x: xp.nanmin(x, 0, initial=3, where=x != 0), GRIDS),
    Row("nanmax", lambda xp, x, y: xp.nanmax(x, 0, y[:1], True), GRIDS[:3]),
    Row("nanmax", lambda xp, x: xp.nanmax(x, where=x > 0), GAPPED, raises=True),
    Row("nanargmax", lambda xp, x: xp.nanargmax(x, keepdims=True), GRIDS),
    Row("nanargmin", lambda xp, x: xp.nanargmin(x, 1, None, keepdims=True), GRIDS),
    Row("nanmean", lambda xp, x: xp.nanmean(x, 0, "float64", where=x != 0), GRIDS, ulps=4),
    Row("nanmean", lambda xp, x: xp.nanmean(x, dtype="int32"), GAPPED, raises=True),
    Row(
        "nanvar", lambda xp, x: (xp.nanvar(x, 1, ddof=2), xp.nanvar(x, correction=1)), GRIDS, ulps=8
    ),
    Row("nanvar", lambda xp, x: xp.nanvar(x, ddof=1, correction=1), GAPPED, raises=True),
    Row("nanstd", lambda xp, x: xp.nanstd(x, 0, keepdims=True, where=x != 0), GRIDS, ulps=8),
    Row("nanstd", lambda xp, x: xp.nanstd(x, 1, ddof=2, mean=x[:, -1:]), GRIDS, ulps=8),
]
