"""Waves, open flow, rough walls and heat."""

import math

import numpy as np

from validation.runs import Array, Bench, Curve, Figure, Outcome, miss, period_of, points, rising_times

G = 9.81
HEAT_PER_DEGREE = 1000 * 4182  # of a cubic meter


def standing_wave(bench: Bench, rows: int) -> Outcome:
    """The gauges stand at the nodes of the third mode, and their difference lacks the second."""
    expected = 2 * np.pi / np.sqrt(G * np.pi * np.tanh(np.pi * 0.5))
    bench.run("validation/standing_wave.json", {"model.spacing": 0.5 / rows})
    probes = bench.probes()
    probes = probes[probes["time"] > 0.5]
    time, tilt = probes["time"], probes["left"] - probes["right"]
    first, ninth = (tilt[(time - 0.5) // expected == number].std() for number in (0, 8))
    return Outcome(
        [
            miss("Period", period_of(time, tilt), expected, 0.01),
            Figure("Height kept over 8 periods", ninth / first, 1.02, 0.9),
        ],
        [Curve(("time, s", "left level less right, m"), points(time, tilt))],
    )


def wave_heights(time: Array, level: Array) -> Array:
    """From trough to crest, for each whole wave."""
    starts = np.searchsorted(time, rising_times(time, level - level.mean()))
    return np.array([np.ptp(wave) for wave in np.split(level, starts)[1:-1]])


def piston_waves(bench: Bench, rows: int) -> Outcome:
    bench.run(
        "wave_flume.json", {"model.spacing": 0.08 / rows, "output.interval": 5, "output.probe_interval": 0.02}
    )
    probes = bench.probes()
    late = probes[probes["time"] > 10]
    figures = [
        miss("Height after one wavelength", wave_heights(late["time"], late["near"]).mean(), 0.08, 0.05),
        miss("Height after three", wave_heights(late["time"], late["far"]).mean(), 0.08, 0.10),
    ]
    return Outcome(
        figures,
        [
            Curve(("time, s", f"level at the {name} gauge, m"), points(probes["time"], probes[name]))
            for name in ("near", "far")
        ],
    )


def open_channel(bench: Bench, rows: int) -> Outcome:
    bench.run("validation/open_channel.json", {"model.spacing": 0.1 / rows, "output.interval": 0.25})
    probes = bench.probes()
    late = probes[probes["time"] > 6]
    inflow, outflow = (np.polyfit(late["time"], late[name], 1)[0] for name in ("top", "foot"))
    errors = []
    for time, arrays in bench.snapshots():
        middle = abs(arrays["position"][:, 0] - 0.25) < 0.125
        y, u = arrays["position"][middle, 1] / 0.1, arrays["velocity"][middle, 0] / 0.15
        errors += [abs(u - y * (2 - y)).max()] if time > 8 else []
    figures = [
        Figure("Worst velocity error over the top speed, in the middle half; mean", np.mean(errors), 0.05),
        Figure("The same, at its worst", max(errors), 0.05),
        miss("Inflow, against that asked for", inflow, 0.01, 0.01),
        miss("Outflow, against the inflow", -outflow, inflow, 0.01),
    ]
    order, heights = np.argsort(y), np.linspace(0, 1, 11)
    return Outcome(
        figures,
        [
            Curve(
                ("height over the depth", "u over the top speed"),
                points(y[order], u[order]),
                points(heights, heights * (2 - heights)),
            )
        ],
    )


def rough_channel(bench: Bench, rows: int) -> Outcome:
    """Each plate takes a stress of C u^2, so that 1 / u grows by 2 C in a second."""
    bench.run("validation/rough_channel.json", {"model.spacing": 1 / rows})
    probes = bench.probes()
    time, speed = probes["time"], probes["speed"]
    figures = [
        miss("Drag coefficient, from the slowing", np.polyfit(time, 1 / speed, 1)[0] / 2, 0.02, 0.05),
        miss(
            "The same, from the force on the plates",
            probes["drag_x"][-1] / (1000 * 1.6 * speed[-1] ** 2),
            0.02,
            0.05,
        ),
    ]
    return Outcome(
        figures,
        [
            Curve(
                ("time, s", "mean speed, m/s"),
                points(time, speed),
                points(time[::5], 1 / (1 + 0.04 * time[::5])),
            )
        ],
    )


def river(bench: Bench, rows: int) -> Outcome:
    """It starts at Manning's speed, and runs for four times as long as the bed takes to change that."""
    settings = {"model.spacing": 1 / rows, "domain.max": [8 / rows, 1.5]}
    bench.run("validation/river.json", settings)
    probes = bench.probes()
    time, speed, expected = probes["time"], probes["speed"], np.sqrt(0.005) / 0.03
    return Outcome(
        [miss("Mean speed, against Manning's", speed[time > 90].mean(), expected, 0.1)],
        [Curve(("time, s", "mean speed, m/s"), points(time, speed), points([0, 100], [expected] * 2))],
    )


def splash(bench: Bench, rows: int) -> Outcome:
    """The lowest center of mass is that of water at rest, which is at half its depth."""
    bench.run("validation/splash.json", {"model.spacing": 0.3 / rows})
    times, heights = np.array([(t, arrays["position"][:, 1].mean()) for t, arrays in bench.snapshots()]).T
    return Outcome(
        [miss("Volume at the end", heights[times > 10].min(), 0.075, 0.002)],
        [Curve(("time, s", "height of the center of mass, m"), points(times, heights))],
    )


def conduction(bench: Bench, rows: int) -> Outcome:
    bench.run("validation/conduction.json", {"model.spacing": 1 / rows})
    worst = 0.0
    for time, arrays in list(bench.snapshots())[1:]:
        y, warmth = arrays["position"][:, 1], (arrays["temperature"] - 290) / 60
        exact = np.vectorize(math.erfc)(y / np.sqrt(4 * 0.01 * time))
        worst = max(worst, abs(warmth - exact).max())
    flow = HEAT_PER_DEGREE * 60 * 0.4 * np.sqrt(0.01 / (np.pi * time))
    figures = [
        Figure("Temperature error over the wall's excess; worst", worst, 0.02, form="{:.2%}"),
        miss("Heat flow at the end", bench.probes()["heating"][-1], flow, 0.02),
    ]
    order = np.argsort(y)
    return Outcome(
        figures,
        [
            Curve(
                ("y, m", "warming over the wall's"),
                points(y[order], warmth[order]),
                points(y[order][:: len(y) // 20], exact[order][:: len(y) // 20]),
            )
        ],
    )


def heated_cavity(bench: Bench, rows: int) -> Outcome:
    bench.run("heated_cavity.json", {"model.spacing": 1 / rows, "output.interval": 30})
    probes = bench.probes()
    time, nusselt = probes["time"], probes["heating"] / (HEAT_PER_DEGREE * 0.011868 * 10)
    return Outcome(
        [miss("Nusselt number, against 2.243", nusselt[time > 25].mean(), 2.243, 0.05)],
        [
            Curve(
                ("time, s", "Nusselt number"),
                points(time[time > 1], nusselt[time > 1]),
                points([0, 30], [2.243] * 2),
            )
        ],
    )
