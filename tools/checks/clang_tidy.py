"""Runs clang-tidy in parallel, and remembers what has passed.

A file is skipped when it has passed before with the same command, settings and clang-tidy, and
the same contents of every file that it includes. Checkouts share these verdicts.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Options meant for GCC. With -Werror, Clang would refuse the warning options that it does not know.
GCC_ONLY = {"-Werror", "-fno-predictive-commoning", "-fvect-cost-model=dynamic"}
JOBS = len(os.sched_getaffinity(0))


def write_database(build: Path, sources: list[Path]) -> tuple[Path, dict[Path, list[str]]]:
    """Writes the sources' compile commands, one each, in a form that Clang takes."""
    entries = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if Path(entry["file"]) in sources:
            arguments = shlex.split(entry.pop("command"))
            entry["arguments"] = [word for word in arguments if word not in GCC_ONLY]
            entries[Path(entry["file"])] = entry
    database = build / "clang-tidy/compile_commands.json"
    database.parent.mkdir(exist_ok=True)
    database.write_text(json.dumps(list(entries.values())))
    return database, {source: entry["arguments"] for source, entry in entries.items()}


def scan_includes(database: Path) -> dict[Path, list[str]]:
    """Every file that each source reads. A source that does not preprocess is left out."""
    command = ["clang-scan-deps", "--format=experimental-full", "-j", str(JOBS)]
    scan = subprocess.run(
        [*command, f"--compilation-database={database}"], capture_output=True, check=False
    )
    if not scan.stdout:
        raise RuntimeError(f"clang-scan-deps failed: {scan.stderr.decode()}")
    includes: dict[Path, list[str]] = defaultdict(list)
    for unit in json.loads(scan.stdout)["translation-units"]:
        for step in unit["commands"]:
            includes[Path(step["input-file"])] += step["file-deps"]
    return dict(includes)


@functools.cache
def digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def fingerprint(root: Path, words: list[str], files: list[str]) -> str:
    """A name for the given words and files' contents that is the same in every checkout."""
    text = "\0".join([*words, *files, *map(digest, files)])
    return hashlib.sha256(text.replace(str(root), "").encode()).hexdigest()


def check(root: Path, build: Path, cache: Path, sources: list[Path], settings: list[Path]) -> bool:
    """Checks the sources, given all .clang-tidy files, and says whether each is clean."""
    database, commands = write_database(build, sources)
    includes = scan_includes(database)
    version = subprocess.check_output(["clang-tidy", "--version"], text=True)
    common = [__file__, *map(str, settings)]
    cache.mkdir(parents=True, exist_ok=True)

    def check_one(source: Path) -> bool:
        name = source.relative_to(root)
        if source not in commands:
            print(f"{name} is not part of the build, so it cannot be checked", flush=True)
            return False
        key = fingerprint(root, [version, *commands[source]], common + includes.get(source, []))
        if (cache / key).exists():
            return True
        result = subprocess.run(
            ["clang-tidy", "--quiet", "-p", database.parent, source],
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            print(f"{name}: FAILED\n{result.stdout or result.stderr}", flush=True)
            return False
        print(f"{name}: clean", flush=True)
        if source in includes:
            (cache / key).touch()
        return True

    with ThreadPoolExecutor(JOBS) as pool:
        verdicts = list(pool.map(check_one, sources))
    return all(verdicts)
