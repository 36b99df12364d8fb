"""What a folder tells of its run, which may have been killed at any moment."""

import io
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas

import nbsim
from nbsim import BadInput
from nbsim.input_files import InputFiles
from nbsim.record import CHECKPOINT, Record, read_record
from nbsim.report.words import counted, figure


@dataclass
class Status:
    grade: str  # "good", "doubtful" or "bad"
    word: str
    details: list[str] = field(default_factory=list)


def read_json(path: Path) -> dict[str, Any]:
    content = json.loads(path.read_bytes().decode("utf-8-sig", "surrogateescape"))
    if not isinstance(content, dict):
        raise ValueError("it holds no JSON object")
    return content


def whole_rows(path: Path, **options: Any) -> Any:
    """A run that is killed may leave its last row cut short, where a number would read as another."""
    content = path.read_bytes()
    rows = io.BytesIO(content[: content.rfind(b"\n") + 1])
    return pandas.read_csv(rows, index_col=False, encoding_errors="replace", **options)


class Run:
    def __init__(self, folder: Path) -> None:
        self.results = nbsim.open(folder)
        self.folder = Path(os.path.abspath(folder))
        self.label = self.folder.name
        self.inputs = InputFiles(self.folder)
        self.troubles: list[str] = []  # with its files
        try:
            self.scenario = read_json(self.folder / "scenario.json")
            if "sweep" not in self.scenario and not {"model", "domain", "time"} <= self.scenario.keys():
                raise ValueError("it is no scenario")
        except ValueError as error:
            raise BadInput(f"cannot read '{folder / 'scenario.json'}': {error}") from None
        self.summary = self._read("summary.json", read_json) or {}
        self.record: Record = self._read(CHECKPOINT, read_record) or Record()
        self.model: dict[str, Any] = self.scenario.get("model", {})
        self.is_sweep = "sweep" in self.scenario
        self.is_water = self.model.get("type") == "sph"
        self.dimensions = len(self.scenario.get("domain", {}).get("min", []))
        self.time_unit = "s" if self.is_water else ""

    def _read(self, name: str, read: Any) -> Any:
        """None if the file is missing or damaged. The rest of the report is still of use."""
        try:
            return read(self.folder / name) if (self.folder / name).exists() else None
        except (OSError, ValueError, KeyError) as error:
            self.troubles.append(f"{name} cannot be read, and is left out: {error}")
            return None

    def table(self, name: str, **options: Any) -> Any:
        return self._read(name, lambda path: whole_rows(path, **options))

    @cached_property
    def readings(self) -> Any:
        """Those of the probes, indexed by time."""
        table = self._read("probes.csv", lambda path: whole_rows(path, dtype=float).set_index("time"))
        return pandas.DataFrame(index=np.empty(0)) if table is None else table[np.isfinite(table.index)]

    @cached_property
    def snapshot_times(self) -> Any:
        try:
            return self.results.times
        except (OSError, ValueError, KeyError):  # The balances name a snapshot that is damaged.
            return np.empty(0)

    @cached_property
    def reached(self) -> float:
        """The last time that the run is known to have come to."""
        if "time" in self.summary:
            return float(self.summary["time"])
        stats = self.table("stats.csv", usecols=["time"], dtype=float)
        times = [*self.snapshot_times, *self.readings.index[-1:], *([] if stats is None else stats["time"])]
        return float(max(times, default=0))

    @property
    def warnings(self) -> list[str]:
        return list(self.summary.get("warnings", []))

    @cached_property
    def averages(self) -> dict[str, Any]:
        return {average["name"]: average for average in self.summary.get("averages", [])}

    @property
    def spacing(self) -> float | None:
        return self.model.get("spacing") if self.is_water else None

    @property
    def progress(self) -> str:
        if self.is_sweep:
            ended, members = (self.summary.get(key) for key in ("members_ended", "members"))
            return f" with {ended:,} of its {counted(members, 'member')} ended" if members else ""
        time = self.scenario["time"]
        goal = figure(time["end"], self.time_unit) if "end" in time else counted(time.get("steps", 0), "step")
        return f" at time {figure(self.reached, self.time_unit)}, in a run of {goal}"

    @cached_property
    def status(self) -> Status:
        kind, status = "sweep" if self.is_sweep else "run", self.summary.get("status")
        if status == "finished":
            return Status("good", "Finished")
        if status == "failed":
            said = "Members of this sweep failed." if self.summary.get("members_failed") else ""
            return Status(
                "bad",
                "Failed",
                [said or f"This {kind} failed{self.progress}.", self.summary.get("error", "")],
            )
        if status == "stopped":
            said = f"This {kind} did not finish. It was stopped{self.progress}, and can go on with --resume."
            return Status("doubtful", "Stopped", [said])
        last = "" if self.is_sweep else f" Its last record is{self.progress}."
        said = f"This {kind} did not finish: it left no summary, so it was killed or is still running.{last}"
        return Status("bad", "Incomplete", [said, "The report shows what it had written by then."])


def open_runs(folders: Sequence[Path]) -> list[Run]:
    """The finest comes first. Each has a label that tells it from the others."""
    runs = [Run(folder) for folder in folders]
    if len(runs) == 1:
        return runs
    for run in runs:
        if run.is_sweep:
            raise BadInput(
                f"'{run.folder}' is a sweep, which gets a report to itself. To compare its members, run it "
                "with output.members set to true, and name their folders"
            )
    places = [run.folder.resolve() for run in runs]
    if twice := [place for place in places if places.count(place) > 1]:
        raise BadInput(f"'{twice[0]}' is named twice; name each run once")
    if len({run.label for run in runs}) < len(runs):
        common = os.path.commonpath([run.folder for run in runs])
        for run in runs:
            run.label = os.path.relpath(run.folder, common)
    if len({run.spacing for run in runs}) > 1:
        for run in runs:
            run.label += f" ({run.spacing:g} m)" if run.spacing else ""
    return sorted(runs, key=lambda run: run.spacing or np.inf)
