"""Stridewise and its peers behind one interface, each with its best set-up.

Each is imported where it is set up, so that a missing one costs only its own column, and a new
process pays for one alone.
"""

import ctypes
import platform
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from timing import Job
from workloads import Array, Namespace

# Work on a GPU leaves the cores free, so all contestants there count as one pool.
GPU_POOL = "GPU"

type Function = Callable[..., Array]


@dataclass(frozen=True)
class Contestant:
    xp: Namespace
    setup: str  # version and device, for the report
    upload: Callable[[NDArray[Any]], Array]  # on a CPU, all contestants read the same memory
    download: Callable[[Array], NDArray[Any]]
    wait: Callable[[Array], object]
    pool: str  # the threads that it computes on
    compile: Callable[[Function], Function] | None = None
    copy: Function | None = None
    # For the texts in families/: the module as xp, a generator as rng, and the device as **on.
    variables: dict[str, Any] = field(default_factory=dict)
    is_torch: bool = False
    tiered: bool = False  # as in Job

    def timed(self, call: Callable[[], object]) -> Job:
        return Job(call, self.wait, self.pool, self.tiered)

    def job(self, compute: Function, arrays: list[Array]) -> Job:
        """A call of compute(xp, *arrays), compiled if this contestant compiles."""
        xp = self.xp

        def bound(*arguments: Array) -> Array:
            return compute(xp, *arguments)

        function = self.compile(bound) if self.compile else bound
        return self.timed(lambda: function(*arrays))


def no_wait(_: Array) -> None:
    """For a library whose calls have finished when they return."""


def processor_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.machine()


def ours(name: str) -> Contestant:
    import stridewise as sw

    device = sw.Device(name)
    on = {} if device == sw.empty(0).device else {"device": device}
    return Contestant(
        sw,
        f"{sw.__version__}, {device.properties['description']}",
        upload=lambda array: sw.from_dlpack(array).to_device(device),
        download=np.asarray,
        wait=lambda _: sw.synchronize(device),
        pool=GPU_POOL if device.properties["type"] == "gpu" else name,
        compile=sw.fuse,
        copy=sw.copy,
        variables={"xp": sw, "rng": sw.random.default_rng(1, device=device), "on": on},
        tiered=device.properties["type"] != "gpu",
    )


def numpy() -> Contestant:
    setup = f"{np.__version__}, {processor_name()}"
    variables = {"xp": np, "rng": np.random.default_rng(1), "on": {}}
    return Contestant(
        np, setup, np.asarray, np.asarray, no_wait, "NumPy", copy=np.copy, variables=variables
    )


def cupy() -> Contestant:
    import cupy as cp

    name = cp.cuda.runtime.getDeviceProperties(cp.cuda.runtime.getDevice())["name"].decode()
    synchronize = cp.cuda.runtime.deviceSynchronize
    setup = f"{cp.__version__}, {name}"
    return Contestant(
        cp,
        setup,
        upload=cp.asarray,
        download=cp.asnumpy,
        wait=lambda _: synchronize(),
        pool=GPU_POOL,
        copy=cp.copy,
        variables={"xp": cp, "rng": cp.random.default_rng(1), "on": {}},
    )


def torch_namespace() -> Namespace:
    """PyTorch under the Array API's names, as far as the workloads use them."""
    import torch

    class TorchNamespace:
        exp, log, sqrt, tanh = torch.exp, torch.log, torch.sqrt, torch.tanh
        reshape = torch.reshape

        @staticmethod
        def sum(x: Array, axis: int | None = None, keepdims: bool = False) -> Array:
            return torch.sum(x) if axis is None else torch.sum(x, axis, keepdims)

        @staticmethod
        def mean(x: Array, axis: int, keepdims: bool = False) -> Array:
            return torch.mean(x, axis, keepdims)

        @staticmethod
        def max(x: Array, axis: int, keepdims: bool = False) -> Array:
            return torch.amax(x, axis, keepdims)

        @staticmethod
        def argmin(x: Array, axis: int) -> Array:
            return torch.argmin(x, axis)

    return TorchNamespace


def pytorch(cuda: bool) -> Contestant:
    import torch

    if cuda and not torch.cuda.is_available():
        raise RuntimeError("it finds no CUDA device")
    where = torch.cuda.get_device_name() if cuda else f"{torch.get_num_threads()} threads"
    # torch.cuda.synchronize would add some microseconds of Python to each run.
    synchronize = torch.cuda.current_stream().synchronize if cuda else None
    return Contestant(
        torch_namespace(),
        f"{torch.__version__}, {where}",
        upload=lambda array: torch.from_numpy(array).to("cuda" if cuda else "cpu"),
        download=lambda tensor: tensor.cpu().numpy(),
        wait=(lambda _: synchronize()) if synchronize else no_wait,
        pool=GPU_POOL if cuda else "PyTorch",
        copy=torch.clone,
        variables={"xp": torch, "on": {"device": "cuda"} if cuda else {}},
        is_torch=True,
    )


def vectorise_inductor() -> str:
    """Makes torch.compile emit vector code for the CPU, and names the instruction set."""
    import torch
    from torch._inductor import config, cpu_vec_isa, metrics

    # conda-forge's PyTorch keeps SLEEF in a library of its own. Inductor's probe does not link it,
    # and silently falls back to scalar code, which is up to 14 times slower.
    sleef = Path(sys.prefix, "lib/libsleef.so")
    if sleef.exists():
        ctypes.CDLL(str(sleef), ctypes.RTLD_GLOBAL)
        config.cpp.vec_isa_ok = True
    before = metrics.generated_cpp_vec_kernel_count
    torch.compile(lambda x: torch.exp(x) + x)(torch.ones(1024))
    if metrics.generated_cpp_vec_kernel_count == before:
        raise RuntimeError("it emits scalar code here, which would be no fair comparison")
    return str(cpu_vec_isa.pick_vec_isa()).split()[0]


def torch_compile(cuda: bool) -> Contestant:
    import torch
    from torch._inductor import config

    # Compiling in other processes could still be going on while contestants are timed.
    config.compile_threads = 1

    def compile_whole(function: Function) -> Function:
        # All workloads share one wrapper, on which Dynamo would pile up guards and then give up.
        # A function without a closure has code of its own, and a reset would undo its neighbours.
        if function.__closure__:
            torch.compiler.reset()
        compiled: Function = torch.compile(function, fullgraph=True, dynamic=False)
        return compiled

    eager = pytorch(cuda)
    setup = eager.setup if cuda else f"{eager.setup}, vectorised for {vectorise_inductor()}"
    return replace(eager, setup=setup, compile=compile_whole, copy=None)


def jax_jit(cuda: bool) -> Contestant:
    import jax

    # On a GPU, JAX would otherwise round the factors of a float32 product to ten bits.
    jax.config.update("jax_default_matmul_precision", "highest")
    device = jax.devices("gpu" if cuda else "cpu")[0]
    return Contestant(
        jax.numpy,
        f"{jax.__version__}, {device.device_kind}",
        upload=lambda array: jax.device_put(array, device).block_until_ready(),
        download=np.asarray,
        wait=lambda array: array.block_until_ready(),
        pool=GPU_POOL if cuda else "JAX",
        compile=jax.jit,
        variables={"xp": jax.numpy},
    )


def peer_makers(cuda: bool) -> dict[str, Callable[[], Contestant]]:
    # PyTorch comes first: it may fail to import once another peer has loaded other CUDA libraries.
    makers: dict[str, Callable[[], Contestant]] = {
        "PyTorch": lambda: pytorch(cuda),
        "torch.compile": lambda: torch_compile(cuda),
        "jax.jit": lambda: jax_jit(cuda),
    }
    return makers | ({"CuPy": cupy} if cuda else {"NumPy": numpy})


def hardware(device: str, peers: Mapping[str, Contestant]) -> str:
    """The device and the peers' versions, for the results file."""
    import stridewise as sw

    properties = sw.Device(device).properties
    threads = "" if properties["type"] == "gpu" else f", threads: {properties['compute_units']}"
    versions = [f"{name} {peer.setup.partition(',')[0]}" for name, peer in peers.items()]
    return "; ".join(filter(None, [f"{properties['description']}{threads}", ", ".join(versions)]))


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
