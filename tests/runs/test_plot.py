"""nbsim plot."""

import importlib.util
import os
import subprocess
from itertools import combinations

import nbsim as package
import numpy as np
import pytest
from harness import box, water
from nbsim.plot import charts
from nbsim.plot.__main__ import main
from nbsim.plot.look import Look
from nbsim.plot.pictures import scene_of
from PIL import Image
from reports import made_up
from scipy.ndimage import binary_erosion
from test_python import FLOCK
from test_sweeps import SIZES, VICSEK


def plot(folder, *words, code=0):
    assert main([str(folder), *map(str, words)]) == code


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB")).astype(int)


def place_of(mask):
    """As shares of the picture, from its lower left."""
    assert mask.sum() > 200
    rows, columns = np.nonzero(mask)
    return np.median(columns) / mask.shape[1], 1 - np.median(rows) / mask.shape[0]


def is_solid(picture):
    """In any light, a fixed one is a warm gray and a driven one a cool gray."""
    tint = abs(picture[..., 0] - picture[..., 2])
    return binary_erosion(
        (tint > 7) & (np.ptp(picture, axis=2) < 35) & (picture.max(axis=2) < 225), iterations=2
    )


@pytest.mark.tools
@pytest.mark.quick
@pytest.mark.parametrize("more", [[], [0.2]], ids=["2D", "3D"])
def test_the_groups_and_the_solid_are_drawn_where_they_are(nbsim, more):
    def corners(x0, x1, top):
        return [x0, *[0] * len(more), 0], [x1, *more, top]

    scenario = water([corners(0, 0.2, 0.1), corners(0.8, 1, 0.3)], [1, *more, 0.4], end=0, spacing=0.02)
    scenario["solids"].append({"shape": box(*corners(0.4, 0.6, 0.3))})
    folder = nbsim.run(scenario).folder
    plot(folder, "--color", "species", "--time", 0, "--view", 10, -90, "--opacity", 1)
    picture = pixels(folder / "picture.png")
    blue, orange = (place_of(sign * (picture[..., 2] - picture[..., 0]) > 60) for sign in (1, -1))
    gray = place_of(is_solid(picture))
    assert blue[0] < gray[0] < orange[0]
    assert blue[1] < orange[1]


@pytest.mark.tools
def test_the_solids_of_agents_are_drawn_and_move(nbsim):
    disc = {
        "shape": {"type": "sphere", "center": [0, 20], "radius": 3},
        "motion": {"type": "constant", "velocity": [3, 0]},
    }
    folder = nbsim.run(FLOCK | {"solids": [disc]}).folder
    plot(folder, "--output", folder / "frames")
    first, *_, last = (place_of(is_solid(pixels(path))) for path in sorted(folder.glob("frames/*.png")))
    assert last[0] > first[0] + 0.2


@pytest.mark.tools
def test_a_second_liquid_shows_and_is_not_the_color_of_a_float(nbsim):
    scenario = water([([0, 0], [0.3, 0.1]), ([0.3, 0], [0.6, 0.1])], [1, 0.2], end=0)
    scenario["solids"].append({"shape": box([0.7, 0], [0.9, 0.1]), "free": True, "density": 500})

    def colors(*settings):
        scene = scene_of(package.open(nbsim.run(scenario, *settings).folder), Look())
        picture = np.asarray(scene.image(scene.series[0])).astype(int)
        places = scene.project(np.array([[0.155, 0.055], [0.455, 0.055], [0.805, 0.055]])).astype(int)
        return [picture[-1 - y, x] for x, y in places]

    left, right, _ = colors()
    assert abs(left - right).max() < 20
    assert all(abs(a - b).max() > 80 for a, b in combinations(colors("particles.1.density=800"), 2))


@pytest.mark.tools
def test_fewer_frames_leave_none_of_the_earlier(nbsim):
    folder = nbsim.run(FLOCK).folder
    plot(folder, "--output", folder / "frames")
    Image.new("RGB", (2, 2)).save(folder / "frames/frame_000007.png")
    plot(folder, "--output", folder / "frames", "--every", 2)
    assert sorted(os.listdir(folder / "frames")) == [f"frame_00000{k}.png" for k in (0, 1, 7)]


def test_a_pose_on_a_map_has_a_panel_for_each_coordinate(tmp_path):
    times = np.linspace(0, 1, 50)
    columns = {"p_x": 500120 + 0.1 * times, "p_y": 812 - 0.1 * times, "p_angle": times}
    folder = made_up(tmp_path / "run", times, columns, probes=[{"name": "p", "type": "pose"}])
    figure = charts.probe_chart(package.open(folder), [], 600)
    figure.draw_without_rendering()
    assert [axes.get_ylabel() for axes in figure.axes] == ["p_x, m", "p_y, m", "p_angle, degrees"]
    assert 500120.1 in [float(label.get_text()) for label in figure.axes[0].get_yticklabels()]


@pytest.mark.tools
def test_movies_have_a_frame_for_each_snapshot(nbsim):
    folder = nbsim.run(FLOCK, "output.heat_map=true").folder
    plot(folder)
    plot(folder, "--heat-map", "--every", 2)
    plot(folder, "--output", folder / "-a movie.mp4", "--width", 401)
    assert (Image.open(folder / "movie.gif").n_frames, Image.open(folder / "heat_map.gif").n_frames) == (4, 2)
    count = [
        "ffprobe",
        "-v",
        "error",
        "-count_frames",
        "-show_entries",
        "stream=nb_read_frames",
        "-of",
        "csv=p=0",
    ]
    assert subprocess.check_output([*count, folder / "-a movie.mp4"], text=True).strip() == "4"


@pytest.mark.quick
def test_charts_show_the_numbers(nbsim):
    probes = [{"name": "a $\\b$", "type": "polarization"}]
    run = package.open(nbsim.run(FLOCK | {"probes": probes}).folder)
    assert np.array_equal(
        charts.probe_chart(run, [], 600).axes[0].lines[0].get_ydata(), run.probes.iloc[:, 0]
    )
    plot(run.folder, "--probes")


def test_a_phase_diagram_pools_the_rows_of_all_seeds_and_has_a_curve_for_each_size(nbsim):
    import nbsim as package
    from nbsim.plot import phases

    scenario = VICSEK | {"sweep": SIZES | {"model.noise": [3, 1], "seed": [1, 2, 3]}}
    sweep = package.open(nbsim.run(scenario, "output.members=true").folder)
    series = np.reshape([sweep.member(k).probes.loc[14:, "polarization"] for k in range(12)], (2, 2, 3, -1))[
        :, ::-1
    ]

    def quantities(x):
        m1, m2, m4 = (np.mean(x**power, axis=(2, 3)) for power in (1, 2, 4))
        return np.array([m1, [[32], [72]] * (m2 - m1**2), 1 - m4 / (3 * m2**2)])

    between = np.sqrt(2 * np.var([quantities(np.delete(series, k, 2)) for k in range(3)], axis=0))
    own = sweep.sweep.filter(like="error").to_numpy().T.reshape(3, 2, 2, 3)[:, :, ::-1]
    figure = phases.phase_diagram(sweep, None, 600)
    bars = np.array([[curve[2][0].get_segments() for curve in axes.containers] for axes in figure.axes])
    assert (bars[..., 0, 0] == [1, 3]).all()
    assert bars[..., 1].mean(axis=-1) == pytest.approx(quantities(series), rel=1e-5)
    assert np.ptp(bars[..., 1], axis=-1) / 2 == pytest.approx(
        np.maximum(between, np.linalg.norm(own, axis=-1) / 3), rel=1e-4
    )
    assert [text.get_text() for text in figure.legends[0].texts] == [" 32", " 72"]
    plot(sweep.folder, "--output", sweep.folder / "pooled.csv")
    assert "polarization_binder_error" in (sweep.folder / "pooled.csv").read_text()
    plot(sweep.folder, "--output", sweep.folder / "sweep.csv", code=2)


def test_two_parameters_give_a_map_with_a_hole_where_a_member_failed(nbsim):
    import nbsim as package
    from nbsim.plot import phases

    paths = {"model.radius": [0.5, 1, 1.5, 2, 2.5], "model.noise": {"from": 0, "to": 5}}
    sweep = package.open(nbsim.run(VICSEK | {"sweep": paths}).folder)
    table = sweep.sweep
    table.loc[7, "status"] = "failed"
    table.to_csv(sweep.folder / "sweep.csv", index=False)
    figure = phases.phase_diagram(sweep, "polarization", 600, None, "map")
    for axes, name in zip(figure.axes, ("mean", "susceptibility", "binder"), strict=False):
        expected = table[f"polarization_{name}"].where(table.index != 7).to_numpy()
        assert axes.collections[0].get_array().filled(np.nan).ravel() == pytest.approx(expected, nan_ok=True)
    assert len(phases.phase_diagram(sweep, None, 600, "model.radius").axes[0].containers) == 6
    plot(sweep.folder, "--map")
    plot(sweep.folder, "--along", "model.speed", code=2)


@pytest.mark.tools
@pytest.mark.quick
def test_what_is_wrong_or_missing_is_named(nbsim, capsys, monkeypatch):
    folder = nbsim.run(FLOCK).folder

    def complaint(*words, code=2):
        plot(folder, *words, code=code)
        return capsys.readouterr().err

    assert "this run has speed, id, species" in complaint("--color", "pressure")
    assert "this run has order" in complaint("--probes", "drag")
    assert "output.heat_map=true" in complaint("--heat-map")
    assert "a plane of a 3D run" in complaint("--slice", "z=1")
    assert "expected a .gif" in complaint("--output", folder / "movie.avi")
    assert "nbsim: warning: --time is 99, but the run is from 0 to" in complaint("--time", 99, code=0)
    with pytest.raises(SystemExit):
        plot(folder, "--range", 5, 1)
    assert "the lower number first" in capsys.readouterr().err
    monkeypatch.setenv("PATH", os.devnull)
    assert "apt install ffmpeg" in complaint("--output", folder / "movie.mp4", code=3)
    assert "pip install '.[plot]'" in nbsim("plot", folder, code=3).err
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    assert "pip install matplotlib" in complaint(code=3)
    assert not list(folder.glob("movie*"))
