"""Times `nbsim surface` on a million particles in several forms, each in a process of its own.

Run it from a checkout that has been built: .venv/bin/python scripts/bench_surface.py [CASE ...]"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[1]
SPACING = 0.01
RANDOM = np.random.default_rng(1)


def block(*sides: int) -> Array:
    """In spacings, and as disordered as water that has flowed."""
    lattice = np.indices(sides).reshape(len(sides), -1).T + 0.5
    return np.asarray(lattice + RANDOM.uniform(-0.15, 0.15, lattice.shape))


def waves() -> Array:
    places = block(200, 100, 50)
    places[:, 2] += 5 * np.sin(places[:, 0] / 15) * places[:, 2] / 50
    return places


def spray() -> Array:
    """A tenth is strewn over a hundred meters, singly and in clumps."""
    clumps = RANDOM.uniform(10, 1e4, (5000, 1, 3)) + block(2, 2, 2)
    return np.vstack([block(200, 100, 45), RANDOM.uniform(0, 1e4, (60_000, 3)), clumps.reshape(-1, 3)])


CASES: dict[str, Callable[[], Array]] = {
    "waves": waves,
    "spray": spray,
    "shallow": lambda: block(500, 500, 4),
    "2d": lambda: block(2000, 500),
}


def write_run(folder: Path, positions: Array) -> None:
    low, high = [0] * positions.shape[1], (positions.max(axis=0) + SPACING / 2).tolist()
    high[-1] += 1
    scenario = {
        "domain": {"min": low, "max": high, "boundary": "remove"},
        "model": {"type": "sph", "spacing": SPACING, "smoothing": 1.5, "density": 1000},
        "particles": [{}],
        "solids": [{"shape": {"type": "tank", "min": low, "max": high}}],
    }
    (folder / "scenario.json").write_text(json.dumps(scenario))
    with h5py.File(folder / "particles_000000.hdf", "w") as file:
        file.attrs.update(format_version=1, time=0, step=0, dimensions=len(low))
        file.create_group("VTKHDF")
        file["particles/position"], file["particles/velocity"] = positions, positions.astype(np.float32)
        file["particles/pressure"] = positions[:, -1].astype(np.float32)
        file["particles/species"] = np.zeros(len(positions), np.int32)


def measure(name: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_run(Path(folder), SPACING * CASES[name]())
        words = [sys.executable, "-m", "nbsim.surface", folder, "--output", f"{folder}/water.ply"]
        environment = os.environ | {"PYTHONPATH": str(ROOT / "src/python")}
        process = subprocess.Popen(words, env=environment, stderr=subprocess.PIPE, text=True)
        said = "".join(line.strip() for line in process.stderr or [] if line.startswith(("time", "nbsim")))
        usage = os.wait4(process.pid, 0)[2]
    print(f"{name}: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1e6:.2f} GB; {said}")


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        measure(case)
