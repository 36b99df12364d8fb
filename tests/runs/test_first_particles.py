"""The first particles, as cores and MPI ranks share the making of them."""

import os

import h5py
import numpy as np
import pytest
from harness import box, water
from soak import differences


def lattice(sides, spacing):
    """In no order, as water is once it has mixed."""
    rows = [round(side / spacing) for side in sides]
    points = (np.indices(rows).reshape(len(rows), -1).T + 0.5) * spacing
    return np.random.default_rng(1).permutation(points)


def write_csv(nbsim, points):
    np.savetxt(nbsim.folder / "points.csv", points, "%.6f", delimiter=",")
    return {"file": "points.csv"}


def write_snapshot(nbsim, points):
    with h5py.File(nbsim.folder / "points.hdf", "w") as file:
        file["particles/position"] = points
    return {"file": "points.hdf"}


def cluttered(spacing):
    """It has a round wall, a thin one, a narrow gap, a float, a stirrer, and two fluids that overlap."""
    scenario = water([([0, 0, 0], [0.5, 0.3, 0.15])], [0.5, 0.3, 0.3], end=0.002, spacing=spacing)
    drop = {"type": "sphere", "center": [0.3, 0.2, 0.15], "radius": 0.05}
    scenario["particles"].append({"shape": drop, "density": 900, "temperature": 300})
    scenario["model"]["temperature"] = 290
    pier = {"type": "cylinder", "radius": 0.04, "from": [0.1, 0.1, 0], "to": [0.1, 0.1, 0.25]}
    scenario["solids"] += [
        {"shape": box([0.38, 0.1, 0.12], [0.46, 0.2, 0.18]), "free": True, "density": 500},
        {"shape": pier, "temperature": 280},
        {"shape": box([0.22, 0, 0], [0.222, 0.24, 0.2])},
        {"shape": box([0.05, 0.2, 0], [0.15, 0.3 - 2 * spacing, 0.1])},
        {
            "shape": box([0.28, 0.05, 0.04], [0.33, 0.1, 0.09]),
            "motion": {"type": "constant", "angular_velocity": [0, 0, 90]},
        },
    ]
    return scenario


def report(nbsim, scenario, **options):
    told = nbsim("check", nbsim.write(scenario), **options)
    lines = told.out.splitlines() + [line for line in told.err.splitlines() if "gap" in line]
    return [line for line in lines if not line.startswith(("ranks", "memory"))]


def check_same(nbsim, scenario, ranks):
    """Gives what nbsim check says."""
    told = report(nbsim, scenario)
    assert report(nbsim, scenario, ranks=ranks) == told
    assert differences(nbsim.run(scenario).folder, nbsim.run(scenario, ranks=ranks).folder) == []
    return "\n".join(told)


# ---- The same particles


def test_one_core_makes_the_same_as_all(nbsim):
    cores = os.sched_getaffinity(0)
    if len(cores) == 1:
        pytest.skip("there is only one")
    one = ["taskset", "-c", str(min(cores))]
    runs = [
        nbsim.run(cluttered(0.006), "time.end=null", "time.steps=0", prefix=prefix) for prefix in ([], one)
    ]
    assert len(runs[0].first.id) > 80_000
    assert differences(runs[0].folder, runs[1].folder) == []


def test_ranks_share_walls_of_every_kind(nbsim):
    told = check_same(nbsim, cluttered(0.012), 5)
    assert "shifted" in told
    assert "too narrow" in told


@pytest.mark.parametrize("source", ["csv", "scenario"])
@pytest.mark.parametrize("has_bubble", [False, True])
def test_ranks_tell_whether_listed_water_has_a_surface(nbsim, source, has_bubble):
    points = lattice([0.4, 0.2], 0.01)
    if has_bubble:
        points = points[np.hypot(*(points - [0.2, 0.1]).T) > 0.022]
    scenario = water([], [0.4, 0.2], end=0.002, lid=True)
    scenario["particles"] = [write_csv(nbsim, points) if source == "csv" else {"positions": points}]
    assert ("no free surface" in check_same(nbsim, scenario, 4)) != has_bubble


def test_ranks_share_a_snapshot_with_its_temperatures(nbsim):
    scenario = water([([0, 0], [0.4, 0.1]), ([0, 0.1], [0.4, 0.2])], [0.4, 0.4], end=0.01)
    scenario["model"] |= {"temperature": 290, "diffusivity": 1e-3}
    scenario["particles"][1]["temperature"] = 310
    earlier = nbsim.run(scenario)
    taken = [{"file": str(earlier.files[-1]), "species": species} for species in (1, 0)]
    scenario["particles"] = [*taken, {"shape": box([0.1, 0.153], [0.2, 0.3])}]
    assert "an earlier group" in check_same(nbsim, scenario, 3)
    assert len(np.unique(nbsim.run(scenario, ranks=3).first.temperature)) > 10


@pytest.mark.parametrize(("first", "second"), [("9,9", "a,b"), ("a,b", "9,9")])
def test_ranks_report_the_first_bad_row(nbsim, first, second):
    rows = [f"{x},{y}" for x, y in lattice([0.2, 0.1], 0.01)]
    rows[90], rows[170] = first, second
    (nbsim.folder / "points.csv").write_text("\n".join(rows))
    path = nbsim.write(water([], [0.2, 0.2], end=1) | {"particles": [{"file": "points.csv"}]})
    assert "line 91:" in nbsim("check", path, ranks=3, code=2).err


# ---- What a rank holds

SIDES = [1, 1, 1]


def puddle(spacing, **more):
    return water([([0, 0, 0], [0.03, 0.03, 0.03])], SIDES, end=1, spacing=spacing) | more


def full(**more):
    return water([([0, 0, 0], SIDES)], SIDES, end=1) | more


CYLINDER = {"type": "cylinder", "radius": 0.4, "from": [0.5, 0.5, 0], "to": [0.5, 0.5, 1]}
LARGE = {
    "flat walls": lambda _: puddle(0.0025),
    "round walls": lambda _: puddle(0.0025, solids=[{"shape": CYLINDER}]),
    "overlap": lambda _: full(particles=[{"shape": box([0, 0, 0], SIDES)}] * 2),
    "csv": lambda nbsim: full(particles=[write_csv(nbsim, lattice(SIDES, 0.01))]),
    "snapshot": lambda nbsim: full(particles=[write_snapshot(nbsim, lattice(SIDES, 0.01))]),
}


def most_memory(nbsim, scenario, ranks):
    """That any process has had at once."""
    peaks = nbsim.folder / "peaks.txt"
    peaks.unlink(missing_ok=True)
    nbsim("check", nbsim.write(scenario), ranks=ranks, prefix=["/usr/bin/time", "-f", "%M", "-ao", peaks])
    return max(map(int, peaks.read_text().split()))


@pytest.mark.parametrize("case", LARGE)
def test_no_rank_holds_all_the_first_particles(nbsim, case):
    scenario = LARGE[case](nbsim)
    alone, shared = (
        most_memory(nbsim, scenario, ranks) - most_memory(nbsim, puddle(0.03), ranks) for ranks in (None, 8)
    )
    print(case, alone, shared)
    assert shared < alone / 2
