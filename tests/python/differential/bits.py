from differential import BOOLS, INTEGERS, VECTORS, Case, Row

FLAGS = BOOLS + INTEGERS + VECTORS[:1] + (Case((2, 19), "bool"),)
OCTETS = (Case((3, 16), "uint8"), Case((3, 8), "int8", strided=True), Case((3, 8), "int32"))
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
    Row("packbits", lambda xp, x: (xp.packbits(x * 64, 1), xp.packbits(x.ravel()[3:19])), OCTETS),
]
