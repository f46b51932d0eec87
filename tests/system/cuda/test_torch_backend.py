"""`torch.compile` on CUDA tensors. Expected values are those of eager PyTorch."""

import copy

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

import stridewise as sw


@pytest.fixture(autouse=True)
def fresh_pytorch(monkeypatch):
    torch.compiler.reset()
    torch.manual_seed(0)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


def assert_agree(got, expected, tolerance):
    for ours, theirs in zip(got, expected, strict=True):
        bound = tolerance * theirs.abs().max().item()
        torch.testing.assert_close(ours, theirs, rtol=0, atol=bound)


@pytest.mark.parametrize(
    ("kernel", "dtype", "tolerance"),
    [
        (SDPBackend.EFFICIENT_ATTENTION, torch.float32, 1e-5),
        (SDPBackend.FLASH_ATTENTION, torch.float16, 4e-3),
        (SDPBackend.CUDNN_ATTENTION, torch.bfloat16, 3e-2),
    ],
)
def test_attention_stays_whole(kernel, dtype, tolerance):
    def attend(x):
        q, k, v = x.view(2, 24, 3, 4, 16).permute(2, 0, 3, 1, 4)
        y = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        return y.transpose(1, 2).flatten(2)

    x = torch.randn(2, 24, 192, dtype=dtype, device="cuda", requires_grad=True)
    with sdpa_kernel(kernel):
        results = [f(x) for f in (torch.compile(attend, backend="stridewise"), attend)]
        got, expected = ([y, *torch.autograd.grad(y.square().sum(), x)] for y in results)
    assert_agree(got, expected, tolerance)
    assert not sw.torch_fallbacks()


@pytest.mark.parametrize("device", ["cuda", "vulkan", "cpu"])
def test_training_on_a_stream_of_its_own(device, late):
    layers = nn.Conv2d(3, 8, 3, bias=False), nn.BatchNorm2d(8), nn.GELU(), nn.Flatten()
    theirs = nn.Sequential(*layers, nn.Linear(288, 5)).cuda()
    ours = copy.deepcopy(theirs)
    fast = torch.compile(ours, backend="stridewise", options={"device": device}, fullgraph=True)
    for _ in range(3):
        late()
        x = torch.randn(4, 3, 8, 8, device="cuda")
        for model, call in [(theirs, theirs), (ours, fast)]:
            model.zero_grad()
            call(x).square().mean().backward()
            late()
            torch.optim.SGD(model.parameters(), lr=0.01).step()
    assert_agree(ours.state_dict().values(), theirs.state_dict().values(), 1e-4)
    assert not sw.torch_fallbacks()
