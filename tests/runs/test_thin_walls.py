"""Water on one side of a wall knows nothing of that on the other, however thin the wall is."""

import numpy as np
import pytest
from harness import box, water
from meshes import binary_stl, cuboid, obj
from soak import differences

WEIGHT = 1000 * 9.81


def basins(wall, levels, **keys):
    scenario = water([], [0.6, 0.4], end=1, spacing=0.02)
    scenario["particles"] = [
        {"shape": {"type": "fill", "from": [x, 0.03], "level": level}}
        for x, level in zip((0.05, 0.55), levels, strict=True)
        if level
    ]
    scenario["solids"].append({"name": "wall", "shape": wall, **keys})
    return scenario | {"probes": [{"name": "load", "type": "force", "solid": "wall"}]}


def settled(result):
    return {name: column[len(column) // 2 :].mean() for name, column in result.probes.items()}


@pytest.mark.quick_cases("vector-0.16-0.001")
@pytest.mark.parametrize("thickness", [0.001, 0.01, 0.03])
@pytest.mark.parametrize("low", [0.16, 0])
def test_a_sheet_pile(nbsim, loops, thickness, low):
    scenario = basins(box([0.3, 0], [0.3 + thickness, 0.4]), [0.32, low])
    for name, x in (("high", 0.3), ("low", 0.3 + thickness)):
        scenario["probes"].append({"name": name, "type": "pressure", "at": [x, 0.06]})
        scenario["probes"].append({"name": f"{name}_level", "type": "level", "at": [x]})
    result = nbsim.run(scenario, loops=loops)
    found = settled(result)
    low = found["low_level"] if low else 0
    joint = 0.3 * 0.02 * (0.32 - low)  # which the floor bears, as docs/probes.md says
    assert found["load_x"] == pytest.approx(WEIGHT * ((0.32**2 - low**2) / 2 - joint), rel=0.025)
    assert found["high"] == pytest.approx(WEIGHT * 0.26, rel=0.03)
    assert found["high_level"] == pytest.approx(0.32, abs=0.008)
    if low:
        held = (result.first.position[:, 0] > 0.3).sum() * 0.02**2 / (0.3 - thickness)
        assert held == pytest.approx(0.16, abs=0.008)
        assert low == pytest.approx(held, abs=0.005)
        assert found["low"] == pytest.approx(WEIGHT * (low - 0.06), rel=0.08)
    else:
        assert np.isnan([found["low"], found["low_level"]]).all()


def test_a_sloping_plate_bears_the_water_over_it_and_its_torque(nbsim):
    points = [[0.196, -0.02], [0.2, -0.02], [0.41, 0.4], [0.406, 0.4]]
    scenario = basins({"type": "polygon", "points": points}, [0.3, 0])
    scenario["model"]["spacing"] = 0.01
    scenario["probes"].append({"name": "turn", "type": "torque", "solid": "wall", "about": [0.206, 0]})
    found, thrust = settled(nbsim.run(scenario)), WEIGHT * 0.3**2 / 2
    assert [found["load_x"], found["load_y"]] == pytest.approx([thrust, -thrust / 2], rel=0.03)
    assert found["turn"] == pytest.approx(-thrust * 1.25 * 0.1, rel=0.03)


@pytest.mark.parametrize("kind", ["sheet", "fin"])
def test_a_plate_in_three_dimensions(nbsim, kind):
    """The fin is part of a mesh that is thick elsewhere."""
    a, b, c, d = [0.16, -0.04, -0.04], [0.16, 0.2, -0.04], [0.16, 0.2, 0.26], [0.16, -0.04, 0.26]
    parts = [cuboid([0.159, -0.04, -0.04], [0.161, 0.2, 0.26]), cuboid([0, -0.04, 0.25], [0.32, 0.2, 0.45])]
    content = obj(np.array([[a, b, c], [a, c, d]])) if kind == "sheet" else binary_stl(np.vstack(parts))
    (nbsim.folder / "wall").write_bytes(content)
    blocks = [([0, 0, 0], [0.16, 0.16, 0.2]), ([0.16, 0, 0], [0.32, 0.16, 0.1])]
    scenario = water(blocks, [0.32, 0.16, 0.24], end=0.8, spacing=0.02)
    scenario["domain"]["boundary"] = ["remove", "periodic", "remove"]
    scenario["solids"].append({"name": "wall", "shape": {"type": "mesh", "file": "wall"}})
    scenario["probes"] = [{"name": "load", "type": "force", "solid": "wall"}]
    for name, x in (("high", 0.158), ("low", 0.162)):
        scenario["probes"].append({"name": name, "type": "pressure", "at": [x, 0.08, 0.04]})
        scenario["probes"].append(
            {"name": f"{name}_level", "type": "level", "at": [0.16 + 40 * (x - 0.16), 0.08]}
        )
    found = settled(nbsim.run(scenario))
    high, low = found["high_level"], found["low_level"]
    assert [high, low] == pytest.approx([0.2, 0.1], abs=0.015)
    assert found["load_x"] == pytest.approx(0.16 * WEIGHT * (high**2 - low**2) / 2, rel=0.1)
    assert [found["high"], found["low"]] == pytest.approx(
        [WEIGHT * (high - 0.04), WEIGHT * (low - 0.04)], rel=0.1
    )


def struck_plate():
    scenario = water([([0.02, 0.1], [0.14, 0.2])], [0.4, 0.3], end=0.06, spacing=0.01)
    scenario["model"]["gravity"] = [0, 0]
    scenario["domain"] = {"min": [-1, -1], "max": [1, 1]}
    scenario["particles"][0]["velocity"] = [3, 0]
    motion = {"type": "constant", "velocity": [-0.5, 0]}
    scenario["solids"] = [{"name": "plate", "shape": box([0.2, -0.3], [0.201, 0.6]), "motion": motion}]
    return scenario | {"probes": [{"name": "load", "type": "force", "solid": "plate"}]}


def test_the_impulse_on_a_moving_plate_is_what_the_water_loses(nbsim):
    result = nbsim.run(struck_plate(), "output.probe_interval=1e-9")
    lost = 0.1 * (result.first.velocity - result.last.velocity)[:, 0].sum()
    assert lost > 20
    assert np.trapezoid(result.probes["load_x"], result.probes["time"]) == pytest.approx(lost, rel=0.02)


@pytest.mark.sanitized
def test_the_same_bits_after_a_resume_and_on_ranks(nbsim):
    scenario = struck_plate() | {"output": {"checkpoint_every": 111}}
    scenario["particles"][0]["velocity"] = [6, 0]
    scenario["model"]["sound_speed"] = 20
    whole = nbsim.run(scenario)
    broken = whole.copy()
    (broken.folder / "checkpoint.hdf").unlink()
    assert "resumed" in nbsim.resume(broken, scenario, ranks=2).err
    assert differences(whole.folder, broken.folder) == []
    assert differences(whole.folder, nbsim.run(scenario, ranks=3).folder) == []


def test_a_thin_cup_in_water_holds_a_lower_level(nbsim):
    cup = box([0.25, 0.1], [0.55, 0.39]) | {"subtract": [box([0.254, 0.104], [0.546, 0.5])]}
    scenario = basins(cup, [0.34, 0])
    scenario["particles"].append({"shape": {"type": "fill", "from": [0.4, 0.15], "level": 0.2}})
    scenario["solids"][0]["shape"]["max"][0] = scenario["domain"]["max"][0] = 0.8
    scenario["time"]["end"] = 3
    scenario["probes"] += [
        {"name": name, "type": "level", "at": [x]} for name, x in (("out", 0.1), ("in", 0.4))
    ]
    found = settled(nbsim.run(scenario))
    assert [found["out"], found["in"]] == pytest.approx([0.34, 0.2], abs=0.01)
    lift = WEIGHT * (0.3 * (found["out"] - 0.1) - 0.292 * (found["in"] - 0.104))
    assert found["load_y"] == pytest.approx(lift, rel=0.05)


@pytest.mark.parametrize("shift", [0.003, 0.007, 0.012])
def test_water_rests_round_the_corners_of_a_thin_cup(nbsim, shift):
    scenario = water([], [0.8, 0.6], end=6, spacing=0.02)
    hollow = box([0.254 + shift, 0.1047], [0.546 + shift, 0.7])
    cup = box([0.25 + shift, 0.1007], [0.55 + shift, 0.55]) | {"subtract": [hollow]}
    scenario["solids"].append({"name": "cup", "shape": cup})
    scenario["particles"] = [
        {"shape": {"type": "fill", "from": [x, 0.2], "level": level}}
        for x, level in ((0.1, 0.4), (0.4, 0.24))
    ]
    scenario["probes"] = [
        {"name": "load", "type": "force", "solid": "cup"},
        {"name": "motion", "type": "kinetic_energy"},
        {"name": "level", "type": "level", "at": [0.1]},
    ]
    found, on_a_side = settled(nbsim.run(scenario)), WEIGHT * 0.3**2 / 2
    assert found["level"] == pytest.approx(0.4, abs=0.002)
    assert (2 * found["motion"] / 270) ** 0.5 < 0.005 * (9.81 * 0.4) ** 0.5
    assert abs(found["load_x"]) < 0.03 * on_a_side


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(("thickness", "inside"), [(0.004, 0), (0.004, 0.24), (0.06, 0), (0.06, 0.5)])
def test_water_under_a_hull_starts_with_the_head_of_the_water_beside_it(nbsim, thickness, inside, ranks):
    scenario = water([], [0.8, 0.6], end=0.001, spacing=0.02)
    hollow = box([0.24 + thickness, 0.1 + thickness], [0.56 - thickness, 0.7])
    scenario["solids"].append({"shape": box([0.24, 0.1], [0.56, 0.56]) | {"subtract": [hollow]}})
    scenario["particles"] = [
        {"shape": {"type": "fill", "from": [x, 0.2], "level": level}}
        for x, level in ((0.1, 0.4), (0.4, inside))
        if level
    ]
    first = nbsim.run(scenario, ranks=ranks).first
    under = first.position[:, 1] < 0.1
    assert first.pressure[under] == pytest.approx(
        WEIGHT * (0.4 - first.position[under, 1]), abs=0.015 * WEIGHT
    )


@pytest.mark.parametrize(
    "shape",
    [
        box([0.39, 0.2], [0.42, 0.203]),
        box([0.3, 0.1], [0.5, 0.14]) | {"subtract": [box([0.304, 0.104], [1, 1])]},
        box([0.2, 0.1], [0.6, 0.188]) | {"subtract": [box([0, 0.104], [1, 0.184])]},
        box([0.2, 0.1], [0.6, 0.148]) | {"subtract": [box([0, 0.104], [1, 0.144])]},
    ],
    ids=["strip", "flange", "duct", "slot"],
)
def test_thin_parts_do_not_shrink_the_water(nbsim, shape):
    scenario = water([([0, 0], [0.8, 0.4])], [0.8, 0.6], end=4, spacing=0.02)
    scenario["solids"].append({"shape": shape})
    scenario["probes"] = [{"name": "level", "type": "level", "at": [0.1]}]
    assert settled(nbsim.run(scenario))["level"] == pytest.approx(0.4, abs=0.002)


@pytest.mark.parametrize(("thickness", "degrees"), [(0.001, 0), (0.01, 0), (0.004, 25)])
def test_water_rests_round_the_edges_of_a_submerged_plate(nbsim, loops, thickness, degrees):
    scenario = water([([0, 0], [0.8, 0.4])], [0.8, 0.6], end=4, spacing=0.02)
    shape = box([0.2, 0.2], [0.6, 0.2 + thickness]) | {"rotate": degrees, "pivot": [0.4, 0.2]}
    scenario["solids"].append({"name": "plate", "shape": shape})
    scenario["probes"] = [
        {"name": "load", "type": "force", "solid": "plate"},
        {"name": "motion", "type": "kinetic_energy"},
        {"name": "level", "type": "level", "at": [0.1]},
    ]
    found, on_a_face = settled(nbsim.run(scenario, loops=loops)), WEIGHT * 0.2 * 0.4
    assert found["level"] == pytest.approx(0.4, abs=0.002)
    assert (2 * found["motion"] / 320) ** 0.5 < 0.01 * (9.81 * 0.4) ** 0.5
    buoyancy = [0, WEIGHT * 0.4 * thickness]
    assert [found["load_x"], found["load_y"]] == pytest.approx(buoyancy, abs=0.02 * on_a_face)
