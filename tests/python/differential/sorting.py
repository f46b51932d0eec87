from differential import ANY, COMPLEX, INTEGERS, MATRICES, VECTORS, Row

ROWS = [
    Row("sort", lambda xp, x: (xp.sort(x, axis=None), xp.argsort(x, None, "stable"))),
    Row("sort", lambda xp, x: xp.sort(a=x, axis=0, kind="mergesort"), MATRICES),
    Row("sort", lambda xp, x: xp.sort(x, kind="bubble"), MATRICES[:1], raises=True),
    Row("searchsorted", lambda xp, x, y: xp.searchsorted(xp.sort(x), v=y, side="right"), VECTORS),
    Row("lexsort", lambda xp, x, y: xp.lexsort((x, y > 0)), ANY),
    Row("lexsort", lambda xp, x: xp.lexsort(x // 3), MATRICES),
    Row("lexsort", lambda xp, x, y: xp.lexsort([x, y // 4], axis=0), MATRICES[:2]),
    Row("sort_complex", lambda xp, x: xp.sort_complex(x), VECTORS + COMPLEX + INTEGERS[1:2]),
]
