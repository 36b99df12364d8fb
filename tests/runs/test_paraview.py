"""ParaView itself, whose Python module belongs to the system's Python."""

import json
import subprocess

import numpy as np
import pytest
from harness import water

LOOK = """
import json, sys
from paraview import servermanager, simple
from vtkmodules.util.numpy_support import vtk_to_numpy

reader, seen = simple.OpenDataFile(sys.argv[1]), []
is_grid = sys.argv[1].endswith("grid.hdf.series")
source = simple.Contour(reader, ContourBy="fraction", Isosurfaces=[0.5]) if is_grid else reader
for time in reader.TimestepValues:
    source.UpdatePipeline(time)
    data = servermanager.Fetch(source)
    arrays = map(data.GetPointData().GetArray, range(data.GetPointData().GetNumberOfArrays()))
    sums = {array.GetName(): float(vtk_to_numpy(array).astype(float).sum()) for array in arrays}
    seen.append({"time": time, "count": data.GetNumberOfPoints(), "bounds": data.GetBounds(), "sums": sums})
print(json.dumps(seen))
"""


def look_at(path):
    return json.loads(
        subprocess.check_output(["/usr/bin/python3", "-c", LOOK, path], text=True).splitlines()[-1]
    )


@pytest.mark.slow
@pytest.mark.parametrize("compress", ["false", "true"])
def test_paraview_finds_the_times_counts_arrays_and_surface(nbsim, compress):
    scenario = water([([0, 0, 0], [0.1, 0.1, 0.1])], [0.3, 0.1, 0.2], end=0.3, interval=0.1)
    scenario["openings"] = [{"type": "outlet", "min": [0.3, 0, 0], "max": [0.3, 0.1, 0.2]}]
    result = nbsim.run(scenario, "output.grid=true", f"output.compress={compress}")
    assert len(result.last.id) < len(result.first.id)
    for seen, snapshot in zip(look_at(result.folder / "particles.hdf.series"), result.snapshots, strict=True):
        assert (seen["time"], seen["count"]) == (pytest.approx(snapshot.time), len(snapshot.id))
        names = ("id", "velocity", "species", "density", "pressure")
        assert seen["sums"] == pytest.approx(
            {name: getattr(snapshot, name).astype(float).sum() for name in names}
        )
    first, *_, last = look_at(result.folder / "grid.hdf.series")
    assert np.allclose(first["bounds"], [0, 0.1] * 3, atol=0.002)
    assert last["bounds"][1] > 0.28
