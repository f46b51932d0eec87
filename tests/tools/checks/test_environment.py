"""How tools/dev installs its prefix without a conda client. A script stands in for Python."""

import shutil
import subprocess
from pathlib import Path

import pytest

ENVIRONMENT = Path(__file__).parents[3] / "tools/environment"
TOOLS = ["bash", "basename", "cp", "dirname", "flock", "mkdir", "rm", "touch", "uname"]
# It logs its arguments, makes a venv of itself, and installs a prefix by making its folder.
PYTHON = """#!{bash}
echo "$*" >>"$HOME/log"
case $* in
  *"-m venv"*) mkdir -p "${{@: -1}}/bin" && cp "$0" "${{@: -1}}/bin/python" ;;
  *--download-only*) [[ ! -e $HOME/offline ]] ;;
  *rattler_install.py*) mkdir -p "$HOME/dev/prefix" ;;
esac
"""


@pytest.fixture
def install(tmp_path):
    (tmp_path / "bin").mkdir()
    for tool in TOOLS:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    (tmp_path / "bin/python3").write_text(PYTHON.format(bash=shutil.which("bash")))
    (tmp_path / "bin/python3").chmod(0o755)

    def run(*tiers):
        (tmp_path / "log").write_text("")
        script = 'set -euo pipefail; source "$0/prefix.sh"; install_tiers "$HOME/dev/prefix" "$@"'
        result = subprocess.run(
            ["bash", "-c", script, ENVIRONMENT, *tiers],
            env={"HOME": str(tmp_path), "PATH": str(tmp_path / "bin")},
            capture_output=True,
            text=True,
            check=False,
        )
        return result, (tmp_path / "log").read_text()

    return run


def test_python_alone_makes_the_prefix_and_adds_to_it(install, tmp_path):
    result, log = install("build")
    assert (result.returncode, log.count("py-rattler=="), log.count("build.txt")) == (0, 1, 2)
    result, log = install("torch")
    assert (result.returncode, log.count("py-rattler==")) == (0, 0)
    assert "build.txt --file" in log.splitlines()[-1]
    assert len(list((tmp_path / "dev/prefix/.tiers").iterdir())) == 2
    assert install("build", "torch")[1] == ""


def test_a_failed_download_leaves_the_prefix(install, tmp_path):
    install("build")
    (tmp_path / "offline").touch()
    result, _ = install("build", "torch")
    assert (result.returncode, "could not get the packages" in result.stderr) == (1, True)
    result, log = install("build")
    assert (result.returncode, log) == (0, "")


def test_without_python_it_says_what_is_needed(install, tmp_path):
    (tmp_path / "bin/python3").unlink()
    result, _ = install("build")
    assert (result.returncode, "needs python3" in result.stderr) == (1, True)
