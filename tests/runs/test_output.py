"""The output folder: its files, their layout, and what is left when things go wrong."""

import json
import resource

import h5py
import numpy as np
import pytest
from harness import drifters, example, water

pytestmark = pytest.mark.sanitized

WITHOUT_SNAPSHOTS = ["scenario.json", "stats.csv", "summary.json"]


def small_dam(**options):
    return water([([0, 0], [0.1, 0.1])], [0.3, 0.2], **options)


def indexed_times(result):
    index = json.loads((result.folder / "particles.hdf.series").read_text())
    assert [entry["name"] for entry in index["files"]] == [path.name for path in result.files]
    return [entry["time"] for entry in index["files"]]


@pytest.mark.quick
def test_snapshot_layout(nbsim):
    result = nbsim.run(small_dam(end=0.01), 'output.fields=["neighbours"]')
    with h5py.File(result.files[-1]) as file:
        attributes = dict(file.attrs)
        assert isinstance(attributes.pop("nbsim_version"), str)
        assert attributes.pop("sound_speed") > 0
        assert {name: np.asarray(value).tolist() for name, value in attributes.items()} == {
            "domain_min": [0, 0, 0],
            "domain_max": [0.3, 0.4, 0],
            "periodic": [0, 0, 0],
            "random_key": 1,
            "spacing": 0.01,
            "rest_density": 1000,
            "time": 0.01,
            "step": result.summary["steps"],
            "format_version": 1,
            "dimensions": 2,
        }
        layout = {name: (a.dtype.str, a.shape, a.attrs.get("units")) for name, a in file["particles"].items()}
        assert layout == {
            "id": ("<i8", (100,), None),
            "position": ("<f8", (100, 3), "m"),
            "velocity": ("<f4", (100, 3), "m/s"),
            "species": ("<i4", (100,), None),
            "density": ("<f4", (100,), "kg/m^3"),
            "pressure": ("<f4", (100,), "Pa"),
            "neighbors": ("<i4", (100,), None),
        }
        assert not file["particles/position"][:, 2].any()
    names = {path.name for path in result.folder.iterdir()} - {path.name for path in result.files}
    assert names == {
        "particles.hdf.series",
        "solids_000000.hdf",
        "solids.hdf.series",
        "checkpoint.hdf",
        "scenario.json",
        "stats.csv",
        "summary.json",
    }


def test_large_snapshots_of_a_shrinking_flock(nbsim):
    """Large enough for several threads to fill the rows, and for VTK's cells to take two chunks."""
    scenario = drifters([], [0, 0], [1000, 1000], boundary="remove", steps=2, dt=0.5)
    result = nbsim.run(scenario | {"particles": [{"count": 300_000, "speed": 1}], "output": {"every": 1}})
    first, counts = result.first, []
    for path, snapshot in zip(result.files, result.snapshots, strict=True):
        counts.append(len(snapshot.id))
        assert (np.diff(snapshot.id) > 0).all()
        assert np.array_equal(snapshot.velocity, first.velocity[snapshot.id])
        expected = (first.position + snapshot.time * first.velocity)[snapshot.id]
        assert np.abs(snapshot.position - expected).max() < 1e-5
        with h5py.File(path) as file:
            assert np.array_equal(file["VTKHDF/Connectivity"], np.arange(counts[-1]))
            assert np.array_equal(file["VTKHDF/Offsets"], np.arange(counts[-1] + 1))
            assert np.array_equal(file["VTKHDF/Types"], np.ones(counts[-1]))
    assert 300_000 == counts[0] > counts[1] > counts[2] > 2**18


@pytest.mark.quick
@pytest.mark.tools
@pytest.mark.parametrize("points", [[], [[1, 2, 3], [3, 2, 1.5]]])
def test_vtk_reads_a_snapshot(nbsim, points):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOHDF import vtkHDFReader

    result = nbsim.run(drifters(points, [0] * 3, [4] * 3, velocities=points))
    reader = vtkHDFReader()
    reader.SetFileName(str(result.files[0]))
    reader.Update()
    grid = reader.GetOutput()
    assert (grid.GetNumberOfPoints(), grid.GetNumberOfCells()) == (len(points), max(len(points), 1))
    assert vtk_to_numpy(grid.GetPoints().GetData()).tolist() == points
    assert vtk_to_numpy(grid.GetPointData().GetArray("velocity")).tolist() == points


@pytest.mark.quick
def test_automatic_steps_land_on_snapshot_times(nbsim):
    """3 * 0.03 is just under 0.09, and must not give a snapshot of its own."""
    result = nbsim.run(small_dam(end=0.09, interval=0.03))
    assert indexed_times(result) == [snapshot.time for snapshot in result.snapshots] == [0, 0.03, 0.06, 0.09]


def test_the_final_state_is_written_once(nbsim):
    scenario = drifters([[1, 1]], [0, 0], [4, 4], steps=6, dt=0.5)
    assert indexed_times(nbsim.run(scenario, "output.every=3")) == [0, 1.5, 3]
    assert indexed_times(nbsim.run(scenario, "output.every=4")) == [0, 2, 3]
    assert indexed_times(nbsim.run(scenario, "output.every=null")) == [0, 3]


def test_snapshots_can_be_turned_off(nbsim):
    result = nbsim.run(small_dam(end=0.01), "output.snapshots=false")
    assert sorted(path.name for path in result.folder.iterdir()) == ["checkpoint.hdf", *WITHOUT_SNAPSHOTS]
    summary = result.summary
    assert (summary["status"], summary["format_version"], summary["time"]) == ("finished", 1, 0.01)
    assert summary["device"] in nbsim("devices").out
    assert min(summary[key] for key in ("steps", "rebuilds", "device_bytes", "step_seconds")) > 0


@pytest.mark.quick
def test_the_resolved_scenario_repeats_the_run(nbsim):
    (nbsim.folder / "drops.csv").write_text("0.2,0.1\n0.25,0.1\n")
    scenario = small_dam(end=0.02) | {"description": 'a "quoted"\nline, café \\'}
    scenario["particles"].append({"file": "drops.csv", "speed": 0.1 + 0.2})
    first = nbsim.run(scenario)
    resolved = json.loads((first.folder / "scenario.json").read_text())
    assert resolved["description"] == scenario["description"]
    assert resolved["model"]["sound_speed"] == pytest.approx(20 * np.sqrt(9.81 * 0.1))
    assert nbsim.run(first.folder / "scenario.json").same_bytes_as(first)


@pytest.mark.quick
def test_a_run_is_replaced_only_on_request(nbsim):
    path = nbsim.write(drifters([[1, 1]], [0, 0], [4, 4], steps=3))
    folder = nbsim.folder / "out" / path.stem
    nbsim("run", path)
    (folder / "particles_notes.hdf").write_text("mine")
    assert "--overwrite" in nbsim("run", path, code=2).err
    nbsim("run", path, "--overwrite", "--set", "model.radius=0", code=2)
    assert (folder / "particles_000003.hdf").exists()
    nbsim("run", path, "--overwrite", "--set", "time.steps=0")
    assert sorted(path.name for path in folder.glob("particles*.hdf")) == [
        "particles_000000.hdf",
        "particles_notes.hdf",
    ]


@pytest.mark.quick
def test_an_input_is_never_overwritten(nbsim):
    scenario = drifters([[1, 1]], [0, 0], [4, 4], steps=1)
    first = nbsim.run(scenario)
    scenario["particles"] = [{"file": str(first.files[-1])}]
    for source in (first.folder / "scenario.json", nbsim.write(scenario)):
        assert "is an input" in nbsim("run", source, "--output", first.folder, "--overwrite", code=2).err
    assert len(first.files) == 2


def test_the_scenario_can_name_its_folder(nbsim):
    (nbsim.folder / "study").mkdir()
    path = nbsim.write(drifters([], [0, 0], [4, 4])).rename(nbsim.folder / "study" / "a.json")
    nbsim("run", path, "--set", "output.directory=résultats 100%s")
    assert (nbsim.folder / "study" / "résultats 100%s" / "summary.json").exists()


def test_a_folder_that_cannot_be_made(nbsim):
    path = nbsim.write(drifters([], [0, 0], [4, 4]))
    assert "Not a directory" in nbsim("run", path, "--output", path / "out", code=4).err


def test_a_failed_write_leaves_no_half_file(nbsim):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4 << 20, 4 << 20))

    settings = ["particles.0.count=150000", "domain.max=[2000,2000]", "time.steps=2"]
    result = nbsim.run(example("flock_2d"), *settings, code=4, preexec_fn=limit_files)
    assert "particles_000000.hdf': File too large" in result.err
    assert sorted(path.name for path in result.folder.iterdir()) == WITHOUT_SNAPSHOTS
    assert (result.summary["status"], result.summary["snapshots"]) == ("failed", 0)


def test_the_index_of_a_long_series_is_complete_at_the_end(nbsim):
    assert indexed_times(nbsim.run(drifters([[1, 1]], [0, 0], [4, 4], steps=251))) == list(range(252))


def test_overwrite_spares_what_nbsim_did_not_write(nbsim):
    path = nbsim.write(drifters([[1, 1]], [0, 0], [4, 4], steps=1))
    folder = nbsim.folder / "mine"
    folder.mkdir()
    (folder / "summary.json").write_text("{}")
    assert "did not write it" in nbsim("run", path, "--output", folder, "--overwrite", code=2).err
    (folder / "summary.json").rename(folder / "summary.json.old")
    nbsim("run", path, "--output", folder)
    (folder / "probes.csv").write_text("mine")
    assert "did not write it" in nbsim("run", path, "--output", folder, "--overwrite", code=2).err
    (folder / "probes.csv").unlink()
    mine = [
        "particles_000002.hdf",
        "particles_0000001.hdf",
        "checkpoint.best.hdf",
        "notes.partial",
        "sweep.csv",
    ]
    for name in mine:
        (folder / name).write_text("mine")
    nbsim("run", path, "--output", folder, "--overwrite")
    assert (
        "did not write it"
        in nbsim("run", path, "--output", folder, "--overwrite", "--set", "time.steps=2", code=2).err
    )
    assert {(folder / name).read_text() for name in mine} == {"mine"}
