"""Functions of several ops, which Stridewise fuses. Most of their texts are drawn from the seed.

The cost model in core/compiler/fusion/join_cost.cc is fitted to the family `fused-join`. Run that
before and after a change to it.
"""

from collections.abc import Callable, Sequence

from families.form import FLOATS, INTEGERS, WIDE_FLOATS, Draw, Inputs, Spelling, arrays, forms

# Each is continuous and keeps values from 0.5 to 1.5 positive and moderate, so that rounding errors
# stay small in a tree of any shape.
FLOAT_STEPS = [
    "({} + {})",
    "({} * {})",
    "({} * 0.75 + {})",
    "({} / ({} + 1))",
    "xp.maximum({}, {})",
    "(xp.abs({} - {}) + 0.5)",
    "xp.sqrt({} + {})",
    "(xp.exp(-{}) + {})",
    "xp.tanh({} * {})",
    "xp.log({} + {} + 1)",
]
INTEGER_STEPS = [
    "({} + {})",
    "({} * 3 - {})",
    "({} ^ {})",
    "(({} >> 2) + {})",
    "(({} & 15) * {})",
    "({} // 7 + {})",
    "xp.minimum({}, {})",
    "xp.where(x > y, {}, {})",
]


def tree(d: Draw, leaves: Sequence[str], most_steps: int) -> str:
    steps = FLOAT_STEPS if d.dtype.kind == "f" else INTEGER_STEPS
    terms = [leaves[i % len(leaves)] for i in range(d.between(2, most_steps) + 1)]
    while len(terms) > 1:
        operands = [terms.pop(d.rng.integers(len(terms))) for _ in range(2)]
        terms.append(d.choice(steps).format(*operands))
    return terms[0]


def operands(shortest: int, longest: int) -> Callable[[Draw], Inputs]:
    def inputs(d: Draw) -> Inputs:
        rows, length = shape = d.rows(shortest, longest)
        shapes = {"x": shape, "y": shape, "row": (length,), "column": (rows, 1)}
        ends = (0.5, 1.5) if d.dtype.kind == "f" else (0, 100)
        return {name: d.array(shape, *ends) for name, shape in shapes.items()}

    return inputs


def reduced(axis: int | None) -> Callable[[Draw], str]:
    def text(d: Draw) -> str:
        op = d.choice(["sum", "amax", "mean"] if d.dtype.kind == "f" else ["sum", "amax"])
        return f"xp.{op}({tree(d, ['x', 'y', 'row'], 5)}, axis={axis})".replace(", axis=None", "")

    return text


def normalised(d: Draw) -> str:
    """A row is reduced once or twice, and each result is spread over it again."""
    lines = [f"t = {tree(d, ['x', 'row'], 3)}"]
    for _ in range(d.between(1, 2)):
        statistic = f"xp.{d.choice(['sum', 'amax', 'mean'])}(t, axis=1, keepdims=True)"
        lines.append(f"t = {d.choice(['t / {}', 'xp.exp(t / -{})', 't + {}']).format(statistic)}")
    return "; ".join([*lines, "t"])


def stencil(rank: int) -> Callable[[Draw], str]:
    def text(d: Draw) -> str:
        shifts = [":-2", "1:-1", "2:"]
        points = [[d.choice(shifts) for _ in range(rank)] for _ in range(d.between(3, 9))]
        return " + ".join(f"x[{', '.join(p)}] * {d.between(2, 9)}" for p in points)

    return text


def grid(rank: int) -> Callable[[Draw], Inputs]:
    return lambda d: {"x": d.array(tuple(side + 2 for side in d.shape(rank)), 0, 10)}


def pixels(d: Draw) -> Inputs:
    return {"x": d.array((d.size // 3, d.between(3, 4)), 0, 100)}


def points_and_centres(d: Draw) -> Inputs:
    """The differences together have the size."""
    count, length = d.rows(2, 200)
    centres = d.between(2, min(50, count))
    return {"x": d.array((count // centres, length), 0, 1), "y": d.array((centres, length), 0, 1)}


def rotary(d: Draw) -> Inputs:
    rows, half = d.rows(4, 256)
    x = d.array((max(rows // 2, 1), 2 * half), 0, 1)
    return {"x": x, "sin": d.array(2 * half, 0, 1), "cos": d.array(2 * half, 0, 1), "half": half}


LAPLACIAN = "p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * p[1:-1, 1:-1]"
JOINS: dict[str, Spelling] = {
    "sum": "xp.sum(xp.exp(xp.concatenate([x * 2, y + 1])))",
    "costly-sum": "xp.sum(xp.concatenate([xp.exp(x), xp.tanh(y)]))",
    "costly-map": "xp.concatenate([xp.exp(x), xp.tanh(y)]) + 1",
    "map-of-8": "xp.concatenate([x[i::8] * 2 for i in range(8)]) + 1",
    "row-sums": "xp.sum(xp.concatenate([x, y], axis=1), axis=1)",
    "columns": "xp.stack([x, y], axis=-1) * 2",
    "transposed": "xp.concatenate([x.T, y.T * 3]) * 2",
    "rolls": "u = x * 2; xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1)",
    "padded": (
        f"p = xp.pad(x * 2, 1); {LAPLACIAN}",
        f"p = xp.nn.functional.pad(x * 2, (1, 1, 1, 1)); {LAPLACIAN}",
    ),
    "edge-padded": (f"p = xp.pad(x * 2, 1, 'edge'); {LAPLACIAN}", None),
}
DISTANCES = "t = x[:, None, :] - y[None, :, :]; s = xp.sum(t * t, axis=2)"
FUSED = {"fused": True, "slack": 4}

FAMILIES = {
    "fused-map": [
        *forms(operands(100, 5000), INTEGERS + FLOATS, {
            "short": lambda d: tree(d, ["x", "y"], 4),
            "long": lambda d: tree(d, ["x", "y"], 16),
        }, **FUSED),
        *forms(operands(2, 300), INTEGERS + FLOATS, {
            "broadcast": lambda d: tree(d, ["x", "row", "column"], 6),
        }, **FUSED),
        *forms(grid(2), INTEGERS + FLOATS, {"stencil-2d": stencil(2)}, **FUSED),
        *forms(grid(3), INTEGERS + FLOATS, {"stencil-3d": stencil(3)}, **FUSED),
        *forms(pixels, INTEGERS + FLOATS, {
            "channels": lambda d: tree(d, ["x[:, 0]", "x[:, 1]", "x[:, 2]"], 4).replace(
                "x > y", "x[:, 0] > x[:, 1]"
            ),
        }, **FUSED),
    ],
    "fused-reduce": [
        *forms(operands(2, 60), INTEGERS + WIDE_FLOATS, {"short-rows": reduced(1)}, **FUSED),
        *forms(operands(61, 20_000), INTEGERS + WIDE_FLOATS, {
            "rows": reduced(1),
            "columns": reduced(0),
            "total": reduced(None),
        }, **FUSED),
        *forms(operands(3, 100), FLOATS, {"normalise-short": normalised}, **FUSED),
        *forms(operands(101, 20_000), WIDE_FLOATS, {"normalise": normalised}, **FUSED),
        *forms(points_and_centres, WIDE_FLOATS, {
            "distances": f"{DISTANCES}; xp.sqrt(s)",
            "least-distance": f"{DISTANCES}; xp.amin(s, axis=1)",
        }, **FUSED),
    ],
    "fused-join": [
        *forms(arrays("x y", 0.5, 1.5, rank=2), WIDE_FLOATS, JOINS, **FUSED),
        *forms(rotary, WIDE_FLOATS, {
            "rotary": "xp.concatenate([-x[:, {half}:], x[:, :{half}]], axis=1) * sin + x * cos",
        }, **FUSED),
    ],
}  # fmt: skip
