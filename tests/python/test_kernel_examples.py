"""The programs in examples/kernels, against NumPy."""

import runpy
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits, load_sample_image

from support import ROOT, assert_same, scatter, upload


@pytest.fixture
def example(device, monkeypatch, tmp_path):
    """Runs one as a program, and gives its variables."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["example", device.name])
    return lambda name: runpy.run_path(str(ROOT / "examples/kernels" / name), run_name="__main__")


def test_nearest(example):
    images, labels = load_digits(return_X_y=True)
    known, unknown = images[:1000], images[1000:]
    # Exact, since the pixels are small integers.
    distances = np.sum(known**2, axis=1) - 2 * unknown @ known.T
    nearest = labels[np.argsort(distances, kind="stable")[:, :5]]
    expected = np.array([np.bincount(row).argmax() for row in nearest], np.int32)
    assert_same(example("nearest.py")["answers"], expected)


def test_histogram(example):
    colours = load_sample_image("china.jpg").reshape(-1, 3).T
    expected = np.array([np.bincount(colour, minlength=256) for colour in colours], np.int32)
    assert_same(example("histogram.py")["counts"], expected)


def test_transpose(example, device, rng):
    variables = example("transpose.py")
    assert_same(variables["result"], variables["matrix"].T)
    matrix = rng.integers(100, size=(33, 95), dtype=np.int16)
    assert_same(variables["transpose"](scatter(rng, matrix, device).array), matrix.T)
    assert variables["transpose"](upload(matrix[:0], device)).shape == (95, 0)


def test_mandelbrot(example):
    steps = np.asarray(example("mandelbrot.py")["steps"])
    picture = np.asarray(Image.open("mandelbrot.png"))
    assert_same(picture.any(axis=2), steps % 255 != 0)

    pitch = 3 / 1000
    rows, columns = np.indices((800, 1000), np.float32)[:, ::7, ::7]
    a, b = -2.2 + columns * pitch, pitch * 800 / 2 - rows * pitch
    x, y, expected, going = a, b, np.zeros(a.shape, np.uint8), np.ones(a.shape, bool)
    with np.errstate(all="ignore"):
        for _ in range(255):
            going &= x * x + y * y <= 4
            x, y, expected = x * x - y * y + a, 2 * x * y + b, expected + going
    assert_same(steps[::7, ::7], expected)
