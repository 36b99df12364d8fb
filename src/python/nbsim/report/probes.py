"""A panel for each probe: its plots, its figures, its convergence and its misfit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from nbsim.commands import with_progress
from nbsim.report.channels import Channel, unit_of_kind
from nbsim.report.charts import Chart, Curve, Values
from nbsim.report.convergence import FEWEST_TIMES, Study, convergence_of, weights_of
from nbsim.report.measured import Measurement, Measurements, Misfit, misfit_of
from nbsim.report.runs import Run
from nbsim.report.scenario import settings_of
from nbsim.report.totals import History
from nbsim.report.words import DASH, TABLE_DIGITS, Table, counted, digits_for, figure, percent, with_unit

Channels = dict[Run, dict[str, Channel]]


@dataclass
class Panel:
    name: str
    description: str
    charts: list[Chart] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def panel_for(probe: dict[str, Any], run: Run) -> Panel:
    description = [probe["type"].replace("_", " "), settings_of(probe, run)]
    return Panel(probe["name"], "; ".join(filter(None, description)))


def energy_channels(run: Run, history: History, taken: set[str]) -> dict[str, Channel]:
    """Runs with no probes can still be compared by these."""
    if not run.is_water or len(history.totals) < FEWEST_TIMES:
        return {}
    found, unit = {}, unit_of_kind(run, "energy")
    for part in ("kinetic", "potential"):
        probe = {"name": f"{part.capitalize()} energy of the fluid", "type": "from the snapshots"}
        if probe["name"] not in taken:
            found[probe["name"]] = Channel(probe["name"], unit, history.of("time"), history.of(part), probe)
    return found


def statistics_row(label: str, channel: Channel) -> list[str]:
    """From all rows, and not only those that are drawn."""
    times, values, known = channel.times, channel.values, np.isfinite(channel.values)
    if not known.any():
        return [label, *[DASH] * 6]
    weights = weights_of(times, known)[known]
    times, values = times[known], values[known]
    mean = values @ weights / weights.sum() if weights.sum() else values.mean()
    low, high = values.argmin(), values.argmax()
    value = partial(figure, digits=digits_for(values, 4, TABLE_DIGITS))
    extremes = [text for row in (low, high) for text in (value(values[row]), figure(times[row]))]
    return [label, *extremes, value(mean), value(values[-1])]


def average_notes(run: Run, columns: Sequence[Channel]) -> list[str]:
    averages = run.averages
    start = figure(run.scenario.get("output", {}).get("average_from", 0), run.time_unit)
    return [
        f"From time {start} on, the average of {it.name} is "
        f"{figure(averages[it.name]['mean'], digits=digits_for(it.values, 4, TABLE_DIGITS))} ± "
        f"{figure(averages[it.name].get('error', np.nan), it.unit, 2)}."
        for it in columns
        if "mean" in averages.get(it.name, {})
    ]


def misfit_row(label: str, misfit: Misfit, time_unit: str) -> list[str]:
    rms, bias = figure(misfit.rms, digits=3), figure(misfit.bias, digits=3)
    correlation = DASH if np.isnan(misfit.correlation) else f"{misfit.correlation:.3f}"
    times = f"{figure(misfit.start)} to {figure(misfit.end, time_unit)}"
    return [label, rms, percent(misfit.rms, misfit.span), bias, correlation, f"{misfit.points:,}", times]


def add_misfit(panel: Panel, column: Channel, channels: Channels, measurement: Measurement) -> None:
    rows, file = [], measurement.path.name
    panel.notes.append(f"Measured: {measurement.source}, from {file}.")
    for run in (run for run in channels if column.name in channels[run]):
        label = run.label if len(channels) > 1 else column.name
        if not (misfit := misfit_of(channels[run][column.name], measurement)):
            panel.notes.append(
                f"There is no misfit of {label}: at no time do both have a value. The measurements are "
                f"from {figure(measurement.times[0])} to {figure(measurement.times[-1], run.time_unit)}."
            )
            continue
        rows.append(misfit_row(f"{label} less measured", misfit, run.time_unit))
        if misfit.missed:
            missed = counted(misfit.missed, "measured point")
            panel.notes.append(f"The misfit leaves out {missed} at which {label} has no reading.")
    rms, bias = with_unit("RMS", column.unit), with_unit("Bias", column.unit)
    heads = ["Misfit", rms, "Of the measured range", bias, "Correlation", "Points", "Times"]
    panel.tables += [Table(heads, rows, range(1, 7))] if rows else []


def measured_curve(measurement: Measurement, chart: Chart, is_only: bool) -> Curve:
    """An experiment that lasts far longer than the run would squeeze it into a corner."""
    times = measurement.times
    shown = (times >= 0) & (times <= max(curve.x.max(initial=0) for curve in chart.curves))
    shown |= not np.isfinite(measurement.values[shown]).any()
    name = "measured" if is_only else f"measured ({measurement.path.name})"
    return Curve(name, times[shown], measurement.values[shown], "measured")


def binned_means(rows: Any, stem: str, count: int) -> Values:
    means: Values = rows.reindex(columns=[f"{stem}{k}" for k in range(count)]).mean().to_numpy(float)
    return means


def add_profile(panel: Panel, runs: Sequence[Run]) -> None:
    """Bins are shown against the distance, or the boxes' counts, as their mean over the later rows."""
    chart, name = Chart("", ""), panel.name
    for run in runs:
        probe: Any = next((it for it in run.scenario.get("probes", []) if it["name"] == name), {})
        times = run.readings.index
        start = run.scenario["output"].get("average_from", times[-1] / 2 if len(times) else 0)
        rows = run.readings[times >= start]
        if "sizes" in probe:
            chart.x_title, chart.y_title, chart.logarithmic = "mean count in a box", "variance", "xy"
            x, y = (binned_means(rows, f"{name}_{it}_", len(probe["sizes"])) for it in ("mean", "variance"))
        elif "bins" in probe:
            chart.x_title = with_unit("r", unit_of_kind(run, "level"))
            chart.y_title = "g(r)" if probe["type"] == "pair_correlation" else "C(r)"
            x = (np.arange(probe["bins"]) + 0.5) * probe["range"] / probe["bins"]
            y = binned_means(rows, f"{name}_", probe["bins"])
        else:
            continue
        chart.curves.append(Curve(run.label, x, y, "points"))
        note = f"The plot of {chart.y_title} is the mean from time {figure(start, run.time_unit)} on."
        panel.notes += [] if note in panel.notes else [note]
    panel.charts.append(chart)


def add_columns(
    panel: Panel, columns: dict[str, Channel], channels: Channels, measured: Measurements
) -> None:
    """One run's columns share a plot if they share a unit. Several runs take a plot for each column."""
    charts: dict[str, Chart] = {}
    time_unit, rows = next(iter(channels)).time_unit, []
    for name, first in columns.items():
        # A pose's parts lie far apart, which would hide how each varies.
        is_alone = len(channels) > 1 or (first.probe["type"] == "pose" and first.unit)
        is_alone = is_alone or any(column in measured.of_channel for column in columns)
        alike = [column for column in columns.values() if column.unit == first.unit]
        title = with_unit(name if is_alone or len(alike) == 1 else panel.name, first.unit)
        chart = charts.setdefault(title, Chart(with_unit("time", time_unit), title))
        for run, own in channels.items():
            if name in own:
                label = run.label if len(channels) > 1 else name
                chart.curves.append(Curve(label, own[name].times, own[name].values))
                prefix = f"{run.label}: " if len(channels) > 1 else ""
                rows.append(statistics_row(prefix + with_unit(name, own[name].unit), own[name]))
        records = measured.of_channel.get(name, [])
        chart.curves += [measured_curve(record, chart, len(records) == 1) for record in records]
    panel.charts += charts.values()
    at = with_unit("At time", time_unit)
    panel.tables += (
        [Table(["", "Lowest", at, "Highest", at, "Mean", "Last"], rows, range(1, 7))] if rows else []
    )


def add_convergence(panel: Panel, columns: dict[str, Channel], channels: Channels, study: Study) -> None:
    results = [convergence_of(study, [channels[run].get(name) for run in study.runs]) for name in columns]
    if tables := [table for table, _ in results if table]:
        panel.tables = tables  # These hold what the plain figures would.
    panel.notes += dict.fromkeys(note for _, notes in results for note in notes)


def panels_of(channels: Channels, measured: Measurements, study: Study | None) -> list[Panel]:
    runs = list(channels)
    probes = {it["name"]: it for run in reversed(runs) for it in run.scenario.get("probes", [])}
    columns: dict[str, dict[str, Channel]] = defaultdict(dict)
    for channel in (channel for own in channels.values() for channel in own.values()):
        probes.setdefault(channel.probe["name"], channel.probe)
        columns[channel.probe["name"]].setdefault(channel.name, channel)
    panels = []
    for name, probe in with_progress(probes.items(), "probes"):
        panel = panel_for(probe, runs[0])
        add_columns(panel, columns[name], channels, measured)
        if "bins" in probe or "sizes" in probe:
            add_profile(panel, runs)
        panel.charts = [chart for chart in panel.charts if not chart.is_empty]
        if not panel.charts:
            has_rows = any(len(run.readings) for run in runs)
            why = "It read nan throughout, as a probe does with nothing in reach." if has_rows else ""
            panel.tables, panel.notes = [], [why or "The run left no readings."]
        elif study and not study.refusal:
            add_convergence(panel, columns[name], channels, study)
        else:
            panel.notes += average_notes(runs[0], list(columns[name].values())) if len(runs) == 1 else []
            if any(
                np.isnan(own[it].values).any()
                for own in channels.values()
                for it in columns[name]
                if it in own
            ):
                panel.notes.append("The figures leave out the gaps, in which the probe read nothing.")
        for column in columns[name].values():
            for measurement in measured.of_channel.get(column.name, []):
                add_misfit(panel, column, channels, measurement)
        panels.append(panel)
    return panels
