"""Measures what births and grids add to a step of a rule, with a million agents in a periodic square."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

RULE = """
void pair(Parameters p, Agent self, Other other, Sums *sums) {
    sums->x = other.velocity.x;
    sums->y = other.velocity.y;
}
void update(Parameters p, Agent *self, Sums sums, float dt) {
    float3 heading = normalize(self->velocity + (float3)(sums.x, sums.y, 0)) + 0.8 * random_direction(self);
    self->age += dt;
    %s
    self->velocity = p.speed * normalize(heading);
}
"""
TURNOVER = """float chance = random_uniform(self);
    self->children = chance < 0.01;
    self->removed = chance > 0.99;"""
BIRTH = "void birth(Parameters p, Agent parent, Agent *child) { child->age = 0; }"
# What they read does not steer them, so that they flock as the plain ones do, and only the grid is timed.
SCENT = "self->age += dot(heading, grid_gradient(p.field, 0)); deposit(p.field, dt);"
GRAZING = "self->age += self->eaten.field * grid_value(p.field, 0); consume(p.field, 0.1 * dt);"

# Neighbors, and the length of a step in radii.
CROWDS = {"sparse and fast": (6, 0.5), "dense and fast": (30, 0.5), "dense and slow": (30, 0.02)}


def variants(side: float) -> dict[str, tuple[str, dict[str, Any]]]:
    cell = {"grid_cell": side / 2048}
    scent = {"name": "field", "diffusion": 0.1 * cell["grid_cell"] ** 2, "decay": 0.1}
    return {
        "plain": (RULE % "", {}),
        "births": (RULE % TURNOVER + BIRTH, {"births": True}),
        "scent": (RULE % SCENT, cell | {"grids": [scent]}),
        "grass": (RULE % GRAZING, cell | {"grids": [{"name": "field", "start": 1, "regrowth": 0.1}]}),
    }


def measure(options: argparse.Namespace, folder: Path, side: float, speed: float, name: str) -> float:
    """In milliseconds a step."""
    rule, keys = variants(side)[name]
    (folder / "rule.cl").write_text(rule)
    model = {"type": "custom", "file": "rule.cl", "radius": 1, "parameters": {"speed": speed}}
    scenario = {
        "domain": {"min": [0, 0], "max": [side, side], "boundary": "periodic"},
        "model": model | {"sums": {"x": 1, "y": 1}, "fields": {"age": 0}} | keys,
        "particles": [{"count": options.agents, "speed": speed}],
        "time": {"steps": options.steps, "dt": 1},
        "output": {"snapshots": False, "checkpoints": False},
    }
    (folder / "case.json").write_text(json.dumps(scenario))
    command = [
        options.nbsim,
        "run",
        folder / "case.json",
        "--output",
        folder / "out",
        "--overwrite",
        "--quiet",
    ]
    subprocess.run(command, check=True)
    return (
        1e3
        * float(json.loads((folder / "out/summary.json").read_text())["step_seconds"])
        / int(options.steps)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nbsim", type=Path, default=Path("build/nbsim"), help="default: %(default)s")
    parser.add_argument("--agents", type=int, default=10**6, help="default: %(default)s")
    parser.add_argument("--steps", type=int, default=500, help="default: %(default)s")
    options = parser.parse_args()
    print("| Agents | Plain, ms a step | With births, times that | A scent adds, ms | Grass adds, ms |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for crowd, (neighbors, speed) in CROWDS.items():
            side = (3.14159 * options.agents / neighbors) ** 0.5
            plain, births, scent, grass = (
                measure(options, Path(folder), side, speed, name) for name in variants(side)
            )
            added = f"{scent - plain:.3f} | {grass - plain:.3f}"
            print(f"| {crowd} | {plain:.3f} | {births / plain:.2f} | {added} |", flush=True)


if __name__ == "__main__":
    main()
