"""Files as people save them, and the messages for what is wrong."""

import h5py
import numpy as np
import pytest
from harness import box, drifters, example, water

pytestmark = pytest.mark.sanitized


def from_file(name, **more):
    return drifters([], [0, 0], [8, 8]) | {"particles": [{"file": str(name), **more}]}


@pytest.mark.parametrize(
    "text",
    [
        "x,y,vx,vy\n1.5,2,0.25,-1\n3,4,0,0\n",
        "1.5,2,0.25,-1\n3,4,0,0",
        '\ufeff"X","Y","VX","VY"\r\n"1.5",2,2.5E-01,-1\r\n\r\n3,4,0,0\r\n,,,\r\n',
        "x;y;vx;vy\r1,5;2;0,25;-1\r3;4;0;0\r",
        "# from numpy\n  1.5  2 0.25 -1\n3 4 0 0 \n",
        "vy\tlabel\tx\ty\tz\tvx\n-1\ta, b\t1.5\t2\t0\t0.25\n0\t\t3\t4\t0\t0\n",
        ",x,y,vx,vy\n0, 1.5, 2, 0.25, -1\n1, 3, 4, 0, 0\n",
    ],
)
def test_csv_variants(nbsim, text):
    (nbsim.folder / "my points.csv").write_bytes(text.encode())
    first = nbsim.run(from_file("my points.csv")).first
    assert (first.position.tolist(), first.velocity.tolist()) == ([[1.5, 2], [3, 4]], [[0.25, -1], [0, 0]])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x,y\n1,1\nnan,1\n", "line 3: x"),
        ("sep=,\nx,y\n#N/A,1\n", "line 3: x"),
        ("x,y\n1,inf\n", "line 2: y"),
        ("x,y\n1,1\n\n1\n", "line 4: y"),
        ("x,y\n1,5,2,5\n", "Decimal commas"),
        ("x,y\n1,9\n", "line 2: the particle at (1, 9) is outside the domain"),
        ("1,2,3\n", "3 columns and no header"),
        ("x,y,vx\n1,2,3\n", "no column named vy"),
        ("x,y,z\n1,2,3\n", "the domain is 2D"),
        ("x,y,x\n1,2,3\n", "two columns named x"),
        ("", "is empty"),
    ],
)
def test_csv_errors(nbsim, text, expected):
    (nbsim.folder / "points.csv").write_text(text)
    message = nbsim.refuses(from_file("points.csv"))
    assert "points.csv" in message
    assert expected in message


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
    ("text", "expected"),
    [
        ('{\n  "seed": 1,\n}', "line 3, column 1: remove the comma"),
        ('{\n  "seed": 1\n  "version": 1}', "line 3, column 3: expected a comma"),
        ("{seed: 1}", "line 1, column 2"),
        ('{"seed": 1} x', "line 1, column 13"),
        ('{"seed": 1', "ends too soon"),
        ('{"seed": 1, "seed": 2}', "seed is given twice"),
        ('{"seed": 1e999}', "seed is inf"),
        ('{"seed": 9007199254740993}', "to 9007199254740991"),
        ("[]", "a JSON object"),
        ("", "empty"),
    ],
)
def test_syntax_errors(nbsim, text, expected):
    path = nbsim.folder / "broken.json"
    path.write_text(text)
    message = nbsim.refuses(path)
    assert "broken.json" in message
    assert expected in message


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
        ("flock_2d", 'particles.0={"positions":[[1,1],[1,1e999]]}', "particles.0.positions.1.1 is inf"),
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
    result = nbsim.run(scenario, "model.cohesion=1e15", code=1)
    assert "step 1, from time 0: particle 1 at (5, 5) has a velocity that is not finite" in result.err
    assert len(result.snapshots) == 1
