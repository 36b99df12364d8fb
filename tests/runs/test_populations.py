"""Rules with births, passes, totals and grids, step by step against NumPy."""

import itertools

import h5py
import numpy as np
import pytest
from grid_reference import Cells, read_grids
from harness import box
from reference import philox
from scipy import stats
from scipy.spatial import cKDTree

COLONY = """
void look_pair(Parameters p, Agent self, Other other, look_sums *sums) {
    sums->soldiers = other.species;
}
void look_update(Parameters p, Agent *self, look_sums sums, float dt) {
    self->crowd = sums.soldiers;
    self->energy_of_all = p.totals.energy;
    self->meals_seen = self->eaten.food;
    consume(p.food, p.bite[self->species]);
    self->removed = p.turnover && (self->id + self->step) % 23 == 0;
}
void pair(Parameters p, Agent self, Other other, Sums *sums) {
    sums->crowd = other.crowd;
}
void update(Parameters p, Agent *self, Sums sums, float dt) {
    self->round_about = sums.crowd;
    self->census = p.totals.crowd + 1000 * p.totals.soldiers - p.totals.agents;
    self->meal = self->eaten.food;
    self->energy += self->meal;
    self->smell = grid_value(p.scent, (float3)(1.5, -0.25, 0));
    self->slope = grid_gradient(p.scent, 0).y;
    deposit(p.scent, self->energy);
    if ((self->id + self->step) % 7 == 0) self->species = 1 - self->species;
    self->children = p.turnover && (self->id + self->step) % 5 == 0 ? 1 + self->id % 2 : 0;
    self->removed = p.turnover && (self->id + 2 * self->step) % 6 == 0;
}
void birth(Parameters p, Agent parent, Agent *child) {
    child->parent = parent.id;
    child->energy = parent.energy / (2 + child->sibling);
    child->luck = random_uniform(child);
    child->shift.x = p.leap * (1 + child->sibling);
}
"""
SIDES, DT, BIRTH_KEY = [12, 9, 6], 0.5, 1 << 31
SCENT, FOOD = {"diffusion": 0.6, "decay": 0.1}, {"regrowth": 0.3, "capacity": 2}


def colony(nbsim, dimensions=2, rule=COLONY, steps=4):
    (nbsim.folder / "colony.cl").write_text(rule)
    kept = "crowd energy_of_all meals_seen round_about census meal smell slope parent luck"
    return {
        "domain": {"min": [0] * dimensions, "max": SIDES[:dimensions], "boundary": "periodic"},
        "model": {
            "type": "custom",
            "file": "colony.cl",
            "radius": 1,
            "births": True,
            "parameters": {"bite": [0.2, 0.9], "leap": 2.5, "turnover": 1},
            "fields": {"energy": {"type": "uniform", "min": [1, 5], "max": [2, 7]}}
            | dict.fromkeys(kept.split(), 0),
            "passes": [{"name": "look", "sums": {"soldiers": 1}}],
            "sums": {"crowd": 1000},
            "totals": ["energy", "crowd", "soldiers", "agents"],
            "grid_cell": 0.75,
            "grids": [{"name": "food", "start": 1} | FOOD, {"name": "scent"} | SCENT],
        },
        "particles": [{"name": "workers", "count": 400, "speed": 0.3}, {"name": "soldiers", "count": 200}],
        "probes": [{"name": "n", "type": "count"}, {"name": "scent", "type": "grid_total", "grid": "scent"}],
        "time": {"steps": steps, "dt": DT},
        "output": {"every": 1, "probe_interval": DT},
    }


def sum_near(points, values, sides):
    tree = cKDTree(points % sides, boxsize=sides)
    return np.array([values[near].sum() for near in tree.query_ball_point(points % sides, 1)]) - values


def expect_step(before, grids, sides):
    """The agents that reach the last pass, as it leaves them; and the grids."""
    cells, step = Cells(grids["food"].shape, sides, True), before.step
    crowd = sum_near(before.position, before.species, sides)
    food, meal = cells.consumed(grids["food"], before.position, np.array([0.2, 0.9])[before.species])
    stays = (before.id + step) % 23 != 0
    ids, points, species, crowd = (
        before.id[stays],
        before.position[stays],
        before.species[stays],
        crowd[stays],
    )
    energy = (before.energy + meal)[stays]
    agents = {
        "id": ids,
        "position": points + DT * before.velocity[stays],
        "species": species ^ ((ids + step) % 7 == 0),
        "crowd": crowd,
        "energy_of_all": np.full(len(ids), before.energy.astype(float).sum()),
        "round_about": sum_near(points, crowd, sides),
        "census": np.full(len(ids), crowd.sum() + 1000 * species.sum() - len(ids)),
        "meal": meal[stays],
        "energy": energy,
        "smell": cells.value(grids["scent"], points + [1.5, -0.25, 0][: len(sides)]),
        "slope": cells.slope(grids["scent"], points, 1),
    }
    scent = cells.deposited(grids["scent"], points, energy)
    return agents, {"food": cells.advanced(food, DT, **FOOD), "scent": cells.advanced(scent, DT, **SCENT)}


def check_step(before, after, agents, first_new_id, sides):
    ids = agents["id"]
    children = ((ids + before.step) % 5 == 0) * (1 + ids % 2)
    lives = np.flatnonzero((ids + 2 * before.step) % 6 != 0)
    assert after.id.tolist() == [*ids[lives], *range(first_new_id, first_new_id + children.sum())]
    parents = np.searchsorted(ids, after.parent[len(lives) :])
    assert np.bincount(parents, minlength=len(ids)).tolist() == children.tolist()
    sibling = np.r_[False, parents[1:] == parents[:-1]]
    expected = {name: values[np.r_[lives, parents]].astype(float) for name, values in agents.items()}
    expected["energy"][len(lives) :] /= 2 + sibling
    expected["position"][len(lives) :, 0] += 2.5 * (1 + sibling)
    assert (after.position - expected["position"] + 1) % sides == pytest.approx(1, abs=1e-5)
    for name in expected.keys() - {"id", "position"}:
        assert getattr(after, name) == pytest.approx(expected[name], rel=1e-5, abs=3e-5), name
    born = after.id[len(lives) :]
    words = philox((born, 0 * born, 0 * born + after.step, 0 * born), (1, BIRTH_KEY))[0]
    assert after.luck[len(lives) :].tolist() == (((words >> np.uint64(9)) + 0.5) / 2**23).tolist()
    return children.sum()


@pytest.mark.quick_cases("2-vector")
@pytest.mark.parametrize(
    ("dimensions", "loops"), [pytest.param(2, "vector", marks=pytest.mark.sanitized), (3, "scalar")]
)
def test_each_step_of_a_colony(nbsim, dimensions, loops):
    result, sides = nbsim.run(colony(nbsim, dimensions), loops=loops), np.array(SIDES[:dimensions])
    snapshots, next_id = result.snapshots, 600
    for k, (before, after) in enumerate(itertools.pairwise(snapshots)):
        agents, grids = expect_step(before, read_grids(result, k), sides)
        next_id += check_step(before, after, agents, next_id, sides)
        for name, values in read_grids(result, k + 1).items():
            assert values == pytest.approx(grids[name], rel=1e-5, abs=1e-5), name
        old = np.isin(after.id, before.id)
        is_new = ~np.isin(before.id, snapshots[max(k - 1, 0)].id)
        is_orphan = ~np.isin(before.parent, before.id)
        was_fed = np.where(is_new, is_orphan / (1 + before.parent % 2), 1)[np.isin(before.id, after.id)]
        assert (
            after.meals_seen[old].tolist() == (was_fed * before.meal[np.isin(before.id, after.id)]).tolist()
        )
    assert result.probes["n"].tolist() == [len(snapshot.id) for snapshot in snapshots]
    assert result.probes["scent"][-1] == pytest.approx(grids["scent"].mean() * sides.prod(), rel=1e-6)
    summary = result.summary
    assert (summary["born"], summary["warnings"]) == (next_id - 600, [])
    assert summary["particles"] == 600 + summary["born"] - summary["removed"] == len(after.id)


def same_files(one, other):
    names = [path.name for path in one.folder.glob("*_0*.hdf")] + ["probes.csv"]
    return all((one.folder / name).read_bytes() == (other.folder / name).read_bytes() for name in names)


def test_a_colony_has_the_same_bits_however_it_is_run(nbsim):
    scenario = colony(nbsim, steps=30)
    whole = nbsim.run(scenario, flags=["--verify"])
    assert whole.summary["particles"] > 2000
    part = nbsim.run(scenario, "time.steps=11", ranks=2)
    assert same_files(whole, nbsim.resume(part, scenario, ranks=3))
    part = nbsim.run(scenario, "time.steps=7", "neighbors.skin=0.6")
    assert same_files(whole, nbsim.resume(part, scenario, "neighbors.skin=0"))


def test_species_change_in_the_ghosts_of_lists_that_last(nbsim):
    settings = ["model.parameters.turnover=0", "neighbors.skin=0.8", "particles.0.speed=0.05"]
    shared = nbsim.run(colony(nbsim, steps=12), *settings, ranks=2)
    assert shared.summary["rebuilds"] < 6
    assert same_files(nbsim.run(colony(nbsim, steps=12), *settings), shared)


@pytest.mark.tools
def test_oclgrind_finds_no_fault_in_a_colony(nbsim):
    log = nbsim.folder / "oclgrind.log"
    prefix = ["oclgrind", "--data-races", "--check-api", "--log", log]
    small = ["particles.0.count=40", "particles.1.count=20", "model.grid_cell=2"]
    result = nbsim.run(
        colony(nbsim, steps=2), *small, prefix=prefix, loops="scalar", env={"NBSIM_DEVICE": "oclgrind"}
    )
    assert result.summary["born"] > 0
    assert log.read_text() == ""


def test_a_run_starts_from_the_agents_and_grids_of_another(nbsim):
    scenario = colony(nbsim)
    earlier = nbsim.run(scenario)
    scenario["particles"] = [
        {"name": name, "file": str(earlier.folder), "species": k}
        for k, name in enumerate(["workers", "soldiers"])
    ]
    del scenario["model"]["grid_cell"]
    scenario["model"]["grids"][1]["file"] = str(earlier.folder / "grid_000004.hdf")
    later = nbsim.run(scenario, "time.steps=0")
    assert np.array_equal(read_grids(later)["scent"], read_grids(earlier)["scent"])
    assert sorted(later.first.energy) == sorted(earlier.last.energy)


def test_fields_start_at_random(nbsim):
    scenario = colony(nbsim, steps=0)
    scenario["model"]["fields"]["luck"] = {"type": "normal", "mean": 3, "deviation": 0.5}
    result = nbsim.run(scenario, "particles.0.count=5000", "particles.1.count=5000")
    first = result.first
    assert stats.kstest(first.energy[:5000], stats.uniform(1, 1).cdf).pvalue > 1e-3
    assert stats.kstest(first.energy[5000:], stats.uniform(5, 2).cdf).pvalue > 1e-3
    assert stats.kstest(first.luck, stats.norm(3, 0.5).cdf).pvalue > 1e-3
    assert abs(np.corrcoef(first.luck[:5000], first.energy[:5000])[0, 1]) < 0.05
    assert nbsim.run(result.folder / "scenario.json").same_bytes_as(result)


RELAY = """
void wake_update(Parameters p, Agent *self, wake_sums sums, float dt) {
    self->mood = random_uniform(self);
    self->removed = self->step % 4 == 3 && self->id % 50 == self->step;
}
void pair(Parameters p, Agent self, Other other, Sums *sums) { sums->mood = other.mood; }
void update(Parameters p, Agent *self, Sums sums, float dt) {
    self->heard = sums.mood;
    self->luck = random_uniform(self);
}
"""


def test_passes_that_are_launched_ahead_see_the_one_before(nbsim):
    scenario = colony(nbsim, rule=RELAY, steps=14) | {"probes": [], "output": {"every": 7}}
    scenario["model"] = {"type": "custom", "file": "colony.cl", "radius": 1, "passes": [{"name": "wake"}]}
    scenario["model"] |= {"sums": {"mood": 1}, "fields": {"mood": 0, "heard": 0, "luck": 0}}
    settings = ["particles.0.speed=0.02", "neighbors.skin=0.5"]
    result = nbsim.run(scenario, *settings, loops="scalar")
    last = result.last
    assert len(last.id) == 600 - 3 * 12
    assert last.heard == pytest.approx(
        sum_near(last.position - DT * last.velocity, last.mood, SIDES[:2]), abs=1e-4
    )
    assert abs(np.corrcoef(last.mood, last.luck)[0, 1]) < 0.15
    assert result.same_bytes_as(nbsim.run(scenario, *settings, "neighbors.skin=0", loops="scalar"))


# ---- A rule with no sums

DIVIDING = """
void update(Parameters p, Agent *self, Sums sums, float dt) {
    self->children = p.litter[self->step];
    self->removed = self->children != 1;
    self->species = p.kind;
}
void birth(Parameters p, Agent parent, Agent *child) {
    child->shift = p.leap * random_direction(child);
}
"""


def dividing(nbsim, litters, count=50):
    (nbsim.folder / "dividing.cl").write_text(DIVIDING)
    parameters = {"litter": litters + [0] * (4 - len(litters)), "kind": 0, "leap": 3}
    return {
        "domain": {"min": [0, 0], "max": [10, 10]},
        "model": {"type": "custom", "file": "dividing.cl", "births": True, "parameters": parameters},
        "particles": [{"count": count}],
        "probes": [{"name": "n", "type": "count"}],
        "time": {"steps": len(litters), "dt": 1},
        "output": {"every": 1, "probe_interval": 1},
    }


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_population_that_dies_out_ends_cleanly(nbsim, ranks):
    result = nbsim.run(dividing(nbsim, [1, 30, 0, 5]), ranks=ranks)
    assert result.probes["n"].tolist() == [50, 100, 3000, 0, 0] == [len(one.id) for one in result.snapshots]
    assert result.summary["status"] == "finished"
    assert result.summary["warnings"] == ["the population died out at time 3"]
    assert nbsim.resume(result, dividing(nbsim, [1, 30, 0, 5]), "time.steps=6").probes["n"][-1] == 0


def test_a_population_that_outgrows_memory_goes_on_with_more(nbsim):
    scenario = dividing(nbsim, [100, 500], count=80) | {"output": {"snapshots": False, "probe_interval": 1}}
    scenario["probes"].append({"name": "msd", "type": "msd"})
    small = {"NBSIM_DEVICE": "cpu", "POCL_MEMORY_LIMIT": "1"}
    stopped = nbsim.run(scenario, env=small, code=3)
    assert "outgrown the memory at step 2" in stopped.err
    assert "would bring it to 4000000" in stopped.err
    assert (stopped.summary["status"], stopped.probes["n"].tolist()) == ("failed", [80, 8000])
    assert "outgrown" in nbsim.resume(stopped, scenario, env=small, code=3).err

    def agents(result):
        with h5py.File(result.folder / "checkpoint.hdf") as file:
            return file["particles/low"][:][np.argsort(file["particles/id"][:, 0])]

    whole, resumed = (
        nbsim.run(scenario, env={"NBSIM_DEVICE": "cpu"}),
        nbsim.resume(stopped, scenario, env={"NBSIM_DEVICE": "cpu"}),
    )
    assert resumed.probes["n"].tolist() == [80, 8000, 4000000]
    assert np.array_equal(agents(whole), agents(resumed))


def test_no_child_is_put_in_a_solid_or_outside(nbsim):
    scenario = dividing(nbsim, [20, 5, 1])
    scenario["solids"] = [{"shape": box([4, -1], [4.5, 11])}]
    scenario["particles"][0]["shape"] = box([0, 0], [4, 10])
    position = nbsim.run(scenario).last.position
    assert len(position) == 10000
    assert np.all((position >= 0) & (position <= [4, 10]))
    # Nor by way of a face.
    position = nbsim.run(scenario, "model.parameters.leap=9").last.position
    assert np.all((position >= 0) & (position <= [4, 10]))


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("time.steps=5", "has read outside model.parameters.litter, whose indices are 0 to 3"),
        ("model.parameters.kind=1", "species that does not exist"),
        ("model.parameters.litter.1=1001", "more than 1000 in one step"),
        ("model.parameters.litter.1=-1", "fewer than 0 children"),
    ],
)
def test_a_rule_that_goes_wrong_is_stopped(nbsim, setting, expected):
    assert expected in nbsim.run(dividing(nbsim, [1, 1, 1, 1]), setting, code=1).err


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("model.radius=null", "model.radius is missing"),
        (
            'model.passes.0.name="see"',
            "lacks the function void see_pair(Parameters p, Agent self, Other other, see_sums",
        ),
        ('model.totals=["enrgy"]', 'model.totals has "enrgy"'),
        ('particles.0.name="crowd"', "more than one field or group"),
        ("model.fields.children=0", "already in use"),
        ("model.fields.energy.max=1", "expected at most its max"),
        ("model.fields.energy.min=[1, 2, 3]", "model.fields.energy.min is a list of 3"),
        ('model.grids.0.name="leap"', "already in use"),
        ("model.grids.1.regrowth=1", "needs a capacity"),
        ("model.grids.1.diffusion=1e4", "lower time.dt to"),
        ("model.grid_cell=1e-4", "the limit is 67108864"),
        ('domain.boundary="open"', "cover only the domain"),
        ('probes.1.grid="smell"', "no such name"),
    ],
)
def test_wrong_declarations(nbsim, setting, expected):
    assert expected in nbsim.refuses(colony(nbsim), setting)
