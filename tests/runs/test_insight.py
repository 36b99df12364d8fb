"""stats.csv, --verify and the heat map."""

import json

import h5py
import numpy as np
import pytest
from harness import drifters, example
from scipy.spatial import cKDTree


def gas(count, side, **options):
    scenario = drifters([], [0] * len(side), side, **options)
    scenario["particles"] = [{"count": count, "speed": 0.05}]
    return scenario


@pytest.mark.quick_cases("vector-0", "vector-0.3")
@pytest.mark.sanitized
@pytest.mark.parametrize("skin", [0, 0.3])
def test_stats_count_what_scipy_counts(nbsim, loops, skin):
    scenario = gas(800, [12, 12], boundary="periodic", steps=2)
    result = nbsim.run(scenario, f"neighbors.skin={skin}", "output.fields=[]", loops=loops)
    row = {name: column[0] for name, column in result.stats.items()}
    before, after = (snapshot.position for snapshot in result.snapshots[:2])
    tree = cKDTree(before, boxsize=12)
    assert (row["step"], row["choice"], row["skin"], row["sampled"]) == (1, "rebuild", skin, 800)
    assert row["pairs"] == len(tree.query_pairs(1))
    assert 2 * len(tree.query_pairs(1 + skin)) <= row["candidates"] < 4 * row["pairs"]
    assert row["checks_saved"] == pytest.approx(1 - row["candidates"] / (800 * 799))
    assert row["max_displacement"] == pytest.approx(0.05, rel=1e-4)
    cell = 12 / np.floor(12 / np.array([0.25, 1]) / (1 + skin) / 1.0002)
    assert row["movers"] == (before // cell != after // cell).any(axis=1).sum()


def test_stats_of_a_large_run_come_from_a_sample(nbsim):
    result = nbsim.run(gas(40_000, [20] * 3, steps=1))
    assert result.stats["sampled"][0] < 40_000
    assert result.stats["pairs"][0] == pytest.approx(result.first.neighbors.sum() / 2, rel=0.03)


def test_rows_thin_out_and_change_nothing(nbsim):
    scenario = gas(100, [8, 8], steps=205) | {"output": {}}
    usual, every_step = nbsim.run(scenario), nbsim.run(scenario, "output.stats_every=1")
    assert usual.stats["step"].tolist() == [1, 20, 40, 60, 80, 100, 200, 205]
    assert every_step.same_bytes_as(usual)
    assert every_step.summary["rebuilds"] == usual.summary["rebuilds"] == usual.stats["rebuilds"][-1]
    assert (every_step.stats["choice"] != "skip").sum() == usual.summary["rebuilds"]


@pytest.mark.quick_cases("vector-auto")
@pytest.mark.sanitized
@pytest.mark.parametrize("skin", [0, "auto"])
def test_verify_checks_water_and_walls_before_every_pass(nbsim, loops, skin):
    settings = ["model.spacing=0.0146", "time.end=null", "time.steps=20", "output.snapshots=false"]
    result = nbsim.run(
        example("dam_break_2d"), *settings, f"neighbors.skin={skin}", flags=["--verify"], loops=loops
    )
    summary = result.summary
    assert summary["verified"] == (2 * 20 + 3) * summary["particles"] + 20 * summary["solid_particles"]


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize("side", [[6, 4], [6, 4, 2]])
def test_the_heat_map_is_a_histogram(nbsim, side):
    result = nbsim.run(gas(900, side, steps=1), "output.heat_map=true", "output.heat_map_cell=0.5")
    expected, _ = np.histogramdd(result.last.position, [2 * n for n in side], [(0, n) for n in side])
    index = json.loads((result.folder / "heat_map.hdf.series").read_text())["files"]
    assert [entry["time"] for entry in index] == [0, 1]
    with h5py.File(result.folder / index[1]["name"]) as file:
        assert (file["grid/particles"][:] == expected.T).all()
        assert file.attrs["format_version"] == 1


def test_the_heat_map_follows_particles_out_of_an_open_domain(nbsim):
    scenario = drifters([[0.5, 0.5], [-7, 3e6]], [0, 0], [1, 1], boundary="open")
    result = nbsim.run(scenario, "output.heat_map=true", "output.snapshots=false")
    assert not result.files
    with h5py.File(result.folder / "heat_map_000000.hdf") as file:
        counts = file["grid/particles"][0]
    assert (counts[0, -1], counts[-1, 0], counts.sum()) == (1, 1, 2)


@pytest.mark.tools
@pytest.mark.parametrize("dimensions", [2, 3])
def test_vtk_reads_a_heat_map(nbsim, dimensions):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOHDF import vtkHDFReader

    scenario = drifters([[14.4, 2.6, 1.5][:dimensions]], [10, 0, 0][:dimensions], [16, 4, 3][:dimensions])
    reader = vtkHDFReader()
    reader.SetFileName(str(nbsim.run(scenario, "output.heat_map=true").folder / "heat_map_000000.hdf"))
    reader.Update()
    image = reader.GetOutput()
    assert image.GetDimensions() == (6, 4, dimensions)
    hottest = vtk_to_numpy(image.GetPointData().GetArray("particles")).argmax()
    assert image.GetPoint(hottest) == (14.5, 2.5, 1.5 if dimensions == 3 else 0)
