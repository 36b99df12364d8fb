"""The surface of a snapshot's liquids."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nbsim.library import BadInput
from nbsim.resolved import gases
from nbsim.results import Results, Snapshot
from nbsim.surface.envelope import envelope
from nbsim.surface.mesh import Mesh, Values
from nbsim.surface.solids import Solids
from nbsim.surface.space import scenario_of


def water_scenario(run: Results) -> Any:
    scenario = scenario_of(run)
    if scenario["model"]["type"] != "sph":
        raise BadInput(
            f"'{run.folder}' is a run of agents, which has no water and so no surface; "
            "nbsim plot draws it, and nbsim surface --only solids writes its solids"
        )
    return scenario


def find_group(scenario: Any, wanted: str | int) -> int:
    names = [group.get("name") for group in scenario["particles"]]
    if wanted in names:
        return names.index(wanted)
    if str(wanted) in map(str, range(len(names))):
        return int(wanted)
    known = ", ".join(repr(name or index) for index, name in enumerate(names))
    raise BadInput(f"the scenario has no group {wanted!r} under particles; it has {known or 'none'}")


def chosen_particles(scenario: Any, snapshot: Snapshot, groups: Collection[str | int] | None) -> NDArray[Any]:
    if groups is None:
        return np.asarray(~gases(scenario)[snapshot["species"]])
    return np.isin(snapshot["species"], [find_group(scenario, each) for each in groups])


def named_values(snapshot: Snapshot, names: Collection[str] = ("speed", "pressure")) -> Values:
    if unknown := [name for name in names if name != "speed" and name not in snapshot]:
        raise BadInput(f"'{snapshot.path}' has no array {unknown[0]!r}; it has speed, {', '.join(snapshot)}")
    return {
        name: np.linalg.norm(snapshot["velocity"], axis=1) if name == "speed" else snapshot[name]
        for name in names
    }


def water_surface(
    run: Results,
    snapshot: Snapshot,
    values: Mapping[str, ArrayLike] | None = None,
    *,
    groups: Collection[str | int] | None = None,
) -> Mesh:
    """One closed surface round all the liquids, or round the groups with these names or indices.

    `values` has arrays with a row for each of the snapshot's particles; by default the speed and pressure."""
    chosen = chosen_particles(water_scenario(run), snapshot, groups)
    given = named_values(snapshot) if values is None else values
    arrays = {name: np.atleast_1d(np.asarray(each, float)) for name, each in given.items()}
    for name, array in arrays.items():
        if len(array) != len(chosen):
            raise BadInput(f"{name!r} has {len(array)} rows; expected {len(chosen)}, one for each particle")
    own = {name: array[chosen] for name, array in arrays.items()}
    mesh = envelope(snapshot["position"][chosen], own, Solids(run).walls(snapshot))
    mesh.name = "water"
    return mesh
