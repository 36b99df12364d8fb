"""Structures, mud, surface tension and air, with one another and with the older features."""

import itertools

import numpy as np
import pytest
from harness import box
from soak import differences

PHYSICS = ("elastic", "mud", "tension", "air")
OTHERS = ("heat", "openings", "bodies", "joints")


def flume(features, dimensions, end):
    """A column runs into a pool. Each feature adds its part to that, in a place that the flow reaches."""

    def at(x, z, y=0.03):
        return [x, y, z] if dimensions == 3 else [x, z]

    def block(x, z, y=(0, 0.06), **more):
        return box(at(x[0], z[0], y[0]), at(x[1], z[1], y[1]), **more)

    column = {"name": "column", "shape": block((0, 0.08), (0, 0.12)), "velocity": at(0.5, 0, 0)}
    model = {"type": "sph", "spacing": 0.01}
    groups = [column, {"name": "pool", "shape": block((0, 0.36), (0, 0.06))}]
    solids = [{"name": "tank", "shape": block((0, 0.36), (0, 0.18), kind="tank", lid=True)}]
    probes = [{"name": "tank", "type": "force", "solid": "tank"}, {"name": "energy", "type": "energy"}]
    scenario = {"model": model, "particles": groups, "solids": solids, "probes": probes}
    narrow = (0.01, 0.05)
    if "elastic" in features:
        elastic = {"youngs_modulus": 2e5, "poisson_ratio": 0.4, "clamp": [block((0, 1), (-1, 0.01), (-1, 1))]}
        solids.append(
            {
                "name": "post",
                "shape": block((0.1, 0.14), (0, 0.11), narrow),
                "density": 1100,
                "elastic": elastic,
            }
        )
        probes.append({"name": "elastic", "type": "displacement", "solid": "post", "at": at(0.12, 0.11)})
    if "mud" in features:
        column["rheology"] = {"type": "herschel_bulkley", "yield_stress": 30, "consistency": 5, "index": 0.5}
        column["density"] = 1500
    if "tension" in features:
        model["surface_tension"] = 0.5
        solids[0]["contact_angle"] = 60
    if "heat" in features:
        model |= {"temperature": 20, "expansion": 1e-3, "diffusivity": 1e-4}
        column["temperature"] = solids[-1]["temperature"] = 60
    if "openings" in features:
        face = {"min": at(0, 0, 0), "max": at(0, 0.04, 0.06)}
        scenario["openings"] = [
            {"name": "in", "type": "inlet", "velocity": at(0.5, 0, 0), **face},
            {
                "type": "outlet",
                "min": at(0.36, 0, 0),
                "max": at(0.36, 0.1, 0.06),
                "level": 0.06,
                "group": "pool",
            },
        ]
        probes.append({"name": "openings", "type": "volume_in", "opening": "in"})
    if "bodies" in features:
        solids.append(
            {
                "name": "float",
                "shape": block((0.17, 0.22), (0.05, 0.09), narrow),
                "free": True,
                "density": 500,
            }
        )
        probes.append({"name": "bodies", "type": "pose", "solid": "float"})
    if "joints" in features:
        solids.append(
            {"name": "flap", "shape": block((0.26, 0.3), (0.02, 0.12), narrow), "free": True, "density": 800}
        )
        hinge = {"name": "hinge", "type": "hinge", "solid": "flap", "at": at(0.27, 0.12)}
        scenario["joints"] = [hinge | ({"axis": [0, 1, 0]} if dimensions == 3 else {})]
        probes.append({"name": "joints", "type": "joint_position", "joint": "hinge"})
    if "air" in features:
        groups.append({"name": "air", "shape": block((0, 0.36), (0, 0.18)), "density": 1.2})
    domain = {"min": at(0, 0, 0), "max": at(0.36, 0.18, 0.06)}
    return scenario | {"domain": domain, "time": {"end": end}, "output": {"interval": 0.04}}


def case(*features, dimensions=2, marks=()):
    return pytest.param(features, dimensions, id=f"{'-'.join(features)}-{dimensions}", marks=marks)


PAIRS = [*itertools.combinations(PHYSICS, 2), *itertools.product(PHYSICS, OTHERS)]


# The first case alone holds every pair. The others show that none needs a third feature to work.
@pytest.mark.parametrize(
    ("features", "dimensions"),
    [
        case(*PHYSICS, *OTHERS),
        case(*PHYSICS),
        *(case(feature, *OTHERS, marks=pytest.mark.slow) for feature in PHYSICS),
        case(*PHYSICS, *OTHERS, dimensions=3, marks=pytest.mark.slow),
        *(case(*pair, marks=pytest.mark.slow) for pair in PAIRS),
    ],
)
def test_features_combine_and_keep_their_bits(nbsim, features, dimensions):
    whole = nbsim.run(flume(features, dimensions, 0.12))
    probes, last = whole.probes, whole.last
    assert all(np.isfinite(column).all() for column in probes.values())
    for feature in {"elastic", "openings", "bodies", "joints"} & set(features):
        assert np.ptp(probes.get(feature, probes.get(f"{feature}_x"))) > 1e-6, feature
    # Nothing is faster than a jet from the column's impact, or gains energy but from the inlet.
    assert np.linalg.norm(last.velocity[last.species < 2], axis=1).max() < 4
    assert probes["energy"].max() < (1.5 if "openings" in features else 1.03) * probes["energy"][0]
    part = nbsim.run(flume(features, dimensions, 0.04), ranks=2)
    assert (
        differences(whole.folder, nbsim.resume(part, flume(features, dimensions, 0.12), ranks=3).folder) == []
    )
    assert whole.summary["warnings"] == []
