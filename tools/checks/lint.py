"""Runs each formatter and linter on the files that git does not ignore, for `tools/dev lint`."""

import argparse
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import clang_tidy
import layers

ROOT = Path(__file__).resolve().parents[2]


def files(*patterns: str) -> list[Path]:
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return sorted({ROOT / name for name in names if (ROOT / name).is_file()})


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/dev lint", usage="%(prog)s [--fix]")
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("cache", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--fix", action="store_true", help="format and apply ruff's fixes first")
    options = parser.parse_args()

    sources = files("*.c", "*.cc")
    formatted = sources + files("*.h", "*.hpp")
    python = files("*.py", "*.pyi")
    if options.fix:
        passes("clang-format", "-i", *formatted)
        passes("ruff", "check", "--fix-only", "--quiet", *python)
        passes("ruff", "format", "--quiet", *python)

    typed = [path for path in python if not path.is_relative_to(ROOT / "tests")]
    checks: dict[str, Callable[[], bool]] = {
        "clang-format": lambda: passes("clang-format", "--dry-run", "--Werror", *formatted),
        "layers": lambda: layers.check(ROOT / "core", files("core/*.h", "core/*.cc", "core/*.inc")),
        "ruff format": lambda: passes("ruff", "format", "--check", *python),
        "ruff check": lambda: passes("ruff", "check", *python),
        "mypy": lambda: passes(sys.executable, "-m", "mypy", *typed),
        "shellcheck": lambda: passes("shellcheck", "-x", *files("*.sh", "tools/dev", ".ci/run")),
        "clang-tidy": lambda: clang_tidy.check(
            ROOT, options.build, options.cache, sources, files("*.clang-tidy")
        ),
    }
    failed = []
    for name, check in checks.items():
        print(f"==> {name}", flush=True)
        if not check():
            failed.append(name)
    print(f"FAILED: {', '.join(failed)}" if failed else "Lint is clean.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
