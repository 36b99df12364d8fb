"""What it takes to repeat a run: the program, the command and the files that it read."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from nbsim.commands import with_progress
from nbsim.input_files import InputFile, State, contents_of, named_files
from nbsim.report.runs import Run
from nbsim.report.words import DASH, Table, duration, figure, listed

MOST_RULE_BYTES = 1 << 20


def included_files(rule: Path) -> list[Path]:
    """A file is looked for beside the one that names it, and then beside the rule."""
    found = [rule.resolve()]
    for path in found:
        contents = contents_of(path)
        text = path.read_text(errors="replace") if contents and contents.size <= MOST_RULE_BYTES else ""
        for name in re.findall(r'^\s*#\s*include\s*"([^"\0\n]+)"', text, re.MULTILINE):
            places = [(folder / name).resolve() for folder in (path.parent, rule.parent)]
            found += [place for place in places if contents_of(place) and place not in found][:1]
    return found[1:]


def inputs_of(run: Run) -> list[InputFile]:
    paths = list(named_files(run.scenario))
    paths += included_files(run.inputs.find(Path(run.model["file"])).path) if "file" in run.model else []
    return [run.inputs.find(path) for path in with_progress(dict.fromkeys(paths), "checksums")]


def input_table(files: list[InputFile]) -> Table:
    rows = [
        [
            str(it.path),
            *([f"{it.contents.size:,}", it.contents.sha256] if it.contents else [DASH, DASH]),
            it.state.value,
        ]
        for it in files
    ]
    return Table(["File", "Bytes", "SHA-256 now", "State"], rows, range(1, 2))


def measured_table(paths: list[Path]) -> Table:
    found = {path.name: contents_of(path) for path in paths}
    rows = [[name, f"{it.size:,}", it.sha256] for name, it in found.items() if it]
    return Table(["Measurements", "Bytes", "SHA-256"], rows, range(1, 2))


def command_for(run: Run) -> str:
    ranks = run.summary.get("ranks", 1)
    launcher = ["mpirun", "-n", str(ranks)] if ranks > 1 else []
    return shlex.join([*launcher, "nbsim", "run", "scenario.json", "--output", f"./{run.folder.name}_again"])


def provenance(run: Run) -> list[tuple[str, str]]:
    summary, unknown = run.summary, "Not recorded"
    version = summary.get("nbsim_version") or run.record.version
    facts = [
        ("nbsim version", version or unknown),
        ("Device", summary.get("device") or run.record.device or unknown),
        ("MPI ranks", str(summary.get("ranks", unknown))),
        ("Seed", "Swept" if "seed" in run.scenario.get("sweep", {}) else str(run.scenario.get("seed", 1))),
    ]
    if "step_seconds" in summary:
        facts.append(("Time spent stepping", duration(summary["step_seconds"])))
        facts.append(("Device memory", figure(summary.get("device_bytes", 0) / 1e6, "MB", 3)))
    return [*facts, ("Folder", str(run.folder))]


@dataclass
class Recipe:
    facts: list[tuple[str, str]]
    command: str
    files: Table
    scenario: str
    doubts: list[str]  # for the top of the page


def recipe_for(run: Run) -> Recipe:
    text = (run.folder / "scenario.json").read_text("utf-8-sig", "replace")
    files = inputs_of(run)
    changed = listed(it.path.name for it in files if it.state is State.CHANGED)
    doubts = [f"The results are not of these files as they are now, which changed after the run: {changed}."]
    return Recipe(provenance(run), command_for(run), input_table(files), text, doubts if changed else [])
