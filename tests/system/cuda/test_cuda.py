"""Vulkan arrays as CUDA tensors of PyTorch, CuPy and JAX. It needs those and an NVIDIA GPU."""

import ctypes
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import cupy
import numpy as np
import pytest
import torch

import stridewise as sw

DEVICE = next(device for device in sw.devices("vulkan") if "NVIDIA" in str(device.properties))
SMALL, LARGE = 1000, 1 << 24  # within a block, and with a block of its own
DTYPES = "bool uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


def count(size):
    return sw.arange(size, dtype=sw.int32, device=DEVICE)


@pytest.mark.parametrize("library", [torch, cupy])
@pytest.mark.parametrize("size", [SMALL, LARGE])
def test_an_export_is_the_same_memory(library, size):
    _neighbour, array = count(SMALL), count(size)
    assert array.__dlpack_device__() == (2, torch.cuda.current_device())
    tensor = library.from_dlpack(array[1::3])
    tensor += 5
    array *= 2
    expected = np.arange(size) * 2
    expected[1::3] += 10
    assert int(tensor.sum()) == expected[1::3].sum()
    np.testing.assert_array_equal(np.asarray(array), expected)
    back = sw.from_dlpack(tensor[2:4], copy=False)
    back[...] = -1
    assert array[7:11:3].tolist() == tensor[2:4].tolist() == [-1, -1]


@pytest.mark.parametrize("name", DTYPES.split())
def test_any_strides_both_ways(name):
    torch.manual_seed(0)
    x = torch.randint(0, 2 if name == "bool" else 100, (9, 6, 64)).to("cuda", getattr(torch, name))
    views = [x, x.permute(2, 0, 1), x[1, 2, 3], x[:, 0, 1], x[::2, :, 32:], x[:, 1:3, 1::3], x[:0]]
    for view in [*views, x[0, :, :1].expand(3, 6, 5), x[0, 0].unfold(0, 3, 1)]:
        array = sw.from_dlpack(view, device=DEVICE)
        assert (array.device, array.dtype) == (DEVICE, name)
        assert array.tolist() == view.tolist()
        back = torch.from_dlpack(array)
        assert back.is_cuda
        assert torch.equal(back, view)


def test_reversed_and_read_only_arrays():
    assert torch.from_dlpack(count(4)[::-1]).tolist() == [3, 2, 1, 0]
    assert cupy.from_dlpack(sw.broadcast_to(count(2), (2, 2))).tolist() == [[0, 1], [0, 1]]
    assert sw.from_dlpack(cupy.arange(12).reshape(3, 4)[::-2, ::-3], device=DEVICE).tolist() == [
        [11, 8],
        [3, 0],
    ]


def test_managed_memory():
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        tensor = cupy.zeros(1 << 22, cupy.int32)
    assert tensor.__dlpack_device__()[0] == 13
    array = sw.from_dlpack(tensor, copy=False)
    assert array.device == sw.Device("local-task")
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(200):
            tensor += 1
        assert (int(sw.min(array)), int(sw.max(array))) == (200, 200)
        array[-1] = 5
        tensor += 1
        on_gpu = sw.from_dlpack(tensor[::-2], device=DEVICE)
    assert (on_gpu.device, on_gpu[:2].tolist()) == (DEVICE, [6, 201])
    assert sw.asarray(tensor)[-2:].tolist() == [201, 6]


def test_jax_both_ways():
    source = f"""if True:
        import cupy, jax.numpy as jnp, numpy as np, stridewise as sw
        for size in ({SMALL}, {LARGE}):
            array = sw.arange(size, dtype=sw.int32, device="{DEVICE}")
            tensor = jnp.from_dlpack(array)
            assert tensor.device.platform == "gpu"
            back = sw.from_dlpack(tensor + 1, device=array.device)
            assert back.device == array.device
            np.testing.assert_array_equal(np.asarray(back), np.arange(size) + 1)
        assert tensor.unsafe_buffer_pointer() == cupy.from_dlpack(array).data.ptr
    """
    # JAX would take most of the GPU's memory, and keep it.
    modest = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "JAX_PLATFORMS": "cuda"}
    subprocess.run([sys.executable, "-c", source], env=os.environ | modest, check=True, timeout=120)


def test_a_sparse_view_takes_only_its_own_size():
    column = torch.arange(1 << 28, dtype=torch.int32, device="cuda").view(256, -1)[:, 5]
    before = DEVICE.properties["allocated_bytes"]
    array = sw.from_dlpack(column, device=DEVICE)
    assert DEVICE.properties["allocated_bytes"] - before == 1024
    assert array.tolist() == column.tolist()


def test_cudas_own_memory_cannot_be_shared_but_goes_to_any_device():
    tensor = torch.arange(3, device="cuda")
    with pytest.raises(BufferError, match="needs a copy"):
        sw.from_dlpack(tensor, device=DEVICE, copy=False)
    for device in (DEVICE, sw.Device("local-task")):
        for array in (
            sw.from_dlpack(tensor, device=device),
            sw.asarray(tensor, sw.int8, device=device),
        ):
            assert (array.device, array.tolist()) == (device, [0, 1, 2])


def test_cuda_sees_our_long_work():
    array = sw.zeros(1 << 26, sw.int32, device=DEVICE)
    for rounds in (200, 400):
        for _ in range(200):
            array += 1
        assert int(torch.from_dlpack(array).min()) == rounds
    tensor = torch.from_dlpack(array)
    array += 1
    assert int(tensor[-1]) == 401


@pytest.mark.parametrize("keeps_tensor", [True, False])
def test_we_see_cudas_late_write(late, keeps_tensor):
    array = count(SMALL)
    int(sw.sum(array))
    tensor = torch.from_dlpack(array)
    late()
    tensor.fill_(7)
    if not keeps_tensor:
        del tensor
    assert not torch.cuda.current_stream().query()
    assert int(sw.sum(array)) == 7 * SMALL


@pytest.mark.parametrize("size", [SMALL, LARGE])
@pytest.mark.parametrize("fate", ["written", "recycled", "freed"])
def test_cudas_late_read_comes_before_the_memory_is(late, fate, size):
    sw.full(size, -1, sw.int32, device=DEVICE)[...] = -1
    DEVICE.trim()
    array, seen = count(size), torch.empty(size, dtype=torch.int32, device="cuda")
    tensor = torch.from_dlpack(array)
    late()
    seen.copy_(tensor)
    del tensor
    assert not torch.cuda.current_stream().query()
    if fate == "written":
        array[...] = -1
    del array
    if fate == "freed":
        DEVICE.trim()
    # The pool takes a lent block again only when it has no room for a fresh one.
    DEVICE.set_memory_budget(DEVICE.properties["bytes_in_use"] + 6 * size)
    try:
        sw.full(size, -1, sw.int32, device=DEVICE)
    finally:
        DEVICE.set_memory_budget(None)
    sw.synchronize(DEVICE)
    np.testing.assert_array_equal(seen.cpu().numpy(), np.arange(size))


def test_an_import_follows_the_producers_stream(late):
    tensor = torch.zeros(SMALL, dtype=torch.int32, device="cuda")
    for value, view in [(7, tensor), (8, tensor[::2])]:
        sw.from_dlpack(view, device=DEVICE)
        late()
        tensor.fill_(value)
        assert set(sw.from_dlpack(view, device=DEVICE).tolist()) == {value}


def test_neither_way_touches_the_host():
    def seconds(call):
        times = []
        for _ in range(5):
            start = time.perf_counter()
            call()
            sw.synchronize(DEVICE)
            torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
        return min(times)

    tensor = torch.rand(1 << 28, device="cuda")
    array, pinned = sw.from_dlpack(tensor, device=DEVICE), torch.empty(1 << 28, pin_memory=True)
    # Any trip through the host crosses the bus twice.
    one_crossing = seconds(lambda: pinned.copy_(tensor))
    assert seconds(lambda: sw.from_dlpack(tensor, device=DEVICE)) < one_crossing / 2
    assert seconds(lambda: torch.from_dlpack(array)) < one_crossing / 20


def test_nothing_leaks_and_the_threads_context_stays():
    def cycle():
        for size in (SMALL, LARGE):
            assert int(torch.from_dlpack(count(size))[5]) == 5
        DEVICE.trim()
        return len(list(Path("/proc/self/fd").iterdir())), torch.cuda.mem_get_info()[0]

    files, free = cycle()
    *_, (later_files, later_free) = (cycle() for _ in range(20))
    assert later_files == files
    assert free - later_free < 4 * LARGE

    def without_context():
        sw.from_dlpack(sw.from_dlpack(tensors.pop()) + 1).__dlpack__()
        ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context))

    tensors, context = [torch.from_dlpack(count(SMALL))], ctypes.c_void_p(1)
    tensors[0] = Capsule(tensors[0].__dlpack__())
    thread = threading.Thread(target=without_context)
    thread.start()
    thread.join()
    assert context.value is None


class Capsule:
    """Offers a tensor without calling its library, which would make a context current."""

    def __init__(self, capsule):
        self.capsule = capsule

    def __dlpack__(self, **_):
        return self.capsule


def test_a_forked_child_runs_the_programs_exit_handlers_and_spares_the_gpu(tmp_path):
    doomed = tmp_path / "doomed"
    doomed.touch()
    source = f"""if True:
        import ctypes, os, sys, stridewise as sw
        libc = ctypes.CDLL(None)
        libc.strdup.restype = ctypes.c_void_p
        libc["__cxa_atexit"](libc.unlink, ctypes.c_void_p(libc.strdup({bytes(doomed)!r})), None)
        array = sw.ones(3, device="{DEVICE}")
        assert array.tolist() == [1, 1, 1]
        if os.fork() == 0:
            sys.exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
        assert not os.path.exists({str(doomed)!r})
        array += 1
        sw.synchronize(array.device, timeout=10)
        assert array.tolist() == [2, 2, 2]
    """
    subprocess.run([sys.executable, "-c", source], check=True, timeout=30)


@pytest.mark.parametrize("hides_gpu", [False, True])
def test_a_process_that_forks_and_exits_with_tensors(hides_gpu):
    source = f"""if True:
        import os, numpy as np, stridewise as sw
        array = sw.ones(3, device="{DEVICE}")
        assert np.asarray(array).sum() == np.from_dlpack(array, device="cpu").sum() == 3
        assert "libcuda.so" not in open("/proc/self/maps").read()
        assert array.__dlpack_device__()[0] == {7 if hides_gpu else 2}
        capsule = array.__dlpack__()
        if os.fork() == 0:
            del capsule, array
            os._exit(0)
        assert os.wait()[1] == 0
        if not {hides_gpu}:
            import cupy
            tensor = cupy.from_dlpack(array)
            tensor += 1
            assert array.tolist() == [2, 2, 2]
            tensor += 1
    """
    hidden = {"CUDA_VISIBLE_DEVICES": ""} if hides_gpu else {}
    subprocess.run([sys.executable, "-c", source], env=os.environ | hidden, check=True, timeout=120)
