"""Sweeps: their table, their batches, and what is left when they are broken."""

import csv
import json
import shutil
import subprocess
import time

import numpy as np
import pytest
from harness import COMMAND, ROOT, Result, box, read_table, water
from test_observables import KINDS, probes_of
from test_rules import gossip
from test_species import ZOO

VICSEK = {
    "domain": {"min": [0, 0], "max": [6, 6], "boundary": "periodic"},
    "model": {"type": "vicsek", "speed": 0.3, "noise": 1},
    "particles": [{"count": 70}],
    "probes": probes_of(["polarization"]),
    "time": {"steps": 75, "dt": 1},
    "output": {"probe_interval": 7, "average_from": 14},
    "sweep": {"model.noise": {"from": 0.1, "to": 0.3, "step": 0.1}, "seed": [5, 6]},
}

COMMON = ["mean", "error", "m2", "m4", "max", "last"]
STATISTICS = [*COMMON, "particles", "susceptibility", "susceptibility_error", "binder", "binder_error"]
SIZES = {
    "domain.max": [[4, 4], [6, 6]],
    "model.noise": [1, 2, 3],
    "particles.0.count": {"from": 32, "to": 72, "count": 2},
    "together": ["particles.0.count", "domain.max"],
}


def table(result):
    return (result.folder / "sweep.csv").read_text()


def rows(result):
    return list(csv.DictReader(table(result).splitlines()))


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_row_is_the_mean_of_that_member_run_on_its_own(nbsim):
    result = nbsim.run(VICSEK)
    assert [list(row.values())[:3] for row in rows(result)] == [
        [n, s, "finished"] for n in ("0.1", "0.2", "0.3") for s in "56"
    ]
    assert list(rows(result)[0]) == [
        "model.noise",
        "seed",
        "status",
        *(f"polarization_{key}" for key in STATISTICS),
        "warnings",
    ]
    assert sorted(path.name for path in result.folder.iterdir()) == [
        "journal.csv",
        "scenario.json",
        "summary.json",
        "sweep.csv",
    ]
    alone = nbsim.run(VICSEK, "sweep=null", "model.noise=0.2", "seed=6")
    (average,) = alone.summary["averages"]
    assert [float(rows(result)[3][f"polarization_{key}"]) for key in STATISTICS] == [
        average[key] for key in STATISTICS
    ]
    assert average["mean"] == pytest.approx(
        alone.probes["polarization"][alone.probes["time"] >= 14].mean(), rel=1e-7
    )
    assert table(nbsim.run(result.folder / "scenario.json")) == table(result)


def test_moments_are_those_of_the_rows_and_count_the_agents_that_are_observed(nbsim):
    """Agents leave, so N changes, and the last rows of the few are nan."""
    kinds = [*(kind for kind in KINDS if kind != "mean_speed"), "msd"]
    probes = [
        *probes_of(kinds, species="few"),
        {"name": "all", "type": "polarization"},
        {"name": "n", "type": "count"},
    ]
    scenario = VICSEK | {
        "domain": {"min": [0, 0], "max": [9, 9], "boundary": "remove"},
        "model": {"type": "vicsek", "speed": 0.3, "noise": 6},
        "particles": [{"count": 70}, {"name": "few", "count": 6}],
        "probes": probes,
        "time": {"steps": 600, "dt": 1},
        "output": {"probe_interval": 1, "average_from": 5},
    }
    result = nbsim.run(scenario, "sweep=null")
    found, columns = {row["name"]: row for row in result.summary["averages"]}, result.probes
    assert columns["count"][5] > 1
    assert np.isnan(columns["polarization"][-1])
    for name in [*kinds, "all"]:
        used = (columns["time"] >= 5) & ~np.isnan(columns[name])
        x, count = columns[name][used], columns["n" if name == "all" else "count"][used].mean()
        m2, m4 = np.mean(x**2), np.mean(x**4)
        expected = {"m2": m2, "m4": m4, "max": x.max(), "last": x[-1]}
        if name != "count":
            expected |= {
                "particles": count,
                "susceptibility": count * x.var(),
                "binder": 1 - m4 / (3 * m2**2),
            }
        assert ("binder" in found[name]) == (name != "count")
        assert {key: found[name][key] for key in expected} == pytest.approx(expected, rel=1e-5), name


def test_only_observables_get_a_cumulant_and_no_name_is_used_twice(nbsim):
    probes = [{"name": name, "type": "polarization"} for name in ("a", "a_binder")]
    result = nbsim.run(VICSEK | {"probes": [*probes, {"name": "g", "type": "pair_correlation", "bins": 1}]})
    columns = {"a": COMMON, "a_binder": STATISTICS, "g_0": COMMON}
    names = [f"{name}_{key}" for name, keys in columns.items() for key in keys]
    assert table(result).splitlines()[0].split(",")[3:-1] == names
    assert all(row[f"a_{key}"] == row[f"a_binder_{key}"] != "nan" for row in rows(result) for key in COMMON)


def test_a_sweep_of_the_first_release_resumes_without_the_moments_that_it_lacks(nbsim):
    """Two members had ended, two were under way in a batch, and two had not started."""
    kept = Result(0, "", "", shutil.copytree(ROOT / "tests/fixtures/sweep_1", nbsim.folder / "kept"))
    scenario, earlier = json.loads((kept.folder / "scenario.json").read_text()), rows(kept)
    nbsim.resume(kept, scenario)
    resumed, whole = rows(kept), rows(nbsim.run(scenario))
    assert [row["order_mean"] for row in resumed[:2]] == [row["order_mean"] for row in earlier[:2]]
    assert all(row[f"order_{key}"] == "nan" for row in resumed[:4] for key in STATISTICS[2:] if key != "last")
    for row, expected in zip(resumed[2:4], whole[2:4], strict=True):
        assert all(
            float(row[key]) == pytest.approx(float(expected[key]), abs=1e-3)
            for key in ("order_mean", "order_last")
        )
    assert resumed[4:] == whole[4:]
    assert rows(nbsim.resume(kept, scenario)) == resumed


def test_paths_that_vary_together_are_the_matching_members_of_all_combinations(nbsim):
    scenario = VICSEK | {"sweep": SIZES}
    tied, every = nbsim.run(scenario), rows(nbsim.run(scenario, "sweep.together=null"))
    assert len(every) == 12
    assert rows(tied) == [
        row for row in every if (row["domain.max"] == "[4, 4]") == (row["particles.0.count"] == "32")
    ]
    assert tied.summary["rebuilds"] == 0
    assert table(nbsim.run(tied.folder / "scenario.json")) == table(tied)
    assert "sweep.together was a list of 2" in nbsim.resume(tied, scenario, "sweep.together=null", code=2).err

    shard = nbsim.run(scenario, flags=["--shard", "1/4"])
    nbsim.resume(shard, scenario, flags=["--max-wall-time=0"], code=75)
    assert table(nbsim.resume(shard, scenario, ranks=2)) == table(tied)


def test_values_that_vary_together_are_checked_together(nbsim):
    """A corner in 3D does not go with the other corner in 2D."""
    sweep = {
        "domain.min": [[0, 0], [0, 0, 0]],
        "seed": [1, 2],
        "domain.max": [[6, 6], [4, 4, 4]],
        "model.noise": [1, 2],
    }
    sweep["together"] = [["domain.min", "domain.max"], ["seed", "model.noise"]]
    assert "4 members" in nbsim("check", nbsim.write(VICSEK | {"sweep": sweep})).out


def varied(nbsim, name):
    if name == "rule":
        scenario = gossip(nbsim) | {
            "sweep": {"model.parameters.gain.1": [0.5, 1], "particles.0.count": [3, 40]}
        }
        return scenario | {
            "probes": [*scenario["probes"], {"name": "clock", "type": "mean", "field": "clock"}],
            "time": {"end": 4.2, "dt": 0.5},
        }
    base = VICSEK | {
        "probes": probes_of([*KINDS, "msd"]) + probes_of(["pair_correlation"], bins=3),
        "sweep": {"seed": [1, 2]},
    }
    ramps = [{"key": "model.noise", "times": [0, 50], "values": [3, 0]}]
    zoo = ZOO | {"solids": [{"shape": box([2, 2], [4, 5])}], "time": {"steps": 60, "dt": 0.1}, "output": {}}
    couzin = {"type": "couzin", "orientation_width": 1, "attraction_width": 2}
    space = {"min": [0, 0, 0], "max": [9, 9, 9], "boundary": ["open", "remove", "reflect"]}
    return (
        base
        | {
            "vicsek": {
                "ramps": ramps,
                "sweep": {"domain.max": [[6, 6], [900, 5]], "particles.0.count": [0, 90]},
            },
            "nearest": {"model": VICSEK["model"] | {"nearest": 5}, "particles": [{"count": 300}]},
            "species": zoo,
            "couzin": {"model": couzin, "domain": space, "time": {"steps": 40, "dt": 0.1}, "output": {}},
            "brownian": {
                "model": {
                    "type": "active_brownian",
                    "speed": 0.1,
                    "rotational_diffusion": 0.1,
                    "diffusion": 0.01,
                    "stiffness": 0.3,
                }
            },
        }[name]
    )


@pytest.mark.parametrize("name", ["vicsek", "nearest", "species", "couzin", "brownian", "rule"])
def test_a_member_gives_the_same_bits_alone_or_batched(nbsim, name):
    batched, alone = (nbsim.run(varied(nbsim, name), f"output.members={own}") for own in ("false", "true"))
    assert batched.summary["rebuilds"] == 0 < alone.summary["rebuilds"]
    assert table(batched) == table(alone)
    assert all(batched.summary.get(key) == alone.summary.get(key) for key in ("removed", "captured"))
    assert ("left the domain" in batched.err) == ("left the domain" in alone.err)
    assert (alone.folder / "members/000001/particles_000000.hdf").exists()


def test_the_loops_of_a_gpu_batch_to_the_same_bits_too(nbsim):
    batched, alone = (nbsim.run(VICSEK, f"output.members={own}", loops="scalar") for own in ("false", "true"))
    assert table(batched) == table(alone)


@pytest.mark.tools
def test_oclgrind_finds_no_fault_in_a_batch_or_the_tree(nbsim, loops):
    log = nbsim.folder / "oclgrind.log"
    prefix = ["oclgrind", "--data-races", "--uniform-writes", "--check-api", "--log", log]
    # Not clusters, whose races are by design.
    scenario = VICSEK | {
        "time": {"steps": 3, "dt": 1},
        "output": {},
        "probes": probes_of(KINDS[:5]),
        "sweep": {"seed": [1, 2]},
    }
    for settings in ([], ["sweep=null", "model.nearest=2", "particles.0.count=260", "time.steps=1"]):
        nbsim.run(scenario, *settings, prefix=prefix, loops=loops, env={"NBSIM_DEVICE": "oclgrind"})
        assert log.read_text() == ""


@pytest.mark.sanitized
def test_members_that_fail_do_not_sink_the_rest(nbsim):
    scenario = gossip(nbsim) | {"sweep": {"model.parameters.gain.0": [1, 1000], "model.radius": [5, 1]}}
    result = nbsim.run(scenario, code=1)
    assert [row["status"] for row in rows(result)] == ["failed", "finished", "failed", "failed"]
    assert (
        rows(result)[1]["mood_mean"]
        == rows(nbsim.run(gossip(nbsim), "sweep.seed=[1]"))[0]["mood_mean"]
        != "nan"
    )
    reasons = {
        row["member"]: row["message"]
        for row in csv.DictReader((result.folder / "failures.csv").read_text().splitlines())
    }
    assert "periodic side" in reasons["0"]
    assert "failed at step 2" in reasons["3"]
    assert (result.summary["status"], result.summary["members_failed"]) == ("failed", 3)


@pytest.mark.sanitized
@pytest.mark.parametrize("own", ["false", "true"])
def test_a_stopped_sweep_resumes_within_a_member(nbsim, own):
    whole = nbsim.run(VICSEK)
    part = nbsim.run(VICSEK, f"output.members={own}", flags=["--max-wall-time=0"], code=75)
    nbsim.resume(part, VICSEK, f"output.members={own}", flags=["--max-wall-time=0"], code=75)
    assert {row["status"] for row in rows(part)} == {"pending"}
    assert len(list(part.folder.glob("**/checkpoint*.hdf"))) == 2
    assert "sweep.seed.1 was 6, and is now 7" in nbsim.resume(part, VICSEK, "sweep.seed=[5,7]", code=2).err
    assert "holds a sweep" in nbsim.resume(part, VICSEK, "sweep=null", code=2).err
    nbsim.resume(part, VICSEK, f"output.members={own}")
    assert table(part) == table(whole)


def test_a_killed_sweep_resumes(nbsim):
    scenario = VICSEK | {"sweep": {"time.steps": [3000, 3001], "seed": {"from": 1, "to": 8}}}
    scenario["output"] = VICSEK["output"] | {"checkpoint_every": 500}
    whole, broken = nbsim.run(scenario), Result(0, "", "", nbsim.folder / "broken")
    journal = broken.folder / "journal.csv"
    with subprocess.Popen(
        [COMMAND, "run", nbsim.write(scenario), "--output", broken.folder, "--quiet"]
    ) as process:
        while process.poll() is None and not (journal.exists() and "finished" in journal.read_text()):
            time.sleep(0.002)
        process.kill()
    journal.write_text(journal.read_text().replace(",finished,0.", ",finished,1.", 1) + "9,0,12")
    nbsim.resume(broken, scenario)
    assert table(broken) == table(whole)


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize("shards", [(0, 1, 2), (3, 1)])
def test_shards_are_joined(nbsim, shards):
    """They may count from 0 or from 1, and the join runs whatever is missing."""
    whole, folder = nbsim.run(VICSEK), nbsim.folder / "array"
    for k in shards:
        joined = nbsim.run(VICSEK, folder=folder, flags=["--shard", f"{k}/3"])
        assert len(read_table(folder / "shards" / str(k) / "sweep.csv")["seed"]) == 2
    assert "already holds a run" in nbsim.run(VICSEK, folder=folder, code=2).err
    nbsim.resume(joined, VICSEK)
    assert table(joined) == table(whole)
    assert joined.summary["particles"] == 70 * 2 * (3 - len(shards))
    shutil.copy(folder / "sweep.csv", folder / "shards" / "1" / "mine.csv")
    nbsim.run(VICSEK, folder=folder, flags=["--overwrite"])
    assert [path.name for path in (folder / "shards").glob("*/*")] == ["mine.csv"]


def test_water_is_swept_member_by_member(nbsim):
    scenario = water([([0, 0], [0.1, 0.1])], [0.1, 0.2], end=0.2) | {"output": {"average_from": 0.1}}
    scenario |= {
        "probes": [{"name": "p", "type": "pressure", "at": [0.05, 0]}],
        "sweep": {"model.density": [500, 1000]},
    }
    result = nbsim.run(scenario)
    assert [float(row["p_mean"]) for row in rows(result)] == pytest.approx([490.5, 981], rel=0.03)
    assert not (result.folder / "members").exists()


def test_errors_are_the_spread_between_seeds(nbsim):
    """Each sample is much like the last, so the naive error would be several times too small."""
    scenario = VICSEK | {
        "time": {"steps": 4000, "dt": 1},
        "output": {"probe_interval": 1},
        "particles": [{"count": 5}],
    }
    scenario |= {
        "model": {"type": "active_brownian", "speed": 1, "rotational_diffusion": 0.02},
        "sweep": {"seed": {"from": 1, "to": 100}},
    }
    found = read_table(nbsim.run(scenario).folder / "sweep.csv")
    for value in ("mean", "susceptibility", "binder"):
        errors = found[f"polarization_{value}_error".replace("_mean", "")]
        assert np.sqrt((errors**2).mean()) == pytest.approx(found[f"polarization_{value}"].std(), rel=0.25)


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("sweep", "expected"),
    [
        ({"model.niose": [1]}, 'unknown key model.niose; did you mean "noise"?'),
        ({"particles.1.count": [1]}, "no index into a list of 1"),
        ({"model.noise": [1, -1]}, "value 1 of model.noise"),
        ({"model.noise": []}, "expected a list with some values"),
        ({"model.radius": [4, 5]}, "periodic side"),
        ({"model": [{}], "model.noise": [1]}, "overlap"),
        ({"output.average_from": [76]}, "a time after the end"),
        (
            {"model.noise": [1], "ramps": [[{"key": "model.noise", "times": [0, 1], "values": [0, 1]}]]},
            "both swept and ramped",
        ),
        (SIZES | {"domain.max": [[4, 4]]}, "vary together, but have 2 and 1 values"),
        (SIZES | {"together": ["domain.max", "particles.count"]}, 'did you mean "particles.0.count"?'),
        (SIZES | {"together": ["domain.max", "domain.max"]}, "names domain.max twice"),
        (SIZES | {"together": [["domain.max"]]}, "must list two or more"),
        ({"output.every": [1]}, "the same for all members"),
        (
            {name: {"from": 1, "to": 1000} for name in ("seed", "model.noise", "model.speed")},
            "1000000000 members; the limit is",
        ),
    ],
)
def test_a_wrong_sweep_is_refused_before_anything_runs(nbsim, sweep, expected):
    assert expected in nbsim.refuses(VICSEK | {"sweep": sweep})


def test_nothing_is_lost_to_a_sweep_that_cannot_start(nbsim):
    earlier = nbsim.run(VICSEK, "sweep=null")
    again = {"folder": earlier.folder, "flags": ["--overwrite"], "code": 2}
    broken = gossip(nbsim, "void pair(} update") | {"sweep": {"seed": [1]}}
    assert "does not compile" in nbsim.run(broken, **again).err
    assert "is an input" in nbsim.run(VICSEK | {"particles": [{"file": str(earlier.folder)}]}, **again).err
    (earlier.folder / "sweep.csv").write_text("mine")
    assert "did not write it" in nbsim.run(VICSEK, **again).err
    assert len(earlier.files) == 2


@pytest.mark.quick
def test_a_swept_key_cannot_also_be_set(nbsim):
    assert "--set sweep.seed=[...]" in nbsim.refuses(VICSEK, "seed=3")


@pytest.mark.quick
def test_swept_text_stays_text(nbsim):
    result = nbsim.run(VICSEK | {"sweep": {"description": ['a,"b"', "=1+1", "c\nd"], "domain.min.0": [-1]}})
    assert [(row["description"], row["domain.min.0"]) for row in rows(result)] == [
        ('a,"b"', "-1"),
        ("'=1+1", "-1"),
        ("c d", "-1"),
    ]
