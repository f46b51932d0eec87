"""What a replayed plan costs the host for each of its dispatches, as in a model's decoding step.

The arrays are so small that the cost of a dispatch outweighs its arithmetic. Each call gets the
last one's result and makes a new one. Its floats reach every layer, so where they change, a driver
can reuse nothing that holds them.
"""

import itertools
import statistics
import time
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

import stridewise as sw
from arena import Arena
from report import Table
from timing import settle

WIDTH = 16
DISPATCH_COUNTS = (10, 160, 2000)  # roughly, since devices fuse differently
DISPATCHES_IN_ROW = 4020  # too few for back-pressure, so that the host never waits for a GPU
RUNS_PER_ROUND = 5

type Layer = tuple[Any, Any, Any]


def make_layers(depth: int) -> list[Layer]:
    rng = np.random.default_rng(0)

    def weights(*shape: int) -> Any:
        return rng.standard_normal(shape, np.float32) / WIDTH

    return [(weights(WIDTH, WIDTH), weights(WIDTH), weights(WIDTH, WIDTH)) for _ in range(depth)]


def step(xp: ModuleType, layers: list[Layer], x: Any, rate: float) -> Any:
    for up, bias, down in layers:
        y = x / xp.sqrt(xp.mean(x * x, axis=1, keepdims=True) + 1e-5)
        x = x + (xp.maximum(y @ up + bias, 0) @ down) * rate
    return x


class Decoder:
    def __init__(self, device: sw.Device, depth: int) -> None:
        self.device, self.host_layers = device, make_layers(depth)
        layers = [
            (self.upload(up), self.upload(bias), self.upload(down))
            for up, bias, down in self.host_layers
        ]
        self.step = sw.fuse(lambda x, rate: step(sw, layers, x, rate))
        self.start = np.linspace(-1, 1, WIDTH, dtype=np.float32)[None]
        self.dispatches = len(sw.explain(self.step, self.upload(self.start), 0.5))

    def upload(self, values: Any) -> sw.Array:
        return sw.asarray(values, device=self.device, copy=True)

    def is_right(self) -> bool:
        x, expected = self.upload(self.start), np.float64(self.start)
        for rate in (0.5, 0.25, 0.125):
            x, expected = self.step(x, rate), step(np, self.host_layers, expected, rate)
        return np.allclose(np.asarray(x), expected, rtol=1e-3, atol=1e-3)

    def run(self, rates: Iterator[float]) -> tuple[float, float]:
        """Seconds per dispatch until the last call returns, and until its work has ended."""
        calls = DISPATCHES_IN_ROW // self.dispatches
        x, call, chosen = self.upload(self.start), self.step, list(itertools.islice(rates, calls))
        sw.synchronize(self.device)
        start = time.perf_counter()
        for rate in chosen:
            x = call(x, rate)
        returned = time.perf_counter()
        sw.synchronize(self.device)
        count = calls * self.dispatches
        return (returned - start) / count, (time.perf_counter() - start) / count


def measure(arena: Arena) -> list[Table]:
    """the host's time per dispatch in a stream of calls, for plans of 10 to 2,000 small ones"""
    table = Table("replay, per dispatch")
    floats = {"changing": (1 / n for n in itertools.count(2)), "steady": itertools.repeat(0.5)}
    for device, count in itertools.product(arena.devices, DISPATCH_COUNTS):
        depth = round(count / (Decoder(device, 2).dispatches - Decoder(device, 1).dispatches))
        decoder = Decoder(device, depth)
        if not decoder.is_right():
            table.faults.append(f"{depth} layers: {device.name} is inaccurate")
        settle()
        for kind, rates in floats.items():
            runs = [decoder.run(rates) for _ in range(arena.rounds * RUNS_PER_ROUND)]
            host, whole = map(statistics.median, zip(*runs, strict=True))
            row = f"about {count} dispatches, {kind} floats"
            table.put(row, device.name, host, "seconds")
            if not device.name.startswith("local-"):
                table.put(row, f"{device.name} with its work", whole, "seconds")
    return [table]
