"""Times whole loops beside JAX's, and checks their results against NumPy in float64.

Both libraries run the same function, compiled whole. The speed is JAX's time over ours. Jacobi's
number of steps is an argument, or else fixed in the function, where JAX has a faster loop.
"""

import argparse
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

import contestants
import stridewise as sw
from arena import is_gpu
from contestants import Contestant
from timing import median_times
from workloads import Array, Namespace

TOLERANCE = 1e-3  # of the largest element
CG_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Case:
    name: str
    compute: Callable[..., tuple[Array, Array]]  # gives a result and the number of steps
    arrays: tuple[np.ndarray, ...]
    integers: tuple[int, ...] = ()  # further arguments


def put(x: Array, index: slice, values: Array) -> Array:
    x[index] = values
    return x


def plain_fori_loop(start: int, stop: int, body: Callable[..., Any], state: Any) -> Any:
    for i in range(start, stop):
        state = body(i, state)
    return state


def plain_while_loop(keep_going: Callable[..., Any], body: Callable[..., Any], state: Any) -> Any:
    while keep_going(state):
        state = body(state)
    return state


def with_loops(xp: Namespace) -> Namespace:
    """The names that the cases use. JAX spells a write as a new array, but does it in place."""
    common = {name: getattr(xp, name) for name in ("copy", "sum", "zeros_like")}
    if xp is np:
        return SimpleNamespace(
            **common, put=put, fori_loop=plain_fori_loop, while_loop=plain_while_loop
        )
    if xp is sw:
        return SimpleNamespace(**common, put=put, fori_loop=sw.fori_loop, while_loop=sw.while_loop)
    from jax import lax

    return SimpleNamespace(
        **common,
        put=lambda x, index, values: x.at[index].set(values),
        fori_loop=lax.fori_loop,
        while_loop=lax.while_loop,
    )


def jacobi(xp: Namespace, a: Array, b: Array, steps: int) -> tuple[Array, int]:
    """PolyBench's jacobi-1d, with two sweeps to a step."""

    def sweep(source: Array, target: Array) -> Array:
        return xp.put(target, slice(1, -1), (source[:-2] + source[1:-1] + source[2:]) * (1 / 3))

    def step(_: Array, state: tuple[Array, Array]) -> tuple[Array, Array]:
        b = sweep(*state)
        return sweep(b, state[0]), b

    return xp.fori_loop(0, steps, step, (xp.copy(a), xp.copy(b)))[0], steps


def conjugate_gradients(xp: Namespace, a: Array, b: Array) -> tuple[Array, Array]:
    limit = CG_TOLERANCE**2 * xp.sum(b * b)

    def improve(state: tuple[Array, ...]) -> tuple[Array, ...]:
        x, r, p, squared, steps = state
        q = a @ p
        alpha = squared / xp.sum(p * q)
        x, r = x + alpha * p, r - alpha * q
        new_squared = xp.sum(r * r)
        return x, r, r + new_squared / squared * p, new_squared, steps + 1

    first = xp.zeros_like(b), b, b, xp.sum(b * b), 0
    x, *_, steps = xp.while_loop(lambda state: state[3] > limit, improve, first)
    return x, steps


def cases(arguments: argparse.Namespace) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    for length in arguments.lengths:
        vectors = tuple(rng.random((2, length), np.float32))
        yield Case(f"Jacobi, {length}", jacobi, vectors, (arguments.steps,))
        yield Case(f"Jacobi, {length}, fixed", partial(jacobi, steps=arguments.steps), vectors)
    for side in arguments.sides:
        factor = rng.standard_normal((side, side), np.float32)
        matrix = factor @ factor.T / side + np.eye(side, dtype=np.float32) / 50
        yield Case(f"CG, {side}", conjugate_gradients, (matrix, factor[0].copy()))


def compare(case: Case, everyone: dict[str, Contestant], rounds: int) -> bool:
    wide = [x.astype(np.float64) for x in case.arrays]
    exact, _ = case.compute(with_loops(np), *wide, *case.integers)
    jobs, steps, right = {}, {}, {}
    for name, contestant in everyone.items():
        assert contestant.compile is not None
        function = contestant.compile(partial(case.compute, with_loops(contestant.xp)))
        call = partial(function, *map(contestant.upload, case.arrays), *case.integers)
        jobs[name] = contestant.timed(lambda call=call: call()[0])  # type: ignore[misc]
        result, taken = call()
        steps[name] = int(taken)
        right[name] = abs(contestant.download(result) - exact).max() <= TOLERANCE * abs(exact).max()
    times = median_times(jobs, rounds)
    for name, seconds in times.items():
        print(
            f"{case.name:22}{name:13}{steps[name]:7}{1e3 * seconds:10.2f}",
            f"{1e6 * seconds / steps[name]:10.2f}{times['jax.jit'] / seconds:7.2f}",
            "" if right[name] else "WRONG",
            flush=True,
        )
    return all(right.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", nargs="+", default=["local-task"], help="all GPUs, or none")
    parser.add_argument("--steps", type=int, default=10_000, help="of the Jacobi loop")
    parser.add_argument("--lengths", nargs="*", type=int, default=[3200, 32_000], help="for Jacobi")
    parser.add_argument("--sides", nargs="*", type=int, default=[256, 4096], help="for CG")
    parser.add_argument("--repeats", type=int, default=3, help="turns of each contestant")
    arguments = parser.parse_args()
    devices = [sw.Device(name) for name in arguments.device]
    if len(kinds := set(map(is_gpu, devices))) > 1:
        parser.error("a GPU and a CPU have different peers; time them in separate runs")
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    everyone = {device.name: contestants.ours(device.name) for device in devices}
    everyone["jax.jit"] = contestants.jax_jit(kinds.pop())

    for name, contestant in everyone.items():
        print(f"{name}: {contestant.setup}")
    print(f"{'loop':22}{'on':13}{'steps':>7}{'ms':>10}{'µs a step':>11}  speed")
    results = [compare(case, everyone, arguments.repeats) for case in cases(arguments)]
    if not all(results):
        raise SystemExit("some results are wrong")


if __name__ == "__main__":
    main()
