"""The rules of docs/architecture.md that a program can check."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = sorted((ROOT / "src").glob("*/*.[ch]"))
HOMES = {"CL/": "gpu", "cjson/": "json", "hdf5": "h5", "zlib": "base", "mpi": "comm"}


def floors():
    rows = re.findall(r"^\| (\d+) \| `src/(\w+)`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return {folder: int(floor) for floor, folder in rows}


def may_include(folder, other, floor):
    if other == folder or other == "api":
        return True
    return folder != "cli" and (other == "engine" or floor[other] < floor[folder])


def test_a_folder_includes_only_lower_floors():
    floor = floors()
    assert set(floor) == {path.parent.name for path in SOURCES}
    for path in SOURCES:
        for other in re.findall(r'#include "(\w+)/', path.read_text()):
            assert may_include(path.parent.name, other, floor), f"{path} includes {other}"


def test_each_library_is_called_from_one_folder():
    for header, home in HOMES.items():
        assert {path.parent.name for path in SOURCES if f"#include <{header}" in path.read_text()} == {home}


def test_only_the_command_prints_or_exits():
    speaks = re.compile(r"\b(stdout|stderr|printf|puts|exit|abort)\b *[(,)]")
    found = {
        path.parent.name for path in SOURCES if speaks.search(path.read_text().replace("format(printf", ""))
    }
    assert found == {"cli"}


def test_every_key_is_documented():
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md") if path.name != "reference.md")
    keys = {key for path in SOURCES for key in re.findall(r"\{NB_KEY\(\w+, (\w+),", path.read_text())}
    assert len(keys) > 40
    assert {key for key in keys if not re.search(rf"[`.]{key}`", manual)} == set()
