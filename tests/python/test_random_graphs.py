"""Random programs give the same bits fused as they do op by op, in results and in memory."""

import random

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, pick, random_twin

# Only exact reductions: the order of a float sum may differ once it is fused.
EXPRESSIONS = [
    "{a} + {b}",
    "{a} - {b}",
    "{a} * {b} + {c}",
    "{a} * scale",
    "{a} / (sw.abs({b}) + 1)",
    "sw.where({a} < {b}, {c}, 2)",
    "sw.tanh({a})",
    "sw.sqrt(sw.abs({a}))",
    "sw.astype({a}, sw.float32)",
    "sw.astype({a}, sw.int32)",
    "sw.copy({a})",
    "{a}.T",
    "{a}[::-1]",
    "{a}[:, ::-1]",
    "{a}[1] - {b}",
    "{a}[:, 2, None] * {b}",
    "{a}[-1, 0] + {b}",
    "sw.reshape(sw.reshape({a}, -1, copy=True)[::-1], {a}.shape, copy=True)",
    "sw.broadcast_to({a}[0], {b}.shape) + 1",
    "sw.ones({a}.shape, {a}.dtype, device={a}.device)",
    "{a} - (sw.max({b}, axis=1, keepdims=True) + 0)",
    "{a} + (sw.min({b} * {c}) + 0)",
    "{a} + sw.sum({b} > {c}, axis=0)",
    "{a} * sw.argmax({b}, axis=0)",
]
WRITES = [
    "{a} += sw.astype({b}, {a}.dtype, copy=False)",
    "{a}[1:] = sw.astype({b}, {a}.dtype, copy=False)[:-1]",
    "{a}[::2, 1] = 3",
    "{a}[:, 1:-1] *= 2",
    "{a}[...] = {a}.T",
    "sw.negative({a}[::-1], out={a})",
    "sw.sum({b} > 0, axis=1, dtype={a}.dtype, out={a}[0])",
]


def random_program(generator):
    """The source of a function of square matrices x and y and a float, which also uses `held`."""
    names, lines = ["x", "y", "held"], []
    for number in range(generator.randint(3, 10)):
        operands = {key: generator.choice(names + names[-2:]) for key in "abc"}
        if generator.random() < 0.25:
            lines.append(generator.choice(WRITES).format(**operands))
        else:
            lines.append(f"v{number} = {generator.choice(EXPRESSIONS).format(**operands)}")
            names.append(f"v{number}")
    results = [names[-1], *generator.choices(names, k=generator.randint(0, 2))]
    return "\n    ".join(
        ["def program(x, y, scale):", "global held", *lines, f"return [{', '.join(results)}]"]
    )


def run(source, seed, device, wrap):
    """Calls the program twice on inputs drawn from `seed`, and returns all that can be observed."""
    rng = np.random.default_rng(seed)
    side = pick(rng, [3, 8, 17, 70])
    dtypes = [pick(rng, ["float32", "float32", "float64", "int32", "int8"]) for _ in range(3)]
    twins = [random_twin(rng, (side, side), dtype, device) for dtype in dtypes]
    x, y, held = (twin.array for twin in twins)
    y = pick(rng, [y, y, y, y, x, x.T, held, held[::-1]])
    scope = {"sw": sw, "held": held}
    exec(source, scope)
    program = wrap(scope["program"])
    observed = []
    for scale in (0.3, -1.7):
        observed += [np.array(result) for result in program(x, y, scale)]
        observed += [np.array(twin.array) for twin in twins]
        # An eager `held += ...` rebinds the name to the same array; a traced one must too.
        assert scope["held"] is held
    return observed


@pytest.mark.parametrize("batch", range(4))
def test_fused_equals_eager(batch, device, rng, rounds):
    for _ in rounds(5):
        seed = int(rng.integers(2**32))
        source = random_program(random.Random(seed))
        eager, fused = run(source, seed, device, lambda f: f), run(source, seed, device, sw.fuse)
        for number, (actual, expected) in enumerate(zip(fused, eager, strict=True)):
            assert_same(actual, expected, f"seed {seed}, value {number} of\n{source}")
