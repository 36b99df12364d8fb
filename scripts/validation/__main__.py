"""Runs the validation cases, plots them, and writes their tables."""

import argparse
import json
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from subprocess import CalledProcessError

from validation import (
    air,
    bodies,
    elastic,
    exact,
    flows,
    joints,
    lines,
    mud,
    openings,
    published,
    report,
    tension,
    waves,
)
from validation.runs import Bench, Curve, Figure, Outcome

MANUAL = Path(__file__).resolve().parents[2] / "docs/validation.md"


@dataclass
class Case:
    title: str
    run: Callable[[Bench, int], Outcome]
    rows: tuple[int, ...]
    required: int  # The limits are meant to hold from this resolution on.
    resolution: str = "Rows in the depth"


CASES = {
    "still_2d": Case("Still tank, 2D", exact.still_2d, (15, 30, 60), 30),
    "still_3d": Case("Still tank, 3D", exact.still_3d, (15, 30), 30),
    "still_slope": Case("Still tank with a sloping floor", exact.still_slope, (15, 30, 60), 30),
    "poiseuille": Case("Poiseuille flow", exact.poiseuille, (10, 20, 40), 20, "Rows across"),
    "couette": Case("Couette flow round a rod", exact.couette, (10, 20, 40), 20, "Rows across"),
    "taylor_green": Case("Taylor-Green vortex", exact.taylor_green, (25, 50, 100), 50, "Rows across"),
    "cavity_100": Case("Lid-driven cavity, Re 100", published.cavity, (25, 50, 100), 50, "Rows across"),
    "cavity_1000": Case("Lid-driven cavity, Re 1000", published.cavity_1000, (100, 200), 200, "Rows across"),
    "cylinder": Case(
        "A cylinder in a channel, Re 100", published.cylinder, (10, 20, 40), 20, "Rows across it"
    ),
    "dam_break_front": Case(
        "Dam-break front", published.dam_break_front, (25, 50, 100), 25, "Rows in the width a"
    ),
    "splash": Case("Volume after a splash", flows.splash, (20, 40), 20),
    "spheric_2": Case("SPHERIC test 2", published.spheric_2, (25, 50, 100), 50, "Rows in 1 m"),
    "spheric_10": Case("SPHERIC test 10", published.spheric_10, (16, 31, 47), 31),
    "buoyancy": Case("Buoyancy", bodies.buoyancy, (5, 10, 20), 10, "Rows in 0.1 m"),
    "tumbling": Case("A tumbling body", bodies.tumbling, (5, 10), 5, "Rows in 0.1 m"),
    "slope": Case("A block on a slope of 30°", bodies.slope, (5, 10), 5, "Rows in 0.1 m"),
    "spring": Case("A mass on a spring", bodies.spring, (5, 10), 5, "Rows in 0.1 m"),
    "moored_buoy": Case("A moored buoy", bodies.moored_buoy, (5, 10, 20), 10, "Rows in 0.1 m"),
    "catenary": Case("Lines at rest", lines.at_rest, (10, 20), 10),
    "driven_chain": Case("A chain with a driven fairlead", lines.driven_chain, (10, 20), 10),
    "hinged_bar": Case("A hinged bar", joints.hinged_bar, (5, 10), 5, "Rows in 0.1 m"),
    "jointed_chain": Case(
        "A chain of bodies, against MuJoCo", joints.jointed_chain, (5, 10), 5, "Rows in 0.1 m"
    ),
    "hinged_flap": Case("A flap on the bed", joints.hinged_flap, (5, 10, 20), 10, "Rows in 0.1 m"),
    "shear_wave": Case(
        "A shear wave in a bonded body", bodies.shear_wave, (20, 40, 80), 40, "Rows in a wavelength"
    ),
    "cantilever": Case("An elastic cantilever", elastic.cantilever, (5, 10, 20), 10, "Rows across it"),
    "loaded_plate": Case("Water on an elastic plate", elastic.loaded_plate, (2, 4, 8), 4, "Rows across it"),
    "elastic_gate": Case("An elastic gate", elastic.elastic_gate, (2, 4, 8), 4, "Rows across it"),
    "standing_wave": Case("A standing wave", flows.standing_wave, (15, 20, 40), 20),
    "piston_waves": Case(
        "Waves from a piston", flows.piston_waves, (3, 5, 8), 5, "Rows in the wave's height"
    ),
    "absorption": Case("Absorbing paddles", waves.absorption, (3, 5), 5, "Rows in the wave's height"),
    "long_test": Case("200 waves against a wall", waves.long_test, (5,), 5, "Rows in the wave's height"),
    "second_order": Case("Second-order waves", waves.second_order, (3, 5, 8), 5, "Rows in the wave's height"),
    "solitary": Case("Solitary waves", waves.solitary, (15, 25, 40), 25),
    "focused": Case("Focused groups", waves.focused, (15, 25, 40), 25),
    "overtopping": Case(
        "Overtopping of a dike", waves.overtopping, (4, 6, 10), 6, "Rows in the significant height"
    ),
    "flume": Case("The CIEMito flume", published.flume, (15, 30), 30),
    "open_channel": Case("An open channel, laminar", flows.open_channel, (10, 20, 40), 20),
    "reflection": Case("Waves that a level opening reflects", openings.reflection, (10, 20), 10),
    "seiche": Case("A seiche behind a level opening", openings.seiche, (10, 20), 10),
    "tide": Case("A tide in a basin", openings.tide, (10, 20), 10),
    "still_pool": Case("Still water between two level openings", openings.still_pool, (10, 20), 10),
    "steady_river": Case("A river's level at its outlet", openings.steady_river, (10, 20), 10),
    "hydrograph": Case(
        "A hydrograph over a sloping bed, 3D", openings.hydrograph, (12, 24), 24, "Rows across"
    ),
    "sealed_air": Case("Air in a sealed box", air.sealed_air, (8, 16, 32), 8),
    "air_cushion": Case(
        "A slug of water on a cushion of air", air.air_cushion, (8, 16, 32), 8, "Rows across"
    ),
    "trapped_air": Case("A dam break in air", air.trapped_air, (15, 30, 45), 15),
    "rough_channel": Case("A rough channel", flows.rough_channel, (10, 20, 40), 20, "Rows across"),
    "river": Case("A river on a rough bed", flows.river, (10, 20, 40), 10),
    "mud_channel": Case("Mud in a channel", mud.channel, (10, 20, 40), 20, "Rows across"),
    "mud_pipe": Case("Mud in a pipe, 3D", mud.pipe, (10, 20, 40), 20, "Rows across"),
    "mud_slope": Case("Mud on a slope", mud.slope, (10, 20, 40), 40),
    "mud_heap": Case("A heap of mud", mud.heap, (8, 16, 32), 16, "Rows in the block's height"),
    "syrup": Case("Very viscous flows", mud.syrup, (10, 20, 40), 20, "Rows across"),
    "drop": Case("A drop", tension.drop, (10, 20, 40), 10, "Rows in the radius"),
    "drop_3d": Case("A drop, 3D", tension.drop_3d, (8, 12, 16), 12, "Rows in the radius"),
    "sessile_drop": Case("A sessile drop", tension.sessile_drop, (12, 16, 32), 16, "Rows in the radius"),
    "sessile_drop_3d": Case(
        "A sessile drop, 3D", tension.sessile_drop_3d, (8, 12, 16), 12, "Rows in the radius"
    ),
    "capillary_rise": Case("Capillary rise", tension.capillary_rise, (8, 12, 16), 8, "Rows in the gap"),
    "rising_bubble": Case("A rising bubble", tension.rising_bubble, (32, 64, 128), 32, "Rows across"),
    "conduction": Case("Conduction from a hot wall", flows.conduction, (20, 40, 80), 40, "Rows across"),
    "heated_cavity": Case(
        "A cavity heated from one side", flows.heated_cavity, (25, 50, 100), 50, "Rows across"
    ),
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/validate.sh", description=__doc__)
    parser.add_argument(
        "cases", nargs="*", metavar="CASE[:ROWS]", help=f"by default all of: {', '.join(CASES)}"
    )
    parser.add_argument("--data", type=Path, help="the folder of published data; see docs/validation.md")
    parser.add_argument("--output", type=Path, default=Path("out/validation"), help="default: %(default)s")
    parser.add_argument("--nbsim", type=Path, default=Path("build/nbsim"), help="default: %(default)s")
    parser.add_argument("--coarse", action="store_true", help="leave out each case's finest resolution")
    parser.add_argument("--keep", action="store_true", help="reuse results that are in the output folder")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--no-plots", action="store_true")
    parser.add_argument(
        "--update-manual", action="store_true", help="write the figures into docs/validation.md; needs --data"
    )
    options = parser.parse_args()
    for word in options.cases:
        if word.partition(":")[0] not in CASES or not (word.partition(":")[2] or "1").isdigit():
            parser.error(
                f"there is no case {word}; expected CASE or CASE:ROWS, with one of {', '.join(CASES)}"
            )
    if options.data and not options.data.is_dir():
        parser.error(f"--data: there is no folder {options.data}")
    if options.update_manual and not options.data:
        parser.error(
            "--update-manual needs --data, since the manual's figures are against the published data"
        )
    return options


def measure(options: argparse.Namespace, name: str, rows: int) -> Outcome | None:
    saved = options.output / f"{name}_{rows}.json"
    if not (options.keep and saved.exists()):
        try:
            outcome = CASES[name].run(
                Bench(options.nbsim.resolve(), options.output / f"{name}_{rows}", options.data), rows
            )
        except FileNotFoundError as missing:
            print(f"skipped {name}: {missing}", file=sys.stderr)
            return None
        except CalledProcessError:
            return Outcome([Figure("The run failed", 1, 0, form="{:.0f}")])
        saved.write_text(json.dumps(asdict(outcome), default=float))
        print(f"ran {name} with {rows} rows", file=sys.stderr)
    parts = json.loads(saved.read_text())
    return Outcome(
        [Figure(**figure) for figure in parts["figures"]], [Curve(**curve) for curve in parts["curves"]]
    )


def main() -> int:
    options = parse()
    wanted = []
    for name, _, given in (word.partition(":") for word in options.cases or CASES):
        wanted += [
            (name, rows)
            for rows in ([int(given)] if given else CASES[name].rows[: -1 if options.coarse else None])
        ]
    results: dict[str, report.Results] = {}
    with ThreadPoolExecutor(options.jobs) as pool:
        for (name, rows), outcome in zip(
            wanted, pool.map(lambda run: measure(options, *run), wanted), strict=True
        ):
            if outcome:
                results.setdefault(name, {})[rows] = outcome

    tables = "\n".join(
        report.table(CASES[name].title, CASES[name].resolution, found) for name, found in results.items()
    )
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "tables.md").write_text(tables)
    print(tables)
    for name, found in results.items():
        if options.update_manual:
            MANUAL.write_text(report.updated(MANUAL.read_text(), CASES[name].title, found))
        if not options.no_plots:
            report.plot(CASES[name].title, found, options.output / f"{name}.png")
    judged = [
        o for name, found in results.items() for rows, o in found.items() if rows >= CASES[name].required
    ]
    return 0 if results and all(figure.passes for outcome in judged for figure in outcome.figures) else 1


if __name__ == "__main__":
    sys.exit(main())
