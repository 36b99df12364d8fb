"""Drawn shapes: where their walls lie, that they hold, and meshes as people bring them."""

import h5py
import numpy as np
import pytest
from harness import box, drifters, water
from meshes import ascii_stl, binary_stl, cup, obj, revolved
from scipy.spatial.transform import Rotation

SPACING = 0.01


def in_cup(nbsim, content, name="cup.stl", end=0, **keys):
    (nbsim.folder / name).write_bytes(content)
    return {
        "domain": {"min": [-0.15, -0.15, -0.05], "max": [0.15, 0.15, 0.2]},
        "model": {"type": "sph", "spacing": SPACING},
        "particles": [{"shape": {"type": "fill", "from": [0, 0, 0.02], "level": 0.08}}],
        "solids": [{"name": "cup", "shape": {"type": "mesh", "file": name, **keys}}],
        "time": {"end": end},
    }


def flipped(triangles):
    triangles[::2] = triangles[::2, ::-1]
    return np.random.default_rng(1).permutation(triangles)


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_cup_gives_the_same_particles_however_it_was_saved(nbsim):
    clean = nbsim.run(in_cup(nbsim, binary_stl(cup())))
    assert len(clean.first.id) * SPACING**3 == pytest.approx(np.pi * 0.06**2 * 0.08, rel=0.03)
    others = {
        "flipped.stl": binary_stl(flipped(cup())),
        "text.STL": ascii_stl(cup()),
        "cup.obj": obj(cup()),
        "twice.stl": binary_stl(np.vstack([cup(), cup()[:9]])),
        "holed.stl": binary_stl(np.delete(cup(), 70, axis=0)),
    }
    for name, content in others.items():
        other = nbsim.run(in_cup(nbsim, content, name))
        assert other.first.position == pytest.approx(clean.first.position, abs=1e-7), name
        assert other.solids.position == pytest.approx(clean.solids.position, abs=1e-7), name
        assert ("closed 1 small hole" in other.err) == (name == "holed.stl")


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_mesh_in_millimeters(nbsim):
    scenario = in_cup(nbsim, binary_stl(1000 * cup()))
    assert "bounding box (-90" in nbsim.refuses(scenario)
    report = nbsim("check", nbsim.write(scenario), "--set", "solids.0.shape.scale=0.001").out
    assert "solids.0 (cup)" in report
    assert "to (0.09" in report


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (binary_stl(cup())[:-70], "ends in triangle 191 of the 192"),
        (binary_stl(cup() * [1, np.nan, 1]), "triangle 1: a coordinate is nan"),
        (ascii_stl(cup()).replace(b"vertex 0.0", b"vertex O.0", 1), "line 4: x is"),
        (ascii_stl(cup())[:-30], "ends inside a facet"),
        (b"v 0 0 0\nv 1 0 0\nf 1 2 3\n", "line 3: a face names vertex"),
        (b"ply\n", "has no triangles"),
    ],
    ids=range(6),
)
def test_bad_meshes(nbsim, content, expected):
    message = nbsim.refuses(in_cup(nbsim, content))
    assert "solids.0.shape.file" in message
    assert "cup.stl" in message
    assert expected in message


@pytest.mark.quick
def test_a_fill_that_overflows_is_refused(nbsim):
    scenario = in_cup(nbsim, binary_stl(cup()))
    assert "runs out of the domain" in nbsim.refuses(scenario, "particles.0.shape.level=0.12")
    assert "in a solid" in nbsim.refuses(scenario, "particles.0.shape.from=[0,0,-0.015]")


CUT_CYLINDER = {"type": "cylinder", "from": [0, 0, -0.03], "to": [0, 0, 0.1], "radius": 0.09}
CUT_CYLINDER["subtract"] = [{"type": "cylinder", "from": [0, 0, 0], "to": [0, 0, 0.1], "radius": 0.06}]


@pytest.mark.parametrize("kind", ["closed", "sheet", "subtracted"])
def test_a_cup_holds_its_water(nbsim, kind):
    triangles = flipped(revolved([(0, 0), (0.06, 0), (0.06, 0.1)])) if kind == "sheet" else cup()
    scenario = in_cup(nbsim, binary_stl(triangles), end=0.4)
    scenario["probes"] = [
        {"name": "weight", "type": "force", "solid": "cup"},
        {"name": "mass", "type": "mass"},
    ]
    if kind == "subtracted":
        scenario["solids"][0]["shape"] = CUT_CYLINDER
    result = nbsim.run(scenario)
    assert ("open sheet" in result.err) == (kind == "sheet")
    position, probes = result.last.position, result.probes
    assert np.hypot(*position[:, :2].T).max() < 0.06
    assert 0 < position[:, 2].min() < position[:, 2].max() == pytest.approx(0.075, abs=SPACING / 2)
    assert probes["weight_z"][-20:].mean() == pytest.approx(-9.81 * probes["mass"][0], rel=0.02)


@pytest.mark.quick
def test_wall_particles_have_the_volume_and_centroid_of_what_was_drawn(nbsim):
    turn = Rotation.from_euler("xyz", [20, 35, 50], degrees=True)
    scenario = water([([0, 0, 0], [0.02] * 3)], [0.3] * 3, end=0)
    shape = box([0, 0, 0], [0.12, 0.09, 0.04], rotate=[20, 35, 50], translate=[0.15, 0.1, 0.15])
    walls = nbsim.run(scenario | {"solids": [{"shape": shape}]}).solids
    own = turn.inv().apply(walls.position - [0.15, 0.1, 0.15])
    assert walls.volume_share.sum() * SPACING**3 == pytest.approx(0.12 * 0.09 * 0.04, rel=0.01)
    assert np.average(own, 0, walls.volume_share) == pytest.approx([0.06, 0.045, 0.02], abs=0.02 * SPACING)


PLATES = {
    "box": box([0.2, -0.1], [0.202, 0.4]),
    "polygon": {"type": "polygon", "points": [[0.17, -0.1], [0.171, -0.1], [0.251, 0.4], [0.25, 0.4]]},
    "cut": box([0.2, -0.1], [0.3, 0.4], subtract=[box([0.2005, -1], [1, 1])]),
}


@pytest.mark.parametrize("name", PLATES)
def test_a_plate_thinner_than_the_spacing_holds(nbsim, name):
    scenario = water([([0.02, 0.1], [0.12, 0.2])], [0.4, 0.3], end=0.3, interval=0.01, lid=True)
    scenario["particles"][0]["velocity"] = [5, 0]
    scenario["solids"].append({"shape": PLATES[name]})
    x, y = np.vstack([snapshot.position for snapshot in nbsim.run(scenario).snapshots]).T
    gap = (0.17 + 0.16 * (y + 0.1) if name == "polygon" else 0.2) - x
    assert len(x) == 31 * 100
    assert 0 < gap.min() < SPACING


def test_a_sheet_with_water_on_both_sides_holds(nbsim):
    a, b, c, d = [0.08, -0.02, -0.02], [0.09, 0.08, -0.02], [0.11, 0.08, 0.12], [0.1, -0.02, 0.12]
    (nbsim.folder / "sheet.obj").write_bytes(obj(np.array([[a, b, c], [d, c, a]])))
    blocks = [([0, 0, 0], [0.05, 0.06, 0.05]), ([0.15, 0, 0], [0.2, 0.06, 0.03])]
    scenario = water(blocks, [0.2, 0.06, 0.1], end=0.1, interval=0.01, lid=True)
    scenario["particles"][0]["velocity"] = [5, 0, 0]
    scenario["solids"].append({"shape": {"type": "mesh", "file": "sheet.obj"}})
    for snapshot in nbsim.run(scenario).snapshots:
        beyond = (snapshot.position - a) @ np.cross(np.subtract(b, a), np.subtract(d, a)) > 0
        assert (beyond == snapshot.species).all()


@pytest.mark.parametrize("spacings", [5, 1])
def test_a_drain(nbsim, spacings):
    scenario = water([([0, 0], [0.3, 0.15])], [0.3, 0.2], end=0.5)
    scenario["domain"]["min"] = [0, -0.1]
    scenario["solids"][0]["shape"]["subtract"] = [box([0.12, -0.1], [0.12 + spacings * SPACING, 0.01])]
    result = nbsim.run(scenario)
    assert ("too narrow" in result.err) == (spacings == 1)
    if spacings == 5:
        torricelli = 0.61 * 0.05 * np.sqrt(2 * 9.81 * 0.12) * 0.45
        assert 450 - (result.last.position[:, 1] > 0).sum() == pytest.approx(torricelli / SPACING**2, rel=0.3)
        assert "left the domain" in result.err
        assert f"{result.summary['removed']} of 450 particles were removed" in result.err


@pytest.mark.sanitized
def test_drawn_shapes_hold_fluid_and_agents(nbsim):
    triangle = {"type": "polygon", "points": [[0, 0], [0.3, 0], [0, 0.2]]}
    triangle["subtract"] = [{"type": "sphere", "center": [0.06, 0.06], "radius": 0.04}]
    fluid = water([], [0.4, 0.3], end=0) | {"particles": [{"shape": triangle}]}
    agents = drifters([], [0, 0], [1, 1]) | {"particles": [{"shape": triangle, "count": 250}]}
    for scenario in (fluid, agents):
        x, y = nbsim.run(scenario).first.position.T
        assert len(x) == pytest.approx((0.03 - np.pi * 0.04**2) / SPACING**2, rel=0.02)
        assert (x / 0.3 + y / 0.2).max() < 1.001
        assert np.hypot(x - 0.06, y - 0.06).min() > 0.0399


def test_a_fine_mesh_gives_the_walls_of_the_shape_it_stands_for(nbsim):
    angles = np.linspace(0, np.pi, 301)
    ball = revolved(np.column_stack([np.sin(angles).round(9), np.cos(angles)]) * 0.03, 300)
    scenario = in_cup(nbsim, binary_stl(ball)) | {"particles": [{"shape": box([0.1] * 3, [0.12] * 3)}]}
    walls = nbsim.run(scenario).solids
    assert walls.volume_share.sum() * SPACING**3 == pytest.approx(4 / 3 * np.pi * 0.03**3, rel=0.01)


def test_bodies_that_touch_in_one_file_are_solid(nbsim):
    def particles(*profiles):
        parts = [revolved([(0, low), (0.04, low), (0.04, high), (0, high)]) for low, high in profiles]
        scenario = in_cup(nbsim, binary_stl(np.vstack(parts))) | {
            "particles": [{"shape": box([-0.08] * 2 + [0], [0.08] * 3)}]
        }
        return len(nbsim.run(scenario).first.id)

    assert particles((0, 0.03), (0.03, 0.06)) == particles((0, 0.06)) == 16 * 16 * 8 - 52 * 6


def test_a_long_bed_counts_within_the_period(nbsim):
    def particles(length):
        scenario = water([([0, 0], [0.4, 0.1])], [0.4, 0.2], end=0)
        bed = [[0, -0.05], [length, -0.05], [length, 0.02], [0.05, 0.02], [0.03, 0.06], [0, 0.02]]
        scenario["solids"] = [{"shape": {"type": "polygon", "points": bed}}]
        return len(nbsim.run(scenario, 'domain.boundary=["periodic","remove"]').first.id)

    assert particles(0.6) == particles(0.4) == 310


@pytest.mark.quick
def test_a_polygon_that_crosses_itself_is_refused(nbsim):
    bow = {"type": "polygon", "points": [[0, 0], [0.1, 0.1], [0.1, 0], [0, 0.1]]}
    assert "points 0 and 2 cross" in nbsim.refuses(
        water([], [0.2, 0.2], end=0) | {"particles": [{"shape": bow}]}
    )


@pytest.mark.parametrize("boundary", ["reflect", "remove"])
def test_a_fill_half_a_spacing_out_of_step_with_the_domain(nbsim, boundary):
    scenario = water([], [0.405, 0.2], end=0) | {
        "particles": [{"shape": {"type": "fill", "from": [0.1, 0.05], "level": 0.105}}]
    }
    scenario["solids"] *= boundary == "remove"
    x = nbsim.run(scenario, f"domain.boundary={boundary}").first.position[:, 0]
    assert [x.min(), 0.405 - x.max()] == pytest.approx([SPACING / 2] * 2, rel=0.02)
    assert len(x) * SPACING**2 / 0.405 == pytest.approx(0.105, abs=0.6 * SPACING)


def test_a_drop_that_is_pulled_into_a_corner_comes_to_rest(nbsim):
    """Its tension draws it in. Were it to keep a velocity that leads out, the tension would run away."""
    scenario = water([], [0.4, 0.2], end=0)
    scenario["model"]["sound_speed"] = 30
    scenario["particles"] = [{"positions": [[0.1995, 0.0013]]}]
    scenario["solids"].append({"shape": {"type": "polygon", "points": [[0.2, 0], [0.4, 0], [0.4, 0.15]]}})
    start = nbsim.run(scenario).files[0]
    with h5py.File(start, "r+") as file:
        file["particles/density"][0] = 900
    last = nbsim.run(scenario | {"particles": [{"file": str(start)}]}, "time.end=0.3").last
    assert last.density[0] > 880
