"""A rule's grids: their files, their own change over time, and solids."""

import h5py
import numpy as np
import pytest
from grid_reference import read_grids
from harness import box
from test_plot import pixels, place_of, plot

IDLE = "void update(Parameters p, Agent *self, Sums sums, float dt) { deposit(p.a, p.rate * dt); }"


def meadow(nbsim, end=0, dt=0.1, **grid):
    (nbsim.folder / "idle.cl").write_text(IDLE)
    return {
        "domain": {"min": [10, 20], "max": [18, 24]},
        "model": {
            "type": "custom",
            "file": "idle.cl",
            "parameters": {"rate": 0},
            "grids": [{"name": "a"} | grid],
        },
        "particles": [{"positions": [[11.3, 21.1]]}],
        "probes": [{"name": "a", "type": "grid_total", "grid": "a"}],
        "time": {"end": end, "dt": dt},
    }


VALUES = np.array([[1, 2.5], [3, 4], [0, -6], [7, 8.25]])  # x first
ROWS = VALUES.T[::-1]


def write_table(path):
    np.savetxt(path, ROWS, delimiter=",")


def write_spreadsheet(path):
    path.write_text("\ufeff" + "".join(";".join(map(str, row)).replace(".", ",") + "\r\n" for row in ROWS))


def write_esri(path):
    wider = np.pad(ROWS, 1, constant_values=99)
    np.savetxt(path, wider, header="ncols 6\nnrows 4\nxllcorner 8\nyllcorner 18\ncellsize 2", comments="")


def write_points(path):
    rows = [(11 + 2 * i, 21 + 2 * j, value) for (i, j), value in np.ndenumerate(VALUES)]
    np.savetxt(path, rows, delimiter=",", header="x,y,grass", comments="")
    return {"columns": ["x", "y", "z"]}


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["a"] = VALUES.T


@pytest.mark.parametrize("write", [write_table, write_spreadsheet, write_esri, write_points, write_hdf5])
def test_a_grid_starts_from_a_file(nbsim, write):
    scenario = meadow(nbsim, file="start", **(write(nbsim.folder / "start") or {}))
    assert read_grids(nbsim.run(scenario))["a"].tolist() == VALUES.tolist()
    finer = nbsim.run(scenario, "model.grid_cell=0.5")
    assert read_grids(finer)["a"].tolist() == np.kron(VALUES, np.ones((4, 4))).tolist()
    assert finer.probes["a"][0] == 4 * VALUES.sum()


@pytest.mark.sanitized
def test_a_file_that_does_not_fit_is_refused(nbsim):
    scenario = meadow(nbsim, file="start")
    write_points(nbsim.folder / "start")
    assert 'give the grid "columns"' in nbsim.refuses(scenario)
    write_esri(nbsim.folder / "start")
    assert "along x it covers 8 to 20" in nbsim.refuses(scenario, "domain.max=[30, 24]")
    write_hdf5(nbsim.folder / "start")
    assert "needs an array /grid/b or /b" in nbsim.refuses(scenario, 'model.grids.0.name="b"', "probes=null")


def test_diffusion_and_decay_converge_on_the_exact_solution(nbsim):
    def error(cells):
        x, y = np.meshgrid((np.arange(2 * cells) + 0.5) * 4 / cells, (np.arange(cells) + 0.5) * 4 / cells)
        mode = np.cos(np.pi * x / 4) * np.cos(np.pi * y / 4)
        np.savetxt(nbsim.folder / "mode.csv", (2 + mode)[::-1], delimiter=",")
        result = nbsim.run(meadow(nbsim, end=2, dt=0.5, file="mode.csv", diffusion=0.5, decay=0.25))
        assert result.probes["a"][-1] == pytest.approx(64 * np.exp(-0.5), rel=2e-5)
        return abs(
            read_grids(result)["a"].T - np.exp(-0.5) * (2 + mode * np.exp(-2 * (np.pi / 4) ** 2))
        ).max()

    coarse, fine = error(8), error(16)
    assert fine < 1e-3
    assert coarse / fine == pytest.approx(4, rel=0.15)


def test_regrowth_is_exact_at_any_step(nbsim):
    logistic = meadow(
        nbsim, end=3, dt=1.5, start=0.1, capacity=4, regrowth=2, decay=0.5, regrowth_type="logistic"
    )
    assert read_grids(nbsim.run(logistic))["a"] == pytest.approx(3 / (1 + 29 * np.exp(-4.5)), rel=1e-6)
    np.savetxt(nbsim.folder / "start", abs(ROWS), delimiter=",")
    toward_start = meadow(nbsim, end=3, dt=1.5, file="start", regrowth=0.25, decay=0.25)
    assert read_grids(nbsim.run(toward_start))["a"] == pytest.approx(abs(VALUES) * (1 + np.exp(-1.5)) / 2)
    from_bare = meadow(nbsim, end=3, dt=1.5, capacity_file="start", regrowth=0.5)
    assert read_grids(nbsim.run(from_bare))["a"] == pytest.approx(abs(VALUES) * (1 - np.exp(-1.5)))


def test_nothing_passes_a_solid_or_a_gap_or_is_lost_to_one(nbsim):
    scenario = meadow(nbsim, end=20, diffusion=1) | {"solids": [{"shape": box([11.35, 19], [12.5, 25])}]}
    result = nbsim.run(scenario, "model.grid_cell=0.5", "model.parameters.rate=3")
    values = read_grids(result)["a"]
    assert np.isnan(values[3:5]).all()
    assert not values[5:].any()
    assert result.probes["a"][-1] == pytest.approx(60, rel=1e-5)
    (nbsim.folder / "start").write_text("0,nan,0,0\n0,nan,0,0\n")
    result = nbsim.run(meadow(nbsim, end=20, diffusion=1, file="start"), "model.parameters.rate=3")
    assert read_grids(result)["a"][0].sum() * 4 == pytest.approx(60, rel=1e-5)


def test_a_solid_that_closes_no_cell_does_not_pass_unnoticed(nbsim):
    scenario = meadow(nbsim, diffusion=1) | {"solids": [{"shape": box([12.6, 19], [13.4, 25])}]}
    assert "thinner than the cells" in nbsim.refuses(scenario, "model.radius=1")
    assert "thinner than the cells" in nbsim.run(scenario, "model.grid_cell=1").summary["warnings"][0]
    scenario["solids"] = [{"shape": {"type": "sphere", "center": [14.13, 22.07], "radius": 1.234}}]
    assert nbsim.run(scenario, "model.radius=0.2").summary["warnings"] == []


def test_deposits_of_any_size_add_up(nbsim):
    for rate in (1e-15, 1e12):
        scenario = meadow(nbsim, end=0.1) | {"particles": [{"count": 5000}]}
        total = nbsim.run(scenario, f"model.parameters.rate={rate}", "model.grid_cell=2").probes["a"][-1]
        assert total == pytest.approx(500 * rate, rel=2e-7, abs=0)


@pytest.mark.tools
def test_a_grid_is_drawn_the_right_way_up(nbsim, capsys):
    (nbsim.folder / "start").write_text("0,0,0,0\n9,0,0,0\n")
    folder = nbsim.run(meadow(nbsim, file="start")).folder
    plot(folder, "--time", 0)
    red, green, _ = np.moveaxis(pixels(folder / "picture.png"), 2, 0)
    across, up = place_of(green > red + 60)
    assert across < 0.3
    assert up < 0.5
    plot(folder, "--grid", "b", code=2)
    assert "this run has a" in capsys.readouterr().err


def test_a_rate_follows_its_ramp(nbsim):
    ramp = {"key": "model.grids.0.decay", "times": [0, 2], "values": [0, 1]}
    total = nbsim.run(meadow(nbsim, end=2, start=1) | {"ramps": [ramp]}).probes["a"][-1]
    assert total == pytest.approx(32 * np.exp(-0.1 * (np.arange(20) / 20).sum()), rel=1e-5)
