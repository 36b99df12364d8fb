"""Triangles with values at their corners, and their form in VTK."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import vtkCellArray, vtkPolyData
from vtkmodules.vtkFiltersCore import vtkTriangleFilter

Array = NDArray[np.float64]
Indices = NDArray[Any]
Values = dict[str, NDArray[Any]]

# Work on so many items at a time stays in the cache.
BATCH = 1 << 15


def batches(count: int) -> list[slice]:
    return [slice(start, start + BATCH) for start in range(0, count, BATCH)]


@dataclass
class Mesh:
    """In the domain's coordinates. Seen from outside, a triangle's corners go counterclockwise."""

    name: str
    points: Array = field(default_factory=lambda: np.empty((0, 3)))
    triangles: Indices = field(default_factory=lambda: np.empty((0, 3), np.int64))
    values: Values = field(default_factory=dict)

    @property
    def volume(self) -> float:
        """That which it encloses, if it is closed."""
        total, near = 0.0, self.points - self.points[:1]
        for part in batches(len(self.triangles)):
            a, b, c = near.take(self.triangles[part].T, axis=0)
            total += np.einsum("ij,ij", a, np.cross(b, c))
        return float(total) / 6

    def polydata(self) -> Any:
        """As a vtkPolyData, with its own copy of the arrays."""
        data = vtkPolyData()
        data.SetPoints(vtk_points(self.points))
        data.SetPolys(vtk_cells(self.triangles))
        for name, values in self.values.items():
            data.GetPointData().AddArray(vtk_array(values, name))
        return data


def vtk_array(values: NDArray[Any], name: str = "") -> Any:
    array = numpy_to_vtk(np.ascontiguousarray(values), deep=True)
    array.SetName(name)
    return array


def vtk_points(points: Array) -> Any:
    made = vtkPoints()
    made.SetData(vtk_array(points, "Points"))
    return made


def vtk_cells(corners: Indices) -> Any:
    offsets = corners.shape[1] * np.arange(len(corners) + 1, dtype=np.int64)
    cells = vtkCellArray()
    cells.SetData(vtk_array(offsets), vtk_array(corners.astype(np.int64).ravel()))
    return cells


def filtered(data: Any, *filters: Any) -> Any:
    for each in filters:
        each.SetInputData(data)
        each.Update()
        data = each.GetOutput()
    return data


def from_polydata(name: str, data: Any, *value_names: str) -> Mesh:
    data = filtered(data, vtkTriangleFilter())
    return Mesh(
        name,
        vtk_to_numpy(data.GetPoints().GetData()).astype(float),
        vtk_to_numpy(data.GetPolys().GetConnectivityArray()).astype(np.int64).reshape(-1, 3),
        {key: vtk_to_numpy(data.GetPointData().GetArray(key)).copy() for key in value_names},
    )


def distinct_rows(rows: NDArray[Any]) -> tuple[Indices, Indices]:
    """The first of each kind, and each row's kind. It is many times as quick as NumPy's unique of rows."""
    order = np.lexsort(rows.T)
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    kinds = np.empty(len(rows), np.int64)
    kinds[order] = np.cumsum(is_new) - 1
    return order[is_new], kinds


def welded(mesh: Mesh) -> Mesh:
    """Points at one place become one."""
    firsts, kinds = distinct_rows(mesh.points)
    triangles = kinds[mesh.triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    return Mesh(
        mesh.name, mesh.points[firsts], triangles, {k: each[firsts] for k, each in mesh.values.items()}
    )


def joined(name: str, meshes: Sequence[Mesh]) -> Mesh:
    """Where one lacks an array that another has, its values are NaN."""
    meshes = meshes or [Mesh(name)]
    starts = np.cumsum([0, *(len(mesh.points) for mesh in meshes[:-1])])
    shapes = {key: values.shape[1:] for mesh in meshes for key, values in mesh.values.items()}

    def values_of(mesh: Mesh, key: str) -> NDArray[Any]:
        return mesh.values.get(key, np.full((len(mesh.points), *shapes[key]), np.nan, np.float32))

    return Mesh(
        name,
        np.concatenate([mesh.points for mesh in meshes]),
        np.concatenate([mesh.triangles + start for mesh, start in zip(meshes, starts, strict=True)]),
        {key: np.concatenate([values_of(mesh, key) for mesh in meshes]) for key in shapes},
    )


def in_3d(points: Array) -> Array:
    return np.pad(points, [(0, 0)] * (points.ndim - 1) + [(0, 3 - points.shape[-1])])
