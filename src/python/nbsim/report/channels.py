"""The columns of a run's probes, each with its unit."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from nbsim.plot.charts import UNITS, columns_of, unit_of
from nbsim.report.charts import Values
from nbsim.report.runs import Run


@dataclass
class Channel:
    """One value over time."""

    name: str
    unit: str
    times: Values
    values: Values
    probe: dict[str, Any]  # as in the scenario

    @property
    def is_height(self) -> bool:
        return self.probe["type"] in ("level", "runup")

    @property
    def has_datum(self) -> bool:
        """Whether its zero is the user's choice, so that no share of its value means anything."""
        kind = self.probe["type"]
        return self.is_height or kind == "temperature" or (kind == "pose" and self.unit == "m")


def unit_of_kind(run: Run, kind: str) -> str:
    """Agents have units of the user's own."""
    return UNITS[kind][run.dimensions == 2] if run.is_water else ""


def columns_by_probe(run: Run, columns: list[str]) -> dict[str, list[str]]:
    """Bins are left out where another column sums them up."""
    names = {probe["name"] for probe in run.scenario.get("probes", [])}
    # With thousands of probes, each must not search all columns.
    near = defaultdict(list)
    for column in columns:
        near[column if column in names else column.rpartition("_")[0]].append(column)
    return {name: columns_of(name, near[name], []) for name in names}


def channels_of(run: Run) -> dict[str, Channel]:
    table = run.readings
    columns, times = columns_by_probe(run, list(table.columns)), table.index.to_numpy(float)
    return {
        column: Channel(
            column, unit_of(probe, column, run.scenario), times, table[column].to_numpy(float), probe
        )
        for probe in run.scenario.get("probes", [])
        if probe["type"] != "pair_correlation"
        for column in columns[probe["name"]]
    }
