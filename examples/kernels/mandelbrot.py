"""Draws the Mandelbrot set into mandelbrot.png, with a loop whose length differs for each pixel.

python examples/kernels/mandelbrot.py [DEVICE]
"""

import sys
from typing import Any

import numpy as np
from PIL import Image

import stridewise as sw

MOST_STEPS = 255


@sw.kernel
def escape(steps: Any, left: float, top: float, pitch: float) -> None:
    row, column = sw.global_id(0), sw.global_id(1)
    a, b = left + np.float32(column) * pitch, top - np.float32(row) * pitch
    x, y, n = a, b, 0
    while n < MOST_STEPS and x * x + y * y <= 4:
        x, y = x * x - y * y + a, 2 * x * y + b
        n += 1
    steps[row, column] = n


def mandelbrot(height: int, width: int, device: sw.Device | str | None) -> sw.Array:
    steps = sw.empty((height, width), dtype=sw.uint8, device=device)
    pitch = 3 / width
    escape(steps, -2.2, pitch * height / 2, pitch, grid=steps.shape)
    return steps


if __name__ == "__main__":
    steps = mandelbrot(800, 1000, sys.argv[1] if len(sys.argv) > 1 else None)
    shade = np.sqrt(np.arange(MOST_STEPS + 1) % MOST_STEPS / MOST_STEPS)
    palette = (255 * np.minimum(np.outer(shade, [2.0, 1.4, 0.8]), 1)).astype(np.uint8)
    Image.fromarray(palette[np.asarray(steps)]).save("mandelbrot.png")
    print(f"{steps.device}: wrote mandelbrot.png")
