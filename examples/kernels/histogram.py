"""Counts the levels of each colour in a photograph, with atomics on local and global memory.

python examples/kernels/histogram.py [DEVICE]
"""

import sys
from typing import Any

import numpy as np
from sklearn.datasets import load_sample_image

import stridewise as sw

LEVELS = 256
COLOURS = 3
PIXELS_EACH = 64


@sw.kernel
def count(pixels: Any, counts: Any) -> None:
    """Each workgroup counts apart, so that few atomics meet on one element."""
    own = sw.local_array((COLOURS, LEVELS), counts.dtype, fill=0)
    for i in range(sw.global_id(0), len(pixels), sw.global_size(0)):
        for colour in range(COLOURS):
            sw.atomic_add(own, (colour, pixels[i, colour]), 1)
    sw.barrier()
    for level in range(sw.local_id(0), LEVELS, sw.local_size(0)):
        for colour in range(COLOURS):
            sw.atomic_add(counts, (colour, level), own[colour, level])


def histogram(picture: sw.Array) -> sw.Array:
    pixels = sw.reshape(picture, (-1, COLOURS))
    counts = sw.zeros((COLOURS, LEVELS), dtype=sw.int32, device=picture.device)
    lanes = min(2048, picture.device.properties["max_workgroup_size"])
    groups = -(-len(pixels) // (lanes * PIXELS_EACH))
    count(pixels, counts, grid=groups * lanes, workgroup=lanes)
    return counts


if __name__ == "__main__":
    device = sys.argv[1] if len(sys.argv) > 1 else None
    counts = histogram(sw.asarray(load_sample_image("china.jpg"), device=device))
    print(f"{counts.device}: the commonest red, green and blue are", np.asarray(counts).argmax(1))
