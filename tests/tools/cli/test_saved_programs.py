"""`stridewise run` and `stridewise bench` on .stridewise files."""

import json

import numpy as np
import pytest

import stridewise as sw

X = np.arange(6, dtype=np.float32).reshape(2, 3)
W = np.array([1, -2, 4], np.float32)
AFFINE = "affine(X: float32[n, 3], bias: float) -> float32[n]"
STATS = "stats(x: int32[n], count: int) -> (low: int32[], ramp: int32[count])"


@pytest.fixture
def command(stridewise, tmp_path):
    w = sw.asarray(W)

    def affine(X, bias):
        return X @ w + bias

    def stats(x, count):
        return {"low": sw.min(x), "ramp": sw.arange(count, dtype=sw.int32)}

    programs = {
        "affine": sw.export(affine, sw.Spec(("n", 3), sw.float32), float),
        "stats": sw.export(stats, sw.Spec(("n",), sw.int32), int),
    }
    sw.save(tmp_path / "one.stridewise", programs["affine"])
    sw.save(tmp_path / "two.stridewise", {**programs, "w": w})
    sw.save(tmp_path / "none.stridewise", {"w": w})
    np.save(tmp_path / "x.npy", X)
    return lambda line: stridewise(*line.split(), cwd=tmp_path)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("one.stridewise x.npy 0.5", {"result": (X @ W + 0.5).tolist()}),
        ("two.stridewise:affine bias=1 X=[[1,1,1]] -d local-sync", {"result": [W.sum() + 1]}),
        ("two.stridewise:stats 4,-2,9 2", {"low": -2, "ramp": [0, 1]}),
    ],
)
def test_run(command, line, expected):
    results = json.loads(command(f"run {line} --json").stdout)["results"]
    assert {result["name"]: result["value"] for result in results} == expected


def test_the_signatures(command):
    assert command("run --list two.stridewise").stdout == f"{AFFINE}\n{STATS}\n"
    (program,) = json.loads(command("run --list one.stridewise --json").stdout)["programs"]
    assert program == {
        "name": "affine",
        "parameters": [
            {"name": "X", "dtype": "float32", "shape": ["n", 3]},
            {"name": "bias", "dtype": "float64", "shape": None},
        ],
        "results": [{"name": "", "dtype": "float32", "shape": ["n"]}],
    }


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("run two.stridewise x.npy", 2, f":NAME to choose among\n  {AFFINE}\n  {STATS}\n"),
        ("run two.stridewise:w", 1, f"holds no program 'w', only\n  {AFFINE}"),
        ("run none.stridewise", 1, "holds no program"),
        ("run one.stridewise x.npy", 2, f"{AFFINE} needs 'bias'"),
        ("run one.stridewise float32[2,2] 0", 1, f"shape (2, 2)\n  {AFFINE}\n"),
        ("run one.stridewise x.npy 0 --grid 1", 2, "for a kernel's file"),
        ("bench local-sync x.npy", 2, "did not expect x.npy"),
    ],
)
def test_mistakes(command, line, code, words):
    result = command(line)
    assert (result.returncode, result.stdout) == (code, "")
    assert words in result.stderr


def test_bench(command):
    report = json.loads(command("bench one.stridewise x.npy 1 --seconds 0 --json").stdout)
    assert (report["device"], report["signature"]) == ("local-task:0", AFFINE)
    assert report["seconds"] > 0
