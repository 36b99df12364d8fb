"""The validation cases, at small sizes."""

import pytest
from harness import COMMAND
from validation import bodies, exact, flows, published
from validation.runs import Bench


def slow(case, rows):
    return pytest.param(case, rows, marks=pytest.mark.slow)


@pytest.mark.quick_cases("dam_break_front-25")
@pytest.mark.parametrize(
    ("case", "rows"),
    [
        (exact.poiseuille, 20),
        (exact.taylor_green, 50),
        (published.cavity, 50),
        (published.dam_break_front, 25),
        slow(published.dam_break_front, 100),
        slow(published.spheric_2, 25),
        (bodies.buoyancy, 10),
        (bodies.tumbling, 5),
        (bodies.slope, 5),
        (bodies.spring, 5),
        (bodies.moored_buoy, 10),
        (bodies.shear_wave, 40),
        (flows.standing_wave, 25),
        (flows.piston_waves, 5),
        (flows.open_channel, 20),
        (flows.rough_channel, 20),
        (flows.conduction, 40),
        (flows.heated_cavity, 25),
        slow(flows.heated_cavity, 50),
    ],
)
def test_a_validation_case(tmp_path, case, rows):
    figures = case(Bench(COMMAND, tmp_path), rows).figures
    assert figures
    assert [figure for figure in figures if not figure.passes] == []
