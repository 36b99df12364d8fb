"""Meshes as the bytes of STL, PLY and VTP files, and the lists of their times."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray
from vtkmodules.vtkIOXML import vtkXMLPolyDataWriter

from nbsim.surface.mesh import Array, Mesh, distinct_rows, vtk_array

# Near the start of each file, so that it can be told from a user's own.
MARK = "nbsim surface"

# Each time's files, by the name of their part.
Listing = Sequence[tuple[float, dict[str, str]]]


def in_single_precision(points: Array) -> NDArray[np.float32]:
    """Readers merge equal points, which would pinch the surface; so any that round alike are parted."""
    rounded, axis = points.astype(np.float32), 0
    while len(firsts := distinct_rows(rounded)[0]) < len(rounded):
        twins = np.delete(np.arange(len(rounded)), firsts)
        rounded[twins, axis] = np.nextafter(rounded[twins, axis], np.float32(np.inf))
        axis = (axis + 1) % 3
    return rounded


def label(origin: Array) -> str:
    return f"{MARK}, meters from {' '.join(f'{value:.12g}' for value in origin)}"


def stl(mesh: Mesh, origin: Array) -> bytes:
    corners = in_single_precision(mesh.points - origin).take(mesh.triangles, axis=0)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).astype(float)
    rows = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    rows["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    rows["corners"] = corners
    return label(origin).encode().ljust(80)[:80] + len(rows).to_bytes(4, "little") + rows.tobytes()


def ply(mesh: Mesh, origin: Array) -> bytes:
    """VTK's writer would drop the values."""
    names = ["x", "y", "z"]
    for name, values in mesh.values.items():
        word = re.sub(r"\W", "_", name, flags=re.ASCII) + "_" * (name in names)
        names += [word] if values.ndim == 1 else [f"{word}_{axis}" for axis in "xyz"[: values.shape[1]]]
    vertices = np.column_stack([in_single_precision(mesh.points - origin), *mesh.values.values()])
    faces = np.zeros(len(mesh.triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, mesh.triangles
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"comment {label(origin)}",
        f"element vertex {len(vertices)}",
        *(f"property float {name}" for name in names),
        f"element face {len(faces)}",
        "property list uchar int vertex_indices",
        "end_header\n",
    ]
    return "\n".join(header).encode() + vertices.astype("<f4").tobytes() + faces.tobytes()


def vtp(mesh: Mesh, origin: Array) -> bytes:
    data = Mesh(mesh.name, mesh.points - origin, mesh.triangles, mesh.values).polydata()
    data.GetFieldData().AddArray(vtk_array(origin[None], f"{MARK} origin"))
    writer = vtkXMLPolyDataWriter(write_to_output_string=True, compression_level=1)
    writer.SetInputData(data)
    writer.SetIdTypeToInt32()
    writer.Write()
    return str(writer.GetOutputString()).encode()


FORMATS: dict[str, Callable[[Mesh, Array], bytes]] = {".stl": stl, ".ply": ply, ".vtp": vtp}


def series(listing: Listing) -> bytes:
    """Of one part."""
    files = [{"name": name, "time": time} for time, parts in listing for name in parts.values()]
    return json.dumps({"file-series-version": "1.0", "written-by": MARK, "files": files}, indent=1).encode()


def pvd(listing: Listing) -> bytes:
    root: Any = ElementTree.Element("VTKFile", type="Collection", version="1.0")
    root.append(ElementTree.Comment(MARK))
    collection = ElementTree.SubElement(root, "Collection")
    for time, parts in listing:
        for part, (name, file) in enumerate(parts.items()):
            ElementTree.SubElement(
                collection, "DataSet", timestep=repr(time), part=str(part), name=name, file=file
            )
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True))
