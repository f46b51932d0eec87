"""The table that every measure returns, and how it is printed."""

import statistics
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from timing import Times

MEAN = "geometric mean"
OVERVIEW = "overview"  # the title of a table of headline figures
RATIO = "ratio "  # starts the name of a column of ratios, which ends in the name of our device


def duration(seconds: float) -> str:
    scale, unit = (1e6, "us") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    value = seconds * scale
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def number(value: float) -> str:
    return f"{value:.2f}"


FORMATS: dict[str, Callable[[float], str]] = {
    "seconds": duration,
    "ratio": number,
    "count": lambda value: f"{value:.0f}",
    "share": lambda value: f"{value:.2%}",
    "bytes": lambda value: f"{value / 1e6:.2f} MB",
    "bytes per second": lambda value: f"{value / 1e9:.1f}",
    "seconds per element": lambda value: f"{value * 1e12:.{3 if value < 1e-11 else 0}f} ps",
}


@dataclass
class Table:
    title: str
    units: dict[str, str] = field(default_factory=dict)  # of each column; keys of FORMATS
    rows: dict[str, dict[str, float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # of ours: they fail the run
    fastest: dict[str, str] = field(default_factory=dict)  # the rival in each row
    headline: str = ""  # the row that its ratios get in the overview of the results, if any

    def put(self, row: str, column: str, value: float, unit: str) -> None:
        self.units[column] = unit
        self.rows.setdefault(row, {})[column] = value

    def put_race(
        self, row: str, times: Times, ours: Collection[str], rivals: Collection[str]
    ) -> None:
        """The times, and the fastest rival's over each of ours: above 1, Stridewise is faster."""
        for name, seconds in times.items():
            self.put(row, name, seconds, "seconds")
        if present := [name for name in rivals if name in times]:
            self.fastest[row] = best = min(present, key=times.__getitem__)
            for name in ours:
                if name in times:
                    self.put(row, RATIO + name, times[best] / times[name], "ratio")

    def put_means(self, rows: Collection[str]) -> None:
        """For each column of ratios in which none of these rows lacks one."""
        for column in [column for column, unit in self.units.items() if unit == "ratio"]:
            values = [self.rows.get(row, {}).get(column, 0) for row in rows]
            if all(values):
                self.put(MEAN, column, statistics.geometric_mean(values), "ratio")

    def show(self) -> None:
        columns = sorted(self.units, key=lambda column: self.units[column] == "ratio")
        lines = [[self.title, *columns]]
        for label, row in self.rows.items():
            cells = [FORMATS[self.units[c]](row[c]) if c in row else "-" for c in columns]
            lines.append([label, *cells])
        print_table(lines)
        for line in [*self.notes, *(f"FAILED: {fault}" for fault in self.faults)]:
            print(line)


def print_table(rows: list[list[str]], remarks: list[str] | None = None) -> None:
    """Each row may end in a remark, which is not aligned."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for (label, *cells), remark in zip(rows, remarks or [""] * len(rows), strict=True):
        line = "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), remark])
        print(line.rstrip())
