"""Ranks and summarises the rows of the wide benchmark."""

import statistics
from collections.abc import Callable, Collection
from dataclasses import dataclass

from report import duration, number, print_table
from wide_race import Row

LOSS = 0.8  # a ratio under this is counted


@dataclass(frozen=True)
class Score:
    """One device's result at one case."""

    row: Row
    seconds: float
    peer: str  # the fastest

    @property
    def ratio(self) -> float:
        return self.row.seconds[self.peer] / self.seconds


def scores_of(rows: list[Row], device: str, peers: Collection[str]) -> list[Score]:
    """Worst first."""
    scores = []
    for row in rows:
        if device in row.seconds and (rivals := [name for name in peers if name in row.seconds]):
            scores.append(Score(row, row.seconds[device], min(rivals, key=row.seconds.__getitem__)))
    return sorted(scores, key=lambda score: score.ratio)


def summary(scores: list[Score]) -> dict[str, float]:
    ratios = [score.ratio for score in scores]
    return {
        "cases": len(ratios),
        "mean": statistics.geometric_mean(ratios),
        "lowest": min(ratios),
        f"under {LOSS}": sum(ratio < LOSS for ratio in ratios),
    }


def summaries(scores: list[Score]) -> dict[str, dict[str, dict[str, float]]]:
    """Small cases measure the cost of a call, so only the table of sizes has them."""

    def grouped(scores: list[Score], key: Callable[[Row], str]) -> dict[str, dict[str, float]]:
        groups: dict[str, list[Score]] = {}
        for score in scores:
            groups.setdefault(key(score.row), []).append(score)
        table = {name: summary(group) for name, group in groups.items()}
        return dict(sorted(table.items(), key=lambda item: item[1]["mean"]))

    def mode(row: Row) -> str:
        return "fused" if row.fused else "eager"

    sizable = [score for score in scores if score.row.size != "small"]
    tables = {
        "family": grouped(sizable or scores, lambda row: row.family),
        "dtypes": grouped(sizable or scores, lambda row: row.dtypes),
        "size": dict(sorted(grouped(scores, lambda row: f"{mode(row)}, {row.size}").items())),
    }
    tables["size"] |= grouped(sizable, lambda row: f"{mode(row)}, cache and large")
    return tables


def figure(value: float) -> str:
    return str(value) if isinstance(value, int) else number(value)


def show(device: str, scores: list[Score], peers: Collection[str], worst: int | None) -> None:
    lines = [[f"{device}, worst first", "ratio", "ours", *peers]]
    for score in scores[:worst]:
        times = [score.row.seconds.get(name) for name in (device, *peers)]
        cells = [duration(seconds) if seconds else "-" for seconds in times]
        lines.append([score.row.name, number(score.ratio), *cells])
    remarks = [f"{s.row.text[:90]}   {s.row.shapes}" for s in scores[:worst]]
    print_table(lines, ["", *remarks])
    for title, table in summaries(scores).items():
        columns = list(next(iter(table.values())))
        body = [[label, *map(figure, figures.values())] for label, figures in table.items()]
        print_table([[f"by {title}", *columns], *body])
