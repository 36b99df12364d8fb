"""A run's water, solids and lines as meshes of triangles. See docs/surfaces.md."""

import importlib
from typing import TYPE_CHECKING, Any

from nbsim.commands import require

if TYPE_CHECKING:
    from nbsim.surface.lines import line_meshes
    from nbsim.surface.mesh import Mesh
    from nbsim.surface.solids import Solids
    from nbsim.surface.water import water_surface

__all__ = ["Mesh", "Solids", "line_meshes", "water_surface"]

HOMES = {"Mesh": "mesh", "Solids": "solids", "line_meshes": "lines", "water_surface": "water"}


def require_packages() -> None:
    require("a surface", "manifold3d", "scipy", "tqdm", "vtk")


def __getattr__(name: str) -> Any:
    """They are loaded late, so that the command can say which packages it lacks."""
    if name not in HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_packages()
    return getattr(importlib.import_module(f"{__name__}.{HOMES[name]}"), name)
