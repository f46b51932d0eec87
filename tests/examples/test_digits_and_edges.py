"""The main job, as `tools/dev run` does it."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import stridewise as sw

EXAMPLE = Path(__file__).parents[2] / "examples/digits_and_edges.py"


@pytest.fixture
def run_example(monkeypatch, capsys, tmp_path):
    def run():
        monkeypatch.setattr(sys, "argv", [EXAMPLE.name, "--output", str(tmp_path / "edges.png")])
        with pytest.raises(SystemExit) as stop:
            runpy.run_path(str(EXAMPLE), run_name="__main__")
        return stop.value.code, capsys.readouterr().out

    return run


def test_the_main_job_is_right_on_every_driver(run_example, tmp_path):
    code, output = run_example()
    assert code == 0
    for driver in ["local-sync", "local-task", "opencl", "vulkan"]:
        assert f"{driver}:0: " in output
    assert output.count("agrees with NumPy") == 2 * len(sw.devices())

    digits, labels = load_digits(return_X_y=True)
    predicted = KNeighborsClassifier(1).fit(digits[:1000], labels[:1000]).predict(digits[1000:])
    right = np.sum(predicted == labels[1000:])
    assert output.count(f"{right} of 797 read correctly") == len(sw.devices())

    picture = np.asarray(Image.open(tmp_path / "edges.png"))
    assert picture.shape == (425, 638)
    assert (picture.min(), picture.max()) == (0, 255)


@pytest.mark.parametrize(("op", "wrong_op"), [("argmin", "argmax"), ("sqrt", "abs")])
def test_a_wrong_result_fails_the_job(op, wrong_op, run_example, monkeypatch):
    monkeypatch.setattr(sw, op, getattr(sw, wrong_op))
    monkeypatch.setattr(sw, "devices", lambda: [sw.Device("local-task")])
    code, output = run_example()
    assert code == 1
    assert output.count("DIFFERS FROM NUMPY") == 1
