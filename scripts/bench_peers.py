"""Times nbsim on the CPU against PySPH, SPlisHSPlasH and SciPy. Each gets every core that it can use."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from dam import TOP_SPEED, Outcome
from scipy.spatial import cKDTree

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 3

# In h / c. A peer gets the first that it survives; nbsim's own is 0.8.
TIME_STEPS = (0.8, 0.6, 0.4, 0.3, 0.2)


def bench(case: str, *settings: str) -> dict[str, Any]:
    """The best round, without the scalar walk."""
    command = [
        str(ROOT / "build/nbsim"),
        "bench",
        case,
        "--json",
        "--device",
        "cpu",
        "--set",
        "neighbors.skin=auto",
    ]
    command += [word for setting in settings for word in ("--set", setting)]
    rounds = [json.loads(subprocess.check_output(command))["results"][0] for _ in range(ROUNDS)]
    best: dict[str, Any] = min(rounds, key=lambda result: result["step_seconds"])
    return best


def run_peer(name: str) -> tuple[float, Outcome]:
    for step in TIME_STEPS:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, str(ROOT / f"scripts/peers/with_{name.lower()}.py"), str(step)]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        found = done.stdout.partition("OUTCOME")[2].splitlines()
        outcome = Outcome(**json.loads(found[0])) if found else None
        if outcome and outcome.top_speed < TOP_SPEED:
            return step, outcome
    sys.exit(f"{name} failed at every time step:\n{done.stderr}")


def compare_water(name: str, smoothing: float) -> None:
    ours = bench("dam_break_80k", f"model.smoothing={smoothing}")
    step, theirs = run_peer(name)
    if theirs.particles != ours["mobile_particles"]:
        sys.exit(f"{name} has {theirs.particles} particles of water, and nbsim {ours['mobile_particles']}")
    our_cost, their_cost = ours["step_seconds"] / ours["time"], theirs.seconds / theirs.time
    print(
        f"dam_break_80k, h = {smoothing} spacings: a simulated second takes {our_cost:.0f} s, and in {name} "
        f"{their_cost:.0f} s with steps of {step} h/c: {their_cost / our_cost:.1f} times as long",
        flush=True,
    )


def time_tree(points: Any, radius: float) -> float:
    start = time.perf_counter()
    cKDTree(points, balanced_tree=False).query_pairs(radius, output_type="ndarray")
    return time.perf_counter() - start


def compare_flock() -> None:
    ours = bench("boids_100k")
    points = np.random.default_rng(1).random((ours["particles"], 3))
    points = points[cKDTree(points).indices]  # near points in a row, as nbsim keeps them
    theirs = min(time_tree(points, ours["scenario"]["model"]["radius"]) for _ in range(ROUNDS))
    step = ours["step_seconds"] / ours["steps"]
    print(
        f"boids_100k: a step takes {1e3 * step:.1f} ms; cKDTree lists the pairs in {1e3 * theirs:.0f} ms: "
        f"{theirs / step:.1f} times as long",
        flush=True,
    )


if __name__ == "__main__":
    compare_flock()
    compare_water("SPlisHSPlasH", 1)
    compare_water("PySPH", 1.5)
