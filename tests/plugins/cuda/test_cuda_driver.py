"""The cuda driver against a mock of CUDA, which mock/state.h describes."""

import ctypes
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import embedding
import numpy as np
import pytest

import mock_cuda
import stridewise as sw
from mock_cuda import call, copy_later, create, current, library, new_stream, state
from native_support import AXPY_PTX, AXPY_SIGNATURE, axpy_for
from queue_support import configure_trace, held, read_timeline
from support import run_python

device = sw.Device("cuda:1")
COUNTED = np.arange(8, dtype=np.float32)


@pytest.fixture(autouse=True)
def breaks_no_rule():
    yield
    mock_cuda.reset()
    sw.synchronize(device)
    assert (state.misuses, library.mock_context_depth()) == (0, 0)


def run_with_mock(source, **variables):
    folders = [Path(mock_cuda.__file__).parent, Path(sw.__file__).parents[1]]
    paths = {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    return run_python(source, LD_LIBRARY_PATH=str(mock_cuda.FOLDER), **paths | variables)


def test_listing_devices_starts_no_context():
    source = """
        import stridewise as sw
        from mock_cuda import state
        state.started_devices = 0
        print(*(d.properties["driver_version"] for d in sw.devices("cuda")), state.started_devices)
    """
    assert run_with_mock(source) == "CUDA 12.4, sm_90 CUDA 12.4, sm_90 0\n"


def test_the_command_says_why_there_is_no_device(stridewise, tmp_path):
    (tmp_path / "libcuda.so.1").touch()
    listing = stridewise("devices", LD_LIBRARY_PATH=tmp_path).stdout
    assert "cuda: cannot open NVIDIA's driver library" in listing
    listing = stridewise(
        "devices", LD_LIBRARY_PATH=mock_cuda.FOLDER, CUDA_VISIBLE_DEVICES=""
    ).stdout
    assert "CUDA_VISIBLE_DEVICES hides it" in listing


def test_a_replay_is_one_launch_of_a_graph_that_follows_its_arguments():
    @sw.fuse
    def chain(x, scale):
        for _ in range(3):
            x = sw.cumulative_sum(x * scale)
        return x

    x = sw.asarray(COUNTED, device=device)
    chain(x, 0.5)
    launches, updates = state.graph_launches, state.node_updates
    results = [chain(x, float(scale)) for scale in range(8)]
    for scale, result in enumerate(results):
        assert result.tolist() == (COUNTED.cumsum().cumsum().cumsum() * scale**3).tolist()
    assert state.graph_launches == launches + 8
    assert state.node_updates > updates
    for _ in range(4):
        updates = state.node_updates
        chain(x, 2.0).tolist()
    assert state.node_updates == updates


def test_a_wait_ends_at_its_timeout():
    sw.ones(4, device=device)
    state.is_paused = 1
    with pytest.raises(TimeoutError):
        sw.synchronize(device, timeout=1e-4)


def test_a_failed_launch_spoils_only_its_own_batch():
    x = sw.asarray(COUNTED, device=device)
    sw.synchronize(device)
    state.launch_result = 2
    doubled = x + x
    with pytest.raises(MemoryError, match="cuLaunchKernel"):
        sw.synchronize(device)
    state.launch_result = 0
    with pytest.raises(MemoryError):
        doubled.tolist()
    assert (x + x).tolist() == (2 * COUNTED).tolist()


def test_a_fault_that_is_read_past_a_held_queue_is_reported_once():
    spoiled = sw.asarray(COUNTED, device=device)[sw.arange(9, device=device)]
    with held(device), pytest.raises(IndexError):
        spoiled.tolist()
    sw.synchronize(device)


def test_commands_are_timed(tmp_path):
    configure_trace(tmp_path / "trace")
    sw.exp(sw.ones(100_000, dtype=sw.float32, device=device))
    sw.synchronize(device)
    configure_trace(None)
    (span,) = [
        span
        for span in read_timeline(tmp_path / "trace")
        if span["name"] == "exp" and span["cat"] == "kernel"
    ]
    assert span["dur"] > 100  # microseconds, which the mock's interpreter takes


def test_a_forked_child_is_refused_and_exit_waits_for_the_work():
    source = """
        import os
        import stridewise as sw
        x = sw.ones(3, device="cuda") + 1
        if os.fork() == 0:
            try:
                x.tolist()
            except RuntimeError as error:
                raise SystemExit("forked" not in str(error))
            os._exit(1)
        print(os.wait()[1], x.tolist())
        x += 1
    """
    assert run_with_mock(source, PYTHONWARNINGS="ignore") == "0 [2.0, 2.0, 2.0]\n"


def test_a_fault_in_a_kernel_loses_the_device():
    source = """
        import os
        import stridewise as sw
        from native_support import axpy_for
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # The mock tells of the fault there.
        x = sw.ones(8, dtype=sw.float32, device="cuda")
        axpy_for("cuda")(x, x + 1, 1.0, 1 << 20, grid=1 << 20)
        for use in (sw.synchronize, lambda: x + 1):
            try:
                use()
            except RuntimeError as error:
                print("CUDA_ERROR_ILLEGAL_ADDRESS" in str(error))
    """
    assert run_with_mock(source) == "True\nTrue\n"


def axpy(**fields):
    x = sw.asarray(COUNTED, device=device)
    out = sw.ones_like(x)
    sw.native_kernel(**{"entry": "axpy", "signature": AXPY_SIGNATURE} | fields)(
        x, out, 2, 7, grid=8
    )
    return out.tolist()


def test_native_kernels_are_ptx_or_cubins():
    cubin = b"\x7fELF".ljust(64, b"\0") + AXPY_PTX.encode() + b"\0"
    assert axpy(ptx=AXPY_PTX) == axpy(cubin=cubin) == [1, 3, 5, 7, 9, 11, 13, 1]
    x = sw.ones(8, dtype=sw.float32, device="local-sync")
    with pytest.raises(NotImplementedError, match="is PTX, but local-sync:0 takes only host"):
        axpy_for("cuda")(x, x + 1, 1.0, 8, grid=8)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"ptx": AXPY_PTX.replace("fma", "fmb")}, "Build log:\nunknown instruction fmb"),
        ({"ptx": AXPY_PTX, "entry": "other"}, "no such entry point"),
        ({"ptx": AXPY_PTX, "entry": None}, "entry"),
        ({"ptx": AXPY_PTX, "signature": None}, "signature"),
        ({"ptx": AXPY_PTX, "signature": "void* x, float64 a"}, r"\(8, 8, 4, 4\) bytes.*\(8, 8\)"),
        ({"ptx": ""}, "empty"),
        ({"cubin": b"text"}, "no ELF file"),
        ({"cubin": b"text", "ptx": AXPY_PTX}, "exactly one of"),
    ],
)
def test_bad_native_kernels_are_refused(fields, words):
    with pytest.raises(ValueError, match=words):
        axpy(**fields)


def test_a_real_cubin_reaches_cuda_only_if_it_is_whole(tmp_path):
    (tmp_path / "axpy.ptx").write_text(AXPY_PTX)
    subprocess.run(["ptxas", "-arch=sm_90", "axpy.ptx", "-o", "cubin"], cwd=tmp_path, check=True)
    cubin = (tmp_path / "cubin").read_bytes()
    for whole in (cubin, cubin.removesuffix(b"\0")):  # CuPy's compiler gives the second.
        with pytest.raises(ValueError, match="not for this GPU"):
            axpy(cubin=whole)
    with pytest.raises(ValueError, match="cut short"):
        axpy(cubin=cubin[:-2])


@pytest.fixture
def handles():
    context = library.mock_create_context()
    return {"CUcontext": context, "CUstream": new_stream(context)}


def test_an_adopted_context_is_left_as_it_was(handles):
    device.trim()
    objects = state.live_objects
    embedding.check_life_cycle("cuda", handles)
    embedding.check_closes_under_what_is_still_alive("cuda", handles)
    embedding.check_lock_holds_work_back("cuda", handles)
    assert state.live_objects == objects


def test_bad_handles_are_not_adopted(handles):
    for given, words in [
        ({"CUstream": handles["CUstream"]}, "'CUcontext' is missing"),
        (handles | {"CUstream": mock_cuda.SIDE_STREAM}, "another context"),
        (handles | {"CUstream": 2}, "per-thread"),
    ]:
        with pytest.raises(ValueError, match=words):
            sw.adopt_device("cuda", **given)


def test_an_adopted_stream_is_the_one_that_tensors_are_ordered_by():
    stream, memory, seen = new_stream(), np.zeros(8, np.float32), np.zeros(8, np.float32)
    handles = {"CUcontext": device.native_handle("CUcontext"), "CUstream": stream}
    copy_later(memory, COUNTED)
    tensor = mock_cuda.Tensor(memory)
    with embedding.adopted("cuda", handles) as adopted:
        state.is_paused = 1
        with mock_cuda.Consumer(sw.from_dlpack(tensor, device=adopted) * 2) as consumer:
            copy_later(seen, consumer.values, mock_cuda.DEFAULT_STREAM)
        assert (state.is_paused, tensor.streams) == (1, [stream])
        call("cuStreamSynchronize", mock_cuda.DEFAULT_STREAM)
    assert seen.tolist() == (2 * COUNTED).tolist()


def test_an_applications_memory_is_ordered_by_its_events():
    memory, seen = np.zeros(12, np.float32), np.zeros(8, np.float32)
    mock_cuda.declare(memory)
    with current():
        before, after = create("cuEventCreate", 2), create("cuEventCreate", 2)
    copy_later(memory[4:], COUNTED)
    call("cuEventRecord", before, mock_cuda.SIDE_STREAM)
    with ExitStack() as stack:
        queue = embedding.new(stack, "sw_queue_get_default", embedding.c_device(stack, device))

        def enqueue(name, event):
            handle = embedding.native_handles([("CUevent", event)])
            embedding.call(name, queue, handle, ctypes.c_uint64())

        buffer = sw.Buffer.wrap_native(32, device, CUdeviceptr=memory.ctypes.data, offset=16)
        values = buffer.view(sw.float32, 8)
        enqueue("sw_queue_wait_native", before)
        values *= values
        enqueue("sw_queue_signal_native", after)
    reader = new_stream()
    call("cuStreamWaitEvent", reader, after, 0)
    copy_later(seen, memory[4:], reader)
    call("cuStreamSynchronize", reader)
    assert seen.tolist() == (COUNTED**2).tolist()
    with pytest.raises(IndexError, match="reach past"):
        sw.Buffer.wrap_native(64, device, CUdeviceptr=memory.ctypes.data)
