"""Rules that a user writes."""

import json

import numpy as np
import pytest
from harness import ROOT, drifters
from reference import offsets, uniforms

RULES = ROOT / "configs" / "rules"

GOSSIP = """// Each takes on the mean mood round it, scaled by its own kind's gain.
#define scale 1
void pair(Parameters p, Agent self, Other other, Sums *sums) {
    sums->count += 1;
    sums->mood = other.mood * (other.id != self.id) * scale;
}
void update(Parameters p, Agent *self, Sums sums, float dt) {
    if (sums.count > 0) self->mood = p.gain[self->species] * sums.mood / sums.count;
    self->luck = random_uniform(self);
    self->clock = self->time + self->step + self->position.x;
    self->shift.y = (self->velocity * 0.0).y + p.lift * dt;
    self->removed = self->id == 3;
}
"""


def gossip(nbsim, rule=GOSSIP):
    (nbsim.folder / "my rule.cl").write_text(rule)
    scenario = drifters([], [-2, 0], [6, 8], boundary="periodic", steps=2, dt=0.5) | {"output": {"every": 1}}
    scenario["particles"] = [{"count": 100}, {"count": 200, "speed": 1}]
    scenario["model"] = {
        "type": "custom",
        "file": "my rule.cl",
        "radius": 1,
        "sums": {"count": 1, "mood": 10},
    }
    scenario["model"] |= {
        "parameters": {"gain": [1, 2], "lift": 0.25},
        "fields": {"mood": [1, -1], "luck": 0, "clock": 0},
    }
    return scenario | {"probes": [{"name": "mood", "type": "mean", "field": "mood"}]}


@pytest.mark.quick_cases("vector")
@pytest.mark.sanitized
def test_a_rule_sees_and_sets_all_that_is_promised(nbsim, loops):
    result = nbsim.run(gossip(nbsim), loops=loops)
    first, before, after = result.snapshots
    assert first.mood.tolist() == [1] * 100 + [-1] * 200
    assert after.id.tolist() == [k for k in range(300) if k != 3]
    near = (
        np.linalg.norm(offsets(before.position, before.position, np.array([8, 8])), axis=2) < 1
    ) & ~np.eye(299, dtype=bool)
    assert after.mood == pytest.approx(
        (before.species + 1) * (near @ before.mood) / near.sum(axis=1), abs=1e-5
    )
    assert after.luck.tolist() == uniforms(1, after.id, 1)[0].tolist()
    assert after.clock == pytest.approx(1.5 + before.position[:, 0], abs=1e-5)
    assert after.position[:, 1] == pytest.approx(
        (before.position[:, 1] + 0.5 * before.velocity[:, 1] + 0.125) % 8, abs=1e-5
    )
    assert result.probes["mood"][-1] == pytest.approx(after.mood.astype(float).mean(), rel=1e-6)


def test_fields_survive_a_break_and_a_fresh_start(nbsim):
    scenario = gossip(nbsim)
    whole, part = nbsim.run(scenario), nbsim.run(scenario, "time.steps=1")
    nbsim.resume(part, scenario)
    assert part.same_bytes_as(whole)
    groups = [{"file": str(whole.folder), "species": k} for k in range(2)]
    assert nbsim.run(scenario | {"particles": groups}).first.mood.tolist() == whole.last.mood.tolist()
    gossip(nbsim, GOSSIP.replace("== 3", "== 4"))
    assert "my rule.cl' have changed" in nbsim.resume(part, scenario, code=2).err


@pytest.mark.quick
def test_a_compile_error_points_at_the_users_line(nbsim):
    scenario = gossip(nbsim, GOSSIP.replace("p.lift", "p.lfit"))
    assert "my rule.cl:11:" in nbsim.refuses(scenario)
    assert "my rule.cl:11:" in nbsim("check", nbsim.write(scenario), code=2).err
    assert "my rule.cl:11:" in nbsim.refuses(
        gossip(nbsim, GOSSIP.replace("self->shift.y", "self->position.y"))
    )


def test_the_compiler_s_warnings_are_shown_each_time(nbsim):
    scenario = gossip(nbsim, GOSSIP.replace("if (sums.count > 0)", "if (sums.count = 1)"))
    assert "my rule.cl:8: using the result of an assignment" in nbsim("check", nbsim.write(scenario)).out
    (warning,) = nbsim.run(scenario, "time.steps=1").summary["warnings"]
    assert warning.startswith("my rule.cl:8: ")
    assert nbsim.run(gossip(nbsim)).summary["warnings"] == []


def test_a_list_is_not_read_past_its_end(nbsim, loops):
    by_distance = GOSSIP.replace("* scale", "* p.gain[(int)p.gain[0] * (int)(other.distance * p.lift)]")
    nbsim.run(gossip(nbsim, by_distance), "model.parameters.lift=1.999", "neighbors.skin=0.5", loops=loops)
    failed = nbsim.run(gossip(nbsim, by_distance), "model.parameters.lift=2.1", loops=loops, code=1)
    assert "has read outside model.parameters.gain, whose indices are 0 to 1" in failed.err


def test_a_list_that_is_taken_as_a_pointer_draws_a_warning(nbsim):
    scenario = gossip(nbsim, GOSSIP.replace("p.gain[self->species]", "*(p.gain + self->species)"))
    result = nbsim.run(scenario)
    assert "takes model.parameters.gain as a pointer" in result.summary["warnings"][0]
    assert result.same_bytes_as(nbsim.run(gossip(nbsim)))


def test_what_would_do_nothing_draws_a_warning(nbsim):
    idle = "void birth(Parameters p, Agent a, Agent *b) {}\nvoid look_update(Agent *a) {}\n"
    said = nbsim(
        "check", nbsim.write(gossip(nbsim, GOSSIP.replace("sums->count += 1;", "other.mood *= 2;") + idle))
    ).out
    assert "birth is never called; set model.births" in said
    assert "look_update is never called; list its pass" in said
    assert "sets other.mood, which changes only a copy" in said


def test_a_missing_key_is_named_when_a_rule_does_not_compile(nbsim):
    assert 'need "births": true' in nbsim.refuses(gossip(nbsim, GOSSIP.replace("->removed", "->children")))


def test_a_term_past_its_bound_stops_the_run(nbsim, loops):
    assert (
        "larger than model.sums.mood allows"
        in nbsim.run(gossip(nbsim), "model.fields.mood=11", loops=loops, code=1).err
    )


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ('model.fields={"a; }": 1}', "expected a letter"),
        ('model.parameters={"float": 1}', "already in use"),
        ('model.fields={"velocity": 1}', "already in use"),
        ("model.fields.mood=[1, 2, 3]", "one for each group"),
        ("model.parameters.gain=[[1, 2], [3]]", "as long as every other row"),
        ("probes.0.field=modo", "no such name"),
    ],
)
def test_wrong_declarations(nbsim, setting, expected):
    assert expected in nbsim.refuses(gossip(nbsim), setting)


def test_lennard_jones_keeps_its_energy(nbsim):
    probes = nbsim.run(RULES / "lennard_jones.json", "time.end=5").probes
    assert np.ptp(probes["energy"][1:]) < 1e-3 * probes["kinetic"][1:].mean()
    assert np.ptp(probes["kinetic"][1:]) > 0.1


def test_boids_as_a_rule_are_the_built_in_ones(nbsim):
    settings = [
        "particles.0.count=2000",
        "domain.max=[0.13,0.13,0.13]",
        "time.steps=5",
        "output.snapshots=true",
    ]
    own = json.loads((RULES / "boids.json").read_text())
    built_in = own | {
        "model": {"type": "boids", "radius": own["model"]["radius"]} | own["model"]["parameters"]
    }
    expected = nbsim.run(built_in, *settings).last.velocity
    assert nbsim.run(RULES / "boids.json", *settings).last.velocity == pytest.approx(expected, abs=1e-4)


def test_particle_life_forms_cells(nbsim):
    clusters = 'probes=[{"name": "near", "type": "nearest_distance", "species": 0}]'
    near = nbsim.run(RULES / "particle_life.json", "time.steps=150", clusters).probes["near"]
    assert near[-1] < 0.5 * near[0]
