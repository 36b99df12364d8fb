"""Elastic solids, against the theory of beams, the laws of motion, and Archimedes."""

import h5py
import meshes
import nbsim as package
import numpy as np
import pytest
from harness import box, example
from soak import differences
from validation.elastic import plate_stiffness, swing

G = 9.81


def ball(center, radius):
    return {"type": "sphere", "center": center, "radius": radius}


def elastic(name, shape, modulus=1e5, poisson=0.4, density=1000, clamp=(), **more):
    keys = {"youngs_modulus": modulus, "poisson_ratio": poisson, "clamp": list(clamp)}
    return {"name": name, "shape": shape, "density": density, "elastic": keys, **more}


def scene(solids, probes=(), *, end, water=(), spacing=0.01, dimensions=2, **model):
    return {
        "domain": {"min": [-1] * dimensions, "max": [2] * dimensions},
        "model": {"type": "sph", "spacing": spacing, **model},
        "particles": [{"shape": shape} for shape in water],
        "solids": solids,
        "probes": list(probes),
        "time": {"end": end},
        "output": {"interval": end / 4},
    }


def follow(solid, at, name=None):
    return {"name": name or solid, "type": "displacement", "solid": solid, "at": at}


def pose(solid):
    return {"name": solid, "type": "pose", "solid": solid}


def tank(width, height=0.5):
    return {"name": "tank", "shape": box([0, 0], [width, height], "tank")}


def cells_of(run, time=np.inf):
    mesh = package.open(run.folder).elastic.at(time)
    return mesh, mesh.position[mesh.nodes]


def count_inside(run):
    """The particles that are in a cell of a 2D run, over all its snapshots."""
    count = 0
    for water in run.snapshots:
        _, corners = cells_of(run, water.time)
        edges, arms = np.roll(corners, -1, 1) - corners, water.position[:, None, None] - corners
        count += (edges[..., 0] * arms[..., 1] > edges[..., 1] * arms[..., 0]).all(axis=2).any(axis=1).sum()
    return count


# ---- Beams ----

ROOT_CLAMP = box([-0.1, -0.1], [0, 0.1])


def cantilever(rows, modulus=2e6, poisson=0.3, density=1000, **placing):
    """It sags by a hundredth of its thickness, whatever it is made of."""
    beam = elastic(
        "beam",
        box([-0.013, -0.01], [0.2, 0.01], **placing),
        modulus,
        poisson,
        density,
        [ROOT_CLAMP | placing],
    )
    stiffness, mass, turn = plate_stiffness(modulus, poisson, 0.02), density * 0.02, placing.get("rotate", 0)
    across = np.array([-np.sin(np.radians(turn)), np.cos(np.radians(turn))])
    gravity = -2e-4 * 8 * stiffness / (mass * 0.2**4) * across
    period = 2 * np.pi * 0.2**2 / 3.516 * np.sqrt(mass / stiffness)
    probe = follow("beam", [0.2 * across[1], -0.2 * across[0]])
    return scene([beam], [probe], end=2.6 * period, spacing=0.02 / rows, gravity=gravity), across, period


def measure_cantilever(nbsim, *keys, loops=None, **more):
    """Its sag and its period, over those of a thin plate."""
    scenario, across, period = cantilever(*keys, **more)
    read = nbsim.run(scenario, loops=loops).probes
    sag, found = swing(read["time"], -read["beam_x"] * across[0] - read["beam_y"] * across[1])
    return sag / 2e-4, found / period


@pytest.mark.quick_cases("vector")
def test_a_cantilever_sags_and_swings_as_theory_says(nbsim, loops):
    assert measure_cantilever(nbsim, 4, loops=loops) == pytest.approx((1, 1), rel=0.015)


@pytest.mark.parametrize(
    "keys",
    [{"modulus": 1e6, "poisson": 0.49}, {"modulus": 2e11, "density": 7800}, {"poisson": 0}, {"rotate": 33}],
    ids=["rubber", "steel", "cork", "slanted"],
)
def test_no_material_locks_even_with_two_rows(nbsim, keys):
    assert measure_cantilever(nbsim, 2, **keys) == pytest.approx((1, 1), rel=0.04)


def test_the_error_of_a_bars_period_falls_with_the_square_of_the_spacing(nbsim):
    bar, period = elastic("a", box([0, 0], [0.1, 0.05]), 1e5, 0, clamp=[ROOT_CLAMP]), 4 * 0.1 / 10
    errors = []
    for spacing in (0.025, 0.0125):
        scenario = scene([bar], [pose("a")], end=5.6 * period, spacing=spacing, gravity=[0.01, 0])
        read = nbsim.run(scenario, "time.dt=0.0001").probes
        errors.append(swing(read["time"], read["a_x"])[1] / period - 1)
    assert errors[0] < 0.01
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.25)


def test_a_large_mesh_takes_the_same_substeps_in_launches_of_their_own(nbsim):
    scenario = cantilever(2)[0] | {"time": {"steps": 40, "dt": 0.001}}
    alone = nbsim.run(scenario).probes
    scenario["solids"].append(elastic("large", box([0.5, 0], [1.5, 1]), 1e3))
    assert nbsim.run(scenario).probes["beam_y"] == pytest.approx(alone["beam_y"], rel=1e-5)


def test_a_rod_from_a_mesh_and_a_round_one_bend_and_twist(nbsim):
    """A mesh's faces lie on the lattice, and a cylinder cuts its cells."""
    (nbsim.folder / "rod.stl").write_bytes(meshes.binary_stl(meshes.cuboid([0, 0.1, 0], [0.3, 0.13, 0.03])))
    clamp = [box([-1, -1, -1], [0, 1, 1])]
    round_rod = {"type": "cylinder", "from": [0, 0, 0], "to": [0.3, 0, 0], "radius": 0.03}
    rods = [
        elastic("square", {"type": "mesh", "file": "rod.stl"}, 1e7, 0.3, clamp=clamp),
        elastic("round", round_rod, 1e7, 0.3, clamp=clamp, angular_velocity=[100, 0, 0]),
    ]
    probes = [follow("square", [0.3, 0.115, 0.015]), follow("round", [0.3, 0, 0])]
    probes.append(follow("round", [0.3, 0, 0.03], "rim"))
    scenario = scene(rods, probes, end=0.55, dimensions=3, gravity=[0, 0, -1])
    read = nbsim.run(scenario, "output.probe_interval=0.0005").probes
    for name, gyration, slack in (("square", 0.03**2 / 12, 0.02), ("round", 0.03**2 / 4, 0.05)):
        sag, period = swing(read["time"], -read[f"{name}_z"])
        assert sag == pytest.approx(1000 * 0.3**4 / (8e7 * gyration), rel=slack)
        assert period == pytest.approx(2 * np.pi * 0.3**2 / 3.516 / np.sqrt(1e4 * gyration), rel=slack)
    assert swing(read["time"], read["rim_y"])[1] == pytest.approx(4 * 0.3 / np.sqrt(1e4 / 2.6), rel=0.05)


@pytest.mark.slow
def test_a_strip_across_a_periodic_side_is_in_plane_strain(nbsim):
    flat, _, period = cantilever(2, poisson=0.45)
    strip = elastic(
        "beam", box([-0.013, 0, -0.01], [0.2, 0.07, 0.01]), 2e6, 0.45, clamp=[box([-1] * 3, [0, 1, 1])]
    )
    gravity = [0, 0, flat["model"]["gravity"][1]]
    deep = scene([strip], [follow("beam", [0.2, 0, 0])], end=2.6 * period, dimensions=3, gravity=gravity)
    deep["domain"] = {"min": [-1, 0, -1], "max": [1, 0.07, 1], "boundary": ["remove", "periodic", "remove"]}
    run, plane = nbsim.run(deep), nbsim.run(flat).probes
    assert swing(run.probes["time"], run.probes["beam_z"]) == pytest.approx(
        swing(plane["time"], plane["beam_y"]), rel=0.005
    )
    assert np.ptp(cells_of(run)[1][..., 1], axis=1) == pytest.approx(0.01)


@pytest.mark.tools
def test_the_stress_is_that_of_beam_theory_in_python_and_vtk(nbsim):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkFiltersVerdict import vtkCellSizeFilter
    from vtkmodules.vtkIOHDF import vtkHDFReader

    scenario, _, period = cantilever(4)
    load = {"type": "oscillating", "amplitude": [0, -1], "period": 20 * period}
    scenario |= {"forces": [load], "time": {"end": 5 * period}}
    mesh, corners = cells_of(nbsim.run(scenario, "model.gravity=[0,0]"))
    x, y = (corners - mesh.displacement[mesh.nodes]).mean(axis=1).T
    bending, away = 20 * (0.2 - x) ** 2 / 2 * y * 12 / 0.02**3, (x > 0.02) & (x < 0.12)
    assert mesh.stress[away, 0] == pytest.approx(bending[away], rel=0.03)
    assert mesh.stress[away, 2] == pytest.approx(0.3 * bending[away], rel=0.04)
    outer = away & (abs(y) > 0.005)
    assert mesh.von_mises[outer] == pytest.approx(np.sqrt(1 - 0.3 + 0.09) * abs(bending[outer]), rel=0.03)

    reader, sizes = vtkHDFReader(), vtkCellSizeFilter()
    reader.SetFileName(str(mesh.path))
    sizes.SetInputConnection(reader.GetOutputPort())
    sizes.Update()
    shown = sizes.GetOutput().GetCellData()
    assert vtk_to_numpy(shown.GetArray("Area")).sum() == pytest.approx(0.213 * 0.02, rel=1e-3)
    assert np.array_equal(vtk_to_numpy(shown.GetArray("stress")), mesh.stress)


# ---- Large motions ----


@pytest.mark.parametrize("modulus", [1e6, 2e11], ids=["rubber", "steel"])
def test_a_thrown_block_keeps_its_spin_and_its_shape(nbsim, modulus):
    block = elastic("a", box([0, 0], [0.06, 0.03]), modulus, 0.3, velocity=[3, 1], angular_velocity=3600)
    run = nbsim.run(scene([block], [pose("a")], end=0.15), "output.probe_interval=0.005")
    time, read = run.probes["time"], run.probes
    assert read["a_x"] == pytest.approx(0.03 + 3 * time, abs=1e-6)
    assert read["a_y"] == pytest.approx(0.015 + time - G / 2 * time**2, abs=1e-6)
    assert np.unwrap(read["a_angle"], period=360) == pytest.approx(3600 * time, rel=0.01, abs=1e-6)
    spinning = 1000 * (20 * np.pi * 0.03) ** 2 / 2
    assert cells_of(run)[0].von_mises.max() < 2 * spinning + 1e-6 * modulus


def test_a_clamp_follows_its_motion(nbsim):
    """A blade that spins is stretched by its own inertia."""
    spin = {"type": "constant", "angular_velocity": 1800, "center": [0, 0]}
    blade = elastic("a", box([-0.02, -0.01], [0.2, 0.01]), 1e8, 0, clamp=[ROOT_CLAMP], motion=spin)
    probes = [follow("a", [0.2, 0]), follow("a", [-0.02, 0], "root")]
    read = nbsim.run(scene([blade], probes, end=0.3, gravity=[0, 0])).probes
    turn = np.exp(10j * np.pi * read["time"])
    assert -0.02 + read["root_x"] + 1j * read["root_y"] == pytest.approx(-0.02 * turn, abs=1e-7)
    tip = (0.2 + read["a_x"] + 1j * read["a_y"]) / turn - 0.2
    assert tip.real.mean() == pytest.approx(1000 * (10 * np.pi) ** 2 * 0.2**3 / 3e8, rel=0.03)


def test_one_that_leaves_the_domain_is_held(nbsim):
    run = nbsim.run(scene([elastic("a", box([0, -0.9], [0.04, -0.86]))], [pose("a")], end=0.5))
    assert "solids.0 (a) had left the domain" in "".join(run.summary["warnings"])
    assert -1.1 < run.probes["a_y"][-1] < -1


# ---- Contacts ----


@pytest.mark.parametrize("kind", ["elastic", "rigid"])
def test_a_collision_keeps_momentum_and_gains_no_energy(nbsim, kind):
    target = elastic("b", box([0.1, -0.03], [0.16, 0.07]), density=2000)
    if kind == "rigid":
        target = {"name": "b", "shape": target["shape"], "free": True, "density": 2000}
    solids = [elastic("a", ball([0, 0], 0.04), velocity=[1, 0]), target]
    read = nbsim.run(scene(solids, [pose("a"), pose("b")], end=0.3, gravity=[0, 0])).probes
    masses, late = np.array([1000 * np.pi * 0.04**2, 12]), read["time"] > 0.2
    speeds = np.array(
        [[np.polyfit(read["time"][late], read[f"{k}_{x}"][late], 1)[0] for x in "xy"] for k in "ab"]
    )
    assert masses @ speeds == pytest.approx([masses[0], 0], abs=0.005 * masses[0])
    assert 0.6 < masses @ (speeds**2).sum(axis=1) / masses[0] < 1
    assert speeds[0, 0] < 0


@pytest.mark.parametrize(("friction", "modulus"), [(0.3, 1e6), (0.7, 1e6), (0.3, 1e9)])
def test_a_block_on_a_slope_slides_or_sticks_by_coulombs_law(nbsim, friction, modulus):
    solids = [
        {"shape": box([-0.5, -0.1], [1.5, 0])},
        elastic("a", box([0, 0], [0.1, 0.03]), modulus, friction=friction),
    ]
    along, across = G / 2, G * np.sqrt(0.75)
    read = nbsim.run(scene(solids, [pose("a")], end=0.4, gravity=[along, -across])).probes
    slid = max(along - friction * across, 0) * 0.4**2 / 2
    assert read["a_x"][-1] - 0.05 == pytest.approx(slid, rel=0.02, abs=3e-4)
    assert read["a_y"] == pytest.approx(0.015, abs=2e-4)


def test_blocks_stack_on_a_ramp_a_rigid_body_and_each_other(nbsim):
    solids = [
        {"shape": {"type": "polygon", "points": [[-0.3, -0.1], [0.5, -0.1], [0.4, 0], [-0.2, 0]]}},
        elastic("a", box([0, 0], [0.2, 0.04]), 1e6),
        {"name": "b", "shape": box([0.02, 0.045], [0.18, 0.085]), "free": True, "density": 1000},
        elastic("c", box([0.04, 0.09], [0.16, 0.13]), 1e6),
        elastic("d", box([0.063, 0.14], [0.143, 0.18]), 1e6),
    ]
    read = nbsim.run(scene(solids, map(pose, "abcd"), end=1)).probes
    assert [read[f"{k}_y"][-1] for k in "abcd"] == pytest.approx([0.02, 0.06, 0.1, 0.14], abs=1e-3)
    assert [read[f"{k}_x"][-1] for k in "abcd"] == pytest.approx([0.1, 0.1, 0.1, 0.103], abs=5e-3)


def test_a_ring_does_not_pass_through_itself(nbsim):
    ring = elastic("a", ball([0, 0.1], 0.1) | {"subtract": [ball([0, 0.1], 0.075)]}, 8e3)
    probes = [follow("a", [0, 0.175], "top"), follow("a", [0, 0.025], "bottom")]
    read = nbsim.run(scene([{"shape": box([-0.5, -0.1], [0.5, 0])}, ring], probes, end=0.8)).probes
    assert abs((0.15 + read["top_y"] - read["bottom_y"]).min()) < 0.005


# ---- Water ----


def test_a_soft_block_leaves_the_bed_and_floats_at_its_draft(nbsim):
    block = elastic("a", box([0.1, 0], [0.3, 0.12]), 1e5, 0.49, 300)
    probes = [pose("a"), {"name": "lift", "type": "force", "solid": "a"}]
    run = nbsim.run(
        scene([tank(0.4), block], probes, end=2.5, water=[box([0, 0], [0.4, 0.11])], viscosity=2e-3)
    )
    late, level = run.probes["time"] > 1.5, (0.2 * 0.11 + 0.2 * 0.036) / 0.4
    assert run.probes["a_y"][late].mean() == pytest.approx(level - 0.036 + 0.06, abs=0.003)
    assert run.probes["lift_y"][late].mean() == pytest.approx(7.2 * G, rel=0.02)
    assert count_inside(run) == 0


@pytest.mark.slow
def test_a_block_drifts_round_a_periodic_channel_on_a_soft_bed(nbsim):
    bed = elastic("bed", box([0, -0.06], [0.3, 0]), 1e5, 0, 1200, [box([-1, -1], [2, -0.06])])
    block = elastic("a", box([0.1, 0.06], [0.25, 0.12]), density=500, velocity=[0.5, 0])
    probes = [
        follow("a", [0.2, 0.1]),
        follow("bed", [0, 0]),
        {"name": "turn", "type": "torque", "solid": "a"},
    ]
    scenario = scene([bed, block], probes, end=0.8, water=[box([0, 0], [0.3, 0.09])], spacing=0.015)
    scenario["domain"] = {"min": [0, -0.1], "max": [0.3, 0.3], "boundary": ["periodic", "remove"]}
    read = nbsim.run(scenario, "particles.0.velocity=[0.5,0]").probes
    assert read["a_x"][-1] == pytest.approx(0.4, rel=0.02)
    assert abs(read["turn"]).max() < 0.1
    # The water's load acts in the first rows, so up to a spacing of the bed is not squeezed by it.
    sunk = -read["bed_y"][read["time"] > 0.4].mean() * 1e5 / G
    assert 90 * 0.045 + 36 * 0.06 < sunk < (90 + 36) * 0.06


def test_a_light_soft_plate_gives_the_water_no_energy(nbsim):
    plate = elastic("a", box([0.2, 0.12], [0.4, 0.16]), 1e5, 0.3, 100)
    probes = [{"name": "energy", "type": "energy"}]
    run = nbsim.run(
        scene([tank(0.6), plate], probes, end=0.7, water=[box([0, 0], [0.6, 0.24])], spacing=0.015)
    )
    assert run.probes["energy"].max() < run.probes["energy"][0] + 0.5
    assert count_inside(run) == 0


def test_a_thin_wall_holds_two_levels_apart_and_probes_follow_it(nbsim):
    """It is three spacings thick, and clamped in the floor."""
    wall = elastic("wall", box([0.2, -0.02], [0.23, 0.3]), 4e6, 0.3, clamp=[box([0, -0.1], [1, 0])])
    probes = [follow("wall", [0.215, 0.3]), {"name": "push", "type": "force", "solid": "wall"}]
    probes += [{"name": f"level{k}", "type": "level", "at": [x]} for k, x in enumerate((0.1, 0.35, 0.204))]
    probes.append({"name": "face", "type": "pressure", "at": [0.2, 0.15], "solid": "wall"})
    water = [box([0, 0], [0.2, 0.25]), box([0.23, 0], [0.45, 0.1])]
    run = nbsim.run(scene([tank(0.45), wall], probes, end=2, water=water, viscosity=0.01))
    late = {name: values[run.probes["time"] > 1].mean() for name, values in run.probes.items()}
    levels, signs = np.array([late["level0"], late["level1"]]), np.array([1, -1])
    reach = 1000 * G * levels**5 * (1 / 30 + (0.3 / levels - 1) / 24) / plate_stiffness(4e6, 0.3, 0.03)
    assert late["wall_x"] == pytest.approx(signs @ reach, rel=0.1)
    assert late["push_x"] == pytest.approx(500 * G * signs @ levels**2, rel=0.05)
    assert late["face"] == pytest.approx(1000 * G * (levels[0] - 0.15), rel=0.05)
    assert late["level2"] == pytest.approx(levels[0], abs=0.005)
    assert np.array_equal(run.first.position[:, 0] < 0.215, run.last.position[:, 0] < 0.225)
    assert count_inside(run) == 0


@pytest.mark.slow
def test_steel_leaves_the_waters_step_as_it_is(nbsim):
    def steps(**keys):
        post = {"name": "a", "shape": box([0.1, 0], [0.13, 0.15])} | keys
        return nbsim.run(scene([tank(0.3), post], end=0.05, water=[box([0, 0], [0.3, 0.1])])).summary["steps"]

    steel = elastic("a", box([0.1, 0], [0.13, 0.15]), 2e11, 0.3, 7800, [box([0, -1], [1, 0])])
    assert steps(**steel) == pytest.approx(steps(), abs=2)


def busy_scene(dimensions, end):
    """A wave strikes a warm post and a flap, while a ball and a crate fall on a mat."""

    def block(x, z, y=(0.04, 0.12), **more):
        low, high = ([x[k], y[k], z[k]] if dimensions == 3 else [x[k], z[k]] for k in (0, 1))
        return box(low, high, **more)

    def at(x, z):
        return block((x, x), (z, z), (0.08, 0.08))["min"]

    wide = (0, 0.16)
    sway = {"type": "oscillating", "amplitude": at(0.01, 0)[:1] + [0] * (dimensions - 1), "period": 0.3}
    solids = [
        {"shape": block((0, 0.9), (0, 0.4), wide, kind="tank")},
        elastic(
            "post", block((0.3, 0.36), (0, 0.2)), 3e5, clamp=[block((0, 1), (-1, 0.02), wide)], motion=sway
        ),
        {"name": "flap", "shape": block((0.42, 0.5), (0, 0.12)), "free": True, "density": 600},
        elastic("mat", block((0.6, 0.86), (0, 0.06)), density=600, slip="none"),
        elastic("ball", ball(at(0.66, 0.13), 0.05), 5e4, 0.49),
        {"name": "crate", "shape": block((0.76, 0.84), (0.08, 0.16)), "free": True, "density": 500},
    ]
    solids[1]["temperature"] = 60
    probes = [follow("post", at(0.33, 0.2)), pose("ball"), pose("crate")]
    probes += [{"name": kind, "type": kind, "solid": "post"} for kind in ("force", "torque", "heat_flow")]
    water = [block((0, 0.2), (0, 0.2), wide)]
    scenario = scene(
        solids, probes, end=end, water=water, spacing=0.02, dimensions=dimensions, temperature=20
    )
    hinge = {"type": "hinge", "solid": "flap", "at": at(0.46, 0), "stiffness": 1}
    hinge |= {"axis": [0, 1, 0]} if dimensions == 3 else {}
    return scenario | {"joints": [hinge], "output": {"interval": 0.15}}


@pytest.mark.parametrize("dimensions", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_the_bits_last_across_a_resume_and_on_ranks(nbsim, dimensions):
    whole = nbsim.run(busy_scene(dimensions, 0.45), flags=["--verify"] if dimensions == 2 else [])
    assert whole.probes["heat_flow"].max() > 0
    assert whole.probes["force_x"].max() > 0
    part = nbsim.run(busy_scene(dimensions, 0.3), ranks=2)
    assert differences(whole.folder, nbsim.resume(part, busy_scene(dimensions, 0.45), ranks=3).folder) == []


@pytest.mark.tools
def test_oclgrind_finds_no_fault_or_race(nbsim):
    solids = [
        tank(0.09, 0.1),
        elastic("a", box([0, 0], [0.04, 0.02]), velocity=[0.5, 0]),
        elastic("b", box([0, 0.02], [0.03, 0.04])),
        {"shape": box([0, 0.04], [0.02, 0.06]), "free": True, "density": 1000},
    ]
    scenario = scene(solids, [pose("b")], end=0.002, water=[box([0.04, 0], [0.09, 0.03])], sound_speed=20)
    log = nbsim.folder / "oclgrind.log"
    prefix = ["oclgrind", "--data-races", "--uniform-writes", "--check-api", "--log", log]
    run = nbsim.run(scenario, prefix=prefix, loops="scalar", env={"NBSIM_DEVICE": "oclgrind"})
    assert log.read_text() == ""
    assert cells_of(run)[0].von_mises.max() > 0


@pytest.mark.sanitized
def test_a_run_goes_on_from_a_snapshot(nbsim):
    whole = nbsim.run(busy_scene(2, 0.3))
    later = busy_scene(2, 0.15) | {"particles": [{"file": str(whole.files[1])}]}
    run = nbsim.run(later)
    assert len(run.first.id) == len(whole.last.id)
    assert cells_of(run, 0)[1] == pytest.approx(cells_of(whole, 0.15)[1], abs=1e-9)
    assert cells_of(run)[1] == pytest.approx(cells_of(whole)[1], abs=0.003)
    with h5py.File(whole.files[1], "r+") as file:
        file["elastic_solids/nodes"][0] += 1
    assert "/elastic_nodes" in nbsim.refuses(later)


@pytest.mark.tools
@pytest.mark.parametrize("dimensions", [2, pytest.param(3, marks=pytest.mark.slow)])
def test_a_picture_shows_the_cells(nbsim, dimensions):
    from matplotlib.image import imread
    from nbsim.plot.__main__ import main

    block = elastic("a", box([0] * dimensions, [0.1] * dimensions))
    run = nbsim("check", nbsim.write(scene([block], end=1, dimensions=dimensions)), "--output", "first")
    assert "is elastic and free" in run.out + run.err
    main([str(nbsim.folder / "first"), "--time", "0", "--output", str(nbsim.folder / "a.png")])
    assert (imread(nbsim.folder / "a.png")[..., :3].max(axis=2) < 0.1).mean() > 0.1


# ---- Refusals ----

GATE = "solids.2"
TIE = '"solid":"gate","at":[0.1,0.01]'
COMB = "[[0.1,0.07],[0.102,0.07],[0.102,0],[0.1025,0],[0.1025,0.07],[0.11,0.07],[0.11,0.08],[0.1,0.08]]"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ([f"{GATE}.elastic.poisson_ratio=0.5"], "solids.2.elastic.poisson_ratio is 0.5; expected under 0.5"),
        ([f"{GATE}.elastic.poisson_ratio=0.4999999999"], "substeps in a step, and the limit is"),
        ([f"{GATE}.elastic.youngs_modulus=0"], "solids.2.elastic.youngs_modulus"),
        ([f"{GATE}.elastic.clamp.0.translate=[0.02,0]"], "solids.2.elastic.clamp.0 touches nothing"),
        (["model.spacing=0.004"], "solids.2.shape is 1.2 spacings thick, too thin"),
        ([f'{GATE}.shape={{"type":"polygon","points":{COMB}}}'], "solids.2.shape is under a spacing thick"),
        (["model.spacing=1e-5"], "the limit for all elastic solids"),
        ([f"{GATE}.density=null"], "solids.2.elastic needs the solid's density"),
        ([f'{GATE}.lock=["x"]'], "solids.2.lock is for a rigid solid"),
        ([f"{GATE}.elastic.clamp=[]"], "solids.2 (gate) overlaps solids.1 (wall)"),
        ([f"{GATE}.elastic.clamp=[]", f'{GATE}.motion={{"type":"constant","velocity":[1,0]}}'], "has none"),
        (["model.density_method=summation"], "model.density_method is summation"),
        (["probes.0.at=[0.2,0]"], "probes.0.at is (0.2, 0), outside the solid"),
        ([f'joints=[{{"type":"hinge",{TIE}}}]'], 'joints.0.solid is "gate", which is elastic'),
        ([f'springs=[{{{TIE},"to":[0,0],"stiffness":1}}]'], 'springs.0.solid is "gate", which is elastic'),
    ],
)
def test_what_cannot_work_is_refused_by_name(nbsim, settings, words):
    assert words in nbsim.refuses(example("elastic_gate"), *settings)
