"""Runs that MPI ranks share, against SciPy and against the same run on one."""

import json

import numpy as np
import pytest
from harness import ROOT, box, drifters, example, water
from scipy.spatial import cKDTree
from soak import SCENARIO, differences

DAM = water([([0, 0], [0.2, 0.3])], [0.8, 0.4], end=0.3, interval=0.1)
UNSHARED = {"jelly"}
EXAMPLES = sorted(
    path.relative_to(ROOT / "configs").with_suffix("").as_posix()
    for path in (ROOT / "configs").rglob("*.json")
    if path.parent.name != "validation" and "sweep" not in json.loads(path.read_text())
)


def check_same(nbsim, scenario, *settings, ranks=3, **options):
    alone = nbsim.run(scenario, *settings, **options)
    shared = nbsim.run(scenario, *settings, ranks=ranks, **options)
    assert (alone.summary["ranks"], shared.summary["ranks"]) == (1, ranks)
    assert sorted(path.name for path in shared.folder.iterdir()) == sorted(
        path.name for path in alone.folder.iterdir()
    )
    assert differences(alone.folder, shared.folder) == []
    for key in ("steps", "time", "particles", "removed"):
        assert shared.summary[key] == alone.summary[key]
    return shared


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_neighbors_are_scipys_across_cuts_and_periodic_faces(nbsim, ranks):
    random = np.random.default_rng(ranks)
    sides = np.array([12, 9, 2.5])  # the last is so short that a cut there is near both ways
    points, velocities = random.random((1500, 3)) * sides, random.normal(0, 0.1, (1500, 3))
    scenario = drifters(points, [0, 0, 0], sides, boundary="periodic", velocities=velocities, steps=12)
    run = nbsim.run(scenario, ranks=ranks, flags=["--verify"])
    assert run.summary["verified"] >= 1500 * 12
    for snapshot in run.snapshots:
        assert snapshot.id.tolist() == list(range(1500))
        tree = cKDTree(snapshot.position, boxsize=sides)
        least, most = (
            tree.query_ball_point(snapshot.position, radius, return_length=True) - 1
            for radius in (1 - 1e-5, 1 + 1e-5)
        )
        assert np.all((least <= snapshot.neighbors) & (snapshot.neighbors <= most))


@pytest.mark.parametrize(("ranks", "loops"), [(2, None), (3, None), (4, None), (4, "scalar")])
def test_a_dam_break_has_the_same_bits_and_stays_balanced(nbsim, ranks, loops):
    shared = check_same(nbsim, DAM, "model.spacing=0.005", "output.grid=true", ranks=ranks, loops=loops)
    assert shared.last.position[:, 0].max() > 0.6
    assert 1 <= shared.summary["imbalance"] <= shared.summary["worst_imbalance"] < 1.2
    assert shared.summary["sent_bytes"] > shared.summary["sent_messages"] > shared.summary["steps"]


def traffic(nbsim, scenario, *settings, ranks):
    """What the last 40 of 80 steps add, so that the first cuts do not count."""
    quiet = ["time.end=null", "output.snapshots=false", "output.stats_every=1000", *settings]
    early, late = (nbsim.run(scenario, f"time.steps={n}", *quiet, ranks=ranks).summary for n in (40, 80))
    return {key: late[key] - early[key] for key in ("rebuilds", "collectives", "sent_messages", "sent_bytes")}


@pytest.mark.quick
def test_a_step_of_water_has_a_collective_for_each_move_and_no_other(nbsim):
    still = water([([0, 0], [0.8, 0.1])], [0.8, 0.2], end=1)
    added = traffic(nbsim, still, "neighbors.skin=0.3", ranks=3)
    assert (added["rebuilds"], added["collectives"]) == (0, 2 * 40)


def test_a_rebuild_has_one_collective(nbsim):
    """A lattice drifts along the cuts, so the load stays even. A review of the search may add one."""
    points = np.mgrid[0.5:90, 0.25:6:0.5].reshape(2, -1).T
    scenario = drifters(points, [0, 0], [90, 6], boundary="periodic", velocities=[[0, 0.1]] * len(points))
    added = traffic(nbsim, scenario | {"output": {}}, "neighbors.skin=0", ranks=3)
    assert added["rebuilds"] == 40
    assert added["collectives"] - 40 - added["rebuilds"] in (0, 1)


def test_ghosts_get_only_the_fields_that_a_pass_wrote_and_some_rule_reads(nbsim):
    """Warm water at rest in three slabs, whose ghosts reach 3.9 spacings."""
    scenario = water([([0, 0], [0.9, 0.12])], [0.9, 0.06], end=1) | {"solids": []}
    scenario["domain"]["boundary"] = "periodic"
    scenario["particles"][0]["temperature"] = 300
    settings = ["neighbors.skin=0.3", "model.gravity=[0,0]", "model.sound_speed=10"]
    added = traffic(nbsim, scenario, *settings, ranks=3)
    borders, ghosts, looks = 3 * 2, 4 * 12, 40 // 8
    motion, velocity, temperature, findings = 32, 16, 8, 4 * 16
    assert added["sent_messages"] == borders * (2 * 40 + looks)
    each = 40 * (2 * motion + temperature) + looks * (velocity + findings)
    assert added["sent_bytes"] == borders * ghosts * each


@pytest.mark.parametrize("ranks", [2, 3, 4])
def test_a_flock_has_the_same_bits_and_observables(nbsim, ranks):
    kinds = ["count", "polarization", "milling", "msd", "nearest_distance", "clusters", "pair_correlation"]
    scenario = example("flock_2d") | {"probes": [{"name": kind, "type": kind} for kind in kinds]}
    settings = ["particles.0.count=2000", "domain.max=[60,60]", "time.steps=150", "output.every=50"]
    shared = check_same(nbsim, scenario, *settings, "output.heat_map=true", ranks=ranks)
    assert set(shared.probes["count"]) == set(shared.stats["particles"]) == {2000}


def flocks_and_strays(dimensions, boundary, nearest):
    """Two tight flocks, a thin cloud, and strays whose nearest are on ranks far off."""
    random = np.random.default_rng(dimensions)
    flocks = [random.normal(center, 1.5, (600, dimensions)) for center in (20, 70)]
    points = np.vstack([*flocks, random.uniform(30, 60, (400, dimensions))])
    points = np.vstack([points, random.uniform(0, 200, (12, dimensions))])
    velocities = random.normal(0, 0.7, points.shape)
    high = [200] * dimensions
    scenario = drifters(points, [0] * dimensions, high, boundary=boundary, velocities=velocities, steps=20)
    scenario["model"] |= {"nearest": nearest, "alignment": 0.3, "cohesion": 0.002, "separation": 0.01}
    return scenario | {"output": {"every": 5, "fields": ["neighbors"]}}


@pytest.mark.quick_cases("vector-2-periodic-6")
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("dimensions", "boundary", "nearest"), [(2, "periodic", 6), (2, "remove", 1), (3, "open", 20)]
)
def test_the_nearest_few_have_the_same_bits(nbsim, loops, dimensions, boundary, nearest):
    check_same(nbsim, flocks_and_strays(dimensions, boundary, nearest), ranks=4, loops=loops)


@pytest.mark.parametrize("count", [1, 5, 9, 400])
def test_the_nearest_may_be_tied_or_too_few(nbsim, count):
    """On a lattice the ids settle who is the sixth nearest, and a rank may have fewer than six."""
    points = np.mgrid[0:60:3, 0:60:3].reshape(2, -1).T[np.random.default_rng(0).permutation(400)[:count]]
    velocities = np.random.default_rng(1).normal(0, 0.3, points.shape)
    scenario = drifters(points, [0, 0], [64, 64], boundary="periodic", velocities=velocities, steps=4)
    check_same(nbsim, scenario, "model.nearest=6", "model.alignment=0.3", ranks=4)


@pytest.mark.parametrize(
    "name",
    ["predator", *(pytest.param(n, marks=pytest.mark.slow) for n in ("vicsek", "couzin", "rules/boids"))],
)
def test_examples_have_the_same_bits_with_the_nearest_few(nbsim, name):
    settings = ["time.end=null", "time.steps=100", "output.interval=null", "output.every=50"]
    check_same(nbsim, ROOT / f"configs/{name}.json", *settings, "output.average_from=null", "model.nearest=7")


def test_unlike_devices_agree_on_a_skin(nbsim):
    prefix = ["sh", "-c", '[ $OMPI_COMM_WORLD_RANK = 0 ] || export NBSIM_LOOPS=scalar; exec "$@"', "sh"]
    run = nbsim.run(DAM, "time.end=0.1", ranks=2, prefix=prefix, loops="vector", flags=["--verify"])
    assert run.summary["rebuilds"] > 5


def test_a_stray_does_not_widen_the_ghosts(nbsim):
    """Ghosts out to its nearest neighbor would be all the particles."""
    points = np.random.default_rng(0).uniform(0, 100, (20_000, 2))
    sent = []
    for strays in (np.empty((0, 2)), [[50, 900], [900, 50]]):
        scenario = drifters(np.vstack([points, strays]), [0, 0], [1000, 1000]) | {"output": {}}
        sent.append(traffic(nbsim, scenario, "model.nearest=6", ranks=4)["sent_bytes"] / 40)
    assert sent[1] < 1.2 * sent[0] < 0.2 * 56 * len(points)


SEARCHING = ["nearest_distance", "clusters", "largest_cluster", "pair_correlation"]


@pytest.mark.quick_cases("vector-2-periodic")
@pytest.mark.sanitized
@pytest.mark.parametrize(("dimensions", "boundary"), [(2, "periodic"), (3, "remove")])
def test_probes_that_search_see_across_cuts_at_any_range(nbsim, loops, dimensions, boundary):
    """Near percolation, where clusters wind in and out of a rank; and with lists that outlast the readings,
    so that particles have left their ranks' boxes. The strays are far from their kind."""
    side = 2000 ** (1 / dimensions)
    scenario = drifters([], [0] * dimensions, [side] * dimensions, boundary=boundary, steps=12)
    counts = {"crowd": 2000, "strays": 7, "pair": 2, "one": 1, "none": 0}
    scenario["particles"] = [{"name": name, "count": n, "speed": 0.08} for name, n in counts.items()]
    ranges = [0.3, 1.2 if dimensions == 2 else 0.87, side / 2]
    scenario["probes"] = [
        {"name": f"{kind}_{name}", "type": kind, "species": name} for kind in SEARCHING for name in counts
    ] + [
        {"name": f"{kind}{k}", "type": kind, "range": one}
        for kind in SEARCHING[1:]
        for k, one in enumerate(ranges)
    ]
    settings = ["output.probe_interval=1", "output.every=12", "neighbors.skin=0.8"]
    shared = check_same(nbsim, scenario, *settings, ranks=5, loops=loops)
    assert shared.summary["rebuilds"] < 8
    assert shared.probes["clusters1"].min() > 20
    assert shared.probes["largest_cluster1"].max() > 0.1


def test_a_probe_adds_little_to_a_ranks_memory(nbsim):
    """A copy of all the particles would take over 100 bytes for each."""
    count = 200_000
    scenario = drifters([], [0, 0], [500, 400], boundary="periodic") | {"output": {"snapshots": False}}
    scenario["particles"] = [{"count": count}]
    probed = scenario | {"probes": [{"name": kind, "type": kind} for kind in SEARCHING]}
    plain, more = (nbsim.run(one, ranks=4).summary["device_bytes"] for one in (scenario, probed))
    assert more - plain < 20 * count


@pytest.mark.quick_cases("vector")
@pytest.mark.sanitized
def test_moving_walls_probes_and_removals_have_the_same_bits(nbsim, loops):
    assert check_same(nbsim, SCENARIO, loops=loops).summary["removed"] > 0


@pytest.mark.parametrize("setting", ["neighbors.skin=0", "neighbors.skin=1", "neighbors.search=hash"])
def test_every_search_has_the_same_bits(nbsim, setting):
    check_same(nbsim, DAM, "time.end=0.15", setting, flags=["--verify"])


def test_dry_sticky_walls_have_the_same_bits(nbsim):
    """So many that the dry ones are skipped, while a jet wets them across the cuts."""
    scenario = water([([0, 0, 0], [0.08, 0.08, 0.1])], [0.5, 0.2, 0.15], end=0.12)
    scenario["particles"][0]["velocity"] = [2, 0.5, 0]
    scenario["probes"] = [{"name": "push", "type": "force", "solid": "tank"}]
    shared = check_same(nbsim, scenario, "solids.0.slip=none", "model.viscosity=1e-3", ranks=4)
    assert shared.summary["solid_particles"] > 10_000


def test_each_rank_makes_its_share_of_overlapping_fluids(nbsim):
    scenario = water([([0, 0], [0.4, 0.2]), ([0.1, 0.104], [0.333, 0.3])], [0.4, 0.4], end=0.01)
    scenario["particles"][1] |= {"density": 800, "speed": 0.01}
    scenario["solids"].append({"shape": {"type": "sphere", "center": [0.2, 0.08], "radius": 0.043}})
    path = nbsim.write(scenario)
    told, alone = (nbsim("check", path, ranks=ranks).out.splitlines() for ranks in (3, None))
    assert "shifted" in "".join(alone)
    assert [line for line in told if not line.startswith(("ranks", "memory"))] == [
        line for line in alone if not line.startswith("memory")
    ]
    check_same(nbsim, scenario)


@pytest.mark.parametrize(
    "name",
    [
        name if name in {"weir", "predator"} else pytest.param(name, marks=pytest.mark.slow)
        for name in EXAMPLES
        if name not in UNSHARED
    ],
)
def test_every_example_has_the_same_bits(nbsim, name):
    settings = ["time.end=null", "time.steps=200", "output.interval=null", "output.every=100"]
    check_same(nbsim, ROOT / f"configs/{name}.json", *settings, "output.average_from=null")


@pytest.mark.parametrize("count", [0, 1, 2])
def test_ranks_may_be_empty(nbsim, count):
    scenario = drifters([[1, 1], [9, 1.5]], [0, 0], [10, 4], velocities=[[0.4, 0], [-0.4, 0]], steps=30)
    scenario["domain"]["boundary"] = "remove"
    scenario["particles"][0] = {key: rows[:count] for key, rows in scenario["particles"][0].items()}
    shared = check_same(nbsim, scenario, ranks=4)
    assert shared.summary["removed"] == count
    assert max(snapshot.neighbors.sum() for snapshot in shared.snapshots) == (2 if count == 2 else 0)


def test_a_checkpoint_resumes_on_any_number_of_ranks(nbsim):
    whole = nbsim.run(SCENARIO)
    broken = nbsim.run(SCENARIO, ranks=2, flags=["--max-wall-time", "0"], code=75)
    for ranks in (4, None, 3):
        nbsim.resume(broken, SCENARIO, ranks=ranks, flags=["--max-wall-time", "0"], code=75)
    assert broken.summary["steps"] == 4
    nbsim.resume(broken, SCENARIO, ranks=3)
    assert differences(whole.folder, broken.folder) == []


def test_compressed_snapshots_hold_the_same(nbsim):
    alone, shared = (nbsim.run(DAM, "time.end=0.01", "output.compress=true", ranks=n) for n in (None, 3))
    for name, array in vars(alone.last).items():
        assert np.array_equal(array, getattr(shared.last, name))


def test_bonds_stretch_and_break_across_ranks(nbsim):
    scenario = example("jelly")
    scenario["particles"].insert(0, {"shape": box([0.7, 0], [0.9, 0.1])})
    settings = "model.spacing=0.02", "time.end=0.4"
    alone = nbsim.run(scenario, *settings)
    assert alone.probes["broken"][-1] > 0
    part = nbsim.run(scenario, *settings, "time.end=0.3", ranks=3)
    assert differences(alone.folder, nbsim.resume(part, scenario, *settings, ranks=2).folder) == []


@pytest.mark.quick
def test_ranks_can_be_told_to_run_apart(nbsim):
    path = nbsim.write(DAM | {"solids": [{"shape": box([0, 0], [0.8, 0.4], "tank")}]})
    assert nbsim("check", path, ranks=2).out.count("model ") == 1
    assert nbsim("check", path, ranks=2, env={"NBSIM_MPI": "off"}).out.count("model ") == 2
    assert "expected on or off" in nbsim("check", path, env={"NBSIM_MPI": "maybe"}, code=2).err
