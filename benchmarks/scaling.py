"""How local-task gains from more threads and from wider vectors."""

import stridewise as sw
from arena import Arena
from child import run_child
from report import Table
from timing import Times


def run_with(arena: Arena, threads: int, instructions: str) -> tuple[str, Times]:
    """The instruction set that was used, and each workload's seconds."""
    arguments = [instructions, str(arena.side), str(arena.rounds), *arena.workloads]
    figures = run_child("scaling_child.py", arguments, {"STRIDEWISE_NUM_THREADS": str(threads)})
    return figures["instructions"], figures["seconds"]


def tabulate(title: str, columns: dict[str, Times], base: str) -> Table:
    """The times, and each column's speed as a multiple of the base's."""
    table = Table(title)
    for column, times in columns.items():
        for row, seconds in times.items():
            table.put(row, column, seconds, "seconds")
            if column != base:
                table.put(row, f"speed of {column}", columns[base][row] / seconds, "ratio")
    table.put_means(columns[base])
    return table


def measure(arena: Arena) -> list[Table]:
    """local-task on 1, 2, 4... threads, and held to AVX2 where there is AVX-512"""
    if not any(device.name == "local-task:0" for device in arena.devices):
        return []
    cores = sw.Device("local-task").properties["compute_units"]
    counts = sorted({cores, *(1 << power for power in range(cores.bit_length()))})
    runs = {count: run_with(arena, count, "best") for count in counts}
    best, seconds = runs[cores]
    columns = {str(count): times for count, (_, times) in runs.items()}
    tables = [tabulate(f"threads, with {best}", columns, "1")]
    if best == "AVX-512":
        columns = {best: seconds, "AVX2": run_with(arena, cores, "AVX2")[1]}
        tables.append(tabulate(f"instruction sets, on {cores} threads", columns, best))
    return tables
