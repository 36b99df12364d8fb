"""Running the nbsim command, and reading what it wrote with h5py alone."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
COMMAND = Path(os.environ.get("NBSIM", ROOT / "build" / "nbsim")).resolve()
LOOPS = ["vector", "scalar"]

# Tests may run as root, with more ranks than cores. MPI's own leaks would hide any of nbsim's.
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--timeout", "500"]
RANK_ENVIRONMENT = {
    "POCL_MAX_PTHREAD_COUNT": "1",
    "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0",
}


def read_snapshot(path):
    with h5py.File(path) as file:
        dimensions = file.attrs["dimensions"]
        arrays = {name: array[:] for name, array in file["particles"].items()}
        for name in ("position", "velocity"):
            arrays[name] = arrays[name][:, :dimensions]
        return SimpleNamespace(time=file.attrs["time"], step=file.attrs["step"], **arrays)


def read_table(path):
    """Columns by name, from a CSV or HDF5 file."""
    if path.suffix != ".csv":
        with h5py.File(path) as file:
            return {name: column[:] for name, column in file.items()}
    header, *rows = csv.reader(path.read_text().splitlines())
    columns = np.array(rows, str).reshape(len(rows), len(header)).T
    is_text = [len(rows) > 0 and column[0].isalpha() and column[0] != "nan" for column in columns]
    is_text = [text or name == "warnings" for text, name in zip(is_text, header, strict=True)]
    return {n: c if text else c.astype(float) for n, c, text in zip(header, columns, is_text, strict=True)}


@dataclass
class Result:
    code: int
    out: str
    err: str
    folder: Path | None = None

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def probes(self):
        return read_table(self.folder / "probes.csv")

    @property
    def stats(self):
        return read_table(self.folder / "stats.csv")

    @property
    def files(self):
        return sorted(self.folder.glob("particles_*.hdf"))

    @property
    def snapshots(self):
        assert self.files
        return [read_snapshot(path) for path in self.files]

    @property
    def first(self):
        return read_snapshot(self.files[0])

    @property
    def last(self):
        return read_snapshot(self.files[-1])

    @property
    def solids(self):
        return read_snapshot(self.folder / "solids_000000.hdf")

    def copy(self):
        folder = tempfile.mkdtemp(dir=self.folder.parent)
        return Result(
            self.code, self.out, self.err, Path(shutil.copytree(self.folder, folder, dirs_exist_ok=True))
        )

    def same_bytes_as(self, other):
        assert self.files
        return [path.read_bytes() for path in self.files] == [path.read_bytes() for path in other.files]


class Nbsim:
    """Runs the command in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.count = 0

    def __call__(self, *arguments, code=0, env=None, prefix=(), ranks=None, **options):
        if ranks:
            prefix, env = [*MPIRUN, "-n", str(ranks), *prefix], RANK_ENVIRONMENT | (env or {})
        done = subprocess.run(
            [*prefix, COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            check=False,
            timeout=600,
            **options,
        )
        assert done.returncode == code, done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    def write(self, scenario):
        self.count += 1
        path = self.folder / f"case{self.count}.json"
        path.write_text(json.dumps(scenario, default=lambda array: array.tolist()))
        return path

    def run(self, scenario, *settings, loops=None, env=None, flags=(), folder=None, **options):
        """Takes a scenario or the path of one."""
        path = self.write(scenario) if isinstance(scenario, dict) else scenario
        self.count += 1
        folder = folder or self.folder / f"run{self.count}"
        env = (env or {}) | ({"NBSIM_LOOPS": loops} if loops else {})
        result = self("run", path, "--output", folder, *as_options(settings), *flags, env=env, **options)
        result.folder = folder
        return result

    def resume(self, earlier, scenario, *settings, flags=(), **options):
        return self.run(scenario, *settings, folder=earlier.folder, flags=["--resume", *flags], **options)

    def refuses(self, scenario, *settings, code=2):
        """Returns the message, having checked that nothing was written."""
        result = self.run(scenario, *settings, code=code)
        assert not result.folder.exists()
        return result.err


def as_options(settings):
    return [word for setting in settings for word in ("--set", setting)]


def example(name):
    return json.loads((ROOT / "configs" / f"{name}.json").read_text())


def box(low, high, kind="box", **more):
    return {"type": kind, "min": low, "max": high, **more}


def drifters(positions, low, high, *, radius=1, boundary="reflect", velocities=None, steps=0, dt=1):
    """Boids that feel nothing, with their neighbors counted at every step."""
    group = {"positions": np.asarray(positions, float)}
    if velocities is not None:
        group["velocities"] = np.asarray(velocities, float)
    return {
        "domain": {"min": low, "max": high, "boundary": boundary},
        "model": {"type": "boids", "radius": radius, "cohesion": 0, "alignment": 0, "separation": 0},
        "particles": [group],
        "time": {"steps": steps, "dt": dt},
        "output": {"every": 1, "fields": ["neighbors"]},
    }


def water(blocks, tank, *, end, interval=None, lid=False, spacing=0.01):
    """Blocks of water, each a pair of corners, in a tank whose low corner is the origin."""
    origin = [0] * len(tank)
    return {
        "domain": {"min": origin, "max": [*tank[:-1], 2 * tank[-1]]},
        "model": {"type": "sph", "spacing": spacing},
        "particles": [{"shape": box(*block)} for block in blocks],
        "solids": [{"name": "tank", "shape": box(origin, tank, "tank", lid=lid)}],
        "time": {"end": end},
        "output": {"interval": interval} if interval else {},
    }
