"""Installs lists of conda-forge packages into a prefix, for a machine that has no conda client.

rattler.sh runs it with py-rattler, on the system's Python, which may be as old as 3.10.
"""

import argparse
import asyncio
import os
import sys
import tempfile
from pathlib import Path

import rattler


def read_specs(lists: list[Path]) -> list[str]:
    lines = (line.strip() for path in lists for line in path.read_text().splitlines())
    return [line for line in lines if line and not line.startswith("#")]


async def install(specs: list[str], prefix: Path, cache: Path, download_only: bool) -> None:
    client = rattler.Client.default_client()
    # As for conda's clients, this variable asks for the packages of another platform.
    platform = rattler.Platform(os.environ.get("CONDA_SUBDIR", "linux-64"))
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        platforms=[platform, "noarch"],
        gateway=rattler.Gateway(cache_dir=cache / "repodata", client=client),
        locked_packages=[
            rattler.PrefixRecord.from_path(p) for p in prefix.glob("conda-meta/*.json")
        ],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    # py-rattler fills its cache only by installing, so a download goes to a prefix that is dropped.
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        await rattler.install(
            records,
            scratch if download_only else prefix,
            cache_dir=cache / "packages",
            client=client,
            platform=platform,
            show_progress=download_only and sys.stderr.isatty(),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--prefix", type=Path, required=True)
    parser.add_argument("--file", type=Path, action="append", required=True)
    parser.add_argument("--download-only", action="store_true")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    specs = read_specs(options.file)
    try:
        asyncio.run(install(specs, options.prefix, options.cache, options.download_only))
    except Exception as error:  # py-rattler's exceptions have no base of their own.
        sys.exit(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
