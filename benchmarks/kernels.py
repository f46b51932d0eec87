"""Times the kernels of examples/kernels beside the same algorithms in Numba or in CUDA C.

Numba with parallel=True is the peer on a CPU, and CuPy's raw kernels on a GPU. A figure is the
median of warm runs, taken in turns. A run allocates its result and waits for the device.
"""

import argparse
import importlib
import runpy
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.datasets import load_digits, load_sample_image

import report
import stridewise as sw
from launch import restart_with_best_setup
from timing import Job, median_times

EXAMPLES = Path(__file__).parent.parent / "examples" / "kernels"
ROUNDS = 7


@dataclass(frozen=True)
class Case:
    function: str  # in the example, and in the peers' modules
    size: str
    arguments: list[Any]
    is_right: Callable[[np.ndarray], Any]


def nearest(scale: int) -> Case:
    images, truth = load_digits(return_X_y=True)
    known, unknown = np.split(images.astype(np.float32), [1000])
    labels = truth[:1000].astype(np.int32)
    distances = np.array([((known - digit) ** 2).sum(1) for digit in unknown])
    neighbours = labels[distances.argsort(1, kind="stable")[:, :5]]
    copies = 32 * scale**2
    answers = np.tile([np.bincount(row).argmax() for row in neighbours], copies)
    arguments = [known, labels, np.tile(unknown, (copies, 1))]
    return Case("classify", f"{len(answers)} digits", arguments, partial(np.array_equal, answers))


def histogram(scale: int) -> Case:
    photograph, copies = load_sample_image("china.jpg"), 8 * scale
    counts = np.array([np.bincount(colour.ravel(), minlength=256) for colour in photograph.T])
    picture = np.tile(photograph, (copies, copies, 1))
    size = "{} x {}".format(*picture.shape)
    return Case("histogram", size, [picture], partial(np.array_equal, counts * copies**2))


def transpose(scale: int) -> Case:
    side = 4000 * scale
    matrix = np.random.default_rng(0).random((side, side), np.float32)
    return Case("transpose", f"{side} x {side}", [matrix], partial(np.array_equal, matrix.T))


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

    return Case("mandelbrot", f"{height} x {width}", [height, width], is_right)


CASES = {case.__name__: case for case in (nearest, histogram, transpose, mandelbrot)}


def measure(name: str, case: Case, device: sw.Device, peer: ModuleType) -> dict[str, float]:
    def placed(upload: Callable[[np.ndarray], Any]) -> list[Any]:
        return [upload(x) if isinstance(x, np.ndarray) else x for x in case.arguments]

    example = runpy.run_path(str(EXAMPLES / f"{name}.py"))[case.function]
    ours = partial(example, *placed(partial(sw.asarray, device=device)))
    if name == "mandelbrot":  # which has no array to take the device from
        ours = partial(ours, device)
    theirs = partial(getattr(peer, case.function), *placed(peer.upload))
    for who, result in {
        "Stridewise": np.asarray(ours()),
        peer.NAME: peer.download(theirs()),
    }.items():
        if not case.is_right(result):
            raise SystemExit(f"{name}: the result of {who} is wrong")
    jobs = {"ours": Job(ours, lambda _: sw.synchronize(device)), "peer": Job(theirs, peer.wait)}
    return median_times(jobs, ROUNDS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", nargs="+", default=["local-task"])
    parser.add_argument("--kernels", nargs="+", default=list(CASES), choices=CASES)
    options = parser.parse_args()
    restart_with_best_setup()
    for device in (sw.asarray(0, device=name).device for name in options.device):
        is_gpu = device.properties["type"] == "gpu"
        peer = importlib.import_module("kernels_cuda" if is_gpu else "kernels_numba")
        table = [[device.name, "size", "Stridewise", peer.NAME, "peer / ours"]]
        for name in options.kernels:
            case = CASES[name](4 if is_gpu else 1)
            seconds = measure(name, case, device, peer)
            ratio = report.number(seconds["peer"] / seconds["ours"])
            table.append([name, case.size, *map(report.duration, seconds.values()), ratio])
        report.print_table(table)
        print("on", device.properties["description"])


if __name__ == "__main__":
    main()
