"""Times fused functions around concat, stack, pad and roll, and those ops alone.

The cost model in core/compiler/fusion/join_cost.cc is fitted to these cases. Run this before and
after a change to it.
"""

import argparse
import math
from collections.abc import Callable, Iterator
from functools import partial

import stridewise as sw
from timing import Job, median_times

type Case = tuple[str, Callable[..., sw.Array], list[tuple[int, ...]]]


def rotary(x: sw.Array, sin: sw.Array, cos: sw.Array) -> sw.Array:
    half = x.shape[-1] // 2
    return sw.concat([-x[..., half:], x[..., :half]], axis=-1) * sin + x * cos


def stencil(x: sw.Array, mode: str = "constant") -> sw.Array:
    p = sw.pad(x * 2, 1, mode)
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * p[1:-1, 1:-1]


def rolls(x: sw.Array) -> sw.Array:
    u = x * 2
    return sw.roll(u, 1, 0) + sw.roll(u, -1, 0) + sw.roll(u, 1, 1) + sw.roll(u, -1, 1)


def fused_cases(n: int) -> Iterator[Case]:
    side = math.isqrt(n)
    halves: list[tuple[int, ...]] = [(n // 2,)] * 2
    eighths: list[tuple[int, ...]] = [(n // 8,)] * 8
    yield "sum", lambda a, b: sw.sum(sw.exp(sw.concat([a * 2, b + 1]))), halves
    yield "sum of 8", lambda *parts: sw.sum(sw.concat([x * 2 for x in parts])), eighths
    yield "costly sum", lambda a, b: sw.sum(sw.concat([sw.exp(a), sw.tanh(b)])), halves
    yield "costly map", lambda a, b: sw.concat([sw.exp(a), sw.tanh(b)]) + 1, halves
    yield "map of 8", lambda *parts: sw.concat([x * 2 for x in parts]) + 1, eighths
    yield "row sums", lambda a, b: sw.sum(sw.concat([a, b], 1), 1), [(n // 512, 256)] * 2
    for width in (16, 64, 512):
        table = (4096 // width, width)
        yield f"rotary {width}", rotary, [(n // 4096, *table), table, table]
    yield "broadcast", lambda x, c: x * sw.concat([c, c], 1), [(n // 4096, 64, 64), (64, 32)]
    yield "stencil", stencil, [(side, side)]
    yield "edge stencil", partial(stencil, mode="edge"), [(side, side)]
    yield "narrow stencil", stencil, [(n // 32, 32)]
    yield "rolls", rolls, [(side, side)]
    yield "columns", lambda a, b: sw.stack([a, b], -1) * 2, halves
    yield "transposed", lambda a, b: sw.concat([a.T, b]) * 2, [(side, side // 2), (side // 2, side)]


def cases(n: int) -> Iterator[Case]:
    """Of about n elements each."""
    for name, body, shapes in fused_cases(n):
        yield name, sw.fuse(body), shapes
    side = math.isqrt(n)
    yield "eager concat", lambda a, b: sw.concat([a, b]), [(n // 2,)] * 2
    yield "eager pad", lambda x: sw.pad(x, 1), [(side, side)]
    yield "eager roll", lambda x: sw.roll(x, 1, 1), [(side, side)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="local-task")
    parser.add_argument("--powers", nargs="+", type=int, default=[12, 18, 24], help="12 or more")
    parser.add_argument("--repeats", type=int, default=2, help="turns of each case")
    arguments = parser.parse_args()
    device = sw.Device(arguments.device)
    calls = 20 if device.properties["type"] == "gpu" else 1
    rows: dict[str, str] = {}
    for power in arguments.powers:
        for name, function, shapes in cases(1 << power):
            arrays = [sw.ones(shape, sw.float32, device=device) for shape in shapes]
            job = Job(partial(function, *arrays), lambda _: sw.synchronize(device))
            seconds = median_times({name: job}, arguments.repeats, calls)[name]
            rows[name] = f"{rows.get(name, '')}{1e6 * seconds:12.1f}"
    print(f"{device.name}: {device.properties['description']}")
    print(f"{'µs, elements':16}" + "".join(f"{1 << power:12}" for power in arguments.powers))
    for name, row in rows.items():
        print(f"{name:16}{row}")


if __name__ == "__main__":
    main()
