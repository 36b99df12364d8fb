"""The skins of elastic solids, from their cells."""

import numpy as np

from nbsim.results import Snapshot
from nbsim.surface.mesh import Mesh, distinct_rows, in_3d
from nbsim.surface.space import Space

# Of a hexahedron whose corners are in VTK's order; they face outward.
FACES = np.array([[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]])


def elastic_mesh(cells: Snapshot, index: int, space: Space, thickness: float) -> Mesh:
    """A point's stress is the mean of its cells'. The thickness is for 2D."""
    own = cells["solid"] == index
    corners, points = cells["nodes"][own].astype(np.int64), in_3d(cells["position"])
    if space.dimensions == 2:
        corners = np.hstack([corners, corners + len(points)])
        points = np.vstack([points + np.array([0, 0, side * thickness / 2]) for side in (-1, 1)])
    faces = corners[:, FACES].reshape(-1, 4)
    kinds = distinct_rows(np.sort(faces, axis=1))[1]
    skin = faces[np.bincount(kinds)[kinds] == 1]
    used, quads = np.unique(skin.ravel(), return_inverse=True)
    stresses = np.bincount(corners.ravel(), np.repeat(cells["von_mises"][own], 8))[used]
    laps = space.laps(points[used, : space.dimensions].mean(axis=0))
    return Mesh(
        "",
        points[used] - in_3d(laps),
        quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3),
        {"von_mises": (stresses / np.bincount(corners.ravel())[used]).astype(np.float32)},
    )
