"""Times sorts, running sums and matrix products beside other libraries, and checks the results.

On an NVIDIA GPU the peers are PyTorch and, for products, JAX. The CPU has NumPy as well. The speed
is the fastest peer's time over ours.
"""

import argparse
import importlib.util
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

import stridewise as sw
from timing import Job, median_times

LINE_OPS = ["sort", "argsort", "cumulative_sum"]
# Of a product's largest element: twice the rounding of a half type, and far under TF32's errors.
TOLERANCES = {"float64": 1e-13, "float32": 1e-5, "float16": 2**-10, "bfloat16": 2**-7}


@dataclass(frozen=True)
class Peer:
    name: str
    upload: Callable[[np.ndarray, str], Any]  # and convert to the named dtype
    wait: Callable[[Any], object]
    ops: dict[str, Callable[..., Any]]  # of an array and an axis, or of two matrices


@dataclass(frozen=True)
class Case:
    op: str
    dtype: str
    arrays: tuple[np.ndarray, ...]
    axis: int | None = None


def numpy_peer() -> Peer:
    """Its default sort is its fastest, and differs from a stable one only in zeros and NaNs."""
    ops: dict[str, Callable[..., Any]] = {
        "sort": np.sort,
        "argsort": partial(np.argsort, stable=True),
        "cumulative_sum": np.cumsum,
        "matmul": np.matmul,
    }
    return Peer("NumPy", np.asarray, lambda _: None, ops)


def torch_peer(on_gpu: bool) -> Peer:
    import torch

    ops: dict[str, Callable[..., Any]] = {"matmul": torch.matmul}
    if on_gpu:
        ops["sort"] = lambda x, axis: torch.sort(x, dim=axis, stable=True).values
        ops["argsort"] = lambda x, axis: torch.argsort(x, dim=axis, stable=True)
        ops["cumulative_sum"] = torch.cumsum
    return Peer(
        "PyTorch",
        lambda x, dtype: torch.from_numpy(x).to("cuda" if on_gpu else "cpu", getattr(torch, dtype)),
        lambda _: torch.cuda.synchronize() if on_gpu else None,
        ops,
    )


def jax_peer(on_gpu: bool) -> Peer:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    jax.config.update("jax_enable_x64", True)
    device = jax.devices("gpu" if on_gpu else "cpu")[0]
    return Peer(
        "jax.jit",
        lambda x, dtype: jax.device_put(x, device).astype(dtype),
        lambda result: result.block_until_ready(),
        {"matmul": jax.jit(partial(jax.numpy.matmul, precision="highest"))},
    )


def find_peers(on_gpu: bool) -> list[Peer]:
    makers = {"torch": torch_peer, "jax": jax_peer}
    peers = [make(on_gpu) for module, make in makers.items() if importlib.util.find_spec(module)]
    return peers if on_gpu else [numpy_peer(), *peers]


def cases(arguments: argparse.Namespace, on_gpu: bool) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    line_ops = [op for op in arguments.ops if op in LINE_OPS]
    for power in arguments.powers if line_ops else []:
        values = rng.standard_normal(2**power, arguments.dtype)
        lines = [(values, 0)]
        if short := arguments.row:
            whole_rows = values[: values.size // short * short]
            lines += [(whole_rows.reshape(-1, short), 1), (whole_rows.reshape(short, -1), 0)]
        for op in line_ops:
            for array, axis in lines:
                yield Case(op, arguments.dtype, (array,), axis)
    if "matmul" in arguments.ops:
        for side in arguments.sides or ([2730, 4096] if on_gpu else [1365]):
            factors = tuple(rng.standard_normal((2, side, side), arguments.dtype))
            for dtype in [arguments.dtype, *(["float16", "bfloat16"] if on_gpu else [])]:
                yield Case("matmul", dtype, factors)


def is_right(case: Case, inputs: list[sw.Array], result: Any, peer_result: Any) -> bool:
    """Sorts are compared with a peer's, and sums with float64: for a product, every 37th row."""
    if case.op in ("sort", "argsort"):
        expected = peer_result if isinstance(peer_result, np.ndarray) else peer_result.cpu().numpy()
        return np.array_equal(np.asarray(result), expected)
    host_type = getattr(sw, case.arrays[0].dtype.name)
    *factors, actual = (np.asarray(sw.astype(x, host_type)) for x in (*inputs, result))
    if case.op == "matmul":
        exact, actual = factors[0][::37].astype(np.float64) @ factors[1], actual[::37]
    else:
        exact = np.cumsum(factors[0], case.axis, np.float64)
    tolerance = TOLERANCES[case.dtype] if case.op == "matmul" else 1e-5
    return bool(abs(actual - exact).max() <= tolerance * abs(exact).max())


def pool_of(device: sw.Device) -> str | None:
    """On a GPU, no contestant need wait for another's threads to settle."""
    return "gpu" if device.properties["type"] == "gpu" else None


def our_job(case: Case, device: sw.Device) -> tuple[Job, list[sw.Array]]:
    inputs = [sw.astype(sw.asarray(x, device=device), getattr(sw, case.dtype)) for x in case.arrays]
    options = {} if case.axis is None else {"axis": case.axis}
    call = partial(getattr(sw, case.op), *inputs, **options)
    return Job(call, lambda _: sw.synchronize(device), pool_of(device)), inputs


def compare(case: Case, devices: list[sw.Device], peers: list[Peer], rounds: int) -> bool:
    axis = [] if case.axis is None else [case.axis]
    jobs = {
        peer.name: Job(
            partial(peer.ops[case.op], *(peer.upload(x, case.dtype) for x in case.arrays), *axis),
            peer.wait,
            pool_of(devices[0]),
        )
        for peer in peers
        if case.op in peer.ops
    }
    rivals = list(jobs)
    peer_result, *_ = [job.call() for job in jobs.values()]  # which compiles them too
    right = {}
    for device in devices:
        jobs[device.name], inputs = our_job(case, device)
        right[device.name] = is_right(case, inputs, jobs[device.name].call(), peer_result)
    times = {name: 1e3 * seconds for name, seconds in median_times(jobs, rounds).items()}
    fastest = min(times[name] for name in rivals)
    for name, is_correct in right.items():
        print(
            f"{name:13}{case.op:15}{case.dtype:9}{case.arrays[0].shape!s:>15}",
            f"{'' if case.axis is None else case.axis:4}{times[name]:10.3f}",
            f"{fastest / times[name]:6.2f}  ",
            ", ".join(f"{rival} {times[rival]:.3f}" for rival in rivals),
            "" if is_correct else "WRONG",
            flush=True,
        )
    return all(right.values())


def main() -> None:
    ops = [*LINE_OPS, "matmul"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", nargs="+", default=["local-task"], help="all GPUs, or none")
    parser.add_argument("--dtype", default="float32", choices=["float32", "float64"])
    parser.add_argument("--ops", nargs="+", default=ops, choices=ops)
    parser.add_argument("--powers", nargs="+", type=int, default=[20, 23, 26], help="of two")
    parser.add_argument("--row", type=int, default=256, help="the length of short rows; 0 for none")
    parser.add_argument("--sides", nargs="+", type=int, help="of the square matrices")
    parser.add_argument("--repeats", type=int, default=3, help="turns of each contestant")
    arguments = parser.parse_args()
    devices = [sw.asarray(0, device=name).device for name in arguments.device]
    kinds = {device.properties["type"] == "gpu" for device in devices}
    if len(kinds) > 1:
        parser.error("a GPU and a CPU have different peers; time them in separate runs")
    on_gpu = kinds.pop()
    if on_gpu and not importlib.util.find_spec("torch"):
        parser.error("timing a GPU needs PyTorch")
    peers = find_peers(on_gpu)

    for device in devices:
        print(f"{device.name}: {device.properties['description']}")
    print(f"{'device':13}{'op':15}{'dtype':9}{'shape':>15} axis{'ms':>10}  speed   peers, ms")
    results = [
        compare(case, devices, peers, arguments.repeats) for case in cases(arguments, on_gpu)
    ]
    if not all(results):
        raise SystemExit("some results are wrong")


if __name__ == "__main__":
    main()
