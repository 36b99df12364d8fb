"""What goes wrong on one rank ends all of them, with one message; and sweeps over ranks."""

import random
import shutil

import h5py
import pytest
from harness import COMMAND, drifters, example
from soak import SCENARIO, check_whole, differences

SHORT = SCENARIO | {"time": {"end": 0.02}}
SWEEP = example("vicsek") | {
    "domain": {"min": [0, 0], "max": [5, 5]},
    "particles": [{"count": 100}],
    "ramps": [],
    "time": {"steps": 300, "dt": 1},
    "probes": [{"name": "order", "type": "polarization"}],
    "output": {"probe_interval": 10},
    "sweep": {"model.noise": [0.5, 2, 4], "seed": {"from": 1, "to": 5}},
}


def with_fault(rank, **variables):
    """A prefix that preloads tests/faults on one rank."""
    words = [f"FAULT_{name.upper()}='{value}'" for name, value in variables.items()]
    exports = " ".join([f"LD_PRELOAD='{COMMAND.parent / 'tests/libfaults.so'}'", *words])
    return ["sh", "-c", f'[ $OMPI_COMM_WORLD_RANK != {rank} ] || export {exports}; exec "$@"', "sh"]


FAULTS = {
    "the first device is lost": (0, "lasting", False, 3, "lost or reset"),
    "a later device is lost": (2, "lasting", False, 3, "on rank 2"),
    "the disk is full": (0, "lasting", True, 4, "No space left on device"),
    "a rank is killed": (0, "kill", True, 137, ""),
}


@pytest.mark.parametrize("points", [2, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_on_one_rank_ends_all_and_loses_nothing(nbsim, fault, points):
    rank, kind, on_disk, code, cause = FAULTS[fault]
    whole, folder = nbsim.run(SHORT), nbsim.folder / "faulty"

    def attempt(at, code):
        shutil.rmtree(folder, ignore_errors=True)
        prefix = with_fault(rank, at=at, kind=kind, **({"folder": folder} if on_disk else {}))
        return nbsim.run(SHORT, ranks=3, prefix=prefix, folder=folder, flags=["--quiet"], code=code)

    calls = int(attempt(0, 0).err.split()[-1])
    # The last few wait for the device to close, or remove the lock, and are past harm.
    for at in random.Random(1).sample(range(1, calls - 2), min(points, calls - 3)):
        broken = attempt(at, code)
        assert broken.err.count("nbsim: error") == (kind != "kill"), (at, broken.err)
        assert cause in broken.err
        check_whole(folder)
        nbsim.resume(broken, SHORT, ranks=2)
        assert differences(whole.folder, folder) == [], at


@pytest.mark.parametrize("points", [4, pytest.param(60, marks=pytest.mark.slow)])
def test_a_fault_ends_the_ranks_that_wait_with_long_messages(nbsim, points):
    """Too long for MPI to buffer. In a row of slabs, the last rank has no message for the one that fails."""
    scenario = drifters([], [0, 0, 0], [50, 10, 10], steps=12) | {
        "particles": [{"count": 20_000, "speed": 0.1}],
        "probes": [{"name": kind, "type": kind} for kind in ("clusters", "nearest_distance")],
        "output": {"snapshots": False, "checkpoints": False, "probe_interval": 6},
    }

    def attempt(at, code):
        prefix = with_fault(1, at=at, kind="lasting")
        return nbsim.run(scenario, ranks=4, prefix=prefix, flags=["--quiet"], code=code)

    calls = int(attempt(0, 0).err.split()[-1])
    for at in random.Random(2).sample(range(calls // 4, calls - 2), points):
        assert attempt(at, 3).err.count("nbsim: error: on rank 1") == 1, at


def test_checkpoints_by_the_clock_go_on_to_the_end(nbsim):
    """The request rides on the reductions of a step, so it is granted in every second one."""
    done = nbsim.run(SHORT, "output.checkpoint_every=null", "output.checkpoint_minutes=1e-9", ranks=3)
    with h5py.File(done.folder / "checkpoint.previous.hdf") as file:
        assert done.summary["steps"] - file.attrs["step"] in (1, 2)


def test_an_unstable_run_names_its_particle_once(nbsim):
    failed = nbsim.run(SHORT, "time.dt=0.005", "time.end=1", ranks=3, code=1)
    assert failed.err.count("the run failed at step") == 1
    assert "particle " in failed.summary["error"]
    assert failed.summary["steps"] == nbsim.run(SHORT, "time.dt=0.005", "time.end=1", code=1).summary["steps"]


@pytest.mark.quick
def test_a_signal_to_one_rank_stops_all_with_a_checkpoint(nbsim):
    folder = nbsim.folder / "stopped"
    signal = f'(until [ -e "{folder}/particles_000001.hdf" ]; do sleep 0.05; done; kill -USR1 $$) &'
    prefix = ["sh", "-c", f'if [ $OMPI_COMM_WORLD_RANK = 1 ]; then {signal} fi; exec "$@"', "sh"]
    stopped = nbsim.run(SHORT, "time.end=100", ranks=3, prefix=prefix, folder=folder, code=138)
    with h5py.File(folder / "checkpoint.hdf") as file:
        assert (stopped.summary["status"], stopped.summary["steps"]) == ("stopped", file.attrs["step"])


@pytest.mark.quick
def test_bad_input_is_told_once(nbsim):
    assert nbsim("run", "missing.json", ranks=3, code=2).err.count("nbsim: error") == 1
    assert nbsim("run", "--fast", ranks=3, code=2).err.count("nbsim: error") == 1
    own_seed = ["sh", "-c", 'exec "$@" --set seed=$OMPI_COMM_WORLD_RANK', "sh"]
    assert nbsim.run(SHORT, ranks=2, prefix=own_seed, code=2).err.count("not all have the same") == 1
    first = nbsim.run(SHORT, ranks=2)
    assert nbsim.run(SHORT, ranks=2, folder=first.folder, code=2).err.count("already holds a run") == 1


def test_damage_in_the_last_ranks_rows_is_noticed(nbsim):
    whole = nbsim.run(SHORT, ranks=2)
    broken = whole.copy()
    with h5py.File(broken.folder / "checkpoint.hdf", "r+") as file:
        file["particles/velocity"][-1, 0] += 1
    resumed = nbsim.resume(broken, SHORT, ranks=3)
    assert resumed.err.count("/particles/velocity does not match its checksum") == 1
    assert differences(whole.folder, broken.folder) == []


@pytest.mark.quick
def test_a_sweep_spreads_over_ranks(nbsim):
    alone, shared = (nbsim.run(SWEEP, ranks=ranks) for ranks in (None, 4))
    assert (shared.folder / "sweep.csv").read_text() == (alone.folder / "sweep.csv").read_text()
    assert {path.name for path in shared.folder.iterdir()} == {path.name for path in alone.folder.iterdir()}
    assert (shared.summary["ranks"], shared.summary["members_ended"]) == (4, 15)
    assert shared.summary["particles"] == 1500
    assert nbsim.resume(shared, SWEEP).summary["particles"] == 0


def test_a_sweeps_first_state_is_written_once(nbsim):
    nbsim("check", nbsim.write(SWEEP), "--output", "look", ranks=3)
    assert (nbsim.folder / "look/particles_000000.hdf").exists()


def test_a_sweep_resumes_on_other_ranks_after_one_fails(nbsim):
    alone = nbsim.run(SWEEP, "output.members=true")
    folder = nbsim.folder / "shared"
    prefix = with_fault(1, at=40, kind="lasting", folder=folder)
    broken = nbsim.run(SWEEP, "output.members=true", ranks=3, prefix=prefix, folder=folder, code=4)
    assert broken.err.count("nbsim: error: on rank 1") == 1
    assert broken.summary["members_ended"] < 15
    nbsim.resume(broken, SWEEP, "output.members=true", ranks=2)
    assert (folder / "sweep.csv").read_text() == (alone.folder / "sweep.csv").read_text()
    assert len(list(folder.glob("members/*/probes.csv"))) == 15
    assert not (folder / "ranks").exists()


def test_shards_of_a_sweep_spread_over_ranks(nbsim):
    alone, folder = nbsim.run(SWEEP), nbsim.folder / "shared"
    nbsim.run(SWEEP, ranks=2, folder=folder, flags=["--shard", "1/2"])
    joined = nbsim.run(SWEEP, ranks=3, folder=folder, flags=["--resume"])
    assert joined.summary["particles"] == 800
    assert (folder / "sweep.csv").read_text() == (alone.folder / "sweep.csv").read_text()
