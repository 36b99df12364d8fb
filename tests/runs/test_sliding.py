"""Particles that slide along a solid, or pass it closely. Its seams and edges must not show."""

import numpy as np
import pytest
from harness import box, drifters
from meshes import binary_stl, cuboid, quartered
from scipy.spatial.transform import Rotation

# That of agents, with a radius of 1.
MARGIN = 0.0125


def tiled(nbsim, low, high, *, splits=4, turn=None):
    """A box as a mesh of many triangles."""
    triangles = cuboid(low, high)
    for _ in range(splits):
        triangles = quartered(triangles, np.arange(len(triangles)))
    (nbsim.folder / "floor.stl").write_bytes(binary_stl(triangles if turn is None else triangles @ turn.T))
    return [{"shape": {"type": "mesh", "file": "floor.stl"}}]


def planks(low, high, count=12):
    """A box as a row of flush boxes."""
    ends = np.linspace(low[0], high[0], count + 1).tolist()
    return [{"shape": box([ends[k], *low[1:]], [ends[k + 1], *high[1:]])} for k in range(count)]


@pytest.mark.quick_cases("planks-0.1", "tilted-0.1")
@pytest.mark.parametrize("speed", [0.003, 0.1, 0.9])
@pytest.mark.parametrize("floor", ["planks", "mesh", "tilted", "moving"])
def test_agents_that_land_on_a_floor_keep_their_speed_along_it(nbsim, floor, speed):
    low, high, steps = [-12, -12, -2], [12, 12, 0], 10 if speed > 0.5 else 80
    turn = Rotation.from_rotvec([0.2, 0.3, 0.1] if floor == "tilted" else [0, 0, 0]).as_matrix()
    solids = planks(low, high) if floor in ("planks", "moving") else tiled(nbsim, low, high, turn=turn)
    for solid in solids if floor == "moving" else []:
        solid["motion"] = {"type": "constant", "velocity": [-0.01, 0, 0]}
    random = np.random.default_rng(1)
    start = random.uniform([-2, -2, 0.03], [2, 2, 0.03 + speed], (500, 3))
    heading = random.uniform(0, 2 * np.pi, 500)
    along = speed * np.column_stack([np.cos(heading), np.sin(heading), 0 * heading])
    falling = along - [0, 0, speed / 2]
    scenario = drifters(start @ turn.T, [-20] * 3, [20] * 3, velocities=falling @ turn.T, steps=steps)
    last = nbsim.run(scenario | {"solids": solids}, "model.avoidance=0", "output.every=1000").last
    landed = (start + steps * along) * [1, 1, 0] + [0, 0, MARGIN]
    np.testing.assert_allclose(last.velocity @ turn, along, atol=2e-4 * speed + 1e-5)
    np.testing.assert_allclose(last.position @ turn, landed, atol=2e-3)


@pytest.mark.parametrize("degrees", [90, 60, 20])
def test_agents_run_along_a_sharp_groove(nbsim, degrees):
    solids = []
    for side in (-1, 1):
        turn = Rotation.from_rotvec([-side * degrees / 2, 0, 0], degrees=True).as_matrix()
        plate = cuboid([-12, min(side, 0), -3], [12, max(side, 0), 6]) @ turn.T
        (nbsim.folder / f"side{side}.stl").write_bytes(binary_stl(plate))
        solids.append({"shape": {"type": "mesh", "file": f"side{side}.stl"}})
    start = np.linspace([-5, -0.02, 0.5], [-4, 0.02, 1], 20)
    scenario = drifters(start, [-20] * 3, [20] * 3, velocities=np.tile([0.2, 0, -0.2], (20, 1)), steps=40)
    last = nbsim.run(scenario | {"solids": solids}, "model.avoidance=0").last
    np.testing.assert_allclose(last.position[:, 0], start[:, 0] + 8, atol=1e-3)
    assert (last.position[:, 2] > MARGIN).all()


@pytest.mark.parametrize(("seed", "least_speed"), [(0, 0.05), (1, 0.6)])
def test_no_agent_gets_into_a_heap_of_slabs(nbsim, seed, least_speed):
    random = np.random.default_rng(seed)
    solids, slabs = [], []
    for k in range(14):
        center, half = random.uniform(-3, 3, 3), random.uniform(0.02, 1, 3) * [1, 2, 2]
        turn = Rotation.from_rotvec(k % 2 * random.normal(size=3)).as_matrix()
        (nbsim.folder / f"{k}.stl").write_bytes(binary_stl(cuboid(-half, half) @ turn.T + center))
        upright = box((center - half).tolist(), (center + half).tolist())
        solids.append({"shape": {"type": "mesh", "file": f"{k}.stl"} if k % 2 else upright})
        slabs.append((center, half, turn))

    def distance(points):
        gaps = np.array([abs((points - center) @ turn) - half for center, half, turn in slabs])
        return np.linalg.norm(np.maximum(gaps, 0), axis=2).min(axis=0)

    start = random.uniform(-6, 6, (3000, 3))
    start = start[distance(start) > 0.05]
    scenario = drifters(start, [-6] * 3, [6] * 3, velocities=random.normal(0, 0.2, start.shape), steps=100)
    scenario["model"] |= {"avoidance": 0, "cohesion": 0.02, "min_speed": least_speed, "max_speed": 0.9}
    snapshots = nbsim.run(scenario | {"solids": solids}).snapshots
    assert min(distance(snapshot.position).min() for snapshot in snapshots) == pytest.approx(MARGIN, rel=0.1)


SQUARE = [[-1, -1], [1, -1], [1, 1], [-1, 1]]
OBSTACLES = {
    "box": box([-1, -1], [1, 1]),
    "polygon": {"type": "polygon", "points": SQUARE},
    "ball": {"type": "sphere", "center": [0, 0], "radius": 1},
}


@pytest.mark.parametrize("shape", OBSTACLES)
def test_agents_that_only_just_miss_a_solid_fly_on(nbsim, shape):
    start = np.column_stack([np.linspace(-4, -3, 100), np.full(100, 1 + 1.1 * MARGIN)])
    velocity = np.tile([0.7, 0], (100, 1))
    scenario = drifters(start, [-9, -9], [9, 9], velocities=velocity, steps=10)
    last = nbsim.run(scenario | {"solids": [{"shape": OBSTACLES[shape]}]}, "model.avoidance=0").last
    np.testing.assert_allclose(last.position, start + 10 * velocity, atol=1e-5)


def test_an_agent_leaves_a_ball_along_the_tangent_where_it_strikes(nbsim):
    heights = np.linspace(-0.9, 0.9, 19)
    normal = np.column_stack([-np.sqrt(1 - heights**2), heights])
    velocity = np.tile([0.8, 0], (19, 1))
    scenario = drifters(
        (1 + MARGIN) * normal - 0.7 * velocity, [-9, -9], [9, 9], velocities=velocity, steps=1
    )
    last = nbsim.run(scenario | {"solids": [{"shape": OBSTACLES["ball"]}]}, "model.avoidance=0").last
    np.testing.assert_allclose(last.velocity, velocity - 0.8 * normal[:, :1] * normal, atol=3e-3)


@pytest.mark.parametrize("floor", ["planks", "mesh", "elastic"])
def test_a_film_of_water_keeps_its_momentum_on_a_floor_with_no_friction(nbsim, floor):
    """A single layer has no pressure to hold it up, so it rests on the collision clamp."""
    low, high = [-0.1, -0.1, -0.08], [1.1, 0.3, 0]
    elastic = {"youngs_modulus": 1e7, "poisson_ratio": 0.3, "clamp": [box([-1, -1, -1], [2, 1, -0.05])]}
    solids = {
        "planks": planks(low, high),
        "mesh": tiled(nbsim, low, high),
        "elastic": [{"shape": box(low, high), "density": 2000, "elastic": elastic}],
    }
    scenario = {
        "domain": {"min": low, "max": [1.1, 0.3, 0.3]},
        "model": {"type": "sph", "spacing": 0.02},
        "particles": [{"shape": box([0, 0.04, 0], [0.2, 0.16, 0.02]), "velocity": [2, 0, 0]}],
        "solids": solids[floor],
        "time": {"end": 0.35},
    }
    last = nbsim.run(scenario).last
    assert last.position[:, 2].min() < 0.0025
    assert last.velocity[:, 0].mean() == pytest.approx(2, rel=0.005)
