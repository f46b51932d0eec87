"""all-MiniLM-L6-v2 on every driver, against the same model in PyTorch's transformers."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import stridewise as sw

EXAMPLE = Path(__file__).parents[2] / "examples/sentence_encoder.py"
# Of two lengths, so that one is padded.
SENTENCES = ["A cat sleeps on the sofa.", "How naïve!"]


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(EXAMPLE))


@pytest.fixture(scope="module")
def model(example):
    """Its folder, so that the hub is asked only once."""
    names = ["config.json", "tokenizer.json", "model.safetensors"]
    (folder,) = {Path(example["find_file"](example["MODEL"], name)).parent for name in names}
    return str(folder)


@pytest.fixture(scope="module")
def reference(model):
    import transformers  # Slow to import.

    batch = transformers.AutoTokenizer.from_pretrained(model)(
        SENTENCES, padding=True, return_tensors="pt"
    )
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(model)(**batch).last_hidden_state
    mask = batch["attention_mask"].bool()
    assert not mask.all()
    means = torch.stack([row[kept].mean(0) for row, kept in zip(states, mask, strict=True)])
    return states.numpy(), torch.nn.functional.normalize(means).numpy()


@pytest.mark.parametrize("name", ["local-sync", "local-task", "vulkan", "opencl", "level-zero"])
def test_the_encoder_agrees_with_pytorch(name, example, model, reference):
    device = sw.Device(name)
    states, mask = example["Encoder"](model, device).states(SENTENCES)
    for ours, theirs in zip([states, example["pool"](states, mask)], reference, strict=True):
        assert ours.device == device
        np.testing.assert_allclose(np.asarray(ours), theirs, rtol=0, atol=1e-4, strict=True)


def test_the_encoder_ranks_by_meaning(example, model, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, "--model", model])
    example["main"]()
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == " 1.000  A cat sleeps on the sofa."
    assert lines[1].endswith("The kitten is napping.")
