"""nbsim surface: its files are read back here with NumPy, or with VTK's own readers."""

import json
import os
import shutil
import subprocess
import sys
import tracemalloc
from xml.etree import ElementTree

import h5py
import nbsim as package
import numpy as np
import pytest
from harness import ROOT, Nbsim, box, read_snapshot, water
from meshes import binary_stl, cuboid, cup, revolved, shuffled
from nbsim import surface
from nbsim.simulation import Scenario
from nbsim.surface.__main__ import main
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

pytestmark = pytest.mark.tools

FIXTURES = ROOT / "tests/fixtures/format_1"
TANK = box([0, 0, 0], [20, 14, 20], "tank")


def lattice(*sides):
    return np.indices(sides).reshape(len(sides), -1).T + 0.5


def made_up(folder, positions, shapes=(), *, spacing=1, low=-999.3, high=999, boundary="remove", **more):
    """A run's folder with these particles. Their pressure is their height, and their speed is 5."""
    dimensions = positions.shape[1]
    low, high = (np.broadcast_to(corner, dimensions).tolist() for corner in (low, high))
    scenario = {
        "domain": {"min": low, "max": high, "boundary": boundary},
        "model": {"type": "sph", "spacing": spacing, "smoothing": 1.5, "density": 1000},
        "particles": more.get("groups", [{}]),
        "solids": [shape if "shape" in shape else {"shape": shape} for shape in shapes],
    }
    (folder / "scenario.json").write_text(json.dumps(scenario))
    with h5py.File(folder / "particles_000000.hdf", "w") as file:
        file.attrs.update(format_version=1, time=0, step=0, dimensions=dimensions, domain_min=low)
        file.create_group("VTKHDF")
        file["particles/position"], file["particles/pressure"] = positions, positions[:, -1]
        file["particles/velocity"] = np.tile([3, 4, 0.0], (len(positions), 1))
        file["particles/species"] = more.get("species", np.zeros(len(positions), int))
    return package.open(folder)


def read_stl(path):
    """The corners of each triangle, having checked its normal."""
    raw = path.read_bytes()
    rows = np.frombuffer(raw, [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")], offset=84)
    assert len(rows) == int.from_bytes(raw[80:84], "little")
    assert not raw.startswith(b"solid")
    corners = rows["corners"].astype(float)
    assert (np.sum(rows["normal"] * areas(corners), axis=1) >= 0).all()
    return corners


def areas(corners):
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def volume(corners):
    return np.linalg.det(corners - corners[0, 0]).sum() / 6


def assert_watertight(corners):
    """With equal corners merged, each edge is run along once each way, and each vertex has one fan."""
    points, starts = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)
    a, b, c = (np.roll(starts.reshape(-1, 3), -k, axis=1).ravel() for k in range(3))
    edges = a * len(points) + b
    assert (a != b).all()
    assert len(np.unique(edges)) == len(edges)
    assert np.array_equal(np.sort(edges), np.sort(b * len(points) + a))
    order = np.argsort(edges)
    following = order[np.searchsorted(edges[order], a * len(points) + c)]
    fans = coo_matrix((np.ones(len(a)), (np.arange(len(a)), following)))
    assert connected_components(fans)[0] == len(points)


def write(folder, name="out/w.stl", *words, code=0):
    assert main([str(folder), "--output", str(folder / name), *map(str, words)]) == code
    return folder / name


def surface_of(folder, positions, shapes=(), **keys):
    made_up(folder, positions, shapes, **keys)
    corners = read_stl(write(folder))
    assert_watertight(corners)
    assert volume(corners) == pytest.approx(len(positions) * keys.get("spacing", 1) ** 3, rel=0.03)
    return corners


def read_with_vtk(path):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOPLY import vtkPLYReader
    from vtkmodules.vtkIOXML import vtkXMLPolyDataReader

    reader = (vtkPLYReader if path.suffix == ".ply" else vtkXMLPolyDataReader)(file_name=str(path))
    reader.Update()
    data = reader.GetOutput()
    arrays = map(data.GetPointData().GetArray, range(data.GetPointData().GetNumberOfArrays()))
    return (
        vtk_to_numpy(data.GetPoints().GetData()),
        vtk_to_numpy(data.GetPolys().GetConnectivityArray()).reshape(-1, 3),
        {array.GetName(): vtk_to_numpy(array) for array in arrays},
    )


def corners_of(mesh):
    return mesh.points[mesh.triangles]


# ---- The water ----


@pytest.mark.quick_cases("0")
@pytest.mark.parametrize("shift", [0, 0.1, 0.17, 0.3, 0.45, 0.6, 0.65])
def test_still_water_is_flat_and_fills_its_tank_to_the_corners(tmp_path, shift):
    points = surface_of(tmp_path, lattice(20, 14, 8), [TANK], low=-9 - shift).reshape(-1, 3)
    top = points[(abs(points[:, :2] - [10, 7]) < [9.9, 6.9]).all(axis=1) & (points[:, 2] > 1), 2]
    assert np.ptp(top) < 0.002
    assert top.mean() == pytest.approx(8, abs=0.04)
    assert (points >= 0).all()
    assert (points[:, :2] <= [20, 14]).all()
    assert cKDTree(points).query(cuboid([0, 0, 0], [20, 14, 8]).reshape(-1, 3))[0].max() < 0.05


def forms():
    random, ball = np.random.default_rng(1), lattice(12, 12, 12) - 6
    turn = Rotation.from_euler("xy", [20, 30], degrees=True)
    return {
        "one": np.zeros((1, 3)),
        "eight": lattice(2, 2, 2),
        "drop": ball[np.linalg.norm(ball, axis=1) < 2.6],
        "sheet": turn.apply(lattice(30, 30, 1)),
        "torn sheet": 1.4 * turn.apply(lattice(20, 20, 1)),
        "thread": turn.apply(lattice(40, 1, 1)),
        "mist": random.uniform(0, 25, (2500, 3)),
        "foam": random.uniform(0, 15, (2500, 3)),
        "slab": lattice(30, 20) + random.uniform(-0.2, 0.2, (600, 2)),
        "flat mist": random.uniform(0, 60, (500, 2)),
    }


@pytest.mark.parametrize("name", forms())
def test_any_form_is_watertight_and_keeps_its_volume(tmp_path, name):
    surface_of(tmp_path, forms()[name])


def test_spray_keeps_its_own_volume_and_does_not_lift_the_pool(tmp_path):
    drops = lattice(4, 3, 20) * 4 + [0, 0, 10]
    corners = surface_of(tmp_path, np.vstack([lattice(20, 14, 4), drops]), [TANK])
    is_pool = corners[:, 0, 2] < 8
    assert corners[is_pool, :, 2].max() == pytest.approx(4, abs=0.04)
    assert volume(corners[~is_pool]) == pytest.approx(len(drops), rel=1e-3)


def test_drops_rest_on_walls_and_in_corners(tmp_path):
    drops = np.array([[5, 5, 0.1], [0.2, 9, 0.3], [0.1, 0.1, 0.1], [10, 13.8, 7]])
    points = surface_of(tmp_path, drops, [TANK]).reshape(-1, 3)
    assert (points >= 0).all()
    assert points[:, 1].max() == pytest.approx(13.97, abs=0.03)


def test_water_meets_a_round_pier(tmp_path):
    pier, places = (
        {"type": "cylinder", "from": [10, 7, 0], "to": [10, 7, 12], "radius": 3.4},
        lattice(20, 14, 8),
    )
    points = surface_of(tmp_path, places[np.hypot(*(places[:, :2] - [10, 7]).T) > 3.4], [TANK, pier])
    x, y, z = (points.reshape(-1, 3) - [10, 7, 0]).T
    assert np.hypot(x, y).min() > 3.39
    waterline = np.sort(np.arctan2(y, x)[(np.hypot(x, y) < 3.52) & (z > 7.7)])
    assert np.diff(waterline, append=waterline[0] + 2 * np.pi).max() * 3.4 < 1.5


@pytest.mark.parametrize("angle", [0, 31])
@pytest.mark.parametrize("kind", ["plate", "sheet"])
def test_water_does_not_show_through_a_thin_wall(tmp_path, kind, angle):
    wall = box([10, -1, -1], [10.01, 15, 12])
    if kind == "sheet":
        (tmp_path / "wall.stl").write_bytes(binary_stl(cuboid(wall["min"], wall["max"])[8:10]))
        wall = {"type": "mesh", "file": str(tmp_path / "wall.stl")}
    turn, keys = Rotation.from_euler("z", angle, degrees=True), {"rotate": [0, 0, angle]}
    places = np.vstack([lattice(10, 14, 8), [[9.9, 7, 11]]])
    corners = surface_of(tmp_path, turn.apply(places), [TANK | keys, wall | keys])
    assert turn.inv().apply(corners.reshape(-1, 3))[:, 0].max() == pytest.approx(9.997, abs=0.005)


def test_a_thin_wall_parts_two_levels_and_their_values(tmp_path):
    places = lattice(20, 14, 8)
    places = places[(places[:, 0] < 10) | (places[:, 2] < 3)]
    run = made_up(tmp_path, places, [TANK, box([9.99, 0, 0], [10.01, 14, 12])])
    mesh = surface.water_surface(run, run[0], {"side": places[:, 0] > 10})
    beyond = mesh.points[:, 0] > 10
    assert mesh.points[beyond, 2].max() == pytest.approx(3, abs=0.04)
    assert mesh.values["side"] == pytest.approx(beyond.astype(float), abs=1e-6)


def test_periodic_faces_cut_the_water_flat(tmp_path):
    boundary = ["periodic", "periodic", "remove"]
    corners = surface_of(tmp_path, lattice(20, 14, 5), [TANK], low=0, high=[20, 14, 20], boundary=boundary)
    assert np.linalg.norm(areas(corners), axis=1).sum() == pytest.approx(2 * (280 + 34 * 5), rel=0.01)


def test_far_flung_water_takes_little_memory(tmp_path):
    random = np.random.default_rng(2)
    clumps = (random.uniform(0, 2e4, (200, 1, 3)) + lattice(2, 2, 2)).reshape(-1, 3)
    run = made_up(tmp_path, np.vstack([clumps, random.uniform(0, 2e4, (5000, 3))]), boundary="open")
    find = surface.water_surface
    tracemalloc.start()
    mesh = find(run, run[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert volume(corners_of(mesh)) == pytest.approx(6600, rel=0.03)


def test_bodies_that_get_separate_grids_are_all_there(tmp_path, monkeypatch):
    monkeypatch.setattr("nbsim.surface.envelope.BLOCKS_IN_A_PORTION", 10)
    bodies = np.vstack([lattice(4, 4, 4) + np.array([(7 + k) * k, 0, 0]) for k in range(8)])
    points = surface_of(tmp_path, bodies).reshape(-1, 3)
    assert cKDTree(points).query(bodies)[0].max() < 2


def test_gas_is_left_out_and_a_group_can_be_chosen(tmp_path, capsys):
    places, groups = (
        lattice(20, 14, 12),
        [{"name": "water"}, {"name": "oil", "density": 800}, {"density": 1.2}],
    )
    made_up(tmp_path, places, [TANK], groups=groups, species=places[:, 2].astype(int) // 4)
    for words, span in (([], (0, 8)), (["--group", "oil"], (4, 8)), (["--group", 2], (8, 12))):
        heights = read_stl(write(tmp_path, "w.stl", *words))[..., 2]
        assert (heights.min(), heights.max()) == pytest.approx(span, abs=0.05)
    write(tmp_path, "w.stl", "--group", "wine", code=2)
    assert "no group 'wine' under particles; it has 'water', 'oil', 2" in capsys.readouterr().err


@pytest.mark.parametrize("ending", ["stl", "ply", "pvd"])
def test_no_water_gives_an_empty_file_and_a_warning(tmp_path, capsys, ending):
    made_up(tmp_path, np.empty((0, 3)), [TANK])
    path = write(tmp_path, f"w.{ending}")
    assert "warning: there is no water at time 0 s" in capsys.readouterr().err
    assert len(read_stl(path)) == 0 if ending == "stl" else path.exists()


def test_a_volume_that_cannot_be_met_is_warned_of(tmp_path, capsys):
    made_up(tmp_path, 0.5 * lattice(16, 16, 16))
    write(tmp_path)
    assert "warning: at time 0 s the particles are far from a spacing apart" in capsys.readouterr().err


# ---- Files ----


def test_ply_and_vtp_carry_speed_and_pressure(tmp_path):
    made_up(tmp_path, lattice(20, 14, 8), [TANK])
    points, triangles, values = read_with_vtk(write(tmp_path, "w.vtp"))
    assert volume(points[triangles]) == pytest.approx(2240, rel=0.03)
    assert values["speed"] == pytest.approx(5)
    assert values["pressure"] == pytest.approx(points[:, 2], abs=0.9)
    is_midway = abs(points[:, 2] - 4) < 2
    assert values["pressure"][is_midway] == pytest.approx(points[is_midway, 2], abs=0.3)

    path = write(tmp_path, "w.ply", "--values", "pressure", "velocity")
    assert np.array_equal(read_with_vtk(path)[1], triangles)
    header, body = path.read_bytes().split(b"end_header\n", 1)
    names = [line.split()[-1] for line in header.decode().splitlines() if line.startswith("property float")]
    rows = np.frombuffer(body, [(name, "<f4") for name in names], len(points))
    assert rows["z"] == pytest.approx(points[:, 2], abs=1e-5)
    assert np.array_equal(rows["pressure"], values["pressure"])
    assert rows["velocity_y"] == pytest.approx(4)


def test_map_coordinates_are_shifted_alike_in_all_files_and_that_is_said(tmp_path, capsys):
    corner = np.array([500123.4, 6200456.7, 30])
    low, high = corner.tolist(), (corner + 0.4).tolist()
    places, tank = corner + 0.02 * lattice(20, 20, 8), box(low, high, "tank")
    corners = surface_of(tmp_path, places, [tank], spacing=0.02, low=low, high=high)
    assert "measured from (500123.6, 6200456.9, 0)" in capsys.readouterr().err
    origin = np.array((tmp_path / "out/w.stl").read_bytes()[:80].split()[-3:], float)
    assert corners.min(axis=(0, 1)) + origin == pytest.approx(corner, abs=1e-3)
    walls = read_stl(tmp_path / "out/w_solids/solid_0.stl")
    assert walls.min(axis=(0, 1)) + origin == pytest.approx(corner - 0.06, abs=1e-5)
    assert read_with_vtk(write(tmp_path, "w.vtp"))[0].min(axis=0) == pytest.approx(corner, abs=1e-3)
    write(tmp_path, "w.stl", "--origin", 0, 0, 0)
    assert "warning: some water is so far from the origin" in capsys.readouterr().err


def test_points_that_float32_would_merge_stay_apart(tmp_path):
    surface_of(
        tmp_path, lattice(20, 14, 8) + 1e5, [box([1e5] * 3, [1e5 + 20, 1e5 + 14, 1e5 + 20], "tank")], high=2e5
    )


def test_names_are_safe_and_users_files_are_kept(tmp_path, capsys):
    (tmp_path / "pier.stl").write_bytes(pier := binary_stl(cuboid([30, 0, 0], [34, 4, 4])))
    (tmp_path / "mine.stl").write_text("mine")
    (tmp_path / "link.stl").symlink_to("pier.stl")
    shape = {"type": "mesh", "file": str(tmp_path / "pier.stl")}
    names = ['../../a"<b>', "Süd/.", "süd", "x" * 400]
    made_up(tmp_path, lattice(3, 3, 3), [{"name": name, "shape": shape} for name in names])
    write(tmp_path, "out/w&.pvd")
    parts = [each.get("file") for each in ElementTree.parse(tmp_path / "out/w&_solids.pvd").iter("DataSet")]
    assert parts == [f"w&_solids/solid_{name}.vtp" for name in ("0_a_b", "1_Süd", "2_süd", "3_" + "x" * 40)]
    assert all((tmp_path / "out" / part).exists() for part in parts)
    write(tmp_path, "out/w&.pvd")

    for name in ("pier.stl", "link.stl"):
        write(tmp_path, name, "--overwrite", code=2)
        assert "is an input of this run" in capsys.readouterr().err
    write(tmp_path, "mine.stl", code=2)
    assert ((tmp_path / "pier.stl").read_bytes(), (tmp_path / "mine.stl").read_text()) == (pier, "mine")
    assert not (tmp_path / "mine_solids").exists()
    assert len(read_stl(write(tmp_path, "mine.stl", "--overwrite"))) > 0


def test_bad_input_is_named(tmp_path, capsys):
    def refused(folder, *words):
        assert main([str(folder), "--output", str(tmp_path / "w.ply"), *words]) == 2
        return capsys.readouterr().err

    assert "is a run of agents" in refused(FIXTURES / "flock")
    assert "has no solids or lines" in refused(FIXTURES / "flock", "--only", "solids")
    assert "is a sweep" in refused(FIXTURES.parent / "sweep_1")
    assert "not the output folder" in refused(tmp_path)
    snapshot = made_up(tmp_path, lattice(3, 3, 3))[0].path
    assert "must end in .stl" in refused(tmp_path, "--output", str(tmp_path / "w.obj"))
    assert "has no array 'salt'" in refused(tmp_path, "--values", "salt")
    snapshot.write_bytes(snapshot.read_bytes()[:2000])
    assert "particles_000000.hdf' is damaged" in refused(tmp_path)
    snapshot.unlink()
    assert "has no snapshots" in refused(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["scenario.json"]


def test_a_missing_package_is_named():
    hide = "import sys; sys.modules['vtk'] = None; from nbsim.surface.__main__ import main; exit(main(['x']))"
    done = subprocess.run(
        [sys.executable, "-c", hide], cwd=ROOT / "src/python", capture_output=True, text=True
    )
    assert done.returncode == 3
    assert "pip install vtk" in done.stderr


# ---- Solids ----

TURNED = {"rotate": [20, 30, 40], "pivot": [1, 2, 3], "translate": [3, -2, 1]}
BORE = {"type": "cylinder", "from": [4, 3, 0], "to": [4, 3, 5], "radius": 2}
SHAPES = {
    "box": (box([0, 0, 0], [8, 6, 5], **TURNED), 240),
    "tank": (box([0, 0, 0], [8, 6, 5], "tank", lid=True), 14 * 12 * 11 - 240),
    "sphere": ({"type": "sphere", "center": [1, 2, 9], "radius": 3, **TURNED}, 36 * np.pi),
    "cylinder": ({"type": "cylinder", "from": [1, 2, 3], "to": [3, -1, -3], "radius": 2}, 28 * np.pi),
    "bored": (
        box([0, 0, 0], [8, 6, 5], subtract=[BORE | {"from": [4, 3, -1], "to": [4, 3, 6]}]),
        240 - 20 * np.pi,
    ),
    "polygon": ({"type": "polygon", "points": [[0, 0], [0, 6], [2, 2], [8, 0]], "rotate": 30}, 14),
    "bar": ({"type": "cylinder", "from": [0, 0], "to": [3, 4], "radius": 1, "translate": [1, 2]}, 10),
    "ring": (
        box([0, 0], [8, 6], subtract=[{"type": "sphere", "center": [4, 3], "radius": 2}]),
        48 - 4 * np.pi,
    ),
}


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_has_its_volume_and_lies_where_the_simulation_has_it(tmp_path, name):
    shape, expected = SHAPES[name]
    dimensions = 2 if name in ("polygon", "bar", "ring") else 3
    run = made_up(tmp_path, np.empty((0, dimensions)), [shape], low=-30, high=30)
    corners = read_stl(write(tmp_path, "w.stl", "--only", "solids").parent / "w_solids/solid_0.stl")
    assert_watertight(corners)
    assert volume(corners) == pytest.approx(expected, rel=0.01)
    loaded = Scenario(
        run.scenario | {"particles": [{"positions": [[25] * dimensions]}], "time": {"steps": 1}}
    )
    distances = loaded.solid_distances(
        (0.999 * corners + 0.001 * corners.mean(axis=1)[:, None])[..., :dimensions]
    )
    assert abs(distances).max() < 0.01


def test_a_long_flume_keeps_its_thin_walls(tmp_path):
    shape = box([0, 0, 0], [1e5, 2, 2], subtract=[box([0.01, 0.01, 0.01], [1e5 - 0.01, 1.99, 3])])
    run = made_up(tmp_path, np.empty((0, 3)), [shape], high=2e5)
    assert volume(corners_of(surface.Solids(run).at(run[0])[0])) == pytest.approx(5980, rel=0.02)


def test_a_mesh_keeps_its_own_triangles_and_takes_cuts(tmp_path):
    own = shuffled(revolved([(0, 0), (50, 0), (50, 80), (0, 80)], facets=700), 1)
    (tmp_path / "own.stl").write_bytes(binary_stl(own))
    (tmp_path / "block.stl").write_bytes(binary_stl(block := cuboid([0, 0, 0], [8, 6, 5])))
    (tmp_path / "mixed.stl").write_bytes(binary_stl(shuffled(block, 2)))
    shapes = [{"file": "own.stl", "scale": 0.1, "translate": [1, 2, 3]}]
    shapes += [{"file": name, "subtract": [BORE]} for name in ("block.stl", "mixed.stl")]
    shapes = [shape | {"type": "mesh", "file": str(tmp_path / shape["file"])} for shape in shapes]
    run = made_up(tmp_path, np.empty((0, 3)), shapes)
    whole, *bored = map(corners_of, surface.Solids(run).at(run[0]))
    assert np.sort(whole, axis=1) == pytest.approx(np.sort(0.1 * own + [1, 2, 3], axis=1))
    assert_watertight(whole)
    assert volume(whole) == pytest.approx(200 * np.pi, rel=0.001)
    for corners in bored:
        assert_watertight(corners)
        assert volume(corners) == pytest.approx(240 - 20 * np.pi, rel=0.001)


def test_land_is_a_closed_block(nbsim):
    (nbsim.folder / "map.csv").write_text("\n".join(",".join(str(5 + x) for x in range(6)) for _ in range(4)))
    land = {"type": "heightmap", "file": str(nbsim.folder / "map.csv"), "cell": 2}
    run = made_up(nbsim.folder, np.empty((0, 3)), [land], low=0, high=[12, 8, 20])
    corners = corners_of(surface.Solids(run).at(run[0])[0])
    assert_watertight(corners)
    assert volume(corners) == pytest.approx(12 * 8 * (7.5 - corners[..., 2].min()))

    with h5py.File(path := FIXTURES.parent / "terrain_1/terrain.hdf") as file:
        solid = file["grid/material"][:] > 0
    land = {"type": "terrain", "file": str(path), "voxel": 2}
    run = made_up(nbsim.folder, np.empty((0, 3)), [land], low=0, high=2 * np.array(solid.shape[::-1]))
    assert volume(corners_of(surface.Solids(run).at(run[0])[0])) == pytest.approx(8 * solid.sum())


def assert_lined_by_their_particles(run, index):
    """But for the tank, each solid's wall particles lie in its mesh, by VTK's measure, and span it."""
    from vtkmodules.vtkFiltersCore import vtkImplicitPolyDataDistance

    walls, spacing = read_snapshot(run.solids.at(run[index].time).path), run.scenario["model"]["spacing"]
    for species, mesh in enumerate(surface.Solids(run).at(run[index])[1:], 1):
        own, distance = walls.position[walls.species == species], vtkImplicitPolyDataDistance()
        distance.SetInput(mesh.polydata())
        assert max(distance.EvaluateFunction([*point, 0][:3]) for point in own) < 0.3 * spacing
        assert np.ptp(own, axis=0) == pytest.approx(
            np.ptp(mesh.points, axis=0)[: own.shape[1]], abs=2 * spacing
        )


@pytest.mark.parametrize("name", sorted(path.name for path in FIXTURES.iterdir() if path.name != "flock"))
def test_released_runs_have_surfaces(tmp_path, name):
    run = package.open(shutil.copytree(FIXTURES / name, tmp_path / name))
    corners = read_stl(write(run.folder))
    assert_watertight(corners)
    count = np.sum(run[-1].species == 0) if name == "gas" else len(run[-1].id)
    assert volume(corners) == pytest.approx(count * run.scenario["model"]["spacing"] ** 3, rel=0.03)
    if run.solids:
        assert_lined_by_their_particles(run, -1)


def test_an_old_snapshot_takes_its_pose_from_the_motion():
    run = package.open(FIXTURES / "water")
    first, last = (surface.Solids(run).at(snapshot)[1].points for snapshot in run)
    shift = 0.05 * np.sin(2 * np.pi * run[1].time / 0.8)
    assert shift > 0.001
    assert last == pytest.approx(first + np.array([shift, 0, 0]))


def test_elastic_solids_and_lines_are_where_their_files_have_them():
    run = package.open(FIXTURES / "elastic")
    cells = run.elastic[-1]
    for index, mesh in list(enumerate(surface.Solids(run).at(run[-1])))[1:]:
        assert_watertight(corners_of(mesh))
        nodes = cells.position[cells.nodes[cells.solid == index]].reshape(-1, 2)
        assert cKDTree(nodes).query(mesh.points[:, :2])[0].max() == 0
        assert 0 < mesh.values["von_mises"].max() <= cells.von_mises[cells.solid == index].max()

    run = package.open(FIXTURES / "harbor")
    (mesh,), (keys,), nodes = surface.line_meshes(run, run[-1]), run.scenario["lines"], run.lines[-1]
    assert_watertight(corners_of(mesh))
    gaps, nearest = cKDTree(np.pad(nodes.position, [(0, 0), (0, 1)])).query(mesh.points)
    assert gaps == pytest.approx(keys["diameter"] / 2, rel=1e-3)
    assert mesh.values["tension"] == pytest.approx(nodes.tension[nearest], rel=1e-6)


def test_the_solids_of_agents_move_in_new_and_old_snapshots(nbsim):
    motion = {"type": "constant", "velocity": [1, 0], "angular_velocity": 90}
    scenario = {
        "domain": {"min": [0, 0], "max": [20, 20]},
        "model": {"type": "boids", "radius": 1},
        "particles": [{"count": 10}],
        "solids": [{"shape": box([4, 9], [10, 11]), "motion": motion}],
        "time": {"end": 1, "dt": 0.05},
    }
    folder = nbsim.run(scenario).folder
    for _ in range(2):
        write(folder, "a.stl", "--only", "solids")
        points = read_stl(folder / "a_solids/solid_0.stl").reshape(-1, 3)[:, :2]
        assert [*points.min(axis=0), *points.max(axis=0)] == pytest.approx([7, 7, 9, 13], abs=1e-5)
        with h5py.File(package.open(folder)[-1].path, "r+") as file:
            file.pop("solids", None)
            file.attrs.pop("domain_min", None)


# ---- A real splash ----


@pytest.fixture(scope="module")
def splash(tmp_path_factory):
    nbsim = Nbsim(tmp_path_factory.mktemp("splash"))
    (nbsim.folder / "cup.stl").write_bytes(binary_stl(cup()))
    scenario = water([([0, 0, 0], [0.16, 0.24, 0.3])], [0.7, 0.24, 0.5], end=0.6, interval=0.15, spacing=0.02)
    scenario["solids"] += [
        {"name": "cup", "shape": {"type": "mesh", "file": "cup.stl", "translate": [0.55, 0.12, 0.03]}},
        {"name": "raft", "shape": box([0.25, 0.04, 0], [0.35, 0.12, 0.06]), "free": True, "density": 400},
    ]
    return nbsim.run(scenario)


def test_a_splash_is_a_watertight_series_with_its_solids_in_their_poses(splash):
    run = package.open(splash.copy().folder)
    (run.folder / "summary.json").unlink()  # as after a kill
    (run.folder / "particles.hdf.series").unlink()
    (run.folder / "particles_000005.hdf.partial").write_text("cut short")
    write(run.folder, "out/w.stl", "--time", "all")
    listed = json.loads((run.folder / "out/w.stl.series").read_text())["files"]
    for entry, snapshot in zip(listed, splash.snapshots, strict=True):
        corners = read_stl(run.folder / "out" / entry["name"])
        assert_watertight(corners)
        assert entry["time"] == snapshot.time
        assert volume(corners) == pytest.approx(len(snapshot.id) * 0.02**3, rel=0.03)
    assert (
        write(run.folder, "one.stl", "--time", 0.31).read_bytes()
        == (run.folder / "out/w_000002.stl").read_bytes()
    )
    assert len(read_stl(run.folder / "out/w_solids/solid_1_cup.stl")) == len(cup())
    first, last = (read_stl(run.folder / f"out/w_solids/solid_2_raft_00000{k}.stl") for k in (0, 4))
    assert np.linalg.norm(last - first, axis=2).min() > 0.04
    assert_lined_by_their_particles(run, -1)


def test_a_mesh_file_that_has_gone_is_named_and_can_be_put_back(splash, capsys):
    folder = splash.copy().folder
    scenario = json.loads((folder / "scenario.json").read_text())
    scenario["solids"][1]["shape"]["file"] = str(folder / "gone/cup.stl")
    (folder / "scenario.json").write_text(json.dumps(scenario))
    assert volume(read_stl(write(folder))) == pytest.approx(len(splash.last.id) * 0.02**3, rel=0.03)
    said = capsys.readouterr().err
    assert "warning: the solid 'cup' is shown roughly" in said
    assert "gone/cup.stl" in said
    assert volume(read_stl(folder / "out/w_solids/solid_1_cup.stl")) == pytest.approx(volume(cup()), rel=0.3)
    (folder / "cup.stl").write_bytes(binary_stl(cup()))
    write(folder)
    assert "warning" not in capsys.readouterr().err
    assert len(read_stl(folder / "out/w_solids/solid_1_cup.stl")) == len(cup())


def test_a_mesh_file_that_was_edited_is_not_shown_as_the_runs(splash, capsys):
    folder = splash.copy().folder
    scenario = json.loads((folder / "scenario.json").read_text())
    edited = folder / "work/cup.stl"
    edited.parent.mkdir()
    edited.write_bytes(binary_stl(2 * cup()))
    scenario["solids"][1]["shape"]["file"] = str(edited)
    (folder / "scenario.json").write_text(json.dumps(scenario))

    def share_and_message():
        write(folder, "out/w.stl", "--only", "solids")
        return volume(read_stl(folder / "out/w_solids/solid_1_cup.stl")) / volume(
            cup()
        ), capsys.readouterr().err

    share, said = share_and_message()
    assert (share, "cup.stl' has changed since the run" in said) == (pytest.approx(1, rel=0.3), True)
    (folder / "cup.stl").write_bytes(binary_stl(cup()))
    share, said = share_and_message()
    assert (share, "warning" in said) == (pytest.approx(1, rel=1e-4), False)
    (folder / "checkpoint.hdf").unlink()
    os.utime(folder / "scenario.json", (0, 0))
    assert "may not be what the run used" in share_and_message()[1]


def test_a_shorter_series_leaves_no_frame_of_the_longer(splash):
    folder = splash.copy().folder
    write(folder, "out/w.stl", "--time", "all")
    (folder / "out/w_000009.stl").write_text("mine")
    write(folder, "out/w.stl", "--time", "all", "--every", 3)
    assert sorted(path.name for path in folder.glob("out/**/*_0000*")) == [
        *(f"solid_2_raft_00000{k}.stl" for k in (0, 3)),
        *(f"w_00000{k}.stl" for k in (0, 3, 9)),
    ]


LOOK = """
import json, sys
from paraview import simple
reader, seen = simple.OpenDataFile(sys.argv[1]), []
for time in reader.TimestepValues:
    reader.UpdatePipeline(time)
    seen.append([time, reader.GetDataInformation().GetNumberOfCells(), sorted(reader.PointData.keys())])
print(json.dumps(seen))
"""


@pytest.mark.slow
def test_paraview_opens_the_series(splash):
    def look_at(name):
        said = subprocess.check_output(["/usr/bin/python3", "-c", LOOK, folder / name], text=True)
        return json.loads(said.splitlines()[-1])

    folder = splash.copy().folder
    for name in ("w.pvd", "w.stl", "w.ply"):
        write(folder, name, "--time", "all")
    counts = [len(read_stl(path)) for path in sorted(folder.glob("w_0*.stl"))]
    times = pytest.approx([snapshot.time for snapshot in splash.snapshots])
    for name in ("w.pvd", "w.stl.series", "w.ply.series"):
        assert [row[0] for row in look_at(name)] == times
        assert [row[1] for row in look_at(name)] == counts
    assert look_at("w.pvd")[-1][2] == ["pressure", "speed"]
    assert [row[1] for row in look_at("w_solids.pvd")] == [28 + len(cup()) + 12] * 5
