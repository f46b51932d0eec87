"""Times a token of examples/export_gpt2.py, from C and from Python, beside eager PyTorch.

The model has the size of distilgpt2 and random weights, which need no download. Each token is read
on the host before the next is computed. All must generate the same ones.
"""

import argparse
import itertools
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

import stridewise as sw

ROOT = Path(__file__).parents[1]
DISTILGPT2 = {
    "vocab_size": 50257,
    "n_positions": 1024,
    "n_embd": 768,
    "n_head": 12,
    "n_layer": 6,
    "layer_norm_epsilon": 1e-5,
}

type Config = dict[str, Any]
type Weights = dict[str, NDArray[np.float32]]


def random_weights(config: Config) -> Weights:
    rng, width = np.random.default_rng(0), config["n_embd"]
    shapes = {"wte": (config["vocab_size"], width), "wpe": (config["n_positions"], width)}
    layer = {
        "ln_1": (width,),
        "attn.c_attn": (width, 3 * width),
        "attn.c_proj": (width, width),
        "ln_2": (width,),
        "mlp.c_fc": (width, 4 * width),
        "mlp.c_proj": (4 * width, width),
    }
    parts = {f"h.{i}.{k}": shape for i in range(config["n_layer"]) for k, shape in layer.items()}
    parts["ln_f"] = (width,)

    def draw(shape: tuple[int, ...]) -> NDArray[np.float32]:
        return (rng.random(shape, np.float32) - np.float32(0.5)) * np.float32(6 / width**0.5)

    weights = {f"{name}.weight": draw(shape) for name, shape in shapes.items()}
    for name, shape in parts.items():
        weights[f"{name}.weight"] = draw(shape) + np.float32("ln_" in name)
        # Larger biases would make the model repeat one token.
        weights[f"{name}.bias"] = draw(shape[-1:]) * np.float32(0.1)
    return weights


def from_pytorch(config: Config, weights: Weights, prompt: list[int], device: str) -> Iterator[int]:
    w = {name: torch.from_numpy(values).to(device) for name, values in weights.items()}
    heads, width = config["n_head"], config["n_embd"]
    shape = (config["n_layer"], 2, 1, heads, config["n_positions"], width // heads)
    cache = torch.zeros(shape, device=device)

    def linear(x: torch.Tensor, name: str) -> torch.Tensor:
        return torch.addmm(w[f"{name}.bias"], x, w[f"{name}.weight"])

    def norm(x: torch.Tensor, name: str) -> torch.Tensor:
        scale, shift = w[f"{name}.weight"], w[f"{name}.bias"]
        return functional.layer_norm(x, (width,), scale, shift, config["layer_norm_epsilon"])

    tokens, start = torch.tensor(prompt, device=device), 0
    while True:
        end = start + len(tokens)
        x = w["wte.weight"][tokens] + w["wpe.weight"][start:end]
        for i, kept in enumerate(cache):
            packed = linear(norm(x, f"h.{i}.ln_1"), f"h.{i}.attn.c_attn")
            packed = packed.view(len(x), 3, 1, heads, -1).permute(1, 2, 3, 0, 4)
            kept[..., start:end, :] = packed[1:]
            keys, values = kept[..., :end, :]
            mixed = functional.scaled_dot_product_attention(
                packed[0], keys, values, is_causal=start == 0
            )
            x = x + linear(mixed[0].transpose(0, 1).flatten(1), f"h.{i}.attn.c_proj")
            inner = linear(norm(x, f"h.{i}.ln_2"), f"h.{i}.mlp.c_fc")
            x = x + linear(functional.gelu(inner, approximate="tanh"), f"h.{i}.mlp.c_proj")
        tokens, start = functional.linear(norm(x[-1:], "ln_f"), w["wte.weight"]).argmax(-1), end
        yield int(tokens)


def from_python(path: Path, prompt: list[int], device: str) -> Iterator[int]:
    model = sw.load(path, device=device)
    token = model["prefill"](sw.asarray(prompt, sw.int32, device=device))
    while True:
        yield token.item()
        token = model["decode"](token)


def from_c(program: Path, path: Path, prompt: list[int], device: str, count: int) -> Iterator[int]:
    command = [str(part) for part in (program, path, device, count, *prompt)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        yield from (int(line) for line in child.stdout or () if line.strip())


def save_model(path: Path, config: Config, weights: Weights, context: int) -> None:
    example = runpy.run_path(str(ROOT / "examples/export_gpt2.py"))
    model = example["Gpt2"](config, {k: sw.asarray(v) for k, v in weights.items()}, context)
    lines = {f"{i}\n": i for i in range(config["vocab_size"])}
    sw.save(path, {**model.export(), "vocabulary": example["spell"](lines)})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", nargs="+", default=["local-task"])
    parser.add_argument("--torch-device", default="cpu")
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--context", type=int, default=256)
    parser.add_argument("--generate", type=Path, default=ROOT / "build/dev/examples/generate")
    options = parser.parse_args()
    torch.set_float32_matmul_precision("highest")
    weights, prompt = random_weights(DISTILGPT2), list(range(100, 116))
    texts = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "gpt2.stridewise")
        save_model(path, DISTILGPT2, weights, options.context)
        runs = {"PyTorch": from_pytorch(DISTILGPT2, weights, prompt, options.torch_device)}
        for device in options.device:
            runs[f"{device} from Python"] = from_python(path, prompt, device)
            runs[f"{device} from C"] = from_c(
                options.generate, path, prompt, device, options.tokens
            )
        for name, run in runs.items():
            with torch.inference_mode():
                stamped = [(i, time.perf_counter()) for i in itertools.islice(run, options.tokens)]
            tokens, times = zip(*stamped, strict=True)
            texts.append(tokens)
            median = statistics.median(b - a for a, b in itertools.pairwise(times))
            verdict = "" if tokens == texts[0] else "  FAILED: its tokens are not PyTorch's"
            print(f"{name:28} {median * 1000:8.3f} ms a token{verdict}")
    return len(set(texts)) - 1


if __name__ == "__main__":
    sys.exit(main())
