"""A mesh is the union of what was drawn, with faces of any shape."""

import re

import numpy as np
import pytest
from harness import box
from meshes import binary_stl, cuboid, prism_obj, quartered, revolved, shuffled
from scipy.spatial.transform import Rotation

pytestmark = pytest.mark.sanitized
SPACING = 0.02


def holding(name, **keys):
    return {
        "domain": {"min": [-1, -1, -1], "max": [1, 1, 1]},
        "model": {"type": "sph", "spacing": SPACING, "sound_speed": 10},
        "particles": [],
        "solids": [{"shape": {"type": "mesh", "file": name, **keys}, "free": True, "density": 1000}],
        "time": {"end": 0},
    }


def volume_of(nbsim, name, **keys):
    report = nbsim("check", nbsim.write(holding(name, **keys))).out
    return float(re.search(r"(\S+) kg, center", report)[1]) / 1000


def volume_of_parts(nbsim, parts, **keys):
    (nbsim.folder / "parts.stl").write_bytes(binary_stl(np.vstack(parts)))
    return volume_of(nbsim, "parts.stl", **keys)


def in_tenths(*boxes):
    return [cuboid(np.array(low) / 10, np.array(high) / 10) for low, high in boxes]


BLOCK, HOLE = ([0, 0, 0], [4, 4, 4]), ([1, 1, 1], [3, 3, 3])
HOLLOW = ([0, 0, 0], [6, 6, 6]), ([1, 1, 1], [5, 5, 5])
UNIONS = {
    "crossed": ([([0, 1, 0], [4, 2, 1]), ([1, 0, 0], [2, 3, 1])], 6),
    "pierced": ([BLOCK, ([-1, 1, 1], [5, 2, 2])], 66),
    "stacked": ([BLOCK, ([0, 0, 4], [4, 4, 6])], 96),
    "sharing an end": ([BLOCK, ([0, 0, 0], [2, 4, 4])], 64),
    "sharing a corner": ([([0, 0, 0], [4, 1, 1]), ([0, 0, 0], [1, 3, 1]), ([0, 0, 0], [1, 1, 2])], 7),
    "flush inside": ([BLOCK, ([1, 1, 2], [3, 3, 4])], 64),
    "twice": ([BLOCK, BLOCK], 64),
    "cavity": ([BLOCK, HOLE], 56),
    "island": ([BLOCK, HOLE, ([1.5, 1.5, 1.5], [2.5, 2.5, 2.5])], 57),
    "beam through a cavity": ([BLOCK, HOLE, ([-1, 1.5, 1.5], [5, 2.5, 2.5])], 60),
    "two cavities that meet": ([([0, 0, 0], [5, 4, 4]), HOLE, ([2, 1, 1], [4, 3, 3])], 68),
    "bulkhead": ([*HOLLOW, ([2.5, 0.5, 0.5], [3.5, 5.5, 5.5])], 168),
    "fitted bulkhead": ([*HOLLOW, ([2.5, 1, 1], [3.5, 5, 5])], 168),
    "post": ([*HOLLOW, ([2, 2, 0.5], [3, 3, 5.5])], 156),
    "ballast": ([*HOLLOW, ([2, 2, 1], [4, 4, 3])], 160),
    "hollow ballast": ([*HOLLOW, ([2, 2, 1], [4, 4, 3]), ([2.5, 2.5, 1.5], [3.5, 3.5, 2.5])], 159),
    "hollow twice": ([BLOCK, HOLE, BLOCK, HOLE], 56),
    "cavity in two parts": ([BLOCK, ([0.5, 0.5, 0.5], [5, 3.5, 3.5]), HOLE], 65),
    "four blocks": ([([x, y, 0], [x + 2, y + 2, 2]) for x in (0, 2) for y in (0, 2)], 32),
    "seven blocks": ([(low, low + 1) for low in np.vstack([np.eye(3), -np.eye(3), np.zeros(3)])], 7),
    "three ends": ([BLOCK, ([0, 0, 0], [2, 4, 4]), ([0, 0, 0], [3, 4, 4])], 64),
}


@pytest.mark.parametrize("name", UNIONS)
@pytest.mark.parametrize("angles", [[0, 0, 0], [20, 35, 50]])
def test_the_volume_of_boxes(nbsim, name, angles):
    boxes, liters = UNIONS[name]
    turn = Rotation.from_euler("xyz", angles, degrees=True)
    parts = [turn.apply(part.reshape(-1, 3)).reshape(-1, 3, 3) for part in in_tenths(*boxes)]
    for part in parts:
        part[::5] = part[::5, ::-1]
    assert volume_of_parts(nbsim, parts) == pytest.approx(liters / 1000, rel=1e-4)


@pytest.mark.parametrize("name", UNIONS)
def test_the_order_of_the_triangles_does_not_matter(nbsim, name):
    boxes, liters = UNIONS[name]
    for seed in range(2):
        triangles = shuffled(np.vstack(in_tenths(*boxes)), seed)
        assert volume_of_parts(nbsim, [triangles]) == pytest.approx(liters / 1000, rel=1e-4)


@pytest.mark.parametrize("seed", [12, 93, 105, 192])
def test_shuffled_blocks_of_which_some_are_drawn_twice(nbsim, seed):
    random = np.random.default_rng(seed)
    cells = [random.integers(0, 3, 3) for _ in range(14)]
    triangles = shuffled(np.vstack(in_tenths(*((cell, cell + 1) for cell in cells))), seed)
    assert volume_of_parts(nbsim, [triangles]) == pytest.approx(
        len(np.unique(cells, axis=0)) / 1000, rel=1e-4
    )


def test_a_box_with_each_triangle_followed_by_its_back(nbsim):
    (block,) = in_tenths(BLOCK)
    both = np.stack([block, block[:, ::-1]], axis=1).reshape(-1, 3, 3)
    assert volume_of_parts(nbsim, [both]) == pytest.approx(0.064, rel=1e-4)


def test_the_same_box_with_other_diagonals(nbsim):
    (block,) = in_tenths(BLOCK)
    both = np.vstack([block, [0.4, 0, 0] + block * [-1, 1, 1]])
    assert volume_of_parts(nbsim, [shuffled(both, 0)]) == pytest.approx(0.064, rel=1e-4)


@pytest.mark.parametrize(
    ("inward", "liters"), [([1], 216 - 8 + 2), ([2], 216 - 5 + 2), ([1, 2], 216 - 8 - 3)]
)
@pytest.mark.parametrize("way", [1, -1])
def test_faces_show_which_of_two_crossing_parts_is_a_cavity(nbsim, inward, liters, way):
    parts = in_tenths(HOLLOW[0], ([2, 2, 2], [4, 4, 4]), ([2.5, 2.5, 0.5], [3.5, 3.5, 5.5]))
    parts = [part[:, :: -way if k in inward else way] for k, part in enumerate(parts)]
    assert volume_of_parts(nbsim, parts) == pytest.approx(liters / 1000, rel=1e-4)
    assert "which is a cavity" not in nbsim("check", nbsim.write(holding("parts.stl"))).out


@pytest.mark.quick
@pytest.mark.parametrize(("name", "is_guess"), [("bulkhead", True), ("ballast", False), ("island", False)])
def test_a_guess_at_a_cavity_is_reported(nbsim, name, is_guess):
    (nbsim.folder / "parts.stl").write_bytes(binary_stl(np.vstack(in_tenths(*UNIONS[name][0]))))
    assert ("which is a cavity" in nbsim("check", nbsim.write(holding("parts.stl"))).out) == is_guess


CUBE = cuboid([0, 0, 0], [0.3, 0.3, 0.3])
SEAMED = {
    "finer top": quartered(CUBE, [2, 3]),
    "finer here and there": quartered(quartered(CUBE, [0, 3, 5, 8]), [1, 9, 14]),
    "jitter": CUBE + np.random.default_rng(0).normal(0, 1e-5, CUBE.shape),
    "both": quartered(CUBE, [2, 3]) + np.random.default_rng(0).normal(0, 1e-5, (18, 3, 3)),
}


@pytest.mark.quick
@pytest.mark.parametrize("name", SEAMED)
@pytest.mark.parametrize("angles", [[0, 0, 0], [20, 35, 50]])
def test_faces_that_were_meshed_apart_close_up(nbsim, name, angles):
    assert volume_of_parts(nbsim, [shuffled(SEAMED[name], 0)], rotate=angles) == pytest.approx(
        0.027, rel=5e-4
    )


@pytest.mark.parametrize("facets", [36, 48, 240])
def test_a_cap_with_more_facets_than_its_cylinder(nbsim, facets):
    can = revolved([(0, 0), (0.15, 0), (0.15, 0.4)], 24)
    volume = volume_of_parts(nbsim, [can, revolved([(0.15, 0.4), (0, 0.4)], facets)])
    assert 12 * np.sin(np.pi / 12) * 0.9999 < volume / (0.15**2 * 0.4) < np.pi


def test_no_water_starts_in_a_cube_with_t_junctions(nbsim):
    (nbsim.folder / "cube.stl").write_bytes(binary_stl(SEAMED["finer here and there"]))
    scenario = holding("cube.stl") | {"particles": [{"shape": box([0, 0, 0], [0.3, 0.3, 0.4])}]}
    scenario["solids"][0] = {"shape": scenario["solids"][0]["shape"]}
    assert len(nbsim.run(scenario).first.id) == 15 * 15 * 5


def test_a_plate_with_many_holes(nbsim):
    centers = (np.mgrid[:30, :30].reshape(2, -1).T + 0.5) / 5
    holes = [{"type": "sphere", "center": center, "radius": 0.05} for center in centers.tolist()]
    scenario = holding("") | {"domain": {"min": [-1, -1], "max": [7, 7]}}
    scenario["solids"][0]["shape"] = box([0, 0], [6, 6]) | {"subtract": holes}
    mass = float(re.search(r"(\S+) kg[^,]*, center", nbsim("check", nbsim.write(scenario)).out)[1])
    assert mass == pytest.approx(1000 * (36 - 900 * np.pi * 0.05**2), rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_random_boxes_against_counting_cells(nbsim, seed):
    random, cells, boxes = np.random.default_rng(seed), np.zeros((8, 8, 8), bool), []
    while len(boxes) < 12:
        low, high = random.integers(0, 5, 3), random.integers(2, 5, 3)
        high += low
        if not any(((low > a) & (high < b)).all() or ((a > low) & (b < high)).all() for a, b in boxes):
            boxes.append((low, high))
            cells[tuple(map(slice, low, high))] = True
    assert volume_of_parts(nbsim, in_tenths(*boxes)) == pytest.approx(cells.sum() / 1000, rel=1e-4)


@pytest.mark.quick
def test_two_cylinders_make_steinmetzs_solid_once(nbsim):
    upright = revolved([(0, -0.3), (0.1, -0.3), (0.1, 0.3), (0, 0.3)], facets=400)
    expected = 2 * np.pi * 0.1**2 * 0.6 - 16 / 3 * 0.1**3
    assert volume_of_parts(nbsim, [upright, upright[..., ::-1]]) == pytest.approx(expected, rel=1e-3)


def test_a_shell_that_runs_through_itself(nbsim):
    outline = np.array([[0, 1], [5, 1], [5, 5], [2, 5], [2, 0], [3, 0], [3, 4], [4, 4], [4, 2], [0, 2]]) / 10
    ring = [0, 1, 2, 3, 4], [9, 8, 7, 6, 5]
    lines = [f"v {x} {y} {z}" for z in (0, 0.1) for x, y in outline]
    quads = [[ring[0][k], ring[0][k + 1], ring[1][k + 1], ring[1][k]] for k in range(4)]
    faces = quads + [[v + 10 for v in quad] for quad in quads]
    faces += [[k, (k + 1) % 10, (k + 1) % 10 + 10, k + 10] for k in range(10)]
    lines += ["f " + " ".join(str(v + 1) for v in face) for face in faces]
    (nbsim.folder / "loop.obj").write_text("\n".join(lines))
    scenario = holding("loop.obj")
    scenario["solids"][0] = {"shape": scenario["solids"][0]["shape"]}
    walls = nbsim.run(scenario).solids
    assert walls.volume_share.sum() * SPACING**3 == pytest.approx(0.013, rel=1e-3)


def test_no_water_starts_where_parts_overlap_and_the_walls_are_whole(nbsim):
    (nbsim.folder / "cross.stl").write_bytes(binary_stl(np.vstack(in_tenths(*UNIONS["crossed"][0]))))
    scenario = holding("cross.stl") | {"particles": [{"shape": box([0, 0, 0], [0.4, 0.3, 0.1])}]}
    scenario["solids"][0] = {"shape": scenario["solids"][0]["shape"]}
    result = nbsim.run(scenario)
    assert len(result.first.id) == (12 - 6) * 125
    assert result.solids.volume_share.sum() == pytest.approx(6 * 125, rel=0.003)


def star(points):
    angles = np.linspace(0, 2 * np.pi, 2 * points, endpoint=False)
    radii = np.resize([4, 2], 2 * points)
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)]).tolist()


OUTLINES = {
    "channel": [[0, 0], [5, 0], [5, 4], [4, 4], [4, 1], [1, 1], [1, 4], [0, 4]],
    "in line": [[0, 0], [2, 0], [5, 0], [5, 1], [3, 1], [1, 1], [1, 1], [1, 2], [1, 4], [0, 4], [0, 1]],
    "dart": [[0, 0], [3, 2], [6, 0], [3, 6]],
    "keyhole": [[0, 0], [5, 0], [5, 5], [0, 5], [0, 0], [1, 1], [1, 4], [4, 4], [4, 1], [1, 1]],
    "spiral": [
        [0, 0],
        [7, 0],
        [7, 7],
        [2, 7],
        [2, 3],
        [4, 3],
        [4, 4],
        [3, 4],
        [3, 6],
        [6, 6],
        [6, 1],
        [0, 1],
    ],
    "star": star(40),
}


@pytest.mark.parametrize("name", OUTLINES)
@pytest.mark.parametrize(("start", "way"), [(0, 1), (1, -1), (3, 1)])
def test_a_concave_face_covers_just_its_outline(nbsim, name, start, way):
    """The wall particles show any surface that strays, even one that encloses nothing."""
    outline = np.roll(np.array(OUTLINES[name])[::way] / 10, start, axis=0)
    (nbsim.folder / "prism.obj").write_text(prism_obj(outline.tolist(), 0.1))
    x, y = outline.T
    area = abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert volume_of(nbsim, "prism.obj") == pytest.approx(0.1 * area, rel=1e-5)
    scenario = holding("prism.obj", translate=[0, 0, 0.01])
    scenario["solids"][0] = {"shape": scenario["solids"][0]["shape"]}
    if name != "star":
        walls = nbsim.run(scenario).solids
        assert walls.volume_share.sum() * SPACING**3 == pytest.approx(0.1 * area, rel=0.02)


def test_water_passes_through_a_channel_with_concave_ends(nbsim):
    outline = np.array(OUTLINES["channel"]) * 0.06
    (nbsim.folder / "u.obj").write_text(prism_obj(outline.tolist(), 0.06))
    scenario = holding("u.obj") | {"time": {"end": 0.2}}
    scenario["model"]["gravity"] = [0, 0, 0]
    scenario["solids"][0] = {"shape": scenario["solids"][0]["shape"]}
    scenario["particles"] = [{"shape": box([0.12, 0.12, -0.1], [0.18, 0.18, -0.04]), "velocity": [0, 0, 1]}]
    assert nbsim.run(scenario).last.position[:, 2].min() > 0.1


@pytest.mark.quick
@pytest.mark.parametrize("ending", ["\n", " \r\n"])
def test_a_line_goes_on_after_a_backslash(nbsim, ending):
    lines = ["# from C:\\models\\", "v 0 0 0", "v .5 \\", "0 0", "v 0 .5 0", "v 0 0 .5", "f 1 3 \\", "2"]
    lines += ["f 1 \\", " 2 \\", " 4", "f 2 3 4", "f 1 4 3"]
    (nbsim.folder / "t.obj").write_bytes(ending.join(lines).encode())
    assert volume_of(nbsim, "t.obj") == pytest.approx(0.5**3 / 6, rel=1e-5)


def test_a_free_form_surface_is_not_dropped(nbsim):
    (nbsim.folder / "t.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\ncstype bspline\nsurf 0 1 0 1 1 2 3\n"
    )
    assert "line 6: this is a free-form surface" in nbsim.refuses(holding("t.obj"))


@pytest.mark.parametrize("kind", ["mesh", "cylinder"])
def test_the_inertia_of_a_tilted_cylinder(nbsim, kind):
    (nbsim.folder / "rod.stl").write_bytes(
        binary_stl(revolved([(0, 0), (0.1, 0), (0.1, 0.8), (0, 0.8)], 2000))
    )
    scenario = holding("rod.stl", rotate=[30, 40, 0])
    if kind == "cylinder":
        shape = {"type": kind, "from": [0, 0, 0], "to": [0, 0, 0.8], "radius": 0.1, "rotate": [30, 40, 0]}
        scenario["solids"][0]["shape"] = shape
    found = re.search(r"inertia of \((.*)\)", nbsim("check", nbsim.write(scenario)).out)[1].split(",")
    turn, mass = Rotation.from_euler("xyz", [30, 40, 0], degrees=True).as_matrix(), 1000 * np.pi * 0.008
    own = mass * np.diag([0.03 / 12 + 0.64 / 12] * 2 + [0.005])
    assert np.array(found, float) == pytest.approx(np.diag(turn @ own @ turn.T), rel=1e-3)


@pytest.mark.parametrize("floor", ["mesh", "heightmap"])
def test_a_large_ball_comes_to_rest_on_the_surface_itself(nbsim, floor):
    (nbsim.folder / "mesh").write_bytes(binary_stl(cuboid([-0.5, -0.5, -0.1], [0.5, 0.5, 0])))
    (nbsim.folder / "heightmap").write_text("x,y,z\n-1,-1,0\n1,-1,0\n-1,1,0\n1,1,0\n")
    ball = {"name": "ball", "shape": {"type": "sphere", "center": [0, 0, 0.4], "radius": 0.25}}
    scenario = holding(floor) | {
        "time": {"end": 0.3},
        "probes": [{"name": "b", "type": "pose", "solid": "ball"}],
    }
    scenario["solids"] = [{"shape": {"type": floor, "file": floor}}, ball | {"free": True, "mass": 1}]
    assert nbsim.run(scenario).probes["b_z"][-1] == pytest.approx(0.25, abs=0.002)
