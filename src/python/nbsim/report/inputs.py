"""What it takes to repeat a run: the program, the command and the files that it read."""

import hashlib
import re
import shlex
import zlib
from dataclasses import dataclass
from pathlib import Path

from nbsim.commands import with_progress
from nbsim.report.runs import Run
from nbsim.report.words import DASH, Table, duration, figure
from nbsim.resolved import named_files

MOST_RULE_BYTES = 1 << 20


@dataclass(frozen=True)
class Contents:
    size: int
    crc32: int
    sha256: str


def contents_of(path: Path) -> Contents | None:
    size, crc32, sha256 = 0, 0, hashlib.sha256()
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                size, crc32 = size + len(block), zlib.crc32(block, crc32)
                sha256.update(block)
    except OSError:
        return None
    return Contents(size, crc32, sha256.hexdigest())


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


def input_table(run: Run) -> Table:
    paths = list(named_files(run.scenario))
    paths += included_files(Path(run.model["file"])) if "file" in run.model else []
    rows, recorded = [], run.record.inputs
    for path in with_progress(dict.fromkeys(paths), "checksums"):
        contents = contents_of(path)
        if not contents:
            rows.append([str(path), DASH, DASH, "It is not there, or cannot be read"])
            continue
        if recorded is not None:
            is_same = (contents.size, contents.crc32) in recorded
            state = "As the run read it" if is_same else "CHANGED since the run"
        elif path.stat().st_mtime > (run.folder / "scenario.json").stat().st_mtime:
            state = "Saved after the run began, so it may have changed"
        else:
            state = "Last saved before the run"
        rows.append([str(path), f"{contents.size:,}", contents.sha256, state])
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


def recipe_for(run: Run) -> Recipe:
    text = (run.folder / "scenario.json").read_text("utf-8-sig", "replace")
    return Recipe(provenance(run), command_for(run), input_table(run), text)
