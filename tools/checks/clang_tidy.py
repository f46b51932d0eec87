"""Runs clang-tidy in parallel, and remembers what has passed.

A file is skipped when it has passed before with the same command, settings and clang-tidy, and
the same contents of every file that it includes. Checkouts share these verdicts.

Most of a file's time goes to its headers, so the files of a folder are first checked as one. If
that finds anything, which may be a mere clash of their names, each is checked alone.
"""

import functools
import hashlib
import json
import os
import shlex
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Options meant for GCC. With -Werror, Clang would refuse the warning options that it does not know.
GCC_ONLY = {"-Werror", "-fno-predictive-commoning", "-fvect-cost-model=dynamic"}
# After a macro's end, a header may be included again without counting as a duplicate.
SEPARATOR = "\n#define SW_NEXT_FILE\n#undef SW_NEXT_FILE\n"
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


def flags_of(command: list[str]) -> tuple[str, ...]:
    """The command without its output and its source, which CMake puts last."""
    return tuple(command[: command.index("-o")])


def batches_of(commands: dict[Path, list[str]], own_settings: list[Path]) -> list[list[Path]]:
    """The sources that can be joined, largest batch first. Highway's include themselves."""
    batches = defaultdict(list)
    for source, command in commands.items():
        is_apart = "foreach_target" in source.read_text(encoding="utf-8") or any(
            source.is_relative_to(file.parent) for file in own_settings
        )
        batches[source if is_apart else source.parent, flags_of(command)].append(source)
    return sorted(batches.values(), key=len, reverse=True)


def run_tidy(folder: Path, source: Path) -> subprocess.CompletedProcess[str]:
    command: list[str | Path] = ["clang-tidy", "--quiet", "-p", folder, source]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def pass_together(sources: list[Path], command: list[str], settings: Path) -> bool:
    """Their texts are joined, not included, since some checks look only at the main file."""
    with tempfile.TemporaryDirectory() as name:
        folder, joined = Path(name), Path(name, f"joined{sources[0].suffix}")
        texts = [source.read_text(encoding="utf-8") for source in sources]
        joined.write_text(SEPARATOR.join(texts), encoding="utf-8")
        (folder / settings.name).symlink_to(settings)
        arguments = [*flags_of(command), "-c", str(joined)]
        entry = {"directory": name, "file": str(joined), "arguments": arguments}
        (folder / "compile_commands.json").write_text(json.dumps([entry]))
        return run_tidy(folder, joined).returncode == 0


def check(root: Path, build: Path, cache: Path, sources: list[Path], settings: list[Path]) -> bool:
    """Checks the sources, given all .clang-tidy files, and says whether each is clean."""
    database, commands = write_database(build, sources)
    includes = scan_includes(database)
    version = subprocess.check_output(["clang-tidy", "--version"], text=True)
    common = [__file__, *map(str, settings)]
    cache.mkdir(parents=True, exist_ok=True)

    def verdict_of(source: Path) -> Path:
        files = common + includes.get(source, [])
        return cache / fingerprint(root, [version, *commands[source]], files)

    def check_one(source: Path, *, has_passed: bool) -> bool:
        name = source.relative_to(root)
        if not has_passed and (result := run_tidy(database.parent, source)).returncode != 0:
            print(f"{name}: FAILED\n{result.stdout or result.stderr}", flush=True)
            return False
        print(f"{name}: clean", flush=True)
        if source in includes:
            verdict_of(source).touch()
        return True

    def check_batch(batch: list[Path]) -> bool:
        passed = len(batch) > 1 and pass_together(batch, commands[batch[0]], root / ".clang-tidy")
        verdicts = [check_one(source, has_passed=passed) for source in batch]
        return all(verdicts)

    strays = [source for source in sources if source not in commands]
    for source in strays:
        print(f"{source.relative_to(root)} is not part of the build, so it cannot be checked")
    pending = {s: command for s, command in commands.items() if not verdict_of(s).exists()}
    batches = batches_of(pending, [file for file in settings if file.parent != root])
    with ThreadPoolExecutor(JOBS) as pool:
        verdicts = list(pool.map(check_batch, batches))
    return all(verdicts) and not strays
