"""What a program reads and changes between steps: probes, grids, agents, parameters and neighbors."""

import warnings

import nbsim as package
import numpy as np
import pytest
from harness import box, water
from scipy.spatial import cKDTree

SIDE = 12
MODELS = {
    "boids": {"type": "boids", "radius": 2, "min_speed": 0.5, "max_speed": 2},
    "vicsek": {"type": "vicsek", "radius": 2, "speed": 1, "noise": 0.5},
    "nearest": {"type": "vicsek", "radius": 2, "speed": 1, "noise": 0.5, "nearest": 4},
    "couzin": {"type": "couzin", "speed": 1, "orientation_width": 0.5, "attraction_width": 0.5},
    "active_brownian": {"type": "active_brownian", "radius": 0.5, "speed": 1, "rotational_diffusion": 1},
    "rule": {
        "type": "custom",
        "radius": 2,
        "parameters": {"pull": 0.1, "gain": [1, 2]},
        "sums": {"x": 2},
        "fields": {"age": [1, 2], "luck": {"type": "uniform"}},
        "grids": [{"name": "food", "start": 1, "decay": 0.1}],
    },
}
RULE = """
void pair(Parameters p, Agent self, Other other, Sums *sums) { sums->x = other.offset.x; }
void update(Parameters p, Agent *self, Sums sums, float dt) {
    self->velocity.x += dt * p.pull * sums.x * self->luck;
    self->age += dt * p.gain[self->species];
}
"""


@pytest.fixture
def scenario(tmp_path):
    def make(name, *groups, **keys):
        model = MODELS[name] | keys
        if name == "rule":
            (tmp_path / "rule.cl").write_text(RULE)
            model["file"] = tmp_path / "rule.cl"
        groups = groups or ({"count": 200, "speed": 1}, {"count": 100, "speed": 1})
        return {
            "domain": {"min": [0, 0], "max": [SIDE, SIDE], "boundary": "periodic"},
            "model": model,
            "particles": [{"name": name} | group for name, group in zip("ab", groups, strict=True)],
            "time": {"steps": 40, "dt": 0.05},
            "output": {"snapshots": False},
        }

    return make


def state(simulation):
    return {name: simulation[name].tolist() for name in simulation}


def points(count, seed=1):
    return np.random.default_rng(seed).uniform(0, SIDE, (count, 2))


# ---- Probes and grids ----


def flock_with_marks(scenario):
    probes = [{"name": "order", "type": "polarization"}, {"name": "gone", "type": "true_speed"}]
    return scenario("vicsek") | {"probes": probes, "output": {"probe_interval": 0.25, "average_from": 0}}


def splash_on_a_thin_wall(_):
    tank = water([([0, 0], [0.1, 0.1])], [0.3, 0.2], end=1, spacing=0.02)
    tank["particles"][0]["velocity"] = [1, 0]
    tank["solids"].append({"name": "wall", "shape": box([0.1, 0], [0.101, 0.2])})
    return tank | {
        "model": tank["model"] | {"sound_speed": 2.5},
        "probes": [{"name": "load", "type": "force", "solid": "wall"}],
        "time": {"steps": 40, "dt": 0.001},
        "output": {"probe_interval": 0.005, "average_from": 0},
    }


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [flock_with_marks, splash_on_a_thin_wall])
def test_probes_read_as_their_rows_and_leave_no_trace(scenario, tmp_path, make):
    alone, rows = package.run(make(scenario), tmp_path / "alone"), []
    with (
        package.Simulation(make(scenario), tmp_path / "read") as read,
        package.Simulation(make(scenario)) as bare,
    ):
        while True:
            rows.append(list(read.probes().values()))
            np.testing.assert_array_equal(list(bare.probes().values()), rows[-1])
            if read.progress.finished:
                break
            read.step(), bare.step()
        assert list(read.probes()) == list(alone.probes)
        assert np.array_equal(read["position"], alone[-1].position)
    np.testing.assert_allclose(rows[5::5], alone.probes[1:], rtol=1e-7)
    assert (tmp_path / "read/probes.csv").read_text() == (alone.folder / "probes.csv").read_text()
    assert package.open(tmp_path / "read").summary["averages"] == alone.summary["averages"]


def test_a_grid_is_read_and_assigned(scenario, tmp_path):
    keys = scenario("rule") | {
        "domain": {"min": [0, 2], "max": [12, 10]},
        "solids": [{"shape": box([0, 2], [2, 4])}],
        "probes": [{"name": "food", "type": "grid_total", "grid": "food"}],
    }
    with package.Simulation(keys, tmp_path / "run") as run:
        x, y = run.grids.axes
        assert (list(run.grids), x.tolist(), y.tolist()) == (["food"], [1, 3, 5, 7, 9, 11], [3, 5, 7, 9])
        wanted = x + 10 * y[:, None]
        run.step(3)
        run.checkpoint()
        run.grids["food"] = wanted
        with pytest.raises(package.BadInput, match="cell 1 is open"):
            run.grids["food"] = np.nan
        with pytest.raises(KeyError, match="has food"):
            run.grids["grass"]
        run.checkpoint()
    wanted[0, 0] = np.nan  # in the solid
    with package.Simulation(keys, tmp_path / "run", resume=True) as run:
        run.parameters["model.grids.0.decay"] = 2
        run.step(10)
        np.testing.assert_allclose(run.grids["food"], wanted / np.e, rtol=1e-5)
        assert run.probes()["food"] == pytest.approx(4 * np.nansum(wanted) / np.e, rel=1e-5)


# ---- Agents that come and go ----


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", MODELS)
def test_added_agents_go_as_if_the_scenario_had_listed_them(scenario, name):
    first, second = points(100), points(200, 2)
    velocities = np.random.default_rng(3).normal(0, 40, (200, 2))
    velocities /= 1 if name in ("boids", "rule") else np.hypot(*velocities.T)[:, None]
    listed = scenario(name, {"positions": first, "speed": 1}, {"positions": second, "velocities": velocities})
    with (
        package.Simulation(listed) as whole,
        package.Simulation(scenario(name, {"count": 0, "speed": 1}, {"count": 0})) as grown,
    ):
        assert grown.add(first).tolist() == list(range(100))
        assert grown.add(second, velocity=velocities, species="b")[0] == 100
        stray = grown.add([1, 1], velocity=[1e4, 0])
        grown.remove(stray)
        whole.step(10), grown.step(10)
        assert state(grown) == state(whole)
        assert (grown.progress.born, grown.progress.removed, grown.progress.particles) == (301, 1, 300)


@pytest.mark.quick
def test_the_rest_go_on_as_if_the_removed_had_never_been(scenario):
    with package.Simulation(scenario("boids")) as run:
        run.step(5)
        run.remove(run["id"][run["species"] == 0])
        rest = {"positions": run["position"], "velocities": run["velocity"]}
        with package.Simulation(scenario("boids", rest, {"count": 0})) as fresh:
            run.step(5), fresh.step(5)
            assert run["id"].tolist() == list(range(200, 300))
            assert np.array_equal(run["position"], fresh["position"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["boids", "nearest", "rule"])
def test_a_run_empties_fills_and_resumes_to_the_same_bits(scenario, tmp_path, name):
    keys = scenario(name) | {
        "probes": [{"name": "b", "type": "count", "species": "b"}],
        "output": {"every": 4},
    }
    changes = [
        lambda run: run.remove(run["id"][::3]),
        lambda run: run.__setitem__("species", np.where(run["id"] % 2, "b", "a")),
        lambda run: run.remove(run["id"]),
        lambda run: run.add(points(1500), species=np.arange(1500) % 3 // 2),
    ]
    with package.Simulation(keys) as unbroken:
        for change, count in zip(changes, [67, 100, 0, 500], strict=True):
            with package.Simulation(keys, tmp_path / "run", resume=True) as run:
                for each in run, unbroken:
                    each.step(3)
                    change(each)
                    assert each.probes() == {"b": count}
                run.checkpoint()
        unbroken.run()
        done = package.run(keys, tmp_path / "run", resume=True)
        assert np.array_equal(done[-1].position, unbroken["position"])
    assert done[-1].id.tolist() == list(range(300, 1800))
    assert [done.summary[key] for key in ("particles", "born", "removed", "warnings")] == [
        1500,
        1500,
        300,
        [],
    ]


def test_a_refused_change_changes_nothing(scenario):
    keys = scenario("rule") | {
        "domain": {"min": [0, 2], "max": [12, 10]},
        "solids": [{"shape": box([0, 2], [2, 4])}],
    }
    with package.Simulation(keys) as run:
        before, fine = state(run), [5, 5]
        for change, words in (
            (lambda: run.add([fine, [1, 3]]), "row 1 of the new agents: .*inside solids.0"),
            (lambda: run.add([fine, [5, 11]]), "outside the domain"),
            (lambda: run.add([fine] * 2, species=[0, 2]), "species is 2"),
            (lambda: run.add(fine, species="c"), '"c"'),
            (lambda: run.add(fine, age=np.inf), "age is not finite"),
            (lambda: run.add(fine, id=4), "they take position, velocity, species, age, luck"),
            (lambda: run.add(fine, age=[1, 2]), "age has the shape"),
            (lambda: run.remove([3, 300]), "no agent has the id 300"),
            (lambda: run.__setitem__("species", np.arange(300) / 299), "particle 1: its species"),
        ):
            with pytest.raises(package.BadInput, match=words):
                change()
        with pytest.raises(TypeError, match="mask"):
            run.remove(run["id"] > 5)
        assert state(run) == before
        assert run.add(fine, luck=7).tolist() == [300]
        assert (run["age"][-1], run["luck"][-1]) == (1, 7)


@pytest.mark.filterwarnings("ignore")
def test_water_refuses_what_is_for_agents(scenario):
    with package.Simulation(splash_on_a_thin_wall(scenario)) as tank:
        for change in (
            lambda: tank.add([0.2, 0.1]),
            lambda: tank.remove(0),
            lambda: tank.__setitem__("species", 0),
            lambda: tank.parameters.update({"model.spacing": 1}),
        ):
            with pytest.raises(package.BadInput, match="of agents"):
                change()


def test_a_loss_is_still_told_after_a_removal(scenario):
    keys = scenario("boids", {"positions": [[1, 1], [11.99, 6]], "velocity": [1, 0]}, {"count": 0})
    with package.Simulation(keys, settings={"domain.boundary": "remove", "time.steps": 2}) as run:
        run.remove(0)
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            run.run()
    assert ["particle 1 " in str(said[0].message), "1 of 2" in str(said[1].message)] == [True, True]


# ---- Parameters ----

RAMP = [{"key": "model.alignment", "times": [0, 1], "values": [1, 60]}]
CHANGES = {
    "boids": ({"model.cohesion": 3, "model.alignment": 50, "model.separation_radius": 1.5}, []),
    "boids-ramped": ({"model.separation": 500}, RAMP),
    "vicsek": ({"model.noise": 2, "model.speed": 3}, []),
    "couzin": ({"model.view": 100, "model.turn_rate": 300}, []),
    "active_brownian": ({"model.speed": 2}, []),
    "rule": ({"model.parameters.pull": -1, "model.parameters.gain": [5, 6], "model.grids.0.decay": 1}, []),
}


@pytest.mark.parametrize("case", CHANGES)
def test_set_parameters_are_a_scenario_s_own_and_outlast_a_resume(scenario, tmp_path, case):
    values, ramps = CHANGES[case]
    name = case.split("-")[0]
    group = {"count": 150} | ({"speed": 1} if name == "boids" else {"velocity": [1, 0]})
    keys = scenario(name, group, group) | ({"ramps": ramps} if ramps else {})
    with package.Simulation(keys, tmp_path / "run") as run:
        for path, value in values.items():
            run.parameters[path] = value
        run.step(5)
        run.checkpoint()
    with (
        package.Simulation(keys, tmp_path / "run", resume=True) as run,
        package.Simulation(keys, settings=values) as own,
        package.Simulation(keys) as unchanged,
    ):
        run.step(5), own.step(10), unchanged.step(10)
        assert {path: run.parameters[path] for path in values} == values
        assert state(run) == state(own) != state(unchanged)


@pytest.mark.parametrize("name", ["boids", "rule"])
@pytest.mark.parametrize("radius", [2, 1.25])
def test_a_change_in_the_midst_of_a_run_holds_from_the_next_step(scenario, name, radius):
    values = {"model.radius": radius, "model.cohesion" if name == "boids" else "model.parameters.pull": 4}
    keys = {"fields": {"age": 0, "luck": 1}} if name == "rule" else {}
    with package.Simulation(scenario(name, **keys), settings={"time.dt": 0.01}) as run:
        run.step(7)
        listed = {"positions": run["position"], "velocities": run["velocity"]}
        run.parameters.update(values)
        with package.Simulation(
            scenario(name, listed, {"count": 0}, **keys), settings=values | {"time.dt": 0.01}
        ) as fresh:
            run.step(), fresh.step()
            assert run["velocity"] == pytest.approx(fresh["velocity"], abs=1e-5)


def test_a_move_that_was_launched_with_the_old_values_is_dropped(scenario):
    settings = {"time.dt": 0.001, "time.steps": 10**6, "neighbors.skin": 0.3}
    with (
        package.Simulation(scenario("boids"), settings=settings) as eager,
        package.Simulation(scenario("boids"), settings=settings) as halted,
    ):
        for cohesion in range(30):
            halted["position"] = halted["position"]
            for run in eager, halted:
                run.parameters["model.cohesion"] = cohesion
                run.parameters["model.alignment"] = 1
                run.step(3)
        assert state(eager) == state(halted)


def test_parameters_that_cannot_change_are_refused(scenario):
    with (
        package.Simulation(scenario("boids") | {"ramps": RAMP}) as flock,
        package.Simulation(scenario("rule")) as rule,
    ):
        for run, values, words in (
            (flock, {"model.cohesion": 7, "model.separation": -1}, "model.separation is -1"),
            (flock, {"model.cohesion": np.nan}, "model.cohesion is nan"),
            (flock, {"model.cohesion": 1e12}, "largest safe step"),
            (flock, {"model.cohesion": [1, 2]}, "one number"),
            (flock, {"model.min_speed": 3}, "at most model.max_speed"),
            (flock, {"model.radius": 3}, "searches within 2"),
            (flock, {"model.view": 90}, "built without"),
            (flock, {"model.alignment": 2}, "a ramp gives"),
            (flock, {"model.nearest": 2}, "model.nearest"),
            (flock, {"time.dt": 2}, "time.dt"),
            (rule, {"model.sums.x": 5}, "model.sums.x"),
            (rule, {"model.fields.age": [3, 3]}, "model.fields"),
            (rule, {"model.grid_cell": 1}, "model.grid_cell"),
            (rule, {"model.grids.0.start": 3}, "model.grids.0.start"),
            (rule, {"model.parameters.gain": [1]}, r"shape \(2,\)"),
        ):
            with pytest.raises(package.BadInput, match=words):
                run.parameters.update(values)
        flock.step(10)
        paths = ["cohesion", "alignment", "separation_radius", "view", "wind"]
        assert ("model.view" in flock.parameters, "model.noise" in flock.parameters) == (True, False)
        assert [flock.parameters[f"model.{path}"] for path in paths] == [1, 30.5, 0.8, None, [None, None]]


# ---- Neighbors ----


@pytest.mark.parametrize(("dimensions", "periodic"), [(2, None), (3, 5)])
def test_the_nearest_are_scipy_s(loops, monkeypatch, dimensions, periodic):
    monkeypatch.setenv("NBSIM_LOOPS", loops)
    random, finder = np.random.default_rng(1), package.Finder()
    cloud = np.vstack([random.uniform(0, 5, (2000, dimensions)), random.normal(2, 1e-6, (500, dimensions))])
    query = random.uniform(-50, 50, (300, dimensions))
    tree = cKDTree(cloud, boxsize=periodic)
    for k in 1, 7, 128:
        distance, rows = tree.query(cloud, k + 1)
        found = finder.nearest(cloud, k, periodic=periodic)
        assert np.array_equal(found.rows, rows[:, 1:])
        np.testing.assert_allclose(found.distance, distance[:, 1:], atol=1e-13)
        found = finder.nearest(cloud, k, periodic=periodic, query=query)
        assert np.array_equal(found.rows, tree.query(query, range(1, k + 1))[1])


@pytest.mark.parametrize("periodic", [None, [21, 19]])
def test_ties_go_to_the_lower_row(periodic):
    lattice = np.random.default_rng(1).permutation(np.indices((21, 19)).reshape(2, -1).T)
    lattice = np.vstack([lattice, lattice[:50]])
    gaps = np.abs(lattice[:, None] - lattice)
    squares = (np.minimum(gaps, periodic - gaps) ** 2 if periodic else gaps**2).sum(2).astype(float)
    np.fill_diagonal(squares, np.inf)
    for k in 2, 15, 80:
        found = package.nearest(lattice, k, periodic=periodic)
        assert np.array_equal(found.rows, np.argsort(squares, kind="stable")[:, :k])


def test_too_few_points_give_fewer_columns():
    assert package.nearest([[0, 0], [3, 4]], 5).distance.tolist() == [[5], [5]]
    assert package.nearest(np.empty((0, 2)), 5, query=[[1, 1]]).rows.shape == (1, 0)
    with pytest.raises(package.BadInput, match="k is 129"):
        package.nearest([[0, 0]], 129)


HUNT = {
    "species": [{"name": "b", "radius": 1, "view": 200}],
    "interactions": [{"who": "b", "does": "chase", "whom": "a", "range": 3}],
}


@pytest.mark.parametrize("case", ["boids", "nearest", "couzin", "hunt"])
def test_pairs_are_those_that_the_model_sees(scenario, case):
    with package.Simulation(scenario("boids", **HUNT) if case == "hunt" else scenario(case)) as run:
        run.step(3)
        if case == "couzin":
            run.parameters["model.view"] = 180
        offset = (run["position"] - run["position"][:, None] + SIDE / 2) % SIDE - SIDE / 2
        distance = np.hypot(*offset.T) + np.diag(np.full(300, np.inf))
        heading = run["velocity"] / np.hypot(*run["velocity"].T)[:, None]
        angle = np.degrees(np.arccos(np.clip((offset * heading[:, None]).sum(2) / distance, -1, 1)))
        is_b, order = run["species"] == 1, np.argsort(distance)
        sees = {
            "boids": distance < 2,
            "nearest": np.argsort(order) < 4,
            "couzin": (distance < 1) | (distance < 2) & (angle < 90),
            "hunt": np.where(
                is_b[:, None], (distance < np.where(is_b, 1, 3)) & (angle < 100), (distance < 2) & ~is_b
            ),
        }[case]
        for found, wanted in (
            (run.pairs(directed=True), sees),
            (run.pairs(), np.triu(sees | sees.T)),
            (run.pairs(0.7, directed=True), distance < 0.7),
        ):
            assert np.array_equal(found[:2], np.nonzero(wanted))
            np.testing.assert_allclose(found.distance, distance[wanted], atol=1e-12)
        assert np.array_equal(run.nearest(6).rows, order[:, :6])
