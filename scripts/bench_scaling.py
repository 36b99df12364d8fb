"""How the cost of a step follows the number of particles, or of a CPU's cores."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
COUNTS = [10**3, 3 * 10**3, 10**4, 3 * 10**4, 10**5, 3 * 10**5, 10**6, 3 * 10**6, 10**7, 3 * 10**7, 10**8]
PARTICLE_STEPS = 2 * 10**9  # the largest runs take fewer steps


def bench(nbsim: Path, case: str, settings: dict[str, Any], **environment: str) -> dict[str, Any]:
    # Naming the search spares a CPU the scalar baseline.
    words = [
        word
        for item in (settings | {"neighbors.search": "auto"}).items()
        for word in ("--set", "{}={}".format(*item))
    ]
    command = [str(nbsim), "bench", case, "--json", *words]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    report = json.loads(done.stdout)
    return {**report["results"][0], "device": report["device"]["name"]}


def flock(count: int, steps: int) -> tuple[str, dict[str, Any]]:
    """boids_1m in a larger or smaller cube."""
    side = (count / 10**6) ** (1 / 3)
    return "boids_1m", {"particles.0.count": count, "domain.max": [side] * 3, "time.steps": steps}


def dam_break(count: int, steps: int) -> tuple[str, dict[str, Any]]:
    """The first steps of the dam break, at another spacing."""
    spacing = (0.4 * 0.67 * 0.3 / count) ** (1 / 3)
    return "dam_break_1m", {"model.spacing": spacing, "time.end": steps * 0.8 * 1.5 * spacing / 34.31}


def step_seconds(result: dict[str, Any]) -> float:
    return float(result["step_seconds"] / result["steps"])


def by_count(options: argparse.Namespace) -> None:
    curves: dict[str, list[dict[str, Any]]] = {"Boids": [], "Water": []}
    print(f"{'':<6}{'particles':>12}{'ms a step':>12}{'ns each':>10}{'bytes each':>12}")
    for (label, results), scene in zip(curves.items(), (flock, dam_break), strict=True):
        for wanted in (count for count in COUNTS if count <= options.most):
            result = bench(options.nbsim, *scene(wanted, min(200, PARTICLE_STEPS // wanted)))
            results.append(result)
            count, seconds = result["mobile_particles"], step_seconds(result)
            memory = result["device_bytes"] / result["particles"]
            print(
                f"{label:<6}{count:>12,}{1e3 * seconds:>12.3f}{1e9 * seconds / count:>10.2f}{memory:>12.0f}",
                flush=True,
            )
    options.results.write_text(json.dumps(curves))


def plot(options: argparse.Namespace) -> None:
    from matplotlib.figure import Figure  # so that measuring needs no packages

    curves = json.loads(options.results.read_text())
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    whole, each = figure.subplots(1, 2)
    for label, results in curves.items():
        counts = [result["mobile_particles"] for result in results]
        seconds = [step_seconds(result) for result in results]
        whole.loglog(counts, [1e3 * time for time in seconds], "o-", markersize=4, label=label)
        each.loglog(
            counts,
            [1e9 * time / count for time, count in zip(seconds, counts, strict=True)],
            "o-",
            markersize=4,
        )
    for axes, unit in ((whole, "ms a step"), (each, "ns a step for each particle")):
        axes.set(xlabel="Particles, without walls", ylabel=unit)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    whole.legend(title=curves["Boids"][0]["device"])
    figure.savefig(options.results.with_suffix(".png"), dpi=100)


def by_cores(options: argparse.Namespace) -> None:
    cores = len(os.sched_getaffinity(0))
    print(f"{'':<15}{'one core, s':>12}{f'{cores} cores, s':>14}{'gain':>7}")
    cases: dict[str, dict[str, Any]] = {
        "dam_break_80k": {},
        "dam_break_1m": {"time.end": 0.002},
        "boids_100k": {},
        "boids_1m": {"time.steps": 24},
    }
    for case, settings in cases.items():
        one, every = (
            bench(options.nbsim, case, settings, NBSIM_DEVICE="cpu", POCL_MAX_PTHREAD_COUNT=str(threads))[
                "step_seconds"
            ]
            for threads in (1, cores)
        )
        print(f"{case:<15}{one:>12.3f}{every:>14.3f}{one / every:>7.1f}", flush=True)


def main() -> None:
    jobs = {"count": by_count, "plot": plot, "cores": by_cores}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs, help="plot draws what count measured, beside its results")
    parser.add_argument("--most", type=float, default=COUNTS[-1], help="particles in the largest run")
    parser.add_argument("--results", type=Path, default=ROOT / "build/scaling.json")
    parser.add_argument("--nbsim", type=Path, default=ROOT / "build/nbsim", help="the command to time")
    options = parser.parse_args()
    jobs[options.job](options)


if __name__ == "__main__":
    main()
