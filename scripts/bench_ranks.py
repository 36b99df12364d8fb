"""How a 3D dam break scales over MPI ranks, what they send, and how evenly they share it as it spreads."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
DAM_BREAK = {
    "domain": {"min": [0, 0, 0], "max": [1.6, 0.67, 1.5]},
    "model": {"type": "sph", "sound_speed": 34.31, "artificial_viscosity": 0.01},
    "particles": [{"shape": {"type": "box", "min": [0, 0, 0], "max": [0.4, 0.67, 0.3]}}],
    "solids": [{"shape": {"type": "tank", "min": [0, 0, 0], "max": [1.6, 0.67, 0.6]}}],
    "output": {"snapshots": False, "checkpoints": False},
}

# One thread a rank; and Open MPI refuses to run as root, which a container often is, unless it is told to.
ENVIRONMENT = {
    "POCL_MAX_PTHREAD_COUNT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


def run(options: argparse.Namespace, ranks: int, *settings: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        scenario, output = Path(folder, "dam.json"), Path(folder, "out")
        scenario.write_text(json.dumps(DAM_BREAK))
        command = ["mpirun", "--oversubscribe", *options.mpirun.split(), "-n", str(ranks), str(options.nbsim)]
        command += ["run", str(scenario), "--output", str(output), "--device", options.device, "--quiet"]
        for setting in (f"model.spacing={options.spacing}", *settings):
            command += ["--set", setting]
        done = subprocess.run(
            command, env=os.environ | ENVIRONMENT, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        return dict(json.loads((output / "summary.json").read_text()))


def show(result: dict[str, Any], gain: str) -> None:
    ranks, steps = result["ranks"], result["steps"]
    print(
        f"{ranks:>5}{result['particles']:>11,}{steps:>7}{result['rebuilds']:>9}"
        f"{1e3 * result['step_seconds'] / steps:>11.2f}{gain:>6}"
        f"{result.get('imbalance', 1):>11.3f}{result.get('worst_imbalance', 1):>7.3f}"
        f"{result.get('sent_bytes', 0) / steps / ranks / 1e6:>9.3f}"
        f"{result.get('sent_messages', 0) / steps / ranks:>10.1f}"
        f"{result.get('collectives', 0) / steps:>13.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8])
    parser.add_argument("--spacing", type=float, default=0.0043, help="0.0043 gives a million particles")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--end", type=float, help="run to this time instead; by 1 s the water has spread")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--mpirun", default="", help="further options for it")
    parser.add_argument("--nbsim", type=Path, default=ROOT / "build/nbsim", help="the command to time")
    options = parser.parse_args()
    length = f"time.end={options.end}" if options.end else f"time.steps={options.steps}"
    print("The last three are for one rank and one step.")
    print(
        "ranks  particles  steps rebuilds  ms a step  gain  imbalance  worst       MB  messages  collectives"
    )
    first = None
    for ranks in options.ranks:
        run(options, ranks, "time.steps=2")  # so that no rank waits for another's compiler
        result = run(options, ranks, length)
        first = first or result
        show(result, f"{first['step_seconds'] / result['step_seconds']:.2f}")


if __name__ == "__main__":
    main()
