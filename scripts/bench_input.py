"""Times input of a usual size and of ten times that, to show that its cost grows linearly."""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Scenario = dict[str, Any]
ROOT = Path(__file__).resolve().parents[1]


def flock(group: Scenario) -> Scenario:
    return {
        "domain": {"min": [0, 0, 0], "max": [100, 100, 100]},
        "model": {"type": "boids", "radius": 1, "cohesion": 0, "alignment": 0, "separation": 0},
        "particles": [group],
        "time": {"steps": 1, "dt": 0.1},
    }


def pool(length: float) -> Scenario:
    return {
        "domain": {"min": [0, 0, 0], "max": [length, 0.5, 1]},
        "model": {"type": "sph", "spacing": 0.01},
        "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [length, 0.5, 0.2]}}],
        "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [length, 0.5, 0.3]}}],
        "time": {"steps": 1},
    }


def listed(count: int, _: Path) -> Scenario:
    return flock({"positions": np.random.default_rng(1).uniform(0, 100, (count, 3)).tolist()})


def table(count: int, folder: Path) -> Scenario:
    np.savetxt(folder / "a.csv", np.random.default_rng(1).uniform(0, 100, (count, 6)), "%.9g", ",")
    return flock({"file": "a.csv"})


def mesh(count: int, folder: Path) -> Scenario:
    """A ring, half in the water."""
    side = round((count / 2) ** 0.5)
    u, v = np.meshgrid(*[2 * np.pi * (np.arange(side + 1) % side) / side] * 2)
    out = 0.15 + 0.05 * np.cos(v)
    grid = np.stack([0.5 + out * np.cos(u), 0.25 + out * np.sin(u), 0.2 + 0.05 * np.sin(v)], axis=-1)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return with_mesh([np.stack(t, axis=2) for t in ((a, b, c), (a, c, d))], folder)


def with_mesh(triangles: list[NDArray[np.float64]], folder: Path) -> Scenario:
    corners = np.concatenate([some.reshape(-1, 3, 3) for some in triangles])
    records = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("extra", "<u2")])
    records["corners"] = corners
    (folder / "a.stl").write_bytes(bytes(80) + np.uint32(len(records)).tobytes() + records.tobytes())
    scenario = pool(1)
    scenario["solids"].append({"shape": {"type": "mesh", "file": "a.stl"}})
    return scenario


def log(count: int, folder: Path) -> Scenario:
    """A floating cylinder as CAD programs export it, lying across the axes."""
    angle = 2 * np.pi * (np.arange(count // 4 + 1) % (count // 4)) / (count // 4)
    near, far = (np.stack([0 * angle + x, np.cos(angle), np.sin(angle)], axis=-1) * 0.05 for x in (-6, 6))
    a, b, c, d = near[:-1], near[1:], far[1:], far[:-1]
    faces = (a, b, c), (a, c, d), (a * [1, 0, 0], b, a), (d * [1, 0, 0], d, c)
    scenario = with_mesh([np.stack(t, axis=1) for t in faces], folder)
    scenario["solids"][-1]["shape"] |= {"rotate": [0, 15, 25], "translate": [0.5, 0.25, 0.2]}
    scenario["solids"][-1] |= {"free": True, "density": 500}
    return scenario


def channel(count: int) -> tuple[Scenario, list[tuple[float, float]]]:
    """In 2D, with room for so many squares of 0.1 m, whose low corners come with it."""
    length = count / 100
    scenario = {
        "domain": {"min": [0, 0], "max": [length, 2]},
        "model": {"type": "sph", "spacing": 0.01},
        "particles": [{"shape": {"type": "box", "min": [0, 0], "max": [length, 1]}}],
        "solids": [{"shape": {"type": "tank", "min": [0, 0], "max": [length, 2]}}],
        "time": {"steps": 1},
    }
    return scenario, [(k // 10 / 10, k % 10 / 10) for k in range(count)]


def discs(count: int, _: Path) -> Scenario:
    scenario, corners = channel(count)
    for x, y in corners:
        scenario["solids"].append(
            {"shape": {"type": "sphere", "center": [x + 0.053, y + 0.051], "radius": 0.03}}
        )
    return scenario


def groups(count: int, _: Path) -> Scenario:
    scenario, corners = channel(count)
    boxes = [{"shape": {"type": "box", "min": [x, y], "max": [x + 0.1, y + 0.1]}} for x, y in corners]
    return scenario | {"particles": boxes}


def probes(count: int, _: Path) -> Scenario:
    items = [{"name": f"p{k}", "type": "pressure", "at": [0.1 * k / count, 0.25, 0.1]} for k in range(count)]
    return pool(0.1) | {"probes": items, "time": {"steps": 50}}


def snapshots(count: int, _: Path) -> Scenario:
    return flock({"count": 10}) | {"time": {"steps": count, "dt": 0.1}, "output": {"every": 1}}


CASES: list[tuple[str, str, int, Callable[[int, Path], Scenario]]] = [
    ("Particles of water", "check", 1_000_000, lambda count, _: pool(count / 100_000)),
    ("Positions in the scenario", "check", 100_000, listed),
    ("Rows of a CSV file", "check", 500_000, table),
    ("Triangles", "check", 100_000, mesh),
    ("Long, thin triangles of a free solid", "check", 20_000, log),
    ("Discs in water", "check", 1_000, discs),
    ("Groups of water", "check", 1_000, groups),
    ("Probes", "run", 1_000, probes),
    ("Snapshots", "run", 2_000, snapshots),
]


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds and megabytes at the peak: the better of two, since the first may compile kernels."""
    timed = ["/usr/bin/time", "-f", "%e %M", *command]
    runs = [subprocess.run(timed, cwd=folder, capture_output=True, text=True, check=True) for _ in range(2)]
    seconds, kibibytes = min(tuple(map(float, run.stderr.split()[-2:])) for run in runs)
    return seconds, kibibytes * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nbsim", default=str(ROOT / "build" / "nbsim"))
    nbsim = parser.parse_args().nbsim
    print(
        "| Input | Command | Usual size | Seconds | MB | Ten times that: time | Memory |\n" + "|---" * 7 + "|"
    )
    for name, action, usual, make in CASES:
        costs = []
        for count in (usual, 10 * usual):
            with tempfile.TemporaryDirectory() as scratch:
                (Path(scratch) / "a.json").write_text(json.dumps(make(count, Path(scratch))))
                costs.append(measure([nbsim, action, "a.json", "--overwrite"], Path(scratch)))
        (seconds, megabytes), (long, large) = costs
        growth = f"{long / seconds:.1f}x | {large / megabytes:.1f}x"
        print(f"| {name} | `{action}` | {usual:,} | {seconds:.2f} | {megabytes:.0f} | {growth} |", flush=True)


if __name__ == "__main__":
    main()
