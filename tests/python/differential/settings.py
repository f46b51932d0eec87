from differential import ANY, COMPLEX, VECTORS, Case, Row

LONG = (Case((40,)), Case((9, 30), "float32"), Case((3, 8, 2), "int32"), *ANY, *COMPLEX)
OPTIONS = [
    {"precision": 3},
    {"precision": 0, "suppress": True},
    {"threshold": 5, "edgeitems": 1},
    {"linewidth": 30},
    {"formatter": {"float_kind": "{:.1f}".format, "all": str}, "precision": 2},
]


def printed(xp, x, options):
    with xp.printoptions(**options) as now:
        return xp.array_str(x), xp.array2string(x), [now[name] for name in options]


def set_and_restored(xp, x):
    before = xp.get_printoptions()
    xp.set_printoptions(precision=2, suppress=True)
    text = xp.array2string(x * 1e-3)
    xp.set_printoptions(**before)
    return text, xp.array2string(x * 1e-3)


def values_in(text):
    return text.lower().partition("],")[0].removesuffix("])")


def quietly(xp, x):
    before = xp.seterr(all="ignore")
    with xp.errstate(divide="ignore", invalid="warn"):
        result = xp.errstate(over="ignore")(lambda: x / 0)(), xp.geterr()["divide"]
    xp.seterr(**before)
    return result


ROWS = [
    Row(
        "printoptions array_str",
        lambda xp, x: [printed(xp, x, each) for each in OPTIONS],
        LONG[:-2],
        fused=False,
    ),
    Row("set_printoptions get_printoptions", set_and_restored, LONG, fused=False),
    Row(
        "array2string",
        lambda xp, x: xp.array2string(x, 40, 2, True, "; ", "ab", suffix="c"),
        LONG,
        fused=False,
    ),
    Row("array_repr", lambda xp, x: values_in(xp.array_repr(x, 40, 2)), VECTORS, fused=False),
    Row("errstate seterr geterr", quietly),
    Row("errstate", lambda xp: xp.errstate(all="never").__enter__(), raises=True),
    Row("e pi inf nan euler_gamma", lambda xp: (xp.e, xp.pi, xp.inf, xp.nan, xp.euler_gamma)),
    Row("newaxis True_ False_", lambda xp: (xp.newaxis, xp.True_, xp.False_)),
]
