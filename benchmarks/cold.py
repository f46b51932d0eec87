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
SMALL_SIDE = 64  # so small that running takes no time beside compiling


def start_cold(name: str, gpu: bool, side: int) -> tuple[float, Times]:
    """Seconds to the first result, and for each function's first call."""
    with tempfile.TemporaryDirectory() as folder:
        variables = CACHES_OFF | dict.fromkeys(CACHE_FOLDERS, folder)
        if not gpu:
            variables["JAX_PLATFORMS"] = "cpu"  # It would start CUDA too, where there is any.
        start = time.monotonic()  # which is one clock for all processes
        figures = run_child("cold_child.py", [name, "gpu" if gpu else "cpu", str(side)], variables)
    return figures["first result"] - start, figures["first calls"]


def start_all(title: str, names: list[str], side: int, arena: Arena) -> tuple[Table, Times]:
    """The table of first calls, and each contestant's seconds to its first result."""
    table = Table(f"first call on {title} arrays", headline=f"First calls on {title} arrays")
    start_times: Times = {}
    call_times: dict[str, Times] = {}
    for name in names:
        try:
            start_times[name], first_calls = start_cold(name, arena.gpu, side)
        except RuntimeError as error:
            (table.notes if name in arena.peers else table.faults).append(
                f"{name} failed with {describe(error)}"
            )
            continue
        for function, seconds in first_calls.items():
            call_times.setdefault(function, {})[name] = seconds
    for function, times in call_times.items():
        table.put_race(function, times, arena.ours, ["jax.jit"])
    table.put_means([function for function in call_times if not function.startswith("(")])
    return table, start_times


def measure(arena: Arena) -> list[Table]:
    """with empty caches: first calls against jax.jit, and process start to first result"""
    # torch.compile would take longer than all other measures together.
    names = [name for name in arena.everyone if name != "torch.compile"]
    small, start_times = start_all("small", names, SMALL_SIDE, arena)
    compilers = [name for name in names if arena.everyone[name].compile]
    large, _ = start_all("large", compilers, arena.side_for("cold"), arena)
    starts = Table("cold start")
    starts.put_race("process start to first result", start_times, arena.ours, arena.peers)
    return [small, large, starts]
