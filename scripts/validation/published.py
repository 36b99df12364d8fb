"""Cases with published results. The sources are in docs/validation.md."""

from typing import Any

import numpy as np

from validation.runs import Array, Bench, Curve, Figure, Outcome, miss, outside, period_of, points

# Ghia, Ghia and Shin (1982), at Re 100: a few points, for runs without the data.
GHIA_U = np.array([[0.1719, 0.4531, 0.8516], [-0.10150, -0.21090, 0.23151]])
GHIA_V = np.array([[0.2344, 0.8047], [0.17527, -0.24533]])

# Koshizuka and Oka (1996).
FRONT = np.array([[1.153, 1.935, 2.719], [1.505, 2.241, 3.003]])

# Botia-Vera et al. (2010): the time of each impact, the start of a one-second window, and its impulse.
IMPACTS = [(2.375, 2.0, 373), (4.067, 3.6, 303), (5.672, 5.2, 320), (7.303, 6.9, 273)]


def cavity(bench: Bench, rows: int, reynolds: int = 100) -> Outcome:
    lines = []
    for name, few in (("u", GHIA_U), ("v", GHIA_V)):
        table = bench.reference(f"cavity_ghia_1982_{name}.csv")
        lines.append(few if table is None else table[[0, {100: 1, 1000: 3}[reynolds]], 1:-1])
    places = [[0.5, y] for y in lines[0][0]] + [[x, 0.5] for x in lines[1][0]]
    end = 15 if reynolds == 100 else 60
    settings = {"model.spacing": 1 / rows, "model.viscosity": 1 / reynolds, "time.end": end}
    probes = [{"name": f"p{k}", "type": "velocity", "at": at} for k, at in enumerate(places)]
    bench.run(
        "lid_driven_cavity.json",
        settings | {"probes": probes, "output": {"interval": end / 5, "probe_interval": 0.1}},
    )

    last, split = bench.probes()[-10:], len(lines[0][0])
    found = np.array([last[f"p{k}_{'x' if k < split else 'y'}"].mean() for k in range(len(places))])
    error = abs(found - np.hstack(lines)[1]).max()
    figures = [
        Figure(
            "Largest error on the center lines, over U",
            error,
            0.03 if reynolds == 100 else 0.05,
            form="{:.3f}",
        ),
        bench.crossings(lambda _, x: outside(x, 0, 1)),
    ]
    curves = [
        Curve(("y", "u at x = 0.5"), points(lines[0][0], found[:split]), points(*lines[0])),
        Curve(("x", "v at y = 0.5"), points(lines[1][0], found[split:]), points(*lines[1])),
    ]
    return Outcome(figures, curves)


def cavity_1000(bench: Bench, rows: int) -> Outcome:
    if not bench.data:
        raise FileNotFoundError("it needs --data")
    return cavity(bench, rows, 1000)


def cylinder(bench: Bench, rows: int) -> Outcome:
    """Forces are means over 0.02 s, a sixteenth of a period."""
    bench.run("validation/cylinder.json", {"model.spacing": 0.1 / rows})
    (times, drag), (_, lift) = (binned(bench.probes(), name, 0.02) for name in ("load_x", "load_y"))
    late = (times > 4) & (times < 7.9)
    drag, lift = drag[late] / 50, lift[late] / 50
    smooth = np.convolve(lift - lift.mean(), np.ones(5) / 5, "same")
    figures = [
        miss("Strouhal number, against 0.30", 0.1 / period_of(times[late], smooth), 0.3, 0.05),
        miss("Mean drag coefficient, against a top one of 3.23", drag.mean(), 3.23, 0.05),
        Figure("Its standard deviation, over its mean", drag.std() / drag.mean(), 0.03),
        miss("Amplitude of the lift coefficient, against 1.0", np.sqrt(2) * lift.std(), 1, 0.1),
    ]
    curves = [
        Curve(("time, s", name), points(times[late], y)) for name, y in (("drag", drag), ("lift", lift))
    ]
    return Outcome(figures, curves)


def flume(bench: Bench, rows: int) -> Outcome:
    paddle, gauges = (bench.reference(f"flume_ciemito_{name}.csv") for name in ("paddle", "gauges"))
    if paddle is None or gauges is None:
        raise FileNotFoundError("it needs --data")
    path = bench.write_table("paddle.csv", "time,x", *paddle)
    end = min(paddle[0][-1], gauges[0][-1])
    bench.run(
        "validation/flume.json", {"model.spacing": 0.3 / rows, "solids.2.motion.file": path, "time.end": end}
    )
    probes, outcome = bench.probes(), Outcome([])
    for k, measured in enumerate(gauges[1:], 1):
        height = probes[f"gauge{k}"] - probes[f"gauge{k}"][0]
        found = np.interp(gauges[0], probes["time"], height)
        outcome.figures += [
            miss(f"Gauge {k}: RMS, against the measured", found.std(), measured.std(), 0.1),
            Figure(f"Gauge {k}: correlation", np.corrcoef(found, measured)[0, 1], 1, 0.95, "{:.3f}"),
        ]
        curve = Curve(
            ("time, s", f"gauge {k}, m"), points(probes["time"], height), points(gauges[0], measured)
        )
        outcome.curves.append(curve)
    return outcome


def dam_break_front(bench: Bench, rows: int) -> Outcome:
    width = 0.146
    bench.run("validation/dam_break_front.json", {"model.spacing": width / rows})
    times, fronts = np.array([(t, arrays["position"][:, 0].max()) for t, arrays in bench.snapshots()]).T
    times, fronts = times * np.sqrt(2 * 9.81 / width), fronts / width + 0.5 / rows
    files = {"Koshizuka and Oka": "koshizuka_oka_1996", "Martin and Moyce": "martin_moyce_1952_a2.25in"}
    outcome = Outcome([])
    for name, file in list(files.items())[: 2 if bench.data else 1]:
        table = bench.reference(f"dambreak_{file}.csv")
        measured = FRONT if table is None else table[:, table[0] < 2.8]
        lead = (np.interp(measured[0], times, fronts) / measured[1] - 1)[measured[0] > 1]
        outcome.figures += [
            Figure(f"{word} lead over {name}", pick(lead), 0.25, -0.05)
            for word, pick in (("Least", min), ("Most", max))
        ]
        outcome.curves.append(
            Curve(("t √(2g/a)", f"front over a; {name}"), points(times, fronts), points(*measured))
        )
    outcome.figures.append(bench.crossings(lambda _, x: outside(x, 0, [1.022, 1])))
    return outcome


def binned(probes: Any, name: str, width: float) -> tuple[Array, Array]:
    """Means over centered bins. A dry sensor reads zero."""
    bins = np.rint(probes["time"] / width).astype(int)
    counts = np.bincount(bins)
    return np.arange(len(counts), dtype=np.float64) * width, np.bincount(
        bins, np.nan_to_num(probes[name])
    ) / np.maximum(counts, 1)


def impulse(times: Array, pressures: Array, start: float, end: float) -> float:
    return float(pressures[(times >= start) & (times < end)].sum() * (times[1] - times[0]))


def in_spheric_2_wall(_: float, x: Array) -> Any:
    """Spray may fall over the rim, and down the outside."""
    in_box = ~outside(x, [0.6635, 0.2985, 0], [0.8245, 0.7015, 0.161])
    return in_box | (outside(x, 0, [3.22, 1, 1]) & ~outside(x, -0.03, [3.25, 1.03, 1]))


def spheric_2(bench: Bench, rows: int) -> Outcome:
    bench.run("validation/spheric_2.json", {"model.spacing": 1 / rows})
    probes = bench.probes()
    (times, p1), (_, p3), (_, h4) = (binned(probes, name, 0.01) for name in ("P1", "P3", "H4"))
    figures = [
        Figure(
            "P1 arrival, after the measured, s", times[np.argmax(p1 > 1000)] - 0.394, 0.04, -0.04, "{:+.3f}"
        ),
        Figure("P1 impulse, over the measured", impulse(times, p1, 0, 2) / 5751 - 1, 0.12, -0.12, "{:+.0%}"),
        Figure("P3 impulse, over the measured", impulse(times, p3, 0, 2) / 4644 - 1, 0.12, -0.12, "{:+.0%}"),
        bench.crossings(in_spheric_2_wall, sealed=False),
    ]
    curves = [
        Curve(("time, s", name), points(times, y))
        for name, y in (("P1, Pa", p1), ("P3, Pa", p3), ("H4, m", h4))
    ]
    heights, pressures = (
        bench.reference(f"spheric2_kleefsman_2005_{name}.csv") for name in ("heights", "pressures")
    )
    if heights is not None and pressures is not None:
        for curve, (t, y) in zip(
            curves, (pressures[[0, 1]], pressures[[0, 2]], heights[[0, 4]]), strict=True
        ):
            curve.reference = points(t[t < 2.5], y[t < 2.5])
        error = (h4 - np.interp(times, heights[0], heights[4]))[times < 2.5]
        figures.insert(0, Figure("H4 error, RMS, m", np.sqrt(np.mean(error**2)), 0.02, form="{:.3f}"))
    return Outcome(figures, curves)


def spheric_10(bench: Bench, rows: int) -> Outcome:
    roll, measured = (bench.reference(f"spheric10_sloshing_{name}.csv") for name in ("roll", "pressure"))
    if roll is None or measured is None:
        raise FileNotFoundError("it needs --data")
    path = bench.write_table("roll.csv", "time,angle", *roll)
    bench.run("validation/spheric_10.json", {"model.spacing": 0.093 / rows, "solids.0.motion.file": path})
    times, pressure = binned(bench.probes(), "sensor", 0.005)
    figures = []
    for k, (moment, start, expected) in enumerate(IMPACTS, 1):
        peak = times[np.argmax(np.where((times >= start) & (times < start + 1), pressure, -np.inf))]
        figures.append(
            Figure(f"Impact {k}: peak, after the measured, s", peak - moment, 0.06, -0.06, "{:+.3f}")
        )
        found = impulse(times, pressure, start, start + 1)
        figures.append(
            Figure(
                f"Impact {k}: impulse less the measured, Pa s",
                found - expected,
                200,
                -0.2 * expected,
                "{:+.0f}",
            )
        )

    def in_wall(time: float, x: Array) -> Any:
        angle = np.radians(np.interp(time, *roll))
        return outside(
            x @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]], [-0.45, 0], [0.45, 0.508]
        )

    curve = Curve(("time, s", "pressure, Pa"), points(times, pressure), points(*measured))
    return Outcome([*figures, bench.crossings(in_wall)], [curve])
