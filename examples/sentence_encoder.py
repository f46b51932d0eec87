"""Ranks sentences by their likeness to the first, with the all-MiniLM-L6-v2 sentence encoder.

The model is a BERT of six layers, whose tokens' states are averaged. Its 90 MB are downloaded
once, unless --model names a folder. This needs the packages huggingface_hub and tokenizers.
"""

import argparse
import json
import math
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import stridewise as sw

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256
SENTENCES = [
    "A cat sleeps on the sofa.",
    "Interest rates rose again.",
    "The kitten is napping.",
    "A dog runs in the park.",
]

type Weights = dict[str, sw.Array]


def find_file(model: str, name: str) -> str:
    return str(Path(model, name) if Path(model).is_dir() else hf_hub_download(model, name))


def part(weights: Weights, prefix: str) -> Weights:
    return {key.removeprefix(prefix): w for key, w in weights.items() if key.startswith(prefix)}


def linear(x: sw.Array, w: Weights, name: str) -> sw.Array:
    return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]


def layer_norm(x: sw.Array, w: Weights, name: str, epsilon: float) -> sw.Array:
    centred = x - sw.mean(x, axis=-1, keepdims=True)
    deviation = sw.sqrt(sw.mean(centred * centred, axis=-1, keepdims=True) + epsilon)
    return centred / deviation * w[f"{name}.weight"] + w[f"{name}.bias"]


def gelu(x: sw.Array) -> sw.Array:
    return 0.5 * x * (1 + sw.erf(x / math.sqrt(2)))


def attend(x: sw.Array, mask: sw.Array, w: Weights, heads: int) -> sw.Array:
    batch, length, _ = x.shape
    query, key, value = (
        linear(x, w, f"attention.self.{name}").reshape(batch, length, heads, -1).swapaxes(1, 2)
        for name in ("query", "key", "value")
    )
    mixed = sw.attention(query, key, value, mask[:, None, None, :])
    return mixed.swapaxes(1, 2).reshape(x.shape)


@sw.fuse
def embed(tokens: sw.Array, w: Weights, epsilon: float) -> sw.Array:
    x = w["word_embeddings.weight"][tokens] + w["token_type_embeddings.weight"][0]
    x = x + w["position_embeddings.weight"][: tokens.shape[1]]
    return layer_norm(x, w, "LayerNorm", epsilon)


@sw.fuse  # The weights are arguments, so all layers share one trace.
def layer(x: sw.Array, mask: sw.Array, w: Weights, heads: int, epsilon: float) -> sw.Array:
    x = x + linear(attend(x, mask, w, heads), w, "attention.output.dense")
    x = layer_norm(x, w, "attention.output.LayerNorm", epsilon)
    x = x + linear(gelu(linear(x, w, "intermediate.dense")), w, "output.dense")
    return layer_norm(x, w, "output.LayerNorm", epsilon)


@sw.fuse
def pool(x: sw.Array, mask: sw.Array) -> sw.Array:
    total = sw.sum(sw.where(mask[:, :, None], x, 0), axis=1)
    return total / sw.sqrt(sw.sum(total * total, axis=1, keepdims=True))


class Encoder:
    def __init__(self, model: str, device: sw.Device) -> None:
        self.device = device
        self.config = json.loads(Path(find_file(model, "config.json")).read_text())
        self.tokenizer = Tokenizer.from_file(find_file(model, "tokenizer.json"))
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.enable_padding()
        weights = sw.load(find_file(model, "model.safetensors"), device=device)
        self.embeddings = part(weights, "embeddings.")
        count = self.config["num_hidden_layers"]
        self.layers = [part(weights, f"encoder.layer.{i}.") for i in range(count)]

    def states(self, sentences: list[str]) -> tuple[sw.Array, sw.Array]:
        """Each token's last state, and a mask that is false for padding."""
        batch = self.tokenizer.encode_batch(sentences)
        tokens = sw.asarray([item.ids for item in batch], sw.int32, device=self.device)
        mask = sw.asarray([item.attention_mask for item in batch], sw.bool, device=self.device)
        heads, epsilon = self.config["num_attention_heads"], self.config["layer_norm_eps"]
        x = embed(tokens, self.embeddings, epsilon)
        for weights in self.layers:
            x = layer(x, mask, weights, heads, epsilon)
        return x, mask

    def __call__(self, sentences: list[str]) -> sw.Array:
        """A vector of length 1 for each sentence."""
        return pool(*self.states(sentences))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    parser.add_argument("--device", help="a name that `stridewise devices` lists")
    parser.add_argument("--model", default=MODEL, help="a name on the model hub, or a folder")
    options = parser.parse_args()

    vectors = Encoder(options.model, sw.Device(options.device))(options.sentences)
    likeness = (vectors @ vectors[0]).tolist()
    for value, sentence in sorted(zip(likeness, options.sentences, strict=True), reverse=True):
        print(f"{value:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
