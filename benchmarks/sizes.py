"""What an exported program pays for a new size: the time to plan it, and how often it compiles."""

import argparse
import math
import multiprocessing
import os
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import stridewise as sw
from report import print_table

WIDTH, HEADS = 64, 2


def softmax(x: sw.Array) -> sw.Array:
    e = sw.exp(x - sw.max(x, axis=-1, keepdims=True))
    return e / sw.sum(e, axis=-1, keepdims=True)


def attend(q: sw.Array, x: sw.Array) -> sw.Array:
    return softmax(q @ x.mT * 0.125) @ x


def attention(x: sw.Array) -> sw.Array:
    return attend(x, x)


def causal_attention(x: sw.Array) -> sw.Array:
    positions = sw.arange(x.shape[1], device=x.device)
    return softmax(sw.where(positions[:, None] >= positions, x @ x.mT * 0.125, -math.inf)) @ x


def one_query(x: sw.Array) -> sw.Array:
    return attend(x[:, -1:], x)


def layer_norm(x: sw.Array) -> sw.Array:
    centred = x - sw.mean(x, axis=-1, keepdims=True)
    return centred / sw.sqrt(sw.mean(centred * centred, axis=-1, keepdims=True) + 1e-5)


def mlp(x: sw.Array, weights: list[sw.Array]) -> sw.Array:
    return sw.tanh(x @ weights[0] + weights[1][0]) @ weights[1]


def transformer_block(x: sw.Array, weights: list[sw.Array]) -> sw.Array:
    normed, split = layer_norm(x), (*x.shape[:2], HEADS, WIDTH // HEADS)
    q, k, v = (sw.permute_dims(sw.reshape(normed @ w, split), (0, 2, 1, 3)) for w in weights[2:5])
    mixed = sw.permute_dims(softmax(q @ k.mT * 0.125) @ v, (0, 2, 1, 3))
    x = x + sw.reshape(mixed, x.shape) @ weights[5]
    return x + mlp(layer_norm(x), weights)


def stencil(x: sw.Array) -> sw.Array:
    return x[..., 1:-1] + 0.25 * (x[..., 2:] - 2 * x[..., 1:-1] + x[..., :-2])


def chain(x: sw.Array) -> sw.Array:
    for _ in range(10):
        x = x * 0.5 + 0.25
    return x


def bodies(device: sw.Device) -> dict[str, Callable[[sw.Array], sw.Array]]:
    weights = [sw.full((WIDTH, WIDTH), 1 / WIDTH, sw.float32, device=device) for _ in range(6)]
    return {
        "attention": attention,
        "causal attention": causal_attention,
        "one query": one_query,
        "transformer block": partial(transformer_block, weights=weights),
        "mlp": partial(mlp, weights=weights),
        "layer norm": layer_norm,
        "stencil": stencil,
        "chain": chain,
    }


def export(body: Callable[[sw.Array], sw.Array], device: sw.Device) -> sw.Program:
    return sw.export(body, sw.Spec(("batch", "length", WIDTH), sw.float32), device=device)


def count_ops(body: Callable[[sw.Array], sw.Array], device: sw.Device) -> int:
    """Those of the dumped program that compute arrays, so neither views nor sizes."""
    with tempfile.TemporaryFile("w+") as log:
        stderr = os.dup(2)
        os.dup2(log.fileno(), 2)
        sw.configure("dump", True)
        try:
            export(body, device)
        finally:
            sw.configure("dump", False)
            os.dup2(stderr, 2)
            os.close(stderr)
        log.seek(0)
        program = log.read().split("simplified program")[-1]
    ops = re.findall(r"\) = (\w+)\(", program)
    return sum(op not in ("reshape", "permute_dims", "matrix_transpose") for op in ops)


def seconds_to_plan(body: Callable[[sw.Array], sw.Array], device: sw.Device, rounds: int) -> float:
    """A first call's time on the host beyond a later one's, as the median over 32 short lengths."""
    arrays = [sw.ones((1, length, WIDTH), sw.float32, device=device) for length in range(3, 35)]
    best = [[math.inf, math.inf] for _ in arrays]
    for _ in range(rounds + 1):  # The first round compiles.
        program = export(body, device)
        for x, times in zip(arrays, best, strict=True):
            for call in (0, 1, 1, 1):
                start = time.perf_counter()
                program(x)
                times[call] = min(times[call], time.perf_counter() - start)
                sw.synchronize(device)
    return statistics.median(first - later for first, later in best)


def compiling_lengths(device_name: str, name: str, batch: int, longest: int) -> list[int]:
    """The lengths at which a program makes an executable. It needs a process of its own."""
    device = sw.Device(device_name)
    program = export(bodies(device)[name], device)
    x = sw.ones((batch, longest, WIDTH), sw.float32, device=device)

    def executables() -> int:
        sw.synchronize(device)
        properties: dict[str, Any] = device.properties
        return int(properties["compiled_kernels"] + properties["loaded_kernels"])

    lengths, made = [], executables()
    for length in range(1, longest + 1):
        program(x[:, :length])
        if (now := executables()) > made:
            lengths.append(length)
        made = now
    return lengths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", nargs="+", default=["local-task"])
    parser.add_argument("--programs", nargs="+", help="all by default")
    parser.add_argument("--batch", type=int, default=1, help="for the count of compiles")
    parser.add_argument("--longest", type=int, default=1024, help="the last length to count at")
    parser.add_argument("--rounds", type=int, default=10)
    options = parser.parse_args()
    for device in map(sw.Device, options.device):
        rows = [[device.name, "ops", "us a new size", "us an op", "compiles at lengths"]]
        programs = bodies(device)
        for name in options.programs or programs:
            ops = count_ops(programs[name], device)
            cost = 1e6 * seconds_to_plan(programs[name], device, options.rounds)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
                job = (device.name, name, options.batch, options.longest)
                lengths = child.submit(compiling_lengths, *job).result()
            rows.append([name, str(ops), f"{cost:.1f}", f"{cost / ops:.2f}", str(lengths)])
        print_table(rows)


if __name__ == "__main__":
    main()
