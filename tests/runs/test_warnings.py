"""Every warning reaches summary.json and sweep.csv."""

import numpy as np
import pytest
from harness import box, drifters, read_table, water

LEAVERS = drifters(
    [[7.5, 1], [1, 1]], [0, 0], [8, 8], boundary="remove", velocities=[[1, 0], [0, 0]], steps=3
) | {"output": {}, "probes": [{"name": "speed", "type": "mean_speed"}]}


def printed(result):
    marks = ("warning    ", "nbsim: warning: ")
    return [line.removeprefix(m) for line in result.err.splitlines() for m in marks if line.startswith(m)]


def soft_water():
    """Its density strays, and its gap is too narrow."""
    scenario = water([([0, 0], [0.1, 0.1])], [0.3, 0.2], end=0.1)
    scenario["model"]["sound_speed"] = 5
    scenario["solids"].append({"shape": box([0.25, 0], [0.29, 0.05])})
    return scenario


@pytest.mark.quick
@pytest.mark.sanitized
def test_the_summary_has_what_the_console_would_show(nbsim):
    shown = printed(nbsim.run(soft_water()))
    assert [any(word in line for line in shown) for word in ("gap", "density")] == [True, True]
    quiet = nbsim.run(soft_water(), flags=["--quiet"])
    assert (quiet.err, quiet.summary["warnings"]) == ("", shown)
    assert nbsim.run(LEAVERS, "time.steps=0").summary["warnings"] == []


@pytest.mark.sanitized
def test_warnings_outlast_a_resume_and_are_summed_up_once(nbsim):
    whole = nbsim.run(LEAVERS)
    part = nbsim.run(LEAVERS, "time.steps=2")
    nbsim.resume(part, LEAVERS)
    assert part.summary["warnings"] == whole.summary["warnings"]
    assert ["left the domain" in line for line in whole.summary["warnings"]] == [True, False]


def test_each_body_that_leaves_is_named(nbsim):
    scenario = water([], [5, 0.2], end=0.4, spacing=0.02)
    balls = [{"type": "sphere", "center": [0.1 + 0.12 * k, 0.1], "radius": 0.04} for k in range(40)]
    scenario["solids"] = [{"shape": ball, "free": True, "mass": 1} for ball in balls]
    assert sum("had left the domain" in line for line in nbsim.run(scenario).summary["warnings"]) == 40


@pytest.mark.sanitized
@pytest.mark.parametrize("alone", [False, True])
def test_a_sweep_has_each_members_warnings(nbsim, alone):
    scenario = LEAVERS | {"sweep": {"particles.0.velocities.0.0": [-1, 1, 2]}, "output": {"members": alone}}
    result = nbsim.run(scenario, flags=["--quiet"])
    for _ in range(2):
        cells = read_table(result.folder / "sweep.csv")["warnings"]
        assert ["1 of 2 particles were removed" in cell for cell in cells] == [False, True, True]
        assert result.summary["warnings"] == [f"member {k}: {cells[k]}" for k in (1, 2)]
        nbsim.resume(result, scenario)


def test_a_series_that_only_grows_drifts(nbsim):
    scenario = drifters([[0, 0]], [0, 0], [8, 8], boundary="open", velocities=[[1, 0]], steps=40)
    scenario["probes"] = [{"name": "far", "type": "msd"}, {"name": "speed", "type": "mean_speed"}]
    (warning,) = nbsim.run(scenario | {"output": {"probe_interval": 1, "average_from": 0}}).summary[
        "warnings"
    ]
    assert ("far (" in warning, "speed" in warning) == (True, False)


def test_an_average_over_a_transient_shows_it(nbsim):
    """A brute-force run of this case gives 0.945 once it has settled."""
    scenario = {
        "domain": {"min": [0, 0], "max": [10, 10], "boundary": "periodic"},
        "model": {"type": "vicsek", "speed": 0.03, "noise": 1},
        "particles": [{"count": 400}],
        "probes": [{"name": "order", "type": "polarization"}],
        "time": {"steps": 4000, "dt": 1},
        "sweep": {"seed": {"from": 1, "to": 6}},
    }
    table = read_table(nbsim.run(scenario).folder / "sweep.csv")
    assert np.all(np.abs(table["order_mean"] - 0.945) < 2 * table["order_error"] + 0.003)
    assert all("average of order" in cell for cell in table["warnings"][table["order_mean"] < 0.935])
    assert table["order_mean"].min() < 0.935
    settled = read_table(nbsim.run(scenario, "output.average_from=1500").folder / "sweep.csv")
    assert list(settled["warnings"]) == [""] * 6
