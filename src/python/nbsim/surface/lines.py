"""Mooring lines as tubes."""

import numpy as np
from vtkmodules.vtkCommonDataModel import vtkPolyData
from vtkmodules.vtkFiltersCore import vtkTubeFilter

from nbsim.results import Results, Snapshot
from nbsim.surface.mesh import (
    Array,
    Mesh,
    filtered,
    from_polydata,
    in_3d,
    joined,
    vtk_array,
    vtk_cells,
    vtk_points,
    welded,
)
from nbsim.surface.space import Space, scenario_of

SIDES = 12


def tube(nodes: Array, tensions: Array, diameter: float) -> Mesh:
    path = vtkPolyData()
    path.SetPoints(vtk_points(in_3d(nodes - nodes[0])))
    path.SetLines(vtk_cells(np.arange(len(nodes))[None]))
    path.GetPointData().AddArray(vtk_array(tensions.astype(np.float32), "tension"))
    tubes = vtkTubeFilter(radius=diameter / 2, number_of_sides=SIDES, capping=True)
    mesh = welded(from_polydata("", filtered(path, tubes), "tension"))
    mesh.points += in_3d(nodes[0])
    return mesh


def pieces(nodes: Array, tensions: Array, diameter: float, space: Space) -> list[Mesh]:
    """A line that crosses a periodic face goes on from the opposite one."""
    laps = space.laps((nodes[1:] + nodes[:-1]) / 2)
    starts = [0, *np.flatnonzero(np.diff(laps, axis=0).any(axis=1)) + 1]
    return [
        tube(nodes[start : end + 1] - laps[start], tensions[start : end + 1], diameter)
        for start, end in zip(starts, [*starts[1:], len(laps)], strict=True)
    ]


def line_meshes(run: Results, snapshot: Snapshot) -> list[Mesh]:
    """One for each of the scenario's `lines`, as thick as its diameter and with its `tension`."""
    scenario = scenario_of(run)
    space, nodes, meshes = Space(scenario), snapshot.table("lines"), []
    for index, keys in enumerate(scenario.get("lines", [])):
        own = nodes["line"] == index
        path = nodes["position"][own, : space.dimensions]
        tubes = pieces(path, nodes["tension"][own], keys["diameter"], space)
        meshes.append(joined(keys.get("name") or f"line_{index}", tubes))
    return meshes
