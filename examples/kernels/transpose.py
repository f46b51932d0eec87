"""Transposes a matrix through tiles of local memory, so that reads and writes both run along rows.

python examples/kernels/transpose.py [DEVICE]
"""

import sys
from typing import Any

import numpy as np

import stridewise as sw

TILE = 64


@sw.kernel
def move_tile(source: Any, target: Any) -> None:
    # The spare column keeps the elements of a column in different banks of a GPU's memory.
    tile = sw.local_array((TILE, TILE + 1), source.dtype)
    top, left, x = sw.group_id(0) * TILE, sw.group_id(1) * TILE, sw.local_id(1)
    rows, columns = source.shape
    for turn in range(0, TILE, sw.local_size(0)):
        y = turn + sw.local_id(0)
        if top + y < rows and left + x < columns:
            tile[y, x] = source[top + y, left + x]
    sw.barrier()
    for turn in range(0, TILE, sw.local_size(0)):
        y = turn + sw.local_id(0)
        if left + y < columns and top + x < rows:
            target[left + y, top + x] = tile[x, y]


def transpose(matrix: sw.Array) -> sw.Array:
    result = sw.empty(matrix.shape[::-1], dtype=matrix.dtype, device=matrix.device)
    down, across = (-(-size // TILE) for size in matrix.shape)
    # A CPU is fastest with a whole tile at once, and a GPU with many small workgroups.
    rows = TILE if matrix.device.properties["max_workgroup_size"] >= TILE * TILE else 4
    move_tile(matrix, result, grid=(down * rows, across * TILE), workgroup=(rows, TILE))
    return result


if __name__ == "__main__":
    device = sys.argv[1] if len(sys.argv) > 1 else None
    matrix = np.random.default_rng(0).random((1000, 700), np.float32)
    result = transpose(sw.asarray(matrix, device=device))
    print(f"{result.device}: the same as NumPy's:", np.array_equal(np.asarray(result), matrix.T))
