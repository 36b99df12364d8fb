"""Runs at several spacings, whose readings are made up with errors of a known order."""

import json
import math

import numpy as np
import pytest
from harness import example, water
from reports import made_up, number, report

DASH = "\N{EN DASH}"


def exact(times):
    return 100 + 50 * np.sin(np.pi * times)


def study(tmp_path, errors, ends=None):
    """Each run has its own times, and an error that is the same share of each reading."""
    folders = []
    for k, (spacing, error) in enumerate(errors.items()):
        times = np.linspace(0, ends[k] if ends else 1, 2001 + 400 * k)
        folders.append(
            made_up(tmp_path / f"run{k}", times, {"p": exact(times) * (1 + error)}, spacing=spacing)
        )
    return folders


def powers(spacings, order, size=0.1):
    return {spacing: size * (spacing / max(spacings)) ** order for spacing in spacings}


def assert_no_estimate(rows, verdict):
    assert {(row["Verdict"], row["Extrapolated"], row["Error of the finest"]) for row in rows.values()} == {
        (verdict, DASH, DASH)
    }


@pytest.mark.quick_cases("1.5-spacings1--0.1")
@pytest.mark.parametrize(
    ("order", "spacings", "size"),
    [
        (2, [0.04, 0.02, 0.01], 0.1),
        (1.5, [0.02, 0.05, 0.015], -0.1),
        (1, [0.04, 0.03, 0.01], 0.1),  # The changes grow here, and yet it converges.
        (0.8, [0.08, 0.04, 0.03, 0.01], 0.2),
    ],
)
def test_the_order_and_the_limit_are_found(tmp_path, order, spacings, size):
    errors = powers(spacings, order, size)
    panel, left = report(*study(tmp_path, errors)).article("p"), abs(errors[min(spacings)])
    assert len(panel.curves) == len(spacings)
    root_mean_square = np.sqrt(100**2 + 2 * 100 * 50 * 2 / np.pi + 50**2 / 2)
    for name, value in {
        "Peak": 150,
        "Mean": 100 + 100 / np.pi,
        "Last": 100,
        "Curve (RMS)": root_mean_square,
    }.items():
        row = panel.rows[name]
        assert (number(row["Order"]), row["Verdict"]) == (order, "Converges")
        assert number(row["Error of the finest"]) == pytest.approx(1.25 * left * value, 0.05)
        assert name == "Curve (RMS)" or number(row["Extrapolated"]) == pytest.approx(value, abs=0.051)


@pytest.mark.parametrize(
    ("errors", "verdict"),
    [
        ({0.04: 0.1, 0.02: -0.05, 0.01: 0.02}, "Oscillates"),
        ({0.04: 0.01, 0.02: 0.02, 0.01: 0.05}, "Diverges"),
        ({0.09: 0.1, 0.015: 0.04, 0.01: 0.02}, "Diverges"),  # The changes shrink, but less than the steps.
        (powers([0.04, 0.02, 0.01], 0.2), "Too slow to extrapolate"),
        (powers([0.04, 0.02, 0.01], 6), "Too fast to be believed"),
        (powers([0.02, 0.01], 2), "Too few runs"),
    ],
)
def test_results_that_do_not_converge_get_no_number(tmp_path, errors, verdict):
    assert_no_estimate(report(*study(tmp_path, errors)).article("p").rows, verdict)


def test_a_negligible_change_is_not_called_divergence(tmp_path):
    page = report(*study(tmp_path, {0.04: 1e-5, 0.02: 2e-5, 0.01: 5e-5}))
    assert_no_estimate(page.article("p").rows, "Negligible change")
    assert page.all("h1")[0].text == "run2, run1 and run0"


@pytest.mark.parametrize(("kind", "column", "datum"), [("pose", "p_y", 6200460.0), ("level", "p", -812.0)])
def test_a_datum_changes_no_estimate_and_hides_no_digit(tmp_path, kind, column, datum):
    times = np.linspace(0, 1, 401)

    def reports(zero):
        folders = [
            made_up(
                tmp_path / f"{zero}_{spacing}",
                times,
                {column: zero + (0.05 + 5 * spacing**2) * np.sin(2 * times)},
                spacing=spacing,
                probes=[{"name": "p", "type": kind}],
            )
            for spacing in (0.04, 0.02, 0.01)
        ]
        return report(*folders).article("p"), report(folders[-1]).article("p")

    (near, _), (far, finest) = reports(0), reports(datum)
    for name, row in far.rows.items():
        for head in ("Order", "Error of the finest", "Verdict"):
            assert row[head] == near.rows[name][head]
    assert far.rows["Peak"]["Order"] == "2.00"
    assert number(far.rows["Peak"]["Extrapolated"]) == pytest.approx(datum + 0.05, abs=1e-4)
    assert number(finest.rows[f"{column} [m]"]["Highest"]) == pytest.approx(datum + 0.0505, abs=1e-4)
    assert finest.curves[column][1] == pytest.approx(datum + 0.0505 * np.sin(2 * times), abs=1e-6)


def test_a_doubtful_order_widens_the_margin(tmp_path):
    steep = report(*study(tmp_path / "steep", powers([0.04, 0.02, 0.01], 3))).article("p").rows["Last"]
    change = 100 * 0.1 * (1 / 8 - 1 / 64)
    assert number(steep["Error of the finest"]) == pytest.approx(3 * change / (2**2 - 1), 0.05)
    errors = powers([0.04, 0.02, 0.01], 1) | {0.08: 0.05}
    stray = report(*study(tmp_path / "stray", errors)).article("p").rows["Last"]
    assert "fourth run does not fit" in stray["Verdict"]
    assert number(stray["Error of the finest"]) == pytest.approx(3 * 2.5, 0.05)


def test_curves_that_differ_by_noise_get_no_number(tmp_path):
    times, random = np.linspace(0, 1, 500), np.random.default_rng(1)
    folders = [
        made_up(tmp_path / str(k), times, {"p": exact(times) + random.normal(0, k, 500)}, spacing=k / 100)
        for k in (1, 2, 4)
    ]
    rows = report(*folders).article("p").rows
    assert rows["Curve (RMS)"]["Error of the finest"] == DASH
    assert "Converges" not in {row["Verdict"] for row in rows.values()}


def test_means_that_differ_by_less_than_their_errors_get_no_number(tmp_path):
    folders = study(tmp_path, powers([0.04, 0.02, 0.01], 2))
    for mean, folder in zip([145, 135, 132.6], folders, strict=True):
        summary = json.loads((folder / "summary.json").read_text())
        averages = [{"name": "p", "mean": mean, "error": 3}]
        (folder / "summary.json").write_text(json.dumps(summary | {"averages": averages}))
    row = report(*folders).article("p").rows["Mean"]
    assert (row["Verdict"], row["Extrapolated"]) == ("Within the scatter of the means", DASH)


def test_what_nbsim_changes_with_the_spacing_is_told_but_bars_nothing(nbsim):
    """The depth is rounded to 0.1 and to 0.11, and the artificial viscosity follows the spacing."""
    scenario = water([([0, 0], [0.2, 0.108])], [0.2, 0.2], end=0.01, interval=0.005)
    scenario["model"] |= {"viscosity": 0.0003}
    page = report(*(nbsim.run(scenario, f"model.spacing={spacing}").folder for spacing in (0.02, 0.005)))
    text = page.section("convergence").text
    assert "masses that differ by up to 9.1%" in text
    assert "nbsim chose other values of model.artificial_viscosity" in text
    assert page.article("Potential energy").rows["Last"]["Verdict"] == "Too few runs"


def test_a_peak_counts_though_other_runs_are_dry_then(tmp_path):
    folders, times = [], np.arange(20.0)
    for arrival, spacing in enumerate([0.01, 0.02, 0.04], 2):
        values = np.select([times < arrival, times == arrival], [np.nan, 100 - 1000 * spacing], 10)
        folders.append(made_up(tmp_path / str(spacing), times, {"p": values}, spacing=spacing))
    assert number(report(*folders).article("p").rows["Peak"]["Extrapolated"]) == pytest.approx(100)


def test_runs_that_end_apart_are_compared_while_all_last(tmp_path):
    page = report(*study(tmp_path, powers([0.04, 0.02, 0.01], 2), ends=[1, 1, 0.25]))
    assert (
        "end at different times, so they are compared only up to 0.25 s" in page.section("convergence").text
    )
    assert number(page.article("p").rows["Peak"]["Extrapolated"]) == pytest.approx(exact(0.25), abs=0.051)


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (
            lambda it: it["model"].update(viscosity=1e-3),
            "differ in more than the spacing, namely in model.viscosity",
        ),
        (lambda it: it["model"].update(spacing=0.0101), "too close"),
        (lambda it: it["probes"][0].update(at=[0.5, 0.6]), "not the same in all runs"),
    ],
)
def test_other_causes_bar_an_estimate(tmp_path, change, why):
    folders = study(tmp_path, powers([0.04, 0.02, 0.01], 2))
    scenario = json.loads((folders[1] / "scenario.json").read_text())
    change(scenario)
    (folders[1] / "scenario.json").write_text(json.dumps(scenario))
    page = report(*folders)
    assert why in page.text
    assert "Peak" not in page.article("p").rows
    assert len(page.article("p").curves) == 3


def test_equal_spacings_are_only_overlaid(tmp_path):
    folders = [made_up(tmp_path / str(k) / "out", [0, 1, 2], {"p": [0, k, k]}) for k in (1, 2, 3)]
    page = report(*folders)
    assert "equal spacings" in page.section("convergence").text
    assert {name: y[-1] for name, (_, y) in page.curves.items()} == {"1/out": 1, "2/out": 2, "3/out": 3}


def test_a_run_with_an_exact_solution_is_within_its_estimate(nbsim):
    """A hot wall warms still fluid."""
    scenario = example("validation/conduction")
    scenario["probes"] = [{"name": "warmth", "type": "temperature", "at": [0.2, 0.2]}]
    scenario["output"] = {"probe_interval": 0.2}
    folders = [nbsim.run(scenario, f"model.spacing={1 / rows}").folder for rows in (20, 30, 50)]
    row, truth = report(*folders).article("warmth").rows["Last"], 290 + 60 * math.erfc(0.5)
    finest, limit, error = (number(row[head]) for head in ("0.02 m", "Extrapolated", "Error of the finest"))
    assert max(abs(finest - truth), abs(limit - truth)) < error < 0.01 * 60

    stiffer = nbsim.run(scenario, "model.spacing=0.05", "model.sound_speed=1.05").folder
    assert "model.sound_speed" in report(stiffer, *folders[1:]).section("convergence").all("p")[0].text
