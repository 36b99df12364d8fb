"""What follows from a run's scenario.json, which has every default and every path in full."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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


def liquid_count(scenario: Any) -> int:
    """Groups of the same material count as one."""
    groups = [
        group for group, is_gas in zip(scenario["particles"], gases(scenario), strict=False) if not is_gas
    ]
    keys = ("density", "viscosity", "rheology")
    materials = [[group.get(key, scenario["model"].get(key)) for key in keys] for group in groups]
    return sum(material not in materials[:k] for k, material in enumerate(materials))
