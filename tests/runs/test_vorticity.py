"""The output field vorticity, against flows whose curl is known."""

import nbsim as package
import numpy as np
import pytest
from harness import LOOPS, box, drifters, water
from nbsim.plot.__main__ import main
from PIL import Image
from soak import differences

ASKED = 'output.fields=["vorticity"]'
WARM_DAM = water([([0, 0], [0.1, 0.15])], [0.3, 0.2], end=0.16, interval=0.08)
WARM_DAM["model"] |= {"temperature": 290, "expansion": 2e-4}
WARM_DAM["solids"][0] |= {"slip": "none", "temperature": 310}


def lattice(rows, spacing):
    return np.stack(np.meshgrid(*[(np.arange(n) + 0.5) * spacing for n in rows]), -1).reshape(-1, len(rows))


def listed(points, velocities, side, spacing, **more):
    dimensions = points.shape[1]
    return {
        "domain": {"min": [0] * dimensions, "max": [side] * dimensions, **more},
        "model": {"type": "sph", "spacing": spacing, "gravity": [0] * dimensions, "sound_speed": 30},
        "particles": [{"positions": points, "velocities": velocities}],
        "time": {"steps": 0},
        "output": {"fields": ["vorticity"]},
    }


@pytest.mark.quick_cases("2-vector")
@pytest.mark.parametrize("loops", LOOPS)
@pytest.mark.parametrize("dimensions", [2, 3])
def test_a_linear_flow_is_exact_in_the_first_snapshot_at_surfaces_and_walls_too(nbsim, dimensions, loops):
    random = np.random.default_rng(dimensions)
    points = lattice([10] * dimensions, 0.01)
    points += random.uniform(-0.002, 0.002, points.shape)
    gradient = np.zeros((3, 3))
    gradient[:dimensions, :dimensions] = random.normal(0, 5, (dimensions, dimensions))
    scenario = listed(points, 0.7 + points @ gradient[:dimensions, :dimensions].T, 0.2, 0.01)
    scenario["solids"] = [{"shape": box([0] * dimensions, [0.2] * dimensions, "tank")}]
    vorticity = nbsim.run(scenario, loops=loops).first.vorticity
    curl = (gradient - gradient.T)[[2, 0, 1], [1, 2, 0]]
    assert (vorticity.dtype, vorticity.shape) == (np.float32, (len(points), 3))
    assert np.abs(vorticity - curl).max() < 1e-3
    assert dimensions == 3 or not vorticity[:, :2].any()


def test_taylor_green_vortices_converge_at_second_order(nbsim):
    errors = []
    for rows in (20, 40):
        points = lattice([rows, rows], 1 / rows)
        x, y = 2 * np.pi * points.T
        velocities = np.column_stack([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)])
        first = nbsim.run(listed(points, velocities, 1, 1 / rows, boundary="periodic")).first
        errors.append(np.abs(first.vorticity[:, 2] / (4 * np.pi) - np.sin(x) * np.sin(y)).max())
    assert errors[1] < 0.02
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.1)


def test_streams_on_the_two_sides_of_a_plate_have_none(nbsim):
    scenario = {
        "domain": {"min": [0, 0], "max": [0.2, 0.3], "boundary": ["periodic", "remove"]},
        "model": {"type": "sph", "spacing": 0.01, "gravity": [0, 0]},
        "particles": [
            {"shape": box([0, 0.05], [0.2, 0.15]), "velocity": [1, 0]},
            {"shape": box([0, 0.152], [0.2, 0.252]), "velocity": [-1, 0]},
        ],
        "solids": [{"shape": box([0, 0.15], [0.2, 0.152])}],
        "time": {"steps": 0},
    }
    assert not nbsim.run(scenario, ASKED).first.vorticity.any()
    assert nbsim.run(scenario, ASKED, "solids=null").first.vorticity.max() > 50


def test_spray_has_no_more_than_its_own_differences_of_velocity_give(nbsim):
    points = np.array([[0.02, 0.02], [0.1, 0.1], [0.11, 0.1], [0.12, 0.10001]])
    velocities = np.array([[1, 0], [0, 0], [0.1, 0], [0, 0]])
    vorticity = nbsim.run(listed(points, velocities, 0.2, 0.01)).first.vorticity[:, 2]
    assert vorticity[0] == 0
    assert np.abs(vorticity).max() < 1


def test_it_changes_no_flow_and_is_the_same_on_ranks_and_across_a_resume(nbsim):
    plain, asked = nbsim.run(WARM_DAM, flags=["--profile"]), nbsim.run(WARM_DAM, ASKED, flags=["--profile"])
    assert "vorticity" in asked.out + asked.err
    assert "vorticity" not in plain.out + plain.err
    for name in ("position", "velocity", "density", "temperature"):
        assert np.array_equal(getattr(asked.last, name), getattr(plain.last, name))
    assert np.percentile(asked.last.vorticity[:, 2], 10) < -5  # the floor holds back a flow toward +x
    assert differences(asked.folder, nbsim.run(WARM_DAM, ASKED, ranks=3).folder) == []
    resumed = nbsim.resume(nbsim.run(WARM_DAM, "time.end=0.08"), WARM_DAM, ASKED)
    assert np.array_equal(resumed.last.vorticity, asked.last.vorticity)


@pytest.mark.tools
def test_python_reads_it_between_steps_and_a_plot_shows_its_sign(tmp_path):
    settings = {"output.fields": ["vorticity", "neighbors"]}
    with package.Simulation(WARM_DAM, tmp_path / "run", settings=settings) as simulation:
        x, y = simulation["position"].T
        simulation["velocity"] = np.column_stack([0 * y, np.abs(x - 0.05)])
        vorticity = simulation["vorticity"]
        assert vorticity[x < 0.02] == pytest.approx(np.tile([0, 0, -1], ((x < 0.02).sum(), 1)), abs=1e-4)
        assert simulation["neighbors"].dtype == np.int64
        with pytest.raises(package.BadInput, match="vorticity cannot be written"):
            simulation["vorticity"] = 0
        simulation.run()
        last = simulation["vorticity"]
    results = package.open(tmp_path / "run")
    assert np.array_equal(results[-1].vorticity, last)
    assert results[-1].unit("vorticity") == "1/s"
    assert results.path(5)["vorticity_z"].iloc[-1] == last[5, 2]

    picture = tmp_path / "first.png"
    options = ["--color", "vorticity", "--time", "0", "--range", "-1", "1", "--output", str(picture)]
    assert main([str(tmp_path / "run"), *options]) == 0
    pixels = np.asarray(Image.open(picture).convert("RGB")).astype(int)
    pixels = pixels[:, : pixels.shape[1] // 2]
    blue, red = (np.nonzero(sign * (pixels[..., 2] - pixels[..., 0]) > 80)[1] for sign in (1, -1))
    assert min(len(blue), len(red)) > 1000
    assert np.median(blue) < np.median(red)


@pytest.mark.quick
def test_agents_have_none(nbsim):
    message = nbsim.refuses(drifters([[1, 1]], [0, 0], [4, 4]), ASKED)
    assert "output.fields has vorticity, which needs a fluid model" in message
