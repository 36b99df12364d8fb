"""Kills, full disks and lost devices, at calls that tests/faults/faults.c picks out."""

import errno
import os
import random
import shutil
import subprocess

import numpy as np
import pytest
from harness import COMMAND, example
from soak import SCENARIO, check_whole, differences, soak

SHORT = SCENARIO | {"time": {"end": 0.02}}
PRELOAD = {"LD_PRELOAD": str(COMMAND.parent / "tests" / "libfaults.so")}


def run_with_fault(nbsim, at, kind, on_disk, flag="--resume"):
    folder = nbsim.folder / "faulty"
    env = os.environ | PRELOAD | {"FAULT_AT": str(at), "FAULT_KIND": kind}
    env |= {"FAULT_FOLDER": str(folder)} if on_disk else {}
    command = [COMMAND, "run", nbsim.write(SHORT), "--output", folder, flag, "--quiet"]
    return folder, subprocess.run(command, env=env, capture_output=True, text=True, check=False, timeout=120)


def inject(nbsim, kind, on_disk, points, code, cause):
    """A killed run was replacing a finished one, so that the removal of that is broken too."""
    whole = nbsim.run(SHORT)

    def attempt(at):
        shutil.rmtree(nbsim.folder / "faulty", ignore_errors=True)
        if kind == "kill":
            shutil.copytree(whole.folder, nbsim.folder / "faulty")
        return run_with_fault(nbsim, at, kind, on_disk, "--overwrite")

    calls = int(attempt(0)[1].stderr.split()[-1])
    # The device's last call, which waits for it to close, is past harm.
    for at in random.Random(1).sample(range(1, calls), min(points, calls - 1)):
        folder, done = attempt(at)
        assert (done.returncode, cause in done.stderr) == (code, True), (at, done.stderr)
        check_whole(folder)
        if kind != "kill":
            assert not list(folder.glob("*.partial"))
            assert all(path.read_text().endswith("\n") for path in folder.glob("*.csv"))
        nbsim("run", nbsim.write(SHORT), "--output", folder, "--resume")
        assert differences(whole.folder, folder) == [], at


FAULTS = {
    "a write fails": ("once", True, 4, "No space left on device"),
    "the disk stays full": ("lasting", True, 4, "No space left on device"),
    "killed in a write": ("kill", True, -9, ""),
    "the device is lost": ("lasting", False, 3, "lost or reset"),
}


@pytest.mark.quick_cases("the disk stays full-3")
@pytest.mark.parametrize("points", [3, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_loses_nothing(nbsim, fault, points):
    kind, on_disk, code, cause = FAULTS[fault]
    inject(nbsim, kind, on_disk, points, code, cause)


@pytest.mark.parametrize("kills", [3, pytest.param(200, marks=pytest.mark.slow)])
def test_kills_at_random_moments(nbsim, kills):
    assert (
        soak([str(COMMAND), "run", str(nbsim.write(SCENARIO)), "--quiet"], nbsim.folder, kills, seed=1) == 0
    )


@pytest.mark.quick
def test_a_read_only_folder(nbsim):
    """By injection, since the tests may run as root."""
    whole = nbsim.run(SHORT)
    before = whole.copy()
    env = PRELOAD | {"FAULT_FOLDER": str(whole.folder), "FAULT_AT": "1", "FAULT_KIND": "lasting"}
    message = nbsim.resume(whole, SHORT, env=env | {"FAULT_ERRNO": str(errno.EROFS)}, code=4).err
    assert "Read-only file system" in message
    assert differences(before.folder, whole.folder) == []


def test_snapshots_do_without_pinned_memory(nbsim):
    unpinned = nbsim.run(SHORT, env=PRELOAD | {"FAULT_PINNING": "1"})
    assert "refused to pin" in unpinned.err
    assert differences(nbsim.run(SHORT).folder, unpinned.folder) == []


def test_snapshots_that_will_not_fit_draw_a_warning(nbsim):
    settings = ["output.every=1", "particles.0.count=500000", "domain.max=[4000,4000]"]
    long = nbsim.run(example("flock_2d"), "time.steps=1e7", *settings, flags=["--max-wall-time=0"], code=75)
    assert "will not fit" in long.err
    estimate = float(long.err.split("they need about ")[1].split()[0]) * 2**30
    assert estimate == pytest.approx(1e7 * long.files[0].stat().st_size, rel=0.01)
    assert "will not fit" not in nbsim.run(SHORT).err


@pytest.mark.quick
def test_a_host_locale_with_decimal_commas_changes_no_file(nbsim):
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", nbsim.folder / "commas"], check=True)
    (nbsim.folder / "drops.csv").write_text("POSITION_X;Y\n0,205;0,205\n")
    scenario = SHORT | {"particles": [*SHORT["particles"], {"file": "drops.csv"}]}
    plain = nbsim.run(scenario)
    turkish = nbsim.run(scenario, env=PRELOAD | {"FAULT_LOCALE": "commas", "LOCPATH": str(nbsim.folder)})
    assert "spacing 0,01 m" in turkish.err
    assert differences(plain.folder, turkish.folder) == []
    assert (plain.folder / "stats.csv").read_text() == (turkish.folder / "stats.csv").read_text()


@pytest.mark.slow
def test_memory_stays_flat_over_100000_steps(nbsim):
    scenario = SCENARIO | {"time": {"steps": 100_000}}
    scenario["output"] = SCENARIO["output"] | {"interval": 0.1, "checkpoint_every": 500}
    resident = []
    with subprocess.Popen([COMMAND, "run", nbsim.write(scenario), "--quiet"], cwd=nbsim.folder) as process:
        while True:
            with open(f"/proc/{process.pid}/statm") as file:
                resident.append(int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE"))
            try:
                process.wait(0.2)
                break
            except subprocess.TimeoutExpired:
                continue
    assert process.returncode == 0
    _, second, *_, last = (np.median(fifth) for fifth in np.array_split(resident, 5))
    print(f"resident: {second / 2**20:.1f} MiB in the second fifth, {last / 2**20:.1f} MiB in the last")
    assert last - second < 2**20
