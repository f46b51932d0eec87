"""Fixtures for the tests that run the `stridewise` command."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def build():
    """The build folder, whose command tools/dev puts first on the PATH."""
    return Path(shutil.which("stridewise")).parents[1]


@pytest.fixture(scope="session")
def stridewise(build):
    """Runs the command. Keywords in capitals are environment variables."""

    def run(*arguments, program=build / "bin/stridewise", cwd=None, **variables):
        # No GPU runtime starts unless a test asks for it: they are slow to.
        hidden = dict.fromkeys(
            ["VK_DRIVER_FILES", "OCL_ICD_VENDORS", "ZE_ENABLE_ALT_DRIVERS"], os.devnull
        )
        environment = os.environ | hidden | {name: str(value) for name, value in variables.items()}
        result = subprocess.run(
            [program, *arguments],
            cwd=cwd,
            env=environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        # A validation layer's greeting is no part of the command's output.
        lines = result.stdout.splitlines(keepends=True)
        result.stdout = "".join(x for x in lines if not x.startswith("Validation Layer Info"))
        return result

    return run
