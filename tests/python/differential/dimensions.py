from differential import Row

ROWS = [
    Row("ndim", lambda xp, x: (xp.ndim(x), xp.ndim(2.0), xp.ndim([[1, 2]]))),
]
