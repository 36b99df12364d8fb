"""The report of one run or sweep. Its balances are compared with the device's own probes."""

import base64
import hashlib
import io
import json
import shlex
import shutil
import subprocess
import time

import h5py
import numpy as np
import pytest
from harness import COMMAND, ROOT, Nbsim, box, read_table, water
from PIL import Image
from reports import made_up, number, refusal, report

FIXTURES = ROOT / "tests" / "fixtures"
TOTALS = [{"name": name, "type": name} for name in ("mass", "energy", "kinetic_energy")]
FLOCK = {
    "domain": {"min": [0, 0], "max": [4, 4], "boundary": "periodic"},
    "model": {"type": "vicsek", "speed": 0.3, "noise": 1},
    "particles": [{"count": 40}],
    "probes": [{"name": "order", "type": "polarization"}],
    "time": {"steps": 40, "dt": 1},
    "output": {"probe_interval": 2},
}


def probed(scenario, interval, *probes):
    output = {"interval": interval, "probe_interval": interval}
    return scenario | {"probes": [*TOTALS, *probes], "output": output}


@pytest.fixture(scope="module")
def spill(tmp_path_factory):
    """A dam break that throws water over its far wall, and out of the domain."""
    scenario = water([([0, 0], [0.1, 0.2])], [0.3, 0.25], end=0.5)
    scenario["domain"] = {"min": [-0.05, -0.1], "max": [0.33, 0.5]}
    scenario["solids"] = [
        {"name": "floor", "shape": box([-0.03, -0.03], [0.3, 0])},
        {"shape": box([-0.03, 0], [0, 0.3])},
    ]
    load = {"name": "load", "type": "force", "solid": "floor"}
    return Nbsim(tmp_path_factory.mktemp("spill")).run(probed(scenario, 0.01, load))


def assert_energy_is_the_probes(page, run):
    curves, probes = page.section("balances").article("Energy").curves, run.probes
    np.testing.assert_allclose(curves["total"][0], probes["time"], rtol=1e-7)
    np.testing.assert_allclose(curves["total"][1], probes["energy"], rtol=2e-5)
    np.testing.assert_allclose(curves["kinetic"][1], probes["kinetic_energy"], rtol=1e-4, atol=1e-9)


@pytest.mark.quick
def test_every_reading_is_plotted_with_its_unit(spill):
    page = report(spill.folder)
    load = page.article("load")
    assert [(chart["x"], chart["y"]) for chart in load.charts] == [("time [s]", "load [N/m]")]
    for name in ("load_x", "load_y"):
        np.testing.assert_allclose(load.curves[name], [spill.probes["time"], spill.probes[name]], rtol=1e-8)
    assert number(load.rows["load_y [N/m]"]["Lowest"]) == pytest.approx(spill.probes["load_y"].min(), 1e-3)
    assert [item.text for item in page.section("warnings").all("li")] == spill.summary["warnings"] != []
    assert not page.all(role="alert")


@pytest.mark.quick
def test_the_balances_count_what_was_removed(spill):
    page = report(spill.folder)
    mass, energy = (page.section("balances").article(name) for name in ("Mass", "Energy"))
    first, last = spill.probes["mass"][[0, -1]]
    assert last < 0.8 * first
    masses = [number(row["Mass [kg/m]"]) for row in mass.rows.values()]
    assert masses == pytest.approx([first, last - first, last], rel=1e-5)
    assert "no test of accuracy" in mass.text
    assert_energy_is_the_probes(page, spill)

    # Without the energy that they carry off, nearly all would seem to have been dissipated.
    carried = 0
    for now, later in zip(spill.snapshots, spill.snapshots[1:], strict=False):
        gone = ~np.isin(now.id, later.id)
        carried += 0.1 * ((now.velocity[gone] ** 2).sum() / 2 + 9.81 * (now.position[gone, 1] + 0.1).sum())
    change = spill.probes["energy"][-1] - spill.probes["energy"][0]
    assert number(energy.rows["Carried off by removed particles"]["Change [J/m]"]) == pytest.approx(
        -carried, 1e-3
    )
    assert number(energy.rows["Dissipation, by difference"]["Change [J/m]"]) == pytest.approx(
        change + carried, 0.02
    )
    assert not energy.all("p", **{"class": "alert doubtful"})


def test_a_gain_of_energy_from_nowhere_is_flagged(spill):
    run = spill.copy()
    with h5py.File(run.files[10], "r+") as file:
        file["particles/velocity"][:] *= 1.5
    (alert,) = (
        report(run.folder).section("balances").article("Energy").all("p", **{"class": "alert doubtful"})
    )
    energy = run.probes["energy"]
    gain = energy[10] + 1.25 * run.probes["kinetic_energy"][10] - energy[:10].min()
    assert number(alert.text.partition("The largest was ")[2]) == pytest.approx(gain, 0.01)


def test_the_mass_through_openings_is_that_of_their_probes(nbsim):
    scenario = json.loads((FIXTURES / "format_1/openings/scenario.json").read_text()) | {"time": {"end": 0.6}}
    gates = [{"name": name, "type": "volume_in", "opening": name} for name in ("in", "out")]
    for opening, gate in zip(scenario["openings"], gates, strict=True):
        opening["name"] = gate["name"]
    run = nbsim.run(probed(scenario, 0.2, *gates))
    balances = report(run.folder).section("balances")
    rows = {name: number(row["Mass [kg/m]"]) for name, row in balances.article("Mass").rows.items()}
    assert "Not accounted for" not in rows
    assert rows["Entered by openings"] > 10
    net = rows["Entered by openings"] + rows["Left by openings"]
    assert net == pytest.approx(1000 * (run.probes["in"][-1] + run.probes["out"][-1]), abs=1e-3)
    assert rows["At time 0.6 s"] == pytest.approx(run.probes["mass"][-1], 1e-5)
    energy = balances.article("Energy")
    assert "leaves out the energy that flows through the openings" in energy.text
    assert not any("Dissipation" in name for name in energy.rows)


def test_each_fluid_has_its_own_mass_and_a_gas_stores_energy(nbsim):
    scenario = water([([0, 0], [0.12, 0.04])], [0.12, 0.1], end=0.01, lid=True)
    scenario["particles"] += [
        {"name": "air", "shape": box([0, 0.04], [0.04, 0.1]), "density": 1.2, "pressure": 20000},
        {"name": "oil", "shape": box([0.04, 0.04], [0.07, 0.1]), "density": 800},
        {"name": "more air", "shape": box([0.07, 0.04], [0.12, 0.1]), "density": 1.2, "pressure": 0},
    ]
    run = nbsim.run(probed(scenario, 0.002))
    page = report(run.folder)
    rows = page.section("balances").article("Mass").rows
    masses = [number(rows[name]["At time 0 s [kg/m]"]) for name in ("group 0", "air", "oil")]
    assert masses == pytest.approx([1000 * 0.12 * 0.04, 1.2 * 0.04 * 0.06, 800 * 0.03 * 0.06])
    curves = page.section("balances").article("Energy").curves
    assert abs(curves["compression"][1]).max() > 0.1 * curves["total"][1].max()
    np.testing.assert_allclose(curves["total"][1], run.probes["energy"], rtol=1e-3)


def test_a_3d_run_has_whole_units_and_names_its_paddle(nbsim):
    scenario = water([([0.04, 0, 0], [0.2, 0.1, 0.08])], [0.2, 0.1, 0.14], end=0.04, spacing=0.02)
    motion = {"type": "constant", "velocity": [0.3, 0, 0]}
    scenario["solids"].append(
        {"name": "paddle", "shape": box([0, 0, 0], [0.04, 0.1, 0.14]), "motion": motion}
    )
    run = nbsim.run(probed(scenario, 0.02, {"name": "pose", "type": "pose", "solid": "paddle"}))
    page = report(run.folder)
    assert_energy_is_the_probes(page, run)
    balances = page.section("balances")
    assert number(balances.article("Mass").rows["At the start"]["Mass [kg]"]) == pytest.approx(1.28)
    assert "leaves out the work of paddles" in balances.text
    assert "Nothing drives" not in balances.text
    titles = [chart["y"] for chart in page.article("pose").charts]
    assert titles == ["pose_x [m]", "pose_y [m]", "pose_z [m]", "pose"]


def test_births_and_deaths_are_counted(nbsim):
    settings = ["time.end=2", "output.interval=0.5", "particles.0.count=500", "particles.1.count=350"]
    run = nbsim.run(ROOT / "configs/rules/predator_prey.json", *settings)
    page = report(run.folder)
    rows = {name: number(list(row.values())[-1]) for name, row in page.article("Population").rows.items()}
    born = run.summary["born"]
    assert born > 0
    assert (rows["At the start"], rows["Born or added"]) == (850, born)
    assert rows["Died, or were removed"] == len(run.last.id) - 850 - born < 0
    assert rows["wolves"] == run.probes["wolves"][-1] - 350
    assert page.article("grass").charts[0]["x"] == "time"


def test_bins_are_plotted_against_the_distance(nbsim):
    probes = [
        {"name": "g", "type": "pair_correlation", "bins": 10},
        {"name": "n", "type": "number_fluctuations", "sizes": [0.5, 1]},
    ]
    run = nbsim.run(FLOCK | {"probes": probes})
    page, later = report(run.folder), run.probes["time"] >= 20
    ((r, g),) = page.article("g").curves.values()
    assert r[[0, -1]] == pytest.approx([0.05, 0.95])
    assert g[3] == pytest.approx(run.probes["g_3"][later].mean())
    assert [chart["y"] for chart in page.article("n").charts] == ["n_exponent", "variance"]


def test_what_the_page_gives_repeats_the_run(nbsim, tmp_path):
    points = tmp_path / "my birds.csv"
    points.write_text("x,y,vx,vy\n1,1,0.3,0\n1.5,1,0,0.3\n")
    run = nbsim.run(FLOCK | {"particles": [{"file": points.name}]}, "seed=7", folder=tmp_path / "a b")
    repeat = report(run.folder).section("repeat")
    assert (repeat.facts["Device"], repeat.facts["MPI ranks"]) == (run.summary["device"], "1")
    digest = hashlib.sha256(points.read_bytes()).hexdigest()
    assert list(repeat.rows[str(points)].values()) == ["32", digest, "As the run read it"]
    command, scenario = (it.raw for it in repeat.all("pre"))
    (tmp_path / "scenario.json").write_text(scenario)
    nbsim(*shlex.split(command)[1:])
    assert (tmp_path / "a b_again" / "probes.csv").read_bytes() == (run.folder / "probes.csv").read_bytes()
    points.write_text("x,y,vx,vy\n1,1,0.3,0\n1.6,1,0,0.3\n")
    page = report(run.folder)
    assert page.section("repeat").rows[str(points)]["State"] == "CHANGED since the run"
    assert "changed after the run: my birds.csv" in page.all("header")[0].text
    (copy := run.folder / points.name).write_text("x,y,vx,vy\n1,1,0.3,0\n1.5,1,0,0.3\n")
    page = report(run.folder)
    assert page.section("repeat").rows[str(copy)]["State"] == "As the run read it"
    assert "changed" not in page.all("header")[0].text


def test_the_files_that_a_rule_includes_are_inputs(nbsim, tmp_path):
    (tmp_path / "drag.h").write_text("#define DRAG 0.5f\n")
    (tmp_path / "rule.cl").write_text(
        '#include "drag.h"\n'
        "void update(Parameters p, Agent *self, Sums sums, float dt) { self->velocity *= DRAG; }\n"
    )
    run = nbsim.run(FLOCK | {"model": {"type": "custom", "file": "rule.cl"}})
    states = {name: row["State"] for name, row in report(run.folder).section("repeat").rows.items()}
    assert states == {str(tmp_path / name): "As the run read it" for name in ("rule.cl", "drag.h")}


def test_a_killed_run_says_so_and_keeps_its_whole_rows(nbsim):
    folder, long = nbsim.folder / "killed", FLOCK | {"time": {"steps": 10**9, "dt": 1}}
    with subprocess.Popen([COMMAND, "run", nbsim.write(long), "--output", folder, "--quiet"]) as process:
        try:
            while process.poll() is None and not (
                (folder / "probes.csv").exists() and (folder / "probes.csv").stat().st_size > 200
            ):
                time.sleep(0.02)
        finally:
            process.kill()
    rows = (folder / "probes.csv").read_text().splitlines()[:6]
    (folder / "probes.csv").write_text("\n".join(rows)[:-5])
    for _ in ("with snapshots", "without"):
        page = report(folder)
        assert "did not finish" in page.all("header")[0].all(role="alert")[0].text
        assert page.article("order").curves["order"][0].tolist() == [0, 2, 4, 6]
        assert "no record of its warnings" in page.section("warnings").text
        for path in folder.glob("*.hdf*"):
            path.unlink()
    (folder / "probes.csv").write_text("ti")
    assert "no readings" in report(folder, pictures=2).article("order").text


def test_a_failed_run_gives_its_error_at_the_top(nbsim):
    run = nbsim.run(water([([0, 0], [0.1, 0.2])], [0.3, 0.25], end=5), "time.dt=0.02", code=1)
    (alert,) = report(run.folder).all("header")[0].all(role="alert")
    assert "This run failed" in alert.text
    assert " ".join(run.summary["error"].split()) in alert.text


def test_damaged_files_are_named_and_left_out(spill):
    run = spill.copy()
    run.files[3].write_bytes(run.files[3].read_bytes()[:900])
    (run.folder / "checkpoint.hdf").write_bytes(b"")
    page = report(run.folder)
    assert all(name in page.all(role="alert")[0].text for name in (run.files[3].name, "checkpoint.hdf"))
    assert len(page.section("balances").curves["total"][0]) == len(run.files) - 1


@pytest.mark.quick_cases("water")
@pytest.mark.parametrize("name", sorted(path.name for path in (FIXTURES / "format_1").iterdir()))
def test_runs_of_the_released_format_get_a_report(tmp_path, name):
    folder = shutil.copytree(FIXTURES / "format_1" / name, tmp_path / name)
    page, scenario = report(folder), json.loads((folder / "scenario.json").read_text())
    with h5py.File(folder / "particles_000000.hdf") as file:
        count = len(file["particles/id"])
    start = page.section("balances").all("table")[0].all("td")[1]
    assert number(start.text) == count
    assert len(page.section("probes").all("article")) == len(scenario.get("probes", []))
    assert page.section("repeat").facts["nbsim version"] == "0.1.0"
    assert json.loads(page.section("repeat").all("pre")[1].raw) == scenario


@pytest.mark.tools
def test_pictures_are_in_the_page(spill):
    figures = report(spill.copy().folder, pictures=3).section("pictures").all("figure")
    assert [figure.all("img")[0].attributes["alt"] for figure in figures] == [
        "t = 0 s",
        "t = 0.25 s",
        "t = 0.5 s",
    ]
    files = [base64.b64decode(figure.all("img")[0].attributes["src"].partition(",")[2]) for figure in figures]
    assert len(set(files)) == 3
    assert all(np.ptp(np.asarray(Image.open(io.BytesIO(file)))) > 100 for file in files)


def test_a_crash_while_drawing_leaves_a_report_that_says_why(spill, tmp_path, monkeypatch):
    (tmp_path / "matplotlib.py").write_text("import os\nos.abort()\n")
    report(spill.folder)  # This process has the real one.
    monkeypatch.syspath_prepend(tmp_path)
    page = report(spill.folder, pictures=1)
    assert "could not be drawn: the program that draws them was ended by signal 6" in page.text
    assert page.article("load").charts


@pytest.mark.quick
def test_thinning_keeps_every_spike_and_gap(tmp_path):
    times, random = np.arange(200_000) / 1000, np.random.default_rng(1)
    values, spikes = random.normal(size=len(times)), np.arange(777, len(times), 5000)
    values[spikes] = random.choice([-1, 1], len(spikes)) * random.integers(50, 99, len(spikes))
    values[100_003] = np.nan
    panel = report(made_up(tmp_path / "long", times, {"p": values})).article("p")
    x, y = panel.curves["p"]
    assert len(x) <= 20_000
    np.testing.assert_array_equal([x[abs(y) > 10], y[abs(y) > 10]], [times[spikes], values[spikes]])
    assert x[np.isnan(y)].tolist() == [100.003]
    assert (x[0], x[-1]) == (0, times[-1])
    assert "Thinned from 200,000 rows" in panel.text


def test_a_sweep_has_its_table_failures_and_diagram(nbsim):
    sweep = {"model.radius": [0.5, 1, 3], "seed": [1, 2]}  # The last is too large for the box.
    run = nbsim.run(FLOCK | {"sweep": sweep}, code=1)
    page, table = report(run.folder), read_table(run.folder / "sweep.csv")
    rows = page.section("members").rows
    assert [row["Status"] for row in rows.values()] == ["finished"] * 4 + ["failed"] * 2
    assert number(rows["2"]["Mean of order"]) == pytest.approx(table["order_mean"][2], 1e-3)
    assert "2 of 6" in page.all(role="alert")[0].text
    assert "radius" in page.section("warnings").rows["4 and 5"]["Why they failed"]
    assert page.section("pictures").all("img")
    radii, means = page.article("order").curves["mean"]
    np.testing.assert_allclose([radii, means], [[0.5, 1], table["order_mean"][:4].reshape(2, 2).mean(axis=1)])

    for name in ("summary.json", "sweep.csv", "failures.csv"):
        (run.folder / name).unlink()
    killed = report(run.folder)
    assert "killed" in killed.all(role="alert")[0].text
    assert killed.section("members").rows["2"]["Mean of order"] == rows["2"]["Mean of order"]
    assert "4 and 5" in killed.section("warnings").rows


def test_a_stopped_sweep_of_the_released_format_gets_a_report(tmp_path):
    page = report(shutil.copytree(FIXTURES / "sweep_1", tmp_path / "sweep"))
    assert "stopped with 2 of its 6 members ended" in page.all(role="alert")[0].text
    assert page.section("members").rows["1"]["Mean of order"] == "0.7525 ± 0.21"


def test_bad_arguments_are_refused(tmp_path, capsys):
    folder = made_up(tmp_path / "run", [0, 1], {"p": [0, 1]})
    assert "ends in .html" in refusal(capsys, folder, "--output", folder / "probes.csv")
    (mine := tmp_path / "mine.html").write_text("<p>Mine</p>")
    assert "nbsim report did not write it" in refusal(capsys, folder, "--output", mine)
    assert mine.read_text() == "<p>Mine</p>"
    assert "named twice" in refusal(capsys, folder, folder)
    assert "is a sweep" in refusal(capsys, folder, FIXTURES / "sweep_1")
    assert "no scenario.json" in refusal(capsys, tmp_path)
    (folder / "scenario.json").write_text("{")
    assert "cannot read" in refusal(capsys, folder)
