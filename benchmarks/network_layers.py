"""Products, the layers of neural networks and ResNet-18, beside eager PyTorch."""

import math
import runpy
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

import resnet_torch
import stridewise as sw
from arena import Arena
from report import Table
from timing import median_times
from workloads import Array, Shape

EXAMPLE = Path(__file__).parents[1] / "examples/resnet.py"
STREAM_CALLS = 10
TOLERANCES = {"float16": 2e-2, "float32": 1e-4, "float64": 1e-12}  # beside the largest element

type Function = Callable[..., Array]


@dataclass
class Case:
    name: str
    dtype: str
    inputs: list[NDArray[Any]]
    ours: Function
    theirs: Function
    # This gives our function its arguments once, before it is timed.
    prepare: Callable[..., tuple[Any, ...]] = lambda *arrays: arrays


def draw(dtype: str, *shapes: Shape) -> list[NDArray[Any]]:
    rng = np.random.default_rng(0)
    return [(rng.random(shape, np.float32) - 0.5).astype(dtype) for shape in shapes]


def products(side: int, dtypes: list[str]) -> Iterator[Case]:
    import torch
    from torch.nn import functional

    for dtype in [*dtypes, "float64"]:
        for n in (side // 8, side // 2, (side * 3 // 8) | 1):
            yield Case(f"matmul {n}", dtype, draw(dtype, (n, n), (n, n)), sw.matmul, torch.matmul)

    def layer(x: Array, w: Array, bias: Array) -> Array:
        y = x @ w.T + bias
        return 0.5 * y * (1 + sw.erf(y * math.sqrt(0.5)))

    for dtype in dtypes:
        inputs = draw(dtype, (side // 2, 768), (3072, 768), (3072,))
        theirs = lambda *arrays: functional.gelu(functional.linear(*arrays))  # noqa: E731
        yield Case("linear, bias and GELU", dtype, inputs, layer, theirs)


def narrow_weights(side: int) -> Iterator[Case]:
    """PyTorch has the weights expanded to float32 beforehand."""
    rng = np.random.default_rng(0)
    n, groups = 2 * side, side // 128
    codes = rng.integers(-128, 128, (n, side), np.int8)
    (scales,) = draw("float32", (n, groups))
    nibbles = np.stack([codes << 4 >> 4, codes >> 4], -1).reshape(n, -1)

    def expand(weights: NDArray[Any]) -> Any:
        return (weights.reshape(n, groups, -1) * scales[..., None]).reshape(n, -1)

    forms: dict[str, tuple[list[NDArray[Any]], NDArray[Any], Function]] = {
        "float16": ([codes.astype(np.float16)], codes.astype(np.float32), lambda x, w: x @ w.T),
        "8-bit": ([codes, scales], expand(codes), sw.quantized_matmul),
        "4-bit": ([codes, scales], expand(nibbles), partial(sw.quantized_matmul, bits=4)),
    }
    for kind, (stored, expanded, ours) in forms.items():
        for rows in (1, 4):
            inputs = [expanded, *draw("float32", (rows, expanded.shape[1])), *stored]
            name = f"{rows} x {kind} weights of {stored[0].nbytes >> 20} MiB"
            yield Case(name, "float32", inputs, ours, lambda w, x, *_: x @ w.T, lambda _, *a: a)


def attention(side: int, dtypes: list[str]) -> Iterator[Case]:
    from torch.nn.functional import scaled_dot_product_attention as theirs

    heads = (max(side // 2048, 1), 12, side // 4, 64)
    cache = (4, 8, 2 * side, 128)
    for dtype in dtypes:
        inputs = draw(dtype, heads, heads, heads)
        yield Case("attention", dtype, inputs, sw.attention, theirs)
        causal = partial(sw.attention, causal=True), partial(theirs, is_causal=True)
        yield Case("causal attention", dtype, inputs, *causal)
        inputs = draw(dtype, (4, 32, 1, 128), cache, cache)
        yield Case("one query", dtype, inputs, sw.attention, partial(theirs, enable_gqa=True))


def windows(batch: int, dtypes: list[str]) -> Iterator[Case]:
    from torch.nn import functional

    image = (batch, 64, 56, 56)
    layers: dict[str, tuple[Shape, Function, dict[str, Any]]] = {
        "3 x 3 convolution": ((64, 64, 3, 3), functional.conv2d, {"padding": 1}),
        "depthwise": ((64, 1, 3, 3), functional.conv2d, {"padding": 1, "groups": 64}),
        "transposed": ((64, 32, 4, 4), functional.conv_transpose2d, {"stride": 2, "padding": 1}),
    }
    for dtype in dtypes:
        for name, (filters, theirs, options) in layers.items():
            ours = partial(sw.conv, transposed=name == "transposed", **options)
            yield Case(name, dtype, draw(dtype, image, filters), ours, partial(theirs, **options))
        window: dict[str, Any] = {"kernel_size": 3, "stride": 2, "padding": 1}
        pools = partial(sw.max_pool, **window), partial(functional.max_pool2d, **window)
        yield Case("max pooling", dtype, draw(dtype, (batch, 64, 112, 112)), *pools)


def resnet(batch: int, dtype: str) -> Case:
    with mock.patch.dict(sys.modules, huggingface_hub=mock.Mock(), PIL=mock.Mock()):
        example = runpy.run_path(str(EXAMPLE))
    shapes = resnet_torch.shapes()
    weights = [
        w + 1 if w.ndim == 1 else w * (3 / math.sqrt(w[0].size))
        for w in draw(dtype, *shapes.values())
    ]

    def named(arrays: tuple[Array, ...]) -> dict[str, Array]:
        return dict(zip(shapes, arrays, strict=True))

    return Case(
        f"ResNet-18 at batch {batch}",
        dtype,
        [*draw(dtype, (batch, 3, 224, 224)), *weights],
        example["classify"].__wrapped__,
        lambda images, *w: resnet_torch.classify(images, named(w)),
        lambda images, *w: (images, example["fold_norms"](named(w))),
    )


def cases(arena: Arena) -> Iterator[Case]:
    dtypes = ["float32", "float16"] if arena.gpu else ["float32"]
    batch = max(arena.side // (256 if arena.gpu else 512), 1)
    side = max(arena.side // 128, 1) * 128
    yield from products(side, dtypes)
    yield from narrow_weights(side)
    yield from attention(side, dtypes)
    yield from windows(batch, dtypes)
    yield from (resnet(batch, dtype) for dtype in dtypes)


def race(case: Case, table: Table, arena: Arena) -> None:
    row, peer = f"{case.name}, {case.dtype}", arena.peers["PyTorch"]
    jobs = {"PyTorch": peer.timed(partial(case.theirs, *map(peer.upload, case.inputs)))}
    expected = peer.download(jobs["PyTorch"].call())
    for name, ours in arena.ours.items():
        arguments = case.prepare(*map(ours.upload, case.inputs))
        jobs[name] = ours.timed(partial(sw.fuse(case.ours), *arguments))
        error = np.abs(ours.download(jobs[name].call()) - expected).max() / np.abs(expected).max()
        if not error <= TOLERANCES[case.dtype]:
            table.faults.append(f"{row}: {name} differs from PyTorch by {error:.1e}")
    times = median_times(jobs, arena.rounds, STREAM_CALLS if arena.gpu else 1)
    table.put_race(row, times, arena.ours, ["PyTorch"])


def measure(arena: Arena) -> list[Table]:
    """products, attention, convolutions and ResNet-18 against eager PyTorch; a GPU's in a stream"""
    table = Table("layers")
    if "PyTorch" not in arena.peers:
        table.notes.append("Skipped, since only PyTorch can check it")
        return [table]
    import torch

    torch.backends.cudnn.allow_tf32 = False  # Its convolutions would not be true float32.
    for case in cases(arena):
        print(f"Timing {case.name}, {case.dtype}", file=sys.stderr)
        race(case, table, arena)
    return [table]
