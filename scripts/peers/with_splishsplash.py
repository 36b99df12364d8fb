"""Runs the dam break in SPlisHSPlasH's WCSPH. The argument is the time step, in h / c; its h is a spacing.

The walls are a volume map, which is its default, and needs no particles."""

import contextlib
import ctypes
import itertools
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from dam import DENSITY, END, GRAVITY, SOUND_SPEED, SPACING, TANK, WATER, Outcome

# Its wheel crashes if its own OpenGL is loaded before the system's.
with contextlib.suppress(OSError):
    ctypes.CDLL("libGL.so.1")
import pysplishsplash

CORNERS = list(itertools.product((0, 1), repeat=3))
SIDES = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]


def write_tank(path: Path) -> None:
    """Particles that start within a radius of its wall are shot away, so the tank is a little larger."""
    low, size = np.full(3, -1.5 * SPACING), np.add(TANK, 3 * SPACING)
    corners = ["v {} {} {}".format(*(low + size * corner)) for corner in CORNERS]
    path.write_text("\n".join(corners + [f"f {a} {b} {c}\nf {a} {c} {d}" for a, b, c, d in SIDES]) + "\n")


def scene(dt: float) -> dict[str, Any]:
    return {
        "Configuration": {
            "particleRadius": SPACING / 2,
            "simulationMethod": 0,
            "gravitation": [0, 0, -GRAVITY],
            "cflMethod": 0,
            "timeStepSize": dt,
            "boundaryHandlingMethod": 2,
            "stopAt": END,
            "WCSPH": {"stiffness": DENSITY * SOUND_SPEED**2, "exponent": 1},
        },
        "Materials": [{"id": "Fluid", "density0": DENSITY, "viscosityMethod": 1}],
        "RigidBodies": [
            {"geometryFile": "tank.obj", "isWall": True, "mapInvert": True, "mapResolution": [40, 20, 20]}
        ],
        "FluidBlocks": [{"start": [-SPACING / 2] * 3, "end": [side + SPACING / 2 for side in WATER]}],
    }


def main() -> None:
    write_tank(Path("tank.obj"))
    Path("dam.json").write_text(json.dumps(scene(float(sys.argv[1]) * SPACING / SOUND_SPEED)))
    simulator = pysplishsplash.Exec.SimulatorBase()
    simulator.init(sceneFile=str(Path("dam.json").resolve()), outputDir=str(Path.cwd()), useGui=False)
    stamps, times, speeds = [], [], []

    def note_step() -> None:
        stamps.append(time.perf_counter())
        times.append(pysplishsplash.TimeManager.getCurrent().getTime())
        if times[-1] >= END:
            fluid = pysplishsplash.Simulation.getCurrent().getFluidModel(0)
            velocities = np.array(fluid.getFieldBuffer("velocity"))[: fluid.numActiveParticles()]
            speeds.append(np.linalg.norm(velocities, axis=1))

    simulator.setTimeStepCB(note_step)
    simulator.run()
    seconds, span = stamps[-1] - stamps[0], times[-1] - times[0]
    Outcome(seconds, span, len(stamps) - 1, len(speeds[0]), float(speeds[0].max())).report()


if __name__ == "__main__":
    main()
