"""What a rule draws and what it includes."""

import numpy as np
import pytest
from test_agents import scene
from test_rules import gossip

DRAWS = """
void pair(Parameters p, Agent self, Other other, Sums *sums) {
    sums->hits = random_uniform(&self) < 0.1;
    sums->normal = random_normal(&self);
    sums->across = random_direction(&self).x;
    sums->luck = random_uniform(&self);
}
void update(Parameters p, Agent *self, Sums sums, float dt) {
    self->hits = sums.hits;
    self->normal = sums.normal;
    self->across = sums.across;
    self->luck = random_uniform(self);
}
"""


def test_each_pair_has_draws_of_its_own(nbsim, loops):
    (nbsim.folder / "draws.cl").write_text(DRAWS)
    sums = {"hits": 1, "normal": 10, "across": 1, "luck": 1}
    model = {
        "type": "custom",
        "file": "draws.cl",
        "radius": 1,
        "sums": sums,
        "fields": dict.fromkeys(sums, 0),
    }
    # Clumps of 11, so each has 10 neighbors.
    points = [[3 * (k % 20) + 1, 3 * (k // 20) + 1 + 0.01 * n] for k in range(400) for n in range(11)]
    scenario = scene(model, side=60, steps=2) | {"particles": [{"positions": points}]}
    result = nbsim.run(scenario, loops=loops)
    before, last = result.snapshots[1:]
    assert (last.hits > 0).mean() == pytest.approx(1 - 0.9**10, abs=0.03)
    assert (last.normal.var(), last.across.var()) == pytest.approx((10, 5), rel=0.08)
    for other in (before.hits, last.luck, np.roll(last.hits, 1)):
        assert abs(np.corrcoef(last.hits, other)[0, 1]) < 0.06
    assert nbsim.run(
        scenario, "neighbors.skin=0", "neighbors.search=hash", loops=loops, ranks=2
    ).same_bytes_as(result)

    probes = [{"name": "normal", "type": "mean", "field": "normal"}]
    sweep = scenario | {
        "particles": [{"positions": points[:220]}],
        "probes": probes,
        "sweep": {"seed": [1, 2]},
    }
    batched, alone = (nbsim.run(sweep, f"output.members={own}", loops=loops) for own in ("false", "true"))
    assert batched.summary["rebuilds"] == 0
    assert (batched.folder / "sweep.csv").read_text() == (alone.folder / "sweep.csv").read_text()


@pytest.mark.quick
def test_a_misspelled_parameter_is_refused(nbsim):
    assert "the rule never names it" in nbsim.refuses(gossip(nbsim), "model.parameters.lif=1")


FILES = {
    "rule.cl": """/* #include "commented.h"
#include "commented.h" */
#if 0
#include "absent.h"
#endif
  #  include "lib/push.h" // and again, which is idle:
#include <lib/push.h>
void pair(Parameters p, Agent self, Other other, Sums *sums) { sums->count = 1; }
void update(Parameters p, Agent *self, Sums sums, float dt) { self->velocity.x = push(); }
""",
    "other.cl": '#include "lib/push.h"\n#include "more.h"\n#include "rule.cl"',
    "more.h": "",
    "lib/push.h": '#pragma once\r\n#include "size.h"\r\nfloat push(void) { return SIZE; }',
    "lib/size.h": '#include "push.h"\n#define SIZE 0.25\n',
}


def including(nbsim, changes=None):
    (nbsim.folder / "rules" / "lib").mkdir(parents=True, exist_ok=True)
    for name, text in (changes or FILES).items():
        (nbsim.folder / "rules" / name).write_text(text)
    return scene({"type": "custom", "file": "rules/rule.cl", "radius": 1, "sums": {"count": 1}}, count=5)


@pytest.mark.quick
def test_includes_are_found_beside_the_rule_and_checked_on_resuming(nbsim):
    scenario = including(nbsim)
    result = nbsim.run(scenario)
    assert result.last.velocity[0].tolist() == [0.25, 0]
    nbsim.resume(result, scenario, "time.steps=2")
    including(nbsim, {"lib/size.h": "#define SIZE 0.5\n"})
    assert "size.h' have changed" in nbsim.resume(result, scenario, "time.steps=3", code=2).err
    including(nbsim, {"lib/push.h": "float push(void) { return 1; }\n"})
    assert "push.h' have changed" in nbsim.resume(result, scenario, "time.steps=3", code=2).err


def test_a_sweep_checks_the_includes_of_every_member(nbsim):
    scenario = including(nbsim) | {"sweep": {"model.file": ["rules/rule.cl", "rules/other.cl"]}}
    result = nbsim.run(scenario)
    including(nbsim, {"more.h": "// changed\n"})
    assert "changed" in nbsim.resume(result, scenario, code=2).err


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("rule.cl", "count = 1", "cuont = 1", "rule.cl:8:"),
        ("lib/push.h", "return SIZE", "return SIZ", "push.h:3:"),
        ("rule.cl", "#if 0", "#if 1", "cannot find absent.h"),
        ("rule.cl", "#if 0", '#include "more.h"\n' * 300 + "#if 0", "the limit is 256"),
    ],
    ids=["rule", "included", "missing", "many"],
)
def test_errors_name_the_file_and_line(nbsim, name, old, new, expected):
    assert expected in nbsim.refuses(including(nbsim, FILES | {name: FILES[name].replace(old, new)}))
