"""Ranks and summarises the rows of the wide benchmark."""

import statistics
from collections.abc import Callable, Collection
from dataclasses import dataclass

from report import OVERVIEW, Table, duration, number, print_table
from wide_cases import SIZES
from wide_race import FROM_C, Row

LOSS = 0.8  # a ratio under this is counted
WORST_KEPT = 8  # in the results file


@dataclass(frozen=True)
class Score:
    """One device's result at one case."""

    row: Row
    seconds: float
    seconds_from_c: float | None
    peer: str  # the fastest

    @property
    def ratio(self) -> float:
        return self.row.seconds[self.peer] / self.seconds


def is_small(row: Row) -> bool:
    return int(row.size) < SIZES["cache"][0] if row.size.isdecimal() else row.size == "small"


def scores_of(rows: list[Row], device: str, peers: Collection[str]) -> list[Score]:
    """Worst first."""
    scores = []
    for row in rows:
        if device in row.seconds and (rivals := [name for name in peers if name in row.seconds]):
            fastest = min(rivals, key=row.seconds.__getitem__)
            from_c = row.seconds.get(device + FROM_C)
            scores.append(Score(row, row.seconds[device], from_c, fastest))
    return sorted(scores, key=lambda score: score.ratio)


def summary(title: str, scores: list[Score], key: Callable[[Row], str]) -> Table:
    """A row for each value of the key, worst first."""
    groups: dict[str, list[Score]] = {}
    for score in scores:
        groups.setdefault(key(score.row), []).append(score)
    table = Table(title)
    for name, group in groups.items():
        ratios = [score.ratio for score in group]
        table.put(name, "cases", len(ratios), "count")
        table.put(name, f"under {LOSS}", sum(ratio < LOSS for ratio in ratios), "count")
        table.put(name, "mean", statistics.geometric_mean(ratios), "ratio")
        table.put(name, "lowest", min(ratios), "ratio")
        if gains := [s.seconds / s.seconds_from_c for s in group if s.seconds_from_c]:
            table.put(name, "speed from C", statistics.geometric_mean(gains), "ratio")
    table.rows = dict(sorted(table.rows.items(), key=lambda item: item[1]["mean"]))
    return table


def summaries(device: str, scores: list[Score]) -> list[Table]:
    """Small cases measure the cost of a call, so only the table of sizes has them."""

    def size(row: Row) -> str:
        return f"{'fused' if row.fused else 'eager'}, {row.size}"

    def headline(row: Row) -> str:
        return f"{'Drawn expressions, fused' if row.fused else 'Single ops'}, from 30,000 elements"

    sizable = [score for score in scores if not is_small(score.row)]
    by_size = summary(f"by size, {device}", scores, size)
    classes = [f"{mode}, {size}" for mode in ("eager", "fused") for size in SIZES]
    by_size.rows = {n: by_size.rows[n] for n in [*classes, *by_size.rows] if n in by_size.rows}
    tables = [
        summary(f"by family, {device}", sizable or scores, lambda row: row.family),
        summary(f"by dtypes, {device}", sizable or scores, lambda row: row.dtypes),
        by_size,
        summary(f"{OVERVIEW}, {device}", sizable, headline),
    ]
    return [table for table in tables if table.rows]


def worst_rows(device: str, scores: list[Score]) -> Table:
    table = Table(f"worst, {device}")
    for score in [score for score in scores if not is_small(score.row)][:WORST_KEPT]:
        times = {device: score.seconds, score.peer: score.row.seconds[score.peer]}
        table.put_race(score.row.name, times, [device], [score.peer])
    return table


def show(device: str, scores: list[Score], peers: Collection[str], worst: int | None) -> None:
    lines = [[f"{device}, worst first", "ratio", "ours", "from C", *peers]]
    for score in scores[:worst]:
        times = [score.row.seconds.get(name) for name in (device, device + FROM_C, *peers)]
        cells = [duration(seconds) if seconds else "-" for seconds in times]
        lines.append([score.row.name, number(score.ratio), *cells])
    remarks = [f"{s.row.text[:90]}   {s.row.shapes}" for s in scores[:worst]]
    print_table(lines, ["", *remarks])
