"""The flow solver, against what is known of the equations."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import stridewise as sw

EXAMPLE = Path(__file__).parents[2] / "examples/spectral_flow.py"
X = np.arange(16) * (2 * np.pi / 16)
Y = X[:, None]


@pytest.fixture(scope="module")
def advance():
    return runpy.run_path(str(EXAMPLE))["advance"]


def test_a_taylor_green_vortex_only_decays(advance):
    first = np.sin(X) * np.sin(Y)
    last = advance(sw.asarray(first), 20, 0.05, 0.1)
    np.testing.assert_allclose(last, first * np.exp(-0.2), rtol=0, atol=1e-13)


def test_two_waves_carry_each_other(advance):
    """The stream function is cos(x) + cos(2y) / 4, so the rate is 1.5 sin(x) sin(2y)."""
    first = np.cos(X) + np.cos(2 * Y)
    rate = (advance(sw.asarray(first), 20, 5e-8, 0.0) - first) / 1e-6
    np.testing.assert_allclose(rate, 1.5 * np.sin(X) * np.sin(2 * Y), rtol=0, atol=1e-5)


def test_the_layers_roll_up_and_are_drawn(monkeypatch, capsys, tmp_path):
    path = tmp_path / "flow.png"
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, "--size", "64", "--output", str(path)])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert 70 < float(re.search(r"([\d.]+)% of the enstrophy", capsys.readouterr().out)[1]) < 100

    picture = np.asarray(Image.open(path)).astype(int)
    assert picture.shape == (64, 64, 3)
    redness = picture[..., 0] - picture[..., 2]
    assert redness[:32].mean() > 10 and redness[32:].mean() < -10
    assert redness.std(axis=1).max() > 30  # At first each row has almost one colour.
