"""Arrays of the cuda driver as tensors of PyTorch, CuPy and JAX, and theirs as ours."""

import os
import subprocess
import sys

import cupy
import numpy as np
import pytest
import torch

import stridewise as sw

DEVICE = sw.Device("cuda")
SIZE = 1000
DTYPES = "bool uint8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


def run(source, **variables):
    command = [sys.executable, "-c", "if True:" + source]
    subprocess.run(command, env=os.environ | variables, check=True, timeout=120)


@pytest.mark.parametrize("name", DTYPES.split())
def test_any_strides_are_shared_both_ways(name):
    torch.manual_seed(0)
    x = torch.randint(0, 2 if name == "bool" else 100, (9, 6, 64)).to("cuda", getattr(torch, name))
    for view in [x, x.permute(2, 0, 1), x[1, 2, 3], x[:, 1:3, 1::3], x[0, :, :1].expand(3, 6, 5)]:
        array = sw.from_dlpack(view, copy=False)
        assert (array.device, array.dtype, array.tolist()) == (DEVICE, name, view.tolist())
        assert torch.from_dlpack(array).data_ptr() == view.data_ptr()
        assert torch.equal(torch.from_dlpack(sw.copy(array)), view)


def test_cupy_with_negative_strides_and_managed_memory():
    tensor = cupy.arange(12).reshape(3, 4)
    array = sw.from_dlpack(tensor[::-2, ::-3])
    array += 100
    assert (
        cupy.from_dlpack(array).tolist() == tensor[::-2, ::-3].tolist() == [[111, 108], [103, 100]]
    )
    with cupy.cuda.using_allocator(cupy.cuda.malloc_managed):
        managed = cupy.arange(5)
    sw.from_dlpack(managed, device=DEVICE, copy=False)[1:] *= 2
    assert managed.tolist() == [0, 2, 4, 6, 8]


def test_both_sides_take_turns_on_the_default_stream():
    tensor = torch.zeros(1 << 24, dtype=torch.int32, device="cuda")
    array = sw.from_dlpack(tensor)
    for _ in range(10):
        tensor += 1
        array *= 2
    assert set(tensor.unique().tolist()) == {2046}


def test_a_round_trip_follows_a_late_stream_and_the_host_does_not(late):
    tensor = torch.zeros(SIZE, dtype=torch.int32, device="cuda")
    for value in (1, 7):  # The first round compiles and allocates.
        late()
        tensor.fill_(value)
        result = torch.from_dlpack(sw.from_dlpack(tensor) * 2)
        has_waited = torch.cuda.current_stream().query()
        assert set(result.tolist()) == {2 * value}
    assert not has_waited


@pytest.mark.parametrize("fate", ["written", "recycled", "freed"])
def test_a_late_read_comes_before_the_memory_is(late, fate):
    sw.full(SIZE, -1, sw.int32, device=DEVICE)[...] = -1
    array = sw.arange(SIZE, dtype=sw.int32, device=DEVICE)
    seen, tensor = torch.empty(SIZE, dtype=torch.int32, device="cuda"), torch.from_dlpack(array)
    late()
    seen.copy_(tensor)
    del tensor
    if fate == "written":
        array[...] = -1
    del array
    if fate == "freed":
        DEVICE.trim()
    sw.full(SIZE, -1, sw.int32, device=DEVICE)
    sw.synchronize(DEVICE)
    np.testing.assert_array_equal(seen.cpu().numpy(), np.arange(SIZE))


def test_an_adopted_stream_needs_no_exchange_to_stay_in_order(late):
    stream = torch.cuda.current_stream().cuda_stream
    device = sw.adopt_device("cuda", CUcontext=DEVICE.native_handle("CUcontext"), CUstream=stream)
    tensor = torch.zeros(SIZE, dtype=torch.int32, device="cuda")
    array = sw.from_dlpack(tensor, device=device)
    for value in (1, 7):
        late()
        tensor.fill_(value)
        array *= 3
        assert set(tensor.tolist()) == {3 * value}
    del array
    device.close()


def test_a_native_kernel_from_cupys_compiler():
    source = 'extern "C" __global__ void fill(int* out, int value) { out[threadIdx.x] = value; }'
    code, _ = cupy.cuda.compiler.compile_using_nvrtc(source)
    fields = {"cubin": code} if code.startswith(b"\x7fELF") else {"ptx": code.decode().rstrip("\0")}
    out = sw.zeros(32, dtype=sw.int32, device=DEVICE)
    sw.native_kernel(entry="fill", signature="int32* out, int32 value", **fields)(out, 5, grid=32)
    assert out.tolist() == [5] * 32


def test_jax_both_ways():
    source = """
        import jax.numpy as jnp, numpy as np, stridewise as sw
        tensor = jnp.arange(1 << 20) + 1
        back = jnp.from_dlpack(sw.from_dlpack(tensor, copy=False) * 2)
        np.testing.assert_array_equal(np.asarray(back), np.arange(1 << 20) * 2 + 2)
        assert jnp.from_dlpack(sw.from_dlpack(back) + 1)[-1] == (1 << 21) + 1
    """
    run(source, XLA_PYTHON_CLIENT_PREALLOCATE="false", JAX_PLATFORMS="cuda")


def test_a_tensor_may_span_expandable_segments():
    source = """
        import torch, stridewise as sw
        tensor = torch.ones(1 << 26, dtype=torch.int32, device="cuda")
        assert int(sw.sum(sw.from_dlpack(tensor, copy=False))) == 1 << 26
    """
    run(source, PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")


def test_a_forked_childs_exit_spares_the_gpu():
    run("""
        import os, sys, stridewise as sw
        array = sw.ones(3, device="cuda")
        assert array.tolist() == [1, 1, 1]
        if os.fork() == 0:
            sys.exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
        array += 1
        sw.synchronize(array.device, timeout=10)
        assert array.tolist() == [2, 2, 2]
    """)
