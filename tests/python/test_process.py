"""Importing, threads, fork and exit."""

import concurrent.futures
import shutil
import sys
import threading
import weakref
from pathlib import Path

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, run_python, upload

BUILD = Path(sw.__file__).parents[2]


def test_numpy_is_neither_imported_nor_needed():
    source = """
        import sys
        import stridewise as sw
        x = sw.fuse(lambda x, s: x * s)(sw.asarray([1, 2], float), 2.0)
        repr(x), x == None, sw.float32 == 3
        print(x.tolist(), "numpy" in sys.modules)
    """
    assert run_python(source) == "[2.0, 4.0] False\n"


def test_what_is_slow_to_import_waits_until_it_is_needed():
    source = """
        import sys
        before = set(sys.modules)
        import stridewise as sw
        slow = {"inspect", "json", "logging", "pickle", "stridewise._tracing.trace"}
        print(slow & (set(sys.modules) - before))
    """
    assert run_python(source) == "set()\n"


def test_a_build_can_be_moved_and_a_broken_plugin_spares_the_others(tmp_path):
    shutil.copytree(BUILD / "python" / "stridewise", tmp_path / "python" / "stridewise")
    shutil.copytree(BUILD / "lib", tmp_path / "lib", symlinks=True)
    (plugin,) = (tmp_path / "lib").rglob("*vulkan*.so")
    plugin.write_bytes(b"not a library")
    source = """
        import stridewise as sw
        print(*sw.devices(), (sw.ones(1) + 1).item())
        try:
            sw.devices("vulkan")
        except RuntimeError as error:
            print(error)
    """
    found, reason = run_python(source, PYTHONPATH=str(tmp_path / "python")).splitlines()
    assert "local-sync:0 local-task:0 " in found and found.endswith(" 2.0")
    assert "vulkan" not in found
    assert plugin.name in reason and str(tmp_path) in reason


def test_threads_share_a_device_and_a_fused_function(device):
    shared = upload(np.arange(40_000), device)
    fused = sw.fuse(lambda x, n: sw.sum(x[:n] * 2 + shared[:n]))
    start = threading.Barrier(4)

    def work(number):
        start.wait()
        for step in range(40):
            size = (10, 40_000, 777)[step % 3]
            x = sw.from_dlpack(np.full(size, number), device=device)
            assert_same(x + shared[:size], number + np.arange(size))
            assert fused(x, size).item() == 2 * number * size + size * (size - 1) // 2

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def test_a_trace_belongs_to_its_thread(device):
    x = sw.ones(2, device=device)

    @sw.fuse
    def fused(y, depth):
        if depth == 0:
            return y + 1
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            return y + pool.submit(lambda: sw.sum(fused(x, 0) + x).item()).result(60)

    assert fused(x, 1).tolist() == [7, 7]


@pytest.fixture
def lets_others_run():
    """Tells whether another thread ever runs during a call, with pre-emption out of the way."""
    ticks, stop = [], threading.Event()

    def tick():
        while not stop.wait(0.0005):
            ticks.append(None)

    def observe(call, attempts):
        call()
        before = len(ticks)
        for _ in range(attempts):
            call()
            if len(ticks) > before:
                return True
        return False

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=tick)
    thread.start()
    yield observe
    stop.set()
    thread.join()
    sys.setswitchinterval(interval)


def test_long_work_releases_the_gil(cpu, lets_others_run):
    row, large = sw.ones(2000, device=cpu), sw.ones(4_000_000, device=cpu)
    outer = sw.fuse(lambda x: x[:, None] * x)
    for call in (
        lambda: large + 1,
        lambda: row[:, None] * row,
        lambda: outer(row),
        lambda: sw.copy(1.0, out=large),
        lambda: sw.ones(4_000_000, device=cpu),
    ):
        assert lets_others_run(call, attempts=2000)


def test_tiny_ops_keep_the_gil(cpu, lets_others_run):
    x = sw.ones(16, device=cpu)
    assert not lets_others_run(lambda: x + x, attempts=50_000)


def test_a_deleter_may_call_back_from_any_thread(cpu):
    class Memory(bytearray):
        pass

    results, memory = [], Memory(8)
    weakref.finalize(memory, lambda: results.append((sw.ones(2, device=cpu) + 1).tolist()))
    holder = [np.asarray(sw.asarray(memory, device=cpu))]
    del memory
    assert not results
    thread = threading.Thread(target=holder.clear)
    thread.start()
    thread.join()
    assert results == [[2, 2]]


@pytest.mark.parametrize(
    "leave",
    ["os._exit(0)", "raise SystemExit"],
    ids=["as_multiprocessing_does", "through_exit_handlers"],
)
def test_fork(leave, device):
    source = f"""
        import os, signal, warnings
        import stridewise as sw
        warnings.simplefilter("ignore", DeprecationWarning)

        def total(device):
            return sw.sum(sw.ones(3_000_000, sw.int32, device=device) + 1).item()

        inherited = sw.ones(3, device="{device}")
        total("{device}"), total("local-task")
        if os.fork() == 0:
            signal.alarm(60)
            try:
                print(total("{device}"))
            except RuntimeError as error:
                print("refused" if "fork" in str(error) else error)
            del inherited
            print(total("local-task"), flush=True)
            {leave}
        print(os.wait()[1], total("{device}"))
    """
    in_child = "6000000" if device.name.startswith("local-") else "refused"
    assert run_python(source).split() == [in_child, "6000000", "0", "6000000"]


def test_exit_with_everything_alive(device):
    source = f"""
        import atexit
        atexit.register(lambda: (late.clear(), sw.Device("{device}").trim(), print((x + 1).size)))
        import ctypes
        import numpy as np
        import stridewise as sw

        imported = [sw.from_dlpack(np.ones(3)), sw.asarray(bytearray(3))]
        exported = [np.asarray(imported[1]), imported[0].__dlpack__()]
        late = [sw.ones(3, device="{device}"), sw.Buffer(3, "{device}")]
        cycle = [sw.List(imported), sw.asarray(bytearray(3))]
        cycle.append(cycle)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(sw.asarray(bytearray(3))))
        x = sw.asarray(np.ones(1_000_000, np.float32), device="{device}")
        fused = sw.fuse(lambda y: sw.tanh(y) + x)
        for _ in range(20):
            y = fused(x)
    """
    assert run_python(source) == "1000000\n"


def test_exit_while_daemon_threads_compute(device):
    source = f"""
        import threading
        import stridewise as sw

        def work():
            x = sw.ones(100_000, device="{device}")
            for step in range(10**9):
                sw.sum(x + 1).item()
                if step == 3:
                    running.wait()

        running = threading.Barrier(3)
        for _ in range(2):
            threading.Thread(target=work, daemon=True).start()
        running.wait()
        print("done")
    """
    assert run_python(source) == "done\n"


def test_exit_while_a_daemon_thread_compiles(device, tmp_path):
    """The main thread does not even import the package."""
    source = f"""
        import threading, time

        def work():
            import stridewise as sw
            x = sw.ones(5000, device="{device}")
            has_compiled.set()
            while True:
                for dtype in (sw.float32, sw.int64, sw.uint8, sw.float64, sw.int16, sw.int32):
                    sw.argsort(sw.astype(x, dtype))[0].item()

        has_compiled = threading.Event()
        threading.Thread(target=work, daemon=True).start()
        has_compiled.wait()
        time.sleep(0.1)
        print("done")
    """
    assert run_python(source, STRIDEWISE_CACHE_DIR=str(tmp_path)) == "done\n"


@pytest.mark.drivers("vulkan")
def test_a_daemon_thread_may_still_wait_when_the_interpreter_has_gone(device):
    """Exit waits for the products, and meanwhile the thread must not ask Python about signals."""
    source = f"""
        import threading, time
        import stridewise as sw
        x = sw.ones((1024, 1024), device="{device}")
        x = x @ x @ x
        threading.Thread(target=sw.synchronize, daemon=True).start()
        time.sleep(0.01)
        print("done")
    """
    assert run_python(source) == "done\n"


def test_fork_while_other_threads_compute(cpu):
    source = f"""
        import os, signal, threading, warnings
        import stridewise as sw
        warnings.simplefilter("ignore", DeprecationWarning)  # about this very thing
        x, stop = sw.ones(4, device="{cpu}"), threading.Event()
        double = sw.fuse(lambda x: x + x)

        def compute():
            while not stop.is_set():
                double(x)

        threads = [threading.Thread(target=compute) for _ in range(2)]
        for thread in threads:
            thread.start()
        codes = set()
        for _ in range(400):
            if os.fork() == 0:
                signal.alarm(20)
                os._exit(int(sw.sum(double(x)).item()))
            codes.add(os.waitstatus_to_exitcode(os.wait()[1]))
        stop.set()
        print(codes)
    """
    assert run_python(source) == "{8}\n"
