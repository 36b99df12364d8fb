"""Fills meet every wall, and gauges read the water's own level."""

import numpy as np
import pytest
from harness import box, water

SPACING = 0.02


def gauges(*places):
    return [{"name": f"g{k}", "type": "level", "at": at} for k, at in enumerate(places)]


def filled(low, high, level, *, end=0.4, **tank):
    return {
        "domain": {"min": [0] * len(low), "max": [*high[:-1], 1]},
        "model": {"type": "sph", "spacing": SPACING},
        "particles": [{"shape": {"type": "fill", "from": np.add(low, 0.05), "level": level}}],
        "solids": [{"shape": box(low, high, "tank", **tank)}],
        "time": {"end": end},
        "output": {"interval": 0.1},
    }


@pytest.mark.parametrize(
    ("low", "high", "level"),
    [
        ([0, 0], [1.01, 0.6], 0.4),
        ([0.033, 0.047], [0.746, 0.6], 0.3),
        ([0.011, 0.005, 0.013], [0.3, 0.216, 0.3], 0.21),
    ],
)
def test_a_fill_starts_at_rest_between_any_walls(nbsim, low, high, level):
    result = nbsim.run(filled(low, high, level))
    first, depth = result.first.position, level - low[-1]
    assert first.min(axis=0) - low == pytest.approx(SPACING / 2, rel=0.1)
    assert (high - first.max(axis=0))[:-1] == pytest.approx(SPACING / 2, rel=0.1)
    assert len(first) * SPACING ** len(low) / np.prod(np.subtract(high, low)[:-1]) == pytest.approx(
        depth, abs=SPACING / 2
    )
    as_box = filled(low, high, level) | {"particles": [{"shape": box(low, [*high[:-1], level])}]}
    fastest = [
        max(np.linalg.norm(snapshot.velocity, axis=1).max() for snapshot in run.snapshots)
        for run in (result, nbsim.run(as_box))
    ]
    assert fastest[0] < min(1.2 * fastest[1], 0.04 * np.sqrt(9.81 * depth))


def test_a_fill_meets_a_lid(nbsim):
    position = nbsim.run(filled([0, 0], [0.31, 0.207], 0.5, end=0, lid=True)).first.position
    assert [0.31, 0.207] - position.max(axis=0) == pytest.approx(SPACING / 2, rel=0.05)


def test_a_fill_up_a_beach_keeps_its_level_over_any_floor(nbsim):
    scenario = filled([0, 0.007], [1.2, 0.5], 0.4, end=0) | {"probes": gauges([0], [0.3])}
    scenario["solids"].append({"shape": {"type": "polygon", "points": [[0.6, 0], [1.2, 0], [1.2, 0.5]]}})
    result = nbsim.run(scenario)
    assert result.first.position[:, 1].min() - 0.007 == pytest.approx(SPACING / 2, rel=0.1)
    assert [result.probes["g0"][0], result.probes["g1"][0]] == pytest.approx([0.4, 0.4], abs=0.002)


def reading(nbsim, blocks, solids=(), at=0.3, lid=False):
    scenario = water(blocks, [0.6, 0.6], end=0, spacing=SPACING, lid=lid) | {"probes": gauges([at])}
    scenario["solids"] += [{"shape": shape} for shape in solids]
    return nbsim.run(scenario).probes["g0"][0]


POOL, DECK = ([0, 0], [0.6, 0.16]), box([0.1, 0.36], [0.5, 0.44])
DIKE = {"type": "polygon", "points": [[0.2, 0], [0.25, 0.3], [0.45, 0.3], [0.5, 0]]}


@pytest.mark.quick_cases("a bubble", "over a deck", "only a drop")
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("blocks", "solids", "level"),
    [
        ([POOL, ([0.26, 0.56], [0.34, 0.6])], [], 0.16),
        ([POOL, ([0.1, 0.52], [0.5, 0.6])], [], 0.16),
        ([POOL, ([0.26, 0.44], [0.34, 0.48])], [DECK], 0.16),
        ([POOL, ([0.1, 0.44], [0.5, 0.54])], [DECK], 0.54),
        ([POOL, ([0.2, 0.22], [0.4, 0.4])], [], 0.4),
        ([([0, 0], [0.6, 0.6])], [], 0.6),
        ([([0, 0], [0.6, 0.5])], [DECK], 0.5),
        ([([0, 0], [0.6, 0.4])], [DECK], 0.36),
        ([([0, 0], [0.6, 0.28])], [DIKE], np.nan),
        ([([0, 0], [0.6, 0.34])], [DIKE], 0.34),
        ([([0.26, 0.56], [0.34, 0.6])], [], np.nan),
    ],
    ids=[
        "a drop under the lid",
        "a sheet under the lid",
        "a drop on a deck",
        "a pool on a deck",
        "a bubble",
        "full",
        "over a deck",
        "up to a deck",
        "a dry crest",
        "a wet crest",
        "only a drop",
    ],
)
def test_which_water_a_gauge_reads(nbsim, blocks, solids, level):
    found = reading(nbsim, blocks, solids, lid=True)
    assert found == pytest.approx(level, abs=0.005, nan_ok=True)
    assert not found > 0.6
    assert DECK not in solids or not 0.36 < found < 0.44


@pytest.mark.parametrize("thickness", [0.002, 0.045])
def test_no_probe_reads_through_a_moving_wall(nbsim, thickness):
    scenario = water([([0, 0], [0.3, 0.2])], [0.6, 0.4], end=0.2, spacing=SPACING)
    motion = {"type": "constant", "velocity": [0.1, 0]}
    scenario["solids"].append(
        {"name": "gate", "shape": box([0.3, 0], [0.3 + thickness, 0.4]), "motion": motion}
    )
    scenario["probes"] = [
        {"name": f"{kind}_{side}", "type": kind, "at": [x, 0.1], "solid": "gate"}
        for kind in ("pressure", "velocity")
        for side, x in (("wet", 0.3), ("dry", 0.3 + thickness))
    ]
    probes = nbsim.run(scenario).probes
    assert np.isnan([probes["pressure_dry"], probes["velocity_dry_x"]]).all()
    assert probes["velocity_wet_x"][-5:].mean() == pytest.approx(0.1, rel=0.2)
