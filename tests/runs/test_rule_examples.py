"""The examples with births and grids, against theory and NumPy. With -s, they print their figures."""

import json

import numpy as np
import pytest
from grid_reference import Cells, read_grids
from harness import ROOT
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

RULES = ROOT / "configs" / "rules"


def model_of(name):
    return json.loads((RULES / f"{name}.json").read_text())["model"]


def mean_field(times, start):
    """Rosenzweig and MacArthur's (1963) cycle, with grass, and with hungry and busy wolves counted apart."""
    model = model_of("predator_prey")
    p, (meadow,) = model["parameters"], model["grids"]

    def change(_, densities):
        grass, sheep, hungry, busy = densities
        grazed, caught, done = (
            p["grazing"] * grass * sheep,
            p["attack"] * sheep * hungry,
            busy / p["handling"],
        )
        return [
            meadow["regrowth"] * (meadow["start"] - grass) - grazed,
            p["lambs"] * grazed - p["death"][0] * sheep - caught,
            done * (1 + p["cubs"]) - caught - p["death"][1] * hungry,
            caught - done - p["death"][1] * busy,
        ]

    grass, sheep, hungry, busy = solve_ivp(change, times[[0, -1]], start, t_eval=times, rtol=1e-8).y
    return {"grass": grass, "sheep": sheep, "wolves": hungry + busy}


def period_of(times, values):
    """Of the sine that fits best."""

    def misfit(period):
        waves = np.c_[np.cos(2 * np.pi * times / period), np.sin(2 * np.pi * times / period), 1 + 0 * times]
        return np.linalg.lstsq(waves, values, rcond=None)[1][0]

    return min(np.arange(10, 50, 0.05), key=misfit)


def test_predators_and_prey_cycle_as_their_mean_field_does(nbsim):
    probes = nbsim.run(RULES / "predator_prey.json", "output.snapshots=false").probes
    times, area = probes["time"], 1600
    expected = mean_field(times, [probes[name][0] / area for name in ("grass", "sheep", "wolves")] + [0])
    periods = [period_of(times, series["wolves"]) for series in (probes, expected)]
    means = [probes[name].mean() / area / values.mean() - 1 for name, values in expected.items()]
    swings = [series["sheep"].std() / series["sheep"].mean() for series in (probes, expected)]
    print(f"periods {periods}, errors of the means {means}, the sheep's swings {swings}")
    assert periods[0] == pytest.approx(periods[1], rel=0.1)
    assert means == pytest.approx([0, 0, 0], abs=0.1)
    assert swings[0] == pytest.approx(swings[1], rel=0.35)


def test_cells_collapse_past_keller_and_segel_s_threshold(nbsim):
    """With all other constants 1, a wave of number 1 grows at a rate r with (r + 1)(r + 2) = sensitivity."""
    count, side = 100_000, 2 * np.pi
    even = (np.arange(count) + 0.5) / count * side
    points = np.c_[(even + 0.15 * np.cos(even)) % side, np.arange(count) * 0.6180339887 % 1 * side]
    np.savetxt(nbsim.folder / "cells.csv", points, delimiter=",", header="x,y", comments="")
    settings = [
        f"domain.max=[{side}, {side}]",
        f'particles=[{{"file": "{nbsim.folder / "cells.csv"}"}}]',
        f"model.parameters.secretion={side**2 / count}",
        "model.grid_cell=0.13",
        'time={"end": 4, "dt": 0.01}',
        "output.interval=0.5",
    ]

    def growth(sensitivity):
        shots = nbsim.run(
            RULES / "chemotaxis.json", *settings, f"model.parameters.sensitivity={sensitivity}"
        ).snapshots
        sizes = [np.sin(shot.position[:, 0]).mean() for shot in shots[3:]]
        return np.polyfit([shot.time for shot in shots[3:]], np.log(sizes), 1)[0]

    tried = np.array([1.6, 2.4])
    rates, exact = [growth(sensitivity) for sensitivity in tried], np.sqrt(0.25 + tried) - 1.5
    threshold = brentq(lambda x: np.interp(np.sqrt(0.25 + x), np.sqrt(0.25 + tried), rates), *tried)
    print(f"rates {rates} against {exact}, threshold {threshold}")
    assert rates == pytest.approx(exact, abs=0.04)
    assert threshold == pytest.approx(2, rel=0.05)


def turned(headings, angle):
    return headings * np.exp(1j * angle)


def as_points(numbers):
    return np.c_[numbers.real, numbers.imag]


def step_ants(ants, grids, p, dt):
    """Without wandering or solids, and but for what they have eaten."""
    cells = Cells(grids["food"].shape, [120, 80], False)
    place, heading = ants.position @ [1, 1j], ants.velocity @ [1, 1j]
    home, carries = complex(*p["nest"]) - place, ants.species == 1
    heading /= abs(heading)
    left, right = (
        np.where(carries, *(cells.value(grids[name], as_points(at)) for name in ("to_nest", "to_food")))
        for at in (place + p["antenna"] * turned(heading, side) for side in (0.6, -0.6))
    )
    turn = p["following"] * (left - right) / (left + right + p["faintest"])
    turn += carries * p["homing"] * (heading.conj() * home / abs(home)).imag
    return as_points(p["speed"] * turned(heading, turn * dt))


def test_ants_lay_trails_that_bring_more_food_home(nbsim):
    model, dt = model_of("ants"), 0.5
    trails, blind = (
        nbsim.run(RULES / "ants.json", "output.interval=400", f"model.parameters.following={following}")
        for following in (2, 0)
    )
    gain = trails.probes["delivered"][-1] / blind.probes["delivered"][-1]
    print(f"trails bring {gain} times as much")
    assert gain > 2
    taken = trails.probes["food"][0] - trails.probes["food"][-1]
    assert taken == pytest.approx(trails.last.delivered.sum() + trails.last.load.sum(), abs=30)

    # One step from the midst of the run, against NumPy.
    grids = read_grids(trails, 1)
    start = [f'model.grids.{k}.file="{trails.folder / "grid_000001.hdf"}"' for k in range(3)]
    start.append("particles=" + json.dumps([{"file": str(trails.files[1]), "species": k} for k in range(2)]))
    step = nbsim.run(
        RULES / "ants.json", *start, "probes=null", "model.parameters.wandering=0", f"time.end={dt}"
    )
    before, after = step.snapshots
    is_free = np.all((before.position > 1) & (before.position < [119, 79]), axis=1) & (
        abs(before.position[:, 0] - 79.5) > 3
    )
    usual = is_free & (before.species == after.species)
    assert usual.sum() > 1000
    assert after.velocity[usual] == pytest.approx(
        step_ants(before, grids, model["parameters"], dt)[usual], abs=1e-4
    )
    cells = Cells(grids["food"].shape, [120, 80], False)
    walked = after.walked - model["parameters"]["speed"] * dt
    laid = np.exp(-walked / model["parameters"]["memory"]) * dt * (after.species == 1)
    expected = cells.advanced(
        cells.deposited(grids["to_food"], before.position, laid), dt, diffusion=0.02, decay=0.02
    )
    assert read_grids(step)["to_food"] == pytest.approx(expected, abs=1e-4, rel=1e-4, nan_ok=True)
    left = cells.consumed(grids["food"], before.position, 1.0 * (after.species == 0), nearest=True)[0]
    assert read_grids(step)["food"] == pytest.approx(left, abs=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    "name", ["rules/predator_prey", "rules/chemotaxis", "rules/ants", "sweeps/vicsek_bands"]
)
def test_an_example_resumes_on_ranks_to_the_same_bits(nbsim, name):
    path = RULES.parent / f"{name}.json"
    dt = json.loads(path.read_text())["time"]["dt"]

    def until(steps):
        return ["sweep=null", f'time={{"steps": {steps}, "dt": {dt}}}', 'output={"every": 20}']

    whole, part = nbsim.run(path, *until(40)), nbsim.run(path, *until(20))
    nbsim.resume(part, path, *until(40), ranks=2)
    files = sorted(file.name for file in whole.folder.glob("*_000002.hdf"))
    assert files
    assert all((whole.folder / file).read_bytes() == (part.folder / file).read_bytes() for file in files)
