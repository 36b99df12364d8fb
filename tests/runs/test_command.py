"""The command line, and the built-in examples."""

import json
import os
import pty
import re
import subprocess

import pytest
from harness import COMMAND, LOOPS, ROOT, as_options, box, example, read_snapshot, water
from reference import offsets, periods

EXAMPLES = sorted(path.stem for path in (ROOT / "configs").glob("*.json"))
COMMANDS = ["run", "check", "devices", "example", "bench", "neighbors", "clusters"]


@pytest.mark.quick
@pytest.mark.sanitized
def test_help(nbsim):
    overview = nbsim("--help").out
    for command in COMMANDS:
        assert f"\n  {command} " in overview
        assert f"Usage: nbsim {command}" in nbsim(command, "--help").out
    assert re.fullmatch(r"nbsim \d+\.\d+\.\d+\n", nbsim("--version").out)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], "Usage"),
        (["walk"], "no command 'walk'"),
        (["run"], "SCENARIO is missing"),
        (["run", "a.json", "b.json"], "unexpected argument 'b.json'"),
        (["run", "a.json", "--outptu", "x"], "no option --outptu"),
        (["run", "a.json", "--output"], "--output needs a value"),
        (["run", "a.json", "--output", "--quiet"], "--output needs a value"),
        (["run", "a.json", "--quiet=yes"], "--quiet takes no value"),
        (["run", "a.json", "--over"], "no option --over;"),
        (["run", "a.json", "--out=x"], "no option --out=x;"),
        (["run", "a.json", "--radius", "1"], "no option --radius;"),
        (["run", "a.json", "-o", "x"], "no option -o;"),
        (["run", "-"], "no option -;"),
        (["run", "--", "--quiet"], "cannot open '--quiet'"),
        (["run", "a.json"], "cannot open 'a.json'"),
        (["example", "dam"], "dam_break_2d"),
        (["bench", "dam"], "no case 'dam'"),
    ],
)
def test_bad_arguments(nbsim, arguments, expected):
    result = nbsim(*arguments, code=2)
    assert expected in result.err
    assert not result.out


@pytest.mark.quick
@pytest.mark.parametrize("env", [{}, {"POSIXLY_CORRECT": "1"}])
def test_options_stand_anywhere_and_settings_add_up(nbsim, env):
    path = nbsim.write(example("flock_2d"))
    nbsim("check", "--set", "seed=5", path, "--set=particles.0.count=7", "--output=--x", env=env)
    written = json.loads((nbsim.folder / "--x/scenario.json").read_text())
    assert (written["seed"], written["particles"][0]["count"]) == (5, 7)
    assert "Usage: nbsim check" in nbsim("check", path, "-h", env=env).out


@pytest.mark.quick
@pytest.mark.sanitized
def test_choosing_a_device(nbsim):
    (line,) = [line for line in nbsim("devices").out.splitlines() if "[default]" in line]
    index, kind, name = re.match(r"(\d+)  (\w+)  (.*) \(", line).groups()
    path = nbsim.write(example("flock_2d"))
    for selector in (index, kind.lower(), name[1:].upper()):
        assert name in nbsim("check", path, f"--device={selector}").out
    assert name in nbsim("run", path, "--device", "abacus", code=3).err
    assert "abacus" in nbsim("run", path, env={"NBSIM_DEVICE": "abacus"}, code=3).err


@pytest.mark.quick
def test_without_a_platform(nbsim):
    (nbsim.folder / "vendors").mkdir()
    env = {"OCL_ICD_VENDORS": str(nbsim.folder / "vendors"), "OCL_ICD_FILENAMES": "", "NBSIM_DEVICE": ""}
    path = nbsim.write(example("flock_2d"))
    assert "install pocl-opencl-icd" in nbsim("devices", env=env, code=3).err
    assert "install pocl-opencl-icd" in nbsim("run", path, env=env, code=3).err
    assert "20,000" in nbsim("check", path, env=env).out


@pytest.mark.quick
@pytest.mark.sanitized
def test_check_reports_and_can_write_the_first_state(nbsim):
    path = nbsim.write(example("still_tank"))
    report = nbsim("check", path).out
    assert all(part in report for part in ("1,500", "MiB", "0.0003497", "sound speed 34.31"))
    assert not (nbsim.folder / "out").exists()
    nbsim("check", path, "--output", "look", "--set", "output.snapshots=false")
    assert [len(read_snapshot(file).id) for file in nbsim.folder.glob("look/particles_*")] == [1500]


@pytest.mark.quick
def test_messages_go_to_standard_error(nbsim):
    path = nbsim.write(example("flock_2d") | {"time": {"steps": 2, "dt": 0.1}})
    result = nbsim("run", path, "--profile")
    assert not result.out
    assert all(part in result.err for part in ("device ", "20,000", "finished", "steer_"))
    assert "\r" not in result.err
    assert nbsim("run", path, "--overwrite", "--quiet").err == ""


@pytest.mark.parametrize("on_terminal", [True, False])
def test_progress(nbsim, on_terminal):
    path = nbsim.write(example("still_tank") | {"time": {"end": 1e5}, "output": {}})
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([COMMAND, "run", path], cwd=nbsim.folder, stderr=writer, env=env) as process:
        os.close(writer)
        shown = b""
        while b"steps/s" not in shown and process.poll() is None:
            shown += os.read(reader, 4096)
        process.terminate()
    os.close(reader)
    assert b" left " in shown
    assert (b"\r[---" in shown) == on_terminal


@pytest.mark.sanitized
def test_bench(nbsim):
    rows = nbsim("bench", "boids_100k", "--set", "time.steps=3").out.splitlines()
    name, particles, steps, *measured = rows[2].split()
    assert (name, particles, steps) == ("boids_100k", "100000", "3")
    assert float(measured[2]) > 0


@pytest.mark.quick
def test_bench_as_json_holds_a_scenario_that_repeats_it(nbsim):
    report = json.loads(nbsim("bench", "boids_10k", "--json", "--set", "time.steps=40").out)
    result = report["results"][0]
    again = nbsim.run(result["scenario"], *result["settings"]).summary
    assert (result["case"], result["particles"], result["steps"]) == ("boids_10k", 10_000, 40)
    assert (again["steps"], again["rebuilds"]) == (result["steps"], result["rebuilds"])


@pytest.mark.parametrize("skin", [0, 0.2])
@pytest.mark.parametrize("name", ["dam_break_3d", "flock_2d"])
def test_eight_and_sixteen_lanes_agree(nbsim, name, skin):
    settings = ["time.end=null", "time.steps=3", 'output.fields=["neighbors"]', f"neighbors.skin={skin}"]
    narrow, wide = (
        nbsim.run(example(name), *settings, loops="vector", env={"NBSIM_LANES": lanes})
        for lanes in ("8", "16")
    )
    assert (narrow.first.neighbors == wide.first.neighbors).all()
    change = abs(narrow.last.velocity - narrow.first.velocity).max()
    assert abs(narrow.last.velocity - wide.last.velocity).max() < 1e-3 * change


@pytest.mark.quick
def test_other_lanes_are_refused(nbsim):
    assert "8 or 16" in nbsim.run(example("flock_2d"), env={"NBSIM_LANES": "12"}, code=2).err


@pytest.mark.quick
def test_examples_are_listed_name_first(nbsim):
    assert sorted(line.split()[0] for line in nbsim("example").out.splitlines()) == EXAMPLES


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_agrees_across_devices_and_loops(nbsim, name):
    scenario = json.loads(nbsim("example", name).out)
    assert scenario == example(name)
    settings = ["time.end=null", "time.steps=3", 'output.fields=["neighbors"]']
    devices = [line.split()[0] for line in nbsim("devices").out.splitlines()]
    runs = [
        nbsim.run(scenario, *settings, loops=one, env={"NBSIM_DEVICE": d}) for d in devices for one in LOOPS
    ]
    expected = runs[0]
    for run in runs[1:]:
        assert (run.first.neighbors == expected.first.neighbors).all()
        moved = offsets(
            0 * run.last.position[:1], run.last.position - expected.last.position, periods(scenario["domain"])
        )
        assert abs(moved).max() < 1e-5
        assert run.last.velocity == pytest.approx(expected.last.velocity, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs_to_its_end(nbsim, name):
    result = nbsim.run(example(name))
    assert result.summary["status"] == "finished"
    assert result.summary["removed"] < 0.02 * len(result.first.id)


@pytest.mark.tools
def test_oclgrind_finds_no_fault_in_moving_walls_and_probes(nbsim, loops):
    scenario = example("sloshing") | {"time": {"steps": 2}}
    scenario["solids"].append(
        {"shape": {"type": "polygon", "points": [[0, 0], [0.2, 0], [0.1, 0.1]]}, "slip": "none"}
    )
    scenario["probes"] += [
        {"name": "v", "type": "velocity", "at": [0, 0.02]},
        {"name": "e", "type": "energy"},
    ]
    log = nbsim.folder / "oclgrind.log"
    prefix = ["oclgrind", "--data-races", "--uniform-writes", "--check-api", "--log", log]
    nbsim.run(scenario, "model.spacing=0.03", prefix=prefix, loops=loops, env={"NBSIM_DEVICE": "oclgrind"})
    assert log.read_text() == ""


@pytest.mark.tools
def test_oclgrind_finds_no_fault_in_openings_bonds_heat_and_bodies(nbsim, loops):
    scenario = water([([0, 0], [0.1, 0.04]), ([0.02, 0.04], [0.05, 0.06])], [0.1, 0.1], end=0.004)
    scenario["model"] |= {"temperature": 300, "expansion": 1e-3, "sound_speed": 20}
    scenario["particles"][0]["velocity"] = [3, 0]
    scenario["particles"][1] |= {"shear_modulus": 1e4, "breaking_strain": 0.05}
    scenario["solids"][0] |= {"drag": 0.01, "temperature": 320}
    scenario["solids"].append({"shape": box([0.06, 0.04], [0.09, 0.07]), "free": True, "density": 800})
    scenario["openings"] = [
        box([0, 0], [0, 0.04], "inlet", velocity=[4, 0]),
        box([0.1, 0], [0.1, 0.1], "outlet", level=0.04),
    ]
    log = nbsim.folder / "oclgrind.log"
    prefix = ["oclgrind", "--data-races", "--uniform-writes", "--check-api", "--log", log]
    run = nbsim.run(scenario, prefix=prefix, loops=loops, env={"NBSIM_DEVICE": "oclgrind"})
    assert min(run.summary["entered"], run.summary["exited"]) > 0
    assert log.read_text() == ""
    # Oclgrind's sums in the vector loops differ from every real device's, so only the others are compared.
    if loops == "scalar":
        assert run.last.velocity == pytest.approx(nbsim.run(scenario, loops=loops).last.velocity, abs=1e-3)


@pytest.mark.tools
def test_oclgrind_finds_no_fault_in_a_terrain_and_its_dry_walls(nbsim, loops):
    scenario = water([([4, 4, 5], [6, 6, 7])], [20, 19, 4], end=0.01, spacing=0.5)
    scenario["particles"][0]["velocity"] = [0, 0, -4]
    land = {
        "type": "terrain",
        "size": [21, 19, 7],
        "relief": {"height": 5, "amplitude": 0},
        "caves": {"rounds": 1},
    }
    log = nbsim.folder / "oclgrind.log"
    # Without --uniform-writes, since many work-items give a wet block the same stamp.
    prefix = ["oclgrind", "--data-races", "--check-api", "--log", log]
    options = {"prefix": prefix, "loops": loops, "env": {"NBSIM_DEVICE": "oclgrind"}}
    result = nbsim.run(scenario | {"solids": [{"shape": land}]}, "neighbors.skin=0.02", **options)
    assert len(result.solids.id) > 4200, "so many that dry ones are skipped"
    assert log.read_text() == ""


@pytest.mark.tools
@pytest.mark.parametrize("search", ["skin=0 update=incremental", "skin=0.02", "skin=0.2 search=hash"])
@pytest.mark.parametrize("name", ["flock_3d", "dam_break_2d"])
def test_oclgrind_finds_no_race_or_stray_access(nbsim, loops, name, search):
    """Oclgrind exits with 0 whatever it finds, so its log is the result."""
    small = {
        "flock_3d": [
            "particles.0.count=300",
            "domain.max=[9,9,9]",
            'domain.boundary=["periodic","remove","reflect"]',
        ],
        "dam_break_2d": ["model.spacing=0.0146", "time.end=null", "particles.0.speed=3"],
    }
    log = nbsim.folder / "oclgrind.log"
    settings = as_options(
        [
            *small[name],
            "time.steps=4",
            *(f"neighbors.{key}" for key in search.split()),
            'output.fields=["neighbors"]',
        ]
    )
    prefix = ["oclgrind", "--data-races", "--uniform-writes", "--check-api", "--log", log]
    env = {"NBSIM_LOOPS": loops, "NBSIM_DEVICE": "oclgrind"}
    assert "finished" in nbsim("run", nbsim.write(example(name)), *settings, prefix=prefix, env=env).err
    assert log.read_text() == ""
