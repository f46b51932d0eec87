"""`stridewise run` and `stridewise bench`, and what all subcommands share."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import stridewise as sw

X = np.arange(6, dtype=np.float32).reshape(2, 3) - 1.5
V = np.array([3, 1, 3, 2])
KERNELS = """\
def scale(x, factor):
    x[sw.global_id(0), sw.global_id(1)] *= factor

def ends(table, first, last):
    i = sw.global_id(0)
    first[i] = table[i, 0]
    last[i] = table[i, -1]
"""
VULKAN = {"VK_DRIVER_FILES": os.environ.get("VK_DRIVER_FILES", "")}


@pytest.fixture
def run(stridewise, tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "a,b=c.npy", V)
    np.savez_compressed(tmp_path / "all.npz", x=X, v=V, zeros=np.zeros(2000))
    safetensors.numpy.save_file({"v": V}, tmp_path / "v.safetensors")
    np.savez(tmp_path / "mixed.npz", v=V, label="text")
    (tmp_path / "v.safetensors.index.json").write_text('{"weight_map": {"v": "v.safetensors"}}')
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "broken.py").write_text("def f(x):\n    x[0] = = 1\n")
    return lambda line, **variables: stridewise("run", *line.split(), cwd=tmp_path, **variables)


def report_of(result):
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("sum x.npy axis=1 keepdims=true", [X.sum(1, keepdims=True)]),
        ("sum x.npy -1", [X.sum(-1)]),
        ("sum x.npy 0,1 float64", [X.sum(dtype=np.float64)]),
        ("add x2=-2.5 all.npz:x", [X - 2.5]),
        ("maximum x.npy -inf", [X]),
        ("add v.safetensors ./a,b=c.npy", [2 * V]),
        ("add mixed.npz:v v.safetensors.index.json:v", [2 * V]),
        ("negative v.safetensors.index.json", [-V]),
        ("concat [x.npy,float32[1,3]]", [np.concat([X, np.zeros((1, 3), np.float32)])]),
        ("concat x.npy,all.npz:x axis=None", [np.concat([X, X], axis=None)]),
        ("pad x.npy [[1,0],[0,2]] mode=edge", [np.pad(X, [[1, 0], [0, 2]], mode="edge")]),
        ("meshgrid all.npz:v all.npz:v indexing=ij", np.meshgrid(V, V, indexing="ij")),
        ("unique_counts all.npz:v", np.unique_counts(V)),
        (f"full (2,) {2**64 - 1} uint64", [np.full(2, 2**64 - 1, np.uint64)]),
        ("astype x.npy float16", [X.astype(np.float16)]),
        ("greater x.npy 0", [X > 0]),
    ],
)
def test_ops(run, tmp_path, line, expected):
    results = report_of(run(f"{line} --json"))["results"]
    saved = report_of(run(f"{line} -o out.npz --json"))["results"]
    with np.load(tmp_path / "out.npz") as archive:
        for result, brief, values in zip(results, saved, expected, strict=True):
            assert result.pop("value") == values.tolist()
            assert result == brief
            assert (result["dtype"], tuple(result["shape"])) == (values.dtype.name, values.shape)
            np.testing.assert_array_equal(archive[result["name"]], values, strict=True)


@pytest.mark.parametrize(
    ("line", "text", "value"),
    [
        ("divide x.npy 0", "float32[2,3]\n[[-inf, -inf, inf],\n [inf, inf, inf]]\n", None),
        ("full [] nan", "float64[]\nnan\n", "nan"),
        ("full 1 1e-3-2j", "complex128[1]\n[0.001-2.0j]\n", [[0.001, -2]]),
        ("zeros 2,0", "float64[2,0]\n[]\n", []),
        ("arange 2000", "int64[2000]\n[0, 1, 2, ..., 1997, 1998, 1999]\n", list(range(2000))),
        ("iinfo int8", "bits: 8\nmax: 127\nmin: -128\ndtype: int8\n", 8),
        ("result_type x.npy int32", "float64\n", "float64"),
    ],
)
def test_printing(run, line, text, value):
    assert run(line).stdout == text
    printed = report_of(run(f"{line} --json"))["results"][0]["value"]
    assert value is None or printed == value


@pytest.mark.parametrize("device", ["local-sync", "vulkan"])
def test_kernels(run, tmp_path, device):
    line = f"kernels.py all.npz:x float32[2] float32[2] --grid 2 -d {device} --json"
    report = report_of(run(line, **VULKAN))
    assert report["device"] == f"{device}:0"
    assert [result["value"] for result in report["results"]] == X[:, [0, -1]].T.tolist()

    line = f"kernels.py x.npy -2 --entry scale --grid 2,3 --workgroup 1,2 --results 0 -d {device}"
    result = run(f"{line} -o y.npy", **VULKAN)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert np.load(tmp_path / "y.npy").tolist() == (-2 * X).tolist()
    assert np.load(tmp_path / "x.npy").tolist() == X.tolist()

    result = run(f"kernels.py x.npy float32[2] float32[2] --grid 3 -d {device} -o z.npz", **VULKAN)
    assert (result.returncode, (tmp_path / "z.npz").exists()) == (1, False)
    assert "out of range" in result.stderr


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("", 2, "PROGRAM is required"),
        ("summ x.npy", 2, "no op 'summ'"),
        ("x.npy", 2, "name an op"),
        ("sum", 2, "sum(x, axis=None, dtype=None, *, keepdims=False) needs 'x'"),
        ("exp x.npy x.npy", 2, "no room for 'x.npy'"),
        ("random_uniform 3 0 1", 2, "no room for '0'"),
        ("sum x.npy axes=0", 2, "no parameter 'axes'"),
        ("sum step=3/x.npy", 2, "a file is ./step=3/x.npy"),
        ("sum x.npy 0 axis=0", 2, "'axis' twice"),
        ("sum x.npy --fast", 2, "no option --fast"),
        ("sum x.csv", 2, "'x.csv' is no number"),
        ("sum x.npy [0", 2, "'[0' is no number"),
        (f"full 1 {2**64}", 2, "no number of 64 bits"),
        ("sum all.npz", 2, "choose among x, v, zeros"),
        ("zeros 1 device=vulkan", 2, "--device"),
        ("sum x.npy -o out.txt", 2, "--output must end in"),
        ("unique_counts x.npy -o out.npy", 2, "2 results need"),
        ("iinfo int8 -o out.npz", 2, "no array"),
        ("sum x.npy --grid 1", 2, "for a kernel"),
        ("kernels.py float32[1]", 2, "--grid"),
        ("kernels.py x.npy --grid 1", 2, "--results"),
        ("kernels.py x.npy 2 --grid 1 --results 1", 2, "is no array"),
        ("sum absent.npy", 1, "'absent.npy': No such file"),
        ("sum all.npz:w", 1, "no 'w', only x, v, zeros"),
        ("sum all.npz:v --max-expanded-bytes 1KiB", 1, "limit of 1024 bytes"),
        ("sum mixed.npz:label", 1, "member 'label.npy': the dtype '<U4' holds strings"),
        ("var x.npy 1 correction=true", 1, "'correction' must be a real number"),
        ("sum x.npy -d absent", 1, "unknown driver"),
        ("sum x.npy -o absent/out.npy", 1, "No such file"),
        ("matmul x.npy x.npy", 1, "(2, 3)"),
        ("sort x.npy axis=none", 1, "'axis' must be an integer"),
        ("absent.py float32[1] --grid 1", 1, "cannot read absent.py: No such file"),
        ("broken.py float32[1] --grid 1", 1, "broken.py"),
    ],
)
def test_failures(run, line, code, words):
    result = run(f"{line} --json")
    assert (result.returncode, result.stdout) == (code, "")
    assert words in result.stderr


def test_a_kernel_saved_on_windows(run, tmp_path):
    (tmp_path / "seven.py").write_text("def f(x):\r\n    x[0] = 7\r\n", encoding="utf-8-sig")
    assert run("seven.py int8[1] --grid 1").stdout == "int8[1]\n[7]\n"


def test_list(run):
    assert {op["name"] for op in report_of(run("--list --json"))["ops"]} == set(sw._core._ops)
    (mean,) = report_of(run("--list mean --json"))["ops"]
    assert [parameter["keyword_only"] for parameter in mean["parameters"]] == [False, False, True]
    assert run("--list meshgrid").stdout.startswith("meshgrid(*arrays, indexing='xy')\n    Each")


@pytest.mark.parametrize("device", ["local-task", "vulkan"])
def test_bench(stridewise, device):
    arguments = ["bench", device, "--size", "64KiB", "--seconds", "0"]
    report = report_of(stridewise(*arguments, "--json", **VULKAN))
    assert (report["device"], report["array_bytes"]) == (f"{device}:0", 65536)
    figures = report["bytes_per_second"] | report["seconds"]
    assert list(figures) == ["copy", "add", "sum", "upload", "download", "dispatch", "round_trip"]
    assert min(figures.values()) > 0
    lines = stridewise(*arguments, **VULKAN).stdout.splitlines()
    assert [line.split()[0] for line in lines] == [f"{device}:0", *figures]


@pytest.mark.parametrize(
    ("line", "code"), [("--size 0", 2), ("--seconds -1", 2), ("absent", 1), ("--size 999TiB", 1)]
)
def test_bench_failures(stridewise, line, code):
    result = stridewise("bench", *line.split())
    assert (result.returncode, result.stdout) == (code, "")
    assert result.stderr


@pytest.mark.parametrize("command", ["devices", "run", "check", "bench"])
def test_shared_flags(stridewise, command):
    assert stridewise(command, "--version").stdout == f"{sw.__version__}\n"
    assert "--json" in stridewise(command, "--help").stdout


def test_devices_as_json(stridewise):
    report = report_of(stridewise("devices", "--json"))
    device = next(device for device in report["devices"] if device["name"] == "local-sync:0")
    assert set(device) == {"name", *sw.devices("local-sync")[0].properties}
    assert "no usable Vulkan driver" in report["unavailable"]["vulkan"]


def test_check_as_json(stridewise):
    arguments = ["check", "local-sync", "--only", "memory.ranges", "--json"]
    (device,) = report_of(stridewise(*arguments))["devices"]
    passed = [check["name"] for check in device["checks"] if check["outcome"] == "passed"]
    assert (device["name"], device["failed"], device["passed"]) == ("local-sync:0", 0, len(passed))
    assert f"ok    {passed[0]}\n" in stridewise(*arguments, "--progress").stderr


def test_progress_when_asked(run):
    result = run("exp x.npy -o y.npy --progress")
    assert result.stderr == "Loading x.npy\nRunning exp on local-task:0\nSaving y.npy\n"


def test_progress_on_a_terminal(build):
    screen, terminal = pty.openpty()
    command = [build / "bin/stridewise", "bench", "--size", "1KiB", "--seconds", "0.2"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as file:
        shown = file.read(4096)
    assert shown.startswith(b"\r\033[K[1 s] M")
    assert shown.endswith(b"\r\033[K")


def test_output_that_cannot_be_written(build):
    with open("/dev/full", "w") as full:
        command = [build / "bin/stridewise", "run", "ones", "3"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, check=False)
    assert (result.returncode, b"cannot write" in result.stderr) == (1, True)


def test_the_manual(tmp_path):
    page = (Path(__file__).parents[3] / "docs/command.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True)
    assert "float64[2]\n[3.0, 12.0]\n" in printed
    assert "float64[2]\n[2.0, 8.0]\n" in printed
