"""Mooring lines, against the catenary, mechanics and MoorDyn."""

import h5py
import nbsim as package
import numpy as np
import pytest
from harness import COMMAND, box, drifters, water
from nbsim.plot.__main__ import main as plot
from PIL import Image
from scipy.integrate import solve_ivp
from soak import differences
from validation import lines as validation
from validation.catenary import Catenary
from validation.runs import Bench, period_of

G = 9.81
CHAIN = {"mass_per_length": 0.1, "diameter": 0.004, "axial_stiffness": 1e6}
NEUTRAL = {"mass_per_length": 1000 * np.pi / 4 * 0.02**2, "diameter": 0.02, "axial_stiffness": 1e4}


def with_lines(scenario, *lines, solids=()):
    """They are named a, b and so on, hold the tank unless they name another solid, and have probes."""
    named = [{"name": n, "solid": "tank"} | CHAIN | line for n, line in zip("abcdefg", lines, strict=False)]
    probes = [{"name": line["name"], "type": "tension", "line": line["name"]} for line in named]
    probes += [{"name": solid["name"], "type": "pose", "solid": solid["name"]} for solid in solids]
    return scenario | {"lines": named, "probes": probes, "solids": [*scenario["solids"], *solids]}


def dry(*lines, solids=(), end=0.1, tank=(2, 1)):
    return with_lines(water([], list(tank), end=end, spacing=0.05), *lines, solids=solids)


def wet(*lines, solids=(), end=0.1):
    return with_lines(water([([0, 0], [2, 0.6])], [2, 1], end=end, spacing=0.04), *lines, solids=solids)


def ball(name, center, **more):
    return {"name": name, "shape": {"type": "sphere", "center": center, "radius": 0.1}, **more}


def ends(path, name="force"):
    with h5py.File(path) as file:
        return file["line_ends"][name][:]


def moored(end=0.25):
    """A float that is thrown sideways on two chains."""
    raft = {"name": "raft", "shape": box([0.8, 0.52], [1.2, 0.68]), "free": True, "density": 500}
    return wet(
        {"solid": "raft", "at": [0.8, 0.52], "to": [0.05, 0], "length": 1, "friction": 0.5},
        {"solid": "raft", "at": [1.2, 0.52], "to": [1.95, 0], "length": 1.1},
        solids=[raft | {"velocity": [0.5, 0]}],
        end=end,
    )


# ---- At rest ----


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize("dimensions", [2, 3])
def test_lines_in_air_start_as_catenaries_and_stay_so(nbsim, dimensions):
    """Partly on the bed, clear of it, taut, upright, heaped, soft, and all but rigid."""
    cases = [(1.5, 1.9, 1e6), (1.5, 1.71, 1e6), (1.5, 1.69, 1e4), (0, 0.799, 1e3), (0.5, 2.5, 1e6)]
    cases += [(1.5, 1.75, 10), (1.5, 1.8, 1e14)]
    way = np.array([1] if dimensions == 2 else [0.8, 0.6])
    lines = [
        {"at": [*(0.1 + span * way), 0.8], "to": [0.1] * len(way) + [0], "length": length}
        | {"axial_stiffness": stiffness}
        for span, length, stiffness in cases
    ]
    run = nbsim.run(dry(*lines, tank=[2] * len(way) + [1]))
    for name, (span, length, stiffness) in zip("abcdefg", cases, strict=True):
        tension = run.probes[name]
        assert tension[0] == pytest.approx(Catenary(length, 0.1 * G, stiffness).tension(span, 0.8), rel=0.01)
        assert np.ptp(tension) < 1e-3 * tension[0]
    assert run.summary["warnings"] == []


def test_moorpys_catenary_on_a_reflecting_floor(nbsim):
    line = {"solid": "buoy", "to": [0, 0], "length": 500, "mass_per_length": 800 / G, "diameter": 0.1}
    scenario = {
        "domain": {"min": [-50, 0], "max": [450, 250], "boundary": "reflect"},
        "model": {"type": "sph", "spacing": 5},
        "particles": [],
        "solids": [{"name": "buoy", "shape": box([390, 190], [410, 210])}],
        "lines": [line | {"axial_stiffness": 1e13}],
        "time": {"end": 1},
    }
    assert -ends(nbsim.run(scenario).files[0])[0, :2] == pytest.approx([96_643, 237_752], rel=0.005)
    said = nbsim("check", nbsim.write(scenario))
    tension = float((said.out + said.err).partition("starts with a tension of ")[2].split()[0])
    assert tension == pytest.approx(np.hypot(96_643, 237_752), rel=0.005)


def test_the_error_falls_with_the_square_of_the_segments(nbsim):
    line = {"at": [1.8, 0.8], "to": [0.2, 0.6], "length": 1.7}
    probes = nbsim.run(dry(line | {"segments": 8}, line | {"segments": 16}, end=0)).probes
    exact = Catenary(1.7, 0.1 * G, 1e6, has_bed=False).tension(1.6, 0.2)
    assert (probes["a"][0] - exact) / (probes["b"][0] - exact) == pytest.approx(4, rel=0.1)


def test_lines_in_still_water_are_catenaries(tmp_path):
    figures = validation.at_rest(Bench(COMMAND, tmp_path), 10).figures
    assert [figure for figure in figures if not figure.passes] == []


def test_a_line_is_buoyed_only_below_the_surface(nbsim):
    """The reference rises from where it leaves the bed, with a pull of 1 N across."""

    def slopes(_, state):
        weight = G * (0.5 - (NEUTRAL["mass_per_length"] if state[1] < 0.6 else 0))
        return 1 / np.hypot(1, state[2]), state[2] / np.hypot(1, state[2]), weight

    span, rise, down = solve_ivp(slopes, (0, 1.35), [0, 0, 0], rtol=1e-9, atol=1e-12).y[:, -1]
    assert rise > 0.8
    line = {"at": [0.5 + span, rise], "to": [0.1, 0], "length": 1.75, "mass_per_length": 0.5}
    tension = nbsim.run(wet(line | {"diameter": 0.02}, end=0.5)).probes["a"]
    assert (tension[0], tension.mean()) == pytest.approx([np.hypot(1, down)] * 2, rel=0.01)


def test_a_line_is_buoyed_inside_the_sunken_solid_that_it_holds_and_when_it_floats(nbsim):
    """The second rises straight to the surface, where the rest of it lies."""
    block = {"name": "block", "shape": box([1.3, 0.12], [1.7, 0.52])}
    sinks = {"solid": "block", "to": [0.5, 0], "length": 1.1, "mass_per_length": 0.4}
    floats = {"at": [0.2, 0.1], "to": [0.4, 0], "length": 1.5, "mass_per_length": 0.05}
    probes = nbsim.run(wet(NEUTRAL | sinks, NEUTRAL | floats, solids=[block], end=0.5)).probes
    lift = NEUTRAL["mass_per_length"]
    expected = Catenary(1.1, G * (0.4 - lift), 1e4).tension(1, 0.32)
    assert (probes["a"][0], probes["a"].mean()) == pytest.approx([expected] * 2, rel=0.01)
    assert probes["b"][0] == pytest.approx(G * (lift - 0.05) * 0.5, rel=0.01)


@pytest.mark.parametrize("kind", ["polygon", "heightmap"])
def test_a_line_leaves_a_slope_at_a_tangent(nbsim, kind):
    """The bed rises by 1 in 4. Its anchor is a little too deep, as one on a map may be."""
    scale, first, last = 0.6, np.arcsinh(0.25), 1.1
    at = [1 + scale * (last - first), 0.25 + scale * (np.cosh(last) - np.cosh(first))]
    length = np.hypot(0.8, 0.2) + scale * (np.sinh(last) - np.sinh(first))
    line = {"at": [at[0], 0.5, at[1]], "to": [0.2 + 0.001, 0.5, 0.05 - 0.004], "length": length}
    rows = [f"{x},{y},{x / 4}" for x in np.arange(-1, 3.1, 0.5) for y in np.arange(-1, 2.1, 0.5)]
    (nbsim.folder / "bed.csv").write_text("\n".join(["x,y,z", *rows]))
    scenario, shape = dry(line, tank=(2, 1, 1)), {"type": "heightmap", "file": "bed.csv"}
    if kind == "polygon":
        scenario = dry(line | {"at": at, "to": line["to"][::2]})
        shape = {"type": "polygon", "points": [[0, 0], [2, 0], [2, 0.5]]}
    run = nbsim.run(scenario | {"solids": [*scenario["solids"], {"shape": shape}]})
    assert "to is just inside solids.1" in run.err
    assert run.probes["a"] == pytest.approx(0.1 * G * scale * np.cosh(last), rel=0.005)


def test_a_slack_line_comes_to_rest_in_the_toe_of_a_slope(nbsim):
    scenario = dry({"at": [1.4, 0.9], "to": [1.9, 0.45], "length": 3}, end=0.3)
    scenario["solids"] += [
        {"shape": {"type": "polygon", "points": [[1, 0], [2, 0], [2, 0.5]]}},
        {"shape": box([0.8, 0], [1.1, 0.5])},
    ]
    nodes = package.open(nbsim.run(scenario).folder).lines[-1]
    assert (nodes.position[:, 0] < 1.101).mean() > 0.3
    assert nodes.position[:, 0].min() > 1.1 - 1e-3
    assert (nodes.position[:, 1] - (nodes.position[:, 0] - 1) / 2).min() > -1e-3
    assert abs(nodes.velocity).max() < 1e-3


def test_a_line_lies_over_a_block_on_the_floor_and_is_not_dragged_under_it(nbsim):
    sled = ball("sled", [0.2, 0.6], motion={"type": "constant", "velocity": [1, 0]})
    over = {"at": [1.9, 0], "to": [0.1, 0], "length": 2.2}
    scenario = dry(over, {"solid": "sled", "to": [0.1, 0], "length": 2.2}, solids=[sled], end=1.5)
    scenario["solids"].append({"shape": box([0.8, 0], [1.2, 0.2])})
    for nodes in package.open(nbsim.run(scenario, "output.interval=0.25").folder).lines:
        x, y = nodes.position.T
        assert y[abs(x - 1) < 0.19].min() == pytest.approx(0.2, abs=0.002)


# ---- In motion ----


@pytest.mark.parametrize(
    ("motion", "least", "most"),
    [*zip(validation.MOTIONS.values(), [1089, 11, 571, 1185], [1352, 3143, 1123, 1542], strict=True)],
    ids=["surge", "snap", "heave", "air"],
)
def test_a_driven_chain_pulls_as_in_moordyn(tmp_path, motion, least, most):
    """The tensions are in kN, from MoorDyn 2.7.2 as validation/with_moordyn.py runs it."""
    time, tension = validation.drive(Bench(COMMAND, tmp_path), 10, *motion)
    late = tension[time > motion[1]] / 1000
    assert (late.max(), np.ptp(late)) == pytest.approx((most, most - least), rel=0.1)


def channel(line, speed, end):
    scenario = wet(NEUTRAL | line, end=end)
    scenario["domain"]["boundary"] = ["periodic", "remove"]
    scenario["particles"][0]["velocity"] = [speed, 0]
    return scenario | {"output": {"interval": end / 4}}


@pytest.mark.quick_cases("scalar")
def test_a_current_drags_a_line_across_a_periodic_face(nbsim, loops):
    run = nbsim.run(channel({"at": [2, 0.5], "to": [2, 0.1], "length": 0.396}, 0.8, 0.2), loops=loops)
    for path in run.files:
        drag = ends(path)[0, 0] + ends(path, "to_force")[0, 0]
        assert drag == pytest.approx(0.5 * 1000 * 1.2 * 0.02 * 0.8**2 * 0.396, rel=0.01)


def test_water_that_speeds_up_pushes_a_line_by_its_added_mass(nbsim):
    """The force acts on the water and the line alike, and starts after the line is hung."""
    line = {"at": [1, 0.5], "to": [1, 0.1], "length": 0.39, "drag": 0, "added_mass": 0.7}
    scenario = channel(line | {"axial_stiffness": 1e5}, 0, 0.5)
    run = nbsim.run(scenario | {"forces": [{"type": "oscillating", "amplitude": [1, 0], "period": 2}]})
    push = ends(run.files[-1])[0, 0] + ends(run.files[-1], "to_force")[0, 0]
    assert push == pytest.approx(1.7 * NEUTRAL["mass_per_length"] * 0.39, rel=0.02)


def test_a_line_that_is_towed_over_the_bed_rubs_on_it(nbsim):
    sled = ball("sled", [1.2, 0.15], motion={"type": "constant", "velocity": [0.2, 0]})
    line = {"solid": "sled", "to_solid": "sled", "at": [1.2, 0], "to": [0.2, 0], "length": 1}
    probes = nbsim.run(dry(line | {"friction": 0.6, "segments": 100}, solids=[sled], end=0.5)).probes
    assert probes["a"][-1] == pytest.approx(0.6 * 0.1 * G, rel=0.02)


def test_a_rising_floor_carries_a_line(nbsim):
    lift = {"name": "lift", "shape": box([0.5, 0], [1.5, 0.2])}
    lift["motion"] = {"type": "oscillating", "amplitude": [0, 0.1], "period": 2, "phase": -90}
    run = nbsim.run(dry({"at": [1.2, 0.9], "to": [0.8, 0.9], "length": 2}, solids=[lift], end=1))
    lowest = [nodes.position[:, 1].min() for nodes in package.open(run.folder).lines]
    assert lowest == pytest.approx([0.2, 0.4], abs=1e-3)


@pytest.mark.quick
def test_a_mass_bounces_on_a_line_at_its_period_and_keeps_its_swing(nbsim):
    line = {"solid": "mass", "to": [1, 0.9], "length": 0.58, "axial_stiffness": 2000, "axial_damping": 0}
    probes = nbsim.run(dry(line, solids=[ball("mass", [1, 0.3], free=True, mass=10)], end=2)).probes
    time, height = probes["time"], probes["mass_y"]
    period = 2 * np.pi * np.sqrt((10 + 0.058 / 3) * 0.58 / 2000)
    assert period_of(time, height - height.mean()) == pytest.approx(period, rel=0.002)
    assert np.ptp(height[time > 1.5]) == pytest.approx(np.ptp(height[time < 0.5]), rel=0.005)


@pytest.mark.parametrize("dt", ["auto", 0.004])
def test_two_bodies_that_snap_their_line_keep_their_momentum(nbsim, dt):
    """With the longer step, the line takes substeps."""
    bodies = [ball("p", [0.6, 0.5], free=True, mass=2), ball("q", [1, 0.5], free=True, mass=1)]
    bodies[1]["velocity"] = [0.6, 0]
    line = {"solid": "p", "to_solid": "q", "length": 0.45, "mass_per_length": 1}
    run = nbsim.run(dry(line, solids=bodies, end=0.3), "model.gravity=[0,0]", f"time.dt={dt}")
    with h5py.File(run.files[-1]) as file:
        p, q = file["solids/velocity"][:, 0]
        nodes = file["lines/velocity"][:, 0]
    assert p > 0.1
    assert 2 * p + q + 0.45 * np.trapezoid(nodes) / (len(nodes) - 1) == pytest.approx(0.6, rel=0.005)
    assert 2 * p**2 + q**2 < 0.6**2


def test_a_rigid_tether_holds_a_light_buoy_down_in_the_waters_own_steps(nbsim):
    buoy = ball("buoy", [1, 0.3], free=True, density=50)
    line = {"solid": "buoy", "at": [1, 0.2], "to": [1, 0], "length": 0.2, "axial_stiffness": 1e8}
    scenario = wet(line, solids=[buoy], end=1)
    run = nbsim.run(scenario)
    late = run.probes["time"] > 0.5
    assert run.probes["a"][late].mean() == pytest.approx(950 * G * np.pi * 0.01, rel=0.05)
    assert abs(run.probes["buoy_y"] - 0.3).max() < 0.002
    steps = [
        next(row for row in nbsim("check", nbsim.write(one)).out.splitlines() if row.startswith("time step"))
        for one in (scenario, scenario | {"lines": [], "probes": []})
    ]
    assert steps[0] == steps[1]


# ---- With the rest ----


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_resumed_run_has_the_same_bits(nbsim):
    """The checkpoint falls between two samples of the water."""
    scenario = moored() | {"time": {"steps": 200}, "output": {"every": 50, "checkpoint_every": 117}}
    whole = nbsim.run(scenario)
    broken = whole.copy()
    (broken.folder / "checkpoint.hdf").unlink()
    assert "resumed    at step 117" in nbsim.resume(broken, scenario).err
    assert differences(whole.folder, broken.folder) == []


def test_ranks_have_the_same_bits(nbsim):
    alone, shared = nbsim.run(moored(0.1)), nbsim.run(moored(0.1), ranks=3)
    assert (shared.folder / "lines_000001.hdf").exists()
    assert differences(alone.folder, shared.folder) == []


def test_neither_a_probe_nor_a_line_on_a_fixed_solid_changes_the_flow(nbsim):
    probed, bare = nbsim.run(moored(0.1)), nbsim.run(moored(0.1) | {"probes": []})
    assert probed.same_bytes_as(bare)
    more = moored(0.1)
    more["lines"].append(CHAIN | {"solid": "tank", "at": [2, 0.9], "to": [1, 0], "length": 1.5})
    assert np.array_equal(nbsim.run(more).last.position, probed.last.position)


def test_lines_go_on_from_a_snapshot(nbsim):
    whole, first = nbsim.run(moored(0.3)), nbsim.run(moored(0.15))
    second = nbsim.run(moored(0.15) | {"particles": [{"file": str(first.folder)}]})
    assert second.probes["a"][0] == pytest.approx(first.probes["a"][-1])
    begun, went_on, unbroken = (package.open(run.folder).lines[-1].position for run in (first, second, whole))
    assert abs(went_on - unbroken).max() < 0.05 * abs(begun - unbroken).max()


@pytest.mark.quick
@pytest.mark.tools
def test_python_and_vtk_read_the_lines(nbsim):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOHDF import vtkHDFReader

    lines = [{"at": [1.8, 0.8], "to": [0.2, 0], "length": 2, "segments": count} for count in (5, 9)]
    run = nbsim.run(dry(*lines))
    nodes = package.open(run.folder).lines.at(0.1)
    assert nodes.line.tolist() == [0] * 6 + [1] * 10
    assert nodes.position[[0, 5, 6, 15]] == pytest.approx(np.array([[1.8, 0.8], [0.2, 0]] * 2))
    assert nodes.tension[6] == pytest.approx(run.probes["b"][-1])
    reader = vtkHDFReader()
    reader.SetFileName(str(nodes.path))
    reader.Update()
    grid = reader.GetOutput()
    lengths = [np.sqrt(grid.GetCell(k).GetLength2()) for k in range(grid.GetNumberOfCells())]
    assert (len(lengths), sum(lengths)) == (14, pytest.approx(4, rel=1e-3))
    assert np.array_equal(vtk_to_numpy(grid.GetPointData().GetArray("tension")), nodes.tension)
    nbsim.run(dry(), "model.sound_speed=10", folder=run.folder, flags=["--overwrite"])
    assert not list(run.folder.glob("lines*"))


@pytest.mark.tools
@pytest.mark.parametrize("more", [[], [0.5]], ids=["2D", "3D"])
def test_a_picture_shows_the_line(nbsim, more):
    line = {"at": [1.8, *more, 0.9], "to": [0.2, *more, 0.1], "length": 1.79}
    pictures = []
    for lines in ([line], []):
        folder = nbsim.run(dry(*lines, end=0, tank=[2, *[1] * len(more), 1]), "model.sound_speed=10").folder
        assert plot([str(folder), "--time", "0", "--view", "10", "-90"]) == 0
        pictures.append(np.asarray(Image.open(folder / "picture.png").convert("L")).astype(int))
    rows, columns = np.nonzero(pictures[1] - pictures[0] > 200)
    assert len(rows) > 200
    assert np.corrcoef(rows, columns)[0, 1] < -0.9


# ---- Bad input ----


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("lines.0.length=1.5", ["lines.0.length", "too short to reach", "1.789 m apart"]),
        ("lines.0.to=null", ["lines.0.to is needed"]),
        ("lines.0.to=[0.2,-0.06]", ["lines.0.to", "0.06 m deep in solids.0 (tank)", "(0.2, 0)"]),
        ("lines.0.solid=tonk", ["lines.0.solid", 'did you mean "tank"']),
        ("lines.0.mass_per_length=0", ["lines.0.mass_per_length"]),
        ("probes.0.line=b", ["probes.0.line", "no line has that name"]),
        ("probes.0.line=null", ["probes.0", "needs a spring or a line"]),
        ("probes.0.spring=a", ["probes.0", "both spring and line"]),
    ],
)
def test_bad_input_is_refused(nbsim, setting, words):
    message = nbsim.refuses(dry({"at": [1.8, 0.8], "to": [0.2, 0], "length": 2}), setting)
    assert [word for word in words if word not in message] == [], message


def test_a_line_that_cannot_reach_over_a_hill_is_refused(nbsim):
    scenario = dry({"at": [1.8, 0], "to": [0.2, 0], "length": 1.65})
    scenario["solids"].append({"shape": {"type": "sphere", "center": [1, 0], "radius": 0.5}})
    assert "too short to reach round the solids" in nbsim.refuses(scenario)


def test_agents_have_no_lines(nbsim):
    line = CHAIN | {"solid": "rock", "to": [0, 0], "length": 3}
    scenario = drifters([[1, 1]], [0, 0], [4, 4]) | {"solids": [ball("rock", [2, 2])], "lines": [line]}
    assert "lines need a fluid model" in nbsim.refuses(scenario)


def test_a_line_that_leaves_the_water_by_the_domains_face_draws_a_warning(nbsim):
    scenario = wet({"at": [1.8, 1.5], "to": [3, 1.5], "length": 1.3}, end=0)
    assert any("lines.0 (a) leaves the domain" in text for text in nbsim.run(scenario).summary["warnings"])
