"""Solves the Navier-Stokes equations in a periodic square, and draws the flow's vorticity.

Two shear layers roll up into vortices. The method is pseudospectral: derivatives are products in
Fourier space, and the advection is a product on the grid. All steps run as one fused loop, in
which the elementwise work becomes part of the transforms.
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
from PIL import Image

import stridewise as sw

VISCOSITY = 2e-4
LAYER_WIDTH = 0.2
COURANT_NUMBER = 0.25  # the grid cells that the flow crosses in a step, at its first speed


def shear_layers(n: int, device: str) -> sw.Array:
    """The vorticity of a jet along x with slightly wavy edges, on a grid indexed by y and x."""
    x = sw.arange(n, dtype=sw.float32, device=device) * (2 * math.pi / n)
    y = x[:, None]
    lower, upper = (sw.cosh((y - k * math.pi) / LAYER_WIDTH) ** -2 for k in (0.5, 1.5))
    return (upper - lower) / LAYER_WIDTH + 0.05 * sw.cos(x) + 0.1 * sw.sin(2 * x + 1)


def advection(spectrum: sw.Array, kx: sw.Array, ky: sw.Array) -> sw.Array:
    """The rate at which the flow changes the vorticity's spectrum by carrying it along."""
    stream = spectrum / sw.maximum(kx * kx + ky * ky, 1.0)
    u, v = sw.fft.irfft2(1j * ky * stream), sw.fft.irfft2(-1j * kx * stream)
    along_x, along_y = sw.fft.irfft2(1j * kx * spectrum), sw.fft.irfft2(1j * ky * spectrum)
    # A product aliases into the top third of the wave numbers, so those are dropped.
    is_resolved = sw.maximum(kx, abs(ky)) < ky.shape[0] / 3
    return sw.where(is_resolved, -sw.fft.rfft2(u * along_x + v * along_y), 0)


@sw.fuse
def advance(vorticity: sw.Array, steps: int, dt: float, viscosity: float) -> sw.Array:
    """Takes Runge-Kutta steps of third order, each followed by the exact viscous decay."""
    n, device = vorticity.shape[0], vorticity.device
    kx = sw.fft.rfftfreq(n, 1 / n, device, dtype=vorticity.dtype)
    ky = sw.fft.fftfreq(n, 1 / n, device, dtype=vorticity.dtype)[:, None]
    decay = sw.exp(-viscosity * dt * (kx * kx + ky * ky))

    def step(_: sw.Array, spectrum: sw.Array) -> sw.Array:
        first = spectrum + dt * advection(spectrum, kx, ky)
        second = 0.75 * spectrum + 0.25 * (first + dt * advection(first, kx, ky))
        return decay * (spectrum * (1 / 3) + (second + dt * advection(second, kx, ky)) * (2 / 3))

    return sw.fft.irfft2(sw.fori_loop(0, steps, step, sw.fft.rfft2(vorticity)))


def draw(vorticity: sw.Array, path: Path) -> None:
    """Red turns anticlockwise, and blue clockwise."""
    strength = vorticity[::-1, :, None] / sw.max(abs(vorticity))
    red, blue = (sw.asarray(rgb, device=vorticity.device) for rgb in ([178, 24, 43], [33, 80, 172]))
    colours = 255 + abs(strength) * (sw.where(strength > 0, red, blue) - 255)
    Image.fromarray(np.asarray(sw.astype(colours, sw.uint8))).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="local-task")
    parser.add_argument("--size", type=int, default=256, help="the grid's side, which is even")
    parser.add_argument("--time", type=float, default=12.0, help="how long the fluid flows")
    parser.add_argument("--output", type=Path, default=Path("flow.png"), help="the picture")
    options = parser.parse_args()
    if options.size < 4 or options.size % 2 != 0 or options.time <= 0:
        parser.error("the size must be even and at least 4, and the time positive")

    steps = math.ceil(options.time * options.size / (2 * math.pi * COURANT_NUMBER))
    first = shear_layers(options.size, options.device)
    start = time.perf_counter()
    last = advance(first, steps, options.time / steps, VISCOSITY)
    kept = float(sw.sum(last * last) / sw.sum(first * first))
    seconds = time.perf_counter() - start
    print(f"{steps} steps in {seconds:.2f} s on {last.device}; {kept:.1%} of the enstrophy is left")
    draw(last, options.output)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
