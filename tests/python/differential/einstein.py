from differential import ANY, BOOLS, COMPLEX, CUBES, INTEGERS, MATRICES, SCALARS, VECTORS, Case, Row

GRIDS = (*MATRICES, *BOOLS, COMPLEX[0], Case((3, 5), "int8"), Case((3, 1)))
SQUARES = (Case((4, 4), "float32", strided=True), MATRICES[1], Case((1, 1)), Case((0, 0)))


def einsum(subscripts, cases=GRIDS, **options):
    functions = [
        lambda xp, x: xp.einsum(subscripts, x),
        lambda xp, x, y: xp.einsum(subscripts, x, y),
        lambda xp, x, y, z: xp.einsum(subscripts, x, y, z),
    ]
    return Row("einsum", functions[subscripts.count(",")], cases, ulps=8, **options)


def along_path(xp, x, y, z):
    path, _ = xp.einsum_path("ij,kj,k->i", x, y, z[:, 0], optimize="optimal")
    return path, xp.einsum("ij,kj,k->i", x, y, z[:, 0], optimize=path)


def in_orders(xp, x, y):
    return [xp.einsum("ij,kj", x, y, order=order).ravel("K") for order in "CF"]


ROWS = [
    *map(einsum, ["ij,kj->ik", "ij,ik", "ij,ij->i", "ij, ij", "ij,kl->ljk", "ij,kj,kl->li"]),
    *map(einsum, ["ij->", "ij->j", "ji", "Ba->aB", "ij,ij,ij->ji"]),
    *(einsum(each, SQUARES) for each in ["ii", "ii->i", "ii,ij->ji", "ij,ji", "ii,jj,ij->"]),
    *(einsum(each, CUBES) for each in ["bij,bkj->bik", "...j,...j", "i...k,l...k->l...i"]),
    einsum("...", ANY),
    einsum("...,...", ANY),
    einsum("...i->...", (*VECTORS, INTEGERS[1])),
    einsum(",->", SCALARS),
    *(einsum(each, MATRICES[:1], raises=True) for each in ["ii", "i", "ijk", "ij,jk", "i.j", "i1"]),
    *(
        einsum(each, MATRICES[:1], raises=True)
        for each in ["ij->k", "ij->ii", "...j->j", "ij->i->"]
    ),
    Row("einsum", lambda xp, x: xp.einsum("ij,jk", x), MATRICES[:1], raises=True),
    Row("einsum", lambda xp, x: xp.einsum("ii", x[:1]), MATRICES[:1], raises=True),
    Row("einsum", lambda xp, x, y: xp.einsum("ij,kj->ik", x[:, :1], y), GRIDS, ulps=8),
    Row("einsum", lambda xp, x, y: xp.einsum("...j,...j->...", x[:, :1], y[0]), CUBES, ulps=8),
    Row("einsum", lambda xp, x, y: xp.einsum(x, [0, 27], y, [2, 27]), GRIDS, ulps=8),
    Row("einsum", lambda xp, x: xp.einsum(x, [..., 1], [1, ...])),
    Row("einsum", lambda xp, x: xp.einsum(x, [0, 52]), MATRICES[:1], raises=True),
    Row("einsum", lambda xp, x: xp.einsum(",ij,k->k", 2, x, [1, 2]), MATRICES, ulps=8),
    Row("einsum", lambda xp, x, y: xp.einsum("ij,ij->i", x, x, out=y[:, 0]), MATRICES, ulps=8),
    Row("einsum", lambda xp, x: xp.einsum("ij,kj", x, x, dtype="complex128"), GRIDS, ulps=8),
    Row("einsum", lambda xp, x: xp.einsum("ij->i", x, dtype="int8", casting="unsafe"), GRIDS[:2]),
    Row("einsum", lambda xp, x: xp.einsum("ij->i", x, dtype="int8", casting="safe"), GRIDS),
    Row("einsum", in_orders, MATRICES[1:2], fused=False),
    Row("einsum einsum_path", along_path, MATRICES[:3], ulps=8),
    Row("einsum_path", lambda xp, x: xp.einsum_path("ij,ij,ij", x, x, x, optimize=False)[0], GRIDS),
    Row("einsum_path", lambda xp, x: xp.einsum_path(x, [0, 1], [1])[0], MATRICES[:1]),
]
