"""Writes the water's closed surface, and the solids and lines in their poses, as meshes."""

import argparse
import sys
from pathlib import Path

from nbsim.commands import exit_code
from nbsim.surface import require_packages

EPILOG = """With no option it writes FOLDER/surface/water.pvd, a series of all times for ParaView.
The output's ending decides the format: .stl, .ply or .vtp for one time, by default the last, or .pvd for all.
That file has the water alone. The solids and lines go into a folder beside it, whose name ends in _solids."""


def time_or_all(word: str) -> float | None:
    return None if word == "all" else float(word)


def parse(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nbsim surface", description=__doc__, epilog=EPILOG, allow_abbrev=False
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER", help="the output of a run")
    add("--output", type=Path, metavar="FILE", help="where to write")
    add("--time", metavar="T", help="use the snapshot nearest to T seconds; or 'all', for numbered files")
    add("--every", type=int, default=1, metavar="N", help="of all times: use every Nth snapshot")
    add("--only", choices=("water", "solids"), help="write only the water, or only the solids and lines")
    add("--group", action="append", metavar="NAME", help="enclose this group of particles, not all liquids")
    add(
        "--values",
        nargs="*",
        default=["speed", "pressure"],
        metavar="ARRAY",
        help="the arrays to put on the water; by default speed and pressure",
    )
    add("--origin", type=float, nargs=3, metavar=("X", "Y", "Z"), help="measure coordinates from this point")
    add("--overwrite", action="store_true", help="replace files that this command did not write")
    options = parser.parse_args(words)
    is_all = options.time in (None, "all")
    options.output = options.output or options.folder / "surface" / ("water.pvd" if is_all else "water.stl")
    default = "all" if options.output.suffix.lower() == ".pvd" else "inf"
    try:
        options.time = time_or_all(default if options.time is None else options.time)
    except ValueError:
        parser.error(f"--time is {options.time!r}; expected a number of seconds, or all")
    if options.every < 1 or (options.every > 1 and options.time is not None):
        parser.error("expected --every of 1 or more, and only with --time all or a .pvd file")
    if not all(abs(value) < 1e15 for value in options.origin or []):
        parser.error("expected --origin to be three finite numbers")
    return options


def export(options: argparse.Namespace) -> Path:
    require_packages()
    from nbsim.surface.export import Export

    return Export(options).write()


def main(words: list[str] | None = None) -> int:
    return exit_code(lambda: export(parse(words)))


if __name__ == "__main__":
    sys.exit(main())
