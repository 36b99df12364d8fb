"""Times a flock and a dam break of a million particles each, with and without snapshots."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]

# As in `nbsim bench`.
CASES: dict[str, dict[str, Any]] = {
    "boids_1m": {
        "domain": {"min": [0, 0, 0], "max": [1, 1, 1]},
        "model": {
            "type": "boids",
            "radius": 0.019276,
            "separation_radius": 0.003855,
            "separation": 10,
            "min_speed": 0.5,
            "max_speed": 1,
        },
        "particles": [{"count": 1_000_000, "speed": 0.75}],
        "time": {"dt": 0.0005},
    },
    "dam_break_1m": {
        "domain": {"min": [0, 0, 0], "max": [1.6, 0.67, 1.5]},
        "model": {"type": "sph", "spacing": 0.0043, "sound_speed": 34.31, "artificial_viscosity": 0.01},
        "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [0.4, 0.67, 0.3]}}],
        "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [1.6, 0.67, 0.6]}}],
        "time": {},
    },
}


class Seconds(NamedTuple):
    loop: float  # step_seconds, which includes every wait for the writer
    command: float  # with set-up, and the first and last snapshots


def run(case: str, steps: int, output: dict[str, Any], options: argparse.Namespace) -> Seconds:
    scenario = CASES[case] | {
        "time": CASES[case]["time"] | {"steps": steps},
        "output": output | {"checkpoints": False},
    }
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name)
        (folder / "case.json").write_text(json.dumps(scenario))
        command = [options.nbsim, "run", folder / "case.json", "--output", folder / "out", "--quiet"]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        elapsed = time.perf_counter() - start
        if done.returncode != 0:
            sys.exit(done.stderr)
        return Seconds(json.loads((folder / "out/summary.json").read_text())["step_seconds"], elapsed)


def compare(case: str, options: argparse.Namespace) -> None:
    outputs: list[dict[str, Any]] = [{"snapshots": False}, {"every": options.every}]
    run(case, 2, outputs[1], options)  # fills the driver's cache of kernels
    pairs = [
        [run(case, options.steps, output, options) for output in outputs] for _ in range(options.repeats)
    ]
    for k, label in enumerate(["step_seconds", "whole command"]):
        without, writing = (statistics.median(run[k] for run in runs) for runs in zip(*pairs, strict=True))
        print(
            f"{case:<14}{label:<15}{without:>9.3f}{writing:>9.3f}{writing / without - 1:>+9.1%}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=int, nargs="?", default=2000)
    parser.add_argument("--every", type=int, default=200, help="steps between snapshots")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    parser.add_argument("--case", choices=CASES, help="run only this one")
    parser.add_argument("--folder", type=Path, default=ROOT / "build", help="on the disk to be measured")
    parser.add_argument("--nbsim", type=Path, default=ROOT / "build/nbsim", help="the command to time")
    options = parser.parse_args()
    print(f"{options.steps} steps, with a snapshot every {options.every}; in seconds")
    print(f"{'':<29}{'without':>9}{'with':>9}{'added':>9}")
    for case in [options.case] if options.case else CASES:
        compare(case, options)


if __name__ == "__main__":
    main()
