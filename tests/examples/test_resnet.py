"""ResNet-18 on the sample photograph, against the same weights in PyTorch."""

import json
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import stridewise as sw

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(ROOT / "examples/resnet.py"))


@pytest.fixture(scope="module")
def weights_file(example):
    return example["find_file"](example["MODEL"], "model.safetensors")


@pytest.fixture
def torch_logits(weights_file, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import resnet_torch

    weights = {key: w.double() for key, w in load_file(weights_file).items()}
    return lambda images: resnet_torch.classify(torch.tensor(np.array(images)).double(), weights)


@pytest.mark.parametrize("name", ["local-task", "opencl"])
def test_the_logits_agree_with_pytorch(name, example, weights_file, torch_logits):
    device = sw.Device(name)
    # A corner is enough, and keeps a software device quick.
    images = example["prepare"](example["sample_photograph"](), device)[..., :64, :70]
    weights = example["fold_norms"](sw.load(weights_file, device=device))
    actual = np.asarray(example["classify"](images, weights))
    np.testing.assert_allclose(actual, torch_logits(images).numpy(), rtol=0, atol=1e-4)


def test_it_prints_the_classes_that_pytorch_finds(
    example, weights_file, torch_logits, monkeypatch, capsys
):
    images = example["prepare"](example["sample_photograph"](), sw.Device("local-task"))
    settings = Path(example["find_file"](example["NAMES_FROM"], "config.json"))
    names = json.loads(settings.read_bytes())["id2label"]
    expected = [names[str(i)] for i in torch_logits(images)[0].topk(3).indices.tolist()]

    monkeypatch.setattr(sys, "argv", ["resnet.py", "--model", str(Path(weights_file).parent)])
    example["main"]()
    assert [line.split("%  ")[1] for line in capsys.readouterr().out.splitlines()] == expected
