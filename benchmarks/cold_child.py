"""The new process of cold.py, which imports NumPy and one contestant.

usage: cold_child.py DEVICE_OR_PEER gpu|cpu
"""

import json
import sys
import time

import numpy as np

import contestants
from timing import time_once
from workloads import WORKLOADS, Array, Namespace

# Not matmul and the like, for which a peer calls a library and compiles little.
COMPILED = ["option-price", "softmax", "layer-norm", "stencil", "nearest"]
SIDE = 64  # so small that running takes no time beside compiling


def chain(xp: Namespace, x: Array) -> Array:
    """Twelve elementwise steps."""
    y = x
    for _ in range(3):
        y = xp.sqrt(xp.tanh(y * x) + x)
    return y


def main(name: str, gpu: bool) -> None:
    makers = contestants.peer_makers(gpu)
    contestant = makers[name]() if name in makers else contestants.ours(name)
    x = contestant.upload(np.ones(1024, np.float32))
    if not (contestant.download(x + x) == 2).all():
        sys.exit("the first result is wrong")
    first_result = time.monotonic()

    calls = {}
    if contestant.compile:
        time_once(contestant.job(lambda _, x: x * x - x, [x]))  # loads the compiler
        calls["twelve steps"] = time_once(contestant.job(chain, [x]))
        for function in COMPILED:
            workload = WORKLOADS[function]
            inputs = [contestant.upload(np.ones(s, np.float32)) for s in workload.shapes(SIDE)]
            contestant.wait(inputs[-1])
            calls[function] = time_once(contestant.job(workload.compute, inputs))
    print(json.dumps({"first result": first_result, "first calls": calls}))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2] == "gpu")
