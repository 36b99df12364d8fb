"""nbsim.waves, on seas that are made of known harmonics."""

import numpy as np
import pandas
import pytest
from nbsim import BadInput, waves
from scipy.optimize import brentq

pytestmark = pytest.mark.quick
G, DEPTH = 9.81, 0.4


def uneven_times(end, interval=0.02):
    """As a run's are, whose rows come at the ends of steps."""
    marks = np.arange(0, end, interval)
    return marks + np.random.default_rng(1).uniform(0, 0.2 * interval, len(marks))


def sea(times, frequencies, amplitudes, x=0.0):
    """Toward higher x."""
    phases = np.random.default_rng(2).uniform(0, 2 * np.pi, len(frequencies))
    omega = 2 * np.pi * np.array(frequencies)
    k = np.array([brentq(lambda k, w=w: G * k * np.tanh(k * DEPTH) - w**2, 1e-3, 1e3) for w in omega])
    return pandas.Series(np.cos(np.outer(times, omega) - k * x + phases) @ amplitudes, times, name="gauge")


def pierson_moskowitz(height, period):
    frequencies = np.linspace(0.5, 3, 401) / period
    power = frequencies**-5 * np.exp(-1.25 * (frequencies * period) ** -4)
    return frequencies, height / 4 * np.sqrt(2 * power / power.sum())


@pytest.mark.parametrize("duration", [8, 25.3, 200])
def test_a_regular_wave_has_its_height_and_period(duration):
    level = DEPTH + sea(uneven_times(duration), [1 / 1.2], [0.04])
    state = waves.sea_state(level)
    assert state.hm0 == pytest.approx(0.08 * np.sqrt(2), rel=0.005)
    assert (state.peak_period, state.energy_period) == pytest.approx((1.2, 1.2), rel=0.02)


def test_a_random_sea_has_its_height_and_periods():
    frequencies, amplitudes = pierson_moskowitz(0.1, 1.5)
    state = waves.sea_state(sea(uneven_times(960, 0.05), frequencies, amplitudes), segment=20)
    assert state.hm0 == pytest.approx(0.1, rel=0.01)
    assert state.peak_period == pytest.approx(1.5, rel=0.08)
    assert state.energy_period == pytest.approx(np.average(1 / frequencies, weights=amplitudes**2), rel=0.01)


def test_ripples_are_no_waves():
    times = uneven_times(24, 0.005)
    level = DEPTH + 0.04 * np.cos(2 * np.pi * times / 1.2) + 0.002 * np.sin(2 * np.pi * 40 * times)
    found = waves.zero_crossings(pandas.Series(level, times))
    assert found.index.to_numpy() == pytest.approx(0.3 + 1.2 * np.arange(19), abs=0.015)
    assert found["height"].to_numpy() == pytest.approx(0.084, rel=0.01)
    assert found["crest"].to_numpy() == pytest.approx(0.042, rel=0.02)


def test_still_water_has_no_crossings():
    assert waves.zero_crossings(pandas.Series(DEPTH, uneven_times(1))).empty


@pytest.mark.parametrize("reflection", [0, 0.03, 0.5, 1])
@pytest.mark.parametrize("is_regular", [True, False])
def test_three_gauges_tell_what_comes_back(reflection, is_regular):
    times, positions = uneven_times(24.7 if is_regular else 200), [2.0, 2.2, 2.5]
    harmonics = ([1 / 1.2], [0.04]) if is_regular else pierson_moskowitz(0.05, 1.2)
    levels = {x: sea(times, *harmonics, x) + reflection * sea(times, *harmonics, 9 - x) for x in positions}
    found = waves.separate(pandas.DataFrame(levels), positions, DEPTH)
    assert found.reflection == pytest.approx(reflection, abs=0.002 if is_regular else 0.02)
    middle = found.incident.loc[5 : times[-1] - 5]
    expected = sea(middle.index.to_numpy(), *harmonics, positions[0])
    assert (middle - expected).std() < 0.06 * expected.std()


def test_a_bound_harmonic_is_not_taken_for_a_reflection():
    times, positions = uneven_times(20), [2.0, 2.2, 2.5]
    firsts = pandas.DataFrame({x: sea(times, [1 / 1.2], [0.04], x) for x in positions})
    assert waves.separate(firsts + 10 * firsts**2, positions, DEPTH).reflection < 0.002


def test_gauges_half_a_wavelength_apart_are_refused():
    times, half = uneven_times(60), 0.968
    levels = pandas.DataFrame({x: sea(times, [1 / 1.2], [0.04], x) for x in (0, half, 2 * half)})
    with pytest.raises(BadInput, match=r"1\.9\d m long"):
        waves.separate(levels, list(levels), DEPTH)


def test_a_damped_oscillator_has_its_response():
    def gain(frequency):
        return 1 / (1 - frequency**2 + 0.4j * frequency)

    times, (frequencies, amplitudes) = uneven_times(480, 0.05), pierson_moskowitz(0.1, 1.2)
    phases = np.exp(2j * np.pi * (np.outer(times, frequencies) + np.random.default_rng(3).random(401)))
    level, motion = (pandas.Series((phases @ (amplitudes * g)).real, times) for g in (1, gain(frequencies)))
    found = waves.response(motion, level, segment=60).loc[0.65:1.6]
    expected = gain(found.index.to_numpy())
    assert len(found) > 100
    assert found["amplitude"].to_numpy() == pytest.approx(abs(expected), rel=0.03)
    assert found["lag"].to_numpy() == pytest.approx(-np.angle(expected, deg=True), abs=2)


def test_a_volume_that_grows_in_jumps_has_its_mean_discharge():
    times = np.linspace(10, 30, 401)
    assert waves.mean_discharge(pandas.Series(0.003 * (times // 2), times), 0.5) == pytest.approx(0.003)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda level: level.mask(level.index > 3), "'gauge' has no value at time 3"),
        (lambda level: level.iloc[:5], "has 5 rows"),
        (lambda level: level.iloc[::-1], "must rise"),
        (lambda level: 0 * level, "never changes"),
    ],
)
def test_a_record_that_will_not_do_is_named(spoil, words):
    with pytest.raises(BadInput, match=words):
        waves.sea_state(spoil(sea(uneven_times(10), [1], [0.04])))
