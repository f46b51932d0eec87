"""The new process of cold.py, which imports NumPy and one contestant.

usage: cold_child.py DEVICE_OR_PEER gpu|cpu SIDE
"""

import json
import sys
import time

import numpy as np

import contestants
from timing import settle, time_once
from workloads import WORKLOADS, Array, Namespace, Workload, square

# Not matmul and the like, for which a peer calls a library and compiles little.
COMPILED = ["option-price", "softmax", "layer-norm", "stencil", "nearest"]


def chain(xp: Namespace, x: Array) -> Array:
    """Twelve elementwise steps."""
    y = x
    for _ in range(3):
        y = xp.sqrt(xp.tanh(y * x) + x)
    return y


def main(name: str, gpu: bool, side: int) -> None:
    makers = contestants.peer_makers(gpu)
    contestant = makers[name]() if name in makers else contestants.ours(name)
    x = contestant.upload(np.ones(1024, np.float32))
    if not (contestant.download(x + x) == 2).all():
        sys.exit("the first result is wrong")
    first_result = time.monotonic()

    calls = {}
    if contestant.compile:
        workloads = {
            "(the first, which loads the compiler)": Workload(lambda _, x: x * x - x, square),
            "twelve steps": Workload(chain, square),
        }
        for label, workload in (workloads | {name: WORKLOADS[name] for name in COMPILED}).items():
            inputs = [contestant.upload(np.ones(s, np.float32)) for s in workload.shapes(side)]
            contestant.wait(inputs[-1])
            if not gpu:
                settle()  # The last function's kernels may still be compiling.
            calls[label] = time_once(contestant.job(workload.compute, inputs))
    print(json.dumps({"first result": first_result, "first calls": calls}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2] == "gpu", int(sys.argv[3]))
