"""Prints the figures as tables."""

import statistics
from collections.abc import Iterable

from contestants import OURS
from throughput import Comparison
from workloads import TOLERANCE

COPY = "(copy)"  # a yardstick, which is left out of the mean


def ratio(seconds: dict[str, float]) -> float | None:
    """The fastest peer's time over ours: above 1, Stridewise is faster."""
    peers = [time for name, time in seconds.items() if name != OURS]
    return min(peers) / seconds[OURS] if peers and OURS in seconds else None


def mean_ratio(rows: dict[str, dict[str, float]]) -> float | None:
    """The geometric mean over the workloads; nothing unless each has a ratio."""
    ratios = [ratio(seconds) for workload, seconds in rows.items() if workload != COPY]
    known = [value for value in ratios if value is not None]
    return statistics.geometric_mean(known) if known and known == ratios else None


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    scale, unit = (1e6, "us") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * scale:.2f} {unit}"


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for label, *cells in rows:
        print(label.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")


def columns(rows: Iterable[dict[str, float]]) -> list[str]:
    return list(dict.fromkeys(name for seconds in rows for name in seconds))


def print_times(title: str, rows: dict[str, dict[str, float]], sizes: dict[str, int]) -> None:
    names = columns(rows.values())
    table = [[title, *names, "our GB/s", "best peer GB/s", "peer / ours"]]
    for workload, seconds in rows.items():
        fastest_peer = min((t for name, t in seconds.items() if name != OURS), default=None)
        speeds = [
            f"{sizes[workload] / time / 1e9:.1f}" if time and sizes[workload] else "-"
            for time in (seconds.get(OURS), fastest_peer)
        ]
        times = [duration(seconds.get(name)) for name in names]
        table.append([workload, *times, *speeds, number(ratio(seconds))])
    table.append(["geometric mean", *[""] * (len(names) + 2), number(mean_ratio(rows))])
    print_table(table)


def print_comparisons(comparisons: dict[str, Comparison]) -> None:
    sizes = {name: comparison.bytes_moved for name, comparison in comparisons.items()}
    print_times("call and wait", {name: c.seconds for name, c in comparisons.items()}, sizes)
    if comparisons[COPY].stream_seconds:
        rows = {name: c.stream_seconds for name, c in comparisons.items()}
        print_times("call in a stream", rows, sizes)
    for workload, comparison in comparisons.items():
        for name, failure in comparison.failures.items():
            print(f"{workload}: {name} FAILED with {failure}")
        for name, error in comparison.errors.items():
            if not error <= TOLERANCE:
                print(f"{workload}: {name} is INACCURATE, with a relative error of {error:.1e}")


def print_overheads(measures: dict[str, dict[str, float]]) -> None:
    names = columns(measures.values())
    rows = [[label, *(duration(row.get(n)) for n in names)] for label, row in measures.items()]
    print_table([["small measures", *names], *rows])
