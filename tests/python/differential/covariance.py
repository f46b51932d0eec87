from differential import COMPLEX, CUBES, MATRICES, VECTORS, Row

SAMPLES = (*MATRICES[:3], *VECTORS[:2], COMPLEX[0])

ROWS = [
    Row("average", lambda xp, x: xp.average(x, returned=True), SAMPLES, ulps=8),
    Row("average", lambda xp, x, w: xp.average(x, None, abs(w) + 1, True), SAMPLES, ulps=8),
    Row("average", lambda xp, x: xp.average(x, 0, range(1, len(x) + 1), True), SAMPLES, ulps=8),
    Row(
        "average",
        lambda xp, x, w: xp.average(x, (2, 0), abs(w[:, 0].T) + 1, keepdims=True),
        CUBES[:2],
        ulps=8,
    ),
    Row("average", lambda xp, x: xp.average(x, weights=x[0]), MATRICES[:1], raises=True),
    Row("cov", lambda xp, x: xp.cov(x), SAMPLES + CUBES[:1], ulps=8),
    Row("cov", lambda xp, x, y: xp.cov(x, y, rowvar=False, bias=True), SAMPLES, ulps=8),
    Row("cov", lambda xp, x: xp.cov(x, ddof=2, dtype="float32"), SAMPLES[:2], ulps=8),
    Row(
        "cov",
        lambda xp, x, w: xp.cov(x, fweights=[1, 2, 3, 1], aweights=abs(w[0]) + 1),
        (MATRICES[1], COMPLEX[0]),
        ulps=8,
    ),
    Row("corrcoef", lambda xp, x, y: (xp.corrcoef(x), xp.corrcoef(x, y, False)), SAMPLES, ulps=8),
]
