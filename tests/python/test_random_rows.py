"""Random programs over rows, such as softmax, give the same bits fused as they do op by op.

For more: pytest tests/python/test_random_rows.py --drivers local-task --seed 1 --scale 20
"""

import random
import string

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, pick, scatter

# A field's letter is the kind of its value: m is a whole matrix, r has one element for each row, c
# one for each column. Once fused, a sum may take another order, so what is summed is first made
# `whole`; and adding 0 hides which of two zeros a reduction has chosen.
EXPRESSIONS = {
    "m": [
        "{m} + {m2}",
        "{m} * {m2} - {m}",
        "{m} * scale",
        "{m} - {r}",
        "{m} * {c} + {r}",
        "{r} * {c}",
        "{m} / (sw.abs({r}) + 1)",
        "sw.where({m} < {r}, {m2}, {c})",
        "sw.tanh({m})",
        "sw.tanh({m}) + sw.tanh({m}) * sw.tanh({m2})",
        "({m} - {r}) * ({m} - {r})",
        "sw.astype({m}, sw.float32)",
        "sw.astype(sw.astype({m}, sw.float16), sw.float32)",
        "sw.copy({m})",
        "{m}[..., ::-1]",
        "{m}[..., ::-1, :]",
        "{m} - {r}[..., ::-1, :]",
        "{m} - {r}[..., :1, :]",
        "{m} + {m2}[..., -1:]",
        "({m}.mT * 2).mT",
        "sw.reshape(sw.reshape({m}, {m}.mT.shape, copy=True) + 1, {m}.shape, copy=True)",
        "sw.roll({m}, 1, axis=-1)",
        "{m} + sw.arange({m}.shape[-1], dtype=sw.float32, device={m}.device)",
        "{m} - top({m})",
        "{m} - top({m2}, -2)",
        "{m} - top({m2}, None)",
        "{m} * total({m2}, (-2, -1))",
        "softmax({m})",
        "softmax({m}, -2)",
        "softmax({m}.mT, -2).mT",
        "normalize({m}) * {c} + {c2}",
        "normalize({m}, -2)",
        "sw.cumulative_sum(whole({m}), axis=-1) - total({m})",
    ],
    "r": [
        "top({m})",
        "total({m})",
        "total({m} * {m2})",
        "total({m} - {r})",
        "total({m}[..., ::2])",
        "total({m}.mT, -2).mT",
        "total({r})",
        "sw.min({m}, axis=-1)[..., None] + 0",
        "sw.mean(whole({m}), axis=-1, keepdims=True) + 0",
        "sw.vecdot(whole({m}, 1), whole({c}, 1))[..., None] + 0",
        "sw.astype(sw.argmax({m}, axis=-1, keepdims=True), sw.float32)",
        "sw.astype(sw.any({m} > {r}, axis=-1, keepdims=True), sw.float32)",
        "sw.take_along_axis({m}, sw.argmin({m2}, axis=-1, keepdims=True), axis=-1)",
        "sw.min(distances({m}, centres), axis=-1, keepdims=True)",
        "sw.astype(sw.argmin(distances({m}, centres), axis=-1, keepdims=True), sw.float32)",
        "total(softmax(distances({m}, centres) / 64) * 8)",
        "sw.max(distances({m}, {m2}[..., -3:, :]), axis=-1, keepdims=True)",
        "{r} * {r2} + scale",
        "sw.sqrt(sw.abs({r}))",
        "{r} - top({r2}, -2)",
        "{m}[..., :1] + {r}",
    ],
    "c": [
        "top({m}, -2)",
        "total({m} - {r}, -2)",
        "total({m}.mT).mT",
        "{c} - top({c2})",
        "softmax({c})",
        "{c} * scale + {m}[..., -1:, :]",
    ],
}
WRITES = [
    "{m} -= like({r}, {m})",
    "{m} -= top({m})",
    "{m} += like({m2}, {m})",
    "{m}[...] = like(softmax({m2}), {m})",
    "{m}[..., 1:] = like({m2} - {r}, {m})[..., :-1]",
    "{m}[..., :1] = like({r}, {m})",
    "{m}[..., -1:, :] *= like({c}, {m})",
    "{m}[..., ::-1, :] = like(normalize({m}), {m})",
    "{r} += 1",
    "{r}[...] = like(total({m}), {r})",
    "{c} *= 2",
    "sw.sum(whole({m}) + 0, axis=-1, keepdims=True, out={m}[..., -1:])",
]
# Around the sizes at which a schedule is likely to change.
EDGES = [1, 2, 3, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 19999]


def whole(x, steps=4):
    return sw.round(sw.clip(x, -8, 8) * steps)


def top(x, axis=-1):
    return sw.max(x, axis=axis, keepdims=True) + 0


def total(x, axis=-1):
    return sw.sum(whole(x), axis=axis, keepdims=True) + 0


def softmax(x, axis=-1):
    e = sw.round(sw.exp(x - top(x, axis)) * 64)
    return e / sw.sum(e, axis=axis, keepdims=True)


def normalize(x, axis=-1):
    centred = x - sw.mean(whole(x, 1) + 0, axis=axis, keepdims=True)
    return centred / sw.sqrt(sw.mean(whole(centred, 1) ** 2, axis=axis, keepdims=True) + 1)


def distances(x, centres):
    return sw.sum((whole(x, 1)[..., None, :] - whole(centres, 1)[..., None, :, :]) ** 2, axis=-1)


def like(x, other):
    return sw.astype(x, other.dtype, copy=False)


def random_program(generator):
    names = {"m": ["x", "y", "t"], "r": ["r"], "c": ["c"]}
    lines, made = ["def program(x, y, t, r, c, centres, scale):", "t = t.mT"], ["x"]

    def fill_in(template):
        fields = sorted({field for _, field, _, _ in string.Formatter().parse(template) if field})
        recent = {kind: values + 2 * values[-2:] for kind, values in names.items()}
        return template.format(**{field: generator.choice(recent[field[0]]) for field in fields})

    expressions = []
    for number in range(generator.randint(2, 9)):
        if generator.random() < 0.18:
            lines.append(fill_in(generator.choice(WRITES)))
            continue
        if expressions and generator.random() < 0.15:
            kind, expression = generator.choice(expressions)  # perhaps with a write in between
        else:
            kind = generator.choice("mmmmrrrc")
            expression = fill_in(generator.choice(EXPRESSIONS[kind]))
        expressions.append((kind, expression))
        lines.append(f"v{number} = {expression}")
        names[kind].append(f"v{number}")
        made.append(f"v{number}")
    results = [made[-1], *generator.choices(made, k=generator.choice([0, 0, 1, 2, 4]))]
    return "\n    ".join([*lines, f"return [{', '.join(results)}]"])


def random_arguments(rng, device):
    near_edge = max(1, pick(rng, EDGES) + pick(rng, [-1, 0, 0, 1]))
    length = pick(rng, [near_edge, int(20_000 ** rng.random())])
    batch = pick(rng, [(), (), (), (2,)])
    rows = pick(
        rng, [1, 2, 5, length if length < 150 else 3, int((60_000 / length) ** rng.random())]
    )
    is_plain, has_doubles = rng.random() < 0.6, rng.random() < 0.25

    def draw(*shape):
        dtype = pick(rng, ["float32", "float64"]) if has_doubles else "float32"
        values = rng.normal(scale=2, size=shape).astype(dtype)
        if rng.random() < 0.03:
            values.flat[rng.integers(values.size)] = pick(rng, [np.nan, np.inf, -np.inf])
        if is_plain or rng.random() < 0.5:
            return sw.asarray(values, device=device, copy=True)
        return scatter(rng, values, device).array

    x, y = draw(*batch, rows, length), draw(*batch, rows, length)
    t, r = draw(*batch, length, rows), draw(*batch, rows, 1)
    c, centres = (
        draw(*batch, 1, length),
        draw(pick(rng, [1, 3, 10 if length < 2000 else 2]), length),
    )
    y = pick(rng, [y, y, y, y, x, x[..., ::-1, :], t.mT])
    return [x, y, t, pick(rng, [r, r, r, r, x[..., :1]]), c, centres]


def observe(program, seed, device):
    """The results and the arguments after each of two calls."""
    arguments, observed = random_arguments(np.random.default_rng(seed), device), []
    for scale in (0.3, -1.7):
        observed += [np.array(x) for x in [*program(*arguments, scale), *arguments]]
    return observed


@pytest.mark.parametrize("batch", range(2))
def test_fused_equals_eager(batch, device, rng, scale):
    cases = {"local-task": 150, "local-sync": 50}.get(device.properties["driver"], 2)
    for _ in range(cases * scale):
        seed = int(rng.integers(2**32))
        source, scope = random_program(random.Random(seed)), dict(globals())
        exec(source, scope)
        eager = observe(scope["program"], seed, device)
        fused = observe(sw.fuse(scope["program"]), seed, device)
        for number, (actual, expected) in enumerate(zip(fused, eager, strict=True)):
            note = f"seed {seed}, value {number} of shape {expected.shape} of\n{source}"
            assert_same(actual, expected, note)
