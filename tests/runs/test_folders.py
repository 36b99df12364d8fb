"""Nothing is removed that nbsim did not write, and no finished result without --overwrite."""

import shutil
import subprocess

import h5py
import nbsim as package
import pytest
from harness import COMMAND, drifters, water

pytestmark = [pytest.mark.quick, pytest.mark.sanitized]
FLOCK = drifters([[1, 1], [2, 2]], [0, 0], [8, 8], velocities=[[1, 0], [0, 1]], steps=3)


def contents(folder):
    return {path.name: (path.stat().st_ino, path.read_bytes()) for path in folder.iterdir()}


@pytest.mark.parametrize("lost", [None, "scenario.json"])
def test_a_finished_run_with_no_checkpoint_is_left_as_it_is(nbsim, lost):
    first = nbsim.run(FLOCK, "output.checkpoints=false")
    if lost:
        (first.folder / lost).unlink()
    before = contents(first.folder)
    assert "had already finished" in nbsim.resume(first, FLOCK).err
    assert "cannot be extended" in nbsim.resume(first, FLOCK, "time.steps=5", code=2).err
    assert contents(first.folder) == before


def test_a_finished_sweep_that_cannot_be_checked_is_left_as_it_is(nbsim):
    scenario = FLOCK | {"sweep": {"seed": [1, 2]}, "probes": [{"name": "n", "type": "count"}], "output": {}}
    first = nbsim.run(scenario)
    (first.folder / "scenario.json").unlink()
    before = contents(first.folder)
    assert "no scenario.json" in nbsim.resume(first, scenario, code=2).err
    assert contents(first.folder) == before


@pytest.mark.parametrize("flag", ["--overwrite", "--resume"])
def test_a_users_files_outlast_any_run(nbsim, flag):
    first = nbsim.run(FLOCK)
    before = set(contents(first.folder))
    for name in ("grid_20261229.hdf", "heat_map_000000.hdf", "solids_123456.hdf"):
        with h5py.File(first.folder / name, "w") as file:
            file["mine"] = [1, 2]
    shutil.copy(first.files[1], first.folder / "particles_20261229.hdf")
    for name in ("failures.csv", "sweep.csv", "grid.hdf.series"):
        (first.folder / name).write_text("time,measured\n0,1\n")
    own = {name: file for name, file in contents(first.folder).items() if name not in before}
    nbsim.run(FLOCK, "time.steps=4", folder=first.folder, flags=[flag])
    assert {name: file for name, file in contents(first.folder).items() if name in own} == own
    assert package.open(first.folder)[-1].step == 4
    later = nbsim.run(FLOCK | {"particles": [{"file": str(first.folder)}]})
    assert later.first.position[0, 0] == 5


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("heat_map_000002.hdf", "output.heat_map=true"),
        ("probes.csv", 'probes=[{"name": "n", "type": "count"}]'),
        ("probes.csv", "seed=2"),
        ("captures.csv", "seed=2"),
        ("checkpoint.previous.hdf", "seed=2"),
    ],
)
def test_a_users_file_in_the_way_is_refused_before_anything_goes(nbsim, name, setting):
    first = nbsim.run(FLOCK)
    if name.endswith(".csv"):
        (first.folder / name).write_text("time,measured\n0,1\n")
    else:
        h5py.File(first.folder / name, "w").close()
    before = contents(first.folder)
    message = nbsim.run(FLOCK, setting, folder=first.folder, flags=["--overwrite"], code=2).err
    assert f"{name}' has a name that the run needs" in message
    assert contents(first.folder) == before


@pytest.mark.parametrize("closed", [">&- 2>&-", "<&- >&- 2>&-", "2>&-"])
def test_closed_streams_leave_the_files_clean(nbsim, closed):
    scenario = water([([0, 0], [0.05, 0.05])], [0.1, 0.1], end=0.01)
    scenario["probes"] = [{"name": "m", "type": "mass"}]
    usual = nbsim.run(scenario)
    command = f"{COMMAND} run {nbsim.write(scenario)} --output mute {closed}"
    subprocess.run(command, shell=True, cwd=nbsim.folder, check=True)
    for name in ("stats.csv", "probes.csv"):
        assert (nbsim.folder / "mute" / name).read_text() == (usual.folder / name).read_text()
