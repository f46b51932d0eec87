"""Finding devices, their memory, and failures. layer.cc makes a CPU pass for a GPU."""

import pytest
from runs import LAYER, RUNTIMES, run_program, run_tests


def test_no_platform_gives_a_reason(tmp_path):
    source = """
        with pytest.raises(RuntimeError, match="found no platform"):
            sw.devices("opencl")
        assert (sw.ones(1, device="local-sync") + 1).item() == 2
    """
    run_program(source, str(tmp_path))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [("version-1.1", "is older than OpenCL 1.2"), ("round-to-zero", "has no IEEE 754 floats")],
)
def test_an_unfit_device_gives_a_reason(fault, reason):
    source = f"""
        with pytest.raises(RuntimeError, match="Oclgrind.* {reason}"):
            sw.devices("opencl")
    """
    run_program(source, "oclgrind", fault)


def test_arrays_move_between_the_devices_of_every_platform(tmp_path):
    for name, library in RUNTIMES.items():
        (tmp_path / f"{name}.icd").write_text(library)
    source = """
        import itertools
        devices = sw.devices("opencl")
        assert [device.properties["type"] for device in devices] == ["cpu", "cpu", "other"]
        values = np.arange(60).reshape(6, 10)
        for source, target in itertools.permutations(devices, 2):
            x = sw.asarray(values, device=source, copy=True) + 1
            assert x[::-2].T.to_device(target).tolist() == (values + 1)[::-2].T.tolist()
    """
    run_program(source, str(tmp_path))


def test_system_svm_uses_any_host_memory_in_place():
    source = """
        import mmap
        host = np.zeros(41, np.uint8)[1:].view(np.int32)
        x = sw.from_dlpack(host[::2], copy=False)
        assert x.device == sw.Device("opencl")
        for expected in (1, 12):
            x += 1
            assert host.tolist() == [expected, 0] * 5
            host[::2] += 10

        y = x + 1
        exported = np.from_dlpack(y, copy=False)
        y += 1
        assert exported.tolist() == [24] * 5
        exported[0] = 0
        assert (y + 1).tolist() == [1, 25, 25, 25, 25]

        row = np.arange(5000)
        sw.add(sw.asarray(row[:-1]), 10, out=sw.asarray(row[1:]))
        assert row.tolist() == [0, *range(10, 5009)]

        read_only = sw.asarray(mmap.mmap(-1, 4096, prot=mmap.PROT_READ), copy=False)
        assert (read_only[5:7] + 1).tolist() == [1, 1]
    """
    run_program(source, "intel")


def test_a_cpu_without_system_svm_shares_each_byte_once():
    source = """
        import mmap
        def share(host):
            return sw.from_dlpack(host, device="opencl", copy=False)

        assert not sw.Device("opencl").properties["host_memory"]
        row = np.arange(30)
        copied, middle = sw.asarray(row), share(row[10:20])
        for part in (row, row[10:20], row[:11], row[19:], row[12:14]):
            with pytest.raises(BufferError, match="overlaps"):
                share(part)
        with pytest.raises(BufferError, match="overlaps"):
            share(np.from_dlpack(copied, device="cpu", copy=False))

        sw.add(share(row[:10]), middle, out=share(row[20:]))
        assert row.tolist() == [*range(20), *range(10, 30, 2)]
        assert copied.tolist() == [*range(30)]

        del middle
        whole = share(row)
        sw.add(whole[:-1], 10, out=whole[1:])
        assert row[:20].tolist() == [0, *range(10, 29)]

        read_only = sw.asarray(mmap.mmap(-1, 4096, prot=mmap.PROT_READ), copy=False)
        assert (read_only[5:7] + 1).tolist() == [1, 1]
    """
    run_program(source, "pocl")


def test_build_options_are_in_the_key_of_saved_kernels():
    source = """
        assert "-cl-std=CL1.2" in sw.Device("opencl").properties["driver_version"]
    """
    run_program(source, "oclgrind")


def test_an_integrated_gpu_shares_pages():
    """Oclgrind reports a kernel that touches a buffer while it is mapped."""
    source = """
        import mmap
        pages = np.frombuffer(mmap.mmap(-1, 8192), np.int32)
        shared, copied = sw.from_dlpack(pages, device="opencl", copy=False), sw.asarray(pages)
        assert not shared.device.properties["host_memory"]
        pages += 1
        shared += 2
        assert (pages.min(), pages.max(), sw.max(copied).item()) == (3, 3, 0)
        with pytest.raises(BufferError, match="multiple of 4096"):
            sw.from_dlpack(pages[1:], device="opencl", copy=False)
        with pytest.raises(BufferError, match="overlaps"):
            sw.from_dlpack(pages[1024:], device="opencl", copy=False)

        exported = np.from_dlpack(copied, device="cpu", copy=False)
        exported += 4
        np.asarray(copied, copy=False)[:] += 6
        copied += 1
        assert (exported.min(), exported.max()) == (11, 11)
    """
    run_program(source, "oclgrind", "integrated")


def test_a_discrete_gpu_refuses_to_share():
    source = """
        import mmap
        with pytest.raises(BufferError, match="memory of its own"):
            sw.from_dlpack(np.frombuffer(mmap.mmap(-1, 8192)), device="opencl", copy=False)
        with pytest.raises(BufferError, match="must move"):
            np.from_dlpack(sw.ones(3), device="cpu", copy=False)
    """
    run_program(source, "oclgrind", "discrete")


@pytest.mark.parametrize("kind", ["discrete", "integrated"])
def test_transfers_and_order(kind):
    tests = [
        "python/test_buffers_and_lists.py::test_random_byte_ranges",
        "python/test_devices.py::test_random_hazards_without_waits",
        "python/test_devices.py::test_recycled_memory_without_waits",
        "python/test_devices.py::test_an_upload_is_finished_with_its_source",
        "python/test_process.py::test_threads_share_a_device_and_a_fused_function",
    ]
    run_tests(tests, "intel", kind)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_build_failure_carries_the_log(runtime):
    source = """
        with pytest.raises(ValueError, match="(?s)did not build.*a_name_from_nowhere"):
            sw.ones(3)
        pretend("")
        assert sw.ones(3).tolist() == [1, 1, 1]
    """
    run_program(source, runtime, "bad-source", quiet=False)  # Clang prints a count of its errors.


def test_a_device_without_float64():
    source = """
        x = sw.asarray([0.5, 2.0])
        assert x.dtype == sw.float32
        y = sw.fuse(lambda x: sw.sum(sw.tanh(x) ** x / sw.log(x + 3) % sw.exp(sw.sqrt(x))))(x)
        x = np.array([0.5, 2.0])
        assert y.item() == pytest.approx(np.sum(np.tanh(x) ** x / np.log(x + 3) % np.exp(x**0.5)))
        with pytest.raises(NotImplementedError, match="float64"):
            sw.asarray(x) + 1

        seconds = sw.kernel("def f(ms, out): out[0] = ms[0] / 1000 - 1000")
        rounded = sw.kernel("def f(ms, out): out[0] = sw.float32(ms[0]) / 1024")
        out = sw.zeros(1)
        seconds(sw.asarray([-1500], sw.int64), out, grid=1)
        assert out.item() == -1001.5
        rounded(sw.asarray([2**40], sw.int64), out, grid=1)
        assert out.item() == 2**30
        for ms in (1700000001500, -1700000001500):
            with pytest.raises(OverflowError, match="too large for a float"):
                seconds(sw.asarray([ms], sw.int64), out, grid=1)
                out.item()
    """
    run_program(source, "intel", "no-float64")


def test_a_device_without_fma_keeps_the_bounds_and_emulates_it_only_to_divide():
    source = """
        x = sw.ones((70, 70), dtype=sw.float32)
        def code(function):
            return "".join(kernel["code"] for kernel in sw.explain(function, x))

        for function in (sw.exp, sw.sin, lambda x: x @ x):
            assert "mad(" in code(function) and "fma(" not in code(function)
        for function in (sw.sqrt, sw.reciprocal):
            assert "fma(" in code(function) and "mad(" not in code(function)
    """
    run_program(source, "intel", "rusticl-floats")
    names = ["divide", "sqrt", "exp", "log", "sin", "pow"]
    tests = [f"python/test_accuracy.py::test_bounds[opencl-{name}-float32]" for name in names]
    run_tests(tests, "intel", "rusticl-floats")


def test_no_op_on_float32_needs_float64():
    command = str(LAYER.parents[1] / "bin/stridewise")
    # The layer looks at a kernel only when it is compiled, so no other test shares this cache.
    options = ["--only", "ops.", "--ops-cache", str(LAYER.parent / "kernels/no-float64")]
    source = f"os.execv({command!r}, ['stridewise', 'check', 'opencl', *{options}])"
    assert " 0 failed, 0 skipped" in run_program(source, "intel", "no-float64")


def test_a_lack_of_memory_shows_at_the_allocation():
    source = """
        with pytest.raises(MemoryError, match="CL_MEM_OBJECT_ALLOCATION_FAILURE"):
            sw.Buffer(2**26)
        assert sw.ones(2).tolist() == [1, 1]
    """
    run_program(source, "intel", "discrete,scarce-memory")


@pytest.mark.parametrize("kind", ["discrete", "integrated"])
def test_a_failed_launch_spoils_only_its_results(kind):
    source = f"""
        x = sw.ones(2)
        sw.synchronize()
        pretend("{kind},no-launch")
        y = x + 1
        with pytest.raises(MemoryError, match="CL_OUT_OF_RESOURCES"):
            y.tolist()
        pretend("{kind}")
        assert (x + 2).tolist() == [3, 3]
    """
    run_program(source, "oclgrind", kind)


@pytest.mark.parametrize("when", ["lost", "lost,no-launch"])
def test_device_loss(when):
    source = f"""
        x = sw.ones(2) + 1
        sw.synchronize()
        y = x + 1
        pretend("{when}")
        with pytest.raises(RuntimeError, match="device was lost.*CL_OUT_OF_RESOURCES"):
            y.tolist()
        pretend("")
        with pytest.raises(RuntimeError, match="device was lost"):
            x + 1
    """
    run_program(source, "oclgrind")


def test_events_and_the_limits_of_kernels():
    source = """
        x = sw.ones(1000, dtype=sw.float32)
        assert (x + 1).tolist() == [2] * 1000

        terms = [sw.asarray(np.full(3, i, np.int32), copy=True) for i in range(140)]
        assert sw.fuse(lambda *all: sum(all[1:], all[0]))(*terms).tolist() == [139 * 70] * 3

        y = x + 1
        pretend("discrete,no-host-memory")
        with pytest.raises(MemoryError, match="CL_OUT_OF_HOST_MEMORY"):
            sw.synchronize()
        pretend("discrete")
        assert y.tolist() == [2] * 1000
    """
    run_program(source, "intel", "discrete,watch-events,many-bytes")


def test_a_device_with_few_registers_gets_smaller_workgroups():
    source = """
        values = np.random.default_rng(0).integers(9, size=(70, 300)).astype(np.float32)
        x = sw.asarray(values, copy=True)
        for function in (
            lambda xp, x: x * x,
            lambda xp, x: xp.cumulative_sum(x, axis=1),
            lambda xp, x: xp.sort(x),
            lambda xp, x: x @ x.T,
        ):
            np.testing.assert_array_equal(function(sw, x), function(np, values))
        centre = sw.fuse(lambda x: x - sw.sum(x, axis=1, keepdims=True))
        np.testing.assert_array_equal(centre(x), values - values.sum(1, keepdims=True))

        pretend("few-registers,bad-source")  # A new size compiles nothing, as on any device.
        np.testing.assert_array_equal(x[1:] * x[1:], np.square(values)[1:])
        pretend("few-registers")

        number = sw.kernel("def number(x): x[0, sw.global_id(0)] = sw.global_id(0)")
        number(x, grid=300)
        assert x[0].tolist() == [*range(300)]
        with pytest.raises(NotImplementedError, match="256 work-items.* only 64 of this kernel's"):
            number(x, grid=300, workgroup=256)
    """
    run_program(source, "intel", "few-registers")


def test_kernels_are_saved_in_a_context_of_two_devices():
    source = """
        import ctypes
        cl = ctypes.CDLL("libOpenCL.so.1")
        cl.clCreateContext.restype = cl.clCreateCommandQueue.restype = ctypes.c_void_p
        whole = ctypes.c_void_p(sw.Device("opencl").native_handle("cl_device_id"))
        one_core_each, both = (ctypes.c_int64 * 5)(0x1087, 1, 1), (ctypes.c_void_p * 2)()
        assert cl.clCreateSubDevices(whole, one_core_each, 2, both, None) == 0
        context = cl.clCreateContext(None, 2, both, None, None, None)
        second = ctypes.c_void_p(both[1])
        queue = cl.clCreateCommandQueue(ctypes.c_void_p(context), second, ctypes.c_uint64(), None)
        for counter in ("compiled_kernels", "loaded_kernels"):
            device = sw.adopt_device("opencl", cl_context=context, cl_command_queue=queue)
            assert sw.ones(2, device=device).tolist() == [1, 1]
            assert device.properties[counter] == 1
            device.close()
    """
    run_program(source, "intel")


@pytest.mark.parametrize("validate", ["0", "1"])
def test_validation_returns_what_the_context_reports(validate):
    source = """
        import ctypes
        logged = []
        log = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int32, ctypes.c_char_p)(
            lambda _data, _level, text: logged.append(text)
        )
        library = ctypes.CDLL(sw._core.__file__)
        library.sw_set_log_callback(log, None)
        x = sw.asarray([1, 2], copy=True)
        sw.synchronize()

        context = ctypes.c_void_p(x.device.native_handle("cl_context"))
        nothing = ctypes.c_uint64()
        ctypes.CDLL("libOpenCL.so.1").clCreateBuffer(context, nothing, nothing, None, None)
        if os.environ["STRIDEWISE_VALIDATE"] == "1":
            assert b"CL_INVALID_BUFFER_SIZE" in logged.pop()
            with pytest.raises(RuntimeError, match="CL_INVALID_BUFFER_SIZE"):
                x.tolist()
        assert x.tolist() == [1, 2] and not logged
        library.sw_set_log_callback(None, None)
    """
    run_program(
        source, "oclgrind", "discrete", STRIDEWISE_VALIDATE=validate, OCLGRIND_CHECK_API="0"
    )


@pytest.mark.parametrize("runtime", ["intel", "pocl"])
def test_the_programs_signal_handlers_stay(runtime):
    source = """
        import re, signal
        def caught():
            return re.search("SigCgt:.*(.{7})", open("/proc/self/status").read())[1]

        received = []
        signal.signal(signal.SIGUSR1, lambda *_: received.append("signal"))
        before = caught()
        assert sw.ones(1).item() == 1
        signal.raise_signal(signal.SIGUSR1)
        assert (caught(), received) == (before, ["signal"])
    """
    run_program(source, runtime)
