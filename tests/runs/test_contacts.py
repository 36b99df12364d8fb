"""Boxes on one another in 3D, where only some of the balls that line them are tested."""

from itertools import combinations, product

import numpy as np
import pytest
from harness import box, water
from scipy.spatial.transform import Rotation

SPACING = 0.01


def scene(shapes, end, fixed=()):
    scenario = water([], [0.4, 0.3, 0.3], end=end)
    scenario["model"]["sound_speed"] = 20
    scenario["solids"] += [{"shape": shape} for shape in fixed]
    scenario["solids"] += [
        {"name": f"b{k}", "shape": shape, "free": True, "density": 900} for k, shape in enumerate(shapes)
    ]
    scenario["probes"] = [{"name": f"b{k}", "type": "pose", "solid": f"b{k}"} for k in range(len(shapes))]
    return scenario


def pose(probes, k, row=-1):
    center = np.array([probes[f"b{k}_{axis}"][row] for axis in "xyz"])
    return center, Rotation.from_quat([probes[f"b{k}_q{axis}"][row] for axis in "xyzw"])


def depth(a, b, half):
    """Of two cubes in each other, by the separating axes."""
    axes = [turn.as_matrix().T for _, turn in (a, b)]
    ways = np.array([*axes[0], *axes[1], *(np.cross(u, v) for u, v in product(*axes))])
    ways = ways[np.linalg.norm(ways, axis=1) > 1e-3]
    ways /= np.linalg.norm(ways, axis=1)[:, None]
    return (half * np.abs(ways @ np.vstack(axes).T).sum(axis=1) - np.abs(ways @ (a[0] - b[0]))).min()


@pytest.mark.parametrize(("overhang", "stands"), [(0.085, True), (0.115, False)])
def test_a_slab_stays_on_a_table_while_its_center_does(nbsim, overhang, stands):
    slab = box([overhang, 0.05, 0.1], [0.2 + overhang, 0.25, 0.14])
    probes = nbsim.run(scene([slab], 0.3, [box([0, 0, 0], [0.2, 0.3, 0.1])])).probes
    tilt = np.degrees(pose(probes, 0)[1].magnitude())
    assert tilt < 0.01 if stands else tilt > 10


@pytest.mark.parametrize("is_free", [True, False])
def test_a_slab_rests_on_a_post_that_touches_none_of_its_edges(nbsim, is_free):
    slab, post = box([0.1, 0.05, 0.06], [0.3, 0.25, 0.1]), box([0.17, 0.12, 0], [0.23, 0.18, 0.06])
    probes = nbsim.run(scene([slab, post], 0.2) if is_free else scene([slab], 0.2, [post])).probes
    assert pose(probes, 0)[0] == pytest.approx([0.2, 0.15, 0.08], abs=0.01 * SPACING)


@pytest.mark.parametrize("boundary", ["remove", ["remove", "periodic", "remove"]])
def test_a_heap_of_cubes_keeps_apart_and_resumes(nbsim, boundary):
    """There are more than one word of a set holds, and gravity slants, so they slide into a corner."""
    side, random = 0.04, np.random.default_rng(1)
    corners = np.array(list(product(range(4), range(3), range(3)))) * 0.07 + 0.02
    corners += random.uniform(0, 0.025, corners.shape)
    scenario = scene([box(corner, corner + side) for corner in corners], 0.7)
    scenario["model"]["gravity"] = [-6, -3, -8]
    scenario["domain"]["boundary"] = boundary
    scenario["output"] = {"interval": 0.35, "probe_interval": 0.05}
    whole = nbsim.run(scenario)
    for row in range(len(whole.probes["time"])):
        poses = [pose(whole.probes, k, row) for k in range(len(corners))]
        near = [(a, b) for a, b in combinations(poses, 2) if np.linalg.norm(a[0] - b[0]) < 2 * side]
        # Two edges can cross between their balls, which are up to 1.5 spacings apart.
        assert max(depth(a, b, side / 2) for a, b in near) < 0.75 * SPACING
        assert (
            min(center[2] - side / 2 * np.abs(turn.as_matrix()[2]).sum() for center, turn in poses)
            > -0.1 * SPACING
        )
    assert max(center[0] for center, _ in poses) < 0.25
    resumed = nbsim.resume(nbsim.run(scenario, "time.end=0.35"), scenario)
    assert all(np.array_equal(resumed.probes[name], column) for name, column in whole.probes.items())
