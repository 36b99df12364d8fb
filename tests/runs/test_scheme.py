"""Water that is right by default, in cases that lie between a tank, a flume and a pipe."""

import h5py
import numpy as np
import pytest
from harness import box, water
from scipy.spatial import cKDTree
from soak import differences

G = 9.81


def ball(center, radius):
    return {"type": "sphere", "center": center, "radius": radius}


def pipe(length, width, spacing, viscosity, end, ends):
    """Between two plates, with no gravity unless its ends have levels."""
    walls = [box([-width, low], [length + width, low + width / 2]) for low in (-width / 2, width)]
    faces = [{"min": [x, 0], "max": [x, width]} for x in (0, length)]
    return {
        "domain": {"min": [0, 0], "max": [length, width]},
        "model": {"type": "sph", "spacing": spacing, "viscosity": viscosity},
        "particles": [{}],
        "solids": [{"shape": wall} for wall in walls],
        "openings": [{"type": "inlet"} | faces[0] | ends[0], {"type": "outlet"} | faces[1] | ends[1]],
        "probes": [
            {"name": "u", "type": "velocity", "at": [length / 2, width / 2]},
            {"name": "mass", "type": "mass"},
        ],
        "time": {"end": end},
    }


# ---- Waves and slow flows ----


@pytest.mark.parametrize("amplitude", [0.01, 0.03])
def test_a_running_wave_neither_dies_nor_grows(nbsim, amplitude):
    depth, length, k = 0.4, 1.6, 2 * np.pi / 1.6
    omega = np.sqrt(G * k * np.tanh(k * depth))
    x, y = (np.indices((80, 20)).reshape(2, -1) + 0.5) * 0.02
    along, up = (amplitude * f(k * y) / np.sinh(k * depth) for f in (np.cosh, np.sinh))
    scenario = water([], [length, 0.5], end=18 * np.pi / omega, interval=np.pi / 4 / omega, spacing=0.02)
    scenario["domain"]["boundary"] = ["periodic", "remove"]
    scenario["particles"] = [
        {
            "positions": np.column_stack([(x - along * np.sin(k * x)) % length, y + up * np.cos(k * x)]),
            "velocities": omega * np.column_stack([along * np.cos(k * x), up * np.sin(k * x)]),
        }
    ]
    modes = [
        np.mean(s.velocity[:, 1] * np.exp(1j * (omega * s.time - k * s.position[:, 0])))
        for s in nbsim.run(scenario).snapshots
    ]
    change = np.mean(modes[65:73]) / np.mean(modes[1:9])
    assert 0.9 < abs(change) < 1.02
    assert abs(np.angle(change)) < 0.01 * 16 * np.pi


def test_brine_runs_under_fresh_water(nbsim):
    """The front of a lock exchange runs at 0.44 to 0.5 of the speed of its long waves."""
    scenario = water(
        [([0, 0], [0.5, 0.15]), ([0.5, 0], [1, 0.15])], [1, 0.2], end=3, interval=1, spacing=0.0125
    )
    scenario["particles"][0]["density"] = 1030
    fronts = [s.position[s.species == 0, 0].max() for s in nbsim.run(scenario).snapshots]
    assert (fronts[3] - fronts[1]) / 2 / np.sqrt(0.03 * G * 0.15) == pytest.approx(0.47, rel=0.12)


def test_a_deep_pipe_flows_as_a_shallow_one(nbsim):
    scenario = pipe(0.2, 0.05, 0.005, 0.002, 0.7, [{"level": 2.01}, {"level": 2}])
    assert nbsim.run(scenario).probes["u_x"][-5:].mean() == pytest.approx(G * 0.05**3 / 8 / 0.002, rel=0.07)


def test_the_drag_on_a_towed_disc_hardly_depends_on_its_depth(nbsim):
    scenario = water([([0, 0], [2.1, 1.2])], [2.1, 1.2], end=2, lid=True, spacing=0.03)
    scenario["model"] |= {"viscosity": 0.003, "sound_speed": 40, "sound": "artificial"}
    motion = {"type": "constant", "velocity": [0.5, 0]}
    scenario["solids"].append({"name": "disc", "shape": ball([0.4, 0.6], 0.15), "motion": motion})
    scenario["probes"] = [{"name": "load", "type": "force", "solid": "disc"}]
    drags = []
    for gravity in (0, -G):
        probes = nbsim.run(scenario, f"model.gravity=[0,{gravity}]", "output.probe_interval=0.002").probes
        drags.append(probes["load_x"][probes["time"] > 1].mean())
    assert drags[1] == pytest.approx(drags[0], rel=0.3)


# ---- Suction ----


def syringe(size):
    """A piston rises by a tenth of this size, from the level of a tank."""
    scenario = water(
        [([0, 0], [0.5 * size, 0.15 * size])], [0.5 * size, 0.4 * size], end=size**0.5, spacing=size / 100
    )
    corners = [([0.16, 0.06], [0.2, 0.6]), ([0.3, 0.06], [0.34, 0.6]), ([0.2, 0.15], [0.3, 0.2])]
    scenario["solids"] += [{"shape": box(*(size * np.array(pair)))} for pair in corners]
    scenario["solids"][-1]["motion"] = {
        "type": "oscillating",
        "amplitude": [0, 0.05 * size],
        "period": 2 * size**0.5,
        "phase": -90,
    }
    return scenario


@pytest.mark.quick
def test_water_follows_a_piston_up(nbsim):
    last = nbsim.run(syringe(1)).last
    x, y = last.position.T
    assert ((abs(x - 0.25) < 0.05) & (y > 0.15)).sum() == pytest.approx(100, abs=3)
    assert last.pressure[y > 0.24].mean() < -0.5 * 1000 * G * 0.1


def test_a_siphon_runs_until_air_reaches_its_mouth(nbsim):
    """The water rounds the mouth's sharp edge at 3 m/s, under suction."""
    scenario = water([([0, 0], [0.5, 0.35])], [0.5, 0.45], end=0.8, spacing=0.01)
    scenario["domain"] = {"min": [0, -0.3], "max": [0.9, 0.7]}
    bend = box([0.36, 0.05], [0.7, 0.61]) | {"subtract": [box([0.4, 0], [0.66, 0.57])]}
    legs = [box([0.66, -0.15], [0.7, 0.1]), box([0.5, -0.15], [0.58, 0.47])]
    scenario["solids"] += [{"shape": shape} for shape in (bend, *legs)]
    primed = [([0.4, 0.35], [0.5, 0.57]), ([0.5, 0.47], [0.66, 0.57]), ([0.58, -0.1], [0.66, 0.47])]
    scenario["particles"] += [{"shape": box(*corners)} for corners in primed]
    x, y = nbsim.run(scenario).last.position.T
    assert (x < 0.36).sum() * 0.01**2 / 0.36 < 0.2
    assert ((x > 0.4) & (x < 0.5) & (y > 0.2)).sum() == pytest.approx(370, rel=0.05)


def test_gravity_drives_a_round_periodic_pipe(nbsim):
    """Nothing but friction sets its speed, and so that of sound."""
    bore = {"type": "cylinder", "from": [-1, 0, 0], "to": [1, 0, 0], "radius": 0.006}
    low, high = [0, -0.01, -0.01], [0.008, 0.01, 0.01]
    scenario = {
        "domain": {"min": low, "max": high, "boundary": ["periodic", "remove", "remove"]},
        "model": {"type": "sph", "spacing": 0.001, "gravity": [1, 0, 0], "viscosity": 2e-4},
        "particles": [{}],
        "solids": [{"shape": box(low, high) | {"subtract": [bore]}}],
        "probes": [{"name": "u", "type": "velocity", "at": [0.004, 0, 0]}],
        "time": {"end": 0.2},
    }
    assert nbsim.run(scenario).probes["u_x"][-1] == pytest.approx(0.006**2 / (4 * 2e-4), rel=0.05)


def test_a_probe_reads_the_tension_in_an_elastic_body(nbsim):
    """Its halves part at 0.1 m/s each, which sends out a tension of about rho c v."""
    x, y = (np.indices((30, 12)).reshape(2, -1) + 0.5) * 0.01
    body = {
        "positions": np.c_[x, y].tolist(),
        "velocities": np.c_[0.1 * np.sign(x - 0.15), 0 * x].tolist(),
        "shear_modulus": 1e4,
    }
    scenario = {
        "domain": {"min": [-0.2, -0.2], "max": [0.5, 0.3]},
        "model": {"type": "sph", "spacing": 0.01, "gravity": [0, 0], "sound_speed": 20},
        "particles": [body],
        "probes": [{"name": "p", "type": "pressure", "at": [0.15, 0.06]}],
        "time": {"end": 0.005},
        "output": {"probe_interval": 0.0005},
    }
    assert nbsim.run(scenario).probes["p"].min() == pytest.approx(-1000 * 20 * 0.1, rel=0.3)


def test_water_breaks_at_its_vapor_pressure(nbsim):
    """At 150 times the size, the piston would lift it by 15 m."""
    result = nbsim.run(syringe(150), "output.interval=0.25")
    assert min(snapshot.pressure.min() for snapshot in result.snapshots) == pytest.approx(
        2339 - 101325, rel=1e-3
    )
    x, y = result.last.position.T / 150
    assert ((abs(x - 0.25) < 0.05) & (y > 0.15)).sum() < 75


def test_water_falls_from_a_ceiling(nbsim):
    """Its splash may reach the ceiling again, so each particle is followed down."""
    scenario = water([([0.1, 0.36], [0.3, 0.4])], [0.4, 0.4], end=0.6, interval=0.05, lid=True)
    heights = np.array([snapshot.position[:, 1] for snapshot in nbsim.run(scenario).snapshots])
    assert heights[5].max() < 0.37
    assert heights.min(axis=0).max() < 0.05


def test_no_drop_hangs_in_the_corner_of_a_ceiling(nbsim):
    gaps = [(x, y) for x in np.linspace(0.0012, 0.006, 12) for y in np.linspace(0.008, 0.019, 12)]
    tanks = [{"type": "tank", "min": [k / 5, 0], "max": [k / 5 + 0.1, 0.2], "lid": True} for k in range(144)]
    scenario = {
        "domain": {"min": [0, 0], "max": [29, 0.2]},
        "model": {"type": "sph", "spacing": 0.01, "sound_speed": 35, "sound": "artificial"},
        "particles": [{"positions": [[k / 5 + 0.1 - x, 0.2 - y] for k, (x, y) in enumerate(gaps)]}],
        "solids": [{"shape": tank} for tank in tanks],
        "time": {"end": 0.3},
        "output": {"interval": 0.05},
    }
    heights = np.array([each.position[np.argsort(each.id), 1] for each in nbsim.run(scenario).snapshots])
    assert heights.min(axis=0).max() < 0.1


def full_chamber(speed, end):
    scenario = water([([0, 0], [0.2, 0.15])], [0.8, 0.5], end=end, spacing=0.0125)
    gate = {
        "shape": box([0.2, 0], [0.25, 0.25]),
        "motion": {"type": "constant", "velocity": [0, speed], "stop": 0.3},
    }
    scenario["solids"] += [{"shape": box([0, 0.15], [0.2, 0.2])}, gate]
    return scenario


def test_a_full_chamber_drains_when_its_gate_opens(nbsim):
    result = nbsim.run(full_chamber(1, 0.7))
    assert "no free surface" in result.err
    assert np.mean(result.last.position[:, 0] > 0.25) > 0.5


@pytest.mark.parametrize("speed", [0.3, 1, 2])
def test_no_water_shoots_through_the_slot_under_a_gate(nbsim, speed):
    """Nothing outruns the front of a dam break."""
    result = nbsim.run(full_chamber(speed, 0.3), "output.interval=0.005")
    fastest = max(np.linalg.norm(snapshot.velocity, axis=1).max() for snapshot in result.snapshots)
    assert fastest < 2 * np.sqrt(G * 0.15) + speed


def test_water_follows_a_piston_that_starts_at_speed(nbsim):
    """That takes a tension of rho c v, which is short of boiling."""
    scenario = syringe(1)
    scenario["solids"][-1]["motion"] = {"type": "constant", "velocity": [0, 1.5]}
    x, y = nbsim.run(scenario, "time.end=0.06").last.position.T
    assert ((abs(x - 0.25) < 0.05) & (y > 0.15)).sum() == pytest.approx(90, abs=6)


def test_a_probe_in_spray_reads_no_suction(nbsim):
    scenario = water([([0, 0], [0.3, 0.3])], [0.8, 0.6], end=0.8, spacing=0.02, lid=True)
    scenario["solids"].append({"shape": box([0.55, 0], [0.65, 0.1])})
    places = [[0.55, 0.06], [0.55, 0.1], [0.6, 0.1], [0.8, 0.3], [0.8, 0.45]]
    scenario["probes"] = [{"name": f"p{k}", "type": "pressure", "at": at} for k, at in enumerate(places)]
    probes = nbsim.run(scenario, "output.probe_interval=0.001").probes
    assert np.nanmin([probes["p3"], probes["p4"]]) > -1000 * G * 0.02
    # The block is under water, where an impact's sound rebounds as true suction for a few milliseconds.
    for k in range(3):
        assert np.nanmin(np.convolve(probes[f"p{k}"], np.ones(20) / 20, "valid")) > -1000 * G * 0.1


def test_an_abrupt_start_tears_no_hole_behind_a_cylinder(nbsim):
    scenario = pipe(0.8, 0.41, 0.01, 0.001, 0.6, [{"velocity": [1, 0], "profile": "parabolic"}, {}])
    scenario["particles"][0]["velocity"] = [1, 0]
    scenario["solids"].append({"shape": ball([0.2, 0.2], 0.05)})
    places = np.indices((150, 80)).reshape(2, -1).T * 0.005 + 0.005
    places = places[np.hypot(*(places - 0.2).T) > 0.055]
    assert cKDTree(nbsim.run(scenario, "model.gravity=[0,0]").last.position).query(places)[0].max() < 0.015


# ---- Bodies on the bed ----


@pytest.mark.parametrize(
    ("shape", "volume"),
    [
        (box([0.15, 0], [0.35, 0.1]), 0.02),
        (box([0, 0], [0.1, 0.1]), 0.01),
        (box([0.25, 0], [0.35, 0.1], rotate=5, pivot=[0.25, 0]), 0.01),
        (ball([0.25, 0.06], 0.06), np.pi * 0.06**2),
        (box([0.04, 0.04, 0], [0.14, 0.12, 0.08]), 0.1 * 0.08 * 0.08),
    ],
)
def test_a_body_on_the_bed_has_its_buoyancy(nbsim, shape, volume):
    size = [0.18, 0.16, 0.14] if len(shape.get("min", [])) == 3 else [0.5, 0.3]
    scenario = water([([0] * len(size), size)], [*size[:-1], 0.4], end=0.15)
    scenario["solids"].append({"name": "body", "shape": shape, "free": True, "density": 1500})
    scenario["probes"] = [{"name": "load", "type": "force", "solid": "body"}]
    lift = nbsim.run(scenario).probes[f"load_{'xyz'[len(size) - 1]}"]
    assert lift[len(lift) // 2 :].mean() == pytest.approx(1000 * G * volume, rel=0.05)


@pytest.mark.parametrize(("depth", "rise"), [(0.04, 0), (0.07, 0.016)])
def test_a_crate_floats_off_the_bed_once_the_water_is_deep_enough(nbsim, depth, rise):
    """It draws 0.05 m, and the level falls to 0.066 m as it rises.

    That starts a seiche with a period of 1.25 s, so the mean is taken over two periods.
    """
    scenario = water([([0, 0], [1, depth])], [1, 0.2], end=4)
    scenario["solids"].append(
        {"name": "crate", "shape": box([0.4, 0], [0.6, 0.1]), "free": True, "density": 500}
    )
    scenario["probes"] = [{"name": "crate", "type": "pose", "solid": "crate"}]
    probes = nbsim.run(scenario).probes
    height = probes["crate_y"][probes["time"] > 1.5].mean()
    assert height - 0.05 == pytest.approx(rise, abs=0.003 if rise else 1e-4)


# ---- Friction ----


def test_mud_sticks_to_walls_by_default(nbsim):
    """Huppert (1982): the front is at 1.411 (g A^3 t / 3 nu)^(1/5)."""
    scenario = water([([0, 0], [0.3, 0.2])], [1.2, 0.3], end=1)
    result = nbsim.run(scenario, "model.viscosity=0.01")
    assert result.last.position[:, 0].max() == pytest.approx(1.411 * (G * 0.06**3 / 0.03) ** 0.2, rel=0.05)
    assert (result.summary["viscosity"], result.summary["numerical_viscosity"]) == (0.01, 0)


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_smooth_wall_slows_water_by_the_law_of_the_wall(nbsim):
    scenario = water([([0, 0], [0.4, 0.5])], [0.4, 0.6], end=0.05, spacing=0.05)
    scenario["domain"]["boundary"] = ["periodic", "remove"]
    scenario["particles"][0]["velocity"] = [2, 0]
    scenario["probes"] = [{"name": "load", "type": "force", "solid": "tank"}]
    friction_speed = 0.1
    for _ in range(20):
        friction_speed = 2 / (np.log(0.025 * friction_speed / 1e-6) / 0.41 + 5.2)
    drag = nbsim.run(scenario, "model.viscosity=1e-6").probes["load_x"][-1]
    assert drag == pytest.approx(1000 * friction_speed**2 * 0.4, rel=0.05)


def test_a_free_disc_turns_with_the_syrup_in_a_drum(nbsim):
    drum = ball([0, 0], 0.09) | {"subtract": [ball([0, 0], 0.06)]}
    scenario = {
        "domain": {"min": [-0.1, -0.1], "max": [0.1, 0.1]},
        "model": {"type": "sph", "spacing": 0.004, "viscosity": 0.002, "gravity": [0, 0]},
        "particles": [{"shape": ball([0, 0], 0.06)}],
        "solids": [
            {"name": "drum", "shape": drum, "motion": {"type": "constant", "angular_velocity": 360}},
            {"name": "disc", "shape": ball([0, 0], 0.02), "free": True, "density": 1000, "lock": ["x", "y"]},
        ],
        "probes": [
            {"name": "drum", "type": "torque", "solid": "drum"},
            {"name": "disc", "type": "pose", "solid": "disc"},
        ],
        "time": {"end": 1.2},
    }
    probes = nbsim.run(scenario).probes
    late = probes["time"] > 1
    assert np.polyfit(probes["time"][late], probes["disc_angle"][late], 1)[0] == pytest.approx(360, rel=0.02)
    assert abs(probes["drum"][late].mean()) < 0.02 * 2 * (2 * np.pi) ** 2 * 0.06**2


@pytest.mark.quick
def test_a_wall_has_one_kind_of_friction(nbsim):
    scenario = water([([0, 0], [0.1, 0.1])], [0.1, 0.2], end=0)
    rough = "solids.0.manning=0.03"
    assert "solids.0.drag and manning both" in nbsim.refuses(scenario, rough, "solids.0.drag=0.01")
    assert "solids.0.manning is for a wall that" in nbsim.refuses(scenario, rough, "solids.0.slip=none")


# ---- Sound ----


@pytest.mark.parametrize("viscosity", [0.002, pytest.param(0.05, marks=pytest.mark.slow)])
def test_syrup_in_a_pipe_is_not_squeezed(nbsim, viscosity):
    inlet = {"velocity": [0.02, 0], "profile": "parabolic", "ramp": 0.05}
    result = nbsim.run(pipe(0.05, 0.01, 0.001, viscosity, 0.3, [inlet, {}]), "model.gravity=[0,0]")
    assert result.probes["u_x"][-10:].mean() == pytest.approx(0.03, rel=0.07)
    assert result.last.density == pytest.approx(1000, rel=0.01)
    assert result.summary["warnings"] == []


def throat(end):
    """A pipe narrows to a fifth, of which the first sound speed knows nothing."""
    scenario = pipe(0.8, 0.3, 0.0125, 0, end, [{"velocity": [0.2, 0], "ramp": 1}, {}])
    scenario["model"]["gravity"] = [0, 0]
    for foot, tip in ((0, 0.12), (0.3, 0.18)):
        corners = [[0.1, foot], [0.3, tip], [0.4, tip], [0.4, foot]]
        scenario["solids"].append({"shape": {"type": "polygon", "points": corners}})
    scenario["probes"] = [{"name": "p", "type": "pressure", "at": [0.05, 0.15]}]
    return scenario | {"output": {"interval": 1}}


def test_sound_gets_faster_where_a_throat_squeezes_the_water(nbsim):
    """No air gets in behind it, so the loss is Borda and Carnot's."""
    result = nbsim.run(throat(5))
    probes, last = result.probes, result.last
    assert probes["p"][probes["time"] > 3].mean() == pytest.approx(500 * (1 - 0.2) ** 2, rel=0.2)
    with h5py.File(result.files[-1]) as file:
        speed = file.attrs["sound_speed"]
    assert 4 < speed < 20
    assert last.density == pytest.approx(1000 + last.pressure / speed**2, abs=1e-3)
    assert result.summary["warnings"] == []


def test_sound_of_a_given_speed_stays_as_it_is(nbsim):
    result = nbsim.run(throat(1.5), "model.sound_speed=4")
    assert result.last.density == pytest.approx(1000 + result.last.pressure / 16, abs=1e-3)
    assert "raise model.sound_speed from 4" in result.summary["warnings"][-1]


# ---- All at once ----


def test_the_bits_do_not_depend_on_the_search_a_resume_or_the_ranks(nbsim, loops):
    flood = water([([0, 0], [0.2, 0.15])], [0.6, 0.3], end=0.5, interval=0.25)
    flood["model"] |= {"viscosity": 1e-6, "sound_speed": 6, "sound": "artificial"}
    flood["solids"][0]["manning"] = 0.02
    flood["solids"].append(
        {"name": "crate", "shape": box([0.26, 0], [0.36, 0.06]), "free": True, "density": 700}
    )
    flood["probes"] = [{"name": "load", "type": "force", "solid": "crate"}]
    whole = nbsim.run(flood, loops=loops)
    with h5py.File(whole.files[1]) as file:
        assert file.attrs["sound_speed"] > 6
    resumed = nbsim.resume(nbsim.run(flood, "time.end=0.25", loops=loops), flood, loops=loops)
    assert resumed.same_bytes_as(whole)
    assert nbsim.run(flood, "neighbors.skin=0", loops=loops).same_bytes_as(whole)
    assert differences(whole.folder, nbsim.run(flood, ranks=3, loops=loops).folder) == []
