"""Terrains and height maps as solids."""

import re

import h5py
import numpy as np
import pytest
from harness import ROOT, box
from scipy import ndimage
from test_terrain import make, voxels_of

G = 9.81
KEYS = {"size": [24, 20, 20], "seed": 2, "relief": {"valley": 6}, "caves": {"entrances": 0.5, "roof": 1}}


def on_land(shape, high, *groups, low=(0, 0, 0), spacing=0.5, end=0):
    return {
        "domain": {"min": list(low), "max": list(high)},
        "model": {"type": "sph", "spacing": spacing},
        "particles": [{"shape": group} for group in groups],
        "solids": [{"name": "land", "shape": shape}],
        "time": {"end": end},
        "output": {"interval": 0.25},
    } | ({} if groups else {"particles": [{"positions": [list(high)]}]})


def count_in_rock(result, solid):
    points = np.concatenate([snapshot.position for snapshot in result.snapshots])
    x, y, z = points[((points > 0) & (points < solid.shape[::-1])).all(axis=1)].astype(int).T
    return solid[z, y, x].sum()


@pytest.mark.sanitized
def test_only_a_shell_becomes_wall_particles_however_the_terrain_is_given(nbsim):
    made = make(nbsim, KEYS)
    shapes = [KEYS, {"file": str(made.folder / "terrain.hdf")}, {"file": f"{made.folder}.json"}]
    walls = [nbsim.run(on_land({"type": "terrain"} | shape, [24, 20, 24])).solids for shape in shapes]
    assert all(np.array_equal(other.position, walls[0].position) for other in walls[1:])

    solid = np.pad(voxels_of(made) > 0, ((0, 4), (0, 0), (0, 0))).repeat(2, 0).repeat(2, 1).repeat(2, 2)
    depth = ndimage.distance_transform_edt(solid)
    lined = np.zeros_like(solid)
    x, y, z = (
        (2 * walls[0].position[((walls[0].position > 0) & (walls[0].position < [24, 20, 24])).all(axis=1)])
        .astype(int)
        .T
    )
    lined[z, y, x] = True
    assert lined[solid & (depth <= 3)].all()
    assert not lined[~solid | (depth > 4)].any()
    assert (solid & ~lined).sum() > 1000


@pytest.mark.quick
def test_a_terrain_file_of_format_1_still_opens(nbsim):
    old = {"type": "terrain", "file": str(ROOT / "tests/fixtures/terrain_1/terrain.hdf")}
    anew = {"type": "terrain", "size": [12, 10, 14], "voxel": 0.5, "seed": 5}
    walls = [nbsim.run(on_land(shape, [6, 5, 8])).solids.position for shape in (old, anew)]
    assert np.array_equal(*walls)


def test_a_flood_never_enters_the_rock_and_skipping_dry_walls_changes_no_bit(nbsim, loops):
    solid = voxels_of(make(nbsim, KEYS)) > 0
    scenario = on_land({"type": "terrain"} | KEYS, [24, 20, 24], box([9, 7, 17], [14, 12, 21]), end=2)
    scenario["solids"][0]["slip"] = "none"
    scenario["probes"] = [{"name": "load", "type": "force", "solid": "land"}]
    result = nbsim.run(scenario, loops=loops)
    assert len(result.solids.id) > 4096 + len(result.last.id), "so many that dry ones are skipped"
    assert count_in_rock(result, solid) == 0
    assert result.last.position[:, 2].mean() < 10
    walking = nbsim.run(scenario, "neighbors.skin=0", "time.end=1.25", loops=loops)
    assert walking.files[-1].read_bytes() == result.files[5].read_bytes()
    assert np.array_equal(
        walking.probes["load_z"][:-1], result.probes["load_z"][: len(walking.probes["time"]) - 1]
    )


def write_esri(path, heights, cell=1.0, corner=(0, 0), no_data=-1):
    header = f"ncols {heights.shape[1]}\nnrows {len(heights)}\nxllcorner {corner[0]}\nyllcorner {corner[1]}\n"
    header += f"cellsize {cell}\nNODATA_value {no_data}"
    np.savetxt(path, np.nan_to_num(heights[::-1], nan=no_data), "%.4f", header=header, comments="")
    return {"type": "heightmap", "file": str(path)}


def bowl():
    y, x = np.indices((14, 16)) + 0.5
    return 1 + ((x - 8) ** 2 + (y - 7) ** 2) / 9 + 0.2 * np.sin(x) * np.cos(2 * y)


@pytest.mark.parametrize("kind", ["heightmap", "terrain"])
def test_a_lake_stays_at_rest_in_map_coordinates(nbsim, kind):
    origin = np.array([512000, 5403000, 0])
    shape = write_esri(nbsim.folder / "bowl.asc", bowl(), corner=origin)
    if kind == "terrain":
        with h5py.File(nbsim.folder / "own.hdf", "w") as file:
            file["grid/material"] = np.arange(8)[:, None, None] < bowl() - 0.5
        shape = {"type": "terrain", "file": "own.hdf", "translate": origin}
    lake = {"type": "fill", "from": origin + np.array([8, 7, 3]), "level": 4}
    result = nbsim.run(on_land(shape, origin + np.array([16, 14, 8]), lake, low=origin, spacing=1 / 3, end=8))
    first, last = result.first, result.last
    assert len(last.id) == len(first.id) > 2500
    assert last.position[:, 2].mean() == pytest.approx(first.position[:, 2].mean(), abs=0.02)
    speeds = np.linalg.norm(last.velocity, axis=1) / np.sqrt(G * 3)
    assert np.sqrt((speeds**2).mean()) < 0.002
    assert speeds.max() < 0.02
    assert np.sqrt(np.mean((last.pressure / (1000 * G) - (4 - last.position[:, 2])) ** 2)) < 0.02 * 3


def test_boids_steer_through_caves(nbsim):
    solid = voxels_of(make(nbsim, KEYS)) > 0
    scenario = {
        "domain": {"min": [0, 0, 0], "max": [24, 20, 24]},
        "model": {"type": "boids", "radius": 1.5, "min_speed": 2, "max_speed": 4},
        "particles": [{"count": 300, "speed": 3}],
        "solids": [{"shape": {"type": "terrain"} | KEYS}],
        "time": {"end": 6, "dt": 0.02},
        "output": {"every": 5},
    }
    steering, blind = nbsim.run(scenario), nbsim.run(scenario, "model.avoidance=0")
    assert count_in_rock(steering, solid) == count_in_rock(blind, solid) == 0

    def touching(result):
        points = np.concatenate([snapshot.position for snapshot in result.snapshots[10:]])
        steps = 0.1 * np.vstack([np.eye(3), -np.eye(3)])
        return sum(
            solid[tuple(np.clip(points + step, 0, [23, 19, 19]).astype(int).T[::-1])].sum() for step in steps
        )

    assert touching(steering) < touching(blind) / 5


# ---- Height maps ----

HILL = np.array([[2, 2.5, 3, 3.5, 3], [2.25, 3, 4.5, 4, 3], [2, 2.75, 3, 3.25, 2.5], [1.5, 2, 2.25, 2, 2]])


def walls_of(nbsim, shape):
    return nbsim.run(on_land(shape, [10, 8, 8])).solids


def rows(separator, line_end="\n"):
    return "".join(separator.join(map(str, row)) + line_end for row in HILL[::-1])


def points(header, form):
    cells = [form.format(x=2 * x + 1, y=2 * y + 1, z=z) for (y, x), z in np.ndenumerate(HILL)]
    return header + "\n".join(cells[::-1])


@pytest.mark.quick
@pytest.mark.sanitized
def test_the_ground_is_where_the_map_says(nbsim):
    y, x = np.indices((8, 10)) + 0.5
    walls = walls_of(nbsim, write_esri(nbsim.folder / "plane.asc", 2 + 0.3 * x + 0.1 * y))
    x, y, z = walls.position.T
    inner = (x > 2) & (x < 8) & (y > 2) & (y < 6)
    depth = (2 + 0.3 * x + 0.1 * y - z)[inner] / np.sqrt(1.1)
    assert 0 < depth.min() < depth.max() <= 1.5
    assert walls.volume_share[inner].sum() / 8 == pytest.approx(24 * 1.5 * np.sqrt(1.1), rel=0.02)


SAVED = {
    "centers, in capitals": (
        "NCOLS 5\r\nNROWS 4\r\nXLLCENTER 1\r\nYLLCENTER 1\r\nCELLSIZE 2\r\n" + rows(" ", " \r\n"),
        None,
    ),
    "rows that wrap": ("ncols 5\nnrows 4\nxllcorner 0\nyllcorner 0\ndx 2\ndy 2\n" + rows("\n"), None),
    "decimal commas": (
        "ncols 5\nnrows 4\nxllcorner 0,0\nyllcorner 0\ncellsize 2,0\n" + rows("\t").replace(".", ","),
        None,
    ),
    "a table": ("\ufeff# heights\n" + rows(", ") + "\n", 2),
    "a table with semicolons": (rows(";", "\r\n").replace(".", ","), 2),
    "decimal commas in quotes": (re.sub(r"(\d)\.(\d+)", r'"\1,\2"', rows(",")), 2),
    "a padded table": (rows(",", ",,\n"), 2),
    "columns": (points("Elevation,Easting,Northing\n", "{z},{x},{y}"), None),
    "bare columns": (points("", "{x} {y} {z}"), None),
}


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize("way", SAVED)
def test_a_map_gives_the_same_ground_however_it_is_saved(nbsim, way):
    text, cell = SAVED[way]
    (nbsim.folder / "map.txt").write_bytes(text.encode())
    shape = {"type": "heightmap", "file": "map.txt"} | ({"cell": cell} if cell else {})
    clean = walls_of(nbsim, write_esri(nbsim.folder / "clean.asc", HILL, 2))
    assert np.array_equal(walls_of(nbsim, shape).position, clean.position)


@pytest.mark.parametrize(("no_data", "height"), [("fill", 2), ("wall", None), ("hole", np.nan)])
def test_cells_without_data(nbsim, no_data, height):
    heights = np.full((8, 10), 2.0)
    heights[2:6, 3:7] = np.nan
    shape = write_esri(nbsim.folder / "gaps.asc", heights) | {"no_data": no_data}
    result = nbsim.run(
        on_land(shape, [10, 8, 8], box([4.5, 3.5, 4], [5.5, 4.5, 5]), end=1.5), "model.sound_speed=100"
    )
    assert "16 have no data" in result.err
    assert len(result.first.id) == (0 if height is None else 8)
    assert len(result.last.id) == (8 if height == 2 else 0)
    assert (result.last.position[:, 2] > 2).all()


@pytest.mark.quick
@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("2,,2\n2,2,NA\n", {"cell": 4}),
        ("x,y,z\n2,2,2\n6,2,\n2,6,#N/A\n6,6,2\n", {}),
        (
            "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 4\nnodata_value -999.9\n"
            + "2 -999.90002441\n" * 2,
            {},
        ),
    ],
)
def test_the_ways_to_say_that_a_cell_has_no_data(nbsim, text, keys):
    (nbsim.folder / "map.csv").write_text(text)
    result = nbsim.run(on_land({"type": "heightmap", "file": "map.csv"} | keys, [10, 8, 8]))
    assert "heights from 2 to 2 m; 2 have no data" in result.err


def test_a_cliff_at_a_periodic_seam_does_not_leak(nbsim):
    solid = np.arange(8)[:, None, None] < np.tile(np.arange(10) // 2 + 1, (6, 1))
    with h5py.File(nbsim.folder / "ramp.hdf", "w") as file:
        file["grid/material"] = solid
    scenario = on_land({"type": "terrain", "file": "ramp.hdf"}, [10, 6, 9], box([3, 0, 5], [8, 6, 7]), end=2)
    scenario["domain"]["boundary"] = ["periodic", "periodic", "remove"]
    assert count_in_rock(nbsim.run(scenario), solid) == 0
    assert "where the period is 9" in nbsim.refuses(scenario, "domain.max.0=9")


ESRI = "ncols 3\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n"


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("text", "keys", "words"),
    [
        (ESRI + "1 2 3\n1 2\n", {}, "it is ragged: line 7 has 2 values, and ncols is 3"),
        (ESRI + "1 2 3 4\n1 2\n", {}, "it is ragged: line 6 has 4 values"),
        (ESRI + "1 2 3\n", {}, "3 values in 1 rows, but nrows is 2"),
        (ESRI + "1 2 3\n1 x 3\n", {}, 'line 7, value 2, is "x"'),
        (ESRI.replace("cellsize 1", "") + "1 2 3\n1 2 3\n", {}, "its header needs cellsize"),
        (ESRI.replace("3", "900000").replace("2", "900000"), {}, "the limit is 1073741824 in all"),
        (ESRI.replace("xllcorner 0", "xllcorner 4e5") + "1 2 3\n1 2 3\n", {}, "in the map's coordinates"),
        (ESRI.replace("cellsize 1", "cellsize 0.0003") + "1 2 3\n1 2 3\n", {}, "looks like degrees"),
        (ESRI + "-9999 nan -9999\n" * 2, {}, "has data"),
        ("1,2,3,4\n1,2,3\n", {"cell": 1}, "it is ragged: line 2 has 3 values, and the first row 4"),
        ("1,2,3,4\n1,2,3,4\n", {}, "If it is a table of heights, give the shape a cell"),
        (",0,1,2\n0,5.5,5,5\n1,5,5,5\n", {"cell": 1}, "it has numbered rows or columns"),
        ("0,5.5,5\n1,5,5\n2,5,5\n", {"cell": 1}, "it has numbered rows or columns"),
        ('900,"1,500"\n900,900\n', {"cell": 1}, 'value 2, is "1,500", which is ambiguous'),
        ("1,2\n,\n", {"cell": 1}, "its last row is empty, which is ambiguous"),
        (points("", "{x} {y} {z}"), {"cell": 1}, "look like x, y and z"),
        (ESRI + "1 2\n" * 3, {}, "seem to be swapped"),
        (ESRI + "400 401 402\n" * 2, {}, "the whole domain is underground"),
        (points("x,y,z [ft]\n", "{x},{y},{z}"), {"height_scale": 0.3048}, "a second time"),
        ("II*\0\x08\0\0\0", {}, "cut short or damaged"),
        ("x,y,z\n0,0,1\n1,0,1\n0.37,1,1\n", {}, "not on a regular grid"),
    ],
)
def test_a_wrong_map_is_named(nbsim, text, keys, words):
    (nbsim.folder / "map.txt").write_text(text)
    message = nbsim.refuses(on_land({"type": "heightmap", "file": "map.txt"} | keys, [10, 8, 8]))
    assert words in message
    assert "solids.0.shape" in message
