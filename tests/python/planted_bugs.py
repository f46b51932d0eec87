"""Bugs that validation must find, and near misses. test_validation.py runs these with it on."""

import ctypes
import re

import numpy as np
import pytest

import stridewise as sw
from kernel_support import run
from native_support import axpy_for
from support import Counters, assert_same, upload


def poke(x, byte):
    """As a DLPack consumer with a wrong index would."""
    ctypes.memset(np.from_dlpack(x).ctypes.data + byte, 0, 1)


def overrun(x):
    axpy_for(x.device.name.split(":")[0])(sw.ones(8, "float32", device=x.device), x, 1.0, 8, grid=8)


def test_fresh_and_recycled_memory_is_poisoned(device):
    for count in (1, 1, 70_001, 70_001):
        x = sw.empty(count, dtype=sw.float32, device=device)
        x + 1
        assert np.isnan(np.asarray(x)).all()
        x[...] = 0
        del x


# On Vulkan, a shader's stores stop at the end of its binding.
@pytest.mark.drivers("local-sync", "local-task", "opencl", "level-zero")
def test_an_overrun_is_reported_by_a_wait_or_else_logged(device, capfd):
    damage = f"a buffer of 28 bytes on {device} has been written past its end, at byte 28"
    x = sw.zeros(7, dtype=sw.float32, device=device)
    overrun(x)
    with pytest.raises(RuntimeError, match=damage):
        sw.synchronize(device)
    x = sw.zeros(7, dtype=sw.float32, device=device)
    overrun(x)
    x.tolist()
    del x
    sw.synchronize(device)
    assert capfd.readouterr().err == f"stridewise: validation: {damage}\n"


def test_a_write_before_the_start(cpu):
    x = sw.zeros(4, device=cpu)
    poke(x, -3)
    with pytest.raises(RuntimeError, match="written before its start, at byte -3"):
        sw.synchronize(cpu)


def make(body):
    lines = ["i, lane = sw.global_id(0), sw.local_id(0)", *body.split("\n")]
    return sw.kernel("def k(x, y):\n" + "".join(f"    {line}\n" for line in lines))


def zeros(device, count=8):
    return upload(np.zeros(count, np.int32), device)


@pytest.mark.parametrize(
    "body",
    [
        "t = x\nt[i + 1] = 1",
        "t = x[1:]\ny[i] = t[i]",
        "t = sw.local_array(7, int, 0)\nsw.atomic_add(t, i, 1)",
        "t = sw.private_array(7, int)\nt[i] = 1",
    ],
)
def test_an_index_out_of_range(device, body):
    message = r"^k: line 4, column \d+: an index is out of range for axis 0 of '[xt]'.* \(7,\)$"
    with pytest.raises(IndexError, match=message):
        run(make(body), zeros(device), zeros(device), grid=8)


LOCAL = "t = sw.local_array(4, sw.int32, 0)\n"
RACES = [
    ("x[i // 2] = i", 3, "(1,) writes 'x' where work-item (0,) writes 'x' (line 3"),
    ("x[i % 4] = i", 3, "(4,) writes 'x' where work-item (0,) writes 'x' (line 3"),
    (
        "x[i] = 1\nif i == 2: y[0] = x[3]",
        4,
        "(2,) reads 'x' where work-item (3,) writes 'x' (line 3",
    ),
    (
        "y[i] = x[0]\nif i == 0: x[0] = 1",
        4,
        "(0,) writes 'x' where work-item (3,) reads 'x' (line 3",
    ),
    (
        "y[i] = x[0]\nif i == 3: x[0] = 1",
        4,
        "(3,) writes 'x' where work-item (0,) reads 'x' (line 3",
    ),
    (
        "if i == 1: y[i] = x[0]\nsw.barrier()\nif i == 6: x[0] = 1",
        5,
        "(6,) writes 'x' where work-item (1,) reads 'x' (line 3",
    ),
    (
        "if i == 1: sw.atomic_add(x, 0, 1)\nif i == 2: y[i] = x[0]",
        4,
        "(2,) reads 'x' where work-item (1,) atomically updates 'x' (line 3",
    ),
    (
        LOCAL + "t[lane] = i\nif i == 5: y[i] = t[2]",
        5,
        "(5,) reads 't' where work-item (6,) writes 't' (line 4",
    ),
    (
        LOCAL + "for j in range(2):\n    t[lane] = j\n    sw.barrier()\n    y[i] = t[lane ^ 1]",
        5,
        "(0,) writes 't' where work-item (1,) reads 't' (line 7",
    ),
]


@pytest.mark.parametrize(("body", "line", "race"), RACES)
def test_a_race(cpu, body, line, race):
    message = rf"^k: line {line}, column \d+: data race: work-item {re.escape(race)}"
    with pytest.raises(RuntimeError, match=message):
        make(body)(zeros(cpu), zeros(cpu), grid=8, workgroup=4)


def test_a_race_in_two_dimensions_and_in_a_fused_function(cpu):
    @sw.kernel
    def spill(x):
        y, z = sw.global_id(0), sw.global_id(1)
        x[y, z] = z
        if y == 70 and z == 41:
            x[3, 250] = 0

    x = sw.zeros((90, 300), device=cpu)
    for call in (spill, lambda x, grid: sw.fuse(lambda x: spill(x, grid=grid))(x)):
        with pytest.raises(RuntimeError, match=r"\(70, 41\) writes 'x' where work-item \(3, 250\)"):
            call(x, grid=x.shape)


def test_a_race_between_arguments_that_overlap(cpu):
    both, x = make("x[i] = 1\ny[i] = 2"), zeros(cpu, 16)
    both(x, x, grid=16)
    both(x[::2], x[1::2], grid=8)
    with pytest.raises(RuntimeError, match=r"\(0,\) writes 'y' where work-item \(3,\) writes 'x'"):
        both(x, x[3:], grid=8)
    buffer = sw.Buffer(64, cpu)
    with pytest.raises(RuntimeError, match=r"\(0,\) writes 'y' where work-item \(2,\) writes 'x'"):
        both(buffer.view("int64", (8,)), buffer.view("int8", (8,), offset=21), grid=8)


@pytest.mark.parametrize(
    "body",
    [
        "x[0] = 7",
        "x[i] += 1\nx[i] *= 2",
        "sw.atomic_add(x, 0, 1)\nsw.atomic_max(x, 0, i)",
        "y[i] = x[7]\nif i == 0: x[0] = 1",
        "x[i] = i\nsw.barrier()\ny[i] = x[i ^ 1]",
        "if i > 0 and i < 0: y[0] = x[i - 1]\nx[i] = x[i + 1] if i < 0 else 1",
        "t = sw.local_array(4, sw.int32)\nt[lane] = i\nsw.barrier()\ny[i] = t[3 - lane]",
    ],
)
def test_what_is_no_race(cpu, body):
    make(body)(zeros(cpu), zeros(cpu), grid=8, workgroup=4)


@pytest.mark.parametrize(
    ("body", "deed"),
    [
        ("t = sw.private_array(8, sw.int32)\nt[0] = 1\ny[i] = t[i // 5]", "(5,) reads"),
        ("t = sw.local_array(4, sw.int32)\nif i < 7: t[lane] = 1\ny[i] = t[lane]", "(7,) reads"),
        (
            "t = sw.local_array(4, sw.int32)\ny[i] = 1\nsw.atomic_add(t, lane, 1)",
            "(0,) atomically updates",
        ),
    ],
)
def test_a_read_of_what_nothing_has_written(cpu, body, deed):
    message = rf"^k: line 5, column \d+: work-item {re.escape(deed)} 't' where nothing has written"
    with pytest.raises(RuntimeError, match=message):
        make(body)(zeros(cpu), zeros(cpu), grid=8, workgroup=4)


def test_checks_change_no_counter(cpu):
    kernel, x = make("x[i] = i * 31"), zeros(cpu)
    counters = Counters(cpu)
    kernel(x, 0, grid=8)
    names = ["compiled_kernels", "dispatches", "allocations"]
    assert [counters[name] for name in names] == [1, 1, 0]
    assert_same(x, np.arange(8, dtype=np.int32) * 31)
