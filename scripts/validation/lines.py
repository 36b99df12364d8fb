"""Mooring lines, against the elastic catenary and MoorDyn."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from validation.catenary import Catenary
from validation.runs import CONFIGS, Array, Bench, Curve, Figure, Outcome, miss, points

G = 9.81
CONFIG = "validation/chain.json"
CHAIN = json.loads((CONFIGS / CONFIG).read_text())["lines"][0]
DEPTH, DENSITY = 50, 1025

# The amplitude along x and up, in m, and the period, in s; and whether there is water.
MOTIONS = {
    "Surge of 1 m in 10 s": ([1, 0], 10, True),
    "Surge of 2 m in 6 s, which snaps it": ([2, 0], 6, True),
    "Heave of 3 m in 8 s": ([0, -3], 8, True),
    "Surge of 1 m in 10 s, in air": ([1, 0], 10, False),
}
PERIODS = 4


def weight_in_water(line: dict[str, Any]) -> float:
    return float(G * (line["mass_per_length"] - DENSITY * np.pi / 4 * line["diameter"] ** 2))


def at_rest(bench: Bench, rows: int) -> Outcome:
    rope = {"mass_per_length": 60, "axial_stiffness": 1e7}
    changes: dict[str, dict[str, Any]] = {
        "Chain, partly on the bed": {},
        "Chain, clear of the bed": {"length": 403.5},
        "Chain, taut": {"length": 402},
        "Chain, slack and heaped": {"to": [300, 0], "length": 200},
        "Rope, upright and taut": rope | {"to": [400, 0], "length": 49.9},
        "Rope, 14% of its weight in water": rope | {"to": [300, 0], "length": 125},
        "Rope, buoyant": rope | {"mass_per_length": 30, "at": [400, 10], "to": [300, 0], "length": 115},
    }
    lines = [CHAIN | change | {"name": f"line{k}"} for k, change in enumerate(changes.values())]
    probes = [{"name": line["name"], "type": "tension", "line": line["name"]} for line in lines]
    crane = {"solids.1.shape.max": [410, 320]}
    bench.run(CONFIG, {"model.spacing": DEPTH / rows, "lines": lines, "probes": probes} | crane)
    figures, read = [], bench.probes()
    for title, line in zip(changes, lines, strict=True):
        weight = weight_in_water(line)
        span, rise = np.subtract(line["at"], line["to"])
        catenary = Catenary(line["length"], abs(weight), line["axial_stiffness"], has_bed=weight > 0)
        expected, tension = catenary.tension(span, np.sign(weight) * rise), read[line["name"]]
        figures.append(miss(f"{title}: at the start", tension[0], expected, 0.01))
        figures.append(miss(f"{title}: mean of 20 s", tension.mean(), expected, 0.01))
    return Outcome(figures, [Curve(("time, s", "tension, N"), points(read["time"], read["line0"]))])


def drive(bench: Bench, rows: int, amplitude: list[int], period: float, is_wet: bool) -> tuple[Array, Array]:
    """The fairlead starts from rest, at one end of its stroke."""
    motion = {"type": "oscillating", "amplitude": amplitude, "period": period, "phase": -90}
    settings = {"model.spacing": DEPTH / rows, "solids.1.motion": motion, "time.end": PERIODS * period}
    bench.run(CONFIG, settings | ({} if is_wet else {"particles": []}))
    return bench.probes()["time"], bench.probes()["chain"]


def drive_in_moordyn(bench: Bench, amplitude: list[int], period: float, is_wet: bool) -> Array:
    case, table = bench.folder / "moordyn.json", bench.folder / "moordyn.csv"
    motion = {"amplitude": amplitude, "period": period, "end": PERIODS * period}
    case.write_text(json.dumps(CHAIN | motion | {"density": DENSITY if is_wet else 1e-6}))
    program = Path(__file__).with_name("with_moordyn.py")
    subprocess.run([sys.executable, program, case, table], check=True, stdout=subprocess.DEVNULL)
    return np.loadtxt(table, delimiter=",").T


def driven_chain(bench: Bench, rows: int) -> Outcome:
    figures, curves = [], []
    for title, (amplitude, period, is_wet) in MOTIONS.items():
        time, tension = drive(bench, rows, amplitude, period, is_wet)
        theirs = np.interp(time, *drive_in_moordyn(bench, amplitude, period, is_wet))
        own, other = tension[time > period], theirs[time > period]
        figures += [
            miss(f"{title}: peak", own.max(), other.max(), 0.1),
            miss(f"{title}: range", np.ptp(own), np.ptp(other), 0.1),
            Figure(
                f"{title}: RMS difference, over the range",
                float(np.sqrt(np.mean((own - other) ** 2)) / np.ptp(other)),
                0.1,
            ),
        ]
        curves.append(Curve(("time, s", "tension, N"), points(time, tension), points(time, theirs)))
    return Outcome(figures, curves)
