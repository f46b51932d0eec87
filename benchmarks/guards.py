"""What a fused call pays to find its trace, without Python state and with a deep model's."""

from functools import partial

import stridewise as sw
from arena import Arena
from report import Table
from timing import Job, median_times

CALLS_IN_ROW = 1000
LAYERS, BATCH, WIDTH = 100, 32, 256


def scale_and_shift(x: sw.Array, y: sw.Array, rate: float) -> sw.Array:
    return sw.abs(x) * rate + y


class Layer:
    def __init__(self, device: sw.Device, seed: int) -> None:
        normal = partial(sw.random_normal, dtype=sw.float32, device=device, seed=seed)
        self.weight, self.bias = normal((WIDTH, WIDTH)) / WIDTH, normal(WIDTH)
        self.gain, self.epsilon, self.training = normal(WIDTH), 1e-5, False

    def __call__(self, x: sw.Array, computes: bool) -> sw.Array:
        if not computes:  # The guards cover all that the code names, whichever branch it takes.
            return x
        y = x * self.gain / sw.sqrt(sw.mean(x * x, axis=1, keepdims=True) + self.epsilon)
        return x + sw.tanh(y @ self.weight + self.bias) * (0.9 if self.training else 1)


class Model:
    def __init__(self, device: sw.Device) -> None:
        self.layers = [Layer(device, seed) for seed in range(LAYERS)]

    @sw.fuse
    def __call__(self, x: sw.Array, computes: bool) -> sw.Array:
        for layer in self.layers:
            x = layer(x, computes)
        return x


def measure(arena: Arena) -> list[Table]:
    """the cost of a fused call on 16 elements, and the guards' share of a 100-layer model's step"""
    table = Table("fused calls")
    for device in arena.devices:

        def job(call: partial[sw.Array], device: sw.Device = device) -> Job:
            return Job(call, lambda _: sw.synchronize(device), "ours")

        small = sw.ones(16, sw.float32, device=device)
        model, x = Model(device), sw.ones((BATCH, WIDTH), sw.float32, device=device)
        brief = {
            "a call without state": job(partial(sw.fuse(scale_and_shift), small, small + 1, 0.5)),
            "the model's guards": job(partial(model, x, False)),
        }
        times = median_times(brief, arena.rounds, CALLS_IN_ROW)
        times |= median_times({"the model's step": job(partial(model, x, True))}, arena.rounds)
        for row, seconds in times.items():
            table.put(row, device.name, seconds, "seconds")
        share = times["the model's guards"] / times["the model's step"]
        table.put("guards / step", f"share on {device.name}", share, "share")
    return [table]
