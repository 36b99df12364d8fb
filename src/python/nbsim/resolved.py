"""What follows from a run's scenario.json, which has every default and every path in full."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FILE_KEYS = ("file", "capacity_file", "table")

# A group is a gas if another is this many times as dense.
GAS_RATIO = 50


def densities(scenario: Any) -> NDArray[np.float64]:
    """Of each group of fluid. Water that only comes in by an inlet counts as one."""
    groups = scenario["particles"] or [{}]
    return np.array([group.get("density", scenario["model"]["density"]) for group in groups], float)


def gases(scenario: Any) -> NDArray[np.bool_]:
    """Whether each group is a gas."""
    every = densities(scenario)
    return np.asarray(GAS_RATIO * every <= every.max())


def named_files(value: Any, key: str = "") -> Iterator[Path]:
    """A sweep's keys are dotted paths, with lists of values."""
    if isinstance(value, str) and key.rpartition(".")[2] in FILE_KEYS:
        yield Path(value)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from named_files(inner, name)
    elif isinstance(value, list) and key not in ("positions", "velocities"):
        for inner in value:
            yield from named_files(inner, key)
