"""Measured CSV files, matched to a run's probes, and how far the run is from them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from nbsim.library import BadInput, load
from nbsim.report.channels import Channel
from nbsim.report.charts import Values
from nbsim.report.units import conversion, split_heading, unit_mentioned
from nbsim.report.words import figure, listed

NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
RECIPE = re.compile(
    rf"(?P<minus>-)?(?P<name>.+?)(?:\s*\[(?P<unit>[^\[\]]*)\])?"
    rf"(?: \* (?P<factor>-?{NUMBER}))?(?: (?P<sign>[-+]) (?P<offset>{NUMBER}))?"
)


@dataclass
class Column:
    number: int  # from 1
    heading: str
    unit: str  # from a row of units
    time_merit: int
    fault: str
    values: Values

    @property
    def time_rank(self) -> tuple[int, ...]:
        """Beside the time, there may be a date, or a temperature that is called T."""
        unit = self.unit or split_heading(self.heading, "s")[1]
        is_timed = not unit or conversion(unit, "s") is not None
        return (
            self.time_merit > 0,
            not self.fault,
            is_timed,
            self.time_merit,
            not re.match(r"T\b", self.heading),
        )

    @property
    def label(self) -> str:
        return f'"{self.heading}"' if self.heading else f"column {self.number}"


@dataclass
class Choice:
    """A column, and what --match says to do with it."""

    column: Column
    unit: str = ""
    factor: float = 1
    offset: float = 0
    is_by_number: bool = False


Pairs = list[tuple[str, Choice]]  # of a probe's column, or "time"


@dataclass
class Measurement:
    """In the units of its probe."""

    path: Path
    source: str  # how the file was taken
    times: Values
    values: Values


@dataclass
class Measurements:
    of_channel: dict[str, list[Measurement]] = field(default_factory=lambda: defaultdict(list))
    notes: list[str] = field(default_factory=list)


@dataclass
class Misfit:
    points: int
    missed: int  # within the run, but where it has no reading
    start: float
    end: float
    rms: float
    bias: float
    span: float  # of the measured values
    correlation: float


def folded(name: str) -> str:
    return re.sub(r"[\s_]", "", name).casefold()


class MeasuredFile:
    def __init__(self, path: Path) -> None:
        self.path, library = path, load()
        ffi, table = library.ffi, library.ffi.new("NbMeasured *")

        def text(characters: Any) -> str:
            content: bytes = ffi.string(characters)
            try:
                return content.decode()
            except UnicodeDecodeError:  # As Excel saves it on Windows.
                return content.decode("cp1252", "replace")

        library.call("nbsim_measured_read", library.string(path), table)
        try:
            shape = table.row_count, table.column_count
            values = np.frombuffer(ffi.buffer(table.values, 8 * shape[0] * shape[1])).reshape(shape).T.copy()
            self.titles = text(table.titles)
            self.columns = [
                Column(
                    k + 1, text(it.heading), text(it.unit), it.time_merit, text(it.fault.message), values[k]
                )
                for k, it in enumerate(table.columns[0 : shape[1]])
            ]
        finally:
            library.c.nbsim_measured_free(table)

    @property
    def listing(self) -> str:
        return listed((column.label for column in self.columns), 12)

    def find(self, name: str, usual: str, among: Sequence[Column]) -> Column | None:
        """By its whole heading; without a unit; in any case; and by its first word, as in "H2 x=1"."""
        stems = [split_heading(column.heading, usual)[0] for column in among]
        for found in (
            [column for column in among if column.heading == name],
            [column for column, stem in zip(among, stems, strict=True) if stem == name],
            [column for column, stem in zip(among, stems, strict=True) if folded(stem) == folded(name)],
            [column for column in among if column.heading.partition(" ")[0] == name],
        ):
            if len(found) > 1:
                raise BadInput(
                    f"'{self.path}' has several columns that could be '{name}'; choose one by its number, "
                    f"as in --match 'PROBE={found[0].number}'"
                )
            if found:
                return found[0]
        return None

    def choose(self, recipe: str, usual: str) -> Choice | None:
        """The part of --match after the equals sign."""
        if column := self.find(recipe, usual, self.columns):
            return Choice(column)
        if not (parts := RECIPE.fullmatch(recipe)):
            return None
        named = self.find(parts["name"], usual, self.columns)
        if not (
            column := named or next((it for it in self.columns if str(it.number) == parts["name"]), None)
        ):
            return None
        factor = float(parts["factor"] or 1) * (-1 if parts["minus"] else 1)
        offset = float(parts["sign"] + parts["offset"]) if parts["sign"] else 0
        return Choice(column, parts["unit"] or "", factor, offset, not named)

    def find_time(self) -> Choice:
        if not any(column.heading for column in self.columns):
            return Choice(self.columns[0])
        top = max(column.time_rank for column in self.columns)
        best, merit = [column for column in self.columns if column.time_rank == top], top[0]
        if merit and all(np.array_equal(it.values, best[0].values, equal_nan=True) for it in best):
            return Choice(best[0])
        trouble = "several columns that could be the time" if merit else "no column named time"
        raise BadInput(
            f"'{self.path}' has {trouble}; it has {self.listing}. Name one with --match 'time=COLUMN'"
        )

    def unit_of(self, choice: Choice, name: str, usual: str) -> str:
        column = choice.column
        own = split_heading(column.heading, usual)[1] if column.heading != name else ""
        if name == "time" and column.time_merit and conversion(column.heading, "s"):
            own = column.heading  # As in "seconds".
        unit = next((it for it in (choice.unit, column.unit.strip("[]() "), own) if it not in ("", "-")), "")
        if not unit and (word := unit_mentioned(self.titles, usual)):
            raise BadInput(
                f"'{self.path}' is ambiguous: a line above its data mentions \"{word}\", but {column.label} "
                f"has no unit. Give one in its heading, or as in --match '{name}={column.number} [{word}]'"
            )
        return unit

    def convert(self, choice: Choice, name: str, usual: str) -> tuple[Values, str]:
        """The values in the usual unit, and how they were taken."""
        column = choice.column
        if column.fault:
            raise BadInput(f"'{self.path}', {column.label}: {column.fault}")
        unit = self.unit_of(choice, name, usual)
        change = conversion(unit, usual) if unit and usual else (1, 0)
        if change is None:
            raise BadInput(
                f"'{self.path}' gives {column.label} in \"{unit}\", which cannot be converted to the "
                f"{usual} of '{name}'. Give its unit and any factor, as in "
                f"--match '{name}={column.number} [{usual}] * 2'"
            )
        how = (
            f"{column.label} in {unit}"
            if unit
            else f"{column.label}, taken as {usual}"
            if usual
            else column.label
        )
        how += f", times {choice.factor:g}" if choice.factor != 1 else ""
        how += f", plus {figure(choice.offset, usual, 6)}" if choice.offset else ""
        return (column.values * change[0] + change[1]) * choice.factor + choice.offset, how


def parse_matches(matches: Sequence[str], channels: dict[str, Channel]) -> list[tuple[str, str]]:
    """Either side may have an equals sign of its own."""
    pairs = []
    for match in matches:
        sides = [(match[: it.start()].strip(), match[it.end() :].strip()) for it in re.finditer("=", match)]
        known = [(name, recipe) for name, recipe in sides if name == "time" or name in channels]
        if not known:
            raise BadInput(
                f"--match is '{match}'; expected PROBE=COLUMN, where PROBE is time or one of "
                f"{listed(channels, 12)}"
            )
        pairs.append(known[-1])
    return pairs


def match_by_name(file: MeasuredFile, columns: list[Column], channels: dict[str, Channel]) -> Pairs:
    # With thousands of probes, each must not search all columns.
    near, units = defaultdict(list), {channel.unit for channel in channels.values()}
    for column in columns:
        stems = [split_heading(column.heading, unit)[0] for unit in units]
        for key in set(map(folded, [column.heading, column.heading.partition(" ")[0], *stems])):
            near[key].append(column)
    found = {name: file.find(name, channel.unit, near[folded(name)]) for name, channel in channels.items()}
    # Of the probes "p" and "P", or "p" and "p 2", the one that spells more of the heading has the column.
    merits = {name: len(name) * it.heading.startswith(name) for name, it in found.items() if it}
    owners = {
        it.number: (name, Choice(it))
        for name in sorted(merits, key=merits.__getitem__)
        if (it := found[name])
    }
    return list(owners.values())


def take_file(
    file: MeasuredFile,
    chosen: Pairs,
    channels: dict[str, Channel],
    time_unit: str,
    found: Measurements,
) -> None:
    clock = dict(chosen).get("time") or file.find_time()
    times, time_source = file.convert(clock, "time", time_unit)
    chosen = [(name, choice) for name, choice in chosen if name != "time"]
    free = [it for it in file.columns if all(it is not c.column for c in (clock, *(c for _, c in chosen)))]
    chosen += match_by_name(
        file, free, {name: it for name, it in channels.items() if name not in dict(chosen)}
    )
    if not chosen:
        raise BadInput(
            f"no column of '{file.path}' has the name of a probe. It has {file.listing}, and the run has "
            f"{listed(channels, 12)}. Pair them as in --match '{next(iter(channels))}={len(file.columns)}'"
        )
    for name, choice in chosen:
        values, source = file.convert(choice, name, channels[name].unit)
        rows = np.argsort(times, kind="stable")[: np.isfinite(times).sum()]
        if not np.isfinite(values[rows]).any():
            raise BadInput(f"'{file.path}' has no row with both a time and a value in {choice.column.label}")
        found.of_channel[name].append(Measurement(file.path, source, times[rows], values[rows]))
    taken = {clock.column.number, *(choice.column.number for _, choice in chosen)}
    unused = [column.label for column in file.columns if column.number not in taken]
    note = f"In {file.path.name}, the time is {time_source}."
    note += " Its rows are not in order of time, and were sorted." if (np.diff(times) < 0).any() else ""
    found.notes.append(note + (f" No probe goes with {listed(unused)}." if unused else ""))


def read_measurements(
    paths: Sequence[Path], matches: Sequence[str], channels: dict[str, Channel], time_unit: str
) -> Measurements:
    found = Measurements()
    if paths and not channels:
        raise BadInput("--measured needs probes to compare with, and there are no readings of any")
    files = [MeasuredFile(path) for path in paths]
    chosen: list[Pairs] = [[] for _ in files]
    for name, recipe in parse_matches(matches, channels):
        choices = [
            file.choose(recipe, time_unit if name == "time" else channels[name].unit) for file in files
        ]
        if not any(choices):
            contents = "; ".join(f"'{file.path}' has {file.listing}" for file in files)
            raise BadInput(f"--match asks for the column '{recipe}', but {contents}")
        numbered = [it for it in choices if it and it.is_by_number]
        if len(numbered) > 1 and name != "time":
            raise BadInput(
                f"--match has the column number '{recipe}', which fits several files; give its name"
            )
        for pairs, choice in zip(chosen, choices, strict=True):
            pairs += [(name, choice)] if choice else []
    for file, pairs in zip(files, chosen, strict=True):
        take_file(file, pairs, channels, time_unit, found)
    return found


def misfit_of(channel: Channel, measurement: Measurement) -> Misfit | None:
    """At the measured times, where both have a value; None if there is no such time."""
    if not len(channel.times):
        return None
    run = np.interp(measurement.times, channel.times, channel.values, left=np.nan, right=np.nan)
    both = np.isfinite(run) & np.isfinite(measurement.values)
    if not both.any():
        return None
    within = (measurement.times >= channel.times[0]) & (measurement.times <= channel.times[-1])
    missed = int((within & np.isfinite(measurement.values) & ~both).sum())
    run, measured, times = run[both], measurement.values[both], measurement.times[both]
    varies = np.ptp(run) > 0 and np.ptp(measured) > 0
    return Misfit(
        len(times),
        missed,
        times[0],
        times[-1],
        float(np.sqrt(np.mean((run - measured) ** 2))),
        float(np.mean(run - measured)),
        float(np.ptp(measured)),
        np.corrcoef(run, measured)[0, 1] if varies else np.nan,
    )
