"""A sweep's table as points of a phase diagram: what it varies, and its seeds pooled."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from nbsim import BadInput, Results
from nbsim.commands import whole

QUANTITIES = {"mean": "error", "susceptibility": "susceptibility_error", "binder": "binder_error"}
DOMAIN, COUNT = r"domain(\.max|\.min|$)", r"particles(\.\d+)?(\.count)?$"


@dataclass
class Parameter:
    """A swept path, or several that vary together."""

    paths: list[str]
    values: Any  # a row for each of its values, in the sweep's order, and a column for each path

    def __len__(self) -> int:
        return len(self.values)

    def _sets(self, pattern: str) -> bool:
        return any(re.match(pattern, path) for path in self.paths)

    @property
    def is_size(self) -> bool:
        return self._sets(DOMAIN) and self._sets(COUNT)


def swept_paths(table: Any) -> list[str]:
    return list(table.columns[: table.columns.get_loc("status")])


def parameters_of(run: Results, points: Any) -> list[Parameter]:
    """Those that have more than one value among these points."""
    together = run.scenario["sweep"].get("together", [])
    lists = [together] if together and isinstance(together[0], str) else together
    found: list[Parameter] = []
    for path in (column for column in points if column in run.scenario["sweep"]):
        if any(path in parameter.paths for parameter in found):
            continue
        tied = next((names for names in lists if path in names), [path])
        paths = [name for name in tied if name in points]
        found.append(Parameter(paths, points[paths].drop_duplicates()))
    return [parameter for parameter in found if len(parameter) > 1] or found[:1]


def jackknife(function: Callable[..., Any], *samples: Any) -> tuple[float, float]:
    """A function of the means of some samples, and its standard error, which is NaN for a single one."""
    count, values = len(samples[0]), np.array(samples, float)
    with np.errstate(invalid="ignore", divide="ignore"):
        others = function(*(values.sum(axis=1, keepdims=True) - values) / (count - 1))
        return float(function(*values.mean(axis=1))), float(np.sqrt((count - 1) * np.var(others)))


def pool_seeds(seeds: dict[str, Any]) -> dict[str, float]:
    """The moments are pooled first: seeds that stay in different phases each have a small variance and a
    cumulant without a dip, and so would the means of those."""
    estimates = {"mean": jackknife(lambda mean: mean, seeds["mean"])}
    if "binder" in seeds:
        apart, count = seeds["mean"] - seeds["mean"].mean(), seeds["particles"].mean()
        variance = seeds["susceptibility"] / np.where(seeds["particles"] > 0, seeds["particles"], 1)
        estimates["susceptibility"] = jackknife(
            lambda first, second: count * (second - first**2), apart, variance + apart**2
        )
        estimates["binder"] = jackknife(lambda m2, m4: 1 - m4 / (3 * m2**2), seeds["m2"], seeds["m4"])
    point: dict[str, float] = {}
    for name, (value, between) in estimates.items():
        within = np.sqrt(np.sum(seeds[QUANTITIES[name]] ** 2)) / len(seeds["mean"])
        # A few seeds may agree by chance, and a short run misses its slowest swings.
        point |= {name: value, QUANTITIES[name]: np.fmax(between, within)}
    return point


def choose_probe(table: Any, probe: str | None) -> str:
    columns = table.columns[table.columns.get_loc("status") :]
    probes = [column.removesuffix("_mean") for column in columns if column.endswith("_mean")]
    probe = probe or next(iter(probes), "")
    if probe not in probes:
        raise BadInput(f"there is no probe '{probe}'; this sweep has {', '.join(probes) or 'none'}")
    return probe


def pooled(run: Results, probe: str | None = None) -> tuple[str, Any]:
    """The probe, by default the first; and a row for each point of the sweep that has a finished member."""
    table = run.sweep
    probe, paths = choose_probe(table, probe), swept_paths(table)
    paths = [path for path in paths if path != "seed"] or paths
    table = table[table["status"] == "finished"].fillna(dict.fromkeys(paths, "null"))
    if table.empty:
        raise BadInput(f"no member of the sweep in '{run.folder}' has finished")
    table = table[table[f"{probe}_mean"].notna()]
    if table.empty:
        raise BadInput(f"the probe '{probe}' read nan throughout the sweep; name another after --sweep")
    names = ["mean", "error"]
    if f"{probe}_binder" in table and table[f"{probe}_binder"].notna().any():
        names += ["m2", "m4", "particles", "susceptibility", "susceptibility_error", "binder", "binder_error"]
    columns = {name: table[f"{probe}_{name}"].to_numpy(float) for name in names}
    members = sorted(table.groupby(paths, sort=False).indices.values(), key=lambda rows: rows[0])
    points = table[paths].iloc[[rows[0] for rows in members]].reset_index(drop=True)
    values = pandas.DataFrame(
        [pool_seeds({name: column[rows] for name, column in columns.items()}) for rows in members]
    )
    return probe, points.assign(seeds=[len(rows) for rows in members]).join(values.add_prefix(f"{probe}_"))


def save(run: Results, probe: str | None, path: Path) -> Path:
    if path.resolve() in [
        (run.folder / name).resolve() for name in ("sweep.csv", "journal.csv", "failures.csv")
    ]:
        raise BadInput(f"--output is '{path}', which is the sweep's own; choose another name")
    _, points = pooled(run, probe)
    with whole(path) as partial:
        points.to_csv(partial, index=False, na_rep="nan")
    return path
