"""Fixtures for the tests that run the `stridewise` command, and a watch on validation's log."""

import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imports and collected tests last for good, so the garbage collector need never visit them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def findings(output):
    text = output.decode(errors="replace") if isinstance(output, bytes) else output or ""
    return [line for line in text.splitlines() if "stridewise: validation: " in line]


@pytest.fixture(autouse=True, scope="session")
def show_findings_of_children():
    """Also those of a child whose stderr a test captures and then ignores."""
    communicate = subprocess.Popen.communicate

    def passing_on(*arguments, **options):
        out, errors = communicate(*arguments, **options)
        sys.stderr.writelines(f"{line}\n" for line in findings(errors))
        return out, errors

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subprocess.Popen, "communicate", passing_on)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    """A test that expects a message takes it from `capfd`, or sends a child's stderr to stdout."""
    report = yield
    logged = findings(dict(report.sections).get(f"Captured stderr {call.when}"))
    if logged and report.passed:
        report.outcome, report.longrepr = "failed", "\n".join(logged)
    return report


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
