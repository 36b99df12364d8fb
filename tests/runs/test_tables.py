"""No column of a table is dropped or given another meaning, and a table acts only while it lasts."""

import json
import shutil

import h5py
import numpy as np
import pytest
from harness import ROOT, box, drifters, read_snapshot, read_table
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

pytestmark = pytest.mark.sanitized


def save(nbsim, text, name="table.csv"):
    (nbsim.folder / name).write_text(text)
    return name


def table(nbsim, text, columns=None, name="table.csv"):
    return {"type": "table", "file": save(nbsim, text, name)} | ({"columns": columns} if columns else {})


def blocks(motions, dimensions=2, end=1):
    """Dry blocks around the origin's side, a meter apart."""
    corners = [np.eye(dimensions)[0] * k for k in range(len(motions))]
    return {
        "domain": {"min": [-2] * dimensions, "max": [len(motions) + 2] + [2] * (dimensions - 1)},
        "model": {"type": "sph", "spacing": 0.1, "sound_speed": 4},
        "particles": [],
        "solids": [
            {"name": f"s{k}", "shape": box(corner - 0.1, corner + 0.1), "motion": motion}
            for k, (corner, motion) in enumerate(zip(corners, motions, strict=True))
        ],
        "time": {"end": end},
    }


def assert_moved(result, k, shift, angles):
    first, last = result.solids, read_snapshot(max(result.folder.glob("solids_*.hdf")))
    before, after = first.position[first.species == k], last.position[last.species == k]
    dimensions = before.shape[1]
    center = np.eye(dimensions)[0] * k
    turn = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()[:dimensions, :dimensions]
    assert len(before)
    assert after == pytest.approx((before - center) @ turn.T + center + shift, abs=1e-5), k


# ---- Motions ----

SIX = "time [s];surge [m];sway [m];heave [m];roll [deg];pitch [deg];yaw [deg]\n0;0;0;0;0;0;0\n"
FLAT = [
    ("#Time;Surge;Pitch\n0;0;0\n1;0.1;5\n", None, [0.1, 0], 5),
    ("# t sway heave roll\n0 0 0 0\n1 0.1 0.2 5\n", None, [0.1, 0.2], 5),
    (SIX + "1;0.1;0;0.2;0;5;0\n", None, [0.1, 0.2], 5),
    (SIX + "1;0;0.1;0.2;5;0;0\n", None, [0.1, 0.2], 5),
    ("time,x,y,z\n0,0,0,0\n1,0.1,0,0.2\n", None, [0.1, 0.2], 0),
    ('"#Time";"Surge"\n"0";"0"\n"1";"0,1"\n', None, [0.1, 0], 0),
    ("#Time;Degrees\n0;0\n1;5\n", None, [0, 0], 5),
    (f"Seconds,Radians\n0,0\n1,{np.pi / 36}\n", None, [0, 0], 5),
    ("# time x angle\n# ms mm deg\n0 0 0\n1000 100 5\n", None, [0.1, 0], 5),
    ("0 0\n1 5\n", ["time", "angle"], [0, 0], 5),
    (
        "#Zeit;Nr;Weg (cm);Hub\n0;7;0;0\n1000;8;10;200\n",
        ["time [ms]", "skip", "x", "-y [mm]"],
        [0.1, -0.2],
        0,
    ),
    ("time,y\n0,0\n1,0.1\n", ["time", "x"], [0.1, 0], 0),
    ('"time" "x"\n"1" 0 0\n"2" 1 0.1\n', None, [0.1, 0], 0),
    ("time,x\n0.5,3\n1,3.1\n", None, [0.1, 0], 0),
]


@pytest.mark.quick
def test_motions_in_2d(nbsim):
    result = nbsim.run(blocks([table(nbsim, *case[:2], f"{k}.csv") for k, case in enumerate(FLAT)]))
    for k, (_, _, shift, angle) in enumerate(FLAT):
        assert_moved(result, k, shift, [0, 0, angle])
    assert "warning" not in result.err
    assert '"Time" as time [s], "Surge" as x [m], "Pitch" as angle [deg]' in result.err
    assert "from line 1 gives column 1 as time [s], column 2 as angle [deg]" in result.err
    assert '"Hub" as -y [mm]; it has columns that are not used: "Nr"' in result.err
    resolved = json.loads((result.folder / "scenario.json").read_text())
    assert resolved["solids"][10]["motion"]["columns"] == FLAT[10][1]


def test_motions_in_3d(nbsim):
    texts = [SIX + "1;0.1;0.2;0.3;10;20;30\n", "#Time;Surge;Pitch\n0;0;0\n1;0.1;5\n"]
    result = nbsim.run(blocks([table(nbsim, text, None, f"{k}.csv") for k, text in enumerate(texts)], 3))
    assert_moved(result, 0, [0.1, 0.2, 0.3], [10, 20, 30])
    assert_moved(result, 1, [0.1, 0, 0], [0, 5, 0])


@pytest.mark.quick
@pytest.mark.parametrize(
    ("text", "columns", "expected"),
    [
        ("0,0\n1,5\n", None, '"columns": ["time", "angle"]'),
        ("#Time;Travel;Tilt\n0;0;0\n1;0.1;5\n", None, 'not known: "Travel", "Tilt"'),
        ("# time travel tilt\n0 0 0\n1 0.1 5\n", None, 'not known: "travel", "tilt"'),
        ("#Zeit;Weg;Winkel\n0 0 0\n1 0.1 5\n", None, '"Zeit", "Weg", "Winkel"'),
        ("Zeit;Weg;Winkel\n0 0 0\n1 0.1 5\n", None, '"Zeit", "Weg", "Winkel"'),
        ("# angles in radians\ntime,angle\n0,0\n1,1\n", None, "it mentions units"),
        ("time,surge,sway\n0,0,0\n1,1,1\n", None, '"surge" and "sway"'),
        ("0,0,0\n1,1,1\n", ["time", "x"], "has 3 columns, but columns names 2"),
        ("0,0\n1,1\n", ["time", "angel"], 'columns has "angel"'),
        ("0,0,0\n1,1,1\n", ["time", "x", "surge"], "names x twice"),
        ("0,0\n1,1\n", ["time", "skip"], "there is only the time"),
        ("t,Tilt [deg]\n0,0\n1,1\n", ["time", "x"], 'gives x in the unit "deg"'),
        ("0,0\n1,1\n", "time,x", "expected a list"),
    ],
)
def test_motions_that_cannot_be_told(nbsim, text, columns, expected):
    assert expected in nbsim.refuses(blocks([table(nbsim, text, columns)]))


@pytest.mark.parametrize(
    ("times", "keys", "time", "expected"),
    [
        ((1767000000, 1767000000.01), {}, {"end": 1}, "all lie after the run's end, at 1 s"),
        ((1767000000, 1767000000.01), {}, {"steps": 5}, "all lie after the run's end"),
        ((0.5, 2), {"start": 0.6}, {"end": 1}, "all lie after the run's end"),
        ((0.5, 2), {"stop": 0.4}, {"end": 1}, "all lie after its stop"),
        ((-2, -1), {}, {"end": 1}, "all lie before the run"),
        ((0, 1), {"start": 5}, {"end": 1}, None),
    ],
)
def test_a_table_that_the_run_never_comes_to(nbsim, times, keys, time, expected):
    rows = "{},0\n{},0.01\n".format(*times)
    scenario = blocks([table(nbsim, "time,x\n" + rows) | keys]) | {"time": time}
    scenario["forces"] = [table(nbsim, "time,ax\n" + rows, None, "force.csv") | keys]
    message = nbsim("check", nbsim.write(scenario), code=2 if expected else 0).err
    for key in ("solids.0.motion.file", "forces.0.file") if expected else ():
        assert any(key in line and expected in line for line in message.splitlines())


def tube(motion, end):
    """A piston at one end of a long column of water, without gravity."""
    return {
        "domain": {"min": [-0.1, 0], "max": [1.2, 0.08], "boundary": ["remove", "periodic"]},
        "model": {"type": "sph", "spacing": 0.01, "gravity": [0, 0], "sound_speed": 10},
        "particles": [{"shape": box([0, 0], [1, 0.08])}],
        "solids": [{"name": "piston", "shape": box([-0.04, 0], [0, 0.08]), "motion": motion}],
        "probes": [{"name": "load", "type": "force", "solid": "piston"}],
        "time": {"end": end, "dt": 2.5e-4},
        "output": {"probe_interval": 1e-3},
    }


IMPEDANCE = 1000 * 10 * 0.08  # the piston's load, over its speed


def test_no_jolt_where_a_motion_ends_or_starts(nbsim):
    steady = {"type": "constant", "velocity": [0.05, 0]}
    motions = [
        table(nbsim, "time,x\n0,0\n0.04,0.002\n", None, "ends.csv"),
        table(nbsim, "time,x\n0,0\n0.04,0.002\n1,0.002\n", None, "holds.csv"),
        table(nbsim, "time,x\n0,0\n1,0.05\n", None, "stops.csv") | {"stop": 0.04},
    ]
    going_on = nbsim.run(tube(table(nbsim, "time,x\n0,0\n1,0.05\n"), 0.04)).probes["load_x"]
    assert -going_on[5:] == pytest.approx(0.05 * IMPEDANCE, rel=0.1)
    assert going_on[0] == 0
    for motion in motions:
        assert nbsim.run(tube(motion, 0.04)).probes["load_x"] == pytest.approx(going_on, abs=0.1), motion
    assert nbsim.run(tube(steady | {"stop": 0.04}, 0.04)).probes["load_x"][-1] == pytest.approx(
        going_on[-1], abs=1
    )
    for motion in (steady | {"start": 0.01}, table(nbsim, "time,x\n0.01,0\n1.01,0.05\n")):
        late = nbsim.run(tube(motion, 0.05)).probes["load_x"]
        assert not late[:11].any()
        assert late[15:] == pytest.approx(going_on[5:], abs=1)


def test_the_rows_of_a_sampled_curve_are_not_felt(nbsim):
    times = np.linspace(0, 0.1, 22)
    stroke = 0.001 * (1 - np.cos(20 * np.pi * times))
    np.savetxt(nbsim.folder / "stroke.csv", np.column_stack([times, stroke]), "%.9f", header="time surge")
    sine = {"type": "oscillating", "amplitude": [0.001, 0], "period": 0.1, "phase": -90}
    exact = nbsim.run(tube(sine, 0.08)).probes["load_x"]
    sampled = nbsim.run(tube({"type": "table", "file": "stroke.csv"}, 0.08)).probes["load_x"]
    assert abs(exact).max() == pytest.approx(0.02 * np.pi * IMPEDANCE, rel=0.1)
    assert sampled == pytest.approx(exact, abs=0.02 * abs(exact).max())


def test_the_corners_and_pauses_of_a_long_table_stay(nbsim):
    times = np.linspace(0, 1, 21)
    corners = [0, 0.2, 0.4, 0.6, 0.65, 0.8, 1], [0, 0, 0.2, 0.35, 0.35, 0.2, 0.2]
    np.savetxt(nbsim.folder / "gate.csv", np.column_stack([times, np.interp(times, *corners)]), header="t x")
    scenario = blocks([{"type": "table", "file": "gate.csv"}])
    scenario["probes"] = [{"name": "p", "type": "pose", "solid": "s0"}]
    probes = nbsim.run(scenario, "output.probe_interval=0.01").probes
    assert probes["p_x"] == pytest.approx(np.interp(probes["time"], *corners), abs=1e-6)


# ---- Forces ----


def test_a_force_table_acts_only_between_its_rows(nbsim):
    scenario = blocks([], end=0.3) | {"particles": [{"positions": [[0, 0]]}]}
    scenario["forces"] = [
        table(nbsim, "time,ax\n0.05,1\n0.15,3\n", None, "late.csv"),
        table(nbsim, "#Time;LinearAccX;LinearAccY;LinearAccZ\n0;0;0;2\n0.1;0;0;2\n") | {"start": 0.1},
        table(nbsim, "0 100\n0.1 100\n", ["time", "ay [gal]"], "bare.csv"),
    ]
    result = nbsim.run(scenario, "time.dt=0.001", "model.gravity=[0,0]")
    assert result.last.velocity[0] == pytest.approx([0.2, 0.3], abs=1e-5)
    assert '"LinearAccZ" as ay [m/s^2]' in result.err


# ---- Particles and point clouds ----

CLOUD = np.array([[0.2, 0.3, 0.1], [0.25, 0.3, 0.9], [0.7, 0.6, 0.4], [0.72, 0.6, 0.41]])


def rows(pattern, points=CLOUD):
    return "".join(pattern.format(k=k, n=k + 1, x=x, y=y, z=z) + "\n" for k, (x, y, z) in enumerate(points))


CLOUDS = [
    ("X,Y,Elevation\n" + rows("{x},{y},{z}"), None),
    ("Point,Northing,Easting,Height (m)\n" + rows("N,{y},{x},{z}"), None),
    ("//X,Y,Z\n" + rows("{x},{y},{z}"), None),
    ("//Z X Y Intensity\n" + rows("{z} {x} {y} 9"), None),
    ('"x" "y" "z"\n' + rows('"{n}" {x} {y} {z}'), None),
    ("x\ty\tz\n" + rows("{n}\t{x}\t{y}\t{z}"), None),
    ('"","x","y","z"\n' + rows('"{n}",{x},{y},{z}'), None),
    ('"V1" "V2" "V3"\n' + rows('"{n}" {x} {y} {z}'), ["x", "y", "z"]),
    (",0,1,2\n" + rows("{k},{x},{y},{z}"), None),
    ("x,y,z,height,w\n" + rows("{x},{y},{z},7,7"), None),
    (rows("N {z} {x} {y}"), ["skip", "z", "x", "y"]),
]


def test_particles(nbsim):
    groups = [table(nbsim, *case, f"{k}.csv") for k, case in enumerate(CLOUDS)]
    scenario = drifters([], [0] * 3, [4] * 3)
    scenario["particles"] = [{key: group[key] for key in group.keys() - {"type"}} for group in groups]
    result = nbsim.run(scenario)
    for k, case in enumerate(CLOUDS):
        assert result.first.position[result.first.species == k] == pytest.approx(CLOUD, abs=1e-6), case
    assert '\'0.csv\' gives "X" as x, "Y" as y, "Elevation" as z' in result.err


@pytest.mark.parametrize("header", ["x,y,u,v", "x,z,vx,vz", "x,z,u,w", "X,Elevation,U:0,U:1"])
def test_particles_in_a_plane(nbsim, header):
    scenario = drifters([], [0, 0], [4, 4]) | {"particles": [{"file": save(nbsim, header + "\n1,2,3,4\n")}]}
    first = nbsim.run(scenario).first
    assert (first.position.tolist(), first.velocity.tolist()) == ([[1, 2]], [[3, 4]])
    report = nbsim("check", nbsim.write(scenario), "--set", "particles.0.speed=1").out
    assert "its speed overrules the velocities in its file" in report


def search(nbsim, path, *options, radius=0.1, code=0):
    result = nbsim(
        "neighbors", path, "--radius", radius, "--pairs", "--output", "out.csv", *options, code=code
    )
    if code:
        return result.err
    pairs = read_table(nbsim.folder / "out.csv")
    return set(zip(pairs["i"], pairs["j"], strict=True)), result.err


@pytest.mark.parametrize(("text", "columns"), [CLOUDS[0], CLOUDS[2], CLOUDS[4], CLOUDS[-1]])
def test_clouds(nbsim, text, columns):
    pairs, messages = search(nbsim, save(nbsim, text), *(["--columns", ",".join(columns)] if columns else []))
    assert pairs == {(2, 3)}
    assert " as z" in messages


def test_a_cloud_tells_what_it_leaves_out(nbsim):
    path = save(nbsim, "x,y,Kote\n" + rows("{x},{y},{z}"))
    assert 'taken as 2D, without "Kote"' in search(nbsim, path)[1]
    assert "warning" not in search(nbsim, path, "--columns", "x,y,skip")[1]
    options = [
        "--columns",
        "x,y,z",
        "--query",
        save(nbsim, "0.9 0.25 0.3\n", "q.csv"),
        "--query-columns",
        "z,x,y",
    ]
    assert search(nbsim, path, *options)[0] == {(0, 1)}
    assert "has a header but no rows" in search(nbsim, save(nbsim, "x,y\n"))[1]
    assert "may be an index" in search(nbsim, save(nbsim, rows("{k},{x},{y}")), code=2)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0,1,2\n" + rows("{x},{y},{z}"), "line 1, is ambiguous: column numbers"),
        ("name,x,y,z\n" + rows("p{k},{x},{y},{z}") + "Total,1.87,1.8,1.81\n", 'line 6, is labeled "Total"'),
        ("x,y,z\n", "has a header but no rows"),
        ("# Nord,Ost,Kote\n" + rows("{y},{x},{z}"), '"Nord", "Ost", "Kote"'),
        ("x,y,z\n" + rows("{x},{y},{z},1"), "has 4 values; expected 3"),
    ],
)
def test_particles_that_cannot_be_told(nbsim, text, expected):
    assert expected in nbsim.refuses(
        drifters([], [0] * 3, [4] * 3) | {"particles": [{"file": save(nbsim, text)}]}
    )


def test_a_snapshot_brings_its_period(nbsim):
    low, sides = np.array([-7.5, 103]), np.array([6, 5])
    points = low + sides * np.random.default_rng(1).random((80, 2))
    run = nbsim.run(drifters(points, low, low + sides, boundary=["periodic", "reflect"]))
    shutil.copy(run.files[0], nbsim.folder / "alone.hdf")
    wrapped = cKDTree(points - low, boxsize=[6, 0]).query_pairs(1)
    assert search(nbsim, "alone.hdf", radius=1)[0] == wrapped
    assert "warning" not in search(nbsim, "alone.hdf", "--periodic", "6,0", radius=1)[1]
    pairs, messages = search(nbsim, "alone.hdf", "--periodic", "0,0", radius=1)
    assert pairs == cKDTree(points).query_pairs(1) != wrapped
    assert "contradicts 'alone.hdf', whose own periods are 6,0" in messages


def test_the_period_of_a_snapshot_without_its_domain(nbsim):
    path = ROOT / "tests/fixtures/format_1/flock/particles_000001.hdf"
    with h5py.File(path) as file:
        assert "periodic" not in file.attrs
    assert search(nbsim, path, radius=2)[0] == cKDTree(read_snapshot(path).position, boxsize=12).query_pairs(
        2
    )
    assert "its period is unknown" in search(nbsim, shutil.copy(path, nbsim.folder), radius=2)[1]


# ---- Height maps ----


def check_map(nbsim, points, pattern="{x},{y},{z}", header="x,y,z\n", code=0, **keys):
    low = points[:, :2].min(axis=0)
    shape = {"type": "heightmap", "file": save(nbsim, header + rows(pattern, points))} | keys
    scenario = blocks([], 3) | {"solids": [{"shape": shape}]}
    scenario["domain"] = {"min": [*low, -4], "max": [*(low + 0.5), 4]}
    result = nbsim("check", nbsim.write(scenario), code=code)
    return result.out + result.err


def grid(width, height, cell=1.0, origin=(0, 0), keep=lambda i, j: i >= 0):
    i, j = np.mgrid[:width, :height].reshape(2, -1)
    return np.column_stack([origin[0] + i * cell, origin[1] + j * cell, 1 + j / (height - 1)])[keep(i, j)]


RANDOM = np.random.default_rng(2)
UTM = (512000.3, 5400000.3)
MAPS = {
    "a diagonal strip": (grid(64, 60, keep=lambda i, j: (i >= j) & (i < j + 5)), "64 x 60 cells of 1 m"),
    "two patches": (grid(400, 6, 1 / 3, keep=lambda i, j: abs(i - 199.5) > 170).round(2), "400 x 6 cells"),
    "one point in twenty": (
        grid(120, 120, keep=lambda i, j: RANDOM.random(len(i)) < 0.05),
        "120 x 120 cells",
    ),
    "a checkerboard": (grid(9, 9, keep=lambda i, j: (i + j) % 2 == 0), "9 x 9 cells"),
    "two decimals": (grid(20, 9, 0.125).round(2), "20 x 9 cells"),
    "one decimal": (grid(21, 9, 0.25).round(1), "21 x 9 cells of 0.25 m"),
    "single precision": (grid(30, 30, 1.7, UTM).astype("f4").astype(float), "30 x 30 cells"),
    "noise": (grid(12, 9, 2, UTM) + RANDOM.normal(0, 1e-3, (108, 3)) * [1, 1, 0], "12 x 9 cells"),
    "long cells": (grid(6, 7) * [20, 1, 1], "6 x 7 cells of 20 x 1 m"),
}


@pytest.mark.quick
@pytest.mark.parametrize("name", MAPS)
def test_the_grid_of_a_height_map_is_found(nbsim, name):
    points, expected = MAPS[name]
    report = check_map(nbsim, RANDOM.permutation(points))
    assert expected in report
    width, _, height = expected.split()[:3]
    gaps = int(width) * int(height) - len(points)
    assert f"; {gaps} have no data" in report if gaps else "no data" not in report


@pytest.mark.parametrize("stray", [(2.5, 3), (2.1, 3), (4, 0.37), (-1.5, 2), (9.5, 9.5)])
def test_a_point_off_the_grid_is_named(nbsim, stray):
    message = check_map(nbsim, np.insert(grid(8, 8), 20, [*stray, 1], axis=0), code=2)
    assert "the one at ({}, {}) is the farthest".format(*stray) in message


def test_height_maps_that_are_no_grid(nbsim):
    assert "not on a regular grid" in check_map(nbsim, (10 * RANDOM.random((300, 3))).round(2), code=2)
    turned = Rotation.from_euler("z", 10, degrees=True).apply(grid(12, 12))
    assert "not on a regular grid" in check_map(nbsim, turned.round(3), code=2)
    assert "reach from (0, 0) to" in check_map(
        nbsim, np.vstack([grid(5, 5, 1, (5e3, 5e3)), [0, 0, 0]]), code=2
    )


def test_the_columns_of_a_height_map(nbsim):
    points = np.vstack([grid(4, 3)[:-1], [3, 2, -9999]])
    report = check_map(nbsim, points, "{k} {y} {x} {z}", "", columns=["skip", "y", "x", "-z [ft]"])
    assert "4 x 3 cells of 1 m, with heights from -0.6096 to -0.3048 m; 1 have no data" in report
    assert "column 2 as y [m], column 3 as x [m], column 4 as -z [ft]" in report
    assert 'not known: "Depth"' in check_map(nbsim, points, header="x,y,Depth\n", code=2)
    assert "remove columns or cell" in check_map(nbsim, points, header="", code=2, cell=1, columns=["x"])


@pytest.mark.quick
@pytest.mark.parametrize("text", ["1.003;2,5\n3;4\n", "998\t1,003\n999\t1,004\n"])
def test_thousands_in_a_table_of_heights(nbsim, text):
    assert "thousands separator" in check_map(nbsim, grid(2, 2), "", text, code=2, cell=1)
