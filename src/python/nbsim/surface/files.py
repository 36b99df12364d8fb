"""Which files the command writes, and which it must leave alone."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nbsim.commands import check_replaceable, remove_earlier, whole
from nbsim.input_files import named_files
from nbsim.library import BadInput, WriteFailed
from nbsim.results import Results, Snapshot
from nbsim.surface import formats

LONGEST_NAME = 40  # characters, of up to 4 bytes each


@dataclass
class Part:
    """The water, a solid or a line. One that never changes has one file for all times."""

    stem: Path
    changes: bool


def part_name(kind: str, index: int, keys: Any) -> str:
    """The index keeps apart names that differ only in case or in punctuation."""
    words = re.findall(r"[\w-]+", keys.get("name", "")[:LONGEST_NAME])
    return "_".join([kind, str(index), *words])


class Layout:
    def __init__(self, output: Path, is_series: bool) -> None:
        self.is_collection = output.suffix.lower() == ".pvd"
        self.output, self.is_series = output, is_series or self.is_collection
        self.suffix = ".vtp" if self.is_collection else output.suffix
        if self.suffix.lower() not in formats.FORMATS:
            raise BadInput(f"--output is '{output}'; its name must end in .stl, .ply, .vtp or .pvd")
        self.encode = formats.FORMATS[self.suffix.lower()]
        self.water = Part(output.with_suffix(""), True)
        self.folder = output.with_name(f"{output.stem}_solids")

    def solids(self, scenario: Any) -> list[Part]:
        """And then the lines."""
        return [
            Part(
                self.folder / part_name(kind, index, keys),
                kind == "line" or any(keys.get(key) for key in ("motion", "free", "elastic")),
            )
            for kind in ("solid", "line")
            for index, keys in enumerate(scenario.get(f"{kind}s", []))
        ]

    def path(self, part: Part, snapshot: Snapshot) -> Path:
        number = snapshot.path.stem.removeprefix("particles") if self.is_series and part.changes else ""
        return Path(f"{part.stem}{number}{self.suffix}")

    def indexes(self, parts: Sequence[Part], snapshots: Sequence[Snapshot]) -> dict[Path, bytes]:
        """The files that list a series' times, with their contents. The water's is first."""
        if not self.is_series:
            return {}
        if self.is_collection:
            groups = {
                self.output: [part for part in parts if part is self.water],
                Path(f"{self.folder}.pvd"): [part for part in parts if part is not self.water],
            }
        else:
            groups = {Path(f"{part.stem}{self.suffix}.series"): [part] for part in parts if part.changes}
        encode = formats.pvd if self.is_collection else formats.series
        return {path: encode(self._listing(path, own, snapshots)) for path, own in groups.items() if own}

    def remove_earlier(self, kept: Collection[Path], of_water: bool, of_solids: bool) -> None:
        ending = r"_\d{6,}" + re.escape(self.suffix)
        if of_water:
            remove_earlier(self.output.parent, re.escape(self.water.stem.name) + ending, formats.MARK, kept)
        if of_solids:
            remove_earlier(self.folder, r"(solid|line)_\d.*" + ending, formats.MARK, kept)

    def _listing(self, index: Path, parts: Sequence[Part], snapshots: Sequence[Snapshot]) -> formats.Listing:
        return [
            (
                one.time,
                {part.stem.name: str(self.path(part, one).relative_to(index.parent)) for part in parts},
            )
            for one in snapshots
        ]


def check_free(paths: Sequence[Path], run: Results, overwrite: bool) -> None:
    """Before anything is written."""
    inputs = [place for path in set(named_files(run.scenario)) for place in (path, run.folder / path.name)]
    for path in filter(Path.exists, paths):
        if any(each.exists() and path.samefile(each) for each in inputs):
            raise BadInput(f"'{path}' is an input of this run, and is never replaced; give another --output")
        check_replaceable(path, formats.MARK, overwrite)


def write(path: Path, contents: bytes) -> None:
    try:
        with whole(path) as partial:
            partial.write_bytes(contents)
    except OSError as error:
        raise WriteFailed(f"cannot write '{path}': {error.strerror}") from error
