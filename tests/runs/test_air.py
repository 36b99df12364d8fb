"""Gases beside liquids, against hydrostatics and the adiabatic law."""

import numpy as np
import pytest
from harness import COMMAND, box
from validation import air
from validation.runs import Bench

ATMOSPHERE = 101325


def vessel(end, dimensions=2, **gas):
    """Water 0.1 m deep, under as much air."""

    def block(low, high, **more):
        return box([0] * (dimensions - 1) + [low], [*[0.2, 0.1][: dimensions - 1], high], **more)

    def at(height):
        return [*[0.1, 0.05][: dimensions - 1], height]

    return {
        "domain": {"min": [0] * dimensions, "max": block(0, 0.2)["max"]},
        "model": {"type": "sph", "spacing": 0.0125},
        "particles": [
            {"shape": block(0, 0.1)},
            {"name": "air", "shape": block(0, 0.2), "density": 1.2, **gas},
        ],
        "solids": [{"name": "tank", "shape": block(0, 0.2, kind="tank", lid=True)}],
        "probes": [
            {"name": "floor", "type": "pressure", "at": at(0)},
            {"name": "lid", "type": "pressure", "at": at(0.2)},
            {"name": "level", "type": "level", "at": at(0)[:-1]},
            {"name": "volume", "type": "volume", "shape": block(-1, 1)},
            {"name": "air", "type": "volume", "shape": block(-1, 1), "species": "air"},
            {"name": "load", "type": "force", "solid": "tank"},
        ],
        "time": {"end": end},
    }


@pytest.mark.quick_cases("2-0-vector")
@pytest.mark.parametrize(
    ("dimensions", "pressure", "loops"), [(2, 0, "vector"), (2, 2e5, "scalar"), (3, 0, "vector")]
)
def test_water_under_sealed_air_stays_at_rest(nbsim, dimensions, pressure, loops):
    run = nbsim.run(vessel(0.1, dimensions, pressure=pressure), loops=loops)
    last = {name: column[-1] for name, column in run.probes.items()}
    volume = 0.02 * (0.1 if dimensions == 3 else 1)
    assert last["lid"] == pytest.approx(pressure, abs=20)
    assert last["floor"] - last["lid"] == pytest.approx(982.2, rel=0.02)
    assert last["level"] == pytest.approx(0.1, abs=0.001)
    assert (last["volume"], last["air"]) == pytest.approx((volume, volume))
    if pressure == 0:
        assert last["load_" + "xyz"[dimensions - 1]] == pytest.approx(-9822 * volume, rel=0.03)
    # Under a high pressure, the weight of the air is lost in rounding.
    judged = (run.last.species == 0) | (pressure == 0)
    assert np.linalg.norm(run.last.velocity[judged], axis=1).max() < 0.02
    assert run.summary["warnings"] == []


def test_air_cushions_a_slug_of_water(tmp_path):
    assert [f for f in air.air_cushion(Bench(COMMAND, tmp_path), 8).figures if not f.passes] == []


@pytest.mark.slow
def test_air_leaves_a_dam_break_as_it_is_in_under_ten_times_the_steps(tmp_path):
    assert [f for f in air.trapped_air(Bench(COMMAND, tmp_path), 15).figures if not f.passes] == []


@pytest.mark.parametrize("index", [1, 1.4])
def test_water_that_is_fed_squeezes_the_air(nbsim, index):
    scenario = vessel(0.25)
    scenario["model"]["adiabatic_index"] = index
    scenario["openings"] = [
        {"type": "inlet", "min": [0.05, 0], "max": [0.15, 0], "velocity": [0, 0.3], "ramp": 0.05}
    ]
    run = nbsim.run(scenario)
    squeeze = 0.1 / (0.2 - run.probes["level"][-1])
    assert squeeze > 1.4
    assert run.probes["lid"][-1] == pytest.approx(ATMOSPHERE * (squeeze**index - 1), rel=0.08)
    assert run.last.density[run.last.species == 1] == pytest.approx(1.2 * squeeze, rel=0.03)


def test_a_pocket_does_not_ring_by_itself(tmp_path):
    bench = Bench(COMMAND, tmp_path)
    bench.run("validation/air_cushion.json", {"particles.0.velocity": [0.3, 0], "time.end": 0.75})
    probes = bench.probes()
    assert (
        0.5 < probes["end"][probes["time"] > 0.67].max() / probes["end"][probes["time"] < 0.07].max() < 1.05
    )


@pytest.mark.sanitized
def test_squeezed_air_goes_on_from_a_snapshot(nbsim):
    scenario = vessel(0.02, pressure=0)
    scenario["particles"].insert(
        0, {"shape": box([0.05, 0.025], [0.15, 0.075]), "density": 1.2, "pressure": 3e4}
    )
    first = nbsim.run(scenario)
    scenario["particles"] = [{"file": str(first.files[-1])}]
    second = nbsim.run(scenario, "time.end=0.001")
    assert np.ptp(first.last.gas_strain) > 0.02
    for name in ("pressure", "density", "gas_strain"):
        assert getattr(second.first, name) == pytest.approx(getattr(first.last, name), rel=1e-5, abs=1)


def test_the_model_may_have_the_density_of_the_air(nbsim):
    usual, turned = vessel(0.02), vessel(0.02)
    turned["model"]["density"] = turned["particles"][1].pop("density")
    turned["particles"][0]["density"] = 1000
    assert np.array_equal(nbsim.run(turned).last.pressure, nbsim.run(usual).last.pressure)


def test_a_solid_in_air_has_no_uplift(nbsim):
    scenario = vessel(0.1)
    scenario["solids"] += [
        {"shape": box([0, 0], [0.125, 0.125])},
        {"name": "foam", "shape": box([0.025, 0.125], [0.1, 0.15]), "free": True, "density": 100},
    ]
    scenario["probes"] = [{"name": "foam", "type": "force", "solid": "foam"}]
    assert abs(nbsim.run(scenario).probes["foam_y"][-1]) < 0.05 * 100 * 9.81 * 0.075 * 0.025


@pytest.mark.quick
@pytest.mark.sanitized
def test_keys_of_gases_are_refused_where_they_mean_nothing(nbsim):
    assert "particles.0.pressure is for a gas" in nbsim.refuses(vessel(1), "particles.0.pressure=5")
    assert "less than a vacuum" in nbsim.refuses(vessel(1, pressure=-2e5))
    assert "model.adiabatic_index is for gases" in nbsim.refuses(
        vessel(1, density=900), "model.adiabatic_index=1"
    )
    assert "as stiff as a liquid" in nbsim("check", nbsim.write(vessel(1)), "--set", "model.shifting=off").out


def test_air_escapes_over_an_outlet(nbsim):
    scenario = vessel(0.4)
    scenario["openings"] = [
        {"name": "in", "type": "inlet", "min": [0, 0], "max": [0, 0.05], "velocity": [0.5, 0], "ramp": 0.05},
        {"name": "out", "type": "outlet", "min": [0.2, 0.125], "max": [0.2, 0.2]},
    ]
    scenario["probes"] += [{"name": name, "type": "volume_in", "opening": name} for name in ("in", "out")]
    run = nbsim.run(scenario)
    probes, summary = run.probes, run.summary
    assert probes["air"][-1] < 0.8 * probes["air"][0]
    assert probes["volume"] - probes["in"] - probes["out"] == pytest.approx(0.02)
    assert len(run.last.id) == len(run.first.id) + summary["entered"] - summary["exited"]
    assert abs(probes["lid"][-50:].mean()) < 100


def test_air_drives_water_out_of_a_vessel_that_opens(nbsim):
    """The jet is no faster than Bernoulli allows, and the air swells by the volume that has gone.

    It ends while the vessel is still full. From 0.09 s on, the air sucks the water back from the mouth.
    """
    scenario = vessel(0.07, pressure=2e4)
    scenario["domain"]["max"] = [1, 0.5]
    rises = {"type": "constant", "velocity": [0, 0.5]}
    scenario["solids"] = [
        {"name": "tank", "shape": box([0, 0], [1, 0.2], "tank")},
        {"shape": box([0, 0.2], [0.2, 0.25])},
        {"shape": box([0.2, 0], [0.25, 0.25]), "motion": rises},
    ]
    run = nbsim.run(scenario)
    last = run.last
    assert run.probes["lid"][-1] < 1e4
    jet = last.velocity[(last.species == 0) & (last.position[:, 0] > 0.25), 0]
    assert 0.4 < np.median(jet) / np.sqrt(2 * 2e4 / 1000) < 1.1
    squeeze = last.density[last.species == 1].mean() / 1.2
    assert squeeze == pytest.approx(0.02 / (0.02 + (last.position[:, 0] > 0.2).sum() * 0.0125**2), abs=0.02)
