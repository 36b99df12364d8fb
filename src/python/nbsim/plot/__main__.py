"""Makes a movie, pictures or charts of a run or a sweep. It needs no display."""

import argparse
import math
import sys
from dataclasses import fields
from pathlib import Path

import nbsim
from nbsim.commands import exit_code, require
from nbsim.plot.look import Look

EPILOG = """With no option, a run gives FOLDER/movie.gif, and a sweep FOLDER/sweep.png.
The output's ending decides:
.gif or .mp4 for a movie, .png, .jpg, .pdf or .svg for one picture, and none for a folder of frames.
For a sweep, .csv gives the diagram's numbers."""


def parse(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nbsim plot", description=__doc__, epilog=EPILOG, allow_abbrev=False
    )
    add, kind = parser.add_argument, parser.add_mutually_exclusive_group().add_argument
    add("folder", type=Path, metavar="FOLDER", help="the output of a run or a sweep")
    add("--output", type=Path, metavar="FILE", help="where to write")
    kind("--color", "--colour", metavar="ARRAY", help="speed, heading, species, pressure or any other array")
    kind("--heat-map", action="store_true", help="show the heat maps, and not the particles")
    kind("--probes", nargs="*", metavar="NAME", help="chart these probes, or all, against time")
    kind(
        "--sweep", nargs="?", const="", metavar="PROBE", help="the phase diagram of this probe, or the first"
    )
    add("--along", metavar="PATH", help="of a sweep: the control parameter")
    style = parser.add_mutually_exclusive_group().add_argument
    style(
        "--curves",
        dest="style",
        action="store_const",
        const="curves",
        help="of a sweep: a curve for each value of a second parameter",
    )
    style(
        "--map", dest="style", action="store_const", const="map", help="of a sweep: a map over two parameters"
    )
    add(
        "--grid",
        metavar="NAME",
        help="the rule's grid to draw under its agents; by default the first, or '' for none",
    )
    add("--time", type=float, metavar="T", help="of a single picture; by default the last")
    add("--every", type=int, default=1, metavar="N", help="use every Nth snapshot")
    add("--range", type=float, nargs=2, metavar=("LOW", "HIGH"), help="of the colors")
    add("--view", type=float, nargs=2, metavar=("UP", "ROUND"), help="in 3D: the eye, in degrees")
    add("--slice", metavar="AXIS=PLACE", help="in 3D: a cut, such as y=0.3, drawn flat")
    add("--opacity", type=float, metavar="SHARE", help="in 3D: that of the solids, from 0 to 1")
    add("--particles", action="store_true", help="draw plain particles, and no surface, headings or trails")
    add("--trail", type=float, metavar="TIME", help="how far back the agents' trails reach; 0 for none")
    add("--labels", action="store_true", help="mark and name the probes and openings, where they start")
    add("--width", type=int, default=Look.width, metavar="PIXELS", help="default: %(default)s")
    add("--fps", type=float, default=15, help="frames a second; default: %(default)s")
    options = parser.parse_args(words)
    if options.every < 1 or not 0 < options.fps <= 100 or not 200 <= options.width <= 8000:
        parser.error("expected --every of 1 or more, --fps up to 100, and --width from 200 to 8000")
    if options.opacity is not None and not 0 <= options.opacity <= 1:
        parser.error("expected --opacity from 0 to 1")
    if options.trail is not None and not 0 <= options.trail < math.inf:
        parser.error("expected a --trail of 0 or more")
    if not all(map(math.isfinite, [*(options.view or []), *(options.range or [])])):
        parser.error("expected finite numbers for --view and --range")
    if options.range and options.range[0] >= options.range[1]:
        parser.error("expected --range LOW HIGH, with the lower number first")
    return options


def draw(options: argparse.Namespace) -> Path:
    require("a picture", "matplotlib", "tqdm")
    from nbsim.plot import charts, frames, phases, pictures, pooling

    run = nbsim.open(options.folder)
    is_sweep = "sweep" in run.scenario and not run  # nbsim check writes the first state of a member
    if options.sweep is not None or options.along or options.style or is_sweep:
        path = options.output or options.folder / "sweep.png"
        if path.suffix.lower() == ".csv":
            return pooling.save(run, options.sweep, path)
        figure = phases.phase_diagram(run, options.sweep, options.width, options.along, options.style)
        return frames.save_picture(figure, path)
    if options.probes is not None:
        figure = charts.probe_chart(run, options.probes, options.width)
        return frames.save_picture(figure, options.output or options.folder / "probes.png")
    look = Look(**{field.name: getattr(options, field.name) for field in fields(Look)})
    scene = pictures.scene_of(run, look)
    name = ("heat_map" if options.heat_map else "movie" if options.time is None else "picture") + (
        ".gif" if options.time is None else ".png"
    )
    return frames.save(scene, options.output or options.folder / name, options)


def main(words: list[str] | None = None) -> int:
    return exit_code(lambda: draw(parse(words)))


if __name__ == "__main__":
    sys.exit(main())
