"""Runs ctest and pytest, for `tools/dev test`.

The suite runs twice: as users have it, and then with Stridewise's validation and Vulkan's. Every
test is in at least one pass.
ctest and pytest run side by side, since each has tests that mostly wait.
Chosen tests run once, with Vulkan's, and with Stridewise's if STRIDEWISE_VALIDATE says so.

usage: run_tests.py BUILD_FOLDER [WORD... | PYTEST_ARGUMENT...]
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO, Any

import pytest
from vulkan_validation import Outcome, run_validated

ROOT = Path(__file__).resolve().parents[2]
MESSAGES_SHOWN = 10

# What each pass leaves to the other, by suite and the setting `validate`. The first leaves out the
# slowest devices, which `stridewise check` covers there. The second leaves out tests that never
# reach the validation layers, or only repeat others on a further OpenCL runtime or CPU driver.
LEFT_OUT = {
    ("pytest", "0"): ["--drivers=local-sync,local-task,vulkan"],
    ("pytest", "1"): [
        "--drivers=local-task,vulkan,opencl,level-zero",
        "--deselect=tests/benchmarks",
        "--deselect=tests/plugins/level_zero/test_level_zero.py::test_ocloc",
        "--deselect=tests/tools/checks",
        "--deselect=tests/tools/cli/check/test_install.py",
    ],
    ("ctest", "0"): ["--exclude-regex", "^opencl_driver_test$"],
    ("ctest", "1"): [
        "--exclude-regex",
        "math|host_target|spirv_module|opencl_kernel|pocl|oclgrind",
    ],
}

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
    jobs = len(os.sched_getaffinity(0))
    ctest: Command = ["ctest", "--test-dir", build, "--output-on-failure", "--parallel", str(jobs)]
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
        # A spare worker uses the core of one that waits. Each is slow to start, so 8 are enough.
        python += ["--numprocesses", str(min(jobs + 1, 8)), "--dist", "loadfile"]
    if "CMAKE_DISABLE_FIND_PACKAGE_Python:BOOL=ON" in (build / "CMakeCache.txt").read_text():
        print("This preset has no Python package, so only ctest runs.", flush=True)
        del suites["pytest"]
    return suites


def logged_findings(build: Path) -> list[str]:
    """What validation has logged in the last ctest run. tests/conftest.py watches pytest."""
    log = (build / "Testing/Temporary/LastTest.log").read_text(errors="replace")
    return [line for line in log.splitlines() if "stridewise: validation: " in line]


def judge(build: Path, name: str, outcome: Outcome, *, uses_vulkan: bool) -> list[str]:
    """The faults of a run of the suite `name`, with what validation has logged in it."""
    if outcome.validated_instances:
        counts = f"{outcome.validated_instances} instance(s), {len(outcome.messages)} message(s)"
        print(f"Vulkan validation of {name}: {counts}", flush=True)
    failures = faults(name, outcome, uses_vulkan=uses_vulkan)
    if name == "ctest":
        failures += [f"ctest logged: {x}" for x in logged_findings(build)[:MESSAGES_SHOWN]]
    return failures


def run_chosen(build: Path, arguments: list[str]) -> list[str]:
    failures = []
    ran_tests = False
    for name, command in select_suites(build, arguments).items():
        outcome = run_validated(command, cwd=ROOT)
        if name == "ctest" or outcome.exit_code != pytest.ExitCode.NO_TESTS_COLLECTED:
            ran_tests = True
            failures += judge(build, name, outcome, uses_vulkan=False)
    return failures if ran_tests else [f"no test matches: {' '.join(arguments)}"]


def run_pass(
    build: Path, kernels: Path, name: str, command: Command, validate: str, output: IO[str]
) -> list[str]:
    """Runs one suite once, with the setting `validate` given."""
    setting = f"STRIDEWISE_VALIDATE={validate}"
    print(f"Running {name} with {setting}", file=output, flush=True)
    cache = kernels / name  # Each has its own, since a cache's size is bounded.
    cache.mkdir(exist_ok=True)
    environment = os.environ | {"STRIDEWISE_CACHE_DIR": str(cache), "STRIDEWISE_VALIDATE": validate}
    command = [*command, *LEFT_OUT[name, validate]]
    options: dict[str, Any] = {"cwd": ROOT, "env": environment, "stdout": output}
    if validate == "1":
        outcome = run_validated(command, **options)
    else:
        outcome = Outcome(subprocess.run(command, check=False, **options).returncode, 0, [])
    failures = judge(build, name, outcome, uses_vulkan=validate == "1")
    return [f"with {setting}, {failure}" for failure in failures]


def run_all(build: Path, kernels: Path) -> list[str]:
    suites = select_suites(build, [])
    failures = []
    run_suite = partial(run_pass, build, kernels)
    with (
        tempfile.TemporaryFile("a+", errors="replace") as log,
        ThreadPoolExecutor(1) as background,
    ):
        ctest = partial(run_suite, "ctest", suites["ctest"])
        ctest_passes = [background.submit(ctest, validate, log) for validate in "01"]
        try:
            for validate in "01" if "pytest" in suites else "":
                failures += run_suite("pytest", suites["pytest"], validate, sys.stdout)
            failures += [failure for run in ctest_passes for failure in run.result()]
        finally:
            ctest_passes[1].cancel()  # After Ctrl-C, it must not start.
            log.seek(0)
            print(log.read(), end="", flush=True)
    return failures


def lasting_kernels(build: Path) -> Path:
    """The folder in which tests keep compiled kernels from run to run.

    An entry's key is the generated code, so a changed kernel is compiled. The folder is emptied
    when whatever turns that code into a binary changes: a driver, a layer or a vendor's runtime.
    """
    libraries = [
        "lib/stridewise-*.so",
        "tests/*.so",
        "tests/mock_cuda/*.so.1",
        "tests/vulkan_layer/*.so",
    ]
    makers = [path for pattern in libraries for path in sorted(build.glob(pattern))]
    makers = [path for path in makers if path.name != "stridewise-eigen.so"]  # It makes no kernels.
    runtimes = [ROOT / "tools/environment" / name for name in ("devices.txt", "debian/test.txt")]
    digest = hashlib.sha256()
    for path in [*makers, *runtimes]:
        digest.update(path.read_bytes())
    folder = build / "tests/kernels"
    stamp = folder / digest.hexdigest()
    if not stamp.exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        stamp.touch()
    return folder


def main(build: Path, arguments: list[str]) -> int:
    # Hundreds of processes would each compile the package and the tests again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # A few chosen tests may not use Vulkan at all, so this command vouches for the layer.
    devices = run_validated([build / "bin/stridewise", "devices"])
    failures = faults("stridewise devices", devices, uses_vulkan=True)
    kernels = lasting_kernels(build)
    failures += run_chosen(build, arguments) if arguments else run_all(build, kernels)

    for failure in failures:
        print(f"FAILED: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
