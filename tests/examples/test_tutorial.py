"""Follows docs/tutorial.md from top to bottom, as a reader does."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/tutorial.md"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The system may have no compiler. Ours must be told where the library's own dependencies lie.
COMPILER = f'cc() {{ "$CC" "$@" -Wl,-rpath-link,{sys.prefix}/lib; }}\n'


@pytest.fixture(scope="module")
def sdk(build, tmp_path_factory):
    """Stands for the page's setup, which would write into the checkout."""
    folder = tmp_path_factory.mktemp("sdk")
    subprocess.run(["cmake", "--install", build, "--prefix", folder], check=True)
    return folder


# Without a GPU, `auto` is the CPU, so the steps also run on a GPU's driver.
@pytest.mark.parametrize("device", ["auto", "vulkan"])
def test_every_step(device, sdk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SDK", str(sdk))
    steps = PAGE.read_text(encoding="utf-8").partition("\n## ")[2]
    blocks = BLOCK.findall(re.sub(r"\bauto\b", device, steps))
    assert {language for language, _ in blocks} == {"python", "c", "sh", "text"}
    scope, printed = {}, ""
    for language, code in blocks:
        if language == "python":
            exec(code, scope)
        elif language == "c":
            Path("classify.c").write_text(code, encoding="utf-8")
        elif language == "sh":
            printed = subprocess.check_output(["bash", "-ec", COMPILER + code], text=True)
        else:
            assert re.sub(r"(?m)^Validation Layer Info.*\n", "", printed) == code
