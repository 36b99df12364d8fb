"""An absorbing paddle, joints, lines, openings with tables and all their probes, in one scene."""

import numpy as np
import pytest
from harness import box
from soak import differences


def harbor(nbsim, dimensions, end):
    def at(x, z, y=0.12):
        return [x, y, z] if dimensions == 3 else [x, z]

    def block(x, z, y=(0, 0.24), **more):
        return box(at(x[0], z[0], y[0]), at(x[1], z[1], y[1]), **more)

    (nbsim.folder / "tide.csv").write_text("time,level\n0,0.2\n4,0.23\n")
    (nbsim.folder / "rain.csv").write_text(f"time,discharge\n0,0\n0.3,{0.02 if dimensions == 2 else 0.002}\n")
    narrow = (0.06, 0.18)
    waves = {
        "type": "flap",
        "spectrum": "jonswap",
        "height": 0.04,
        "period": 0.9,
        "ramp": 0.3,
        "absorb": True,
    }
    chain = {"length": 0.34, "mass_per_length": 0.5, "diameter": 0.008, "axial_stiffness": 1e5}
    hinge = {"type": "hinge", "at": at(0.64, 0), "stiffness": 2, "damping": 0.5}
    return {
        "domain": {"min": at(-0.2, 0, 0), "max": at(1.6, 0.6, 0.24)},
        "model": {"type": "sph", "spacing": 0.02, "viscosity": 1e-6, "temperature": 15},
        "particles": [
            {"name": "sea", "shape": block((0, 1.6), (0, 0.2))},
            {"name": "rain", "positions": [], "temperature": 30},
        ],
        "solids": [
            {"shape": block((-0.2, 1.6), (0, 0.5), kind="tank"), "manning": 0.015},
            {"name": "paddle", "shape": block((-0.08, 0), (-0.04, 0.4)), "motion": waves},
            {"name": "flap", "shape": block((0.6, 0.68), (0, 0.16), narrow), "free": True, "density": 400},
            {"name": "float", "shape": block((1, 1.16), (0.16, 0.24), narrow), "free": True, "density": 500},
        ],
        "joints": [
            hinge | {"name": "hinge", "solid": "flap"} | ({"axis": [0, 1, 0]} if dimensions == 3 else {})
        ],
        "lines": [chain | {"name": "chain", "solid": "float", "at": at(1, 0.16), "to": at(0.74, 0)}],
        "openings": [
            {
                "name": "tide",
                "type": "outlet",
                "min": at(1.6, 0, 0),
                "max": at(1.6, 0.4, 0.24),
                "table": "tide.csv",
            },
            {
                "name": "rain",
                "type": "inlet",
                "group": "rain",
                "min": at(1.3, 0.36, 0.08),
                "max": at(1.38, 0.36, 0.16),
                "direction": at(0, -1, 0),
                "table": "rain.csv",
            },
        ],
        "forces": [{"type": "damping", "from": at(1.4, 0), "to": at(1.6, 0), "strength": 0.5}],
        "probes": [
            {"name": "paddle", "type": "pose", "solid": "paddle"},
            {"name": "energy", "type": "absorbed_energy", "joint": "hinge"},
            {"name": "pull", "type": "tension", "line": "chain"},
            {"name": "push", "type": "force", "solid": "flap"},
            {"name": "tide", "type": "volume_in", "opening": "tide"},
            {"name": "rain", "type": "volume_in", "opening": "rain"},
            {"name": "flow", "type": "flow", "min": at(0.9, -1, -1), "max": at(0.9, 1, 1)},
            {"name": "near", "type": "volume", "shape": block((-1, 0.9), (-1, 1), (-1, 1))},
            {"name": "far", "type": "volume", "shape": block((0.9, 2), (-1, 1), (-1, 1))},
            {"name": "runup", "type": "runup", "from": at(1.3, 0.1), "to": at(1.5, 0)[:-1]},
        ],
        "time": {"end": end},
        "output": {"interval": 0.3, "fields": ["vorticity", "neighbors"]},
    }


@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_harbor_keeps_its_water_and_its_bits(nbsim, dimensions):
    whole = nbsim.run(harbor(nbsim, dimensions, 0.9))
    p = whole.probes
    assert p["near"] + p["flow"] == pytest.approx(p["near"][0], abs=1e-9)
    assert p["far"] - p["flow"] - p["tide"] - p["rain"] == pytest.approx(p["far"][0], abs=2e-8)
    assert min(np.ptp(p[name]) for name in ("flow", "tide", "rain", "energy", "pull")) > 0
    part = nbsim.run(harbor(nbsim, dimensions, 0.6), ranks=2)
    assert differences(whole.folder, nbsim.resume(part, harbor(nbsim, dimensions, 0.9), ranks=3).folder) == []
