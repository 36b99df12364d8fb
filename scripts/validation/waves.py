"""Wave makers: absorption, the second order, solitary waves, focused groups, and a dike."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from validation.flows import wave_heights
from validation.runs import CONFIGS, Array, Bench, Curve, Figure, Outcome, miss, points

G, DEPTH = 9.81, 0.4
PADDLES = ("piston", "flap")


def wavenumber(frequency: Any) -> Any:
    """Of a frequency in radians a second."""
    deep = np.square(frequency) * DEPTH / G
    x = deep / np.sqrt(np.tanh(deep))
    for _ in range(8):
        x = x - (x * np.tanh(x) - deep) / (np.tanh(x) + x / np.cosh(np.minimum(x, 30)) ** 2)
    return x / DEPTH


def wavelength(period: float) -> float:
    return float(2 * np.pi / wavenumber(2 * np.pi / period))


def run_flume(
    bench: Bench,
    spacing: float,
    length: float,
    end: float,
    gauges: Sequence[float],
    *motions: Any,
    **more: Any,
) -> tuple[Any, Array]:
    """A second motion is that of a paddle at the far end. Gives the probes, and each gauge's rise."""
    scenario = json.loads((CONFIGS / "validation/paddle.json").read_text())
    length = spacing * round(length / spacing)
    tank, near = scenario["solids"]
    solids = [tank, near | {"motion": motions[0]}]
    for motion in motions[1:]:
        solids.append(
            {"shape": {"type": "box", "min": [length, -0.05], "max": [length + 0.1, 0.9]}, "motion": motion}
        )
    tank["shape"]["max"][0] = length + 0.4 * len(motions[1:])
    levels = [{"name": f"g{k}", "type": "level", "at": [x]} for k, x in enumerate(gauges)]
    settings = {
        "model.spacing": spacing,
        "domain.max.0": tank["shape"]["max"][0],
        "particles.0.shape.max.0": length,
        "solids": solids,
        "probes": scenario["probes"] + levels,
        "time.end": end,
    }
    bench.run("validation/paddle.json", settings | more)
    probes = bench.probes()
    return probes, np.array([probes[level["name"]] - probes[level["name"]][0] for level in levels])


def three_gauges(middle: float, period: float) -> list[float]:
    return [middle + share * wavelength(period) for share in (-0.12, -0.02, 0.13)]


def amplitudes(time: Array, rises: Array, frequencies: Any) -> Any:
    """A row for each frequency, under a Hann window."""
    window = np.sin(np.pi * (time - time[0]) / np.ptp(time)) ** 2 * np.gradient(time)
    tapered = (rises - np.average(rises, axis=1, weights=window)[:, None]) * window
    return np.array([2 * tapered @ np.exp(-1j * f * time) for f in frequencies]) / window.sum()


def both_ways(time: Array, rises: Array, gauges: Sequence[float], frequencies: Any) -> Array:
    """The amplitudes of the waves that go and of those that come back, by least squares."""
    found = []
    for k, row in zip(wavenumber(frequencies), amplitudes(time, rises, frequencies), strict=True):
        onward = np.exp(-1j * k * np.array(gauges))
        found.append(abs(np.linalg.lstsq(np.column_stack([onward, onward.conj()]), row, rcond=None)[0]))
    return np.array(found).T


def band(time: Array, period: float, top: float = 1.5) -> Array:
    """From half the peak's frequency. Above the usual top, many waves are bound, and cannot be told apart."""
    return np.arange(0.5 / period, top / period, 1 / np.ptp(time)) * 2 * np.pi


def absorption(bench: Bench, rows: int) -> Outcome:
    """One paddle makes waves, and what comes back from another, two wavelengths on, is measured."""
    outcome = Outcome([])
    for spectrum, period, count in (("regular", 1.2, 18), ("regular", 2, 16), ("jonswap", 1.4, 60)):
        for kind in PADDLES:
            sea = {"type": "piston", "spectrum": spectrum, "height": 0.08, "period": period, "absorb": True}
            gauges = three_gauges(wavelength(period), period)
            far = {"type": kind, "height": 0, "period": period, "absorb": True}
            probes, rises = run_flume(
                bench, 0.08 / rows, 2 * wavelength(period), count * period, gauges, sea, far
            )
            late = probes["time"] > 9 * period
            time = probes["time"][late]
            frequencies = band(time, period) if spectrum == "jonswap" else [2 * np.pi / period]
            going, back = np.linalg.norm(both_ways(time, rises[:, late], gauges, frequencies), axis=1)
            words = "a random sea" if spectrum == "jonswap" else f"waves of {period} s"
            outcome.figures.append(Figure(f"Reflection of {words} from a {kind}", back / going, 0.05))
    outcome.curves.append(Curve(("time, s", "the random sea, m"), points(probes["time"], rises[0])))
    return outcome


def long_test(bench: Bench, rows: int) -> Outcome:
    """The wall is two wavelengths away, where a paddle that did not absorb would be in resonance."""
    height, period = 0.05, 1.2
    gauges, outcome = three_gauges(wavelength(period), period), Outcome([])
    for kind in PADDLES:
        sea = {"type": kind, "height": height, "period": period, "absorb": True}
        probes, rises = run_flume(bench, height / rows, 2 * wavelength(period), 200 * period, gauges, sea)
        time = probes["time"]
        stroke = probes["paddle_x"] - probes["paddle_x"][0] - DEPTH * np.radians(probes["paddle_angle"])
        for first in (20, 190):
            part = (time > first * period) & (time < (first + 10) * period)
            going = both_ways(time[part], rises[:, part], gauges, [2 * np.pi / period])[0, 0]
            outcome.figures.append(miss(f"The {kind}'s height after {first} waves", 2 * going, height, 0.05))
        drift = stroke[part].mean() / np.ptp(stroke[part])
        outcome.figures += [
            Figure(f"The {kind}'s mean place at the end, over its stroke", drift, 0.1, -0.1, "{:+.1%}"),
            Figure(
                f"The level before the {kind} then, over the height",
                rises[:, part].mean() / height,
                0.1,
                -0.1,
                "{:+.1%}",
            ),
        ]
        outcome.curves.append(Curve(("time, s", f"the {kind}'s stroke, m"), points(time, stroke)))
    return outcome


def second_order(bench: Bench, rows: int) -> Outcome:
    """A free second harmonic beats with the bound one. The gauges span one beat."""
    height, period = 0.08, 2
    frequency = 2 * np.pi / period
    k, k_free = wavenumber(frequency), wavenumber(2 * frequency)
    gauges = np.linspace(1, 1 + 2 * np.pi / (k_free - 2 * k), 12)
    stokes = k * height**2 / 16 * np.cosh(k * DEPTH) * (2 + np.cosh(2 * k * DEPTH)) / np.sinh(k * DEPTH) ** 3
    length, outcome = gauges[-1] + 0.5 + 2 * wavelength(period), Outcome([])
    beach = [{"type": "damping", "from": [gauges[-1] + 0.5, 0], "to": [length, 0]}]
    for kind in PADDLES:
        sea = {"type": kind, "height": height, "period": period}
        probes, rises = run_flume(bench, height / rows, length, 14 * period, list(gauges), sea, forces=beach)
        late = probes["time"] > 10 * period
        first, second = amplitudes(probes["time"][late], rises[:, late], [frequency, 2 * frequency])
        shapes = np.column_stack([(first / abs(first)) ** 2, np.exp(-1j * k_free * gauges)])
        free = abs(np.linalg.lstsq(shapes, second, rcond=None)[0][1])
        heights = np.array([wave_heights(probes["time"][late], rise).mean() for rise in rises[:, late]])
        outcome.figures += [
            miss(
                f"The {kind}'s height, where it is farthest off",
                heights[abs(heights - height).argmax()],
                height,
                0.05,
            ),
            Figure(f"The {kind}'s free second harmonic, over Stokes' bound one", free / stokes, 0.2),
        ]
        outcome.curves.append(
            Curve(
                ("x, m", f"the {kind}'s second harmonic, m"),
                points(gauges, abs(second)),
                points(gauges, stokes + 0 * gauges),
            )
        )
    return outcome


def solitary(bench: Bench, rows: int) -> Outcome:
    outcome = Outcome([])
    for share, absorb in ((0.2, False), (0.4, False), (0.4, True)):
        sea = {"type": "piston", "spectrum": "solitary", "height": share * DEPTH, "absorb": absorb}
        probes, (rise,) = run_flume(bench, DEPTH / rows, 9, 5.5, [15 * DEPTH], sea)
        words = f"Height of {share} depths, after 15" + ", with `absorb`" * absorb
        outcome.figures.append(miss(words, rise.max(), share * DEPTH, 0.05))
        outcome.curves.append(Curve(("time, s", "rise, m"), points(probes["time"], rise)))
    return outcome


def focused(bench: Bench, rows: int) -> Outcome:
    height, outcome = 0.06, Outcome([])
    group = {"spectrum": "focused", "height": height, "period": 1.2, "focus": [3], "focus_time": 11}
    beach = [{"type": "damping", "from": [4.5, 0], "to": [8, 0]}]
    for kind in PADDLES:
        probes, (rise,) = run_flume(bench, DEPTH / rows, 8, 13, [3], group | {"type": kind}, forces=beach)
        late = probes["time"][rise.argmax()] - 11
        outcome.figures += [
            miss(f"The {kind}'s crest", rise.max(), height, 0.05),
            Figure(f"The {kind}'s lateness, in periods", late / 1.2, 0.05, -0.05, "{:+.2f}"),
        ]
        outcome.curves.append(Curve(("time, s", f"the {kind}'s group, m"), points(probes["time"], rise)))
    return outcome


def eurotop(height: float, energy_period: float, slope: float, freeboard: float) -> float:
    """The mean discharge over a smooth dike, by the mean-value formulas 5.10 and 5.11 of EurOtop (2018)."""
    surf = slope / np.sqrt(2 * np.pi * height / (G * energy_period**2))
    breaking = 0.023 / np.sqrt(slope) * surf * np.exp(-((2.7 * freeboard / (surf * height)) ** 1.3))
    surging = 0.09 * np.exp(-((1.5 * freeboard / height) ** 1.3))
    return float(min(breaking, surging) * np.sqrt(G * height**3))


def overtopping(bench: Bench, rows: int) -> Outcome:
    """EurOtop's data scatter by about a factor of two at this freeboard."""
    bench.run("overtopping.json", {"model.spacing": 0.1 / rows, "time.end": 210, "output.interval": 1000})
    probes = bench.probes()
    probes = probes[probes["time"] > 10]
    time, rises = probes["time"], np.array([probes[name] for name in "abc"])
    frequencies = band(time, 1.4, top=2)
    power = both_ways(time, rises, [2, 2.24, 2.6], frequencies)[0] ** 2 / 3  # The window spreads each by 1.5.
    height, period = 4 * np.sqrt(power.sum()), np.average(2 * np.pi / frequencies, weights=power)
    expected = eurotop(height, period, 0.5, 0.5 - rises.mean())
    over = probes["over"] - probes["over"][0]
    figures = [
        Figure("The incident Hm0, in m", height, 0.11, 0.09, "{:.3f}"),
        Figure(
            "The discharge, over EurOtop's for that", over[-1] / np.ptp(time) / expected, 2, 0.5, "{:.2f}"
        ),
    ]
    curve = Curve(
        ("time, s", "volume over the crest, m²"),
        points(time, over),
        points(time, expected * (time - time[0])),
    )
    return Outcome(figures, [curve])
