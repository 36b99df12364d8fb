"""Wave makers. test_validation.py measures the waves themselves."""

import numpy as np
import pytest
from harness import box, water
from scipy.integrate import quad
from scipy.optimize import brentq
from scipy.signal import welch

G, DEPTH = 9.81, 0.4


def flume(length=0.3, *, end, spacing=0.05, **motion):
    scenario = water([([0, 0], [length, DEPTH])], [length, 0.8], end=end, spacing=spacing)
    scenario["domain"]["min"] = scenario["solids"][0]["shape"]["min"] = [-0.6, 0]
    scenario["solids"].append({"name": "paddle", "shape": box([-0.2, -0.1], [0, 0.8]), "motion": motion})
    return scenario | {"probes": [{"name": "paddle", "type": "pose", "solid": "paddle"}]}


def wave_per_stroke(frequency, shape):
    """The share of the paddle's sweep that goes into the traveling mode, by quadrature."""
    k = brentq(lambda k: G * k * np.tanh(k * DEPTH) - frequency**2, 1e-3, 1e3)
    swept = quad(lambda z: shape(z) * np.cosh(k * z), 0, DEPTH)[0]
    return np.sinh(k * DEPTH) * swept / quad(lambda z: np.cosh(k * z) ** 2, 0, DEPTH)[0]


def first_harmonic(probes, column, period):
    late = probes["time"] > probes["time"][-1] - period
    phase = 2 * np.pi * probes["time"][late] / period
    basis = np.column_stack([f(n * phase) for n in (1, 2) for f in (np.sin, np.cos)] + [phase**0])
    return np.hypot(*np.linalg.lstsq(basis, probes[column][late], rcond=None)[0][:2])


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize("kind", ["piston", "flap"])
def test_the_stroke_is_that_of_linear_theory(nbsim, kind):
    result = nbsim.run(flume(end=1.7, type=kind, height=0.02, period=1.2, ramp=0.4))
    assert "0.4 spacings high" in result.err
    if kind == "piston":
        stroke, shape = first_harmonic(result.probes, "paddle_x", 1.2), lambda _: 1
    else:
        stroke, shape = (
            DEPTH * np.radians(first_harmonic(result.probes, "paddle_angle", 1.2)),
            lambda z: z / DEPTH,
        )
    assert stroke * wave_per_stroke(2 * np.pi / 1.2, shape) == pytest.approx(0.01, rel=0.005)


def test_a_random_sea_has_its_height_and_peak(nbsim):
    scenario = flume(0.6, end=300, spacing=0.1, type="piston", spectrum="jonswap", height=0.004, period=1.5)
    probes = nbsim.run(scenario, "model.sound_speed=15", "output.probe_interval=0.05").probes
    stroke = np.interp(np.arange(0, 300, 0.05), probes["time"], probes["paddle_x"])
    frequencies, power = (values[1:100] for values in welch(stroke, 20, nperseg=600))
    power *= [wave_per_stroke(2 * np.pi * frequency, lambda _: 1) ** 2 for frequency in frequencies]
    assert 4 * np.sqrt(power.sum() * frequencies[0]) == pytest.approx(0.004, rel=0.05)
    assert 1 / frequencies[power.argmax()] == pytest.approx(1.5, rel=0.06)


@pytest.mark.quick_cases("vector")
def test_a_damping_zone_slows_water_by_the_square_of_the_way_in(nbsim, loops):
    scenario = water([], [1, 1], end=0.1) | {"solids": []}
    scenario["model"] |= {"gravity": [0, 0], "sound_speed": 10}
    scenario["particles"] = [{"positions": [[x, 0.5] for x in (0.1, 0.4, 0.6, 0.9)], "velocity": [0, 1]}]
    scenario["forces"] = [
        {"type": "damping", "from": [0.2, 0], "to": [0.6, 0], "strength": 5, "velocity": [0, 0.2]}
    ]
    expected = 0.2 + 0.8 * np.exp(-0.5 * np.array([0, 0.25, 1, 1]))
    assert nbsim.run(scenario, loops=loops).last.velocity[:, 1] == pytest.approx(expected, rel=0.002)


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"height": 0.3}, "solids.1.motion.height is 0.3 m, too steep to exist"),
        ({"period": 0.4}, "too steep to exist"),
        ({"direction": [-1, 0]}, "no water touches the solid"),
        ({"direction": [0, 1]}, "direction must be level"),
    ],
)
def test_a_wrong_wave_is_named(nbsim, change, words):
    assert words in nbsim.refuses(flume(end=1, **{"type": "piston", "height": 0.08, "period": 1.2} | change))


def test_likely_slips_draw_warnings(nbsim):
    scenario = flume(1, end=0, type="piston", height=0.08, period=1.2, depth=3)
    scenario["solids"][1]["shape"]["max"][1] = 0.42
    scenario["forces"] = [{"type": "damping", "from": [1, 0], "to": [0.5, 0]}]
    warnings = nbsim.run(scenario).err
    for words in ("from and to swapped", "its depth is 3 m", "does not reach above"):
        assert words in warnings


def test_a_paddle_does_not_push_along_a_period_that_it_spans(nbsim):
    scenario = water([([0.3, 0, 0], [1, 0.24, 0.3])], [1, 0.24, 0.5], end=0, spacing=0.03)
    scenario["domain"]["boundary"] = ["remove", "periodic", "remove"]
    waves = {"type": "piston", "height": 0.05, "period": 1}
    scenario["solids"].append({"shape": box([0, 0, 0], [0.3, 0.24, 0.5]), "motion": waves})
    assert "toward (1, 0, 0)" in nbsim.run(scenario).err
