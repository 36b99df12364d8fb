"""Heat. test_validation.py has conduction from a wall, and convection."""

import numpy as np
import pytest
from harness import box, water


def two_halves(end, **model):
    scenario = water([([0, 0], [0.1, 0.1]), ([0.1, 0], [0.2, 0.1])], [0.2, 0.2], end=end)
    scenario["model"] |= {"temperature": 300} | model
    scenario["particles"][1]["temperature"] = 340
    return scenario


@pytest.mark.quick_cases("vector")
def test_an_insulated_tank_keeps_its_heat_and_evens_it_out(nbsim, loops):
    last = nbsim.run(two_halves(0.6, diffusivity=0.02), loops=loops).last
    assert last.temperature.mean() == pytest.approx(320, abs=0.01)
    slowest = 80 / np.pi * np.exp(-0.02 * (np.pi / 0.2) ** 2 * 0.6)
    assert np.ptp(last.temperature) / 2 == pytest.approx(slowest, rel=0.25)


def test_a_change_below_a_float_s_last_digit_adds_up(nbsim):
    def warming(diffusivity):
        scenario = two_halves(0.5, diffusivity=diffusivity, gravity=[0, 0], sound_speed=20)
        last = nbsim.run(scenario).last
        return (last.temperature[last.species == 0] - 300).sum()

    assert warming(1e-8) == pytest.approx(warming(1e-6) / 100, rel=0.03)


def test_warm_water_rises(nbsim):
    last = nbsim.run(two_halves(1, expansion=0.005)).last
    assert last.position[last.species == 1, 1].mean() > last.position[last.species == 0, 1].mean() + 0.015


@pytest.mark.sanitized
def test_a_probe_on_a_hot_wall_reads_it_and_a_snapshot_restores_the_field(nbsim):
    scenario = water([([0, 0], [0.1, 0.1])], [0.1, 0.2], end=0.1)
    scenario["model"] |= {"temperature": 10, "diffusivity": 0.005}
    scenario["solids"][0]["temperature"] = 60
    scenario["probes"] = [{"name": "floor", "type": "temperature", "at": [0.05, 0]}]
    result = nbsim.run(scenario)
    assert result.probes["floor"][-1] == pytest.approx(60, abs=1.5)
    again = nbsim.run(scenario | {"particles": [{"file": str(result.folder)}]}, "time.end=0")
    assert (again.first.temperature == result.last.temperature).all()


@pytest.mark.quick
@pytest.mark.sanitized
def test_wrong_heat_is_named(nbsim):
    scenario = water([([0, 0], [0.1, 0.1])], [0.1, 0.2], end=0.1)
    hot = [{"shape": box([0, -0.1], [0.1, 0]), "temperature": 50}]
    assert "model.temperature is needed" in nbsim.refuses(scenario | {"solids": hot})
    probe = {"name": "t", "type": "temperature", "at": [0.05, 0.05]}
    assert "nothing has a temperature" in nbsim.refuses(scenario | {"probes": [probe]})
    assert "water's is 2.1e-4" in nbsim.refuses(two_halves(1, expansion=2.1))
