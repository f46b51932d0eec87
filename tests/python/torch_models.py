"""Small models of different families, with random configurations and weights."""

import torch
import transformers
from torch.export import Dim

from support import pick

TOKENS = {0: Dim("batch", max=64), 1: Dim.DYNAMIC}
IMAGES = {0: Dim("batch", max=64)}


def _transformer(rng):
    heads = pick(rng, [2, 4])
    return {
        "hidden_size": heads * pick(rng, [4, 6, 8]),
        "intermediate_size": int(rng.integers(9, 40)),
        "num_attention_heads": heads,
        "num_hidden_layers": 1,
        "initializer_range": 0.3,
    }


def _text(batch, length):
    lengths = torch.randint(1, length + 1, (batch, 1))
    mask = (torch.arange(length) < lengths).long()
    return {"input_ids": torch.randint(50, (batch, length)), "attention_mask": mask}


def _images(batch, length):
    return {"pixel_values": torch.randn(batch, 3, 18, 18)}


def _speech(batch, length):
    tokens = torch.randint(50, (batch, length))
    return {"input_features": torch.randn(batch, 6, 20), "decoder_input_ids": tokens}


def encoder(rng):
    dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    config = transformers.BertConfig(vocab_size=50, **dropout, **_transformer(rng))
    return transformers.BertModel(config), _text, [TOKENS, TOKENS]


def decoder(rng):
    """It has rotary positions, and groups of heads that share their keys."""
    config = transformers.LlamaConfig(
        vocab_size=50, num_key_value_heads=pick(rng, [1, 2]), use_cache=False, **_transformer(rng)
    )
    return transformers.LlamaForCausalLM(config), _text, [TOKENS, TOKENS]


def vision_transformer(rng):
    config = transformers.ViTConfig(
        image_size=18, patch_size=pick(rng, [3, 6]), **_transformer(rng)
    )
    return transformers.ViTModel(config), _images, [IMAGES]


def convolutional(rng):
    config = transformers.ResNetConfig(
        embedding_size=int(rng.integers(3, 9)),
        hidden_sizes=[4 * int(rng.integers(2, 5))],
        depths=[1],
        layer_type=pick(rng, ["basic", "bottleneck"]),
        downsample_in_first_stage=True,
    )
    return transformers.ResNetForImageClassification(config), _images, [IMAGES]


def speech(rng):
    sizes = _transformer(rng)
    stack = {
        "layers": 1,
        "attention_heads": sizes["num_attention_heads"],
        "ffn_dim": sizes["intermediate_size"],
    }
    config = transformers.WhisperConfig(
        **{f"{side}_{key}": n for side in ("encoder", "decoder") for key, n in stack.items()},
        **{f"{name}_token_id": 0 for name in ("pad", "bos", "eos", "decoder_start")},
        vocab_size=50,
        num_mel_bins=6,
        d_model=sizes["hidden_size"],
        max_source_positions=10,
        init_std=0.3,
        use_cache=False,
    )
    return transformers.WhisperForConditionalGeneration(config), _speech, [IMAGES, TOKENS]
