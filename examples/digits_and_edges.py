"""Reads handwritten digits and finds the edges in a photograph, on every device found.

Arrays come from NumPy through DLPack and go back the same way. NumPy checks each result.
"""

import argparse
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sklearn.datasets import load_digits, load_sample_image

import stridewise as sw

KNOWN = 1000  # digits whose labels we use; the others are to be read


@sw.fuse
def nearest(queries: sw.Array, known: sw.Array) -> sw.Array:
    """For each query, the index of the closest known row."""
    # Fusion never stores these queries x known x 64 differences.
    difference = queries[:, None, :] - known[None, :, :]
    return sw.argmin(sw.sum(sw.square(difference), axis=2), axis=1)


@sw.fuse
def edges(photo: sw.Array) -> sw.Array:
    """The strength, from 0 to 255, of the edge at each inner pixel (Sobel's filter)."""
    rgb = sw.astype(photo, sw.float32)
    grey = 0.299 * rgb[:, :, 0] + 0.587 * rgb[:, :, 1] + 0.114 * rgb[:, :, 2]
    across = grey[:, 2:] - grey[:, :-2]
    down = grey[2:, :] - grey[:-2, :]
    dx = across[:-2, :] + 2 * across[1:-1, :] + across[2:, :]
    dy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return sw.minimum(sw.sqrt(dx * dx + dy * dy), 255.0)


def run(
    function: Callable[..., sw.Array], device: sw.Device, *inputs: NDArray[Any]
) -> tuple[NDArray[Any], float]:
    """The function's result, and its milliseconds once compiled, with the way back to NumPy."""
    arrays = [sw.from_dlpack(array).to_device(device) for array in inputs]
    function(*arrays)  # The first call traces and compiles.
    sw.synchronize(device)
    start = time.perf_counter()
    result = np.from_dlpack(function(*arrays).to_device("local-task"))
    return result, (time.perf_counter() - start) * 1000


def nearest_in_numpy(queries: NDArray[Any], known: NDArray[Any]) -> NDArray[Any]:
    return np.array([((known - query) ** 2).sum(axis=1).argmin() for query in queries])


def edges_in_numpy(photo: NDArray[Any]) -> NDArray[Any]:
    windows = np.lib.stride_tricks.sliding_window_view(photo @ [0.299, 0.587, 0.114], (3, 3))
    sobel = np.outer([1, 2, 1], [-1, 0, 1])
    dx, dy = np.tensordot(windows, sobel), np.tensordot(windows, sobel.T)
    return np.asarray(np.minimum(np.hypot(dx, dy), 255))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("edges.png"), help="the picture")
    output = parser.parse_args().output

    digits, labels = load_digits(return_X_y=True)
    known, queries = np.split(digits.astype(np.float32), [KNOWN])
    photo = load_sample_image("china.jpg")
    expected_neighbours = nearest_in_numpy(queries, known)
    expected_edges = edges_in_numpy(photo)

    all_agree = True
    for device in sw.devices():
        print(f"{device}: {device.properties['description']}")

        # The pixels are small whole numbers, so the distances are exact and no tie can differ.
        neighbours, milliseconds = run(nearest, device, queries, known)
        agrees = np.array_equal(neighbours, expected_neighbours)
        right = np.sum(labels[neighbours] == labels[KNOWN:])
        report("digits", milliseconds, agrees, f"{right} of {len(queries)} read correctly")
        all_agree &= agrees

        picture, milliseconds = run(edges, device, photo)
        error = float(np.abs(picture - expected_edges).max())
        agrees = error < 1e-3
        report("edges", milliseconds, agrees, f"largest difference {error:.0e} of a grey level")
        all_agree &= agrees

    Image.fromarray(255 - picture.round().astype(np.uint8)).save(output)
    print(f"Wrote {output}")
    return 0 if all_agree else 1


def report(job: str, milliseconds: float, agrees: bool, detail: str) -> None:
    verdict = "agrees with NumPy" if agrees else "DIFFERS FROM NUMPY"
    print(f"  {job:6} {milliseconds:8.2f} ms  {verdict}; {detail}", flush=True)


if __name__ == "__main__":
    sys.exit(main())
