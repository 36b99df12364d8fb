"""Inlets and outlets. test_rivers.py has their tables and levels, and test_validation.py the open channel."""

import os
import subprocess

import numpy as np
import pytest
from harness import COMMAND, box, water
from soak import check_whole, differences

G = 9.81


def with_openings(scenario, *openings):
    """They are named a, b and so on, and each has a probe."""
    named = [{"name": name} | opening for name, opening in zip("ab", openings, strict=False)]
    probes = [{"name": opening["name"], "type": "volume_in", "opening": opening["name"]} for opening in named]
    return scenario | {"openings": named, "probes": probes}


def flow(probes, name, since):
    late = probes["time"] > since
    return np.polyfit(probes["time"][late], probes[name][late], 1)[0]


def tap(end, **more):
    """Pours 0.047 by 1 m/s into a dry tank."""
    inlet = box([0.1, 0.3], [0.147, 0.3], "inlet", velocity=[0, -1]) | more
    return with_openings(water([], [0.6, 0.4], end=end, interval=0.1), inlet)


@pytest.mark.sanitized
@pytest.mark.parametrize("search", ["grid", "hash"])
def test_buffers_grow_and_no_neighbor_is_lost(nbsim, loops, search):
    scenario = with_openings(
        water([], [0.8, 0.3], end=0.5, interval=0.1), box([0, 0], [0, 0.3], "inlet", velocity=[1, 0])
    )
    scenario["output"]["fields"] = ["neighbors"]
    scenario["probes"].append({"name": "parts", "type": "clusters"})
    result = nbsim.run(
        scenario, f"neighbors.search={search}", "model.gravity=[0,0]", loops=loops, flags=["--verify"]
    )
    assert len(result.last.id) == result.summary["particles"] == result.summary["entered"] > 1400
    assert (result.last.neighbors.min() > 5, result.probes["parts"][-1]) == (True, 1)


@pytest.mark.quick
def test_an_inlet_delivers_its_flow_and_ids_are_never_reused(nbsim):
    scenario = with_openings(tap(1.5), tap(1)["openings"][0], box([0.6, 0], [0.6, 0.4], "outlet"))
    result = nbsim.run(scenario)
    assert flow(result.probes, "a", 0.1) == pytest.approx(0.047, rel=0.003)
    summary = result.summary
    assert (
        summary["particles"]
        == len(result.last.id)
        == summary["entered"] - summary["exited"] - summary["removed"]
    )
    assert summary["exited"] > 100
    gone, before = set(), set()
    for snapshot in result.snapshots:
        ids = set(snapshot.id)
        assert (np.diff(snapshot.id) > 0).all()
        assert not ids & gone
        gone, before = gone | (before - ids), ids


def test_the_search_settings_change_no_bit(nbsim):
    assert nbsim.run(tap(0.5)).same_bytes_as(nbsim.run(tap(0.5), "neighbors.skin=0", "neighbors.search=hash"))


@pytest.mark.parametrize("profile", ["uniform", "parabolic"])
def test_a_round_pipe_in_3d(nbsim, profile):
    inlet = box([0, 0.05, 0.05], [0, 0.15, 0.15], "inlet", velocity=[0.5, 0, 0], round=True, profile=profile)
    scenario = with_openings(water([], [0.6, 0.2, 0.2], end=0.5), inlet)
    result = nbsim.run(scenario, "model.gravity=[0,0,0]")
    assert flow(result.probes, "a", 0.1) == pytest.approx(0.5 * np.pi * 0.05**2, rel=0.01)
    near = result.last.position[result.last.position[:, 0] < 0.02]
    assert 0.04 < np.hypot(near[:, 1] - 0.1, near[:, 2] - 0.1).max() < 0.055


@pytest.mark.parametrize("start", [0, 0.15, 0.25])
def test_a_basin_takes_the_level_of_its_opening(nbsim, start):
    scenario = water([([0, 0], [0.3, start])] if start else [], [0.3, 0.5], end=6)
    scenario = with_openings(scenario, box([0, 0], [0, 0.5], "inlet", level=0.15))
    scenario["probes"].append({"name": "level", "type": "level", "at": [0.2]})
    probes = nbsim.run(scenario).probes
    assert probes["level"][probes["time"] > 2.8].mean() == pytest.approx(0.15, abs=0.005)


def test_a_pump_draws_its_flow(nbsim):
    pump = box([0.4, 0], [0.4, 0.08], "outlet", velocity=[0.2, 0], ramp=0.1)
    probes = nbsim.run(with_openings(water([([0, 0], [0.4, 0.3])], [0.4, 0.4], end=2), pump)).probes
    assert flow(probes, "a", 0.3) == pytest.approx(-0.016, rel=0.01)
    assert probes["a"][-1] == pytest.approx(-0.016 * 1.95, rel=0.01)


def test_a_full_pipe_loses_the_pressure_of_poiseuille(nbsim):
    scenario = water([([0, 0], [0.6, 0.2])], [0.6, 0.2], end=3, lid=True)
    scenario["model"] |= {"gravity": [0, 0], "viscosity": 0.005, "sound_speed": 4}
    scenario["solids"][0]["slip"] = "none"
    inlet = box([0, 0], [0, 0.2], "inlet", velocity=[0.1, 0], profile="parabolic", ramp=1)
    result = nbsim.run(with_openings(scenario, inlet, box([0.6, 0], [0.6, 0.2], "outlet")))
    assert "no free surface" in result.err
    slope, at_inlet = np.polyfit(result.last.position[:, 0], result.last.pressure, 1)
    assert slope == pytest.approx(-12 * 5 * 0.1 / 0.2**2, rel=0.08)
    assert abs(at_inlet + 0.6 * slope) < 0.08 * at_inlet


@pytest.mark.sanitized
def test_an_inlet_brings_its_group(nbsim):
    scenario = tap(0.1, group="oil")
    oil = {"name": "oil", "positions": [], "density": 800, "temperature": 350}
    scenario["particles"] = [{"shape": box([0, 0], [0.6, 0.03]), "temperature": 290}, oil]
    last = nbsim.run(scenario).last
    new = last.id >= 180
    assert new.sum() > 30
    assert (last.species == new).all()
    assert last.density[new] == pytest.approx(800, rel=0.01)
    assert last.temperature[new] == pytest.approx(350)


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (
            {"min": [0.1, 0], "max": [0.2, 0]},
            "openings.0.velocity puts the water of this inlet outside the domain",
        ),
        (
            {"min": [0.61, 0.1], "max": [0.61, 0.2], "velocity": [1, 0]},
            "openings.0 (a) is inside a wall, solids.0 (tank)",
        ),
        ({"max": [0.2, 0.35]}, "openings.0.max must equal min along exactly one axis"),
        ({"velocity": [1, -1]}, "expected one along y alone"),
        ({"velocity": None}, "velocity or level is needed"),
        ({"group": "oil"}, 'openings.0.group is "oil"'),
        ({"type": "outlet", "level": 0.5}, "keep one"),
        ({"round": True}, "for three dimensions"),
    ],
)
def test_a_wrong_opening_is_named(nbsim, change, words):
    scenario = tap(1, **change)
    scenario["openings"] = [
        {key: value for key, value in scenario["openings"][0].items() if value is not None}
    ]
    assert words in nbsim.refuses(scenario, "domain.max.0=1")


def test_a_flume_with_everything_survives_a_kill_in_a_write(nbsim):
    scenario = water([([0, 0], [0.6, 0.15])], [0.6, 0.3], end=0.6, interval=0.1)
    scenario["particles"][0]["velocity"] = [0.3, 0]
    scenario = with_openings(
        scenario,
        box([0, 0], [0, 0.08], "inlet", velocity=[0.5, 0]),
        box([0.6, 0], [0.6, 0.3], "outlet", level=0.15),
    )
    waves = {"type": "piston", "height": 0.05, "period": 0.8, "ramp": 0.2, "depth": 0.15}
    scenario["solids"] += [
        {"shape": box([0.12, 0.1], [0.16, 0.3]), "motion": waves},
        {"name": "box", "shape": box([0.3, 0.12], [0.4, 0.18]), "free": True, "density": 500},
    ]
    scenario["probes"] += [
        {"name": "box", "type": "pose", "solid": "box"},
        {"name": "h", "type": "level", "at": [0.5]},
    ]
    scenario["output"]["checkpoint_every"] = 200
    path, folder = nbsim.write(scenario), nbsim.folder / "killed"

    def run_until(call):
        faults = {"FAULT_AT": str(call), "FAULT_KIND": "kill", "FAULT_FOLDER": str(folder)}
        env = os.environ | faults | {"LD_PRELOAD": str(COMMAND.parent / "tests" / "libfaults.so")}
        command = [COMMAND, "run", path, "--output", folder, "--overwrite", "--quiet"]
        return subprocess.run(command, env=env, capture_output=True, text=True, check=False, timeout=120)

    whole, calls = nbsim.run(path), int(run_until(0).stderr.split()[-1])
    assert min(whole.summary["entered"], whole.summary["exited"]) > 100
    assert run_until(calls // 2).returncode == -9
    check_whole(folder)
    assert "resumed    at step" in nbsim("run", path, "--output", folder, "--resume").err
    assert differences(whole.folder, folder) == []
    assert (np.diff(whole.probes["time"]) > 0).all()


def test_a_drain_passes_about_what_a_hole_does(nbsim):
    def lost(scenario):
        result = nbsim.run(scenario, "domain.min.1=-0.05")
        return (result.first.position[:, 1] > 0.005).sum() - (result.last.position[:, 1] > 0.005).sum()

    tank = water([([0, 0], [0.6, 0.4])], [0.6, 0.6], end=0.5)
    drained = lost(with_openings(tank, box([0.26, 0], [0.34, 0], "outlet")))
    tank["solids"][0]["shape"]["subtract"] = [box([0.26, -0.2], [0.34, 0.01])]
    assert drained == pytest.approx(lost(tank), rel=0.15)


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_flow_into_a_sealed_vessel_is_refused(nbsim):
    full = water([([0, 0], [0.4, 0.2])], [0.4, 0.2], end=1, lid=True)
    inlet = box([0, 0], [0, 0.1], "inlet", velocity=[0.3, 0])
    assert "feed 0.03 m^2/s and draw 0, but the vessel is full" in nbsim.refuses(with_openings(full, inlet))
