"""Runs ctest and pytest, for `tools/dev test`.

The whole suite runs twice: as users have it, and then with Stridewise's validation and Vulkan's.
Chosen tests run once, with Vulkan's, and with Stridewise's if STRIDEWISE_VALIDATE says so.

usage: run_tests.py BUILD_FOLDER [WORD... | PYTEST_ARGUMENT...]
"""

import compileall
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from vulkan_validation import Outcome, run_validated

ROOT = Path(__file__).resolve().parents[2]
MESSAGES_SHOWN = 10

type Command = list[str | Path]


def faults(name: str, outcome: Outcome, *, uses_vulkan: bool) -> list[str]:
    """The reasons, if any, for which a run has failed."""
    found = []
    if outcome.exit_code != 0:
        found.append(f"{name} exited with code {outcome.exit_code}")
    if outcome.messages:
        print(*outcome.messages[:MESSAGES_SHOWN], sep="\n\n", flush=True)
        found.append(f"{name} drew {len(outcome.messages)} Vulkan validation message(s)")
    if uses_vulkan and outcome.validated_instances == 0:
        found.append(f"{name} never ran Vulkan with the validation layer loaded")
    return found


def has_tests(ctest: Command) -> bool:
    listing = subprocess.run([*ctest, "--show-only=json-v1"], capture_output=True, check=True)
    return bool(json.loads(listing.stdout)["tests"])


def select_suites(build: Path, arguments: list[str]) -> dict[str, Command]:
    """The command of each suite that the arguments leave in."""
    jobs = str(len(os.sched_getaffinity(0)))
    ctest: Command = ["ctest", "--test-dir", build, "--output-on-failure", "--parallel", jobs]
    ctest += ["--no-tests=error", "--timeout", "600"]
    python: Command = [sys.executable, "-m", "pytest"]

    if not all(re.fullmatch(r"\w[\w-]*", word) for word in arguments):
        # Paths are the caller's, but pytest runs in the root, where its settings are.
        paths = [os.path.abspath(a) if os.path.exists(a.split("::")[0]) else a for a in arguments]
        return {"pytest": [*python, *paths]}

    suites = {"ctest": ctest, "pytest": python}
    if arguments:
        ctest += ["--tests-regex", "|".join(arguments)]
        python += ["-k", " or ".join(arguments)]
        if not has_tests(ctest):
            del suites["ctest"]
    else:
        # Each worker compiles kernels for itself, so more than a few gain little.
        python += ["--numprocesses", jobs, "--maxprocesses", "8", "--dist", "loadfile"]
    if "CMAKE_DISABLE_FIND_PACKAGE_Python:BOOL=ON" in (build / "CMakeCache.txt").read_text():
        print("This preset has no Python package, so only ctest runs.", flush=True)
        del suites["pytest"]
    return suites


def logged_findings(build: Path) -> list[str]:
    """What validation has logged in the last ctest run. tests/conftest.py watches pytest."""
    log = (build / "Testing/Temporary/LastTest.log").read_text(errors="replace")
    return [line for line in log.splitlines() if "stridewise: validation: " in line]


def run_suites(build: Path, arguments: list[str], *, with_layer: bool) -> list[str]:
    """The reasons, if any, for which one pass has failed."""
    failures = []
    ran_tests = False
    for name, command in select_suites(build, arguments).items():
        if with_layer:
            outcome = run_validated(command, cwd=ROOT)
        else:
            outcome = Outcome(subprocess.run(command, cwd=ROOT, check=False).returncode, 0, [])
        nothing_chosen = (
            name == "pytest" and outcome.exit_code == pytest.ExitCode.NO_TESTS_COLLECTED
        )
        if arguments and nothing_chosen:
            continue
        ran_tests = True
        failures += faults(name, outcome, uses_vulkan=with_layer and not arguments)
        if name == "ctest":
            failures += [f"ctest logged: {x}" for x in logged_findings(build)[:MESSAGES_SHOWN]]
        if with_layer:
            print(
                f"Vulkan validation of {name}: {outcome.validated_instances} instance(s), "
                f"{len(outcome.messages)} message(s)",
                flush=True,
            )
    if not ran_tests:
        failures.append(f"no test matches: {' '.join(arguments)}")
    return failures


def run_both_passes(build: Path) -> list[str]:
    failures = []
    # It starts empty, so the first pass compiles each kernel and the second loads it.
    with tempfile.TemporaryDirectory() as cache:
        for validate in "01":
            print(f"Testing with STRIDEWISE_VALIDATE={validate}", flush=True)
            os.environ.update(STRIDEWISE_CACHE_DIR=cache, STRIDEWISE_VALIDATE=validate)
            found = run_suites(build, [], with_layer=validate == "1")
            failures += [f"with STRIDEWISE_VALIDATE={validate}, {failure}" for failure in found]
    return failures


def main(build: Path, arguments: list[str]) -> int:
    # Hundreds of child processes import the package, and the environment may forbid them a cache.
    compileall.compile_dir(build / "python", quiet=2)
    # A few chosen tests may not use Vulkan at all, so this command vouches for the layer.
    devices = run_validated([build / "bin/stridewise", "devices"])
    failures = faults("stridewise devices", devices, uses_vulkan=True)
    if arguments:
        failures += run_suites(build, arguments, with_layer=True)
    else:
        failures += run_both_passes(build)

    for failure in failures:
        print(f"FAILED: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
