from differential import ANY, BOOLS, COMPLEX, INTEGERS, MATRICES, VECTORS, Case, Row

COUNTS = (Case((9,), "int32", strided=True), INTEGERS[1], INTEGERS[3])
POINTS = (Case((30, 3), strided=True), Case((20, 3), "int32"), Case((9, 3), nan=True), Case((0, 3)))
RULES = ["auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges"]
SAMPLES = (Case((200,)), Case((8, 8), "float32", strided=True), Case((90,), "int16"), *ANY[1:])
PLANE = [(-1, 3), (-2.5, 4)]

ROWS = [
    Row("histogram", lambda xp, x: xp.histogram(x), (*ANY, *BOOLS, *INTEGERS)),
    Row("histogram", lambda xp, x: xp.histogram(x, 7, (-1, 2.5))),
    Row("histogram", lambda xp, x: xp.histogram(x, [-3, 0, 0, 1, 5])),
    Row("histogram", lambda xp, x: xp.histogram(x, [-2.5, 0, 4], density=True), ulps=2),
    Row("histogram", lambda xp, x, w: xp.histogram(x, 4, weights=w), ulps=2),
    Row("histogram", lambda xp, z: xp.histogram(z.imag, 3, weights=z), COMPLEX, ulps=2),
    Row("histogram", lambda xp, x: xp.histogram(x, 3, (x.min(), x.max() + 1)), MATRICES[:2]),
    Row("histogram", lambda xp, x: xp.histogram(x, "auto"), SAMPLES, fused=False),
    Row("histogram", lambda xp: xp.histogram([1, 2, 1], bins=range(4), weights=[0.5, 1, 2])),
    Row("histogram", lambda xp, x: xp.histogram(x, [2, 1]), raises=True),
    Row("histogram", lambda xp, x: xp.histogram(x, 3, (1, 0)), raises=True),
    Row("histogram", lambda xp, x: xp.histogram(x, 0), raises=True),
    Row("histogram", lambda xp, x: xp.histogram(x, 2.5), raises=True),
    Row("histogram_bin_edges", lambda xp, x: xp.histogram_bin_edges(x, 6)),
    Row(
        "histogram_bin_edges",
        lambda xp, x: [xp.histogram_bin_edges(x, rule) for rule in RULES],
        SAMPLES,
        fused=False,
    ),
    Row(
        "histogram_bin_edges",
        lambda xp, x: xp.histogram_bin_edges(x, "fd", (-2, 9)),
        SAMPLES,
        fused=False,
    ),
    Row("histogram2d", lambda xp, x, y: xp.histogram2d(x, y, 3), VECTORS),
    Row("histogram2d", lambda xp, x, y: xp.histogram2d(x, y, [2, 4], PLANE), VECTORS),
    Row(
        "histogram2d",
        lambda xp, x, y: xp.histogram2d(x, y, [-2, 0, 5], weights=y),
        VECTORS[:2],
        ulps=2,
    ),
    Row("histogramdd", lambda xp, x: xp.histogramdd(x, (2, [-1, 0, 3], 3)), POINTS),
    Row("histogramdd", lambda xp, x: xp.histogramdd(x[:, 1:], 2, PLANE, True), POINTS, ulps=2),
    Row("histogramdd", lambda xp, x: xp.histogramdd(x[:, 0]), POINTS),
    Row("bincount", lambda xp, x: xp.bincount(abs(x)), COUNTS, fused=False),
    Row("bincount", lambda xp, x: xp.bincount(x > 0, minlength=4), COUNTS, fused=False),
    Row("bincount", lambda xp, x, w: xp.bincount(abs(x), w / 4), COUNTS[:2], fused=False),
    Row("bincount", lambda xp: xp.bincount([1, 3, 1], weights=[2, 3, 4]), fused=False),
    Row(
        "bincount", lambda xp, x: xp.bincount(x), (COUNTS[0], VECTORS[0], INTEGERS[0]), raises=True
    ),
    Row("digitize", lambda xp, x: (xp.digitize(x, [-1, 0, 0, 2.5]), xp.digitize(x, [1]))),
    Row("digitize", lambda xp, x: (xp.digitize(x, [3, 1, -2]), xp.digitize(x, [3, 1, -2], True))),
    Row("digitize", lambda xp, x: xp.digitize(1, xp.sort(x), right=True), VECTORS),
    Row("digitize", lambda xp, x: xp.digitize(x, [0, 2, 1]), raises=True),
    Row(
        "digitize",
        lambda xp, x: [
            xp.digitize(n, xp.astype(xp.sort(x) * 0 + 0.1, "float32")) for n in (0.1, 1)
        ],
        VECTORS[:1],
    ),
    Row(
        "digitize",
        lambda xp, x: [xp.digitize(n, xp.sort(x)) for n in (-1, 300)],
        [Case((7,), "uint8")],
    ),
]
