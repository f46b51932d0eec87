"""Eight threads in one process, eight processes on one cache, and a process with PyTorch."""

import concurrent.futures
import queue
import threading

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, run_python, upload


@sw.kernel
def successor(x, out):
    i = sw.global_id(0)
    out[i] = x[i] + 1


def test_eight_threads_share_everything(device, rounds):
    values = np.arange(3000, dtype=np.int32)
    shared, shape = upload(values, device), sw.List([2, -1])
    fused = sw.fuse(lambda x, s: {"line": x * 3 + shared[7], "scaled": s * 2})
    start, results = threading.Barrier(8), queue.SimpleQueue()

    def work(number):
        rng = np.random.default_rng(number)
        start.wait()
        for step in rounds(12):
            size = 2 * int(rng.integers(2, 1500))
            x, expected = shared[:size], values[:size]
            out = sw.empty_like(x)
            successor(sw.from_dlpack(expected.copy(), device=device), out, grid=size)
            results.put((out, expected + 1))
            results.put((fused(x, 0.5)["line"], expected * 3 + 7))
            results.put((sw.reshape(x + x, shape), (2 * expected).reshape(2, -1)))
            if step % 8 == number:
                device.trim()
            for _ in range(3):  # Most are another thread's.
                assert_same(*results.get())

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.fixture
def drivers(request):
    return request.config.getoption("--drivers").split(",")


def test_eight_processes_share_a_cold_cache_on_each_driver(drivers, tmp_path):
    source = f"""
        import stridewise as sw
        print({{sw.sum(sw.asarray([1, 2, 3], sw.int32, device=name)).item() for name in {drivers}}})
    """
    # The last cannot be written: permissions would not stop root.
    (tmp_path / "file").touch()
    folders = [tmp_path / "cache"] * 8 + [tmp_path / "file" / "cache"]
    with concurrent.futures.ThreadPoolExecutor(9) as pool:
        outputs = pool.map(lambda path: run_python(source, STRIDEWISE_CACHE_DIR=str(path)), folders)
    assert set(outputs) == {"{6}\n"}


@pytest.mark.parametrize("torch_first", [True, False])
def test_loading_fork_and_exit_beside_pytorch(torch_first, drivers, tmp_path):
    (tmp_path / "stridewise-driver-broken.so").write_bytes(b"not a library")
    source = f"""
        import atexit, os, signal, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
        atexit.register(lambda: print({{(x + 1).size for x in arrays}}, arrays.clear()))
        {"import torch" if torch_first else ""}
        import stridewise as sw
        arrays = [sw.ones(100_000, sw.float32, device=name) + 1 for name in {drivers}]
        import torch

        def total(x):
            try:
                return sw.sum(x).item()
            except RuntimeError as error:
                return "refused" if "fork" in str(error) else error

        try:
            sw.devices("broken")
        except RuntimeError as error:
            print("stridewise-driver-broken.so" in str(error))
        imported = sw.from_dlpack(torch.ones(100_000).exp() * 0 + 3)
        exported = [torch.from_dlpack((x + imported.to_device(x.device)).to_device("local-task"))
                    for x in arrays]
        print({{t.sum().item() for t in exported}}, flush=True)
        if os.fork() == 0:
            signal.alarm(60)
            print(*map(total, arrays), flush=True)
            os._exit(0)
        print(os.wait()[1], {{total(x) for x in arrays}})
        in_flight = [x + step for x in arrays for step in range(100)]
    """
    output = run_python(
        source, STRIDEWISE_PLUGIN_PATH=str(tmp_path), STRIDEWISE_CACHE_DIR=str(tmp_path / "cache")
    )
    in_child = " ".join("200000.0" if name.startswith("local-") else "refused" for name in drivers)
    assert output.splitlines() == ["True", "{500000.0}", in_child, "0 {200000.0}", "{100000} None"]
