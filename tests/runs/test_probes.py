"""Probes, against hydrostatics and conservation."""

import h5py
import numpy as np
import pytest
from harness import box, example, water

G = 9.81


def probe(name, kind, **keys):
    return {"name": name, "type": kind, **keys}


@pytest.mark.quick_cases("vector-across0")
@pytest.mark.sanitized
@pytest.mark.parametrize("across", [[], [0.03]])
def test_probes_in_a_still_tank(nbsim, loops, across):
    width = [0.06] * len(across)
    scenario = water([([0, *[0] * len(across), 0], [0.1, *width, 0.2])], [0.1, *width, 0.3], end=0.3)
    scenario["probes"] = [
        probe("floor", "pressure", at=[0.05, *across, 0]),
        probe("wall", "pressure", at=[0.1, *across, 0.05]),
        probe("air", "pressure", at=[0.05, *across, 0.26]),
        probe("breeze", "velocity", at=[0.05, *across, 0.26]),
        probe("level", "level", at=[0.05, *across]),
        probe("level at the wall", "level", at=[0, *across]),
        probe('load, "total"', "force", solid="tank"),
        probe("tip", "torque", solid="tank", about=[0, *across, 0]),
        probe("mass", "mass"),
    ]
    probes = nbsim.run(scenario, "output.probe_interval=0.002", loops=loops).probes
    mean = {name: column[50:].mean() for name, column in probes.items()}
    mass, up = 1000 * 0.1 * 0.2 * np.prod(width), "z" if across else "y"
    assert (
        0
        <= min(probes["time"] - 0.002 * np.arange(151)) + 1e-9
        <= max(probes["time"] - 0.002 * np.arange(151))
        < 5e-4
    )
    assert (mean["floor"], mean["wall"]) == pytest.approx((1000 * G * 0.2, 1000 * G * 0.15), rel=0.02)
    assert np.isnan([probes["air"], probes["breeze_x"]]).all()
    assert (mean["level"], mean["level at the wall"]) == pytest.approx((0.2, 0.2), abs=0.002)
    assert mean["mass"] == pytest.approx(mass)
    assert mean[f'load, "total"_{up}'] == pytest.approx(-mass * G, rel=0.005)
    assert mean["tip_y" if across else "tip"] == pytest.approx(
        mass * G * (0.05 if across else -0.05), rel=0.01
    )


@pytest.mark.parametrize(
    "shape", [box([0.1, 0.05], [0.2, 0.15]), box([0.1, 0.05], [0.2, 0.15], rotate=30, pivot=[0.15, 0.1])]
)
def test_buoyancy(nbsim, shape):
    scenario = water([([0, 0], [0.3, 0.25])], [0.3, 0.3], end=1)
    scenario["solids"].append({"name": "square", "shape": shape})
    scenario["probes"] = [probe("lift", "force", solid="square")]
    assert nbsim.run(scenario).probes["lift_y"][100:].mean() == pytest.approx(1000 * G * 0.01, rel=0.03)


def test_energy_and_velocity_in_free_fall(nbsim):
    scenario = water([([0.1, 0.5], [0.2, 0.6])], [0.3, 0.5], end=0.1) | {"solids": []}
    scenario["particles"][0]["velocity"] = [0.3, 0]
    scenario["probes"] = [
        probe("all", "energy"),
        probe("kinetic", "kinetic_energy"),
        probe("v", "velocity", at=[0.16, 0.53]),
    ]
    probes = nbsim.run(scenario).probes
    assert probes["all"] == pytest.approx(10 * (G * 0.55 + 0.045), rel=2e-3)
    assert probes["kinetic"][-1] == pytest.approx(5 * (0.09 + (0.1 * G) ** 2), rel=5e-3)
    assert (probes["v_x"][-1], probes["v_y"][-1]) == pytest.approx((0.3, -0.1 * G), abs=0.02)


@pytest.mark.parametrize("name", ["sloshing", "lid_driven_cavity"])
def test_probes_do_not_change_the_flow(nbsim, name):
    scenario = example(name) | {"time": {"end": 0.3}}
    scenario["probes"].append(probe("load", "force", solid=scenario["solids"][0]["name"]))
    measured = nbsim.run(scenario)
    assert nbsim.run(scenario, "probes=null").same_bytes_as(measured)
    again = nbsim.run(scenario, "neighbors.skin=0")
    assert (again.folder / "probes.csv").read_text() == (measured.folder / "probes.csv").read_text()


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("probes", "expected"),
    [
        ([probe("p", "pressure", at=[0.6, 0.1])], "probes.0.at: (0.6, 0.1) is outside the domain"),
        ([probe("h", "level", at=[0.1, 0.1])], "without the height"),
        ([probe("f", "force", solid="tnak")], 'did you mean "tank"?'),
        ([probe("f", "force", solid="tank"), probe("f_x", "mass")], "which probes.0 also uses"),
        ([probe("=1+1", "mass")], "formulas"),
        ([probe("time", "mass")], "cannot head a column"),
    ],
)
def test_bad_probes(nbsim, probes, expected):
    assert expected in nbsim.refuses(example("still_tank") | {"probes": probes})


def test_soft_water_draws_a_warning_with_a_sound_speed_that_cures_it(nbsim):
    scenario = water([([0, 0], [0.1, 0.3])], [0.1, 0.4], end=0.3)
    warning = nbsim.run(scenario, "model.sound_speed=12").err.split(
        "raise model.sound_speed from 12 to about "
    )[-1]
    assert "warning" not in nbsim.run(scenario, f"model.sound_speed={1.05 * float(warning.split()[0])}").err


def test_sensors_along_a_wall_add_up_to_the_impulse_of_a_drop(nbsim):
    scenario = water([([0.07, 0.04], [0.09, 0.06])], [0.16, 0.2], end=0.06)
    scenario["model"] |= {"gravity": [0, 0], "sound_speed": 20}
    scenario["particles"][0]["velocity"] = [0, -1]
    places = np.arange(0.005, 0.16, 0.01)
    scenario["probes"] = [probe(f"p{k}", "pressure", at=[x, 0]) for k, x in enumerate(places)]
    scenario["probes"].append(probe("load", "force", solid="tank"))
    probes = nbsim.run(scenario, "output.probe_interval=0.0002").probes
    sensed = 0.01 * sum(np.nansum(probes[f"p{k}"]) for k in range(len(places)))
    assert sensed == pytest.approx(-probes["load_y"].sum(), rel=0.25)


PIERS = {
    "square": {"shape": box([0.44, 0.1, 0], [0.56, 0.22, 0.2])},
    "round": {"shape": {"type": "cylinder", "radius": 0.06, "from": [0.5, 0.16, 0], "to": [0.5, 0.16, 0.2]}},
    "elastic": {
        "shape": box([0.44, 0.1, 0], [0.56, 0.22, 0.2]),
        "density": 1200,
        "elastic": {"youngs_modulus": 3e6, "poisson_ratio": 0.3, "clamp": [box([0, 0, -1], [1, 1, 0.03])]},
    },
}


def sheet_against(pier):
    return {
        "domain": {"min": [0, 0, -0.1], "max": [1, 0.32, 1], "boundary": ["periodic", "periodic", "open"]},
        "model": {"type": "sph", "spacing": 0.02},
        "particles": [{"shape": box([0, 0, 0], [0.4, 0.32, 0.04]), "velocity": [2, 0, 0]}],
        "solids": [{"name": "pier", **PIERS[pier]}, {"shape": box([0, 0, -0.1], [1, 0.32, 0])}],
        "probes": [probe("load", "force", solid="pier")],
        "time": {"end": 0.3},
        "output": {"probe_interval": 0.001},
    }


@pytest.mark.parametrize("pier", PIERS)
def test_a_pier_feels_the_momentum_that_a_thin_sheet_of_water_loses(nbsim, pier):
    """Much of that load passes through collisions, and not through the pressure."""
    run = nbsim.run(sheet_against(pier))
    first, last = run.snapshots[0], run.snapshots[-1]
    lost = 1000 * 0.02**3 * (first.velocity[:, 0].sum() - last.velocity[:, 0].sum())
    assert lost > 1
    assert np.trapezoid(run.probes["load_x"], run.probes["time"]) == pytest.approx(lost, rel=0.1)


def test_a_checkpoint_that_counted_no_collisions_gives_the_whole_force_at_once(nbsim):
    """Format 1 counted them only on thin solids."""
    scenario = sheet_against("round")
    whole, old = (nbsim.run(scenario, "time.end=0.1") for _ in range(2))
    with h5py.File(old.folder / "checkpoint.hdf", "r+") as file:
        file.attrs.modify("arrays", file.attrs["arrays"] - len(file["impulses"]))
        del file["impulses"]
    forces = [nbsim.resume(run, scenario, "time.end=0.11").probes["load_x"] for run in (whole, old)]
    assert forces[1] == pytest.approx(forces[0], rel=1e-6)
