"""The Python package under wrong types, forks, threads, signals and copies."""

import copy
import json
import os
import pickle
import subprocess
import sys
import textwrap
import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import nbsim as package
import numpy as np
import pytest
from harness import ROOT, drifters
from test_python import FLOCK

POINTS = [[0.25, 0.5], [9.75, 0.5], [5, 5]]
LEAVING = drifters([[3.5, 1]], [0, 0], [4, 4], boundary="remove", velocities=[[1, 0]], steps=2)


@pytest.fixture
def flock():
    with package.Simulation(FLOCK) as simulation:
        yield simulation


# ---- Types


@pytest.mark.parametrize(
    "wrong",
    [
        {"periodic": True},
        {"periodic": np.True_},
        {"periodic": [10, True]},
        {"periodic": np.array([True, False])},
        {"periodic": "10"},
        {"radius": True},
        {"radius": [1]},
        {"points": np.array(POINTS) > 1},
        {"points": np.array(POINTS) * 1j},
        {"points": np.array(POINTS).astype(str)},
        {"points": np.ma.masked_greater(POINTS, 9)},
        {"query": [[1, None]]},
        {"device": 0},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_search_takes_only_numbers(wrong):
    with pytest.raises(TypeError):
        package.neighbors(**{"points": POINTS, "radius": 1} | wrong)


@pytest.mark.parametrize("side", [10, np.int32(10), np.array(10.0), Fraction(10), (np.array(10), 0.0)])
def test_any_real_number_will_do(side):
    assert package.neighbors(POINTS, np.float32(1), periodic=side).tolist() == [1, 1, 0]


@pytest.mark.quick
def test_runs_and_results_take_only_what_they_name(flock, tmp_path):
    run = package.run(FLOCK, tmp_path)
    for misuse in (
        lambda: flock.step(True),
        lambda: flock.step(2.5),
        lambda: flock.pairs(False),
        lambda: flock.__setitem__("velocity", "1"),
        lambda: flock.__setitem__("velocity", flock["velocity"] * 1j),
        lambda: flock.__setitem__("velocity", flock["velocity"] > 0),
        lambda: package.run(FLOCK, False),
        lambda: package.run(FLOCK, tmp_path, overwrite="no"),
        lambda: package.Simulation(FLOCK, settings=["seed=2"]),
        lambda: run[True],
        lambda: run.at(True),
        lambda: run.path(1.5),
        lambda: run.member(True),
    ):
        with pytest.raises(TypeError):
            misuse()
    for misuse in (lambda: flock.pairs(0), lambda: run.at(np.nan)):
        with pytest.raises(package.BadInput):
            misuse()
    assert (run.at(np.inf).step, run.at(1e30).step, flock.progress.steps) == (30, 30, 0)


# ---- Arrays and copies


def test_a_write_that_would_be_lost_raises(flock):
    before = flock["velocity"]
    with pytest.raises(ValueError, match=r"simulation\[name\] = values"):
        flock["velocity"][0] = 0
    with pytest.raises(ValueError, match="read-only"):
        flock["velocity"][:, 0] += 1
    with pytest.raises(ValueError, match="read-only"):
        flock["velocity"].fill(0)
    with pytest.raises(ValueError, match="read-only"):
        flock["species"][0] = 1
    assert np.array_equal(flock["velocity"], before)


@pytest.mark.quick
def test_whole_arrays_are_assigned_and_changed(flock):
    before = flock["velocity"]
    flock["velocity"] *= -0.5
    assert np.array_equal(flock["velocity"], -0.5 * before)
    changed = before.copy()
    changed[0] = [1, 0]
    flock["velocity"] = changed
    assert flock["velocity"].tolist() == [[1, 0], *before[1:].tolist()]
    assert (type(before + 1), type(before.sum()), type(before.mean(0))) == (
        np.ndarray,
        np.float64,
        np.ndarray,
    )


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_is_true_or_refused(flock, tmp_path, duplicate):
    with pytest.raises(TypeError, match="cannot be copied"):
        duplicate(flock)
    assert duplicate(package.Finder()).neighbors(POINTS, 1, periodic=10).tolist() == [1, 1, 0]
    run = package.run(FLOCK, tmp_path)
    assert np.array_equal(duplicate(run)[-1].position, duplicate(run[-1]).position)
    assert duplicate(flock.step(2)).steps == 2
    assert np.array_equal(duplicate(flock["position"]), flock["position"])


@pytest.mark.quick
def test_a_closed_simulation_refuses_all(flock):
    kept = flock["position"]
    flock.close()
    flock.close()
    uses = [flock.step, flock.run, flock.keys, flock.pairs, flock.checkpoint, lambda: flock.progress]
    for use in [*uses, lambda: flock["position"], lambda: flock.__setitem__("position", kept)]:
        with pytest.raises(package.BadInput, match="closed"):
            use()


@pytest.mark.quick
def test_threads_that_share_a_simulation_take_turns(flock):
    def work(_):
        flock.step()
        return flock["position"].shape, len(flock.pairs().i) > 0

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(24))) == {((300, 2), True)}
    with package.Simulation(FLOCK) as alone:
        alone.step(24)
        assert np.array_equal(flock["position"], alone["position"])


# ---- What would hang or crash the process that runs the tests

PRELUDE = f"""
import multiprocessing, os, signal, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import nbsim

FLOCK, POINTS = {FLOCK!r}, {POINTS!r}
ENDLESS = FLOCK | {{"time": {{"steps": 10**9, "dt": 0.1}}, "output": {{}}}}

def steps(_=None):
    return nbsim.Simulation(FLOCK).step(2).steps

def refusal(use):
    try:
        use()
    except nbsim.Error as error:
        return str(error)
"""


def python(folder, program):
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(program)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT / "src/python"), *sys.path])},
        capture_output=True,
        text=True,
        check=False,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_fork_works_before_the_first_device_call_and_names_spawn_after(tmp_path):
    program = """
        nbsim.example("flock_2d")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.map(steps, [0]) == [2]
        flock, finder = nbsim.Simulation(FLOCK, "out"), nbsim.Finder()
        flock.step(12)
        nbsim.neighbors(POINTS, 1)
        files = sorted(name for name in os.listdir("out") if "lock" in name)
        if os.fork() == 0:
            uses = [steps, flock.step, nbsim.Finder, lambda: nbsim.neighbors(POINTS, 1)]
            assert all("spawn" in refusal(use) for use in [*uses, lambda: finder.pairs(POINTS, 1)])
            flock.close()
            del flock, finder, uses
            sys.exit()
        assert os.wait()[1] == 0
        assert files and all(os.path.exists("out/" + name) for name in files)
        flock.run()
        print(nbsim.open("out").probes.index.is_unique, len(nbsim.open("out")))"""
    assert python(tmp_path, program) == "True 4\n"


def test_threads_open_their_first_simulations_at_once(tmp_path):
    assert python(tmp_path, "print(*ThreadPoolExecutor(4).map(steps, range(4)))") == "2 2 2 2\n"


def test_another_thread_watches_a_run_and_ends_it(tmp_path):
    program = """
        flock = nbsim.Simulation(ENDLESS, "out")
        running = ThreadPoolExecutor().submit(refusal, flock.run)
        while flock.progress.steps < 5:
            time.sleep(0.01)
        flock.close()
        print(running.result(), os.path.exists("out/checkpoint.hdf"))"""
    assert python(tmp_path, program) == "the simulation has been closed True\n"


def test_many_steps_are_counted_and_can_be_ended(tmp_path):
    program = """
        flock = nbsim.Simulation(ENDLESS)
        print(flock.step(600).steps)
        threading.Timer(0.2, flock.close).start()
        print(refusal(lambda: flock.step(10**9)))"""
    assert python(tmp_path, program) == "600\nthe simulation has been closed\n"


def test_a_signal_s_handler_cannot_break_a_run(tmp_path):
    program = """
        flock = nbsim.Simulation(ENDLESS)
        for handler in (lambda *_: flock.step(), lambda *_: flock.close()):
            signal.signal(signal.SIGALRM, handler)
            signal.setitimer(signal.ITIMER_REAL, 0.5)
            print(refusal(flock.run))"""
    nested, closed = python(tmp_path, program).splitlines()
    assert "signal handler" in nested
    assert "closed" in closed


@pytest.mark.parametrize(
    "work",
    [
        "nbsim.Simulation(ENDLESS).run()",
        "nbsim.Simulation(ENDLESS).step(10**9)",
        "[steps() for _ in range(10**6)]",
    ],
)
def test_python_ends_while_a_daemon_thread_works(tmp_path, work):
    python(tmp_path, f"threading.Thread(target=lambda: {work}, daemon=True).start(); time.sleep(1)")


def test_python_waits_for_a_daemon_thread_s_run_to_save_itself(tmp_path):
    program = """
        flock = nbsim.Simulation(ENDLESS, "out")
        threading.Thread(target=flock.run, daemon=True).start()
        while flock.progress.steps < 5:
            time.sleep(0.01)"""
    python(tmp_path, program)
    assert (tmp_path / "out/checkpoint.hdf").exists()


# ---- Warnings


def raised(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    assert {one.filename for one in caught} <= {__file__}
    return [str(one.message) for one in caught]


def test_each_warning_is_raised_once_at_the_caller_s_line(tmp_path):
    said = raised(lambda: package.run(LEAVING, tmp_path))
    assert said == raised(lambda: package.Simulation(LEAVING).run())
    assert len(said) == len(set(said)) > 0


def test_a_sweep_that_fails_still_warns(tmp_path):
    sweep = package.example("still_tank") | {"time": {"steps": 50}, "sweep": {"time.dt": [1e-5, 0.05]}}

    def fail():
        with pytest.raises(package.RunFailed):
            package.run(sweep, tmp_path, settings={"model.spacing": 0.05})

    assert any("failed" in message for message in raised(fail))


def test_results_have_the_warnings_of_their_files(tmp_path):
    (tmp_path / "scenario.json").write_text("{}")
    assert package.open(tmp_path).warnings == []
    (tmp_path / "summary.json").write_text(json.dumps({"warnings": ["a", "b"]}))
    (tmp_path / "sweep.csv").write_text('seed,warnings\n1,\n2,"a, b"\n')
    assert package.open(tmp_path).warnings == ["a", "b"]
    assert package.open(tmp_path).sweep["warnings"].tolist() == ["", "a, b"]
