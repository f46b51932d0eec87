"""The sentence encoder of examples/ beside the same model in PyTorch.

A run goes from token numbers on the host to vectors on the host. The weights and the tokens are
random, which costs the same time as real ones and needs no download.
"""

import runpy
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

import stridewise as sw
from arena import Arena
from contestants import no_wait
from report import Table
from timing import Job, median_times
from workloads import Array, Shape

EXAMPLE = Path(__file__).parents[1] / "examples/sentence_encoder.py"
# Those of all-MiniLM-L6-v2.
WORDS, POSITIONS, WIDTH, INNER, HEADS, LAYERS, EPSILON = 30522, 512, 384, 1536, 12, 6, 1e-12
TOLERANCE = 1e-5  # between the elements of two vectors of length 1

type Weights = dict[str, NDArray[np.float32]]
type Model = Callable[[NDArray[np.int32], NDArray[np.bool_]], NDArray[np.float32]]


def random_weights(rng: np.random.Generator) -> list[Weights]:
    """The embeddings', and then each layer's."""

    def draw(shape: Shape) -> NDArray[np.float32]:
        return (rng.random(shape, np.float32) - np.float32(0.5)) * np.float32(0.2)

    def norm(name: str) -> Weights:
        return {f"{name}.weight": draw((WIDTH,)) + np.float32(1), f"{name}.bias": draw((WIDTH,))}

    def layer() -> Weights:
        square = ["self.query", "self.key", "self.value", "output.dense"]
        shapes = {f"attention.{name}": (WIDTH, WIDTH) for name in square}
        shapes |= {"intermediate.dense": (INNER, WIDTH), "output.dense": (WIDTH, INNER)}
        weights = norm("attention.output.LayerNorm") | norm("output.LayerNorm")
        for name, shape in shapes.items():
            weights |= {f"{name}.weight": draw(shape), f"{name}.bias": draw(shape[:1])}
        return weights

    counts = {"word": WORDS, "position": POSITIONS, "token_type": 2}
    tables = {f"{name}_embeddings.weight": draw((n, WIDTH)) for name, n in counts.items()}
    return [tables | norm("LayerNorm"), *(layer() for _ in range(LAYERS))]


def our_model(weights: list[Weights], device: sw.Device) -> Model:
    # The example needs these two only to download the model and to split text.
    with mock.patch.dict(sys.modules, huggingface_hub=mock.Mock(), tokenizers=mock.Mock()):
        example = runpy.run_path(str(EXAMPLE))
    upload = partial(sw.asarray, device=device)
    embeddings, *layers = ({k: upload(v, copy=True) for k, v in w.items()} for w in weights)

    def encode(tokens: NDArray[np.int32], mask: NDArray[np.bool_]) -> NDArray[np.float32]:
        kept = upload(mask)
        x = example["embed"](upload(tokens), embeddings, EPSILON)
        for w in layers:
            x = example["layer"](x, kept, w, HEADS, EPSILON)
        return np.asarray(example["pool"](x, kept))

    return encode


def torch_model(weights: list[Weights], upload: Callable[[NDArray[Any]], Array]) -> Model:
    import torch
    from torch.nn import functional

    torch.set_float32_matmul_precision("highest")
    embeddings, *layers = ({k: upload(v) for k, v in w.items()} for w in weights)

    def linear(x: Array, w: dict[str, Array], name: str) -> Array:
        return functional.linear(x, w[f"{name}.weight"], w[f"{name}.bias"])

    def norm(x: Array, w: dict[str, Array], name: str) -> Array:
        return functional.layer_norm(x, (WIDTH,), w[f"{name}.weight"], w[f"{name}.bias"], EPSILON)

    def layer(x: Array, kept: Array, w: dict[str, Array]) -> Array:
        heads = (
            linear(x, w, f"attention.self.{name}").unflatten(2, (HEADS, -1)).transpose(1, 2)
            for name in ("query", "key", "value")
        )
        mixed = functional.scaled_dot_product_attention(*heads, attn_mask=kept[:, None, None, :])
        x = x + linear(mixed.transpose(1, 2).flatten(2), w, "attention.output.dense")
        x = norm(x, w, "attention.output.LayerNorm")
        x = x + linear(functional.gelu(linear(x, w, "intermediate.dense")), w, "output.dense")
        return norm(x, w, "output.LayerNorm")

    def encode(tokens: NDArray[np.int32], mask: NDArray[np.bool_]) -> NDArray[np.float32]:
        with torch.inference_mode():
            kept = upload(mask)
            x = functional.embedding(upload(tokens), embeddings["word_embeddings.weight"])
            x = x + embeddings["token_type_embeddings.weight"][0]
            x = x + embeddings["position_embeddings.weight"][: tokens.shape[1]]
            x = norm(x, embeddings, "LayerNorm")
            for w in layers:
                x = layer(x, kept, w)
            return np.asarray(functional.normalize((x * kept[:, :, None]).sum(1)).cpu())

    return encode


def measure(arena: Arena) -> list[Table]:
    """the sentence encoder of examples/ against PyTorch, on a short and a large batch"""
    table = Table("sentence encoder")
    if "PyTorch" not in arena.peers:
        table.notes.append("Skipped, since only PyTorch can check it")
        return [table]
    rng = np.random.default_rng(0)
    weights = random_weights(rng)
    models = {device.name: our_model(weights, device) for device in arena.devices}
    models["PyTorch"] = torch_model(weights, arena.peers["PyTorch"].upload)
    for batch, length in [(4, 16), (max(arena.side // 128, 1), min(arena.side, 128))]:
        row = f"{batch} x {length} tokens"
        tokens = rng.integers(WORDS, size=(batch, length), dtype=np.int32)
        mask = np.arange(length) <= rng.integers(length // 2, length, size=(batch, 1))
        expected = models["PyTorch"](tokens, mask)
        for name in arena.ours:
            if not (error := np.abs(models[name](tokens, mask) - expected).max()) <= TOLERANCE:
                table.faults.append(f"{row}: {name} differs from PyTorch by {error:.1e}")
        jobs = {
            name: Job(partial(model, tokens, mask), no_wait, arena.everyone[name].pool)
            for name, model in models.items()
        }
        table.put_race(row, median_times(jobs, arena.rounds), arena.ours, ["PyTorch"])
    return [table]
