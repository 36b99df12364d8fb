"""Kills a run at random moments, and checks that each resumed result equals the unbroken one."""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parents[1]

# Moving walls, probes and removed particles, with so much output that most moments fall within a write.
SCENARIO = {
    "domain": {"min": [0, 0], "max": [0.4, 0.3]},
    "model": {"type": "sph", "spacing": 0.01},
    "particles": [{"shape": {"type": "box", "min": [0.05, 0], "max": [0.3, 0.1]}, "velocity": [1, 0]}],
    "solids": [
        {"name": "tank", "shape": {"type": "tank", "min": [0, 0], "max": [0.36, 0.1]}, "slip": "none"},
        {
            "shape": {"type": "box", "min": [0.01, 0], "max": [0.05, 0.15]},
            "motion": {"type": "oscillating", "amplitude": [0.05, 0], "period": 0.8},
        },
    ],
    "forces": [{"type": "oscillating", "amplitude": [3, 0], "period": 0.1}],
    "probes": [
        {"name": "load", "type": "force", "solid": "tank"},
        {"name": "flow", "type": "velocity", "at": [0.2, 0.01]},
        {"name": "energy", "type": "energy"},
    ],
    "time": {"end": 0.21},
    "output": {
        "interval": 0.01,
        "probe_interval": 0.0017,
        "checkpoint_every": 23,
        "fields": ["neighbors"],
        "heat_map": True,
    },
}


def results(folder: Path) -> dict[str, object]:
    """All that must not depend on whether a run was broken."""
    may_differ = ("checkpoint", "stats.csv", "summary.json")
    found: dict[str, object] = {
        path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(may_differ)
    }
    summary = json.loads((folder / "summary.json").read_text())
    return found | {
        key: summary[key] for key in ("status", "steps", "time", "particles", "removed", "snapshots")
    }


def differences(first: Path, second: Path) -> list[str]:
    a, b = results(first), results(second)
    return sorted(name for name in a | b if a.get(name) != b.get(name))


def read_array(_: str, item: object) -> None:
    if isinstance(item, h5py.Dataset):
        item[()]


def check_whole(folder: Path) -> None:
    """Raises unless every HDF5 and JSON file reads, and every index names only files that are there."""
    for path in folder.glob("*.hdf"):
        with h5py.File(path) as file:
            file.visititems(read_array)
    for path in folder.glob("*.json"):
        json.loads(path.read_text())
    for path in folder.glob("*.series"):
        for entry in json.loads(path.read_text())["files"]:
            (folder / entry["name"]).stat()


def soak(command: list[str], scratch: Path, kills: int, seed: int) -> int:
    """Gives the number of results that differ. A run may be killed again while it resumes."""
    unbroken, broken = scratch / "unbroken", scratch / "broken"
    for _ in range(2):  # the first may compile kernels
        start = time.monotonic()
        subprocess.run([*command, "--output", unbroken, "--overwrite"], check=True)
    seconds = time.monotonic() - start
    moments = random.Random(seed)
    resume = [*command, "--output", str(broken), "--resume"]
    done = runs = wrong = with_checkpoint = 0
    while done < kills:
        shutil.rmtree(broken, ignore_errors=True)
        for _ in range(moments.choice([1, 1, 2])):
            with subprocess.Popen(resume) as process:
                time.sleep(moments.uniform(0, seconds))
                process.kill()
            done += process.returncode < 0
            with_checkpoint += process.returncode < 0 and any(broken.glob("checkpoint*.hdf"))
            check_whole(broken)
        subprocess.run(resume, check=True)
        runs += 1
        if differing := differences(unbroken, broken):
            wrong += 1
            print(f"run {runs} differs in {differing}")
    print(
        f"{done} kills, {with_checkpoint} of them after a checkpoint, in {runs} runs; {wrong} results differ"
    )
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", type=Path, help="by default a small wave tank")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--nbsim", default=str(ROOT / "build" / "nbsim"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        own = Path(name) / "soak.json"
        own.write_text(json.dumps(SCENARIO))
        command = [options.nbsim, "run", str(options.scenario or own), "--quiet"]
        return int(soak(command, Path(name), options.kills, options.seed) > 0)


if __name__ == "__main__":
    sys.exit(main())
