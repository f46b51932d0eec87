"""These tests need an NVIDIA GPU, with PyTorch, CuPy and JAX for CUDA."""

import pytest
import torch

DELAY = 50_000_000  # cycles, which take tens of milliseconds


@pytest.fixture
def late():
    """Makes what the test asks of CUDA run late, on a stream that no other waits for."""
    warm = torch.zeros(1000, dtype=torch.int32, device="cuda")
    torch.cuda._sleep(1)
    warm.fill_(7).copy_(warm + 1)  # A kernel's first use would wait for the stream.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        yield lambda: torch.cuda._sleep(DELAY)
