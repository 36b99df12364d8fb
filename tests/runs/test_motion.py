"""Solids that move, and forces that change."""

import numpy as np
import pytest
from harness import box, example, read_snapshot, water
from scipy.spatial.transform import Rotation

G = 9.81


def with_block(motion, dimensions=2, end=0.2):
    scenario = water([([0] * dimensions, [0.02] * dimensions)], [1] * dimensions, end=end)
    scenario["model"] |= {"gravity": [0] * dimensions, "sound_speed": 2}
    return scenario | {"solids": [{"shape": box([0.4] * dimensions, [0.46] * dimensions), "motion": motion}]}


def last_solids(result):
    return read_snapshot(sorted(result.folder.glob("solids_*.hdf"))[-1])


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("motion", "shift", "angle"),
    [
        ({"type": "constant", "velocity": [1, 0.5], "angular_velocity": 90}, [0.2, 0.1], 18),
        ({"type": "constant", "velocity": [1, 0], "start": 0.05, "stop": 0.12}, [0.07, 0], 0),
        ({"type": "oscillating", "amplitude": [0, 0.1], "angle": 30, "period": 2.4}, [0, 0.05], 15),
        ({"type": "oscillating", "amplitude": [0.1, 0], "period": 0.8, "phase": -90}, [0.1, 0], 0),
        ({"type": "table", "file": "motion.csv"}, [0.15, 0], -20),
    ],
)
def test_a_solid_goes_where_its_motion_says(nbsim, motion, shift, angle):
    (nbsim.folder / "motion.csv").write_text(
        "\ufeffTime [s];Angle (deg);x [m]\r\n0;0;0\r\n0,1;-10;0,1\r\n0,3;-30;0,2\r\n"
    )
    result = nbsim.run(with_block(motion | {"center": [0.4, 0.3]}))
    turn = Rotation.from_euler("z", angle, degrees=True).as_matrix()[:2, :2]
    expected = (result.solids.position - [0.4, 0.3]) @ turn.T + [0.4, 0.3] + shift
    assert last_solids(result).position == pytest.approx(expected, abs=1e-6)


def test_a_solid_turns_about_any_axis(nbsim):
    result = nbsim.run(with_block({"type": "constant", "angular_velocity": [100, -50, 200]}, 3))
    arms = Rotation.from_rotvec([20, -10, 40], degrees=True).apply(result.solids.position - 0.43)
    assert last_solids(result).position == pytest.approx(arms + 0.43, abs=1e-6)
    assert last_solids(result).velocity == pytest.approx(
        np.cross(np.radians([100, -50, 200]), arms), abs=2e-3
    )


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("time,x\n0,0\n1,1\n1,2\n", "line 4: the time is 1"),
        ("time,x\n0,0\n1,oops\n", "line 3: x"),
        ("time,yaw\n0,0\n1,1\n", 'Line 1 has names that are not known: "yaw"'),
        ("time,x [s]\n0,0\n1,1\n", "expected one such as m, cm"),
        ("0,0\n1,1\n", "the columns have no names"),
        ("time,x\n0,0\n", "expected at least 2"),
    ],
)
def test_bad_tables(nbsim, text, expected):
    (nbsim.folder / "motion.csv").write_text(text)
    message = nbsim.refuses(with_block({"type": "table", "file": "motion.csv"}))
    assert "solids.0.motion.file" in message
    assert "motion.csv" in message
    assert expected in message


def test_a_gate_is_lifted_out_of_the_domain(nbsim, loops):
    scenario = water([([0, 0], [0.15, 0.15])], [0.5, 0.25], end=0.8, interval=0.1)
    lift = {"type": "constant", "velocity": [0, 2], "start": 0.1, "stop": 0.75}
    scenario["solids"].append({"shape": box([0.15, 0], [0.18, 0.25]), "motion": lift})
    result = nbsim.run(scenario, loops=loops, flags=["--verify"])
    fronts = [snapshot.position[:, 0].max() for snapshot in result.snapshots]
    assert fronts[1] < 0.15
    assert fronts[-1] > 0.49
    assert last_solids(result).position[:, 1].max() > 1.5
    for other in ("skin=0", "search=hash"):
        assert nbsim.run(scenario, f"neighbors.{other}", loops=loops).same_bytes_as(result), other


@pytest.mark.parametrize(
    "shape",
    [box([-0.001, -0.1], [0, 0.3]), {"type": "polygon", "points": [[0, -0.1], [0, 0.3], [-0.001, 0.3]]}],
)
def test_a_thin_fast_piston_leaves_no_water_behind(nbsim, shape):
    scenario = water([([0.05, 0], [0.2, 0.06])], [0.8, 0.2], end=0.12, interval=0.01, lid=True)
    scenario["solids"].append({"shape": shape, "motion": {"type": "constant", "velocity": [3, 0]}})
    for snapshot in nbsim.run(scenario).snapshots:
        assert len(snapshot.id) == 90
        assert snapshot.position[:, 0].min() > 3 * snapshot.time


def test_a_tank_that_accelerates_upward_weighs_more(nbsim):
    times = np.linspace(0, 0.7, 701)
    np.savetxt(nbsim.folder / "lift.csv", np.column_stack([times, 0 * times, 2.5 * times**2]), delimiter=",")
    scenario = water([([0, 0], [0.1, 0.1])], [0.1, 0.15], end=0.6)
    scenario["domain"]["max"] = [0.1, 2]
    scenario["solids"][0]["motion"] = {"type": "table", "file": "lift.csv"}
    scenario["probes"] = [{"name": "floor", "type": "pressure", "at": [0.05, 0], "solid": "tank"}]
    probes = nbsim.run(scenario).probes
    assert probes["floor"][probes["time"] > 0.3].mean() == pytest.approx(1000 * (G + 5) * 0.1, rel=0.02)


def test_sloshing_water_stays_in_its_tank(nbsim):
    result = nbsim.run(example("sloshing"), "model.spacing=0.015", "time.end=3")
    for snapshot in result.snapshots:
        roll = Rotation.from_euler("z", 4 * np.sin(2 * np.pi * snapshot.time / 1.63), degrees=True)
        x, y = (snapshot.position @ roll.as_matrix()[:2, :2]).T
        assert (len(x), abs(x).max() < 0.45, y.min() > 0) == (360, True, True)
    assert np.nanmax(result.probes["sensor"]) > 500


@pytest.mark.quick
def test_forces_that_change_in_time(nbsim):
    (nbsim.folder / "kick.csv").write_text("t,ay\n0,0\n0.1,4\n0.2,0\n")
    scenario = with_block(None, end=0.25) | {
        "solids": [],
        "particles": [{"shape": box([0.4, 0.4], [0.45, 0.45])}],
    }
    scenario["forces"] = [
        {"type": "oscillating", "amplitude": [2, 0], "period": 0.5},
        {"type": "constant", "acceleration": [-1, 0], "start": 0.05, "stop": 0.15},
        {"type": "table", "file": "kick.csv"},
    ]
    assert nbsim.run(scenario, "time.dt=0.001").last.velocity.mean(axis=0) == pytest.approx(
        [1 / np.pi - 0.1, 0.4], abs=1e-4
    )


@pytest.mark.quick
def test_a_push_fades_with_distance_and_ends(nbsim):
    scenario = with_block(None, end=0.002) | {
        "solids": [],
        "particles": [{"positions": [[0.55, 0.5], [0.5, 0.425], [0.7, 0.5]]}],
    }
    scenario["forces"] = [{"type": "push", "at": [0.5, 0.5], "radius": 0.1, "strength": 10, "stop": 0.001}]
    expected = [[0.01 * 0.75**2, 0], [0, -0.01 * 0.4375**2], [0, 0]]
    assert nbsim.run(scenario, "time.dt=0.0001").last.velocity == pytest.approx(np.array(expected), abs=1e-6)
