"""Ops that move elements: by a permutation of axes, a join, a mask or indices."""

from collections.abc import Callable

from families.form import (
    ALL,
    BOOL,
    NUMBERS,
    REALS,
    WIDE_FLOATS,
    Draw,
    Inputs,
    Spelling,
    arrays,
    forms,
    rows_of,
    suffixed,
)


def permuted(lowest_rank: int, highest_rank: int) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        shape = d.shape(d.between(lowest_rank, highest_rank))
        axes = in_order = list(range(len(shape)))
        while axes == in_order:
            axes = d.rng.permutation(len(shape)).tolist()
        return {"x": d.array(shape), "axes": tuple(axes)}

    return inputs


def halves(shortest: int, longest: int) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        rows, length = d.rows(shortest, longest)
        return {name: d.array((max(rows // 2, 1), length)) for name in "xy"}

    return inputs


def masked(share: float) -> Callable[[Draw], Inputs]:
    return lambda d: {"x": d.array(d.size), "m": d.mask(d.size, share)}


def masked_rows(d: Draw) -> Inputs:
    shape = d.rows(2, 300)
    return {"x": d.array(shape), "m": d.mask(shape[0], 0.5)}


def mostly_zeros(rank: int) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        shape = d.shape(rank)
        return {"x": d.array(shape, 1, 100) * d.mask(shape, d.choice([0.002, 0.05, 0.5]))}

    return inputs


def table(d: Draw) -> Inputs:
    extent = d.between(8, d.size)
    return {"x": d.array(extent), "i": d.indices(d.size, extent)}


def tallies(d: Draw) -> Inputs:
    """Small whole numbers, whose sums are exact in any order."""
    inputs = table(d)
    return {**inputs, "x": inputs["x"] // 1, "v": d.indices(d.size, 3).astype(d.dtype)}


def elements(d: Draw) -> Inputs:
    """The indices are distinct, so that the order of writes does not matter."""
    count = d.size // 2
    return {"x": d.array(d.size), "i": d.rng.permutation(d.size)[:count], "v": d.array(count)}


def whole_rows(shortest: int, longest: int) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        shape = d.rows(shortest, longest)
        return {"x": d.array(shape), "i": d.rng.permutation(shape[0]), "v": d.array(shape)}

    return inputs


def matrix(d: Draw) -> Inputs:
    rows, length = shape = d.shape(2)
    indices = {"i": d.indices(shape, rows), "j": d.indices(shape, length)}
    return {"x": d.array(shape), "columns": d.indices(length, length), **indices}


PERMUTE: Spelling = ("xp.transpose(x, {axes}).copy()", "x.permute({axes}).contiguous()")
TRANSPOSE: Spelling = ("x.T.copy()", "x.T.contiguous()")
JOINS: dict[str, Spelling] = {
    "concat-rows": "xp.concatenate([x, y], axis=0)",
    "concat-columns": "xp.concatenate([x, y], axis=1)",
    "stack-last": "xp.stack([x, y], axis=-1)",
}
MASKS: dict[str, Spelling] = {"select": "x[m]"}
TAKE_ROWS: dict[str, Spelling] = {
    "rows": ("xp.take(x, i, axis=0)", "xp.index_select(x, 0, i)"),
    "index-rows": "x[i]",
}

FAMILIES = {
    "transpose": [
        *forms(arrays("x", rank=2), ALL, {"matrix": TRANSPOSE}),
        *forms(rows_of(2, 12), ALL, {"narrow": TRANSPOSE}),
        *forms(lambda d: {"x": d.array(d.rows(2, 12)[::-1])}, ALL, {"flat": TRANSPOSE}),
        *forms(permuted(3, 3), ALL, {"rank-3": PERMUTE}),
        *forms(permuted(4, 6), ALL, {"rank-4-to-6": PERMUTE}),
        *forms(permuted(7, 20), ALL, {"rank-7-to-20": PERMUTE}),
    ],
    "join": [
        *forms(halves(1, 8), ALL, suffixed(JOINS, "short")),
        *forms(halves(9, 3000), ALL, suffixed(JOINS, "long")),
        *forms(arrays("x", rank=2), ALL, {
            "pad": ("xp.pad(x, 2)", "xp.nn.functional.pad(x, (2, 2, 2, 2))"),
            "pad-edge": (
                "xp.pad(x, 1, 'edge')",
                "xp.nn.functional.pad(x[None], (1, 1, 1, 1), 'replicate')[0]",
            ),
            "roll": "xp.roll(x, 3, 1)",
            "tile": "xp.tile(x, (1, 2))",
            "repeat": ("xp.repeat(x, 2, axis=1)", "xp.repeat_interleave(x, 2, 1)"),
            "triu": "xp.triu(x)",
        }),
    ],
    "mask": [
        *forms(masked(0.005), ALL, suffixed(MASKS, "sparse")),
        *forms(masked(0.5), ALL, suffixed(MASKS, "half")),
        *forms(masked(0.98), ALL, suffixed(MASKS, "dense")),
        *forms(masked_rows, ALL, {"rows": "x[m]"}),
        *forms(masked(0.3), NUMBERS, {"assign": "x[m] = 1; x"}, in_place=True),
        *forms(mostly_zeros(1), BOOL + REALS, {"nonzero": ("xp.nonzero(x)", "xp.where(x != 0)")}),
        *forms(mostly_zeros(1), BOOL, {"nonzero-bool": ("xp.nonzero(x)", "xp.where(x)")}),
        *forms(mostly_zeros(2), BOOL, {"nonzero-matrix": ("xp.nonzero(x)", "xp.where(x)")}),
    ],
    "take": [
        *forms(table, ALL, {"table": "xp.take(x, i)"}),
        *forms(elements, ALL, {"elements": "x[i]"}),
        *forms(whole_rows(2, 16), ALL, suffixed(TAKE_ROWS, "short")),
        *forms(whole_rows(17, 2000), ALL, suffixed(TAKE_ROWS, "long")),
        *forms(matrix, ALL, {
            "columns": ("xp.take(x, columns, axis=1)", "xp.index_select(x, 1, columns)"),
            "pairs": "x[i, j]",
            "along-rows": ("xp.take_along_axis(x, j, axis=1)", "xp.gather(x, 1, j)"),
        }),
    ],
    "put": [
        *forms(elements, ALL, {"elements": "x[i] = v; x"}, in_place=True),
        *forms(whole_rows(2, 16), ALL, {"rows-short": "x[i] = v; x"}, in_place=True),
        *forms(whole_rows(17, 2000), ALL, {"rows-long": "x[i] = v; x"}, in_place=True),
        *forms(tallies, ("int32", "int64", *WIDE_FLOATS), {
            "add-at": ("xp.add.at(x, i, v); x", "x.index_add_(0, i, v)"),
        }, in_place=True),
    ],
}  # fmt: skip
