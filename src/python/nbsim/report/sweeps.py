"""A sweep's table, the troubles of its members, and its diagrams."""

import io
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas

from nbsim import BadInput
from nbsim.commands import with_progress
from nbsim.plot.charts import unit_of
from nbsim.plot.phases import as_grid, label_of, lay_out, phase_diagram
from nbsim.plot.pooling import parameters_of, pooled, swept_paths
from nbsim.report.channels import columns_by_probe
from nbsim.report.charts import Chart, Curve
from nbsim.report.pictures import Picture
from nbsim.report.probes import Panel, panel_for
from nbsim.report.runs import Run
from nbsim.report.words import DASH, Table, figure, listed, with_unit

MOST_ROWS, MOST_COLUMNS, MOST_MESSAGES, MOST_CURVES = 2000, 8, 200, 12
MOST_POOLED = 20_000_000  # cells that are read for all charts; past it, means are drawn member by member


@dataclass
class Sweep:
    facts: list[tuple[str, str]] = field(default_factory=list)
    table: Table | None = None
    failures: Table | None = None
    warnings: Table | None = None
    own_warnings: list[str] = field(default_factory=list)  # those that are of no one member
    pictures: list[Picture] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_members(run: Run, sweep: Sweep) -> tuple[Any, list[str]]:
    """Indexed by member, and the swept paths. Until a sweep stops, it has only its journal."""
    texts = {"dtype": {"warnings": str, "message": str}}
    table = run.table("sweep.csv", **texts) if run.summary else None
    if table is not None and "status" in table:
        failures = run.table("failures.csv", **texts)
        if failures is not None:
            table = table.join(failures.set_index("member"))
        return table, swept_paths(table)
    table = run.table("journal.csv", **texts)
    if table is None or "status" not in table:
        sweep.notes.append(
            "The folder records no member that has ended. Shards count once --resume has joined them."
        )
        return pandas.DataFrame({"status": []}), []
    sweep.notes.append(
        "The sweep did not write its table, so these are the members in its journal, by their numbers. "
        "To get their values and the diagram, run it again with --resume."
    )
    return table.set_index("member").sort_index(), []


def member_table(table: Any, paths: list[str], units: dict[str, str], sweep: Sweep) -> Table:
    shown = list(units)[:MOST_COLUMNS]
    if len(table) > MOST_ROWS or len(units) > len(shown):
        sweep.notes.append(
            f"The table has up to {MOST_ROWS:,} members and {MOST_COLUMNS} means; sweep.csv has all."
        )
    rows = [
        [
            str(member),
            *(DASH if pandas.isna(row[path]) else label_of(row[path]) for path in paths),
            row["status"],
            *(
                f"{figure(row[f'{name}_mean'])} ± {figure(row[f'{name}_error'], digits=2)}".removesuffix(
                    f" ± {DASH}"
                )
                for name in shown
            ),
        ]
        for member, row in table[:MOST_ROWS].to_dict("index").items()
    ]
    heads = ["Member", *paths, "Status", *(with_unit(f"Mean of {name}", units[name]) for name in shown)]
    return Table(heads, rows, range(len(paths) + 2, len(heads)))


def message_table(table: Any, column: str, head: str) -> Table | None:
    """Members that say the same share a row."""
    members = defaultdict(list)
    for member, cell in table[column].dropna().items() if column in table else []:
        for message in cell.split(" | ") if column == "warnings" else [cell]:
            members[message].append(str(member))
    rows = [[listed(numbers, 12), message] for message, numbers in members.items()]
    if rows[MOST_MESSAGES:]:
        rows[MOST_MESSAGES:] = [[DASH, f"{len(rows) - MOST_MESSAGES:,} more are in the sweep's CSV files."]]
    return Table(["Members", head], rows) if rows else None


def member_chart(table: Any, column: str, title: str) -> Chart:
    means, errors = (table[f"{column}_{part}"].to_numpy(float) for part in ("mean", "error"))
    return Chart("member", title, [Curve("mean", table.index.to_numpy(float), means, "points", errors)])


def pooled_charts(run: Run, column: str, title: str) -> list[Chart]:
    """A curve for each value of a second parameter, and a chart for each of a third."""
    _, points = pooled(run.results, column)
    layout = lay_out(parameters_of(run.results, points), points, None, "curves")
    along, across, rows = layout.along, layout.across, layout.rows
    places: Any = along.places if along.is_numeric else np.array(along.labels)
    names = [f"{across.title} = {label}" for label in across.labels] if across else ["mean"]
    titles = (
        [f"{along.title}, for {rows.title} = {label}" for label in rows.labels] if rows else [along.title]
    )
    means, errors = (as_grid(layout, points[f"{column}_{part}"]) for part in ("mean", "error"))
    return [
        Chart(
            x_title,
            title,
            [Curve(name, places, means[k, j], "points", errors[k, j]) for j, name in enumerate(names)],
            "x" if along.is_logarithmic else "",
        )
        for k, x_title in enumerate(titles)
    ]


def mean_charts(run: Run, table: Any, column: str, title: str, can_pool: bool) -> list[Chart]:
    try:
        return pooled_charts(run, column, title) if can_pool else [member_chart(table, column, title)]
    except BadInput:  # There are too many parameters or values for curves.
        return [member_chart(table, column, title)]


def add_diagram(run: Run, column: str, sweep: Sweep) -> None:
    try:
        png = io.BytesIO()
        phase_diagram(run.results, column, 1500).savefig(png, format="png")
        sweep.pictures.append(Picture(f"{column} across the sweep, with any seeds pooled", png.getvalue()))
    except BadInput as error:  # Its advice is about the options of nbsim plot.
        sweep.notes.append(f"There is no diagram: {str(error).partition('; ')[0]}.")


def bins_chart(table: Any, columns: list[str]) -> Chart:
    """Of a few members, evenly spread."""
    rows = np.linspace(0, len(table) - 1, min(len(table), MOST_CURVES)).round().astype(int)
    means, bins = (
        table.iloc[rows][[f"{column}_mean" for column in columns]],
        np.arange(len(columns), dtype=float),
    )
    curves = [Curve(f"member {member}", bins, row.to_numpy(float)) for member, row in means.iterrows()]
    return Chart("bin", "mean of g(r)", curves)


def add_panels(run: Run, table: Any, paths: list[str], sweep: Sweep) -> dict[str, str]:
    """Gives the unit of each column that is plotted by itself."""
    means = [name.removesuffix("_mean") for name in table if name.endswith("_mean") and name not in paths]
    columns, units = columns_by_probe(run, means), {}
    # Pooling reads the whole table again for each column.
    can_pool = bool(paths) and table.size * len(run.scenario.get("probes", [])) <= MOST_POOLED
    for probe in with_progress(run.scenario.get("probes", []), "probes"):
        panel, is_binned = panel_for(probe, run), probe["type"] == "pair_correlation"
        panel.charts = [bins_chart(table, columns[probe["name"]])] if is_binned else []
        for column in [] if is_binned else columns[probe["name"]]:
            units[column] = unit_of(probe, column, run.scenario) if run.is_water and run.dimensions else ""
            title = with_unit(f"mean of {column}", units[column])
            panel.charts += mean_charts(run, table, column, title, can_pool)
        panel.charts = [chart for chart in panel.charts if not chart.is_empty]
        panel.notes = [] if panel.charts else ["No member has a reading of it."]
        sweep.panels.append(panel)
    return units


def sweep_of(run: Run) -> Sweep:
    sweep = Sweep()
    table, paths = read_members(run, sweep)
    states = table["status"].value_counts()
    sweep.facts = [(f"Members {state}", f"{count:,}") for state, count in states.items()]
    sweep.facts += [("Varies", listed(paths))] if paths else []
    sweep.failures = message_table(table, "message", "Why they failed")
    sweep.warnings = message_table(table, "warnings", "Warning")
    repeats = r"member \d+: |\d+ more members have warnings"
    sweep.own_warnings = [it for it in run.warnings if not (sweep.warnings and re.match(repeats, it))]
    units = add_panels(run, table, paths, sweep)
    sweep.table = member_table(table, paths, units, sweep) if len(table) else None
    read = [column for column in units if table[f"{column}_mean"].notna().any()]
    if paths and read:
        add_diagram(run, read[0], sweep)
    return sweep
