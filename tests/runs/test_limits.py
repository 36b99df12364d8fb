"""Input past a limit is refused before it costs much, and names stay text."""

import csv
import json
import os
import struct
import subprocess

import h5py
import numpy as np
import pytest
from harness import COMMAND, as_options, example, water


def sparse(path, size, start=b""):
    path.write_bytes(start)
    os.truncate(path, size)
    return path.name


def stl(folder, claimed, stored):
    name = sparse(folder / "a.stl", 84 + 50 * stored, b"solid".ljust(80) + struct.pack("<I", claimed))
    return f'solids.1={{"shape": {{"type": "mesh", "file": "{name}"}}}}'


def points(folder, size, start):
    return f'particles.0={{"file": "{sparse(folder / "a.csv", size, start)}"}}'


def with_items(key, item, count):
    return json.dumps(example("still_tank") | {key: [item] * count})


FILL = 'particles.0.shape={"type": "fill", "from": [0.1, 0.1, 0.1], "level": 0.3}'
POLYGON = {"shape": {"type": "polygon", "points": [[0, 0]] * 10_001}}

# Each gives a scenario's text, or settings for dam_break_3d.
PAST_LIMITS = {
    "spacing": (lambda _: ["model.spacing=1e-9"], 3, "bytes) of device memory"),
    "fill": (lambda _: [FILL, "model.spacing=0.0003"], 3, "bytes) of device memory"),
    "snapshots": (lambda _: ["output.interval=1e-9"], 2, "the limit is 10000000"),
    "claimed triangles": (lambda folder: [stl(folder, 4 * 10**9, 2)], 2, "of the 4000000000"),
    "triangles": (lambda folder: [stl(folder, 10**8, 10**8)], 2, "the limit is 50000000 triangles"),
    "table": (lambda folder: [points(folder, 5 << 30, b"x,y,z\n")], 2, "is 4 GiB"),
    "columns": (lambda folder: [points(folder, 4000, b"1," * 2000)], 2, "the limit is 1024"),
    "endless file": (lambda _: ['particles.0={"file": "/dev/zero"}'], 2, "is not text"),
    "scenario": (lambda _: " " * (65 << 20), 2, "is 64 MiB"),
    "nesting": (lambda _: '{"a":' + "[" * 10**6, 2, "the limit is 32 levels"),
    "probes": (lambda _: with_items("probes", {"name": "a", "type": "mass"}, 10**6), 2, "the limit is 16384"),
    "polygon": (lambda _: with_items("solids", POLYGON, 1), 2, "at most 10000"),
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_a_refusal_takes_little_memory(nbsim, limit):
    make, code, expected = PAST_LIMITS[limit]
    made = make(nbsim.folder)
    path = nbsim.write(example("dam_break_3d"))
    if isinstance(made, str):
        path.write_text(made)
    # Through time, since a child's peak starts as that of the process it was forked from.
    command = [
        "/usr/bin/time",
        "-f",
        "\n%M",
        COMMAND,
        "run",
        path,
        *as_options(made if isinstance(made, list) else []),
    ]
    done = subprocess.run(command, cwd=nbsim.folder, capture_output=True, text=True, check=False, timeout=60)
    assert done.returncode == code
    assert expected in done.stderr
    assert int(done.stderr.split()[-1]) < 100e6 / 1024
    assert not (nbsim.folder / "out").exists()


NAMES = ["../../up", "/tmp/a", 'a,"b"', "a;b", "%s%n", "*/ }; #error", "é 水", "$(touch x)", "x" * 5000]


@pytest.mark.quick
@pytest.mark.sanitized
def test_names_stay_text(nbsim):
    scenario = water([([0, 0], [0.05, 0.05])], [0.3, 0.2], end=0.002)
    plain = nbsim.run(scenario | {"probes": [{"name": "a", "type": "force", "solid": "tank"}]})
    scenario["particles"][0]["name"] = scenario["solids"][0]["name"] = tank = "\x1b[2J\n" + "".join(NAMES)
    scenario["probes"] = [{"name": name, "type": "force", "solid": tank} for name in NAMES]
    named = nbsim.run(scenario)
    assert np.array_equal(named.last.position, plain.last.position)
    with h5py.File(named.files[-1]) as file:
        assert file["groups/names"][:].tobytes() == tank.encode() + b"\0"
    assert sorted(os.listdir(named.folder)) == sorted(os.listdir(plain.folder))
    assert {path.name for path in nbsim.folder.iterdir()} == {"case1.json", "run2", "case3.json", "run4"}
    header, *rows = csv.reader((named.folder / "probes.csv").read_text().splitlines())
    assert header == ["time"] + [f"{name}_{axis}" for name in NAMES for axis in "xy"]
    assert {len(row) for row in rows} == {len(header)}
    assert json.loads((named.folder / "scenario.json").read_text())["solids"][0]["name"] == tank
    assert "\x1b" not in nbsim("check", nbsim.write(scenario)).out


@pytest.mark.quick
@pytest.mark.parametrize("name", ["=1+1", "+a", "-a", "@a", "\ta", " =a", "a\r=1", "a;=1", 'a;"@b'])
def test_a_name_cannot_become_a_formula(nbsim, name):
    scenario = example("still_tank")
    assert "cannot head a column" in nbsim.refuses(scenario | {"probes": [{"name": name, "type": "mass"}]})
