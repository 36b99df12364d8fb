"""Openings for rivers and tides: tables, discharges, levels that let waves out, and casings."""

import re

import numpy as np
import pytest
from harness import COMMAND, box, water
from soak import differences
from test_openings import G, with_openings
from validation import openings
from validation.runs import Bench

TALL = box([0, 0], [0, 0.4], "inlet")


def table(nbsim, text, name="table.csv"):
    (nbsim.folder / name).write_text(text)
    return name


def rows(nbsim, column, times, values):
    lines = [f"{time},{value}\n" for time, value in zip(times, values, strict=True)]
    return table(nbsim, f"time,{column}\n" + "".join(lines), f"{column}.csv")


def pond(depth, *faces, end=1, interval=None):
    blocks = [([0, 0], [0.5, depth])] if depth else []
    return with_openings(water(blocks, [0.5, 0.4], end=end, interval=interval), *faces)


def check(nbsim, scenario):
    result = nbsim("check", nbsim.write(scenario))
    return result.out + result.err


# ---- Levels ----


@pytest.mark.quick_cases("seiche")
@pytest.mark.parametrize(
    "case",
    [openings.seiche, openings.tide, openings.still_pool, openings.steady_river],
    ids=lambda case: case.__name__,
)
def test_a_level_opening(tmp_path, case):
    assert [figure for figure in case(Bench(COMMAND, tmp_path), 10).figures if not figure.passes] == []


@pytest.mark.parametrize("kh", [0.5, 1.5])
def test_waves_leave_by_a_level_opening(tmp_path, kh):
    assert openings.reflection_at(Bench(COMMAND, tmp_path), 10, kh) < 0.1


def test_waves_leave_while_a_tide_comes_in(tmp_path):
    bench, times = Bench(COMMAND, tmp_path), np.linspace(0, 10, 51)
    tide = bench.write_table("tide.csv", "time,level", times, 0.2 + 0.02 * np.sin(0.3 * times))
    assert openings.reflection_at(bench, 10, 1, {"openings.0.level": None, "openings.0.table": tide}) < 0.1
    assert bench.probes()["c"][-50:].mean() == pytest.approx(0.22, abs=0.004)


def test_a_tide_floods_a_dry_basin_and_leaves_it_again(nbsim):
    tide = rows(nbsim, "level", [0, 2.5, 4.5, 7], [-0.02, 0.12, 0.12, -0.02])
    scenario = with_openings(water([], [0.25, 0.3], end=8), TALL | {"table": tide})
    probes = nbsim.run(scenario).probes
    depth = probes["a"] / 0.25
    assert depth[probes["time"] < 0.3].max() == 0
    assert depth[abs(probes["time"] - 4.1) < 0.4].mean() == pytest.approx(0.12, abs=0.006)
    assert depth[-1] < 0.015


def test_a_pool_pours_onto_a_dry_bed_as_over_a_broad_weir(nbsim):
    probes = nbsim.run(with_openings(water([], [2, 0.3], end=1), TALL | {"level": 0.1})).probes
    assert probes["a"][-1] == pytest.approx(np.sqrt(G * (2 / 3 * 0.1) ** 3), rel=0.1)


# ---- Flows ----


@pytest.mark.quick
def test_a_hydrograph_runs_onto_a_dry_bed_at_its_critical_depth(nbsim):
    times, flows = [0, 0.1, 0.5, 1.2, 1.6], [0, 0, 0.06, 0.06, 0]
    inlet = TALL | {"table": rows(nbsim, "discharge", times, flows)}
    result = nbsim.run(with_openings(water([], [2.5, 0.4], end=1.7, interval=0.1), inlet))
    expected = openings.integral(times, flows, result.probes["time"])
    assert result.probes["a"] == pytest.approx(expected, abs=0.01 * expected[-1])
    assert len(result.last.id) * 0.01**2 == pytest.approx(expected[-1], rel=0.01)
    top = result.snapshots[10].position[:, 1].max() + 0.005
    assert top == pytest.approx((0.06**2 / G) ** (1 / 3), abs=0.01)


@pytest.mark.parametrize("profile", ["uniform", "parabolic"])
def test_a_discharge_follows_the_stage_up_and_down(nbsim, profile):
    times, flows = [0, 0.5, 2.5, 3.5, 4], [0, 0.03, 0.03, -0.03, -0.03]
    inlet = TALL | {"table": rows(nbsim, "discharge", times, flows), "profile": profile}
    result = nbsim.run(pond(0.1, inlet, end=4, interval=0.1))
    expected = openings.integral(times, flows, result.probes["time"])
    assert result.probes["a"][-1] == pytest.approx(expected[-1], rel=0.01)
    assert len(result.last.id) * 0.01**2 == pytest.approx(0.05 + expected[-1], rel=0.01)

    # The depth is from a count, which swings by two spacings as layers enter, so one moment says little.
    rising, excess = result.snapshots[10:26], []
    for state in rising:
        x, y = state.position.T
        depth = (x < 0.1).sum() * 0.01**2 / 0.1
        excess.append(y[x < 0.02].max() - depth)
    assert np.mean(excess) < 0.015, "no waterfall"

    speed = rising[-1].velocity[:, 0]
    assert depth > 0.2
    upper = (x < 0.02) & (y > 0.6 * depth)
    assert speed[upper].mean() > 0.7 * 0.03 / depth, "the rows that were dry at first are fed too"


def test_a_velocity_table_drives_an_outlet_both_ways(nbsim):
    times, speeds = [0, 0.3, 1.5, 2, 2.3], [0, 0.5, 0.4, -0.3, 0]
    outlet = box([0.5, 0], [0.5, 0.073], "outlet", table=rows(nbsim, "velocity", times, speeds))
    result = nbsim.run(pond(0.25, outlet, end=2.4))
    expected = -0.073 * openings.integral(times, speeds, result.probes["time"])
    assert result.probes["a"][-1] == pytest.approx(expected[-1], rel=0.01)
    assert result.summary["warnings"] == []


def test_a_discharge_over_a_sloping_bed_in_3d(tmp_path):
    at_end = openings.hydrograph(Bench(COMMAND, tmp_path), 12).figures[-1]
    assert at_end.passes


def test_equal_flows_do_not_squeeze_a_sealed_pipe(nbsim):
    scenario = water([([0, 0], [0.4, 0.15])], [0.4, 0.15], end=2, lid=True)
    scenario["particles"][0]["velocity"] = [0.3, 0]
    ends = [box([x, 0], [x, 0.15], kind, discharge=0.045) for x, kind in ((0, "inlet"), (0.4, "outlet"))]
    last = nbsim.run(with_openings(scenario, *ends), "model.gravity=[0,0]").last
    assert abs(last.pressure.mean()) < 1000 * 0.3**2


def test_a_pump_that_runs_dry_says_so(nbsim):
    pump = box([0.5, 0], [0.5, 0.05], "outlet", discharge=0.03)
    result = nbsim.run(pond(0.04, pump, end=1))
    said = float(re.search(r"\(a\) missed (\d+)% of its flow", result.summary["warnings"][0])[1])
    assert said == pytest.approx(100 * (1 + result.probes["a"][-1] / 0.03), abs=3)


# ---- With no solid behind ----


def test_an_outlet_in_mid_water_drains_a_tank_to_its_level(nbsim):
    outlet = box([0.25, 0.06], [0.25, 0.12], "outlet", level=0.2, direction=[1, 0])
    result = nbsim.run(pond(0.24, outlet, end=2.5))
    assert result.last.position[:, 1].max() + 0.005 == pytest.approx(0.2, abs=0.008)
    assert result.summary["removed"] == 0


def test_an_inlet_goes_on_once_its_own_water_has_drowned_it(nbsim):
    result = nbsim.run(pond(0.06, box([0.2, 0.08], [0.26, 0.08], "inlet", velocity=[0, -0.6]), end=2.5))
    x, y = result.last.position.T
    assert result.probes["a"][-1] == pytest.approx(0.036 * 2.5, rel=0.01)
    assert ((abs(x - 0.23) < 0.03) & (y > 0.17)).sum() > 20
    assert ((abs(x - 0.23) < 0.05) & (abs(y - 0.12) < 0.03)).sum() == 0


def test_water_rests_on_a_floor_that_ends_at_the_openings(nbsim):
    scenario = pond(0.12, TALL | {"level": 0.12}, box([0.5, 0], [0.5, 0.4], "outlet", level=0.12))
    result = nbsim.run(scenario | {"solids": [{"shape": box([0, -0.05], [0.5, 0])}]})
    assert abs(result.last.velocity).max() < 0.005 * np.sqrt(G * 0.12)


# ---- The same bits ----


def test_an_estuary_has_the_same_bits_on_ranks_and_across_a_resume(nbsim):
    """In the GPU's form of the loops, since the other tests have the CPU's."""
    river = TALL | {"table": rows(nbsim, "discharge", [0, 0.2, 0.5], [0, 0.05, -0.01])}
    sea = box([0.5, 0], [0.5, 0.4], "outlet", table=rows(nbsim, "level", [0, 0.2, 0.5], [-0.01, 0.08, 0.1]))
    scenario = pond(0, river, sea, end=0.5, interval=0.1)
    scenario["openings"].append(box([0.22, 0.06], [0.26, 0.06], "inlet", velocity=[0, -0.3]))
    whole = nbsim.run(scenario, loops="scalar")
    assert min(whole.probes["a"].max(), whole.probes["b"].max()) > 0.005
    assert differences(whole.folder, nbsim.run(scenario, loops="scalar", ranks=2).folder) == []
    part = nbsim.run(scenario, "time.end=0.3", loops="scalar")
    assert "resumed    at step" in nbsim.resume(part, scenario, loops="scalar").err
    assert part.same_bytes_as(whole)


# ---- Input ----


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("text", "more", "words"),
    [
        ("Time (min);Q [l/s/m]\r\n0;12,5\r\n1;40\r\n", {}, "feeds up to 0.04 m^2/s"),
        ("t,flow_m2_s\n0,0.02\n9,-0.03\n", {}, "feeds up to 0.02 m^2/s, and draws up to 0.03"),
        ("time,discharge [cfs]\n0,0\n9,1\n", {}, "feeds up to 0.02832 m^2/s"),
        ("time,discharge [m³ h-1]\n0,0\n9,72\n", {}, "feeds up to 0.02 m^2/s"),
        ("time,speed [cm/s]\n0,0\n9,50\n", {"level": 0.1}, "feeds up to 0.05 m^2/s"),
        ("0 7 100\n9 7 150\n", {"columns": ["time", "skip", "level [mm]"]}, "level goes from 0.1 to 0.15 m"),
    ],
)
def test_a_table_is_read_in_its_units(nbsim, text, more, words):
    assert words in check(nbsim, pond(0.1, TALL | {"table": table(nbsim, text)} | more))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("column", "peak", "least"),
    [
        ("velocity", 9, 10 * 9),
        ("discharge", 0.4, 10 * (G * 0.4) ** (1 / 3)),
        ("level", 0.4, 20 * np.sqrt(G * 0.4)),
    ],
)
def test_the_sound_speed_allows_for_a_tables_peak(nbsim, column, peak, least):
    scenario = pond(0.01, TALL | {"table": rows(nbsim, column, [0, 5, 9], [0.01, peak, 0.01])})
    assert 0.999 * least < float(re.search(r"sound speed ([\d.]+)", check(nbsim, scenario))[1]) < 2.5 * least


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("text", "more", "words"),
    [
        ("time,discharge\n1.7e9,1\n1.8e9,2\n", {}, "all lie after the run's end, at 1 s"),
        ("time,level\n-9,0.1\n-1,0.2\n", {}, "all lie before the run"),
        ("0,0.5\n1,2\n", {}, "no names; expected time and one of velocity, level, discharge"),
        ("time,rain\n0,1\n1,2\n", {}, 'names that are not known: "rain"'),
        ("time,level,discharge\n0,1,1\n1,2,2\n", {}, "more than one value"),
        ("time,discharge [mm]\n0,1\n1,2\n", {}, "such as m^2/s"),
        ("time,discharge\n0,1\n0,2\n", {}, "line 3: the time is 0"),
        ("time,level\n0,-1\n1,-2\n", {}, "table has a highest level of -1"),
        ("time,level\n0,0.1\n1,0.2\n", {"level": 0.1}, "level cannot hold"),
        ("time,discharge\n0,1\n1,2\n", {"velocity": [1, 0]}, "velocity cannot hold"),
        ("time,discharge\n0,1\n1,2\n", {"type": "outlet", "level": 0.1}, "keep one"),
        pytest.param(
            "time,level\n" + "0,1\n" * 1000001, {}, "has 1000001 rows; the limit is 1000000", id="long"
        ),
    ],
)
def test_a_wrong_table_is_named(nbsim, text, more, words):
    message = nbsim.refuses(pond(0.1, TALL | {"table": table(nbsim, text)} | more))
    assert "openings.0." in message
    assert words in message


@pytest.mark.quick
@pytest.mark.parametrize(
    ("times", "values", "warns"),
    [
        ([0, 3, 6], [0, 2, 1], True),
        ([0, 0.3, 0.6], [0, 1, 1], True),
        ([0, 3, 6], [0, 1, 1], False),
        ([0, 3, 6], [0, 1, 0], False),
        ([0, 3], [0, 1], False),
        ([0, 3, 10], [0, 2, 1], False),
    ],
)
def test_a_table_that_breaks_off_draws_a_warning(nbsim, times, values, warns):
    scenario = pond(0.1, TALL | {"table": rows(nbsim, "velocity", times, values)}, end=10)
    assert ("its last row holds until 10 s" in check(nbsim, scenario)) == warns


@pytest.mark.quick
def test_a_sealed_vessel_must_balance_at_a_tables_peak(nbsim):
    inlet = box([0, 0], [0, 0.1], "inlet", table=rows(nbsim, "discharge", [0, 3, 6], [0.01, 0.04, 0.01]))
    full = water([([0, 0], [0.4, 0.2])], [0.4, 0.2], end=1, lid=True)
    outlet = box([0.4, 0], [0.4, 0.1], "outlet")
    refused = nbsim.refuses(with_openings(full, inlet, outlet | {"discharge": 0.01}))
    assert "feed 0.04 m^2/s and draw 0.01 at time 3" in refused
    assert "draws up to 0.04" in check(nbsim, with_openings(full, inlet, outlet | {"table": inlet["table"]}))
