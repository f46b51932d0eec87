"""How our time per element changes with the size of the arrays."""

import math

import numpy as np

import contestants
import stridewise as sw
from arena import Arena
from reference import TOLERANCE, Reference, random_vector
from report import Table
from timing import median_times
from workloads import Shape, Workload

FACTORS = [0.1, 1, 10]  # of the usual amount of work
PERIOD = 65537  # of the inputs; a prime, so that their rows differ
CHECKED_ROWS = 16


def repeating_array(device: sw.Device, shape: Shape, seed: int) -> sw.Array:
    """Made on the device, which is much quicker than sending gigabytes there."""
    size = math.prod(shape)
    block = sw.asarray(random_vector(PERIOD, seed), device=device)
    return sw.tile(block, (-(-size // PERIOD),))[:size].reshape(shape)


def time_alone(device: sw.Device, workload: Workload, side: int, rounds: int) -> float:
    """Seconds for a fused call. Where the result's rows are independent, its last are checked."""
    inputs = [repeating_array(device, shape, i) for i, shape in enumerate(workload.shapes(side))]
    job = contestants.ours(device.name).job(workload.compute, inputs)
    result = job.call()
    if workload.by_rows and isinstance(result, sw.Array):
        ends = [x[-CHECKED_ROWS:] for x in inputs[: workload.by_rows]] + inputs[workload.by_rows :]
        reference = Reference(workload, [np.asarray(x) for x in ends])
        if not (error := reference.error(np.asarray(result[-CHECKED_ROWS:]))) <= TOLERANCE:
            raise ArithmeticError(f"the result has a relative error of {error:.1e}")
    job.wait(result)
    del result
    return median_times({"ours": job}, rounds)["ours"]


def sides(usual: int, degree: int) -> dict[str, int]:
    """For each factor a multiple of 16, and an odd number whose third differs too."""
    found: dict[str, int] = {}
    for factor in FACTORS:
        side = 16 * max(round(usual * factor ** (1 / degree) / 16), 1)
        found |= {f"x{factor}": side, f"x{factor}, odd": side + 3}
    return found


def elements(workload: Workload, side: int) -> int:
    """Those of the first input; for a matrix product, its multiplications."""
    first = workload.shapes(side)[0]
    return math.prod(first) * (first[0] if workload.degree == 3 else 1)


def fits(device: sw.Device, shapes: list[Shape]) -> bool:
    """With a result as large as an input, and half of the memory to spare."""
    sizes = [4 * (math.prod(shape) + PERIOD) for shape in shapes]
    limits = device.properties
    return bool(
        max(sizes) <= limits["max_allocation_bytes"]
        and sum(sizes) + max(sizes) <= limits["memory_bytes"] / 2
    )


def measure_device(device: sw.Device, arena: Arena) -> Table:
    table = Table(f"time per element, {device.name}")
    for name, workload in arena.workloads.items():
        for column, side in sides(arena.side, workload.degree).items():
            case = f"{name} at {column} (n = {side})"
            if not fits(device, workload.shapes(side)):
                table.notes.append(f"Skipped {case}, which does not fit the device")
                continue
            try:
                seconds = time_alone(device, workload, side, min(arena.rounds, 2))
                table.put(name, column, seconds / elements(workload, side), "seconds per element")
            except MemoryError as error:
                table.notes.append(f"Skipped {case}: {error}")
            except ArithmeticError as error:
                table.faults.append(f"{case}: {error}")
    device.trim()
    return table


def measure(arena: Arena) -> list[Table]:
    """our time per element, from a tenth to ten times the usual work"""
    return [measure_device(device, arena) for device in arena.devices]
