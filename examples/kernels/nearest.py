"""Reads handwritten digits by their k nearest neighbours, with row slices and private arrays.

python examples/kernels/nearest.py [DEVICE]
"""

import math
import sys
from typing import Any

import numpy as np
from sklearn.datasets import load_digits

import stridewise as sw

K = 5
CLASSES = 10


def squared_distance(a: Any, b: Any) -> float:
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) ** 2
    return total


@sw.kernel
def vote(known: Any, labels: Any, unknown: Any, answers: Any) -> None:
    i = sw.global_id(0)
    distances = sw.private_array(K, known.dtype, fill=math.inf)
    neighbours = sw.private_array(K, labels.dtype, fill=0)
    for j in range(len(known)):
        distance, label = squared_distance(unknown[i], known[j]), labels[j]
        if distance < distances[K - 1]:
            k = K - 1
            while k > 0 and distances[k - 1] > distance:
                distances[k], neighbours[k] = distances[k - 1], neighbours[k - 1]
                k -= 1
            distances[k], neighbours[k] = distance, label

    votes = sw.private_array(CLASSES, sw.int32, fill=0)
    for neighbour in neighbours:
        votes[neighbour] += sw.int32(1)
    best = 0
    for label in range(CLASSES):
        if votes[label] > votes[best]:
            best = label
    answers[i] = best


def classify(known: sw.Array, labels: sw.Array, unknown: sw.Array) -> sw.Array:
    answers = sw.empty(len(unknown), dtype=labels.dtype, device=unknown.device)
    vote(known, labels, unknown, answers, grid=len(unknown))
    return answers


if __name__ == "__main__":
    device = sys.argv[1] if len(sys.argv) > 1 else None
    images, truth = load_digits(return_X_y=True)
    digits = sw.asarray(images.astype(np.float32), device=device)
    answers = classify(
        digits[:1000], sw.asarray(truth[:1000].astype(np.int32), device=device), digits[1000:]
    )
    right = np.sum(np.asarray(answers) == truth[1000:])
    print(f"{digits.device}: {right} of {len(answers)} read correctly")
