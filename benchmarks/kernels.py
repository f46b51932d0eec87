"""Times users' kernels beside the same algorithms in Numba or in CUDA C.

They are those of examples/kernels, and on a CPU also those of kernels_loops.py. Numba with
parallel=True is the peer on a CPU, and CuPy's raw kernels on a GPU. A figure is the median of warm
runs, taken in turns. A run waits for the device, and an example's allocates its result.
"""

import argparse
import importlib
import runpy
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import results
import stridewise as sw
from arena import is_gpu
from contestants import hardware
from kernels_loops import LOOPS, Draw, Loop
from launch import at_least, restart_with_best_setup
from report import Table
from timing import Job, median_times

EXAMPLES = Path(__file__).parent.parent / "examples" / "kernels"


@dataclass(frozen=True)
class Case:
    function: str  # in the example, and in the peers' modules
    arguments: list[Any]
    is_right: Callable[[np.ndarray], Any]


def nearest(scale: int) -> Case:
    from sklearn.datasets import load_digits

    images, truth = load_digits(return_X_y=True)
    known, unknown = np.split(images.astype(np.float32), [1000])
    labels = truth[:1000].astype(np.int32)
    distances = np.array([((known - digit) ** 2).sum(1) for digit in unknown])
    neighbours = labels[distances.argsort(1, kind="stable")[:, :5]]
    copies = 32 * scale**2
    answers = np.tile([np.bincount(row).argmax() for row in neighbours], copies)
    arguments = [known, labels, np.tile(unknown, (copies, 1))]
    return Case("classify", arguments, partial(np.array_equal, answers))


def histogram(scale: int) -> Case:
    from sklearn.datasets import load_sample_image

    photograph, copies = load_sample_image("china.jpg"), 8 * scale
    counts = np.array([np.bincount(colour.ravel(), minlength=256) for colour in photograph.T])
    picture = np.tile(photograph, (copies, copies, 1))
    return Case("histogram", [picture], partial(np.array_equal, counts * copies**2))


def transpose(scale: int) -> Case:
    side = 4000 * scale
    matrix = np.random.default_rng(0).random((side, side), np.float32)
    return Case("transpose", [matrix], partial(np.array_equal, matrix.T))


def mandelbrot(scale: int) -> Case:
    height, width, every = 1600 * scale, 2000 * scale, 7 * scale
    pitch = np.float32(3 / width)
    rows, columns = np.mgrid[:height:every, :width:every].astype(np.float32)
    a, b = -2.2 + columns * pitch, 1.2 - rows * pitch
    x, y, steps = a, b, np.zeros(a.shape, np.uint8)
    with np.errstate(all="ignore"):
        for _ in range(255):
            steps += x * x + y * y <= 4
            x, y = x * x - y * y + a, 2 * x * y + b

    def is_right(picture: np.ndarray) -> Any:
        # CUDA fuses products with sums, and the set's edge magnifies any change in rounding.
        return np.mean(picture[::every, ::every] == steps) > 0.99

    return Case("mandelbrot", [height, width], is_right)


CASES = {case.__name__: case for case in (nearest, histogram, transpose, mandelbrot)}


@dataclass(frozen=True)
class Pair:
    """Our call and the peer's, and what names those whose results are wrong."""

    ours: Callable[[], object]
    theirs: Callable[[], object]
    wrong: Callable[[], list[str]]


def example_pair(name: str, device: sw.Device, peer: ModuleType) -> Pair:
    case = CASES[name](4 if is_gpu(device) else 1)

    def placed(upload: Callable[[np.ndarray], Any]) -> list[Any]:
        return [upload(x) if isinstance(x, np.ndarray) else x for x in case.arguments]

    example = runpy.run_path(str(EXAMPLES / f"{name}.py"))[case.function]
    ours = partial(example, *placed(partial(sw.asarray, device=device)))
    if name == "mandelbrot":  # which has no array to take the device from
        ours = partial(ours, device)
    theirs = partial(getattr(peer, case.function), *placed(peer.upload))

    def wrong() -> list[str]:
        found = {device.name: np.asarray(ours()), peer.NAME: peer.download(theirs())}
        return [who for who, result in found.items() if not case.is_right(result)]

    return Pair(ours, theirs, wrong)


def loop_pair(loop: Loop, device: sw.Device, peer: ModuleType) -> Pair:
    """Neither compiler contracts or reorders, so the results are equal."""
    *inputs, out = loop.arrays
    arrays = [sw.asarray(x, device=device) for x in (*inputs, np.ones_like(out))]
    return Pair(
        partial(loop.as_kernel(), *arrays),
        partial(loop.for_numba(peer.numba), *loop.arrays),
        lambda: [] if np.array_equal(np.asarray(arrays[-1]), out) else [device.name],
    )


def measure(device: sw.Device, peer: ModuleType, options: argparse.Namespace) -> Table:
    table = Table(f"kernels, {device.name}", headline="Users' kernels")
    on_cpu = not is_gpu(device)
    clock = time.process_time if options.threads == 1 and on_cpu else time.perf_counter
    for name in options.kernels:
        if name in CASES:
            pair = example_pair(name, device, peer)
        elif on_cpu:
            draw = Draw(np.random.default_rng([options.seed, *name.encode()]), options.scale)
            pair = loop_pair(LOOPS[name](draw), device, peer)
        else:
            continue
        print(f"Timing {name}", file=sys.stderr)
        peer.wait(pair.theirs())  # which compiles it
        jobs = {
            device.name: Job(pair.ours, lambda _: sw.synchronize(device)),
            peer.NAME: Job(pair.theirs, peer.wait, tiered=False),
        }
        times = median_times(jobs, options.repeats, clock=clock)
        table.put_race(name, times, [device.name], [peer.NAME])
        table.faults += [f"{name}: the result of {who} is wrong" for who in pair.wrong()]
    table.put_means(list(table.rows))
    return table


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add, names = parser.add_argument, [*CASES, *LOOPS]
    add("--device", nargs="+", default=["local-task"])
    add("--kernels", nargs="+", default=names, choices=names, metavar="NAME", help="of %(choices)s")
    add("--seed", type=at_least(0), default=1, help="of the loops' sizes and data; default: 1")
    add("--scale", type=float, default=1, help="multiplies the loops' work; default: 1")
    add("--repeats", type=at_least(1), default=5, metavar="N", help="turns for each; default: 5")
    add("--threads", type=at_least(1), metavar="N", help="for each; with 1 the clock is CPU time")
    results.add_options(parser)
    options = parser.parse_args()
    if not options.scale > 0:
        parser.error("--scale must be positive")
    restart_with_best_setup(options.threads)
    failed = False
    for device in map(sw.Device, options.device):
        peer = importlib.import_module("kernels_cuda" if is_gpu(device) else "kernels_numba")
        table = measure(device, peer, options)
        table.show()
        print("on", setup := f"{hardware(device.name, {})}; {peer.NAME} {peer.VERSION}")
        results.record(options, "kernels", {device.name: setup}, [table])
        failed |= bool(table.faults)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
