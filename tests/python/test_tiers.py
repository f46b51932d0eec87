"""The CPU's two tiers give the same bits, and a kernel moves from one to the other unnoticed."""

import contextlib
import math
import random
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import stridewise as sw
import test_random_graphs
from support import Counters, assert_same, pick, random_twin, random_values, run_python, upload

pytestmark = pytest.mark.drivers("local-task")
LIBRARIES = Path(sw.__file__).parents[2] / "lib"


@contextlib.contextmanager
def forced(setting, device):
    """A kernel keeps the setting that it was made under, so the cached ones must go."""
    device.trim()
    sw.configure("jit", setting)
    counters = Counters(device)
    try:
        yield
    finally:
        sw.configure("jit", None)
        device.trim()
    assert setting == "off" or counters["machine_code_kernels"] > 0


def in_both_tiers(device, compute, note=""):
    """`compute` returns a list of arrays."""
    with forced("off", device):
        interpreted = [np.array(result) for result in compute()]
    with forced("always", device):
        compiled = [np.array(result) for result in compute()]
    for actual, expected in zip(compiled, interpreted, strict=True):
        assert_same(actual, expected, note)
    return compiled


def test_random_programs(device, rng, rounds):
    seeds = [int(rng.integers(2**32)) for _ in rounds(8)]

    def compute():
        sources = [test_random_graphs.random_program(random.Random(seed)) for seed in seeds]
        runs = map(partial(test_random_graphs.run, device=device, wrap=sw.fuse), sources, seeds)
        return [result for results in runs for result in results]

    in_both_tiers(device, compute, f"seeds {seeds}")


FUNCTIONS = "exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh"
BINARY_FUNCTIONS = "pow atan2 hypot remainder fmod maximum minimum"


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_elementary_functions(dtype, device, rng):
    """Numbers of every kind come last, so that the first strips take the short paths."""
    special = [0, -0.0, 1, -1, 2, 0.5, math.inf, -math.inf, math.nan, 1e-42, 1e30, 88.7, -103.9]
    anything = np.frombuffer(rng.bytes(8000), dtype)
    usual = np.concatenate([rng.random(1000), random_values(rng, 2000, dtype)]).astype(dtype)
    pairs = np.array(np.meshgrid(special, special), dtype).reshape(2, -1)
    x = upload(np.concatenate([usual, anything, pairs[0]]), device)
    y = upload(np.concatenate([usual[::-1], anything[::-1], pairs[1]]), device)
    for name in [*FUNCTIONS.split(), "atanh", "erf"]:
        in_both_tiers(device, lambda name=name: [getattr(sw, name)(x)], name)
    for name in BINARY_FUNCTIONS.split():
        in_both_tiers(device, lambda name=name: [getattr(sw, name)(x, y)], name)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "uint32", "int64", "uint64"])
def test_division_is_exact(dtype, device, rng):
    """Multiples of the divisor and their neighbours are where an estimate could go wrong."""
    limits = np.iinfo(dtype)
    divisors = [
        1,
        3,
        7,
        49,
        limits.max // 3,
        limits.max,
        *([-1, -7, limits.min] * (limits.min < 0)),
    ]
    with forced("always", device), np.errstate(all="ignore"):
        for divisor in divisors:
            x = random_values(rng, 300, dtype)
            multiples = x - x % np.array(divisor, dtype)
            ends = np.array([limits.min, limits.max], dtype)
            x = np.concatenate([x, multiples, multiples - 1, multiples + 1, ends])
            for ours in (divisor, upload(np.full_like(x, divisor), device)):
                assert_same(upload(x, device) // ours, x // divisor, f"by {divisor}")


def test_sums_are_added_in_one_order(device, rng, rounds):
    for _ in rounds(10):
        shape = [pick(rng, [1, 3, 40]), pick(rng, [3, 16, 37, 100, 255, 256, 1000, 5000])]
        x = upload(rng.normal(size=shape).astype(pick(rng, ["float32", "float64"])), device)
        axis = pick(rng, [0, 1, 1, None])

        def compute(x=x, axis=axis):
            centred = sw.fuse(lambda x: x - sw.mean(x, axis=axis, keepdims=True))
            return [sw.sum(x, axis=axis), centred(x)]

        in_both_tiers(device, compute, f"{shape} along {axis}")


def test_maps_of_every_shape(device, rng, rounds):
    """Short, interleaved, packed and long rows, and transposes, against NumPy."""
    for _ in rounds(24):
        sides = [2, 3, 4, 7, 16, 19, 33, 70, 300]
        shape = [pick(rng, sides) for _ in range(pick(rng, [2, 2, 3]))]
        shape[0] = min(shape[0], 300_000 // math.prod(shape[1:]))
        dtype = pick(rng, ["uint8", "int16", "float32", "int64", "complex64"])
        x = random_twin(rng, shape, dtype, device)
        y = random_twin(rng, [pick(rng, [n, n, 1]) for n in shape], dtype, device)
        difference, copy = in_both_tiers(
            device, lambda x=x, y=y: [x.array - y.array, x.array.T.copy()], f"{dtype}{shape}"
        )
        assert_same(difference, x.host - y.host)
        assert_same(copy, x.host.T)


def test_short_rows_stop_at_the_edges_of_a_page(device):
    """AVX2 has no masks for narrow elements, so whole vectors must know where they may reach."""
    source = f"""
        import ctypes, mmap
        import numpy as np
        import stridewise as sw

        memory = np.frombuffer(mmap.mmap(-1, 3 * mmap.PAGESIZE), np.uint8)
        for page in memory.reshape(3, -1)[::2]:
            assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(page.ctypes.data), page.size, 0) == 0
        for dtype in (np.uint8, np.int16, np.float32):
            page = memory.reshape(3, -1)[1].view(dtype)
            for step in (1, -1, 3):
                for length in range(2, 200, 7):
                    for part in (slice(length), slice(-length, None)):
                        page[:] = np.arange(page.size) % 100
                        expected = page.copy()
                        expected[part][::step] += 7
                        view = sw.from_dlpack(page[part][::step], device="{device}")
                        view[...] = view + 7
                        assert np.array_equal(page, expected)
        print("done")
    """
    assert run_python(source, STRIDEWISE_JIT="always") == "done\n"


def test_stores_that_bypass_the_caches(device, rng):
    """Each row of the result starts at another place in a cache line."""
    x = rng.random((2100, 2050), np.float32)
    with forced("always", device):
        ours = upload(x, device)
        assert_same(ours[:, 1:] - ours[:, :-1], x[:, 1:] - x[:, :-1])


KERNELS = """
def serial(x, out):
    last = 0.0
    for t in range(len(x)):
        last = x[t] + 0.5 * last
        out[t] = last

def over_a_grid(x, out):
    total = 0.0
    for i in range(sw.global_id(0), len(x), sw.global_size(0)):
        total += x[i]
        out[i] = total

def divergent(x, out):
    i = sw.global_id(0)
    total = 0.0
    for k in range(i % 13):
        total += x[(i * 37 + k * k) % len(x)]
    out[i] = total

def rereads_its_row(x, out):
    i = sw.global_id(0)
    best = 1e30
    for other in range(5):
        distance = 0.0
        for k in range(10):
            distance += (x[i * 10 + k] - x[other * 10 + k]) ** 2
        best = min(best, distance)
    out[i] = best
"""


def by_python(entry, grid, x):
    out = np.zeros_like(x)
    for item in range(grid):
        ids = type("Ids", (), {"global_id": lambda _, i=item: i, "global_size": lambda _: grid})
        scope = {"sw": ids}
        exec(KERNELS, scope)
        scope[entry](x, out)
    return out


@pytest.mark.parametrize(
    ("entry", "grid"),
    [("serial", 1), ("over_a_grid", 70), ("divergent", 333), ("rereads_its_row", 99)],
)
def test_user_kernels(entry, grid, device, rng):
    x = rng.random(1001)

    def compute():
        out = sw.zeros(len(x), dtype=sw.float64, device=device)
        sw.kernel(KERNELS, entry=entry)(upload(x, device), out, grid=grid)
        return [out]

    (result,) = in_both_tiers(device, compute)
    np.testing.assert_allclose(result, by_python(entry, grid, x), rtol=1e-14)


RACY = """
def racy(shared, x, out):
    i = sw.global_id(0)
    out[i] = 0
    j = shared[0] + (i ^ 1 ^ 2 ^ 3 ^ 4 ^ 5 ^ 6 ^ 7 ^ 8 ^ 9 ^ 10)
    old = x[j]
    shared[0] = 0
    sw.barrier()
    x[j] = old + 1
"""


def test_a_race_cannot_part_an_index_from_its_check(device):
    """The first strip reads an index that is far out of range, and the last one reads 0."""
    arrays = np.full(1, 2**29, np.uint32), np.ones(2048)[::2], np.zeros(1024)
    with forced("always", device), pytest.raises(IndexError):
        sw.kernel(RACY)(*(sw.asarray(x, device=device) for x in arrays), grid=1024, workgroup=1024)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_long_chains_of_functions(dtype, device, rng):
    def swing(xp, x):
        speed = 0
        for _ in range(12):
            speed = speed - 0.01 * xp.sin(x)
            x = x + 0.01 * speed
        return x

    x = rng.random(1003).astype(dtype)
    (result,) = in_both_tiers(device, lambda: [sw.fuse(swing)(sw, upload(x, device))])
    np.testing.assert_allclose(result, swing(np, x), rtol=16 * np.finfo(dtype).eps)


def test_a_hot_kernel_becomes_machine_code(device):
    device.trim()
    counters = Counters(device)
    x = sw.arange(100_000, dtype=sw.int32, device=device)
    expected = np.arange(100_000, dtype=np.int32) ^ 12345
    deadline = time.monotonic() + 60
    while counters["machine_code_kernels"] == 0 and time.monotonic() < deadline:
        assert_same(x ^ 12345, expected)
    assert counters["machine_code_kernels"] > 0
    assert_same(x ^ 12345, expected)


SQUARES = """
    import stridewise as sw
    x = sw.asarray([1.0, 2.0, 3.0], device="local-task")
    print(x * x, x.device.properties["machine_code_kernels"])
    with open("/proc/self/maps") as maps:
        lines = maps.readlines()
    print(any("stridewise-llvm" in line for line in lines), any(" rwx" in line for line in lines))
"""


def test_code_is_loaded_from_disk_without_llvm(device, tmp_path):
    def run(**environment):
        lines = run_python(SQUARES, STRIDEWISE_CACHE_DIR=str(tmp_path), **environment).splitlines()
        return [int(lines[0].split()[-1]), lines[1]]

    assert run(STRIDEWISE_JIT="on") == [0, "False False"]
    assert run(STRIDEWISE_JIT="always") == [1, "True False"]
    assert run(STRIDEWISE_JIT="always") == [1, "False False"]
    # Code that someone else could have planted is not run.
    (tmp_path / "kernels").chmod(0o777)
    assert run(STRIDEWISE_JIT="always") == [1, "True False"]


COMPILING = """
    import os
    import stridewise as sw

    def work(x):
        for k in range(20):
            x = sw.tanh(x * (k + 2))
        return x

    x = sw.linspace(0, 1, 400_000, device="local-task")
    fused = sw.fuse(work)
    first = fused(x)
"""
# Code from the cache would be there before the compiler starts.
UNCACHED = {"STRIDEWISE_JIT": "on", "STRIDEWISE_CACHE_DIR": "off"}


def test_exit_during_a_compile(device):
    assert run_python(COMPILING + '    print("done")', **UNCACHED) == "done\n"


def test_fork_during_a_compile(device):
    fork = """
    import warnings
    warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
    if os.fork() == 0:
        sw.configure("jit", "always")
        before = x.device.properties["machine_code_kernels"]
        same = bool(sw.all(fused(x) == first))
        os._exit(0 if same and x.device.properties["machine_code_kernels"] > before else 1)
    print(os.wait()[1])
    """
    assert run_python(COMPILING + fork, **UNCACHED) == "0\n"


def check_says(command, reason):
    listing = subprocess.run([*command, "devices"], capture_output=True, text=True, check=True)
    assert "All kernels are interpreted. Machine code is off: " in listing.stdout
    assert reason in listing.stdout


def test_without_the_companion(device, tmp_path, monkeypatch):
    for name in ("libstridewise.so", "stridewise-driver-local-task.so"):
        shutil.copy(LIBRARIES / name, tmp_path)
    monkeypatch.setenv("LD_PRELOAD", str(tmp_path / "libstridewise.so"))
    check_says([LIBRARIES.parent / "bin/stridewise"], "stridewise-llvm.so is missing")
    assert run_python(SQUARES, STRIDEWISE_JIT="always").endswith(" 0\nFalse False\n")
    (tmp_path / "stridewise-llvm.so").write_text("damaged")
    check_says([LIBRARIES.parent / "bin/stridewise"], "cannot load")


# A seccomp filter that fails mprotect with PROT_EXEC, as SELinux and systemd can.
FORBID = """
    import ctypes, os, struct, sys
    steps = [(0x20, 0, 0, 0), (0x15, 0, 3, 10), (0x20, 0, 0, 32), (0x45, 0, 1, 4),
             (6, 0, 0, 0x5000D), (6, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl, word = ctypes.CDLL(None).prctl, ctypes.c_ulong
    assert prctl(38, word(1), word(0), word(0), word(0)) == 0
    assert prctl(22, word(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0
"""


def test_where_executable_memory_is_forbidden(device):
    launcher = f"if True:{FORBID}    os.execv(sys.argv[1], sys.argv[1:])"
    command = [sys.executable, "-c", launcher, LIBRARIES.parent / "bin/stridewise"]
    check_says(command, "the system forbids executable memory")
    assert run_python(FORBID + SQUARES, STRIDEWISE_JIT="always").endswith(" 0\nFalse False\n")


def test_work_items_may_pack_short_runs_in_any_order(device, rng):
    """Elements at an odd address are loaded by scalar code, one work-item after another."""
    memory = np.zeros(17 * 62 * 16 + 2, np.uint8)
    a = memory[2:].view(np.complex128).reshape(17, 62)[:, ::2]
    a[:] = rng.integers(1, 9, a.shape) + 1j
    with forced("always", device):
        product = sw.from_dlpack(a, device=device) @ upload(np.eye(31, dtype=a.dtype), device)
        assert_same(product, a)
