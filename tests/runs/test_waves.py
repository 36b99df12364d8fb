"""Wave makers. test_validation.py measures the waves themselves."""

import json
import shutil

import numpy as np
import pytest
from harness import ROOT, Result, box, water
from scipy.integrate import quad, trapezoid
from scipy.optimize import brentq
from scipy.signal import welch
from soak import differences

G, DEPTH = 9.81, 0.4


def flume(length=0.3, *, end, spacing=0.05, **motion):
    scenario = water([([0, 0], [length, DEPTH])], [length, 0.8], end=end, spacing=spacing)
    scenario["domain"]["min"] = scenario["solids"][0]["shape"]["min"] = [-0.6, 0]
    scenario["solids"].append({"name": "paddle", "shape": box([-0.2, -0.1], [0, 0.8]), "motion": motion})
    return scenario | {"probes": [{"name": "paddle", "type": "pose", "solid": "paddle"}]}


def wavenumber(frequency):
    return brentq(lambda k: G * k * np.tanh(k * DEPTH) - frequency**2, 1e-3, 1e3)


def wave_per_stroke(frequency, shape):
    """The share of the paddle's sweep that goes into the traveling mode, by quadrature."""
    k = wavenumber(frequency)
    swept = quad(lambda z: shape(z) * np.cosh(k * z), 0, DEPTH)[0]
    return np.sinh(k * DEPTH) * swept / quad(lambda z: np.cosh(k * z) ** 2, 0, DEPTH)[0]


def harmonics(probes, column, period):
    """The sine and the cosine of the first, and of the second."""
    late = probes["time"] > probes["time"][-1] - period
    phase = 2 * np.pi * probes["time"][late] / period
    basis = np.column_stack([f(n * phase) for n in (1, 2) for f in (np.sin, np.cos)] + [phase**0])
    return np.linalg.lstsq(basis, probes[column][late], rcond=None)[0][:4]


def first_harmonic(probes, column, period):
    return np.hypot(*harmonics(probes, column, period)[:2])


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


@pytest.mark.parametrize("kind", ["piston", "flap"])
def test_a_paddle_on_a_step_makes_waves_for_the_whole_depth(nbsim, kind):
    scenario = flume(end=1.7, type=kind, height=0.02, period=1.2, ramp=0.4)
    scenario["solids"][1]["shape"]["min"][1] = 0.15
    scenario["solids"].append({"shape": box([-0.6, 0], [0, 0.15])})
    probes = nbsim.run(scenario).probes
    if kind == "piston":
        stroke, shape = first_harmonic(probes, "paddle_x", 1.2), lambda z: z > 0.15
    else:
        stroke, shape = np.radians(first_harmonic(probes, "paddle_angle", 1.2)), lambda z: max(z - 0.15, 0)
    assert stroke * wave_per_stroke(2 * np.pi / 1.2, shape) == pytest.approx(0.01, rel=0.005)


def test_in_shallow_water_the_second_harmonic_is_madsens(nbsim):
    """His theory (1971) leaves out the modes that cling to the paddle, which long waves lack."""
    height, period = 0.02, 4
    scenario = flume(end=4.5, spacing=0.1, type="piston", height=height, period=period, ramp=0.4)
    kd = DEPTH * wavenumber(2 * np.pi / period)
    gain = wave_per_stroke(2 * np.pi / period, lambda _: 1)
    first, _, *second = harmonics(nbsim.run(scenario).probes, "paddle_x", period)
    madsen = (2 * first * gain) ** 2 / (32 * DEPTH) * (3 * np.cosh(kd) / np.sinh(kd) ** 3 - 2 / gain)
    assert second == pytest.approx([madsen, 0], abs=0.03 * madsen)
    first_order = nbsim.run(scenario, "solids.1.motion.order=1").probes
    assert harmonics(first_order, "paddle_x", period)[2:] == pytest.approx([0, 0], abs=1e-3 * madsen)


def test_a_group_draws_the_paddle_back_by_the_flow_under_it(nbsim):
    """By Longuet-Higgins and Stewart (1962), for a narrow spectrum."""
    period = 1.5
    group = {"spectrum": "focused", "height": 0.01, "period": period, "gamma": 20, "focus": [8]}
    scenario = flume(3, end=30, spacing=0.1, type="piston", **group) | {"output": {"probe_interval": 0.02}}
    probes = nbsim.run(scenario, "model.sound_speed=15").probes
    frequency = 2 * np.pi / period
    k = wavenumber(frequency)
    n = 0.5 + k * DEPTH / np.sinh(2 * k * DEPTH)
    stroke = probes["paddle_x"] - probes["paddle_x"][0]
    waves = np.gradient(stroke, probes["time"]) * wave_per_stroke(frequency, lambda _: 1) / frequency
    set_down = -G * waves**2 * (2 * n - 0.5) / (G * DEPTH - (n * frequency / k) ** 2)
    assert stroke[-1] == pytest.approx(
        trapezoid(set_down, probes["time"]) * n * frequency / k / DEPTH, rel=0.15
    )


def basin(kind, dimensions=2, end=6):
    """A step in the level sets off waves of all lengths."""
    across = [[0], [0.16]] if dimensions == 3 else [[], []]

    def block(low, high):
        return [low[0], *across[0], low[1]], [high[0], *across[1], high[1]]

    blocks = [block([0.32, 0], [1.6, 0.24]), block([1.12, 0.24], [1.6, 0.28])]
    scenario = water(blocks, [1.6, *across[1], 0.5], end=end, spacing=0.02 if dimensions == 2 else 0.04)
    motion = {"type": kind, "height": 0, "period": 1.5, "absorb": True}
    scenario["solids"].append(
        {"name": "paddle", "shape": box(*block([0.2, -0.04], [0.32, 0.5])), "motion": motion}
    )
    scenario["probes"] = [
        {"name": "energy", "type": "kinetic_energy"},
        {"name": "paddle", "type": "pose", "solid": "paddle"},
    ]
    return scenario


@pytest.mark.quick_cases("piston-2-vector")
@pytest.mark.parametrize(
    ("kind", "dimensions", "loops"),
    [("piston", 2, "vector"), ("flap", 2, "vector"), ("piston", 3, "scalar"), ("flap", 3, "vector")],
)
def test_an_absorbing_paddle_calms_a_basin(nbsim, kind, dimensions, loops):
    def late_energy(scenario):
        probes = nbsim.run(scenario, loops=loops).probes
        return probes["energy"][probes["time"] > 4].mean()

    walled = basin(kind, dimensions)
    del walled["solids"][1]["motion"]
    assert late_energy(basin(kind, dimensions)) < 0.1 * late_energy(walled)


def making_waves(end):
    """The paddle pushes a block, too."""
    scenario = basin("piston", end=end) | {"output": {"interval": 0.4}}
    scenario["solids"][1]["motion"] |= {"height": 0.03, "period": 0.9, "spectrum": "jonswap", "ramp": 0.3}
    scenario["solids"].append({"shape": box([0.32, 0], [0.42, 0.08]), "free": True, "density": 2000})
    scenario["probes"] += [
        {"name": "flow", "type": "flow", "min": [1, 0], "max": [1, 1]},
        {"name": "volume", "type": "volume", "shape": {"type": "sphere", "center": [1, 0.2], "radius": 0.3}},
        {"name": "runup", "type": "runup", "from": [1.3, 0.1], "to": [1.6]},
    ]
    return scenario


@pytest.mark.sanitized
def test_an_absorbing_paddle_resumes_to_the_same_bits(nbsim):
    whole, part = nbsim.run(making_waves(1.2)), nbsim.run(making_waves(0.8))
    assert differences(whole.folder, nbsim.resume(part, making_waves(1.2)).folder) == []


def test_an_absorbing_paddle_has_the_same_bits_on_ranks(nbsim):
    whole, part = nbsim.run(making_waves(1.2)), nbsim.run(making_waves(0.8), ranks=2)
    assert differences(whole.folder, nbsim.resume(part, making_waves(1.2), ranks=3).folder) == []


@pytest.mark.parametrize("kind", ["piston", "flap"])
def test_an_absorbing_paddle_goes_on_from_a_snapshot(nbsim, kind):
    column, unit = ("paddle_x", 1) if kind == "piston" else ("paddle_angle", 0.24 * np.pi / 180)
    whole, part = nbsim.run(basin(kind, end=1.8)).probes, nbsim.run(basin(kind, end=0.9))
    rest = nbsim.run(basin(kind, end=0.9) | {"particles": [{"file": str(part.folder)}]}).probes
    assert unit * np.ptp(rest[column]) > 0.02
    assert unit * rest[column] == pytest.approx(
        unit * np.interp(rest["time"] + 0.9, whole["time"], whole[column]), abs=0.002
    )


def test_a_paddle_of_format_1_goes_on_without_a_jump(nbsim):
    source = ROOT / "tests/fixtures/format_1/paddle"
    scenario, earlier = json.loads((source / "scenario.json").read_text()), Result(0, "", "", source)
    time, place = (earlier.probes[name][-1] for name in ("time", "paddle_x"))
    kept = Result(0, "", "", shutil.copytree(source, nbsim.folder / "kept"))
    kept.files[-1].unlink()
    resumed = nbsim.resume(kept, scenario).probes
    assert (resumed["time"][-1], resumed["paddle_x"][-1]) == pytest.approx((time, place), abs=1e-5)
    afresh = nbsim.run(scenario).probes
    assert abs(np.interp(time, afresh["time"], afresh["paddle_x"]) - place) > 2e-4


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
        ({"height": 0}, "height is 0, which makes no waves"),
        ({"period": None}, "solids.1.motion.period is required"),
        ({"spectrum": "solitary"}, "a solitary wave's length follows from its height"),
        ({"spectrum": "solitary", "period": None, "height": 0.33}, "a solitary wave breaks at 0.312 m"),
        ({"spectrum": "solitary", "period": None, "type": "flap"}, 'make the type "piston"'),
        ({"spectrum": "focused"}, "focus is required"),
        ({"focus": [2]}, 'focus needs "spectrum": "focused"'),
        ({"spectrum": "focused", "focus": [-0.3]}, "focus is 0.3 m behind the paddle"),
        ({"spectrum": "focused", "focus": [3], "focus_time": 5}, "cannot be there before 8.1"),
    ],
)
def test_a_wrong_wave_is_named(nbsim, change, words):
    motion = {"type": "piston", "height": 0.08, "period": 1.2} | change
    assert words in nbsim.refuses(
        flume(end=1, **{key: value for key, value in motion.items() if value is not None})
    )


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
