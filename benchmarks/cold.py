"""What the first result and the first call of a fused function cost, with every cache empty."""

import tempfile
import time

from arena import Arena
from child import run_child
from contestants import describe
from report import Table
from timing import Times

# These get an empty folder, so that the cost of filling it counts.
CACHE_FOLDERS = ["STRIDEWISE_CACHE_DIR", "CUPY_CACHE_DIR", "XDG_CACHE_HOME"]
CACHES_OFF = {
    "CUDA_CACHE_DISABLE": "1",  # NVIDIA's for CUDA and OpenCL
    "__GL_SHADER_DISK_CACHE": "0",  # and for Vulkan
    "MESA_SHADER_CACHE_DISABLE": "true",
    "JAX_ENABLE_COMPILATION_CACHE": "false",
}


def start_cold(name: str, gpu: bool) -> tuple[float, Times]:
    """Seconds to the first result, and for each function's first call."""
    with tempfile.TemporaryDirectory() as folder:
        variables = CACHES_OFF | dict.fromkeys(CACHE_FOLDERS, folder)
        if not gpu:
            variables["JAX_PLATFORMS"] = "cpu"  # It would start CUDA too, where there is any.
        start = time.monotonic()  # which is one clock for all processes
        figures = run_child("cold_child.py", [name, "gpu" if gpu else "cpu"], variables)
    return figures["first result"] - start, figures["first calls"]


def measure(arena: Arena) -> list[Table]:
    """with empty caches: first calls against jax.jit, and process start to first result"""
    calls, starts = Table("first call, against jax.jit"), Table("cold start")
    start_times: Times = {}
    call_times: dict[str, Times] = {}
    # torch.compile would take longer than all other measures together.
    for name in [name for name in arena.everyone if name != "torch.compile"]:
        try:
            start_times[name], first_calls = start_cold(name, arena.gpu)
        except RuntimeError as error:
            (starts.notes if name in arena.peers else starts.faults).append(
                f"{name} failed with {describe(error)}"
            )
            continue
        for function, seconds in first_calls.items():
            call_times.setdefault(function, {})[name] = seconds
    for function, times in call_times.items():
        calls.put_race(function, times, arena.ours, ["jax.jit"])
    calls.put_means(call_times)
    starts.put_race("process start to first result", start_times, arena.ours, arena.peers)
    return [calls, starts]
