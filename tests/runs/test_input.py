"""Snapshots as input, and the messages for wrong values."""

import h5py
import numpy as np
import pytest
from harness import box, drifters, example, water

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]


def from_file(name, **more):
    return drifters([], [0, 0], [8, 8]) | {"particles": [{"file": str(name), **more}]}


def test_a_snapshot_as_input(nbsim):
    scenario = water([([0, 0], [0.1, 0.1]), ([0.1, 0], [0.15, 0.05])], [0.3, 0.2], end=0.02)
    earlier = nbsim.run(scenario, "model.sound_speed=20")
    scenario["particles"] = [{"file": str(earlier.files[-1]), "species": 1}]
    first, source = nbsim.run(scenario, "model.sound_speed=20").first, earlier.last
    for name in ("position", "velocity", "density"):
        assert np.array_equal(getattr(first, name), getattr(source, name)[source.species == 1])
    assert "no particle of species 2" in nbsim.refuses(scenario, "particles.0.species=2")


def test_bad_snapshots(nbsim):
    path = nbsim.run(drifters([[1, 1], [2, 2]], [0, 0], [8, 8])).files[0]
    with h5py.File(path, "r+") as file:
        file["particles/position"][1, 0] = np.nan
    assert "row 1: position is nan" in nbsim.refuses(from_file(path))
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 99
    assert "format version 99" in nbsim.refuses(from_file(path))
    path.write_bytes(path.read_bytes()[:2000])
    assert "cut short" in nbsim.refuses(from_file(path))


@pytest.mark.parametrize(
    ("name", "setting", "expected"),
    [
        ("flock_2d", "model.radius=-1", "model.radius is -1; expected a number from 1e-09 to 1000000000"),
        ("flock_2d", "model.raduis=1", 'unknown key model.raduis; did you mean "radius"?'),
        ("flock_2d", "model.type=boid", 'Did you mean "boids"?'),
        ("flock_2d", "model.min_speed=9", "model.min_speed is 9; expected at most model.max_speed"),
        ("flock_2d", "particles.0.count=1.5", "particles.0.count is 1.5; expected a whole number"),
        ("flock_2d", "particles.0.count=null", "particles.0 needs a count"),
        ("flock_2d", "particles.0.velocity=[1,0]", "more than one of"),
        ("flock_2d", "particles.5.count=1", "no index into a list of 1"),
        ("flock_2d", 'particles.0={"positions":[[1,1],[1,1e999]]}', "particles.0.positions.1.1 overflows"),
        ("flock_2d", 'particles.0={"positions":[[1,1]],"velocities":[]}', "one for each position"),
        ("flock_2d", 'particles.0={"file":"nowhere.csv"}', "nowhere.csv': No such file"),
        ("flock_2d", "domain.max=[1,1,1]", "domain.max is a list of 3; expected a list of 2"),
        ("flock_2d", "domain.max.1=-1", "domain.max must be above domain.min along y"),
        ("flock_2d", "time.dt=auto", "time.dt must be given"),
        ("flock_2d", "time.end=1", "both steps and end"),
        ("flock_2d", "time=null", "time is missing"),
        ("flock_2d", "output.interval=1", "both every and interval"),
        ("flock_2d", "version=2", "version is 2"),
        ("flock_2d", "seed", "expected KEY=VALUE"),
        ("flock_3d", 'particles.0.shape={"type":"sphere","center":[1,9,9],"radius":2}', "outside the domain"),
        (
            "flock_3d",
            'particles.0={"positions":[[1,1,1],[1,1,51]]}',
            "particles.0.positions.1: the particle at",
        ),
        ("still_tank", "model.gravity=[0,0]", "model.sound_speed is needed"),
        ("sloshing", "solids.0.motion.period=1e-30", "check those for a wrong unit"),
        ("still_tank", "particles.0.count=5", "count is for agents"),
        ("still_tank", "particles.0.shape.max.1=0.004", "too thin"),
        ("still_tank", "particles.0.shape.max.1=0.6", "outside the domain"),
        ("still_tank", "solids.0.shape.max.0=0", "solids.0.shape.max is 0 along x"),
    ],
)
def test_wrong_values(nbsim, name, setting, expected):
    assert expected in nbsim.refuses(example(name), setting)


def test_a_listed_particle_inside_a_solid(nbsim):
    scenario = example("still_tank")
    scenario["solids"].append({"name": "step", "shape": box([0, 0], [0.1, 0.1])})
    assert "inside solids.1 (step)" in nbsim.refuses(scenario, 'particles.0={"positions":[[0.05,0.05]]}')


@pytest.mark.parametrize(
    ("name", "setting"), [("dam_break_3d", "model.spacing=1e-9"), ("flock_2d", "particles.0.count=1e12")]
)
def test_a_run_that_is_too_big_is_refused_with_its_bytes(nbsim, name, setting):
    assert "bytes) of device memory" in nbsim.refuses(example(name), setting, code=3)


def test_a_velocity_that_overflows_stops_the_run(nbsim):
    scenario = drifters([[1, 1], [5, 5], [5.5, 5]], [0, 0], [8, 8], steps=3, dt=1e15)
    scenario["model"]["interactions"] = [{"who": 0, "does": "flee", "whom": 0, "weight": 1e15}]
    result = nbsim.run(scenario, code=1)
    assert "step 1, from time 0: particle 1 at (5, 5) has a velocity that is not finite" in result.err
    assert len(result.snapshots) == 1
