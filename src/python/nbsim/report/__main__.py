"""Writes one HTML page about a run or a sweep, or compares runs. The page needs no network."""

import argparse
import sys
from pathlib import Path

from nbsim import BadInput
from nbsim.commands import check_replaceable, exit_code, require

MOST_RUNS = 12

EPILOG = """Several runs are overlaid. If they differ only in model.spacing, three or more give the order of
convergence and the remaining error. A measured column goes with the probe of its name, or with the one that
--match gives it, as in --match 'impact=P1' or --match 'gauge=H2 [mm] + 0.3'."""


def parse(words: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nbsim report", description=__doc__, epilog=EPILOG, allow_abbrev=False
    )
    add = parser.add_argument
    add("folders", type=Path, nargs="+", metavar="FOLDER", help="the output of a run or a sweep")
    add("--output", type=Path, metavar="FILE", help="by default report.html in the first folder")
    add("--title", metavar="TEXT", help="by default the scenario's description")
    add(
        "--measured",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a CSV file of measurements over time, to draw over the probes; may be repeated",
    )
    add(
        "--match",
        action="append",
        default=[],
        metavar="PROBE=COLUMN",
        help="the measured column, by name or number, that goes with a probe or with time; may be repeated",
    )
    add("--pictures", type=int, default=4, metavar="N", help="how many, from 0 to 24; default: %(default)s")
    add("--overwrite", action="store_true", help="replace a file that this command did not write")
    options = parser.parse_args(words)
    if not 0 <= options.pictures <= 24:
        parser.error("expected --pictures from 0 to 24")
    if options.match and not options.measured:
        parser.error("--match needs a file; name it with --measured")
    if len(options.folders) > MOST_RUNS:
        parser.error(f"there is room for {MOST_RUNS} runs in one report; name fewer folders")
    return options


def report(options: argparse.Namespace) -> Path:
    path: Path = options.output or options.folders[0] / "report.html"
    # This also keeps it from replacing a file of the run, or the measurements.
    if path.suffix.lower() not in (".html", ".htm"):
        raise BadInput(f"--output is '{path}'; expected a file whose name ends in .html")
    check_replaceable(path, "nbsim report", options.overwrite)
    require("a report", "jinja2", "plotly", "matplotlib", "tqdm")
    from nbsim.report import page

    return page.write(options, path)


def main(words: list[str] | None = None) -> int:
    return exit_code(lambda: report(parse(words)))


if __name__ == "__main__":
    sys.exit(main())
