"""Inlets and outlets: waves that leave, tides that come in, and discharges."""

from typing import Any

import numpy as np

from validation.runs import Array, Bench, Curve, Figure, Outcome, miss, points

G = 9.81

# Of open_basin.json.
LENGTH, DEPTH = 0.75, 0.15
CELERITY = np.sqrt(G * DEPTH)
MOUTH = {"name": "mouth", "type": "outlet", "min": [LENGTH, 0], "max": [LENGTH, 0.3]}
HEAD = {"name": "head", "type": "inlet", "min": [0, 0], "max": [0, 0.3]}


def run_basin(bench: Bench, rows: int, settings: dict[str, Any]) -> Any:
    bench.run("validation/open_basin.json", {"model.spacing": DEPTH / rows} | settings)
    return bench.probes()


def reflection_at(bench: Bench, rows: int, kh: float, more: dict[str, Any] | None = None) -> float:
    """The record starts once a reflection would have come back to the paddle."""
    from nbsim import open as open_run  # Only this case needs the package.
    from nbsim import waves

    depth, spacing = 0.2, 0.2 / rows
    wavelength, period = 2 * np.pi * depth / kh, 2 * np.pi / np.sqrt(G * kh / depth * np.tanh(kh))
    length = spacing * round(max(wavelength, 1.25) / spacing)
    start = period + 4 * length * period / wavelength / (1 + 2 * kh / np.sinh(2 * kh))
    gauges = [length - 0.4 - wavelength * share for share in (0.25, 0.15, 0)]
    ends = ["domain.max", "particles.0.shape.max", "solids.0.shape.max", "openings.0.min", "openings.0.max"]
    settings = {f"{end}.0": length for end in ends} | {f"probes.{k}.at": [x] for k, x in enumerate(gauges)}
    settings |= {"solids.1.motion.period": period, "solids.1.motion.ramp": period} | (more or {})
    bench.run(
        "validation/open_flume.json", settings | {"model.spacing": spacing, "time.end": start + 3 * period}
    )
    probes = open_run(bench.folder / "run").probes.loc[start:]
    return float(waves.separate(probes[["a", "b", "c"]], positions=gauges, depth=depth).reflection)


def reflection(bench: Bench, rows: int) -> Outcome:
    return Outcome([Figure(f"At kh = {kh}", reflection_at(bench, rows, kh), 0.1) for kh in (0.3, 0.5, 1, 2)])


def seiche(bench: Bench, rows: int) -> Outcome:
    """The lowest mode of a basin whose mouth holds its level, which such a mouth would keep going."""
    surface = [[x, DEPTH + 0.03 * np.cos(np.pi / 2 * x / LENGTH)] for x in np.linspace(0, LENGTH, 21)]
    shape = {"type": "polygon", "points": [[LENGTH, 0], [0, 0], *surface]}
    period = 4 * LENGTH / CELERITY
    probes = run_basin(bench, rows, {"particles.0.shape": shape, "time.end": 3 * period})
    time, rise = probes["time"], probes["head"] - DEPTH
    return Outcome(
        [Figure("Height left in the third period", abs(rise[time > 2 * period]).max() / 0.03, 0.1)],
        [Curve(("time, s", "rise at the closed end, m"), points(time, rise))],
    )


def tide(bench: Bench, rows: int) -> Outcome:
    """In the second period, against linear theory's standing wave of the table's height at the mouth."""
    period, height = 8, 0.03
    times = np.linspace(0, 2 * period, 161)
    table = bench.write_table(
        "tide.csv", "time,level", times, DEPTH + height * np.sin(2 * np.pi * times / period)
    )
    probes = run_basin(bench, rows, {"openings": [MOUTH | {"table": table}], "time.end": 2 * period})
    late = probes[probes["time"] > period]
    phase, wavenumber = 2 * np.pi * late["time"] / period, 2 * np.pi / period / CELERITY
    waves = np.column_stack([np.sin(phase), -np.cos(phase), np.ones_like(phase)])
    figures = []
    for name, gauge, x in (("mouth", "near", 0.7), ("closed end", "head", 0.05)):
        along, behind, _ = np.linalg.lstsq(waves, late[gauge], rcond=None)[0]
        expected = height * np.cos(wavenumber * x) / np.cos(wavenumber * LENGTH)
        figures += [
            miss(f"Height at the {name}", np.hypot(along, behind), expected, 0.05),
            Figure(
                "Its lag" if gauge == "near" else "The lag there",
                np.degrees(np.arctan2(behind, along)),
                5,
                -5,
                "{:+.1f}°",
            ),
        ]
    asked = points(times[::4], DEPTH + height * np.sin(2 * np.pi * times[::4] / period))
    return Outcome(
        figures, [Curve(("time, s", "level at the mouth, m"), points(probes["time"], probes["near"]), asked)]
    )


def still_pool(bench: Bench, rows: int, end: float = 6) -> Outcome:
    """Between two openings, whose level is 0.4 spacings over that at which the water starts."""
    level = DEPTH * (1 + 0.4 / rows)
    probes = run_basin(
        bench, rows, {"openings": [MOUTH | {"level": level}, HEAD | {"level": level}], "time.end": end}
    )
    speeds = [
        np.sqrt((arrays["velocity"] ** 2).sum(1).mean()) for t, arrays in bench.snapshots() if t > end - 2
    ]
    off = (probes["head"][probes["time"] > end - 2].mean() - level) * rows / DEPTH
    return Outcome(
        [
            Figure(
                "RMS speed over √(gH) in the last 2 s; worst", max(speeds) / CELERITY, 0.002, form="{:.2%}"
            ),
            Figure("Level less that asked for, in spacings", off, 0.1, -0.1, "{:+.2f}"),
        ]
    )


def steady_river(bench: Bench, rows: int) -> Outcome:
    """It starts from rest, and reaches a Froude number of 0.25."""
    discharge = 0.25 * CELERITY * DEPTH
    openings = [MOUTH | {"level": DEPTH}, HEAD | {"discharge": discharge, "ramp": 1}]
    probes = run_basin(bench, rows, {"openings": openings, "time.end": 9})
    late = probes[probes["time"] > 7]
    return Outcome(
        [
            miss("Depth at the outlet, against that asked for", late["near"].mean(), DEPTH, 0.01),
            miss(
                "Outflow, against the inlet's discharge",
                -np.polyfit(late["time"], late["mouth"], 1)[0],
                discharge,
                0.01,
            ),
        ],
        [Curve(("time, s", "level at the outlet, m"), points(probes["time"], probes["near"]))],
    )


def integral(times: Any, flows: Any, until: Array) -> Array:
    """Of a table that is linear between its rows."""
    fine = np.linspace(0, until[-1], 10001)
    flow = np.interp(fine, times, flows)
    volume = np.append(0, np.cumsum(np.diff(fine) * (flow[1:] + flow[:-1]) / 2))
    return np.asarray(np.interp(until, fine, volume))


def hydrograph(bench: Bench, rows: int) -> Outcome:
    """It starts from nothing on a dry bed, and at last takes a part of the water out again."""
    times, flows = [0, 0.5, 1.5, 2, 2.5, 3], [0, 0.007, 0.004, 0, -0.003, 0]
    table = bench.write_table("hydrograph.csv", "time,discharge", times, flows)
    settings = {"openings.0.discharge": None, "openings.0.table": table, "time.end": 3}
    bench.run("validation/banked_inlet.json", settings | {"model.spacing": 0.2 / rows})
    probes = bench.probes()
    volume, expected = probes["mass"] / 1000, integral(times, flows, probes["time"])
    return Outcome(
        [
            Figure(
                "Volume's error over its peak; worst",
                abs(volume - expected).max() / expected.max(),
                0.01,
                form="{:.2%}",
            ),
            miss("Volume at the end", volume[-1], expected[-1], 0.01),
        ],
        [
            Curve(
                ("time, s", "volume, m³"),
                points(probes["time"], volume),
                points(probes["time"][::5], expected[::5]),
            )
        ],
    )
