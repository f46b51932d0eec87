"""Random programs over Python state that changes at random: fused against plain."""

import types

import stridewise as sw
from fuse_support import snapshot

# Each kind of place is a global, a cell, an attribute, a slot, an item or part of an argument.
ARRAYS = [
    "A", "cell_a", "obj.a", "obj.inner.a", "slotted.a", "table['a']", "items[0]", "items[1]",
    "arg['a']", "Thing.shared", "module.a",
]  # fmt: skip
NUMBERS = [
    "N", "cell_n", "obj.n", "obj.inner.n", "slotted.n", "table['n']", "table['deep']['n']",
    "items[2]", "arg['n']", "Thing.count", "module.n",
]  # fmt: skip

PROGRAM = """
import types
import numpy as np
import stridewise as sw

def new(value):
    return sw.full(3, value, sw.float32)

class Slotted:
    __slots__ = ("a", "n")

class Thing:
    shared, count = new(1), 1

    def __init__(self, inner=None):
        self.a, self.n, self.inner, self.flag = new(2), 0.5, inner, True

    def act(self, x):
        return x * self.n if self.flag else x - self.a

A, N, obj, slotted = new(3), 2, Thing(Thing()), Slotted()
slotted.a, slotted.n = new(4), 1.5
table = {{"a": new(5), "n": 3, "deep": {{"n": 0.25}}}}
items, log, host = [new(6), new(7), 2.0], [], np.arange(3, dtype=np.float32)
module = types.ModuleType("module")
module.a, module.n = new(8), 1
arg = {{"a": new(9), "n": 0.75}}

def first(x):
    return x + N

def second(x):
    global N
    N = 3 - N
    return x - obj.a

helper = first

def make():
    cell_a, cell_n = new(10), 2.0

    def body(x, dt, arg):
        global A, N
        nonlocal cell_a, cell_n
{body}
        return x

    def changes():
        global A, N, helper, obj, items
        nonlocal cell_a, cell_n
{changes}

    def observe():
        return {everything}

    return body, changes(), observe
"""


def pick(rng, options):
    return options[rng.integers(len(options))]


def statement(rng):
    a, b, n, m = (pick(rng, places) for places in (ARRAYS, ARRAYS, NUMBERS, NUMBERS))
    return pick(
        rng,
        [
            f"x = x + {a} * {n}",
            f"x = x - {n} * dt",
            f"{a} = {b} * 0.5 + x",
            f"{a} += {n}",
            f"{a}, {b} = {b}, {a}",
            f"{a} = x",
            f"{n} += 1",
            f"{n} = {m} * dt",
            f"{n} = 2",
            f"x = x + {a} if {n} > {m} else x * 0.5",
            f"x = x + ({a} is {b})",
            f"x = x + {a}[int({n}) % 3]",
            f"log.append(({n}, {a}.sum()))",
            "x = helper(x)",
            "x = obj.act(x) + obj.inner.act(x)",
            "obj.flag = not obj.flag",
            "x = x + sw.asarray(host)",
            "x = x * float(host[1])",
            "x = x + table.get('extra', 1)",
            "x = x + getattr(obj, 'extra', 1)",
        ],
    )


def change(rng):
    a, b, n = pick(rng, ARRAYS), pick(rng, ARRAYS), pick(rng, NUMBERS)
    value = pick(rng, [0, 1, 2, 0.5, -1.0, 2.0, True])
    return pick(
        rng,
        [
            "pass",
            "pass",
            f"{a} = new({value})",
            f"{a} = {b}",
            f"{a} = {b}[::-1]",
            f"{a} *= 0.5",
            f"{n} = {value}",
            f"{n} = {value}",
            "helper = first if helper is second else second",
            "obj.inner.flag = not obj.inner.flag",
            "obj = Thing(obj.inner)",
            "items = [*items]",
            "log.clear()",
            f"host[1] = {value}",
            f"table['extra'] = obj.extra = {value}",
            "table.pop('extra', None), vars(obj).pop('extra', None)",
        ],
    )


def run(source, decorate, steps):
    module = types.ModuleType("program")
    exec(source, vars(module))
    body, changes, observe = module.make()
    body, seen = decorate(body), []
    for dt, _ in zip(steps, changes, strict=False):
        seen.append(repr(snapshot((body(module.new(1), dt, module.arg), observe()))))
    return body, seen


def test_random_state(rng, scale):
    calls = traces = 0
    everything = ", ".join([*ARRAYS, *NUMBERS, "log", "obj.flag", "host"])
    everything += f", [a is b for a in ({', '.join(ARRAYS)}) for b in ({', '.join(ARRAYS)})]"
    for _ in range(100 * scale):
        steps = rng.choice([0.5, 1.0, -2.0], 16).tolist()
        source = PROGRAM.format(
            body="\n".join(f"        {statement(rng)}" for _ in range(rng.integers(1, 6))),
            changes="\n".join(f"        {change(rng)}\n        yield" for _ in steps),
            everything=everything,
        )
        fused, actual = run(source, sw.fuse, steps)
        assert actual == run(source, lambda body: body, steps)[1], source
        calls, traces = calls + len(steps), traces + fused.cache_info().traces
    assert traces < calls / 2  # Otherwise replays would hardly have been tested.
