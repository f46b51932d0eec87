"""Random kernels whose guards keep far indexes from being used.

A driver that runs both sides of a branch under a mask may read through such an index all the same,
which ends the process.
"""

import numpy as np

import stridewise as sw
from kernel_support import check_against_python

INDEXES = ["s", "s + j", "s - j", "far[0]", "far[j % 2]", "j * s", "s + i", "s * (i // 64)"]
READS = [
    "(x[{0}] if 0 <= {0} < len(x) else 1)",
    "(2 if {0} < 0 or {0} >= len(x) else x[{0}])",
    "(0 <= {0} < len(x) and x[{0}] > 1)",
    "(x[{0}] if 0 <= {0} < len(x) and i > j else 3)",
    "(own[{0}] if 0 <= {0} < len(own) else 1)",
    "guarded(x, {0})",
]
STATEMENTS = [
    "while j < 4 and i < {read}:\n  j += 1",
    "while i < {read} and j < 4:\n  j += 1",
    "while j < 3:\n  j += 1\n  if i >= {read}:\n    break\n  total += {other}",
    "for k in range(i % 3):\n  total += {read}",
    "if i > {read}:\n  total += {other}",
    "while j < 4:\n  n = {index}\n  if not 0 <= n < len(x):\n    break\n  total += x[n]\n  j += 1",
    "n = {index}\nif 0 <= n < len(x):\n  total += x[n]\n  own[n] = total",
    "for n in range(0, len(x), max(abs(s), 1)):\n  total += x[n]",
]
HEAD = """
def guarded(x, n):
    if 0 <= n < len(x):
        return x[n]
    return 2

def kernel(x, far, s, out):
    i, total = sw.global_id(0), 0
    own = sw.private_array(5, x.dtype, fill=1)
"""


def random_kernel(rng):
    def read():
        return rng.choice(READS).format(rng.choice(INDEXES))

    lines = []
    for statement in rng.choice(STATEMENTS, 4):
        text = statement.format(read=read(), other=read(), index=rng.choice(INDEXES))
        lines += ["j = 0", *text.split("\n"), "total += j"]
    return HEAD + "".join(f"    {line}\n" for line in [*lines, "out[i] = total"])


def test_a_guard_keeps_a_far_index_from_being_read(device, rng, rounds):
    for _ in rounds(8):
        source = random_kernel(rng)
        x, out = rng.integers(40, size=5), np.zeros(33, np.int64)
        for s in (2**31 - 9, -(2**31) + 9, 2**27 + 1):
            check_against_python(rng, device, source, x, np.array([s, 1]), s, out, grid=33)


def test_a_guarded_read_in_the_condition_of_a_loop(device, rng):
    def count(x, s, out):
        i, j = sw.global_id(0), 0
        while j < 4 and i < (x[s] if 0 <= s < len(x) else 1):
            j += 1
        out[i] = j

    x, out = np.arange(5, dtype=np.uint8), np.zeros(33, np.int64)
    check_against_python(rng, device, count, x, 2**31 - 1, out, grid=33)
