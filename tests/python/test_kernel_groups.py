"""Grids and workgroups: ids, barriers, local arrays and atomics."""

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, scatter, upload


def zeros(shape, dtype, device):
    return upload(np.zeros(shape, dtype), device)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_exactly_the_grid_runs(device, rng, rounds, rank):
    index = ", ".join(f"sw.global_id({axis})" for axis in range(rank))
    visit = sw.kernel(f"def visit(x):\n    x[{index}] += 1")
    sizes = [[0, 1, 255, 256, 257, 1023, 1025, 70001], [0, 1, 3, 33, 260], [1, 2, 17, 40]][rank - 1]
    for _ in rounds(6):
        grid = rng.choice(sizes, rank)
        x = zeros(grid + 2, np.int8, device)
        visit(x, grid=grid.tolist())
        assert_same(x, np.pad(np.ones(grid, np.int8), (0, 2)), str(grid))


@pytest.mark.parametrize(("grid", "workgroup"), [((9, 14), (4, 5)), ((5, 9, 20), (2, 4, 8))])
def test_ids_and_sizes(device, grid, workgroup):
    names = ["global_id", "local_id", "group_id", "global_size", "local_size", "num_groups"]
    index = ", ".join(f"sw.global_id({axis})" for axis in range(len(grid)))
    lines = [
        f"    out[{k}, {axis}, {index}] = sw.{name}({axis})"
        for k, name in enumerate(names)
        for axis in range(len(grid))
    ]
    out = zeros((6, len(grid), *grid), np.int64, device)
    sw.kernel("\n".join(["def ids(out):", *lines]))(out, grid=grid, workgroup=workgroup)
    ids = np.indices(grid)
    size, group = (np.reshape(x, (-1, *[1] * len(grid))) + 0 * ids for x in (grid, workgroup))
    assert_same(out, np.stack([ids, ids % group, ids // group, size, group, -(-size // group)]))


@sw.kernel
def group_sums(x, sums):
    lane = sw.local_id(0)
    partial = sw.local_array(sw.local_size(0), x.dtype, fill=0)
    partial[lane] = x[sw.global_id(0)]
    half = 1
    while 2 * half < len(partial):
        half *= 2
    while half > 0:
        sw.barrier()
        if lane < half and lane + half < len(partial):
            partial[lane] += partial[lane + half]
        half //= 2
    if lane == 0:
        sums[sw.group_id(0)] = partial[0]


@pytest.mark.parametrize("workgroup", [None, 24])
def test_a_partial_workgroup_passes_its_barriers(device, rng, workgroup):
    size = workgroup or 256
    for count in (1, size, 5 * size - 7):
        x = rng.integers(100, size=count, dtype=np.int32)
        sums = zeros(-(-count // size), np.int32, device)
        group_sums(upload(x, device), sums, grid=count, workgroup=workgroup)
        assert_same(sums, np.add.reduceat(x, np.arange(0, count, size), dtype=np.int32))


def test_barriers_in_loops_helpers_and_uniform_branches(device, rng):
    def rotate(value):
        ring = sw.local_array(8, sw.int64, fill=0)
        ring[sw.local_id(0)] += value
        sw.barrier()
        return ring[sw.local_id(0) - 1]

    @sw.kernel
    def spin(x, turns):
        value = x[sw.global_id(0)]
        if sw.group_id(0) == 1:
            return
        for turn in range(100):
            if turn == turns[sw.group_id(0)]:
                break
            value = rotate(value)
        x[sw.global_id(0)] = value

    values, turns = rng.integers(100, size=(4, 8)), np.array([3, 0, 0, 10])
    x = upload(values.ravel(), device)
    spin(x, upload(turns, device), grid=32, workgroup=8)
    assert_same(x, np.concatenate([*map(np.roll, values, turns)]))


@pytest.mark.parametrize(
    "body",
    [
        "if i < 3: sw.barrier()",
        "if i < 3: return\nsw.barrier()",
        "for j in range(i): sw.barrier()",
        "for j in range(4):\n    sw.barrier()\n    if x[i] > j: break",
        "for j in range(4):\n    if j > 1:\n        if x[i] > j: continue\n    sw.barrier()",
        "n = 0\nif i > 2: n = 1\nif n: sw.barrier()",
        "n = 0\nwhile n < 9:\n    sw.barrier()\n    n += 1 + i",
        "if x[0] > 0: sw.barrier()\nx[i] = 1",
        "t = sw.local_array(4, int)\nif t[0]: sw.barrier()",
        "if sw.atomic_add(x, 0, 1): sw.barrier()",
        "if len(x[i:]) > 2: sw.barrier()",
        "a = i > 0 and wait()",
        "if early(i): wait()",
        "if i: t = sw.local_array(4, int)",
    ],
)
def test_a_divergent_barrier_is_refused(body):
    helpers = (
        "def wait():\n sw.barrier()\n return True\ndef early(i):\n if i: return 1\n return 0\n"
    )
    lines = "".join(f"    {line}\n" for line in ["i = sw.global_id(0)", *body.splitlines()])
    with pytest.raises(ValueError, match=r"line \d+, column \d+: sw\.\w+ is under divergent"):
        sw.kernel(f"{helpers}def k(x):\n{lines}")(np.zeros(8, np.int32), grid=8)


def test_paths_that_have_met_again_may_have_a_barrier(cpu):
    def count_to(n):
        for j in range(100):
            if j == n:
                return j
        return -1

    @sw.kernel
    def reverse(x):
        lane = sw.local_id(0)
        shared = sw.local_array(8, x.dtype)
        for j in range(2):
            sw.barrier()
            if lane % 2 != j:
                continue
            shared[lane] = count_to(lane)
        sw.barrier()
        x[lane] = shared[7 - lane]

    x = zeros(8, np.int32, cpu)
    reverse(x, grid=8, workgroup=8)
    assert np.asarray(x).tolist() == [7, 6, 5, 4, 3, 2, 1, 0]


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64", "float32", "float64"])
def test_atomics(device, rng, dtype):
    @sw.kernel
    def gather(x, bins, totals, tickets, swapped):
        i = sw.global_id(0)
        shared = sw.local_array(7, x.dtype, fill=0)
        sw.atomic_add(shared, bins[i], x[i])
        sw.atomic_min(totals, (1, bins[i]), x[i])
        sw.atomic_max(totals[2], bins[i], x[i])
        tickets[i] = sw.atomic_add(totals, (3, 0), 1)
        swapped[i] = sw.atomic_exchange(totals, (3, 1), x[i])
        if sw.atomic_compare_exchange(totals, (3, 2), 50, x[i] + 100) == 50:
            sw.atomic_add(totals, (3, 3), 1)
        sw.barrier()
        if sw.local_id(0) < 7:
            sw.atomic_add(totals[0], sw.local_id(0), shared[sw.local_id(0)])

    x, bins = rng.integers(1, 100, 1000).astype(dtype), rng.integers(7, size=1000)
    expected = np.full((4, 7), 50, dtype)
    totals, tickets, swapped = (upload(each, device) for each in (expected, x, x))
    gather(upload(x, device), upload(bins, device), totals, tickets, swapped, grid=1000)
    for row, ufunc in enumerate([np.add, np.minimum, np.maximum]):
        ufunc.at(expected[row], bins, x)
    totals = np.asarray(totals)
    assert_same(totals[:3], expected[:3])
    assert_same(np.sort(np.asarray(tickets)), np.arange(50, 1050).astype(dtype))
    assert sorted([*np.asarray(swapped), totals[3, 1]]) == sorted([*x, 50])
    assert (totals[3, 0], totals[3, 2] - 100 in x, totals[3, 3]) == (1050, True, 51)


@sw.kernel
def flip_corner(source, target, counts, rows, columns):
    y, x = sw.global_id(0), sw.global_id(1)
    own = sw.local_array(7, sw.int32, fill=0)
    if y < rows and x < columns:
        target[x, y] = source[y, x]
        sw.atomic_add(own, (y + x) % 7, 1)
        if source[y, x] % 3 == 0 and x < columns - 1:
            target[x, y] = source[rows - 1 - y, x + 1]
    sw.barrier()
    if sw.local_id(0) == 0 and sw.local_id(1) == 0:
        for i in range(7):
            sw.atomic_add(counts, i, own[i])


@pytest.mark.parametrize("workgroup", [(4, 16), (3, 64)])
def test_indexes_and_bounds_that_follow_rows_and_columns(device, rng, workgroup):
    """The CPU drivers work these out for a whole row at once."""
    values = rng.integers(1, 1000, (12, 128), np.int32)
    for rows, columns in [(12, 128), (11, 127), (5, 65), (1, 16), (7, 15), (0, 9), (9, -1)]:
        corner = values[:rows, : max(columns, 0)].copy()
        corner[:, :-1] = np.where(corner[:, :-1] % 3 == 0, corner[::-1, 1:], corner[:, :-1])
        expected = np.zeros((128, 12), np.int32)
        expected[: corner.shape[1], :rows] = corner.T
        source, target = scatter(rng, values, device).array, upload(expected * 0, device)
        counts = upload(np.zeros(7, np.int32), device)
        flip_corner(source, target, counts, rows, columns, grid=values.shape, workgroup=workgroup)
        assert_same(target, expected)
        sums = np.indices(corner.shape).sum(0).ravel()
        assert_same(counts, np.bincount(sums % 7, minlength=7).astype(np.int32))


@sw.kernel
def every_fourth(x, shift):
    for i in range(1, 12, 4):
        x[i + shift] = i


def test_a_range_ends_at_its_last_step(device):
    x = upload(np.zeros(12, np.int32), device)
    every_fourth(x, 2, grid=1)
    assert np.asarray(x).tolist() == [0, 0, 0, 1, 0, 0, 0, 5, 0, 0, 0, 9]
    with pytest.raises(IndexError, match="out of range"):
        every_fourth(x, 3, grid=1)
        sw.synchronize(device)
