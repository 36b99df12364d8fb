"""Checkpoints, and going on from them."""

import json
import shutil
import signal
import subprocess
import time
import zlib

import h5py
import nbsim as package
import numpy as np
import pytest
from harness import COMMAND, ROOT, Result, box, drifters, example, read_snapshot, water
from soak import SCENARIO, differences

EXAMPLES = sorted(path.stem for path in (ROOT / "configs").glob("*.json"))
FIXTURES = ROOT / "tests" / "fixtures"
ONE_STEP = ["--max-wall-time", "0"]


def flock(steps, **output):
    scenario = example("flock_2d") | {"time": {"steps": steps, "dt": 0.02}, "output": output}
    scenario["domain"]["max"] = [30, 30]
    scenario["particles"][0]["count"] = 500
    return scenario


def saved_step(path):
    with h5py.File(path) as file:
        return file.attrs["step"]


def spoil(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 0x10
    path.write_bytes(content)


def excuse_hdf5_leaks(folder):
    """HDF5 1.10 does not free an object header whose checksum it rejects."""
    path = folder / "leaks.supp"
    path.write_text((ROOT / "tests/leaks.supp").read_text() + "leak:libhdf5\n")
    return {"LSAN_OPTIONS": f"suppressions={path}:print_suppressions=0"}


@pytest.mark.quick_cases("vector")
def test_a_flock_broken_between_two_rebuilds(nbsim, loops):
    scenario = flock(100, stats_every=1) | {"neighbors": {"skin": 0.3}}
    whole = nbsim.run(scenario, loops=loops)
    assert list(whole.stats["choice"][36:38]) == ["skip", "skip"]
    part = nbsim.run(scenario, "time.steps=37", loops=loops)
    assert "resumed    at step 37" in nbsim.resume(part, scenario, loops=loops).err
    assert [snapshot.step for snapshot in part.snapshots] == [0, 37, 100]
    assert part.files[-1].read_bytes() == whole.files[-1].read_bytes()
    assert part.stats["step"].tolist() == list(range(1, 101))


@pytest.mark.quick_cases("weir", "moored_buoy")
@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_resumes_to_the_same_bits(nbsim, name):
    """So a feature whose state is not saved fails here, as soon as it has an example."""
    scenario = example(name) | {"output": {"every": 4, "checkpoint_every": 5}}
    scenario["time"] = {"steps": 8, "dt": scenario["time"].get("dt", "auto")}
    whole = nbsim.run(scenario)
    broken = whole.copy()
    (broken.folder / "checkpoint.hdf").unlink()
    assert "resumed    at step 5" in nbsim.resume(broken, scenario).err
    assert differences(whole.folder, broken.folder) == []


@pytest.mark.quick
@pytest.mark.sanitized
def test_checkpoints_and_stops_change_nothing(nbsim):
    whole = nbsim.run(SCENARIO, "output.checkpoints=false")
    assert whole.summary["removed"] > 0
    assert not list(whole.folder.glob("checkpoint*"))
    broken = nbsim.run(SCENARIO, flags=ONE_STEP, code=75)
    nbsim.resume(broken, SCENARIO, flags=ONE_STEP, code=75)
    assert (broken.summary["status"], broken.summary["steps"], len(broken.files)) == ("stopped", 2, 1)
    nbsim.resume(broken, SCENARIO, "neighbors.skin=0")
    assert differences(whole.folder, broken.folder) == ["scenario.json"]


@pytest.mark.sanitized
def test_particles_that_have_just_left_stay_gone(nbsim):
    points = [[3.5, 1], [2.5, 1], [1.5, 1]]
    scenario = drifters(points, [0, 0], [4, 4], boundary="remove", velocities=[[1, 0]] * 3, steps=4)
    scenario["output"] = {"every": 1}
    broken = nbsim.run(scenario, flags=ONE_STEP, code=75)
    with h5py.File(broken.folder / "checkpoint.hdf") as file:
        assert file["particles/high"][:, 3].any()
    for code in (75, 75, 0):
        nbsim.resume(broken, scenario, flags=ONE_STEP, code=code)
    assert [snapshot.id.tolist() for snapshot in broken.snapshots] == [[0, 1, 2], [1, 2], [2], [], []]
    assert (broken.summary["particles"], broken.summary["removed"]) == (0, 3)


@pytest.mark.parametrize("dt", ["auto", 0.0001])
def test_a_run_is_extended_exactly_from_a_snapshot_time(nbsim, dt):
    """3 * 0.003 is not 0.009, nor is that a probe's time."""
    settings = ["output.interval=0.003", f"time.dt={dt}"]
    whole = nbsim.run(SCENARIO, "time.end=0.02", *settings)
    part = nbsim.run(SCENARIO, "time.end=0.009", *settings)
    assert part.probes["time"][-1] == 0.009
    finished = part.copy()
    nbsim.resume(part, SCENARIO, "time.end=0.009", *settings)
    assert differences(finished.folder, part.folder) == []
    nbsim.resume(part, SCENARIO, "time.end=0.02", *settings)
    assert differences(whole.folder, part.folder) == []


def test_time_stays_true_after_a_shortened_step(nbsim):
    scenario = drifters([[0, 1]], [0, 0], [9, 9], velocities=[[1, 0]]) | {"output": {"interval": 9}}
    part = nbsim.run(scenario | {"time": {"end": 1.5, "dt": 1}})
    nbsim.resume(part, scenario | {"time": {"end": 4.5, "dt": 1}}, "output.interval=1")
    assert [(s.time, s.position[0, 0]) for s in part.snapshots] == [(t, t) for t in (0, 1.5, 2.5, 3.5, 4.5)]


@pytest.mark.quick
@pytest.mark.sanitized
def test_changed_physics_is_refused_with_the_difference(nbsim):
    scenario = water([([0, 0], [0.05, 0.05])], [0.3, 0.2], end=0.002) | {
        "forces": [{"type": "table", "file": "a.csv"}]
    }
    (nbsim.folder / "a.csv").write_text("time,ax\n0,0\n1,1\n")
    first = nbsim.run(scenario)
    before = first.copy()
    changes = ["model.cfl=0.5", "solids.0.shape.max.0=0.30000000000000004", "particles.0.velocity=[0,0]"]
    message = nbsim.resume(first, scenario, *changes, code=2).err
    assert "model.cfl was 0.8, and is now 0.5" in message
    assert "solids.0.shape.max.0 was 0.3, and is now 0.30000000000000004" in message
    assert "particles.0.velocity was absent" in message
    assert "already past time.end" in nbsim.resume(first, scenario, "time.end=0.001", code=2).err
    assert "exclude each other" in nbsim.resume(first, scenario, flags=["--overwrite"], code=2).err
    (nbsim.folder / "a.csv").rename(nbsim.folder / "moved.csv")
    (nbsim.folder / "a.csv").write_text("time,ax\n0,0\n1,2\n")
    assert "a.csv' have changed" in nbsim.resume(first, scenario, code=2).err
    assert differences(before.folder, first.folder) == []
    (before.folder / "checkpoint.hdf").unlink()
    assert "a.csv' is newer than the run" in nbsim.resume(before, scenario, code=2).err
    nbsim.resume(first, scenario, "forces.0.file=moved.csv", "description=moved", "time.end=0.003")
    nbsim.resume(first, first.folder / "scenario.json", "time.end=0.004")
    assert [snapshot.time for snapshot in first.snapshots] == [0, 0.002, 0.003, 0.004]


def forget_what_was_given(result):
    """The run is then that of a build which derived those values, and kept no record."""
    with h5py.File(result.folder / "checkpoint.hdf", "r+") as file:
        del file["scenario/given"]
        file.attrs.modify("arrays", file.attrs["arrays"] - 1)


def flume():
    scenario = water([([0.1, 0], [0.6, 0.12])], [0.6, 0.3], end=0, spacing=0.02)
    piston = {"type": "piston", "height": 0.03, "period": 0.5, "ramp": 0}
    scenario["solids"].append({"shape": box([0.04, -0.02], [0.1, 0.25]), "motion": piston})
    return scenario | {
        "forces": [{"type": "damping", "from": [0.4, 0], "to": [0.6, 0]}],
        "time": {"steps": 10},
    }


def zones():
    return flock(10) | {"model": example("couzin")["model"], "domain": {"min": [0, 0], "max": [40, 40]}}


def two_species():
    scenario = flock(10)
    scenario["model"] |= {"radius": 1, "species": [{"name": "large", "radius": 2}]}
    scenario["model"].pop("separation_radius", None)
    scenario["particles"].append({"name": "large", "count": 200})
    return scenario


WATER_VALUES = ["model.sound_speed=25", "solids.1.motion.depth=0.13", "forces.0.strength=7"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("make", "values", "note"),
    [
        (flume, WATER_VALUES, "solids.1.motion.depth stays 0.13"),
        (zones, ["model.avoidance_radius=2.5"], "model.avoidance_radius stays 2.5"),
        (two_species, ["model.separation_radius=0.4"], "model.species.0.separation_radius stays absent"),
    ],
)
def test_derived_values_stay_as_the_run_began(nbsim, make, values, note):
    scenario = make()
    whole, part = nbsim.run(scenario, *values), nbsim.run(scenario, *values, "time.steps=4")
    forget_what_was_given(part)
    message = nbsim.resume(part, scenario, "seed=7", code=2).err
    assert "seed was" in message
    assert message.count("and is now") == 1
    for steps in (7, 10):
        assert note in nbsim.resume(part, scenario, f"time.steps={steps}").err
    assert part.files[-1].read_bytes() == whole.files[-1].read_bytes()
    assert (part.folder / "scenario.json").read_text() == (whole.folder / "scenario.json").read_text()


def test_derived_values_stay_on_ranks_and_in_python(nbsim):
    whole, part = nbsim.run(flume(), *WATER_VALUES), nbsim.run(flume(), *WATER_VALUES, "time.steps=4")
    forget_what_was_given(part)
    shared = part.copy()
    assert nbsim.resume(shared, flume(), "model.sound_speed=auto", ranks=2).err.count("speed stays 25") == 1
    with pytest.warns(UserWarning, match="solids.1"):
        package.run(flume(), part.folder, resume=True)
    for result in (shared, part):
        assert np.array_equal(result.last.velocity, whole.last.velocity)


def test_a_value_that_could_be_derived_may_not_be_removed_or_changed(nbsim):
    given, derived = nbsim.run(flume(), *WATER_VALUES), nbsim.run(flume())
    for earlier, settings in [(given, []), (derived, WATER_VALUES)]:
        message = nbsim.resume(earlier, flume(), *settings, code=2).err
        assert all(f"{value.split('=')[0]} was" in message for value in WATER_VALUES)
    forget_what_was_given(given)
    assert "was 25, and is now 26" in nbsim.resume(given, flume(), "model.sound_speed=26", code=2).err


@pytest.mark.quick
def test_with_nothing_to_resume(nbsim):
    fresh = nbsim.run(flock(3), flags=["--resume"])
    assert "starts afresh" in fresh.err
    again = fresh.copy()
    (again.folder / "checkpoint.hdf").unlink()
    assert "seed was 1, and is now 2" in nbsim.resume(again, flock(3), "seed=2", code=2).err
    assert "already past time.steps" in nbsim.resume(again, flock(2), code=2).err
    (again.folder / "summary.json").unlink()
    assert "starts afresh" in nbsim.resume(again, flock(3)).err
    assert differences(fresh.folder, again.folder) == []


@pytest.mark.quick
@pytest.mark.sanitized
def test_a_damaged_checkpoint_gives_way_to_the_one_before(nbsim):
    scenario = flock(10, every=2, checkpoint_every=7)
    whole = nbsim.run(scenario)
    with h5py.File(whole.folder / "checkpoint.hdf") as file:
        velocity = file["particles/velocity"]
        assert velocity.attrs["crc32"] == zlib.crc32(velocity[:])
        in_data = velocity.id.get_offset() + 100
    for damage in (
        lambda path: spoil(path, in_data),
        lambda path: spoil(path, 60),
        lambda path: path.write_text(""),
    ):
        broken = whole.copy()
        damage(broken.folder / "checkpoint.hdf")
        message = nbsim.resume(broken, scenario, env=excuse_hdf5_leaks(nbsim.folder)).err
        assert "damaged" in message
        assert differences(whole.folder, broken.folder) == []
        assert saved_step(broken.folder / "checkpoint.previous.hdf") == 7
    for path in broken.folder.glob("checkpoint*"):
        spoil(path, in_data)
    assert "no sound checkpoint" in nbsim.resume(broken, scenario, code=2).err
    assert differences(whole.folder, broken.folder) == []
    with h5py.File(whole.folder / "checkpoint.hdf", "r+") as file:
        file.attrs["format_version"] = 2
    assert "format version 2" in nbsim.resume(whole, scenario, code=2).err


@pytest.mark.sanitized
@pytest.mark.parametrize("edit", [lambda text: text.replace(",", ";"), lambda text: text + "my note\n"])
def test_files_that_the_user_took_away_or_changed(nbsim, edit):
    whole = nbsim.run(SCENARIO, "time.end=0.02")
    part = nbsim.run(SCENARIO, "time.end=0.01")
    part.files[0].unlink()
    edited = edit((part.folder / "probes.csv").read_text())
    (part.folder / "probes.csv").write_text(edited)
    assert "kept as" in nbsim.resume(part, SCENARIO, "time.end=0.02").err
    assert (part.folder / "probes.1.csv").read_text() == edited
    assert part.probes["time"].tolist() == [t for t in whole.probes["time"] if t > 0.01]
    index = json.loads((part.folder / "particles.hdf.series").read_text())
    assert [entry["time"] for entry in index["files"]] == [0.01, 0.02]
    assert part.files[-1].read_bytes() == whole.files[-1].read_bytes()


def test_another_device_takes_over(nbsim):
    whole = nbsim.run(flock(10), env={"NBSIM_DEVICE": "cpu"})
    part = nbsim.run(flock(5))
    other = {"NBSIM_DEVICE": "cpu", "POCL_DEVICES": "basic"}
    assert "the run so far was on" in nbsim.resume(part, flock(10), env=other, loops="scalar").err
    assert part.last.velocity == pytest.approx(whole.last.velocity, abs=1e-4)


def running(nbsim):
    """An endless run that has written a checkpoint by the clock."""
    scenario = flock(10**12, checkpoint_minutes=1e-4)
    result = Result(0, "", "", nbsim.folder / "run")
    command = [COMMAND, "run", nbsim.write(scenario), "--output", result.folder, "--quiet"]
    process = subprocess.Popen(command)
    while not (result.folder / "checkpoint.hdf").exists() and process.poll() is None:
        time.sleep(0.01)
    return scenario, result, process


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_leaves_a_checkpoint_and_no_extra_snapshot(nbsim, number):
    _, result, process = running(nbsim)
    with process:
        process.send_signal(number)
    assert (process.returncode, result.summary["status"]) == (128 + number, "stopped")
    assert saved_step(result.folder / "checkpoint.hdf") == result.summary["steps"]
    assert len(result.files) == 1


@pytest.mark.quick
def test_two_runs_cannot_share_a_folder(nbsim):
    scenario, result, process = running(nbsim)
    with process:
        try:
            for flag in ("--resume", "--overwrite"):
                message = nbsim("run", nbsim.write(scenario), "--output", result.folder, flag, code=2).err
                assert f"in use by another run, which has locked it: process {process.pid} " in message
        finally:
            process.kill()
    nbsim.resume(result, scenario, flags=ONE_STEP, code=75)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("0:00", 75),
        ("0s", 75),
        ("1e-3", 75),
        ("1h30m", 0),
        ("1-00:00:00", 0),
        ("5 s", 2),
        ("-1", 2),
        ("1:2:3:4", 2),
    ],
)
def test_a_limit_on_wall_time(nbsim, limit, code):
    nbsim.run(flock(3), flags=[f"--max-wall-time={limit}"], code=code)


@pytest.mark.quick_cases("flock", "heat", "named_fields", "neighborhood", "paddle", "water")
@pytest.mark.sanitized
@pytest.mark.parametrize("fixture", sorted(path.name for path in FIXTURES.glob("*/*/")))
def test_files_of_every_released_format_still_open(nbsim, fixture):
    """See tests/fixtures/README.md."""
    (source,) = FIXTURES.glob(f"*/{fixture}")
    kept = Result(0, "", "", shutil.copytree(source, nbsim.folder / "kept"))
    scenario = json.loads((source / "scenario.json").read_text())
    first, last = kept.files
    last.unlink()
    expected = read_snapshot(source / last.name)
    with h5py.File(source / "checkpoint.hdf") as file:
        saved = file["particles/velocity"][:][file["particles/id"][:].ravel().argsort()]
        held = file["particles/high"][:, 3][file["particles/id"][:].ravel().argsort()] != 0
        steps = f"time.steps={file['clock/step'][0]}"
    opened = nbsim.resume(kept.copy(), scenario, "time.end=null", steps).last
    assert np.array_equal(opened.velocity, saved[~held, : opened.velocity.shape[1]])

    # Water goes on under today's scheme, which is not the one that wrote the last snapshot.
    slack = 100 if scenario["model"]["type"] == "sph" else 1
    assert "resumed " in nbsim.resume(kept, scenario).err
    assert (kept.last.step, kept.last.id.tolist()) == (expected.step, expected.id.tolist())
    assert kept.last.time == pytest.approx(expected.time, rel=1e-5 * (slack - 1), abs=0)
    assert kept.last.position == pytest.approx(expected.position, abs=slack * 1e-5)
    assert kept.last.velocity == pytest.approx(expected.velocity, abs=slack * 1e-3)
    if hasattr(expected, "temperature"):
        assert kept.last.temperature == pytest.approx(expected.temperature, abs=slack * 1e-3)

    loaded = nbsim.run(scenario | {"particles": [{"file": str(first)}]}).first
    assert loaded.position == pytest.approx(read_snapshot(first).position, abs=1e-9)
    assert np.array_equal(loaded.velocity, read_snapshot(first).velocity)
