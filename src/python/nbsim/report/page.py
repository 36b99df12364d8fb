"""Gathers the sections, and fills the page's template with them."""

import argparse
import sys
from dataclasses import dataclass, field
from datetime import datetime
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from nbsim import BadInput
from nbsim.commands import whole
from nbsim.report import inputs, scenario
from nbsim.report.balances import balances_of
from nbsim.report.channels import channels_of
from nbsim.report.charts import share_points
from nbsim.report.convergence import plan_study
from nbsim.report.differences import Difference, differences_of
from nbsim.report.measured import read_measurements
from nbsim.report.pictures import Picture, choose_times, draw_apart
from nbsim.report.probes import energy_channels, panels_of
from nbsim.report.runs import Run, open_runs
from nbsim.report.sweeps import sweep_of
from nbsim.report.totals import history_of
from nbsim.report.words import DASH, Table, figure, listed

MOST_DIFFERENCES = 60
TEMPLATES = resources.files("nbsim.report") / "templates"


@dataclass
class Gallery:
    pictures: list[Picture] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def gallery_of(runs: list[Run], count: int) -> Gallery:
    """One run is shown at several times. Several runs are shown at two times each, to be compared."""
    gallery = Gallery()
    end = min((run.snapshot_times[-1] for run in runs if len(run.snapshot_times)), default=0)
    for run in runs if count else []:
        whose = f"{run.label}, " if len(runs) > 1 else ""
        if not len(run.snapshot_times):
            gallery.notes.append(
                f"There are no pictures of {run.label}: it has no snapshots that can be read."
            )
            continue
        times = choose_times(run.snapshot_times, count if len(runs) == 1 else 3, end)
        times = times if len(runs) == 1 else times[-min(count, 2) :]
        files, why = draw_apart(run.folder, times)
        for time, png in zip(times, files, strict=False):
            gallery.pictures.append(Picture(f"{whose}t = {figure(time, run.time_unit)}", png))
        if not files:
            gallery.notes.append(f"The pictures of {run.label} could not be drawn: {why}")
            print(f"nbsim: warning: {gallery.notes[-1]}", file=sys.stderr)
    return gallery


def key_facts(run: Run) -> list[tuple[str, str]]:
    summary = run.summary
    facts = [("Simulated time", figure(run.reached, run.time_unit))]
    facts += [("Spacing", figure(run.spacing, "m"))] if run.spacing else []
    counts = {"Particles at the end" if run.is_water else "Agents at the end": "particles", "Steps": "steps"}
    facts += [(name, f"{summary[key]:,}" if key in summary else DASH) for name, key in counts.items()]
    return [*facts, ("Warnings", str(len(run.warnings)) if "warnings" in summary else DASH)]


def run_table(runs: list[Run]) -> Table:
    facts = [dict(key_facts(run)) for run in runs]
    heads = list(dict.fromkeys(name for own in facts for name in own))
    rows = [
        [run.label, run.status.word, *(own.get(head, DASH) for head in heads)]
        for run, own in zip(runs, facts, strict=True)
    ]
    return Table(["Run", "Status", *heads], rows, range(2, len(heads) + 2))


def difference_table(runs: list[Run], differences: list[Difference]) -> Table:
    first = sorted(differences, key=lambda difference: not difference.matters)[:MOST_DIFFERENCES]
    rows = [[it.path, *map(scenario.text_of, it.values)] for it in first]
    if more := len(differences) - len(first):
        rows.append([f"{more:,} more", *[""] * len(runs)])
    return Table(["Where the runs differ", *(run.label for run in runs)], rows)


def sweep_sections(run: Run, options: argparse.Namespace) -> dict[str, Any]:
    if options.measured:
        raise BadInput(
            "--measured needs probes over time, and a sweep has only their means; name a single run"
        )
    sweep = sweep_of(run)
    return {
        "sweep": sweep,
        "facts": sweep.facts,
        "panels": sweep.panels,
        "gallery": Gallery(sweep.pictures),
        "balances": {},
    }


def run_sections(runs: list[Run], options: argparse.Namespace) -> dict[str, Any]:
    channels = {run: channels_of(run) for run in runs}
    known = {name: channel for run in reversed(runs) for name, channel in channels[run].items()}
    # Before the slow work, since this is what is most often refused.
    measured = read_measurements(options.measured, options.match, known, runs[0].time_unit)
    sections: dict[str, Any] = {"measured": measured, "facts": key_facts(runs[0])}
    histories = {run: history_of(run) for run in runs}
    if len(runs) > 1:
        for run in runs:
            channels[run] |= energy_channels(run, histories[run], set(known))
        differences = differences_of(runs)
        sections["study"] = plan_study(histories, differences)
        sections |= {"overview": run_table(runs), "differences": difference_table(runs, differences)}
    return sections | {
        "balances": {run: balances_of(run, histories[run]) for run in runs},
        "panels": panels_of(channels, measured, sections.get("study")),
        "gallery": gallery_of(runs, options.pictures),
    }


def title_of(runs: list[Run]) -> str:
    descriptions = {run.scenario.get("description") for run in runs}
    return (len(descriptions) == 1 and descriptions.pop()) or listed((run.folder.name for run in runs), 4)


def render(sections: dict[str, Any]) -> jinja2.environment.TemplateStream:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (TEMPLATES / name).read_text("utf-8")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    code = {name: Markup((TEMPLATES / f"page.{name}").read_text("utf-8")) for name in ("css", "js")}
    return environment.get_template("page.html").stream(sections, plotly=Markup(get_plotlyjs()), **code)


def write(options: argparse.Namespace, path: Path) -> Path:
    runs = open_runs(options.folders)
    main = runs[0]
    sections = sweep_sections(main, options) if main.is_sweep else run_sections(runs, options)
    owners = [*sections["panels"], *(it for own in sections["balances"].values() for it in own)]
    share_points([chart for owner in owners for chart in owner.charts])
    sections |= {
        "title": options.title or title_of(runs),
        "date": datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        "runs": runs,
        "measured_files": inputs.measured_table(options.measured),
        "model": scenario.model_facts(main),
        "lists": scenario.list_tables(main),
        "recipes": {run: inputs.recipe_for(run) for run in runs},
    }
    # A file's name need not be UTF-8.
    with whole(path) as partial, partial.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(render(sections))
    return path
