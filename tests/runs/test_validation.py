"""The validation cases, at small sizes."""

import pytest
from harness import COMMAND
from validation import bodies, elastic, exact, flows, joints, mud, published, report, waves
from validation.__main__ import CASES, MANUAL
from validation.runs import Bench, Figure, Outcome


def slow(case, rows):
    return pytest.param(case, rows, marks=pytest.mark.slow)


@pytest.mark.quick_cases("dam_break_front-25")
@pytest.mark.parametrize(
    ("case", "rows"),
    [
        (exact.poiseuille, 20),
        (exact.couette, 10),
        (flows.splash, 20),
        (flows.river, 10),
        slow(flows.river, 40),
        (exact.taylor_green, 50),
        (published.cavity, 50),
        (published.dam_break_front, 25),
        slow(published.dam_break_front, 100),
        (bodies.buoyancy, 10),
        (bodies.tumbling, 5),
        (bodies.slope, 5),
        (bodies.spring, 5),
        (bodies.moored_buoy, 10),
        (joints.hinged_bar, 5),
        (joints.hinged_flap, 5),
        (bodies.shear_wave, 40),
        (elastic.loaded_plate, 2),
        slow(elastic.cantilever, 10),
        (flows.standing_wave, 25),
        (flows.piston_waves, 5),
        (waves.solitary, 15),
        slow(waves.focused, 25),
        slow(waves.second_order, 3),
        (flows.open_channel, 20),
        (flows.rough_channel, 20),
        slow(mud.heap, 8),
        (flows.conduction, 40),
        (flows.heated_cavity, 25),
        slow(flows.heated_cavity, 50),
    ],
)
def test_a_validation_case(tmp_path, case, rows):
    figures = case(Bench(COMMAND, tmp_path), rows).figures
    assert figures
    assert [figure for figure in figures if not figure.passes] == []


@pytest.mark.slow
def test_spheric_2(tmp_path):
    missed = [
        figure for figure in published.spheric_2(Bench(COMMAND, tmp_path), 25).figures if not figure.passes
    ]
    assert [figure for figure in missed if "impulse" not in figure.name] == []
    if missed:
        pytest.xfail(f"docs/validation.md lists these as falling short: {missed}")


@pytest.mark.parametrize("case", [exact.still_2d, exact.still_slope])
def test_still_water_is_still_from_the_first_step(tmp_path, case):
    assert [figure for figure in case(Bench(COMMAND, tmp_path), 30, end=3).figures if not figure.passes] == []


@pytest.mark.parametrize(
    ("case", "rows"),
    [(exact.poiseuille, 10), (exact.couette, 7), (exact.taylor_green, 20), (flows.conduction, 20)],
)
def test_the_error_falls_with_the_spacing(tmp_path, case, rows):
    coarse, fine = (abs(case(Bench(COMMAND, tmp_path), n).figures[0].value) for n in (rows, 2 * rows))
    assert fine < 0.6 * coarse


def test_the_manual_has_a_column_for_each_run_and_takes_its_figures():
    page = MANUAL.read_text()
    for case in CASES.values():
        for rows in case.rows:
            outcome = Outcome([Figure("Made up", 0.5, 0.25)])
            lines = report.updated(page, case.title, {rows: outcome}).splitlines()
            cells = ["**50.0%**" if each == rows else "" for each in case.rows]
            lines.remove(f"| Made up | {' | '.join(cells)} | 25.0% |")
            assert lines == page.splitlines()
