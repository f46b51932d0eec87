"""Keeps the published figures in results.json, and writes docs/performance.md's tables from them.

The file has a section for each machine and measure, which a script's --record replaces. Every
command here ends by writing the tables and the chart again; without a command it does only that.
"""

import argparse
import datetime
import json
import re
import shlex
import statistics
import sys
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import chart
import tables
from launch import output_file
from report import MEAN, OVERVIEW, RATIO, Table

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "benchmarks/results.json"
PAGE, CHART = ROOT / "docs/performance.md", ROOT / "docs/performance.svg"
OURS = "ours"

type Sections = dict[str, dict[str, Any]]  # by "machine / measure"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--record",
        metavar="MACHINE",
        help="keep the figures in the results file, as those of '2 cores' or 'GPU', say",
    )
    parser.add_argument("--results", type=output_file, default=RESULTS, metavar="FILE",
        help="that file; default: benchmarks/results.json")  # fmt: skip


def load(path: Path) -> Sections:
    sections: Sections = json.loads(path.read_text(encoding="utf-8"))
    return sections


def dump(value: Any, indent: str = "") -> str:
    """JSON with each row of a table on one line."""
    if not isinstance(value, dict) or not any(isinstance(item, dict) for item in value.values()):
        return json.dumps(value)
    inner = indent + " "
    items = [f"{inner}{json.dumps(key)}: {dump(item, inner)}" for key, item in value.items()]
    return "{\n" + ",\n".join(items) + f"\n{indent}}}"


def update(path: Path, new: Sections) -> None:
    sections = (load(path) if path.exists() else {}) | new
    path.write_text(dump(sections) + "\n", encoding="utf-8")


def section(hardware: str, command: str, seed: int | None, kept: Iterable[Table]) -> dict[str, Any]:
    """Each table with a headline also gives the overview a row."""
    kept, overview = list(kept), Table(OVERVIEW)
    for table in kept:
        ratios = [row["ratio"] for name, row in table.rows.items() if counts(name, row)]
        if table.headline and ratios:
            overview.put(table.headline, "mean", statistics.geometric_mean(ratios), "ratio")
            overview.put(table.headline, "lowest", min(ratios), "ratio")
    source = {"hardware": hardware, "date": str(datetime.date.today()), "command": command}
    stored = {table.title: as_stored(table) for table in [*kept, overview] if table.rows}
    return source | {"seed": seed, "tables": stored}


def counts(name: str, row: Mapping[str, float]) -> bool:
    """A name in parentheses marks a yardstick."""
    return "ratio" in row and name != MEAN and not name.startswith("(")


def as_stored(table: Table) -> dict[str, Any]:
    rows: dict[str, dict[str, Any]] = {}
    for name, row in table.rows.items():
        rows[name] = {column: float(f"{value:.4g}") for column, value in row.items()}
        if name in table.fastest:
            rows[name]["peer"] = table.fastest[name]
    return {"units": table.units, "rows": rows}


def seen_by(device: str, others: Collection[str], table: Table) -> Table:
    """Without other devices and bandwidths, and with the device's columns as "ours" and "ratio"."""
    title = table.title.removesuffix(f", {device}")
    result = Table(title, fastest=table.fastest, headline=table.headline)
    for name, row in table.rows.items():
        for column, value in row.items():
            unit = table.units[column]
            if unit != "bytes per second" and not any(o in title + column for o in others):
                plain = re.sub(f"{re.escape(device)}( unfused)?", OURS, column)
                result.put(name, plain.replace(RATIO + OURS, "ratio"), value, unit)
    return result


def record(
    options: argparse.Namespace, measure: str, setups: Mapping[str, str], found: list[Table]
) -> None:
    """For a script's --record. `setups` describes the hardware and the peers for each device."""
    if not options.record:
        return
    if any(table.faults for table in found):
        print(f"{measure} has failed, and is not recorded", file=sys.stderr)
        return
    words = [f"benchmarks/{Path(sys.argv[0]).name}", *sys.argv[1:]]
    command = re.sub(r" --(results|json)[ =]('[^']*'|\S+)", "", shlex.join(["python", *words]))
    for device, hardware in setups.items():
        driver = device.removesuffix(":0")
        machine = options.record + ("" if driver == "local-task" else f", {driver}")
        kept = [seen_by(device, setups.keys() - {device}, table) for table in found]
        new = section(hardware, command, getattr(options, "seed", None), kept)
        update(options.results, {f"{machine} / {measure}": new})


def read_ratios(lines: Iterable[str], headline: str) -> Table:
    """From the lines that start with a name and a positive number."""
    table = Table("ratios", headline=headline)
    for line in lines:
        if (found := re.match(r"(\w[\w.-]*)\s+(\d+\.\d+)(\s|$)", line)) and float(found[2]) > 0:
            table.put(found[1], "ratio", float(found[2]), "ratio")
    if not table.rows:
        raise ValueError("no line of the input starts with a name and a ratio")
    table.rows = dict(sorted(table.rows.items(), key=lambda item: item[1]["ratio"]))
    table.put_means(list(table.rows))
    return table


def pages(sections: Sections) -> dict[Path, str]:
    page = tables.fill(PAGE.read_text(encoding="utf-8"), sections)
    return {PAGE: page, CHART: chart.draw(chart.panels(sections))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="action")
    merge = commands.add_parser("merge", help="take the sections of other machines' results files")
    merge.add_argument("files", nargs="+", type=Path)
    ratios = commands.add_parser("ratios", help="take a suite's lines 'NAME RATIO ...' from stdin")
    ratios.add_argument("machine")
    ratios.add_argument("measure", help="such as npbench")
    ratios.add_argument("--headline", required=True, help="its row in the overview")
    ratios.add_argument("--hardware", required=True)
    ratios.add_argument("--command", required=True, help="what gave the figures")
    options = parser.parse_args()
    try:
        for path in options.files if options.action == "merge" else []:
            tables.fill(PAGE.read_text(encoding="utf-8"), new := load(path))  # refuses other JSON
            update(RESULTS, new)
        if options.action == "ratios":
            table = read_ratios(sys.stdin, options.headline)
            suite = section(options.hardware, options.command, None, [table])
            update(RESULTS, {f"{options.machine} / {options.measure}": suite})
        for path, text in pages(load(RESULTS)).items():
            path.write_text(text, encoding="utf-8")
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
