"""Runs the dam break in PySPH's WCSPH scheme, with OpenMP. The argument is the time step, in h / c."""

import sys
import time
from typing import Any

import numpy as np
from dam import DENSITY, END, GRAVITY, SOUND_SPEED, SPACING, Outcome, Points, walls, water
from pysph.base.kernels import WendlandQuintic
from pysph.base.utils import get_particle_array
from pysph.solver.application import Application
from pysph.sph.scheme import WCSPHScheme

SMOOTHING = 1.5
H = SMOOTHING * SPACING


def particles(name: str, points: Points) -> Any:
    x, y, z = points.T.copy()
    return get_particle_array(name=name, x=x, y=y, z=z, h=H, rho=DENSITY, m=DENSITY * SPACING**3)


def main() -> None:
    dt = float(sys.argv[1]) * H / SOUND_SPEED
    physics = {"rho0": DENSITY, "c0": SOUND_SPEED, "gz": -GRAVITY, "alpha": 0.01, "beta": 0.0}
    scheme = WCSPHScheme(["water"], ["tank"], dim=3, h0=H, hdx=SMOOTHING, hg_correction=True, **physics)
    arrays = [particles("water", water()), particles("tank", walls(3))]
    scheme.configure_solver(kernel=WendlandQuintic(dim=3), dt=dt, tf=END)
    scheme.setup_properties(arrays)
    stamps = []
    application = Application()
    application.create_solver = scheme.get_solver
    application.create_equations = scheme.get_equations
    application.create_particles = lambda: arrays
    application.setup(["--openmp", "--disable-output", "--quiet"])
    solver = application.solver
    solver.add_pre_step_callback(lambda _: stamps.append(time.perf_counter()))
    solver.add_post_step_callback(lambda _: stamps.append(time.perf_counter()))
    application.solve()
    speed = np.sqrt(arrays[0].u ** 2 + arrays[0].v ** 2 + arrays[0].w ** 2)
    Outcome(stamps[-1] - stamps[0], solver.t, solver.count, len(speed), float(speed.max())).report()


if __name__ == "__main__":
    main()
