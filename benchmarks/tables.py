"""Writes Markdown tables from the results file, between the markers of a page.

    <!-- table: Workload
    2 cores | workloads | fused | Stridewise | {ours}
    *       | workloads | fused | {machine}  | {ratio}
    -->
    ...
    <!-- end -->

The first line heads the rows' names. Each other line has patterns for a machine, a measure and a
table, and makes a column for each heading that its matches give. A cell names stored columns, and
`{peer}` is the fastest peer with its time. A marker without such lines lists the figures' sources.
"""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from report import FORMATS, MEAN, duration

MARKED = re.compile(r"(<!-- table: ([^\n]*)\n(.*?)-->\n).*?(<!-- end -->)", re.DOTALL)


def parts_of(sections: Any) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each section with its machine and measure. Machines come in the order of their first."""
    if not isinstance(sections, dict) or not all(" / " in key for key in sections):
        raise ValueError("this is no results file, such as --record writes")
    parts = [(*key.rsplit(" / ", 1), section) for key, section in sections.items()]
    machines = [machine for machine, _, _ in parts]
    yield from sorted(parts, key=lambda part: machines.index(part[0]))


def cell(template: str, row: dict[str, Any], units: dict[str, str]) -> str:
    """Empty if the row lacks a figure."""

    def figure(match: re.Match[str]) -> str:
        if match[1] == "peer":
            return f"{row['peer']}, {duration(row[row['peer']])}"
        return FORMATS[units[match[1]]](row[match[1]])

    try:
        return re.sub(r"\{(.*?)\}", figure, template).replace(" us", " µs")
    except KeyError:
        return ""


def markdown(lines: list[list[str]], alignment: str) -> str:
    if len(lines) == 1:
        return "Not measured.\n"
    escaped = [[text.replace("|", r"\|").replace("\n", " ") for text in line] for line in lines]
    escaped.insert(1, ["---", *[alignment] * (len(lines[0]) - 1)])
    return "".join(f"| {' | '.join(line)} |\n" for line in escaped)


def figures(corner: str, selectors: list[str], sections: Any) -> str:
    columns: dict[str, dict[str, str]] = {}
    names: dict[str, None] = {}
    for selector in selectors:
        *patterns, heading, template = (part.strip() for part in selector.split("|"))
        for machine, measure, section in parts_of(sections):
            for title, table in section["tables"].items():
                if all(map(fnmatchcase, (machine, measure, title), patterns)):
                    for name, row in table["rows"].items():
                        if text := cell(template, row, table["units"]):
                            names[name] = None
                            column = heading.replace("{machine}", machine)
                            columns.setdefault(column, {})[name] = text
    rows = sorted(names, key=lambda name: name == MEAN)
    body = [[name, *(column.get(name, "") for column in columns.values())] for name in rows]
    return markdown([[corner, *columns], *body], "---:")


def sources(corner: str, sections: Any) -> str:
    runs: dict[tuple[str, ...], list[str]] = {}
    for machine, measure, section in parts_of(sections):
        run = machine, section["hardware"], section["date"], f"`{section['command']}`"
        runs.setdefault(run, []).append(measure)
    body = [[machine, ", ".join(measures), *rest] for (machine, *rest), measures in runs.items()]
    return markdown([[corner, "Measures", "Hardware and peers", "Date", "Command"], *body], "---")


def fill(page: str, sections: Any) -> str:
    def table(match: re.Match[str]) -> str:
        start, corner, selectors, end = match.groups()
        lines = selectors.splitlines()
        text = figures(corner, lines, sections) if lines else sources(corner, sections)
        return f"{start}{text}\n{end}"

    return MARKED.sub(table, page)
