"""ResNet-18 on the sample photograph, against the same weights in PyTorch."""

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


@pytest.mark.parametrize("name", ["local-task", "opencl"])
def test_the_logits_agree_with_pytorch(name, example, weights_file, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import resnet_torch

    device = sw.Device(name)
    # A corner is enough, and keeps a software device quick.
    images = example["prepare"](example["sample_photograph"](), device)[..., :64, :70]
    weights = example["fold_norms"](sw.load(weights_file, device=device))
    theirs = {key: w.double() for key, w in load_file(weights_file).items()}
    expected = resnet_torch.classify(torch.from_numpy(np.array(images)).double(), theirs)
    actual = np.asarray(example["classify"](images, weights))
    np.testing.assert_allclose(actual, expected.numpy(), rtol=0, atol=1e-4)


def test_the_sample_photograph_shows_a_building(example, weights_file, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["resnet.py", "--model", str(Path(weights_file).parent)])
    example["main"]()
    assert capsys.readouterr().out.splitlines()[0].endswith("palace")
