"""The rules of docs/architecture.md that a program can check."""

import graphlib
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.quick

ROOT = Path(__file__).resolve().parents[2]
SOURCES = sorted((ROOT / "src").rglob("*.[ch]"))
KERNELS = sorted(path for path in (ROOT / "kernels").rglob("*") if path.suffix in (".cl", ".h"))
HOMES = {
    "CL/": "engine/device",
    "cjson/": "io/json",
    "hdf5": "io/hdf5",
    "tiff": "io/tiff",
    "zlib": "base",
    "unicode/": "base",
    "mpi": "engine/comm",
}


def name_of(path):
    """As an include names it."""
    return Path(*path.relative_to(ROOT).parts[1:])


def includes(path):
    return [Path(name) for name in re.findall(r'^#include "(\w+/.*)"', path.read_text(), re.MULTILINE)]


def test_a_folder_includes_only_those_before_it():
    order = re.findall(r"^\| `src/(\w+)`", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    assert set(order) == {name_of(path).parts[0] for path in SOURCES}
    for path in SOURCES + KERNELS:
        own = name_of(path).parts[0]
        allowed = ["api", "cli"] if own == "cli" else order[: order.index(own) + 1]
        for other in includes(path):
            assert other.parts[0] in allowed or str(other) == "engine/abi.h", f"{path} includes {other}"


def test_no_files_include_one_another_in_a_circle():
    """A source and its header count as one."""
    sorter = graphlib.TopologicalSorter()
    for path in SOURCES:
        own = name_of(path).with_suffix("")
        sorter.add(own, *{other.with_suffix("") for other in includes(path)} - {own})
    assert len(list(sorter.static_order())) > 100


def test_the_engine_names_no_physics():
    physics = re.compile(
        r"fluid|water|pressure|boid|agent|viscos|temperature|\bsph\b|\bprey\b", re.IGNORECASE
    )
    engine = [path for path in SOURCES + KERNELS if name_of(path).parts[0] == "engine"]
    assert len(engine) > 50
    assert {str(name_of(path)) for path in engine if physics.search(path.read_text())} == set()


def test_each_library_is_called_from_one_folder():
    for header, home in HOMES.items():
        users = {str(name_of(path).parent) for path in SOURCES if f"#include <{header}" in path.read_text()}
        assert users == {home}


def test_only_the_command_prints_or_exits():
    speaks = re.compile(r"\b(stdout|stderr|printf|puts|exit|abort)\b *[(,)]")
    found = {
        path.parent.name for path in SOURCES if speaks.search(path.read_text().replace("format(printf", ""))
    }
    assert found == {"cli"}


def test_every_key_is_documented():
    manual = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md") if path.name != "reference.md")
    keys = {key for path in SOURCES for key in re.findall(r"NB_KEY\(\w+, (\w+),", path.read_text())} - {
        "member"
    }
    assert len(keys) > 40
    assert {key for key in keys if not re.search(rf"[`.]{key}`", manual)} == set()
