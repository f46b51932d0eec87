"""Memory follows the job: in a fused function's temporaries, in the caches and in the pool."""

import numpy as np
import pytest

import stridewise as sw
from support import (
    VALIDATING,
    assert_same,
    peak_bytes,
    pick,
    random_twin,
    run_python,
    upload,
)

MIB = 2**20


def shrinking(x):
    for _ in range(300):
        x = sw.tanh(x[1:] + x[:-1])
    return x


def growing(x):
    for _ in range(30):
        x = sw.cumulative_sum(x * 1e-6, include_initial=True)
    return x


def sum_of_products(x):
    rows, total = sw.reshape(x, (-1, 16)), 0.0
    for step in range(12):
        total = total + rows @ (rows[:16] + step)
    return total


def convolve(x, stride):
    """By a 3 x 3 window, whose weights are taken from the image."""
    size, padded, y = x.shape[0], sw.pad(x, [(1, 1), (1, 1), (0, 0)]), 0.0
    for i, j in np.ndindex(3, 3):
        y = y + padded[i : i + size : stride, j : j + size : stride] @ (x[i, :16] / 100)
    return y


def residual_network(x):
    x = sw.reshape(x, (128, 128, 16))
    for stride in (1, 2, 1):
        y = convolve(sw.maximum(convolve(x, stride), 0), 1)
        x = sw.maximum(y + x[::stride, ::stride], 0)
    return x


@pytest.mark.parametrize("body", [shrinking, growing, sum_of_products, residual_network])
def test_a_fused_function_needs_no_more_memory_than_the_plain_one(body, cpu_or_gpu, rng):
    x = upload(rng.random(2**18, np.float32), cpu_or_gpu)
    expected, plain = peak_bytes(cpu_or_gpu, body, x)
    result, fused = peak_bytes(cpu_or_gpu, sw.fuse(body), x)
    assert_same(result, expected)
    if body is residual_network:
        # Its result is too small to lend to a temporary, and the pool rounds its arena up.
        plain += result.nbytes + plain // 16
    # Validation keeps the results of routines apart, each size in a block with its own guards.
    if body is shrinking or not VALIDATING:
        assert fused <= plain


@pytest.mark.parametrize("name", ["sum", "argmax"])
def test_a_reduction_of_broadcast_operands_keeps_no_partial_results(name, cpu_or_gpu, rng):
    a, b = rng.integers(100, size=(2, 131, 1450), dtype=np.int32)

    def distances(xp, a, b):
        return getattr(xp, name)(abs(a[:, :, None] - b[:, None, :]), axis=0)

    fused = sw.fuse(lambda a, b: distances(sw, a, b))
    result, peak = peak_bytes(cpu_or_gpu, fused, upload(a, cpu_or_gpu), upload(b, cpu_or_gpu))
    assert_same(result[::97], distances(np, a[:, ::97], b))
    assert peak < 1.25 * result.nbytes


def test_temporaries_of_many_sizes_and_lifetimes_keep_their_values(cpu_or_gpu, rng):
    def body(xp, x, steps):
        values = [x]
        for first, second, length, sorts in steps:
            a, b = values[first], values[second]
            joined = xp.concat([a, b[::-1] * 3])[:length]
            values.append(xp.sort(joined) if sorts else joined - xp.max(b))
        return values[::7]

    x = rng.integers(1000, size=500, dtype=np.int32)
    steps = [
        (*rng.integers(i + 1, size=2).tolist(), int(rng.integers(300, 900)), rng.random() < 0.3)
        for i in range(42)
    ]
    results = sw.fuse(lambda x: body(sw, x, steps))(upload(x, cpu_or_gpu))
    for result, expected in zip(results, body(np, x, steps), strict=True):
        assert_same(result, expected)


def test_functions_take_turns_with_one_arena(cpu):
    smooth = sw.fuse(lambda x: sw.sum(sw.sort(x[1:] + x[:-1])))
    arrays = [sw.ones(size << 10, sw.int32, device=cpu) for size in (400, 360, 320, 280, 240)]
    cpu.trim()
    smooth(arrays[0])
    pooled = cpu.properties["bytes_pooled"]
    assert [smooth(x).item() for x in arrays] == [2 * (x.size - 1) for x in arrays]
    assert VALIDATING or cpu.properties["bytes_pooled"] < pooled + MIB


MEASURING = """
    import os, resource, time
    import numpy as np
    import stridewise as sw

    MIB = 2**20
    device = sw.Device("local-task")
    sw.sum(sw.ones(MIB, device=device))  # starts the threads

    def status(key):
        with open("/proc/self/status") as lines:
            return next(int(line.split()[1]) << 10 for line in lines if line.startswith(key))

    def limit_address_space(more):
        resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + more, resource.RLIM_INFINITY))

    def use(mebibytes):
        sw.empty(mebibytes * MIB, sw.uint8, device=device)

    def pooled():
        return device.properties["bytes_pooled"] // MIB
"""


@pytest.mark.parametrize(
    "calls",
    [
        "for _ in range(400): sw.concat([parts[i] for i in rng.integers(9, size=1000)])",
        "assert sw.diff(sw.ones(12_000), n=8000).tolist() == [0] * 4000",
        "assert sw.asarray(scalars).tolist() == [*range(100_000)]",
    ],
    ids=["concat", "diff", "asarray"],
)
def test_large_plans_take_bounded_memory_and_a_trim_frees_it(calls):
    output = run_python(
        f"""{MEASURING}
    rng, parts = np.random.default_rng(0), [sw.ones(size) for size in range(1, 10)]
    scalars = [row[0, ...] for row in sw.arange(100_000)[:, None]]
    sw.configure("jit", "always")
    sw.sin(parts[0])  # LLVM's library is loaded for good, and is no part of any plan.
    sw.configure("jit", None)
    before = status("VmRSS")
    {calls}
    device.trim()
    print((status("VmHWM") - before) // MIB, (status("VmRSS") - before) // MIB)
    """,
        STRIDEWISE_VALIDATE="0",
        STRIDEWISE_CACHE_DIR="off",  # Code from the cache would not load LLVM.
    )
    peak, left = map(int, output.split())
    assert peak < 100
    assert left < 20


@pytest.mark.parametrize("join", ["concat", "stack"])
def test_many_small_pieces_are_joined_in_any_layout(join, cpu, rng):
    for _ in range(40):
        shape = rng.integers(1, 5, rng.integers(1, 4))
        axis, dtype = int(rng.integers(len(shape))), pick(rng, ["uint8", "float32", "complex128"])
        twins = []
        for _ in range(rng.integers(16, 70)):
            if join == "concat":
                shape[axis] = rng.integers(4)
            kind = dtype if rng.random() < 0.9 else "uint8"
            twins.append(random_twin(rng, tuple(shape.tolist()), kind, cpu))
        axis = None if join == "concat" and rng.random() < 0.2 else axis
        result = getattr(sw, join)([twin.array for twin in twins], axis=axis)
        assert_same(result, getattr(np, join)([twin.host for twin in twins], axis=axis))


def test_thousands_of_pieces_are_joined_or_refused_as_a_few_are(cpu_or_gpu):
    values = np.arange(4097 * 6, dtype=np.int32).reshape(-1, 2, 3)
    pieces = sw.unstack(upload(values, cpu_or_gpu))
    assert_same(sw.stack(pieces, axis=-1), np.stack(values, axis=-1))
    assert_same(sw.concat(pieces, axis=None), values.ravel())
    with pytest.raises(ValueError, match=r"shapes \(2, 3\) and \(3, 2\) differ"):
        sw.stack([*pieces, *(piece.T for piece in pieces)])


def test_thousands_of_overlapping_arguments_take_little_memory():
    output = run_python(
        f"""{MEASURING}
    def add_neighbours(*columns):
        for left, right in zip(columns, columns[1:]):
            right += left

    matrix = sw.ones((3, 6000), sw.int32)
    before = status("VmRSS")
    sw.fuse(add_neighbours)(*sw.unstack(matrix, axis=1))
    assert matrix.tolist() == [[*range(1, 6001)]] * 3
    print((status("VmHWM") - before) // MIB)
    """
    )
    assert int(output) < 100  # A list of all pairs would take 200 MiB.


def test_writes_to_arguments_that_overlap_in_chains(cpu, rng):
    def body(arrays, steps):
        for target, first, second in steps:
            arrays[target][...] = arrays[first] * 3 + arrays[second][::-1]

    for _ in range(100):
        values = rng.integers(100, size=40, dtype=np.int32)
        whole, starts = upload(values, cpu), rng.integers(32, size=6).tolist()
        steps = tuple(map(tuple, rng.integers(6, size=(4, 3)).tolist()))
        sw.fuse(body)([whole[start : start + 8] for start in starts], steps)
        body([values[start : start + 8] for start in starts], steps)
        assert_same(whole, values)


@pytest.mark.parametrize("sizes", [(320, 300), (300,) * 5], ids=["once", "in a loop"])
def test_numpy_gets_the_memory_that_was_released(sizes):
    run_python(
        f"""{MEASURING}
    limit_address_space(500 * MIB)
    for size in {sizes}:
        use(size)
    np.empty(300 * MIB, np.uint8)
    """
    )


def test_the_pool_keeps_what_a_loop_reuses_and_evicts_it_before_growing():
    run_python(
        f"""{MEASURING}
    def loop_is_served():
        use(128), use(96)
        return pooled() >= 128 + 96

    assert any(loop_is_served() for _ in range(10))
    larger = sw.empty(256 * MIB, sw.uint8, device=device)
    assert pooled() == 0
    """
    )


def test_idle_memory_goes_back_also_after_a_fork_and_does_not_hold_up_the_exit():
    run_python(
        f"""{MEASURING}
    def fill_the_pool():
        assert any(use(200) or pooled() >= 200 for _ in range(10))

    def gives_memory_back():
        fill_the_pool()
        mapped, deadline = status("VmSize"), time.monotonic() + 60
        while time.monotonic() < deadline and status("VmSize") > mapped - 50 * MIB:
            time.sleep(0.02)
        return pooled() <= 64

    fill_the_pool()
    if (child := os.fork()) == 0:
        os._exit(0 if gives_memory_back() else 1)
    assert gives_memory_back()
    assert os.waitpid(child, 0)[1] == 0
    fill_the_pool()
    """,
        PYTHONWARNINGS="ignore::DeprecationWarning",
    )


def test_the_pools_thread_leaves_signals_to_the_program():
    run_python("""
    import os, signal
    import stridewise as sw

    for _ in range(3):
        sw.ones(30_000_000, device="local-sync")
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    os.kill(os.getpid(), signal.SIGTERM)
    assert signal.sigwait([signal.SIGTERM]) == signal.SIGTERM
    """)


def test_the_memory_of_many_small_arrays_goes_back_too():
    run_python(
        f"""{MEASURING}
    before = status("VmRSS")
    # The arrays that stay lie between the others in the heap, which therefore cannot shrink.
    pairs = [(sw.ones(MIB // 16, sw.uint8), sw.ones(1024, sw.uint8)) for _ in range(3200)]
    kept = [small for _, small in pairs]
    del pairs
    deadline = time.monotonic() + 60
    while status("VmRSS") > before + 120 * MIB:
        assert time.monotonic() < deadline
        time.sleep(0.02)
    """
    )
