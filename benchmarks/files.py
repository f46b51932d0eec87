"""Times `load` beside NumPy and safetensors, on files that are in the page cache."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

import stridewise as sw

TENSORS = 256


def seconds_to_load(load: Callable[[Path], Any], path: Path) -> float:
    sw.Device("local-task").trim()  # A program's first load finds no memory in the pool.
    start = time.perf_counter()
    loaded = load(path)
    seconds = time.perf_counter() - start
    del loaded
    return seconds


def load_npz(path: Path) -> dict[str, Any]:
    with np.load(path) as archive:
        return dict(archive)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mebibytes", type=int, default=512)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    values = np.random.default_rng(0).random(options.mebibytes << 18, np.float32)
    tensors: dict[str, Any] = {f"x{i}": part for i, part in enumerate(np.split(values, TENSORS))}
    peers: dict[str, Callable[[Path], Any]] = {
        "a.npy": np.load,
        "a.npz": load_npz,
        "a.safetensors": safetensors.numpy.load_file,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, peer in peers.items():
            path = Path(folder, name)
            sw.save(path, values if name == "a.npy" else tensors)
            rounds = [
                (seconds_to_load(sw.load, path), seconds_to_load(peer, path))
                for _ in range(options.rounds)
            ]
            ours, theirs = np.min(rounds, axis=0) * 1000
            print(f"{path.suffix:12} Stridewise {ours:6.0f} ms, its own library {theirs:6.0f} ms")
            path.unlink()


if __name__ == "__main__":
    main()
