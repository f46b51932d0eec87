from differential import BOOLS, INTEGERS, VECTORS, Case, Row

FLAGS = BOOLS + INTEGERS + VECTORS[:1] + (Case((2, 19), "bool"),)
BYTES = (Case((2, 3), "uint8", strided=True), Case((), "uint8"), Case((0,), "uint8"), VECTORS[1])

ROWS = [
    Row("packbits", lambda xp, x: (xp.packbits(x), xp.packbits(x, bitorder="little")), FLAGS),
    Row("packbits", lambda xp, x: (xp.packbits(x, 0), xp.packbits(x, -1)), FLAGS),
    Row(
        "unpackbits",
        lambda xp, x: (xp.unpackbits(x * 49), xp.unpackbits(x, 0, None, "little")),
        BYTES,
    ),
    Row("unpackbits", lambda xp, x: [xp.unpackbits(~x, -1, n) for n in (0, 5, -3, 30)], BYTES),
]
