"""The Python package, and through it the library's calls for stepping."""

import os
import shutil
import signal
import threading

import h5py
import nbsim as package
import numpy as np
import pytest
from harness import box, drifters, example, water
from scipy.sparse import coo_matrix, csgraph
from scipy.spatial import cKDTree

FLOCK = {
    "domain": {"min": [-5, 10], "max": [15, 30], "boundary": "periodic"},
    "model": {"type": "boids", "radius": 2, "min_speed": 0.5, "max_speed": 2},
    "particles": [{"count": 300, "speed": 1}],
    "probes": [{"name": "order", "type": "polarization"}],
    "time": {"steps": 30, "dt": 0.1},
    "output": {"every": 10},
}


@pytest.mark.quick
def test_a_run_from_python_is_the_command_s(nbsim):
    command, run = nbsim.run(FLOCK), package.run(FLOCK, nbsim.folder / "mine")
    assert [one.path.read_bytes() for one in run] == [path.read_bytes() for path in command.files]
    assert run.times == pytest.approx([0, 1, 2, 3])
    assert np.array_equal(run.at(2.2).position, command.snapshots[2].position)
    assert np.array_equal(run.probes["order"], command.probes["order"])
    assert run.summary["steps"] == run[-1].step == 30
    with pytest.raises(package.BadInput, match="already holds a run"):
        package.run(FLOCK, run.folder)


def test_one_snapshot_of_a_thousand_reads_no_other(nbsim):
    folder = nbsim.run(drifters([[1, 1]], [0, 0], [4, 4], steps=999)).folder
    for path in folder.glob("particles_*.hdf"):
        if path.name != "particles_000500.hdf":
            path.write_bytes(b"spoiled")
    run = package.open(folder)
    assert len(run) == 1000
    assert run[500].step == run.at(500.2).step == 500
    assert run[500].position.tolist() == [[1, 1]]


def test_a_path_follows_an_id_while_others_leave(nbsim):
    points, velocities = [[3.5, 1], [2.5, 1], [0.5, 3]], [[1, 0], [1, 0], [0.25, 0]]
    run = package.open(
        nbsim.run(drifters(points, [0, 0], [4, 4], boundary="remove", velocities=velocities, steps=4)).folder
    )
    assert run.path(2)["x"].to_dict() == pytest.approx({k: 0.5 + k / 4 for k in range(5)})
    assert run.path(1).index.tolist() == [0, 1]
    with pytest.raises(KeyError, match="the id 3"):
        run.path(3)


@pytest.mark.quick
def test_steps_pauses_and_reads_change_no_bit_and_a_run_in_hand_opens(nbsim):
    whole, folder = nbsim.run(FLOCK), nbsim.folder / "stepped"
    with package.Simulation(FLOCK, folder) as first, package.Simulation(FLOCK) as second:
        assert (first.step(12).steps, second.step(20).steps) == (12, 20)
        first["position"], first["velocity"] = first["position"], first["velocity"]
        first.checkpoint()
        going = package.open(folder)
        assert (len(going), going.summary) == (2, None)
        assert np.array_equal(second["position"], whole.snapshots[2].position)
        first.step(3)
    with package.Simulation(FLOCK, folder, resume=True) as again:
        assert again.progress.steps == 12
        assert again.step(1000).finished
    assert [one.path.read_bytes() for one in going] == [path.read_bytes() for path in whole.files]


@pytest.mark.parametrize("boundary", ["periodic", "open"])
def test_particles_that_are_put_elsewhere_go_on_as_if_they_had_started_there(boundary):
    random = np.random.default_rng(1)
    state = {
        "positions": random.uniform(0, 12, (300, 2)) + (900 if boundary == "open" else 12),
        "velocities": random.normal(0, 9, (300, 2)),
    }
    settings = {"domain.boundary": boundary}
    with (
        package.Simulation(FLOCK, settings=settings) as moved,
        package.Simulation(FLOCK | {"particles": [state]}, settings=settings) as fresh,
    ):
        moved.step(5)
        moved["position"], moved["velocity"] = state.values()
        moved.step(3)
        fresh.step(3)
        assert moved["position"] == pytest.approx(fresh["position"], abs=1e-5)


@pytest.mark.quick
def test_a_refused_write_changes_nothing():
    with package.Simulation(
        water([([0, 0], [0.1, 0.1])], [0.2, 0.2], end=1) | {"solids": [{"shape": box([0.15, 0], [0.2, 0.1])}]}
    ) as tank:
        before = tank["position"]
        for last, words in (
            ([0.17, 0.05], "is inside solids.0"),
            ([5, 0], "outside the domain"),
            ([np.nan, 0], "not finite"),
        ):
            with pytest.raises(package.BadInput, match=f"particle 99: .*{words}"):
                tank["position"] = np.vstack([before[:-1] + 0.001, last])
        with pytest.raises(package.BadInput, match="pressure cannot be written"):
            tank["pressure"] = 0
        with pytest.raises(package.BadInput, match="this run has id, position"):
            tank["speed"]
        assert np.array_equal(tank["position"], before)
    with pytest.raises(package.BadInput, match="closed"):
        tank.step()


def test_a_simulation_s_pairs_are_scipy_s():
    with package.Simulation(FLOCK) as flock:
        flock.step(7)
        expected = cKDTree(flock["position"] - [-5, 10], boxsize=20).query_pairs(2)
        assert set(zip(*flock.pairs()[:2], strict=True)) == expected


@pytest.mark.quick
def test_clouds_in_memory():
    points = np.random.default_rng(2).uniform(0, 10, (3000, 3)).astype(np.float32)[::-1]
    tree = cKDTree(points, boxsize=10)
    assert np.array_equal(
        package.neighbors(points, 0.6, periodic=10),
        tree.query_ball_point(points, 0.6, return_length=True) - 1,
    )
    assert package.pairs(points, 1, query=[[5, 5, 5]]).j.tolist() == sorted(
        tree.query_ball_point([5, 5, 5], 1)
    )
    i, j = tree.query_pairs(0.5, output_type="ndarray").T
    parts = csgraph.connected_components(coo_matrix((i * 0 + 1, (i, j)), (3000, 3000)), False)[1]
    assert np.array_equal(
        package.clusters(points, 0.5, periodic=10), np.unique(parts, return_index=True)[1][parts]
    )
    assert len(package.pairs(np.empty((0, 2)), 1).i) == 0
    with pytest.raises(package.BadInput, match="expected"):
        package.neighbors(np.zeros((5, 4)), 1)


@pytest.fixture
def ctrl_c():
    """As at a terminal: a job in the background starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c")
def test_ctrl_c_leaves_a_checkpoint(tmp_path):
    with package.Simulation(FLOCK | {"time": {"steps": 10**9, "dt": 0.1}, "output": {}}, tmp_path) as flock:
        flock.step()
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        with pytest.raises(KeyboardInterrupt):
            flock.run()
        with h5py.File(tmp_path / "checkpoint.hdf") as file:
            assert file.attrs["step"] == flock.progress.steps > 1


def test_warnings_and_sweeps(tmp_path):
    with pytest.warns(UserWarning, match="left the domain|were removed"):
        package.run(
            drifters([[3.5, 1]], [0, 0], [4, 4], boundary="remove", velocities=[[1, 0]], steps=2),
            tmp_path / "a",
        )
    swept = package.run(FLOCK | {"sweep": {"seed": np.arange(3)}}, tmp_path / "b").sweep
    assert (swept["seed"].tolist(), swept["order_mean"].nunique()) == ([0, 1, 2], 3)


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_grid_holds_the_water_and_its_surface(nbsim):
    scenario = water([([0, 0, 0], [0.2, 0.1, 0.12])], [0.2, 0.1, 0.2], end=0)
    scenario["particles"][0]["velocity"] = [0.3, 0.4, 0]
    grid = package.open(nbsim.run(scenario, "output.grid=true", "output.grid_cell=0.004").folder).grids[0]
    assert grid.fraction.sum() * 0.004**3 == pytest.approx(0.2 * 0.1 * 0.12, rel=0.01)
    column, z = grid.fraction[20:, 17, 30], grid.axes[2][20:]
    assert np.interp(-0.5, -column, z) == pytest.approx(0.12, abs=5e-4)
    assert (grid.speed[20, 17, 30], grid.pressure[20, 17, 30]) == pytest.approx(
        (0.5, 9810 * (0.12 - z[0])), rel=0.01
    )


def test_grids_resume_and_compression_loses_nothing(nbsim):
    scenario = example("dam_break_2d") | {
        "time": {"steps": 20},
        "output": {"every": 5, "grid": True, "checkpoint_every": 12},
    }
    plain, packed = nbsim.run(scenario), nbsim.run(scenario, "output.compress=true")
    assert packed.files[-1].stat().st_size < 0.8 * plain.files[-1].stat().st_size
    assert all(np.array_equal(value, getattr(packed.last, name)) for name, value in vars(plain.last).items())
    broken = plain.copy()
    shutil.move(broken.folder / "checkpoint.previous.hdf", broken.folder / "checkpoint.hdf")
    nbsim.resume(broken, scenario)
    grids = [
        [one.path.read_bytes() for one in package.open(result.folder).grids] for result in (plain, broken)
    ]
    assert (len(grids[0]), grids[0]) == (5, grids[1])
