"""Exports distilgpt2 as two programs that share their weights and a cache of keys and values.

    prefill(tokens)   starts a text with these tokens, and gives the likeliest next one
    decode(token)     appends one token to the text, and gives the likeliest next one

generate.c runs the file without Python. The model's 350 MB are downloaded once, unless --model
names a folder. This needs the packages huggingface_hub and tokenizers.
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import stridewise as sw

MODEL = "distilbert/distilgpt2"
TOKEN_BYTES = 128  # of the longest token


def gelu(x: sw.Array) -> sw.Array:
    return 0.5 * x * (1 + sw.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


class Gpt2:
    def __init__(self, config: dict[str, Any], weights: dict[str, sw.Array], context: int) -> None:
        self.weights = {name.removeprefix("transformer."): w for name, w in weights.items()}
        self.layers, self.heads = config["n_layer"], config["n_head"]
        self.epsilon = config["layer_norm_epsilon"]
        self.context = min(context, config["n_positions"])
        self.device = self.weights["wte.weight"].device
        shape = (self.heads, self.context, config["n_embd"] // self.heads)
        self.keys, self.values = (
            [sw.zeros(shape, sw.float32, device=self.device) for _ in range(self.layers)]
            for _ in range(2)
        )
        self.length = sw.zeros((), sw.int32, device=self.device)  # of the text in the cache

    def prefill(self, tokens: sw.Array) -> sw.Array:
        self.length[...] = 0
        return self.extend(tokens, visible=tokens.shape[0])

    def decode(self, token: sw.Array) -> sw.Array:
        # With the whole cache under a mask, every token replays one plan.
        return self.extend(token, visible=self.context)

    def extend(self, tokens: sw.Array, visible: int) -> sw.Array:
        """Appends the tokens, which attend to the earlier ones of the first `visible` places."""
        count, words = tokens.shape[0], self.weights["wte.weight"]
        positions = self.length + sw.arange(count, dtype=sw.int32, device=self.device)
        mask = sw.arange(visible, dtype=sw.int32, device=self.device) <= positions[:, None]
        x = words[tokens] + self.weights["wpe.weight"][positions]
        for i in range(self.layers):
            x = x + self.attend(self.norm(x, f"h.{i}.ln_1"), mask, i)
            inner = gelu(self.linear(self.norm(x, f"h.{i}.ln_2"), f"h.{i}.mlp.c_fc"))
            x = x + self.linear(inner, f"h.{i}.mlp.c_proj")
        self.length += count
        logits = self.norm(x[-1:], "ln_f") @ words.T
        return sw.astype(sw.argmax(logits, axis=-1), sw.int32)

    def attend(self, x: sw.Array, mask: sw.Array, layer: int) -> sw.Array:
        count, width = x.shape
        packed = self.linear(x, f"h.{layer}.attn.c_attn").reshape(count, 3, self.heads, -1)
        query, key, value = sw.unstack(sw.permute_dims(packed, (1, 2, 0, 3)))
        sw.put_window(self.keys[layer], self.length, key, axis=1)
        sw.put_window(self.values[layer], self.length, value, axis=1)
        keys, values = (cache[layer][:, : mask.shape[1]] for cache in (self.keys, self.values))
        mixed = sw.attention(query, keys, values, mask)
        return self.linear(mixed.swapaxes(0, 1).reshape(count, width), f"h.{layer}.attn.c_proj")

    def linear(self, x: sw.Array, name: str) -> sw.Array:
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, x: sw.Array, name: str) -> sw.Array:
        centred = x - sw.mean(x, axis=-1, keepdims=True)
        deviation = sw.sqrt(sw.mean(centred * centred, axis=-1, keepdims=True) + self.epsilon)
        return centred / deviation * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def export(self) -> dict[str, sw.Program]:
        return {
            "prefill": sw.export(self.prefill, sw.Spec(("length",), sw.int32)),
            "decode": sw.export(self.decode, sw.Spec((1,), sw.int32)),
        }


def spell(vocabulary: dict[str, int]) -> sw.Array:
    """A row for each token, with its bytes and then zeros."""
    # The tokenizer writes a byte that is not printable as a character from 256 on.
    hidden = [*range(33), *range(127, 161), 173]
    to_bytes = {256 + i: byte for i, byte in enumerate(hidden)}
    rows = (
        word.translate(to_bytes).encode("latin-1").ljust(TOKEN_BYTES, b"\0")
        for word in sorted(vocabulary, key=vocabulary.__getitem__)
    )
    return sw.asarray(memoryview(b"".join(rows))).reshape(len(vocabulary), TOKEN_BYTES)


def find_file(model: str, name: str) -> Path:
    if Path(model).is_dir():
        return Path(model, name)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(model, name))


def main() -> None:
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("output", help="the file to write, such as gpt2.stridewise")
    parser.add_argument("prompt", nargs="?", default="", help="a text whose tokens to print")
    parser.add_argument("--model", default=MODEL, help="a name on the model hub, or a folder")
    parser.add_argument("--context", type=int, default=256, help="the most tokens of a text")
    options = parser.parse_args()

    config = json.loads(find_file(options.model, "config.json").read_text())
    weights = sw.load(find_file(options.model, "model.safetensors"))
    tokenizer = Tokenizer.from_file(str(find_file(options.model, "tokenizer.json")))
    programs = Gpt2(config, weights, options.context).export()
    sw.save(options.output, {**programs, "vocabulary": spell(tokenizer.get_vocab())})
    print(*tokenizer.encode(options.prompt).ids)


if __name__ == "__main__":
    main()
