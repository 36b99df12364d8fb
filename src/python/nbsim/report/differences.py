"""How the scenarios of several runs differ, and whether that leaves the spacing as the only cause."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nbsim.input_files import FILE_KEYS
from nbsim.report.runs import Run

# These leave the flow as it is, or are refined along with the spacing. Probes are compared one by one.
HARMLESS = re.compile(r"(description|\$schema|output|neighbors|probes|time|model\.spacing)(\.|$)")

# Unless they are given, nbsim derives these from the scene, and so from its spacing too.
DERIVED = re.compile(
    r"model\.(sound_speed|artificial_viscosity|background_pressure)|lines\.\d+\.segments"
    r"|solids\.\d+\.motion\.(depth|center)|forces\.\d+\.strength|springs\.\d+\.length"
)


@dataclass
class Difference:
    path: str
    values: list[Any]  # None where a run lacks the key
    matters: bool

    @property
    def is_large_and_derived(self) -> bool:
        """A line's segments are meant to follow the spacing."""
        is_derived = not self.matters and DERIVED.fullmatch(self.path) and not self.path.endswith(".segments")
        return bool(is_derived) and not are_near(self.values)


def are_near(values: list[Any]) -> bool:
    """Numbers or vectors, to within a tenth."""
    if any(isinstance(value, str) or np.shape(value) != np.shape(values[0]) for value in values):
        return False
    return bool(np.ptp(values, axis=0).max() <= 0.1 * np.abs(values).max())


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """By their dotted paths. A vector is one value."""
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value))
    if not isinstance(value, dict):
        yield path, value
        return
    for key, inner in value.items():
        yield from leaves(inner, f"{path}.{key}" if path else key)


def was_derived(path: str, values: list[Any], runs: Sequence[Run]) -> bool:
    if not DERIVED.fullmatch(path) or None in values:
        return False
    if all(run.record.given is not None for run in runs):
        return not any(path in (run.record.given or []) for run in runs)
    # With no checkpoint to tell, a large change counts as the user's.
    return path.endswith(".segments") or are_near(values)


def matters(path: str, values: list[Any], runs: Sequence[Run]) -> bool:
    key = path.rpartition(".")[2]
    if key in FILE_KEYS and None not in values:  # Each run may have had its own copy.
        files = [run.inputs.find(Path(value)) for run, value in zip(runs, values, strict=True)]
        return len({it.contents or it.path.name for it in files}) > 1
    return not (HARMLESS.match(path) or key == "name" or was_derived(path, values, runs))


def differences_of(runs: Sequence[Run]) -> list[Difference]:
    scenarios = [dict(leaves(run.scenario)) for run in runs]
    found = []
    for path in dict.fromkeys(path for scenario in scenarios for path in scenario):
        values = [scenario.get(path) for scenario in scenarios]
        if any(value != values[0] for value in values):
            found.append(Difference(path, values, matters(path, values, runs)))
    inputs = [run.record.inputs for run in runs]
    known = {tuple(sorted(sums)) for sums in inputs if sums is not None}
    if len(known) > 1:
        sums = [" ".join(f"{crc:08x}" for _, crc in sums or []) or None for sums in inputs]
        found.append(Difference("the contents of input files", sums, True))
    return found
