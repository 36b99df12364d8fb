"""Measures of collective motion, against NumPy on the run's own snapshots and against theory."""

import nbsim as package
import numpy as np
import pytest
from harness import drifters, example
from reference import offsets, periods
from scipy.special import j0
from test_rules import gossip
from test_sweeps import table

SIZES = [1.7, 3, 4]
UNWRAPPED = {"every": 1, "probe_interval": 0.4, "fields": ["unwrapped_position"]}


def swimmers(dimensions, boundary="periodic"):
    """Two species that push one another, and go several times round the domain."""
    probes = [
        {"name": "c", "type": "velocity_correlation", "bins": 8},
        {"name": "n", "type": "number_fluctuations", "sizes": SIZES},
        {"name": "speed", "type": "true_speed"},
        {"name": "msd", "type": "msd", "from": 0.5},
    ]
    probes += [probe | {"name": "fast_" + probe["name"], "species": "fast"} for probe in probes]
    probes += [
        {"name": "brief", "type": "true_speed", "lag": 0.2},
        {"name": "late", "type": "msd", "from": 1.2},
        {"name": "whole", "type": "msd"},
    ]
    model = {
        "type": "active_brownian",
        "radius": 0.7,
        "speed": 3,
        "stiffness": 1,
        "rotational_diffusion": 0.3,
    }
    return {
        "domain": {"min": [-3, 2, 0][:dimensions], "max": [9, 12, 9][:dimensions], "boundary": boundary},
        "model": model | {"diffusion": 0.1},
        "particles": [{"count": 250}, {"name": "fast", "count": 90, "speed": 20}],
        "probes": probes,
        "time": {"steps": 22, "dt": 0.1},
        "output": UNWRAPPED,
    }


def correlation(position, velocity, period, reach, bins):
    fluctuation = velocity - velocity.mean(axis=0, dtype=float)
    pairs = np.triu_indices(len(position), 1)
    r, products = np.linalg.norm(offsets(position, position, period), axis=2), fluctuation @ fluctuation.T
    counts, edges = np.histogram(r[pairs], bins, (0, reach))
    with np.errstate(invalid="ignore"):
        c = np.histogram(r[pairs], edges, weights=products[pairs])[0] / counts / products.diagonal().mean()
    r, curve = np.r_[0, (edges[1:] + edges[:-1])[counts > 0] / 2], np.r_[1, c[counts > 0]]
    k = np.argmax(curve <= 0)
    return [np.interp(0, curve[[k, k - 1]], r[[k, k - 1]]) if k else np.nan, *c]


def fluctuations(position, domain, sizes):
    sides = list(zip(domain["min"], domain["max"], strict=True))
    grids = [[np.arange(low, high + 1e-9, size) for low, high in sides] for size in sizes]
    counts = [np.histogramdd(position, edges)[0] for edges in grids]
    moments = np.array([[one.mean(), one.var(ddof=1)] for one in counts])
    return [np.polyfit(*np.log(moments.T), 1)[0] / 2, *moments.flat]


def moves(before, after, species=None):
    """The lengths, for the particles that are in both."""
    _, first, second = np.intersect1d(before.id, after.id, return_indices=True)
    lengths = np.linalg.norm(after.unwrapped_position[second] - before.unwrapped_position[first], axis=1)
    return lengths if species is None else lengths[after.species[second] == species]


def columns(probes, name):
    return np.column_stack([values for key, values in probes.items() if key.startswith(name + "_")])


@pytest.mark.quick_cases("2-periodic-vector")
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("dimensions", "boundary", "loops"),
    [(2, "periodic", "vector"), (3, ["periodic", "reflect", "open"], "scalar")],
    ids=["2-periodic-vector", "3-mixed-scalar"],
)
def test_each_measure_is_that_of_the_snapshots(nbsim, dimensions, boundary, loops):
    scenario = swimmers(dimensions, boundary)
    result = nbsim.run(scenario, loops=loops)
    probes, shots, period = result.probes, result.snapshots, periods(scenario["domain"])
    steps = np.array([0, 4, 8, 12, 16, 20, 22])
    assert probes["time"] == pytest.approx(0.1 * steps)

    path = np.array([shot.position for shot in shots])
    strides = np.diff(path, axis=0)
    strides -= period * np.rint(strides / np.where(period > 0, period, 1))
    unwrapped = np.array([shot.unwrapped_position[:, :dimensions] for shot in shots])
    assert np.abs(unwrapped - np.cumsum([path[0], *strides], axis=0)).max() < 1e-12
    assert np.abs(unwrapped - path).max() > 2 * period.max()

    def msd(start, species=None):
        return [(moves(shots[start], shots[k], species) ** 2).mean() if k >= start else np.nan for k in steps]

    def speeds(starts, species=None):
        spans = zip(starts, steps[1:], strict=True)
        return [np.nan, *(moves(shots[a], shots[b], species).mean() / (0.1 * (b - a)) for a, b in spans)]

    expected = {"whole": msd(0), "late": msd(12), "brief": speeds([2, 6, 10, 14, 18, 18])}
    for prefix, species in (("", None), ("fast_", 1)):
        expected |= {prefix + "msd": msd(5, species), prefix + "speed": speeds(steps[:-1], species)}
        chosen = slice(None) if species is None else shots[0].species == species
        for row, step in enumerate(steps):
            position, velocity = shots[step].position[chosen], shots[step].velocity[chosen]
            assert columns(probes, prefix + "c")[row] == pytest.approx(
                correlation(position, velocity, period, 5 if dimensions == 2 else 4.5, 8),
                abs=1e-5,
                nan_ok=True,
            )
            assert columns(probes, prefix + "n")[row] == pytest.approx(
                fluctuations(position, scenario["domain"], SIZES), rel=1e-7
            )
    for name, values in expected.items():
        assert probes[name] == pytest.approx(values, rel=1e-6, nan_ok=True), name


def test_ranks_and_a_resume_change_no_bit_and_the_probes_change_no_flow(nbsim):
    scenario = swimmers(2) | {"output": UNWRAPPED | {"average_from": 0}}
    whole = nbsim.run(scenario)
    broken = nbsim.run(scenario, "time.steps=3")
    broken = nbsim.resume(broken, scenario, "time.steps=15", ranks=3)
    broken = nbsim.resume(broken, scenario)
    assert (broken.folder / "probes.csv").read_text() == (whole.folder / "probes.csv").read_text()
    assert broken.summary["averages"] == whole.summary["averages"]
    assert np.array_equal(broken.last.unwrapped_position, whole.last.unwrapped_position)
    assert nbsim.run(scenario, "probes=[]").same_bytes_as(whole)


def test_members_with_their_own_starts_and_sizes_are_batched_to_the_same_bits(nbsim):
    scenario = swimmers(2) | {"output": {"probe_interval": 0.4}}
    scenario["sweep"] = {"probes.3.from": [0.3, 0.9], "domain.max": [[9, 12], [6, 20]]}
    batched, alone = (nbsim.run(scenario, f"output.members={own}") for own in ("false", "true"))
    assert batched.summary["rebuilds"] == 0 < alone.summary["rebuilds"]
    assert table(batched) == table(alone)


@pytest.mark.tools
def test_oclgrind_finds_no_fault(nbsim):
    log = nbsim.folder / "oclgrind.log"
    prefix = ["oclgrind", "--data-races", "--uniform-writes", "--check-api", "--log", log]
    scenario = swimmers(2) | {"time": {"steps": 2, "dt": 0.5}, "output": {}, "sweep": {"seed": [1, 2]}}
    scenario |= {"particles": [{"count": 20}], "probes": scenario["probes"][:4]}
    nbsim.run(scenario, prefix=prefix, loops="scalar", env={"NBSIM_DEVICE": "oclgrind"})
    assert log.read_text() == ""


# ---- Theory ----


def still(positions, side, probes, velocities=None):
    dimensions = np.shape(positions)[1]
    scenario = drifters(
        positions, [0] * dimensions, [side] * dimensions, boundary="periodic", velocities=velocities
    )
    return scenario | {"probes": probes, "output": {"snapshots": False}}


def test_a_shear_wave_has_the_correlation_of_a_bessel_function(nbsim):
    """J0(k r), whose first zero is at 2.405 / k, however fast the whole goes."""
    points = np.stack(np.meshgrid(*[np.arange(60)] * 2), axis=-1).reshape(-1, 2) / 3
    points += np.random.default_rng(1).uniform(0, 1 / 3, points.shape)
    k = 2 * np.pi / 10
    velocities = np.column_stack([100 + 0.1 * np.sin(k * points[:, 1]), np.full(len(points), -40)])
    scenario = still(points, 20, [{"name": "c", "type": "velocity_correlation"}], velocities)
    length, *curve = columns(nbsim.run(scenario).probes, "c")[0]
    r = (np.arange(50) + 0.5) * 0.2
    pairs = len(points) ** 2 / 20**2 * np.pi * r * 0.2
    assert (np.abs(curve - j0(k * r)) < 3 / np.sqrt(pairs)).all()  # Each product varies by about 1.
    assert length == pytest.approx(2.405 / k, rel=0.01)


def test_counts_vary_as_poisson_s_for_random_points_and_not_at_all_on_a_lattice(nbsim):
    probes = [{"name": "n", "type": "number_fluctuations"}]
    scenario = still([[0, 0]], 30, probes) | {"particles": [{"count": 1000}]}
    scenario["sweep"] = {"seed": list(range(100))}
    found = package.open(nbsim.run(scenario).folder).sweep.mean(numeric_only=True)
    # The variance of 16 boxes, over 100 seeds, is known to 3.7%.
    ratios = [found[f"n_variance_{k}_mean"] / found[f"n_mean_{k}_mean"] for k in range(5)]
    assert ratios == pytest.approx([1] * 5, abs=0.12)
    assert found["n_exponent_mean"] == pytest.approx(0.5, abs=0.04)

    on_edges = np.stack(np.meshgrid(*[np.arange(30)] * 2), axis=-1).reshape(-1, 2)
    row = columns(nbsim.run(still(on_edges, 30, probes), "probes.0.sizes=[1,3,7]").probes, "n")[0]
    assert row == pytest.approx([np.nan, 1, 0, 9, 0, 49, 0], nan_ok=True)


@pytest.mark.slow
def test_an_ordered_vicsek_flock_has_giant_number_fluctuations(nbsim):
    scenario = {
        "domain": {"min": [0, 0], "max": [64, 64], "boundary": "periodic"},
        "model": {"type": "vicsek", "speed": 0.5, "noise": 1.5},
        "particles": [{"count": 8192}],
        "probes": [{"name": "n", "type": "number_fluctuations"}],
        "time": {"steps": 4000, "dt": 1},
        "output": {"snapshots": False, "average_from": 1500},
    }
    assert nbsim.run(scenario).summary["averages"][0]["mean"] == pytest.approx(0.8, abs=0.07)


@pytest.mark.slow
def test_swimmers_slow_down_in_proportion_to_their_density(nbsim):
    scenario = example("active_brownian") | {"time": {"end": 40, "dt": 0.01}}
    scenario["domain"]["max"] = [30, 30]
    scenario["model"]["rotational_diffusion"] = 0.2
    scenario["probes"] = [{"name": name, "type": name} for name in ("true_speed", "mean_speed")]
    scenario["output"] = {"snapshots": False, "average_from": 10}
    scenario["sweep"] = {"particles.0.count": [100, 200, 300, 400, 500]}
    found = package.open(nbsim.run(scenario).folder).sweep
    density, speed = found["particles.0.count"] / 900, found["true_speed_mean"]
    assert list(found["mean_speed_mean"]) == pytest.approx([1] * 5)
    assert np.corrcoef(density, speed)[0, 1] < -0.99
    assert np.polyfit(density, speed, 1)[1] == pytest.approx(1, abs=0.03)


# ---- Those who come, go, or are moved ----


BREEDING = """
void update(Parameters p, Agent *self, Sums sums, float dt) {
    self->children = random_uniform(self) < 0.1f;
    self->removed = random_uniform(self) < 0.1f;
    if (random_uniform(self) < 0.1f) self->species = 1 - self->species;
}
void birth(Parameters p, Agent parent, Agent *child) {
    child->velocity = 5 * random_direction(child);
}
"""


def test_a_displacement_is_of_those_that_were_there_at_both_times(nbsim):
    scenario = gossip(nbsim, BREEDING) | {"time": {"steps": 8, "dt": 0.5}}
    scenario["model"] = {"type": "custom", "file": "my rule.cl", "radius": 1, "births": True}
    scenario["output"] = UNWRAPPED | {"probe_interval": 1}
    scenario["probes"] = [
        {"name": "whole", "type": "msd"},
        {"name": "late", "type": "msd", "from": 1.5, "species": 1},
        {"name": "speed", "type": "true_speed"},
    ]
    result = nbsim.run(scenario)
    shots, last = result.snapshots, {name: column[-1] for name, column in result.probes.items()}
    assert last == pytest.approx(
        {
            "time": 4,
            "whole": (moves(shots[0], shots[8]) ** 2).mean(),
            "late": (moves(shots[3], shots[8], species=1) ** 2).mean(),
            "speed": moves(shots[6], shots[8]).mean(),
        },
        rel=1e-6,
    )
    newborn = ~np.isin(shots[8].id, shots[7].id)
    has_laps = (shots[8].unwrapped_position[:, :2] != shots[8].position).any(axis=1)
    assert newborn.sum() > 10 < has_laps.sum()
    assert not has_laps[newborn].any()


@pytest.mark.slow
def test_water_that_enters_later_has_no_displacement_from_an_earlier_time(nbsim):
    scenario = example("weir") | {"time": {"end": 0.1}}
    scenario["model"]["spacing"] *= 2
    scenario["openings"][0] |= {"velocity": [0.6, 0], "ramp": 0}
    scenario["output"] = {"interval": 0.05, "probe_interval": 0.05, "fields": ["unwrapped_position"]}
    scenario["probes"] = [
        {"name": "msd", "type": "msd", "from": 0.05},
        {"name": "speed", "type": "true_speed"},
    ]
    result = nbsim.run(scenario)
    _, before, after = result.snapshots
    assert not np.isin(after.id, before.id).all()
    assert result.probes["msd"][2] == pytest.approx((moves(before, after) ** 2).mean(), rel=1e-6)
    assert result.probes["speed"][2] == pytest.approx(moves(before, after).mean() / 0.05, rel=1e-6)


@pytest.mark.parametrize("count", [0, 5])
def test_a_run_with_no_agents_left_reads_nan(nbsim, count):
    scenario = gossip(nbsim) | {
        "particles": [{"count": 0}, {"count": count}],
        "time": {"steps": 4, "dt": 0.5},
    }
    scenario["domain"]["boundary"] = ["periodic", "remove"]
    scenario["model"]["parameters"]["lift"] = 40
    scenario["probes"] += swimmers(2)["probes"][:4]
    scenario["output"] = UNWRAPPED
    result = nbsim.run(scenario)
    assert len(result.last.id) == 0
    assert result.probes["mood"][0] == pytest.approx(-1 if count else np.nan, nan_ok=True)
    last = {name: column[-1] for name, column in result.probes.items() if not np.isnan(column[-1])}
    assert last == {"time": 2} | {f"n_{part}_{k}": 0 for k in range(3) for part in ("mean", "variance")}


def lapping(steps):
    scenario = drifters(
        [[1, 1], [3, 3]], [0, 0], [4, 4], boundary="periodic", velocities=[[3, 0], [0, -1]], steps=steps
    )
    return scenario | {"output": {"every": 1, "fields": ["unwrapped_position"]}}


def test_laps_that_were_not_counted_before_a_resume_draw_a_warning(nbsim):
    result = nbsim.run(lapping(2))
    result = nbsim.resume(result, lapping(3), "output.fields=[]")
    assert not result.summary["warnings"]
    result = nbsim.resume(result, lapping(6))
    (warning,) = result.summary["warnings"]
    assert "counts laps only from the step to time 4" in warning
    assert result.last.unwrapped_position[:, :2].tolist() == [[2 + 9, 1], [3, 0 - 3]]


def test_a_jump_from_python_counts_as_a_move_the_short_way_round(nbsim):
    scenario = lapping(3) | {"probes": [{"name": "msd", "type": "msd"}]}
    with package.Simulation(scenario, nbsim.folder / "moved") as run:
        run["position"] = [[0.5, 1], [3, 3]]
        run.step(2)
        assert run["unwrapped_position"].tolist() == [[6.5, 1], [3, 1]]
        run["position"] = [[1, 1], [0.5, 1]]
        assert run["unwrapped_position"].tolist() == [[5, 1], [4.5, 1]]
        with pytest.raises(package.BadInput, match="cannot be written"):
            run["unwrapped_position"] = 0
        run.run()
    results = package.open(nbsim.folder / "moved")
    assert results[-1].unwrapped_position.tolist() == [[8, 1], [4.5, 0]]
    assert list(results.path(0)["unwrapped_position_x"]) == [0.5, 3.5, 6.5, 8]
    assert results.probes["msd"].iloc[[0, -1]].tolist() == [0, (7.5**2 + 1.5**2 + 3**2) / 2]


@pytest.mark.parametrize(
    ("probes", "message"),
    [
        ([{"type": "velocity_correlation", "range": 3}], "probes.0.range is 3; expected at most 2"),
        ([{"type": "number_fluctuations", "sizes": [1, 3]}], "probes.0.sizes has 3, but two boxes"),
        ([{"type": "number_fluctuations", "sizes": 1e-3}], "makes 1.6e+07 boxes; the limit is 4194304"),
        ([{"type": "number_fluctuations", "sizes": [1] * 17}], "at most 16 numbers"),
        ([{"type": "msd", "from": 1}] * 13, "probes.12 is one too many: this run has room for 12"),
    ],
)
def test_bad_keys_are_refused(nbsim, probes, message):
    named = [probe | {"name": f"p{k}"} for k, probe in enumerate(probes)]
    assert message in nbsim.refuses(lapping(1) | {"probes": named})
