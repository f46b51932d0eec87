"""The algorithms of examples/kernels as one would write them for Numba."""

import numba
import numpy as np

NAME = "Numba"
VERSION = numba.__version__
K = 5
TILE = 64

upload = download = np.asarray


def wait(_: object) -> None:
    """A call returns once its result is complete."""


@numba.njit(parallel=True)
def classify(known: np.ndarray, labels: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    answers = np.empty(len(unknown), labels.dtype)
    for i in numba.prange(len(unknown)):
        distances = np.full(K, np.inf, np.float32)
        neighbours = np.zeros(K, labels.dtype)
        for j in range(len(known)):
            distance = np.float32(0)
            for column in range(known.shape[1]):
                difference = unknown[i, column] - known[j, column]
                distance += difference * difference
            if distance < distances[K - 1]:
                k = K - 1
                while k > 0 and distances[k - 1] > distance:
                    distances[k], neighbours[k] = distances[k - 1], neighbours[k - 1]
                    k -= 1
                distances[k], neighbours[k] = distance, labels[j]
        votes = np.zeros(10, np.int32)
        for label in neighbours:
            votes[label] += 1
        answers[i] = votes.argmax()
    return answers


@numba.njit(parallel=True)
def count_chunks(pixels: np.ndarray, chunks: int) -> np.ndarray:
    counts = np.zeros((chunks, 3, 256), np.int32)
    for chunk in numba.prange(chunks):
        own = counts[chunk]
        part = pixels[chunk * len(pixels) // chunks : (chunk + 1) * len(pixels) // chunks]
        for i in range(len(part)):
            for colour in range(3):
                own[colour, part[i, colour]] += 1
    return counts


def histogram(picture: np.ndarray) -> np.ndarray:
    return np.asarray(count_chunks(picture.reshape(-1, 3), numba.get_num_threads()).sum(0))


@numba.njit(parallel=True)
def transpose(matrix: np.ndarray) -> np.ndarray:
    """The cache holds the tile, so it needs no copy."""
    rows, columns = matrix.shape
    result = np.empty((columns, rows), matrix.dtype)
    for band in numba.prange((columns + TILE - 1) // TILE):
        left = band * TILE
        for top in range(0, rows, TILE):
            source = matrix[top : top + TILE, left : left + TILE]
            target = result[left : left + TILE, top : top + TILE]
            for y in range(target.shape[0]):
                for x in range(target.shape[1]):
                    target[y, x] = source[x, y]
    return result


@numba.njit(parallel=True)
def escape(
    steps: np.ndarray, left: np.float32, top: np.float32, pitch: np.float32, threads: int
) -> None:
    # Rows are dealt out in turn, since the middle ones take longest.
    for thread in numba.prange(threads):
        for row in range(thread, steps.shape[0], threads):
            for column in range(steps.shape[1]):
                a, b = left + np.float32(column) * pitch, top - np.float32(row) * pitch
                x, y, n = a, b, 0
                while n < 255 and x * x + y * y <= np.float32(4):
                    x, y = x * x - y * y + a, np.float32(2) * x * y + b
                    n += 1
                steps[row, column] = n


def mandelbrot(height: int, width: int) -> np.ndarray:
    steps = np.empty((height, width), np.uint8)
    pitch = 3 / width
    escape(steps, *map(np.float32, (-2.2, pitch * height / 2, pitch)), numba.get_num_threads())
    return steps
