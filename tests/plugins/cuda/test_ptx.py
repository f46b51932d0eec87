"""The PTX of every op: the mock runs it, and NVIDIA's assembler must take it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mock_cuda import FOLDER

HERE = Path(__file__).parent


def assemble(folder, architecture):
    """Joins the folder's kernels into one module, as ptxas is slow to start. Returns its text."""
    texts = [path.read_text() for path in sorted(folder.glob("*.ptx"))]
    head = texts[0].partition(".visible")[0]
    kernels = (x.removeprefix(head).replace(" run(", f" run{i}(") for i, x in enumerate(texts))
    module = folder / "module"
    module.write_text(head + "".join(kernels))
    command = ["ptxas", f"-arch={architecture}", "-O0", "--warning-as-error", "-o", os.devnull]
    result = subprocess.run([*command, module], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[:4000]
    return module.read_text()


def test_conformance(stridewise, tmp_path):
    variables = {"LD_LIBRARY_PATH": FOLDER, "STRIDEWISE_TEST_CUDA_PTX": tmp_path}
    result = stridewise("check", "cuda:0", STRIDEWISE_OFFLOAD="off", **variables)
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert "shfl.sync" in assemble(tmp_path, "sm_90")


@pytest.mark.parametrize(("capability", "matrix_types"), [(90, 2), (75, 1), (52, 0)])
def test_kernels_that_the_ops_examples_lack(tmp_path, capability, matrix_types):
    variables = {
        "LD_LIBRARY_PATH": str(FOLDER),
        "STRIDEWISE_CACHE_DIR": "off",
        "STRIDEWISE_TEST_CUDA_CAPABILITY": str(capability),
        "STRIDEWISE_TEST_CUDA_PTX": str(tmp_path),
    }
    subprocess.run([sys.executable, HERE / "workloads.py"], env=os.environ | variables, check=True)
    text = assemble(tmp_path, f"sm_{capability}")
    assert sum(f"shared.{name} " in text for name in ("f16", "bf16")) == matrix_types
    assert ("atom.global.add.f64" in text) == (capability >= 60)
    for instruction in ("ld.local", "atom.shared", "cas.b32", "ld.global.v4"):
        assert instruction in text
